//! Atomics, barriers and the clock.

use prismc_ir::{Alu, AtomicOp, Barrier, Flags, MemoryKinds, Op as Ir, Scope, Space, Type};
use spirv::{Capability, MemorySemantics, Op};

use super::Reader;
use super::emit::Components;
use super::values::Meaning;
use crate::binary::Instruction;
use crate::error::{ensure, error, unsupported};
use crate::{Error, Result, opcodes};

const BOTH_WAYS: MemorySemantics = MemorySemantics::ACQUIRE_RELEASE.union(MemorySemantics::SEQUENTIALLY_CONSISTENT);
const ACQUIRES: MemorySemantics = BOTH_WAYS.union(MemorySemantics::ACQUIRE);
const RELEASES: MemorySemantics = BOTH_WAYS.union(MemorySemantics::RELEASE);

fn kinds(semantics: MemorySemantics) -> MemoryKinds {
    opcodes::MEMORY_KINDS.iter().filter(|(bit, _)| semantics.contains(*bit)).map(|&(_, kind)| kind).collect()
}

impl Reader<'_> {
    pub(super) fn scope(&self, id: u32) -> Result<Scope> {
        let number = self.literal(id)?;
        let scope = spirv::Scope::from_u32(number).ok_or_else(|| error!("scope {number} is unknown"))?;
        opcodes::read_scope(scope).ok_or_else(|| Error::unsupported(format_args!("the scope {scope:?}")))
    }

    fn semantics(&self, id: u32) -> Result<MemorySemantics> {
        self.literal(id).map(MemorySemantics::from_bits_retain)
    }

    pub(super) fn barrier(&mut self, inst: Instruction) -> Result<()> {
        let waits = inst.op == Op::ControlBarrier;
        let execution = if waits { self.scope(inst.word(0)?)? } else { Scope::Invocation };
        let first = usize::from(waits);
        let mut barrier = Barrier {
            execution,
            memory: self.scope(inst.word(first)?)?,
            kinds: kinds(self.semantics(inst.word(first + 1)?)?),
        };
        // Old glslang gave `barrier()` no semantics, though GLSL says that it orders shared memory.
        if execution == Scope::Workgroup
            && barrier.kinds.is_empty()
            && self.shader.stage.has_workgroups()
            && !self.module.has_capability(Capability::VulkanMemoryModel)
        {
            (barrier.memory, barrier.kinds) = (Scope::Workgroup, MemoryKinds::SHARED);
        }
        self.emit_barrier(barrier);
        Ok(())
    }

    fn emit_barrier(&mut self, barrier: Barrier) {
        if barrier.execution != Scope::Invocation || (!barrier.kinds.is_empty() && barrier.memory != Scope::Invocation)
        {
            self.builder.effect(Ir::Barrier(barrier), &[]);
        }
    }

    pub(super) fn atomic(&mut self, inst: Instruction) -> Result<()> {
        let counts = if inst.op == Op::AtomicIIncrement { AtomicOp::Add } else { AtomicOp::Sub };
        let atomic = opcodes::read_atomic(inst.op).unwrap_or(counts);
        let first = if atomic == AtomicOp::Store { 0 } else { 2 };
        let (target, scope) = (inst.word(first)?, self.scope(inst.word(first + 1)?)?);
        let semantics = self.semantics(inst.word(first + 2)?)?;
        let data: Components = match inst.op {
            Op::AtomicLoad => Components::new(),
            Op::AtomicCompareExchange => self.operands::<2>(inst, 6)?[..].into(),
            Op::AtomicIIncrement | Op::AtomicIDecrement => [self.constant_like(self.result_leaf(inst)?, 1)][..].into(),
            _ => [self.operand(inst, first + 3)?][..].into(),
        };
        let ty = if atomic == AtomicOp::Store { self.type_of(data[0]) } else { self.result_leaf(inst)? };
        let kind_fits = match atomic {
            AtomicOp::Load | AtomicOp::Store | AtomicOp::Exchange => ty.scalar.is_int() || ty.scalar.is_float(),
            AtomicOp::FAdd | AtomicOp::FMin | AtomicOp::FMax => ty.scalar.is_float(),
            _ => ty.scalar.is_int(),
        };
        ensure!(kind_fits && data.iter().all(|&value| self.type_of(value) == ty), "Op{:?} cannot take {ty}", inst.op);
        if ty.is_vector() {
            unsupported!("Op{:?} on {ty}", inst.op);
        }

        let ordering = Barrier { execution: Scope::Invocation, memory: scope, kinds: kinds(semantics) };
        if semantics.intersects(RELEASES) {
            self.emit_barrier(ordering);
        }
        let old = if let Meaning::Deferred(at) = self.ids.get(target).meaning {
            self.image_atomic(at, atomic, &data, ty)?
        } else {
            let pointer = self.pointer(target)?;
            // Zink adds floats to words of shared memory, and drivers take that.
            if self.types[pointer.ty].leaf != ty {
                unsupported!("an atomic operation of another type than its place");
            }
            let (place, mut operands, mut flags) = self.place(pointer)?;
            let space = place.var().map_or(Space::Storage, |var| self.shader.vars[var].space);
            if !matches!(space, Space::Storage | Space::Shared) {
                unsupported!("an atomic operation on {space} memory");
            }
            if semantics.contains(MemorySemantics::VOLATILE) {
                flags |= Flags::VOLATILE;
            }
            operands.extend(data);
            let result = if atomic == AtomicOp::Store { Type::VOID } else { ty };
            self.builder.push(Ir::Atomic(place, atomic, scope), result, flags, &operands)
        };
        if semantics.intersects(ACQUIRES) {
            self.emit_barrier(ordering);
        }
        if atomic == AtomicOp::Store { Ok(()) } else { self.define_leaf(inst, old) }
    }

    pub(super) fn clock(&mut self, inst: Instruction) -> Result<()> {
        let time = self.push(Ir::Clock(self.scope(inst.word(2)?)?), Type::I64, &[]);
        let time = self.convert(Alu::Bitcast, self.result_leaf(inst)?, time)?;
        self.define_leaf(inst, time)
    }
}
