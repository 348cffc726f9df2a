#version 460
// Shared memory accessed at every width.
#extension GL_GOOGLE_include_directive : require
#include "common.inc"

shared uvec4 quads[GROUP_SIZE];
shared uvec3 triples[GROUP_SIZE];
shared uvec2 pairs[GROUP_SIZE * 3];
shared int16_t shorts[GROUP_SIZE * 2];
shared int8_t bytes[GROUP_SIZE];

void main() {
    uint me = gl_LocalInvocationIndex, other = word(0) % GROUP_SIZE;
    quads[me] = uvec4(word(1), word(2), word(3), word(4));
    triples[me] = uvec3(word(5), word(6), word(7));
    for (uint i = 0; i < 3; i++) pairs[me + i * GROUP_SIZE] = uvec2(word(i), me + i);
    shorts[me] = int16_t(word(1));
    shorts[me + GROUP_SIZE] = int16_t(word(1) >> 16);
    bytes[me] = int8_t(word(2) >> 16);
    barrier();
    uvec4 quad = quads[other];
    uvec3 triple = triples[other];
    uvec2 pair = pairs[other] + pairs[other + GROUP_SIZE] * pairs[other + 2 * GROUP_SIZE];
    put(0, stir(stir(quad.x, quad.y), quad.z - quad.w));
    put(1, stir(triple.x, triple.y - triple.z));
    put(2, stir(pair.x, pair.y));
    putInt(3, pack32(i16vec2(shorts[other], shorts[me + GROUP_SIZE])));
    putInt(4, int(bytes[other]) + int(uint8_t(bytes[me])) + int(shorts[other + 1]));
}
