#version 460
// Waves that exchange values through a buffer, across a barrier.
#extension GL_GOOGLE_include_directive : require
#include "common.inc"

layout(binding = 1) coherent buffer Exchange { uint exchange[]; };

void main() {
    uint first = group() * GROUP_SIZE;
    exchange[thread() * OUTPUTS_PER_THREAD] = word(0);
    memoryBarrierBuffer();
    barrier();
    put(1, exchange[(first + word(1) % GROUP_SIZE) * OUTPUTS_PER_THREAD]);
}
