#version 460
// RUN: check -t rdna2 --subgroup-size 64 %s
// RUN: check -t rdna2 --subgroup-size 32 %s
// A lane that is discarded must not keep a later loop alive.
layout(binding = 0) uniform sampler2D image;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;
void main() {
    uint left = uint(gl_FragCoord.x) % 7u;
    color = texture(image, uv);
    for (uint turn = 0u; turn < 3u; turn++) {
        if (uint(gl_FragCoord.y) == 2u * turn + left) discard;
        color.x += float(turn);
    }
    if (left == 0u) discard;
    do color.y *= 0.5; while (--left != 0u);
    color.z += dFdx(uv.x);
}
