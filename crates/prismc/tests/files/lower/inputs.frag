#version 460
// RUN: compile -t rdna2 --emit ir %s
// RUN: check -t rdna2 %s
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(location = 0) noperspective centroid in vec2 uv;
layout(location = 1) in float16_t narrow;
layout(location = 2) in Block { flat int choice; float pair[2]; } block;
layout(location = 0) out vec4 color;
void main() {
    color = vec4(uv.y, narrow, interpolateAtOffset(block.pair[block.choice & 1], vec2(0.25, 0.0)), gl_FrontFacing);
}
