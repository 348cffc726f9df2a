//! Cuts a group of accesses into chunks that one instruction can move.
//!
//! Offsets here count from the value that the group's operands have in common.

use std::ops::Range;

use prismc_ir::{IdVec, Scalar, Type, Value};

/// A load or store of the old function.
pub(super) struct Access {
    pub value: Value,
    /// What it moves, and which components of that matter.
    pub ty: Type,
    pub channels: u16,
    /// The constant term of its operand.
    pub term: i64,
    /// That, and the constant in its place.
    pub offset: i64,
    pub align: u8,
}

impl Access {
    pub fn bytes(&self) -> Range<i64> {
        self.offset..self.offset + i64::from(self.ty.bytes())
    }
}

/// What a group's chunks may be like.
#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub stores: bool,
    pub words: u32,
    /// The most words in a row that are loaded though nobody reads them.
    pub hole_words: u32,
    /// Whether a word may be loaded for a part of it. The rest is then neither undefined nor being written.
    pub skips_bytes: bool,
}

/// What the sweep needs to know of an access.
pub(super) struct Member {
    pub term: i64,
    /// By rising offset.
    pub pieces: Range<usize>,
}

/// A scalar of an access, or half of a 64-bit one.
pub(super) struct Piece {
    /// Its position among those of the access, counting unread ones.
    pub index: u8,
    pub offset: i64,
    pub chunk: usize,
    scalar: Scalar,
    /// The access's position in its group.
    member: usize,
}

impl Piece {
    fn end(&self) -> i64 {
        self.offset + i64::from(self.scalar.bytes())
    }
}

/// A new load or store.
pub(super) struct Chunk {
    /// The old access where it is emitted.
    pub site: Value,
    pub ty: Type,
    pub offset: i64,
    pub align: u8,
    /// The constant term of its operand. It is that of an access of the group, so the operand is not negative.
    pub anchor: i64,
    /// A range of [`Plan::by_offset`].
    pub pieces: Range<usize>,
}

pub(super) struct Plan {
    /// One more than the index in `members`; 0 for other instructions.
    numbers: IdVec<Value, u32>,
    members: Vec<Member>,
    pub pieces: Vec<Piece>,
    /// The indices of the pieces, group by group.
    pub by_offset: Vec<usize>,
    pub chunks: Vec<Chunk>,
}

/// The type of the pieces of a value.
pub(super) fn piece_type(ty: Type) -> Type {
    if ty.scalar.bits() == 64 || ty.scalar == Scalar::Bool { Type::I32 } else { ty.element() }
}

impl Plan {
    pub fn new(values: usize) -> Self {
        Self { numbers: IdVec::filled(values, 0), members: vec![], pieces: vec![], by_offset: vec![], chunks: vec![] }
    }

    pub fn member(&self, access: Value) -> Option<&Member> {
        self.members.get((self.numbers[access] as usize).checked_sub(1)?)
    }

    /// Adds a group, whose accesses are in program order.
    pub fn add(&mut self, group: &[Access], limits: Limits) {
        let mut next = self.pieces.len();
        group.iter().enumerate().for_each(|(position, access)| self.add_member(position, access));
        self.by_offset.extend(next..self.pieces.len());
        self.by_offset[next..].sort_unstable_by_key(|&index| (self.pieces[index].offset, index));

        let anchor = group.iter().map(|access| access.term).min().unwrap_or(0);
        let Some(best_aligned) = group.iter().max_by_key(|access| access.align) else { return };
        while next < self.by_offset.len() {
            let first = &self.pieces[self.by_offset[next]];
            let (offset, scalar) = (first.offset, first.scalar);
            let zeros = (offset - best_aligned.offset).trailing_zeros().min(best_aligned.align.ilog2());
            let align = (1u8 << zeros).max(scalar.bytes() as u8);
            let (count, bytes) = self.measure(&self.by_offset[next..], align, limits);
            let ty = match bytes {
                _ if bytes % scalar.bytes() == 0 && (scalar.bits() == 32 || bytes == scalar.bytes()) => {
                    scalar.times((bytes / scalar.bytes()) as u8)
                }
                2 => Type::I16,
                _ => Scalar::I32.times((bytes / 4) as u8),
            };
            let pieces = next..next + count;
            let positions = self.by_offset[pieces.clone()].iter().map(|&index| self.pieces[index].member);
            let site = group[if limits.stores { positions.max() } else { positions.min() }.unwrap_or(0)].value;
            self.by_offset[pieces.clone()].iter().for_each(|&index| self.pieces[index].chunk = self.chunks.len());
            self.chunks.push(Chunk { site, ty, offset, align, anchor, pieces });
            next += count;
        }
    }

    fn add_member(&mut self, member: usize, access: &Access) {
        let (first, scalar) = (self.pieces.len(), piece_type(access.ty).scalar);
        let per_component = (access.ty.scalar.bytes() / scalar.bytes()) as u8;
        for index in 0..access.ty.components * per_component {
            if access.channels >> (index / per_component) & 1 != 0 {
                let offset = access.offset + i64::from(index) * i64::from(scalar.bytes());
                self.pieces.push(Piece { index, offset, chunk: 0, scalar, member });
            }
        }
        self.members.push(Member { term: access.term, pieces: first..self.pieces.len() });
        self.numbers[access.value] = self.members.len() as u32;
    }

    /// How many of these pieces the widest chunk at the first one holds, and its size.
    fn measure(&self, pieces: &[usize], align: u8, limits: Limits) -> (usize, u32) {
        let first = &self.pieces[pieces[0]];
        let room = if align >= 4 { 4 * i64::from(limits.words) } else { align.into() };
        let (mut best, mut end) = ((1, first.scalar.bytes()), first.end());
        for (count, piece) in (2..).zip(pieces[1..].iter().map(|&index| &self.pieces[index])) {
            let (start, hole) = (piece.offset - first.offset, piece.offset - end);
            let is_whole_words = start % 4 == 0 && hole % 4 == 0;
            let may_skip = hole / 4 <= limits.hole_words.into() && (is_whole_words || limits.skips_bytes);
            let is_aligned = start % i64::from(piece.scalar.bytes()) == 0;
            if piece.end() - first.offset > room || !is_aligned || (hole > 0 && (limits.stores || !may_skip)) {
                break;
            }
            end = end.max(piece.end());
            let bytes = (end - first.offset) as u32;
            if bytes <= 2 || bytes.is_multiple_of(4) {
                best = (count, bytes);
            }
        }
        best
    }
}
