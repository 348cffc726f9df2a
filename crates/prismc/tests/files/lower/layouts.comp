#version 460
// RUN: compile -t rdna2 --emit ir %s
// RUN: check -t rdna2 %s
// Row-major and column-major matrices that are not square, whole and by element; a bool in shared memory.
layout(local_size_x = 4) in;
layout(binding = 0, std140) uniform U { layout(row_major) mat2x3 rows; mat2x3 columns; uint column; };
layout(binding = 1, std430) buffer B { layout(row_major) mat3x2 written[4]; vec3 sums[4]; float picked[]; };
shared bool seen[4];
void main() {
    uint i = gl_LocalInvocationIndex;
    seen[i] = column > i;
    barrier();
    sums[i] = rows[1] + columns[1];
    written[i][2] = vec2(i, 5.0);
    picked[i] = seen[3u - i] ? rows[column & 1u][i % 3u] : float(picked.length());
}
