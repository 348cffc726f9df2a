#version 460
// RUN: compile -t rdna2 --emit ir %s
// RUN: check -t rdna2 %s
// RUN: compile -t rdna2 --emit ir --disable merge-accesses %s
// Uniform loads join across a hole, up to 16 words. Unread channels at the ends are not loaded.
layout(local_size_x = 8) in;
layout(binding = 0) uniform U { vec4 near[3]; vec4 far[8]; };
layout(binding = 1) readonly buffer In { vec4 a[]; };
layout(binding = 2) writeonly buffer Out { float b[]; };
void main() {
    uint i = gl_LocalInvocationIndex;
    vec4 v = a[i];
    b[4u * i + 2u] = near[0].y;
    b[4u * i] = near[1].x;
    b[4u * i + 1u] = near[2].y + v.y;
    b[4u * i + 3u] = far[7].x + v.z;
}
