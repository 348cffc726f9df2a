#version 460
// Packed integer dot products.
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_spirv_intrinsics : require
#include "common.inc"

#define DOT(op) spirv_instruction(extensions = ["SPV_KHR_integer_dot_product"], capabilities = [6018, 6019], id = op)
DOT(4450) int signedDot(int a, int b, spirv_literal int format);
DOT(4451) uint unsignedDot(uint a, uint b, spirv_literal int format);
DOT(4453) int signedDotSaturated(int a, int b, int sum, spirv_literal int format);
DOT(4454) uint unsignedDotSaturated(uint a, uint b, uint sum, spirv_literal int format);

void main() {
    uint a = word(0), b = word(1), c = word(2);
    putInt(0, signedDot(int(a), int(b), 0) + int(c));
    put(1, unsignedDot(a, b, 0) + c);
    putInt(2, signedDotSaturated(int(a), int(b), int(c | 0x7fffc000), 0));
    put(3, unsignedDotSaturated(a, b, c | 0xfffe0000, 0));
}
