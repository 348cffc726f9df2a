//! The allocated code as the compiler knew it. Bytes do not show which way single lanes go, nor which instructions are
//! copies and spills, so only this tells exactly what a register holds and for how long.

use std::ops::Range;

use crate::anatomy::Units;
use crate::{Function, Graph, Kind, Operand, Reg, Registers};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Trace {
    pub steps: Vec<Step>,
    pub blocks: Vec<TracedBlock>,
    /// The units that are live along [`Graph::Lane`]. The others follow [`Graph::Wave`].
    pub lane_units: Vec<Range<usize>>,
}

/// One machine instruction.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Step {
    /// The source position.
    pub position: u32,
    pub reads: Units,
    pub writes: Units,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    #[default]
    Computes,
    /// Each unit that it writes gets the one that it reads, in order.
    Copies,
    /// Moves a value out of its register file, or back.
    Spills,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TracedBlock {
    pub steps: Range<usize>,
    /// By [`Graph`].
    pub successors: [Vec<usize>; 2],
}

fn units(operands: &[Operand]) -> Units {
    let each = |operand: &Operand| {
        let size = u16::from(operand.size());
        operand.reg().into_iter().flat_map(move |first| (0..size).map(move |unit| first.offset(unit)))
    };
    operands.iter().flat_map(each).filter(|&unit| unit < Reg::FIRST_RESERVED).collect()
}

impl Trace {
    /// Records an allocated function. Each instruction's position becomes its step's index plus one, which the back end
    /// carries to the bytes as it would a source position.
    pub fn record<Op: Copy>(func: &mut Function<Op>, registers: &Registers) -> Self {
        let mut trace = Self::default();
        for id in func.block_ids() {
            let start = trace.steps.len();
            for inst in func[id].insts.clone() {
                let (mut reads, writes) = (units(func.operands(inst)), units(func.results(inst)));
                let role = match func[inst].kind {
                    Kind::Copy if reads.len() == writes.len() => Role::Copies,
                    Kind::Swap => {
                        reads.rotate_left(writes.len() / 2);
                        Role::Copies
                    }
                    Kind::Spill { .. } | Kind::Reload { .. } => Role::Spills,
                    _ => Role::Computes,
                };
                trace.steps.push(Step { position: func[inst].position, reads, writes, role });
                func[inst].position = trace.steps.len() as u32;
            }
            // Lanes wait while the wave passes through a block that none of them enters, and keep their registers.
            let has_lanes = id.0 == 0 || !func[id].preds(Graph::Lane).is_empty();
            let graphs = [if has_lanes { Graph::Lane } else { Graph::Wave }, Graph::Wave];
            let successors = graphs.map(|graph| func[id].succs(graph).iter().map(|next| next.index()).collect());
            trace.blocks.push(TracedBlock { steps: start..trace.steps.len(), successors });
        }
        let lane_files = registers.files.iter().filter(|file| file.graph == Graph::Lane);
        trace.lane_units =
            lane_files.map(|file| file.first.index()..file.first.offset(file.capacity()).index()).collect();
        trace
    }
}
