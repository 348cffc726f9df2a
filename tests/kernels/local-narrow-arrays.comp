#version 460
// Local arrays of vectors and of narrow integers.
#extension GL_GOOGLE_include_directive : require
#include "common.inc"

void main() {
    uvec4 quads[24];
    int16_t shorts[200];
    uint8_t bytes[300];
    for (uint i = 0; i < 24; i++) quads[i] = uvec4(word(i), i, word(i + 1), ~i);
    for (uint i = 0; i < 200; i++) shorts[i] = int16_t(word(i));
    for (uint i = 0; i < 300; i++) bytes[i] = uint8_t(word(i) >> 16);
    quads[word(0) % 24].yz = uvec2(1, 2);
    uvec4 quad = quads[word(1) % 24];
    put(0, stir(stir(quad.x, quad.y), quad.z - quad.w));
    putInt(1, int(shorts[word(2) % 200]) + int(bytes[word(3) % 300]));
}
