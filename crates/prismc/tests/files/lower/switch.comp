#version 460
// RUN: compile -t rdna2 --emit ir %s
// RUN: check -t rdna2 %s
layout(local_size_x = 16) in;
layout(binding = 0) buffer B { uint words[]; };
void main() {
    uint i = gl_LocalInvocationIndex;
    switch (i) {
    case 1: case 2: case 3: case 9: words[i] = 7u; break;
    case 4: words[i + 16u] = 1u;
    default: words[i] += 2u; break;
    case 12: return;
    }
    words[i + 32u] = i;
}
