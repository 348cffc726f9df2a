#version 460
// Nested branches that lanes take differently.
#extension GL_GOOGLE_include_directive : require
#include "common.inc"

void main() {
    uint a = word(0), hash = 1;
    if ((a & 1) != 0) {
        put(1, word(1));
        if ((a & 6) == 2) {
            hash = word(2);
        } else if ((groupWord(0) & 1) != 0) {
            put(2, hash = word(3) * 3);
        }
    } else {
        if (gl_LocalInvocationIndex == 70) put(3, 70);
        hash = a > 0x80000000 && word(4) < a ? word(5) : 5;
    }
    put(0, hash);
}
