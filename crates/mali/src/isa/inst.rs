//! Instructions, and the steps that they run in.

use std::ops::Range;

use super::{Choice, Components, Condition, Flag, Form, Format, Lod, Message, Modifiers, Name, Opcode, Ty, Update};

/// An operation, with all that is encoded beside its registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Op {
    pub opcode: Opcode,
    pub modifiers: Modifiers,
    /// An offset, a constant, a shift or the index of a descriptor.
    pub index: i32,
    /// A descriptor table, or a second index.
    pub table: u8,
}

impl Op {
    pub fn new(name: Name, ty: Ty) -> Self {
        Self { opcode: Opcode { name, ty, from: Ty::NONE }, modifiers: Modifiers::default(), index: 0, table: 0 }
    }

    pub fn untyped(name: Name) -> Self {
        Self::new(name, Ty::NONE)
    }

    pub fn convert(from: Ty, to: Ty) -> Self {
        Self { opcode: Opcode { name: Name::Convert, ty: to, from }, ..Self::untyped(Name::Convert) }
    }

    pub fn name(&self) -> Name {
        self.opcode.name
    }

    pub fn ty(&self) -> Ty {
        self.opcode.ty
    }

    pub fn get<C: Choice>(&self) -> C {
        self.modifiers.get()
    }

    pub(crate) fn has(&self, flag: Flag) -> bool {
        self.modifiers.has(flag)
    }

    #[must_use]
    pub fn with(mut self, choice: impl Choice) -> Self {
        self.modifiers.set(choice);
        self
    }

    #[must_use]
    pub(crate) fn flagged(mut self, flag: Flag, is_on: bool) -> Self {
        self.modifiers.set_flag(flag, is_on);
        self
    }

    #[must_use]
    pub fn at(self, index: u32) -> Self {
        Self { index: index as i32, ..self }
    }

    #[must_use]
    pub(crate) fn typed(self, ty: Ty) -> Self {
        Self { opcode: Opcode { ty, ..self.opcode }, ..self }
    }

    #[must_use]
    pub(crate) fn renamed(self, name: Name) -> Self {
        Self { opcode: Opcode { name, ..self.opcode }, ..self }
    }

    /// The `_IMM` form of a message, which names its descriptor itself and so has one source less.
    #[must_use]
    pub(crate) fn naming_descriptor(self, table: u8, index: u32) -> Self {
        let name = match self.name() {
            Name::LoadAttribute => Name::LoadAttributeImm,
            Name::AttributeAddress => Name::AttributeAddressImm,
            Name::ElementAddress => Name::ElementAddressImm,
            Name::LoadTexel => Name::LoadTexelImm,
            Name::TexelAddress => Name::TexelAddressImm,
            Name::LoadVarying => Name::LoadVaryingImm,
            Name::LoadFlat => Name::LoadFlatImm,
            name => unreachable!("{name} takes its descriptor only as a source"),
        };
        Self { table, ..self.renamed(name).at(index) }
    }

    #[must_use]
    pub fn with_components(self, count: u8) -> Self {
        self.with(Components::VALUES[usize::from(count) - 1])
    }

    pub(crate) fn components(&self) -> u8 {
        self.get::<Components>() as u8 + 1
    }

    /// The registers that its components take in its format.
    pub(crate) fn vector_words(&self) -> u8 {
        self.components().div_ceil(if self.get::<Format>().is_narrow() { 2 } else { 1 })
    }

    /// The same operation for its first two sources exchanged, if there is one.
    pub(crate) fn commuted(&self) -> Option<Self> {
        use Name::*;
        let mut op = match self.name() {
            FAdd | Fma | FmaScaled | FMin | FMax | IAdd | IMul => *self,
            FCmp | ICmp | FCmpOr | FCmpAnd | ICmpOr | ICmpAnd | CompareSelect | Discard => {
                self.with(self.get::<Condition>().mirrored())
            }
            _ => return None,
        };
        op.modifiers.set_view(0, self.modifiers.view(1));
        op.modifiers.set_view(1, self.modifiers.view(0));
        Some(op)
    }

    /// Whether it reads other lanes, so that a fragment shader's helpers must still be there.
    pub(crate) fn needs_helpers(&self) -> bool {
        use Name::*;
        match self.name() {
            Sample | Texture2d | TextureCube | TextureComplete | VaryingTexture => {
                matches!(self.get(), Lod::Computed | Lod::Bias)
            }
            Gradient => !self.has(Flag::Derivatives),
            name => matches!(name, ReadLane | ReadQuadLane | Ballot),
        }
    }

    /// Whether it overwrites the barycentrics that an earlier load of a varying may still be using.
    pub(crate) fn writes_barycentrics(&self) -> bool {
        self.uses_barycentrics() && self.get::<Update>() != Update::Retrieve
    }

    pub(crate) fn uses_barycentrics(&self) -> bool {
        matches!(self.name().message(), Some(Message::Varying | Message::VaryingTexture))
    }
}

/// A value of 64 bits that the hardware provides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Special {
    LaneId,
    AlphaTestDatum,
    SamplePositions,
    BlendDescriptor(u8),
    StackPointer,
    SharedPointer,
    ProgramCounter,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Source {
    /// Absent, or of no account.
    #[default]
    None,
    /// With `last`, the register is undefined afterwards.
    Register {
        number: u8,
        last: bool,
    },
    /// A word of the fast-access uniforms (FAU).
    Uniform(u8),
    Constant(u32),
    /// The low or the high word.
    Special(Special, bool),
    /// On Bifrost: the result of this tuple's FMA unit, and those of the tuple before.
    Fma,
    PreviousFma,
    PreviousAdd,
    /// On Bifrost: a branch target, in bytes from the start of the clause.
    Relative(i32),
}

impl Source {
    pub const fn register(number: u8) -> Self {
        Self::Register { number, last: false }
    }

    pub(crate) fn as_register(self) -> Option<u8> {
        if let Self::Register { number, .. } = self { Some(number) } else { None }
    }
}

/// Consecutive registers, possibly none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub first: u8,
    pub count: u8,
}

impl Span {
    pub const fn one(first: u8) -> Self {
        Self { first, count: 1 }
    }

    pub(crate) fn mask(self) -> u64 {
        ((1u64 << self.count) - 1) << self.first
    }

    pub fn registers(self) -> Range<usize> {
        usize::from(self.first)..usize::from(self.first + self.count)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Inst {
    pub op: Op,
    /// A message writes these some time after it has issued.
    pub dest: Span,
    /// The staging registers that a message reads.
    pub staged: Span,
    pub sources: [Source; 4],
    /// Where it came from in the compiler. It is not encoded.
    pub origin: u32,
}

impl Inst {
    pub fn new(op: Op, dest: Span, sources: &[Source]) -> Self {
        let sources = std::array::from_fn(|index| sources.get(index).copied().unwrap_or_default());
        Self { op, dest, staged: Span::default(), sources, origin: 0 }
    }

    pub fn nop() -> Self {
        Self::new(Op::untyped(Name::Nop), Span::default(), &[])
    }

    pub fn name(&self) -> Name {
        self.op.name()
    }

    /// The registers among its sources, as a mask.
    pub(crate) fn source_mask(&self) -> u64 {
        self.sources.iter().filter_map(|source| source.as_register()).fold(0, |mask, number| mask | 1 << number)
    }

    pub(crate) fn read_mask(&self) -> u64 {
        self.source_mask() | self.staged.mask()
    }

    /// The registers that it writes after it has issued. `BLEND` writes its link register at once.
    pub(crate) fn late_mask(&self) -> u64 {
        if matches!(self.name().message(), None | Some(Message::Blend)) { 0 } else { self.dest.mask() }
    }

    pub fn commuted(&self) -> Option<Self> {
        let [a, b, c, d] = self.sources;
        Some(Self { op: self.op.commuted()?, sources: [b, a, c, d], ..*self })
    }
}

/// The slots that tell when earlier fragments have done with the depth, and with the colour, of a pixel.
pub(crate) const DEPTH_SLOT: u8 = 6;
pub(crate) const COLOR_SLOT: u8 = 7;
pub(crate) const BARRIER_SLOT: u8 = 7;

/// What happens after a step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Control {
    /// The scoreboard slot of its message.
    pub slot: u8,
    /// The slots to wait for, one bit each.
    pub waits: u8,
    /// Waits until messages have read their staging registers.
    pub frees_staging: bool,
    /// Waits until the tile may be read as an input attachment.
    pub awaits_tile: bool,
    /// Lanes that stand at the same place go on together.
    pub reconverges: bool,
    pub ends_helpers: bool,
    pub ends: bool,
}

/// A decoded instruction.
#[derive(Clone, Copy, Debug)]
pub struct Decoded {
    pub inst: Inst,
    pub(crate) form: &'static Form,
    pub(crate) bits: u64,
}

/// What issues as one: an instruction on Valhall, and a clause on Bifrost, whose tuples have two instructions each.
#[derive(Clone, Debug)]
pub struct Step {
    /// In bytes.
    pub offset: u32,
    pub insts: Range<usize>,
    pub control: Control,
    /// The byte that it may branch to.
    pub target: Option<i64>,
}

#[derive(Clone, Debug, Default)]
pub struct Program {
    pub insts: Vec<Decoded>,
    pub steps: Vec<Step>,
    /// The bytes before the padding.
    pub size: u32,
}

impl Program {
    pub fn insts_of(&self, step: &Step) -> &[Decoded] {
        &self.insts[step.insts.clone()]
    }

    /// The step that starts at this byte.
    pub(crate) fn step_at(&self, offset: i64) -> Option<usize> {
        self.steps.binary_search_by_key(&offset, |step| step.offset.into()).ok()
    }
}
