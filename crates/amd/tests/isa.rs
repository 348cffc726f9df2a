//! The encoder, decoder, printer and legality check.

mod samples;

use prismc_amd::isa::Opcode::*;
use prismc_amd::isa::*;

const WAVE: WaveSize = WaveSize::Wave64;

fn v(index: u16) -> Operand {
    Operand::vgpr(index, 1)
}

fn s(index: u16) -> Operand {
    Operand::sgpr(index, 1)
}

fn bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn encoded(inst: &Inst, wave: WaveSize) -> Vec<u8> {
    let mut code = Vec::new();
    encode(inst, wave, &mut code).unwrap();
    code
}

#[test]
fn every_row_survives_a_round_trip() {
    for wave in [WaveSize::Wave32, WaveSize::Wave64] {
        let samples = samples::legal_instructions(wave, 8);
        let mut covered: Vec<_> = samples.iter().map(|inst| inst.opcode).collect();
        covered.dedup();
        let real: Vec<_> = Opcode::ALL.iter().copied().filter(|opcode| opcode.format() != Format::Pseudo).collect();
        assert_eq!(covered, real);
        for inst in samples {
            let code = encoded(&inst, wave);
            let decoded = decode(&code, 0, wave).unwrap();
            assert_eq!(decoded.size as usize, code.len(), "{inst}");
            assert_eq!(encoded(&decoded.inst, wave), code, "{inst}");
            // A list of consecutive image addresses comes back as one range.
            assert!(
                decoded.inst == inst
                    || inst.image_addresses().eq(decoded.inst.image_addresses()) && inst.format() == Format::Mimg,
                "{inst}"
            );
            assert!(decode(&code[..code.len() - 1], 0, wave).is_err(), "{inst}");
        }
    }
}

#[test]
fn any_bytes_give_an_instruction_or_an_error() {
    let mut rng = fastrand::Rng::with_seed(2);
    let (mut decoded, mut refused) = (0, 0);
    for _ in 0..200_000 {
        let code: Vec<u8> = std::iter::repeat_with(|| rng.u8(..)).take(20).collect();
        match decode(&code, 0, WAVE) {
            Ok(Decoded { inst, .. }) => {
                assert!(inst.to_string().starts_with(inst.opcode.name()));
                assert_eq!(check(&inst, WAVE).is_ok(), encode(&inst, WAVE, &mut Vec::new()).is_ok());
                decoded += 1;
            }
            Err(_) => refused += 1,
        }
    }
    assert!(decoded > 10_000 && refused > 10_000);
}

/// The texts are what LLVM 19 prints for these words.
#[test]
fn known_words_print_as_llvm_prints_them() {
    let cases: [(&[u32], &str); 10] = [
        (&[0xb003_8000], "s_movk_i32 s3, 0x8000"),
        (&[0xf408_0401, 0x0a00_0050], "s_load_dwordx4 s[16:19], s[2:3], s5 offset:0x50"),
        (&[0xbefe_0a7e], "s_wqm_b64 exec, exec"),
        (&[0xbf8c_3f74], "s_waitcnt vmcnt(4)"),
        (&[0xc80d_0101], "v_interp_p2_f32_e32 v3, v1, attr0.y"),
        (&[0x060a_00ff, 0x3b03_1272], "v_add_f32_e32 v5, 0x3b031272, v0"),
        (&[0xd52f_0009, 0x0001_e509], "v_cvt_pkrtz_f16_f32_e64 v9, v9, 1.0"),
        (&[0xd8f8_0000, 0x0400_0000], "ds_append v4"),
        (
            &[0xf080_070a, 0x0082_0a01, 3],
            "image_sample  v[10:12], [v1, v3], s[8:15], s[16:19] dmask:0x7 dim:SQ_RSRC_IMG_2D",
        ),
        (&[0xf800_1c0f, 0x0000_0919], "exp mrt0 v25, v25, v9, v9 done compr vm"),
    ];
    for (words, text) in cases {
        let inst = decode(&bytes(words), 0, WAVE).unwrap().inst;
        assert_eq!(inst.to_string(), text);
        assert_eq!(encoded(&inst, WAVE), bytes(words));
    }
}

#[test]
fn illegal_instructions_name_their_rule() {
    let dpp = Modifiers { extension: Extension::Dpp16(Dpp16::new(DppControl::RowMirror)), ..Default::default() };
    let pair = Operand::vgpr(0, 2);
    let cases = [
        (Inst::new(v_fma_f32, &[v(0)], &[s(0), s(1), s(2)]), "constant bus"),
        (Inst::new(v_lshlrev_b64, &[pair], &[s(0), Operand::sgpr(2, 2)]), "constant bus"),
        (Inst::new(v_add_f32, &[v(0)], &[Operand::Literal(99), Operand::Literal(100)]), "two different literals"),
        (Inst::new(s_mov_b64, &[Operand::sgpr(1, 2)], &[Operand::ZERO]), "misaligned"),
        (Inst::new(s_mov_b32, &[s(0)], &[v(0)]), "cannot read a VGPR"),
        (Inst::new(v_cmp_lt_f32, &[s(0)], &[v(0), v(1)]), "wrong size"),
        (Inst::new(v_fmac_f32, &[v(0)], &[v(1), v(2), v(3)]), "accumulator"),
        (Inst::new(v_add_f32, &[v(0)], &[s(0), v(1)]).with(dpp), "DPP sources"),
        (Inst::new(v_fma_f32, &[v(0)], &[v(0), v(1), v(2)]).with(dpp), "no DPP form"),
        (Inst::new(v_and_b32, &[v(0)], &[v(0), v(1)]).with(Modifiers { neg: 1, ..Default::default() }), "neg or abs"),
        (Inst::new(ds_read_b32, &[v(0)], &[v(0)]).with(Modifiers::imm(0x1_0000)), "out of range"),
        (Inst::new(buffer_load_dword, &[v(0)], &[v(0), Operand::sgpr(0, 4), Operand::ZERO]), "address"),
    ];
    for (inst, rule) in cases {
        let error = check(&inst, WAVE).unwrap_err();
        assert!(error.rule.contains(rule), "{error}");
    }
    assert_eq!(check(&Inst::new(v_fma_f32, &[v(0)], &[s(0), s(1), s(0)]), WAVE), Ok(()));
}

#[test]
fn constants_depend_on_the_type() {
    let text = |bits, ty| Operand::constant(bits, ty).map(|operand| operand.to_string());
    assert_eq!(text(0x3c00, Type::F16).unwrap(), "1.0");
    assert_eq!(text(0x3c00, Type::B16).unwrap(), "0x3c00");
    assert_eq!(text(0xfff0, Type::B16).unwrap(), "-16");
    assert_eq!(text(0x3c00_3c00, Type::PkF16).unwrap(), "0x3c003c00");
    assert_eq!(text(0xffff_ffff, Type::B32).unwrap(), "-1");
    assert_eq!(text(0xffff_ffff, Type::B64), None);
    assert_eq!(text(3f64.to_bits(), Type::F64).unwrap(), "0x40080000");
    assert_eq!(text(0.1f64.to_bits(), Type::F64), None);
}

#[test]
fn related_opcodes_point_back_at_each_other() {
    for &opcode in Opcode::ALL {
        for relation in [Opcode::swapped, Opcode::negated_comparison] {
            if let Some(other) = relation(opcode) {
                assert_eq!(relation(other), Some(opcode));
                assert_eq!((other.info().defs, other.info().srcs), (opcode.info().defs, opcode.info().srcs));
            }
        }
        if let Some(other) = opcode.comparison_into_exec() {
            assert_eq!(other.name().replace("cmpx", "cmp"), opcode.name().replace("cmpx", "cmp"));
        }
    }
    assert_eq!(v_cmp_nge_f32.swapped(), Some(v_cmp_nle_f32));
    assert_eq!(v_cmp_lt_f16.negated_comparison(), Some(v_cmp_nlt_f16));
    assert_eq!(v_cmp_lt_u16.negated_comparison(), Some(v_cmp_ge_u16));
    assert_eq!(v_cmp_class_f32.negated_comparison(), None);
}
