#version 460
// RUN: compile -t rdna2 --emit ir %s
// RUN: check -t rdna2 %s
// RUN: check -t rdna2 --subgroup-size 32 %s
#extension GL_KHR_shader_subgroup_ballot : require
layout(local_size_x = 8, local_size_y = 1, local_size_z = 9) in;
layout(binding = 0) writeonly buffer Out { uvec4 words[]; };
void main() {
    uint at = 4u * (gl_LocalInvocationIndex + 72u * gl_WorkGroupID.x);
    words[at] = uvec4(gl_GlobalInvocationID.x, gl_LocalInvocationID.y, gl_SubgroupSize, gl_NumSubgroups);
    words[at + 1u] = gl_SubgroupEqMask;
    words[at + 2u] = uvec4(gl_SubgroupLtMask.xy, gl_SubgroupLeMask.xy);
    words[at + 3u] = uvec4(gl_SubgroupGtMask.xy, gl_SubgroupGeMask.xy);
}
