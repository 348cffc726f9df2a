//! From lowered IR to bytes: the split into two programs, and for each of them [selection](crate::select), scheduling
//! and allocation in `prismc_machine`, and [`emit`](crate::emit).

pub(crate) mod description;
pub(crate) mod given;
pub(crate) mod uniforms;

use prismc_ir::{Alu, Function, Op, Shader, Value};
use prismc_machine::select::{Result, unsupported};
use prismc_machine::target::{CodeSettings, PRESET_PHIS, SCHEDULE};
use prismc_machine::trace::Trace;
use prismc_machine::{self as machine, Machine, remove_dead_code};
use prismc_opt::preamble::{self, CostModel};

use crate::abi::{Binary, Metadata, Record, StageAbi};
use crate::emit::{self, Assembled, Frame};
use crate::lower::OPTIONS;
use crate::select::{self, Interface};
use description::{Agx, Operation};

pub const OFFSET_BASES: &str = "offset-bases";
const PROMOTE_CONSTANTS: &str = "promote-constants";
pub const SKIP_IDLE_CODE: &str = "skip-idle-code";
pub const CACHE_HINTS: &str = "cache-hints";

/// The steps that can be turned off, with what each does.
pub const PASSES: &[(&str, &str)] = &[
    preamble::PASS,
    (OFFSET_BASES, "Has the preamble add constant offsets to the addresses of buffers"),
    (PROMOTE_CONSTANTS, "Keeps constants that are too large for an immediate in uniform registers"),
    PRESET_PHIS,
    SCHEDULE,
    (SKIP_IDLE_CODE, "Jumps over costly code when no lane is active"),
    (CACHE_HINTS, "Tells the register cache which values are read again soon, and which never"),
];

pub fn compile(shader: &Shader, settings: &CodeSettings) -> Result<Binary> {
    compile_hoisting(shader, settings, settings.runs(preamble::PASS.0))
}

/// Unless it `hoists`, the preamble computes nothing for the IR, and only reads descriptors.
fn compile_hoisting(shader: &Shader, settings: &CodeSettings, hoists: bool) -> Result<Binary> {
    let mut interface = Interface::new(shader, settings)?;
    let model = CostModel { bytes: 2 * u32::from(interface.room_for_kept()), unit_bytes: 2, cost };
    let split = hoists.then(|| preamble::split(shader, &OPTIONS, &model, settings.remarks)).flatten();
    if let Some(split) = &split {
        settings.observe(preamble::PASS.0, split);
        interface.keep(&split.kept, &model);
    }
    let main = select::main(split.as_ref().map_or(shader, |split| &split.main), &mut interface)?;
    let preamble = select::preamble(shader, split.as_ref().map(|split| &split.preamble), &mut interface)?;
    interface.uniforms.place_kept(interface.kept_halves);

    let local_bytes = interface.variables.local_bytes as u32;
    let per_sample = matches!(&interface.stage, StageAbi::Fragment(fragment) if fragment.per_sample);
    let holds_samples = per_sample || interface.keeps_samples;
    let frame = Frame { stage: Some(shader.stage), per_sample, holds_samples, local_bytes };
    let (main, trace) = finish(main, frame, &Agx::new(shader.invocations()), &mut interface, settings)?;
    let frame = Frame { stage: None, per_sample: false, holds_samples: false, local_bytes: 0 };
    let quiet = CodeSettings { after_pass: None, ..*settings };
    let preamble = preamble.map(|func| finish(func, frame, &Agx::new(1), &mut interface, &quiet)).transpose()?;
    let preamble = preamble.map(|(assembled, _)| assembled).unwrap_or_default();
    if preamble.scratch_bytes > 0 {
        // It has no stack. With descriptors alone it needs few registers.
        return if hoists { compile_hoisting(shader, settings, false) } else { unsupported("a preamble that spills") };
    }
    let Interface { stage, uniforms, descriptors, variables, .. } = interface;
    let metadata = Metadata {
        stage,
        uniforms: uniforms.set,
        uniform_halves: uniforms.end,
        descriptors,
        scratch_bytes: main.scratch_bytes,
    };
    let mut binary = Binary::new(&main.bytes, &preamble.bytes, &variables.constant_data, metadata);
    let origins = if trace.is_some() { main.origins } else { Vec::new() };
    binary.record = Record { spills: main.spills, trace, origins };
    Ok(binary)
}

/// Takes one selected program to bytes.
fn finish(
    mut func: machine::Function<Operation>,
    frame: Frame,
    agx: &Agx,
    interface: &mut Interface,
    settings: &CodeSettings,
) -> Result<(Assembled, Option<Trace>)> {
    let is_main = frame.stage.is_some();
    remove_dead_code(&mut func, agx);
    // A constant in the preamble is read once, and not worth a uniform.
    interface.uniforms.fit_sources(&mut func, is_main && settings.runs(PROMOTE_CONSTANTS));
    for pass in [OFFSET_BASES, PROMOTE_CONSTANTS].into_iter().filter(|pass| settings.runs(pass)) {
        settings.observe(pass, &func.display(agx));
    }
    settings.preset_phis(&mut func, agx);
    let allocation = settings.assign_registers(&mut func, agx)?;
    let trace = settings.remarks.filter(|_| is_main).map(|_| Trace::record(&mut func, agx.registers()));
    let assembled = emit::emit(&func, frame, allocation.spill_memory[0], settings)?;
    Ok((Assembled { spills: allocation.spilled[0], ..assembled }, trace))
}

/// In cycles of the unit that runs it. The one for shifts, products and functions has a quarter of the others' rate.
fn cost(func: &Function, value: Value) -> f32 {
    use Alu::*;
    match func[value].op {
        Op::Vec | Op::Extract(_) | Op::Swizzle(_) | Op::Alu(Bitcast) => 0.0,
        Op::Alu(FRcp | FRsq | FRsqForRoot | UMulHigh | SMulHigh) => 8.0,
        Op::Alu(IMul | Shl | UShr | SShr | UBitExtract | FFloor | FCeil | FTrunc | FRoundEven) => 4.0,
        Op::Alu(FExp2 | FLog2 | FSinFold | FSinRatio | FToU | FToS | UToF | SToF) => 4.0,
        Op::Alu(_) => 1.0,
        Op::Image(_) => 24.0,
        _ => 12.0,
    }
}
