#version 460
// RUN: compile -t rdna2 --emit ir %s
// RUN: check -t rdna2 %s
// The small array becomes selects. The large one stays in memory.
layout(local_size_x = 8) in;
layout(binding = 0) buffer B { uvec4 words[]; };
void main() {
    uint i = gl_LocalInvocationIndex;
    uvec4 given = words[i];
    uint small[5] = uint[](given.x, given.y, given.z, given.w, 9u);
    small[given.x % 5u] = i;
    uint large[100];
    large[given.y % 100u] = i;
    large[given.z % 100u] = 5u;
    words[i].xy = uvec2(small[i % 5u], large[given.y % 100u]);
}
