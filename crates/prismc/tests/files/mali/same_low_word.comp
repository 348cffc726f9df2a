// Two addresses with the same low word are still two addresses.
// RUN: check -t mali-g52 -t mali-g610 %s
#version 460
#extension GL_EXT_buffer_reference2 : require
#extension GL_EXT_buffer_reference_uvec2 : require
layout(local_size_x = 64) in;
layout(binding = 0) buffer Out { uint results[]; };
layout(buffer_reference) buffer Words { uint words[64]; };
layout(binding = 1) uniform Pointers { Words first, second; };
void main() {
    uvec2 p = uvec2(first), q = uvec2(second);
    if (p.x == q.x) results[gl_GlobalInvocationID.x] = first.words[5] + 3u * Words(uvec2(p.x, q.y)).words[5];
}
