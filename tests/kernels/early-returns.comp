#version 460
// Returns from inside loops, in a function and in main.
#extension GL_GOOGLE_include_directive : require
#include "common.inc"

uint find(uint mask) {
    for (uint i = 0; i < 6; i++) {
        for (uint j = 0; j < 3; j++) {
            if ((word(i * 3 + j) & mask) == 0) return i * 16 + j;
        }
    }
    return 999;
}

void main() {
    put(0, find(15));
    if ((word(0) & 7) == 0) return;
    for (uint i = 1; i < 8; i++) {
        put(i, find(i * 9));
        if (word(i) < 0x30000000) return;
    }
    put(8, 1);
}
