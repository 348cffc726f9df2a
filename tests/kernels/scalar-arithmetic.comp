#version 460
// Arithmetic on values that the whole workgroup shares.
#extension GL_GOOGLE_include_directive : require
#include "common.inc"

void main() {
    uint a = groupWord(0), b = groupWord(1), c = groupWord(2);
    put(0, a * b - c);
    put(1, (a << 1) + ((b << 2) + ((c << 3) + ((a << 4) + b))));
    put(2, (a & ~b) ^ (c | ~a));
    put(3, ~(a & b) + ~(b | c) + ~(a ^ c));
    put(4, min(a, b) - max(b, c));
    putInt(5, min(int(a), int(b)) - max(int(b), int(c)) + abs(int(c) >> 1));
    put(6, (a >> (b & 31)) + uint(int(c) >> (a & 31)));
    put(7, a < b ? c : (a & 256) != 0 ? 1234 : -77);
    put(8, (a & 0xffff) | (b << 16));
    put(9, (a >> 16) | (b & 0xffff0000));
    putInt(10, int(int8_t(a)) * int(int16_t(b)));
    put(11, int(a >> 20) > 2000 ? a * 300 : b + 4000);
    put(12, gl_NumWorkGroups.x * 100 + gl_NumWorkGroups.y * 10 + gl_NumWorkGroups.z + inputs.length() + outputs.length());
}
