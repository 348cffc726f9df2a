#version 460
// RUN: compile -t rdna2 --emit asm %s
// RUN: check -t rdna2 --subgroup-size 64 %s
// RUN: check -t rdna2 --subgroup-size 32 %s
// An index that differs between lanes gets a loop. One that is only declared to gets none.
#extension GL_EXT_nonuniform_qualifier : require
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { uvec2 data[]; } buffers[3];
layout(binding = 1) uniform usampler2D images[2];
layout(push_constant) uniform Push { uint which; };
void main() {
    uint i = gl_LocalInvocationID.x;
    uvec2 texel = texelFetch(images[nonuniformEXT(i % 2u)], ivec2(i / 32u, 1), 0).xz;
    buffers[nonuniformEXT(i % 3u)].data[i] = texel + buffers[nonuniformEXT(which % 3u)].data[64];
}
