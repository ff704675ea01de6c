#version 450
layout(local_size_x = 64) in;
layout(std430, binding = 1) readonly buffer Input { uint data[]; } src;
layout(std430, binding = 2) buffer Output { uint data[]; } dst;

vec2 square(vec2 z) {
  return vec2(z.x * z.x - z.y * z.y, 2.0 * z.x * z.y);
}

void main() {
  uint id = gl_GlobalInvocationID.x;
  vec2 c = vec2(id % 16u, id / 16u) / 8.0 - vec2(1.5, 1.0);
  vec2 z = vec2(0.0);
  int rounds = 0;
  do {
    z = square(z) + c;
  } while (++rounds < 64 && dot(z, z) < 4.0);
  dst.data[id] = uint(rounds) ^ (src.data[id] & 0xff00u);
}
