// RUN: check -t r500 %s
// RUN: compile -t r500 %s
#version 450
// Three rows take three registers, wherever in the array they are.
layout(location = 0) in float index;
layout(binding = 0) uniform Block { vec4 places[1000]; };
void main() { gl_Position = places[clamp(int(floor(fract(index) * 5.0 + 299.0)), 300, 302)]; }
