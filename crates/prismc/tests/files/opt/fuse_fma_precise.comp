#version 450
// RUN: compile -t rdna2 --emit ir %s
// RUN: check -t rdna2 %s
// One result is an FMA with modifiers. The precise one keeps its multiply and its add, and `check` holds the bytes to that.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Data { vec4 data[]; };
layout(binding = 1) writeonly buffer Results { vec2 results[]; };
void main() {
    vec4 v = data[gl_LocalInvocationID.x];
    precise float kept = v.w - v.x * v.y;
    results[gl_LocalInvocationID.x] = vec2(v.w - abs(v.x * v.z), kept);
}
