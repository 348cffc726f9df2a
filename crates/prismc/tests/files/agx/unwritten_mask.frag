// A pixel whose mask is not written is undefined, and is not compared.
// RUN: check -t agx -t mali-g610 %s
#version 450
layout(binding = 0) uniform sampler2D image;
layout(location = 0) in vec4 tint;
layout(location = 0) out vec4 color;
void main() {
    color = tint;
    if ((int(gl_FragCoord.x) & 2) == 0) return;
    color = texture(image, tint.xy);
    gl_SampleMask[0] = int(gl_FragCoord.y);
}
