#version 460
// Packed 16-bit floats, and 16-bit operands of 32-bit arithmetic.
#extension GL_GOOGLE_include_directive : require
#include "common.inc"

f16vec2 pair(uint n) { return f16vec2(i16vec2(unpack16(word(n))) >> 11s) * 0.25hf; }
// The offset keeps zeros, whose sign is open, out of the result.
void putPair(uint n, f16vec2 value) { put(n, packFloat2x16(value + 64.0hf)); }

void main() {
    f16vec2 a = pair(0), b = pair(1), c = pair(2);
    float wide = eighths(word(3));
    putPair(0, a * b + c);
    putPair(1, a.yx - b * c.xx);
    putPair(2, min(a, -b) + max(b.yy, c));
    putPair(3, clamp(a * b, f16vec2(0), f16vec2(1)));
    putPair(4, a * f16vec2(2, -0.5) + f16vec2(1, 0));
    putPair(5, f16vec2(a.y * b.x, floor(c.y)));
    putFloat(6, float(a.x) * wide + float(b.y));
    putFloat(7, float(a.x) * float(b.x) + float(a.y) * float(b.y) + wide);
    putPair(8, f16vec2(float(a.y) * 2 + wide, float(b.x) * float(c.y) - wide));
    putFloat(9, float(dot(a, b)));
}
