#version 460
// RUN: compile -t rdna2 --emit asm %s
// RUN: compile -t rdna2 --emit asm --disable combine-dpp %s
// RUN: check -t rdna2 --subgroup-size 64 %s
// RUN: check -t rdna2 --subgroup-size 32 %s
// Each read of another lane folds into its user: as either operand, into an FMA, and with an inner negation swallowed.
#extension GL_KHR_shader_subgroup_quad : require
#extension GL_KHR_shader_subgroup_shuffle : require
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { vec4 data[]; };
void main() {
    vec4 v = data[gl_LocalInvocationID.x];
    float first = subgroupQuadSwapDiagonal(v.y) - v.x, second = v.z - subgroupShuffleXor(v.w, 5u);
    float fused = subgroupQuadBroadcast(v.x, 2u) * v.w + v.y, signs = min(abs(subgroupQuadSwapVertical(-v.z)), v.x);
    data[gl_LocalInvocationID.x] = vec4(first, second, fused, signs);
}
