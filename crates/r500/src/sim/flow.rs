//! Which pixels of a quad are switched on, and where the quad goes next.

use prismc_ir::Stage;
use prismc_workload::RunError;

use super::{fault, out_of_turns};
use crate::isa::fragment::{Counting, Flow, FlowOp, JUMP_ALWAYS, JUMP_IF_FALSE, JUMP_IF_TRUE};
use crate::limits::{BRANCH_DEPTH, Needs};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Activity {
    #[default]
    Active,
    /// Switched off by a branch, with its counter.
    Branched(usize),
    /// Until the loop ends.
    Broken,
    /// Until the loop's next turn.
    Continued,
    /// It was not active when the innermost loop began.
    Outside,
}

#[derive(Default)]
pub(super) struct Control {
    pixels: [Activity; 4],
    /// For each open loop, the turns left and the pixels' activity before it.
    loops: Vec<(u8, [Activity; 4])>,
    /// The ALU result, which lasts until the next flow control.
    pub results: [Option<bool>; 4],
}

impl Control {
    pub fn is_active(&self, pixel: usize) -> bool {
        self.pixels[pixel] == Activity::Active
    }

    /// Whether every branch and loop has ended.
    pub fn is_closed(&self) -> bool {
        self.loops.is_empty() && self.pixels == [Activity::Active; 4]
    }

    /// Gives whether the quad jumps. `counts` is true of the pixels that are covered and not discarded.
    pub fn execute(&mut self, flow: &Flow, turns: u8, counts: [bool; 4]) -> Result<bool, RunError> {
        use Activity::*;
        if flow.is_else {
            self.replace(&[(Active, Branched(0)), (Branched(0), Active)]);
        }
        if flow.op == FlowOp::EndLoop {
            self.replace(&[(Continued, Active)]);
        }
        let wishes = self.wishes(flow)?;
        let takes_part = |pixel: &usize| counts[*pixel] || !flow.ignores_uncovered;
        let mut votes = (0..4).filter(takes_part).filter_map(|pixel| wishes[pixel]);
        let mut jumps = if flow.if_any { votes.any(|wish| wish) } else { votes.all(|wish| wish) };
        match (flow.op, self.loops.last_mut()) {
            (FlowOp::Jump, _) => {}
            (FlowOp::Loop, _) => {
                if self.loops.len() == Needs::limits(Stage::Fragment).loop_depth || turns == 0 {
                    return fault("a loop has no turns, or lies too deep");
                }
                // A skipped loop goes to its end, which closes it.
                self.loops.push((turns, self.pixels));
                self.pixels = self.pixels.map(|pixel| if pixel == Active { Active } else { Outside });
            }
            (_, None) => return fault("there is no open loop"),
            (FlowOp::EndLoop, Some((left, _))) => {
                *left -= 1;
                if *left == 0 && (0..4).any(|pixel| counts[pixel] && wishes[pixel] == Some(true)) {
                    return out_of_turns();
                }
                jumps &= *left > 0;
                if self.pixels.iter().any(|pixel| matches!(pixel, Branched(_))) {
                    return fault("a branch is open at the end of a loop");
                } else if !jumps {
                    self.close_loop();
                }
            }
            (FlowOp::Break | FlowOp::Continue, _) => {
                let left = if flow.op == FlowOp::Break { Broken } else { Continued };
                (0..4).filter(|&pixel| wishes[pixel] == Some(true)).for_each(|pixel| self.pixels[pixel] = left);
                jumps &= (0..4).filter(takes_part).all(|pixel| [left, Broken, Outside].contains(&self.pixels[pixel]));
                if jumps && flow.op == FlowOp::Break {
                    self.close_loop();
                    return Ok(true);
                }
            }
        }
        self.count(flow, jumps, wishes)?;
        Ok(jumps)
    }

    /// Whether each active pixel wants to jump.
    fn wishes(&mut self, flow: &Flow) -> Result<[Option<bool>; 4], RunError> {
        let (mut wishes, results) = ([None; 4], std::mem::take(&mut self.results));
        for pixel in (0..4).filter(|&pixel| self.is_active(pixel)) {
            wishes[pixel] = Some(match (flow.function, results[pixel]) {
                (0 | JUMP_ALWAYS, _) => flow.function != 0,
                (JUMP_IF_FALSE | JUMP_IF_TRUE, Some(result)) => result == (flow.function == JUMP_IF_TRUE),
                _ => return fault("the jump depends on a condition that has no value"),
            });
        }
        Ok(wishes)
    }

    fn count(&mut self, flow: &Flow, jumps: bool, wishes: [Option<bool>; 4]) -> Result<(), RunError> {
        use Activity::*;
        for (pixel, wish) in self.pixels.iter_mut().zip(wishes) {
            *pixel = match (flow.counting[usize::from(jumps)], *pixel) {
                (Counting::Decrement, Branched(depth)) => {
                    depth.checked_sub(flow.pop_count.into()).map_or(Active, Branched)
                }
                (Counting::Increment, Branched(depth)) if depth + 1 == BRANCH_DEPTH => {
                    return fault("branches lie too deep");
                }
                (Counting::Increment, Branched(depth)) => Branched(depth + 1),
                (Counting::Increment, Active) if wish != Some(jumps) => Branched(0),
                (_, same) => same,
            };
        }
        Ok(())
    }

    fn replace(&mut self, changes: &[(Activity, Activity)]) {
        self.pixels = self.pixels.map(|pixel| changes.iter().find(|it| it.0 == pixel).map_or(pixel, |it| it.1));
    }

    fn close_loop(&mut self) {
        self.pixels = self.loops.pop().expect("a loop is open").1;
    }
}
