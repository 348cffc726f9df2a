#version 460
// Bit counts, searches and fields, and arithmetic with carries.
#extension GL_GOOGLE_include_directive : require
#include "common.inc"

void fields(uint at, uint a, uint b, uint c) {
    int offset = int(c & 15), count = int(c >> 4 & 15) + 1;
    uint carry, high, low;
    int signedHigh, signedLow;
    put(at, bitCount(a) + bitCount(~b) * 64);
    putInt(at + 1, findLSB(a << (c >> 27) << 3));
    putInt(at + 2, findMSB(a >> (c >> 27) >> 3));
    putInt(at + 3, findMSB(int(a) >> (c >> 27)));
    put(at + 4, bitfieldReverse(a));
    put(at + 5, bitfieldExtract(a, offset, count));
    putInt(at + 6, bitfieldExtract(int(a), offset, count));
    put(at + 7, bitfieldInsert(a, b, offset, count));
    put(at + 8, uaddCarry(a, b, carry));
    put(at + 9, carry + usubBorrow(a, c, high) * 4);
    put(at + 10, high);
    umulExtended(a, b, high, low);
    imulExtended(int(a), int(b), signedHigh, signedLow);
    put(at + 11, high ^ low);
    putInt(at + 12, signedHigh);
}

void main() {
    fields(0, word(0), word(1), word(2));
    fields(16, groupWord(0), groupWord(1), groupWord(2));
}
