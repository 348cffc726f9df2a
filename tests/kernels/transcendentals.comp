#version 460
// Approximate functions, rounded so coarsely that any device agrees.
#extension GL_GOOGLE_include_directive : require
#include "common.inc"

void putRounded(uint n, float value) { putInt(n, int(floor(value + 0.5))); }

void main() {
    float n = float(word(0) % 100 + 1), power = float(word(1) & 15), quarter = float(word(2) & 7) * 1.5707964;
    float square = float((word(0) % 100 + 1) * (word(0) % 100 + 1));
    putRounded(0, sqrt(square));
    putRounded(1, inversesqrt(square) * n * 64);
    putRounded(2, float((word(0) % 100 + 1) * (word(3) & 255)) / n);
    putRounded(3, exp2(power * 0.5) * exp2(float(word(1) & 1) * 0.5));
    putRounded(4, log2(float(1 << (word(1) & 15))));
    putRounded(5, sin(quarter) * 50);
    putRounded(6, cos(quarter) * 50);
    putRounded(7, pow(n, float(word(3) & 1) + 1) * 0.2);
}
