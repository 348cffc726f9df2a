#version 460
// 16-bit integers, alone and in pairs.
#extension GL_GOOGLE_include_directive : require
#include "common.inc"

void main() {
    u16vec2 a = unpack16(word(0)), b = unpack16(word(1)), c = unpack16(word(2));
    i16vec2 p = i16vec2(a), q = i16vec2(b);
    put(0, pack32(a + b));
    put(1, pack32(a.yx - b));
    put(2, pack32(a * b.yx + c));
    put(3, pack32(min(a, b) + max(b.xx, c)));
    putInt(4, pack32(min(p, q) - max(p.yy, q)));
    put(5, pack32((a << (b & 15us)) ^ (c >> (b & 15us))));
    putInt(6, pack32(p >> (q & 15s)));
    put(7, uint(a.x * b.y + c.y));
    putInt(8, int(min(p.y, min(q.x, q.y))) + int(abs(p.x >> 1s)));
    put(9, uint(a.y < b.x ? c.x : p.x > q.y ? c.y : 9us));
    put(10, uint(a.y >> (b.y & 15us)) + uint(a.x / (b.x | 1us)));
    put(11, uint(a.y) * uint(b.x) + word(3));
    put(12, pack32(a + u16vec2(1, 40000)) ^ pack32(b * 3us - 2us));
}
