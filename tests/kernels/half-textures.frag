#version 460
// Textures whose coordinates and results are 16-bit floats.
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#include "resources.inc"

precision highp float;
precision highp int;

layout(location = 0) out vec4 colour;

void main() {
    f16vec2 at = f16vec2(gl_FragCoord.xy) * 0.0625hf + 0.015625hf;
    mediump vec4 first = textureLod(flat2d, vec2(at), float(at.x > 0.5hf ? 1.0hf : 2.0hf));
    mediump vec3 second = texture(layers, vec3(at * 2.0hf, at.x > 0.25hf ? 2.0hf : 0.0hf)).xzw;
    f16vec4 fetched = f16vec4(texelFetch(flat2d, ivec2(i16vec2(gl_FragCoord.xy) / 2s), 1));
    colour = vec4(f16vec4(first) * f16vec4(second, 1) + fetched);
}
