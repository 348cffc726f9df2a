#version 450
// Without an output or a discard, nothing is exported.
// RUN: compile -t rdna2 %s
// RUN: check -t rdna2 %s
layout(binding = 0) buffer Counts { uint total; };
void main() {
    atomicAdd(total, 1u);
}
