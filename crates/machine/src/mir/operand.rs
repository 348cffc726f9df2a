//! Registers, temporaries and operands.

use super::BlockId;

/// A register file: an index into [`crate::Registers::files`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct File(pub u8);

impl File {
    /// The most files that a target can have.
    pub const MAX: usize = 4;

    /// For side tables.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// One unit of a physical register. All files and special registers share one numbering below
/// [`Reg::FIRST_RESERVED`], which the target chooses; on AMD it is the operand encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Reg(pub u16);

impl Reg {
    /// From here on, numbers stand for registers from [`crate::Function::reserve`].
    pub const FIRST_RESERVED: Reg = Reg(1024);
    pub(crate) const NONE: Reg = Reg(u16::MAX);

    /// The register `units` further on.
    #[inline]
    pub const fn offset(self, units: u16) -> Reg {
        Reg(self.0 + units)
    }

    /// For side tables.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The registers that a temporary can be in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RegClass {
    /// Its file.
    pub file: File,
    /// Consecutive units, from 1 to 64.
    pub size: u8,
    /// A power of two that divides the number of the first unit.
    pub align: u8,
}

impl RegClass {
    /// The largest size: a temporary's units fit in one word of bits.
    pub(crate) const MAX_SIZE: u8 = 64;

    /// `size` units of `file`, at a multiple of `align`.
    #[inline]
    pub const fn new(file: File, size: u8, align: u8) -> RegClass {
        RegClass { file, size, align }
    }
}

/// An SSA value. It carries its class, so asking for that needs no table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Temp {
    id: u32,
    class: RegClass,
}

impl Temp {
    #[inline]
    pub(super) fn new(index: usize, class: RegClass) -> Temp {
        Temp { id: index as u32, class }
    }

    /// For side tables.
    #[inline]
    pub fn index(self) -> usize {
        self.id as usize
    }

    /// Its class.
    #[inline]
    pub fn class(self) -> RegClass {
        self.class
    }

    /// Its file.
    #[inline]
    pub fn file(self) -> File {
        self.class.file
    }

    /// Its size in units.
    #[inline]
    pub fn size(self) -> u8 {
        self.class.size
    }
}

/// What an [`Operand`] names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    /// A temporary. Allocation leaves it in place and fills in [`Operand::reg`].
    Temp(Temp),
    /// A constant's bits, the first unit lowest.
    Const(u64),
    /// Any bits will do. Allocation gives it no register unless a result is tied to it.
    Undef,
    /// A physical register outside SSA and allocation, such as the execution mask, a flag or a reserved register.
    Physical(Reg),
    /// A branch target.
    Block(BlockId),
}

/// What an instruction asks of the register of a temporary.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Constraint {
    /// Any register of the class.
    Any,
    /// Exactly this register, which may be one of the file's [`crate::FileInfo::special`] ones. The temporary stays
    /// there afterwards, so other instructions may find it there.
    Fixed(Reg),
    /// This register (special or not) if it is free when the temporary is defined. On results and on operands.
    Prefer(Reg),
    /// For a result: the register of this operand, which is a temporary of the same class, or undefined. An
    /// instruction ties a temporary once at most, and does not fix it as well.
    Tied(u8),
    /// For a result: the register of this operand if that dies here.
    PreferOperand(u8),
    /// For an operand: right after the previous operand, if that takes no copy.
    PreferAfterPrevious,
}

/// An operand or a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    // A flattened `Value`, which keeps the whole in 16 bytes.
    tag: Tag,
    bits: [u32; 2],
    size: u8,
    flags: u8,
    constraint: ConstraintTag,
    constraint_data: u16,
    reg: Reg,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Tag {
    Temp,
    Const,
    Undef,
    Physical,
    Block,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum ConstraintTag {
    Any,
    Fixed,
    Prefer,
    Tied,
    PreferOperand,
    PreferAfterPrevious,
}

const EARLY_CLOBBER: u8 = 1;
const DIES: u8 = 2;

impl Operand {
    #[inline]
    const fn new(tag: Tag, bits: [u32; 2], size: u8, reg: Reg) -> Operand {
        Operand { tag, bits, size, flags: 0, constraint: ConstraintTag::Any, constraint_data: 0, reg }
    }

    /// A temporary.
    #[inline]
    pub const fn temp(temp: Temp) -> Operand {
        let class = temp.class.file.0 as u32 | (temp.class.align as u32) << 8;
        Operand::new(Tag::Temp, [temp.id, class], temp.class.size, Reg::NONE)
    }

    /// A constant of `size` units.
    #[inline]
    pub const fn constant(bits: u64, size: u8) -> Operand {
        Operand::new(Tag::Const, [bits as u32, (bits >> 32) as u32], size, Reg::NONE)
    }

    /// An undefined value of `size` units.
    #[inline]
    pub const fn undef(size: u8) -> Operand {
        Operand::new(Tag::Undef, [0; 2], size, Reg::NONE)
    }

    /// `size` units of a physical register; see [`Value::Physical`].
    #[inline]
    pub const fn physical(reg: Reg, size: u8) -> Operand {
        Operand::new(Tag::Physical, [0; 2], size, reg)
    }

    /// A branch target.
    pub const fn block(block: BlockId) -> Operand {
        Operand::new(Tag::Block, [block.0, 0], 0, Reg::NONE)
    }

    /// What it names.
    #[inline]
    pub fn value(&self) -> Value {
        match self.tag {
            Tag::Temp => Value::Temp(self.unpack_temp()),
            Tag::Const => Value::Const(u64::from(self.bits[0]) | u64::from(self.bits[1]) << 32),
            Tag::Undef => Value::Undef,
            Tag::Physical => Value::Physical(self.reg),
            Tag::Block => Value::Block(BlockId(self.bits[0])),
        }
    }

    #[inline]
    fn unpack_temp(&self) -> Temp {
        let class = RegClass::new(File(self.bits[1] as u8), self.size, (self.bits[1] >> 8) as u8);
        Temp { id: self.bits[0], class }
    }

    /// The temporary, if it is one.
    #[inline]
    pub fn as_temp(&self) -> Option<Temp> {
        (self.tag == Tag::Temp).then(|| self.unpack_temp())
    }

    /// The constant, if it is one.
    #[inline]
    pub fn as_const(&self) -> Option<u64> {
        match self.value() {
            Value::Const(bits) => Some(bits),
            _ => None,
        }
    }

    /// The register, if it is a [`Value::Physical`].
    #[inline]
    pub fn as_physical(&self) -> Option<Reg> {
        (self.tag == Tag::Physical).then_some(self.reg)
    }

    /// Whether it is undefined.
    #[inline]
    pub fn is_undef(&self) -> bool {
        self.tag == Tag::Undef
    }

    /// Its size in units.
    #[inline]
    pub fn size(&self) -> u8 {
        self.size
    }

    /// Its first register: that of a physical operand, or of a temporary after allocation.
    #[inline]
    pub fn reg(&self) -> Option<Reg> {
        (self.reg != Reg::NONE).then_some(self.reg)
    }

    /// Puts it in a register.
    #[inline]
    pub(crate) fn set_reg(&mut self, reg: Reg) {
        self.reg = reg;
    }

    /// Its constraint.
    #[inline]
    pub fn constraint(&self) -> Constraint {
        let data = self.constraint_data;
        match self.constraint {
            ConstraintTag::Any => Constraint::Any,
            ConstraintTag::Fixed => Constraint::Fixed(Reg(data)),
            ConstraintTag::Prefer => Constraint::Prefer(Reg(data)),
            ConstraintTag::Tied => Constraint::Tied(data as u8),
            ConstraintTag::PreferOperand => Constraint::PreferOperand(data as u8),
            ConstraintTag::PreferAfterPrevious => Constraint::PreferAfterPrevious,
        }
    }

    /// The temporary and its register, if it is [`Constraint::Fixed`].
    #[inline]
    pub(crate) fn as_fixed(&self) -> Option<(Temp, Reg)> {
        match self.constraint() {
            Constraint::Fixed(reg) => Some((self.as_temp()?, reg)),
            _ => None,
        }
    }

    /// The same with another constraint. Constraints on anything but a temporary are ignored.
    #[must_use]
    #[inline]
    pub fn with(mut self, constraint: Constraint) -> Operand {
        (self.constraint, self.constraint_data) = match constraint {
            Constraint::Any => (ConstraintTag::Any, 0),
            Constraint::Fixed(reg) => (ConstraintTag::Fixed, reg.0),
            Constraint::Prefer(reg) => (ConstraintTag::Prefer, reg.0),
            Constraint::Tied(operand) => (ConstraintTag::Tied, operand.into()),
            Constraint::PreferOperand(operand) => (ConstraintTag::PreferOperand, operand.into()),
            Constraint::PreferAfterPrevious => (ConstraintTag::PreferAfterPrevious, 0),
        };
        self
    }

    /// The same result, written before the operands are read, so that it shares a register with none.
    #[must_use]
    pub fn early_clobber(mut self) -> Operand {
        self.flags |= EARLY_CLOBBER;
        self
    }

    /// Whether it is an [`Operand::early_clobber`] result.
    #[inline]
    pub(crate) fn is_early_clobber(&self) -> bool {
        self.flags & EARLY_CLOBBER != 0
    }

    /// Whether it is fixed, tied or early-clobber, as opposed to free or merely hinted.
    #[inline]
    pub(crate) fn is_constrained(&self) -> bool {
        matches!(self.constraint, ConstraintTag::Fixed | ConstraintTag::Tied) | self.is_early_clobber()
    }

    /// From liveness analysis, and still valid after allocation: nothing later reads this temporary. Of an
    /// instruction's several reads of one temporary, only the first is marked.
    #[inline]
    pub fn dies(&self) -> bool {
        self.flags & DIES != 0
    }

    /// Sets [`Operand::dies`].
    #[inline]
    pub(crate) fn set_dies(&mut self, dies: bool) {
        self.flags = self.flags & !DIES | if dies { DIES } else { 0 };
    }
}

impl From<Temp> for Operand {
    #[inline]
    fn from(temp: Temp) -> Operand {
        Operand::temp(temp)
    }
}
