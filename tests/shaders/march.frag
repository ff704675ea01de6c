#version 450
layout(push_constant) uniform Frame { vec2 resolution; float time; } frame;
layout(location = 0) out vec4 colour;

float scene(vec3 p) {
  float ball = length(p - vec3(0.0, sin(frame.time), 4.0)) - 1.0;
  return min(ball, p.y + 2.0);
}

void main() {
  vec3 ray = normalize(vec3(2.0 * gl_FragCoord.xy / frame.resolution - 1.0, 1.0));
  float travelled = 0.0;
  for (int i = 0; i < 100; i++) {
    float gap = scene(ray * travelled);
    if (gap < 0.001) {
      vec2 e = vec2(0.01, 0.0);
      vec3 p = ray * travelled;
      colour = vec4(normalize(vec3(scene(p + e.xyy), scene(p + e.yxy), scene(p + e.yyx))), 1.0);
      gl_FragDepth = travelled / 50.0;
      return;
    }
    travelled += gap;
    if (travelled > 50.0) break;
  }
  discard;
}
