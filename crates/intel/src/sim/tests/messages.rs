use prismc_workload::{Format, Image, ImageDim, Sampler};

use super::*;
use crate::abi::{SAMPLER_TABLE, SCRATCH_SURFACE, Uniform};

fn surface_dword() -> Operand {
    Operand::arf(Arf::Address, 0, 4 * Send::SURFACE_DWORD, Type::Ud)
}

fn dword_at(address: u32) -> Operand {
    Operand::grf(address as u16, Type::Ud).scalar()
}

/// Stores each lane's number, and loads it into `r10`.
fn round_trip(b: &Bench, unit: Unit, surface: Surface) -> [Inst; 2] {
    let message = |access| Message::Lsc(Lsc { unit, surface, ..b.lsc(access) });
    [
        b.send(message(Access::Store(1)), [(0, 0), (OFFSET, 1), (LANE, 1)]),
        b.send(message(Access::Load(1)), [(10, 1), (OFFSET, 1), (0, 0)]),
    ]
}

#[test]
fn buffers_are_robust_and_must_be_declared() {
    for b in GPUS.map(Bench::compute) {
        let far = b.op(Op::Add, b.r(11), &[b.r(OFFSET), number(1 << 20)]);
        assert_eq!(b.result(&[far, b.store(11, LANE), b.load(10, 11)]).unwrap(), [0; 8]);
        assert_faults(b.run(&round_trip(&b, Unit::Global, Surface::Table(2))), "names no surface");
        let atomic = Message::Lsc(b.lsc(Access::Atomic(Atomic::Increment)));
        assert_faults(b.run(&[b.send(atomic, [(0, 0), (LANE, 1), (0, 0)])]), "is not aligned");
    }
}

#[test]
fn shared_memory_and_scratch_have_their_declared_sizes() {
    for mut b in GPUS.map(Bench::compute) {
        let shared = round_trip(&b, Unit::Shared, Surface::Flat);
        assert_eq!(b.result(&shared).unwrap(), [0, 1, 2, 3, 4, 5, 6, 7]);
        assert_faults(b.run(&[b.mov(OFFSET, number(64)), shared[0]]), "past the memory that is declared");
        let scratch = |b: &Bench, shift: u32| {
            let masked = Inst::new(Op::And, 1, b.r(11), &[dword_at(SCRATCH_SURFACE), number(!0x3ff)]).unmasked();
            let handle = Inst::new(Op::Shr, 1, surface_dword(), &[b.r(11).scalar(), number(shift)]).unmasked();
            b.result(&[&[masked, handle][..], &round_trip(b, Unit::Global, Surface::State)].concat())
        };
        assert_faults(scratch(&b, 4), "past the memory that is declared");
        b.metadata.scratch_bytes = 64;
        assert_eq!(scratch(&b, 4).unwrap(), [0, 1, 2, 3, 4, 5, 6, 7]);
        assert_faults(scratch(&b, 0), "do not go together");
    }
}

#[test]
fn a_bindless_surface_is_named_by_its_handle() {
    for mut b in GPUS.map(Bench::compute) {
        b.metadata.descriptors.bindings[0].placement = Placement::Bindless(128);
        b.metadata.uniforms = vec![Uniform::SurfaceHandles(0)];
        let access = round_trip(&b, Unit::Global, Surface::Bindless);
        let run = |offset: u32| {
            let handle = Inst::new(Op::Add, 1, surface_dword(), &[dword_at(b.metadata.uniform(0)), number(offset)]);
            b.run(&[handle.unmasked(), access[0]])
        };
        assert_eq!(run(128).unwrap().resources.buffers[&Slot::new(0, 0)].words().nth(5), Some(5));
        assert_faults(run(192), "names no surface");
        assert_faults(b.run(&access), "a descriptor in a0 is undefined");
    }
}

#[test]
fn a_high_sampler_needs_a_header() {
    for mut b in GPUS.map(Bench::compute) {
        let mut image = Image::new(ImageDim::D1, Format::R32Uint, [2, 1, 1], None);
        image.fill(|| [9; 4]);
        b.workload.resources.images.insert(Slot::new(0, 1), image);
        b.workload.resources.samplers.insert(Slot::new(0, 1), Sampler::default());
        b.metadata
            .descriptors
            .bindings
            .extend([in_table(1, Descriptor::Image, 2), in_table(1, Descriptor::Sampler, 17)]);
        let lookup = |mask: u32, rows: u8| {
            let sample = Sample {
                op: SampleOp::LodZero,
                surface: Surface::Table(2),
                sampler: 1,
                lanes: b.lanes,
                has_header: true,
                half_parameters: false,
                half_results: false,
            };
            let pointer = dword_at(20 * b.gpu.register_bytes() + 12);
            b.result(&[
                b.mov(20, number(0)).unmasked(),
                Inst::new(Op::And, 1, pointer, &[dword_at(SAMPLER_TABLE), number(mask)]).unmasked(),
                Inst::new(Op::Add, 1, pointer, &[pointer, number(256)]).unmasked(),
                b.mov(21, number(0)),
                b.send(Message::Sample(sample), [(10, 1), (20, 1 + rows), (0, 0)]),
            ])
        };
        assert_eq!(lookup(!31, 1).unwrap(), [9; 8]);
        assert_faults(lookup(!0, 1), "names no sampler");
        assert_faults(lookup(!31, 5), "the payload's length does not suit");
    }
}

#[test]
fn a_barrier_counts_the_threads() {
    for b in GPUS.map(Bench::compute) {
        let signal = |threads: u32| {
            [b.mov(20, number(threads * 0x0101_0000)), b.send(Message::Barrier, [(0, 0), (20, 1), (0, 0)]).unmasked()]
        };
        let wait = Inst::new(Op::Sync(Sync::Barrier), 1, Operand::NONE, &[]).unmasked();
        b.run(&[&signal(1)[..], &[wait]].concat()).unwrap();
        assert_faults(b.run(&signal(2)), "does not count the workgroup's 1 threads");
        assert_faults(b.run(&[signal(1), signal(1)].concat()), "signals a barrier twice");
        assert_faults(b.run(&[wait]), "without having sent its message");
    }
}
