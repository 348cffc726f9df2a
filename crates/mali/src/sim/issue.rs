//! Runs the instructions of one step: reads their sources, and writes their results when the hardware would.

use prismc_machine::each_bit;
use prismc_machine::sim::{Value, Word, lanes};

use super::address::{self, SAMPLE_POSITIONS};
use super::arithmetic::{self, Arithmetic};
use super::control::Jump;
use super::program::Loaded;
use super::warp::{MOST_LANES, Path, Row, UNDEFINED_ROW, Warp};
use super::{Result, Run, cross_lane, fault, fragment, truth};
use crate::isa::{Architecture, Inst, Name, Source, Special, Step, Written};

/// One path of a warp while it runs.
pub(super) struct Executor<'r, 'a> {
    pub run: &'r mut Run<'a>,
    pub program: &'r Loaded,
    pub warp: &'r mut Warp,
    pub path: Path,
    pub jump: Option<Jump>,
    passed: Passed,
}

/// On Bifrost: the results that the sources of these names read.
struct Passed {
    fma: Row,
    previous_fma: Row,
    previous_add: Row,
}

/// An instruction with the words that it has read.
pub(super) struct Issued<'i> {
    pub inst: &'i Inst,
    pub sources: [Row; 4],
}

impl Issued<'_> {
    pub fn in_lane(&self, lane: usize) -> [Word; 4] {
        self.sources.each_ref().map(|row| row[lane])
    }
}

impl<'r, 'a> Executor<'r, 'a> {
    pub fn new(run: &'r mut Run<'a>, program: &'r Loaded, warp: &'r mut Warp, path: Path) -> Self {
        let passed = Passed { fma: UNDEFINED_ROW, previous_fma: UNDEFINED_ROW, previous_add: UNDEFINED_ROW };
        Self { run, program, warp, path, jump: None, passed }
    }

    pub fn is_valhall(&self) -> bool {
        self.program.architecture == Architecture::Valhall
    }

    pub fn run_instruction(&mut self, step: &Step) -> Result<()> {
        let (program, decoded) = (self.program, &self.program.code.insts[step.insts.start]);
        self.run_on_valhall(&decoded.inst, step).map_err(|error| program.locate(error, step, decoded))
    }

    fn run_on_valhall(&mut self, inst: &Inst, step: &Step) -> Result<()> {
        let issued = self.issue(inst, step, 0)?;
        let marks = inst.sources.iter().filter(|source| matches!(source, Source::Register { last: true, .. }));
        let last_uses = marks.filter_map(|source| source.as_register()).fold(0, |mask, number| mask | 1 << number);
        if inst.name().message().is_some() {
            return self.send(&issued, None, step, last_uses);
        }
        self.mark_last_uses(last_uses)?;
        if inst.name() == Name::ShiftAdd {
            self.claim(inst.dest.mask())?;
            for lane in lanes(self.path.lanes) {
                let sum = arithmetic::shift_add(&inst.op, issued.in_lane(lane));
                self.set_registers(inst.dest.registers(), lane, &[sum.low(), sum.high()]);
            }
            return Ok(());
        }
        let result = self.compute(&issued, None, step)?;
        self.write_result(inst, &result)
    }

    /// A tuple's results reach the registers while the next one reads its own, and so are passed on beside them.
    pub fn run_clause(&mut self, step: &Step) -> Result<()> {
        let program = self.program;
        let mut just_written = 0;
        for [fma, add] in program.code.insts_of(step).as_chunks().0 {
            let [at_fma, at_add] = [fma, add].map(|decoded| move |error| program.locate(error, step, decoded));
            let first = self.issue(&fma.inst, step, just_written).map_err(at_fma)?;
            self.passed.fma = self.compute(&first, None, step).map_err(at_fma)?;
            let second = self.issue(&add.inst, step, just_written).map_err(at_add)?;
            let fma_result = self.passed.fma;
            self.write_result(&fma.inst, &fma_result).map_err(at_fma)?;
            just_written = fma.inst.dest.mask();
            if add.inst.name().message().is_some() {
                self.send(&second, Some(&first), step, 0).map_err(at_add)?;
                self.passed.previous_add = UNDEFINED_ROW;
            } else {
                let result = self.compute(&second, Some(&first), step).map_err(at_add)?;
                self.write_result(&add.inst, &result).map_err(at_add)?;
                self.passed.previous_add = result;
                just_written |= add.inst.dest.mask();
            }
            self.passed.previous_fma = fma_result;
        }
        Ok(())
    }

    /// Reads the sources. The registers `just_written` would still have their old values.
    #[inline]
    fn issue<'i>(&self, inst: &'i Inst, step: &Step, just_written: u64) -> Result<Issued<'i>> {
        let (urgent, registers) = (self.path.scoreboard.urgent, inst.source_mask());
        if urgent != 0 && inst.name() != Name::Nop {
            return Err(fault!("comes before the wait for slot {}", urgent.trailing_zeros()));
        }
        if registers & just_written != 0 {
            let register = (registers & just_written).trailing_zeros();
            return Err(fault!("reads r{register} before the write of the tuple before has reached it"));
        }
        self.check_read(registers)?;
        Ok(Issued { inst, sources: inst.sources.map(|source| self.read(source, step)) })
    }

    #[inline]
    fn read(&self, source: Source, step: &Step) -> Row {
        let word = match source {
            Source::Register { number, .. } => return self.warp.registers[usize::from(number)],
            Source::Fma => return self.passed.fma,
            Source::PreviousFma => return self.passed.previous_fma,
            Source::PreviousAdd => return self.passed.previous_add,
            Source::Special(Special::LaneId, false) => return std::array::from_fn(|lane| Word::new(lane as u32)),
            Source::Special(special, high) => {
                let value = self.special(special, step);
                if high { value.high() } else { value.low() }
            }
            Source::Uniform(index) => self.run.device.uniforms[usize::from(index)],
            Source::Constant(bits) => Word::new(bits),
            Source::Relative(bytes) => Word::new(bytes as u32),
            Source::None => Word::UNDEFINED,
        };
        [word; MOST_LANES]
    }

    fn special(&self, special: Special, step: &Step) -> Value {
        Value::new(match special {
            Special::LaneId => return Value::from_words(Word::UNDEFINED, Word::UNDEFINED),
            Special::ProgramCounter => return self.code_address(step.offset + 8),
            Special::AlphaTestDatum => fragment::ALPHA_TEST_DATUM.into(),
            Special::BlendDescriptor(target) => fragment::blend_descriptor(target),
            Special::SamplePositions => SAMPLE_POSITIONS,
            Special::StackPointer => address::STACK,
            Special::SharedPointer => address::SHARED,
        })
    }

    /// Runs an instruction that sends no message. `fma` is the other one of its tuple, if it is the second.
    #[inline]
    fn compute(&mut self, issued: &Issued, fma: Option<&Issued>, step: &Step) -> Result<Row> {
        let (inst, active) = (issued.inst, self.path.lanes);
        let mut result = UNDEFINED_ROW;
        let mut each =
            |operation: &dyn Fn(usize) -> Word| lanes(active).for_each(|lane| result[lane] = operation(lane));
        match (inst.name(), fma) {
            (name, _) if name == Name::Nop || name.names_atomic() => {}
            (name, _) if name.is_branch() => self.branch(inst, step, &issued.sources)?,
            (Name::Discard, _) => {
                let comparison = Arithmetic::new(&inst.op);
                // A helper stays one, whatever it finds.
                let helpers = self.warp.helpers;
                let holds = |lane| truth(comparison.evaluate(issued.in_lane(lane)));
                let discarded = self.decide(|lane| if helpers >> lane & 1 == 1 { Some(false) } else { holds(lane) })?;
                self.discard(discarded)?;
            }
            (Name::ReadLane | Name::ReadQuadLane | Name::Ballot, _) => {
                each(&|lane| cross_lane::evaluate(issued, active, lane));
            }
            (Name::SegmentAdd, _) => each(&|lane| address::add_shared_base(issued.sources[0][lane], fma.is_some())),
            (Name::CubeFacePaired, Some(major)) => {
                let operation = Arithmetic::new(&major.inst.op);
                each(&|lane| operation.cube_face(major.in_lane(lane)));
            }
            _ => {
                let operation = Arithmetic::new(&inst.op);
                each(&|lane| operation.evaluate(issued.in_lane(lane)));
            }
        }
        Ok(result)
    }

    #[inline]
    fn write_result(&mut self, inst: &Inst, result: &Row) -> Result<()> {
        if inst.dest.count == 0 {
            return Ok(());
        }
        self.claim(inst.dest.mask())?;
        let (register, written) = (&mut self.warp.registers[usize::from(inst.dest.first)], inst.op.get::<Written>());
        for lane in lanes(self.path.lanes) {
            register[lane] = match written {
                Written::Both => result[lane],
                Written::Low => register[lane].insert(arithmetic::half_of(&inst.op, result[lane], 0), 0, 16),
                Written::High => register[lane].insert(arithmetic::half_of(&inst.op, result[lane], 16), 16, 16),
            };
        }
        Ok(())
    }

    /// Where `words` has too few, the registers become undefined.
    pub fn set_registers(&mut self, registers: std::ops::Range<usize>, lane: usize, words: &[Word]) {
        for (index, row) in self.warp.registers.iter_mut().take(registers.end).skip(registers.start).enumerate() {
            row[lane] = words.get(index).copied().unwrap_or(Word::UNDEFINED);
        }
    }

    /// Makes registers undefined in the running lanes.
    pub fn spoil(&mut self, registers: u64) {
        for register in each_bit(registers) {
            lanes(self.path.lanes).for_each(|lane| self.warp.registers[register][lane] = Word::UNDEFINED);
        }
    }

    pub fn mark_last_uses(&mut self, registers: u64) -> Result<()> {
        self.spoil(registers);
        self.path.scoreboard.mark_last_use(registers)
    }

    #[inline]
    fn check_present(&self, registers: u64) -> Result<()> {
        match registers & !self.program.registers {
            0 => Ok(()),
            absent => Err(fault!("a thread of 32 registers has no r{}", absent.trailing_zeros())),
        }
    }

    #[inline]
    pub fn check_read(&self, registers: u64) -> Result<()> {
        self.check_present(registers)?;
        self.path.scoreboard.check_read(registers)
    }

    /// Checks that registers may be written now.
    #[inline]
    pub fn claim(&mut self, registers: u64) -> Result<()> {
        self.check_present(registers)?;
        let stalls = self.is_valhall();
        self.path.scoreboard.write(registers, stalls)
    }
}
