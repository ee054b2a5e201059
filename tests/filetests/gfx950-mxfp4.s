.amdgcn_target "amdgcn-amd-amdhsa--gfx950"
.amdhsa_code_object_version 4
.text
.protected kernel
.globl kernel
.p2align 8
.type kernel,@function
kernel:
	v_mov_b32_e32 v20, v0
	s_mov_b32 s5, s2
	s_load_dwordx4 s[16:19], s[0:1], 0x10
	s_load_dwordx4 s[36:39], s[0:1], 0x20
	s_load_dwordx4 s[8:11], s[0:1], 0x30
	s_load_dwordx4 s[12:15], s[0:1], 0x40
	s_load_dwordx4 s[20:23], s[0:1], 0x50
	s_load_dwordx4 s[28:31], s[0:1], 0x60
	s_load_dwordx4 s[44:47], s[0:1], 0x70
	s_load_dwordx4 s[40:43], s[0:1], 0x80
	s_load_dwordx4 s[60:63], s[0:1], 0x90
	s_load_dwordx2 s[26:27], s[0:1], 0xa0
	s_mov_b32 s6, 0
	s_waitcnt lgkmcnt(0)
	s_and_b32 s7, s8, 0x7fffffff
	s_or_b32 s6, s6, s7
	s_cmp_eq_u32 s6, 0
	s_cselect_b32 s29, 0, s29
	s_cmp_eq_u32 s29, 0
	s_cselect_b32 s8, 0, s8
	v_mov_b32_e32 v0, s5
	v_cvt_f32_u32_e32 v1, s31
	v_rcp_iflag_f32_e32 v1, v1
	s_nop 0
	v_mul_f32_e32 v1, 0x4f7ffffe, v1
	v_cvt_u32_f32_e32 v1, v1
	s_sub_u32 s5, 0, s31
	v_mul_lo_u32 v2, s5, v1
	v_mul_hi_u32 v2, v1, v2
	v_add_u32_e32 v1, v1, v2
	v_mul_hi_u32 v2, v0, v1
	v_mul_lo_u32 v1, v2, s31
	v_sub_u32_e32 v1, v0, v1
	v_add_u32_e32 v4, 1, v2
	v_add_u32_e32 v3, s5, v1
	v_cmp_le_u32_e32 vcc, s31, v1
	s_nop 1
	v_cndmask_b32_e32 v0, v2, v4, vcc
	v_cndmask_b32_e32 v2, v1, v3, vcc
	v_add_u32_e32 v4, 1, v0
	v_add_u32_e32 v3, s5, v2
	v_cmp_le_u32_e32 vcc, s31, v2
	s_nop 1
	v_cndmask_b32_e32 v1, v0, v4, vcc
	v_cndmask_b32_e32 v0, v2, v3, vcc
	v_readfirstlane_b32 s6, v1
	v_readfirstlane_b32 s5, v0
	s_mov_b32 s49, 0
	s_cmp_lt_u32 s6, s44
	s_cbranch_scc1 .L0_0
	v_mov_b32_e32 v0, s6
	v_cvt_f32_u32_e32 v1, s44
	v_rcp_iflag_f32_e32 v1, v1
	s_nop 0
	v_mul_f32_e32 v1, 0x4f7ffffe, v1
	v_cvt_u32_f32_e32 v1, v1
	s_sub_u32 s7, 0, s44
	v_mul_lo_u32 v2, s7, v1
	v_mul_hi_u32 v2, v1, v2
	v_add_u32_e32 v1, v1, v2
	v_mul_hi_u32 v2, v0, v1
	v_mul_lo_u32 v1, v2, s44
	v_sub_u32_e32 v1, v0, v1
	v_add_u32_e32 v4, 1, v2
	v_add_u32_e32 v3, s7, v1
	v_cmp_le_u32_e32 vcc, s44, v1
	s_nop 1
	v_cndmask_b32_e32 v0, v2, v4, vcc
	v_cndmask_b32_e32 v2, v1, v3, vcc
	v_add_u32_e32 v4, 1, v0
	v_add_u32_e32 v3, s7, v2
	v_cmp_le_u32_e32 vcc, s44, v2
	s_nop 1
	v_cndmask_b32_e32 v1, v0, v4, vcc
	v_cndmask_b32_e32 v0, v2, v3, vcc
	v_readfirstlane_b32 s24, v1
	v_readfirstlane_b32 s7, v0
	s_mov_b32 s49, s24
	s_mov_b32 s6, s7
.L0_0:
	s_lshr_b32 s7, s6, 3
	s_and_b32 s24, s6, 7
	s_sub_u32 s7, s6, s24
	s_mul_i32 s6, s24, s31
	s_add_u32 s32, s6, s5
	s_sub_u32 s5, s44, s7
	s_cmp_ge_u32 s5, 8
	s_cbranch_scc1 .L0_2
	v_mov_b32_e32 v0, s32
	v_cvt_f32_u32_e32 v1, s5
	v_rcp_iflag_f32_e32 v1, v1
	s_nop 0
	v_mul_f32_e32 v1, 0x4f7ffffe, v1
	v_cvt_u32_f32_e32 v1, v1
	s_sub_u32 s6, 0, s5
	v_mul_lo_u32 v2, s6, v1
	v_mul_hi_u32 v2, v1, v2
	v_add_u32_e32 v1, v1, v2
	v_mul_hi_u32 v2, v0, v1
	v_mul_lo_u32 v1, v2, s5
	v_sub_u32_e32 v1, v0, v1
	v_add_u32_e32 v4, 1, v2
	v_add_u32_e32 v3, s6, v1
	v_cmp_le_u32_e32 vcc, s5, v1
	s_nop 1
	v_cndmask_b32_e32 v0, v2, v4, vcc
	v_cndmask_b32_e32 v2, v1, v3, vcc
	v_add_u32_e32 v4, 1, v0
	v_add_u32_e32 v3, s6, v2
	v_cmp_le_u32_e32 vcc, s5, v2
	s_nop 1
	v_cndmask_b32_e32 v1, v0, v4, vcc
	v_cndmask_b32_e32 v0, v2, v3, vcc
	v_readfirstlane_b32 s5, v1
	v_readfirstlane_b32 s24, v0
	s_mov_b32 s6, s5
	s_add_u32 s5, s7, s24
	s_branch .L0_1
.L0_2:
	s_lshr_b32 s25, s32, 3
	s_and_b32 s24, s32, 7
	s_mov_b32 s6, s25
	s_add_u32 s5, s7, s24
.L0_1:
	s_mul_i32 s48, s6, 32
	s_mul_i32 s47, s5, 16
	s_sub_u32 s5, s22, s48
	s_min_u32 s46, s5, 32
	s_sub_u32 s7, s23, s47
	s_min_u32 s5, s7, 16
	v_readfirstlane_b32 s50, v20
	s_lshr_b32 s7, s29, 7
	s_and_b32 s24, s29, 0x7f
	s_mul_i32 s54, s7, 0x80
	s_cmp_lt_u32 0, 0
	s_addc_u32 s55, s7, 0
	s_and_b32 s7, s6, s30
	s_lshl_b32 s7, s7, 1
	s_cmp_lt_u32 s7, s55
	s_cselect_b32 s7, s7, 0
	s_mul_i32 s6, s7, 0x80
	s_add_u32 s56, 0, s6
	s_cmp_eq_u32 s55, 0
	s_cbranch_scc1 .L0_3
	s_mul_i32 s6, s49, s15
	s_mul_hi_u32 s7, s49, s15
	s_add_u32 s28, s36, s6
	s_addc_u32 s29, s37, s7
	s_mul_i32 s6, s48, s14
	s_mul_hi_u32 s7, s48, s14
	s_add_u32 s28, s28, s6
	s_addc_u32 s29, s29, s7
	v_bfe_u32 v26, v20, 2, 5
	v_bfe_u32 v0, v20, 0, 2
	v_mul_u32_u24_e32 v17, 16, v0
	s_sub_u32 s45, s46, 1
	v_mul_lo_u32 v0, v26, s14
	s_mul_i32 s6, s45, s14
	v_add_u32_e32 v3, v0, v17
	v_add_u32_e32 v4, s6, v17
	s_mul_i32 s6, s49, s21
	s_mul_hi_u32 s7, s49, s21
	s_add_u32 s32, s38, s6
	s_addc_u32 s33, s39, s7
	s_mul_i32 s6, s47, 1
	s_mul_hi_u32 s7, s47, 1
	s_add_u32 s32, s32, s6
	s_addc_u32 s33, s33, s7
	v_mov_b32_e32 v28, 0
	v_bfe_u32 v27, v20, 0, 7
	s_sub_u32 s44, s5, 1
	s_and_b32 s44, s44, -16
	v_mul_lo_u32 v0, v27, s20
	v_add_u32_e32 v1, v28, v0
	v_add_u32_e32 v2, s44, v0
	s_mul_i32 s6, s49, s61
	s_mul_hi_u32 s7, s49, s61
	s_add_u32 s36, s42, s6
	s_addc_u32 s37, s43, s7
	s_mul_i32 s6, s48, s60
	s_mul_hi_u32 s7, s48, s60
	s_add_u32 s36, s36, s6
	s_addc_u32 s37, s37, s7
	v_bfe_u32 v23, v20, 0, 7
	v_mov_b32_e32 v24, 0
	s_sub_u32 s7, s46, 1
	v_mul_lo_u32 v5, v23, s60
	s_mul_i32 s6, s7, s60
	v_add_u32_e32 v0, v5, v24
	v_add_u32_e32 v5, s6, v24
	v_cmp_lt_u32_e64 s[24:25], v23, 32
	v_min_u32_e32 v15, v0, v5
	s_mul_i32 s6, s49, s27
	s_mul_hi_u32 s7, s49, s27
	s_add_u32 s40, s62, s6
	s_addc_u32 s41, s63, s7
	s_mul_i32 s6, s47, 1
	s_mul_hi_u32 s7, s47, 1
	s_add_u32 s40, s40, s6
	s_addc_u32 s41, s41, s7
	v_bfe_u32 v0, v20, 0, 2
	v_mul_u32_u24_e32 v21, 4, v0
	v_bfe_u32 v22, v20, 2, 5
	s_sub_u32 s6, s5, 1
	s_and_b32 s6, s6, -4
	v_mul_lo_u32 v6, v22, s26
	v_add_u32_e32 v0, v21, v6
	v_add_u32_e32 v5, s6, v6
	v_cmp_lt_u32_e64 s[6:7], v22, 4
	v_min_u32_e32 v16, v0, v5
	s_lshr_b32 s30, s56, 1
	s_mul_i32 s34, s30, 1
	s_mul_hi_u32 s35, s30, 1
	s_add_u32 s30, s28, s34
	s_addc_u32 s31, s29, s35
	v_min_u32_e32 v0, v3, v4
	global_load_dwordx4 v[8:11], v0, s[30:31]
	s_mul_i32 s38, s56, s20
	s_mul_hi_u32 s39, s56, s20
	s_add_u32 s34, s32, s38
	s_addc_u32 s35, s33, s39
	v_min_u32_e32 v0, v1, v2
	global_load_dwordx4 v[4:7], v0, s[34:35]
	s_lshr_b32 s38, s56, 5
	s_mul_i32 s42, s38, 1
	s_mul_hi_u32 s43, s38, 1
	s_add_u32 s38, s36, s42
	s_addc_u32 s39, s37, s43
	s_mov_b64 exec, s[24:25]
	global_load_dword v14, v15, s[38:39]
	s_mov_b64 exec, -1
	s_lshr_b32 s42, s56, 5
	s_mul_i32 s52, s42, s26
	s_mul_hi_u32 s53, s42, s26
	s_add_u32 s42, s40, s52
	s_addc_u32 s43, s41, s53
	s_mov_b64 exec, s[6:7]
	global_load_dword v13, v16, s[42:43]
	s_mov_b64 exec, -1
	s_sub_u32 s51, s54, s56
	s_add_u32 s56, s56, 0x80
	s_cmp_lt_u32 0x80, s51
	s_cselect_b32 s56, s56, 0
.L0_3:
	v_mov_b32_e32 v0, 0
	v_mov_b32_e32 v1, 0
	v_mov_b32_e32 v2, 0
	v_mov_b32_e32 v3, 0
	s_cmp_eq_u32 s55, 0
	s_cbranch_scc1 .L0_4
	v_lshlrev_b32_e32 v12, 3, v26
	v_and_b32_e32 v18, 48, v12
	v_xor_b32_e32 v12, v18, v17
	v_mad_u32_u24 v19, v26, 64, v12
	v_bfe_u32 v18, v20, 6, 1
	v_mul_u32_u24_e32 v12, 16, v18
	v_bfe_u32 v25, v20, 0, 4
	v_add_u32_e32 v18, v25, v12
	v_bfe_u32 v25, v20, 4, 2
	v_mul_u32_u24_e32 v12, 16, v25
	v_lshlrev_b32_e32 v25, 3, v26
	v_and_b32_e32 v29, 48, v25
	v_xor_b32_e32 v25, v29, v17
	v_min_u32_e32 v17, s45, v26
	v_mul_lo_u32 v26, v17, s14
	v_add_u32_e32 v17, v25, v26
	v_readfirstlane_b32 s53, v20
	s_lshl_b32 s53, s53, 4
	v_lshlrev_b32_e32 v25, 3, v18
	v_and_b32_e32 v26, 48, v25
	v_xor_b32_e32 v25, v26, v12
	v_mad_u32_u24 v12, v18, 64, v25
	v_mad_u32_u24 v18, v27, 16, v28
	v_bfe_u32 v26, v20, 0, 1
	v_mul_u32_u24_e32 v25, 8, v26
	v_bfe_u32 v26, v20, 4, 2
	v_mul_u32_u24_e32 v29, 16, v26
	v_bfe_u32 v30, v20, 1, 3
	v_add_u32_e32 v26, v30, v29
	v_min_u32_e32 v29, s44, v28
	v_mul_lo_u32 v28, v27, s20
	v_add_u32_e32 v27, v28, v29
	v_readfirstlane_b32 s52, v20
	s_lshl_b32 s52, s52, 4
	v_mad_u32_u24 v28, v26, 16, v25
	v_mad_u32_u24 v25, v24, 32, v23
	v_bfe_u32 v23, v20, 6, 1
	v_mul_u32_u24_e32 v24, 16, v23
	v_bfe_u32 v23, v20, 0, 4
	v_add_u32_e32 v26, v23, v24
	v_bfe_u32 v23, v20, 4, 2
	v_mad_u32_u24 v24, v23, 32, v26
	v_mad_u32_u24 v23, v22, 16, v21
	v_bfe_u32 v21, v20, 0, 4
	v_bfe_u32 v22, v20, 4, 2
	v_mad_u32_u24 v20, v22, 16, v21
	s_mov_b32 s51, 0x10c0
	s_waitcnt vmcnt(3)
	ds_write_b128 v19, v[8:11]
	s_waitcnt vmcnt(2)
	ds_write_b128 v18, v[4:7] offset:2048
	s_mov_b64 exec, s[24:25]
	s_waitcnt vmcnt(1)
	ds_write_b8 v25, v14 offset:4096
	s_mov_b64 exec, -1
	s_mov_b64 exec, s[24:25]
	v_lshrrev_b32_e32 v4, 8, v14
	ds_write_b8 v25, v4 offset:4128
	s_mov_b64 exec, -1
	s_mov_b64 exec, s[24:25]
	ds_write_b8_d16_hi v25, v14 offset:4160
	s_mov_b64 exec, -1
	s_mov_b64 exec, s[24:25]
	v_lshrrev_b32_e32 v4, 24, v14
	ds_write_b8 v25, v4 offset:4192
	s_mov_b64 exec, -1
	s_mov_b64 exec, s[6:7]
	s_waitcnt vmcnt(0)
	ds_write_b32 v23, v13 offset:4224
	s_mov_b64 exec, -1
	s_add_u32 s53, s53, s51
	s_add_u32 s52, s52, s51
	v_add_u32_e32 v25, s51, v25
	v_add_u32_e32 v23, s51, v23
	s_cmp_eq_u32 s55, 1
	s_cbranch_scc1 .L0_5
	s_lshr_b32 s57, s56, 5
	s_mul_i32 s44, s57, 1
	s_mul_hi_u32 s45, s57, 1
	s_add_u32 s38, s36, s44
	s_addc_u32 s39, s37, s45
	s_mov_b64 exec, s[24:25]
	global_load_dword v14, v15, s[38:39]
	s_mov_b64 exec, -1
	s_lshr_b32 s44, s56, 5
	s_mul_i32 s58, s44, s26
	s_mul_hi_u32 s59, s44, s26
	s_add_u32 s42, s40, s58
	s_addc_u32 s43, s41, s59
	s_mov_b64 exec, s[6:7]
	global_load_dword v13, v16, s[42:43]
	s_mov_b64 exec, -1
.L0_5:
	s_waitcnt lgkmcnt(0)
	s_barrier
	s_cmp_eq_u32 s55, 1
	s_cbranch_scc1 .L0_6
	s_lshr_b32 s44, s56, 1
	s_mul_i32 s58, s44, 1
	s_mul_hi_u32 s59, s44, 1
	s_add_u32 s30, s28, s58
	s_addc_u32 s31, s29, s59
	s_add_u32 m0, s53, 0
	s_nop 0
	global_load_lds_dwordx4 v17, s[30:31]
	s_mul_i32 s44, s56, s20
	s_mul_hi_u32 s45, s56, s20
	s_add_u32 s34, s32, s44
	s_addc_u32 s35, s33, s45
	s_add_u32 m0, s52, 0x800
	s_nop 0
	global_load_lds_dwordx4 v27, s[34:35]
.L0_6:
	ds_read_u8 v4, v20 offset:4224
	ds_read_u8 v5, v24 offset:4096
	ds_read_b64_tr_b8 v[30:31], v28 offset:2048
	ds_read_b64_tr_b8 v[32:33], v28 offset:2176
	ds_read_b64_tr_b8 v[34:35], v28 offset:3072
	ds_read_b64_tr_b8 v[36:37], v28 offset:3200
	ds_read_b128 v[6:9], v12
	s_cmp_eq_u32 s55, 1
	s_cbranch_scc1 .L0_7
	s_cmp_eq_u32 s55, 2
	s_cbranch_scc1 .L0_8
.L0_9:
	s_sub_u32 s44, s54, s56
	s_add_u32 s56, s56, 0x80
	s_cmp_lt_u32 0x80, s44
	s_cselect_b32 s56, s56, 0
	s_lshr_b32 s44, s56, 1
	s_mul_i32 s58, s44, 1
	s_mul_hi_u32 s59, s44, 1
	s_add_u32 s30, s28, s58
	s_addc_u32 s31, s29, s59
	s_mul_i32 s44, s56, s20
	s_mul_hi_u32 s45, s56, s20
	s_add_u32 s34, s32, s44
	s_addc_u32 s35, s33, s45
	s_lshr_b32 s44, s56, 5
	s_mul_i32 s58, s44, 1
	s_mul_hi_u32 s59, s44, 1
	s_add_u32 s38, s36, s58
	s_addc_u32 s39, s37, s59
	s_lshr_b32 s44, s56, 5
	s_mul_i32 s58, s44, s26
	s_mul_hi_u32 s59, s44, s26
	s_add_u32 s42, s40, s58
	s_addc_u32 s43, s41, s59
	s_mov_b64 exec, s[24:25]
	s_waitcnt vmcnt(1)
	ds_write_b8 v25, v14 offset:4096
	s_mov_b64 exec, -1
	s_mov_b64 exec, s[24:25]
	v_lshrrev_b32_e32 v10, 8, v14
	ds_write_b8 v25, v10 offset:4128
	s_mov_b64 exec, -1
	s_mov_b64 exec, s[24:25]
	ds_write_b8_d16_hi v25, v14 offset:4160
	s_mov_b64 exec, -1
	s_mov_b64 exec, s[24:25]
	v_lshrrev_b32_e32 v10, 24, v14
	ds_write_b8 v25, v10 offset:4192
	s_mov_b64 exec, -1
	s_mov_b64 exec, s[6:7]
	s_waitcnt vmcnt(0)
	ds_write_b32 v23, v13 offset:4224
	s_mov_b64 exec, -1
	s_mov_b64 exec, s[24:25]
	global_load_dword v14, v15, s[38:39]
	s_mov_b64 exec, -1
	s_mov_b64 exec, s[6:7]
	global_load_dword v13, v16, s[42:43]
	s_mov_b64 exec, -1
	s_waitcnt lgkmcnt(5)
	v_mfma_scale_f32_16x16x128_f8f6f4 v[0:3], v[30:37], v[6:9], v[0:3], v4, v5 op_sel_hi:[0,0,0] blgp:4
	v_add_u32_e32 v12, s51, v12
	v_add_u32_e32 v28, s51, v28
	v_add_u32_e32 v24, s51, v24
	v_add_u32_e32 v20, s51, v20
	s_sub_u32 s51, 0, s51
	s_add_u32 s53, s53, s51
	s_add_u32 s52, s52, s51
	v_add_u32_e32 v25, s51, v25
	v_add_u32_e32 v23, s51, v23
	s_waitcnt lgkmcnt(0)
	s_barrier
	ds_read_u8 v4, v20 offset:4224
	ds_read_u8 v5, v24 offset:4096
	ds_read_b64_tr_b8 v[30:31], v28 offset:2048
	ds_read_b64_tr_b8 v[32:33], v28 offset:2176
	ds_read_b64_tr_b8 v[34:35], v28 offset:3072
	ds_read_b64_tr_b8 v[36:37], v28 offset:3200
	ds_read_b128 v[6:9], v12
	s_add_u32 m0, s53, 0
	s_nop 0
	global_load_lds_dwordx4 v17, s[30:31]
	s_add_u32 m0, s52, 0x800
	s_nop 0
	global_load_lds_dwordx4 v27, s[34:35]
	s_sub_u32 s55, s55, 1
	s_cmp_lg_u32 s55, 2
	s_cbranch_scc1 .L0_9
.L0_8:
	s_mov_b64 exec, s[24:25]
	s_waitcnt vmcnt(1)
	ds_write_b8 v25, v14 offset:4096
	s_mov_b64 exec, -1
	s_mov_b64 exec, s[24:25]
	v_lshrrev_b32_e32 v10, 8, v14
	ds_write_b8 v25, v10 offset:4128
	s_mov_b64 exec, -1
	s_mov_b64 exec, s[24:25]
	ds_write_b8_d16_hi v25, v14 offset:4160
	s_mov_b64 exec, -1
	s_mov_b64 exec, s[24:25]
	v_lshrrev_b32_e32 v10, 24, v14
	ds_write_b8 v25, v10 offset:4192
	s_mov_b64 exec, -1
	s_mov_b64 exec, s[6:7]
	s_waitcnt vmcnt(0)
	ds_write_b32 v23, v13 offset:4224
	s_mov_b64 exec, -1
	s_waitcnt lgkmcnt(5)
	v_mfma_scale_f32_16x16x128_f8f6f4 v[0:3], v[30:37], v[6:9], v[0:3], v4, v5 op_sel_hi:[0,0,0] blgp:4
	v_add_u32_e32 v12, s51, v12
	v_add_u32_e32 v28, s51, v28
	v_add_u32_e32 v24, s51, v24
	v_add_u32_e32 v20, s51, v20
	s_sub_u32 s51, 0, s51
	s_add_u32 s53, s53, s51
	s_add_u32 s52, s52, s51
	v_add_u32_e32 v25, s51, v25
	v_add_u32_e32 v23, s51, v23
	s_waitcnt lgkmcnt(0)
	s_barrier
	ds_read_u8 v4, v20 offset:4224
	ds_read_u8 v5, v24 offset:4096
	ds_read_b64_tr_b8 v[30:31], v28 offset:2048
	ds_read_b64_tr_b8 v[32:33], v28 offset:2176
	ds_read_b64_tr_b8 v[34:35], v28 offset:3072
	ds_read_b64_tr_b8 v[36:37], v28 offset:3200
	ds_read_b128 v[6:9], v12
.L0_7:
	s_waitcnt lgkmcnt(0)
	v_mfma_scale_f32_16x16x128_f8f6f4 v[0:3], v[30:37], v[6:9], v[0:3], v4, v5 op_sel_hi:[0,0,0] blgp:4
.L0_4:
	s_waitcnt vmcnt(2)
	v_mbcnt_lo_u32_b32 v4, -1, s50
	v_mbcnt_hi_u32_b32 v4, -1, v4
	v_bfe_u32 v5, v4, 6, 1
	v_mul_u32_u24_e32 v6, 16, v5
	v_bfe_u32 v5, v4, 0, 4
	v_add_u32_e32 v7, v5, v6
	v_bfe_u32 v5, v4, 4, 2
	v_mul_u32_u24_e32 v4, 4, v5
	s_sub_u32 s6, s22, 1
	s_mov_b32 s6, -1
	s_sub_u32 s6, s23, 1
	s_mov_b32 s6, -1
	s_mov_b32 s6, 0
	s_and_b32 s7, s9, 0x7fffffff
	s_or_b32 s6, s6, s7
	s_cmp_eq_u32 s6, 0
	s_cbranch_scc1 .L0_10
	s_mul_i32 s20, s49, s13
	s_mul_hi_u32 s21, s49, s13
	s_lshl_b64 s[22:23], s[20:21], 2
	s_add_u32 s20, s18, s22
	s_addc_u32 s21, s19, s23
.L0_10:
	s_mul_i32 s22, s49, s11
	s_mul_hi_u32 s23, s49, s11
	s_lshl_b64 s[24:25], s[22:23], 2
	s_add_u32 s22, s16, s24
	s_addc_u32 s23, s17, s25
	s_mov_b32 s7, 0
.L0_12:
	s_mov_b32 s16, 0
	s_mov_b32 s17, 0
	v_mov_b32_e32 v8, v0
	v_mov_b32_e32 v9, v1
	v_mov_b32_e32 v10, v2
	v_mov_b32_e32 v11, v3
.L0_13:
	s_add_u32 s18, s48, s16
	s_add_u32 s19, s47, s17
	s_sub_u32 s24, s46, s16
	s_sub_u32 s16, s5, s17
	v_add_u32_e32 v0, s18, v7
	v_add_u32_e32 v1, s19, v4
	v_sub_u32_e32 v2, s24, v7
	v_sub_u32_e32 v3, s16, v4
	s_cmp_eq_u32 s6, 0
	s_cbranch_scc1 .L0_15
	v_mov_b32_e32 v4, s12
	v_mad_u64_u32_e64 v[6:7], vcc, v0, 1, 0
	s_waitcnt vmcnt(0)
	v_mad_u64_u32_e64 v[12:13], vcc, v1, v4, v[6:7]
	v_lshlrev_b64 v[6:7], 2, v[12:13]
	v_add_co_u32_e64 v12, vcc, s20, v6
	v_mov_b32_e32 v5, s21
	s_nop 0
	v_addc_co_u32_e64 v13, vcc, v5, v7, vcc
	v_cmp_lt_i32_e32 vcc, 0, v3
	s_nop 1
	v_cndmask_b32_e32 v5, 0, v2, vcc
	v_cmp_lt_i32_e32 vcc, 0, v5
	s_mov_b64 exec, vcc
	global_load_dword v5, v[12:13], off
	s_mov_b64 exec, -1
	v_mad_u64_u32_e64 v[6:7], vcc, v4, 4, v[12:13]
	v_cmp_lt_i32_e32 vcc, 1, v3
	s_nop 1
	v_cndmask_b32_e32 v14, 0, v2, vcc
	v_cmp_lt_i32_e32 vcc, 0, v14
	s_mov_b64 exec, vcc
	global_load_dword v14, v[6:7], off
	s_mov_b64 exec, -1
	v_mad_u64_u32_e64 v[6:7], vcc, v4, 8, v[12:13]
	v_cmp_lt_i32_e32 vcc, 2, v3
	s_nop 1
	v_cndmask_b32_e32 v15, 0, v2, vcc
	v_cmp_lt_i32_e32 vcc, 0, v15
	s_mov_b64 exec, vcc
	global_load_dword v15, v[6:7], off
	s_mov_b64 exec, -1
	v_mad_u64_u32_e64 v[6:7], vcc, v4, 12, v[12:13]
	v_cmp_lt_i32_e32 vcc, 3, v3
	s_nop 1
	v_cndmask_b32_e32 v4, 0, v2, vcc
	v_cmp_lt_i32_e32 vcc, 0, v4
	s_mov_b64 exec, vcc
	global_load_dword v4, v[6:7], off
	s_mov_b64 exec, -1
.L0_15:
	v_mul_f32_e32 v8, s8, v8
	v_mul_f32_e32 v9, s8, v9
	v_mul_f32_e32 v10, s8, v10
	v_mul_f32_e32 v11, s8, v11
	s_cmp_eq_u32 s6, 0
	s_cbranch_scc1 .L0_16
	s_waitcnt vmcnt(3)
	v_fmac_f32_e32 v8, s9, v5
	s_waitcnt vmcnt(1)
	v_fmac_f32_e32 v9, s9, v14
	v_fmac_f32_e32 v10, s9, v15
	s_waitcnt vmcnt(0)
	v_fmac_f32_e32 v11, s9, v4
.L0_16:
	s_waitcnt vmcnt(0)
	v_mov_b32_e32 v4, s10
	v_mad_u64_u32_e64 v[6:7], vcc, v0, 1, 0
	v_mad_u64_u32_e64 v[12:13], vcc, v1, v4, v[6:7]
	v_lshlrev_b64 v[0:1], 2, v[12:13]
	v_add_co_u32_e64 v6, vcc, s22, v0
	v_mov_b32_e32 v5, s23
	s_nop 0
	v_addc_co_u32_e64 v7, vcc, v5, v1, vcc
	v_cmp_lt_i32_e32 vcc, 0, v3
	s_nop 1
	v_cndmask_b32_e32 v0, 0, v2, vcc
	v_cmp_lt_i32_e32 vcc, 0, v0
	s_mov_b64 exec, vcc
	global_store_dword v[6:7], v8, off
	s_mov_b64 exec, -1
	v_mad_u64_u32_e64 v[0:1], vcc, v4, 4, v[6:7]
	v_cmp_lt_i32_e32 vcc, 1, v3
	s_nop 1
	v_cndmask_b32_e32 v5, 0, v2, vcc
	v_cmp_lt_i32_e32 vcc, 0, v5
	s_mov_b64 exec, vcc
	global_store_dword v[0:1], v9, off
	s_mov_b64 exec, -1
	v_mad_u64_u32_e64 v[0:1], vcc, v4, 8, v[6:7]
	v_cmp_lt_i32_e32 vcc, 2, v3
	s_nop 1
	v_cndmask_b32_e32 v5, 0, v2, vcc
	v_cmp_lt_i32_e32 vcc, 0, v5
	s_mov_b64 exec, vcc
	global_store_dword v[0:1], v10, off
	s_mov_b64 exec, -1
	v_mad_u64_u32_e64 v[0:1], vcc, v4, 12, v[6:7]
	v_cmp_lt_i32_e32 vcc, 3, v3
	s_nop 1
	v_cndmask_b32_e32 v3, 0, v2, vcc
	v_cmp_lt_i32_e32 vcc, 0, v3
	s_mov_b64 exec, vcc
	global_store_dword v[0:1], v11, off
	s_mov_b64 exec, -1
.L0_14:
	s_add_u32 s7, s7, 1
.L0_11:
	s_endpgm
.size kernel, .-kernel
.rodata
.p2align 6
.amdhsa_kernel kernel
	.amdhsa_group_segment_fixed_size 8576
	.amdhsa_kernarg_size 168
	.amdhsa_user_sgpr_dispatch_ptr 0
	.amdhsa_user_sgpr_kernarg_segment_ptr 1
	.amdhsa_system_sgpr_workgroup_id_y 1
	.amdhsa_system_sgpr_workgroup_id_z 1
	.amdhsa_next_free_vgpr 38
	.amdhsa_next_free_sgpr 64
	.amdhsa_float_denorm_mode_32 3
	.amdhsa_accum_offset 40
.end_amdhsa_kernel
.text
.p2alignl 8, 0xbf800000
.fill 256, 4, 0xbf800000
.amdgpu_metadata
---
amdhsa.version: [1, 1]
amdhsa.target: 'amdgcn-amd-amdhsa--gfx950'
amdhsa.kernels:
- .name: 'kernel'
  .symbol: 'kernel.kd'
  .kernarg_segment_size: 168
  .kernarg_segment_align: 8
  .group_segment_fixed_size: 8576
  .private_segment_fixed_size: 0
  .wavefront_size: 64
  .sgpr_count: 64
  .vgpr_count: 38
  .max_flat_workgroup_size: 128
  .args:
  - {.offset: 0, .size: 8, .value_kind: by_value}
  - {.offset: 8, .size: 8, .value_kind: by_value}
  - {.offset: 16, .size: 8, .value_kind: global_buffer, .address_space: global}
  - {.offset: 24, .size: 8, .value_kind: global_buffer, .address_space: global}
  - {.offset: 32, .size: 8, .value_kind: global_buffer, .address_space: global}
  - {.offset: 40, .size: 8, .value_kind: global_buffer, .address_space: global}
  - {.offset: 48, .size: 4, .value_kind: by_value}
  - {.offset: 52, .size: 4, .value_kind: by_value}
  - {.offset: 56, .size: 4, .value_kind: by_value}
  - {.offset: 60, .size: 4, .value_kind: by_value}
  - {.offset: 64, .size: 4, .value_kind: by_value}
  - {.offset: 68, .size: 4, .value_kind: by_value}
  - {.offset: 72, .size: 4, .value_kind: by_value}
  - {.offset: 76, .size: 4, .value_kind: by_value}
  - {.offset: 80, .size: 4, .value_kind: by_value}
  - {.offset: 84, .size: 4, .value_kind: by_value}
  - {.offset: 88, .size: 4, .value_kind: by_value}
  - {.offset: 92, .size: 4, .value_kind: by_value}
  - {.offset: 96, .size: 4, .value_kind: by_value}
  - {.offset: 100, .size: 4, .value_kind: by_value}
  - {.offset: 104, .size: 4, .value_kind: by_value}
  - {.offset: 108, .size: 4, .value_kind: by_value}
  - {.offset: 112, .size: 4, .value_kind: by_value}
  - {.offset: 116, .size: 4, .value_kind: by_value}
  - {.offset: 120, .size: 4, .value_kind: by_value}
  - {.offset: 124, .size: 4, .value_kind: by_value}
  - {.offset: 128, .size: 4, .value_kind: by_value}
  - {.offset: 132, .size: 4, .value_kind: by_value}
  - {.offset: 136, .size: 8, .value_kind: by_value}
  - {.offset: 144, .size: 4, .value_kind: by_value}
  - {.offset: 148, .size: 4, .value_kind: by_value}
  - {.offset: 152, .size: 8, .value_kind: by_value}
  - {.offset: 160, .size: 4, .value_kind: by_value}
  - {.offset: 164, .size: 4, .value_kind: by_value}
...
.end_amdgpu_metadata
