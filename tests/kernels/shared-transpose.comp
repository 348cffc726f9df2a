#version 460
// A matrix product over tiles in shared memory.
#extension GL_GOOGLE_include_directive : require
#define SIZE_X 12
#define SIZE_Y 12
#include "common.inc"

shared float left[12][13], right[12][64];

void main() {
    uvec2 me = gl_LocalInvocationID.xy;
    float sum = 0;
    for (uint tile = 0; tile < 3; tile++) {
        left[me.y][me.x] = eighths(word(tile));
        right[me.x][me.y] = eighths(word(tile + 3));
        barrier();
        [[unroll]] for (uint k = 0; k < 12; k++) sum += left[me.y][k] * right[k][me.x];
        barrier();
    }
    putFloat(0, sum);
}
