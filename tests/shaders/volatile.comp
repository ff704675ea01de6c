#version 450
layout(local_size_x = 64) in;
layout(std430, binding = 1) buffer Input { uint data[]; } src;
layout(std430, binding = 2) volatile buffer Output { uint data[]; } dst;

uint calls = 0u;

uint counted(uint x) {
  calls++;
  return x + calls;
}

void main() {
  uint id = gl_GlobalInvocationID.x;
  uint first = src.data[id];
  uint again = src.data[id];
  dst.data[id] = 1u;
  dst.data[id] = dst.data[id] + counted(first - again);
  dst.data[id] += counted(first);
}
