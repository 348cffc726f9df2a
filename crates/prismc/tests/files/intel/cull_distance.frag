// The cull distance is the fourth word of the distances, although only the first clip distance is read.
// RUN: compile -t dg2 --simd 8 %s
#version 450
in float gl_ClipDistance[3];
in float gl_CullDistance[1];
layout(location = 0) out vec2 color;
void main() { color = vec2(gl_ClipDistance[0], gl_CullDistance[0]); }
