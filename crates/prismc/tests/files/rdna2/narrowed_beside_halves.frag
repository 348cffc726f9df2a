#version 450
// Halves must round to nearest, so the colour, which is truncated, keeps its own conversion.
// RUN: compile -t rdna2 %s
// RUN: check -t rdna2 %s
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
layout(binding = 0) buffer Halves { f16vec2 halves[]; };
layout(location = 0) flat in vec3 base;
layout(location = 0) out vec2 color;
void main() {
    halves[0] = f16vec2(base.xy + base.z);
    color = base.xy * base.z;
}
