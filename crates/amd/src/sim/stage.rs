//! What the stages have in common: launching a wave, and the fixed-function hardware around it.

use prismc_machine::sim::Word;

use super::compute::Group;
use super::control::Pause;
use super::device::scratch_offset;
use super::wave::Wave;
use super::{Result, Run, fault};
use crate::abi::InputSgpr;
use crate::isa::{Flags, Inst, Reg};

/// What the fixed-function hardware around a stage does for one wave.
pub(super) trait Stage {
    fn export(&mut self, _wave: &Wave, _inst: &Inst, _exec: u64) -> Result<()> {
        Err(fault!("this stage has no exports"))
    }

    fn interpolate(&self, _wave: &mut Wave, _inst: &Inst, _exec: u64) -> Result<()> {
        Err(fault!("this stage has no attributes"))
    }

    fn send_message(&mut self, _wave: &Wave, _inst: &Inst) -> Result<()> {
        Err(fault!("this stage takes no messages"))
    }

    /// Checks, at `s_endpgm`, that the wave has done all that it must.
    fn end(&self) -> Result<()> {
        Ok(())
    }
}

impl Run<'_> {
    /// A new wave with its input SGPRs. `system` gives those that depend on the stage.
    pub(super) fn launch(&mut self, live: u64, system: impl Fn(InputSgpr) -> u32) -> Result<Wave> {
        // Clearing registers and scratch costs time too, even if the program is empty.
        self.budget.spend(u64::from(self.metadata.vgprs + self.metadata.scratch_bytes) / 16 + 1)?;
        self.waves += 1;
        let mut wave = Wave::new(self.metadata, self.waves, live);
        for (number, input) in self.metadata.input_sgprs() {
            let word = match input {
                InputSgpr::User(user) => self.user_sgpr(user),
                InputSgpr::ScratchOffset => Word::new(scratch_offset(wave.number)),
                _ => Word::new(system(input)),
            };
            wave.set_sgpr(Reg::sgpr(number as u16), word);
        }
        Ok(wave)
    }

    /// Runs a wave of a stage that has no workgroups, and so nothing to wait for at a barrier.
    pub(super) fn run_alone(&mut self, wave: &mut Wave, stage: &mut dyn Stage) -> Result<()> {
        let mut group = Group::new(self.metadata.lds_bytes, wave.number, 1);
        while self.resume(wave, &mut group, stage)? != Pause::End {}
        Ok(())
    }
}

/// The four channels of an export in one lane: `None` for those that are off or undefined, and 16 bits each if it is
/// compressed. A shader may export what it has no answer for, so it is for a comparison to miss such an output.
pub(super) fn exported_channels(wave: &Wave, inst: &Inst, lane: usize) -> [Option<u32>; 4] {
    let compressed = inst.mods.has(Flags::COMPR);
    let mut channels = [None; 4];
    for channel in (0..4).filter(|channel| inst.mods.dmask >> channel & 1 != 0) {
        let word = wave.lane_word(inst.src(if compressed { channel / 2 } else { channel }), 0, lane);
        // A lone 16-bit value fills only half of its register.
        channels[channel] = match (word.undefined, compressed) {
            (0, false) => Some(word.bits),
            (0xffff_0000, false) => Some(word.bits & 0xffff),
            (0 | 0xffff | 0xffff_0000, true) => word.extract(16 * (channel as u32 & 1), 16, false).defined(),
            _ => None,
        };
    }
    channels
}
