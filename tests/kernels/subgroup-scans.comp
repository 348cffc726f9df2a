#version 460
// Prefix sums over a workgroup, built from subgroup scans.
#extension GL_GOOGLE_include_directive : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#include "common.inc"

shared uint sums[GROUP_SIZE], maxima[GROUP_SIZE];

void main() {
    uint me = gl_SubgroupID * gl_SubgroupSize + gl_SubgroupInvocationID, value = inputs[group() * GROUP_SIZE + me];
    uint inclusive = subgroupInclusiveAdd(value), exclusive = subgroupExclusiveMax(value);
    uint sum = subgroupAdd(value), most = subgroupMax(value);
    if (subgroupElect()) {
        sums[gl_SubgroupID] = sum;
        maxima[gl_SubgroupID] = most;
    }
    barrier();
    for (uint i = 0; i < gl_SubgroupID; i++) {
        inclusive += sums[i];
        exclusive = max(exclusive, maxima[i]);
    }
    outputs[(group() * GROUP_SIZE + me) * 2] = inclusive;
    outputs[(group() * GROUP_SIZE + me) * 2 + 1] = exclusive;
}
