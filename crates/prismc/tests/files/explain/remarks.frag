#version 450
// RUN: explain -t rdna2 %s
// RUN: explain -t rdna2 %s --format livereg
// RUN: explain -t rdna2 %s --format dot
layout(location = 0) in vec3 v;
layout(location = 0) out vec2 color;
layout(push_constant) uniform Push { int turns; };

void main() {
    precise float exact = v.x * v.y + v.z;
    float sum = v.x;
    for (int i = 0; i < turns; i++) {
        sum = sum * v.z + 1.0;
    }
    color = vec2(exact, sum);
}
