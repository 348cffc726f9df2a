#version 460
// Implicit, biased, explicit and gradient levels of detail, with offsets.
#extension GL_GOOGLE_include_directive : require
#include "resources.inc"

layout(location = 0) out vec4 colour;

void main() {
    vec2 at = gl_FragCoord.xy / 16 + table[2].xy;
    float level = float(int(gl_FragCoord.x) & 3);
    colour.x = texture(flat2d, at * 4).x - textureOffset(flat2d, at.yx, ivec2(-3, 2), 1).y;
    colour.y = textureLod(flat2d, at, level).z - textureLodOffset(flat2d, at, 0, ivec2(1, -1)).w;
    colour.z = textureGrad(flat2d, at, vec2(exp2(level) / 16, 0), vec2(0, 0.01)).y;
    colour.z -= textureGradOffset(flat2d, at, vec2(0.01, 0), vec2(0, 0.25), ivec2(2, 0)).x;
    colour.w = textureQueryLod(flat2d, at * 2).x * 0.25 + textureQueryLod(flat2d, at * 0.25).y * 0.125;
}
