//! The loops of a function, as ranges of its layout.

use crate::{Function, Graph};
use std::ops::Range;

/// The blocks from a loop's header to its last latch.
pub(super) struct Loop {
    pub blocks: Range<usize>,
    /// The index of the loop around it.
    pub parent: Option<usize>,
}

/// Finds the loops of both graphs, each before those inside it, and the innermost loop of each block.
pub(super) fn find_loops<Op: Copy>(func: &Function<Op>) -> (Vec<Loop>, Vec<Option<usize>>) {
    let (mut loops, mut innermost, mut current) = (Vec::<Loop>::new(), Vec::new(), None::<usize>);
    for block in func.block_ids() {
        while let Some(ended) = current.filter(|&index| loops[index].blocks.end <= block.index()) {
            current = loops[ended].parent;
        }
        let preds = Graph::BOTH.iter().flat_map(|&graph| func[block].preds(graph));
        if let Some(latch) = preds.max().filter(|&&latch| latch >= block) {
            loops.push(Loop { blocks: block.index()..latch.index() + 1, parent: current });
            current = Some(loops.len() - 1);
        }
        innermost.push(current);
    }
    (loops, innermost)
}
