#version 460
// Ballots, votes and a loop that serves one value at a time.
#extension GL_GOOGLE_include_directive : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_vote : require
#include "common.inc"

shared uint count, ranks;

void main() {
    if (gl_LocalInvocationIndex == 0) count = ranks = 0;
    barrier();
    bool chosen = (word(0) & 3) == 0;
    uvec4 ballot = subgroupBallot(chosen);
    uint here = subgroupBallotBitCount(ballot);
    if (subgroupElect()) {
        atomicAdd(count, here);
        atomicAdd(ranks, -(here * (here - 1) / 2));
    }
    if (chosen) atomicAdd(ranks, subgroupBallotExclusiveBitCount(ballot));
    putBool(0, subgroupInverseBallot(ballot));
    putBool(1, subgroupBallotBitExtract(ballot, gl_SubgroupInvocationID));
    putBool(2, subgroupAny(chosen) == (here != 0) && subgroupAllEqual(groupWord(0)));
    if (chosen) {
        uint lane = gl_SubgroupInvocationID;
        putBool(3, subgroupAll(chosen) && subgroupBallotFindLSB(ballot) <= lane && subgroupBallotFindMSB(ballot) >= lane);
    }
    for (uint key = word(1) & 7;;) {
        uint served = subgroupBroadcastFirst(key);
        if (served == key) {
            put(4, groupWord(served));
            break;
        }
    }
    barrier();
    put(5, count);
    put(6, ranks);
}
