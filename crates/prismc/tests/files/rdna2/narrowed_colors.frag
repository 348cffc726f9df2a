#version 450
// The arithmetic itself converts the colour to halves. So little follows the discard that no branch skips it.
// RUN: compile -t rdna2 %s
// RUN: check -t rdna2 -t dg2 -t xe2 %s
layout(location = 0) flat in vec3 base;
layout(location = 0) out vec2 color;
void main() {
    if (base.z < 0.5) discard;
    color = base.xy * base.z;
}
