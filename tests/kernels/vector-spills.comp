#version 460
// More values live at once than there are vector registers.
#extension GL_GOOGLE_include_directive : require
#include "common.inc"

const uint LIVE = 288;

void main() {
    uint live[LIVE];
    [[unroll]] for (uint i = 0; i < LIVE; i++) live[i] = word(i);
    [[dont_unroll]] for (uint turn = 0; turn < (word(0) & 3); turn++) {
        [[unroll]] for (uint i = 0; i < LIVE; i++) live[i] += live[(i + 37) % LIVE] >> 3;
    }
    uint hash = 0;
    [[unroll]] for (uint i = 0; i < LIVE; i++) hash = hash * 31 + live[i];
    put(0, hash);
}
