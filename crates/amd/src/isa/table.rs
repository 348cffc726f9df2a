//! The instruction table of gfx1030. Encoder, decoder, printer, legality check and cost model all read it.
//!
//! A row is `Format [results] [sources] Cost [traits] { mnemonic number, ... }`, for all the opcodes that share those
//! facts. `/ other` names the opcode that gives the same result with the first two sources swapped.

use super::opcode::opcodes;

opcodes! {
    Sop1 [B32] [B32] Salu [] {
        s_mov_b32 0x03, s_brev_b32 0x0b, s_ff0_i32_b32 0x11, s_ff1_i32_b32 0x13, s_flbit_i32_b32 0x15, s_flbit_i32 0x17,
        s_sext_i32_i8 0x19, s_sext_i32_i16 0x1a }
    Sop1 [B64] [B64] Salu [] { s_mov_b64 0x04, s_brev_b64 0x0c }
    Sop1 [B32] [B32 B32] Salu [TIED READS_SCC] { s_cmov_b32 0x05 }
    Sop1 [B64] [B64 B64] Salu [TIED READS_SCC] { s_cmov_b64 0x06 }
    Sop1 [B32] [B32] Salu [WRITES_SCC SCC_IF_NONZERO] {
        s_not_b32 0x07, s_wqm_b32 0x09, s_bcnt0_i32_b32 0x0d, s_bcnt1_i32_b32 0x0f, s_quadmask_b32 0x2c, s_abs_i32 0x34
    }
    Sop1 [B64] [B64] Salu [WRITES_SCC SCC_IF_NONZERO] { s_not_b64 0x08, s_wqm_b64 0x0a, s_quadmask_b64 0x2d }
    Sop1 [B32] [B64] Salu [WRITES_SCC SCC_IF_NONZERO] { s_bcnt0_i32_b64 0x0e, s_bcnt1_i32_b64 0x10 }
    Sop1 [B32] [B64] Salu [] { s_ff0_i32_b64 0x12, s_ff1_i32_b64 0x14, s_flbit_i32_b64 0x16, s_flbit_i32_i64 0x18 }
    Sop1 [B32] [B32 B32] Salu [TIED] { s_bitset0_b32 0x1b, s_bitset1_b32 0x1d }
    Sop1 [B64] [B32 B64] Salu [TIED] { s_bitset0_b64 0x1c, s_bitset1_b64 0x1e }
    Sop1 [B64] [] Salu [] { s_getpc_b64 0x1f }
    Sop1 [] [B64] Branch [] { s_setpc_b64 0x20 }
    Sop1 [B64] [B64] Salu [READS_EXEC WRITES_EXEC WRITES_SCC] {
        s_and_saveexec_b64 0x24, s_or_saveexec_b64 0x25, s_xor_saveexec_b64 0x26, s_andn2_saveexec_b64 0x27,
        s_orn2_saveexec_b64 0x28, s_nand_saveexec_b64 0x29, s_nor_saveexec_b64 0x2a, s_xnor_saveexec_b64 0x2b,
        s_andn1_saveexec_b64 0x37, s_orn1_saveexec_b64 0x38, s_andn1_wrexec_b64 0x39, s_andn2_wrexec_b64 0x3a }
    Sop1 [B64] [B32] Salu [] { s_bitreplicate_b64_b32 0x3b }
    Sop1 [B32] [B32] Salu [READS_EXEC WRITES_EXEC WRITES_SCC] {
        s_and_saveexec_b32 0x3c, s_or_saveexec_b32 0x3d, s_xor_saveexec_b32 0x3e, s_andn2_saveexec_b32 0x3f,
        s_orn2_saveexec_b32 0x40, s_nand_saveexec_b32 0x41, s_nor_saveexec_b32 0x42, s_xnor_saveexec_b32 0x43,
        s_andn1_saveexec_b32 0x44, s_orn1_saveexec_b32 0x45, s_andn1_wrexec_b32 0x46, s_andn2_wrexec_b32 0x47 }

    Sop2 [B32] [B32 B32] Salu [WRITES_SCC COMMUTES] {
        s_add_u32 0x00, s_add_i32 0x02, s_min_i32 0x06, s_min_u32 0x07, s_max_i32 0x08, s_max_u32 0x09 }
    Sop2 [B32] [B32 B32] Salu [WRITES_SCC] {
        s_sub_u32 0x01, s_sub_i32 0x03, s_lshl1_add_u32 0x2e, s_lshl2_add_u32 0x2f, s_lshl3_add_u32 0x30,
        s_lshl4_add_u32 0x31 }
    Sop2 [B32] [B32 B32] Salu [READS_SCC WRITES_SCC COMMUTES] { s_addc_u32 0x04 }
    Sop2 [B32] [B32 B32] Salu [READS_SCC WRITES_SCC] { s_subb_u32 0x05 }
    Sop2 [B32] [B32 B32] Salu [READS_SCC] { s_cselect_b32 0x0a }
    Sop2 [B64] [B64 B64] Salu [READS_SCC] { s_cselect_b64 0x0b }
    Sop2 [B32] [B32 B32] Salu [WRITES_SCC SCC_IF_NONZERO COMMUTES] {
        s_and_b32 0x0e, s_or_b32 0x10, s_xor_b32 0x12, s_nand_b32 0x18, s_nor_b32 0x1a, s_xnor_b32 0x1c,
        s_absdiff_i32 0x2c }
    Sop2 [B64] [B64 B64] Salu [WRITES_SCC SCC_IF_NONZERO COMMUTES] {
        s_and_b64 0x0f, s_or_b64 0x11, s_xor_b64 0x13, s_nand_b64 0x19, s_nor_b64 0x1b, s_xnor_b64 0x1d }
    Sop2 [B32] [B32 B32] Salu [WRITES_SCC SCC_IF_NONZERO] {
        s_andn2_b32 0x14, s_orn2_b32 0x16, s_lshl_b32 0x1e, s_lshr_b32 0x20, s_ashr_i32 0x22, s_bfe_u32 0x27,
        s_bfe_i32 0x28 }
    Sop2 [B64] [B64 B64] Salu [WRITES_SCC SCC_IF_NONZERO] { s_andn2_b64 0x15, s_orn2_b64 0x17 }
    Sop2 [B64] [B64 B32] Salu [WRITES_SCC SCC_IF_NONZERO] {
        s_lshl_b64 0x1f, s_lshr_b64 0x21, s_ashr_i64 0x23, s_bfe_u64 0x29, s_bfe_i64 0x2a }
    Sop2 [B32] [B32 B32] Salu [] {
        s_bfm_b32 0x24, s_pack_ll_b32_b16 0x32, s_pack_lh_b32_b16 0x33, s_pack_hh_b32_b16 0x34 }
    Sop2 [B64] [B32 B32] Salu [] { s_bfm_b64 0x25 }
    Sop2 [B32] [B32 B32] Salu [COMMUTES] { s_mul_i32 0x26, s_mul_hi_u32 0x35, s_mul_hi_i32 0x36 }

    Sopk [B32] [] Salu [] { s_movk_i32 0x00, s_getreg_b32 0x12 }
    Sopk [B32] [B32] Salu [TIED READS_SCC] { s_cmovk_i32 0x02 }
    Sopk [] [B32] Salu [WRITES_SCC] {
        s_cmpk_eq_i32 0x03, s_cmpk_lg_i32 0x04, s_cmpk_gt_i32 0x05, s_cmpk_ge_i32 0x06, s_cmpk_lt_i32 0x07,
        s_cmpk_le_i32 0x08, s_cmpk_eq_u32 0x09, s_cmpk_lg_u32 0x0a, s_cmpk_gt_u32 0x0b, s_cmpk_ge_u32 0x0c,
        s_cmpk_lt_u32 0x0d, s_cmpk_le_u32 0x0e }
    Sopk [B32] [B32] Salu [TIED WRITES_SCC] { s_addk_i32 0x0f }
    Sopk [B32] [B32] Salu [TIED] { s_mulk_i32 0x10 }
    Sopk [] [B32] Salu [] { s_setreg_b32 0x13 }
    Sopk [] [B32] Wait [] { s_waitcnt_vscnt 0x17 }

    Sopc [] [B32 B32] Salu [WRITES_SCC COMMUTES] {
        s_cmp_eq_i32 0x00, s_cmp_lg_i32 0x01, s_cmp_eq_u32 0x06, s_cmp_lg_u32 0x07 }
    Sopc [] [B32 B32] Salu [WRITES_SCC] {
        s_cmp_gt_i32 0x02 / s_cmp_lt_i32, s_cmp_ge_i32 0x03 / s_cmp_le_i32, s_cmp_lt_i32 0x04 / s_cmp_gt_i32,
        s_cmp_le_i32 0x05 / s_cmp_ge_i32, s_cmp_gt_u32 0x08 / s_cmp_lt_u32, s_cmp_ge_u32 0x09 / s_cmp_le_u32,
        s_cmp_lt_u32 0x0a / s_cmp_gt_u32, s_cmp_le_u32 0x0b / s_cmp_ge_u32, s_bitcmp0_b32 0x0c, s_bitcmp1_b32 0x0d }
    Sopc [] [B64 B32] Salu [WRITES_SCC] { s_bitcmp0_b64 0x0e, s_bitcmp1_b64 0x0f }
    Sopc [] [B64 B64] Salu [WRITES_SCC COMMUTES] { s_cmp_eq_u64 0x12, s_cmp_lg_u64 0x13 }

    Sopp [] [] Salu [] {
        s_nop 0x00, s_endpgm 0x01, s_sleep 0x0e, s_setprio 0x0f, s_code_end 0x1f, s_inst_prefetch 0x20, s_clause 0x21,
        s_round_mode 0x24, s_denorm_mode 0x25 }
    Sopp [] [] Branch [] { s_branch 0x02 }
    Sopp [] [] Branch [READS_SCC] { s_cbranch_scc0 0x04, s_cbranch_scc1 0x05 }
    Sopp [] [] Branch [READS_VCC] { s_cbranch_vccz 0x06, s_cbranch_vccnz 0x07 }
    Sopp [] [] Branch [READS_EXEC] { s_cbranch_execz 0x08, s_cbranch_execnz 0x09 }
    Sopp [] [] Wait [] { s_barrier 0x0a, s_waitcnt 0x0c, s_waitcnt_depctr 0x23 }
    Sopp [] [] Message [READS_M0] { s_sendmsg 0x10 }

    Smem [B32] [B64 B32] Smem [LOAD] { s_load_dword 0x00 }
    Smem [B64] [B64 B32] Smem [LOAD] { s_load_dwordx2 0x01 }
    Smem [B128] [B64 B32] Smem [LOAD] { s_load_dwordx4 0x02 }
    Smem [B256] [B64 B32] Smem [LOAD] { s_load_dwordx8 0x03 }
    Smem [B512] [B64 B32] Smem [LOAD] { s_load_dwordx16 0x04 }
    Smem [B32] [B128 B32] Smem [LOAD] { s_buffer_load_dword 0x08 }
    Smem [B64] [B128 B32] Smem [LOAD] { s_buffer_load_dwordx2 0x09 }
    Smem [B128] [B128 B32] Smem [LOAD] { s_buffer_load_dwordx4 0x0a }
    Smem [B256] [B128 B32] Smem [LOAD] { s_buffer_load_dwordx8 0x0b }
    Smem [B512] [B128 B32] Smem [LOAD] { s_buffer_load_dwordx16 0x0c }
    Smem [] [] Smem [] { s_gl1_inv 0x1f, s_dcache_inv 0x20 }
    Smem [B64] [] Smem [] { s_memtime 0x24, s_memrealtime 0x25 }

    Vop1 [] [] Valu [SHORT_ONLY] { v_nop 0x00 }
    Vop1 [B32] [B32] Valu [] {
        v_mov_b32 0x01, v_not_b32 0x37, v_bfrev_b32 0x38, v_ffbh_u32 0x39, v_ffbl_b32 0x3a, v_ffbh_i32 0x3b }
    Vop1 [B32] [B32] Valu [SHORT_ONLY SCALAR_RESULT] { v_readfirstlane_b32 0x02 }
    Vop1 [B32] [F64] Double [] { v_cvt_i32_f64 0x03, v_cvt_u32_f64 0x15, v_frexp_exp_i32_f64 0x3c }
    Vop1 [F64] [B32] Double [] { v_cvt_f64_i32 0x04, v_cvt_f64_u32 0x16 }
    Vop1 [F32] [B32] Valu [] {
        v_cvt_f32_i32 0x05, v_cvt_f32_u32 0x06, v_cvt_off_f32_i4 0x0e, v_cvt_f32_ubyte0 0x11, v_cvt_f32_ubyte1 0x12,
        v_cvt_f32_ubyte2 0x13, v_cvt_f32_ubyte3 0x14 }
    Vop1 [B32] [F32] Valu [] {
        v_cvt_u32_f32 0x07, v_cvt_i32_f32 0x08, v_cvt_rpi_i32_f32 0x0c, v_cvt_flr_i32_f32 0x0d,
        v_frexp_exp_i32_f32 0x3f }
    Vop1 [F16] [F32] Valu [] { v_cvt_f16_f32 0x0a }
    Vop1 [F32] [F16] Valu [] { v_cvt_f32_f16 0x0b }
    Vop1 [F32] [F64] Double [] { v_cvt_f32_f64 0x0f }
    Vop1 [F64] [F32] Double [] { v_cvt_f64_f32 0x10 }
    Vop1 [F64] [F64] Double [] {
        v_trunc_f64 0x17, v_ceil_f64 0x18, v_rndne_f64 0x19, v_floor_f64 0x1a, v_frexp_mant_f64 0x3d, v_fract_f64 0x3e
    }
    Vop1 [F32] [F32] Valu [] {
        v_fract_f32 0x20, v_trunc_f32 0x21, v_ceil_f32 0x22, v_rndne_f32 0x23, v_floor_f32 0x24, v_frexp_mant_f32 0x40
    }
    Vop1 [F32] [F32] Transcendental [] {
        v_exp_f32 0x25, v_log_f32 0x27, v_rcp_f32 0x2a, v_rcp_iflag_f32 0x2b, v_rsq_f32 0x2e, v_sqrt_f32 0x33,
        v_sin_f32 0x35, v_cos_f32 0x36 }
    Vop1 [F64] [F64] DoubleTranscendental [] { v_rcp_f64 0x2f, v_rsq_f64 0x31, v_sqrt_f64 0x34 }
    Vop1 [F16] [B16] Valu [] { v_cvt_f16_u16 0x50, v_cvt_f16_i16 0x51 }
    Vop1 [B16] [F16] Valu [] {
        v_cvt_u16_f16 0x52, v_cvt_i16_f16 0x53, v_frexp_exp_i16_f16 0x5a, v_cvt_norm_i16_f16 0x63,
        v_cvt_norm_u16_f16 0x64 }
    Vop1 [F16] [F16] Transcendental [] {
        v_rcp_f16 0x54, v_sqrt_f16 0x55, v_rsq_f16 0x56, v_log_f16 0x57, v_exp_f16 0x58, v_sin_f16 0x60, v_cos_f16 0x61
    }
    Vop1 [F16] [F16] Valu [] {
        v_frexp_mant_f16 0x59, v_floor_f16 0x5b, v_ceil_f16 0x5c, v_trunc_f16 0x5d, v_rndne_f16 0x5e, v_fract_f16 0x5f
    }
    Vop1 [B16] [B32] Valu [] { v_sat_pk_u8_i16 0x62 }
    Vop1 [B32 B32] [B32 B32] Valu [SHORT_ONLY] { v_swap_b32 0x65 }

    Vop2 [B32] [B32 B32 Mask] Valu [FLOAT_MODIFIERS] { v_cndmask_b32 0x01 }
    Vop2 [F32] [PkF16 PkF16 F32] Valu [TIED SHORT_ONLY COMMUTES] { v_dot2c_f32_f16 0x02 }
    Vop2 [F32] [F32 F32] Valu [COMMUTES] {
        v_add_f32 0x03, v_mul_legacy_f32 0x07, v_mul_f32 0x08, v_min_f32 0x0f, v_max_f32 0x10 }
    Vop2 [F32] [F32 F32] Valu [] { v_sub_f32 0x04 / v_subrev_f32, v_subrev_f32 0x05 / v_sub_f32 }
    Vop2 [F32] [F32 F32 F32] Valu [TIED COMMUTES NO_DPP] { v_fmac_legacy_f32 0x06 }
    Vop2 [B32] [B32 B32] Valu [COMMUTES INT_CLAMP] { v_mul_i32_i24 0x09, v_mul_u32_u24 0x0b, v_add_nc_u32 0x25 }
    Vop2 [B32] [B32 B32] Valu [COMMUTES] {
        v_mul_hi_i32_i24 0x0a, v_mul_hi_u32_u24 0x0c, v_min_i32 0x11, v_max_i32 0x12, v_min_u32 0x13, v_max_u32 0x14,
        v_and_b32 0x1b, v_or_b32 0x1c, v_xor_b32 0x1d, v_xnor_b32 0x1e }
    Vop2 [B32] [B32 B32 B32] Valu [TIED SHORT_ONLY COMMUTES] { v_dot4c_i32_i8 0x0d }
    Vop2 [B32] [B32 B32] Valu [NO_DPP] { v_lshrrev_b32 0x16, v_ashrrev_i32 0x18, v_lshlrev_b32 0x1a }
    Vop2 [B32] [B32 B32] Valu [INT_CLAMP] { v_sub_nc_u32 0x26 / v_subrev_nc_u32 }
    Vop2 [B32] [B32 B32] Valu [INT_CLAMP NO_DPP] { v_subrev_nc_u32 0x27 / v_sub_nc_u32 }
    Vop2 [B32 Mask] [B32 B32 Mask] Valu [COMMUTES INT_CLAMP] { v_add_co_ci_u32 0x28 }
    Vop2 [B32 Mask] [B32 B32 Mask] Valu [INT_CLAMP] { v_sub_co_ci_u32 0x29 / v_subrev_co_ci_u32 }
    Vop2 [B32 Mask] [B32 B32 Mask] Valu [INT_CLAMP NO_DPP] { v_subrev_co_ci_u32 0x2a / v_sub_co_ci_u32 }
    Vop2 [F32] [F32 F32 F32] Valu [TIED COMMUTES] { v_fmac_f32 0x2b }
    Vop2 [F32] [F32 F32 F32] Valu [SHORT_ONLY] { v_fmamk_f32 0x2c }
    Vop2 [F32] [F32 F32 F32] Valu [SHORT_ONLY COMMUTES] { v_fmaak_f32 0x2d }
    Vop2 [PkF16] [F32 F32] Valu [] { v_cvt_pkrtz_f16_f32 0x2f }
    Vop2 [F16] [F16 F16] Valu [COMMUTES] { v_add_f16 0x32, v_mul_f16 0x35, v_max_f16 0x39, v_min_f16 0x3a }
    Vop2 [F16] [F16 F16] Valu [] { v_sub_f16 0x33 / v_subrev_f16, v_subrev_f16 0x34 / v_sub_f16 }
    Vop2 [F16] [F16 F16 F16] Valu [TIED COMMUTES] { v_fmac_f16 0x36 }
    Vop2 [F16] [F16 F16 F16] Valu [SHORT_ONLY] { v_fmamk_f16 0x37 }
    Vop2 [F16] [F16 F16 F16] Valu [SHORT_ONLY COMMUTES] { v_fmaak_f16 0x38 }
    Vop2 [F16] [F16 B16] Valu [] { v_ldexp_f16 0x3b }
    Vop2 [PkF16] [PkF16 PkF16 PkF16] Valu [TIED SHORT_ONLY COMMUTES NO_DPP] { v_pk_fmac_f16 0x3c }

    Vopc [Mask] [F32 F32] Valu [COMMUTES] {
        v_cmp_f_f32 0x00, v_cmp_eq_f32 0x02, v_cmp_lg_f32 0x05, v_cmp_o_f32 0x07, v_cmp_u_f32 0x08, v_cmp_nlg_f32 0x0a,
        v_cmp_neq_f32 0x0d, v_cmp_tru_f32 0x0f }
    Vopc [Mask] [F32 F32] Valu [] {
        v_cmp_lt_f32 0x01 / v_cmp_gt_f32, v_cmp_le_f32 0x03 / v_cmp_ge_f32, v_cmp_gt_f32 0x04 / v_cmp_lt_f32,
        v_cmp_ge_f32 0x06 / v_cmp_le_f32, v_cmp_nge_f32 0x09 / v_cmp_nle_f32, v_cmp_ngt_f32 0x0b / v_cmp_nlt_f32,
        v_cmp_nle_f32 0x0c / v_cmp_nge_f32, v_cmp_nlt_f32 0x0e / v_cmp_ngt_f32 }
    Vopc [] [F32 F32] Valu [WRITES_EXEC COMMUTES] {
        v_cmpx_f_f32 0x10, v_cmpx_eq_f32 0x12, v_cmpx_lg_f32 0x15, v_cmpx_o_f32 0x17, v_cmpx_u_f32 0x18,
        v_cmpx_nlg_f32 0x1a, v_cmpx_neq_f32 0x1d, v_cmpx_tru_f32 0x1f }
    Vopc [] [F32 F32] Valu [WRITES_EXEC] {
        v_cmpx_lt_f32 0x11 / v_cmpx_gt_f32, v_cmpx_le_f32 0x13 / v_cmpx_ge_f32, v_cmpx_gt_f32 0x14 / v_cmpx_lt_f32,
        v_cmpx_ge_f32 0x16 / v_cmpx_le_f32, v_cmpx_nge_f32 0x19 / v_cmpx_nle_f32, v_cmpx_ngt_f32 0x1b / v_cmpx_nlt_f32,
        v_cmpx_nle_f32 0x1c / v_cmpx_nge_f32, v_cmpx_nlt_f32 0x1e / v_cmpx_ngt_f32 }
    Vopc [Mask] [F64 F64] Double [COMMUTES] {
        v_cmp_f_f64 0x20, v_cmp_eq_f64 0x22, v_cmp_lg_f64 0x25, v_cmp_o_f64 0x27, v_cmp_u_f64 0x28, v_cmp_nlg_f64 0x2a,
        v_cmp_neq_f64 0x2d, v_cmp_tru_f64 0x2f }
    Vopc [Mask] [F64 F64] Double [] {
        v_cmp_lt_f64 0x21 / v_cmp_gt_f64, v_cmp_le_f64 0x23 / v_cmp_ge_f64, v_cmp_gt_f64 0x24 / v_cmp_lt_f64,
        v_cmp_ge_f64 0x26 / v_cmp_le_f64, v_cmp_nge_f64 0x29 / v_cmp_nle_f64, v_cmp_ngt_f64 0x2b / v_cmp_nlt_f64,
        v_cmp_nle_f64 0x2c / v_cmp_nge_f64, v_cmp_nlt_f64 0x2e / v_cmp_ngt_f64 }
    Vopc [] [F64 F64] Double [WRITES_EXEC COMMUTES] {
        v_cmpx_f_f64 0x30, v_cmpx_eq_f64 0x32, v_cmpx_lg_f64 0x35, v_cmpx_o_f64 0x37, v_cmpx_u_f64 0x38,
        v_cmpx_nlg_f64 0x3a, v_cmpx_neq_f64 0x3d, v_cmpx_tru_f64 0x3f }
    Vopc [] [F64 F64] Double [WRITES_EXEC] {
        v_cmpx_lt_f64 0x31 / v_cmpx_gt_f64, v_cmpx_le_f64 0x33 / v_cmpx_ge_f64, v_cmpx_gt_f64 0x34 / v_cmpx_lt_f64,
        v_cmpx_ge_f64 0x36 / v_cmpx_le_f64, v_cmpx_nge_f64 0x39 / v_cmpx_nle_f64, v_cmpx_ngt_f64 0x3b / v_cmpx_nlt_f64,
        v_cmpx_nle_f64 0x3c / v_cmpx_nge_f64, v_cmpx_nlt_f64 0x3e / v_cmpx_ngt_f64 }
    Vopc [Mask] [B32 B32] Valu [COMMUTES] {
        v_cmp_f_i32 0x80, v_cmp_eq_i32 0x82, v_cmp_ne_i32 0x85, v_cmp_t_i32 0x87, v_cmp_f_u32 0xc0, v_cmp_eq_u32 0xc2,
        v_cmp_ne_u32 0xc5, v_cmp_t_u32 0xc7 }
    Vopc [Mask] [B32 B32] Valu [] {
        v_cmp_lt_i32 0x81 / v_cmp_gt_i32, v_cmp_le_i32 0x83 / v_cmp_ge_i32, v_cmp_gt_i32 0x84 / v_cmp_lt_i32,
        v_cmp_ge_i32 0x86 / v_cmp_le_i32, v_cmp_lt_u32 0xc1 / v_cmp_gt_u32, v_cmp_le_u32 0xc3 / v_cmp_ge_u32,
        v_cmp_gt_u32 0xc4 / v_cmp_lt_u32, v_cmp_ge_u32 0xc6 / v_cmp_le_u32 }
    Vopc [Mask] [F32 B32] Valu [] { v_cmp_class_f32 0x88 }
    Vopc [Mask] [B16 B16] Valu [] {
        v_cmp_lt_i16 0x89 / v_cmp_gt_i16, v_cmp_le_i16 0x8b / v_cmp_ge_i16, v_cmp_gt_i16 0x8c / v_cmp_lt_i16,
        v_cmp_ge_i16 0x8e / v_cmp_le_i16, v_cmp_lt_u16 0xa9 / v_cmp_gt_u16, v_cmp_le_u16 0xab / v_cmp_ge_u16,
        v_cmp_gt_u16 0xac / v_cmp_lt_u16, v_cmp_ge_u16 0xae / v_cmp_le_u16 }
    Vopc [Mask] [B16 B16] Valu [COMMUTES] { v_cmp_eq_i16 0x8a, v_cmp_ne_i16 0x8d, v_cmp_eq_u16 0xaa, v_cmp_ne_u16 0xad }
    Vopc [Mask] [F16 B16] Valu [] { v_cmp_class_f16 0x8f }
    Vopc [] [B32 B32] Valu [WRITES_EXEC COMMUTES] {
        v_cmpx_f_i32 0x90, v_cmpx_eq_i32 0x92, v_cmpx_ne_i32 0x95, v_cmpx_t_i32 0x97, v_cmpx_f_u32 0xd0,
        v_cmpx_eq_u32 0xd2, v_cmpx_ne_u32 0xd5, v_cmpx_t_u32 0xd7 }
    Vopc [] [B32 B32] Valu [WRITES_EXEC] {
        v_cmpx_lt_i32 0x91 / v_cmpx_gt_i32, v_cmpx_le_i32 0x93 / v_cmpx_ge_i32, v_cmpx_gt_i32 0x94 / v_cmpx_lt_i32,
        v_cmpx_ge_i32 0x96 / v_cmpx_le_i32, v_cmpx_lt_u32 0xd1 / v_cmpx_gt_u32, v_cmpx_le_u32 0xd3 / v_cmpx_ge_u32,
        v_cmpx_gt_u32 0xd4 / v_cmpx_lt_u32, v_cmpx_ge_u32 0xd6 / v_cmpx_le_u32 }
    Vopc [] [F32 B32] Valu [WRITES_EXEC] { v_cmpx_class_f32 0x98 }
    Vopc [] [B16 B16] Valu [WRITES_EXEC] {
        v_cmpx_lt_i16 0x99 / v_cmpx_gt_i16, v_cmpx_le_i16 0x9b / v_cmpx_ge_i16, v_cmpx_gt_i16 0x9c / v_cmpx_lt_i16,
        v_cmpx_ge_i16 0x9e / v_cmpx_le_i16, v_cmpx_lt_u16 0xb9 / v_cmpx_gt_u16, v_cmpx_le_u16 0xbb / v_cmpx_ge_u16,
        v_cmpx_gt_u16 0xbc / v_cmpx_lt_u16, v_cmpx_ge_u16 0xbe / v_cmpx_le_u16 }
    Vopc [] [B16 B16] Valu [WRITES_EXEC COMMUTES] {
        v_cmpx_eq_i16 0x9a, v_cmpx_ne_i16 0x9d, v_cmpx_eq_u16 0xba, v_cmpx_ne_u16 0xbd }
    Vopc [] [F16 B16] Valu [WRITES_EXEC] { v_cmpx_class_f16 0x9f }
    Vopc [Mask] [B64 B64] HalfRate [COMMUTES] {
        v_cmp_f_i64 0xa0, v_cmp_eq_i64 0xa2, v_cmp_ne_i64 0xa5, v_cmp_t_i64 0xa7, v_cmp_f_u64 0xe0, v_cmp_eq_u64 0xe2,
        v_cmp_ne_u64 0xe5, v_cmp_t_u64 0xe7 }
    Vopc [Mask] [B64 B64] HalfRate [] {
        v_cmp_lt_i64 0xa1 / v_cmp_gt_i64, v_cmp_le_i64 0xa3 / v_cmp_ge_i64, v_cmp_gt_i64 0xa4 / v_cmp_lt_i64,
        v_cmp_ge_i64 0xa6 / v_cmp_le_i64, v_cmp_lt_u64 0xe1 / v_cmp_gt_u64, v_cmp_le_u64 0xe3 / v_cmp_ge_u64,
        v_cmp_gt_u64 0xe4 / v_cmp_lt_u64, v_cmp_ge_u64 0xe6 / v_cmp_le_u64 }
    Vopc [Mask] [F64 B32] Double [] { v_cmp_class_f64 0xa8 }
    Vopc [] [B64 B64] HalfRate [WRITES_EXEC COMMUTES] {
        v_cmpx_f_i64 0xb0, v_cmpx_eq_i64 0xb2, v_cmpx_ne_i64 0xb5, v_cmpx_t_i64 0xb7, v_cmpx_f_u64 0xf0,
        v_cmpx_eq_u64 0xf2, v_cmpx_ne_u64 0xf5, v_cmpx_t_u64 0xf7 }
    Vopc [] [B64 B64] HalfRate [WRITES_EXEC] {
        v_cmpx_lt_i64 0xb1 / v_cmpx_gt_i64, v_cmpx_le_i64 0xb3 / v_cmpx_ge_i64, v_cmpx_gt_i64 0xb4 / v_cmpx_lt_i64,
        v_cmpx_ge_i64 0xb6 / v_cmpx_le_i64, v_cmpx_lt_u64 0xf1 / v_cmpx_gt_u64, v_cmpx_le_u64 0xf3 / v_cmpx_ge_u64,
        v_cmpx_gt_u64 0xf4 / v_cmpx_lt_u64, v_cmpx_ge_u64 0xf6 / v_cmpx_le_u64 }
    Vopc [] [F64 B32] Double [WRITES_EXEC] { v_cmpx_class_f64 0xb8 }
    Vopc [Mask] [F16 F16] Valu [COMMUTES] {
        v_cmp_f_f16 0xc8, v_cmp_eq_f16 0xca, v_cmp_lg_f16 0xcd, v_cmp_o_f16 0xcf, v_cmp_u_f16 0xe8, v_cmp_nlg_f16 0xea,
        v_cmp_neq_f16 0xed, v_cmp_tru_f16 0xef }
    Vopc [Mask] [F16 F16] Valu [] {
        v_cmp_lt_f16 0xc9 / v_cmp_gt_f16, v_cmp_le_f16 0xcb / v_cmp_ge_f16, v_cmp_gt_f16 0xcc / v_cmp_lt_f16,
        v_cmp_ge_f16 0xce / v_cmp_le_f16, v_cmp_nge_f16 0xe9 / v_cmp_nle_f16, v_cmp_ngt_f16 0xeb / v_cmp_nlt_f16,
        v_cmp_nle_f16 0xec / v_cmp_nge_f16, v_cmp_nlt_f16 0xee / v_cmp_ngt_f16 }
    Vopc [] [F16 F16] Valu [WRITES_EXEC COMMUTES] {
        v_cmpx_f_f16 0xd8, v_cmpx_eq_f16 0xda, v_cmpx_lg_f16 0xdd, v_cmpx_o_f16 0xdf, v_cmpx_u_f16 0xf8,
        v_cmpx_nlg_f16 0xfa, v_cmpx_neq_f16 0xfd, v_cmpx_tru_f16 0xff }
    Vopc [] [F16 F16] Valu [WRITES_EXEC] {
        v_cmpx_lt_f16 0xd9 / v_cmpx_gt_f16, v_cmpx_le_f16 0xdb / v_cmpx_ge_f16, v_cmpx_gt_f16 0xdc / v_cmpx_lt_f16,
        v_cmpx_ge_f16 0xde / v_cmpx_le_f16, v_cmpx_nge_f16 0xf9 / v_cmpx_nle_f16, v_cmpx_ngt_f16 0xfb / v_cmpx_nlt_f16,
        v_cmpx_nle_f16 0xfc / v_cmpx_nge_f16, v_cmpx_nlt_f16 0xfe / v_cmpx_ngt_f16 }

    Vop3 [F32] [F32 F32 F32] Valu [COMMUTES] {
        v_fma_legacy_f32 0x140, v_fma_f32 0x14b, v_min3_f32 0x151, v_max3_f32 0x154, v_med3_f32 0x157 }
    Vop3 [B32] [B32 B32 B32] Valu [COMMUTES INT_CLAMP] {
        v_mad_i32_i24 0x142, v_mad_u32_u24 0x143, v_sad_u8 0x15a, v_sad_hi_u8 0x15b, v_sad_u16 0x15c, v_sad_u32 0x15d }
    Vop3 [F32] [F32 F32 F32] Valu [] {
        v_cubeid_f32 0x144, v_cubesc_f32 0x145, v_cubetc_f32 0x146, v_cubema_f32 0x147, v_div_fixup_f32 0x15f }
    Vop3 [B32] [B32 B32 B32] Valu [] {
        v_bfe_u32 0x148, v_bfe_i32 0x149, v_bfi_b32 0x14a, v_lerp_u8 0x14d, v_alignbit_b32 0x14e, v_alignbyte_b32 0x14f,
        v_perm_b32 0x344, v_lshl_add_u32 0x346, v_lshl_or_b32 0x36f }
    Vop3 [F64] [F64 F64 F64] Double [COMMUTES] { v_fma_f64 0x14c }
    Vop3 [B32] [B32 B32 B32] Valu [COMMUTES] {
        v_min3_i32 0x152, v_min3_u32 0x153, v_max3_i32 0x155, v_max3_u32 0x156, v_med3_i32 0x158, v_med3_u32 0x159,
        v_xor3_b32 0x178, v_xad_u32 0x345, v_add_lshl_u32 0x347, v_add3_u32 0x36d, v_and_or_b32 0x371, v_or3_b32 0x372
    }
    Vop3 [B32] [F32 B32 B32] Valu [] { v_cvt_pk_u8_f32 0x15e }
    Vop3 [F64] [F64 F64 F64] Valu [] { v_div_fixup_f64 0x160 }
    Vop3 [F64] [F64 F64] Double [COMMUTES] { v_add_f64 0x164, v_mul_f64 0x165, v_min_f64 0x166, v_max_f64 0x167 }
    Vop3 [F64] [F64 B32] Double [] { v_ldexp_f64 0x168, v_trig_preop_f64 0x174 }
    Vop3 [B32] [B32 B32] QuarterRate [COMMUTES] { v_mul_lo_u32 0x169, v_mul_hi_u32 0x16a, v_mul_hi_i32 0x16c }
    Vop3 [F32 Mask] [F32 F32 F32] Valu [] { v_div_scale_f32 0x16d }
    Vop3 [F64 Mask] [F64 F64 F64] Double [] { v_div_scale_f64 0x16e }
    Vop3 [F32] [F32 F32 F32] Valu [READS_VCC] { v_div_fmas_f32 0x16f }
    Vop3 [F64] [F64 F64 F64] Double [READS_VCC] { v_div_fmas_f64 0x170 }
    Vop3 [B32] [B32 B32 B32] Valu [INT_CLAMP] { v_msad_u8 0x171 }
    Vop3 [B64 Mask] [B32 B32 B64] HalfRate [COMMUTES INT_CLAMP] { v_mad_u64_u32 0x176, v_mad_i64_i32 0x177 }
    Vop3 [B64] [B32 B64] HalfRate [] { v_lshlrev_b64 0x2ff, v_lshrrev_b64 0x300, v_ashrrev_i64 0x301 }
    Vop3 [B16] [B16 B16] Valu [COMMUTES INT_CLAMP OP_SEL] { v_add_nc_u16 0x303, v_add_nc_i16 0x30d }
    Vop3 [B16] [B16 B16] Valu [INT_CLAMP OP_SEL] { v_sub_nc_u16 0x304, v_sub_nc_i16 0x30e }
    Vop3 [B16] [B16 B16] Valu [COMMUTES OP_SEL] {
        v_mul_lo_u16 0x305, v_max_u16 0x309, v_max_i16 0x30a, v_min_u16 0x30b, v_min_i16 0x30c }
    Vop3 [B16] [B16 B16] Valu [OP_SEL] { v_lshrrev_b16 0x307, v_ashrrev_i16 0x308, v_lshlrev_b16 0x314 }
    Vop3 [B32 Mask] [B32 B32] Valu [COMMUTES INT_CLAMP] { v_add_co_u32 0x30f }
    Vop3 [B32 Mask] [B32 B32] Valu [INT_CLAMP] {
        v_sub_co_u32 0x310 / v_subrev_co_u32, v_subrev_co_u32 0x319 / v_sub_co_u32 }
    Vop3 [PkF16] [F16 F16] Valu [OP_SEL] { v_pack_b32_f16 0x311 }
    Vop3 [B32] [F16 F16] Valu [OP_SEL] { v_cvt_pknorm_i16_f16 0x312, v_cvt_pknorm_u16_f16 0x313 }
    Vop3 [B16] [B16 B16 B16] Valu [COMMUTES INT_CLAMP OP_SEL] { v_mad_u16 0x340, v_mad_i16 0x35e }
    Vop3 [F16] [F16 F16 F16] Valu [COMMUTES OP_SEL] {
        v_fma_f16 0x34b, v_min3_f16 0x351, v_max3_f16 0x354, v_med3_f16 0x357 }
    Vop3 [B16] [B16 B16 B16] Valu [COMMUTES OP_SEL] {
        v_min3_i16 0x352, v_min3_u16 0x353, v_max3_i16 0x355, v_max3_u16 0x356, v_med3_i16 0x358, v_med3_u16 0x359 }
    Vop3 [F16] [F16 F16 F16] Valu [OP_SEL] { v_div_fixup_f16 0x35f }
    Vop3 [B32] [B32 B32] Valu [SCALAR_RESULT] { v_readlane_b32 0x360 }
    Vop3 [B32] [B32 B32 B32] Valu [TIED] { v_writelane_b32 0x361 }
    Vop3 [F32] [F32 B32] Valu [] { v_ldexp_f32 0x362 }
    Vop3 [B32] [B32 B32] Valu [] {
        v_bfm_b32 0x363, v_bcnt_u32_b32 0x364, v_mbcnt_lo_u32_b32 0x365, v_mbcnt_hi_u32_b32 0x366,
        v_cvt_pk_u16_u32 0x36a, v_cvt_pk_i16_i32 0x36b }
    Vop3 [B32] [F32 F32] Valu [] { v_cvt_pknorm_i16_f32 0x368, v_cvt_pknorm_u16_f32 0x369 }
    Vop3 [B32] [B16 B16 B32] Valu [COMMUTES INT_CLAMP OP_SEL] { v_mad_u32_u16 0x373, v_mad_i32_i16 0x375 }
    Vop3 [B32] [B32 B32] Valu [INT_CLAMP] { v_sub_nc_i32 0x376 }
    Vop3 [B32] [B32 B32 B32] Valu [OP_SEL] { v_permlane16_b32 0x377, v_permlanex16_b32 0x378 }
    Vop3 [B32] [B32 B32] Valu [COMMUTES INT_CLAMP] { v_add_nc_i32 0x37f }

    Vop3p [PkB16] [PkB16 PkB16 PkB16] Valu [COMMUTES INT_CLAMP] { v_pk_mad_i16 0x00, v_pk_mad_u16 0x09 }
    Vop3p [PkB16] [PkB16 PkB16] Valu [COMMUTES] {
        v_pk_mul_lo_u16 0x01, v_pk_max_i16 0x07, v_pk_min_i16 0x08, v_pk_max_u16 0x0c, v_pk_min_u16 0x0d }
    Vop3p [PkB16] [PkB16 PkB16] Valu [COMMUTES INT_CLAMP] { v_pk_add_i16 0x02, v_pk_add_u16 0x0a }
    Vop3p [PkB16] [PkB16 PkB16] Valu [INT_CLAMP] { v_pk_sub_i16 0x03, v_pk_sub_u16 0x0b }
    Vop3p [PkB16] [PkB16 PkB16] Valu [] { v_pk_lshlrev_b16 0x04, v_pk_lshrrev_b16 0x05, v_pk_ashrrev_i16 0x06 }
    Vop3p [PkF16] [PkF16 PkF16 PkF16] Valu [COMMUTES] { v_pk_fma_f16 0x0e }
    Vop3p [PkF16] [PkF16 PkF16] Valu [COMMUTES] {
        v_pk_add_f16 0x0f, v_pk_mul_f16 0x10, v_pk_min_f16 0x11, v_pk_max_f16 0x12 }
    Vop3p [F32] [PkF16 PkF16 F32] Valu [COMMUTES] { v_dot2_f32_f16 0x13 }
    Vop3p [B32] [PkB16 PkB16 B32] Valu [COMMUTES INT_CLAMP] { v_dot2_i32_i16 0x14, v_dot2_u32_u16 0x15 }
    Vop3p [B32] [B32 B32 B32] Valu [COMMUTES INT_CLAMP] {
        v_dot4_i32_i8 0x16, v_dot4_u32_u8 0x17, v_dot8_i32_i4 0x18, v_dot8_u32_u4 0x19 }
    Vop3p [F32] [F32 F32 F32] Valu [MIXED COMMUTES] { v_fma_mix_f32 0x20 }
    Vop3p [F16] [F32 F32 F32] Valu [MIXED COMMUTES] { v_fma_mixlo_f16 0x21, v_fma_mixhi_f16 0x22 }

    Vintrp [F32] [F32] Valu [READS_M0] { v_interp_p1_f32 0x00 }
    Vintrp [F32] [F32 F32] Valu [READS_M0 TIED] { v_interp_p2_f32 0x01 }
    Vintrp [F32] [] Valu [READS_M0] { v_interp_mov_f32 0x02 }

    Vop3Interp [F32] [F32] Valu [READS_M0] { v_interp_p1ll_f16 0x342 }
    Vop3Interp [F32] [F32 F16] Valu [READS_M0] { v_interp_p1lv_f16 0x343 }
    Vop3Interp [F16] [F32 F32] Valu [READS_M0] { v_interp_p2_f16 0x35a }

    Ds [] [B32 B32] Lds [ATOMIC] {
        ds_add_u32 0x00, ds_sub_u32 0x01, ds_rsub_u32 0x02, ds_inc_u32 0x03, ds_dec_u32 0x04, ds_min_i32 0x05,
        ds_max_i32 0x06, ds_min_u32 0x07, ds_max_u32 0x08, ds_and_b32 0x09, ds_or_b32 0x0a, ds_xor_b32 0x0b,
        ds_min_f32 0x12, ds_max_f32 0x13, ds_add_f32 0x15 }
    Ds [] [B32 B32 B32] Lds [ATOMIC] { ds_mskor_b32 0x0c, ds_cmpst_b32 0x10, ds_cmpst_f32 0x11 }
    Ds [] [B32 B32] Lds [STORE] {
        ds_write_b32 0x0d, ds_write_b8 0x1e, ds_write_b16 0x1f, ds_write_b8_d16_hi 0xa0, ds_write_b16_d16_hi 0xa1 }
    Ds [] [B32 B32 B32] Lds [STORE TWO_OFFSETS] { ds_write2_b32 0x0e, ds_write2st64_b32 0x0f }
    Ds [B32] [B32 B32] Lds [ATOMIC] {
        ds_add_rtn_u32 0x20, ds_sub_rtn_u32 0x21, ds_rsub_rtn_u32 0x22, ds_inc_rtn_u32 0x23, ds_dec_rtn_u32 0x24,
        ds_min_rtn_i32 0x25, ds_max_rtn_i32 0x26, ds_min_rtn_u32 0x27, ds_max_rtn_u32 0x28, ds_and_rtn_b32 0x29,
        ds_or_rtn_b32 0x2a, ds_xor_rtn_b32 0x2b, ds_wrxchg_rtn_b32 0x2d, ds_min_rtn_f32 0x32, ds_max_rtn_f32 0x33,
        ds_add_rtn_f32 0x55 }
    Ds [B32] [B32 B32 B32] Lds [ATOMIC] { ds_mskor_rtn_b32 0x2c, ds_cmpst_rtn_b32 0x30, ds_cmpst_rtn_f32 0x31 }
    Ds [B32] [B32] Lds [] { ds_swizzle_b32 0x35 }
    Ds [B32] [] Lds [ATOMIC] { ds_consume 0x3d, ds_append 0x3e }
    Ds [B32] [B32] Lds [LOAD] { ds_read_b32 0x36, ds_read_i8 0x39, ds_read_u8 0x3a, ds_read_i16 0x3b, ds_read_u16 0x3c }
    Ds [B64] [B32] Lds [LOAD TWO_OFFSETS] { ds_read2_b32 0x37, ds_read2st64_b32 0x38 }
    Ds [] [B32 B64] Lds [ATOMIC] {
        ds_add_u64 0x40, ds_sub_u64 0x41, ds_rsub_u64 0x42, ds_inc_u64 0x43, ds_dec_u64 0x44, ds_min_i64 0x45,
        ds_max_i64 0x46, ds_min_u64 0x47, ds_max_u64 0x48, ds_and_b64 0x49, ds_or_b64 0x4a, ds_xor_b64 0x4b,
        ds_min_f64 0x52, ds_max_f64 0x53 }
    Ds [] [B32 B64 B64] Lds [ATOMIC] { ds_mskor_b64 0x4c, ds_cmpst_b64 0x50, ds_cmpst_f64 0x51 }
    Ds [] [B32 B64] Lds [STORE] { ds_write_b64 0x4d }
    Ds [] [B32 B64 B64] Lds [STORE TWO_OFFSETS] { ds_write2_b64 0x4e, ds_write2st64_b64 0x4f }
    Ds [B64] [B32 B64] Lds [ATOMIC] {
        ds_add_rtn_u64 0x60, ds_sub_rtn_u64 0x61, ds_rsub_rtn_u64 0x62, ds_inc_rtn_u64 0x63, ds_dec_rtn_u64 0x64,
        ds_min_rtn_i64 0x65, ds_max_rtn_i64 0x66, ds_min_rtn_u64 0x67, ds_max_rtn_u64 0x68, ds_and_rtn_b64 0x69,
        ds_or_rtn_b64 0x6a, ds_xor_rtn_b64 0x6b, ds_wrxchg_rtn_b64 0x6d, ds_min_rtn_f64 0x72, ds_max_rtn_f64 0x73 }
    Ds [B64] [B32 B64 B64] Lds [ATOMIC] { ds_mskor_rtn_b64 0x6c, ds_cmpst_rtn_b64 0x70, ds_cmpst_rtn_f64 0x71 }
    Ds [B64] [B32] Lds [LOAD] { ds_read_b64 0x76 }
    Ds [B128] [B32] Lds [LOAD TWO_OFFSETS] { ds_read2_b64 0x77, ds_read2st64_b64 0x78 }
    Ds [B32] [B32] Lds [LOAD KEEPS_HALF] {
        ds_read_u8_d16 0xa2, ds_read_u8_d16_hi 0xa3, ds_read_i8_d16 0xa4, ds_read_i8_d16_hi 0xa5, ds_read_u16_d16 0xa6,
        ds_read_u16_d16_hi 0xa7 }
    Ds [B32] [B32 B32] Lds [] { ds_permute_b32 0xb2, ds_bpermute_b32 0xb3 }
    Ds [] [B32 B96] Lds [STORE] { ds_write_b96 0xde }
    Ds [] [B32 B128] Lds [STORE] { ds_write_b128 0xdf }
    Ds [B96] [B32] Lds [LOAD] { ds_read_b96 0xfe }
    Ds [B128] [B32] Lds [LOAD] { ds_read_b128 0xff }

    Mubuf [B32] [Any B128 B32] Vmem [LOAD] {
        buffer_load_format_x 0x00, buffer_load_ubyte 0x08, buffer_load_sbyte 0x09, buffer_load_ushort 0x0a,
        buffer_load_sshort 0x0b, buffer_load_dword 0x0c, buffer_load_format_d16_xy 0x81 }
    Mubuf [B64] [Any B128 B32] Vmem [LOAD] {
        buffer_load_format_xy 0x01, buffer_load_dwordx2 0x0d, buffer_load_format_d16_xyzw 0x83 }
    Mubuf [B96] [Any B128 B32] Vmem [LOAD] { buffer_load_format_xyz 0x02, buffer_load_dwordx3 0x0f }
    Mubuf [B128] [Any B128 B32] Vmem [LOAD] { buffer_load_format_xyzw 0x03, buffer_load_dwordx4 0x0e }
    Mubuf [] [B32 Any B128 B32] Vmem [STORE] {
        buffer_store_format_x 0x04, buffer_store_byte 0x18, buffer_store_byte_d16_hi 0x19, buffer_store_short 0x1a,
        buffer_store_short_d16_hi 0x1b, buffer_store_dword 0x1c, buffer_store_format_d16_hi_x 0x27,
        buffer_store_format_d16_x 0x84, buffer_store_format_d16_xy 0x85 }
    Mubuf [] [B64 Any B128 B32] Vmem [STORE] {
        buffer_store_format_xy 0x05, buffer_store_dwordx2 0x1d, buffer_store_format_d16_xyz 0x86,
        buffer_store_format_d16_xyzw 0x87 }
    Mubuf [] [B96 Any B128 B32] Vmem [STORE] { buffer_store_format_xyz 0x06, buffer_store_dwordx3 0x1f }
    Mubuf [] [B128 Any B128 B32] Vmem [STORE] { buffer_store_format_xyzw 0x07, buffer_store_dwordx4 0x1e }
    Mubuf [B32] [Any B128 B32] Vmem [LOAD KEEPS_HALF] {
        buffer_load_ubyte_d16 0x20, buffer_load_ubyte_d16_hi 0x21, buffer_load_sbyte_d16 0x22,
        buffer_load_sbyte_d16_hi 0x23, buffer_load_short_d16 0x24, buffer_load_short_d16_hi 0x25,
        buffer_load_format_d16_hi_x 0x26, buffer_load_format_d16_x 0x80 }
    Mubuf [B32] [B32 Any B128 B32] Vmem [ATOMIC] {
        buffer_atomic_swap 0x30, buffer_atomic_add 0x32, buffer_atomic_sub 0x33, buffer_atomic_csub 0x34,
        buffer_atomic_smin 0x35, buffer_atomic_umin 0x36, buffer_atomic_smax 0x37, buffer_atomic_umax 0x38,
        buffer_atomic_and 0x39, buffer_atomic_or 0x3a, buffer_atomic_xor 0x3b, buffer_atomic_inc 0x3c,
        buffer_atomic_dec 0x3d, buffer_atomic_fmin 0x3f, buffer_atomic_fmax 0x40 }
    Mubuf [B32] [B64 Any B128 B32] Vmem [ATOMIC] { buffer_atomic_cmpswap 0x31, buffer_atomic_fcmpswap 0x3e }
    Mubuf [B64] [B64 Any B128 B32] Vmem [ATOMIC] {
        buffer_atomic_swap_x2 0x50, buffer_atomic_add_x2 0x52, buffer_atomic_sub_x2 0x53, buffer_atomic_smin_x2 0x55,
        buffer_atomic_umin_x2 0x56, buffer_atomic_smax_x2 0x57, buffer_atomic_umax_x2 0x58, buffer_atomic_and_x2 0x59,
        buffer_atomic_or_x2 0x5a, buffer_atomic_xor_x2 0x5b, buffer_atomic_inc_x2 0x5c, buffer_atomic_dec_x2 0x5d,
        buffer_atomic_fmin_x2 0x5f, buffer_atomic_fmax_x2 0x60 }
    Mubuf [B64] [B128 Any B128 B32] Vmem [ATOMIC] { buffer_atomic_cmpswap_x2 0x51, buffer_atomic_fcmpswap_x2 0x5e }
    Mubuf [] [] Vmem [] { buffer_gl0_inv 0x71, buffer_gl1_inv 0x72 }
    Mubuf [B64] [Any B128 B32] Vmem [LOAD KEEPS_HALF] { buffer_load_format_d16_xyz 0x82 }

    Mtbuf [B32] [Any B128 B32] Vmem [LOAD] { tbuffer_load_format_x 0x00, tbuffer_load_format_d16_xy 0x09 }
    Mtbuf [B64] [Any B128 B32] Vmem [LOAD] { tbuffer_load_format_xy 0x01, tbuffer_load_format_d16_xyzw 0x0b }
    Mtbuf [B96] [Any B128 B32] Vmem [LOAD] { tbuffer_load_format_xyz 0x02 }
    Mtbuf [B128] [Any B128 B32] Vmem [LOAD] { tbuffer_load_format_xyzw 0x03 }
    Mtbuf [] [B32 Any B128 B32] Vmem [STORE] {
        tbuffer_store_format_x 0x04, tbuffer_store_format_d16_x 0x0c, tbuffer_store_format_d16_xy 0x0d }
    Mtbuf [] [B64 Any B128 B32] Vmem [STORE] {
        tbuffer_store_format_xy 0x05, tbuffer_store_format_d16_xyz 0x0e, tbuffer_store_format_d16_xyzw 0x0f }
    Mtbuf [] [B96 Any B128 B32] Vmem [STORE] { tbuffer_store_format_xyz 0x06 }
    Mtbuf [] [B128 Any B128 B32] Vmem [STORE] { tbuffer_store_format_xyzw 0x07 }
    Mtbuf [B32] [Any B128 B32] Vmem [LOAD KEEPS_HALF] { tbuffer_load_format_d16_x 0x08 }
    Mtbuf [B64] [Any B128 B32] Vmem [LOAD KEEPS_HALF] { tbuffer_load_format_d16_xyz 0x0a }

    Flat [B32] [B64] Vmem [LOAD] {
        flat_load_ubyte 0x08, flat_load_sbyte 0x09, flat_load_ushort 0x0a, flat_load_sshort 0x0b, flat_load_dword 0x0c
    }
    Flat [B64] [B64] Vmem [LOAD] { flat_load_dwordx2 0x0d }
    Flat [B128] [B64] Vmem [LOAD] { flat_load_dwordx4 0x0e }
    Flat [B96] [B64] Vmem [LOAD] { flat_load_dwordx3 0x0f }
    Flat [] [B64 B32] Vmem [STORE] {
        flat_store_byte 0x18, flat_store_byte_d16_hi 0x19, flat_store_short 0x1a, flat_store_short_d16_hi 0x1b,
        flat_store_dword 0x1c }
    Flat [] [B64 B64] Vmem [STORE] { flat_store_dwordx2 0x1d }
    Flat [] [B64 B128] Vmem [STORE] { flat_store_dwordx4 0x1e }
    Flat [] [B64 B96] Vmem [STORE] { flat_store_dwordx3 0x1f }
    Flat [B32] [B64] Vmem [LOAD KEEPS_HALF] {
        flat_load_ubyte_d16 0x20, flat_load_ubyte_d16_hi 0x21, flat_load_sbyte_d16 0x22, flat_load_sbyte_d16_hi 0x23,
        flat_load_short_d16 0x24, flat_load_short_d16_hi 0x25 }
    Flat [B32] [B64 B32] Vmem [ATOMIC] {
        flat_atomic_swap 0x30, flat_atomic_add 0x32, flat_atomic_sub 0x33, flat_atomic_smin 0x35, flat_atomic_umin 0x36,
        flat_atomic_smax 0x37, flat_atomic_umax 0x38, flat_atomic_and 0x39, flat_atomic_or 0x3a, flat_atomic_xor 0x3b,
        flat_atomic_inc 0x3c, flat_atomic_dec 0x3d, flat_atomic_fmin 0x3f, flat_atomic_fmax 0x40 }
    Flat [B32] [B64 B64] Vmem [ATOMIC] { flat_atomic_cmpswap 0x31, flat_atomic_fcmpswap 0x3e }
    Flat [B64] [B64 B64] Vmem [ATOMIC] {
        flat_atomic_swap_x2 0x50, flat_atomic_add_x2 0x52, flat_atomic_sub_x2 0x53, flat_atomic_smin_x2 0x55,
        flat_atomic_umin_x2 0x56, flat_atomic_smax_x2 0x57, flat_atomic_umax_x2 0x58, flat_atomic_and_x2 0x59,
        flat_atomic_or_x2 0x5a, flat_atomic_xor_x2 0x5b, flat_atomic_inc_x2 0x5c, flat_atomic_dec_x2 0x5d,
        flat_atomic_fmin_x2 0x5f, flat_atomic_fmax_x2 0x60 }
    Flat [B64] [B64 B128] Vmem [ATOMIC] { flat_atomic_cmpswap_x2 0x51, flat_atomic_fcmpswap_x2 0x5e }

    Global [B32] [Any B64] Vmem [LOAD] {
        global_load_ubyte 0x08, global_load_sbyte 0x09, global_load_ushort 0x0a, global_load_sshort 0x0b,
        global_load_dword 0x0c }
    Global [B64] [Any B64] Vmem [LOAD] { global_load_dwordx2 0x0d }
    Global [B128] [Any B64] Vmem [LOAD] { global_load_dwordx4 0x0e }
    Global [B96] [Any B64] Vmem [LOAD] { global_load_dwordx3 0x0f }
    Global [] [Any B32 B64] Vmem [STORE] {
        global_store_byte 0x18, global_store_byte_d16_hi 0x19, global_store_short 0x1a, global_store_short_d16_hi 0x1b,
        global_store_dword 0x1c }
    Global [] [Any B64 B64] Vmem [STORE] { global_store_dwordx2 0x1d }
    Global [] [Any B128 B64] Vmem [STORE] { global_store_dwordx4 0x1e }
    Global [] [Any B96 B64] Vmem [STORE] { global_store_dwordx3 0x1f }
    Global [B32] [Any B64] Vmem [LOAD KEEPS_HALF] {
        global_load_ubyte_d16 0x20, global_load_ubyte_d16_hi 0x21, global_load_sbyte_d16 0x22,
        global_load_sbyte_d16_hi 0x23, global_load_short_d16 0x24, global_load_short_d16_hi 0x25 }
    Global [B32] [Any B32 B64] Vmem [ATOMIC] {
        global_atomic_swap 0x30, global_atomic_add 0x32, global_atomic_sub 0x33, global_atomic_csub 0x34,
        global_atomic_smin 0x35, global_atomic_umin 0x36, global_atomic_smax 0x37, global_atomic_umax 0x38,
        global_atomic_and 0x39, global_atomic_or 0x3a, global_atomic_xor 0x3b, global_atomic_inc 0x3c,
        global_atomic_dec 0x3d, global_atomic_fmin 0x3f, global_atomic_fmax 0x40 }
    Global [B32] [Any B64 B64] Vmem [ATOMIC] { global_atomic_cmpswap 0x31, global_atomic_fcmpswap 0x3e }
    Global [B64] [Any B64 B64] Vmem [ATOMIC] {
        global_atomic_swap_x2 0x50, global_atomic_add_x2 0x52, global_atomic_sub_x2 0x53, global_atomic_smin_x2 0x55,
        global_atomic_umin_x2 0x56, global_atomic_smax_x2 0x57, global_atomic_umax_x2 0x58, global_atomic_and_x2 0x59,
        global_atomic_or_x2 0x5a, global_atomic_xor_x2 0x5b, global_atomic_inc_x2 0x5c, global_atomic_dec_x2 0x5d,
        global_atomic_fmin_x2 0x5f, global_atomic_fmax_x2 0x60 }
    Global [B64] [Any B128 B64] Vmem [ATOMIC] { global_atomic_cmpswap_x2 0x51, global_atomic_fcmpswap_x2 0x5e }

    Scratch [B32] [Any B32] Vmem [LOAD] {
        scratch_load_ubyte 0x08, scratch_load_sbyte 0x09, scratch_load_ushort 0x0a, scratch_load_sshort 0x0b,
        scratch_load_dword 0x0c }
    Scratch [B64] [Any B32] Vmem [LOAD] { scratch_load_dwordx2 0x0d }
    Scratch [B128] [Any B32] Vmem [LOAD] { scratch_load_dwordx4 0x0e }
    Scratch [B96] [Any B32] Vmem [LOAD] { scratch_load_dwordx3 0x0f }
    Scratch [] [Any B32 B32] Vmem [STORE] {
        scratch_store_byte 0x18, scratch_store_byte_d16_hi 0x19, scratch_store_short 0x1a,
        scratch_store_short_d16_hi 0x1b, scratch_store_dword 0x1c }
    Scratch [] [Any B64 B32] Vmem [STORE] { scratch_store_dwordx2 0x1d }
    Scratch [] [Any B128 B32] Vmem [STORE] { scratch_store_dwordx4 0x1e }
    Scratch [] [Any B96 B32] Vmem [STORE] { scratch_store_dwordx3 0x1f }
    Scratch [B32] [Any B32] Vmem [LOAD KEEPS_HALF] {
        scratch_load_ubyte_d16 0x20, scratch_load_ubyte_d16_hi 0x21, scratch_load_sbyte_d16 0x22,
        scratch_load_sbyte_d16_hi 0x23, scratch_load_short_d16 0x24, scratch_load_short_d16_hi 0x25 }

    Mimg [Any] [Any B256] Vmem [LOAD] { image_load 0x00, image_load_pck 0x02, image_load_pck_sgn 0x03 }
    Mimg [Any] [Any B256] Vmem [LOAD LOD] {
        image_load_mip 0x01, image_load_mip_pck 0x04, image_load_mip_pck_sgn 0x05, image_get_resinfo 0x0e }
    Mimg [] [Any Any B256] Vmem [STORE] { image_store 0x08, image_store_pck 0x0a }
    Mimg [] [Any Any B256] Vmem [STORE LOD] { image_store_mip 0x09, image_store_mip_pck 0x0b }
    Mimg [Any] [Any Any B256] Vmem [ATOMIC] {
        image_atomic_swap 0x0f, image_atomic_cmpswap 0x10, image_atomic_add 0x11, image_atomic_sub 0x12,
        image_atomic_smin 0x14, image_atomic_umin 0x15, image_atomic_smax 0x16, image_atomic_umax 0x17,
        image_atomic_and 0x18, image_atomic_or 0x19, image_atomic_xor 0x1a, image_atomic_inc 0x1b,
        image_atomic_dec 0x1c, image_atomic_fcmpswap 0x1d, image_atomic_fmin 0x1e, image_atomic_fmax 0x1f }
    Mimg [Any] [Any B256 B128] Vmem [LOAD SAMPLER] { image_sample 0x20, image_get_lod 0x60 }
    Mimg [Any] [Any B256 B128] Vmem [LOAD SAMPLER MIN_LOD] { image_sample_cl 0x21 }
    Mimg [Any] [Any B256 B128] Vmem [LOAD SAMPLER DERIVATIVES] { image_sample_d 0x22 }
    Mimg [Any] [Any B256 B128] Vmem [LOAD SAMPLER DERIVATIVES MIN_LOD] { image_sample_d_cl 0x23 }
    Mimg [Any] [Any B256 B128] Vmem [LOAD SAMPLER LOD] { image_sample_l 0x24 }
    Mimg [Any] [Any B256 B128] Vmem [LOAD SAMPLER BIAS] { image_sample_b 0x25 }
    Mimg [Any] [Any B256 B128] Vmem [LOAD SAMPLER BIAS MIN_LOD] { image_sample_b_cl 0x26 }
    Mimg [Any] [Any B256 B128] Vmem [LOAD SAMPLER LOD_ZERO] { image_sample_lz 0x27 }
    Mimg [Any] [Any B256 B128] Vmem [LOAD SAMPLER COMPARE] { image_sample_c 0x28 }
    Mimg [Any] [Any B256 B128] Vmem [LOAD SAMPLER COMPARE MIN_LOD] { image_sample_c_cl 0x29 }
    Mimg [Any] [Any B256 B128] Vmem [LOAD SAMPLER COMPARE DERIVATIVES] { image_sample_c_d 0x2a }
    Mimg [Any] [Any B256 B128] Vmem [LOAD SAMPLER COMPARE DERIVATIVES MIN_LOD] { image_sample_c_d_cl 0x2b }
    Mimg [Any] [Any B256 B128] Vmem [LOAD SAMPLER COMPARE LOD] { image_sample_c_l 0x2c }
    Mimg [Any] [Any B256 B128] Vmem [LOAD SAMPLER BIAS COMPARE] { image_sample_c_b 0x2d }
    Mimg [Any] [Any B256 B128] Vmem [LOAD SAMPLER BIAS COMPARE MIN_LOD] { image_sample_c_b_cl 0x2e }
    Mimg [Any] [Any B256 B128] Vmem [LOAD SAMPLER COMPARE LOD_ZERO] { image_sample_c_lz 0x2f }
    Mimg [Any] [Any B256 B128] Vmem [LOAD SAMPLER OFFSET] { image_sample_o 0x30 }
    Mimg [Any] [Any B256 B128] Vmem [LOAD SAMPLER OFFSET MIN_LOD] { image_sample_cl_o 0x31 }
    Mimg [Any] [Any B256 B128] Vmem [LOAD SAMPLER OFFSET DERIVATIVES] { image_sample_d_o 0x32 }
    Mimg [Any] [Any B256 B128] Vmem [LOAD SAMPLER OFFSET DERIVATIVES MIN_LOD] { image_sample_d_cl_o 0x33 }
    Mimg [Any] [Any B256 B128] Vmem [LOAD SAMPLER OFFSET LOD] { image_sample_l_o 0x34 }
    Mimg [Any] [Any B256 B128] Vmem [LOAD SAMPLER OFFSET BIAS] { image_sample_b_o 0x35 }
    Mimg [Any] [Any B256 B128] Vmem [LOAD SAMPLER OFFSET BIAS MIN_LOD] { image_sample_b_cl_o 0x36 }
    Mimg [Any] [Any B256 B128] Vmem [LOAD SAMPLER OFFSET LOD_ZERO] { image_sample_lz_o 0x37 }
    Mimg [Any] [Any B256 B128] Vmem [LOAD SAMPLER OFFSET COMPARE] { image_sample_c_o 0x38 }
    Mimg [Any] [Any B256 B128] Vmem [LOAD SAMPLER OFFSET COMPARE MIN_LOD] { image_sample_c_cl_o 0x39 }
    Mimg [Any] [Any B256 B128] Vmem [LOAD SAMPLER OFFSET COMPARE DERIVATIVES] { image_sample_c_d_o 0x3a }
    Mimg [Any] [Any B256 B128] Vmem [LOAD SAMPLER OFFSET COMPARE DERIVATIVES MIN_LOD] { image_sample_c_d_cl_o 0x3b }
    Mimg [Any] [Any B256 B128] Vmem [LOAD SAMPLER OFFSET COMPARE LOD] { image_sample_c_l_o 0x3c }
    Mimg [Any] [Any B256 B128] Vmem [LOAD SAMPLER OFFSET BIAS COMPARE] { image_sample_c_b_o 0x3d }
    Mimg [Any] [Any B256 B128] Vmem [LOAD SAMPLER OFFSET BIAS COMPARE MIN_LOD] { image_sample_c_b_cl_o 0x3e }
    Mimg [Any] [Any B256 B128] Vmem [LOAD SAMPLER OFFSET COMPARE LOD_ZERO] { image_sample_c_lz_o 0x3f }
    Mimg [Any] [Any B256 B128] Vmem [LOAD SAMPLER GATHER] { image_gather4 0x40 }
    Mimg [Any] [Any B256 B128] Vmem [LOAD SAMPLER GATHER MIN_LOD] { image_gather4_cl 0x41 }
    Mimg [Any] [Any B256 B128] Vmem [LOAD SAMPLER GATHER LOD] { image_gather4_l 0x44 }
    Mimg [Any] [Any B256 B128] Vmem [LOAD SAMPLER GATHER BIAS] { image_gather4_b 0x45 }
    Mimg [Any] [Any B256 B128] Vmem [LOAD SAMPLER GATHER BIAS MIN_LOD] { image_gather4_b_cl 0x46 }
    Mimg [Any] [Any B256 B128] Vmem [LOAD SAMPLER GATHER LOD_ZERO] { image_gather4_lz 0x47 }
    Mimg [Any] [Any B256 B128] Vmem [LOAD SAMPLER GATHER COMPARE] { image_gather4_c 0x48 }
    Mimg [Any] [Any B256 B128] Vmem [LOAD SAMPLER GATHER COMPARE MIN_LOD] { image_gather4_c_cl 0x49 }
    Mimg [Any] [Any B256 B128] Vmem [LOAD SAMPLER GATHER COMPARE LOD] { image_gather4_c_l 0x4c }
    Mimg [Any] [Any B256 B128] Vmem [LOAD SAMPLER GATHER BIAS COMPARE] { image_gather4_c_b 0x4d }
    Mimg [Any] [Any B256 B128] Vmem [LOAD SAMPLER GATHER BIAS COMPARE MIN_LOD] { image_gather4_c_b_cl 0x4e }
    Mimg [Any] [Any B256 B128] Vmem [LOAD SAMPLER GATHER COMPARE LOD_ZERO] { image_gather4_c_lz 0x4f }
    Mimg [Any] [Any B256 B128] Vmem [LOAD SAMPLER GATHER OFFSET] { image_gather4_o 0x50 }
    Mimg [Any] [Any B256 B128] Vmem [LOAD SAMPLER GATHER OFFSET MIN_LOD] { image_gather4_cl_o 0x51 }
    Mimg [Any] [Any B256 B128] Vmem [LOAD SAMPLER GATHER OFFSET LOD] { image_gather4_l_o 0x54 }
    Mimg [Any] [Any B256 B128] Vmem [LOAD SAMPLER GATHER OFFSET BIAS] { image_gather4_b_o 0x55 }
    Mimg [Any] [Any B256 B128] Vmem [LOAD SAMPLER GATHER OFFSET BIAS MIN_LOD] { image_gather4_b_cl_o 0x56 }
    Mimg [Any] [Any B256 B128] Vmem [LOAD SAMPLER GATHER OFFSET LOD_ZERO] { image_gather4_lz_o 0x57 }
    Mimg [Any] [Any B256 B128] Vmem [LOAD SAMPLER GATHER OFFSET COMPARE] { image_gather4_c_o 0x58 }
    Mimg [Any] [Any B256 B128] Vmem [LOAD SAMPLER GATHER OFFSET COMPARE MIN_LOD] { image_gather4_c_cl_o 0x59 }
    Mimg [Any] [Any B256 B128] Vmem [LOAD SAMPLER GATHER OFFSET COMPARE LOD] { image_gather4_c_l_o 0x5c }
    Mimg [Any] [Any B256 B128] Vmem [LOAD SAMPLER GATHER OFFSET BIAS COMPARE] { image_gather4_c_b_o 0x5d }
    Mimg [Any] [Any B256 B128] Vmem [LOAD SAMPLER GATHER OFFSET BIAS COMPARE MIN_LOD] { image_gather4_c_b_cl_o 0x5e }
    Mimg [Any] [Any B256 B128] Vmem [LOAD SAMPLER GATHER OFFSET COMPARE LOD_ZERO] { image_gather4_c_lz_o 0x5f }
    Mimg [Any] [Any B256 B128] Vmem [LOAD SAMPLER DERIVATIVES G16] { image_sample_d_g16 0xa2 }
    Mimg [Any] [Any B256 B128] Vmem [LOAD SAMPLER DERIVATIVES G16 MIN_LOD] { image_sample_d_cl_g16 0xa3 }
    Mimg [Any] [Any B256 B128] Vmem [LOAD SAMPLER COMPARE DERIVATIVES G16] { image_sample_c_d_g16 0xaa }
    Mimg [Any] [Any B256 B128] Vmem [LOAD SAMPLER COMPARE DERIVATIVES G16 MIN_LOD] { image_sample_c_d_cl_g16 0xab }
    Mimg [Any] [Any B256 B128] Vmem [LOAD SAMPLER OFFSET DERIVATIVES G16] { image_sample_d_o_g16 0xb2 }
    Mimg [Any] [Any B256 B128] Vmem [LOAD SAMPLER OFFSET DERIVATIVES G16 MIN_LOD] { image_sample_d_cl_o_g16 0xb3 }
    Mimg [Any] [Any B256 B128] Vmem [LOAD SAMPLER OFFSET COMPARE DERIVATIVES G16] { image_sample_c_d_o_g16 0xba }
    Mimg [Any] [Any B256 B128] Vmem [LOAD SAMPLER OFFSET COMPARE DERIVATIVES G16 MIN_LOD] {
        image_sample_c_d_cl_o_g16 0xbb }

    Exp [] [B32 B32 B32 B32] Export [] { exp 0x00 }

    // Stand-ins that `emit` replaces. They have no encoding.
    Pseudo [] [] Wait [] { p_memory_barrier 0x00 }
    Pseudo [B64] [] Salu [WRITES_SCC] { p_constant_address 0x01 }
}
