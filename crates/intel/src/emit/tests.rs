use prismc_machine::target::CodeSettings;

use super::{Code, FILL_STALLS, emit, stalls};
use crate::Gpu;
use crate::isa::*;

const LANES: u8 = 16;

/// Builds SIMD16 code. Each value is two registers from the next.
struct Builder(Gpu);

impl Builder {
    fn value(&self, number: u32, ty: Type) -> Operand {
        Operand::grf((2 * number * self.0.register_bytes()) as u16, ty)
    }

    fn add(&self, ty: Type, to: u32, from: u32) -> Inst {
        Inst::new(Op::Add, LANES, self.value(to, ty), &[self.value(from, ty); 2])
    }

    fn send(&self, message: Message, lanes: u8, to: Option<u32>, from: u32) -> Inst {
        let row = (4 * u32::from(lanes)).div_ceil(self.0.register_bytes()) as u8;
        let send = Send::new(self.0, message, Lengths { response: to.map_or(0, |_| row), first: row, second: 0 });
        let response = to.map_or(Operand::NONE, |to| self.value(to, Type::Ud));
        Inst { no_mask: lanes == 1, ..Inst::new(Op::Send(send), lanes, response, &[self.value(from, Type::Ud)]) }
    }

    fn memory(&self, access: Access, address_bytes: u8, lanes: u8, to: Option<u32>, from: u32) -> Inst {
        let message = Lsc { address_bytes, ..Lsc::new(Unit::Global, access, Surface::Flat) };
        self.send(Message::Lsc(message), lanes, to, from)
    }

    fn load(&self, to: u32, from: u32) -> Inst {
        self.memory(Access::Load(1), 4, LANES, Some(to), from)
    }

    /// Each instruction of the bytes, but for the end of the thread.
    fn emit(&self, insts: &[Inst]) -> Vec<Inst> {
        let insts = [insts, &[self.send(Message::EndThread, 1, None, 60)]].concat();
        let code = Code { width: LANES, origins: vec![0; insts.len()], insts };
        let assembled = emit(
            code,
            self.0,
            &CodeSettings { verify: true, disabled: &[FILL_STALLS.into()], ..CodeSettings::default() },
        )
        .unwrap();
        let mut insts = Program::decode(self.0, &assembled.bytes).unwrap().insts;
        assert_eq!(assembled.origins.len(), insts.len());
        insts.pop();
        insts
    }

    /// Their mnemonics and annotations.
    fn waits(&self, insts: &[Inst]) -> String {
        let line = |inst: &Inst| {
            let text = inst.text(self.0).to_string();
            let options = text.find('{').zip(text.find('}')).map_or("", |(start, end)| &text[start..=end]);
            format!("{}{options}", inst.op.name())
        };
        Vec::from_iter(self.emit(insts).iter().map(line)).join(" ")
    }
}

fn bare(op: Op) -> Inst {
    Inst::bare(op, LANES)
}

fn when(op: Op) -> Inst {
    Inst { predicate: Some(Predicate::SET), ..bare(op) }
}

const DG2: Builder = Builder(Gpu::Dg2);
const XE2: Builder = Builder(Gpu::Xe2);

#[test]
fn a_distance_counts_only_its_own_pipe() {
    let code = [XE2.add(Type::F, 1, 0), XE2.add(Type::D, 2, 0), XE2.add(Type::F, 3, 0), XE2.add(Type::F, 4, 1)];
    assert_eq!(XE2.waits(&code), "add add add add{F@2}");
}

#[test]
fn overwriting_a_source_waits_only_across_pipes() {
    assert_eq!(XE2.waits(&[XE2.add(Type::F, 1, 0), XE2.add(Type::F, 0, 2)]), "add add");
    assert_eq!(XE2.waits(&[XE2.add(Type::F, 1, 0), XE2.add(Type::D, 0, 2)]), "add add{F@1}");
}

#[test]
fn a_message_is_waited_for_once_and_only_as_far_as_needed() {
    let code = |it: &Builder| {
        [it.add(Type::D, 1, 0), it.load(2, 1), it.add(Type::D, 1, 0), it.add(Type::D, 3, 2), it.add(Type::D, 4, 2)]
    };
    assert_eq!(XE2.waits(&code(&XE2)), "add send{I@1 $0} add{$0.src} add{$0.dst} add");
    assert_eq!(DG2.waits(&code(&DG2)), "add sync{I@1} send{$0} add{$0.src} add{$0.dst} add");
}

#[test]
fn a_wait_in_a_branch_does_not_hold_after_it() {
    let code = [XE2.load(2, 1), when(Op::If), XE2.add(Type::D, 3, 2), bare(Op::Endif), XE2.add(Type::D, 4, 2)];
    assert_eq!(XE2.waits(&code), "send{$0} if add{$0.dst} endif add{$0.dst}");
}

#[test]
fn what_a_loop_leaves_in_flight_is_waited_for_at_its_start() {
    let code = [bare(Op::Do), XE2.add(Type::F, 3, 2), XE2.load(2, 1), when(Op::While)];
    assert_eq!(XE2.waits(&code), "add{$0.dst} send{F@1 $0} while");
}

#[test]
fn dg2_does_not_trust_a_masked_instruction_in_a_branch_to_wait_for_an_unmasked_one() {
    let (first, second) = (DG2.add(Type::F, 1, 0).unmasked(), DG2.add(Type::F, 2, 1));
    assert_eq!(DG2.waits(&[first, second]), "add add{F@1}");
    assert_eq!(DG2.waits(&[first, when(Op::If), second, bare(Op::Endif)]), "add if sync{F@1} add endif");
}

#[test]
fn the_token_of_a_slow_message_is_not_taken_from_it() {
    let root = |to| Inst::new(Op::Math(Math::Sqrt), LANES, DG2.value(to, Type::F), &[DG2.value(0, Type::F)]);
    let code = Vec::from_iter([DG2.load(2, 1)].into_iter().chain((3..33).map(root)));
    let holders = DG2.emit(&code).iter().filter(|inst| inst.swsb.token == Some((TokenUse::Set, 0))).count();
    assert_eq!(holders, 1);
}

#[test]
fn a_message_waits_for_the_fence_before_it() {
    let fence = Fence { unit: Unit::Global, scope: FenceScope::Gpu, flush: Flush::Evict };
    let code = [XE2.send(Message::Fence(fence), 1, Some(5), 0), XE2.add(Type::F, 3, 4), XE2.load(2, 1)];
    assert_eq!(XE2.waits(&code), "send{$0} add sync{$0.dst} send{$1}");
}

#[test]
fn dg2_ends_with_a_fence_after_an_atomic_without_a_response() {
    let atomic = |it: &Builder| [it.memory(Access::Atomic(Atomic::Increment), 4, LANES, None, 1)];
    assert_eq!(DG2.waits(&atomic(&DG2)), "send{$0} send{$1} sync{$1.dst}");
    assert_eq!(XE2.waits(&atomic(&XE2)), "send{$0}");
}

#[test]
fn dg2_sends_no_unmasked_message_by_address_from_a_branch_without_lanes() {
    let insts = DG2.emit(&[when(Op::If), DG2.memory(Access::Load(1), 8, 1, Some(2), 1), bare(Op::Endif)]);
    let message = insts.iter().find(|inst| inst.send().is_some()).unwrap();
    assert_eq!((message.predicate.unwrap().reduction, message.flag), (Reduction::Any(LANES), 1));
    assert!(insts[1].src[0].is_arf(Arf::ChannelEnable) && insts[1].dst.place == Operand::flag(1, Type::Uw).place);
}

#[test]
fn jumps_go_to_the_next_place_where_lanes_may_wake() {
    let code = [Op::Do, Op::If, Op::Break, Op::Else, Op::Halt, Op::Endif, Op::While, Op::HaltTarget].map(when);
    let insts = DG2.emit(&code);
    let targets = insts.iter().zip(0..).map(|(inst, at)| (inst.op.name(), at + inst.jip / 16, at + inst.uip / 16));
    let wanted = [
        ("if", 3, 4),
        ("break", 2, 5),
        ("else", 4, 4),
        ("halt", 4, 7),
        ("endif", 5, 4),
        ("while", 0, 5),
        ("halt", 7, 7),
    ];
    assert_eq!(Vec::from_iter(targets.take(wanted.len())), wanted);
}

#[test]
fn control_flow_that_is_not_nested_is_refused() {
    for ops in [&[Op::If][..], &[Op::Endif], &[Op::Break], &[Op::Halt], &[Op::Do, Op::If, Op::While, Op::Endif]] {
        let insts = Vec::from_iter(ops.iter().copied().map(when).chain([DG2.send(Message::EndThread, 1, None, 60)]));
        let code = Code { width: LANES, origins: vec![0; insts.len()], insts };
        assert!(emit(code, Gpu::Dg2, &CodeSettings::default()).is_err(), "{ops:?}");
    }
}

/// The indices of the instructions in their new order.
fn reordered(insts: &[Inst]) -> Vec<u32> {
    let code = Code { width: LANES, origins: (0..insts.len() as u32).collect(), insts: insts.to_vec() };
    stalls::fill(&code, Gpu::Xe2).origins
}

#[test]
fn independent_work_fills_a_stall() {
    let add = |to, from| XE2.add(Type::F, to, from);
    assert_eq!(reordered(&[add(1, 0), add(2, 1), add(3, 0), add(4, 3)]), [0, 2, 1, 3]);
    assert_eq!(reordered(&[add(1, 0), XE2.load(2, 5), add(3, 2), add(4, 0)]), [1, 0, 3, 2]);
}

#[test]
fn nothing_moves_past_a_reader_of_its_result_a_message_or_a_jump() {
    let add = |to, from| XE2.add(Type::F, to, from);
    assert_eq!(reordered(&[add(1, 0), add(2, 1), XE2.load(1, 5)]), [0, 1, 2]);
    assert_eq!(reordered(&[add(1, 0), XE2.load(2, 1), XE2.load(3, 0)]), [0, 1, 2]);
    assert_eq!(reordered(&[add(1, 0), when(Op::If), XE2.load(3, 0), bare(Op::Endif)]), [0, 1, 2, 3]);
    let (tests, sets) =
        (Inst { predicate: Some(Predicate::SET), ..add(2, 1) }, Inst { condition: Some(Condition::Less), ..add(3, 0) });
    assert_eq!(reordered(&[add(1, 0), tests, sets]), [0, 1, 2]);
}
