#version 450
layout(binding = 0) uniform Camera { mat4 view; mat4 projection; vec3 eye; } camera;
layout(push_constant) uniform Object { mat4 model; } object;
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 uv;
layout(location = 0) out vec3 worldNormal;
layout(location = 1) out vec3 toEye;
layout(location = 2) out vec2 coordinates;

void main() {
  vec4 world = object.model * vec4(position, 1.0);
  worldNormal = normalize(transpose(inverse(mat3(object.model))) * normal);
  toEye = camera.eye - world.xyz;
  coordinates = uv;
  gl_Position = camera.projection * camera.view * world;
}
