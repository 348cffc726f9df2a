// RUN: compile -t r500 %s
#version 450
// The selects are refused before they are made.
layout(location = 0) in float index;
layout(location = 0) out vec4 color;
layout(binding = 0) uniform Block { vec4 palette[60000000]; };
void main() { color = palette[int(index)]; }
