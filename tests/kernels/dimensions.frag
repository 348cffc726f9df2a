#version 460
// Arrays, volumes and depth comparisons.
#extension GL_GOOGLE_include_directive : require
#include "resources.inc"

layout(location = 0) in vec4 value;
layout(location = 0) out vec4 colour;

void main() {
    vec2 at = gl_FragCoord.xy / 8 + 0.03125;
    float layer = gl_FragCoord.x * 0.25 - 0.5;
    colour.x = texture(layers, vec3(at * 2, layer)).x - texture(lines, vec2(value.x, layer)).y;
    colour.y = texture(volume, value.xyz).z - textureLodOffset(volume, value.zyx, 0, ivec3(1, -2, 1)).x;
    colour.z = texture(depths, vec3(at, layer * 0.25)) - textureLodOffset(depths, vec3(at.yx, table[3].x), 0, ivec2(1, 2));
    colour.w = textureGrad(layers, vec3(at, layer), vec2(0.25, 0), vec2(0)).w;
}
