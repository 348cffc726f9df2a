#version 460
// Loops that lanes leave at different times, by break and continue.
#extension GL_GOOGLE_include_directive : require
#include "common.inc"

void main() {
    uint hash = 0, steps = 0;
    for (uint n = word(0) % 200 + 1; n != 1; steps++) n = (n & 1) != 0 ? 3 * n + 1 : n / 2;
    put(0, steps);
    uint i = 0;
    for (; i < 20; i++) {
        uint value = word(i);
        if ((value & 3) == 0) continue;
        if ((value & 60) == 0) break;
        hash = stir(hash, value);
    }
    put(1, hash);
    put(2, i);
}
