#version 460
// RUN: check -t dg2 -t xe2 %s
// Helper lanes make a volatile load too, even where stores would be kept from them.
layout(binding = 0) volatile buffer Data { float data[]; };
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;
void main() {
    float loaded = data[int(gl_FragCoord.x) & 7];
    colour = vec4(dFdx(loaded), dFdy(loaded), loaded, 1.0);
    if (uv.x > 1e9) discard;
}
