#version 460
// Small local arrays and constant tables with variable indices.
#extension GL_GOOGLE_include_directive : require
#include "common.inc"

const uint PRIMES[24] = { 2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, 59, 61, 67, 71, 73, 79, 83, 89 };
const vec2 CORNERS[4] = { vec2(-1, -1), vec2(3, -1), vec2(-1, 3), vec2(0.5, 7) };

void main() {
    uint few[6] = { word(0), word(1), word(2), word(3), word(4), word(5) };
    few[word(6) % 6] = 77;
    few[groupWord(0) % 6] += 1;
    put(0, few[word(7) % 6]);
    put(1, few[groupWord(1) % 6]);
    put(2, PRIMES[word(0) % 24] * 100 + PRIMES[groupWord(2) % 24]);
    putFloat(3, dot(CORNERS[word(1) & 3], vec2(1, 16)));
    put(4, uvec4(word(0), word(1), word(2), word(3))[word(4) & 3]);
}
