#version 450
// On DG2 the index goes into a descriptor in a register.
// RUN: check -t dg2 %s
layout(local_size_x = 16) in;
layout(binding = 0, r32ui) uniform uimage2D images[3];
layout(push_constant) uniform Push { uint which; };
void main() {
    imageStore(images[which % 3u], ivec2(gl_GlobalInvocationID.xy), uvec4(gl_LocalInvocationIndex));
}
