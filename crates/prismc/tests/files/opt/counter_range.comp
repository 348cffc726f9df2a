#version 450
// RUN: compile -t rdna2 --emit ir --disable unroll %s
// RUN: check -t rdna2 %s
// The first counter is never negative, so its division is a shift. The second may wrap, and keeps the signed form.
layout(local_size_x = 1) in;
layout(binding = 0) buffer Data { int count, first, second; };
void main() {
    int n = count, a = 0, b = 0;
    for (int i = 0; i < n; i++) a += i / 4;
    for (int i = 0; i < n; i += 3) b += i / 4;
    first = a;
    second = b;
}
