#version 460
// Attributes, indices, clip distances and parameters with gaps between them.
#extension GL_GOOGLE_include_directive : require
#include "resources.inc"

layout(location = 0) in vec3 position;
layout(location = 2) in vec4 colour;
layout(location = 0) out vec4 tinted;
layout(location = 3) out vec2 pair;
layout(location = 4) flat out ivec2 indices;

void main() {
    gl_Position = transform * vec4(position, 1) * 0.25;
    gl_ClipDistance[0] = position.x;
    gl_ClipDistance[1] = colour.w;
    tinted = colour * table[gl_VertexIndex % 12];
    pair = position.zy;
    indices = ivec2(gl_VertexIndex, gl_InstanceIndex);
}
