// RUN: compile -t r500 %s
#version 450
// The table is refused before it is made.
layout(location = 0) in float index;
layout(binding = 0) uniform Block { vec4 places[60000000]; };
void main() { gl_Position = places[int(index)]; }
