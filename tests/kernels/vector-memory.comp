#version 460
// Loads and stores of two to four words.
#extension GL_GOOGLE_include_directive : require
#include "common.inc"

struct Triple { uint a, b, c; };
layout(binding = 0) readonly buffer InputQuads { uvec4 inputQuads[]; };
layout(binding = 0) readonly buffer InputTriples { Triple inputTriples[]; };
layout(binding = 1) buffer OutputQuads { uvec4 outputQuads[]; };

void main() {
    uint at = word(0) & 511, base = thread() * OUTPUTS_PER_THREAD / 4;
    Triple triple = inputTriples[at];
    outputQuads[base] = inputQuads[at].wzyx + inputQuads[group()];
    outputQuads[base + 1].xyz = uvec3(triple.c, triple.a, triple.b);
    outputQuads[base + 2].zw = inputQuads[at + 1].xy;
    outputQuads[base + 3] = inputQuads[group() + 8] ^ inputQuads[group() + 9] ^ inputQuads[group() + 10] ^ inputQuads[group() + 11];
}
