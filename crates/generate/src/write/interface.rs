//! The buffers that every generated shader has, and their seeded contents.

use fastrand::Rng;
use prismc_workload::{Buffer, Launch, Slot, Workload};

/// The elements in each array of the input, in each array of an invocation's result, and in the arrays of vectors.
pub(crate) const INPUT_LENGTH: u32 = 64;
pub(crate) const OWN_LENGTH: u32 = 8;
pub(crate) const QUADS: u32 = 64;
/// Each has its own counters, so that the order of the invocations does not matter.
pub(crate) const ATOMICS: [&str; 6] = ["atomicAdd", "atomicMin", "atomicMax", "atomicAnd", "atomicOr", "atomicXor"];
pub(crate) const COUNTERS_PER_ATOMIC: u32 = 4;
pub(crate) const COUNTERS: u32 = ATOMICS.len() as u32 * COUNTERS_PER_ATOMIC;

/// One element of each of the four arrays.
const ELEMENT_BYTES: u32 = 8 + 4 + 2 + 1;

pub(crate) fn declarations([x, y, z]: [u32; 3]) -> String {
    let arrays = |n: u32| format!("uint64_t longs[{n}]; uint words[{n}]; uint16_t halves[{n}]; uint8_t bytes[{n}];");
    let (given, own) = (arrays(INPUT_LENGTH), arrays(OWN_LENGTH));
    format!(
        "#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
layout(local_size_x = {x}, local_size_y = {y}, local_size_z = {z}) in;
struct Result {{ {own} uint hash; uint tally; }};
layout(binding = 0) readonly buffer Given {{ uvec4 quads[{QUADS}]; {given} }} given;
layout(binding = 1) uniform Settings {{ uvec4 quads[{QUADS}]; }} settings;
layout(binding = 2) buffer Results {{ Result results[]; }};
layout(binding = 3) buffer Counters {{ uint counters[{COUNTERS}]; }};
layout(push_constant) uniform Push {{ uvec4 quad; uint word; }} push;
"
    )
}

pub(crate) fn workload(rng: &mut Rng, groups: u32, invocations: u32) -> Workload {
    let mut buffer = |bytes: u32| Buffer::from_words((0..bytes / 4).map(|_| word(rng)));
    let sizes = [
        16 * QUADS + ELEMENT_BYTES * INPUT_LENGTH,
        16 * QUADS,
        groups * invocations * (ELEMENT_BYTES * OWN_LENGTH + 8),
        4 * COUNTERS,
    ];
    let mut workload = Workload::new(Launch::Compute { groups: [groups, 1, 1] });
    workload.resources.buffers.extend((0..).zip(sizes).map(|(binding, size)| (Slot::new(0, binding), buffer(size))));
    workload.push_constants = buffer(20);
    workload
}

fn word(rng: &mut Rng) -> u32 {
    match rng.u8(..8) {
        0 | 1 => rng.u32(..8),
        2 => (1u32 << rng.u32(..32)).wrapping_sub(rng.u32(..3)),
        3 => rng.i32(-4..0) as u32,
        _ => rng.u32(..),
    }
}
