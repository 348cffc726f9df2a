#version 460
// Fine derivatives, which need helper lanes at the triangle's edges.
#extension GL_GOOGLE_include_directive : require
#include "resources.inc"

layout(location = 0) in vec4 value;
layout(location = 0) out vec4 colour;

void main() {
    vec2 wave = sin(value.xy * 9 + gl_FragCoord.yx) * table[1].xy * 0.5;
    colour = vec4(dFdxFine(wave.x), dFdyFine(wave.y), fwidthFine(wave.x * wave.y), dFdxCoarse(gl_FragCoord.x * 0.5));
}
