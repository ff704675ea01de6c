#version 450
layout(local_size_x = 64) in;
layout(std430, binding = 1) readonly buffer Input { uint data[]; } src;
layout(std430, binding = 2) buffer Output { uint data[]; } dst;

layout(constant_id = 0) const int ROUNDS = 3;
layout(constant_id = 1) const bool MIXES = true;
layout(constant_id = 2) const float GAIN = 1.5;
const int TWICE = ROUNDS * 2;

void main() {
  uint id = gl_GlobalInvocationID.x;
  uint state = src.data[id];
  int known = 4;
  known = known * known - 16;
  for (int i = known; i < TWICE; i++) {
    if (MIXES) state ^= state >> 13;
    state *= 0x9e3779b1u;
  }
  if (known != 0) state = 0u;
  dst.data[id] = state + uint(GAIN * float(id));
}
