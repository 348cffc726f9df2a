#version 450
// Moves a vertex by a blend of four bones.

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in uvec4 joints;
layout(location = 3) in vec4 weights;
layout(location = 0) out vec3 world_position;
layout(location = 1) out vec3 world_normal;

layout(push_constant) uniform Camera { mat4 view_projection; };
layout(set = 0, binding = 0) readonly buffer Skeleton { mat4 bones[]; };

void main() {
    mat4 skin = mat4(0.0);
    for (int i = 0; i < 4; i++)
        skin += weights[i] * bones[joints[i]];
    world_position = (skin * vec4(position, 1.0)).xyz;
    world_normal = mat3(skin) * normal;
    gl_Position = view_projection * vec4(world_position, 1.0);
}
