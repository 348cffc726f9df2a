#version 460
// Textures and a divergent loop in a vertex shader.
#extension GL_GOOGLE_include_directive : require
#include "resources.inc"

layout(location = 0) in vec4 position;
layout(location = 1) out vec4 height;

void main() {
    height = textureLod(flat2d, position.xy, float(gl_VertexIndex & 3));
    for (int i = 0; i < gl_VertexIndex % 5; i++) height += texelFetch(texels, i + gl_InstanceIndex) * table[i] * 0.25;
    gl_Position = position + texture(volume, position.xyz);
}
