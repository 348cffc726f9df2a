#version 460
// Single operations on arbitrary floats, which must round to nearest even.
#extension GL_GOOGLE_include_directive : require
#include "common.inc"

float arbitrary(uint n) { return uintBitsToFloat((word(n) & 0x87ffffff) | 0x40000000); }

void main() {
    float a = arbitrary(0), b = arbitrary(1), special = uintBitsToFloat(word(2) & 0x80400000 | 0x7f800000 >> (word(3) & 1));
    precise float sum = a + b, product = a * b, difference = product - sum;
    putFloat(0, sum);
    putFloat(1, product);
    putFloat(2, difference);
    putFloat(3, float(word(0)));
    putFloat(4, float(int(word(1))));
    putInt(5, int(a));
    put(6, uint(abs(b)));
    putInt(7, int(floor(a)));
    putBool(8, isnan(special));
    putBool(9, isinf(special));
    putFloat(10, float(word64(0) >> 40));
}
