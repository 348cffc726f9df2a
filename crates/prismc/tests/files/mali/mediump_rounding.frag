#version 310 es
// Roundings and absolute values are done on pairs too. A sign on one half alone must survive that.
// RUN: compile -t mali-g610 %s
// RUN: check -t mali-g52 -t mali-g610 %s
precision mediump float;
layout(location = 0) in vec4 v;
layout(location = 0) out vec4 color;
void main() {
    color = vec4(abs(floor(v.xy * 3.0) - v.zw) * v.xy, vec2(v.x, -v.y) * v.zw);
}
