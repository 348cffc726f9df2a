#version 460
// Exact 32-bit float arithmetic, with source and output modifiers.
#extension GL_GOOGLE_include_directive : require
#include "common.inc"

void main() {
    float a = eighths(word(0)), b = eighths(word(1)), c = eighths(word(2)), u = eighths(groupWord(0));
    putFloat(0, a * b + c);
    putFloat(1, -abs(a) * u - abs(c));
    putFloat(2, (a + b) * 2);
    putFloat(3, (a - c) * 0.5);
    putFloat(4, (b * c) * 4);
    putFloat(5, clamp(a * 0.125 + 0.25, 0, 1));
    putFloat(6, min(min(a, b), c) + max(max(a, -b), c));
    putFloat(7, clamp(a, -3.5, 7.25));
    putFloat(8, floor(a) + ceil(b) * 32 + trunc(c) * 1024);
    putFloat(9, roundEven(a) + fract(b));
    putFloat(10, sign(a) + step(b, c) * 4);
    putFloat(11, a * 3.75 + b);
    putFloat(12, a * b + 100.5);
    putFloat(13, a < b ? -c : abs(c) >= u ? a : u);
    putFloat(14, dot(vec3(a, b, c), vec3(c, u, a)));
    putFloat(15, ldexp(a, int(word(3) & 31) - 16));
    int exponent;
    putFloat(16, frexp(b, exponent));
    putInt(17, exponent);
}
