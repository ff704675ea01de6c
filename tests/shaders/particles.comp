#version 450
layout(local_size_x = 64) in;
layout(std430, binding = 1) readonly buffer Input { uint data[]; } src;
layout(std430, binding = 2) buffer Output { uint data[]; } dst;

struct Particle {
  vec3 position;
  vec3 velocity;
  float mass;
  int bounces;
};

void advance(inout Particle p, float dt, out bool bounced) {
  p.velocity.y -= 9.8 * dt;
  p.position += p.velocity * dt;
  bounced = p.position.y < 0.0;
  if (bounced) {
    p.position.y = -p.position.y;
    p.velocity.y *= -0.5;
    p.bounces++;
  }
}

void main() {
  uint id = gl_GlobalInvocationID.x;
  Particle p = Particle(unpackUnorm4x8(src.data[id]).xyz, vec3(1.0, 0.0, 0.5), 2.0, 0);
  bool bounced;
  for (int i = 0; i < 40; i++) {
    advance(p, 0.03125, bounced);
    if (bounced) p.mass *= 0.5;
  }
  dst.data[id] = floatBitsToUint(p.position.y * p.mass) + uint(p.bounces);
}
