#version 460
// RUN: check -t rdna2 --subgroup-size 64 %s
// RUN: check -t rdna2 --subgroup-size 32 %s
// Cubes with given gradients, in arrays, with a comparison, and asked for their level.
layout(binding = 0) uniform samplerCube sky;
layout(binding = 1) uniform samplerCubeArray probes;
layout(binding = 2) uniform samplerCubeArrayShadow shadows;
layout(binding = 3) uniform sampler2DArray layers;
layout(location = 0) in vec4 direction;
layout(location = 1) in vec3 step;
layout(location = 0) out vec4 colors[4];
void main() {
    colors[0] = textureGrad(sky, direction.xyz, step, step.zxy * 0.5);
    colors[1] = texture(probes, direction - vec4(0, 0, 0, 1));
    colors[2] = vec4(texture(shadows, direction, step.x), textureQueryLod(probes, direction.xyz), textureSize(probes, 0).z);
    colors[3] = textureOffset(layers, direction.xyw * 3.0, ivec2(-1, 2), step.y);
}
