// Shared by the kernels in this folder. Each has one right answer on every device and at every subgroup size,
// when it runs on 3 x 2 workgroups with 4,096 arbitrary words of input and 32,768 zeroed words of output.
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_control_flow_attributes : require

#ifndef SIZE_X
#define SIZE_X 96
#define SIZE_Y 1
#endif
layout(local_size_x = SIZE_X, local_size_y = SIZE_Y) in;
layout(binding = 0) readonly buffer Input { uint inputs[]; };
layout(binding = 1) buffer Output { uint outputs[]; };

const uint GROUP_SIZE = SIZE_X * SIZE_Y;
const uint OUTPUTS_PER_THREAD = 32;

uint group() { return gl_WorkGroupID.y * 3 + gl_WorkGroupID.x; }
uint thread() { return group() * GROUP_SIZE + gl_LocalInvocationIndex; }

// The n-th input of this thread, and of its whole workgroup.
uint word(uint n) { return inputs[(thread() * 5 + n) & 4095]; }
uint groupWord(uint n) { return inputs[group() * 256 + n]; }
uint64_t word64(uint n) { return pack64(uvec2(word(n), word(n + 7))); }

// A multiple of 1/8 in [-16, 16): sums and products of a few are exact, fused or not.
float eighths(uint bits) { return float(int(bits) >> 24) * 0.125; }

void put(uint n, uint value) { outputs[thread() * OUTPUTS_PER_THREAD + n] = value; }
void putInt(uint n, int value) { put(n, uint(value)); }
void putBool(uint n, bool value) { put(n, value ? 1 : 0); }
// Vulkan leaves the sign of a zero open.
void putFloat(uint n, float value) { uint bits = floatBitsToUint(value); put(n, bits << 1 == 0 ? 0 : bits); }
void put64(uint n, uint64_t value) { put(n, uint(value)); put(n + 1, uint(value >> 32)); }
uint stir(uint hash, uint value) { return (hash ^ value) * 0x9e3779b1 + (hash >> 15); }
