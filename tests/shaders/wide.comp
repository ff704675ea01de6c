#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 64) in;
layout(std430, binding = 1) readonly buffer Input { uint data[]; } src;
layout(std430, binding = 2) buffer Output { uint data[]; } dst;

void main() {
  uint id = gl_GlobalInvocationID.x;
  uint64_t product = uint64_t(src.data[id]) * 0x9e3779b97f4a7c15ul;
  int16_t small = int16_t(product >> 48);
  double root = sqrt(double(product >> 11));
  uint high, low;
  umulExtended(src.data[id], id, high, low);
  u32vec2 halves = unpack32(product);
  dst.data[id] = subgroupMax(high) + uint(int(small)) + uint(root) + (halves.x ^ halves.y ^ low);
}
