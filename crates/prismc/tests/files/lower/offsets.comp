#version 460
// RUN: compile -t rdna2 --emit ir %s
// RUN: check -t rdna2 %s
// A constant term goes into the access only where the rest of the index cannot be negative.
layout(local_size_x = 8) in;
layout(binding = 0) readonly buffer In { int shift; float a[]; };
layout(binding = 1) writeonly buffer Out { vec2 b[]; };
void main() {
    uint i = gl_LocalInvocationIndex;
    int j = clamp(shift + int(i), -1, 6);
    b[i + 1u] = vec2(a[(i + 2u) * 3u], a[j + 1] + a[j + 9]);
}
