#version 450
layout(local_size_x = 64) in;
layout(std430, binding = 1) readonly buffer Input { uint data[]; } src;
layout(std430, binding = 2) buffer Output { uint data[]; } dst;

shared uint partial[64];

void main() {
  uint lane = gl_LocalInvocationID.x;
  partial[lane] = src.data[gl_GlobalInvocationID.x] >> 8;
  barrier();
  for (uint reach = gl_WorkGroupSize.x / 2u; reach > 0u; reach >>= 1) {
    if (lane < reach) partial[lane] += partial[lane + reach];
    barrier();
  }
  dst.data[gl_GlobalInvocationID.x] = partial[0] - partial[lane];
}
