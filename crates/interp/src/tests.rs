use prismc_workload::{Buffer, Draw, Format, Image, ImageDim, Launch, Output, Sampler, Triangle};

use super::*;

const OUT: Slot = Slot { set: 0, binding: 0, element: 0 };
const UNDEFINED: Option<u32> = None;

fn run_text(text: &str, workload: &Workload, subgroup_size: u32) -> Result<Run, RunError> {
    let shader = prismc_ir::parse(&format!("prismc-ir 1\n{text}\nreturn")).unwrap();
    prismc_ir::verify(&shader).unwrap();
    run(&shader, workload, &Options { subgroup_size, step_limit: 10_000, ..Options::default() })
}

/// Runs `groups` workgroups of eight, in subgroups of four, over eight words that hold 10 to 17.
fn compute(groups: u32, code: &str) -> Result<Vec<Option<u32>>, RunError> {
    let text = format!(
        "compute \"main\" workgroup(8, 1, 1)\n@out = storage {{[i32]}} binding(0, 0)\n@tile = shared [i32; 8]\n\
         @own = local [i32; 2]\n@index = input i32 builtin(local_invocation_index)\n%i = load @index\n{code}"
    );
    let mut workload = Workload::new(Launch::Compute { groups: [groups, 1, 1] });
    workload.resources.buffers.insert(OUT, Buffer::from_words(10..18));
    let run = run_text(&text, &workload, 4)?;
    let marks = &run.marks[&Resource::Buffer(OUT)];
    let words = run.outcome.resources.buffers[&OUT].words().enumerate();
    Ok(words.map(|(index, word)| (marks.at(4 * index) != Mark::Undefined).then_some(word)).collect())
}

/// What each invocation leaves in `%r`.
fn results(code: &str) -> Vec<Option<u32>> {
    compute(1, &format!("{code}\nstore @out[0, %i], %r")).unwrap()
}

fn is_undefined(code: &str) -> bool {
    matches!(compute(1, &format!("{code}\nstore @out[0, 0], 0")), Err(RunError::Undefined(_)))
}

#[test]
fn loops_swap_their_parameters_and_lanes_leave_at_different_turns() {
    let code = "%r: i32 = loop ^l %n = 0, %a = 1, %b = 2 {\n%done = uge %n, %i\nif ^i %done {\nexit ^l %a\n} else {\n\
                exit ^i\n}\n%next = iadd %n, 1\ncontinue ^l %next, %b, %a\n}";
    assert_eq!(results(code), [1, 2, 1, 2, 1, 2, 1, 2].map(Some));
}

#[test]
fn subgroup_operations_see_the_lanes_of_their_arm() {
    let code = "%r: i32 = switch ^s %i case(1, 2, 4) {\n%sum: i32 = subgroup reduce(iadd, 0) %i\nexit ^s %sum\n} default {\n\
                %below: i32 = subgroup exclusive_scan(iadd) 1\nexit ^s %below\n}";
    assert_eq!(results(code), [0, 3, 3, 1, 4, 0, 1, 2].map(Some));
    let up = results("%r: i32 = subgroup shuffle_up %i, 1");
    assert_eq!(up, [UNDEFINED, Some(0), Some(1), Some(2), UNDEFINED, Some(4), Some(5), Some(6)]);
}

#[test]
fn scans_cross_rows_in_wide_subgroups() {
    let text = "compute \"main\" workgroup(64, 1, 1)\n@out = storage {[i32]} binding(0, 0)\n\
                %n: i32 = subgroup inclusive_scan(iadd) 1\n%at: i32 = input(subgroup_invocation_id, 0, flat, center)\n\
                %offset = shl %at, 2\nstore bytes(@out, 0, 4)[0, %offset], %n";
    let mut workload = Workload::new(Launch::Compute { groups: [1; 3] });
    workload.resources.buffers.insert(OUT, Buffer::from_words([0; 64]));
    assert_eq!(run_text(text, &workload, 64).unwrap().outcome.resources.buffers[&OUT], Buffer::from_words(1..=64));
}

#[test]
fn shared_memory_needs_its_barrier() {
    let exchange =
        |barrier| results(&format!("store @tile[%i], %i\n{barrier}\n%other = xor %i, 7\n%r = load @tile[%other]"));
    assert_eq!(exchange("barrier(workgroup, workgroup, shared)"), [7, 6, 5, 4, 3, 2, 1, 0].map(Some));
    for too_weak in ["", "barrier(subgroup, workgroup, shared)", "barrier(workgroup, workgroup, image)"] {
        assert_eq!(exchange(too_weak), [UNDEFINED; 8], "{too_weak}");
    }
}

#[test]
fn a_read_races_with_a_later_write_too() {
    let words = results("%r = load @out[0, 7]");
    assert_eq!(words, [Some(17); 8], "writing the same value is harmless");
    let words = results("%last = load @out[0, 7]\n%r = iadd %last, 1");
    assert_eq!(words[..7], [UNDEFINED; 7]);
    assert_eq!(compute(2, "store @out[0, 0], %i\nstore @out[0, 1], 5").unwrap()[..3], [UNDEFINED, Some(5), Some(12)]);
}

#[test]
fn atomics_are_defined_where_their_order_does_not_matter() {
    let code = "%a: i32 = atomic(add, device) @out[0, 0], %i\n%b: i32 = atomic(exchange, device) @out[0, 1], %i";
    assert_eq!(compute(2, code).unwrap()[..2], [Some(10 + 56), UNDEFINED]);
    let ticket =
        "store @tile[0], 0\nbarrier(workgroup, workgroup, shared)\n%r: i32 = atomic(add, workgroup) @tile[0], 1";
    assert_eq!(results(ticket), [UNDEFINED; 8]);
}

#[test]
fn poison_marks_what_it_reaches() {
    assert_eq!(results("%r = udiv 6, %i")[..3], [UNDEFINED, Some(6), Some(3)]);
    assert_eq!(results("store @own[0], 3\n%r = load @own[%i]")[..3], [Some(3), UNDEFINED, UNDEFINED]);
    assert_eq!(results("%c = ult %i, 1\n%r = select %c, 4, undef:i32")[..2], [Some(4), UNDEFINED]);
    assert_eq!(results("%r = and %i, undef:i32")[..2], [Some(0), UNDEFINED]);
    assert_eq!(results("%r = isub %i, 1 !no_wrap")[..2], [UNDEFINED, Some(0)]);
}

#[test]
fn some_runs_have_no_answer_at_all() {
    assert!(is_undefined("if ^i undef:bool {\nexit ^i\n} else {\nexit ^i\n}"));
    assert!(is_undefined("store @own[%i], 1"));
    assert!(is_undefined("store @out[0, undef:i32], 1"));
    assert!(is_undefined("%c = ult %i, 4\nif ^i %c {\nbarrier(workgroup, workgroup)\nexit ^i\n} else {\nexit ^i\n}"));
    assert_eq!(compute(1, "loop ^l {\ncontinue ^l\n}"), Err(RunError::Timeout));
}

#[test]
fn an_empty_dispatch_ends_at_once() {
    let workload = Workload::new(Launch::Compute { groups: [0, u32::MAX, u32::MAX] });
    assert_eq!(run_text("compute \"main\" workgroup(1, 1, 1)", &workload, 4).unwrap().steps, 0);
}

#[test]
fn a_workgroup_whose_values_take_gigabytes_is_refused() {
    let values: String = (0..40_000).map(|index| format!("%v{index}: i32x4 = vec 1, 2, 3, 4\n")).collect();
    let text = format!("compute \"main\" workgroup(1024, 1, 1)\n{values}barrier(workgroup, workgroup)");
    let refusal = run_text(&text, &Workload::new(Launch::Compute { groups: [1; 3] }), 64).unwrap_err();
    assert!(refusal.to_string().ends_with("bytes of values in the interpreter"), "{refusal}");
}

#[test]
fn vertices_read_attributes_and_leave_out_unwritten_outputs() {
    let text = "vertex \"main\"\n@a = input i32x2 location(1)\n@o = output i32x2 location(3)\n%y = load @a[1]\nstore @o[0], %y";
    let attributes = [(1, vec![[0; 4], [1, 2, 3, 4]])].into();
    let workload =
        Workload::new(Launch::Vertex(Draw { vertex_count: 1, first_vertex: 1, attributes, ..Draw::default() }));
    let expected = [(Output::Varying { location: 3, component: 0 }, 2)].into();
    assert_eq!(run_text(text, &workload, 8).unwrap().outcome.invocations, [Some(expected)]);
}

/// The red output of each pixel in the top row; `%x` is the pixel's centre and `%odd` true in every other column.
fn top_row(code: &str) -> Vec<Option<Option<f32>>> {
    let text = format!(
        "fragment \"main\"\n@t = resource sampled_image(1d f32) binding(0, 0)\n%x: f32 = input(frag_coord, 0, flat, center)\n\
         %column: i32 = ftou %x\n%bit = and %column, 1\n%odd = ine %bit, 0\n{code}\noutput(0, 0) %r"
    );
    let mut workload = Workload::new(Launch::Fragment(Triangle::across([4, 4])));
    let mut image = Image::new(ImageDim::D1, Format::R32Float, [2, 1, 1], None).with_levels(2);
    let mut texels = [1f32, 2., 9.].into_iter();
    image.fill(|| [texels.next().unwrap().to_bits(); 4]);
    workload.resources.images.insert(OUT, image);
    workload.resources.samplers.insert(OUT, Sampler::default());
    let invocations = run_text(&text, &workload, 8).unwrap().outcome.invocations;
    let red = |outputs: &prismc_workload::Outputs| outputs.values().next().copied().map(f32::from_bits);
    invocations[..2].iter().map(|outputs| outputs.as_ref().map(red)).collect()
}

#[test]
fn demoted_lanes_still_serve_derivatives_and_discarded_ones_do_not() {
    assert_eq!(top_row("demote %odd\n%square = fmul %x, %x\n%r = ddx %square"), [Some(Some(2.0)), None]);
    assert_eq!(top_row("discard %odd\n%r = ddx %x"), [Some(None), None]);
}

#[test]
fn the_quad_picks_the_level() {
    let sample =
        |scale| top_row(&format!("%s = fmul %x, {scale}\n%t: f32x4 = image sample @t coord(%s)\n%r = extract(0) %t"));
    assert_eq!(sample("0.5"), [Some(Some(1.0)), Some(Some(2.0))]);
    assert_eq!(sample("1.0"), [Some(Some(9.0)); 2]);
}
