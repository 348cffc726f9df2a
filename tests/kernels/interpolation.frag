#version 460
// Every kind of input, and every kind of colour.
#extension GL_GOOGLE_include_directive : require
#include "resources.inc"

layout(location = 0) in vec4 perspective;
layout(location = 1) noperspective in vec3 linear;
layout(location = 3) flat in uvec4 constant;
layout(location = 4) centroid in vec2 centred;
layout(location = 0) out vec4 floats;
layout(location = 1) out uvec4 unsignedColour;
layout(location = 2) out ivec4 signedColour;

void main() {
    floats = perspective * table[0] + vec4(linear * gl_FragCoord.w, centred.y * gl_FragCoord.z);
    unsignedColour = uvec4(gl_FragCoord.xy, constant.z & 0xff, gl_FrontFacing);
    signedColour = ivec4(constant & 0x7f) - ivec4(gl_FragCoord.xyxy * 8);
    gl_FragDepth = abs(centred.x) * 0.5;
}
