#version 450
// Replaces each run of 64 numbers by its running totals.

layout(local_size_x = 64) in;
layout(set = 0, binding = 0) buffer Numbers { uint numbers[]; };

shared uint totals[64];

void main() {
    uint lane = gl_LocalInvocationIndex;
    uint total = numbers[gl_GlobalInvocationID.x];
    for (uint step = 1; step < 64; step *= 2) {
        totals[lane] = total;
        barrier();
        if (lane >= step)
            total += totals[lane - step];
        barrier();
    }
    numbers[gl_GlobalInvocationID.x] = total;
}
