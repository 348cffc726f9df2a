//! A quick slice of the generated programs, without a device.

use prismc::{Options, Pass, Source};
use prismc_generate::{Executors, Program, program, reduce};

fn assert_agreement(executors: &Executors, seeds: std::ops::Range<u64>) {
    assert!(!executors.machines.is_empty());
    let failure = |seed| Some(format!("seed {seed}: {}", executors.compare(&program(seed)).err()?));
    assert_eq!(seeds.filter_map(failure).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn simulators_agree_with_the_interpreter() {
    assert_agreement(&Executors::simulators(), 0..120);
}

#[test]
fn they_also_agree_without_optimization() {
    assert_agreement(
        &Executors { options: Options::new().verify(true).optimize(false), ..Executors::simulators() },
        200..230,
    );
}

#[test]
fn and_without_any_one_pass() {
    for (seed, pass) in (300..).step_by(4).zip(Pass::all()) {
        let options = Options::new().verify(true).disable(pass.name()).unwrap();
        assert_agreement(&Executors { options, ..Executors::simulators() }, seed..seed + 4);
    }
}

#[test]
fn a_seed_always_gives_the_same_program() {
    let [first, again, other] = [7, 7, 8].map(program);
    assert_eq!((&first.glsl, &first.workload), (&again.glsl, &again.workload));
    assert_ne!(first.glsl, other.glsl);
}

#[test]
fn some_programs_spill_each_kind_of_register() {
    let spills = |seed: u64, statistic: &str| {
        let source = Source::from_bytes("a.comp", program(seed).glsl.as_bytes(), &Options::new()).unwrap();
        let compiled = source.only_entry_point().unwrap().compile("rdna2".parse().unwrap()).unwrap();
        compiled.statistics().unwrap().iter().any(|&(name, count)| name == statistic && count > 0.0)
    };
    for statistic in ["Spilled SGPRs", "Spilled VGPRs"] {
        assert!((0..120).any(|seed| spills(seed, statistic)), "{statistic}");
    }
}

/// The interface of a generated program with another `main`.
fn with_main(body: &str) -> Program {
    let original = program(0);
    let declarations = original.glsl.split("void main()").next().unwrap();
    Program { glsl: format!("{declarations}void main() {{\n{body}\n}}\n"), ..original }
}

#[test]
fn a_result_without_one_answer_is_refused() {
    let difference = Executors::simulators().compare(&with_main("uint unset; counters[0] = unset;")).unwrap_err();
    assert_eq!(difference.to_string(), "the interpreter: part of buffer 0:3 is undefined");
}

#[test]
fn a_difference_is_found_and_reduced() {
    // The interpreter has 64 lanes, so this stands in for wrong code at other sizes.
    let culprit = "atomicXor(counters[0], gl_SubgroupSize * uint(gl_GlobalInvocationID == uvec3(0)));";
    let wrong = with_main(&format!("atomicAdd(counters[1], 1u);\nif (push.word != 12345u) {{\n{culprit}\n}}"));
    let executors = Executors::simulators();
    let differs = |program: &Program| executors.compare(program).is_err_and(|found| found.what.contains("differs"));
    assert!(differs(&wrong));
    let reduced = reduce(&wrong, differs).glsl;
    assert!(reduced.ends_with(&format!("void main() {{\n{culprit}\n}}\n")), "{reduced}");
}
