//! Allocated machine IR to blocks of physical instructions.

use prismc_machine::{self as machine, BlockId, Function, Graph, InstId, Kind, Value};

use super::{Block, Exit, Program, TEMPORARY};
use crate::backend::{Error, Op};
use crate::isa::{Flags, Format, Inst, Modifiers, Opcode, Operand, Reg, Traits, Type, WaveSize};

/// The end of the offsets that a scratch instruction can hold.
const SCRATCH_OFFSETS: u32 = 2048;

/// Lowers `function`, whose spills go to the scratch bytes from `spill_base` on. Also counts the copies.
pub(crate) fn lower(function: &Function<Op>, wave: WaveSize, spill_base: u32) -> Result<(Program, u32), Error> {
    let mut lowering = Lowering { function, wave, spill_base, insts: Vec::new(), copies: 0, last_copy: None };
    let blocks = function.block_ids().map(|id| lowering.block(id)).collect::<Result<_, _>>()?;
    Ok((Program { blocks, wave }, lowering.copies))
}

struct Lowering<'a> {
    function: &'a Function<Op>,
    wave: WaveSize,
    spill_base: u32,
    insts: Vec<Inst>,
    copies: u32,
    /// The index of the latest move, which the next may join.
    last_copy: Option<usize>,
}

fn register(operand: &machine::Operand) -> Operand {
    operand.reg().map_or(Operand::Off, |reg| Operand::Reg(Reg(reg.0), operand.size()))
}

impl Lowering<'_> {
    fn block(&mut self, id: BlockId) -> Result<Block, Error> {
        let block = &self.function[id];
        (self.insts, self.last_copy) = (Vec::with_capacity(block.insts.len() + block.insts.len() / 8), None);
        let mut branch = None;
        for &inst in &block.insts {
            let first = self.insts.len();
            match self.function[inst].kind {
                Kind::Op((Opcode::s_branch, _)) => {}
                Kind::Op(op) if op.0.is_branch() => branch = Some((inst, op)),
                _ => self.instruction(inst)?,
            }
            self.insts[first..].iter_mut().for_each(|added| added.position = self.function[inst].position);
        }
        let target = |inst| {
            self.function.operands(inst).iter().find_map(|operand| match operand.value() {
                Value::Block(target) => Some(target),
                _ => None,
            })
        };
        let exit = match (block.succs(Graph::Wave), branch) {
            ([], None) if self.insts.last().is_some_and(|last| last.opcode == Opcode::s_endpgm) => Exit::End,
            ([only], None) => Exit::Jump(only.index()),
            (&[a, b], Some((inst, (opcode, mods)))) if target(inst) == Some(a) || target(inst) == Some(b) => {
                let (taken, otherwise) = if target(inst) == Some(a) { (a, b) } else { (b, a) };
                let removable = mods.has(Flags::REMOVABLE);
                Exit::Branch { opcode, taken: taken.index(), otherwise: otherwise.index(), removable }
            }
            _ => return Err(Error::Malformed(format!("the end of block {} does not match its edges", id.0))),
        };
        Ok(Block { insts: std::mem::take(&mut self.insts), exit, loop_depth: block.loop_depth })
    }

    fn instruction(&mut self, inst: InstId) -> Result<(), Error> {
        let (results, operands) = (self.function.results(inst), self.function.operands(inst));
        match self.function[inst].kind {
            Kind::Op(op) => self.operation(op, results, operands)?,
            Kind::Copy => self.copy(register(&results[0]), &operands[0]),
            Kind::Swap => {
                let (a, b) = (register(&results[0]), register(&results[1]));
                self.insts.push(Inst::new(Opcode::v_swap_b32, &[a, b], &[b, a]));
                self.copies += 1;
            }
            Kind::Spill { slot } => match results.first().map(register) {
                Some(holder) => {
                    let srcs = [register(&operands[0]), Operand::b32(slot), holder];
                    self.insts.push(Inst::new(Opcode::v_writelane_b32, &[holder], &srcs));
                }
                None => self.scratch_access(register(&operands[0]), slot, true),
            },
            Kind::Reload { slot } => match operands.first().map(register) {
                Some(holder) => {
                    let srcs = [holder, Operand::b32(slot)];
                    self.insts.push(Inst::new(Opcode::v_readlane_b32, &[register(&results[0])], &srcs));
                }
                None => self.scratch_access(register(&results[0]), slot, false),
            },
            Kind::Removed => {}
            _ => return Err(Error::Malformed("a phi, tuple or entry is left after allocation".into())),
        }
        Ok(())
    }

    fn operation(
        &mut self,
        (opcode, mods): Op,
        results: &[machine::Operand],
        operands: &[machine::Operand],
    ) -> Result<(), Error> {
        let info = opcode.info();
        let defs = if info.format.is_vmem() {
            usize::from(opcode.memory_result_size(&mods).is_some())
        } else {
            info.defs.len()
        };
        let srcs = match info.format {
            Format::Flat => return Err(Error::Malformed("waits for FLAT are not supported; use GLOBAL".into())),
            // The addresses are any number, and end where the descriptor begins.
            Format::Mimg => {
                let descriptor = operands.iter().position(|operand| register(operand).is_scalar_reg());
                descriptor.unwrap_or(0) + 1 + usize::from(opcode.has(Traits::SAMPLER))
            }
            _ => info.srcs.len(),
        };
        let mut inst = Inst::new(opcode, &[], &[]).with(mods);
        inst.mods.flags.remove(Flags::REMOVABLE | Flags::ORDERED);
        for result in results.iter().take(defs) {
            // A compare-and-swap is tied to both its data operands, and overwrites only the first.
            let written = opcode.has(Traits::ATOMIC).then(|| opcode.memory_result_size(&mods)).flatten();
            inst.push_def(match (register(result), written) {
                (Operand::Reg(first, _), Some(size)) if info.format.is_vmem() => Operand::Reg(first, size),
                (whole, _) => whole,
            });
        }
        for (index, operand) in operands.iter().take(srcs).enumerate() {
            inst.push_src(match (operand.as_const(), register(operand)) {
                (Some(bits), _) => self.constant(bits, opcode.src_type(index, &mods))?,
                (None, Operand::Off) if operand.size() > 0 => self.any_value(opcode, index, operand.size()),
                (None, register) => register,
            });
        }
        self.insts.push(inst);
        Ok(())
    }

    /// Something that is legal as source `index`, for an undefined value.
    fn any_value(&self, opcode: Opcode, index: usize, size: u8) -> Operand {
        match opcode.info().srcs.get(index) {
            Some(Type::Mask) => self.wave.vcc(),
            _ if opcode.format() == Format::Smem => Operand::sgpr(0, size),
            _ if opcode.format().is_salu() || opcode == Opcode::v_writelane_b32 => Operand::ZERO,
            _ => Operand::vgpr(0, size),
        }
    }

    fn constant(&self, bits: u64, ty: Type) -> Result<Operand, Error> {
        let ty = if ty == Type::Mask && self.wave == WaveSize::Wave32 { Type::B32 } else { ty };
        Operand::constant(bits, ty).ok_or_else(|| Error::Malformed(format!("no operand can hold {bits:#x}")))
    }

    fn copy(&mut self, dst: Operand, src: &machine::Operand) {
        let Operand::Reg(first, size) = dst else { return };
        match src.as_const() {
            Some(bits) if size == 1 => self.mov(dst, Operand::b32(bits as u32)),
            Some(bits) => match Operand::constant(bits, Type::B64) {
                Some(constant) => self.mov(dst, constant),
                None => {
                    self.mov(Operand::Reg(first, 1), Operand::b32(bits as u32));
                    self.mov(Operand::Reg(first.offset(1), 1), Operand::b32((bits >> 32) as u32));
                }
            },
            None if register(src) != dst && register(src) != Operand::Off => self.mov(dst, register(src)),
            None => {}
        }
    }

    fn mov(&mut self, dst: Operand, src: Operand) {
        let follows_move = self.last_copy.is_some_and(|index| index + 1 == self.insts.len());
        if let Some(last) = self.insts.last_mut().filter(|_| follows_move)
            && let Some((dst, src)) = pair_up((last.def(0), last.src(0)), (dst, src))
        {
            *last = if dst.is_vgpr() {
                last.rebuilt(Opcode::v_lshrrev_b64, &[dst], &[Operand::ZERO, src])
            } else {
                last.rebuilt(Opcode::s_mov_b64, &[dst], &[src])
            };
            return;
        }
        let opcode = match dst.size() {
            _ if dst.is_vgpr() => Opcode::v_mov_b32,
            1 => Opcode::s_mov_b32,
            _ => Opcode::s_mov_b64,
        };
        self.last_copy = Some(self.insts.len());
        self.insts.push(Inst::new(opcode, &[dst], &[src]));
        self.copies += 1;
    }

    /// Stores or loads the VGPRs `data` at a spill slot, four at a time.
    fn scratch_access(&mut self, data: Operand, slot: u32, store: bool) {
        use Opcode::*;
        const STORES: [Opcode; 4] =
            [scratch_store_dword, scratch_store_dwordx2, scratch_store_dwordx3, scratch_store_dwordx4];
        const LOADS: [Opcode; 4] =
            [scratch_load_dword, scratch_load_dwordx2, scratch_load_dwordx3, scratch_load_dwordx4];
        for done in (0..data.size()).step_by(4) {
            let size = (data.size() - done).min(4);
            let part = Operand::Reg(Reg(data.span().start as u16 + u16::from(done)), size);
            let mut offset = self.spill_base + 4 * (slot + u32::from(done));
            let mut base = Operand::Off;
            if offset >= SCRATCH_OFFSETS {
                base = Operand::Reg(TEMPORARY.offset(1), 1);
                self.insts.push(Inst::new(s_mov_b32, &[base], &[Operand::b32(std::mem::take(&mut offset))]));
            }
            let access = if store {
                Inst::new(STORES[usize::from(size) - 1], &[], &[Operand::Off, part, base])
            } else {
                Inst::new(LOADS[usize::from(size) - 1], &[part], &[Operand::Off, base])
            };
            self.insts.push(access.with(Modifiers::imm(offset as i32).with(Flags::PRIVATE)));
        }
    }
}

/// The one 64-bit move that does what two successive 32-bit moves do. Each move is a result and a source.
fn pair_up(first: (Operand, Operand), second: (Operand, Operand)) -> Option<(Operand, Operand)> {
    let pair = |low: Operand, high: Operand| match (low, high) {
        (Operand::Reg(low, 1), Operand::Reg(high, 1)) if low.offset(1) == high => {
            (low.is_vgpr() || (low.0 % 2 == 0 && low <= Reg::VCC)).then_some(Operand::Reg(low, 2))
        }
        _ => None,
    };
    let bits = |src| match src {
        Operand::Inline(inline) => Some(inline.bits(Type::B32)),
        Operand::Literal(bits) => Some(bits.into()),
        _ => None,
    };
    if first.0.overlaps(second.1) {
        return None;
    }
    let (low, high) = if first.0.reg() < second.0.reg() { (first, second) } else { (second, first) };
    let constant = || Operand::constant(bits(low.1)? | bits(high.1)? << 32, Type::B64);
    Some((pair(low.0, high.0)?, pair(low.1, high.1).or_else(constant)?))
}
