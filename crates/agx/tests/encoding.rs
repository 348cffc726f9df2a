//! The instruction table, against bytes from Mesa and against random ones.

use std::collections::HashSet;

use prismc_agx::G13;
use prismc_agx::isa::{Field, Inst, Op, Opcode, Operand, Size, decode, encode, small_float};
use prismc_machine::target::{GivenMetadata, Target};

fn encoded(inst: &Inst) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    encode(inst, &mut bytes).ok().map(|()| bytes)
}

fn bytes_of(hex: &str) -> Vec<u8> {
    (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap()).collect()
}

#[test]
fn bytes_from_mesa_read_and_encode_again() {
    for (hex, text) in [
        ("aa81c082a800", "fadd     $r0, ^r0, $r4.neg"),
        ("ba8190022cc80200", "ffma     $r0, $r8, ^r0, ^r4"),
        ("ea91d0e21900", "fadd     $r4, ^r8, u15, sat"),
        ("3121401901621182", "smpf     r8, 1, 2, ^r0_r1, u12h, 2d, x, auto_lod_bias, b"),
        ("c500703d04801000", "mov      u35h, r0l, x"),
        ("7e11c00a8000", "mov      r4, ^r0, 0"),
    ] {
        let inst = decode(&bytes_of(hex), 0).unwrap().inst;
        assert_eq!((inst.to_string().as_str(), encoded(&inst)), (text, Some(bytes_of(hex))));
    }
}

#[test]
fn the_shortest_form_is_taken() {
    let length = |half: u16, second: Operand| {
        let register = Operand::register(half, Size::B32);
        encoded(&Inst::new(Opcode::FAdd, register, &[register, second])).unwrap().len()
    };
    let [zero, one] = [0.0, 1.0].map(|number| Operand::float(number).unwrap());
    assert_eq!([length(62, zero), length(64, zero), length(62, one)], [4, 6, 6]);
}

#[test]
fn what_has_no_bits_is_refused() {
    let [half, word, odd] =
        [(2, Size::B16), (2, Size::B32), (3, Size::B32)].map(|(at, size)| Operand::register(at, size));
    let saturated = Op::from(Opcode::Bitwise).set(Field::Saturate, true);
    let vector = Op::from(Opcode::Iterate).with_components(4);
    for inst in [
        Inst::new(Opcode::FAdd, odd, &[word, word]),
        Inst::new(Opcode::FAdd, word, &[word, Operand::immediate(256)]),
        Inst::new(Opcode::HAdd, half, &[half, word]),
        Inst::new(Opcode::IAdd, word, &[word, Operand { negate: true, ..word }]),
        Inst::new(Opcode::IntSelect, half, &[word, word, word, half]),
        Inst::new(saturated, word, &[word, word]),
        Inst::new(vector, Operand::register(250, Size::B32), &[Operand::immediate(0)]),
    ] {
        assert_eq!(encoded(&inst), None, "{inst}");
    }
}

#[test]
fn small_floats_are_found_exactly() {
    assert!((0..=255).all(|code| Operand::float(small_float(code)) == Some(Operand::immediate(code.into()))));
    assert_eq!([0x01, 0x30, 0xff].map(small_float), [1.0 / 64.0, 1.0, -31.0]);
    assert_eq!([0.1, 32.0, 1.0 / 128.0, f32::NAN, f32::INFINITY].map(Operand::float), [None; 5]);
}

/// Sparse bits, since most instructions have many that must be zero.
#[test]
fn random_bytes_never_panic_and_what_decodes_encodes_again() {
    let (mut random, mut seen) = (fastrand::Rng::with_seed(1), HashSet::new());
    // Chance alone does not find these.
    let mut known = vec![0x652, 0x5000_8400_0015, 0x8010_0000_0019, 0x4000_0400_0035, 0x20_0501_00b5, 0x3d00_00c5];
    for round in 0..400_000 {
        let sparse = (0..1 + round % 4).fold(u128::MAX, |bits, _| bits & random.u128(..)) ^ u128::from(random.u8(..));
        // Half of the words differ in a few bits from one that decoded.
        let word = match random.choice(&known) {
            Some(&other) if round % 2 == 0 => (0..3).fold(other, |word: u128, _| word ^ 1 << random.u32(..64)),
            _ => sparse,
        };
        let bytes = &word.to_le_bytes()[..if round % 7 == 0 { random.usize(..16) } else { 16 }];
        if round % 64 == 0 {
            let statistics = G13.adopt(bytes, &GivenMetadata::default()).and_then(|code| code.statistics(0));
            assert_eq!(G13.disassemble(bytes, None).is_ok(), statistics.is_ok());
        }
        let Ok(decoded) = decode(bytes, 0) else { continue };
        let again = encoded(&decoded.inst).unwrap_or_else(|| panic!("{}", decoded.line(bytes)));
        assert!(
            again.len() <= decoded.length && decode(&again, 0).unwrap().inst == decoded.inst,
            "{}",
            decoded.line(bytes)
        );
        known.extend(seen.insert(decoded.inst.op.opcode).then_some(word));
    }
    assert_eq!(Opcode::ALL.iter().find(|opcode| !seen.contains(*opcode)), None);
}
