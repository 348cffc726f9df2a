// A loop that waits for another workgroup's write stays, although nothing uses what it reads.
// RUN: opt -O --emit ir %s -o -
#version 450
layout(binding = 0) coherent buffer Mail { uint flag, data, result; };
void main() {
    while (flag == 0u) {}
    memoryBarrierBuffer();
    result = data;
}
