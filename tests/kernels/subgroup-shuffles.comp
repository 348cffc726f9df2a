#version 460
// Shuffles within eight lanes, and across the subgroup against shared memory.
#extension GL_GOOGLE_include_directive : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_shuffle_relative : require
#define SIZE_X 128
#define SIZE_Y 1
#include "common.inc"

shared uint values[GROUP_SIZE];

void main() {
    uint lane = gl_SubgroupInvocationID, first = gl_SubgroupID * gl_SubgroupSize, value = word(0);
    uint anyLane = word(1) % gl_SubgroupSize, far = gl_SubgroupSize / 2;
    values[first + lane] = value;
    barrier();
    put(0, subgroupShuffleXor(value, 1) + 3 * subgroupShuffleXor(value, 2) + 5 * subgroupShuffleXor(value, 7));
    put(1, subgroupShuffleXor(value, 4));
    put(2, subgroupShuffle(value, lane & ~7 | word(1) & 7));
    uint up = subgroupShuffleUp(value, 1), down = subgroupShuffleDown(value, 3);
    put(3, (lane & 7) >= 1 ? up : 0);
    put(4, (lane & 7) < 5 ? down : 0);
    put(5, subgroupShuffle(value, anyLane) - values[first + anyLane]);
    put(6, subgroupShuffleXor(value, far) - values[first + (lane ^ far)]);
    put(7, subgroupShuffleXor(value, far / 2) - values[first + (lane ^ far / 2)]);
}
