//! Runs a wave: the checks that every instruction gets, branches, waits and the mode register.

use prismc_machine::sim::Value;
use prismc_workload::RunError;

use super::compute::Group;
use super::device::CODE_ADDRESS;
use super::memory::Accessor;
use super::program::{Action, Step, locate};
use super::stage::Stage;
use super::waits::Queue;
use super::wave::Wave;
use super::{Result, Run, cross_lane, fault};
use crate::abi::FloatMode;
use crate::isa::{FLAT_SCRATCH, Format, Opcode, Operand, Reg, Type, WaitCounts};

/// Why a wave stopped running.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Pause {
    /// With the numbers of the wave's stores that are still in flight.
    Barrier(std::ops::Range<u32>),
    End,
}

/// The field of `s_waitcnt_depctr` that counts memory instructions that have yet to read their sources.
const DEPCTR_MEMORY_SOURCES: i32 = 7 << 2;

impl Run<'_> {
    /// Runs a wave up to its next barrier or its end.
    pub(super) fn resume(&mut self, wave: &mut Wave, group: &mut Group, stage: &mut dyn Stage) -> Result<Pause> {
        let program = self.program;
        let mut previous: Option<&Step> = None;
        loop {
            let step = program.steps.get(wave.next).ok_or_else(|| fault!("the wave runs past the end of the code"))?;
            self.budget.spend(1)?;
            wave.next += 1;
            let result = check_hazard(previous, step).and_then(|()| self.step(wave, group, stage, step));
            if let Some(pause) = result.map_err(|error| locate(error, step.offset, &step.inst))? {
                return Ok(pause);
            }
            previous = Some(step);
        }
    }

    fn step(
        &mut self,
        wave: &mut Wave,
        group: &mut Group,
        stage: &mut dyn Stage,
        step: &Step,
    ) -> Result<Option<Pause>> {
        let inst = &step.inst;
        let exec = if inst.format().is_vector() { wave.exec()? } else { 0 };
        if !wave.waits.is_idle() {
            check_waits(wave, step, exec)?;
        }
        match step.flight {
            Some(flight) if inst.format() == Format::Exp => {
                let held = inst.srcs().chain([wave.size.exec()]);
                wave.waits.issue(flight, held, exec);
            }
            Some(flight) => wave.waits.issue(flight, inst.defs(), exec),
            None => {}
        }
        let device = &mut self.device;
        match &step.action {
            Action::Scalar(op) => op.execute(wave, inst)?,
            Action::Vector(op) => op.execute(wave, inst, exec)?,
            Action::CrossLane => cross_lane::execute(wave, inst, exec)?,
            Action::ScalarLoad => Accessor { wave, group, device, inst }.scalar_load()?,
            Action::Memory(access) => Accessor { wave, group, device, inst }.execute(access, exec)?,
            Action::Image => Accessor { wave, group, device, inst }.image(exec)?,
            Action::Interpolate => stage.interpolate(wave, inst, exec)?,
            Action::Export => stage.export(wave, inst, exec)?,
            Action::Branch(target) if is_taken(wave, inst.opcode)? => wave.next = *target,
            Action::Branch(_) => {}
            Action::Jump => {
                let offset = wave.defined_scalar(inst.src(0), Type::B64, "target")?.wrapping_sub(CODE_ADDRESS);
                let index = self.program.steps.binary_search_by_key(&offset, |step| step.offset.into());
                wave.next = index.map_err(|_| fault!("the target is no instruction"))?;
            }
            Action::Control => return control(wave, group, stage, step),
        }
        Ok(None)
    }
}

/// The one hazard of gfx10.3 that code without float-mode changes can meet.
fn check_hazard(previous: Option<&Step>, step: &Step) -> Result<()> {
    let long_image = step.inst.format() == Format::Mimg && step.inst.nsa_words() > 1;
    if long_image && previous.is_some_and(|previous| previous.inst.format().is_salu() && previous.inst.writes_exec()) {
        return Err(fault!("hazard: an image instruction of four or more words follows a scalar write of exec"));
    }
    Ok(())
}

fn check_waits(wave: &Wave, step: &Step, exec: u64) -> Result<()> {
    let (inst, waits) = (&step.inst, &wave.waits);
    let lanes = match inst.opcode {
        Opcode::v_readlane_b32 | Opcode::v_writelane_b32 => 1 << cross_lane::named_lane(wave, inst)?,
        _ => exec,
    };
    inst.srcs().chain(inst.implicit_srcs(wave.size)).try_for_each(|source| waits.check_read(source, lanes))?;
    let exec_written = inst.writes_exec().then_some(wave.size.exec());
    inst.defs().chain(exec_written).try_for_each(|result| waits.check_write(result, lanes, step.flight))
}

fn is_taken(wave: &Wave, opcode: Opcode) -> Result<bool> {
    let (flag, wanted) = match opcode {
        Opcode::s_cbranch_scc0 => (Reg::SCC, 0),
        Opcode::s_cbranch_scc1 => (Reg::SCC, 1),
        Opcode::s_cbranch_vccz => (Reg::VCCZ, 1),
        Opcode::s_cbranch_vccnz => (Reg::VCCZ, 0),
        Opcode::s_cbranch_execz => (Reg::EXECZ, 1),
        Opcode::s_cbranch_execnz => (Reg::EXECZ, 0),
        _ => return Ok(true),
    };
    Ok(wave.defined_scalar(Operand::Reg(flag, 1), Type::B32, "condition")? == wanted)
}

fn control(wave: &mut Wave, group: &Group, stage: &mut dyn Stage, step: &Step) -> Result<Option<Pause>> {
    use Opcode::*;
    let (inst, imm) = (&step.inst, step.inst.mods.imm);
    match inst.opcode {
        s_endpgm => return stage.end().map(|()| Some(Pause::End)),
        s_barrier if group.has_several_waves() => return Ok(Some(Pause::Barrier(wave.waits.barrier()?))),
        s_sendmsg => stage.send_message(wave, inst)?,
        s_waitcnt => wave.waits.wait(WaitCounts::from_imm(imm)),
        s_waitcnt_vscnt => {
            let count = wave.defined_scalar(inst.src(0), Type::B32, "count")? as u32;
            wave.waits.drain(Queue::VectorStore, count.wrapping_add(imm as u32) & 63);
        }
        s_waitcnt_depctr if imm & DEPCTR_MEMORY_SOURCES == 0 && group.is_on_one_unit() => wave.waits.order_accesses(),
        s_dcache_inv => wave.waits.invalidate_scalar_cache(),
        s_getpc_b64 => wave.set_scalar(inst.def(0), Value::new(CODE_ADDRESS + u64::from(step.offset) + 4)),
        // Time stands still, so that every run gives the same result.
        s_memtime | s_memrealtime => wave.set_scalar(inst.def(0), Value::new(0)),
        s_setreg_b32 if FLAT_SCRATCH.contains(&imm) => {
            wave.scratch_base[usize::from(imm == FLAT_SCRATCH[1])] = wave.scalar(inst.src(0), Type::B32).low();
        }
        s_round_mode if imm == 0 || imm == 0xc => wave.mode.truncates_16_64 = imm != 0,
        s_denorm_mode if [0, 3, 0xc, 0xf].contains(&imm) => {
            wave.mode = FloatMode { denormals_32: imm & 3 != 0, denormals_16_64: imm & 0xc != 0, ..wave.mode };
        }
        s_setreg_b32 | s_round_mode | s_denorm_mode => return Err(RunError::Unsupported("this mode".into())),
        // Hints, and invalidations of caches that the simulator does not have.
        _ => {}
    }
    Ok(None)
}
