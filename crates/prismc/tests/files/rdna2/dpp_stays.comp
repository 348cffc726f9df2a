#version 460
// RUN: compile -t rdna2 --emit asm %s
// RUN: check -t rdna2 --subgroup-size 64 %s
// RUN: check -t rdna2 --subgroup-size 32 %s
// The moves stay: a median has no DPP form, a square reads the move twice, and the last user runs with fewer lanes.
#extension GL_KHR_shader_subgroup_quad : require
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { vec4 data[]; };
void main() {
    vec4 v = data[gl_LocalInvocationID.x];
    float twice = subgroupQuadSwapVertical(v.y), outside = subgroupQuadSwapHorizontal(v.z);
    data[gl_LocalInvocationID.x].xy = vec2(clamp(subgroupQuadSwapDiagonal(v.x), 2.0, 4.0), twice * twice);
    if (gl_LocalInvocationID.x % 2u == 0u) data[gl_LocalInvocationID.x].z = outside * v.w;
}
