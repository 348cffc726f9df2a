#version 460
// RUN: check -t rdna2 --subgroup-size 64 %s
// RUN: check -t rdna2 --subgroup-size 32 %s
// Uniform and divergent pointers, with narrow, wide and atomic accesses.
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_shader_atomic_int64 : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 32, local_size_y = 2) in;
layout(buffer_reference, buffer_reference_align = 16) buffer Block { uint64_t sum; uint swaps[2]; uvec4 rows[64]; int16_t shorts[64]; };
layout(push_constant) uniform Push { Block block; uint table[8]; };
const uint PRIMES[24] = uint[](2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, 59, 61, 67, 71, 73, 79, 83, 89);
void main() {
    uint i = gl_LocalInvocationIndex;
    if (gl_WorkGroupID != uvec3(0)) return;
    block.rows[i] = block.rows[i].yzwx + table[i % 8u] * PRIMES[i % 24u] + uint(block.shorts[i]);
    block.shorts[i] = int16_t(PRIMES[table[0] % 24u] - i);
    atomicAdd(block.sum, uint64_t(i) << 30);
    if (i == 5u) block.swaps[1] = atomicCompSwap(block.swaps[0], block.swaps[1], 9u);
}
