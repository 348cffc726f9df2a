#version 460
// Discarded and demoted lanes write nothing, and demoted ones still serve derivatives.
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_demote_to_helper_invocation : require
#include "resources.inc"

layout(location = 0) out vec4 colour;

void main() {
    uvec2 pixel = uvec2(gl_FragCoord.xy);
    if ((pixel.x * 3 + pixel.y) % 5 == 0) demote;
    colour = texture(flat2d, gl_FragCoord.xy / 8 + table[0].xy) + dFdxFine(float(helperInvocationEXT())) * 0.5;
    results[pixel.y * 16 + pixel.x] = pixel.x + 100;
    for (uint i = 0; i < pixel.y; i++) {
        if (i * pixel.x == 12) discard;
    }
    atomicAdd(results[256], pixel.y);
}
