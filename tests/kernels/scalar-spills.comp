#version 460
// More uniform values live at once than there are scalar registers.
#extension GL_GOOGLE_include_directive : require
#include "common.inc"

const uint LIVE = 140;

void main() {
    uint live[LIVE], hash = word(0);
    [[unroll]] for (uint i = 0; i < LIVE; i++) live[i] = groupWord(i);
    [[dont_unroll]] for (uint turn = 0; turn < (groupWord(0) & 3) + 1; turn++) {
        [[unroll]] for (uint i = 0; i < LIVE; i++) live[i] += live[(i + 37) % LIVE] >> 3;
        if ((hash & 1) != 0) put(turn + 1, hash = stir(hash, word(turn)));
    }
    [[unroll]] for (uint i = 0; i < LIVE; i++) hash = hash * 31 + live[i];
    put(0, hash);
}
