//! Where the elements of operands may lie.

use crate::Gpu;
use crate::isa::{Arf, Fault, Inst, Op, Operand, Place, Type};

/// An operand, measured in bytes.
struct Laid {
    /// From the start of its register. Zero if it is indirect.
    start: u32,
    size: u32,
    /// Between neighbouring lanes, if that is even.
    step: Option<u32>,
}

impl Laid {
    fn new(gpu: Gpu, operand: &Operand, lanes: u8) -> Self {
        let start = match operand.place {
            Place::Grf(address) => u32::from(address) % gpu.register_bytes(),
            Place::Arf { byte, .. } => byte.into(),
            _ => 0,
        };
        let size = operand.ty.bytes();
        Self { start, size, step: operand.region.stride(lanes).map(|stride| u32::from(stride) * size) }
    }
}

pub(super) fn check(gpu: Gpu, inst: &Inst) -> Result<(), Fault> {
    let dst = Laid::new(gpu, &inst.dst, inst.lanes);
    for operand in inst.sources().iter().chain([&inst.dst]) {
        let start = Laid::new(gpu, operand, inst.lanes).start;
        require!(start.is_multiple_of(operand.ty.bytes()), "an operand is not aligned to its type");
        let fits = start + operand.span(inst.lanes) <= 2 * gpu.register_bytes();
        require!(fits || !matches!(operand.place, Place::Grf(_)), "an operand spans more than two registers");
    }
    if inst.lanes > 1 {
        destination(gpu, inst, &dst)?;
    }
    for (index, source) in inst.sources().iter().enumerate() {
        if source.ty.is_vector() {
            let is_packed = inst.lanes == 1 || dst.step == Some(source.ty.bytes());
            require!(
                is_packed && dst.start.is_multiple_of(16),
                "a vector immediate needs a destination like its elements"
            );
        }
        if !source.is_immediate() {
            shape(gpu, inst, index)?;
            lane_positions(gpu, inst, source, &dst)?;
        }
    }
    Ok(())
}

fn destination(gpu: Gpu, inst: &Inst, dst: &Laid) -> Result<(), Fault> {
    let (sources, step) = (inst.sources(), dst.step.unwrap_or(0));
    let first = &sources[0];
    let copies_bytes =
        inst.op == Op::Mov && first.ty.bytes() == 1 && dst.size == 1 && !(inst.saturate || first.negate || first.abs);
    let mixes_floats = inst.dst.ty == Type::Hf && sources.iter().any(|source| source.ty == Type::F);
    let execution = inst.execution_bytes();
    if mixes_floats && step == 2 {
        require!(dst.start.is_multiple_of(16), "packed halves from floats must be aligned to 16 bytes");
    } else if execution > dst.size && !copies_bytes {
        require!(step == execution, "a narrow destination must have the stride of the execution type");
        let is_aligned = dst.start % execution <= u32::from(dst.size == 1) || mixes_floats;
        require!(is_aligned, "a narrow destination must have the alignment of the execution type");
    }
    require!(
        u32::from(inst.lanes) * execution <= 2 * gpu.register_bytes(),
        "it works on more than two registers' worth"
    );
    if matches!(inst.op, Op::Math(_)) && dst.start + inst.dst.span(inst.lanes) > gpu.register_bytes() {
        let lower = (gpu.register_bytes() - dst.start).div_ceil(step.max(1));
        require!(2 * lower == inst.lanes.into(), "`math` must write as many lanes to each of two registers");
    }
    Ok(())
}

/// The three numbers of a source's region.
fn shape(gpu: Gpu, inst: &Inst, index: usize) -> Result<(), Fault> {
    let (source, region) = (&inst.src[index], inst.src[index].region);
    require!(index == 0 || !source.is_indirect(), "only the first source can be indirect");
    if let Place::IndirectRows { word, .. } = source.place {
        require!(!source.ty.is_float() && source.ty.bytes() < 8, "only integers of up to 32 bits can be gathered");
        require!(word + inst.lanes / region.width <= 16, "it has more rows than there are addresses");
        return Ok(());
    }
    if inst.op.sources() == 3 {
        return Ok(());
    }
    require!(region.width <= inst.lanes, "a region is wider than the instruction");
    require!(region.width > 1 || region.horizontal == 0, "a region one element wide has a horizontal stride");
    require!(region.width == 1 || region.vertical + region.horizontal > 0, "a scalar's region is wider than one");
    let is_one_row = region.width == inst.lanes && region.horizontal > 0;
    require!(!is_one_row || region.vertical == region.width * region.horizontal, "a single row's strides disagree");
    if let (Place::Grf(address), 2..) = (source.place, region.width) {
        let register =
            |lane: u8| (u32::from(address) + region.element(lane.into()) * source.ty.bytes()) / gpu.register_bytes();
        let mut rows = (0..inst.lanes).step_by(region.width.into());
        require!(
            rows.all(|lane| register(lane) == register(lane + region.width - 1)),
            "a row crosses into another register"
        );
    }
    Ok(())
}

/// The float and long pipes cannot move data between lanes of a register. Nor can Xe2 for sparse narrow integers.
fn lane_positions(gpu: Gpu, inst: &Inst, source: &Operand, dst: &Laid) -> Result<(), Fault> {
    let laid = Laid::new(gpu, source, inst.lanes);
    let is_direct = matches!(source.place, Place::Grf(_) | Place::Arf { .. });
    let is_free = inst.lanes == 1 || laid.step == Some(0) || !is_direct;
    if inst.dst.ty.is_float() || dst.size == 8 || inst.execution_bytes() == 8 {
        let is_special = |it: &Operand| matches!(it.place, Place::Arf { kind, .. } if kind != Arf::Accumulator);
        require!(
            !is_special(source) && !is_special(&inst.dst),
            "floats and 64 bits are not for architecture registers"
        );
        let keeps_positions = laid.step == dst.step && laid.start == dst.start;
        require!(is_free || keeps_positions, "a source of floats or 64 bits must lie as the destination does");
    } else if let (Gpu::Xe2, Some(dst_step @ 1..4), Some(step @ 4..), false) = (gpu, dst.step, laid.step, is_free) {
        let period = gpu.register_bytes() * dst_step / step;
        let matches = period > 0 && dst.start % period / dst_step == laid.start / step;
        require!(laid.size >= 4 || matches, "a sparse narrow source must start at the destination's lane");
    }
    Ok(())
}
