//! Shaders that are too long for a file test, and beyond the range of some field.

use prismc_agx::G13;
use prismc_machine::target::{CodeSettings, Executable, Target, TargetError};
use prismc_opt::{Pass, Settings};
use prismc_workload::{Buffer, Launch, Slot, Workload};

const COMPUTE: &str = "prismc-ir 1
compute \"main\" workgroup(4, 1, 1)
@index = input i32 builtin(local_invocation_index)
@data = storage {[i32; 4]} binding(0, 0)
%i = load @index
%x = load @data[0, %i]
";

fn compile(text: &str, settings: &Settings) -> Result<Box<dyn Executable>, TargetError> {
    let mut shader = prismc_ir::parse(text).unwrap();
    G13.lower(&mut shader, 32, settings)?;
    G13.generate(&shader, 32, &CodeSettings { verify: true, ..CodeSettings::default() })
}

/// Runs a body after [`COMPUTE`], on the words 0 to 3.
fn run(body: &str, settings: &Settings) -> Vec<u32> {
    let mut workload = Workload::new(Launch::Compute { groups: [1; 3] });
    workload.resources.buffers.insert(Slot::new(0, 0), Buffer::from_words(0..4));
    let outcome = compile(&format!("{COMPUTE}{body}return\n"), settings).unwrap().simulate(&workload).unwrap();
    outcome.resources.buffers[&Slot::new(0, 0)].words().collect()
}

/// Each region is two levels: one for its condition, and one for the lanes that leave it early.
#[test]
fn a_lane_leaves_more_levels_than_an_immediate_counts() {
    const DEPTH: u32 = 130;
    let leave_if = |name: String, value: u32, region: u32| {
        format!("%{name} = ieq %x, {value}\nif ^{name} %{name} {{\nexit ^r{region}\n}} else {{\nexit ^{name}\n}}\n")
    };
    let mut body = String::new();
    for n in 0..DEPTH {
        body += &format!("%c{n} = ine %x, {}\nif ^r{n} %c{n} {{\nstore @data[0, %i], {n}\n", 1000 + n);
        body += &leave_if(format!("early{n}"), 2000 + n, n.saturating_sub(1));
        body += "store @data[0, %i], 777\n";
    }
    body += &leave_if("far".into(), 2, 0);
    for n in (0..DEPTH).rev() {
        body += &format!("store @data[0, %i], {}\nexit ^r{n}\n}} else {{\nexit ^r{n}\n}}\n", 500 + n);
    }
    body += "%last = load @data[0, %i]\n%sum = iadd %last, %x\nstore @data[0, %i], %sum\n";
    // The public API makes sure of enough stack, and a target alone does not.
    let thread = std::thread::Builder::new().stack_size(64 << 20).spawn(move || run(&body, &Settings::default()));
    assert_eq!(thread.unwrap().join().unwrap(), [500, 501, 779, 503]);
}

#[test]
fn a_chain_of_negations_is_not_followed_to_its_end() {
    const LENGTH: usize = 20_001;
    let mut body = "%n0 = ieq %x, 2\n".to_owned();
    body.extend((0..LENGTH).map(|n| format!("%n{} = not %n{n}\n", n + 1)));
    body += &format!("%picked = select %n{LENGTH}, %x, 9\nstore @data[0, %i], %picked\n");
    assert_eq!(
        run(&body, &Settings { disabled: Pass::ALL.iter().copied().collect(), ..Settings::default() }),
        [0, 1, 9, 3]
    );
}

#[test]
fn too_many_coefficients_are_refused() {
    let mut text = "prismc-ir 1\nfragment \"main\"\n@color = output f32x4 location(0)\n".to_owned();
    text.extend((0..65).map(|n| format!("@v{n} = input f32x4 location({n}){}\n", if n < 64 { " flat" } else { "" })));
    text += "%s0 = load @v0\n";
    text.extend((1..65).map(|n| format!("%v{n} = load @v{n}\n%s{n} = fadd %s{}, %v{n}\n", n - 1)));
    let error = compile(&(text + "store @color, %s64\nreturn\n"), &Settings::default()).err().unwrap();
    assert!(error.to_string().contains("more than 256 components"), "{error}");
}
