#version 460
// Atomics on shared memory whose order does not matter.
#extension GL_GOOGLE_include_directive : require
#include "common.inc"

shared uint cells[GROUP_SIZE];
shared int extremes[2];
shared uint own[GROUP_SIZE];

void main() {
    uint me = gl_LocalInvocationIndex, value = word(0), bin = word(1) & 7;
    cells[me] = me < 48 ? me : ~me;
    own[me] = value;
    if (me < 2) extremes[me] = 0;
    barrier();
    atomicAdd(cells[bin], value);
    atomicMax(cells[8 + bin], value);
    atomicOr(cells[16 + bin], 1 << (value & 31));
    atomicXor(cells[24 + bin], value);
    atomicMin(cells[48 + bin], value);
    atomicAnd(cells[56 + bin], ~(1 << (value & 31)));
    atomicMin(extremes[0], int(value));
    atomicMax(extremes[1], int(value));
    atomicAdd(cells[40], 1);
    put(1, atomicCompSwap(own[me], value | 1, 5));
    put(2, atomicExchange(own[me], 9));
    put(3, atomicAdd(own[me], value));
    barrier();
    put(0, cells[me]);
    put(4, own[me]);
    putInt(5, extremes[me & 1]);
}
