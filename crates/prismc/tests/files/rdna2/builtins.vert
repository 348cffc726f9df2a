#version 460
// RUN: check -t rdna2 --subgroup-size 64 %s
// RUN: check -t rdna2 --subgroup-size 32 %s
// Every kind of vertex input and output.
#extension GL_ARB_shader_viewport_layer_array : require
layout(location = 0) in vec4 position;
layout(location = 3, component = 1) in uvec2 numbers;
layout(location = 2) flat out uvec3 indices;
layout(location = 5) out float weights[3];
out gl_PerVertex { vec4 gl_Position; float gl_PointSize; float gl_ClipDistance[3]; float gl_CullDistance[2]; };
void main() {
    gl_Position = position.wzyx;
    gl_PointSize = position.x + 1.0;
    gl_ClipDistance = float[](position.x, position.y, -position.z);
    gl_CullDistance = float[](position.w, 2.0);
    gl_Layer = int(numbers.x % 4u);
    gl_ViewportIndex = int(numbers.y % 3u);
    indices = uvec3(gl_VertexIndex - gl_BaseVertex, gl_InstanceIndex + gl_BaseInstance, gl_DrawID);
    weights = float[](0.0, 0.0, 0.0);
    weights[gl_VertexIndex % 3] = position.y;
}
