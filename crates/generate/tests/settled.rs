//! The optimizer runs a fixed, small number of sweeps. That must be enough.

use prismc::{Options, Source};
use prismc_generate::program;
use prismc_ir::{Function, Op, Shader};
use prismc_opt::{Config, PassSet, Phase, Settings, TargetOptions};

fn size(shader: &Shader) -> usize {
    let mut count = 0;
    let is_free = |op: Op| matches!(op, Op::Vec | Op::Extract(_) | Op::Swizzle(_));
    shader.func.walk(Function::BODY, &mut |value| count += usize::from(!is_free(shader.func[value].op)));
    count
}

/// Asserts that `first` shrinks generated programs, and that `again` then gains under one per cent.
fn assert_settles(first: impl Fn(&mut Shader), again: impl Fn(&mut Shader)) {
    let (mut read, mut once, mut twice) = (0, 0, 0);
    for seed in 0..30 {
        let options = Options::new().optimize(false);
        let source = Source::from_bytes("a.comp", program(seed).glsl.as_bytes(), &options).unwrap();
        let mut shader = prismc_ir::parse(&source.only_entry_point().unwrap().to_ir().unwrap()).unwrap();
        read += size(&shader);
        first(&mut shader);
        once += size(&shader);
        again(&mut shader);
        twice += size(&shader);
    }
    assert!(once < read && twice * 100 > once * 99, "{read} instructions became {once}, and then {twice}");
}

#[test]
fn optimizing_again_gains_next_to_nothing() {
    let optimize = |shader: &mut Shader| prismc_opt::optimize(shader, &Settings::default());
    assert_settles(optimize, optimize);
}

#[test]
fn one_more_sweep_after_lowering_gains_next_to_nothing() {
    let config = Config::new(&TargetOptions::SCALAR, PassSet::default(), Phase::Late);
    assert_settles(
        |shader| prismc_opt::lower(shader, config.target, &Settings::default(), &|_, _| Ok(())).unwrap(),
        |shader| prismc_opt::rewrite(shader, config, |_, _| None),
    );
}
