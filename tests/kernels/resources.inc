// Shared by the vertex and fragment shaders in this folder. Devices may round their results differently, so each
// output stays between -2 and 2, and every level of detail is close to a whole number.
layout(binding = 0) uniform Constants { mat4 transform; vec4 table[12]; };
layout(binding = 1) uniform sampler2D flat2d;          // 16 x 16, 4 levels
layout(binding = 2) uniform sampler2DArray layers;     // 8 x 8, 3 layers, 2 levels
layout(binding = 3) uniform sampler3D volume;          // 8 x 8 x 4
layout(binding = 4) uniform samplerCube cube;          // 8 x 8, 2 levels
layout(binding = 5) uniform samplerCubeArray cubes;    // 8 x 8, 2 cubes
layout(binding = 6) uniform sampler2DShadow depths;    // 8 x 8
layout(binding = 7) uniform sampler1DArray lines;      // 8, 3 layers
layout(binding = 8) uniform samplerBuffer texels;      // 40
layout(binding = 9, r32ui) uniform uimage2DArray counts; // 16 x 16, 2 layers
layout(binding = 10) buffer Results { uint results[]; };
