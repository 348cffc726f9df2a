//! The blocks and phis of regions, for a machine whose registers are all the lanes' own. The paths of one lane then
//! serve as both graphs. The block in which lanes meet comes after all that leads to it, also at the end of a turn.

use prismc_ir::{Function, IdVec, Op as IrOp, RegionId};
use smallvec::SmallVec;

use crate::{BlockId, Builder, InstId, Operand, RegClass};

/// The blocks that go to one place, each with the operands that it takes there.
type Arrivals = Vec<(BlockId, Vec<Operand>)>;

pub struct Flow {
    exits: IdVec<RegionId, Arrivals>,
    continues: IdVec<RegionId, Arrivals>,
    /// The blocks whose lanes have nothing left to do.
    pub finished: Vec<BlockId>,
    loop_depth: u32,
    /// The class of a phi of so many units.
    class: fn(u8) -> RegClass,
}

/// A loop that is being selected.
pub struct Turns {
    header: BlockId,
    phis: Vec<InstId>,
    /// What each turn starts with.
    pub params: Vec<Operand>,
}

impl Flow {
    pub fn new(func: &Function, class: fn(u8) -> RegClass) -> Self {
        let none = || IdVec::filled(func.regions.len(), Arrivals::new());
        Self { exits: none(), continues: none(), finished: Vec::new(), loop_depth: 0, class }
    }

    /// Starts a block that has its edges already.
    pub fn start<Op: Copy>(&self, out: &mut Builder<Op>, block: BlockId) {
        out.start_block(block, self.loop_depth);
    }

    pub fn start_after<Op: Copy>(&self, out: &mut Builder<Op>, preds: impl IntoIterator<Item = BlockId>) -> BlockId {
        let block = out.new_block();
        preds.into_iter().for_each(|from| out.uniform_edge(from, block));
        self.start(out, block);
        block
    }

    /// Ends a block with an `Exit` or a `Continue`.
    pub fn jump(&mut self, from: BlockId, jump: IrOp, operands: Vec<Operand>) {
        match jump {
            IrOp::Exit(region) => self.exits[region].push((from, operands)),
            IrOp::Continue(region) => self.continues[region].push((from, operands)),
            _ => {}
        }
    }

    /// Starts the block after a region and gives its results, if any lane gets there.
    pub fn end_region<Op: Copy>(&mut self, out: &mut Builder<Op>, region: RegionId) -> Option<Vec<Operand>> {
        let exits = std::mem::take(&mut self.exits[region]);
        self.meet(out, exits)
    }

    pub fn begin_loop<Op: Copy>(&mut self, out: &mut Builder<Op>, first: &[Operand]) -> Turns {
        self.loop_depth += 1;
        let header = self.start_after(out, [out.block]);
        let phis = first.iter().map(|&operand| out.phi((self.class)(operand.size()), &[operand]));
        let (params, phis) = phis.map(|(param, phi)| (Operand::from(param), phi)).unzip();
        Turns { header, phis, params }
    }

    /// Adds the block that ends each turn and gives it, if any lane gets there.
    pub fn end_loop<Op: Copy>(&mut self, out: &mut Builder<Op>, region: RegionId, turns: Turns) -> Option<BlockId> {
        let continues = std::mem::take(&mut self.continues[region]);
        let next = self.meet(out, continues);
        self.loop_depth -= 1;
        for (phi, next) in turns.phis.into_iter().zip(next?) {
            out.func.set_operands(phi, &[out.func.operands(phi)[0], next]);
        }
        out.uniform_edge(out.block, turns.header);
        Some(out.block)
    }

    /// Starts the block in which the [finished](Self::finished) lanes join those that have these outputs.
    pub fn end_shader<Op: Copy>(&mut self, out: &mut Builder<Op>, outputs: Vec<Operand>) -> Vec<Operand> {
        let nothing = Vec::from_iter(outputs.iter().map(|output| Operand::undef(output.size())));
        let mut arrivals = Vec::from_iter(self.finished.drain(..).map(|block| (block, nothing.clone())));
        arrivals.push((out.block, outputs));
        self.meet(out, arrivals).unwrap_or_default()
    }

    fn meet<Op: Copy>(&self, out: &mut Builder<Op>, arrivals: Arrivals) -> Option<Vec<Operand>> {
        let count = arrivals.first()?.1.len();
        self.start_after(out, arrivals.iter().map(|arrival| arrival.0));
        let merged = |index: usize| {
            let operands: SmallVec<[Operand; 4]> = arrivals.iter().map(|arrival| arrival.1[index]).collect();
            match operands[0] {
                first if operands.iter().all(|&other| other == first) => first,
                first => out.phi((self.class)(first.size()), &operands).0.into(),
            }
        };
        Some((0..count).map(merged).collect())
    }
}
