//! Fences and barriers.

use prismc_ir::{Barrier, MemoryKinds, Scope, Stage};

use crate::Gpu;
use crate::abi::ComputeAbi;
use crate::backend::description::{Operation, state};
use crate::isa::{Fence, FenceScope, Flush, Inst, Message, Op, Sync, Type, Unit};
use crate::select::Selector;
use crate::select::bind::Bound;
use crate::select::build::form_in_rows;
use crate::select::message::{Envelope, NO_PAYLOAD};
use crate::select::source::{int, payload, payload_row};
use crate::select::values::Key;

const ORDERED: u8 = state::MEMORY | state::SHARED;

impl Selector<'_> {
    pub(in crate::select) fn barrier(&mut self, barrier: Barrier) {
        let has_other_threads = self.shader.stage == Stage::Compute && self.shader.invocations() > self.width.into();
        let (scope, flush) = match barrier.memory {
            Scope::QueueFamily | Scope::Device => (FenceScope::Tile, Flush::Evict),
            _ => (FenceScope::Workgroup, Flush::None),
        };
        let written = self.interface.written;
        let fences = [
            (MemoryKinds::BUFFER, Fence { unit: Unit::Global, scope, flush }),
            (MemoryKinds::IMAGE, Fence { unit: Unit::Typed, scope, flush }),
            (MemoryKinds::SHARED, Fence { unit: Unit::Shared, scope: FenceScope::Workgroup, flush: Flush::None }),
        ];
        for (kind, fence) in fences {
            // One thread's messages to shared memory stay in order. Beyond a workgroup, others' writes must be seen.
            let matters = written.contains(kind) && (kind != MemoryKinds::SHARED || has_other_threads);
            if barrier.kinds.contains(kind) && (matters || fence.scope != FenceScope::Workgroup) {
                let envelope = Envelope::new(Message::Fence(fence), Bound::FLAT, 0, ORDERED);
                self.send_for_thread(1, envelope, 1, [(payload_row(0, Type::Ud), 1), NO_PAYLOAD]);
            }
        }
        let waits = barrier.execution >= Scope::Workgroup && has_other_threads;
        if waits {
            self.signal_barrier();
        }
        // A `nop` only holds the scheduler back.
        let inst = Inst::bare(if waits { Op::Sync(Sync::Barrier) } else { Op::Nop }, 1).unmasked();
        self.issue(Operation { writes: ORDERED, ..inst.into() }, &[]);
    }

    fn signal_barrier(&mut self) {
        let header = self.once(Key::BarrierPayload, |this| {
            let mut header = this.start_header();
            this.assemble(
                &mut header,
                form_in_rows(Op::Mov, 2, 10, Type::Ub),
                &[payload(ComputeAbi::THREAD_COUNT, Type::Ub)],
            );
            if this.gpu == Gpu::Xe2 {
                // Threads that have ended are then not waited for.
                this.assemble(&mut header, form_in_rows(Op::Mov, 1, 8, Type::Uw), &[int(1 << 8).typed(Type::Uw)]);
            }
            header.source()
        });
        self.send_for_thread(1, Envelope::new(Message::Barrier, Bound::FLAT, 0, ORDERED), 0, [(header, 1), NO_PAYLOAD]);
    }
}
