//! The uniform registers, and the sources that fit them. From the bottom they hold what the driver sets, what the
//! preamble reads from descriptors, what it computes for the IR, and constants.

use prismc_ir::Scalar;
use prismc_ir::eval::{from_f64, to_f64};
use prismc_machine::{Function, InstId, Kind, Operand, Part, RegClass};
use rustc_hash::FxHashMap;

use super::description::{FILE, Operation, Role, View};
use super::given::{FIRST_KEPT, Given, half, word};
use crate::abi::Uniform;
use crate::isa::{self, Opcode, Size, UNIFORM_HALVES};

/// Only these can hold an address.
pub const LOW_HALVES: u16 = 256;

/// Hands out halves from the bottom up.
pub struct Uniforms {
    /// What the driver sets.
    pub set: Vec<(u16, Uniform)>,
    pub end: u16,
    /// Halves that alignment has left free.
    gaps: Vec<u16>,
    first_kept: u16,
    constants: FxHashMap<(u32, Size), u16>,
}

impl Uniforms {
    pub fn new((set, end): (Vec<(u16, Uniform)>, u16)) -> Self {
        Self { set, end, gaps: Vec::new(), first_kept: 0, constants: FxHashMap::default() }
    }

    /// Takes halves below `limit`.
    pub fn take(&mut self, size: Size, limit: u16) -> Option<u16> {
        if let Some(gap) = self.gaps.pop_if(|_| size == Size::B16) {
            return Some(gap);
        }
        let first = Some(self.end.next_multiple_of(size.halves())).filter(|first| first + size.halves() <= limit)?;
        self.gaps.extend(self.end..first);
        self.end = first + size.halves();
        Some(first)
    }

    pub fn place_of(&self, uniform: Uniform) -> Option<Operand> {
        let &(first, _) = self.set.iter().find(|set| set.1 == uniform)?;
        Some(Given::Uniform(first).operand(uniform.size().halves() as u8))
    }

    /// Ends the part for descriptors, and places the values of the IR.
    pub fn place_kept(&mut self, halves: u16) {
        self.first_kept = if halves == 0 { self.end } else { self.end.next_multiple_of(4) };
        self.end = self.first_kept + halves;
        self.gaps.clear();
    }

    fn constant(&mut self, bits: u32, size: Size) -> Option<u16> {
        if let Some(&known) = self.constants.get(&(bits, size)) {
            return Some(known);
        }
        let first = self.take(size, UNIFORM_HALVES)?;
        self.set.push((first, Uniform::Constant(bits.into(), size)));
        self.constants.insert((bits, size), first);
        Some(first)
    }

    /// Makes every literal an immediate or, if `promotes`, a uniform. What a source cannot be goes through a register.
    pub fn fit_sources(&mut self, func: &mut Function<Operation>, promotes: bool) {
        for block in func.block_ids() {
            let (mut fitted, mut moves) = (Vec::with_capacity(func[block].insts.len()), Vec::new());
            for inst in std::mem::take(&mut func[block].insts) {
                for index in 0..func.operands(inst).len() {
                    if func.operands(inst)[index].as_const().is_some() {
                        moves.extend(self.fit(func, inst, index, promotes));
                    }
                }
                fitted.append(&mut moves);
                fitted.push(inst);
            }
            func[block].insts = fitted;
        }
    }

    /// Gives the move that must come before the instruction, if any.
    fn fit(&mut self, func: &mut Function<Operation>, inst: InstId, index: usize, promotes: bool) -> Option<InstId> {
        let halves = func.operands(inst)[index].size();
        let given = match Given::of(func.operands(inst)[index])? {
            Given::Uniform(half @ FIRST_KEPT..) => Given::Uniform(half - FIRST_KEPT + self.first_kept),
            given => given,
        };
        func.operands_mut(inst)[index] = given.operand(halves);
        let Kind::Op(operation @ Operation { role: Role::Instruction | Role::Mark(_), .. }) = &mut func[inst].kind
        else {
            return None;
        };
        let (opcode, view) = (operation.op.opcode, &mut operation.views[index]);
        let takes_uniform = |first: u16, view: View| {
            !matches!(opcode, Opcode::IntBallot | Opcode::FloatBallot)
                && opcode.accepts(index, &view.apply(isa::Operand::uniform(first, view.size)))
        };
        let fitted = match given {
            Given::Uniform(_) if opcode == Opcode::UniformStore && index == 1 => return None,
            Given::Uniform(first) => takes_uniform(first, *view).then(|| given.operand(halves)),
            Given::Literal(bits) => immediate(opcode, index, bits, view.size).or_else(|| {
                let (bits, size) = narrowest(opcode, index, bits, view.size);
                let first = (promotes && takes_uniform(self.end, *view)).then(|| self.constant(bits, size))??;
                takes_uniform(first, *view).then(|| {
                    view.size = size;
                    Given::Uniform(first).operand(size.halves() as u8)
                })
            }),
        };
        if let Some(fitted) = fitted {
            func.operands_mut(inst)[index] = fitted;
            return None;
        }
        let temp = Operand::temp(func.new_temp(RegClass::new(FILE, halves, halves)));
        func.operands_mut(inst)[index] = temp;
        let words = [given, given.high().high()].map(|part| part.operand(halves.min(2)));
        let (kind, parts) = if halves == 4 { (Kind::Collect, &words[..]) } else { (Kind::Copy, &words[..1]) };
        Some(func.new_inst(kind, Part::Body, func[inst].position, &[temp], parts))
    }
}

/// From here on a literal source holds the bits of its immediate.
fn immediate(opcode: Opcode, index: usize, bits: u32, size: Size) -> Option<Operand> {
    let immediate = match (opcode.reads_float(index), size) {
        (false, _) => isa::Operand::immediate(bits),
        (true, Size::B16) => isa::Operand::float(to_f64(Scalar::F16, bits.into()) as f32)?,
        (true, _) => isa::Operand::float(f32::from_bits(bits))?,
    };
    let operand = if immediate.value >> 16 == 0 { half } else { word };
    opcode.accepts(index, &immediate).then(|| operand(immediate.value))
}

/// Float sources widen a half for free, so a constant that a normal `f16` holds takes half the room.
fn narrowest(opcode: Opcode, index: usize, bits: u32, size: Size) -> (u32, Size) {
    let number = f64::from(f32::from_bits(bits));
    let narrow = from_f64(Scalar::F16, number);
    let fits = size == Size::B32 && number.abs() >= 2f64.powi(-14) && to_f64(Scalar::F16, narrow) == number;
    if fits && opcode.reads_float(index) { (narrow as u32, Size::B16) } else { (bits, size) }
}
