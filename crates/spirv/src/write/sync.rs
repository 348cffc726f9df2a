//! Atomics, barriers, the clock, and asking whether an invocation is a helper.

use prismc_ir::{AtomicOp, Barrier, Builtin, Flags, MemoryKinds, Place, Scalar, Scope, Type, Value};
use spirv::{Capability, MemoryAccess, MemorySemantics, Op};

use super::Writer;
use super::declarations::Words;
use crate::opcodes;

impl Writer<'_, '_> {
    pub(super) fn scope(&mut self, scope: Scope) -> u32 {
        self.out.uint(opcodes::write_scope(scope).expect("each scope has a number") as u32)
    }

    pub(super) fn has_memory_model(&self) -> bool {
        self.module.has_capability(Capability::VulkanMemoryModel)
    }

    /// The scope for accesses whose own the IR does not keep.
    pub(super) fn widest_scope(&self) -> Scope {
        let has_device =
            !self.has_memory_model() || self.module.has_capability(Capability::VulkanMemoryModelDeviceScope);
        if has_device { Scope::Device } else { Scope::QueueFamily }
    }

    pub(super) fn barrier(&mut self, barrier: Barrier) -> u32 {
        let mut kinds = if barrier.memory == Scope::Invocation { MemoryKinds::empty() } else { barrier.kinds };
        if !self.has_memory_model() {
            kinds -= MemoryKinds::OUTPUT;
        }
        let ordered = opcodes::MEMORY_KINDS.iter().filter(|(_, kind)| kinds.contains(*kind));
        let mut semantics: MemorySemantics = ordered.map(|&(bit, _)| bit).collect();
        if !semantics.is_empty() {
            semantics |= MemorySemantics::ACQUIRE_RELEASE;
            semantics.set(MemorySemantics::MAKE_AVAILABLE | MemorySemantics::MAKE_VISIBLE, self.has_memory_model());
        }
        let memory = [self.scope(barrier.memory), self.out.uint(semantics.bits())];
        match barrier.execution {
            Scope::Invocation if semantics.is_empty() => 0,
            Scope::Invocation => self.effect(Op::MemoryBarrier, &memory),
            execution => {
                let execution = self.scope(execution);
                self.effect(Op::ControlBarrier, &[execution, memory[0], memory[1]])
            }
        }
    }

    pub(super) fn atomic(&mut self, value: Value, place: Place, atomic: AtomicOp, scope: Scope) -> u32 {
        let (path, data) = self.func.split_access(value);
        let pointer = self.pointer(value, place, path, data.first().copied().unwrap_or(value));
        self.atomic_through(value, pointer.id, pointer.signed, atomic, scope)
    }

    pub(super) fn atomic_through(
        &mut self,
        value: Value,
        pointer: u32,
        signed: bool,
        op: AtomicOp,
        scope: Scope,
    ) -> u32 {
        let mut semantics = MemorySemantics::empty();
        let is_volatile = self.func[value].flags.contains(Flags::VOLATILE);
        semantics.set(MemorySemantics::VOLATILE, is_volatile && self.has_memory_model());
        let mut operands = Words::from_slice(&[pointer, self.scope(scope), self.out.uint(semantics.bits())]);
        if op == AtomicOp::CompareExchange {
            operands.push(operands[2]);
        }
        let args = self.func.args(value);
        operands.extend(self.ids_as(&args[args.len() - op.data_operands()..], signed));
        let opcode = opcodes::write_atomic(op).expect("each atomic has an instruction");
        if op == AtomicOp::Store {
            return self.effect(opcode, &operands);
        }
        let ty = self.signed_type(value, signed);
        self.emit(opcode, ty, &operands)
    }

    pub(super) fn clock(&mut self, value: Value, scope: Scope) -> u32 {
        debug_assert_eq!(self.func.ty(value).scalar, Scalar::I64);
        let (ty, scope) = (self.signed_type(value, false), self.scope(scope));
        self.emit(Op::ReadClockKHR, ty, &[scope])
    }

    pub(super) fn is_helper(&mut self) -> u32 {
        let ty = self.out.ty(Type::BOOL, false);
        let mut vars = self.shader.vars.pairs();
        match vars.find(|(_, variable)| variable.io.builtin == Some(Builtin::HelperInvocation)) {
            // SPIR-V 1.6 took in demotion without the instruction for asking.
            Some((var, _)) if !self.module.has_extension("SPV_EXT_demote_to_helper_invocation") => {
                let pointer = self.variable(var).id;
                self.emit(Op::Load, ty, &[pointer, MemoryAccess::VOLATILE.bits()])
            }
            _ => self.emit(Op::IsHelperInvocationEXT, ty, &[]),
        }
    }
}
