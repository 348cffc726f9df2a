#version 450
// Equal tuples of constants are made once, but the two payloads of one message must not overlap.
// RUN: check -t dg2 --simd 8 %s
// RUN: check -t dg2 -t xe2 --simd 16 %s
layout(local_size_x = 16) in;
layout(binding = 0, rgba32ui) writeonly uniform uimage2D pairs;
layout(binding = 1) buffer Data { uvec4 words[]; };
layout(binding = 2) buffer Floats { float floats[]; };
void main() {
    uint id = gl_GlobalInvocationID.x;
    words[2u * id] = uvec4(1, 2, 3, 4);
    words[2u * id + 1u] = uvec4(1, 2, 3, 4);
    imageStore(pairs, ivec2(1, 2), uvec4(1, 2, 1, 2));
    floats[id] = (floats[id] * 0.3 + 1.7) * floats[id] - 1.7;
}
