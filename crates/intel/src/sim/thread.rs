//! A hardware thread, and the loop that runs it.

use prismc_machine::sim::{PrivateMemory, Word};
use prismc_workload::{Outputs, Pixel, RunError};

use super::control::Channels;
use super::device::{self, SAMPLER_TABLE};
use super::program::Step;
use super::registers::{CONTROL, Registers, STATE, flag_position};
use super::scoreboard::Scoreboard;
use super::swaps::Mixtures;
use super::{Result, Run, fault, lanes, low_lanes};
use crate::Gpu;
use crate::abi::{self, Metadata};
use crate::isa::{Inst, Op, Place, Reduction, Sync, TokenUse};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum State {
    Running,
    /// It has sent its barrier message, and not yet waited for the others'.
    Signalled,
    AtBarrier,
    Ended,
}

/// One lane of a fragment shader.
pub(super) struct Fragment {
    pub pixel: Pixel,
    pub outputs: Outputs,
    /// Whether it has had its last render-target write.
    pub is_written: bool,
    /// The first rule that it broke, which does no harm if it turns out to be a helper or discarded.
    pub offence: Option<RunError>,
}

pub(super) struct Thread {
    pub registers: Registers,
    /// The bits above each dword of the accumulator, which only `mul` leaves there.
    pub accumulator_high: [Word; 64],
    pub mixtures: Mixtures,
    pub scoreboard: Scoreboard,
    pub channels: Channels,
    /// The index of the step that runs next.
    pub next: usize,
    pub state: State,
    pub scratch: PrivateMemory,
    /// Empty in the other stages.
    pub fragments: Vec<Fragment>,
    /// The URB entry of each lane of a vertex shader.
    pub entries: Vec<PrivateMemory>,
}

impl Run<'_> {
    /// A thread that runs the lanes in `running`, with the part of the payload that all stages share.
    pub(super) fn launch(&mut self, running: u32) -> Result<Thread> {
        let metadata = self.metadata;
        let size = metadata.gpu.register_bytes();
        if !metadata.gpu.widths().contains(&metadata.width) {
            return Err(fault!("{} has no threads of {} lanes", metadata.gpu.name(), metadata.width));
        }
        if metadata.payload_bytes() > Gpu::REGISTERS * size || metadata.scratch_bytes > Metadata::MOST_SCRATCH_BYTES {
            let (payload, scratch) = (metadata.payload_bytes(), metadata.scratch_bytes);
            return Err(fault!("a thread cannot have {payload} bytes of payload and {scratch} of scratch"));
        }
        self.budget.spend(256 + u64::from(metadata.scratch_bytes) / 64)?;
        let mut registers = Registers::new();
        // The header has other fields around those that shaders read, and code must mask them off.
        (0..size).step_by(4).for_each(|address| registers.set(address, 4, 0x5a5a_5a5a));
        registers.set(abi::SAMPLER_TABLE, 4, SAMPLER_TABLE | 0xa);
        registers.set(abi::SCRATCH_SURFACE, 4, device::SCRATCH_HANDLE << 4 | 0x15a);
        registers.set(CONTROL, 4, 0);
        registers.set(STATE + 8, 4, running);
        registers.set(STATE + 12, 4, running);
        for (index, &word) in self.device.uniforms.iter().enumerate() {
            registers.write(metadata.uniform(index), 4, word.into());
        }
        Ok(Thread {
            registers,
            accumulator_high: [Word::UNDEFINED; 64],
            mixtures: Mixtures::default(),
            scoreboard: Scoreboard::new(metadata.gpu),
            channels: Channels::new(running),
            next: 0,
            state: State::Running,
            scratch: PrivateMemory::new(metadata.scratch_bytes, Word::UNDEFINED),
            fragments: Vec::new(),
            entries: Vec::new(),
        })
    }

    /// Runs a thread to its end or to a barrier.
    pub(super) fn resume(&mut self, thread: &mut Thread) -> Result<()> {
        let program = self.program;
        while matches!(thread.state, State::Running | State::Signalled) {
            let index = thread.next;
            let step = program.steps.get(index).ok_or_else(|| fault!("runs past the end of the code"))?;
            let inst = &program.code.insts[index];
            self.budget.spend(inst.lanes.into())?;
            thread.channels.wake(index);
            thread.next += 1;
            let mut executor = Executor { gpu: program.code.gpu, run: self, thread, step, inst, index };
            executor.execute().map_err(|error| program.locate(error, index))?;
        }
        Ok(())
    }
}

/// One instruction of one thread.
pub(super) struct Executor<'a, 'b> {
    pub gpu: Gpu,
    pub run: &'a mut Run<'b>,
    pub thread: &'a mut Thread,
    pub step: &'a Step,
    pub inst: &'a Inst,
    pub index: usize,
}

impl Executor<'_, '_> {
    fn execute(&mut self) -> Result<()> {
        self.thread.scoreboard.start(self.inst)?;
        match self.inst.op {
            Op::Nop => Ok(()),
            Op::Sync(sync) => self.sync(sync),
            Op::Send(send) => self.send(send),
            op if op.is_control_flow() => self.branch(),
            _ => self.compute(),
        }
    }

    fn sync(&mut self, sync: Sync) -> Result<()> {
        let tokens = if let Place::Immediate(mask) = self.inst.src[0].place { mask as u32 } else { u32::MAX };
        match sync {
            Sync::Nop | Sync::Fence => {}
            Sync::AllRead => self.thread.scoreboard.wait(tokens, TokenUse::Read),
            Sync::AllWritten => self.thread.scoreboard.wait(tokens, TokenUse::Written),
            Sync::Barrier if self.thread.state == State::Signalled => self.thread.state = State::AtBarrier,
            Sync::Barrier => return Err(fault!("waits at a barrier without having sent its message")),
        }
        Ok(())
    }

    /// The instruction's lanes that the execution mask leaves on, from its first.
    pub fn enabled(&self) -> u32 {
        let mask = if self.inst.no_mask { u32::MAX } else { self.thread.channels.active >> self.inst.group };
        mask & low_lanes(self.inst.lanes.into())
    }

    /// A bit for each of the instruction's lanes, set where it has no predicate or that holds.
    pub fn predicate(&mut self) -> Result<Word> {
        let Some(predicate) = self.inst.predicate else { return Ok(Word::new(u32::MAX)) };
        let Inst { flag, group, .. } = *self.inst;
        // "All" is "any" with the bits and the answer inverted.
        let of_all = matches!(predicate.reduction, Reduction::All(_) | Reduction::AllRegisters);
        let invert = |word: Word, wanted: bool| Word { bits: if wanted { !word.bits } else { word.bits }, ..word };
        let any = match predicate.reduction {
            Reduction::None => self.read_flag(flag, group)?,
            Reduction::AnyRegister | Reduction::AllRegisters => {
                let [a, b] = [self.read_flag(flag % 2, group)?, self.read_flag(flag % 2 + 2, group)?];
                let [a, b] = [invert(a, of_all), invert(b, of_all)];
                let set = a.bits & !a.undefined | b.bits & !b.undefined;
                Word { bits: a.bits | b.bits, undefined: (a.undefined | b.undefined) & !set }
            }
            Reduction::Any(size) | Reduction::All(size) => {
                let word = any_in_groups(invert(self.read_flag(flag, group / size * size)?, of_all), size.into());
                Word { bits: word.bits >> (group % size), undefined: word.undefined >> (group % size) }
            }
        };
        Ok(invert(any, of_all != predicate.invert))
    }

    fn read_flag(&mut self, flag: u8, group: u8) -> Result<Word> {
        let (address, _) = flag_position(flag, group);
        self.thread.scoreboard.read(&(address..address + 4))?;
        Ok(self.thread.registers.flag(flag, group))
    }

    /// One of the instruction's lanes has broken a rule. In a fragment shader that is a fault only once the lane shows
    /// itself to be neither a helper nor discarded, by writing something.
    pub fn blame(&mut self, lane: u32, error: RunError) -> Result<()> {
        match self.thread.fragments.get_mut((u32::from(self.inst.group) + lane) as usize) {
            Some(fragment) if !self.inst.no_mask => {
                fragment.offence.get_or_insert_with(|| self.run.program.locate(error, self.index));
                Ok(())
            }
            _ => Err(error),
        }
    }

    /// Fails unless these lanes of the instruction may write to memory or to a render target.
    pub fn check_writers(&self, writers: u32) -> Result<()> {
        let fragments = if self.inst.no_mask { &[][..] } else { &self.thread.fragments };
        for lane in lanes(writers << self.inst.group) {
            match fragments.get(lane as usize) {
                Some(fragment) if !fragment.pixel.covered => return Err(fault!("the helper lane {lane} writes")),
                Some(Fragment { offence: Some(RunError::Fault(why)), .. }) => {
                    return Err(fault!("lane {lane} writes after a fault {why}"));
                }
                _ => {}
            }
        }
        Ok(())
    }
}

/// Sets all bits of each aligned group of `size` that has one set.
fn any_in_groups(word: Word, size: u32) -> Word {
    let spread = |bits: u32| {
        let groups = (0..32).step_by(size as usize).map(|first| low_lanes(size) << first);
        groups.filter(|group| bits & group != 0).sum::<u32>()
    };
    Word { bits: spread(word.bits), undefined: spread(word.undefined) & !spread(word.bits & !word.undefined) }
}
