#version 460
// Exact 64-bit float arithmetic.
#extension GL_GOOGLE_include_directive : require
#include "common.inc"

void putDouble(uint n, double value) { put64(n, doubleBitsToUint64(value + 1e6lf)); }

void main() {
    double a = double(int(word(0)) >> 8) / 64, b = double(word(1) >> 12) * 0.125lf, c = double(eighths(word(2)));
    putDouble(0, a * b + c);
    putDouble(2, abs(a) - b);
    putDouble(4, min(a, b) + max(a, -c));
    putDouble(6, floor(a) + ceil(b) + trunc(c));
    // Away from ties, which lavapipe does not round to even at 64 bits.
    putDouble(8, fract(a) + roundEven(b + 0.0625lf));
    putDouble(10, ldexp(c, int(word(3) & 15)));
    putDouble(12, a < b ? c : 2.0lf);
    putInt(14, int(a) + int(uint(b)));
    putFloat(15, float(a));
}
