#version 450
layout(local_size_x = 64) in;
layout(std430, binding = 1) readonly buffer Input { uint data[]; } src;
layout(std430, binding = 2) buffer Output { uint data[]; } dst;

void main() {
  uint id = gl_GlobalInvocationID.x;
  uint keys[8];
  for (uint i = 0u; i < 8u; i++) keys[i] = src.data[(id + 31u * i) & 255u];
  for (int i = 1; i < 8; i++) {
    uint key = keys[i];
    int j = i - 1;
    while (j >= 0 && keys[j] > key) {
      keys[j + 1] = keys[j];
      j--;
    }
    keys[j + 1] = key;
  }
  const uint weights[4] = uint[](1u, 3u, 5u, 7u);
  dst.data[id] = keys[3] * weights[id & 3u] + keys[0];
}
