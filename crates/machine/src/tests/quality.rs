//! Small programs with one best answer.

use super::toy::{Op, Toy};
use crate::{
    Allocation, Builder, Constraint, File, Function, Kind, Operand, Options, RegClass, Temp, assign_registers,
};

const VECTOR: File = File(1);

fn vector(size: u8) -> RegClass {
    RegClass::new(VECTOR, size, 1)
}

fn define(out: &mut Builder<Op>, op: Op, size: u8, operands: &[Temp]) -> Temp {
    let operands: Vec<Operand> = operands.iter().map(|&temp| temp.into()).collect();
    out.define(Kind::Op(op), vector(size), &operands)
}

fn store(out: &mut Builder<Op>, value: Temp) {
    out.op(Op::Store, &[], &[value.into()]);
}

/// The initials of the instructions in their final order, and what they needed.
fn compile(out: Builder<Op>, schedule: bool) -> (String, Allocation) {
    let mut func: Function<Op> = out.finish();
    let options = Options { schedule, check: true };
    let allocation = assign_registers(&mut func, &Toy::like_amd(), &options, &mut |_, _| {}).unwrap();
    let initial = |inst: crate::InstId| func[inst].op().map_or('m', |op| format!("{op:?}").remove(0));
    (func.all_insts().map(initial).collect::<String>(), allocation)
}

/// Sums `count` loads of `size` units, each right before its use.
fn sum_of_loads(op: Op, count: usize, size: u8) -> Builder<Op> {
    let mut out = Builder::new(0);
    let mut sum = define(&mut out, Op::Constant, 1, &[]);
    for _ in 0..count {
        let loaded = define(&mut out, op, size, &[]);
        sum = define(&mut out, Op::Alu, 1, &[sum, loaded]);
    }
    store(&mut out, sum);
    out
}

#[test]
fn loads_go_first_and_together() {
    assert_eq!(compile(sum_of_loads(Op::Fetch, 4, 1), false).0, "CFAFAFAFAS");
    assert_eq!(compile(sum_of_loads(Op::Fetch, 4, 1), true).0, "FFFFCAAAAS");
}

#[test]
fn hoisting_loads_never_spills() {
    let (order, allocation) = compile(sum_of_loads(Op::Fetch, 60, 4), true);
    assert!(order.starts_with("FFF"), "{order}");
    assert_eq!((allocation.spilled, allocation.copies), ([0; 4], 0));
}

#[test]
fn only_loads_of_constant_memory_pass_a_store() {
    let order = |load: Op| {
        let mut out = Builder::new(0);
        out.op(Op::Store, &[], &[]);
        let loaded = define(&mut out, load, 1, &[]);
        store(&mut out, loaded);
        compile(out, true).0
    };
    assert_eq!([Op::Load, Op::Fetch].map(order), ["SLS", "FSS"]);
}

#[test]
fn scheduling_avoids_spills() {
    let build = || {
        let mut out = Builder::new(0);
        let terms: Vec<Temp> = (0..60).map(|_| define(&mut out, Op::Alu, 1, &[])).collect();
        let sum = terms.into_iter().reduce(|sum, term| define(&mut out, Op::Alu, 1, &[sum, term]));
        store(&mut out, sum.unwrap());
        out
    };
    assert!(compile(build(), false).1.spilled[VECTOR.index()] >= 20);
    let allocation = compile(build(), true).1;
    assert_eq!(allocation.spilled, [0; 4]);
    assert!(allocation.used[VECTOR.index()] <= 16);
}

#[test]
fn tuples_and_tied_results_take_no_moves() {
    let mut out = Builder::new(0);
    let loaded = define(&mut out, Op::Fetch, 4, &[]);
    let parts = [(); 4].map(|()| Operand::temp(out.temp(vector(1))));
    out.push(Kind::Split, &parts, &[loaded.into()]);
    let results = [3, 1, 0, 2].map(|index| {
        let partial = Operand::temp(out.define(Kind::Op(Op::Alu), vector(1), &parts));
        let result = Operand::temp(out.temp(vector(1)));
        out.op(Op::Alu, &[result.with(Constraint::Tied(0))], &[partial, parts[index]]);
        result
    });
    let tuple = out.collect(vector(4), &[results[2], results[0], results[3], results[1]]);
    store(&mut out, tuple);
    assert_eq!(compile(out, true).1.copies, 0);
}

#[test]
fn a_loop_variable_stays_in_its_register() {
    let mut out = Builder::new(0);
    let initial = define(&mut out, Op::Alu, 1, &[]);
    let [entry, header, latch, exit] = [out.block, out.new_block(), out.new_block(), out.new_block()];
    for (from, to) in [(entry, header), (header, latch), (header, exit), (latch, header)] {
        out.uniform_edge(from, to);
    }
    out.start_block(header, 1);
    let (counter, phi) = out.phi(vector(1), &[]);
    out.start_block(latch, 1);
    // The step is ready to fill the wait for the load, but the old value is still needed then.
    let loaded = define(&mut out, Op::Fetch, 1, &[counter]);
    let value = define(&mut out, Op::Alu, 1, &[loaded, counter]);
    store(&mut out, value);
    let next = define(&mut out, Op::Alu, 1, &[counter]);
    out.func.set_operands(phi, &[initial.into(), next.into()]);
    out.start_block(exit, 0);
    store(&mut out, counter);
    assert_eq!(compile(out, true).1.copies, 0);
}

#[test]
fn a_constant_that_is_still_in_its_register_is_not_moved_again() {
    let mut out = Builder::new(0);
    for bits in [5, 5, 6] {
        let constant = out.copy(vector(1), Operand::constant(bits, 1));
        store(&mut out, constant);
    }
    assert_eq!(compile(out, false).0, "mSSmS");
}

#[test]
fn a_preset_phi_leaves_its_side_empty() {
    let mut out = Builder::new(0);
    let [head, then, otherwise, merge] = [out.block, out.new_block(), out.new_block(), out.new_block()];
    for (from, to) in [(head, then), (head, otherwise), (then, merge), (otherwise, merge)] {
        out.uniform_edge(from, to);
    }
    out.start_block(then, 0);
    let computed = define(&mut out, Op::Alu, 1, &[]);
    out.start_block(otherwise, 0);
    out.start_block(merge, 0);
    let (merged, _) = out.phi(vector(1), &[computed.into(), Operand::constant(1, 1)]);
    store(&mut out, merged);
    crate::preset_phis::preset_phis(&mut out.func, &Toy::like_amd().registers);
    assert_eq!(compile(out, true).0, "mAS");
}

#[test]
fn a_part_of_a_live_tuple_is_read_in_place() {
    let mut out = Builder::new(0);
    let loaded = define(&mut out, Op::Fetch, 2, &[]);
    let parts = [(); 2].map(|()| out.temp(vector(1)));
    out.push(Kind::Split, &parts.map(Operand::temp), &[loaded.into()]);
    store(&mut out, parts[1]);
    store(&mut out, loaded);
    assert_eq!(compile(out, true).0, "FSS");
}
