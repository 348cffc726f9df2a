#version 450
// Unrolling makes each selector known. The cases fall through and share bodies, and `default` is in the middle.
// RUN: opt -O --emit ir %s -o -
// RUN: check -t rdna2 %s
layout(binding = 0) buffer Data { uint x; uint result; };
void main() {
    uint sum = x;
    for (int i = 0; i < 4; i++) {
        switch (i) {
        case 0:
        case 3: sum *= sum;
        default: sum ^= 5u; break;
        case 2: continue;
        }
        sum += 100u;
    }
    result = sum;
}
