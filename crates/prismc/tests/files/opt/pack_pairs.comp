#version 450
// RUN: compile -t rdna2 --emit ir %s
// RUN: check -t rdna2 %s
// Vector arithmetic ends up on pairs. In the last line each operation needs the one before, so none is packed.
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
layout(local_size_x = 64) in;
struct Item { f16vec2 a, b, vector, chain; };
layout(binding = 0) buffer Data { Item items[]; };
void main() {
    uint i = gl_LocalInvocationID.x;
    f16vec2 a = items[i].a, b = items[i].b;
    items[i].vector = max(a * b.x - b.yx, f16vec2(0.5));
    float16_t first = a.x * b.y;
    items[i].chain = f16vec2(first, first * a.y);
}
