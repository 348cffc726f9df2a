//! Small shaders that must not take much time, memory or stack.

use prismc_ir::{RegionKind, Shader};
use prismc_opt::subgroups::{self, Primitives};
use prismc_opt::{Pass, PassSet, Settings, TargetOptions};

fn parse(body: &str) -> Shader {
    let head = "prismc-ir 1\ncompute \"main\" workgroup(1, 1, 1)\n@data = storage {f32, [i32]} binding(0, 0)";
    prismc_ir::parse(&format!("{head}\n{body}return\n")).unwrap()
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}

/// A loop of 1,000 turns that asks to be unrolled. Its counter is `%i`, and `%next` in the next turn.
fn counted_loop(more_params: &str, body: &str, more_operands: &str) -> String {
    format!(
        "loop ^loop %i = 0{more_params} !unroll {{\n%done = uge %i, 1000\n\
         if ^test %done {{\nexit ^loop\n}} else {{\nexit ^test\n}}\n\
         %next = iadd %i, 1\n{body}continue ^loop %next{more_operands}\n}}\n"
    )
}

fn keeps_loop(body: &str, settings: &Settings) -> bool {
    let mut shader = parse(body);
    prismc_opt::lower(&mut shader, &TargetOptions::SCALAR, settings, &|_, _| Ok(())).unwrap();
    shader.func.regions.iter().any(|region| region.kind == RegionKind::Loop)
}

#[test]
fn instructions_that_cost_nothing_count_towards_the_limit_on_unrolling() {
    let mut settings = Settings::default();
    settings.limits.set("unrolling", 20_000).unwrap();
    let stays = |length: usize| {
        let chain = lines(length, |at| format!("%x{} = {} %x{at}", at + 1, ["fsat", "fneg"][at % 2]));
        keeps_loop(
            &counted_loop("", &format!("%x0 = load @data[0]\n{chain}store @data[0], %x{length}\n"), ""),
            &settings,
        )
    };
    assert_eq!([2, 100].map(stays), [false, true]);
}

#[test]
fn counting_turns_has_a_budget() {
    let stays = |depth: usize| {
        let chain = lines(depth, |at| format!("%x{} = bitinsert %x{at}, %x{at}, %x{at}, %x{at}", at + 1));
        let body = format!("%x0 = xor %i, 5\n{chain}store @data[1, %a], %b\n");
        keeps_loop(&counted_loop(", %a = 1, %b = 2", &body, &format!(", %x{depth}").repeat(2)), &Settings::default())
    };
    assert_eq!([1, 7].map(stays), [false, true]);
}

#[test]
fn a_chain_of_negations_needs_no_stack_without_the_rules() {
    const LENGTH: usize = 20_000;
    let chain = lines(LENGTH, |at| format!("%x{} = fneg %x{at}", at + 1));
    let mut shader = parse(&format!(
        "%x0 = load @data[0]\n{chain}%y: f32 = subgroup shuffle_xor %x{LENGTH}, 1\nstore @data[0], %y\n"
    ));
    let settings = Settings { disabled: PassSet::default().with(Pass::Algebra), ..Settings::default() };
    let lowered = prismc_opt::lower(&mut shader, &TargetOptions::SCALAR, &settings, &|shader, config| {
        prismc_opt::rewrite(shader, config, |out, site| match site.inst.op {
            prismc_ir::Op::Subgroup(op) => subgroups::lower(out, site, op, Primitives::Reductions),
            _ => None,
        });
        Ok(())
    });
    assert_eq!(lowered, Ok(()));
}
