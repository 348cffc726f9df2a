#version 460
// Switches with fall-through and a default in the middle.
#extension GL_GOOGLE_include_directive : require
#include "common.inc"

uint choose(uint selector, uint hash) {
    switch (selector) {
    case 0: hash += word(1);
    case 1: hash *= 3; break;
    default: hash ^= 0x55;
    case 4: case 6: hash = stir(hash, word(2)); break;
    case 5: if ((hash & 1) != 0) break; return 5;
    }
    return hash + 1;
}

void main() {
    put(0, choose(word(0) & 7, word(3)));
    put(1, choose(groupWord(0) & 7, word(3)));
    uint hash = 0;
    for (uint i = 0; i < (word(4) & 7); i++) hash = choose(word(i) >> 29, hash);
    put(2, hash);
}
