#version 450
layout(local_size_x = 64) in;
layout(std430, binding = 1) readonly buffer Input { uint data[]; } src;
layout(std430, binding = 2) buffer Output { uint data[]; } dst;

shared uint bins[16];

void main() {
  uint lane = gl_LocalInvocationIndex;
  if (lane < 16u) bins[lane] = 0u;
  memoryBarrierShared();
  barrier();
  uint value = src.data[gl_GlobalInvocationID.x];
  atomicAdd(bins[bitfieldExtract(value, 3, 4)], 1u + bitCount(value));
  barrier();
  dst.data[gl_GlobalInvocationID.x] = bins[lane & 15u] + uint(findMSB(value));
}
