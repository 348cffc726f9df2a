#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
// Each sum counts the lanes of its own turn. Neither may move: into the branch, out of the loop, or onto the other.
// RUN: opt -O --emit ir %s -o -
// RUN: check -t rdna2 %s
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { uint data[]; };
void main() {
    uint id = gl_GlobalInvocationID.x, seen;
    for (uint turn = 0; ; turn++) {
        seen = subgroupAdd(id);
        if (turn == id % 5) break;
    }
    data[id] = seen * 4096 + subgroupAdd(id);
}
