#version 460
// Three divergent loops inside each other, with a uniform one between.
#extension GL_GOOGLE_include_directive : require
#include "common.inc"

void main() {
    uint hash = 7;
    for (uint i = 0; i < (word(0) & 3) + 1; i++) {
        for (uint j = 0; j < (groupWord(i) & 3); j++) {
            uint k = 0;
            do {
                hash = stir(hash, word(i + j + k));
                if ((hash & 7) == 0) break;
            } while (++k < (hash >> 30) + 1);
            if ((hash & 0x30) == 0) continue;
            hash += k;
        }
        if ((hash & 0xf00) == 0) break;
        put(1 + i, hash);
    }
    put(0, hash);
}
