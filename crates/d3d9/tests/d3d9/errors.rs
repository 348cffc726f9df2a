//! What Direct3D would reject.

use crate::assemble::tokens;
use crate::try_translate;

fn error(tokens: &[u32]) -> String {
    try_translate(tokens, &[]).map(drop).unwrap_err()
}

#[test]
fn invalid_programs_name_the_instruction_and_the_rule() {
    let cases = [
        ("vs_1_1; mov oPos, v3", "token 1 (`mov oPos, v3`): v3 is not declared"),
        ("ps_1_1; rcp r0, c0.w", "token 1: ps_1_1 has no `rcp` instruction"),
        ("ps_2_0; slt r0, c0, c1", "ps_2_0 has no `slt` instruction"),
        ("ps_1_1; mov r2, c0", "ps_1_1 has no r2"),
        ("vs_3_0; mov r0, c256", "vs_3_0 has no c256"),
        ("vs_2_0; m4x4 oPos, r0, c253", "vs_2_0 has no c256"),
        ("vs_3_0; mov oPos, c0", "vs_3_0 has no oPos"),
        ("vs_3_0; mov o1, c0", "o1 is not declared"),
        ("vs_2_0; mov oPos, r1", "r1 is read before it is written"),
        ("vs_2_0; mov oPos, c0[a0.x]", "a0 is read before it is written"),
        ("vs_2_0; mov oPos, c0[aL]", "aL is read outside any `loop`"),
        ("vs_2_0; mov oPos, r0[aL]", "r0 cannot be addressed relatively in vs_2_0"),
        ("vs_2_0; mov oPos, c0[r0.x]", "only a0 and aL can be an index"),
        ("vs_2_0; mov oT0, oPos", "oPos cannot be read here"),
        ("vs_2_0; mov c0, c1", "c0 cannot be its destination"),
        ("vs_2_0; mov a0.x, c1", "a0 cannot be its destination"),
        ("vs_2_0; mov oD0, c0", "vs_2_0 must write oPos"),
        ("ps_2_0; mov oC1, c0", "ps_2_0 must write oC0"),
        ("ps_1_4; mov r1, c0", "ps_1_4 must write r0"),
        ("ps_1_4; mov r0, t0", "t0 cannot be read here"),
        ("ps_2_0; mov oC0, c0_bx2", "c0 cannot have this modifier in ps_2_0"),
        ("ps_2_0; mov_x2 oC0, c0", "ps_2_0 cannot scale a result so"),
        ("ps_1_4; mov r0, c0_dz", "only `texld` and `texcrd` can divide a source"),
        ("ps_2_0; mov r0, c0; +mov r0.w, c0", "ps_2_0 has no co-issue"),
        ("ps_1_1; tex t0; +mov r0.w, c0", "only two arithmetic instructions can be co-issued"),
        ("ps_2_0; (p0) mov oC0, c0", "ps_2_0 has no p0"),
        ("ps_2_0; dcl t0; texld r0, t0, s0", "s0 is not declared"),
        ("ps_2_0; dcl s0", "a sampler must be 2d, cube or volume"),
        ("ps_3_0; dcl_texcoord v0.xy; dcl_color v0.yz", "v0 is declared twice"),
        ("ps_3_0; dcl_color v0; dcl_color v1", "color0 is declared twice"),
        ("ps_3_0; dcl_position v0", "a pixel shader reads position0 from vPos"),
        ("ps_3_0; sincos r0, c0.x", "it gives only 2 components"),
        ("ps_1_4; texdepth r1", "it works only on r5"),
        ("ps_1_1; tex t0; texm3x2tex t2, t0", "it needs `texm3x2pad` in the stage before it"),
        ("ps_1_1; tex t0; texm3x3pad t1, t0; mov r0, t0", "belongs to no matrix product"),
        ("vs_3_0; else", "no `if` is open here"),
        ("vs_3_0; rep i0; if b0; endrep; endif", "token 5 (`endrep`): no `rep` is open here"),
        ("vs_3_0; loop aL, i0; nop", "token 1 (`loop aL, i0`): its block is never closed"),
        ("vs_3_0; rep i0; call l0; endrep; ret; label l0; break; ret", "it is outside any loop"),
        ("vs_3_0; if b0; ret; endif", "it is inside a block"),
        ("vs_3_0; call l1; ret", "token 1 (`call l1`): no later `label` has this number"),
        ("vs_3_0; call l0; ret; label l0; call l0; ret", "only a later label can be called"),
        ("vs_3_0; call l0; ret; label l0; nop", "`ret` must follow"),
        ("vs_3_0; ret; nop", "only `label` can follow `ret`"),
        ("vs_3_0", "the shader has no instructions"),
        ("ps_2_3; nop", "token 0: ps_2_3 is not a shader model of Direct3D 9"),
    ];
    for (text, expected) in cases {
        let found = error(&tokens(text));
        assert!(found.ends_with(expected), "{text} gives: {found}");
    }
}

#[test]
fn malformed_tokens_give_their_offset() {
    assert_eq!(error(&[0xffff_0300, 0x0000_0031]), "token 1: 0x00000031 is not an instruction");
    assert_eq!(error(&[0xffff_0300, 0x0200_0000, 0xffff]), "token 1: this `nop` has 0 more tokens, but states 2");
    assert_eq!(
        error(&[0xffff_0101, 0, 1, 0x800f_0000, 0xffff]),
        "token 2: an operand is missing: 0x0000ffff is not one"
    );
    assert_eq!(error(&[0xffff_0101, 0x0009_fffe, 0xffff]), "token 1: the comment runs past the end of the file");
    assert_eq!(error(&[0xffff_0101, 0]), "token 2: the file ends before its end token");
    assert_eq!(error(&[0xfffe_02ff]), "token 0: vs_2_sw, which is for software processing, is not supported");
    assert_eq!(error(&[u32::from_le_bytes(*b"DXBC")]), "bytecode for Direct3D 10 or later is not supported");
}

#[test]
fn nesting_and_inlining_are_bounded() {
    let nested =
        |open: &str, close: &str, depth| tokens(&format!("vs_3_0; {} {}", open.repeat(depth), close.repeat(depth)));
    assert!(try_translate(&nested("rep i0;", "endrep;", 4), &[]).is_ok());
    assert!(error(&nested("rep i0;", "endrep;", 5)).ends_with("loops are nested more than 4 deep"));
    assert!(error(&nested("if b0;", "endif;", 1000)).ends_with("blocks are nested more than 52 deep"));
    let chain = |depth: usize, calls: usize| {
        let routines =
            (0..depth).map(|label| format!("{} ret; label l{label};", format!("call l{label};").repeat(calls)));
        tokens(&format!("vs_3_0; {} ret", String::from_iter(routines)))
    };
    assert!(try_translate(&chain(4, 2), &[]).is_ok());
    assert!(error(&chain(5, 1)).ends_with("calls are nested more than 4 deep"));
    assert!(error(&chain(4, 100)).ends_with("more than 2097152 instructions (the limit `inlining`)"));
    let definitions = String::from_iter((0..128).map(|index| format!("def c{}, 0, 0, 0, 0;", 2 * index)));
    let scattered = format!("vs_3_0; {definitions} mova a0, c1; {}", "m4x4 r0, c1, c0[a0.x];".repeat(2000));
    assert!(error(&tokens(&scattered)).ends_with("more than 2097152 instructions (the limit `inlining`)"));
}

#[test]
fn overrides_must_fit_their_register() {
    let cases = [
        (("i0", "256"), "`256` is not a value for i0: the count must be from 0 to 255"),
        (("i0", "1,0,128"), "`1,0,128` is not a value for i0: the step must be from -128 to 127"),
        (("b15", "2"), "`2` is not a value for b15: it takes true or false"),
        (("b1", "1,0"), "`1,0` is not a value for b1: it takes 1, one for each register"),
        (("c0", "1,2"), "`1,2` is not a value for c0: it takes 4 numbers"),
        (("s0", "1d"), "`1d` is not a value for s0: it takes 2d, cube or volume"),
    ];
    for (given, expected) in cases {
        assert_eq!(try_translate(&tokens("vs_3_0; nop"), &[given]).map(drop).unwrap_err(), expected);
    }
}
