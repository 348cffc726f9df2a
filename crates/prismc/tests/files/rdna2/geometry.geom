#version 450
// RUN: compile -t rdna2 --emit asm %s
layout(points) in;
layout(points, max_vertices = 1) out;
void main() {
    EmitVertex();
}
