//! Loads, stores, atomics and barriers.

mod address;

use prismc_ir::{AtomicOp, Barrier, Flags, MemoryKinds, Place, Scope, Stage, Value, Var};
use prismc_machine::Operand;

use super::alu::Test;
use super::facts::WORD;
use super::values::{Source, halves, part_count};
use super::{Result, Selector, unsupported};
use crate::abi::descriptor;
use crate::backend::description::{Operation, Role, state};
use crate::backend::given::{Given, word};
use crate::isa::{Atomic, Fence, Field, Format, LANES, Op, Opcode};
pub(super) use address::{Address, Memory};
use address::{MOST_INDEX_SHIFT, shape};

const ALL_MEMORY: u8 = state::MEMORY | state::SHARED;

impl Selector<'_> {
    /// The first half of each part of a value that the preamble keeps.
    fn kept_halves(&self, var: Var, value: Value) -> impl Iterator<Item = u16> + use<> {
        let ty = self.func.ty(value);
        (self.interface.kept[&var]..).step_by(halves(ty).into()).take(part_count(ty))
    }

    pub(super) fn is_coherent(&self, value: Value) -> bool {
        self.func[value].flags.intersects(Flags::COHERENT | Flags::VOLATILE)
    }

    pub(super) fn load(&mut self, value: Value, place: Place) {
        let ty = self.func.ty(value);
        if let Place::Path(var) = place {
            let uniforms = self.kept_halves(var, value).map(|first| Given::Uniform(first).operand(halves(ty)).into());
            self.homes.define(value, uniforms);
            return;
        }
        let address = self.address(value, place, shape(ty).0, MOST_INDEX_SHIFT);
        self.load_from(value, address, self.is_coherent(value));
    }

    fn load_from(&mut self, value: Value, address: Address, is_coherent: bool) {
        let ty = self.func.ty(value);
        let (format, components) = shape(ty);
        // Only a load from the device is known to skip components.
        let is_sparse = matches!(address.memory, Memory::Device(_)) && ty.scalar.bits() == 32;
        let mask = if is_sparse { self.uses[value].channels(ty) } else { (1 << components) - 1 };
        let op = address.op([Opcode::Load, Opcode::LocalLoad, Opcode::StackLoad]).with(format).set(Field::Mask, mask);
        let op = op.set(Field::Coherent, is_coherent && matches!(address.memory, Memory::Device(_)));
        let operation = if is_coherent { Operation::writing } else { Operation::reading }(op, address.state());
        let loaded = self.compute(operation, halves(ty) * mask.count_ones() as u8, address.sources());
        let words = if format == Format::I32 { self.spread(loaded, mask) } else { [loaded][..].into() };
        self.define(value, &words[..part_count(ty)]);
    }

    pub(super) fn store(&mut self, value: Value, place: Place) {
        let data = self.func.split_access(value).1[0];
        if let Place::Path(var) = place {
            self.kept_halves(var, data).zip(self.operands(data)).for_each(|(first, part)| self.keep(first, part));
            return;
        }
        let address = self.address(value, place, shape(self.func.ty(data)).0, MOST_INDEX_SHIFT);
        self.store_at(data, address, self.is_coherent(value));
    }

    fn store_at(&mut self, data: Value, address: Address, is_coherent: bool) {
        let (format, components) = shape(self.func.ty(data));
        let data = if format == Format::I32 {
            let words = self.operands(data);
            self.tuple(&words).into()
        } else {
            self.source(data)
        };
        let op = address.op([Opcode::Store, Opcode::LocalStore, Opcode::StackStore]).with(format);
        let op = op.set(Field::Coherent, is_coherent && matches!(address.memory, Memory::Device(_)));
        let sources: smallvec::SmallVec<[Source; 3]> = [data].iter().chain(address.sources()).copied().collect();
        self.push(Operation::writing(op.with_components(components), address.state()), &[], &sources);
    }

    pub(super) fn atomic(&mut self, value: Value, place: Place, atomic: AtomicOp) -> Result<()> {
        let data = self.func.split_access(value).1;
        let ty = self.func.ty(data.first().copied().unwrap_or(value));
        let address = self.address(value, place, shape(ty).0, 0);
        self.atomic_at(value, address, atomic, data, None)
    }

    /// `data` is the value to store, and then the one to compare with. Where `is_inside` fails, the result is 0.
    pub(super) fn atomic_at(
        &mut self,
        value: Value,
        address: Address,
        atomic: AtomicOp,
        data: &[Value],
        is_inside: Option<Test>,
    ) -> Result<()> {
        let ty = self.func.ty(data.first().copied().unwrap_or(value));
        let kind = match atomic {
            _ if ty.bytes() != 4 || address.memory == Memory::Stack => None,
            AtomicOp::Load if is_inside.is_none() => {
                self.load_from(value, address, true);
                return Ok(());
            }
            AtomicOp::Store if is_inside.is_none() => {
                self.store_at(data[0], address, true);
                return Ok(());
            }
            AtomicOp::Exchange | AtomicOp::Store => Some(Atomic::Exchange),
            AtomicOp::CompareExchange => Some(Atomic::CompareExchange),
            AtomicOp::Add => Some(Atomic::Add),
            AtomicOp::Sub => Some(Atomic::Sub),
            AtomicOp::UMin => Some(Atomic::UMin),
            AtomicOp::UMax => Some(Atomic::UMax),
            AtomicOp::SMin => Some(Atomic::SMin),
            AtomicOp::SMax => Some(Atomic::SMax),
            AtomicOp::And => Some(Atomic::And),
            AtomicOp::Or | AtomicOp::Load => Some(Atomic::Or),
            AtomicOp::Xor => Some(Atomic::Xor),
            AtomicOp::FAdd | AtomicOp::FMin | AtomicOp::FMax => None,
        };
        let Some(kind) = kind else { return unsupported(format!("an atomic {atomic} of {ty}")) };
        let op = address.op([Opcode::DeviceAtomic, Opcode::LocalAtomic, Opcode::Trap]).with(kind);
        let mut words = Vec::from_iter(data.iter().map(|&data| self.part(data, 0).operand));
        words.resize(words.len().max(1), word(0));
        let sources = [self.tuple(&words).into(), address.sources[0], address.sources[1]];
        let (operation, is_read) = (Operation::writing(op, address.state()), self.uses[value].count > 0);
        let run = |this: &mut Self| match is_read {
            true => Some(this.compute(operation, 2, &sources)),
            false => {
                this.push(operation, &[], &sources);
                None
            }
        };
        let run = |this: &mut Self| match is_inside {
            Some(test) => this.only_if(test, run).map(|old| this.pick(test, old, word(0))),
            None => run(this),
        };
        // The hardware drops a helper's stores, but not its atomics.
        let result = if self.shader.stage == Stage::Fragment {
            let is_helper = self.is_helper();
            self.only_if(is_helper.inverted(), run)
        } else {
            run(self)
        };
        self.define(value, &[result.unwrap_or(Operand::undef(2))]);
        Ok(())
    }

    pub(super) fn buffer_size(&mut self, value: Value, var: Var) {
        let entry = self.descriptor(var, self.func.args(value).first().copied());
        let bytes = self.field(entry.at(descriptor::BUFFER_BYTES), WORD);
        self.define(value, &[bytes.operand]);
    }

    pub(super) fn fences(&mut self, fences: &[Fence]) {
        for &fence in fences {
            self.push(Operation::writing(Op::from(Opcode::MemoryFence).with(fence), ALL_MEMORY), &[], &[]);
        }
    }

    /// The sequences of fences are those that Mesa found to work. The lanes of a SIMD-group are always in step.
    pub(super) fn barrier(&mut self, Barrier { execution, memory, kinds }: Barrier) {
        use Fence::*;
        let kinds = if memory == Scope::Invocation { MemoryKinds::empty() } else { kinds };
        if kinds.intersects(MemoryKinds::BUFFER | MemoryKinds::IMAGE) {
            self.fences(&[Memory]);
            if memory >= Scope::QueueFamily {
                self.fences(&[Unknown1, Memory2, Device2, Unknown2, Memory3, Device1]);
            }
        }
        let orders_images = kinds.contains(MemoryKinds::IMAGE);
        self.fences(if orders_images { &[Image1, Image2] } else { &[] });
        let waits = execution >= Scope::Workgroup && self.shader.invocations() > LANES;
        let role = if waits { Role::Instruction } else { Role::Fence };
        self.push(Operation { role, ..Operation::writing(Opcode::Barrier, ALL_MEMORY) }, &[], &[]);
        self.fences(if orders_images { &[Image3, Image4] } else { &[] });
    }
}
