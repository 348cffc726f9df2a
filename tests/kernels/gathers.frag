#version 460
// Gathers, fetches and size queries.
#extension GL_GOOGLE_include_directive : require
#include "resources.inc"

layout(location = 0) out vec4 colour;
layout(location = 1) out uvec4 sizes;

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    vec2 at = (gl_FragCoord.xy + 0.25) / 16;
    colour = textureGather(flat2d, at, 2) - textureGatherOffset(layers, vec3(at, 1), pixel % 3 - 1, 1) * 0.5;
    colour += textureGather(depths, at, 0.5) * 0.25 - texelFetch(flat2d, pixel / 4, pixel.x % 3) * 0.5;
    colour += (texelFetch(volume, ivec3(pixel / 2, pixel.y & 3), 0) - texelFetch(texels, pixel.x + pixel.y)) * 0.25;
    sizes.x = textureSize(flat2d, pixel.x & 3).x + 32 * textureQueryLevels(flat2d);
    sizes.y = textureSize(layers, 1).y + 16 * textureSize(layers, 0).z + 64 * textureSize(lines, 0).y;
    sizes.z = textureSize(volume, 0).z + 16 * textureSize(cubes, 0).z;
    sizes.w = textureSize(texels) + 64 * imageSize(counts).z;
}
