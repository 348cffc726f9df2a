// RUN: check -t r500 %s
// RUN: compile -t r500 %s
#version 450
// The driver converts integers to floats, so a word that is read as both takes two tables.
layout(location = 0) in float where;
layout(binding = 0) uniform Block { ivec4 words[2]; };
void main() {
    int word = words[int(fract(where) * 2.0)].x;
    gl_Position = vec4(word, intBitsToFloat(word), 0.0, 1.0);
}
