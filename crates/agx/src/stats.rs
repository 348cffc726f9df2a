//! What code costs, from its bytes: Mesa's statistics, and the terms that `explain` takes.

use prismc_ir::Stage;
use prismc_machine::Reg;
use prismc_machine::anatomy::{Anatomy, Instruction, Occupancy, RegisterFile, Resources, Units};
use prismc_machine::target::{Measurable, TargetError};

use crate::abi::{Binary, CODE_ALIGNMENT, INSTANCE, MOST_SHARED_BYTES, StageAbi, TRAPS, Uniform};
use crate::isa::{
    Decoded, Field, LANES, OCCUPANCY, Op, Opcode, REGISTER_GRANULE, REGISTER_HALVES, Shuffle, TRAP, threads,
};
use crate::programs::{Programs, register_halves};

/// The unit for floats, selects, sums and logic, and that for products, shifts and transcendentals.
const UNITS: [&str; 2] = ["FSCIB", "IC"];

/// The cycles of each of the [`UNITS`] in Mesa's model, which gives none to what it does not list.
fn cycles(op: &Op) -> [u32; 2] {
    use Opcode::*;
    match op.opcode {
        FFma | FMul | FAdd | HFma | HMul | HAdd | Bitwise | LoadImmediate16 | LoadImmediate32 => [1, 0],
        IntSelect | FloatSelect | IAdd | ISub => [1, 0],
        GetSpecial | IntBallot | FloatBallot => [2, 0],
        LaneShuffle if op.get::<Shuffle>() == Shuffle::Index => [2, 0],
        Reduce => [if op.has(Field::Prefix) { 18 } else { 24 }, 0],
        IMulAdd | IMulSub | BitInsert | BitExtract | PairExtract | ShiftSigned => [1, 4],
        Floor | SinFold | SinRatio | Log2 | Exp2 => [1, 4],
        Rcp => [1, 6],
        Rsq | RsqForRoot => [1, 8],
        _ => [0, 0],
    }
}

impl Programs {
    fn count(&self, test: impl Fn(&Decoded) -> bool) -> usize {
        self.main.iter().filter(|decoded| test(decoded)).count()
    }

    fn count_of(&self, opcode: Opcode) -> usize {
        self.count(|decoded| decoded.inst.op.opcode == opcode)
    }

    /// Without the metadata, what the bytes do not determine is left out.
    fn statistics(&self, stage: Stage, own: Option<&Binary>) -> Vec<(&'static str, f64)> {
        let add = |[a, b]: [u32; 2], [c, d]: [u32; 2]| [a + c, b + d];
        let [simple, complex] = self.main.iter().map(|it| cycles(&it.inst.op)).fold([0; 2], add).map(|it| it as usize);
        let exports = if stage == Stage::Fragment { own.map(|own| own.export_ends().count()) } else { Some(0) };
        // Mesa reports the number of the highest half, but for an export the one after it.
        let highest = own.map(|own| {
            let least = if stage == Stage::Vertex { INSTANCE } else { 0 };
            own.export_ends().fold(register_halves(&self.main).saturating_sub(1).max(least), u16::max)
        });
        let all = [
            ("Instructions", exports.map(|exports| self.main.len() + exports)),
            ("ALU", Some(simple.max(complex))),
            ("FSCIB", Some(simple)),
            ("IC", Some(complex)),
            ("Code size", own.map(Binary::code_size)),
            ("GPRs", highest.map(usize::from)),
            ("Uniforms", own.map(|own| own.metadata.uniform_halves.into())),
            ("Scratch", own.map(|own| own.metadata.scratch_bytes as usize)),
            ("Threads", highest.map(|highest| threads(highest).into())),
            ("Loops", Some(self.count(|it| it.target().is_some_and(|target| target <= it.offset)))),
            ("Spills", Some(self.count_of(Opcode::StackStore))),
            ("Fills", Some(self.count_of(Opcode::StackLoad))),
            ("Preamble instructions", Some(self.preamble.len())),
        ];
        all.into_iter().filter_map(|(name, value)| Some((name, value? as f64))).collect()
    }

    fn instructions(&self, origins: &[u32]) -> Vec<Instruction> {
        let mut step = None;
        let describe = |(index, decoded): (usize, &Decoded)| {
            let inst = &decoded.inst;
            step = origins.get(index).and_then(|origin| (*origin as usize).checked_sub(1)).or(step);
            let counter = 0..u16::from(inst.op.opcode.is_nesting());
            let busy = cycles(&inst.op).into_iter().map(f64::from).enumerate();
            Instruction {
                offset: decoded.offset as u32,
                text: inst.to_string(),
                cycles: busy.filter(|&(_, cycles)| cycles > 0.0).collect(),
                runs: 1.0,
                reads: inst.reads().flatten().chain(counter.clone()).map(Reg).collect(),
                writes: Units::from_iter(inst.writes().chain(counter).map(Reg)),
                continues: inst.op.opcode != Opcode::Stop,
                target: decoded.target().and_then(|at| self.main.binary_search_by_key(&at, |it| it.offset).ok()),
                step,
            }
        };
        self.main.iter().enumerate().map(describe).collect()
    }

    fn anatomy(&self, own: Option<&Binary>) -> Result<Anatomy, TargetError> {
        let last = self.main.last().ok_or(TargetError::BadCode("the code has no instructions".to_owned()))?;
        let used = own.into_iter().flat_map(Binary::export_ends).fold(register_halves(&self.main), u16::max);
        let step = OCCUPANCY.iter().take_while(|step| step.0 < used).count().min(OCCUPANCY.len() - 1);
        let compute =
            own.and_then(|own| if let StageAbi::Compute(abi) = own.metadata.stage { Some(abi) } else { None });
        Ok(Anatomy {
            device: "Apple M1",
            units: &UNITS,
            cycles_per: "wave",
            cycle_decimals: 0,
            files: vec![RegisterFile {
                name: "half register",
                prefix: "h",
                first: Reg(0),
                available: REGISTER_HALVES.into(),
                used: used.into(),
                allocated: used.next_multiple_of(REGISTER_GRANULE).into(),
                spilled: own.map(|own| own.record.spills),
            }],
            instructions: self.instructions(own.map_or(&[], |own| &own.record.origins)),
            latency_bound: None,
            occupancy: Some(Occupancy {
                measure: "threads",
                now: OCCUPANCY[step].1.into(),
                most: OCCUPANCY[0].1.into(),
                next_step: OCCUPANCY[..step].last().map(|&(halves, threads)| (halves.into(), threads.into())),
                other_limit: None,
            }),
            resources: Resources {
                code_bytes: own.map_or(last.offset + last.length, Binary::code_size) as u32,
                scratch_bytes: own.map(|own| own.metadata.scratch_bytes),
                shared_bytes: own.map(|_| compute.map_or(0, |abi| abi.shared_bytes)),
                available_shared_bytes: MOST_SHARED_BYTES,
                workgroup_size: compute.map(|abi| abi.workgroup_size),
            },
            profile: None,
            trace: own.and_then(|own| own.record.trace.clone()),
        })
    }
}

impl Binary {
    /// The half after each value that the epilogue reads.
    fn export_ends(&self) -> impl Iterator<Item = u16> + '_ {
        let abi = if let StageAbi::Fragment(abi) = &self.metadata.stage { Some(abi) } else { None };
        let samples = abi.filter(|abi| abi.per_sample).map(|_| crate::abi::SHADED_SAMPLES + 1);
        abi.into_iter().flat_map(|abi| &abi.exports).map(|it| it.half() + it.size.halves()).chain(samples)
    }

    /// As Mesa counts it: whole lines of constants, the main program and its traps, and no preamble.
    fn code_size(&self) -> usize {
        let constants = self.metadata.uniforms.iter().filter(|(_, uniform)| matches!(uniform, Uniform::Constant(..)));
        let data = constants.map(|(_, it)| 2 * usize::from(it.size().halves())).sum::<usize>() + self.tables.len();
        let traps = if self.stage() == Stage::Fragment { 0 } else { TRAPS * TRAP.len() };
        data.next_multiple_of(CODE_ALIGNMENT) + self.main.len() + traps
    }
}

impl Measurable for Binary {
    fn stage(&self) -> Stage {
        self.metadata.stage.kind()
    }

    fn subgroup_size(&self) -> u32 {
        LANES
    }

    fn statistics(&self, _: usize) -> Result<Vec<(&'static str, f64)>, TargetError> {
        Ok(Programs::of(self)?.statistics(self.stage(), Some(self)))
    }

    fn anatomy(&self, _: usize) -> Result<Anatomy, TargetError> {
        Programs::of(self)?.anatomy(Some(self))
    }
}

/// Another compiler's code.
impl Measurable for Programs {
    fn stage(&self) -> Stage {
        match self.main.last().map(|last| last.inst.op.opcode) {
            _ if self.count_of(Opcode::StoreOutput) + self.count_of(Opcode::NoOutputs) > 0 => Stage::Vertex,
            Some(Opcode::Stop) => Stage::Compute,
            _ => Stage::Fragment,
        }
    }

    fn subgroup_size(&self) -> u32 {
        LANES
    }

    fn statistics(&self, _: usize) -> Result<Vec<(&'static str, f64)>, TargetError> {
        Ok(self.statistics(self.stage(), None))
    }

    fn anatomy(&self, _: usize) -> Result<Anatomy, TargetError> {
        self.anatomy(None)
    }
}
