#version 450
layout(local_size_x = 64) in;
layout(std430, binding = 1) readonly buffer Input { uint data[]; } src;
layout(std430, binding = 2) buffer Output { uint data[]; } dst;

void main() {
  uint id = gl_GlobalInvocationID.x;
  precise float sum = 0.0;
  precise float lost = 0.0;
  for (uint i = 0u; i < 32u; i++) {
    precise float term = float(src.data[(id + i) & 255u]) * 1e-3 - lost;
    precise float next = sum + term;
    lost = (next - sum) - term;
    sum = next;
  }
  dst.data[id] = floatBitsToUint(sum) ^ floatBitsToUint(lost);
}
