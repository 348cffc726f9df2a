#version 450
// A blur in linear light, with its taps on a spiral.

layout(location = 0) in vec3 uv_and_angle;
layout(location = 0) out vec4 color;
layout(binding = 0) uniform sampler2D image;
layout(push_constant) uniform Blur { float spacing; int taps; };

const float TURN = 2.39996;

void main() {
    vec3 sum = vec3(0.0);
    for (int i = 0; i < taps; i++) {
        float angle = uv_and_angle.z + float(i) * TURN;
        vec2 direction = vec2(cos(angle), sin(angle));
        vec3 texel = texture(image, uv_and_angle.xy + direction * (float(i) * spacing)).rgb;
        sum += pow(texel, vec3(2.2));
    }
    color = vec4(sum / float(taps), 1.0);
}
