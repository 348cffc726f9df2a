#version 460
// 8-bit integers and byte shuffles.
#extension GL_GOOGLE_include_directive : require
#include "common.inc"

void main() {
    u8vec4 a = unpack8(word(0)), b = unpack8(word(1));
    i8vec4 p = i8vec4(a), q = i8vec4(b);
    put(0, pack32(a + b.wzyx));
    put(1, pack32(a * b - a.yxwz));
    put(2, pack32(min(a, b)));
    putInt(3, pack32(max(p, q)));
    putInt(4, pack32(p >> (q & int8_t(7))));
    put(5, pack32(u8vec4(a.w, b.x, a.y, b.z)));
    putInt(6, int(p.x) * int(q.z) + int(p.w) - int(a.y));
    putFloat(7, float(a.x) + float(a.y) * 2 + float(a.z) * 4 + float(a.w) * 8 + float(q.y));
    put(8, a.z < b.y ? uint(a.x) : uint(b.w));
}
