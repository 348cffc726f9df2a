#version 460
// Exact matrix arithmetic.
#extension GL_GOOGLE_include_directive : require
#include "common.inc"

mat3 matrix(uint n) {
    mat3 result;
    for (uint i = 0; i < 9; i++) result[i / 3][i % 3] = float(int(word(n + i)) >> 28);
    return result;
}

void main() {
    mat3 a = matrix(0), b = matrix(9), product = a * transpose(b);
    vec3 vector = cross(product * a[1], b[word(0) % 3]);
    for (uint i = 0; i < 9; i++) putFloat(i, product[i / 3][i % 3]);
    for (uint i = 0; i < 3; i++) putFloat(9 + i, vector[i]);
    putFloat(12, determinant(a));
}
