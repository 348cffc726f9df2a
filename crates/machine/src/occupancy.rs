//! Converts between register demand and the number of waves that fit.

use crate::demand::Demand;
use crate::{File, Function, InstId, Kind, Operand, Registers, Temp};

pub(crate) struct Budget<'a> {
    registers: &'a Registers,
    /// By file: the units that packing may lose to alignment.
    slack: Demand,
    /// By file: the size of the largest temporary.
    largest: Demand,
}

impl<'a> Budget<'a> {
    pub fn new<Op: Copy>(func: &Function<Op>, registers: &'a Registers) -> Self {
        let (mut slack, mut largest) = <(Demand, Demand)>::default();
        // Registers that an instruction only overwrites never have to be packed.
        let is_clobber = |result: &Operand| result.dies() && result.as_fixed().is_some();
        let results = func.all_insts().flat_map(|inst| func.results(inst)).filter(|result| !is_clobber(result));
        for class in results.filter_map(Operand::as_temp).map(Temp::class) {
            slack[class.file] = slack[class.file].max(i32::from(class.align) - 1);
            largest[class.file] = largest[class.file].max(class.size.into());
        }
        Budget { registers, slack, largest }
    }

    /// The units of a file that packing may lose in and beside the fixed registers of an instruction.
    pub fn lost_to_fixed<Op: Copy>(&self, func: &Function<Op>, inst: InstId, file: File) -> i32 {
        let info = self.registers.file(file);
        let lost = |operand: &Operand| match operand.as_fixed() {
            Some((temp, reg)) if temp.file() == file && info.is_general(reg, temp.size()) => {
                let gap_below = i32::from(reg.0 - info.first.0).min(self.largest[file] - 1);
                gap_below + if operand.dies() { 0 } else { i32::from(temp.size()) } + self.slack[file]
            }
            _ => 0,
        };
        if matches!(func[inst].kind, Kind::Entry) { 0 } else { func.results_and_operands(inst).iter().map(lost).sum() }
    }

    /// The units of a file that demand cannot have.
    fn overhead<Op>(&self, func: &Function<Op>, file: File) -> i32 {
        self.slack[file] + func.reserved_units(file)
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

    /// The highest demand that takes no more registers than `demand` does, or else the most that there are.
    pub fn round_up<Op>(&self, func: &Function<Op>, demand: Demand) -> Demand {
        let mut limit = Demand::default();
        for (file, info) in self.registers.each_file() {
            let overhead = self.overhead(func, file);
            let step = info.steps.iter().find(|step| i32::from(step.units) >= demand[file] + overhead);
            limit[file] = i32::from(step.map_or(info.capacity(), |step| step.units)) - overhead;
        }
        limit
    }

    /// The highest demand with which as many waves fit.
    pub fn widen<Op>(&self, func: &Function<Op>, demand: Demand) -> Demand {
        let (waves, mut limit) = (self.waves(func, demand), Demand::default());
        for (file, info) in self.registers.each_file() {
            let step = info.steps.iter().rfind(|step| step.waves >= waves);
            limit[file] = step.map_or(0, |step| i32::from(step.units)) - self.overhead(func, file);
        }
        limit
    }

    /// The units that allocation may hand out without lowering the occupancy that `demand` allows.
    pub fn units_for<Op>(&self, func: &Function<Op>, demand: Demand) -> [u16; File::MAX] {
        (self.widen(func, demand) + self.slack).0.map(|units| units.max(0) as u16)
    }
}
