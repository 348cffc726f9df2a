//! Small programs, each with one rule kept and then broken.

mod bifrost;
mod valhall;
mod values;

use prismc_workload::{Buffer, Launch, Outcome, RunError, Slot, Triangle, Workload};

use super::address::SHARED;
use super::{Result, simulate};
use crate::Gpu;
use crate::abi::{
    ComputeAbi, Descriptor, FragmentAbi, Metadata, Part, PlacedBinding, StageAbi, Table, Uniform, Varying,
};
use crate::isa::{Control, Format, Inst, Name, Op, Source, Span, Special, Ty};

/// The uniforms of every test: the address of the buffer, which is the first, and that of shared memory.
const BUFFER: [Source; 2] = [Source::Uniform(0), Source::Uniform(1)];
const SHARED_MEMORY: [Source; 2] = [Source::Uniform(2), Source::Uniform(3)];
const ZERO: Source = Source::Constant(0);
const GLOBAL_ID: Source = r(60);
const COVERAGE: Source = r(60);

const GO_ON: Control = Control {
    slot: 0,
    waits: 0,
    frees_staging: false,
    awaits_tile: false,
    reconverges: false,
    ends_helpers: false,
    ends: false,
};
const END: Control = Control { ends: true, ..GO_ON };
const RECONVERGE: Control = Control { reconverges: true, ..GO_ON };

const fn wait(waits: u8) -> Control {
    Control { waits, ..GO_ON }
}

const fn r(number: u8) -> Source {
    Source::register(number)
}

fn mov(dest: u8, source: Source) -> Inst {
    Inst::new(Op::new(Name::Mov, Ty::I32), Span::one(dest), &[source])
}

fn load(dest: u8, address: [Source; 2]) -> Inst {
    Inst::new(Op::new(Name::Load, Ty::I32), Span::one(dest), &address)
}

fn store(register: u8, address: [Source; 2]) -> Inst {
    Inst { staged: Span::one(register), ..Inst::new(Op::new(Name::Store, Ty::I32), Span::default(), &address) }
}

fn barrier() -> Inst {
    Inst::new(Op::untyped(Name::Barrier), Span::default(), &[])
}

fn varying() -> Op {
    Op::untyped(Name::LoadVaryingImm).with(Format::F32).with_components(4)
}

fn alpha_test() -> Inst {
    Inst::new(
        Op::untyped(Name::AlphaTest),
        Span::one(60),
        &[COVERAGE, r(3), Source::Special(Special::AlphaTestDatum, false)],
    )
}

fn blend(op: Op, target: u8) -> Inst {
    let [low, high] = [false, true].map(|high| Source::Special(Special::BlendDescriptor(target), high));
    Inst { staged: Span { first: 0, count: 4 }, ..Inst::new(op, Span::one(48), &[COVERAGE, low, high]) }
}

/// A shader and its workload, for a test to change before it runs them.
struct Case {
    bytes: Vec<u8>,
    metadata: Metadata,
    workload: Workload,
}

impl Case {
    /// One workgroup of four, with a buffer that holds 7 and 8.
    fn compute(gpu: &'static Gpu, bytes: Vec<u8>) -> Self {
        let mut workload = Workload::new(Launch::Compute { groups: [1; 3] });
        workload.resources.buffers.insert(Slot::new(0, 0), Buffer::from_words([7, 8]));
        let descriptor = Descriptor::StorageBuffer;
        let metadata = Metadata {
            gpu,
            stage: StageAbi::Compute(ComputeAbi { workgroup_size: [4, 1, 1], shared_bytes: 4 }),
            parts: vec![Part { code: 0..bytes.len(), work_registers: 64 }],
            uniforms: [0, 2, SHARED as u32, (SHARED >> 32) as u32].map(Uniform::Constant).to_vec(),
            descriptors: vec![PlacedBinding {
                set: 0,
                binding: 0,
                descriptor,
                count: 1,
                table: Table::Set(0),
                first: 0,
                stride: 1,
            }],
            stack_bytes: 0,
        };
        Self { bytes, metadata, workload }
    }

    /// A triangle with helper lanes, whose one varying is 1, 2, 3 and 4 everywhere.
    fn fragment(gpu: &'static Gpu, bytes: Vec<u8>, preloads: Vec<Op>) -> Self {
        let mut case = Self::compute(gpu, bytes);
        let varyings = [(0, [[1.0, 2.0, 3.0, 4.0].map(f32::to_bits); 3])].into();
        case.workload.launch = Launch::Fragment(Triangle { varyings, ..Triangle::across([3, 3]) });
        case.metadata.stage = StageAbi::Fragment(FragmentAbi {
            varyings: vec![Varying::Location(0)],
            preloads,
            ..FragmentAbi::default()
        });
        case
    }

    fn run(&self) -> Result<Outcome> {
        simulate(&self.bytes, &self.metadata, &Workload { step_limit: 10_000, ..self.workload.clone() })
    }

    #[track_caller]
    fn buffer(&self) -> Vec<u32> {
        self.run().unwrap().resources.buffers[&Slot::new(0, 0)].words().collect()
    }

    /// Those of the first pixel, in order.
    #[track_caller]
    fn colors(&self) -> Vec<f32> {
        self.run().unwrap().invocations[0]
            .iter()
            .flat_map(|outputs| outputs.values())
            .map(|&bits| f32::from_bits(bits))
            .collect()
    }

    /// Runs the code with each one of its bits flipped.
    fn count_faults_of_flipped_bits(&mut self) -> usize {
        let bits = 0..8 * self.bytes.len();
        let is_fault = |bit: &usize| {
            self.bytes[bit / 8] ^= 1 << (bit % 8);
            let outcome = self.run();
            self.bytes[bit / 8] ^= 1 << (bit % 8);
            matches!(outcome, Err(RunError::Fault(_)))
        };
        bits.filter(is_fault).count()
    }

    #[track_caller]
    fn faults(&self, why: &str) {
        match self.run() {
            Err(RunError::Fault(fault)) if fault.contains(why) => {}
            other => panic!("{other:?} is no fault that says {why:?}"),
        }
    }
}
