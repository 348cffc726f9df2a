#version 460
// Values that swap on each turn, and booleans that outlive a divergent loop.
#extension GL_GOOGLE_include_directive : require
#include "common.inc"

void main() {
    uint a = word(0), b = word(1), c = word(2), turns = word(3) & 15, last = 0;
    bool odd = false, seen = false;
    for (uint i = 0; i < turns; i++) {
        uint old = a;
        a = b;
        b = c;
        c = old;
        odd = !odd;
        last = groupWord(i);
        if (last > a) seen = true;
    }
    put(0, a);
    put(1, b);
    put(2, c);
    putBool(3, odd);
    putBool(4, seen);
    put(5, last);
}
