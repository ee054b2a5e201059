.amdgcn_target "amdgcn-amd-amdhsa--gfx950"
.amdhsa_code_object_version 4
.text
.protected kernel
.globl kernel
.p2align 8
.type kernel,@function
kernel:
	v_mov_b32_e32 v22, v0
	s_mov_b32 s5, s2
	s_mov_b32 s6, 0
	s_mov_b32 s7, 0
.L0_0:
	s_load_dwordx4 s[16:19], s[0:1], 0x10
	s_load_dwordx4 s[24:27], s[0:1], 0x20
	s_load_dwordx4 s[8:11], s[0:1], 0x30
	s_load_dwordx4 s[20:23], s[0:1], 0x40
	s_load_dwordx4 s[28:31], s[0:1], 0x50
	s_load_dwordx4 s[32:35], s[0:1], 0x60
	s_load_dwordx4 s[12:15], s[0:1], 0x70
	s_mov_b32 s36, 0
	s_waitcnt lgkmcnt(0)
	s_and_b32 s37, s8, 0x7fffffff
	s_or_b32 s36, s36, s37
	s_cmp_eq_u32 s36, 0
	s_cselect_b32 s28, 0, s28
	s_cmp_eq_u32 s28, 0
	s_cselect_b32 s8, 0, s8
	s_mov_b32 s43, 0
	s_mov_b32 s41, 0
	s_mov_b32 s39, 0
	s_mov_b32 s38, 0
	s_mov_b32 s37, 0
	s_mov_b32 s40, 0
	s_mov_b32 s42, s28
	s_mov_b32 s36, 1
	s_cmp_eq_u32 s12, 0
	s_cbranch_scc1 .L0_2
	v_mov_b32_e32 v0, s5
	v_cvt_f32_u32_e32 v1, s12
	v_rcp_iflag_f32_e32 v1, v1
	s_nop 0
	v_mul_f32_e32 v1, 0x4f7ffffe, v1
	v_cvt_u32_f32_e32 v1, v1
	s_sub_u32 s44, 0, s12
	v_mul_lo_u32 v2, s44, v1
	v_mul_hi_u32 v2, v1, v2
	v_add_u32_e32 v1, v1, v2
	v_mul_hi_u32 v2, v0, v1
	v_mul_lo_u32 v1, v2, s12
	v_sub_u32_e32 v1, v0, v1
	v_add_u32_e32 v4, 1, v2
	v_add_u32_e32 v3, s44, v1
	v_cmp_le_u32_e32 vcc, s12, v1
	s_nop 1
	v_cndmask_b32_e32 v0, v2, v4, vcc
	v_cndmask_b32_e32 v2, v1, v3, vcc
	v_add_u32_e32 v4, 1, v0
	v_add_u32_e32 v3, s44, v2
	v_cmp_le_u32_e32 vcc, s12, v2
	s_nop 1
	v_cndmask_b32_e32 v1, v0, v4, vcc
	v_cndmask_b32_e32 v0, v2, v3, vcc
	v_readfirstlane_b32 s44, v1
	v_readfirstlane_b32 s45, v0
	s_add_u32 s43, s33, s44
	s_mov_b32 s42, 0
	s_mov_b32 s40, s45
	s_mov_b32 s36, s12
	s_mul_i32 s45, s44, s34
	v_mov_b32_e32 v0, s45
	v_cvt_f32_u32_e32 v1, s35
	v_rcp_iflag_f32_e32 v1, v1
	s_nop 0
	v_mul_f32_e32 v1, 0x4f7ffffe, v1
	v_cvt_u32_f32_e32 v1, v1
	s_sub_u32 s45, 0, s35
	v_mul_lo_u32 v2, s45, v1
	v_mul_hi_u32 v2, v1, v2
	v_add_u32_e32 v1, v1, v2
	v_mul_hi_u32 v2, v0, v1
	v_mul_lo_u32 v1, v2, s35
	v_sub_u32_e32 v1, v0, v1
	v_add_u32_e32 v4, 1, v2
	v_add_u32_e32 v3, s45, v1
	v_cmp_le_u32_e32 vcc, s35, v1
	s_nop 1
	v_cndmask_b32_e32 v0, v2, v4, vcc
	v_cndmask_b32_e32 v2, v1, v3, vcc
	v_add_u32_e32 v4, 1, v0
	v_add_u32_e32 v3, s45, v2
	v_cmp_le_u32_e32 vcc, s35, v2
	s_nop 1
	v_cndmask_b32_e32 v1, v0, v4, vcc
	v_cndmask_b32_e32 v0, v2, v3, vcc
	v_readfirstlane_b32 s46, v1
	v_readfirstlane_b32 s45, v0
	s_add_u32 s38, s46, s44
	s_add_u32 s44, s45, s34
	s_sub_u32 s44, s44, 1
	v_mov_b32_e32 v0, s44
	v_cvt_f32_u32_e32 v1, s35
	v_rcp_iflag_f32_e32 v1, v1
	s_nop 0
	v_mul_f32_e32 v1, 0x4f7ffffe, v1
	v_cvt_u32_f32_e32 v1, v1
	s_sub_u32 s44, 0, s35
	v_mul_lo_u32 v2, s44, v1
	v_mul_hi_u32 v2, v1, v2
	v_add_u32_e32 v1, v1, v2
	v_mul_hi_u32 v2, v0, v1
	v_mul_lo_u32 v1, v2, s35
	v_sub_u32_e32 v1, v0, v1
	v_add_u32_e32 v4, 1, v2
	v_add_u32_e32 v3, s44, v1
	v_cmp_le_u32_e32 vcc, s35, v1
	s_nop 1
	v_cndmask_b32_e32 v0, v2, v4, vcc
	v_cndmask_b32_e32 v2, v1, v3, vcc
	v_add_u32_e32 v4, 1, v0
	v_add_u32_e32 v3, s44, v2
	v_cmp_le_u32_e32 vcc, s35, v2
	s_nop 1
	v_cndmask_b32_e32 v1, v0, v4, vcc
	v_cndmask_b32_e32 v0, v2, v3, vcc
	v_readfirstlane_b32 s44, v1
	v_readfirstlane_b32 s45, v0
	s_add_u32 s37, s44, 1
	s_branch .L0_1
.L0_2:
	s_cmp_lt_u32 s5, s33
	s_cbranch_scc1 .L0_4
	s_sub_u32 s46, s5, s33
	s_sub_u32 s48, s32, s33
	s_lshr_b32 s44, s46, 3
	s_and_b32 s45, s46, 7
	s_lshr_b32 s47, s48, 3
	s_and_b32 s46, s48, 7
	s_mul_i32 s48, s45, s47
	s_min_u32 s47, s45, s46
	s_add_u32 s48, s48, s47
	s_add_u32 s45, s48, s44
	s_mul_i32 s44, s45, s35
	s_add_u32 s44, s44, s6
	v_mov_b32_e32 v0, s44
	v_cvt_f32_u32_e32 v1, s34
	v_rcp_iflag_f32_e32 v1, v1
	s_nop 0
	v_mul_f32_e32 v1, 0x4f7ffffe, v1
	v_cvt_u32_f32_e32 v1, v1
	s_sub_u32 s44, 0, s34
	v_mul_lo_u32 v2, s44, v1
	v_mul_hi_u32 v2, v1, v2
	v_add_u32_e32 v1, v1, v2
	v_mul_hi_u32 v2, v0, v1
	v_mul_lo_u32 v1, v2, s34
	v_sub_u32_e32 v1, v0, v1
	v_add_u32_e32 v4, 1, v2
	v_add_u32_e32 v3, s44, v1
	v_cmp_le_u32_e32 vcc, s34, v1
	s_nop 1
	v_cndmask_b32_e32 v0, v2, v4, vcc
	v_cndmask_b32_e32 v2, v1, v3, vcc
	v_add_u32_e32 v4, 1, v0
	v_add_u32_e32 v3, s44, v2
	v_cmp_le_u32_e32 vcc, s34, v2
	s_nop 1
	v_cndmask_b32_e32 v1, v0, v4, vcc
	v_cndmask_b32_e32 v0, v2, v3, vcc
	v_readfirstlane_b32 s44, v1
	v_readfirstlane_b32 s46, v0
	s_add_u32 s43, s33, s44
	s_add_u32 s38, s45, s44
	s_mov_b32 s39, 1
	s_sub_u32 s7, s35, s6
	s_sub_u32 s44, s34, s46
	s_min_u32 s44, s44, s7
	s_add_u32 s6, s6, s44
	s_sub_u32 s7, s7, s44
	s_add_u32 s45, s43, 1
	s_mul_i32 s47, s29, s30
	s_cmp_eq_u32 s45, s47
	s_cselect_b32 s7, 0, s7
	s_mul_i32 s41, s46, 4
	s_min_u32 s41, s41, s28
	s_mul_i32 s45, s44, 4
	s_sub_u32 s44, s28, s41
	s_min_u32 s42, s45, s44
	s_branch .L0_3
.L0_4:
	s_lshr_b32 s44, s5, 3
	s_and_b32 s45, s5, 7
	s_lshr_b32 s46, s33, 3
	s_and_b32 s47, s33, 7
	s_mul_i32 s32, s45, s46
	s_min_u32 s33, s45, s47
	s_add_u32 s32, s32, s33
	s_add_u32 s33, s32, s44
	s_mov_b32 s43, s33
.L0_3:
.L0_1:
	v_mov_b32_e32 v0, s43
	v_cvt_f32_u32_e32 v1, s29
	v_rcp_iflag_f32_e32 v1, v1
	s_nop 0
	v_mul_f32_e32 v1, 0x4f7ffffe, v1
	v_cvt_u32_f32_e32 v1, v1
	s_sub_u32 s32, 0, s29
	v_mul_lo_u32 v2, s32, v1
	v_mul_hi_u32 v2, v1, v2
	v_add_u32_e32 v1, v1, v2
	v_mul_hi_u32 v2, v0, v1
	v_mul_lo_u32 v1, v2, s29
	v_sub_u32_e32 v1, v0, v1
	v_add_u32_e32 v4, 1, v2
	v_add_u32_e32 v3, s32, v1
	v_cmp_le_u32_e32 vcc, s29, v1
	s_nop 1
	v_cndmask_b32_e32 v0, v2, v4, vcc
	v_cndmask_b32_e32 v2, v1, v3, vcc
	v_add_u32_e32 v4, 1, v0
	v_add_u32_e32 v3, s32, v2
	v_cmp_le_u32_e32 vcc, s29, v2
	s_nop 1
	v_cndmask_b32_e32 v1, v0, v4, vcc
	v_cndmask_b32_e32 v0, v2, v3, vcc
	v_readfirstlane_b32 s32, v1
	v_readfirstlane_b32 s33, v0
	s_mov_b32 s34, 0
	s_cmp_lt_u32 s32, s30
	s_cbranch_scc1 .L0_5
	v_mov_b32_e32 v0, s32
	v_cvt_f32_u32_e32 v1, s30
	v_rcp_iflag_f32_e32 v1, v1
	s_nop 0
	v_mul_f32_e32 v1, 0x4f7ffffe, v1
	v_cvt_u32_f32_e32 v1, v1
	s_sub_u32 s35, 0, s30
	v_mul_lo_u32 v2, s35, v1
	v_mul_hi_u32 v2, v1, v2
	v_add_u32_e32 v1, v1, v2
	v_mul_hi_u32 v2, v0, v1
	v_mul_lo_u32 v1, v2, s30
	v_sub_u32_e32 v1, v0, v1
	v_add_u32_e32 v4, 1, v2
	v_add_u32_e32 v3, s35, v1
	v_cmp_le_u32_e32 vcc, s30, v1
	s_nop 1
	v_cndmask_b32_e32 v0, v2, v4, vcc
	v_cndmask_b32_e32 v2, v1, v3, vcc
	v_add_u32_e32 v4, 1, v0
	v_add_u32_e32 v3, s35, v2
	v_cmp_le_u32_e32 vcc, s30, v2
	s_nop 1
	v_cndmask_b32_e32 v1, v0, v4, vcc
	v_cndmask_b32_e32 v0, v2, v3, vcc
	v_readfirstlane_b32 s28, v1
	v_readfirstlane_b32 s29, v0
	s_mov_b32 s34, s28
	s_mov_b32 s32, s29
.L0_5:
	s_mul_i32 s28, s33, 16
	s_mul_i32 s29, s32, 16
	s_sub_u32 s30, s22, s28
	s_min_u32 s31, s30, 16
	s_sub_u32 s30, s23, s29
	s_min_u32 s32, s30, 16
	s_lshr_b32 s30, s42, 2
	s_and_b32 s33, s42, 3
	s_mul_i32 s33, s30, 4
	s_cmp_lt_u32 0, 0
	s_addc_u32 s34, s30, 0
	s_add_u32 s30, 0, 0
	s_sub_u32 s35, s42, s33
	s_cmp_lg_u32 s35, 0
	s_addc_u32 s34, s34, 0
	s_cmp_eq_u32 s34, 0
	s_cbranch_scc1 .L0_6
	s_mov_b32 s42, s24
	s_mov_b32 s43, s25
	s_mul_i32 s44, s28, 4
	s_mul_hi_u32 s45, s28, 4
	s_add_u32 s42, s42, s44
	s_addc_u32 s43, s43, s45
	s_mul_i32 s44, s41, s20
	s_mul_hi_u32 s45, s41, s20
	s_lshl_b64 s[46:47], s[44:45], 2
	s_add_u32 s42, s42, s46
	s_addc_u32 s43, s43, s47
	v_bfe_u32 v4, v22, 0, 4
	v_bfe_u32 v1, v22, 4, 2
	s_sub_u32 s44, s31, 1
	s_mul_i32 s45, s20, 4
	v_mul_lo_u32 v3, v1, s45
	v_lshlrev_b32_e32 v2, 2, v4
	s_mul_i32 s46, s44, 4
	v_add_u32_e32 v0, v2, v3
	v_add_u32_e32 v2, s46, v3
	v_min_u32_e32 v12, v0, v2
	s_mov_b32 s46, s26
	s_mov_b32 s47, s27
	s_mul_i32 s24, s29, 4
	s_mul_hi_u32 s25, s29, 4
	s_add_u32 s46, s46, s24
	s_addc_u32 s47, s47, s25
	s_mul_i32 s24, s41, s21
	s_mul_hi_u32 s25, s41, s21
	s_lshl_b64 s[26:27], s[24:25], 2
	s_add_u32 s46, s46, s26
	s_addc_u32 s47, s47, s27
	v_bfe_u32 v3, v22, 0, 4
	v_bfe_u32 v0, v22, 4, 2
	s_sub_u32 s24, s32, 1
	s_mul_i32 s25, s21, 4
	v_mul_lo_u32 v6, v0, s25
	v_lshlrev_b32_e32 v5, 2, v3
	s_mul_i32 s26, s24, 4
	v_add_u32_e32 v2, v5, v6
	v_add_u32_e32 v5, s26, v6
	v_min_u32_e32 v13, v2, v5
	s_cmp_eq_u32 s35, 0
	s_cbranch_scc1 .L0_8
	s_mul_i32 s26, s33, s45
	s_mul_hi_u32 s27, s33, s45
	s_add_u32 s48, s42, s26
	s_addc_u32 s49, s43, s27
	s_waitcnt vmcnt(1)
	v_mov_b32_e32 v11, 0
	v_sub_u32_e32 v5, s31, v4
	v_cmp_lt_u32_e64 vcc, v1, s35
	s_nop 1
	v_cndmask_b32_e32 v2, 0, v5, vcc
	v_cmp_lt_i32_e32 vcc, 0, v2
	s_mov_b64 exec, vcc
	global_load_dword v11, v12, s[48:49]
	s_mov_b64 exec, -1
	s_mul_i32 s26, s33, s25
	s_mul_hi_u32 s27, s33, s25
	s_add_u32 s50, s46, s26
	s_addc_u32 s51, s47, s27
	s_waitcnt vmcnt(1)
	v_mov_b32_e32 v10, 0
	v_sub_u32_e32 v5, s32, v3
	v_cmp_lt_u32_e64 vcc, v0, s35
	s_nop 1
	v_cndmask_b32_e32 v2, 0, v5, vcc
	v_cmp_lt_i32_e32 vcc, 0, v2
	s_mov_b64 exec, vcc
	global_load_dword v10, v13, s[50:51]
	s_mov_b64 exec, -1
	s_branch .L0_7
.L0_8:
	s_mul_i32 s26, s30, s45
	s_mul_hi_u32 s27, s30, s45
	s_add_u32 s48, s42, s26
	s_addc_u32 s49, s43, s27
	s_waitcnt vmcnt(1)
	global_load_dword v11, v12, s[48:49]
	s_mul_i32 s26, s30, s25
	s_mul_hi_u32 s27, s30, s25
	s_add_u32 s50, s46, s26
	s_addc_u32 s51, s47, s27
	s_waitcnt vmcnt(1)
	global_load_dword v10, v13, s[50:51]
	s_sub_u32 s24, s33, s30
	s_add_u32 s30, s30, 4
	s_cmp_lt_u32 4, s24
	s_cselect_b32 s30, s30, 0
.L0_7:
.L0_6:
	v_mov_b32_e32 v6, 0
	v_mov_b32_e32 v7, 0
	v_mov_b32_e32 v8, 0
	v_mov_b32_e32 v9, 0
	s_cmp_eq_u32 s34, 0
	s_cbranch_scc1 .L0_9
	v_mul_u32_u24_e32 v2, 4, v4
	v_mad_u32_u24 v5, v1, 64, v2
	v_bfe_u32 v2, v22, 0, 4
	v_bfe_u32 v1, v22, 4, 2
	v_mul_u32_u24_e32 v4, 4, v2
	v_mad_u32_u24 v2, v1, 64, v4
	v_mul_u32_u24_e32 v1, 4, v3
	v_mad_u32_u24 v4, v0, 64, v1
	v_bfe_u32 v3, v22, 0, 4
	v_bfe_u32 v0, v22, 4, 2
	v_mul_u32_u24_e32 v1, 4, v3
	v_mad_u32_u24 v3, v0, 64, v1
	s_mov_b32 s24, 0x200
	s_waitcnt vmcnt(1)
	ds_write_b32 v5, v11
	s_waitcnt vmcnt(0)
	ds_write_b32 v4, v10 offset:256
	s_cmp_eq_u32 s34, 1
	s_cselect_b32 s26, s35, 0
	s_cmp_eq_u32 s26, 0
	s_cselect_b32 s27, 4, s26
	v_add_u32_e32 v5, s24, v5
	v_add_u32_e32 v4, s24, v4
	s_cmp_eq_u32 s34, 1
	s_cbranch_scc1 .L0_10
	s_mul_i32 s26, s30, s45
	s_mul_hi_u32 s27, s30, s45
	s_add_u32 s48, s42, s26
	s_addc_u32 s49, s43, s27
	global_load_dword v11, v12, s[48:49]
	s_mul_i32 s26, s30, s25
	s_mul_hi_u32 s27, s30, s25
	s_add_u32 s50, s46, s26
	s_addc_u32 s51, s47, s27
	global_load_dword v10, v13, s[50:51]
.L0_10:
	ds_read_b32 v1, v3 offset:256
	ds_read_b32 v0, v2
	s_cmp_eq_u32 s34, 1
	s_cbranch_scc1 .L0_11
	s_cmp_lt_u32 s34, 4
	s_cbranch_scc1 .L0_12
	s_sub_u32 s26, s33, s30
	s_add_u32 s30, s30, 4
	s_cmp_lt_u32 4, s26
	s_cselect_b32 s30, s30, 0
	s_mul_i32 s26, s30, s45
	s_mul_hi_u32 s27, s30, s45
	s_add_u32 s48, s42, s26
	s_addc_u32 s49, s43, s27
	global_load_dword v15, v12, s[48:49]
	s_mul_i32 s26, s30, s25
	s_mul_hi_u32 s27, s30, s25
	s_add_u32 s50, s46, s26
	s_addc_u32 s51, s47, s27
	global_load_dword v14, v13, s[50:51]
.L0_13:
	s_sub_u32 s26, s33, s30
	s_add_u32 s30, s30, 4
	s_cmp_lt_u32 4, s26
	s_cselect_b32 s30, s30, 0
	s_mul_i32 s26, s30, s45
	s_mul_hi_u32 s27, s30, s45
	s_add_u32 s48, s42, s26
	s_addc_u32 s49, s43, s27
	s_mul_i32 s26, s30, s25
	s_mul_hi_u32 s27, s30, s25
	s_add_u32 s50, s46, s26
	s_addc_u32 s51, s47, s27
	s_waitcnt vmcnt(3)
	ds_write_b32 v5, v11
	s_waitcnt vmcnt(2)
	ds_write_b32 v4, v10 offset:256
	global_load_dword v11, v12, s[48:49]
	global_load_dword v10, v13, s[50:51]
	s_waitcnt lgkmcnt(2)
	v_mfma_f32_16x16x4_f32 v[6:9], v1, v0, v[6:9]
	v_add_u32_e32 v2, s24, v2
	v_add_u32_e32 v3, s24, v3
	s_sub_u32 s24, 0, s24
	v_add_u32_e32 v5, s24, v5
	v_add_u32_e32 v4, s24, v4
	ds_read_b32 v1, v3 offset:256
	ds_read_b32 v0, v2
	s_sub_u32 s34, s34, 2
	s_cmp_lt_u32 s34, 4
	s_cbranch_scc1 .L0_14
	s_sub_u32 s26, s33, s30
	s_add_u32 s30, s30, 4
	s_cmp_lt_u32 4, s26
	s_cselect_b32 s30, s30, 0
	s_mul_i32 s26, s30, s45
	s_mul_hi_u32 s27, s30, s45
	s_add_u32 s48, s42, s26
	s_addc_u32 s49, s43, s27
	s_mul_i32 s26, s30, s25
	s_mul_hi_u32 s27, s30, s25
	s_add_u32 s50, s46, s26
	s_addc_u32 s51, s47, s27
	s_waitcnt vmcnt(3)
	ds_write_b32 v5, v15
	s_waitcnt vmcnt(2)
	ds_write_b32 v4, v14 offset:256
	global_load_dword v15, v12, s[48:49]
	global_load_dword v14, v13, s[50:51]
	s_waitcnt lgkmcnt(2)
	v_mfma_f32_16x16x4_f32 v[6:9], v1, v0, v[6:9]
	v_add_u32_e32 v2, s24, v2
	v_add_u32_e32 v3, s24, v3
	s_sub_u32 s24, 0, s24
	v_add_u32_e32 v5, s24, v5
	v_add_u32_e32 v4, s24, v4
	ds_read_b32 v1, v3 offset:256
	ds_read_b32 v0, v2
	s_branch .L0_13
.L0_14:
	s_waitcnt vmcnt(3)
	ds_write_b32 v5, v15
	s_waitcnt vmcnt(2)
	ds_write_b32 v4, v14 offset:256
	s_waitcnt lgkmcnt(2)
	v_mfma_f32_16x16x4_f32 v[6:9], v1, v0, v[6:9]
	v_add_u32_e32 v2, s24, v2
	v_add_u32_e32 v3, s24, v3
	s_sub_u32 s24, 0, s24
	v_add_u32_e32 v5, s24, v5
	v_add_u32_e32 v4, s24, v4
	ds_read_b32 v1, v3 offset:256
	ds_read_b32 v0, v2
.L0_12:
	s_cmp_eq_u32 s34, 2
	s_cbranch_scc1 .L0_15
.L0_16:
	s_sub_u32 s26, s33, s30
	s_add_u32 s30, s30, 4
	s_cmp_lt_u32 4, s26
	s_cselect_b32 s30, s30, 0
	s_mul_i32 s26, s30, s45
	s_mul_hi_u32 s27, s30, s45
	s_add_u32 s48, s42, s26
	s_addc_u32 s49, s43, s27
	s_mul_i32 s26, s30, s25
	s_mul_hi_u32 s27, s30, s25
	s_add_u32 s50, s46, s26
	s_addc_u32 s51, s47, s27
	s_waitcnt vmcnt(1)
	ds_write_b32 v5, v11
	s_waitcnt vmcnt(0)
	ds_write_b32 v4, v10 offset:256
	global_load_dword v11, v12, s[48:49]
	global_load_dword v10, v13, s[50:51]
	s_waitcnt lgkmcnt(2)
	v_mfma_f32_16x16x4_f32 v[6:9], v1, v0, v[6:9]
	v_add_u32_e32 v2, s24, v2
	v_add_u32_e32 v3, s24, v3
	s_sub_u32 s24, 0, s24
	v_add_u32_e32 v5, s24, v5
	v_add_u32_e32 v4, s24, v4
	ds_read_b32 v1, v3 offset:256
	ds_read_b32 v0, v2
	s_sub_u32 s34, s34, 1
	s_cmp_lg_u32 s34, 2
	s_cbranch_scc1 .L0_16
.L0_15:
	s_waitcnt vmcnt(1)
	ds_write_b32 v5, v11
	s_waitcnt vmcnt(0)
	ds_write_b32 v4, v10 offset:256
	s_waitcnt lgkmcnt(2)
	v_mfma_f32_16x16x4_f32 v[6:9], v1, v0, v[6:9]
	v_add_u32_e32 v2, s24, v2
	v_add_u32_e32 v3, s24, v3
	s_sub_u32 s24, 0, s24
	v_add_u32_e32 v5, s24, v5
	v_add_u32_e32 v4, s24, v4
	ds_read_b32 v1, v3 offset:256
	ds_read_b32 v0, v2
.L0_11:
	s_waitcnt lgkmcnt(0)
	v_mfma_f32_16x16x4_f32 v[6:9], v1, v0, v[6:9]
.L0_17:
.L0_9:
	v_bfe_u32 v5, v22, 0, 4
	v_bfe_u32 v0, v22, 4, 2
	v_mul_u32_u24_e32 v4, 4, v0
	s_sub_u32 s24, s22, 1
	s_mov_b32 s24, -1
	s_sub_u32 s24, s23, 1
	s_mov_b32 s20, -1
	s_mov_b32 s20, 0
	s_and_b32 s21, s9, 0x7fffffff
	s_or_b32 s20, s20, s21
	s_cmp_eq_u32 s20, 0
	s_cbranch_scc1 .L0_18
	s_mov_b32 s22, s18
	s_mov_b32 s23, s19
.L0_18:
	s_mov_b32 s24, s16
	s_mov_b32 s25, s17
	s_mov_b32 s16, s40
	s_cmp_ge_u32 s16, 1
	s_cbranch_scc1 .L0_19
.L0_20:
	s_mov_b32 s17, 0
	s_mov_b32 s18, 0
	s_nop 0
	v_mov_b32_e32 v0, v6
	v_mov_b32_e32 v1, v7
	v_mov_b32_e32 v2, v8
	v_mov_b32_e32 v3, v9
.L0_21:
	s_add_u32 s19, s28, s17
	s_add_u32 s21, s29, s18
	s_sub_u32 s26, s31, s17
	s_sub_u32 s17, s32, s18
	v_add_u32_e32 v26, s19, v5
	v_add_u32_e32 v25, s21, v4
	v_sub_u32_e32 v23, s26, v5
	v_sub_u32_e32 v24, s17, v4
	s_cmp_eq_u32 s39, 0
	s_cbranch_scc1 .L0_24
	s_mul_i32 s18, s38, 0x400
	s_mul_hi_u32 s19, s38, 0x400
	s_add_u32 s26, s14, s18
	s_addc_u32 s27, s15, s19
	s_mul_i32 s18, s16, 0x400
	s_mul_hi_u32 s19, s16, 0x400
	s_add_u32 s26, s26, s18
	s_addc_u32 s27, s27, s19
	v_mad_u64_u32_e64 v[4:5], vcc, v22, 16, s[26:27]
	v_cmp_lt_i32_e32 vcc, 0, v24
	s_nop 1
	v_cndmask_b32_e32 v6, 0, v23, vcc
	v_cmp_lt_i32_e32 vcc, 0, v6
	s_mov_b64 exec, vcc
	global_store_dwordx4 v[4:5], v[0:3], off
	s_mov_b64 exec, -1
	s_branch .L0_23
.L0_24:
	s_cmp_eq_u32 s20, 0
	s_cbranch_scc1 .L0_25
	v_mov_b32_e32 v6, s11
	v_mad_u64_u32_e64 v[4:5], vcc, v26, 1, 0
	v_mad_u64_u32_e64 v[8:9], vcc, v25, v6, v[4:5]
	v_lshlrev_b64 v[4:5], 2, v[8:9]
	v_add_co_u32_e64 v8, vcc, s22, v4
	v_mov_b32_e32 v7, s23
	s_nop 0
	v_addc_co_u32_e64 v9, vcc, v7, v5, vcc
	v_cmp_lt_i32_e32 vcc, 0, v24
	s_nop 1
	v_cndmask_b32_e32 v4, 0, v23, vcc
	v_cmp_lt_i32_e32 vcc, 0, v4
	s_mov_b64 exec, vcc
	s_waitcnt vmcnt(3)
	global_load_dword v30, v[8:9], off
	s_mov_b64 exec, -1
	v_mad_u64_u32_e64 v[4:5], vcc, v6, 4, v[8:9]
	v_cmp_lt_i32_e32 vcc, 1, v24
	s_nop 1
	v_cndmask_b32_e32 v7, 0, v23, vcc
	v_cmp_lt_i32_e32 vcc, 0, v7
	s_mov_b64 exec, vcc
	s_waitcnt vmcnt(3)
	global_load_dword v29, v[4:5], off
	s_mov_b64 exec, -1
	v_mad_u64_u32_e64 v[4:5], vcc, v6, 8, v[8:9]
	v_cmp_lt_i32_e32 vcc, 2, v24
	s_nop 1
	v_cndmask_b32_e32 v7, 0, v23, vcc
	v_cmp_lt_i32_e32 vcc, 0, v7
	s_mov_b64 exec, vcc
	s_waitcnt vmcnt(3)
	global_load_dword v28, v[4:5], off
	s_mov_b64 exec, -1
	v_mad_u64_u32_e64 v[4:5], vcc, v6, 12, v[8:9]
	v_cmp_lt_i32_e32 vcc, 3, v24
	s_nop 1
	v_cndmask_b32_e32 v6, 0, v23, vcc
	v_cmp_lt_i32_e32 vcc, 0, v6
	s_mov_b64 exec, vcc
	s_waitcnt vmcnt(3)
	global_load_dword v27, v[4:5], off
	s_mov_b64 exec, -1
.L0_25:
	s_cmp_eq_u32 s37, 0
	s_cbranch_scc1 .L0_26
	s_mul_i32 s18, s38, 0x400
	s_mul_hi_u32 s19, s38, 0x400
	s_add_u32 s22, s14, s18
	s_addc_u32 s23, s15, s19
	s_mul_i32 s12, s16, 0x400
	s_mul_hi_u32 s13, s16, 0x400
	s_add_u32 s22, s22, s12
	s_addc_u32 s23, s23, s13
	v_mad_u64_u32_e64 v[4:5], vcc, v22, 16, s[22:23]
	v_cmp_lt_i32_e32 vcc, 0, v24
	s_nop 1
	v_cndmask_b32_e32 v6, 0, v23, vcc
	v_cmp_lt_i32_e32 vcc, 0, v6
	s_mov_b64 exec, vcc
	s_mov_b32 s12, s37
.L0_27:
	v_mov_b32_e32 v14, 0
	v_mov_b32_e32 v15, 0
	v_mov_b32_e32 v16, 0
	v_mov_b32_e32 v17, 0
	s_waitcnt vmcnt(0)
	v_mov_b32_e32 v10, 0
	v_mov_b32_e32 v11, 0
	v_mov_b32_e32 v12, 0
	v_mov_b32_e32 v13, 0
	v_mov_b32_e32 v6, 0
	v_mov_b32_e32 v7, 0
	v_mov_b32_e32 v8, 0
	v_mov_b32_e32 v9, 0
	global_load_dwordx4 v[18:21], v[4:5], off
	s_mov_b32 s13, 0x400
	v_add_co_u32_e64 v4, vcc, s13, v4
	s_nop 1
	v_addc_co_u32_e64 v5, vcc, 0, v5, vcc
	s_sub_u32 s12, s12, 1
	s_cmp_eq_u32 s12, 0
	s_cbranch_scc1 .L0_28
	global_load_dwordx4 v[14:17], v[4:5], off
	s_mov_b32 s13, 0x400
	v_add_co_u32_e64 v4, vcc, s13, v4
	s_nop 1
	v_addc_co_u32_e64 v5, vcc, 0, v5, vcc
	s_sub_u32 s12, s12, 1
	s_cmp_eq_u32 s12, 0
	s_cbranch_scc1 .L0_28
	global_load_dwordx4 v[10:13], v[4:5], off
	s_mov_b32 s13, 0x400
	v_add_co_u32_e64 v4, vcc, s13, v4
	s_nop 1
	v_addc_co_u32_e64 v5, vcc, 0, v5, vcc
	s_sub_u32 s12, s12, 1
	s_cmp_eq_u32 s12, 0
	s_cbranch_scc1 .L0_28
	global_load_dwordx4 v[6:9], v[4:5], off
	s_mov_b32 s13, 0x400
	v_add_co_u32_e64 v4, vcc, s13, v4
	s_nop 1
	v_addc_co_u32_e64 v5, vcc, 0, v5, vcc
	s_sub_u32 s12, s12, 1
	s_cmp_eq_u32 s12, 0
	s_cbranch_scc1 .L0_28
.L0_28:
	s_waitcnt vmcnt(0)
	v_add_f32_e32 v0, v0, v18
	v_add_f32_e32 v1, v1, v19
	v_add_f32_e32 v2, v2, v20
	v_add_f32_e32 v3, v3, v21
	v_add_f32_e32 v0, v0, v14
	v_add_f32_e32 v1, v1, v15
	v_add_f32_e32 v2, v2, v16
	v_add_f32_e32 v3, v3, v17
	v_add_f32_e32 v0, v0, v10
	v_add_f32_e32 v1, v1, v11
	v_add_f32_e32 v2, v2, v12
	v_add_f32_e32 v3, v3, v13
	v_add_f32_e32 v0, v0, v6
	v_add_f32_e32 v1, v1, v7
	v_add_f32_e32 v2, v2, v8
	v_add_f32_e32 v3, v3, v9
	s_cmp_lg_u32 s12, 0
	s_cbranch_scc1 .L0_27
	s_mov_b64 exec, -1
.L0_26:
	v_mul_f32_e32 v0, s8, v0
	v_mul_f32_e32 v1, s8, v1
	v_mul_f32_e32 v2, s8, v2
	v_mul_f32_e32 v3, s8, v3
	s_cmp_eq_u32 s20, 0
	s_cbranch_scc1 .L0_29
	s_waitcnt vmcnt(3)
	v_fmac_f32_e32 v0, s9, v30
	s_waitcnt vmcnt(2)
	v_fmac_f32_e32 v1, s9, v29
	s_waitcnt vmcnt(1)
	v_fmac_f32_e32 v2, s9, v28
	s_waitcnt vmcnt(0)
	v_fmac_f32_e32 v3, s9, v27
.L0_29:
	v_mov_b32_e32 v4, s10
	v_mad_u64_u32_e64 v[6:7], vcc, v26, 1, 0
	v_mad_u64_u32_e64 v[8:9], vcc, v25, v4, v[6:7]
	v_lshlrev_b64 v[6:7], 2, v[8:9]
	v_add_co_u32_e64 v8, vcc, s24, v6
	v_mov_b32_e32 v5, s25
	s_nop 0
	v_addc_co_u32_e64 v9, vcc, v5, v7, vcc
	v_cmp_lt_i32_e32 vcc, 0, v24
	s_nop 1
	v_cndmask_b32_e32 v5, 0, v23, vcc
	v_cmp_lt_i32_e32 vcc, 0, v5
	s_mov_b64 exec, vcc
	global_store_dword v[8:9], v0, off
	s_mov_b64 exec, -1
	v_mad_u64_u32_e64 v[6:7], vcc, v4, 4, v[8:9]
	v_cmp_lt_i32_e32 vcc, 1, v24
	s_nop 1
	v_cndmask_b32_e32 v5, 0, v23, vcc
	v_cmp_lt_i32_e32 vcc, 0, v5
	s_mov_b64 exec, vcc
	global_store_dword v[6:7], v1, off
	s_mov_b64 exec, -1
	v_mad_u64_u32_e64 v[6:7], vcc, v4, 8, v[8:9]
	v_cmp_lt_i32_e32 vcc, 2, v24
	s_nop 1
	v_cndmask_b32_e32 v5, 0, v23, vcc
	v_cmp_lt_i32_e32 vcc, 0, v5
	s_mov_b64 exec, vcc
	global_store_dword v[6:7], v2, off
	s_mov_b64 exec, -1
	v_mad_u64_u32_e64 v[6:7], vcc, v4, 12, v[8:9]
	v_cmp_lt_i32_e32 vcc, 3, v24
	s_nop 1
	v_cndmask_b32_e32 v4, 0, v23, vcc
	v_cmp_lt_i32_e32 vcc, 0, v4
	s_mov_b64 exec, vcc
	global_store_dword v[6:7], v3, off
	s_mov_b64 exec, -1
.L0_23:
.L0_22:
	s_add_u32 s16, s16, s36
.L0_19:
	s_cmp_eq_u32 s7, 0
	s_cbranch_scc1 .L0_30
	s_branch .L0_0
.L0_30:
	s_endpgm
.size kernel, .-kernel
.rodata
.p2align 6
.amdhsa_kernel kernel
	.amdhsa_group_segment_fixed_size 1024
	.amdhsa_kernarg_size 128
	.amdhsa_user_sgpr_dispatch_ptr 0
	.amdhsa_user_sgpr_kernarg_segment_ptr 1
	.amdhsa_system_sgpr_workgroup_id_y 1
	.amdhsa_system_sgpr_workgroup_id_z 1
	.amdhsa_next_free_vgpr 31
	.amdhsa_next_free_sgpr 52
	.amdhsa_float_denorm_mode_32 3
	.amdhsa_accum_offset 32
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
  .kernarg_segment_size: 128
  .kernarg_segment_align: 8
  .group_segment_fixed_size: 1024
  .private_segment_fixed_size: 0
  .wavefront_size: 64
  .sgpr_count: 52
  .vgpr_count: 31
  .max_flat_workgroup_size: 64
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
  - {.offset: 120, .size: 8, .value_kind: global_buffer, .address_space: global}
...
.end_amdgpu_metadata
