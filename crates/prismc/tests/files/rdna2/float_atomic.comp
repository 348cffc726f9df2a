#version 450
// RUN: compile -t rdna2 --emit asm %s
#extension GL_EXT_shader_atomic_float : require
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { float sum; };
void main() {
    atomicAdd(sum, 1.0);
}
