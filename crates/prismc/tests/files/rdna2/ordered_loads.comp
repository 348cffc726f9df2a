// Atomic loads keep their order, although the second one's address is known first. An unread volatile load happens.
// RUN: compile -t rdna2 %s
#version 460
#extension GL_KHR_memory_scope_semantics : require
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { uint indices[64], words[64]; volatile uint unread; };
void main() {
    uint id = gl_LocalInvocationIndex;
    uint first = atomicLoad(words[indices[id]], gl_ScopeDevice, 0, 0), second = atomicLoad(words[2], gl_ScopeDevice, 0, 0);
    uint ignored = unread;
    indices[id] = second * second - first;
}
