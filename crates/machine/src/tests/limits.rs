//! Programs that are far larger than real ones in one respect.

use super::toy::{Op, Toy};
use crate::target::TargetError;
use crate::{Allocation, Builder, Error, File, Kind, Operand, Options, RegClass, assign_registers};

const SCALAR: RegClass = RegClass::new(File(0), 1, 1);
const VECTOR: RegClass = RegClass::new(File(1), 1, 1);

fn compile(out: Builder<Op>) -> Result<Allocation, Error> {
    let options = Options { schedule: false, check: false };
    assign_registers(&mut out.finish(), &Toy::like_amd(), &options, &mut |_, _| {})
}

#[test]
fn a_phi_has_more_operands_than_16_bits_count() {
    const EXITS: u32 = 66_000;
    let mut out = Builder::new(0);
    let (head, merge) = (out.block, out.new_block());
    for _ in 0..EXITS {
        let side = out.new_block();
        out.start_block(side, 0);
        out.uniform_edge(head, side);
        out.uniform_edge(side, merge);
    }
    out.start_block(merge, 0);
    let (merged, _) = out.phi(VECTOR, &Vec::from_iter((0..EXITS).map(|exit| Operand::constant(exit.into(), 1))));
    out.op(Op::Store, &[], &[merged.into()]);
    assert_eq!(compile(out).unwrap().copies, EXITS);
}

#[test]
fn scalar_spills_that_fill_the_vector_file_are_unsupported() {
    let live_at_once = |count: usize| {
        let mut out = Builder::new(0);
        let vector = out.define(Kind::Op(Op::Alu), VECTOR, &[]);
        for scalar in Vec::from_iter((0..count).map(|_| out.define(Kind::Op(Op::Alu), SCALAR, &[]))) {
            out.op(Op::Store, &[], &[scalar.into(), vector.into()]);
        }
        compile(out).map_err(TargetError::from)
    };
    // The toy has 40 vector registers of 64 lanes.
    assert!(live_at_once(38 * 64).is_ok());
    for count in [41 * 64, 300 * 64] {
        assert!(matches!(live_at_once(count), Err(TargetError::Unsupported { .. })), "{count}");
    }
}
