#version 460
// Cubes and arrays of cubes, on all faces.
#extension GL_GOOGLE_include_directive : require
#include "resources.inc"

layout(location = 0) out vec4 colour;

void main() {
    ivec2 quad = ivec2(gl_FragCoord.xy) / 2;
    int face = (quad.x + quad.y * 3) % 6;
    // Well inside one face for the whole quad, a texel apart.
    vec3 onFace = vec3(mod(gl_FragCoord.xy, 4) * 0.25 - 0.45, (face & 1) != 0 ? -1 : 1);
    vec3 direction = face < 2 ? onFace.zxy : face < 4 ? onFace.xzy : onFace;
    colour.x = texture(cube, direction * 3).x;
    colour.y = texture(cube, direction, 1).y - textureLod(cube, direction + table[4].xyz * 0.1, 0).z;
    colour.z = texture(cubes, vec4(direction, gl_FragCoord.y * 0.125)).w;
    colour.w = textureGrad(cube, direction, face < 2 ? vec3(0, 0.5, 0) : vec3(0.5, 0, 0), vec3(0)).x;
}
