#version 460
// 64-bit division, which no instruction does.
#extension GL_GOOGLE_include_directive : require
#include "common.inc"

void main() {
    uint64_t a = word64(0), b = (word64(1) >> (word(2) & 63)) | 1;
    put64(0, a / b);
    put64(2, a % b);
    put64(4, uint64_t(int64_t(a) / 1000003));
}
