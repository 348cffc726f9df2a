//! Each rule, on a small program that keeps it and on one that breaks it.

use prismc_ir::Stage;
use prismc_machine::target::{Executable, Measurable};
use prismc_workload::{Buffer, NumberKind, Output, Slot, Triangle};

use super::*;
use crate::abi::*;
use crate::isa::{Opcode::*, *};

const NO: Operand = Operand::NONE;
const THREADS: u32 = 6;

fn r(number: u16) -> Operand {
    Operand::register(2 * number, Size::B32)
}

fn half(half: u16) -> Operand {
    Operand::register(half, Size::B16)
}

fn n(bits: u32) -> Operand {
    Operand::immediate(bits)
}

fn i(op: impl Into<Op>, result: Operand, sources: &[Operand]) -> Inst {
    Inst::new(op, result, sources)
}

fn words(opcode: Opcode, count: u8) -> Op {
    Op::from(opcode).with(Format::I32).with_components(count)
}

fn nest(opcode: Opcode, levels: u8) -> Op {
    Op::from(opcode).set(Field::Nest, levels)
}

fn binary(stage: StageAbi, main: &[Inst], preamble: &[Inst]) -> Binary {
    let [main, preamble] = [main, preamble].map(|program| {
        let mut bytes = Vec::new();
        program.iter().for_each(|inst| encode(inst, &mut bytes).unwrap());
        bytes
    });
    let (mut uniforms, _) = driver_uniforms(Stage::Compute, &[], 1);
    uniforms.push((12, Uniform::Constant(7, Size::B32)));
    let descriptors = vec![PlacedBinding { set: 0, binding: 0, descriptor: Descriptor::Buffer, count: 1, offset: 0 }];
    Binary::new(&main, &preamble, &[], Metadata { stage, uniforms, uniform_halves: 14, descriptors, scratch_bytes: 0 })
}

/// The preamble leaves the buffer's address in `du4`. The body finds its thread in `r1`, and leaves its result in `r2`.
fn kernel(body: &[Inst]) -> Binary {
    let preamble = [
        i(words(Load, 2), r(0), &[Operand::uniform(4, Size::B64), n(0)]),
        i(Wait, NO, &[]),
        i(Op::from(UniformStore).with_components(4), Operand::uniform(8, Size::B16), &[half(0)]),
        i(Stop, NO, &[]),
    ];
    let start = [i(Op::from(GetSpecial).with(Special::LocalIndex), r(1), &[])];
    let end = [i(words(Store, 1), NO, &[r(2), BUFFER, r(1)]), i(Stop, NO, &[])];
    let stage = StageAbi::Compute(ComputeAbi { workgroup_size: [THREADS, 1, 1], shared_bytes: 64 });
    binary(stage, &[&start, body, &end].concat(), &preamble)
}

const BUFFER: Operand = Operand::uniform(8, Size::B64);

fn run(binary: &Binary) -> Result<Vec<u32>> {
    let mut workload = Workload::new(Launch::Compute { groups: [1; 3] });
    workload.resources.buffers.insert(Slot::new(0, 0), Buffer::from_words(10..10 + THREADS));
    Ok(simulate(binary, &Workload { step_limit: 20_000, ..workload })?.resources.buffers[&Slot::new(0, 0)]
        .words()
        .collect())
}

#[track_caller]
fn assert_fault<T: std::fmt::Debug>(result: Result<T>, part: &str) {
    assert!(matches!(&result, Err(RunError::Fault(why)) if why.contains(part)), "{result:?}");
}

fn load_and_add() -> [Inst; 3] {
    [
        i(words(Load, 1), r(3), &[BUFFER, r(1)]),
        i(Wait, NO, &[]),
        i(IAdd, r(2), &[r(3), Operand::uniform(12, Size::B32)]),
    ]
}

#[test]
fn loads_need_their_wait() {
    let [load, wait, add] = load_and_add();
    assert_eq!(run(&kernel(&[load, wait, add])).unwrap(), [17, 18, 19, 20, 21, 22]);
    assert_fault(run(&kernel(&[load, i(wait.op.set(Field::Slot, 1), NO, &[]), add])), "a wait for slot 0");
    assert_fault(run(&kernel(&[load, i(LoadImmediate32, r(3), &[n(0)])])), "a wait for slot 0");
    assert_fault(run(&kernel(&[load, i(Barrier, NO, &[])])), "pending");
    assert_fault(run(&kernel(&[i(words(Store, 1), NO, &[r(1), BUFFER, r(1)]); 9])), "more than 8");
}

#[test]
fn registers_must_hold_something() {
    let copy = |source: Operand| i(Op::from(Bitwise).with(Logic::Move), r(2), &[source, n(0)]);
    assert_eq!(run(&kernel(&[copy(r(1))])).unwrap(), [0, 1, 2, 3, 4, 5]);
    assert_fault(run(&kernel(&[copy(r(9))])), "the data is undefined");
    assert_fault(run(&kernel(&[copy(Operand::uniform(14, Size::B32))])), "the data is undefined");
    assert_fault(run(&kernel(&[copy(Operand { hint: Hint::Discard, ..r(1) })])), "the address is undefined");
    assert_fault(run(&kernel(&[i(nest(Pop, 1), NO, &[])])), "the nesting counter is undefined");
}

#[test]
fn addresses_must_be_aligned() {
    let load = |base: u32| [i(LoadImmediate16, half(1), &[n(base)]), i(words(LocalLoad, 1), r(2), &[half(1), n(1)])];
    assert_eq!(run(&kernel(&load(44))).unwrap(), [0; 6]);
    assert_fault(run(&kernel(&load(48))), "the data is undefined");
    assert_fault(run(&kernel(&load(2))), "not aligned");
}

/// Each thread counts up to its index in twos, and then the first two add 100.
fn counting() -> Vec<Inst> {
    vec![
        i(LoadImmediate16, half(0), &[n(0)]),
        i(LoadImmediate32, r(2), &[n(0)]),
        i(nest(IntWhile, 1).with(IntCondition::ULt), NO, &[r(2), r(1)]),
        i(IAdd, r(2), &[r(2), n(2)]),
        i(JumpAny, NO, &[n(-14i32 as u32)]),
        i(nest(Pop, 1), NO, &[]),
        i(nest(IntIf, 1).with(IntCondition::UGt), NO, &[r(1), n(1)]),
        i(nest(IntElse, 1), NO, &[n(0), n(0)]),
        i(IAdd, r(2), &[r(2), n(100)]),
        i(nest(Pop, 1), NO, &[]),
    ]
}

#[test]
fn lanes_nest_and_loop() {
    let mut body = counting();
    assert_eq!(run(&kernel(&body)).unwrap(), [100, 102, 2, 4, 4, 6]);
    body[8].sources[0].hint = Hint::Discard;
    assert_fault(run(&kernel(&body)), "the data is undefined");
    body[3].sources[1] = n(0);
    assert_eq!(run(&kernel(&body)), Err(RunError::Timeout));
}

#[test]
fn a_quad_shuffles_by_the_or_of_its_indices() {
    let shuffle = |selector| i(Op::from(LaneShuffle).with(Scope::Simd), r(2), &[r(1), selector]);
    assert_eq!(run(&kernel(&[shuffle(n(4))])).unwrap(), [4; 6]);
    assert_eq!(run(&kernel(&[shuffle(half(2))])).unwrap(), [3, 3, 3, 3, 5, 5]);
}

#[test]
fn f32_has_no_denormals() {
    let times_one = i(FMul, r(2), &[r(1), Operand::float(1.0).unwrap()]);
    assert_eq!(run(&kernel(&[times_one])).unwrap(), [0; 6]);
}

#[test]
fn samples_are_tested_once_after_the_wait() {
    let color = Output::Color { location: 0, index: 0, component: 0 };
    let exports = vec![Export { output: color, size: Size::B32, kind: NumberKind::Uint }];
    let shade = |masks: &[Inst]| {
        let stage = StageAbi::Fragment(FragmentAbi { exports: exports.clone(), ..FragmentAbi::default() });
        let binary = binary(stage, &[masks, &[i(LoadImmediate32, r(4), &[n(5)])]].concat(), &[]);
        let outcome = simulate(&binary, &Workload::new(Launch::Fragment(Triangle::across([2, 2]))))?;
        Ok(outcome.invocations[0].as_ref().map(|outputs| outputs[&color]))
    };
    let [kill, test, nothing] =
        [(1, 0), (1, 1), (0, 0)].map(|(affected, alive)| i(SampleMask, NO, &[n(affected), n(alive)]));
    let wait = i(PixelWait, NO, &[n(1)]);
    assert_eq!([shade(&[wait, test]), shade(&[kill])], [Ok(Some(5)), Ok(None)]);
    assert_fault(shade(&[test]), "without waiting");
    assert_fault(shade(&[wait, test, kill]), "has been tested");
    assert_fault(shade(&[nothing]), "exactly once");
    assert_fault(shade(&[i(Stop, NO, &[])]), "before the epilogue");
}

#[test]
fn damage_never_panics_and_is_mostly_caught() {
    let mut binary = kernel(&counting());
    let (expected, mut caught) = (run(&binary), 0);
    let bits = Vec::from_iter(
        binary.main.clone().chain(binary.preamble.clone().unwrap()).flat_map(|at| (0..8).map(move |bit| (at, bit))),
    );
    for &(at, bit) in &bits {
        binary.bytes[at] ^= 1 << bit;
        caught += usize::from(run(&binary) != expected);
        assert_eq!(binary.statistics(0).is_ok(), binary.listing().is_ok());
        binary.bytes[at] ^= 1 << bit;
    }
    // The others are hints, cache policies, and sizes or signs that small numbers do not show.
    assert!(100 * caught >= 85 * bits.len(), "{caught} of {}", bits.len());
}

#[test]
fn statistics_count_as_mesa_does() {
    let binary = kernel(&[counting(), vec![i(Rcp, r(52), &[r(1)]), i(Rsq, r(53), &[r(1)])]].concat());
    let values =
        |code: &dyn Measurable| Vec::from_iter(code.statistics(0).unwrap().into_iter().map(|it| it.1 as usize));
    assert_eq!(values(&binary), [15, 14, 8, 14, 128 + binary.main.len() + 16, 107, 14, 0, 896, 1, 0, 0, 4]);
    assert_eq!(values(&Programs::find(&binary.bytes).unwrap()), [15, 14, 8, 14, 1, 0, 0, 4]);
    let anatomy = binary.anatomy(0).unwrap();
    assert_eq!((anatomy.instructions[5].target, anatomy.occupancy.unwrap().next_step), (Some(3), Some((104, 1024))));
}
