//! Small programs that keep each rule, and then break it.

mod messages;
mod scoreboard;
mod stages;
mod values;

use prismc_machine::target::CodeSettings;
use prismc_workload::{Buffer, Launch, Outcome, RunError, Slot, Workload};

use super::{Result, simulate};
use crate::Gpu;
use crate::abi::{ComputeAbi, Descriptor, Metadata, PlacedBinding, Placement, StageAbi};
use crate::emit::{Code, emit};
use crate::isa::{self, *};

const GPUS: [Gpu; 2] = [Gpu::Dg2, Gpu::Xe2];
/// Each program starts with the number of its lane in one register, and four times that in the other.
const LANE: u16 = 100;
const OFFSET: u16 = 101;

/// A shader of the native width, with one buffer of a word for each lane.
#[derive(Clone)]
struct Bench {
    gpu: Gpu,
    lanes: u8,
    metadata: Metadata,
    workload: Workload,
}

fn number(bits: u32) -> Operand {
    Operand::immediate(bits.into(), Type::Ud)
}

fn in_table(binding: u32, descriptor: Descriptor, entry: u32) -> PlacedBinding {
    PlacedBinding { set: 0, binding, descriptor, count: 1, placement: Placement::Table(entry) }
}

fn when(predicate: Predicate, inst: Inst) -> Inst {
    Inst { predicate: Some(predicate), ..inst }
}

#[track_caller]
fn assert_faults<T: std::fmt::Debug>(result: Result<T>, part: &str) {
    assert!(matches!(&result, Err(RunError::Fault(why)) if why.contains(part)), "no fault with `{part}`: {result:?}");
}

impl Bench {
    fn new(gpu: Gpu, stage: StageAbi, launch: Launch) -> Self {
        let mut metadata = Metadata::new(gpu, gpu.native_width(), stage);
        metadata.descriptors.render_targets = 1;
        metadata.descriptors.bindings.push(in_table(0, Descriptor::Buffer, 1));
        let mut workload = Workload::new(launch);
        workload.resources.buffers.insert(Slot::new(0, 0), Buffer::from_words(vec![0; metadata.width as usize]));
        Self { gpu, lanes: metadata.width as u8, metadata, workload }
    }

    fn compute(gpu: Gpu) -> Self {
        let abi = ComputeAbi { workgroup_size: [gpu.native_width(), 1, 1], shared_bytes: 64, local_id_axes: 0 };
        Self::new(gpu, StageAbi::Compute(abi), Launch::Compute { groups: [1; 3] })
    }

    fn r(&self, register: u16) -> Operand {
        Operand::grf(register * self.gpu.register_bytes() as u16, Type::Ud)
    }

    fn f(&self, register: u16) -> Operand {
        self.r(register).with_type(Type::F)
    }

    fn op(&self, op: Op, dst: Operand, sources: &[Operand]) -> Inst {
        Inst::new(op, self.lanes, dst, sources)
    }

    fn mov(&self, register: u16, source: Operand) -> Inst {
        self.op(Op::Mov, self.r(register), &[source])
    }

    fn bare(&self, op: Op) -> Inst {
        Inst::bare(op, self.lanes)
    }

    /// Sets `f0.0`.
    fn compare(&self, condition: Condition, left: Operand, right: Operand) -> Inst {
        Inst { condition: Some(condition), ..self.op(Op::Cmp, Operand::NONE, &[left, right]) }
    }

    /// The response and the two sources, each as a first register and a length.
    fn send(&self, message: Message, registers: [(u16, u8); 3]) -> Inst {
        let [response, first, second] = registers.map(|(_, length)| length);
        let [dst, a, b] = registers.map(|(start, length)| if length == 0 { Operand::NONE } else { self.r(start) });
        self.op(Op::Send(Send::new(self.gpu, message, Lengths { response, first, second })), dst, &[a, b])
    }

    fn ending(&self, message: Message, registers: [(u16, u8); 3]) -> Inst {
        let inst = self.send(message, registers);
        Inst { op: Op::Send(Send { ends_thread: true, ..*inst.send().unwrap() }), ..inst }
    }

    /// To the buffer.
    fn lsc(&self, access: Access) -> Lsc {
        Lsc::new(Unit::Global, access, Surface::Table(1))
    }

    fn load(&self, register: u16, address: u16) -> Inst {
        self.send(Message::Lsc(self.lsc(Access::Load(1))), [(register, 1), (address, 1), (0, 0)])
    }

    fn store(&self, address: u16, register: u16) -> Inst {
        self.send(Message::Lsc(self.lsc(Access::Store(1))), [(0, 0), (address, 1), (register, 1)])
    }

    fn prologue(&self) -> Vec<Inst> {
        let words = |first: u16| Operand::grf(102 * self.gpu.register_bytes() as u16 + 2 * first, Type::Uw);
        let eight = |first: u16, bits: u64| Inst::new(Op::Mov, 8, words(first), &[Operand::immediate(bits, Type::Uv)]);
        vec![
            eight(0, 0x7654_3210).unmasked(),
            eight(8, 0xfedc_ba98).unmasked(),
            self.mov(LANE, words(0)),
            self.op(Op::Shl, self.r(OFFSET), &[self.r(LANE), number(2)]),
        ]
    }

    fn epilogue(&self) -> Vec<Inst> {
        match self.metadata.stage {
            StageAbi::Compute(_) => vec![
                self.mov(127, self.r(0)).unmasked(),
                self.send(Message::EndThread, [(0, 0), (127, 1), (0, 0)]).unmasked(),
            ],
            _ => Vec::new(),
        }
    }

    fn simulate(&self, bytes: &[u8]) -> Result<Outcome> {
        let metadata = Metadata { code_bytes: bytes.len() as u32, ..self.metadata.clone() };
        simulate(bytes, &metadata, &Workload { step_limit: 100_000, ..self.workload.clone() })
    }

    /// With the waits and the jumps that `emit` gives it.
    fn run(&self, body: &[Inst]) -> Result<Outcome> {
        let insts = [&self.prologue(), body, &self.epilogue()].concat();
        let code = Code { width: self.lanes, origins: vec![0; insts.len()], insts };
        self.simulate(&emit(code, self.gpu, &CodeSettings::default()).unwrap().bytes)
    }

    /// With only the waits and the jumps that it has, in 16 bytes an instruction.
    fn run_as_it_is(&self, body: &[Inst]) -> Result<Outcome> {
        let swsb = Swsb { distance: Some((Pipe::All, 1)), token: None };
        let wait = Inst { swsb, ..Inst::new(Op::Sync(Sync::AllWritten), 1, Operand::NONE, &[]) };
        let careful = |insts: Vec<Inst>| Vec::from_iter(insts.into_iter().flat_map(|inst| [wait, inst]));
        let insts = [&careful(self.prologue()), &[wait][..], body, &careful(self.epilogue())].concat();
        self.simulate(&Vec::from_iter(insts.iter().flat_map(|it| isa::encode(self.gpu, it).unwrap().to_le_bytes())))
    }

    /// What the first eight lanes have in `r10` afterwards.
    fn result(&self, body: &[Inst]) -> Result<Vec<u32>> {
        let outcome = self.run(&[body, &[self.store(OFFSET, 10)]].concat())?;
        Ok(outcome.resources.buffers[&Slot::new(0, 0)].words().take(8).collect())
    }
}
