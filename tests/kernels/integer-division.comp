#version 460
// Division and remainder, by variables and by constants.
#extension GL_GOOGLE_include_directive : require
#include "common.inc"

void main() {
    uint a = word(0), b = max(word(1) >> (word(2) & 31), 1), u = groupWord(0), v = (groupWord(1) >> 20) + 1;
    put(0, a / b);
    put(1, a % b);
    putInt(2, (int(a) >> 1) / int(b | 1));
    putInt(3, int(a >> 1) % int((b >> 1) + 1));
    put(4, a / 7 + a % 1000);
    putInt(5, int(a) / -13 + int(a) / 8);
    put(6, u / v + u % v);
    putInt(7, int(u) / 11);
}
