#version 460
// Loads and stores of 8 and 16 bits.
#extension GL_GOOGLE_include_directive : require
#include "common.inc"

layout(binding = 0) readonly buffer InputBytes { uint8_t inputBytes[]; };
layout(binding = 0) readonly buffer InputShorts { int16_t inputShorts[]; };
layout(binding = 1) buffer OutputBytes { uint8_t outputBytes[]; };
layout(binding = 1) buffer OutputShorts { int16_t outputShorts[]; };

void main() {
    uint at = word(0) & 4095, base = thread() * OUTPUTS_PER_THREAD;
    put(0, uint(inputBytes[at]) + uint(int8_t(inputBytes[at + 5])));
    putInt(1, int(inputShorts[at]) + int(uint16_t(inputShorts[at + 3])));
    putInt(2, pack32(i16vec2(inputShorts[at * 2], inputShorts[at + 9])));
    put(3, uint(inputBytes[group() * 3 + 1]) + uint(inputShorts[group() * 3]));
    outputBytes[base * 4 + 16 + (at & 7)] = inputBytes[at + 1];
    outputBytes[base * 4 + 24 + (at & 3)] = uint8_t(word(1) >> 16);
    outputShorts[base * 2 + 16 + (at & 3)] = int16_t(word(1) >> 16);
    outputShorts[base * 2 + 20 + (at & 1)] = inputShorts[at] + 1s;
}
