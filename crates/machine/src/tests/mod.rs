//! Random programs on toy machines, proven by the checker, and a few programs with one best answer.

mod generate;
mod limits;
mod quality;
mod toy;

use crate::allocate::allocate;
use crate::check::check;
use crate::liveness::Liveness;
use crate::occupancy::Budget;
use crate::spill::spill;
use crate::{Allocation, Builder, Error, Function, InstId, Kind, Options, assign_registers};
use generate::generate;
use toy::{Op, Toy};

/// Allocates seeded programs, and checks that they reach every file's spiller. `PRISMC_SEEDS` asks for more.
fn prove_random_programs(toy: &Toy) {
    let seeds = std::env::var("PRISMC_SEEDS").map_or(250, |count| count.parse().expect("a number of seeds"));
    let mut allocations: Vec<Allocation> = Vec::new();
    for seed in 0..seeds {
        let input = generate(toy, seed);
        let (mut func, options) = (input.clone(), Options { schedule: seed % 4 != 0, check: true });
        crate::preset_phis::preset_phis(&mut func, &toy.registers);
        match assign_registers(&mut func, toy, &options, &mut |_, _| {}) {
            Ok(allocation) => allocations.push(allocation),
            Err(error) => panic!("{}\n{}\nseed {seed}: {error}", input.display(toy), func.display(toy)),
        }
    }
    for (file, info) in toy.registers.each_file() {
        let spilling = allocations.iter().filter(|allocation| allocation.spilled[file.index()] > 0).count();
        assert!((seeds / 50..seeds * 9 / 10).contains(&(spilling as u64)), "{spilling} spill `{}`", info.name);
        assert!(allocations.iter().all(|allocation| allocation.used[file.index()] <= info.capacity().into()));
    }
}

#[test]
fn random_programs_on_a_machine_like_amd() {
    prove_random_programs(&Toy::like_amd());
}

#[test]
fn random_programs_on_a_machine_like_valhall() {
    prove_random_programs(&Toy::like_valhall());
}

#[test]
fn random_programs_on_a_machine_like_intel() {
    prove_random_programs(&Toy::like_intel());
}

/// The share of the programs in which the checker notices `damage`, done to the last instruction that it applies to.
fn share_caught(damage: impl Fn(&mut Function<Op>, InstId) -> bool) -> f64 {
    let toy = Toy::like_amd();
    let (mut damaged, mut caught) = (0, 0);
    for seed in 0..200 {
        let input = generate(&toy, seed);
        let mut func = input.clone();
        let mut liveness = Liveness::compute(&mut func, &toy.registers).unwrap();
        let budget = Budget::new(&func, &toy.registers);
        let spills = spill(&mut func, &toy, &mut liveness, &budget).unwrap();
        let units = budget.units_for(&func, liveness.demand());
        let used = allocate(&mut func, &toy.registers, &liveness, units).unwrap();
        assert_eq!(check(&input, &func, &toy, &spills, used), Ok(()));
        if func.all_insts().collect::<Vec<_>>().into_iter().rev().any(|inst| damage(&mut func, inst)) {
            func.sweep();
            damaged += 1;
            caught += u32::from(matches!(check(&input, &func, &toy, &spills, used), Err(Error::Miscompiled(_))));
        }
    }
    assert!(damaged > 30, "only {damaged} programs were damaged");
    f64::from(caught) / f64::from(damaged)
}

/// Some damage is harmless: a register may hold the same value already, or an undefined one.
#[test]
fn the_checker_catches_damaged_allocations() {
    let drop = |select: fn(&Kind<Op>) -> bool| {
        share_caught(|func, inst| select(&func[inst].kind).then(|| func.remove(inst)).is_some())
    };
    let shift = |operands: &mut [crate::Operand]| {
        let first = operands.first_mut().filter(|operand| operand.as_temp().is_some());
        first.and_then(|operand| operand.reg().map(|reg| operand.set_reg(reg.offset(1)))).is_some()
    };
    let wrong_slot = |func: &mut Function<Op>, inst: InstId| match &mut func[inst].kind {
        Kind::Reload { slot } => {
            *slot += 1;
            true
        }
        _ => false,
    };
    let is_live_op =
        |func: &Function<Op>, inst: InstId| func[inst].op().is_some() && !func.results(inst).iter().any(|r| r.dies());
    let shares = [
        ("a lost store", drop(|kind| *kind == Kind::Op(Op::Store)), 1.0),
        ("a lost move", drop(|kind| *kind == Kind::Copy), 0.6),
        ("a lost swap", drop(|kind| *kind == Kind::Swap), 0.8),
        ("a lost spill", drop(|kind| matches!(kind, Kind::Spill { .. })), 0.6),
        ("a lost reload", drop(|kind| matches!(kind, Kind::Reload { .. })), 0.6),
        ("a wrong slot", share_caught(wrong_slot), 0.6),
        (
            "a wrong operand",
            share_caught(|func, inst| func[inst].op().is_some() && shift(func.operands_mut(inst))),
            0.8,
        ),
        ("a wrong result", share_caught(|func, inst| is_live_op(func, inst) && shift(func.results_mut(inst))), 0.8),
    ];
    assert!(shares.iter().all(|(_, share, least)| share >= least), "{shares:#?}");
}

#[test]
fn the_checker_catches_a_load_that_passes_a_store() {
    let toy = Toy::like_amd();
    let mut out = Builder::new(0);
    out.op(Op::Store, &[], &[]);
    out.define(Kind::Op(Op::Load), toy.classes[0], &[]);
    let input = out.finish();
    let mut func = input.clone();
    func.blocks[0].insts.reverse();
    let liveness = Liveness::compute(&mut func, &toy.registers).unwrap();
    let used = allocate(&mut func, &toy.registers, &liveness, [8, 8, 0, 0]).unwrap();
    let error = check(&input, &func, &toy, &Default::default(), used).unwrap_err();
    assert!(error.to_string().ends_with("it has passed an instruction that it depends on"), "{error}");
}

#[test]
fn the_verifier_names_the_broken_rule() {
    let toy = Toy::like_amd();
    let complaint = |build: &dyn Fn(&mut Builder<Op>)| {
        let mut out = Builder::new(0);
        build(&mut out);
        crate::verify(&out.finish(), &toy).unwrap_err().to_string()
    };
    let undefined = complaint(&|out| {
        let temp = out.temp(toy.classes[0]);
        out.op(Op::Store, &[], &[temp.into()]);
    });
    assert!(undefined.ends_with("reads %0 without defining it"), "{undefined}");
    let critical = complaint(&|out| {
        let [head, then, merge] = [out.block, out.new_block(), out.new_block()];
        [(head, then), (head, merge), (then, merge)].into_iter().for_each(|(from, to)| out.uniform_edge(from, to));
        [then, merge].into_iter().for_each(|block| out.start_block(block, 0));
    });
    assert!(critical.ends_with("a critical lane edge leads here"), "{critical}");
}
