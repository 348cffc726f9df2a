//! The fragment unit's instructions, six words each: an RGB and an alpha operation, a lookup, or flow control.

use smallvec::SmallVec;

use super::fields::{Encoded, Words, mnemonics};
use super::{ALPHA, Select, Test, channels};

pub(crate) const WORDS: usize = 6;
/// The slot that an argument names for the result of the presubtraction.
pub(crate) const PRESUBTRACTED: u8 = 3;
/// Bits of [`Flow::function`]: those that are set where the ALU result is false, where it is true, and all.
pub(crate) const JUMP_IF_FALSE: u8 = 0x0f;
pub(crate) const JUMP_IF_TRUE: u8 = 0xf0;
pub(crate) const JUMP_ALWAYS: u8 = 0xff;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Program {
    pub instructions: Vec<Instruction>,
    /// Whether zero times anything is zero.
    pub legacy_multiply: bool,
    /// The count in the one integer constant, which every loop uses.
    pub loop_turns: u8,
}

impl Program {
    pub(crate) fn flow(&self) -> impl Iterator<Item = &Flow> {
        self.instructions.iter().filter_map(|it| if let Body::Flow(flow) = &it.body { Some(flow) } else { None })
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Instruction {
    /// It starts only once the texture semaphore is free.
    pub waits: bool,
    /// An idle cycle follows it.
    pub idles: bool,
    /// It starts only once the arithmetic before it is done.
    pub waits_for_alu: bool,
    pub body: Body,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Body {
    Alu(Alu),
    Texture(Texture),
    Flow(Flow),
}

impl Default for Body {
    fn default() -> Self {
        Self::Alu(Alu::default())
    }
}

mnemonics! {
    pub enum Op {
        MultiplyAdd "mad",
        Dot3 "dp3",
        /// It takes the fourth factors from the alpha unit's arguments.
        Dot4 "dp4",
        /// Two products, plus the blue lane of C.
        Dot2Add "d2a",
        /// In the alpha unit: the RGB unit's dot product.
        Dot "dp",
        /// In the RGB unit: the alpha unit's function.
        Function "sop",
        Min "min",
        Max "max",
        /// A where C is above one half, and else B.
        Condition "cnd",
        /// A where C is at least zero, and else B.
        Compare "cmp",
        Fraction "frc",
        Exp2 "ex2",
        Log2 "lg2",
        Reciprocal "rcp",
        InverseRoot "rsq",
        /// Of a number of turns.
        Sine "sin",
        Cosine "cos",
        /// A multiply-add whose A and C are the first source of the quad's top left and top right pixels.
        Horizontal "mdh",
        /// The same with the bottom left pixel.
        Vertical "mdv",
    }
}

#[rustfmt::skip]
const OPS: [&[(u32, Op)]; 2] = {
    use Op::*;
    [
        &[(0, MultiplyAdd), (1, Dot3), (2, Dot4), (3, Dot2Add), (4, Min), (5, Max), (7, Condition), (8, Compare),
          (9, Fraction), (10, Function), (11, Horizontal), (12, Vertical)],
        &[(0, MultiplyAdd), (1, Dot), (2, Min), (3, Max), (5, Condition), (6, Compare), (7, Fraction), (8, Exp2),
          (9, Log2), (10, Reciprocal), (11, InverseRoot), (12, Sine), (13, Cosine), (14, Horizontal), (15, Vertical)],
    ]
};

impl Op {
    pub(crate) fn is_dot(self) -> bool {
        matches!(self, Self::Dot3 | Self::Dot4 | Self::Dot2Add)
    }

    pub(crate) fn is_function(self) -> bool {
        matches!(self, Self::Exp2 | Self::Log2 | Self::Reciprocal | Self::InverseRoot | Self::Sine | Self::Cosine)
    }

    pub(crate) fn is_derivative(self) -> bool {
        matches!(self, Self::Horizontal | Self::Vertical)
    }

    /// Whether its result is one of its arguments, so that the output modifier can be turned off.
    pub(crate) fn only_chooses(self) -> bool {
        matches!(self, Self::Min | Self::Max | Self::Condition | Self::Compare)
    }
}

/// An operation on the first two sources of a bank, before any swizzle.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Presubtract {
    /// One less twice the first.
    #[default]
    Bias,
    /// The second less the first.
    Subtract,
    Add,
    /// One less the first.
    Invert,
}

impl Presubtract {
    pub(crate) fn source_count(self) -> usize {
        if matches!(self, Self::Subtract | Self::Add) { 2 } else { 1 }
    }
}

/// Where a source slot reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Temporary(u16),
    Constant(u16),
    /// A number of four bits of exponent and three of mantissa.
    Literal(u8),
}

impl Default for Source {
    fn default() -> Self {
        Self::Literal(0)
    }
}

impl Source {
    /// The inline literal for a number, if there is one with a normal exponent.
    pub fn literal(number: f32) -> Option<Self> {
        let code = (number.to_bits() >> 20).checked_sub(120 << 3).filter(|code| (8..128).contains(code))?;
        (number.to_bits() & 0xf_ffff == 0).then_some(Self::Literal(code as u8))
    }

    pub fn literal_value(code: u8) -> f32 {
        if code < 8 { f32::from(code) / 512.0 } else { f32::from_bits((u32::from(code) + (120 << 3)) << 20) }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Argument {
    pub slot: u8,
    /// The alpha unit has only the first.
    pub swizzle: [Select; 3],
    pub negated: bool,
    pub absolute: bool,
}

/// The RGB or the alpha unit's part of an instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Half {
    /// Its bank's sources. A lane of either unit that selects w reads the alpha bank, and any other the RGB bank.
    pub sources: [Source; 3],
    pub presubtract: Presubtract,
    pub op: Op,
    pub arguments: [Argument; 3],
    pub register: u16,
    /// By lane.
    pub mask: u8,
    pub output_mask: u8,
    pub target: u8,
    /// The power of two that the result is multiplied by; `None` to pass its bits on as they are.
    pub scale: Option<i8>,
    pub clamps: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Alu {
    pub is_output: bool,
    /// RGB, then alpha.
    pub halves: [Half; 2],
    pub writes_depth: bool,
    /// Whether `test` of the red or the alpha result is kept for flow control.
    pub sets_result: bool,
    pub tests_alpha: bool,
    pub test: Test,
}

/// One channel that an instruction reads.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Read {
    pub slot: u8,
    pub source: Source,
    pub channel: u8,
    /// It goes through the presubtraction, or to another pixel, so it is needed a cycle sooner.
    pub is_early: bool,
}

impl Alu {
    /// The lanes of a half whose results go anywhere.
    pub(crate) fn results(&self, half: usize) -> u8 {
        let is_tested = self.sets_result && usize::from(self.tests_alpha) == half;
        self.halves[half].mask | self.halves[half].output_mask | u8::from(is_tested || (half == 1 && self.writes_depth))
    }

    /// The lanes that count in each argument of a half.
    pub(crate) fn lanes(&self, half: usize) -> [u8; 3] {
        let results = self.results(half);
        match self.halves[half].op {
            _ if half == 1 && self.halves[0].op == Op::Dot4 => [1, 1, 0],
            Op::Dot3 | Op::Dot4 => [7, 7, 0],
            Op::Dot2Add => [3, 3, 4],
            Op::Dot | Op::Function => [0; 3],
            op if op.is_function() => [1, 0, 0],
            Op::Fraction => [results, 0, 0],
            Op::Min | Op::Max => [results, results, 0],
            _ => [results; 3],
        }
    }

    /// An argument as the operation sees it: derivatives ignore the slot and the swizzle of A and C.
    pub(crate) fn argument(&self, half: usize, index: usize) -> Argument {
        let argument = self.halves[half].arguments[index];
        match self.halves[half].op.is_derivative() && index != 1 {
            true => {
                Argument { slot: 0, swizzle: [[Select::X, Select::Y, Select::Z], [Select::W; 3]][half], ..argument }
            }
            false => argument,
        }
    }

    /// Calls `visit` with the half, the slot and the channel of each lane that reads a source.
    pub(crate) fn for_each_selection(&self, mut visit: impl FnMut(usize, u8, u8)) {
        for half in 0..2 {
            for (index, lanes) in self.lanes(half).into_iter().enumerate() {
                let argument = self.argument(half, index);
                let selected = channels(lanes).filter_map(|lane| argument.swizzle[usize::from(lane)].channel());
                selected.for_each(|channel| visit(half, argument.slot, channel));
            }
        }
    }

    /// The half whose sources hold a channel.
    pub(crate) fn bank(&self, channel: u8) -> &Half {
        &self.halves[usize::from(channel == ALPHA)]
    }

    pub(crate) fn reads(&self) -> SmallVec<[Read; 16]> {
        let mut reads = SmallVec::new();
        self.for_each_selection(|half, slot, channel| {
            let bank = self.bank(channel);
            let slots = if slot == PRESUBTRACTED { 0..bank.presubtract.source_count() as u8 } else { slot..slot + 1 };
            let is_early = slot == PRESUBTRACTED || self.halves[half].op.is_derivative();
            reads.extend(slots.map(|slot| Read { slot, source: bank.sources[usize::from(slot)], channel, is_early }));
        });
        reads
    }

    /// Each temporary and channel that it writes.
    pub(crate) fn writes(&self) -> impl Iterator<Item = (u16, u8)> {
        let [rgb, alpha] = &self.halves;
        channels(rgb.mask | alpha.mask << ALPHA).map(|channel| (self.bank(channel).register, channel))
    }

    /// Whether it can follow `before` only after an idle cycle.
    pub(crate) fn must_idle_after(&self, before: &Alu) -> bool {
        let is_fresh =
            |read: &Read| before.writes().any(|it| (Source::Temporary(it.0), it.1) == (read.source, read.channel));
        self.reads().iter().any(|read| read.is_early && is_fresh(read))
    }
}

mnemonics! {
    pub enum TextureOp {
        Sample "tex",
        /// Discards the pixel if any channel of the register is below zero.
        Kill "kill",
        /// Divides the coordinates by the fourth.
        Projected "txp",
        /// The fourth coordinate is a bias.
        Biased "txb",
        /// The fourth coordinate is the level of detail.
        Level "txl",
        Gradients "txd",
    }
}

/// A temporary, with a channel for each of four lanes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Swizzled {
    pub register: u16,
    pub swizzle: [u8; 4],
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Texture {
    pub op: TextureOp,
    pub unit: u8,
    /// It holds the semaphore until its result, and every earlier one, has arrived.
    pub acquires: bool,
    pub coordinates: Swizzled,
    /// Its swizzle gives the texel's component for each channel.
    pub result: Swizzled,
    pub mask: u8,
    pub gradients: [Swizzled; 2],
}

impl Texture {
    /// Each temporary and channel that it names, whatever the texture's dimensions.
    pub(crate) fn reads(&self) -> impl Iterator<Item = (u16, u8)> {
        let gradients = self.gradients.iter().filter(|_| self.op == TextureOp::Gradients);
        [&self.coordinates].into_iter().chain(gradients).flat_map(|it| it.swizzle.map(|channel| (it.register, channel)))
    }
}

mnemonics! {
    pub enum FlowOp {
        Jump "jump",
        Loop "loop",
        EndLoop "endloop",
        Break "break",
        Continue "continue",
    }
}

mnemonics! {
    /// What happens to the branch counters of the pixels that are switched off.
    pub enum Counting {
        None "none",
        /// They fall by the pop count, and a pixel whose counter passes zero is switched on.
        Decrement "pop",
        /// They rise by one, and the pixels that wanted to go the other way are switched off.
        Increment "push",
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Flow {
    pub op: FlowOp,
    /// First swaps the active pixels with those whose counter is zero.
    pub is_else: bool,
    /// It jumps if any active pixel wants to, and not only if all do.
    pub if_any: bool,
    /// Whether a pixel wants to jump, by the ALU result, the predicate and a boolean constant.
    pub function: u8,
    pub pop_count: u8,
    /// If it does not jump, and if it does.
    pub counting: [Counting; 2],
    pub ignores_uncovered: bool,
    pub target: u16,
}

impl Encoded<WORDS> for Instruction {
    fn fields(&mut self, words: &mut Words<WORDS>) {
        let mut kind: u8 = match self.body {
            Body::Alu(alu) => alu.is_output.into(),
            Body::Flow(_) => 2,
            Body::Texture(_) => 3,
        };
        words.number((0, 0, 2), &mut kind);
        words.flag(0, 2, &mut self.waits);
        words.flag(0, 9, &mut self.idles);
        words.flag(0, 10, &mut self.waits_for_alu);
        self.body = match (kind, self.body) {
            (0 | 1, Body::Alu(alu)) => Body::Alu(Alu { is_output: kind == 1, ..alu }),
            (2, Body::Alu(_)) => Body::Flow(Flow::default()),
            (3, Body::Alu(_)) => Body::Texture(Texture::default()),
            (_, body) => body,
        };
        match &mut self.body {
            Body::Alu(alu) => alu_fields(alu, words),
            Body::Texture(texture) => texture_fields(texture, words),
            Body::Flow(flow) => flow_fields(flow, words),
        }
    }
}

fn alu_fields(alu: &mut Alu, words: &mut Words<WORDS>) {
    use {Presubtract::*, Select::*};
    const SELECTS: [(u32, Select); 8] = [(0, X), (1, Y), (2, Z), (3, W), (4, Zero), (5, Half), (6, One), (7, Unused)];
    const SCALES: [(u32, Option<i8>); 8] = [
        (0, Some(0)),
        (1, Some(1)),
        (2, Some(2)),
        (3, Some(3)),
        (4, Some(-1)),
        (5, Some(-2)),
        (6, Some(-3)),
        (7, None),
    ];
    const TESTS: [(u32, Test); 4] = [(0, Test::Equal), (1, Test::Less), (2, Test::GreaterOrEqual), (3, Test::NotEqual)];
    /// For each half, the word and the first bit of each argument.
    const ARGUMENTS: [[(usize, u32); 3]; 2] = [[(3, 0), (3, 13), (5, 12)], [(4, 12), (4, 19), (5, 25)]];
    words.flag(0, 21, &mut alu.tests_alpha);
    words.choice((0, 23, 2), &TESTS, &mut alu.test);
    words.flag(3, 31, &mut alu.sets_result);
    words.flag(4, 31, &mut alu.writes_depth);
    for (index, half) in alu.halves.iter_mut().enumerate() {
        let (first_lane, lanes, op_word) = [(0, 3, 5), (3, 1, 4)][index];
        words.number((0, 11 + first_lane, lanes), &mut half.mask);
        if alu.is_output {
            words.number((0, 15 + first_lane, lanes), &mut half.output_mask);
        }
        words.flag(0, 19 + index as u32, &mut half.clamps);
        for (slot, source) in (0..).zip(&mut half.sources) {
            let mut address = match *source {
                Source::Temporary(register) => register,
                Source::Literal(code) => 0x80 | u16::from(code),
                Source::Constant(register) => 0x100 | register,
            };
            words.number((1 + index, 10 * slot, 9), &mut address);
            *source = match address {
                ..0x80 => Source::Temporary(address),
                0x80..0x100 => Source::Literal(address as u8 & 0x7f),
                _ => Source::Constant(address & 0xff),
            };
        }
        words.choice((1 + index, 30, 2), &[(0, Bias), (1, Subtract), (2, Add), (3, Invert)], &mut half.presubtract);
        words.choice((op_word, 0, 4), OPS[index], &mut half.op);
        words.number((op_word, 4, 7), &mut half.register);
        words.choice((3 + index, 26, 3), &SCALES, &mut half.scale);
        words.number((3 + index, 29, 2), &mut half.target);
        for (argument, (word, first)) in half.arguments.iter_mut().zip(ARGUMENTS[index]) {
            words.number((word, first, 2), &mut argument.slot);
            for (lane, select) in (0..lanes).zip(&mut argument.swizzle) {
                words.choice((word, first + 2 + 3 * lane, 3), &SELECTS, select);
            }
            words.flag(word, first + 2 + 3 * lanes, &mut argument.negated);
            words.flag(word, first + 3 + 3 * lanes, &mut argument.absolute);
        }
    }
}

fn texture_fields(texture: &mut Texture, words: &mut Words<WORDS>) {
    use TextureOp::*;
    words.number((0, 11, 4), &mut texture.mask);
    words.number((1, 16, 4), &mut texture.unit);
    let ops = [(1, Sample), (2, Kill), (3, Projected), (4, Biased), (5, Level), (6, Gradients)];
    words.choice((1, 22, 3), &ops, &mut texture.op);
    words.flag(1, 25, &mut texture.acquires);
    let [across, down] = &mut texture.gradients;
    for (word, first, operand) in
        [(2, 0, &mut texture.coordinates), (2, 16, &mut texture.result), (3, 0, across), (3, 16, down)]
    {
        words.number((word, first, 7), &mut operand.register);
        (0..)
            .zip(&mut operand.swizzle)
            .for_each(|(lane, channel)| words.number((word, first + 8 + 2 * lane, 2), channel));
    }
}

fn flow_fields(flow: &mut Flow, words: &mut Words<WORDS>) {
    use {Counting::*, FlowOp::*};
    words.choice((2, 0, 3), &[(0, Jump), (1, Loop), (2, EndLoop), (5, Break), (7, Continue)], &mut flow.op);
    words.flag(2, 4, &mut flow.is_else);
    words.flag(2, 5, &mut flow.if_any);
    words.number((2, 8, 8), &mut flow.function);
    words.number((2, 16, 5), &mut flow.pop_count);
    for (index, counting) in (0..).zip(&mut flow.counting) {
        words.choice((2, 24 + 2 * index, 2), &[(0, None), (1, Decrement), (2, Increment)], counting);
    }
    words.flag(2, 28, &mut flow.ignores_uncovered);
    words.number((3, 16, 9), &mut flow.target);
}
