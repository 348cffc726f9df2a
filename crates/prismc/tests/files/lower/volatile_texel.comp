// Every target reads a volatile texel that nothing uses, and reads a volatile buffer past its caches.
// RUN: compile -t rdna2 %s
// RUN: compile -t mali-g610 %s
// RUN: compile -t xe2 %s
// RUN: compile -t agx %s
#version 460
layout(binding = 0, r32ui) volatile uniform uimage2D image;
layout(binding = 1) restrict readonly volatile buffer Flag { uint flag; };
void main() { imageLoad(image, ivec2(flag)); }
