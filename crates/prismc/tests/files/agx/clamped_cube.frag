// The least level of detail is rounded to 16 bits, which `check` allows for.
// RUN: check -t agx %s
#version 450
#extension GL_ARB_sparse_texture_clamp : require
layout(binding = 0) uniform samplerCube sky;
layout(location = 0) in vec4 direction;
layout(location = 1) in vec4 least;
layout(location = 0) out vec4 color;
void main() { color = textureClampARB(sky, direction.xyz, least.z); }
