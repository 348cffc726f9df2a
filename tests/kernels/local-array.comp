#version 460
// A large local array with divergent indices, which lives in scratch memory.
#extension GL_GOOGLE_include_directive : require
#include "common.inc"

void main() {
    uint table[80];
    for (uint i = 0; i < 80; i++) table[i] = word(i);
    for (uint i = 0; i < (word(0) & 15); i++) table[word(i + 1) % 80] += table[word(i + 2) % 80];
    uint hash = 0;
    for (uint i = 0; i < 80; i++) hash = stir(hash, table[i]);
    put(0, hash);
}
