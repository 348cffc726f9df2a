#version 460
// The pack and unpack functions, away from ties.
#extension GL_GOOGLE_include_directive : require
#include "common.inc"

void main() {
    vec4 bytes = vec4(unpack8(word(0)));
    vec2 shorts = vec2(unpack16(word(1))), halves = vec2(eighths(word(2)), eighths(word(3))) + 32;
    put(0, packUnorm4x8((bytes * 2 - 100) / 255));
    put(1, packSnorm4x8((bytes - 128) / 127));
    put(2, packUnorm2x16((shorts + 1000) / 65535));
    put(3, packSnorm2x16((shorts - 32768) / 32767));
    put(4, packHalf2x16(halves));
    putFloat(5, unpackHalf2x16(word(0) & 0xbfffbfff | 0x04000400).x);
    putFloat(6, unpackHalf2x16(word(0) & 0xbfffbfff | 0x04000400).y);
    putInt(7, int(round(dot(unpackUnorm4x8(word(1)), vec4(255, 510, 765, 1020)))));
    putInt(8, int(round(dot(unpackSnorm2x16(word(2)), vec2(32767, -32767)))));
}
