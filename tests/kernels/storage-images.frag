#version 460
// Image loads, stores and atomics.
#extension GL_GOOGLE_include_directive : require
#include "resources.inc"

layout(location = 1) out uvec4 seen;

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    seen.x = imageLoad(counts, ivec3(pixel, 0)).x & 0xff;
    imageStore(counts, ivec3(pixel, 0), uvec4(pixel.x + 7));
    seen.y = imageAtomicCompSwap(counts, ivec3(pixel, 0), 9, 77);
    seen.z = imageAtomicMax(counts, ivec3(pixel, 0), pixel.y * 2);
    seen.w = 1;
    imageAtomicAdd(counts, ivec3(pixel / 4, 1), pixel.x);
}
