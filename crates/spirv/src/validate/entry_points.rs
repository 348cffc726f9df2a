//! The interfaces and execution modes of entry points.

use prismc_ir::Stage;
use smallvec::SmallVec;
use spirv::{ExecutionMode, Op};

use super::Validator;
use crate::binary::Instruction;
use crate::error::{ensure, error};
use crate::{EntryPoint, Result};

impl Validator<'_> {
    pub(super) fn entry_point(&self, entry: &EntryPoint) -> Result<()> {
        let Some(stage) = entry.stage else { return Ok(()) };
        for &id in &entry.interface {
            let is_variable = self.module.declaration(id).is_none_or(|declared| declared.op == Op::Variable);
            ensure!(is_variable, "%{id} is in an entry point's interface, and is no variable");
        }
        let is_repeated = entry.interface.windows(2).any(|pair| pair[0] == pair[1]);
        ensure!(!is_repeated || self.module.minor_version() < 4, "an entry point's interface has a variable twice");
        let is_own = |inst: &&Instruction| {
            matches!(inst.op, Op::ExecutionMode | Op::ExecutionModeId) && inst.operands[0] == entry.function
        };
        let mut modes = SmallVec::<[ExecutionMode; 8]>::new();
        for inst in self.module.preamble.iter().filter(is_own) {
            let Some(mode) = ExecutionMode::from_u32(inst.operands[1]) else { continue };
            if !suits(mode, stage) {
                return Err(error!("{mode:?} is no mode of {stage} shaders").at(inst.at));
            }
            let size = &inst.operands[2..];
            let invocations = size.iter().try_fold(1u32, |product, &extent| product.checked_mul(extent));
            if mode == ExecutionMode::LocalSize && invocations.unwrap_or(0) == 0 {
                return Err(error!("{size:?} is not a valid workgroup size").at(inst.at));
            }
            modes.push(mode);
        }
        for (what, choices) in required_choices(stage) {
            let stated = modes.iter().filter(|mode| choices.contains(mode)).count();
            ensure!(stated == 1, "a {stage} shader must state its {what}, once");
        }
        Ok(())
    }
}

/// The groups of modes from each of which a stage needs one.
fn required_choices(stage: Stage) -> &'static [(&'static str, &'static [ExecutionMode])] {
    use ExecutionMode::*;
    match stage {
        Stage::Fragment => &[("origin", &[OriginUpperLeft, OriginLowerLeft])],
        Stage::Geometry => &[
            ("input", &[InputPoints, InputLines, InputLinesAdjacency, Triangles, InputTrianglesAdjacency]),
            ("output", &[OutputPoints, OutputLineStrip, OutputTriangleStrip]),
        ],
        _ => &[],
    }
}

fn suits(mode: ExecutionMode, stage: Stage) -> bool {
    use ExecutionMode::*;
    let is_tessellation = matches!(stage, Stage::TessControl | Stage::TessEvaluation);
    match mode {
        OriginUpperLeft | OriginLowerLeft | PixelCenterInteger | EarlyFragmentTests | DepthReplacing | DepthGreater
        | DepthLess | DepthUnchanged => stage == Stage::Fragment,
        LocalSize | LocalSizeId => matches!(stage, Stage::Compute | Stage::Task | Stage::Mesh),
        Invocations
        | InputPoints
        | InputLines
        | InputLinesAdjacency
        | InputTrianglesAdjacency
        | OutputLineStrip
        | OutputTriangleStrip => stage == Stage::Geometry,
        SpacingEqual
        | SpacingFractionalEven
        | SpacingFractionalOdd
        | VertexOrderCw
        | VertexOrderCcw
        | PointMode
        | Quads
        | Isolines => is_tessellation,
        Triangles => is_tessellation || stage == Stage::Geometry,
        OutputVertices => is_tessellation || matches!(stage, Stage::Geometry | Stage::Mesh),
        OutputPoints => matches!(stage, Stage::Geometry | Stage::Mesh),
        _ => true,
    }
}
