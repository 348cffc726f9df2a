#version 450
// Without the pass, the code must still be legal for the target.
// RUN: check -t rdna2 --disable dead-code %s
layout(binding = 0) buffer Data { uvec2 a; uvec2 b; uvec2 result; };
void main() {
    result = mix(a, b + 1u, lessThan(a, b));
}
