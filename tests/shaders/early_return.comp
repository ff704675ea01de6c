#version 450
layout(local_size_x = 64) in;
layout(std430, binding = 1) readonly buffer Input { uint data[]; } src;
layout(std430, binding = 2) buffer Output { uint data[]; } dst;

int classify(int x) {
  if (x < -100) return -2;
  if (x < 0) return -1;
  if (x == 0) return 0;
  return x > 100 ? 2 : 1;
}

int firstFactor(int x) {
  for (int d = 2; d * d <= x; ++d) {
    if (x % d == 0) return d;
  }
  return x;
}

void main() {
  uint id = gl_GlobalInvocationID.x;
  int x = int(src.data[id] & 511u) - 256;
  dst.data[id] = 7u;
  if (x == 13) return;
  dst.data[id] = uint(classify(x) * 1000 + firstFactor(abs(x)));
}
