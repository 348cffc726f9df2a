#version 460
// RUN: check -t rdna2 --subgroup-size 64 %s
// RUN: check -t rdna2 --subgroup-size 32 %s
// Helper lanes feed derivatives after a demotion and inside a loop, yet never store.
#extension GL_EXT_demote_to_helper_invocation : require
layout(binding = 0) buffer Counts { uint total; uint marks[]; };
layout(binding = 1) uniform sampler2D image;
layout(location = 0) in vec2 uv;
layout(location = 1) flat in uint turns;
layout(location = 0) out vec4 color;
layout(location = 1) out ivec2 flags;
void main() {
    uvec2 pixel = uvec2(gl_FragCoord.xy);
    atomicAdd(total, 1u);
    if ((pixel.x + 2u * pixel.y) % 5u == 0u) demote;
    color = vec4(dFdx(uv.x), dFdy(uv.x), dFdxFine(uv.y), fwidth(float(helperInvocationEXT())));
    for (uint turn = 0u; turn <= turns % 4u; turn++) {
        marks[pixel.y % 16u * 16u + pixel.x % 16u] += turn + 1u;
        color += texture(image, uv + float(turn));
    }
    if (pixel.x == 3u) discard;
    flags = ivec2(gl_FrontFacing, -int(pixel.y));
    gl_FragDepth = fract(uv.y);
}
