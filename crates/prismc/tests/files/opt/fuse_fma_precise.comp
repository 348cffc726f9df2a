#version 450
// RUN: compile -t rdna2 %s
// RUN: check -t rdna2 %s
// The machine code has one FMA, with modifiers. The precise result keeps its multiply and its subtract.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Data { vec4 data[]; };
layout(binding = 1) writeonly buffer Results { vec2 results[]; };
void main() {
    vec4 v = data[gl_LocalInvocationID.x];
    precise float kept = v.w - v.x * v.y;
    results[gl_LocalInvocationID.x] = vec2(v.w - abs(v.x * v.z), kept);
}
