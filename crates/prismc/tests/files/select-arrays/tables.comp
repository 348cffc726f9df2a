#version 460
// RUN: compile -t rdna2 --emit ir %s
// RUN: check -t rdna2 %s
// A short table becomes selects, small integers become fields of a constant, and the rest stays in memory.
layout(local_size_x = 8) in;
layout(binding = 0) writeonly buffer B { vec4 results[]; };
const float SHORT[3] = float[](0.5, 2.0, 7.0);
const uint SMALL[8] = uint[](3u, 1u, 4u, 1u, 5u, 9u, 2u, 6u);
const vec2 LONG[8] = vec2[](vec2(1, 2), vec2(3), vec2(5, 8), vec2(13), vec2(21), vec2(34), vec2(55), vec2(89));
void main() {
    uint i = gl_LocalInvocationIndex;
    results[i] = vec4(SHORT[i % 3u], SMALL[i], LONG[i]);
}
