//! The vertex engine's instructions: one operation on up to three vectors, in four words.

use super::fields::{Encoded, Words, mnemonics};
use super::{ALPHA, Select, Test, channels};

pub(crate) const WORDS: usize = 4;
pub(crate) const LOOP_WORDS: usize = 3;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Program {
    pub instructions: Vec<Instruction>,
    pub loops: Vec<Loop>,
}

/// A range of instructions that runs a fixed number of times. It is state beside the code, and no instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Loop {
    /// The instruction after which the counter is set.
    pub before: u16,
    pub turns: u8,
    pub first: u16,
    pub last: u16,
    /// The start and the step of the loop index, which no supported operand reads.
    pub index: u16,
}

/// What a function gives in place of an infinity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edges {
    Ieee,
    /// The largest float.
    Direct3d,
    /// Zero.
    FixedFunction,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Op {
    #[default]
    Nop,
    Dot,
    Multiply,
    Add,
    /// It reads at most two different temporaries.
    MultiplyAdd,
    /// It takes two cycles, and can read three.
    SlowMultiplyAdd,
    Fraction,
    Max,
    Min,
    /// 1 where the comparison of A with B holds, and else 0.
    Set(Test),
    /// B where the test of A holds, and else C.
    Choose(Test),
    /// Writes B only where the test of A holds.
    WriteIf(Test),
    /// The floor, for the address register.
    Address,
    RoundedAddress,
    /// Sets the predicate if A.w is 0 and the test of B.w holds. The result is then 0, and else A.w + 1.
    PushPredicate(Test),
    // The math unit's operations read the w lane, and write one result to every channel.
    Exp2,
    Log2(Edges),
    /// A to the power of C.
    Power,
    Reciprocal(Edges),
    InverseRoot(Edges),
    Sine,
    Cosine,
    /// Sets the predicate if the test of A holds. The result is then 0, and else 1.
    SetPredicate(Test),
    ClearPredicate,
    InvertPredicate,
    PopPredicate,
    RestorePredicate,
}

const MATH: u32 = 0x40;
const MACRO: u32 = 0x80;

#[rustfmt::skip]
const OPS: &[(u32, Op)] = {
    use {Edges::*, Op::*, Test::*};
    &[
        (0, Nop), (1, Dot), (2, Multiply), (3, Add), (4, MultiplyAdd), (MACRO, SlowMultiplyAdd),
        (6, Fraction), (7, Max), (8, Min), (13, Address), (14, RoundedAddress),
        (9, Set(GreaterOrEqual)), (10, Set(Less)), (26, Set(Greater)), (27, Set(Equal)), (28, Set(NotEqual)),
        (15, PushPredicate(Equal)), (16, PushPredicate(Greater)),
        (17, PushPredicate(GreaterOrEqual)), (18, PushPredicate(NotEqual)),
        (19, WriteIf(Equal)), (20, WriteIf(Greater)), (21, WriteIf(GreaterOrEqual)), (22, WriteIf(NotEqual)),
        (23, Choose(Equal)), (24, Choose(Greater)), (25, Choose(GreaterOrEqual)),
        (MATH | 5, Power), (MATH | 11, Exp2), (MATH | 12, Log2(Direct3d)), (MATH | 18, Log2(Ieee)),
        (MATH | 6, Reciprocal(Direct3d)), (MATH | 7, Reciprocal(FixedFunction)), (MATH | 19, Reciprocal(Ieee)),
        (MATH | 8, InverseRoot(Direct3d)), (MATH | 9, InverseRoot(FixedFunction)), (MATH | 20, InverseRoot(Ieee)),
        (MATH | 16, Sine), (MATH | 17, Cosine),
        (MATH | 21, SetPredicate(Equal)), (MATH | 22, SetPredicate(Greater)),
        (MATH | 23, SetPredicate(GreaterOrEqual)), (MATH | 24, SetPredicate(NotEqual)),
        (MATH | 25, ClearPredicate), (MATH | 26, InvertPredicate),
        (MATH | 27, PopPredicate), (MATH | 28, RestorePredicate),
    ]
};

impl Op {
    pub(crate) fn is_math(self) -> bool {
        OPS.iter().any(|&(code, op)| op == self && code & MATH != 0)
    }

    pub(crate) fn sets_predicate(self) -> bool {
        use Op::*;
        matches!(self, PushPredicate(_) | SetPredicate(_) | ClearPredicate | InvertPredicate)
            || matches!(self, PopPredicate | RestorePredicate)
    }

    /// The operands that it reads.
    pub(crate) fn operands(self) -> &'static [usize] {
        use Op::*;
        match self {
            Nop | ClearPredicate => &[],
            MultiplyAdd | SlowMultiplyAdd | Choose(_) => &[0, 1, 2],
            Dot | Multiply | Add | Max | Min | Set(_) | WriteIf(_) | PushPredicate(_) => &[0, 1],
            Power => &[0, 2],
            _ => &[0],
        }
    }
}

mnemonics! {
    pub enum File {
        Temporary "r",
        Input "v",
        Constant "c",
        Address "a",
        Output "o",
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Operand {
    pub file: File,
    pub register: u16,
    /// Whether `address_channel` of the address register is added to `register`.
    pub is_relative: bool,
    pub address_channel: u8,
    pub swizzle: [Select; 4],
    pub absolute: bool,
    /// One bit for each lane.
    pub negated: u8,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Instruction {
    pub op: Op,
    pub file: File,
    pub register: u16,
    pub mask: u8,
    pub clamps: bool,
    /// Whether it writes only where the predicate equals `predicate_sense`.
    pub is_predicated: bool,
    pub predicate_sense: bool,
    pub operands: [Operand; 3],
}

impl Instruction {
    /// The lanes of its operands that count.
    pub(crate) fn lanes(&self) -> u8 {
        match self.op {
            Op::Dot => 0xf,
            op if op.is_math() || op.sets_predicate() => 1 << ALPHA,
            _ => self.mask,
        }
    }

    /// Each operand that it reads a register through, with a channel of that register.
    pub(crate) fn reads(&self) -> impl Iterator<Item = (&Operand, u8)> {
        self.op.operands().iter().map(|&index| &self.operands[index]).flat_map(|operand| {
            channels(self.lanes())
                .filter_map(move |lane| Some((operand, operand.swizzle[usize::from(lane)].channel()?)))
        })
    }

    /// How many different registers of a file its operands name, read or not.
    pub(crate) fn distinct_registers(&self, file: File) -> usize {
        let address =
            |it: &Operand| (it.file == file).then_some((it.register, it.is_relative.then_some(it.address_channel)));
        let named = self.operands.each_ref().map(address);
        (0..3).filter(|&index| named[index].is_some() && !named[..index].contains(&named[index])).count()
    }
}

impl Encoded<WORDS> for Instruction {
    fn fields(&mut self, words: &mut Words<WORDS>) {
        use Select::*;
        words.choice((0, 0, 8), OPS, &mut self.op);
        words.choice((0, 8, 4), &[(0, File::Temporary), (1, File::Address), (2, File::Output)], &mut self.file);
        words.number((0, 13, 7), &mut self.register);
        words.number((0, 20, 4), &mut self.mask);
        words.flag(0, if self.op.is_math() { 25 } else { 24 }, &mut self.clamps);
        words.flag(0, 26, &mut self.is_predicated);
        words.flag(0, 27, &mut self.predicate_sense);
        for (word, operand) in (1..).zip(&mut self.operands) {
            words.choice(
                (word, 0, 2),
                &[(0, File::Temporary), (1, File::Input), (2, File::Constant)],
                &mut operand.file,
            );
            words.flag(word, 3, &mut operand.absolute);
            words.flag(word, 4, &mut operand.is_relative);
            words.number((word, 5, 8), &mut operand.register);
            for (lane, select) in (0..).zip(&mut operand.swizzle) {
                let codes = [(0, X), (1, Y), (2, Z), (3, W), (4, Zero), (5, One), (7, Unused)];
                words.choice((word, 13 + 3 * lane, 3), &codes, select);
            }
            words.number((word, 25, 4), &mut operand.negated);
            words.number((word, 29, 2), &mut operand.address_channel);
        }
    }
}

impl Encoded<LOOP_WORDS> for Loop {
    fn fields(&mut self, words: &mut Words<LOOP_WORDS>) {
        words.number((0, 0, 10), &mut self.before);
        words.number((0, 16, 8), &mut self.turns);
        words.number((1, 0, 10), &mut self.last);
        words.number((1, 16, 10), &mut self.first);
        words.number((2, 0, 16), &mut self.index);
    }
}
