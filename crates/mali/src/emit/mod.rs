//! Everything after register allocation: from instructions with registers to bytes.
//!
//! | Step | What it does |
//! |---|---|
//! | `branches` | threads jumps, merges blocks, and gives each conditional branch a side to fall through to |
//! | `barycentrics` | lets a load of a varying use the position that the one before it computed |
//! | `helpers` | says which lookups helper lanes skip, and where those lanes end |
//! | `bifrost` | packs tuples and clauses, and assembles them |
//! | `valhall` | finds room for flow control, marks last uses, and assembles |
//! | `scoreboard` | gives messages their slots, and waits for them |

mod barycentrics;
mod bifrost;
mod branches;
mod code;
mod effects;
mod helpers;
mod print;
mod scoreboard;
mod steps;
mod valhall;

pub use code::{Block, Code, Exit};

use prismc_ir::Stage;
use prismc_machine::target::{CodeSettings, TargetError};

use crate::Gpu;
use crate::isa::{Architecture, Name};
use scoreboard::Overlap;

const SIMPLIFY_BRANCHES: &str = "simplify-branches";
const REUSE_BARYCENTRICS: &str = "reuse-barycentrics";
const SKIP_HELPERS: &str = "skip-helpers";
const END_HELPERS: &str = "end-helpers";
const PACK_CLAUSES: &str = "pack-clauses";
const SCOREBOARD: &str = "scoreboard";
const MERGE_FLOW: &str = "merge-flow";
const MARK_LAST_USES: &str = "mark-last-uses";

/// The steps that can be turned off, with what each does.
pub const PASSES: &[(&str, &str)] = &[
    (SIMPLIFY_BRANCHES, "Thread jumps, and drop empty blocks"),
    (REUSE_BARYCENTRICS, "Interpolate varyings at the position that an earlier load computed (Valhall)"),
    (SKIP_HELPERS, "Let helper lanes skip the lookups that no derivative needs"),
    (PACK_CLAUSES, "Pair instructions into tuples, and tuples into clauses (Bifrost)"),
    (SCOREBOARD, "Wait for a message only when something depends on it"),
    (MERGE_FLOW, "Move instructions and waits so that flow control needs no NOP (Valhall)"),
    (END_HELPERS, "End helper lanes after the last derivative"),
    (MARK_LAST_USES, "Mark the last read of each register (Valhall)"),
];

/// One program.
#[derive(Clone, Debug, Default)]
pub struct Assembled {
    /// With the padding that the hardware may read ahead into.
    pub bytes: Vec<u8>,
    /// The `origin` of each instruction, in the order of decoding.
    pub origins: Vec<u32>,
}

pub fn emit(mut code: Code, gpu: &Gpu, settings: &CodeSettings) -> Result<Assembled, TargetError> {
    let count = code.blocks.len();
    if count == 0 || code.blocks.iter().flat_map(|block| block.exit.successors()).any(|target| target >= count) {
        return Err(TargetError::Internal("control goes to a block that is not there".into()));
    }
    let (architecture, is_fragment) = (gpu.architecture(), code.stage == Stage::Fragment);
    let has_fences = remove_fences(&mut code.blocks);
    let overlap = match settings.runs(SCOREBOARD) {
        false => Overlap::Nothing,
        true if has_fences => Overlap::AllButLoads,
        true => Overlap::BufferLoads,
    };
    type Pass = fn(&mut Vec<Block>);
    let passes: [(&str, bool, Pass); _] = [
        (SIMPLIFY_BRANCHES, true, branches::simplify),
        (REUSE_BARYCENTRICS, is_fragment && architecture == Architecture::Valhall, |it| barycentrics::reuse(it)),
        (SKIP_HELPERS, is_fragment, |it| helpers::skip_lookups(it)),
    ];
    for (name, applies, pass) in passes {
        if applies && settings.runs(name) {
            pass(&mut code.blocks);
            settings.observe(name, &print::Blocks(&code.blocks, architecture));
        }
    }
    branches::add_fall_throughs(&mut code.blocks);
    match architecture {
        Architecture::Bifrost => bifrost::emit(code, gpu, overlap, settings),
        Architecture::Valhall => valhall::emit(code, overlap, settings),
    }
}

/// Says whether there were any.
fn remove_fences(blocks: &mut [Block]) -> bool {
    blocks.iter_mut().fold(false, |found, block| {
        let before = block.insts.len();
        block.insts.retain(|inst| inst.name() != Name::Nop);
        found || block.insts.len() < before
    })
}
