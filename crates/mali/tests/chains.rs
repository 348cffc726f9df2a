//! Selection looks through negations, but not along whole chains of them, which only unsimplified code has.

use std::fmt::Write;

use prismc_machine::target::{CodeSettings, Target};
use prismc_mali::{G52, G610};
use prismc_opt::{Pass, PassSet, Settings};
use prismc_workload::{Buffer, Launch, Slot, Workload};

/// With x and y in a buffer, adds x negated `links` times to y, unless `x < y` negated as often holds.
fn chains(links: usize) -> String {
    let mut text = "prismc-ir 1
        compute \"main\" workgroup(1, 1, 1)
        @0 = storage {f32, f32} binding(0, 0)
        %0: f32 = load @0[1]
        %1: f32 = load @0[0]
        %2: bool = flt %1, %0\n"
        .to_owned();
    for last in (1..).step_by(2).take(links) {
        writeln!(text, "%{}: f32 = fneg %{last}\n%{}: bool = not %{}", last + 2, last + 3, last + 1).unwrap();
    }
    let (number, holds, sum) = (2 * links + 1, 2 * links + 2, 2 * links + 3);
    text + &format!(
        "%{sum}: f32 = fadd %{number}, %0\nif ^0 %{holds} {{\nexit ^0\n}} else {{\nstore @0[1], %{sum}\nexit ^0\n}}\nreturn\n"
    )
}

#[test]
fn chains_of_negations_keep_their_meaning_and_take_no_deep_stack() {
    for (gpu, links, expected) in [(&G52, 2, 2f32), (&G52, 11, 1.0), (&G610, 12, 2.0), (&G610, 20_001, 1.0)] {
        let mut shader = prismc_ir::parse(&chains(links)).unwrap();
        let lanes = gpu.subgroup_size(&shader, None).unwrap();
        let settings = Settings { disabled: PassSet::default().with(Pass::Algebra), ..Settings::default() };
        gpu.lower(&mut shader, lanes, &settings).unwrap();
        let mut workload = Workload::new(Launch::Compute { groups: [1; 3] });
        workload.resources.buffers.insert(Slot::new(0, 0), Buffer::from_words([1.0, 2.0].map(f32::to_bits)));
        let outcome = gpu.generate(&shader, lanes, &CodeSettings::default()).unwrap().simulate(&workload).unwrap();
        assert_eq!(outcome.resources.buffers[&Slot::new(0, 0)].words().nth(1), Some(expected.to_bits()), "{links}");
    }
}
