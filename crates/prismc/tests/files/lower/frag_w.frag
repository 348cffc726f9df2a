#version 450
// The rasterizer gives w, so dividing by its reciprocal takes no division.
// RUN: compile -t rdna2 --emit ir %s
// RUN: check -t rdna2 -t dg2 -t xe2 %s
layout(location = 0) out vec2 distances;
void main() {
    distances = vec2(gl_FragCoord.z / gl_FragCoord.w, gl_FragCoord.w);
}
