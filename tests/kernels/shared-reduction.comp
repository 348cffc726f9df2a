#version 460
// A tree reduction through shared memory, over three waves.
#extension GL_GOOGLE_include_directive : require
#define SIZE_X 16
#define SIZE_Y 10
#include "common.inc"

shared uint sums[GROUP_SIZE];

void main() {
    uint me = gl_LocalInvocationID.y * SIZE_X + gl_LocalInvocationID.x;
    sums[me] = word(0);
    for (uint stride = 128; stride > 0; stride /= 2) {
        barrier();
        if (me < stride && me + stride < GROUP_SIZE) sums[me] += sums[me + stride];
    }
    barrier();
    put(0, sums[0]);
    put(1, sums[me]);
}
