//! How many lanes a thread gets.

use prismc_ir::{Alu, Builtin, Function, IdVec, ImageArg, Op, RegionKind, Shader, Slot, Space, Stage};
use prismc_machine::target::TargetError;
use smallvec::SmallVec;

use crate::Gpu;
use crate::abi::ComputeAbi;

// For 16 lanes, rounded from Mesa's cost model: a lookup, an operation's result, its issue, and the write of a colour.
const SAMPLER_CYCLES: u32 = 780;
const RESULT_CYCLES: u32 = 16;
const ISSUE_CYCLES: u32 = 2;
const TARGET_CYCLES: u32 = 900;
// These two are fitted to the widths that Mesa chooses on DG2.
const CYCLES_HIDDEN_BY_SOURCE: u32 = 14;
const CYCLES_SAVED_BY_DISCARD: u32 = 300;

/// The width to lower a shader for. Unless the results depend on it, or it is `wanted`, the code may get another.
pub fn subgroup_size(shader: &Shader, gpu: Gpu, wanted: Option<u32>) -> Result<u32, TargetError> {
    let (stage, invocations) = (shader.stage, shader.invocations());
    if stage == Stage::Compute && invocations > ComputeAbi::MOST_INVOCATIONS {
        return Err(TargetError::unsupported(format!("a workgroup of {invocations} invocations")));
    }
    match wanted {
        Some(width) if possible(shader, gpu).any(|possible| possible == width) => Ok(width),
        Some(width) => Err(TargetError::unsupported(format!("a subgroup size of {width} in the {stage} stage"))),
        None => {
            // Before the pressure is known, 16 lanes are the safe choice.
            let is_safe = |&width: &u32| width <= 16 || stage == Stage::Compute;
            Ok(worthwhile(shader, gpu).into_iter().find(is_safe).unwrap_or(gpu.native_width()))
        }
    }
}

/// Whether the output at location 1 is the second source of dual-source blending.
pub(crate) fn has_second_colour(shader: &Shader) -> bool {
    shader.vars.iter().any(|variable| variable.space == Space::Output && variable.io.index == 1)
}

/// Narrowest first.
fn possible(shader: &Shader, gpu: Gpu) -> impl Iterator<Item = u32> {
    let writes_stencil = shader.vars.iter().any(|variable| variable.io.builtin == Some(Builtin::FragStencilRef));
    gpu.widths().iter().copied().filter(move |&width| match shader.stage {
        Stage::Vertex => width == gpu.native_width(),
        // Only the narrowest write to a render target can carry a stencil reference or a second colour.
        Stage::Fragment if writes_stencil || has_second_colour(shader) => width == gpu.native_width(),
        _ => true,
    })
}

/// The widths that gain something if the registers suffice, widest first.
pub(super) fn worthwhile(shader: &Shader, gpu: Gpu) -> SmallVec<[u32; 3]> {
    let gains = |width: u32| match shader.stage {
        // A workgroup must fill more than half of a thread, and on DG2 32 lanes take two instructions for one.
        Stage::Compute => width <= 2 * gpu.native_width() && shader.invocations() > width / 2,
        _ => width < 32 || gains_from_32_pixels(shader, gpu),
    };
    let widths = possible(shader, gpu).enumerate().filter(|&(index, width)| index == 0 || gains(width));
    let mut widths: SmallVec<_> = widths.map(|(_, width)| width).collect();
    widths.reverse();
    widths
}

/// Whether a thread of 16 pixels takes longer than its colours take to leave. A wider one then hides more of its waits.
fn gains_from_32_pixels(shader: &Shader, gpu: Gpu) -> bool {
    let work = PixelWork::of(&shader.func);
    let targets = work.targets.count_ones().max(1);
    work.loops
        || match gpu {
            // It issues everything twice, so only waits that 16 lanes cannot fill themselves are a gain. Threads run in
            // pairs, so 64 pixels must be discarded before any can stop.
            Gpu::Dg2 => {
                let spared =
                    CYCLES_HIDDEN_BY_SOURCE * work.sources + CYCLES_SAVED_BY_DISCARD * u32::from(work.discards);
                work.sampling + RESULT_CYCLES * work.chain + ISSUE_CYCLES * work.operations > TARGET_CYCLES + spared
            }
            Gpu::Xe2 => work.sampling + RESULT_CYCLES * work.operations > TARGET_CYCLES * (targets + 1) / 2,
        }
}

/// What a fragment shader does, roughly.
#[derive(Default)]
struct PixelWork {
    /// The cycles of the longest chain of lookups.
    sampling: u32,
    /// The operations in the longest chain, and all of them.
    chain: u32,
    operations: u32,
    /// Inputs and lookups, which start chains that can overlap.
    sources: u32,
    /// One bit for each location that is written.
    targets: u128,
    discards: bool,
    loops: bool,
}

impl PixelWork {
    fn of(func: &Function) -> Self {
        let (mut work, mut before) = (Self::default(), IdVec::filled(func.insts.len(), [0u32; 2]));
        func.walk(Function::BODY, &mut |value| {
            let (sampling, operations) = match func[value].op {
                // Fetching a sample first fetches where it is.
                Op::Image(op) => (SAMPLER_CYCLES << u32::from(op.args.has(ImageArg::Sample)), 0),
                Op::Alu(Alu::FNeg | Alu::FAbs | Alu::FSat | Alu::Bitcast) => (0, 0),
                Op::Alu(alu) => (0, 1 + u32::from(alu.is_approximate())),
                Op::Input(..) => (0, 2),
                _ => (0, 0),
            };
            match func[value].op {
                Op::Image(_) | Op::Input(..) => work.sources += 1,
                Op::Region(region) => work.loops |= func.regions[region].kind == RegionKind::Loop,
                Op::Output(Slot::Location(location, _)) => work.targets |= 1 << location,
                Op::Discard | Op::Demote => work.discards = true,
                _ => {}
            }
            let longest = |kind: usize| func.args(value).iter().map(|&arg| before[arg][kind]).max().unwrap_or(0);
            before[value] = [longest(0).saturating_add(sampling).min(1 << 20), longest(1) + operations];
            (work.sampling, work.chain) = (work.sampling.max(before[value][0]), work.chain.max(before[value][1]));
            work.operations += operations;
        });
        work
    }
}
