#version 450
layout(binding = 0) uniform texture2D picture;
layout(binding = 1) uniform sampler nearest;
layout(binding = 2, r32ui) uniform uimage2D touched;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;

void main() {
  vec2 texel = 1.0 / vec2(textureSize(sampler2D(picture, nearest), 0));
  vec4 sum = vec4(0.0);
  float weight = 0.0;
  for (int y = -2; y <= 2; y++) {
    for (int x = -2; x <= 2; x++) {
      float w = exp(-float(x * x + y * y) / 4.0);
      sum += w * texture(sampler2D(picture, nearest), uv + vec2(x, y) * texel);
      weight += w;
    }
  }
  imageAtomicAdd(touched, ivec2(gl_FragCoord.xy), 1u);
  colour = sum / weight * smoothstep(0.0, 1.0, fwidth(uv.x));
}
