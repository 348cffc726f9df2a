//! Where each IR value lives, and moving values between register files and in and out of tuples.

use prismc_ir::{Function, IdVec, Op as IrOp, Type, Value};
use prismc_machine::{BlockId, File, InstId, Kind, Operand, RegClass};
use smallvec::{SmallVec, smallvec};

use super::Selector;
use crate::backend::{SGPR, VGPR, sgprs, vgprs};
use crate::isa::Inline;
use crate::isa::Opcode::{self, *};

/// The registers of a value, one 32-bit word each.
pub(super) type Words = SmallVec<[Operand; 4]>;

/// An absent operand.
pub(super) const OFF: Operand = Operand::undef(0);

/// A 32-bit constant.
pub(super) const fn int(bits: u32) -> Operand {
    Operand::constant(bits as u64, 1)
}

pub(super) fn in_vgpr(operand: Operand) -> bool {
    operand.as_temp().is_some_and(|temp| temp.file() == VGPR)
}

/// Whether a source of `opcode` is a constant that no source field can hold.
pub(super) fn needs_literal(opcode: Opcode, sources: &[Operand]) -> bool {
    let mut typed = sources.iter().zip(opcode.info().srcs);
    typed.any(|(source, &ty)| source.as_const().is_some_and(|bits| Inline::find(bits, ty).is_none()))
}

pub(super) fn class(file: File, size: u8) -> RegClass {
    if file == VGPR { vgprs(size) } else { sgprs(size) }
}

/// The registers that a value of this type fills, unless it is a `bool`.
pub(super) fn word_count(ty: Type) -> u8 {
    ty.bytes().div_ceil(4) as u8
}

/// What is known of the bits of a register that its value does not cover.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Padding {
    #[default]
    Unknown,
    /// A narrow integer, zero-extended.
    Zeros,
    /// A uniform `bool` whose mask is all ones or all zeros.
    Copies,
    /// A lane mask with zeros for the lanes that were off at this [`Control::epoch`](super::control::Control).
    ZerosOutside(u32),
}

#[derive(Clone, Copy)]
pub(super) struct Home {
    /// The whole value; undefined if it exists only as words.
    whole: Operand,
    /// Where its words start in [`Homes::words`], if it has several.
    first_word: u32,
    pub padding: Padding,
    /// The instruction that computes it, if that is for this value alone and so may be changed.
    pub definition: Option<InstId>,
}

pub(super) struct Homes {
    pub of: IdVec<Value, Home>,
    words: Vec<Operand>,
    /// Recent copies into the other file. They serve one block only, so that they do not hold registers for long.
    copies: Vec<(Operand, Operand)>,
    copies_block: BlockId,
}

impl Homes {
    const REMEMBERED_COPIES: usize = 12;

    pub(super) fn new(func: &Function) -> Self {
        let nowhere = Home { whole: OFF, first_word: 0, padding: Padding::Unknown, definition: None };
        Homes {
            of: IdVec::filled(func.insts.len(), nowhere),
            words: Vec::new(),
            copies: Vec::new(),
            copies_block: BlockId(0),
        }
    }
}

impl Selector<'_> {
    /// The register or constant of a value as a whole, or undefined for an undefined value.
    pub(super) fn operand_or_undef(&mut self, value: Value) -> Operand {
        match self.func[value].op {
            IrOp::Undef => Operand::undef(self.size_of(self.func.ty(value))),
            _ => self.operand(value),
        }
    }

    /// The register or constant of a value as a whole. An undefined value reads as zero.
    #[inline]
    pub(super) fn operand(&mut self, value: Value) -> Operand {
        let whole = self.homes.of[value].whole;
        if whole.is_undef() { self.make_operand(value) } else { whole }
    }

    fn make_operand(&mut self, value: Value) -> Operand {
        let ty = self.func.ty(value);
        match self.func[value].op {
            IrOp::Const(bits) if ty == Type::BOOL => self.mask_constant(bits != 0),
            IrOp::Const(bits) => Operand::constant(bits, word_count(ty)),
            _ if self.size_of(ty) == 1 || ty == Type::BOOL => Operand::constant(0, self.size_of(ty)),
            _ => {
                let words = self.words(value);
                self.tuple(if words.iter().any(|&word| in_vgpr(word)) { VGPR } else { SGPR }, &words)
            }
        }
    }

    /// The registers that a value of this type fills.
    pub(super) fn size_of(&self, ty: Type) -> u8 {
        if ty == Type::BOOL { self.wave.mask_size() } else { word_count(ty) }
    }

    /// The words of a value.
    pub(super) fn words(&mut self, value: Value) -> Words {
        let count = usize::from(word_count(self.func.ty(value)));
        match self.func[value].op {
            _ if count == 1 => smallvec![self.operand(value)],
            IrOp::Const(bits) => smallvec![int(bits as u32), int((bits >> 32) as u32)],
            IrOp::Undef => smallvec![int(0); count],
            _ => self.homes.words[self.homes.of[value].first_word as usize..][..count].into(),
        }
    }

    /// Says where a value is.
    pub(super) fn define(&mut self, value: Value, whole: Operand) {
        if whole.size() > 1 && self.func.ty(value) != Type::BOOL {
            let words = self.split(whole);
            self.define_words(value, &words);
        }
        self.homes.of[value].whole = whole;
    }

    /// Says where the words of a value are.
    pub(super) fn define_words(&mut self, value: Value, words: &[Operand]) {
        if let [whole] = *words {
            self.homes.of[value].whole = whole;
        } else {
            self.homes.of[value].first_word = self.homes.words.len() as u32;
            self.homes.words.extend_from_slice(words);
        }
    }

    /// Says that a value is where another of its size is.
    pub(super) fn define_as(&mut self, value: Value, other: Value) {
        if self.func[other].op.is_global() {
            let whole = self.operand(other);
            self.define(value, whole);
        } else {
            self.homes.of[value] = Home { definition: None, ..self.homes.of[other] };
        }
    }

    /// Says where a value is, and moves it to the scalar file if it is uniform and has users there.
    pub(super) fn define_for_users(&mut self, value: Value, whole: Operand) {
        let scalar = self.usage.wants_sgpr[value] && !self.divergence.is_divergent(value);
        let whole = if scalar && self.func.ty(value) == Type::I32 { self.in_sgprs(whole) } else { whole };
        self.define(value, whole);
    }

    /// Cuts a tuple into words.
    pub(super) fn split(&mut self, tuple: Operand) -> Words {
        match (tuple.as_temp(), tuple.as_const()) {
            _ if tuple.size() == 1 => smallvec![tuple],
            (Some(temp), _) => {
                let words: Words = (0..temp.size()).map(|_| self.out.temp(class(temp.file(), 1)).into()).collect();
                self.out.push(Kind::Split, &words, &[tuple]);
                words
            }
            (_, Some(bits)) => smallvec![int(bits as u32), int((bits >> 32) as u32)],
            _ => smallvec![int(0); tuple.size().into()],
        }
    }

    /// Puts words side by side in a file. Words for the scalar file must be uniform.
    pub(super) fn tuple(&mut self, file: File, words: &[Operand]) -> Operand {
        match *words {
            [word] if file == VGPR => self.in_vgprs(word),
            [word] => self.in_sgprs(word),
            _ => {
                let readable = |&word| if file == SGPR && in_vgpr(word) { self.in_sgprs(word) } else { word };
                let words: Words = words.iter().map(readable).collect();
                self.out.collect(class(file, words.len() as u8), &words).into()
            }
        }
    }

    /// A value in consecutive VGPRs.
    pub(super) fn value_in_vgprs(&mut self, value: Value) -> Operand {
        let whole = self.homes.of[value].whole;
        if in_vgpr(whole) {
            return whole;
        }
        let words = self.words(value);
        self.tuple(VGPR, &words)
    }

    /// An operand in VGPRs.
    pub(super) fn in_vgprs(&mut self, operand: Operand) -> Operand {
        if in_vgpr(operand) { operand } else { self.copy_to(VGPR, operand) }
    }

    /// A uniform operand in SGPRs.
    pub(super) fn in_sgprs(&mut self, operand: Operand) -> Operand {
        if operand.as_temp().is_some_and(|temp| temp.file() == SGPR) { operand } else { self.copy_to(SGPR, operand) }
    }

    /// A uniform operand as the scalar unit can read it: in SGPRs, or a constant.
    pub(super) fn scalar(&mut self, operand: Operand) -> Operand {
        if in_vgpr(operand) { self.copy_to(SGPR, operand) } else { operand }
    }

    fn copy_to(&mut self, file: File, operand: Operand) -> Operand {
        if self.homes.copies_block != self.out.block {
            self.homes.copies_block = self.out.block;
            self.homes.copies.clear();
        }
        let serves = |&(from, to): &(Operand, Operand)| from == operand && in_vgpr(to) == (file == VGPR);
        let copy = match self.homes.copies.iter().position(serves) {
            Some(index) => self.homes.copies.remove(index).1,
            None if !in_vgpr(operand) => self.out.copy(class(file, operand.size()), operand).into(),
            None if operand.size() == 1 => self.valu(v_readfirstlane_b32, &[operand]),
            None => {
                let words = self.split(operand);
                self.tuple(SGPR, &words)
            }
        };
        if self.homes.copies.len() == Homes::REMEMBERED_COPIES {
            self.homes.copies.remove(0);
        }
        self.homes.copies.push((operand, copy));
        copy
    }
}
