#version 460
// RUN: compile -t rdna2 --emit asm %s
// RUN: check -t rdna2 --subgroup-size 64 %s
// RUN: check -t rdna2 --subgroup-size 32 %s
// The scalar cache serves the first load. The second may be of what was just stored, through the other binding.
layout(local_size_x = 1) in;
layout(binding = 0) readonly buffer Input { uint words[2]; };
layout(binding = 1) writeonly buffer Output { uint results[2]; };
void main() {
    results[1] = words[0] + 1u;
    results[0] = words[1];
}
