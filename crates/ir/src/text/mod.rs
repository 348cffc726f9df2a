//! The text form, which `docs/ir.md` describes. Printing a parsed text gives what printing the original gave.

mod lexer;
mod parse_code;
mod parse_header;
mod print_code;
mod print_header;

pub use lexer::ParseError;
pub use parse_code::{parse, parse_within};
pub(crate) use print_code::instruction_text;

use crate::{ImageKind, SubgroupOp};

/// The first line of every text is `prismc-ir` and this number.
const VERSION: u32 = 1;

/// The image operations without a parameter.
const IMAGE_KINDS: &[(ImageKind, &str)] = &[
    (ImageKind::Sample, "sample"),
    (ImageKind::Fetch, "fetch"),
    (ImageKind::Read, "read"),
    (ImageKind::Write, "write"),
    (ImageKind::Size, "size"),
    (ImageKind::Levels, "levels"),
    (ImageKind::Samples, "samples"),
    (ImageKind::QueryLod, "query_lod"),
    (ImageKind::FragmentMask, "fragment_mask"),
    (ImageKind::FragmentFetch, "fragment_fetch"),
];

/// The subgroup operations without a parameter.
const SUBGROUP_OPS: &[(SubgroupOp, &str)] = &[
    (SubgroupOp::Elect, "elect"),
    (SubgroupOp::All, "all"),
    (SubgroupOp::Any, "any"),
    (SubgroupOp::AllEqual, "all_equal"),
    (SubgroupOp::Ballot, "ballot"),
    (SubgroupOp::InverseBallot, "inverse_ballot"),
    (SubgroupOp::BallotBit, "ballot_bit"),
    (SubgroupOp::BallotCount, "ballot_count"),
    (SubgroupOp::BallotCountInclusive, "ballot_count_inclusive"),
    (SubgroupOp::BallotCountExclusive, "ballot_count_exclusive"),
    (SubgroupOp::BallotFindLsb, "ballot_find_lsb"),
    (SubgroupOp::BallotFindMsb, "ballot_find_msb"),
    (SubgroupOp::Broadcast, "broadcast"),
    (SubgroupOp::BroadcastFirst, "broadcast_first"),
    (SubgroupOp::Shuffle, "shuffle"),
    (SubgroupOp::ShuffleXor, "shuffle_xor"),
    (SubgroupOp::ShuffleUp, "shuffle_up"),
    (SubgroupOp::ShuffleDown, "shuffle_down"),
    (SubgroupOp::QuadBroadcast, "quad_broadcast"),
];

fn name_in<T: PartialEq>(table: &[(T, &'static str)], item: T) -> &'static str {
    table.iter().find(|entry| entry.0 == item).expect("every operation without a parameter is listed").1
}

fn named_in<T: Copy>(table: &[(T, &str)], name: &str) -> Option<T> {
    table.iter().find(|entry| entry.1 == name).map(|entry| entry.0)
}

/// The flag whose constant's name, in lower case, is `name`.
fn flag_named<F: bitflags::Flags>(name: &str) -> Option<F> {
    F::from_name(&name.to_ascii_uppercase())
}

/// Writes each flag's name in lower case after `prefix`.
fn write_flags<F: bitflags::Flags>(out: &mut dyn std::fmt::Write, prefix: &str, flags: F) -> std::fmt::Result {
    flags.iter_names().try_for_each(|(name, _)| write!(out, "{prefix}{}", name.to_ascii_lowercase()))
}

#[cfg(test)]
mod tests;
