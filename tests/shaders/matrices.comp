#version 450
layout(local_size_x = 64) in;
layout(std430, binding = 1) readonly buffer Input { uint data[]; } src;
layout(std430, binding = 2) buffer Output { uint data[]; } dst;

mat3 rotation(float angle) {
  float s = sin(angle);
  float c = cos(angle);
  return mat3(c, s, 0.0, -s, c, 0.0, 0.0, 0.0, 1.0);
}

void main() {
  uint id = gl_GlobalInvocationID.x;
  vec4 seed = unpackSnorm4x8(src.data[id]);
  mat3 turn = rotation(seed.w) * transpose(rotation(seed.x));
  turn[2][0] = 0.25;
  vec3 v = normalize(turn * (seed.zyx + vec3(2.0)));
  v.xz = clamp(mix(v.zx, cross(v, seed.xyz).xy, 0.5), -1.0, 1.0);
  bvec3 negative = lessThan(v, vec3(0.0));
  dst.data[id] = packSnorm4x8(vec4(v, any(negative) ? determinant(turn) : pow(abs(v.y), 2.5)));
}
