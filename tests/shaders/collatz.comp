#version 450
layout(local_size_x = 64) in;
layout(std430, binding = 1) readonly buffer Input { uint data[]; } src;
layout(std430, binding = 2) buffer Output { uint data[]; } dst;

void main() {
  uint id = gl_GlobalInvocationID.x;
  uint n = src.data[id] % 1000u + 1u;
  uint steps = 0u;
  while (true) {
    if (n == 1u) break;
    steps++;
    if ((n & 1u) == 0u) {
      n /= 2u;
      continue;
    }
    n = 3u * n + 1u;
  }
  dst.data[id] = steps;
}
