#version 450
struct Sprite { vec2 centre; vec2 size; float angle; uint colour; };
layout(std430, binding = 0) readonly buffer Sprites { Sprite sprites[]; };
layout(location = 0) out vec4 tint;

const vec2 corners[4] = vec2[](vec2(-1, -1), vec2(1, -1), vec2(-1, 1), vec2(1, 1));

void main() {
  Sprite sprite = sprites[gl_InstanceIndex];
  vec2 corner = corners[gl_VertexIndex & 3] * sprite.size;
  mat2 turn = mat2(cos(sprite.angle), sin(sprite.angle), -sin(sprite.angle), cos(sprite.angle));
  tint = unpackUnorm4x8(sprite.colour);
  gl_Position = vec4(sprite.centre + turn * corner, 0.0, 1.0);
  gl_PointSize = 1.0;
}
