#version 450
struct Light { vec3 direction; float power; vec3 colour; int kind; };
layout(binding = 0) uniform Scene { Light lights[8]; int count; } scene;
layout(binding = 1) uniform sampler2D albedo;
layout(binding = 2) uniform sampler2DShadow shadows;
layout(location = 0) in vec3 normal;
layout(location = 1) in vec3 toEye;
layout(location = 2) in vec2 uv;
layout(location = 0) out vec4 colour;

vec3 shade(Light light, vec3 n, vec3 v) {
  float facing = max(dot(n, light.direction), 0.0);
  if (light.kind == 0) return light.colour * facing;
  float shine = pow(max(dot(n, normalize(light.direction + v)), 0.0), 32.0);
  return light.colour * light.power * (facing + shine);
}

void main() {
  vec4 base = texture(albedo, uv);
  if (base.a < 0.1) discard;
  vec3 total = vec3(0.05);
  for (int i = 0; i < scene.count; i++) {
    total += shade(scene.lights[i], normalize(normal), normalize(toEye));
  }
  colour = vec4(base.rgb * total * texture(shadows, vec3(uv, gl_FragCoord.z)), base.a);
}
