// A layer or a viewport that no framebuffer has is undefined, and is not compared.
// RUN: check -t rdna2 -t mali-g57 -t agx %s
#version 460
#extension GL_ARB_shader_viewport_layer_array : require
layout(location = 0) in ivec4 place;
void main() { gl_Position = vec4(place); gl_Layer = place.x * 70001; gl_ViewportIndex = -place.y; }
