//! An instruction by its meaning, for both generations.

use super::{Operand, Send};

/// In the comments, the sources are `a`, `b` and `c`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Mov,
    /// With a predicate, `a` where it holds and `b` elsewhere. With the condition `Less` or `GreaterEqual`, the minimum
    /// or maximum, and no flag is written.
    Sel,
    Not,
    And,
    Or,
    Xor,
    /// Each bit is bit `a + 2 * b + 4 * c` of the table.
    Bfn(u8),
    Shr,
    Shl,
    Asr,
    Ror,
    Rol,
    /// All ones where the condition holds, in the destination and in the flag.
    Cmp,
    /// As `Cmp`, but true if `b` is NaN (false for `NotEqual`).
    Cmpn,
    /// `a` where `c` meets the condition against zero, else `b`. No flag is written.
    Csel,
    Bfrev,
    /// The `a` bits of `c` from bit `b`.
    Bfe,
    /// A mask of `a` bits from bit `b`.
    Bfi1,
    /// `b`, shifted up to the lowest bit of the mask `a`, where the mask is set, and `c` elsewhere.
    Bfi2,
    Math(Math),
    Add,
    /// Of integers, `b` has at most 16 bits unless the product has 64.
    Mul,
    Avg,
    Frc,
    Rndu,
    Rndd,
    Rnde,
    Rndz,
    /// `a * b` plus the accumulator.
    Mac,
    /// After `mul acc0 a b:uw`, the upper half of the 32-bit product `a * b`. It leaves the lower in the accumulator.
    Mach,
    /// The same for the lower half. Xe2 only.
    Macl,
    Lzd,
    Fbh,
    Fbl,
    Cbit,
    /// The carry goes to the accumulator.
    Addc,
    /// The borrow goes to the accumulator.
    Subb,
    Add3,
    /// `a` plus the dot product of the bytes of `b` and `c`.
    Dp4a,
    /// `a + b * c`.
    Mad,
    /// A message. The destination and the two sources name only their first registers.
    Send(Send),
    Sync(Sync),
    Nop,
    If,
    Else,
    Endif,
    /// Where a loop starts. It is only in the input of `emit`, and takes no bytes.
    Do,
    /// The lanes for which the predicate holds go round again.
    While,
    Break,
    Continue,
    /// The lanes for which the predicate holds sleep until the `HaltTarget`.
    Halt,
    /// Where halted lanes wake, outside all other control flow. It is only in the input of `emit`, which makes it the
    /// last `halt` that the hardware needs there, or drops it if nothing halts.
    HaltTarget,
}

impl Op {
    pub const fn sources(self) -> usize {
        use Op::*;
        match self {
            Nop | If | Else | Endif | Do | While | Break | Continue | Halt | HaltTarget => 0,
            Mov | Not | Bfrev | Frc | Rndu | Rndd | Rnde | Rndz | Lzd | Fbh | Fbl | Cbit | Math(_) | Sync(_) => 1,
            Bfn(_) | Csel | Bfe | Bfi2 | Add3 | Dp4a | Mad => 3,
            _ => 2,
        }
    }

    pub(crate) const fn has_uip(self) -> bool {
        matches!(self, Op::If | Op::Else | Op::Break | Op::Continue | Op::Halt)
    }

    pub(crate) const fn is_control_flow(self) -> bool {
        self.sources() == 0 && !matches!(self, Op::Nop)
    }
}

coded! {
    /// Neither chip has a power or a division.
    Math {
        Inverse = 1 "inv",
        Log2 = 2 "log",
        Exp2 = 3 "exp",
        Sqrt = 4 "sqrt",
        InverseSqrt = 5 "rsq",
        Sin = 6 "sin",
        Cos = 7 "cos",
    }
}

coded! {
    Sync {
        /// Only waits for what its annotation names.
        Nop = 0 "nop",
        /// Until the tokens in an immediate mask, or all if the source is null, have read their sources.
        AllRead = 2 "allrd",
        /// Until they have finished.
        AllWritten = 3 "allwr",
        Fence = 13 "fence",
        /// Until the workgroup's other threads have sent their barrier messages.
        Barrier = 14 "bar",
    }
}

coded! {
    /// `Cmp` and `Sel` compare their sources. Other instructions compare their result with zero.
    Condition {
        Equal = 1 "z",
        NotEqual = 2 "nz",
        Greater = 3 "g",
        GreaterEqual = 4 "ge",
        Less = 5 "l",
        LessEqual = 6 "le",
        Overflow = 8 "o",
        Unordered = 9 "u",
    }
}

/// Which bits of the flag decide for a lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reduction {
    /// Its own.
    None,
    /// Any in its aligned group of this many, a power of two from 2. On Xe2, the group is the execution size.
    Any(u8),
    All(u8),
    /// Its own in either of `f0` and `f1`. DG2 only.
    AnyRegister,
    AllRegisters,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Predicate {
    pub reduction: Reduction,
    /// After the reduction.
    pub invert: bool,
}

impl Predicate {
    pub(crate) const SET: Self = Self { reduction: Reduction::None, invert: false };
    pub(crate) const CLEAR: Self = Self { reduction: Reduction::None, invert: true };
}

/// An ALU pipe. Each finishes its instructions in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pipe {
    Float,
    Integer,
    Long,
    /// Xe2 only: on DG2, `math` takes a token.
    Math,
    All,
    /// The one that the instruction's source types suggest.
    Inferred,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TokenUse {
    /// The instruction takes the token, once its last holder has finished.
    Set,
    /// It waits until the holder has read its sources.
    Read,
    /// It waits until the holder has finished.
    Written,
}

/// The software scoreboard's annotation: what must be over before the instruction starts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Swsb {
    /// The instruction this many back in the pipe, from 1 to 7, and so all before it.
    pub distance: Option<(Pipe, u8)>,
    pub token: Option<(TokenUse, u8)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Inst {
    pub op: Op,
    /// The execution size: 1, 2, 4, 8, 16 or 32.
    pub lanes: u8,
    /// The bit of the execution mask and of the flag that belongs to its first lane. It does not move the operands. A
    /// multiple of 4 on DG2 and of 8 on Xe2.
    pub group: u8,
    /// Whether it ignores the execution mask.
    pub no_mask: bool,
    pub predicate: Option<Predicate>,
    pub condition: Option<Condition>,
    /// Of the predicate and the condition, in halves of 16 bits: `f1.0` is 2. Lane `n` has bit `16 * flag + group + n`.
    pub flag: u8,
    pub saturate: bool,
    /// DG2's bit for a result that also goes to the accumulator. `mach`, `addc` and `subb` need it. Xe2 has no such bit.
    pub writes_accumulator: bool,
    pub dst: Operand,
    /// [`Operand::NONE`] past [`Op::sources`].
    pub src: [Operand; 3],
    pub swsb: Swsb,
    /// In bytes from this instruction: where to go when no lane is left on. `while` jumps back by it.
    pub jip: i32,
    /// Where the lanes that leave wake again. A `break` and a `cont` name the loop's `while`.
    pub uip: i32,
}

impl Inst {
    pub fn new(op: Op, lanes: u8, dst: Operand, sources: &[Operand]) -> Self {
        let mut src = [Operand::NONE; 3];
        src[..sources.len()].copy_from_slice(sources);
        Self {
            op,
            lanes,
            group: 0,
            no_mask: false,
            predicate: None,
            condition: None,
            flag: 0,
            saturate: false,
            writes_accumulator: false,
            dst,
            src,
            swsb: Swsb::default(),
            jip: 0,
            uip: 0,
        }
    }

    /// An instruction without operands. Control flow takes the thread's whole width.
    pub(crate) fn bare(op: Op, lanes: u8) -> Self {
        Self::new(op, lanes, Operand::NONE, &[])
    }

    #[must_use]
    pub(crate) fn unmasked(self) -> Self {
        Self { no_mask: true, ..self }
    }

    pub fn sources(&self) -> &[Operand] {
        &self.src[..self.op.sources()]
    }

    pub fn send(&self) -> Option<&Send> {
        match &self.op {
            Op::Send(send) => Some(send),
            _ => None,
        }
    }

    pub(crate) fn ends_thread(&self) -> bool {
        self.send().is_some_and(|send| send.ends_thread)
    }

    /// Whether its condition goes to the flag, and does not just choose a source.
    pub(crate) fn sets_flag(&self) -> bool {
        self.condition.is_some() && !matches!(self.op, Op::Sel | Op::Csel)
    }
}
