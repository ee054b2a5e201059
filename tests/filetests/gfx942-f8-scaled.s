.amdgcn_target "amdgcn-amd-amdhsa--gfx942"
.amdhsa_code_object_version 4
.text
.protected kernel
.globl kernel
.p2align 8
.type kernel,@function
kernel:
	s_mov_b32 s40, 0xc0c0400
	s_mov_b32 s39, 0x5040100
	s_mov_b32 s29, 0x207
	s_mov_b32 s28, 0xc3700000
	s_mov_b32 s5, 0x43700000
	v_mov_b32_e32 v6, v0
	s_mov_b32 s6, s2
	s_load_dwordx4 s[12:15], s[0:1], 0x10
	s_load_dwordx4 s[24:27], s[0:1], 0x20
	s_load_dwordx4 s[8:11], s[0:1], 0x30
	s_load_dwordx4 s[16:19], s[0:1], 0x40
	s_load_dwordx4 s[20:23], s[0:1], 0x50
	s_load_dword s7, s[0:1], 0x60
	s_waitcnt lgkmcnt(0)
	s_mov_b32 s7, 0
	s_and_b32 s30, s8, 0x7fffffff
	s_or_b32 s7, s7, s30
	s_cmp_eq_u32 s7, 0
	s_cselect_b32 s20, 0, s20
	s_cmp_eq_u32 s20, 0
	s_cselect_b32 s8, 0, s8
	v_mov_b32_e32 v0, s6
	v_cvt_f32_u32_e32 v1, s21
	v_rcp_iflag_f32_e32 v1, v1
	s_nop 0
	v_mul_f32_e32 v1, 0x4f7ffffe, v1
	v_cvt_u32_f32_e32 v1, v1
	s_sub_u32 s6, 0, s21
	v_mul_lo_u32 v2, s6, v1
	v_mul_hi_u32 v2, v1, v2
	v_add_u32_e32 v1, v1, v2
	v_mul_hi_u32 v2, v0, v1
	v_mul_lo_u32 v1, v2, s21
	v_sub_u32_e32 v1, v0, v1
	v_add_u32_e32 v4, 1, v2
	v_add_u32_e32 v3, s6, v1
	v_cmp_le_u32_e32 vcc, s21, v1
	s_nop 1
	v_cndmask_b32_e32 v0, v2, v4, vcc
	v_cndmask_b32_e32 v2, v1, v3, vcc
	v_add_u32_e32 v4, 1, v0
	v_add_u32_e32 v3, s6, v2
	v_cmp_le_u32_e32 vcc, s21, v2
	s_nop 1
	v_cndmask_b32_e32 v1, v0, v4, vcc
	v_cndmask_b32_e32 v0, v2, v3, vcc
	v_readfirstlane_b32 s6, v1
	v_readfirstlane_b32 s7, v0
	s_mov_b32 s31, 0
	s_cmp_lt_u32 s6, s22
	s_cbranch_scc1 .L0_0
	v_mov_b32_e32 v0, s6
	v_cvt_f32_u32_e32 v1, s22
	v_rcp_iflag_f32_e32 v1, v1
	s_nop 0
	v_mul_f32_e32 v1, 0x4f7ffffe, v1
	v_cvt_u32_f32_e32 v1, v1
	s_sub_u32 s30, 0, s22
	v_mul_lo_u32 v2, s30, v1
	v_mul_hi_u32 v2, v1, v2
	v_add_u32_e32 v1, v1, v2
	v_mul_hi_u32 v2, v0, v1
	v_mul_lo_u32 v1, v2, s22
	v_sub_u32_e32 v1, v0, v1
	v_add_u32_e32 v4, 1, v2
	v_add_u32_e32 v3, s30, v1
	v_cmp_le_u32_e32 vcc, s22, v1
	s_nop 1
	v_cndmask_b32_e32 v0, v2, v4, vcc
	v_cndmask_b32_e32 v2, v1, v3, vcc
	v_add_u32_e32 v4, 1, v0
	v_add_u32_e32 v3, s30, v2
	v_cmp_le_u32_e32 vcc, s22, v2
	s_nop 1
	v_cndmask_b32_e32 v1, v0, v4, vcc
	v_cndmask_b32_e32 v0, v2, v3, vcc
	v_readfirstlane_b32 s32, v1
	v_readfirstlane_b32 s30, v0
	s_mov_b32 s31, s32
	s_mov_b32 s6, s30
.L0_0:
	s_mul_i32 s33, s7, 16
	s_mul_i32 s32, s6, 16
	s_sub_u32 s6, s18, s33
	s_min_u32 s31, s6, 16
	s_sub_u32 s6, s19, s32
	s_min_u32 s30, s6, 16
	v_readfirstlane_b32 s34, v6
	s_lshr_b32 s6, s20, 5
	s_and_b32 s7, s20, 31
	s_mul_i32 s35, s6, 32
	s_cmp_lt_u32 0, 0
	s_addc_u32 s36, s6, 0
	s_add_u32 s37, 0, 0
	s_sub_u32 s38, s20, s35
	s_cmp_lg_u32 s38, 0
	s_addc_u32 s36, s36, 0
	s_cmp_eq_u32 s36, 0
	s_cbranch_scc1 .L0_1
	s_mov_b32 s6, s24
	s_mov_b32 s7, s25
	s_mul_i32 s20, s33, s16
	s_mul_hi_u32 s21, s33, s16
	s_add_u32 s6, s6, s20
	s_addc_u32 s7, s7, s21
	v_bfe_u32 v5, v6, 2, 4
	v_bfe_u32 v0, v6, 0, 2
	v_mul_u32_u24_e32 v13, 8, v0
	s_sub_u32 s21, s31, 1
	v_mul_lo_u32 v1, v5, s16
	s_mul_i32 s20, s21, s16
	v_add_u32_e32 v0, v1, v13
	v_add_u32_e32 v1, s20, v13
	v_min_u32_e32 v20, v0, v1
	s_mov_b32 s22, s26
	s_mov_b32 s23, s27
	s_mul_i32 s20, s32, s17
	s_mul_hi_u32 s21, s32, s17
	s_add_u32 s22, s22, s20
	s_addc_u32 s23, s23, s21
	v_bfe_u32 v4, v6, 2, 4
	v_bfe_u32 v0, v6, 0, 2
	v_mul_u32_u24_e32 v7, 8, v0
	s_sub_u32 s21, s30, 1
	v_mul_lo_u32 v1, v4, s17
	s_mul_i32 s20, s21, s17
	v_add_u32_e32 v0, v1, v7
	v_add_u32_e32 v1, s20, v7
	v_min_u32_e32 v21, v0, v1
	s_cmp_eq_u32 s38, 0
	s_cbranch_scc1 .L0_3
	s_mul_i32 s24, s35, 1
	s_mul_hi_u32 s25, s35, 1
	s_add_u32 s20, s6, s24
	s_addc_u32 s21, s7, s25
	v_mov_b32_e32 v9, 0
	v_mov_b32_e32 v12, 0
	v_mov_b32_e32 v10, 0
	v_mov_b32_e32 v11, 0
	v_mov_b32_e32 v1, 0
	v_mov_b32_e32 v8, 0
	v_mov_b32_e32 v2, 0
	v_mov_b32_e32 v3, 0
	v_sub_u32_e32 v0, s38, v13
	v_cmp_lt_i32_e32 vcc, 0, v0
	s_mov_b64 exec, vcc
	global_load_ubyte v9, v20, s[20:21]
	v_cmp_lt_i32_e32 vcc, 1, v0
	s_mov_b64 exec, vcc
	global_load_ubyte v12, v20, s[20:21] offset:1
	v_cmp_lt_i32_e32 vcc, 2, v0
	s_mov_b64 exec, vcc
	global_load_ubyte v10, v20, s[20:21] offset:2
	v_cmp_lt_i32_e32 vcc, 3, v0
	s_mov_b64 exec, vcc
	global_load_ubyte v11, v20, s[20:21] offset:3
	v_cmp_lt_i32_e32 vcc, 4, v0
	s_mov_b64 exec, vcc
	global_load_ubyte v1, v20, s[20:21] offset:4
	v_cmp_lt_i32_e32 vcc, 5, v0
	s_mov_b64 exec, vcc
	global_load_ubyte v8, v20, s[20:21] offset:5
	v_cmp_lt_i32_e32 vcc, 6, v0
	s_mov_b64 exec, vcc
	global_load_ubyte v2, v20, s[20:21] offset:6
	v_cmp_lt_i32_e32 vcc, 7, v0
	s_mov_b64 exec, vcc
	global_load_ubyte v3, v20, s[20:21] offset:7
	s_mov_b64 exec, -1
	s_waitcnt vmcnt(6)
	v_perm_b32 v0, v12, v9, s40
	s_waitcnt vmcnt(4)
	v_perm_b32 v9, v11, v10, s40
	v_perm_b32 v10, v9, v0, s39
	s_waitcnt vmcnt(2)
	v_perm_b32 v0, v8, v1, s40
	s_waitcnt vmcnt(0)
	v_perm_b32 v1, v3, v2, s40
	v_perm_b32 v11, v1, v0, s39
	s_mul_i32 s26, s35, 1
	s_mul_hi_u32 s27, s35, 1
	s_add_u32 s24, s22, s26
	s_addc_u32 s25, s23, s27
	v_mov_b32_e32 v14, 0
	v_mov_b32_e32 v15, 0
	v_mov_b32_e32 v8, 0
	v_mov_b32_e32 v9, 0
	v_mov_b32_e32 v1, 0
	v_mov_b32_e32 v12, 0
	v_mov_b32_e32 v2, 0
	v_mov_b32_e32 v3, 0
	v_sub_u32_e32 v0, s38, v7
	v_cmp_lt_i32_e32 vcc, 0, v0
	s_mov_b64 exec, vcc
	global_load_ubyte v14, v21, s[24:25]
	v_cmp_lt_i32_e32 vcc, 1, v0
	s_mov_b64 exec, vcc
	global_load_ubyte v15, v21, s[24:25] offset:1
	v_cmp_lt_i32_e32 vcc, 2, v0
	s_mov_b64 exec, vcc
	global_load_ubyte v8, v21, s[24:25] offset:2
	v_cmp_lt_i32_e32 vcc, 3, v0
	s_mov_b64 exec, vcc
	global_load_ubyte v9, v21, s[24:25] offset:3
	v_cmp_lt_i32_e32 vcc, 4, v0
	s_mov_b64 exec, vcc
	global_load_ubyte v1, v21, s[24:25] offset:4
	v_cmp_lt_i32_e32 vcc, 5, v0
	s_mov_b64 exec, vcc
	global_load_ubyte v12, v21, s[24:25] offset:5
	v_cmp_lt_i32_e32 vcc, 6, v0
	s_mov_b64 exec, vcc
	global_load_ubyte v2, v21, s[24:25] offset:6
	v_cmp_lt_i32_e32 vcc, 7, v0
	s_mov_b64 exec, vcc
	global_load_ubyte v3, v21, s[24:25] offset:7
	s_mov_b64 exec, -1
	s_waitcnt vmcnt(6)
	v_perm_b32 v0, v15, v14, s40
	s_waitcnt vmcnt(4)
	v_perm_b32 v14, v9, v8, s40
	v_perm_b32 v8, v14, v0, s39
	s_waitcnt vmcnt(2)
	v_perm_b32 v0, v12, v1, s40
	s_waitcnt vmcnt(0)
	v_perm_b32 v1, v3, v2, s40
	v_perm_b32 v9, v1, v0, s39
	s_branch .L0_2
.L0_3:
	s_mul_i32 s26, s37, 1
	s_mul_hi_u32 s27, s37, 1
	s_add_u32 s20, s6, s26
	s_addc_u32 s21, s7, s27
	global_load_dwordx2 v[10:11], v20, s[20:21]
	s_mul_i32 s26, s37, 1
	s_mul_hi_u32 s27, s37, 1
	s_add_u32 s24, s22, s26
	s_addc_u32 s25, s23, s27
	global_load_dwordx2 v[8:9], v21, s[24:25]
	s_sub_u32 s26, s35, s37
	s_add_u32 s37, s37, 32
	s_cmp_lt_u32 32, s26
	s_cselect_b32 s37, s37, 0
.L0_2:
.L0_1:
	v_mov_b32_e32 v0, 0
	v_mov_b32_e32 v1, 0
	v_mov_b32_e32 v2, 0
	v_mov_b32_e32 v3, 0
	s_cmp_eq_u32 s36, 0
	s_cbranch_scc1 .L0_4
	v_lshrrev_b32_e32 v12, 1, v13
	v_and_b32_e32 v14, 12, v12
	v_xor_b32_e32 v12, v14, v5
	v_mul_u32_u24_e32 v5, 8, v12
	v_lshrrev_b32_e32 v12, 3, v13
	s_mov_b32 s26, 0x80
	v_mad_u32_u24 v19, v12, s26, v5
	v_bfe_u32 v5, v6, 0, 4
	v_bfe_u32 v12, v6, 4, 2
	v_mul_u32_u24_e32 v13, 8, v12
	v_lshrrev_b32_e32 v12, 1, v13
	v_and_b32_e32 v14, 12, v12
	v_xor_b32_e32 v12, v14, v5
	v_mul_u32_u24_e32 v5, 8, v12
	v_lshrrev_b32_e32 v12, 3, v13
	s_mov_b32 s26, 0x80
	v_mad_u32_u24 v16, v12, s26, v5
	v_lshrrev_b32_e32 v5, 1, v7
	v_and_b32_e32 v12, 12, v5
	v_xor_b32_e32 v5, v12, v4
	v_mul_u32_u24_e32 v4, 8, v5
	v_lshrrev_b32_e32 v5, 3, v7
	s_mov_b32 s26, 0x80
	v_mad_u32_u24 v18, v5, s26, v4
	v_bfe_u32 v4, v6, 0, 4
	v_bfe_u32 v5, v6, 4, 2
	v_mul_u32_u24_e32 v6, 8, v5
	v_lshrrev_b32_e32 v5, 1, v6
	v_and_b32_e32 v7, 12, v5
	v_xor_b32_e32 v5, v7, v4
	v_mul_u32_u24_e32 v4, 8, v5
	v_lshrrev_b32_e32 v5, 3, v6
	s_mov_b32 s26, 0x80
	v_mad_u32_u24 v17, v5, s26, v4
	s_mov_b32 s26, 0x400
	s_waitcnt vmcnt(1)
	ds_write_b64 v19, v[10:11]
	s_waitcnt vmcnt(0)
	ds_write_b64 v18, v[8:9] offset:512
	s_cmp_eq_u32 s36, 1
	s_cselect_b32 s27, s38, 0
	s_cmp_eq_u32 s27, 0
	s_cselect_b32 s38, 32, s27
	v_add_u32_e32 v19, s26, v19
	v_add_u32_e32 v18, s26, v18
	s_cmp_eq_u32 s36, 1
	s_cbranch_scc1 .L0_5
	s_mul_i32 s38, s37, 1
	s_mul_hi_u32 s39, s37, 1
	s_add_u32 s20, s6, s38
	s_addc_u32 s21, s7, s39
	global_load_dwordx2 v[10:11], v20, s[20:21]
	s_mul_i32 s38, s37, 1
	s_mul_hi_u32 s39, s37, 1
	s_add_u32 s24, s22, s38
	s_addc_u32 s25, s23, s39
	global_load_dwordx2 v[8:9], v21, s[24:25]
.L0_5:
	ds_read_b64 v[6:7], v17 offset:512
	ds_read_b64 v[4:5], v16
	s_cmp_eq_u32 s36, 1
	s_cbranch_scc1 .L0_6
	s_cmp_lt_u32 s36, 4
	s_cbranch_scc1 .L0_7
	s_sub_u32 s27, s35, s37
	s_add_u32 s37, s37, 32
	s_cmp_lt_u32 32, s27
	s_cselect_b32 s37, s37, 0
	s_mul_i32 s38, s37, 1
	s_mul_hi_u32 s39, s37, 1
	s_add_u32 s20, s6, s38
	s_addc_u32 s21, s7, s39
	global_load_dwordx2 v[14:15], v20, s[20:21]
	s_mul_i32 s38, s37, 1
	s_mul_hi_u32 s39, s37, 1
	s_add_u32 s24, s22, s38
	s_addc_u32 s25, s23, s39
	global_load_dwordx2 v[12:13], v21, s[24:25]
.L0_8:
	s_sub_u32 s27, s35, s37
	s_add_u32 s37, s37, 32
	s_cmp_lt_u32 32, s27
	s_cselect_b32 s37, s37, 0
	s_mul_i32 s38, s37, 1
	s_mul_hi_u32 s39, s37, 1
	s_add_u32 s20, s6, s38
	s_addc_u32 s21, s7, s39
	s_mul_i32 s38, s37, 1
	s_mul_hi_u32 s39, s37, 1
	s_add_u32 s24, s22, s38
	s_addc_u32 s25, s23, s39
	s_waitcnt vmcnt(3)
	ds_write_b64 v19, v[10:11]
	s_waitcnt vmcnt(2)
	ds_write_b64 v18, v[8:9] offset:512
	global_load_dwordx2 v[10:11], v20, s[20:21]
	global_load_dwordx2 v[8:9], v21, s[24:25]
	s_waitcnt lgkmcnt(2)
	v_mfma_f32_16x16x32_fp8_fp8 v[0:3], v[6:7], v[4:5], v[0:3]
	v_add_u32_e32 v16, s26, v16
	v_add_u32_e32 v17, s26, v17
	s_sub_u32 s26, 0, s26
	v_add_u32_e32 v19, s26, v19
	v_add_u32_e32 v18, s26, v18
	ds_read_b64 v[6:7], v17 offset:512
	ds_read_b64 v[4:5], v16
	s_sub_u32 s36, s36, 2
	s_cmp_lt_u32 s36, 4
	s_cbranch_scc1 .L0_9
	s_sub_u32 s27, s35, s37
	s_add_u32 s37, s37, 32
	s_cmp_lt_u32 32, s27
	s_cselect_b32 s37, s37, 0
	s_mul_i32 s38, s37, 1
	s_mul_hi_u32 s39, s37, 1
	s_add_u32 s20, s6, s38
	s_addc_u32 s21, s7, s39
	s_mul_i32 s38, s37, 1
	s_mul_hi_u32 s39, s37, 1
	s_add_u32 s24, s22, s38
	s_addc_u32 s25, s23, s39
	s_waitcnt vmcnt(3)
	ds_write_b64 v19, v[14:15]
	s_waitcnt vmcnt(2)
	ds_write_b64 v18, v[12:13] offset:512
	global_load_dwordx2 v[14:15], v20, s[20:21]
	global_load_dwordx2 v[12:13], v21, s[24:25]
	s_waitcnt lgkmcnt(2)
	v_mfma_f32_16x16x32_fp8_fp8 v[0:3], v[6:7], v[4:5], v[0:3]
	v_add_u32_e32 v16, s26, v16
	v_add_u32_e32 v17, s26, v17
	s_sub_u32 s26, 0, s26
	v_add_u32_e32 v19, s26, v19
	v_add_u32_e32 v18, s26, v18
	ds_read_b64 v[6:7], v17 offset:512
	ds_read_b64 v[4:5], v16
	s_branch .L0_8
.L0_9:
	s_waitcnt vmcnt(3)
	ds_write_b64 v19, v[14:15]
	s_waitcnt vmcnt(2)
	ds_write_b64 v18, v[12:13] offset:512
	s_waitcnt lgkmcnt(2)
	v_mfma_f32_16x16x32_fp8_fp8 v[0:3], v[6:7], v[4:5], v[0:3]
	v_add_u32_e32 v16, s26, v16
	v_add_u32_e32 v17, s26, v17
	s_sub_u32 s26, 0, s26
	v_add_u32_e32 v19, s26, v19
	v_add_u32_e32 v18, s26, v18
	ds_read_b64 v[6:7], v17 offset:512
	ds_read_b64 v[4:5], v16
.L0_7:
	s_cmp_eq_u32 s36, 2
	s_cbranch_scc1 .L0_10
.L0_11:
	s_sub_u32 s27, s35, s37
	s_add_u32 s37, s37, 32
	s_cmp_lt_u32 32, s27
	s_cselect_b32 s37, s37, 0
	s_mul_i32 s38, s37, 1
	s_mul_hi_u32 s39, s37, 1
	s_add_u32 s20, s6, s38
	s_addc_u32 s21, s7, s39
	s_mul_i32 s38, s37, 1
	s_mul_hi_u32 s39, s37, 1
	s_add_u32 s24, s22, s38
	s_addc_u32 s25, s23, s39
	s_waitcnt vmcnt(1)
	ds_write_b64 v19, v[10:11]
	s_waitcnt vmcnt(0)
	ds_write_b64 v18, v[8:9] offset:512
	global_load_dwordx2 v[10:11], v20, s[20:21]
	global_load_dwordx2 v[8:9], v21, s[24:25]
	s_waitcnt lgkmcnt(2)
	v_mfma_f32_16x16x32_fp8_fp8 v[0:3], v[6:7], v[4:5], v[0:3]
	v_add_u32_e32 v16, s26, v16
	v_add_u32_e32 v17, s26, v17
	s_sub_u32 s26, 0, s26
	v_add_u32_e32 v19, s26, v19
	v_add_u32_e32 v18, s26, v18
	ds_read_b64 v[6:7], v17 offset:512
	ds_read_b64 v[4:5], v16
	s_sub_u32 s36, s36, 1
	s_cmp_lg_u32 s36, 2
	s_cbranch_scc1 .L0_11
.L0_10:
	s_waitcnt vmcnt(1)
	ds_write_b64 v19, v[10:11]
	s_waitcnt vmcnt(0)
	ds_write_b64 v18, v[8:9] offset:512
	s_waitcnt lgkmcnt(2)
	v_mfma_f32_16x16x32_fp8_fp8 v[0:3], v[6:7], v[4:5], v[0:3]
	v_add_u32_e32 v16, s26, v16
	v_add_u32_e32 v17, s26, v17
	s_sub_u32 s26, 0, s26
	v_add_u32_e32 v19, s26, v19
	v_add_u32_e32 v18, s26, v18
	ds_read_b64 v[6:7], v17 offset:512
	ds_read_b64 v[4:5], v16
.L0_6:
	s_waitcnt lgkmcnt(0)
	v_mfma_f32_16x16x32_fp8_fp8 v[0:3], v[6:7], v[4:5], v[0:3]
.L0_12:
.L0_4:
	v_mbcnt_lo_u32_b32 v4, -1, s34
	v_mbcnt_hi_u32_b32 v4, -1, v4
	v_bfe_u32 v5, v4, 0, 4
	v_bfe_u32 v6, v4, 4, 2
	v_mul_u32_u24_e32 v4, 4, v6
	s_load_dwordx4 s[20:23], s[0:1], 0x68
	s_mov_b32 s6, 0x3f800000
	s_waitcnt lgkmcnt(0)
	s_or_b32 s7, s20, s21
	s_cmp_eq_u32 s7, 0
	s_cbranch_scc1 .L0_13
	s_load_dword s6, s[20:21], 0x0
.L0_13:
	s_mov_b32 s7, 0x3f800000
	s_or_b32 s24, s22, s23
	s_cmp_eq_u32 s24, 0
	s_cbranch_scc1 .L0_14
	s_load_dword s7, s[22:23], 0x0
.L0_14:
	v_mov_b32_e32 v6, s8
	s_waitcnt lgkmcnt(0)
	v_mul_f32_e64 v7, v6, s6
	v_mul_f32_e32 v6, s7, v7
	s_nop 0
	v_readfirstlane_b32 s6, v6
	s_sub_u32 s7, s18, 1
	s_mov_b32 s7, -1
	s_sub_u32 s7, s19, 1
	s_mov_b32 s7, -1
	s_mov_b32 s7, 0
	s_and_b32 s16, s9, 0x7fffffff
	s_or_b32 s7, s7, s16
	s_cmp_eq_u32 s7, 0
	s_cbranch_scc1 .L0_15
	s_mov_b32 s16, s14
	s_mov_b32 s17, s15
.L0_15:
	s_mov_b32 s18, s12
	s_mov_b32 s19, s13
	s_mov_b32 s12, 0
.L0_17:
	s_mov_b32 s13, 0
	s_mov_b32 s14, 0
	v_mov_b32_e32 v6, v0
	v_mov_b32_e32 v7, v1
	s_waitcnt vmcnt(0)
	v_mov_b32_e32 v8, v2
	v_mov_b32_e32 v9, v3
.L0_18:
	s_add_u32 s15, s33, s13
	s_add_u32 s20, s32, s14
	s_sub_u32 s21, s31, s13
	s_sub_u32 s13, s30, s14
	v_add_u32_e32 v0, s15, v5
	v_add_u32_e32 v1, s20, v4
	v_sub_u32_e32 v2, s21, v5
	v_sub_u32_e32 v3, s13, v4
	s_cmp_eq_u32 s7, 0
	s_cbranch_scc1 .L0_20
	v_mov_b32_e32 v4, s11
	v_mad_u64_u32_e64 v[10:11], vcc, v0, 1, 0
	v_mad_u64_u32_e64 v[12:13], vcc, v1, v4, v[10:11]
	v_lshlrev_b64 v[10:11], 0, v[12:13]
	v_add_co_u32_e64 v12, vcc, s16, v10
	v_mov_b32_e32 v5, s17
	s_nop 0
	v_addc_co_u32_e64 v13, vcc, v5, v11, vcc
	v_cmp_lt_i32_e32 vcc, 0, v3
	s_nop 1
	v_cndmask_b32_e32 v5, 0, v2, vcc
	v_cmp_lt_i32_e32 vcc, 0, v5
	s_mov_b64 exec, vcc
	global_load_ubyte v5, v[12:13], off
	s_mov_b64 exec, -1
	v_mad_u64_u32_e64 v[10:11], vcc, v4, 1, v[12:13]
	v_cmp_lt_i32_e32 vcc, 1, v3
	s_nop 1
	v_cndmask_b32_e32 v14, 0, v2, vcc
	v_cmp_lt_i32_e32 vcc, 0, v14
	s_mov_b64 exec, vcc
	global_load_ubyte v14, v[10:11], off
	s_mov_b64 exec, -1
	v_mad_u64_u32_e64 v[10:11], vcc, v4, 2, v[12:13]
	v_cmp_lt_i32_e32 vcc, 2, v3
	s_nop 1
	v_cndmask_b32_e32 v15, 0, v2, vcc
	v_cmp_lt_i32_e32 vcc, 0, v15
	s_mov_b64 exec, vcc
	global_load_ubyte v15, v[10:11], off
	s_mov_b64 exec, -1
	v_mad_u64_u32_e64 v[10:11], vcc, v4, 3, v[12:13]
	v_cmp_lt_i32_e32 vcc, 3, v3
	s_nop 1
	v_cndmask_b32_e32 v4, 0, v2, vcc
	v_cmp_lt_i32_e32 vcc, 0, v4
	s_mov_b64 exec, vcc
	global_load_ubyte v4, v[10:11], off
	s_mov_b64 exec, -1
.L0_20:
	v_mul_f32_e32 v6, s6, v6
	v_mul_f32_e32 v7, s6, v7
	v_mul_f32_e32 v8, s6, v8
	v_mul_f32_e32 v9, s6, v9
	s_cmp_eq_u32 s7, 0
	s_cbranch_scc1 .L0_21
	s_waitcnt vmcnt(3)
	v_cvt_f32_fp8_sdwa v10, v5 src0_sel:BYTE_0
	v_fmac_f32_e32 v6, s9, v10
	s_waitcnt vmcnt(2)
	v_cvt_f32_fp8_sdwa v5, v14 src0_sel:BYTE_0
	v_fmac_f32_e32 v7, s9, v5
	s_waitcnt vmcnt(1)
	v_cvt_f32_fp8_sdwa v5, v15 src0_sel:BYTE_0
	v_fmac_f32_e32 v8, s9, v5
	s_waitcnt vmcnt(0)
	v_cvt_f32_fp8_sdwa v5, v4 src0_sel:BYTE_0
	v_fmac_f32_e32 v9, s9, v5
.L0_21:
	s_waitcnt vmcnt(0)
	v_mov_b32_e32 v4, s10
	v_mad_u64_u32_e64 v[10:11], vcc, v0, 1, 0
	v_mad_u64_u32_e64 v[12:13], vcc, v1, v4, v[10:11]
	v_lshlrev_b64 v[0:1], 0, v[12:13]
	v_add_co_u32_e64 v10, vcc, s18, v0
	v_mov_b32_e32 v5, s19
	s_nop 0
	v_addc_co_u32_e64 v11, vcc, v5, v1, vcc
	v_cmp_class_f32_e64 vcc, v6, s29
	v_mov_b32_e32 v0, s28
	v_med3_f32 v1, v6, v0, s5
	v_cndmask_b32_e32 v0, v1, v6, vcc
	v_cvt_pk_fp8_f32 v0, v0, v0
	v_cmp_class_f32_e64 vcc, v7, s29
	v_mov_b32_e32 v1, s28
	v_med3_f32 v5, v7, v1, s5
	v_cndmask_b32_e32 v1, v5, v7, vcc
	v_cvt_pk_fp8_f32 v1, v1, v1
	v_cmp_class_f32_e64 vcc, v8, s29
	v_mov_b32_e32 v5, s28
	v_med3_f32 v12, v8, v5, s5
	v_cndmask_b32_e32 v5, v12, v8, vcc
	v_cvt_pk_fp8_f32 v5, v5, v5
	v_cmp_class_f32_e64 vcc, v9, s29
	v_mov_b32_e32 v12, s28
	v_med3_f32 v13, v9, v12, s5
	v_cndmask_b32_e32 v12, v13, v9, vcc
	v_cvt_pk_fp8_f32 v12, v12, v12
	v_cmp_lt_i32_e32 vcc, 0, v3
	s_nop 1
	v_cndmask_b32_e32 v6, 0, v2, vcc
	v_cmp_lt_i32_e32 vcc, 0, v6
	s_mov_b64 exec, vcc
	global_store_byte v[10:11], v0, off
	s_mov_b64 exec, -1
	v_mad_u64_u32_e64 v[6:7], vcc, v4, 1, v[10:11]
	v_cmp_lt_i32_e32 vcc, 1, v3
	s_nop 1
	v_cndmask_b32_e32 v0, 0, v2, vcc
	v_cmp_lt_i32_e32 vcc, 0, v0
	s_mov_b64 exec, vcc
	global_store_byte v[6:7], v1, off
	s_mov_b64 exec, -1
	v_mad_u64_u32_e64 v[0:1], vcc, v4, 2, v[10:11]
	v_cmp_lt_i32_e32 vcc, 2, v3
	s_nop 1
	v_cndmask_b32_e32 v6, 0, v2, vcc
	v_cmp_lt_i32_e32 vcc, 0, v6
	s_mov_b64 exec, vcc
	global_store_byte v[0:1], v5, off
	s_mov_b64 exec, -1
	v_mad_u64_u32_e64 v[0:1], vcc, v4, 3, v[10:11]
	v_cmp_lt_i32_e32 vcc, 3, v3
	s_nop 1
	v_cndmask_b32_e32 v3, 0, v2, vcc
	v_cmp_lt_i32_e32 vcc, 0, v3
	s_mov_b64 exec, vcc
	global_store_byte v[0:1], v12, off
	s_mov_b64 exec, -1
.L0_19:
	s_add_u32 s12, s12, 1
.L0_16:
	s_endpgm
.size kernel, .-kernel
.rodata
.p2align 6
.amdhsa_kernel kernel
	.amdhsa_group_segment_fixed_size 2048
	.amdhsa_kernarg_size 120
	.amdhsa_user_sgpr_dispatch_ptr 0
	.amdhsa_user_sgpr_kernarg_segment_ptr 1
	.amdhsa_system_sgpr_workgroup_id_y 1
	.amdhsa_system_sgpr_workgroup_id_z 1
	.amdhsa_next_free_vgpr 22
	.amdhsa_next_free_sgpr 41
	.amdhsa_float_denorm_mode_32 3
	.amdhsa_accum_offset 24
.end_amdhsa_kernel
.text
.p2alignl 8, 0xbf800000
.fill 256, 4, 0xbf800000
.amdgpu_metadata
---
amdhsa.version: [1, 1]
amdhsa.target: 'amdgcn-amd-amdhsa--gfx942'
amdhsa.kernels:
- .name: 'kernel'
  .symbol: 'kernel.kd'
  .kernarg_segment_size: 120
  .kernarg_segment_align: 8
  .group_segment_fixed_size: 2048
  .private_segment_fixed_size: 0
  .wavefront_size: 64
  .sgpr_count: 41
  .vgpr_count: 22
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
  - {.offset: 104, .size: 8, .value_kind: by_value}
  - {.offset: 112, .size: 8, .value_kind: by_value}
...
.end_amdgpu_metadata
