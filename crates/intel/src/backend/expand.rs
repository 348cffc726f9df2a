//! From allocated machine IR to the hardware's instructions.

use prismc_machine::{self as machine, InstId, Kind, Reg};

use super::description::{LANES, Operation, ROWS, locate};
use super::partition::Partition;
use super::split::{Splitter, Units};
use crate::Gpu;
use crate::abi::{KEEP_DENORMALS, StageAbi};
use crate::emit::Code;
use crate::isa::{Arf, Inst, Op, Operand, Place, Predicate, Region, Send, Type};
use crate::select::Selected;
use crate::stats::Counters;

pub(super) struct Expander<'a> {
    pub selected: &'a Selected,
    pub splitter: Splitter,
    pub counters: Counters,
    code: Code,
    origin: u32,
}

/// The elements of a unit.
pub(super) const UNIT: Operand = Operand::grf(0, Type::Ud);

pub(super) fn address_register(dword: u8) -> Operand {
    Operand::arf(Arf::Address, 0, 4 * dword, Type::Ud)
}

pub(super) fn expand(selected: &Selected, partition: Partition, spills: bool) -> (Code, Counters) {
    let (gpu, width) = (selected.metadata.gpu, selected.metadata.width);
    let code = Code::with_capacity(width as u8, selected.function.inst_count());
    let splitter = Splitter { gpu, width, partition };
    let mut expander = Expander { selected, splitter, counters: Counters::default(), code, origin: 0 };
    expander.start_thread();
    if spills {
        expander.prepare_spills();
    }
    selected.function.all_insts().for_each(|inst| expander.instruction(inst));
    (expander.code, expander.counters)
}

impl Expander<'_> {
    pub fn push(&mut self, inst: Inst) {
        self.code.push(inst, self.origin);
    }

    pub fn push_parts(&mut self, operation: &Operation, units: Units) {
        self.splitter.parts(operation, units).for_each(|part| self.push(part));
    }

    fn start_thread(&mut self) {
        let (metadata, gpu) = (&self.selected.metadata, self.splitter.gpu);
        if self.selected.keeps_denormals {
            let control = Operand::arf(Arf::Control, 0, 0, Type::Ud).scalar();
            let modes = Operand::immediate(KEEP_DENORMALS.into(), Type::Ud);
            self.push(Inst::new(Op::Or, 1, control, &[control, modes]).unmasked());
        }
        let StageAbi::Fragment(fragment) = &metadata.stage else { return };
        for (unit, &(input, component)) in (0..).zip(&self.selected.gathered) {
            let lanes = if gpu == Gpu::Dg2 && input.components() == 2 { 8 } else { 16 };
            for lane in (0..metadata.width as u8).step_by(lanes.into()) {
                let address = metadata.pixel_input(fragment.inputs, input, component, lane.into());
                let copy = Inst::new(Op::Mov, lanes, UNIT, &[Operand::grf(address as u16, Type::Ud)]).unmasked();
                self.push_parts(&Operation { first_lane: lane, ..copy.into() }, [Some(Reg(unit)), None, None, None]);
            }
        }
    }

    fn instruction(&mut self, id: InstId) {
        let function = &self.selected.function;
        let (results, operands) = (function.results(id), function.operands(id));
        self.origin = function[id].position;
        match &function[id].kind {
            Kind::Op(operation) => self.operation(operation, results, operands),
            Kind::Copy => {
                let source = operands[0].as_const().map_or(UNIT, |bits| Operand::immediate(bits, Type::Ud));
                self.on_units(Op::Mov, &results[0], &[(source, operands[0].reg())]);
            }
            Kind::Swap => {
                let both = [0, 1].map(|side| (UNIT, results[side].reg()));
                [0, 1, 0].into_iter().for_each(|side| self.on_units(Op::Xor, &results[side], &both));
            }
            &Kind::Spill { slot } => self.spill(&operands[0], slot, true),
            &Kind::Reload { slot } => self.spill(&results[0], slot, false),
            kind => unreachable!("allocation leaves no {kind:?}"),
        }
    }

    /// A bitwise operation on whole units.
    fn on_units(&mut self, op: Op, result: &machine::Operand, sources: &[(Operand, Option<Reg>)]) {
        let file = result.reg().map(|unit| locate(unit).0);
        let mut inst = match file {
            Some(LANES) => Inst::new(op, self.code.width, UNIT, &[]),
            Some(ROWS) => Inst::new(op, self.splitter.gpu.native_width() as u8, UNIT, &[]).unmasked(),
            _ => Inst::new(op, 1, UNIT, &[]).unmasked(),
        };
        let mut units = [result.reg(), None, None, None];
        for (index, &(source, unit)) in sources.iter().enumerate() {
            inst.src[index] = if unit.map(|unit| locate(unit).0) == file { source } else { source.scalar() };
            units[index + 1] = unit;
        }
        self.push_parts(&inst.into(), units);
    }

    fn operation(&mut self, operation: &Operation, results: &[machine::Operand], operands: &[machine::Operand]) {
        let unit = |operand: Option<&machine::Operand>| operand.filter(|it| it.as_temp().is_some())?.reg();
        let units = [results.first(), operands.first(), operands.get(1), operands.get(2)].map(unit);
        let inst = &operation.inst;
        match inst.op {
            Op::Send(send) => {
                // The constant bits come last and by `or`, which is where a decoder looks for the lengths.
                let extended = if send.extended_is_surface { 0 } else { send.whole_extended() };
                let registers = [
                    send.descriptor_in_register.then_some((0, send.whole_descriptor())),
                    send.extended_register.map(|dword| (dword, extended)),
                ];
                for ((dword, bits), scalar) in registers.into_iter().flatten().zip(operands.iter().skip(2)) {
                    let sources = [UNIT, Operand::immediate(bits.into(), Type::Ud)];
                    let (op, count) = if bits == 0 { (Op::Mov, 1) } else { (Op::Or, 2) };
                    let copy = Inst::new(op, 1, address_register(dword), &sources[..count]).unmasked();
                    self.push_parts(&copy.into(), [None, scalar.reg(), None, None]);
                }
                self.push_parts(operation, units);
            }
            Op::Mach | Op::Macl => self.splitter.parts(operation, units).for_each(|part| self.long_product(part)),
            Op::Cmp if units[0].is_some() && results[0].dies() => {
                let inst = Inst { dst: Operand { place: Place::Null, ..inst.dst }, ..*inst };
                self.push_parts(&Operation { inst, ..*operation }, units);
            }
            Op::Mov if inst.src[0].is_indirect() => self.read_indirectly(operation, units),
            Op::Nop => {}
            Op::Sync(_) => self.push(*inst),
            op if op.is_control_flow() => self.control_flow(*inst),
            _ => self.push_parts(operation, units),
        }
    }

    fn long_product(&mut self, part: Inst) {
        let (accumulator, factor) = (Operand::arf(Arf::Accumulator, 0, 0, part.dst.ty), part.src[1]);
        let low_word = match factor.place {
            Place::Immediate(bits) => Operand::immediate(bits, Type::Uw),
            _ => factor.with_type(Type::Uw).with_region(Region::strided(2 * factor.region.vertical)),
        };
        self.push(Inst { op: Op::Mul, dst: accumulator, src: [part.src[0], low_word, Operand::NONE], ..part });
        self.push(Inst { writes_accumulator: self.splitter.gpu == Gpu::Dg2, ..part });
    }

    fn read_indirectly(&mut self, operation: &Operation, [result, table, offsets, _]: Units) {
        let inst = &operation.inst;
        let start = table.map_or(0, |unit| self.splitter.partition.address(unit, 0));
        let (start, addresses) = (Operand::immediate(start.into(), Type::Uw), address_register(0).with_type(Type::Uw));
        let mut read = *inst;
        read.src[1] = Operand::NONE;
        let reads = Operation { inst: read, ..*operation };
        for (index, part) in (0..).zip(self.splitter.parts(&reads, [result, None, None, None])) {
            // The hardware follows the addresses of lanes that are off, too.
            if !inst.no_mask {
                self.push(Inst::new(Op::Mov, part.lanes, addresses, &[start]).unmasked());
            }
            let sum = Inst { op: Op::Add, dst: addresses, src: [inst.src[1], start, Operand::NONE], ..part };
            self.push_parts(&Operation { first_lane: index * part.lanes, ..sum.into() }, [None, offsets, None, None]);
            self.push(part);
        }
    }

    /// Only now is it known which blocks stay empty.
    fn control_flow(&mut self, inst: Inst) {
        let drop_last = |code: &mut Code| (code.insts.pop(), code.origins.pop());
        if inst.op == Op::Endif && self.code.insts.last().is_some_and(|last| last.op == Op::Else) {
            drop_last(&mut self.code);
        }
        match (inst.op, &mut self.code.insts[..]) {
            (Op::Else, [.., Inst { op: Op::If, predicate: Some(Predicate { invert, .. }), .. }]) => *invert ^= true,
            (Op::Endif, [.., Inst { op: Op::If, .. }]) => _ = drop_last(&mut self.code),
            (
                Op::Endif,
                [
                    ..,
                    test @ Inst { op: Op::If, .. },
                    Inst { op: jump @ (Op::Break | Op::Continue), predicate: None, .. },
                ],
            ) => {
                test.op = *jump;
                drop_last(&mut self.code);
            }
            _ => self.push(inst),
        }
    }

    /// A message whose surface is in `a0`.
    pub fn push_on_surface(&mut self, send: Inst, surface: Operand, units: Units) {
        self.push(Inst::new(Op::Mov, 1, address_register(Send::SURFACE_DWORD), &[surface]).unmasked());
        self.push_parts(&send.into(), units);
    }
}
