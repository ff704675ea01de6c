#version 310 es
precision mediump float;
layout(binding = 0) uniform sampler2D picture;
layout(location = 0) in highp vec2 uv;
layout(location = 1) flat in int mode;
layout(location = 0) out vec4 colour;

void cut(float alpha) {
  if (alpha == 0.0) discard;
}

vec3 filmic(vec3 x) {
  return clamp(x * (2.51 * x + 0.03) / (x * (2.43 * x + 0.59) + 0.14), 0.0, 1.0);
}

void main() {
  vec4 texel = texture(picture, uv);
  cut(texel.a);
  vec3 mapped;
  switch (mode) {
    case 0: mapped = texel.rgb / (texel.rgb + 1.0); break;
    case 1: mapped = filmic(texel.rgb); break;
    default: mapped = texel.rgb;
  }
  colour = vec4(pow(mapped, vec3(1.0 / 2.2)), texel.a);
}
