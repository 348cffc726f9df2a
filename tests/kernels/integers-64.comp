#version 460
// 64-bit integers on the vector and scalar units.
#extension GL_GOOGLE_include_directive : require
#include "common.inc"

void wide(uint at, uint64_t a, uint64_t b, uint shift) {
    put64(at, a + b);
    put64(at + 2, a * b - a);
    put64(at + 4, (a << shift) ^ (b >> shift));
    put64(at + 6, uint64_t(int64_t(a) >> shift));
    put64(at + 8, min(a, b) + uint64_t(max(int64_t(a), int64_t(b))));
    put64(at + 10, uint64_t(uint(a)) * uint(b) + b);
    put64(at + 12, uint64_t(int64_t(int(a)) * int(b) + abs(int64_t(a))));
    put64(at + 14, a >> 62 == b >> 62 ? ~a : a & b);
}

void main() {
    wide(0, word64(0), word64(1), word(2) & 63);
    wide(16, pack64(uvec2(groupWord(0), groupWord(1))), pack64(uvec2(groupWord(2), groupWord(3))), groupWord(4) & 63);
}
