// The mask joins the coverage, so a pixel without sample 0 is not written.
// RUN: check -t mali-g52 -t mali-g610 %s
#version 450
layout(location = 0) out vec4 color;
void main() {
    color = gl_FragCoord;
    gl_SampleMask[0] = int(gl_FragCoord.x);
}
