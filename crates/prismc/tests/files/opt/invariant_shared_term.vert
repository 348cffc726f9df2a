#version 450
// The position is computed by the same instructions whether or not another output shares its product.
// RUN: compile -t rdna2 --emit ir %s
// RUN: compile -t rdna2 --emit ir -D SHARED %s
layout(location = 0) in vec3 v;
layout(location = 0) out float other;
invariant gl_Position;
void main() {
    float product = v.x * 3.0 * 5.0;
    gl_Position = vec4(product + v.y, 0.0, 0.0, 1.0);
#ifdef SHARED
    other = product + v.z;
#endif
}
