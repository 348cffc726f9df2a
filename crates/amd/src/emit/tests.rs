//! The steps after register allocation, and the statistics of what they give.

use prismc_machine::target::CodeSettings;

use super::{Assembled, Block, Exit, PASSES, Program, emit};
use crate::abi::{ComputeAbi, Metadata, StageAbi};
use crate::isa::Opcode::*;
use crate::isa::*;
use crate::stats::measure;

const WAVE: WaveSize = WaveSize::Wave64;
const EXEC: Operand = WAVE.exec();
const VCC: Operand = WAVE.vcc();
const SAVED: Operand = Operand::sgpr(8, 2);
const DESCRIPTOR: Operand = Operand::sgpr(0, 4);

fn v(index: u16) -> Operand {
    Operand::vgpr(index, 1)
}

fn s(index: u16) -> Operand {
    Operand::sgpr(index, 1)
}

fn load(index: u16) -> Inst {
    Inst::new(buffer_load_dword, &[v(index)], &[Operand::Off, DESCRIPTOR, Operand::ZERO])
}

fn store(index: u16) -> Inst {
    Inst::new(buffer_store_dword, &[], &[v(index), Operand::Off, DESCRIPTOR, Operand::ZERO])
}

fn mov(dst: Operand, src: Operand) -> Inst {
    Inst::new(v_mov_b32, &[dst], &[src])
}

fn block(insts: &[Inst], exit: Exit) -> Block {
    let end = (exit == Exit::End).then(|| Inst::with_imm(s_endpgm, 0));
    Block { insts: insts.iter().copied().chain(end).collect(), exit, loop_depth: 0 }
}

fn branch(opcode: Opcode, taken: usize, otherwise: usize) -> Exit {
    Exit::Branch { opcode, taken, otherwise, removable: opcode == s_cbranch_execz }
}

fn assembled(blocks: Vec<Block>, data: &[u8], passes: &[&str]) -> Assembled {
    let disabled = Vec::from_iter(PASSES.iter().filter(|pass| !passes.contains(&pass.0)).map(|pass| pass.0.to_owned()));
    emit(Program { blocks, wave: WAVE }, data, &CodeSettings { disabled: &disabled, ..Default::default() }).unwrap()
}

/// The instructions without the last, with the optional `passes` alone.
fn listing(blocks: Vec<Block>, passes: &[&str]) -> Vec<String> {
    let mut program = decode_all(&assembled(blocks, &[], passes).bytes, WAVE).unwrap();
    program.pop();
    program.iter().map(|decoded| decoded.inst.to_string()).collect()
}

fn straight(insts: &[Inst], passes: &[&str]) -> Vec<String> {
    listing(vec![block(insts, Exit::End)], passes)
}

/// The waits, each with its place in the listing.
fn waits(blocks: Vec<Block>) -> Vec<String> {
    let lines = listing(blocks, &[]).into_iter().enumerate();
    lines.filter_map(|(at, line)| Some(format!("{at}:{}", line.strip_prefix("s_waitcnt")?))).collect()
}

fn straight_waits(insts: &[Inst]) -> Vec<String> {
    waits(vec![block(insts, Exit::End)])
}

#[test]
fn waits_count_the_later_operations_of_their_own_queue() {
    let insts = [load(1), load(2), store(9), mov(v(0), v(1)), mov(v(0), v(1)), mov(v(2), v(0))];
    assert_eq!(straight_waits(&insts), ["3: vmcnt(1)", "6: vmcnt(0)"]);

    let scalar = |index| Inst::new(s_buffer_load_dword, &[s(index)], &[DESCRIPTOR, Operand::Off]);
    let lds = |index| Inst::new(ds_read_b32, &[v(index)], &[v(0)]);
    let insts = [scalar(4), lds(1), scalar(5), lds(2), mov(v(3), v(1)), mov(v(3), s(4))];
    assert_eq!(straight_waits(&insts), ["4: lgkmcnt(1)", "6: lgkmcnt(0)"]);
}

#[test]
fn only_a_load_of_the_same_kind_may_overwrite_a_pending_result() {
    let sample = Inst::new(image_sample, &[v(1)], &[v(0), Operand::sgpr(8, 8), DESCRIPTOR]);
    let sample = sample.with(Modifiers { dmask: 1, ..Default::default() });
    assert_eq!(straight_waits(&[load(1), load(1), sample]), ["2: vmcnt(0)"]);
}

#[test]
fn an_export_holds_its_registers_and_exec() {
    let export = Inst::new(exp, &[], &[v(0), Operand::Off, Operand::Off, Operand::Off]);
    let export = export.with(Modifiers { dmask: 1, slot: export::PARAM0, ..Default::default() });
    let insts = [export, mov(v(1), v(0)), mov(v(0), v(1)), export, Inst::new(v_cmpx_lt_f32, &[], &[v(0), v(1)])];
    assert_eq!(straight_waits(&insts), ["2: expcnt(0)", "5: expcnt(0)"]);
}

#[test]
fn a_barrier_waits_for_the_kinds_that_it_names() {
    let barrier = |kinds: Barrier| Inst::with_imm(p_memory_barrier, kinds.bits());
    let private = load(2).with(Modifiers::default().with(Flags::PRIVATE));
    let insts = [store(0), barrier(Barrier::LDS), barrier(Barrier::STORES), load(1), private, barrier(Barrier::LOADS)];
    assert_eq!(straight_waits(&insts), ["1:_vscnt null, 0x0", "4: vmcnt(1)"]);
}

#[test]
fn waits_hold_on_every_path() {
    let diamond = vec![
        block(&[load(1)], branch(s_cbranch_scc0, 2, 1)),
        block(&[load(2)], Exit::Jump(2)),
        block(&[load(3), mov(v(0), v(1))], Exit::End),
    ];
    assert_eq!(waits(diamond), ["4: vmcnt(1)"]);
    let round_a_loop = vec![
        block(&[], Exit::Jump(1)),
        block(&[mov(v(0), v(1)), load(1)], branch(s_cbranch_scc0, 1, 2)),
        block(&[], Exit::End),
    ];
    assert_eq!(waits(round_a_loop), ["0: vmcnt(0)"]);
}

#[test]
fn clauses_hold_independent_loads_from_one_descriptor() {
    let other = Inst::new(buffer_load_dword, &[v(4)], &[Operand::Off, Operand::sgpr(4, 4), Operand::ZERO]);
    let dependent = Inst::new(buffer_load_dword, &[v(3)], &[v(1), DESCRIPTOR, Operand::ZERO]);
    let insts = [load(1), load(2), dependent.with(Modifiers::default().with(Flags::OFFEN)), other, store(0), store(0)];
    let lines = straight(&insts, &["form-clauses"]);
    let scalar: Vec<_> = lines.iter().enumerate().filter(|(_, line)| line.starts_with("s_")).collect();
    assert_eq!(format!("{scalar:?}"), r#"[(0, "s_clause 0x1"), (3, "s_waitcnt vmcnt(1)")]"#);
}

#[test]
fn short_forms_are_taken_where_they_fit() {
    let literal = Operand::Literal(0x1234);
    let negated = Modifiers { neg: 1, ..Default::default() };
    let cases = [
        (Inst::new(v_sub_f32, &[v(0)], &[v(1), s(2)]), "v_subrev_f32_e32 v0, s2, v1"),
        (Inst::new(v_add_f32, &[v(0)], &[v(1), v(2)]).with(negated), "v_sub_f32_e32 v0, v2, v1"),
        (Inst::new(v_cmp_lt_i32, &[VCC], &[v(1), s(2)]), "v_cmp_gt_i32_e32 vcc, s2, v1"),
        (Inst::new(v_lshlrev_b32, &[v(0)], &[v(1), s(2)]), "v_lshlrev_b32_e64 v0, v1, s2"),
        (Inst::new(v_fma_f32, &[v(0)], &[v(1), s(2), v(0)]), "v_fmac_f32_e32 v0, s2, v1"),
        (Inst::new(v_fma_f32, &[v(0)], &[v(1), s(2), v(0)]).with(negated), "v_fma_f32 v0, -v1, s2, v0"),
        (Inst::new(v_fma_f32, &[v(0)], &[v(1), v(2), literal]), "v_fmaak_f32 v0, v1, v2, 0x1234"),
        (Inst::new(v_fma_f32, &[v(0)], &[literal, v(2), v(3)]), "v_fmamk_f32 v0, v2, 0x1234, v3"),
        (mov(v(0), Operand::Literal(1 << 31)), "v_bfrev_b32_e32 v0, 1"),
        (Inst::new(s_mov_b32, &[s(0)], &[Operand::Literal(0xffff_8000)]), "s_movk_i32 s0, 0x8000"),
        (Inst::new(s_mov_b32, &[s(0)], &[Operand::Literal(0x8000)]), "s_bfm_b32 s0, 1, 15"),
        (Inst::new(s_cmp_lt_u32, &[], &[literal, s(1)]), "s_cmpk_gt_u32 s1, 0x1234"),
        (Inst::new(s_cmp_lt_i32, &[], &[s(1), Operand::Literal(0x8000)]), "s_cmp_lt_i32 s1, 0x8000"),
        (Inst::new(s_mul_i32, &[s(1)], &[literal, s(1)]), "s_mulk_i32 s1, 0x1234"),
    ];
    for (inst, text) in cases {
        assert_eq!(straight(&[inst], &["shorten"]), [text]);
    }
}

/// A divergent `if` as selection makes it.
fn divergent_if(body: &[Inst], after: &[Inst]) -> Vec<Block> {
    let head = [Inst::new(v_cmp_lt_f32, &[VCC], &[v(0), v(1)]), Inst::new(s_and_saveexec_b64, &[SAVED], &[VCC])];
    vec![
        block(&head, branch(s_cbranch_execz, 2, 1)),
        block(body, Exit::Jump(3)),
        block(&[], Exit::Jump(3)),
        block(&[&[Inst::new(s_mov_b64, &[EXEC], &[SAVED])], after].concat(), Exit::End),
    ]
}

#[test]
fn a_branch_stays_only_over_work_that_is_worth_skipping() {
    let branches = |body: &[Inst]| {
        listing(divergent_if(body, &[]), &["simplify-branches"]).iter().filter(|line| line.contains("branch")).count()
    };
    assert_eq!(branches(&[mov(v(0), v(1)); 16]), 0);
    assert_eq!(branches(&[mov(v(0), v(1)); 17]), 1);
    assert_eq!(branches(&[store(0)]), 1);
    assert_eq!(branches(&[Inst::new(v_writelane_b32, &[v(0)], &[s(0), Operand::ZERO, v(0)])]), 1);
}

#[test]
fn exec_is_written_directly_and_restored_only_for_a_reader() {
    let passes = ["simplify-branches", "tidy-masks"];
    let (narrow, body) = ("v_cmpx_lt_f32_e32 v0, v1", "v_mov_b32_e32 v0, v1");
    assert_eq!(listing(divergent_if(&[mov(v(0), v(1))], &[]), &passes), [narrow, body]);
    let restored = ["s_mov_b64 s[8:9], exec", narrow, body, "s_mov_b64 exec, s[8:9]", body];
    assert_eq!(listing(divergent_if(&[mov(v(0), v(1))], &[mov(v(0), v(1))]), &passes), restored);

    let only_else = [Inst::new(s_andn2_b64, &[EXEC], &[SAVED, EXEC]), mov(v(0), v(1))];
    assert_eq!(listing(divergent_if(&only_else, &[]), &passes), ["v_cmpx_nlt_f32_e32 v0, v1", body]);
    let reads_mask = [Inst::new(v_cndmask_b32, &[v(0)], &[v(0), v(1), VCC])];
    assert_eq!(listing(divergent_if(&reads_mask, &[]), &passes)[1], "s_and_b64 exec, exec, vcc");
}

#[test]
fn a_comparison_does_not_sink_past_a_change_of_its_source() {
    let compare = Inst::new(v_cmp_lt_f32, &[VCC], &[v(0), v(1)]);
    let insts = [compare, mov(v(0), v(2)), Inst::new(s_and_b64, &[EXEC], &[EXEC, VCC]), store(0)];
    let in_order = ["v_cmp_lt_f32_e32 vcc, v0, v1", "v_mov_b32_e32 v0, v2", "s_mov_b64 exec, vcc"];
    assert_eq!(straight(&insts, &["tidy-masks"])[..3], in_order);
}

#[test]
fn a_dpp_move_folds_into_its_only_user() {
    let pattern = Extension::Dpp16(Dpp16::new(DppControl::RowMirror));
    let shuffle = mov(v(2), v(0)).with(Modifiers { extension: pattern, ..Default::default() });
    let user = Inst::new(v_fma_f32, &[v(3)], &[v(1), v(2), v(3)]);
    let passes = ["shorten", "combine-dpp"];
    let folded = "v_fmac_f32_dpp v3, v0, v1 row_mirror row_mask:0xf bank_mask:0xf bound_ctrl:1 fi:1";
    assert_eq!(straight(&[shuffle, user], &passes), [folded]);
    let narrow = Inst::new(s_mov_b64, &[EXEC], &[SAVED]);
    for insts in [[shuffle, user, store(2)], [shuffle, mov(v(0), v(1)), user], [shuffle, narrow, user]] {
        assert_eq!(straight(&insts, &passes).len(), 3);
    }
}

#[test]
fn whole_wave_runs_keep_a_live_scc() {
    let whole = mov(v(9), Operand::ZERO).with(Modifiers::default().with(Flags::WHOLE_WAVE));
    let (body, restore) = ("v_mov_b32_e32 v9, 0", "s_mov_b64 exec, s[104:105]");
    assert_eq!(straight(&[whole, whole], &[]), ["s_or_saveexec_b64 s[104:105], -1", body, body, restore]);
    let select = Inst::new(s_cselect_b32, &[s(0)], &[s(1), s(2)]);
    assert_eq!(straight(&[whole, select], &[])[..2], ["s_mov_b64 s[104:105], exec", "s_mov_b64 exec, -1"]);
}

#[test]
fn a_long_address_list_does_not_follow_a_write_of_exec() {
    let srcs = [0, 2, 4, 6, 8, 10].map(v).into_iter().chain([Operand::sgpr(8, 8), DESCRIPTOR]);
    let sample = Inst::new(image_sample_d, &[v(0)], &srcs.collect::<Vec<_>>());
    let sample = sample.with(Modifiers { dmask: 1, dim: Dim::D2, ..Default::default() });
    assert_eq!(straight(&[Inst::new(s_mov_b64, &[EXEC], &[SAVED]), sample], &[])[1], "s_nop 0");
}

#[test]
fn a_constant_address_points_at_the_data() {
    let address = Inst::new(p_constant_address, &[SAVED], &[]);
    let blocks = vec![block(&[], branch(s_cbranch_scc0, 0, 1)), block(&[address], Exit::End)];
    let binary = assembled(blocks, b"table", &[]);
    let addition = decode_all(&binary.bytes, WAVE).unwrap()[2];
    assert_eq!(&binary.bytes[(addition.offset + addition.inst.literal().unwrap()) as usize..], b"table");
}

fn statistic(blocks: Vec<Block>, name: &str) -> u64 {
    let compute = ComputeAbi { workgroup_size: [64, 1, 1], ..Default::default() };
    let metadata = Metadata { vgprs: 33, ..Metadata::new(StageAbi::Compute(compute), WAVE) };
    let statistics = measure(&assembled(blocks, &[], &[]).bytes, &metadata, None).unwrap();
    statistics.iter().find(|&&(other, _)| other == name).unwrap().1
}

fn counted_loop(before: usize, body: usize) -> Vec<Block> {
    let work = |count| vec![mov(v(0), v(1)); count];
    vec![block(&work(before), Exit::Jump(1)), block(&work(body), branch(s_cbranch_scc0, 1, 2)), block(&[], Exit::End)]
}

#[test]
fn a_loop_weighs_eight_times_and_its_padding_nothing() {
    assert_eq!(statistic(counted_loop(10, 10), "Code size"), 64 + 4 * 12);
    assert_eq!(statistic(counted_loop(10, 10), "Instructions"), 22);
    assert_eq!(statistic(counted_loop(10, 10), "Inverse Throughput"), 2 * (10 + 8 * 10));
    assert_eq!(statistic(counted_loop(10, 10), "VGPRs"), 40);
    assert_eq!(statistic(counted_loop(10, 10), "Subgroups per SIMD"), 24);
}

#[test]
fn a_jump_beyond_16_bits_goes_through_the_program_counter() {
    let program = decode_all(&assembled(counted_loop(16, 40_000), &[], &[]).bytes, WAVE).unwrap();
    let [skip, _, low, high, jump, end] = &program[16 + 40_000..] else { panic!("no long jump") };
    assert_eq!((skip.inst.opcode, skip.branch_target()), (s_cbranch_scc1, Some(end.offset)));
    assert_eq!(low.offset.wrapping_add(low.inst.literal().unwrap()), 64);
    assert_eq!((high.inst.literal(), jump.inst.opcode), (Some(u32::MAX), s_setpc_b64));
    assert_eq!(statistic(counted_loop(16, 40_000), "Inverse Throughput"), 2 * (16 + 8 * 40_000));
}

#[test]
fn the_sides_of_branches_weigh_less() {
    let work = [mov(v(0), v(1)); 100];
    assert_eq!(statistic(divergent_if(&work, &[]), "Inverse Throughput"), 2 + 150);
    let uniform = vec![
        block(&[], branch(s_cbranch_scc0, 2, 1)),
        block(&work, Exit::Jump(3)),
        block(&work[..50], Exit::Jump(3)),
        block(&[], Exit::End),
    ];
    assert_eq!(statistic(uniform, "Inverse Throughput"), 100 + 50);
}

#[test]
fn latency_includes_the_wait_for_memory() {
    // Two cycles to issue, 320 in flight, the wait, two passes of the move, 4 more for its result, and the end.
    assert_eq!(statistic(vec![block(&[load(1), mov(v(0), v(1))], Exit::End)], "Latency"), 330);
}
