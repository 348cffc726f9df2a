#version 460
// Atomics on a buffer whose order does not matter.
#extension GL_GOOGLE_include_directive : require
#include "common.inc"

layout(binding = 1) buffer SignedOutput { int signedOutputs[]; };

void main() {
    uint value = word(0), cell = 32000 + (word(1) & 7), own = thread() * OUTPUTS_PER_THREAD;
    atomicAdd(outputs[cell], value);
    atomicMax(outputs[cell + 8], value);
    atomicOr(outputs[cell + 16], value & word(2) & word(3) & word(4) & word(5) & word(6));
    atomicXor(outputs[cell + 24], value);
    atomicMin(signedOutputs[cell + 32], int(value));
    atomicMax(signedOutputs[cell + 40], int(value));
    atomicAdd(outputs[32100], 3);
    atomicAdd(outputs[32101], value);
    put(1, atomicCompSwap(outputs[own], value & 1, value));
    put(2, atomicExchange(outputs[own], word(1)));
    put(3, atomicAnd(outputs[own], word(2)));
    put(4, atomicMin(outputs[own], word(3)));
}
