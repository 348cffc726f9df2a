//! Past a limit, a shader is refused quickly and in little memory. Below the limits, it needs no large stack.

use prismc::{Dispatch, Options, Source, Target};

use super::{Folder, RED};

const HEAD: &str = "#version 450\nlayout(local_size_x = 2) in;\nlayout(binding = 0) buffer Data { uint data[]; };\n";

fn compute(functions: &str, body: &str) -> String {
    format!(
        "{HEAD}{functions}\nvoid main() {{\nuint id = gl_LocalInvocationIndex, x = data[id];\n{body}\ndata[id] = x;\n}}\n"
    )
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}

/// Adds to `x` at each level that it is above.
fn nested_ifs(depth: usize) -> String {
    compute(
        "",
        &(lines(depth, |level| format!("if (data[id] > {level}u) {{ atomicAdd(data[3], 1u);"))
            + &"x += 2u; }".repeat(depth)),
    )
}

/// Each function calls the one before it `calls` times.
fn call_tree(depth: usize, calls: usize) -> String {
    let function =
        |level: usize| format!("void f{}(inout uint x) {{ {} }}", level + 1, format!("f{level}(x);").repeat(calls));
    compute(&format!("void f0(inout uint x) {{ x += data[2]; }}\n{}", lines(depth, function)), &format!("f{depth}(x);"))
}

impl Folder {
    /// Like [`Folder::fails`], with 1 GB of address space and a few seconds of processor time.
    #[track_caller]
    fn refuses(&self, line: &str, message: &str) {
        let ran = self.shell(&format!("ulimit -v 1000000 -t 10; prismc {line}"));
        assert!(ran.code == 1 && ran.stderr.contains(message), "{line}: exit {}: {}", ran.code, ran.stderr);
    }
}

#[test]
fn what_is_past_a_limit_is_refused_until_the_limit_is_raised() {
    let (deep, wide) = (nested_ifs(300), call_tree(40, 2));
    let folder = Folder::with(&[
        ("deep.comp", &deep),
        ("wide.comp", &wide),
        ("small.comp", &call_tree(8, 2)),
        ("red.frag", RED),
    ]);
    folder.refuses("stats -t agx deep.comp", "nested more than 256 deep (the limit `nesting`)");
    folder.output("opt deep.comp --limit nesting=400 -o deep.spv");
    folder.refuses("opt -O deep.spv -o out.spv", "nested more than 256 deep");
    folder.refuses("opt -O wide.comp -o out.spv", "adds more than 2097152 instructions (the limit `inlining`)");
    folder.refuses("opt -O small.comp --limit inlining=100 -o out.spv", "adds more than 100 instructions");
    folder.refuses("opt /dev/zero -o out.spv", "/dev/zero: the input has more than 67108864 bytes (the limit `size`)");
    folder
        .refuses("opt - -o out.spv --limit size=999 < /dev/zero", "standard input: the input has more than 999 bytes");
    folder.refuses("stats -t rdna2 --raw /dev/zero", "more than 67108864 bytes");
    folder.refuses("stats -t rdna2 red.frag --limit entry-points=0", "more than 0 entry points");
    folder.fails("stats red.frag --limit speed=1", 2, "unknown limit `speed`; the limits are: size, ");
    folder.fails("stats red.frag --limit nesting=99999999", 2, "the limit `nesting` can be at most 10000");
}

#[test]
fn includes_count_towards_the_size() {
    let folder = Folder::with(&[("30.h", ""), ("a.comp", &compute("#include \"0.h\"", ""))]);
    (0..30).for_each(|level| folder.write(&format!("{level}.h"), format!("#include \"{}.h\"\n", level + 1).repeat(2)));
    folder.refuses("opt a.comp -o out.spv --limit size=1000000", "more than 1000000 bytes");
}

#[test]
fn a_run_ends_at_the_limit_on_steps() {
    let folder =
        Folder::with(&[("spin.comp", &compute("", "while (data[3] == 0u) x++;")), ("idle.comp", &compute("", ""))]);
    folder.write("zeros", [0; 16]);
    for target in Target::all().map(|target| format!("-t {target}")).chain([String::new()]) {
        for shader in ["spin.comp --groups 1", "idle.comp --groups 60000,60000"] {
            let line = format!("run {shader} {target} --limit steps=1000000 --out out --buffer 0:0=zeros");
            folder.refuses(&line, "the run takes more than 1000000 steps (the limit `steps`)");
        }
    }
}

#[test]
fn unrolling_stops_at_its_limit() {
    let loops = lines(4, |level| format!("[[unroll]] for (uint i{level} = 0u; i{level} < 1000u; i{level}++)"))
        + "x = x * x + 1u;";
    let source = compute("#extension GL_EXT_control_flow_attributes : require", &loops);
    let folder = Folder::with(&[("a.comp", &source)]);
    let loops_left =
        |more: &str| folder.output(&format!("compile -t agx a.comp --emit ir{more}")).matches(" loop ").count();
    assert_eq!((loops_left(""), loops_left(" --limit unrolling=100")), (3, 4));
}

/// Compiles and runs a shader everywhere, on a thread with 64 KiB of stack, and checks what it makes of 3 and 1,000.
fn works_on_a_small_stack(text: String, expected: [u32; 2]) {
    let work = move || {
        let source = Source::from_bytes("a.comp", text.as_bytes(), &Options::new().verify(true)).unwrap();
        let spirv = source.to_spirv().unwrap();
        prismc_spirv_opt::optimize(&spirv, &Default::default()).unwrap();
        let entry = source.only_entry_point().unwrap();
        Source::from_bytes("a.ir", entry.to_ir().unwrap().as_bytes(), &Options::new()).unwrap();
        for target in Target::all().map(Some).chain([None]) {
            let mut dispatch = Dispatch::new([1; 3]).buffer(0, 0, super::words([3, 1000, 1, 0]));
            entry.run(target, &mut dispatch).unwrap();
            assert_eq!(dispatch.buffers().next().unwrap().2[..8], super::words(expected), "{target:?}");
            target.inspect(|&target| assert!(!entry.compile(target).unwrap().statistics().unwrap().is_empty()));
        }
    };
    std::thread::Builder::new().stack_size(64 << 10).spawn(work).unwrap().join().unwrap();
}

#[test]
fn deep_branches_need_no_large_stack() {
    works_on_a_small_stack(nested_ifs(250), [3 + 2 * 3, 1000 + 2 * 250]);
}

#[test]
fn deep_loops_need_no_large_stack() {
    // Only the outermost loop takes a second turn, and a lane that leaves early must stay out.
    let head = |level| format!("while (x < {}u) {{ if (id == 0u && x == 20u) break; x++;", 2000 - level);
    works_on_a_small_stack(compute("", &(lines(60, head) + &"}".repeat(60))), [20, 2000]);
}

#[test]
fn deep_calls_need_no_large_stack() {
    works_on_a_small_stack(call_tree(250, 1), [4, 1001]);
}

#[test]
fn long_expressions_need_no_large_stack() {
    works_on_a_small_stack(
        compute("", &format!("uint y = data[2]; x = x{};", " + y".repeat(20_000))),
        [20_003, 21_000],
    );
}

#[test]
fn passes_add_few_levels_of_nesting() {
    let cases = lines(24, |case| format!("case {}u: data[3] = {case}u; break;", 2000 + case));
    let switches = lines(40, |level| format!("switch (x + {level}u) {{ {cases} default:")) + "x++;" + &"}".repeat(40);
    let folder = Folder::with(&[("a.comp", &compute("", &switches))]);
    let text = folder.output("compile -t agx --emit ir a.comp");
    let deepest = text.lines().map(|line| (line.len() - line.trim_start().len()) / 2).max().unwrap();
    assert!((40..200).contains(&deepest), "{deepest}");
}

/// The targets, one for each selector.
const FAMILIES: &str = "-t rdna2 -t mali-g52 -t mali-g610 -t xe2 -t agx";

#[test]
fn chains_of_negations_keep_their_meaning_in_little_time() {
    for (links, command) in [(11, "check"), (12, "check"), (60_000, "stats")] {
        let link = |at: usize| format!("%x{0}: f32 = fneg %x{at}\n%c{0}: bool = not %c{at}", at + 1);
        let text = format!(
            "prismc-ir 1\ncompute \"main\" workgroup(1, 1, 1)\n@data = storage {{f32, f32}} binding(0, 0)
            %x0: f32 = load @data[0]\n%y: f32 = load @data[1]\n%c0: bool = flt %x0, %y\n{}
            %sum: f32 = fadd %x{links}, %y\n%chosen: f32 = select %c{links}, %sum, %x0\nstore @data[1], %chosen\nreturn",
            lines(links, link)
        );
        let folder = Folder::with(&[("chain.ir", &text)]);
        let ran = folder.shell(&format!("ulimit -t 20; prismc {command} {FAMILIES} --disable optimization chain.ir"));
        assert_eq!(ran.code, 0, "{}{}", ran.stdout, ran.stderr);
    }
}

#[test]
fn many_values_across_many_blocks_are_refused_in_bounded_memory() {
    let loads = lines(4000, |at| format!("uint v{at} = atomicAdd(data[id], {at}u);"));
    let branches = lines(4000, |at| format!("if (x > {at}u) x = atomicAdd(data[1], v{at});"));
    let folder = Folder::with(&[("live.comp", &compute("", &(loads + &branches)))]);
    folder.refuses("compile -t agx live.comp", "this many values live across this many blocks");
}

#[test]
fn r500_refuses_what_would_grow_without_bound() {
    let term = |at: usize| format!("%x{} = iadd %x{}, %x{at}", at + 2, at + 1);
    let fibonacci = format!(
        "prismc-ir 1\nvertex \"main\"\n@where = input f32 location(0)\n@size = output f32 builtin(point_size)
        @rows = uniform {{[f32; 4000 stride(16)]}} binding(0, 0)
        %where: f32 = load @where[]\n%x0: i32 = ftos %where\n%x1 = imul %x0, %x0\n{}
        %row: f32 = load bytes(@rows, 0, 4)[0, %x70]\nstore @size[], %row\nreturn",
        lines(69, term)
    );
    let product =
        format!("uniform mat4 a, b; attribute vec4 v; void main() {{ gl_Position = a{} * v; }}", " * b".repeat(1000));
    let folder = Folder::with(&[("stride.ir", &fibonacci), ("product.vert", &product)]);
    folder.refuses("compile -t r500 stride.ir", "not supported on r500");
    folder.refuses("compile -t r500 product.vert", "not supported on r500");
}

#[test]
fn lowering_stops_at_the_limit_on_inlining() {
    let divisions =
        "i64vec4 wide = i64vec4(x); for (int i = 0; i < 2; i++) wide = wide.yzwx / (wide + data[i]); x = uint(wide.x);";
    let text =
        compute("", divisions).replacen('\n', "\n#extension GL_EXT_shader_explicit_arithmetic_types : require\n", 1);
    let folder = Folder::with(&[("divide.comp", &text)]);
    folder.output("compile -t rdna2 divide.comp");
    for target in ["rdna2", "mali-g52", "xe2", "agx"] {
        let line = format!("compile -t {target} divide.comp --limit inlining=100");
        folder.refuses(&line, "lowering grows by more than 100 instructions (the limit `inlining`)");
    }
}

#[test]
fn a_large_variable_stays_in_memory_round_many_jumps() {
    let declarations = "struct Wide { uint words[512]; }; layout(binding = 1) buffer More { Wide more[]; };";
    let jumps = lines(1000, |at| format!("if (data[id] == x + {at}u) break;"));
    let body = format!("Wide wide = more[0]; for (;;) {{ {jumps} wide = more[x++]; }} more[1] = wide;");
    let folder = Folder::with(&[("wide.comp", &compute(declarations, &body))]);
    assert!(folder.output("opt -O --emit ir wide.comp -o -").contains("= local "));
}

#[test]
fn a_shader_that_fits_only_thanks_to_a_pass_is_explained() {
    let body = "uint sparse[20000]; sparse[5] = x; if (x > 1u) sparse[19999] = id; x = sparse[5] * sparse[19999];";
    let folder = Folder::with(&[("sparse.comp", &compute("", body))]);
    folder.refuses("compile -t dg2 --disable promote-variables sparse.comp", "bytes of local arrays");
    assert!(folder.output("explain -t dg2 sparse.comp").contains("Bound"));
}
