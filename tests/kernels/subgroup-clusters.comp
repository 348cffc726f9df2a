#version 460
// Quad operations and reductions over clusters of up to eight lanes.
#extension GL_GOOGLE_include_directive : require
#extension GL_KHR_shader_subgroup_quad : require
#extension GL_KHR_shader_subgroup_clustered : require
#extension GL_EXT_shader_subgroup_extended_types_float16 : require
#extension GL_EXT_shader_subgroup_extended_types_int64 : require
#include "common.inc"

void main() {
    uint value = word(0);
    float number = eighths(value);
    put(0, subgroupQuadBroadcast(value, 2));
    put(1, subgroupQuadSwapHorizontal(value) - value);
    putFloat(2, subgroupQuadSwapVertical(number) * number);
    putFloat(3, number - subgroupQuadSwapDiagonal(number));
    put(4, subgroupClusteredAdd(value, 4));
    put(5, subgroupClusteredMul(value | 1, 8));
    putFloat(6, subgroupClusteredMin(number, 8));
    putFloat(7, float(subgroupClusteredAdd(float16_t(number), 2)));
    put64(8, subgroupClusteredAdd(word64(0), 8));
    putBool(10, subgroupClusteredOr(value < 0x30000000, 4));
    putBool(11, subgroupQuadSwapVertical((value & 1) != 0));
    if ((value & 16) != 0) put(12, subgroupClusteredMax(value, 8));
}
