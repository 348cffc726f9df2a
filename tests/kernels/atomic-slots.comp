#version 460
// Atomics that hand out slots: each slot is taken once, in any order.
#extension GL_GOOGLE_include_directive : require
#include "common.inc"

shared uint next, taken[GROUP_SIZE];

void main() {
    uint me = gl_LocalInvocationIndex;
    if (me == 0) next = 0;
    taken[me] = 0;
    barrier();
    if ((word(0) & 3) != 0) atomicAdd(taken[atomicAdd(next, 1)], 1);
    barrier();
    put(0, taken[me]);
    put(1, next);
}
