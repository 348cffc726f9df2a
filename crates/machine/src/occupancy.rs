//! Converts between register demand and the number of waves that fit.

use crate::demand::Demand;
use crate::{File, Function, Registers};

pub(crate) struct Budget<'a> {
    registers: &'a Registers,
    /// By file: the units that packing may lose to alignment, which must stay free for allocation not to fail.
    slack: Demand,
}

impl<'a> Budget<'a> {
    pub fn new<Op: Copy>(func: &Function<Op>, registers: &'a Registers) -> Self {
        let mut slack = Demand::default();
        for class in (0..func.temp_count()).map(|index| func.temp(index).class()) {
            slack[class.file] = slack[class.file].max(i32::from(class.align) - 1);
        }
        Budget { registers, slack }
    }

    fn reserved<Op>(func: &Function<Op>, file: File) -> i32 {
        func.reserved.iter().filter(|&&other| other == file).count() as i32
    }

    /// The units of a file that demand cannot have.
    fn overhead<Op>(&self, func: &Function<Op>, file: File) -> i32 {
        self.slack[file] + Self::reserved(func, file)
    }

    /// The highest demand that needs no spilling.
    pub fn spill_limit<Op>(&self, func: &Function<Op>, file: File) -> i32 {
        i32::from(self.registers.file(file).capacity()) - self.overhead(func, file)
    }

    /// The waves that fit with this demand; a file that has to spill counts as full.
    pub fn waves<Op>(&self, func: &Function<Op>, demand: Demand) -> u16 {
        let each = self.registers.each_file().filter_map(|(file, info)| {
            let needed = demand[file] + self.overhead(func, file);
            info.steps.iter().find(|step| i32::from(step.units) >= needed).or(info.steps.last())
        });
        each.map(|step| step.waves).min().unwrap_or(0)
    }

    /// The highest demand with which `waves` waves fit.
    pub fn limit<Op>(&self, func: &Function<Op>, waves: u16) -> Demand {
        let mut limit = Demand::default();
        for (file, info) in self.registers.each_file() {
            let step = info.steps.iter().rfind(|step| step.waves >= waves).or(info.steps.first());
            limit[file] = step.map_or(0, |step| i32::from(step.units)) - self.overhead(func, file);
        }
        limit
    }

    /// The units that allocation may hand out without lowering the occupancy that `demand` allows.
    pub fn units_for<Op>(&self, func: &Function<Op>, demand: Demand) -> [u16; File::MAX] {
        (self.limit(func, self.waves(func, demand)) + self.slack).0.map(|units| units.max(0) as u16)
    }
}
