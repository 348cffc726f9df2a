#version 460
// RUN: compile -t rdna2 --emit ir %s
// RUN: check -t rdna2 %s
#extension GL_EXT_buffer_reference : require
layout(local_size_x = 1) in;
layout(buffer_reference, buffer_reference_align = 16) buffer Node { float a, b; dvec2 c; float sum; };
layout(push_constant) uniform P { Node node; };
void main() {
    node.sum = node.a + node.b + float(node.c.y);
}
