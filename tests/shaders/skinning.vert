#version 450
layout(binding = 0) uniform Skeleton { mat4 bones[64]; mat4 clip; } skeleton;
layout(location = 0) in vec3 position;
layout(location = 1) in ivec4 joints;
layout(location = 2) in vec4 weights;
layout(location = 0) flat out int strongest;

void main() {
  vec4 moved = vec4(0.0);
  int best = 0;
  for (int i = 0; i < 4; i++) {
    if (weights[i] <= 0.0) continue;
    moved += weights[i] * (skeleton.bones[joints[i]] * vec4(position, 1.0));
    if (weights[i] > weights[best]) best = i;
  }
  strongest = joints[best];
  gl_Position = skeleton.clip * moved;
  gl_Position.y = -gl_Position.y;
}
