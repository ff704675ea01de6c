#version 450
layout(local_size_x = 64) in;
layout(std430, binding = 1) readonly buffer Input { uint data[]; } src;
layout(std430, binding = 2) buffer Output { uint data[]; } dst;

void main() {
  uint id = gl_GlobalInvocationID.x;
  uint program = src.data[id];
  int total = 1;
  for (int at = 0; at < 10; at++) {
    switch (int(program >> (3 * at)) & 7) {
      case 0:
        total += 5;
      case 1:
        total *= 3;
        break;
      case 2:
        continue;
      case 3:
      case 4:
        if (total > 50) break;
        total = -total;
        break;
      case 6:
        break;
      default:
        total ^= at;
    }
    total -= 1;
  }
  dst.data[id] = uint(total);
}
