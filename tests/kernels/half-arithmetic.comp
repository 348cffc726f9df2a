#version 460
// Exact 16-bit float arithmetic.
#extension GL_GOOGLE_include_directive : require
#include "common.inc"

float16_t quarters(uint n) { return float16_t(int(word(n)) >> 27) * 0.25hf; }

void main() {
    float16_t a = quarters(0), b = quarters(1), c = quarters(2);
    putFloat(0, float(a * b + c));
    putFloat(1, float(-abs(a) - b));
    putFloat(2, float(min(min(a, b), c) * max(a, c)));
    putFloat(3, float(clamp(a + b, 0.0hf, 1.0hf) + clamp(c, -1.5hf, 2.0hf)));
    putFloat(4, float(floor(a) + ceil(b) * 8.0hf + trunc(c) * 64.0hf));
    putFloat(5, float(roundEven(a) + fract(b)));
    putFloat(6, float(a < b ? c : a >= c ? b : 2.75hf));
    putInt(7, int(int16_t(a * 8.0hf)) + int(uint16_t(abs(b) * 3.0hf)));
    putFloat(8, float(float16_t(uint16_t(word(3) & 1023)) - float16_t(int16_t(word(4)) >> 6s)));
    putFloat(9, float(a * 1.75hf + b) + float(a * c + 9.5hf));
    putFloat(10, float(ldexp(a, int(word(3) & 7))));
    putFloat(11, float(sign(a)));
}
