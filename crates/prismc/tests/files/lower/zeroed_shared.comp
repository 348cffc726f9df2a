#version 460
// RUN: compile -t rdna2 --emit ir %s
// RUN: check -t rdna2 %s
// 170 bytes: two turns of all four invocations, one of two, and a rest.
#extension GL_EXT_null_initializer : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 4) in;
layout(binding = 0) writeonly buffer Out { uint words[]; };
shared uint16_t halves[85] = {};
void main() {
    for (uint i = gl_LocalInvocationIndex; i < 85u; i += 4u) words[i] = halves[84u - i] + i;
}
