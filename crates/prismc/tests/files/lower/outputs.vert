#version 460
// RUN: compile -t rdna2 --emit ir %s
// RUN: check -t rdna2 %s
// Outputs are read back and indexed dynamically. What is never written, such as a clip distance, is not handed over.
layout(location = 0) in vec2 corners[2];
layout(location = 0) out float weights[3];
layout(location = 3, component = 2) out vec2 partial;
layout(location = 4) flat out double wide;
void main() {
    gl_Position = vec4(corners[gl_VertexIndex & 1], 0.0, 1.0);
    weights = float[](1.0, 2.0, 3.0);
    weights[uint(gl_VertexIndex) % 3u] = gl_Position.x;
    partial.y = weights[1];
    wide = double(gl_Position.y);
}
