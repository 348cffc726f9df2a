#version 450
// With exact floats nothing is regrouped or fused, though the driver still may.
// RUN: opt -O --emit ir %s -o -
// RUN: opt -O --exact-floats --emit ir %s -o -
layout(binding = 0) buffer Data { float x; };
void main() { x = x * 3.0 * 5.0 + 0.0; }
