//! Another compiler's code, with as much of its metadata as the bytes give.

use prismc_ir::Stage;
use prismc_machine::anatomy::Anatomy;
use prismc_machine::target::{Measurable, TargetError};

use super::{Measured, program_names};
use crate::Gpu;
use crate::isa::{Access, Architecture, Inst, Message, Name, Op, Program, Source};

pub(crate) struct Foreign {
    stage: Stage,
    /// There is at least one.
    programs: Vec<Measured<'static>>,
}

fn has(program: &Program, test: impl Fn(&Op) -> bool) -> bool {
    program.insts.iter().any(|decoded| test(&decoded.inst.op))
}

fn has_end(program: &Program) -> bool {
    program.steps.iter().any(|step| step.control.ends)
}

/// Each program with its offset. What follows the padding of one is another if it decodes and has an end, and is
/// otherwise constant data.
pub(super) fn find_programs(architecture: Architecture, code: &[u8]) -> Result<Vec<(usize, Program)>, TargetError> {
    let mut found = vec![(0, architecture.decode(code)?)];
    loop {
        let (start, last) = &found[found.len() - 1];
        let end = start + last.size as usize;
        let Some(zeros) = code[end..].iter().position(|&byte| byte != 0) else { return Ok(found) };
        let next = end + zeros / 8 * 8;
        match architecture.decode(&code[next..]) {
            Ok(program) if has_end(last) && has_end(&program) => found.push((next, program)),
            _ => return Ok(found),
        }
    }
}

/// Valhall marks the stores of a position and a point size as a stream for the tiler.
fn stores_position(op: &Op) -> bool {
    op.name() == Name::Store && op.get::<Access>() == Access::Internal
}

fn stage(program: &Program) -> Stage {
    use Name::*;
    let is_for_pixels = |op: &Op| {
        matches!(op.name().message(), Some(Message::Varying | Message::VaryingTexture | Message::Tile))
            || matches!(op.name(), Blend | DepthStencil | AlphaTest)
    };
    // Bifrost reads texel buffers as attributes too, with a constant for the instance.
    let is_per_vertex = |inst: &Inst| {
        matches!(inst.name(), LoadAttribute | LoadAttributeImm | AttributeAddress | AttributeAddressImm)
            && !matches!(inst.sources[1], Source::Constant(_))
    };
    // There, only a position has an address that no instruction computed.
    let stores_at_given_address = has(program, |op| op.name() == StoreConverted)
        && !has(program, |op| op.name().message() == Some(Message::Attribute));
    if has(program, is_for_pixels) {
        Stage::Fragment
    } else if has(program, stores_position)
        || stores_at_given_address
        || program.insts.iter().any(|it| is_per_vertex(&it.inst))
    {
        Stage::Vertex
    } else {
        Stage::Compute
    }
}

impl Foreign {
    pub fn new(code: &[u8], gpu: &'static Gpu) -> Result<Self, TargetError> {
        let mut found = find_programs(gpu.architecture(), code)?;
        if !has_end(&found[0].1) {
            return Err(TargetError::BadCode("the code has no instruction that ends it".to_owned()));
        }
        let stage = if found.len() > 1 { Stage::Vertex } else { stage(&found[0].1) };
        // Mesa adds a copy of the position program that leaves out the point size, and does not report it.
        found.retain(|(offset, program)| *offset == 0 || !has(program, stores_position));
        if found.len() > 2 {
            return Err(TargetError::BadCode(format!(
                "the code has {} programs, and a shader has two at most",
                found.len()
            )));
        }
        Ok(Self { stage, programs: found.into_iter().map(|(_, program)| Measured::foreign(gpu, program)).collect() })
    }
}

impl Measurable for Foreign {
    fn stage(&self) -> Stage {
        self.stage
    }

    fn subgroup_size(&self) -> u32 {
        self.programs[0].gpu.subgroup_size()
    }

    fn programs(&self) -> Vec<&'static str> {
        program_names(self.stage, self.programs.len())
    }

    fn statistics(&self, program: usize) -> Result<Vec<(&'static str, f64)>, TargetError> {
        Ok(self.programs[program].statistics())
    }

    fn anatomy(&self, program: usize) -> Result<Anatomy, TargetError> {
        self.programs[program].anatomy()
    }
}
