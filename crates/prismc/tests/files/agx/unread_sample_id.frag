// Naming gl_SampleID makes the shader run for each sample, so the position is the sample's.
// RUN: compile -t agx %s
#version 450
layout(location = 0) out float color;
void main() { int unread = gl_SampleID; color = gl_FragCoord.x; }
