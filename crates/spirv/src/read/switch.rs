//! `OpSwitch`. The IR's arms do not fall through, so a case that is fallen into comes after the switch:
//!
//! ```text
//! switch (x) { case 0: A; case 1: B; break; default: C; }
//!
//! scope done { switch x { 0: A; exit switch;  1: exit switch;  default: C; exit done }  B }
//! ```

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::Op;

use super::Reader;
use crate::Result;
use crate::binary::Instruction;
use crate::error::ensure;

impl Reader<'_> {
    /// Reads a switch. Returns its merge block if that can be reached.
    pub(super) fn switch(&mut self, from: u32, inst: Instruction, after: u32) -> Result<Option<u32>> {
        let selector = self.operand(inst, 0)?;
        let ty = self.type_of(selector);
        ensure!(ty.scalar.is_int() && !ty.is_vector(), "a switch needs an integer, not {ty}");
        let (default, width) = (inst.word(1)?, ty.scalar.bits().div_ceil(32) as usize);
        let pairs = inst.rest(2)?;
        ensure!(pairs.len() % (width + 1) == 0, "a case of a switch has no label");
        self.spend(pairs.len())?;

        let (mut arms, mut arm_of, mut cases) = (Vec::new(), FxHashMap::default(), Vec::new());
        for pair in pairs.chunks(width + 1).filter(|pair| pair[width] != default) {
            let value = pair[..width].iter().rfold(0, |value, &word| value << 32 | u64::from(word));
            let arm = *arm_of.entry(pair[width]).or_insert_with(|| {
                arms.push(pair[width]);
                arms.len() - 1
            });
            cases.push((value & ty.scalar.mask(), arm as u32));
        }
        let mut seen = FxHashSet::default();
        ensure!(cases.iter().all(|&(value, _)| seen.insert(value)), "a switch has the same case twice");
        if cases.is_empty() {
            return self.breakable(from, default, after);
        }
        arm_of.insert(default, arms.len());
        arms.push(default);

        let mut ends = self.fallen_into(&arms, &arm_of, after)?;
        ends.push(after);
        ends[1..].iter().rev().try_for_each(|&label| self.open(Some(label), None))?;
        let region = self.begin_switch(cases, selector);
        self.open(Some(ends[0]), Some(region))?;
        for label in arms {
            self.begin_arm(region);
            self.branch(from, label)?;
            self.end_arm();
        }
        for &label in &ends[..ends.len() - 1] {
            if self.close() {
                self.walk(label)?;
            }
        }
        Ok(self.close().then_some(after))
    }

    /// The cases that others fall into, each before the one that it falls into itself.
    fn fallen_into(&mut self, arms: &[u32], arm_of: &FxHashMap<u32, usize>, after: u32) -> Result<Vec<u32>> {
        let mut next: Vec<Option<usize>> = vec![None; arms.len()];
        let mut is_fallen_into = vec![false; arms.len()];
        let mut seen = FxHashSet::default();
        for (arm, &start) in arms.iter().enumerate() {
            // Nested constructs are stepped over where they can only end at their merge block.
            let mut pending = vec![start];
            while let Some(label) = pending.pop() {
                if label == after || self.is_jump(label) {
                    continue;
                }
                if let Some(&other) = arm_of.get(&label).filter(|&&other| other != arm) {
                    (next[arm], is_fallen_into[other]) = (Some(other), true);
                } else if seen.insert(label) {
                    self.spend(1)?;
                    self.successors(label, &mut pending)?;
                }
            }
        }
        let mut order = Vec::new();
        for first in (0..arms.len()).filter(|&arm| !is_fallen_into[arm]) {
            let mut arm = first;
            while let Some(following) = next[arm].take() {
                order.push(arms[following]);
                arm = following;
            }
        }
        Ok(order)
    }

    fn successors(&self, label: u32, pending: &mut Vec<u32>) -> Result<()> {
        let span = self.module.block(label)?;
        let last = self.module.instruction(span.terminator)?;
        let merge = (span.merge != 0).then(|| self.module.instruction(span.merge)).transpose()?;
        match (last.op, merge) {
            (_, Some(merge)) if merge.op == Op::LoopMerge || last.op == Op::Switch => pending.push(merge.word(0)?),
            (Op::Branch, _) => pending.push(last.word(0)?),
            (Op::BranchConditional, _) => pending.extend([last.word(1)?, last.word(2)?]),
            _ => {}
        }
        Ok(())
    }
}
