//! Lets a load of a varying use the barycentrics that an earlier one left in the hidden register.
//!
//! ```text
//! LD_VAR_IMM.center.store.wait0 r0, r61        LD_VAR_IMM.center.store r0, r61
//! LD_VAR_IMM.center.store r4, r61         =>   LD_VAR_IMM.center.retrieve r4, r61
//! ```
//!
//! A load that stores must wait for all earlier ones, and one that retrieves need not. The register belongs to the
//! quad, whose other lanes may run between two blocks, so nothing is known at the start of one.

use super::{Block, effects};
use crate::isa::{Inst, Name, Position, Source, Update};

/// What decides the barycentrics that a load stores, if it interpolates.
fn stored_by(inst: &Inst) -> Option<(Position, Source)> {
    let interpolates = matches!(inst.name(), Name::LoadVarying | Name::LoadVaryingImm);
    (interpolates && inst.op.get::<Update>() == Update::Store).then(|| (inst.op.get(), inst.sources[0]))
}

pub(super) fn reuse(blocks: &mut [Block]) {
    for block in blocks {
        let mut held = None;
        for inst in &mut block.insts {
            if inst.op.writes_barycentrics() {
                let stored = stored_by(inst);
                if std::mem::replace(&mut held, stored) == stored && stored.is_some() {
                    inst.op = inst.op.with(Update::Retrieve);
                }
            }
            let is_stale = |source: Source| source.as_register().is_some_and(|it| effects::writes(inst) >> it & 1 != 0);
            held = held.filter(|&(_, source)| !is_stale(source) && inst.name() != Name::Blend);
        }
    }
}
