#version 450
// The counter is one channel of a vector, and a float. The loop runs three times.
// RUN: opt -O --emit ir %s -o -
// RUN: check -t rdna2 %s
layout(location = 0) in vec4 tint;
layout(location = 0) out vec4 colour;
void main() {
    vec4 state = vec4(0.0), product = tint;
    for (; state.z < 1.5; state.z += 0.5) {
        product *= tint;
    }
    colour = product;
}
