#version 460
// RUN: compile -t rdna2 --emit ir %s
// RUN: check -t rdna2 %s
// Wide values split into words, and narrow ones join as far as their alignment allows.
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_scalar_block_layout : require
layout(local_size_x = 4) in;
layout(binding = 0, scalar) readonly buffer In { u64vec3 longs[4]; u16vec3 odd[4]; u8vec4 bytes[4]; } a;
layout(binding = 1, scalar) writeonly buffer Out { u64vec3 longs[4]; u16vec4 even[4]; u8vec2 bytes[4]; } b;
void main() {
    uint i = gl_LocalInvocationIndex;
    b.longs[i] = a.longs[i];
    b.even[i].xyz = a.odd[i];
    b.bytes[i] = a.bytes[i].wz;
}
