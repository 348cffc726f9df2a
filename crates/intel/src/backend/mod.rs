//! From lowered IR to bytes: the choice of a width, selection, scheduling and allocation in `prismc_machine`, and then
//! [`emit`](crate::emit).

pub(crate) mod description;
mod expand;
pub(crate) mod partition;
mod spills;
mod split;
pub(crate) mod width;

use prismc_ir::Shader;
use prismc_machine::target::{CodeSettings, PRESET_PHIS, SCHEDULE, TargetError};
use prismc_machine::trace::Trace;
use prismc_machine::{self as machine, Allocation, Constraint, Function, Machine, Reg, Scheduled, Unscheduled};

pub use width::subgroup_size;

use crate::abi::Metadata;
use crate::select::{COMBINE_TEXEL_FETCHES, Interface, PUSH_UNIFORMS, Selected, Uniforms, select};
use crate::stats::Counters;
use crate::{Gpu, emit};
use description::{LANES, Operation, ThreadUnits, Xe};
use partition::{MOST_SPREAD, Partition, Room};

/// A compiled shader.
#[derive(Clone, Debug)]
pub struct Binary {
    /// The instructions, and then the tables of constants.
    pub bytes: Vec<u8>,
    pub metadata: Metadata,
    pub counters: Counters,
    pub keeps_denormals: bool,
    /// For each decoded instruction, the index of its step in the trace plus one, or 0.
    pub origins: Vec<u32>,
    /// Its units are the general registers, by number.
    pub trace: Option<Trace>,
}

/// The steps before `emit` that can be turned off, with what each does.
pub const PASSES: &[(&str, &str)] = &[
    (PUSH_UNIFORMS, "Has the driver put the most used parts of uniform buffers in the thread's payload"),
    (COMBINE_TEXEL_FETCHES, "Makes one message of fetches that are the same for all lanes, with a lane for each"),
    PRESET_PHIS,
    SCHEDULE,
];

/// The fewest units with which spilling can serve every instruction.
const FEWEST_LANES: u32 = 14;
/// In units: the handles and two slots of a vertex.
const LONGEST_LAST_MESSAGE: u32 = 9;

pub fn compile(shader: &Shader, gpu: Gpu, width: u32, settings: &CodeSettings) -> Result<Binary, TargetError> {
    let interface = Interface::new(shader, gpu, settings)?;
    let widths = if settings.any_subgroup_size { width::worthwhile(shader, gpu) } else { [width][..].into() };
    let compiler = Compiler { shader, gpu, interface: &interface, settings };
    let (&narrowest, wider) = widths.split_last().unwrap_or((&width, &[]));
    let schedules = settings.runs(SCHEDULE.0);
    let first = wider.iter().map(|&width| Plan { width, uniforms: Uniforms::HeldOnce, schedules, may_spill: false });
    // The scheduler may relieve the lanes at the cost of the rows, which cannot spill.
    let last = [Uniforms::HeldOnce, Uniforms::InEachLane].into_iter().flat_map(|uniforms| {
        let orders = [true, false].into_iter().skip(usize::from(!schedules));
        orders.map(move |schedules| Plan { width: narrowest, uniforms, schedules, may_spill: true })
    });
    let found = first.chain(last).find_map(|plan| compiler.attempt(plan).transpose());
    found.unwrap_or_else(|| Err(TargetError::unsupported(format!("a shader with so many inputs in {narrowest} lanes"))))
}

/// One way to compile a shader.
#[derive(Clone, Copy)]
struct Plan {
    width: u32,
    uniforms: Uniforms,
    schedules: bool,
    may_spill: bool,
}

struct Compiler<'a> {
    shader: &'a Shader,
    gpu: Gpu,
    interface: &'a Interface,
    settings: &'a CodeSettings<'a>,
}

impl Compiler<'_> {
    fn observe(&self, pass: &str, function: &Function<Operation>, xe: &Xe) {
        self.settings.observe(pass, &function.display(xe));
    }

    /// `None` if the registers do not suffice. That is known from the schedule, before anything is allocated.
    fn attempt(&self, plan: Plan) -> Result<Option<Binary>, TargetError> {
        let Plan { width, uniforms, may_spill, .. } = plan;
        let for_spills = spills::reserved_registers(self.gpu, width);
        let mut least = ThreadUnits::default();
        loop {
            let mut selected = select(self.shader, self.interface, width, uniforms, self.settings)?;
            let room = Room::new(&selected.metadata, selected.vacated());
            let Some(scheduled) = self.schedule(&mut selected.function, &room, plan)? else { return Ok(None) };
            let demand = scheduled.demand();
            let wanted = ThreadUnits::of(demand).with_gaps().max(least);
            if wanted.rows > ThreadUnits::UNBOUNDED.rows || wanted.scalars > ThreadUnits::UNBOUNDED.scalars {
                return Ok(None);
            }
            let mut partition = room.divide(wanted, 0);
            let spills = demand[LANES.index()].max(LONGEST_LAST_MESSAGE) > partition.lanes;
            if spills {
                partition = room.divide(wanted, for_spills);
                if !may_spill || partition.lanes < FEWEST_LANES {
                    return Ok(None);
                }
            }
            // Half of the units that the lanes do not need go to spreading the scalars.
            let spare = partition.lanes.saturating_sub(demand[LANES.index()].max(FEWEST_LANES));
            let lanes = partition.lanes - (spare / 2).min(MOST_SPREAD * self.gpu.native_width() / width);
            let xe = Xe::new(self.gpu, lanes, ThreadUnits::UNBOUNDED);
            send_last_from_top(&mut selected.function, lanes);
            let mut observe = |pass: &str, function: &_| self.observe(pass, function, &xe);
            let allocation = scheduled.assign_registers(&mut selected.function, &xe, &mut observe)?;
            let reserved = if allocation.spill_memory[LANES.index()] > 0 { for_spills } else { 0 };
            let used = ThreadUnits::of(allocation.used);
            if let Some(partition) = room.place(lanes, used, reserved) {
                let live = room.registers_for(allocation.demand_before_scheduling) * self.gpu.register_bytes() / 32;
                return self.finish(selected, &xe, partition, &allocation, live).map(Some);
            }
            // The gaps were larger than allowed for, which is rare.
            least = used.max(wanted);
            least.rows += reserved + 1;
        }
    }

    fn schedule(
        &self,
        function: &mut Function<Operation>,
        room: &Room,
        plan: Plan,
    ) -> Result<Option<Scheduled<Operation>>, TargetError> {
        let (settings, unbounded) = (self.settings, Xe::new(self.gpu, Gpu::REGISTERS, ThreadUnits::UNBOUNDED));
        machine::remove_dead_code(function, &unbounded);
        // These two are a part of selection.
        for pass in [PUSH_UNIFORMS, COMBINE_TEXEL_FETCHES].into_iter().filter(|pass| settings.runs(pass)) {
            self.observe(pass, function, &unbounded);
        }
        settings.preset_phis(function, &unbounded);
        let unscheduled = Unscheduled::new(function, unbounded.registers())?;
        let demand = unscheduled.demand();
        // The thread's files get a share of what is spare, so that their loads and constants can come early.
        let spare = Gpu::REGISTERS.saturating_sub(room.registers_for(demand));
        let ThreadUnits { rows, scalars } = ThreadUnits::of(demand);
        let dwords = self.gpu.native_width();
        let rows = if rows == 0 { 0 } else { rows.min(24) + spare / 4 };
        let scalars = (scalars.min(12 * dwords) + 2).next_multiple_of(dwords) + (spare / 16).min(2) * dwords;
        let share = ThreadUnits { rows, scalars };
        let lanes = room.divide(share.with_gaps(), 0).lanes;
        if !plan.may_spill && demand[LANES.index()] > 2 * lanes {
            return Ok(None);
        }
        let xe = Xe::new(self.gpu, lanes.max(FEWEST_LANES), share);
        let options = machine::Options { schedule: plan.schedules, check: settings.verify };
        let scheduled = unscheduled.schedule(function, &xe, &options)?;
        self.observe(SCHEDULE.0, function, &xe);
        Ok(Some(scheduled))
    }

    fn finish(
        &self,
        mut selected: Selected,
        xe: &Xe,
        partition: Partition,
        allocation: &Allocation,
        live_registers: u32,
    ) -> Result<Binary, TargetError> {
        let trace = self.settings.remarks.map(|remarks| {
            selected.remarks.drain(..).for_each(|(pos, text)| remarks.applied(COMBINE_TEXEL_FETCHES, pos, text));
            in_general_registers(Trace::record(&mut selected.function, xe.registers()), &partition)
        });
        let spill_bytes = 4 * selected.metadata.width * allocation.spill_memory[LANES.index()];
        let (code, counters) = expand::expand(&selected, partition, spill_bytes > 0);
        let emit::Assembled { mut bytes, mut origins } = emit::emit(code, self.gpu, self.settings)?;
        if trace.is_none() {
            origins.fill(0);
        }
        let mut metadata = selected.metadata;
        metadata.scratch_bytes += spill_bytes;
        let most = Metadata::MOST_SCRATCH_BYTES;
        if metadata.scratch_bytes > most {
            return Err(TargetError::unsupported(format!("more than {most} bytes of scratch memory in a thread")));
        }
        metadata.code_bytes = bytes.len() as u32;
        if !self.interface.variables.constant_data.is_empty() {
            bytes.resize(metadata.constants_start() as usize, 0);
            bytes.extend(&self.interface.variables.constant_data);
        }
        Ok(Binary {
            bytes,
            metadata,
            counters: Counters { max_live_registers: live_registers, ..counters },
            keeps_denormals: selected.keeps_denormals,
            origins,
            trace,
        })
    }
}

/// Puts the payload of the message that ends the thread in the last of the lanes' units.
fn send_last_from_top(function: &mut Function<Operation>, lanes: u32) {
    let Some(last) = function.blocks.last().and_then(|block| block.insts.last().copied()) else { return };
    let mut end = lanes as u16;
    for operand in function.operands_mut(last).iter_mut().rev().filter(|operand| operand.as_temp().is_some()) {
        end -= u16::from(operand.size());
        *operand = operand.with(Constraint::Fixed(Reg(end)));
    }
}

fn in_general_registers(mut trace: Trace, partition: &Partition) -> Trace {
    let registers = |units: &[Reg]| -> machine::anatomy::Units {
        units.iter().filter(|&&unit| unit != description::FLAG).flat_map(|&unit| partition.registers(unit)).collect()
    };
    for step in &mut trace.steps {
        (step.reads, step.writes) = (registers(&step.reads), registers(&step.writes));
        if step.reads.len() != step.writes.len() && step.role == machine::trace::Role::Copies {
            step.role = machine::trace::Role::Computes;
        }
    }
    trace.lane_units.fill(partition.end_of_uniforms as usize..Gpu::REGISTERS as usize);
    trace
}
