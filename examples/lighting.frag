#version 450
// A textured surface under a few point lights.

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 uv;
layout(location = 0) out vec4 color;

struct Light {
    vec3 position;
    float radius;
    vec3 color;
};

layout(set = 0, binding = 0) uniform Scene {
    vec3 eye;
    uint light_count;
    Light lights[8];
};
layout(set = 0, binding = 1) uniform sampler2D albedo_map;

vec3 shade(Light light, vec3 albedo, vec3 n, vec3 to_eye) {
    vec3 to_light = light.position - position;
    float falloff = clamp(1.0 - length(to_light) / light.radius, 0.0, 1.0);
    vec3 l = normalize(to_light);
    float specular = pow(max(dot(n, normalize(l + to_eye)), 0.0), 32.0);
    return (albedo * max(dot(n, l), 0.0) + specular) * light.color * falloff * falloff;
}

void main() {
    vec4 albedo = texture(albedo_map, uv);
    if (albedo.a < 0.1)
        discard;
    vec3 n = normalize(normal);
    vec3 to_eye = normalize(eye - position);
    vec3 sum = 0.05 * albedo.rgb;
    for (uint i = 0; i < min(light_count, 8u); i++)
        sum += shade(lights[i], albedo.rgb, n, to_eye);
    color = vec4(sum, albedo.a);
}
