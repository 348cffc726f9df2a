#version 460
// RUN: compile -t rdna2 %s
// The cull distance follows the clip distances in pos1, but starts a parameter of its own: a fragment shader that
// declares no clip distance reads it from x.
layout(location = 0) in vec4 place;
out float gl_ClipDistance[2];
out float gl_CullDistance[1];
void main() {
    gl_Position = place;
    gl_ClipDistance[0] = place.x;
    gl_ClipDistance[1] = place.y;
    gl_CullDistance[0] = place.z;
}
