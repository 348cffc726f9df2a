#version 460
// 32-bit arithmetic, shifts and comparisons on the vector unit.
#extension GL_GOOGLE_include_directive : require
#include "common.inc"

void main() {
    uint a = word(0), b = word(1), c = word(2);
    put(0, a + b + c);
    put(1, a - b * c);
    put(2, (a & 0xffffff) * (b >> 8) + c);
    putInt(3, (int(a) >> 8) * (int(b) >> 12) + int(c));
    put(4, (a << (b & 31)) | c);
    put(5, (a >> (b & 31)) + (c << 3));
    putInt(6, int(a) >> (c & 31));
    put(7, min(min(a, b), c) ^ max(max(a, b), c));
    putInt(8, min(min(int(a), int(b)), int(c)) + max(max(int(a), int(b)), int(c)));
    putInt(9, clamp(int(a) >> 20, -700, 900));
    put(10, clamp(b >> 20, 500, 3000));
    put(11, (a & b) | (~a & c));
    put(12, ~(a ^ b) + (a ^ b ^ c) + ((a ^ c) + b));
    putInt(13, abs(int(a) >> 1) * sign(int(b) >> 30));
    put(14, a < b ? c : int(a) >= int(c) ? b : 17);
    put(15, (a << 7) | (a >> 25));
    put(16, a > b ? a - b : 0);
    put(17, a + b < a ? 0xffffffff : a + b);
}
