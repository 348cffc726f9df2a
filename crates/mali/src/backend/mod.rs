//! From lowered IR to bytes: [selection](crate::select), the limits on sources, scheduling and allocation in
//! `prismc_machine`, and then [`emit`](crate::emit).

pub(crate) mod description;
mod expand;
mod fit_sources;
pub(crate) mod given;
pub(crate) mod preload;
mod spare;
pub(crate) mod uniforms;

use prismc_ir::{Builtin, Shader, Slot, Stage};
use prismc_machine::target::{CodeSettings, PRESET_PHIS, SCHEDULE, TargetError};
use prismc_machine::trace::Trace;
use prismc_machine::{Allocation, Function, Kind, Machine, remove_dead_code};

use crate::abi::{Metadata, Part, StageAbi, register};
use crate::isa::{Inst, Name, Op, Source, Span, Ty};
use crate::select::{Interface, select};
use crate::stats::Counters;
use crate::{Gpu, emit};
use description::{Mali, Operation};

/// A compiled shader.
#[derive(Clone, Debug)]
pub struct Binary {
    /// Each part with its padding, and then the tables of constants.
    pub bytes: Vec<u8>,
    pub metadata: Metadata,
    /// One for each of the metadata's parts.
    pub records: Vec<Record>,
}

/// What the compiler knows about one part.
#[derive(Clone, Debug, Default)]
pub struct Record {
    pub counters: Counters,
    /// For each decoded instruction, the index of its step in the trace plus one, or 0.
    pub origins: Vec<u32>,
    /// Its units are numbered by [`description::unit_of`].
    pub trace: Option<Trace>,
}

pub const IDVS: &str = "idvs";
pub const FUSE_VAR_TEX: &str = "fuse-var-tex";
const PRELOAD_MESSAGES: &str = "preload-messages";

/// The steps before [`emit::PASSES`] that can be turned off, with what each does.
pub const PASSES: &[(&str, &str)] = &[
    (IDVS, "Splits a vertex shader, so that only visible vertices have their varyings computed"),
    (FUSE_VAR_TEX, "Joins the load of a varying and the lookup at it in one message"),
    (PRELOAD_MESSAGES, "Has up to two loads of varyings, or lookups at them, run before the shader starts"),
    PRESET_PHIS,
    SCHEDULE,
];

/// Programs start at multiples of this.
const CODE_ALIGNMENT: usize = 128;

pub fn compile(shader: &Shader, gpu: &'static Gpu, settings: &CodeSettings) -> Result<Binary, TargetError> {
    let mut interface = Interface::new(shader, gpu, settings)?;
    let functions = select_parts(shader, &mut interface, settings)?;
    let Interface { metadata, mut uniforms, variables, .. } = interface;
    if uniforms.room() < 0 {
        return Err(TargetError::unsupported("a shader that needs more values from the driver than the FAU holds"));
    }
    let builder = Builder { mali: Mali::new(gpu), settings, spill_base: metadata.stack_bytes };
    let mut binary = Binary { bytes: Vec::new(), metadata, records: Vec::new() };
    for mut function in functions {
        remove_dead_code(&mut function, &builder.mali);
        fit_sources::fit_sources(&mut function, &mut uniforms, gpu.architecture());
        builder.add_part(function, shader, &mut binary)?;
    }
    binary.metadata.uniforms = uniforms.into_words();
    binary.bytes.extend(variables.constant_data);
    Ok(binary)
}

/// One function for each part.
fn select_parts(
    shader: &Shader,
    interface: &mut Interface,
    settings: &CodeSettings,
) -> Result<Vec<Function<Operation>>, TargetError> {
    if !matches!(&interface.metadata.stage, StageAbi::Vertex(vertex) if vertex.is_index_driven) {
        return Ok(vec![select(shader, interface, true, settings)?]);
    }
    let options = crate::lower::options(interface.metadata.gpu);
    let position = prismc_opt::with_outputs(shader, &options, places_primitive);
    let mut functions = vec![select(&position, interface, true, settings)?];
    if !interface.outputs.iter().copied().all(places_primitive) {
        // Varyings without perspective are multiplied by w.
        let is_factor = |slot| slot == Slot::Builtin(Builtin::Position, 3) && !interface.without_perspective.is_empty();
        let varyings = prismc_opt::with_outputs(shader, &options, |slot| !places_primitive(slot) || is_factor(slot));
        functions.push(select(&varyings, interface, false, settings)?);
    }
    Ok(functions)
}

/// Whether the tiler needs an output, so that it belongs to the first part of a vertex shader.
fn places_primitive(slot: Slot) -> bool {
    matches!(slot, Slot::Builtin(Builtin::Position | Builtin::PointSize | Builtin::Layer, _))
}

struct Builder<'a> {
    mali: Mali,
    settings: &'a CodeSettings<'a>,
    spill_base: u32,
}

struct Allocated {
    function: Function<Operation>,
    allocation: Allocation,
    work_registers: u8,
}

impl Allocated {
    const LEAST_COST: [usize; 3] = [32, 0, 0];

    /// Its registers, its spills, and the registers that those store.
    fn cost(&self) -> [usize; 3] {
        let spills =
            self.function.all_insts().filter(|&inst| matches!(self.function[inst].kind, Kind::Spill { .. })).count();
        [self.work_registers.into(), spills, self.allocation.spilled[0] as usize]
    }
}

impl Builder<'_> {
    fn observe(&self, pass: &str, function: &Function<Operation>) {
        self.settings.observe(pass, &function.display(&self.mali));
    }

    fn allocate(&self, mut function: Function<Operation>) -> Result<Allocated, TargetError> {
        let allocation = self.settings.assign_registers(&mut function, &self.mali)?;
        let mut steps = self.mali.registers().files[0].steps.iter().map(|step| step.units as u8);
        let work_registers = steps.find(|&units| u32::from(units) >= allocation.used[0]).unwrap_or(64);
        Ok(Allocated { function, allocation, work_registers })
    }

    /// Preloads as many messages as cost neither a thread nor a spill.
    fn allocate_preloading(
        &self,
        function: Function<Operation>,
        stage: &mut StageAbi,
    ) -> Result<Allocated, TargetError> {
        let StageAbi::Fragment(fragment) = stage else { return self.allocate(function) };
        let (messages, mut plain) = (preload::candidates(&function), None);
        for count in (1..=messages.len()).rev() {
            let mut changed = function.clone();
            let preloads = preload::preload(&mut changed, &messages[..count]);
            self.observe(PRELOAD_MESSAGES, &changed);
            let allocated = self.allocate(changed)?;
            if allocated.cost() > Allocated::LEAST_COST && plain.is_none() {
                plain = Some(self.allocate(function.clone())?);
            }
            if plain.as_ref().is_none_or(|plain| {
                allocated.cost().into_iter().zip(plain.cost()).all(|(with, without)| with <= without)
            }) {
                fragment.preloads = preloads;
                return Ok(allocated);
            }
        }
        plain.map_or_else(|| self.allocate(function), Ok)
    }

    fn add_part(
        &self,
        mut function: Function<Operation>,
        shader: &Shader,
        binary: &mut Binary,
    ) -> Result<(), TargetError> {
        let (settings, metadata) = (self.settings, &mut binary.metadata);
        for pass in [IDVS, FUSE_VAR_TEX].into_iter().filter(|pass| settings.runs(pass)) {
            self.observe(pass, &function);
        }
        settings.preset_phis(&mut function, &self.mali);
        let Allocated { mut function, allocation, work_registers } =
            if metadata.gpu.preloads_messages() && settings.runs(PRELOAD_MESSAGES) {
                self.allocate_preloading(function, &mut metadata.stage)?
            } else {
                self.allocate(function)?
            };
        let trace = settings.remarks.map(|_| Trace::record(&mut function, self.mali.registers()));

        let mut expander = expand::Expander {
            func: &function,
            architecture: metadata.gpu.architecture(),
            spill_base: self.spill_base,
            spares: spare::at_swaps(&function, work_registers),
            counters: Counters::default(),
            insts: Vec::new(),
        };
        let mut blocks: Vec<_> = function.block_ids().map(|block| expander.block(block)).collect::<Result<_, _>>()?;
        if shader.stage == Stage::Compute && blocks.iter().all(|block| block.insts.is_empty()) {
            // The hardware has no need of this. Tools that compare statistics take a count of zero for a missing one.
            blocks[0].insts.push(Inst::new(
                Op::new(Name::Mov, Ty::I32),
                Span::one(0),
                &[Source::register(register::GLOBAL_ID)],
            ));
        }
        let emit::Assembled { bytes, mut origins } =
            emit::emit(emit::Code { stage: shader.stage, blocks }, metadata.gpu, settings)?;
        if trace.is_none() {
            origins.fill(0);
        }
        let start = binary.bytes.len();
        binary.bytes.extend(bytes);
        binary.bytes.resize(binary.bytes.len().next_multiple_of(CODE_ALIGNMENT), 0);
        metadata.parts.push(Part { code: start..binary.bytes.len(), work_registers });
        metadata.stack_bytes = metadata.stack_bytes.max(self.spill_base + 4 * allocation.spill_memory[0]);
        binary.records.push(Record { counters: expander.counters, origins, trace });
        Ok(())
    }
}
