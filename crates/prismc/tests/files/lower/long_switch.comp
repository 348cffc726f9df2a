#version 460
// RUN: check -t rdna2 %s
// Too many arms to nest.
layout(local_size_x = 64) in;
layout(binding = 0) buffer B { uint words[]; };
#define ARM(n) case n: word = word * (n) + 1u; break;
#define FIVE(n) ARM(n + 1) ARM(n + 3) ARM(n + 4) ARM(n + 7) ARM(n + 8)
void main() {
    uint word = words[gl_LocalInvocationIndex];
    switch (gl_LocalInvocationIndex + 10u) {
    FIVE(10u) FIVE(20u) FIVE(30u) default: word += 5u; break; FIVE(40u) FIVE(50u) FIVE(60u)
    }
    words[gl_LocalInvocationIndex] = word;
}
