use prismc_workload::{Draw, Output, Triangle, interpolate};

use super::*;
use crate::abi::{Attribute, FragmentAbi, PixelInput, PixelInputs, Uniform, Varying, VertexAbi, VertexInput};

const RED: Output = Output::Color { location: 0, index: 0, component: 0 };
const CORNERS: [f32; 3] = [0.1, 7.3, -2.9];

fn triangle() -> Triangle {
    let varyings = [(0, CORNERS.map(|value| [value.to_bits(); 4]))].into();
    Triangle { varyings, ..Triangle::across([8, 8]) }
}

fn barycentrics() -> PixelInputs {
    let mut inputs = PixelInputs::default();
    inputs.insert(PixelInput::Perspective);
    inputs
}

fn fragment(gpu: Gpu, discards: bool) -> Bench {
    let attributes = vec![Some(Attribute { varying: Varying::Location(0), is_flat: false })];
    let abi =
        FragmentAbi { inputs: barycentrics(), attributes, runs_helpers: true, discards, ..FragmentAbi::default() };
    Bench::new(gpu, StageAbi::Fragment(abi), Launch::Fragment(triangle()))
}

fn write_color(b: &Bench, rows: u8, is_last: bool) -> Inst {
    let write = TargetWrite { lanes: b.lanes, is_last, ..TargetWrite::default() };
    b.ending(Message::TargetWrite(write), [(0, 0), (120, rows), (0, 0)])
}

/// Sets `f0.0` for the lanes that are no helpers.
fn find_covered(b: &Bench) -> Inst {
    let covered = Operand::grf(b.metadata.covered_pixels(0) as u16, Type::Uw).scalar();
    Inst::new(Op::Mov, 1, Operand::flag(0, Type::Uw), &[covered]).unmasked()
}

#[test]
fn two_fused_steps_give_the_rasterizers_bits() {
    for b in GPUS.map(|gpu| fragment(gpu, false)) {
        let at = |address: u32| Operand::grf(address as u16, Type::F);
        let [i, j] = [0, 1].map(|it| at(b.metadata.pixel_input(barycentrics(), PixelInput::Perspective, it, 0)));
        let plane = b.metadata.plane(0, 2);
        let outcome = b.run(&[
            b.op(Op::Mad, b.f(120), &[at(plane.origin).scalar(), at(plane.along_i).scalar(), i]),
            b.op(Op::Mad, b.f(120), &[b.f(120), at(plane.along_j).scalar(), j]),
            write_color(&b, 4, true),
        ]);
        let invocations = outcome.unwrap().invocations;
        for pixel in triangle().quads().as_flattened().iter().filter(|pixel| pixel.covered) {
            let expected = [(RED, interpolate(CORNERS, pixel.perspective).to_bits())].into();
            assert_eq!(invocations[triangle().pixel_index(pixel)], Some(expected));
        }
    }
}

#[test]
fn a_helper_may_branch_on_garbage_and_may_not_store() {
    for b in GPUS.map(|gpu| fragment(gpu, false)) {
        let branch_on = |defined: Predicate| {
            b.run(&[
                find_covered(&b),
                when(defined, b.mov(10, number(0))),
                b.bare(Op::Do),
                b.compare(Condition::NotEqual, b.r(10), number(0)),
                when(Predicate::SET, b.bare(Op::While)),
                write_color(&b, 4, true),
            ])
        };
        branch_on(Predicate::SET).unwrap();
        assert_faults(branch_on(Predicate::CLEAR), "the condition is undefined");
        let (store, end) = (b.store(OFFSET, LANE), write_color(&b, 4, true));
        b.run(&[find_covered(&b), when(Predicate::SET, store), end]).unwrap();
        assert_faults(b.run(&[store, end]), "the helper lane");
    }
}

#[test]
fn every_pixel_gets_a_last_write_unless_the_shader_discards() {
    for gpu in GPUS {
        let write_some = |b: Bench| {
            b.run(&[b.compare(Condition::Equal, b.r(LANE), number(0)), when(Predicate::SET, write_color(&b, 4, true))])
        };
        let invocations = write_some(fragment(gpu, true)).unwrap().invocations;
        assert!(invocations[0].is_some() && invocations[1].is_none());
        assert_faults(write_some(fragment(gpu, false)), "the pixel 1, 0 has no last write");
        let b = fragment(gpu, false);
        assert_faults(b.run(&[write_color(&b, 4, false)]), "cannot end a thread");
        assert_faults(b.run(&[write_color(&b, 5, true)]), "and the message takes");
    }
}

#[test]
fn a_vertex_has_a_clean_header_and_stays_in_its_entry() {
    for gpu in GPUS {
        let abi = VertexAbi { inputs: vec![VertexInput::VertexId], ..VertexAbi::default() };
        let b = Bench::new(gpu, StageAbi::Vertex(abi), Launch::Vertex(Draw { vertex_count: 19, ..Draw::default() }));
        let write = |slot: u16, layer: u32| {
            let message = match gpu {
                Gpu::Dg2 => Message::Urb(Urb { slot, has_offsets: false, has_channel_masks: false }),
                Gpu::Xe2 => {
                    let (surface, offset) = (Surface::Flat, 16 * i32::from(slot));
                    Message::Lsc(Lsc { unit: Unit::Urb, surface, offset, ..b.lsc(Access::Store(8)) })
                }
            };
            b.run(&[
                b.mov(119, b.r(1)),
                b.mov(121, number(layer)),
                b.mov(122, number(0)),
                b.mov(124, Operand::grf(b.metadata.vertex_input(0) as u16, Type::Ud)),
                b.ending(message, [(0, 0), (119, 1), (120, 8)]),
            ])
        };
        assert_eq!(write(0, 0).unwrap().invocations[18], Some([(Output::Position(0), 18)].into()));
        assert_faults(write(0, 1), "header are not zero");
        assert_faults(write(3, 0), "writes outside the entries");
    }
}

#[test]
fn the_hardware_must_be_able_to_launch_it() {
    let words =
        |binding: u32, first: u32| (first..first + 8).map(move |word| Uniform::Buffer(Slot::new(0, binding), word));
    let pushing = |mut b: Bench, uniforms: Vec<Uniform>| {
        b.metadata.uniforms = uniforms;
        if b.epilogue().is_empty() { b.run(&[write_color(&b, 4, true)]) } else { b.run(&[]) }
    };
    let (b, compute) = (fragment(Gpu::Dg2, false), Bench::compute(Gpu::Dg2));
    pushing(b.clone(), (0..4).flat_map(|binding| words(binding, 8)).collect()).unwrap();
    assert_faults(
        pushing(b.clone(), (0..5).flat_map(|binding| words(binding, 8)).collect()),
        "the uniform 32 does not fit",
    );
    assert_faults(pushing(b, words(0, 4).collect()), "the uniform 0 does not fit");
    assert_faults(pushing(compute.clone(), vec![Uniform::ViewIndex; 9]), "the limit is 8");
    for (workgroup_size, why) in [([1024, 2, 1], "cannot be launched"), ([3, 1, 1], "does not make local ids")] {
        let mut b = compute.clone();
        b.metadata.stage = StageAbi::Compute(ComputeAbi { workgroup_size, shared_bytes: 0, local_id_axes: 1 });
        assert_faults(b.run(&[]), why);
    }
}
