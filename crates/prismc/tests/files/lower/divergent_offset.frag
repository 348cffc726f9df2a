// Interpolation at an offset needs no neighbour in the same branch.
// RUN: check -t rdna2 -t mali-g52 -t mali-g610 -t dg2 -t xe2 -t agx %s
// RUN: check -t dg2 --simd 8 %s
#version 450
layout(binding = 0) uniform sampler2D image;
layout(location = 0) in vec4 tint;
layout(location = 0) out vec4 color;
void main() {
    if ((int(gl_FragCoord.x) & 1) == 0) color = textureLod(image, gl_FragCoord.yx * 0.01, 0);
    else color = interpolateAtOffset(tint, vec2(0.25, -0.5));
}
