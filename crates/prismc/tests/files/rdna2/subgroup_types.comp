#version 460
// RUN: check -t rdna2 --subgroup-size 64 %s
// RUN: check -t rdna2 --subgroup-size 32 %s
// Subgroup operations on types that the hardware lacks, and those that are built from others, with some lanes off.
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_clustered : require
#extension GL_KHR_shader_subgroup_quad : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_shuffle_relative : require
#extension GL_KHR_shader_subgroup_vote : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_subgroup_extended_types_int8 : require
#extension GL_EXT_shader_subgroup_extended_types_int16 : require
#extension GL_EXT_shader_subgroup_extended_types_int64 : require
#extension GL_EXT_shader_subgroup_extended_types_float16 : require
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Input { uint words[]; };
layout(binding = 1) writeonly buffer Output { uint results[][32]; };
layout(push_constant) uniform Push { uint pick; };
uint next = 0;
void put(uint word) { results[gl_LocalInvocationIndex][next++] = word; }
void put(bool flag) { put(uint(flag)); }
void put(uint64_t pair) { put(uint(pair) ^ uint(pair >> 32) * 3u); }
void main() {
    uint x = (words[gl_LocalInvocationIndex] + gl_LocalInvocationIndex) * 0x9e3779b9u, lane = gl_SubgroupInvocationID;
    bool flag = (x & 0x300u) != 0u;
    put(subgroupShuffleXor(x, 33u % gl_SubgroupSize));
    put(subgroupShuffleXor(flag, 19u));
    uint below = subgroupShuffleUp(x, 3u), above = subgroupShuffleDown(x, pick & 7u);
    put(lane >= 3u ? below : 0u);
    put(lane < 24u ? above : 0u);
    put(subgroupShuffle(uint64_t(x) * x, (x >> 9) % gl_SubgroupSize));
    put(packFloat2x16(subgroupQuadSwapVertical(f16vec2(x & 255u, lane))));
    if ((x & 0x3000u) == 0u) return;
    uvec4 ballot = subgroupBallot(flag);
    put(subgroupBallotBitCount(ballot));
    put(subgroupBallotInclusiveBitCount(ballot));
    put(subgroupBallotFindLSB(ballot) + 64u * subgroupBallotFindMSB(ballot));
    put(subgroupBallotBitExtract(ballot, (x >> 20) % gl_SubgroupSize));
    put(subgroupInverseBallot(ballot >> 1));
    put(subgroupAllEqual(uvec2(gl_SubgroupID, pick)) != subgroupAllEqual(flag));
    put(subgroupXor(flag));
    put(subgroupExclusiveAnd(flag));
    put(subgroupClusteredOr(!flag, 4u));
    put(uint(subgroupExclusiveMin(int8_t(x >> 8))));
    put(uint(subgroupExclusiveMax(int16_t(x >> 8))));
    put(uint(subgroupExclusiveMin(uint16_t(x >> 8))));
    put(uint(subgroupInclusiveMul(uint8_t(x | 1u))));
    put(subgroupInclusiveAdd(uint64_t(x) << 5));
    put(uint64_t(subgroupExclusiveMax(int64_t(int(x)) << 9)));
    put(subgroupClusteredMin(uint64_t(x) * x, 8u));
    put(subgroupExclusiveMul(x | 1u));
    put(uint(subgroupAdd(float16_t(x & 15u))));
    put(uint(subgroupInclusiveAdd(double(x >> 8))));
    put(subgroupBroadcastFirst(flag));
    put(subgroupElect());
}
