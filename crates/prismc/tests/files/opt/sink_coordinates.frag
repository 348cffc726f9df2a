#version 450
// The coordinates are computed before the branch, where all lanes of the quad run, and must stay there.
// RUN: opt -O --emit ir %s -o -
layout(location = 0) in float u;
layout(location = 0) out vec4 colour;
layout(binding = 0) uniform sampler2D image;
void main() {
    float square = u * u;
    colour = vec4(0.0);
    if (u < 0.5) {
        colour = texture(image, vec2(square, 0.0));
    }
}
