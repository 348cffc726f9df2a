#version 460
// RUN: check -t rdna2 %s
// A lane that is discarded must not use the pointer or the index that it was discarded for.
#extension GL_EXT_buffer_reference_uvec2 : require
layout(buffer_reference) buffer Tint { vec4 value; };
layout(binding = 0) uniform sampler2D image;
layout(binding = 1) buffer Tints { Tint tint; };
layout(location = 0) in vec4 place;
layout(location = 0) out vec4 color;
void main() {
    float row[40];
    for (int i = 0; i < 40; i++) row[i] = place.z * i;
    color = vec4(0);
    if (place.w > -100.0) {
        color = texture(image, place.xy);
        int index = 15 * int(gl_FragCoord.x);
        uvec2 address = index >= 40 ? uvec2(0) : uvec2(tint);
        if (address == uvec2(0)) discard;
        row[index] = color.x;
        color += Tint(address).value + row[int(gl_FragCoord.y) % 40];
    }
}
