#version 460
// Subgroup reductions, completed over the workgroup so that the subgroup size drops out.
#extension GL_GOOGLE_include_directive : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#include "common.inc"

shared uint totals[8];

void main() {
    uint me = gl_LocalInvocationIndex, value = word(0);
    if (me < 8) totals[me] = 0;
    barrier();
    uint sum = subgroupAdd(value), most = subgroupMax(value), bits = subgroupXor(value);
    float floats = subgroupAdd(eighths(value));
    int least = subgroupMin(int(value) >> 1);
    if (subgroupElect()) {
        atomicAdd(totals[0], sum);
        atomicMax(totals[1], most);
        atomicXor(totals[2], bits);
        atomicAdd(totals[3], uint(int(floats * 8)));
        atomicMax(totals[4], uint(0x40000000 - least));
    }
    if ((value & 3) == 0) {
        uint some = subgroupAdd(word(1)), uniformSum = subgroupAdd(groupWord(0));
        if (subgroupElect()) {
            atomicAdd(totals[5], some);
            atomicAdd(totals[6], uniformSum);
        }
    }
    barrier();
    put(0, totals[me & 7]);
}
