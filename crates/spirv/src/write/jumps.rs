//! Decides how each region is left from blocks nested in it.
//!
//! SPIR-V can leave a selection only at the end of an arm. From further inside it can return, break the innermost
//! loop or switch, or go to the innermost loop's continue target. So an `if` or `scope` that is left from further
//! inside becomes one of those.

use prismc_ir::{Block, Function, IdVec, Op, RegionId, RegionKind, Value};

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Plan {
    /// Nothing happens between the region's end and the function's.
    pub returns: bool,
    /// A block other than its own arms leaves it.
    left_early: bool,
    continues: u32,
    /// For a loop: the index in its body of the region whose end serves as the continue target.
    pub latch: Option<usize>,
    /// It is such a region.
    pub is_latch: bool,
}

impl Plan {
    /// Whether an `if` or `scope` needs something around it to break out of.
    pub fn needs_exit(&self) -> bool {
        self.left_early && !self.returns
    }
}

pub(super) fn plan(func: &Function) -> IdVec<RegionId, Plan> {
    let mut plans = IdVec::filled(func.regions.len(), Plan::default());
    survey(func, Function::BODY, None, &mut plans);
    plans
}

fn survey(func: &Function, block: Block, parent: Option<RegionId>, plans: &mut IdVec<RegionId, Plan>) {
    let values = &func.blocks[block];
    for (index, &value) in values.iter().enumerate() {
        match func[value].op {
            Op::Region(region) => {
                plans[region].returns = match func[values[index + 1]].op {
                    Op::Return => true,
                    Op::Exit(outer) => plans[outer].returns,
                    _ => false,
                };
                for &arm in &func.regions[region].arms {
                    survey(func, arm, Some(region), plans);
                }
                if func.regions[region].kind == RegionKind::Loop {
                    choose_latch(func, region, plans);
                }
            }
            Op::Exit(region) => plans[region].left_early |= parent != Some(region),
            Op::Continue(region) => plans[region].continues += 1,
            _ => {}
        }
    }
}

/// This is how a `continue` in a `for` loop comes back: the code after the last region is the continue construct,
/// which must run straight to the loop's only back edge.
fn choose_latch(func: &Function, region: RegionId, plans: &mut IdVec<RegionId, Plan>) {
    let body = func.regions[region].arms[0];
    let branches = |&value: &Value| matches!(func[value].op, Op::Region(_) | Op::Discard | Op::Demote);
    if plans[region].continues == 1
        && func[func.terminator(body)].op == Op::Continue(region)
        && let Some(index) = func.blocks[body].iter().rposition(branches)
        && let Op::Region(last) = func[func.blocks[body][index]].op
        && matches!(func.regions[last].kind, RegionKind::If | RegionKind::Scope)
        && plans[last].needs_exit()
    {
        (plans[region].latch, plans[last].is_latch) = (Some(index), true);
    }
}
