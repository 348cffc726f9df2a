#version 460
// RUN: compile -t rdna2 --emit ir %s
// RUN: check -t rdna2 %s
// Nothing passes a barrier or an access that may be to the same bytes, and volatile accesses stay as they are.
layout(local_size_x = 1) in;
layout(binding = 0) buffer A { uint a[]; };
layout(binding = 1) buffer B { uint b[]; };
layout(binding = 2) volatile restrict buffer V { uint v[]; };
layout(binding = 3) restrict buffer R { uint r[]; };
layout(push_constant) uniform P { uint n; };
void main() {
    uint first = a[0];
    b[n & 7u] = 1u;
    uint second = a[1];
    b[8] = first;
    b[9] = a[2] + second;
    memoryBarrierBuffer();
    b[10] = 3u;
    v[2] = v[0] + v[1];
    // These join: the store between the loads is to other bytes, and the other buffer cannot overlap.
    r[0] += 1u;
    b[20] = 4u;
    r[1] += 2u;
}
