.amdgcn_target "amdgcn-amd-amdhsa--gfx1201"
.amdhsa_code_object_version 4
.text
.protected kernel
.globl kernel
.p2align 8
.type kernel,@function
kernel:
	v_mov_b32_e32 v10, v0
	s_mov_b32 s2, ttmp9
	s_and_b32 s3, ttmp7, 0xffff
	s_lshr_b32 s4, ttmp7, 16
	s_mov_b32 s5, s2
	s_load_b128 s[12:15], s[0:1], 0x10
	s_load_b128 s[20:23], s[0:1], 0x20
	s_load_b128 s[8:11], s[0:1], 0x30
	s_load_b128 s[16:19], s[0:1], 0x40
	s_load_b128 s[24:27], s[0:1], 0x50
	s_load_b32 s6, s[0:1], 0x60
	s_wait_kmcnt 0
	s_mov_b32 s6, 0
	s_and_b32 s7, s8, 0x7fffffff
	s_or_b32 s6, s6, s7
	s_cmp_eq_u32 s6, 0
	s_cselect_b32 s24, 0, s24
	s_cmp_eq_u32 s24, 0
	s_cselect_b32 s8, 0, s8
	v_mov_b32_e32 v0, s5
	v_cvt_f32_u32_e32 v1, s25
	v_rcp_iflag_f32_e32 v1, v1
	v_mul_f32_e32 v1, 0x4f7ffffe, v1
	v_cvt_u32_f32_e32 v1, v1
	s_sub_co_u32 s5, 0, s25
	s_wait_alu 0xfffe
	v_mul_lo_u32 v2, s5, v1
	v_mul_hi_u32 v2, v1, v2
	v_add_nc_u32_e32 v1, v1, v2
	v_mul_hi_u32 v2, v0, v1
	v_mul_lo_u32 v1, v2, s25
	v_sub_nc_u32_e32 v1, v0, v1
	v_add_nc_u32_e32 v4, 1, v2
	v_add_nc_u32_e32 v3, s5, v1
	v_cmp_le_u32_e32 vcc_lo, s25, v1
	v_cndmask_b32_e32 v0, v2, v4, vcc_lo
	v_cndmask_b32_e32 v2, v1, v3, vcc_lo
	v_add_nc_u32_e32 v4, 1, v0
	v_add_nc_u32_e32 v3, s5, v2
	v_cmp_le_u32_e32 vcc_lo, s25, v2
	s_wait_alu 0xfffd
	v_cndmask_b32_e32 v1, v0, v4, vcc_lo
	v_cndmask_b32_e32 v0, v2, v3, vcc_lo
	v_readfirstlane_b32 s5, v1
	v_readfirstlane_b32 s6, v0
	s_mov_b32 s31, 0
	s_cmp_lt_u32 s5, s26
	s_cbranch_scc1 .L0_0
	s_wait_alu 0xf1ff
	v_mov_b32_e32 v0, s5
	v_cvt_f32_u32_e32 v1, s26
	v_rcp_iflag_f32_e32 v1, v1
	v_mul_f32_e32 v1, 0x4f7ffffe, v1
	v_cvt_u32_f32_e32 v1, v1
	s_sub_co_u32 s7, 0, s26
	v_mul_lo_u32 v2, s7, v1
	v_mul_hi_u32 v2, v1, v2
	v_add_nc_u32_e32 v1, v1, v2
	v_mul_hi_u32 v2, v0, v1
	v_mul_lo_u32 v1, v2, s26
	v_sub_nc_u32_e32 v1, v0, v1
	v_add_nc_u32_e32 v4, 1, v2
	v_add_nc_u32_e32 v3, s7, v1
	v_cmp_le_u32_e32 vcc_lo, s26, v1
	s_wait_alu 0xfffd
	v_cndmask_b32_e32 v0, v2, v4, vcc_lo
	v_cndmask_b32_e32 v2, v1, v3, vcc_lo
	v_add_nc_u32_e32 v4, 1, v0
	v_add_nc_u32_e32 v3, s7, v2
	v_cmp_le_u32_e32 vcc_lo, s26, v2
	s_wait_alu 0xfffd
	v_cndmask_b32_e32 v1, v0, v4, vcc_lo
	v_cndmask_b32_e32 v0, v2, v3, vcc_lo
	v_readfirstlane_b32 s28, v1
	v_readfirstlane_b32 s7, v0
	s_mov_b32 s31, s28
	s_mov_b32 s5, s7
.L0_0:
	s_mul_i32 s30, s6, 16
	s_wait_alu 0xfffe
	s_mul_i32 s29, s5, 16
	s_sub_co_u32 s5, s18, s30
	s_wait_alu 0xfffe
	s_min_u32 s28, s5, 16
	s_sub_co_u32 s6, s19, s29
	s_wait_alu 0xfffe
	s_min_u32 s5, s6, 16
	v_readfirstlane_b32 s32, v10
	s_lshr_b32 s6, s24, 4
	s_and_b32 s7, s24, 15
	s_wait_alu 0xfffe
	s_mul_i32 s33, s6, 16
	s_cmp_lt_u32 0, 0
	s_add_co_ci_u32 s34, s6, 0
	s_add_co_u32 s35, 0, 0
	s_sub_co_u32 s36, s24, s33
	s_cmp_lg_u32 s36, 0
	s_add_co_ci_u32 s34, s34, 0
	s_cmp_eq_u32 s34, 0
	s_cbranch_scc1 .L0_1
	s_mov_b32 s6, s20
	s_mov_b32 s7, s21
	s_mul_i32 s26, s30, s16
	s_mul_hi_u32 s27, s30, s16
	s_wait_alu 0xfffe
	s_lshl_b64 s[24:25], s[26:27], 1
	s_wait_alu 0xfffe
	s_add_co_u32 s6, s6, s24
	s_add_co_ci_u32 s7, s7, s25
	v_bfe_u32 v12, v10, 1, 4
	v_bfe_u32 v0, v10, 0, 1
	v_mul_u32_u24_e32 v13, 8, v0
	s_sub_co_u32 s24, s28, 1
	s_mul_i32 s25, s16, 2
	v_lshlrev_b32_e32 v2, 1, v13
	s_wait_alu 0xfffe
	v_mul_lo_u32 v1, v12, s25
	s_mul_i32 s26, s24, s25
	v_add_nc_u32_e32 v0, v1, v2
	s_wait_alu 0xfffe
	v_add_nc_u32_e32 v1, s26, v2
	v_min_u32_e32 v36, v0, v1
	s_mov_b32 s24, s22
	s_mov_b32 s25, s23
	s_mul_i32 s20, s29, s17
	s_mul_hi_u32 s21, s29, s17
	s_lshl_b64 s[22:23], s[20:21], 1
	s_wait_alu 0xfffe
	s_add_co_u32 s24, s24, s22
	s_add_co_ci_u32 s25, s25, s23
	v_bfe_u32 v9, v10, 1, 4
	v_bfe_u32 v0, v10, 0, 1
	v_mul_u32_u24_e32 v11, 8, v0
	s_sub_co_u32 s20, s5, 1
	s_mul_i32 s21, s17, 2
	v_lshlrev_b32_e32 v2, 1, v11
	v_mul_lo_u32 v1, v9, s21
	s_mul_i32 s22, s20, s21
	v_add_nc_u32_e32 v0, v1, v2
	v_add_nc_u32_e32 v1, s22, v2
	v_min_u32_e32 v37, v0, v1
	s_cmp_eq_u32 s36, 0
	s_cbranch_scc1 .L0_3
	s_mul_i32 s20, s33, 2
	s_mul_hi_u32 s21, s33, 2
	s_wait_alu 0xfffe
	s_add_co_u32 s22, s6, s20
	s_add_co_ci_u32 s23, s7, s21
	v_mov_b32_e32 v6, 0
	v_mov_b32_e32 v7, 0
	v_mov_b32_e32 v4, 0
	v_mov_b32_e32 v5, 0
	v_mov_b32_e32 v2, 0
	v_mov_b32_e32 v3, 0
	v_mov_b32_e32 v0, 0
	v_mov_b32_e32 v1, 0
	v_sub_nc_u32_e32 v8, s36, v13
	v_cmp_lt_i32_e32 vcc_lo, 0, v8
	s_mov_b32 exec_lo, vcc_lo
	global_load_u16 v6, v36, s[22:23]
	v_cmp_lt_i32_e32 vcc_lo, 1, v8
	s_mov_b32 exec_lo, vcc_lo
	global_load_u16 v7, v36, s[22:23] offset:2
	v_cmp_lt_i32_e32 vcc_lo, 2, v8
	s_mov_b32 exec_lo, vcc_lo
	global_load_u16 v4, v36, s[22:23] offset:4
	v_cmp_lt_i32_e32 vcc_lo, 3, v8
	s_mov_b32 exec_lo, vcc_lo
	global_load_u16 v5, v36, s[22:23] offset:6
	v_cmp_lt_i32_e32 vcc_lo, 4, v8
	s_mov_b32 exec_lo, vcc_lo
	global_load_u16 v2, v36, s[22:23] offset:8
	v_cmp_lt_i32_e32 vcc_lo, 5, v8
	s_mov_b32 exec_lo, vcc_lo
	global_load_u16 v3, v36, s[22:23] offset:10
	v_cmp_lt_i32_e32 vcc_lo, 6, v8
	s_mov_b32 exec_lo, vcc_lo
	global_load_u16 v0, v36, s[22:23] offset:12
	v_cmp_lt_i32_e32 vcc_lo, 7, v8
	s_mov_b32 exec_lo, vcc_lo
	global_load_u16 v1, v36, s[22:23] offset:14
	s_mov_b32 exec_lo, -1
	s_wait_loadcnt 6
	v_perm_b32 v20, v7, v6, 0x5040100
	s_wait_loadcnt 4
	v_perm_b32 v21, v5, v4, 0x5040100
	s_wait_loadcnt 2
	v_perm_b32 v22, v3, v2, 0x5040100
	s_wait_loadcnt 0
	v_perm_b32 v23, v1, v0, 0x5040100
	s_mul_i32 s20, s33, 2
	s_mul_hi_u32 s21, s33, 2
	s_wait_alu 0xfffe
	s_add_co_u32 s26, s24, s20
	s_add_co_ci_u32 s27, s25, s21
	v_mov_b32_e32 v6, 0
	v_mov_b32_e32 v7, 0
	v_mov_b32_e32 v4, 0
	v_mov_b32_e32 v5, 0
	v_mov_b32_e32 v2, 0
	v_mov_b32_e32 v3, 0
	v_mov_b32_e32 v0, 0
	v_mov_b32_e32 v1, 0
	v_sub_nc_u32_e32 v8, s36, v11
	v_cmp_lt_i32_e32 vcc_lo, 0, v8
	s_mov_b32 exec_lo, vcc_lo
	global_load_u16 v6, v37, s[26:27]
	v_cmp_lt_i32_e32 vcc_lo, 1, v8
	s_mov_b32 exec_lo, vcc_lo
	global_load_u16 v7, v37, s[26:27] offset:2
	v_cmp_lt_i32_e32 vcc_lo, 2, v8
	s_mov_b32 exec_lo, vcc_lo
	global_load_u16 v4, v37, s[26:27] offset:4
	v_cmp_lt_i32_e32 vcc_lo, 3, v8
	s_mov_b32 exec_lo, vcc_lo
	global_load_u16 v5, v37, s[26:27] offset:6
	v_cmp_lt_i32_e32 vcc_lo, 4, v8
	s_mov_b32 exec_lo, vcc_lo
	global_load_u16 v2, v37, s[26:27] offset:8
	v_cmp_lt_i32_e32 vcc_lo, 5, v8
	s_mov_b32 exec_lo, vcc_lo
	global_load_u16 v3, v37, s[26:27] offset:10
	v_cmp_lt_i32_e32 vcc_lo, 6, v8
	s_mov_b32 exec_lo, vcc_lo
	global_load_u16 v0, v37, s[26:27] offset:12
	v_cmp_lt_i32_e32 vcc_lo, 7, v8
	s_mov_b32 exec_lo, vcc_lo
	global_load_u16 v1, v37, s[26:27] offset:14
	s_mov_b32 exec_lo, -1
	s_wait_loadcnt 6
	v_perm_b32 v16, v7, v6, 0x5040100
	s_wait_loadcnt 4
	v_perm_b32 v17, v5, v4, 0x5040100
	s_wait_loadcnt 2
	v_perm_b32 v18, v3, v2, 0x5040100
	s_wait_loadcnt 0
	v_perm_b32 v19, v1, v0, 0x5040100
	s_branch .L0_2
.L0_3:
	s_mul_i32 s20, s35, 2
	s_mul_hi_u32 s21, s35, 2
	s_wait_alu 0xfffe
	s_add_co_u32 s22, s6, s20
	s_add_co_ci_u32 s23, s7, s21
	global_load_b128 v[20:23], v36, s[22:23]
	s_mul_i32 s20, s35, 2
	s_mul_hi_u32 s21, s35, 2
	s_wait_alu 0xfffe
	s_add_co_u32 s26, s24, s20
	s_add_co_ci_u32 s27, s25, s21
	global_load_b128 v[16:19], v37, s[26:27]
	s_sub_co_u32 s20, s33, s35
	s_add_co_u32 s35, s35, 16
	s_wait_alu 0xfffe
	s_cmp_lt_u32 16, s20
	s_cselect_b32 s35, s35, 0
.L0_2:
.L0_1:
	v_mov_b32_e32 v0, 0
	v_mov_b32_e32 v1, 0
	v_mov_b32_e32 v2, 0
	v_mov_b32_e32 v3, 0
	v_mov_b32_e32 v4, 0
	v_mov_b32_e32 v5, 0
	v_mov_b32_e32 v6, 0
	v_mov_b32_e32 v7, 0
	s_cmp_eq_u32 s34, 0
	s_cbranch_scc1 .L0_4
	v_mul_u32_u24_e32 v8, 16, v12
	v_lshrrev_b32_e32 v12, 3, v13
	v_mad_u32_u24 v35, v12, 0x100, v8
	v_bfe_u32 v12, v10, 0, 4
	v_bfe_u32 v8, v10, 4, 1
	v_mul_u32_u24_e32 v13, 8, v8
	v_mul_u32_u24_e32 v8, 16, v12
	v_lshrrev_b32_e32 v12, 3, v13
	v_mad_u32_u24 v32, v12, 0x100, v8
	v_mul_u32_u24_e32 v8, 16, v9
	v_lshrrev_b32_e32 v9, 3, v11
	v_mad_u32_u24 v34, v9, 0x100, v8
	v_bfe_u32 v9, v10, 0, 4
	v_bfe_u32 v8, v10, 4, 1
	v_mul_u32_u24_e32 v10, 8, v8
	v_mul_u32_u24_e32 v8, 16, v9
	v_lshrrev_b32_e32 v9, 3, v10
	v_mad_u32_u24 v33, v9, 0x100, v8
	s_mov_b32 s20, 0x400
	s_wait_loadcnt 1
	ds_store_b128 v35, v[20:23]
	s_wait_loadcnt 0
	ds_store_b128 v34, v[16:19] offset:512
	s_cmp_eq_u32 s34, 1
	s_cselect_b32 s21, s36, 0
	s_wait_alu 0xfffe
	s_cmp_eq_u32 s21, 0
	s_cselect_b32 s36, 16, s21
	v_add_nc_u32_e32 v35, s20, v35
	v_add_nc_u32_e32 v34, s20, v34
	s_cmp_eq_u32 s34, 1
	s_cbranch_scc1 .L0_5
	s_mul_i32 s36, s35, 2
	s_mul_hi_u32 s37, s35, 2
	s_wait_alu 0xfffe
	s_add_co_u32 s22, s6, s36
	s_add_co_ci_u32 s23, s7, s37
	global_load_b128 v[20:23], v36, s[22:23]
	s_mul_i32 s36, s35, 2
	s_mul_hi_u32 s37, s35, 2
	s_wait_alu 0xfffe
	s_add_co_u32 s26, s24, s36
	s_add_co_ci_u32 s27, s25, s37
	global_load_b128 v[16:19], v37, s[26:27]
.L0_5:
	ds_load_b128 v[12:15], v33 offset:512
	ds_load_b128 v[8:11], v32
	s_cmp_eq_u32 s34, 1
	s_cbranch_scc1 .L0_6
	s_cmp_lt_u32 s34, 4
	s_cbranch_scc1 .L0_7
	s_sub_co_u32 s21, s33, s35
	s_add_co_u32 s35, s35, 16
	s_wait_alu 0xfffe
	s_cmp_lt_u32 16, s21
	s_cselect_b32 s35, s35, 0
	s_mul_i32 s36, s35, 2
	s_mul_hi_u32 s37, s35, 2
	s_wait_alu 0xfffe
	s_add_co_u32 s22, s6, s36
	s_add_co_ci_u32 s23, s7, s37
	global_load_b128 v[28:31], v36, s[22:23]
	s_mul_i32 s36, s35, 2
	s_mul_hi_u32 s37, s35, 2
	s_wait_alu 0xfffe
	s_add_co_u32 s26, s24, s36
	s_add_co_ci_u32 s27, s25, s37
	global_load_b128 v[24:27], v37, s[26:27]
.L0_8:
	s_sub_co_u32 s21, s33, s35
	s_add_co_u32 s35, s35, 16
	s_wait_alu 0xfffe
	s_cmp_lt_u32 16, s21
	s_cselect_b32 s35, s35, 0
	s_mul_i32 s36, s35, 2
	s_mul_hi_u32 s37, s35, 2
	s_wait_alu 0xfffe
	s_add_co_u32 s22, s6, s36
	s_add_co_ci_u32 s23, s7, s37
	s_mul_i32 s36, s35, 2
	s_mul_hi_u32 s37, s35, 2
	s_wait_alu 0xfffe
	s_add_co_u32 s26, s24, s36
	s_add_co_ci_u32 s27, s25, s37
	s_wait_loadcnt 3
	ds_store_b128 v35, v[20:23]
	s_wait_loadcnt 2
	ds_store_b128 v34, v[16:19] offset:512
	global_load_b128 v[20:23], v36, s[22:23]
	global_load_b128 v[16:19], v37, s[26:27]
	s_wait_dscnt 2
	v_wmma_f32_16x16x16_f16 v[0:7], v[12:15], v[8:11], v[0:7]
	v_add_nc_u32_e32 v32, s20, v32
	v_add_nc_u32_e32 v33, s20, v33
	s_sub_co_u32 s20, 0, s20
	s_wait_alu 0xfffe
	v_add_nc_u32_e32 v35, s20, v35
	v_add_nc_u32_e32 v34, s20, v34
	ds_load_b128 v[12:15], v33 offset:512
	ds_load_b128 v[8:11], v32
	s_sub_co_u32 s34, s34, 2
	s_cmp_lt_u32 s34, 4
	s_cbranch_scc1 .L0_9
	s_sub_co_u32 s21, s33, s35
	s_add_co_u32 s35, s35, 16
	s_wait_alu 0xfffe
	s_cmp_lt_u32 16, s21
	s_cselect_b32 s35, s35, 0
	s_mul_i32 s36, s35, 2
	s_mul_hi_u32 s37, s35, 2
	s_wait_alu 0xfffe
	s_add_co_u32 s22, s6, s36
	s_add_co_ci_u32 s23, s7, s37
	s_mul_i32 s36, s35, 2
	s_mul_hi_u32 s37, s35, 2
	s_wait_alu 0xfffe
	s_add_co_u32 s26, s24, s36
	s_add_co_ci_u32 s27, s25, s37
	s_wait_loadcnt 3
	ds_store_b128 v35, v[28:31]
	s_wait_loadcnt 2
	ds_store_b128 v34, v[24:27] offset:512
	global_load_b128 v[28:31], v36, s[22:23]
	global_load_b128 v[24:27], v37, s[26:27]
	s_wait_dscnt 2
	v_wmma_f32_16x16x16_f16 v[0:7], v[12:15], v[8:11], v[0:7]
	v_add_nc_u32_e32 v32, s20, v32
	v_add_nc_u32_e32 v33, s20, v33
	s_sub_co_u32 s20, 0, s20
	s_wait_alu 0xfffe
	v_add_nc_u32_e32 v35, s20, v35
	v_add_nc_u32_e32 v34, s20, v34
	ds_load_b128 v[12:15], v33 offset:512
	ds_load_b128 v[8:11], v32
	s_branch .L0_8
.L0_9:
	s_wait_loadcnt 3
	ds_store_b128 v35, v[28:31]
	s_wait_loadcnt 2
	ds_store_b128 v34, v[24:27] offset:512
	s_wait_dscnt 2
	v_wmma_f32_16x16x16_f16 v[0:7], v[12:15], v[8:11], v[0:7]
	v_add_nc_u32_e32 v32, s20, v32
	v_add_nc_u32_e32 v33, s20, v33
	s_sub_co_u32 s20, 0, s20
	s_wait_alu 0xfffe
	v_add_nc_u32_e32 v35, s20, v35
	v_add_nc_u32_e32 v34, s20, v34
	ds_load_b128 v[12:15], v33 offset:512
	ds_load_b128 v[8:11], v32
.L0_7:
	s_cmp_eq_u32 s34, 2
	s_cbranch_scc1 .L0_10
.L0_11:
	s_sub_co_u32 s21, s33, s35
	s_add_co_u32 s35, s35, 16
	s_wait_alu 0xfffe
	s_cmp_lt_u32 16, s21
	s_cselect_b32 s35, s35, 0
	s_mul_i32 s36, s35, 2
	s_mul_hi_u32 s37, s35, 2
	s_wait_alu 0xfffe
	s_add_co_u32 s22, s6, s36
	s_add_co_ci_u32 s23, s7, s37
	s_mul_i32 s36, s35, 2
	s_mul_hi_u32 s37, s35, 2
	s_wait_alu 0xfffe
	s_add_co_u32 s26, s24, s36
	s_add_co_ci_u32 s27, s25, s37
	s_wait_loadcnt 1
	ds_store_b128 v35, v[20:23]
	s_wait_loadcnt 0
	ds_store_b128 v34, v[16:19] offset:512
	global_load_b128 v[20:23], v36, s[22:23]
	global_load_b128 v[16:19], v37, s[26:27]
	s_wait_dscnt 2
	v_wmma_f32_16x16x16_f16 v[0:7], v[12:15], v[8:11], v[0:7]
	v_add_nc_u32_e32 v32, s20, v32
	v_add_nc_u32_e32 v33, s20, v33
	s_sub_co_u32 s20, 0, s20
	s_wait_alu 0xfffe
	v_add_nc_u32_e32 v35, s20, v35
	v_add_nc_u32_e32 v34, s20, v34
	ds_load_b128 v[12:15], v33 offset:512
	ds_load_b128 v[8:11], v32
	s_sub_co_u32 s34, s34, 1
	s_cmp_lg_u32 s34, 2
	s_cbranch_scc1 .L0_11
.L0_10:
	s_wait_loadcnt 1
	ds_store_b128 v35, v[20:23]
	s_wait_loadcnt 0
	ds_store_b128 v34, v[16:19] offset:512
	s_wait_dscnt 2
	v_wmma_f32_16x16x16_f16 v[0:7], v[12:15], v[8:11], v[0:7]
	v_add_nc_u32_e32 v32, s20, v32
	v_add_nc_u32_e32 v33, s20, v33
	s_sub_co_u32 s20, 0, s20
	s_wait_alu 0xfffe
	v_add_nc_u32_e32 v35, s20, v35
	v_add_nc_u32_e32 v34, s20, v34
	ds_load_b128 v[12:15], v33 offset:512
	ds_load_b128 v[8:11], v32
.L0_6:
	s_wait_dscnt 0
	v_wmma_f32_16x16x16_f16 v[0:7], v[12:15], v[8:11], v[0:7]
.L0_12:
.L0_4:
	v_mbcnt_lo_u32_b32 v8, -1, s32
	v_bfe_u32 v9, v8, 0, 4
	v_bfe_u32 v10, v8, 4, 1
	v_mul_u32_u24_e32 v8, 8, v10
	s_load_b128 s[20:23], s[0:1], 0x60
	s_load_b128 s[24:27], s[0:1], 0x70
	s_load_b32 s6, s[0:1], 0x80
	s_wait_kmcnt 0
	s_or_b32 s6, s22, s23
	s_cmp_eq_u32 s21, 0
	s_wait_alu 0xfffe
	s_cselect_b32 s6, s6, 0
	s_mul_i32 s32, s31, s25
	s_mul_hi_u32 s33, s31, s25
	s_wait_alu 0xfffe
	s_lshl_b64 s[24:25], s[32:33], 2
	s_wait_alu 0xfffe
	s_add_co_u32 s26, s22, s24
	s_add_co_ci_u32 s27, s23, s25
.L0_13:
	v_mov_b32_e32 v10, 0
	s_sub_co_u32 s7, s18, 1
	s_mov_b32 s20, -1
	s_sub_co_u32 s21, s19, 1
	s_mov_b32 s16, -1
	s_mov_b32 s16, 0
	s_and_b32 s17, s9, 0x7fffffff
	s_or_b32 s16, s16, s17
	s_cmp_eq_u32 s16, 0
	s_cbranch_scc1 .L0_14
	s_mov_b32 s18, s14
	s_mov_b32 s19, s15
.L0_14:
	s_mov_b32 s22, s12
	s_mov_b32 s23, s13
	s_mov_b32 s12, 0
.L0_16:
	s_mov_b32 s13, 0
	s_mov_b32 s14, 0
	v_mov_b32_e32 v12, v0
	v_mov_b32_e32 v13, v1
	v_mov_b32_e32 v14, v2
	v_mov_b32_e32 v15, v3
	s_wait_loadcnt 0
	v_mov_b32_e32 v16, v4
	v_mov_b32_e32 v17, v5
	v_mov_b32_e32 v18, v6
	v_mov_b32_e32 v19, v7
.L0_17:
	s_add_co_u32 s15, s30, s13
	s_add_co_u32 s17, s29, s14
	s_sub_co_u32 s21, s28, s13
	s_sub_co_u32 s24, s5, s14
	v_add_nc_u32_e32 v0, s15, v9
	v_add_nc_u32_e32 v1, s17, v8
	s_wait_alu 0xfffe
	v_sub_nc_u32_e32 v2, s21, v9
	v_sub_nc_u32_e32 v3, s24, v8
	s_cmp_eq_u32 s16, 0
	s_cbranch_scc1 .L0_19
	v_mov_b32_e32 v4, s11
	v_mad_co_u64_u32_e64 v[6:7], vcc_lo, v0, 1, 0
	v_mad_co_u64_u32_e64 v[8:9], vcc_lo, v1, v4, v[6:7]
	v_lshlrev_b64_e64 v[6:7], 1, v[8:9]
	v_add_co_u32_e64 v8, vcc_lo, s18, v6
	s_wait_alu 0xfffd
	v_add_co_ci_u32_e64 v9, vcc_lo, s19, v7, vcc_lo
	v_cmp_lt_i32_e32 vcc_lo, 0, v3
	s_wait_alu 0xfffd
	v_cndmask_b32_e32 v5, 0, v2, vcc_lo
	v_cmp_lt_i32_e32 vcc_lo, 0, v5
	s_mov_b32 exec_lo, vcc_lo
	global_load_u16 v5, v[8:9], off
	s_mov_b32 exec_lo, -1
	v_mad_co_u64_u32_e64 v[6:7], vcc_lo, v4, 2, v[8:9]
	v_cmp_lt_i32_e32 vcc_lo, 1, v3
	s_wait_alu 0xfffd
	v_cndmask_b32_e32 v11, 0, v2, vcc_lo
	v_cmp_lt_i32_e32 vcc_lo, 0, v11
	s_mov_b32 exec_lo, vcc_lo
	global_load_u16 v11, v[6:7], off
	s_mov_b32 exec_lo, -1
	v_mad_co_u64_u32_e64 v[6:7], vcc_lo, v4, 4, v[8:9]
	v_cmp_lt_i32_e32 vcc_lo, 2, v3
	s_wait_alu 0xfffd
	v_cndmask_b32_e32 v20, 0, v2, vcc_lo
	v_cmp_lt_i32_e32 vcc_lo, 0, v20
	s_mov_b32 exec_lo, vcc_lo
	global_load_u16 v20, v[6:7], off
	s_mov_b32 exec_lo, -1
	v_mad_co_u64_u32_e64 v[6:7], vcc_lo, v4, 6, v[8:9]
	v_cmp_lt_i32_e32 vcc_lo, 3, v3
	s_wait_alu 0xfffd
	v_cndmask_b32_e32 v21, 0, v2, vcc_lo
	v_cmp_lt_i32_e32 vcc_lo, 0, v21
	s_mov_b32 exec_lo, vcc_lo
	global_load_u16 v21, v[6:7], off
	s_mov_b32 exec_lo, -1
	v_mad_co_u64_u32_e64 v[6:7], vcc_lo, v4, 8, v[8:9]
	v_cmp_lt_i32_e32 vcc_lo, 4, v3
	s_wait_alu 0xfffd
	v_cndmask_b32_e32 v22, 0, v2, vcc_lo
	v_cmp_lt_i32_e32 vcc_lo, 0, v22
	s_mov_b32 exec_lo, vcc_lo
	global_load_u16 v22, v[6:7], off
	s_mov_b32 exec_lo, -1
	v_mad_co_u64_u32_e64 v[6:7], vcc_lo, v4, 10, v[8:9]
	v_cmp_lt_i32_e32 vcc_lo, 5, v3
	s_wait_alu 0xfffd
	v_cndmask_b32_e32 v23, 0, v2, vcc_lo
	v_cmp_lt_i32_e32 vcc_lo, 0, v23
	s_mov_b32 exec_lo, vcc_lo
	global_load_u16 v23, v[6:7], off
	s_mov_b32 exec_lo, -1
	v_mad_co_u64_u32_e64 v[6:7], vcc_lo, v4, 12, v[8:9]
	v_cmp_lt_i32_e32 vcc_lo, 6, v3
	s_wait_alu 0xfffd
	v_cndmask_b32_e32 v24, 0, v2, vcc_lo
	v_cmp_lt_i32_e32 vcc_lo, 0, v24
	s_mov_b32 exec_lo, vcc_lo
	global_load_u16 v24, v[6:7], off
	s_mov_b32 exec_lo, -1
	v_mad_co_u64_u32_e64 v[6:7], vcc_lo, v4, 14, v[8:9]
	v_cmp_lt_i32_e32 vcc_lo, 7, v3
	s_wait_alu 0xfffd
	v_cndmask_b32_e32 v4, 0, v2, vcc_lo
	v_cmp_lt_i32_e32 vcc_lo, 0, v4
	s_mov_b32 exec_lo, vcc_lo
	global_load_u16 v4, v[6:7], off
	s_mov_b32 exec_lo, -1
.L0_19:
	s_cmp_eq_u32 s13, s20
	s_cbranch_scc1 .L0_20
	s_mov_b32 s20, s13
	s_wait_alu 0xf1ff
	v_min_u32_e32 v6, s7, v0
	v_mov_b32_e32 v10, 0
	s_cmp_eq_u32 s6, 0
	s_cbranch_scc1 .L0_21
	v_mad_co_u64_u32_e64 v[8:9], vcc_lo, v6, 4, s[26:27]
	global_load_b32 v10, v[8:9], off
.L0_22:
.L0_21:
.L0_23:
.L0_20:
	s_wait_loadcnt 0
	v_fma_f32 v12, s8, v12, v10
	v_fma_f32 v13, s8, v13, v10
	v_fma_f32 v14, s8, v14, v10
	v_fma_f32 v15, s8, v15, v10
	v_fma_f32 v16, s8, v16, v10
	v_fma_f32 v17, s8, v17, v10
	v_fma_f32 v18, s8, v18, v10
	v_fma_f32 v19, s8, v19, v10
	s_cmp_eq_u32 s16, 0
	s_cbranch_scc1 .L0_24
	.long 0xd58b0006, 0x105 // v_cvt_f32_f16_e64 v6, v5
	v_fmac_f32_e32 v12, s9, v6
	.long 0xd58b0005, 0x10b // v_cvt_f32_f16_e64 v5, v11
	v_fmac_f32_e32 v13, s9, v5
	.long 0xd58b0005, 0x114 // v_cvt_f32_f16_e64 v5, v20
	v_fmac_f32_e32 v14, s9, v5
	.long 0xd58b0005, 0x115 // v_cvt_f32_f16_e64 v5, v21
	v_fmac_f32_e32 v15, s9, v5
	.long 0xd58b0005, 0x116 // v_cvt_f32_f16_e64 v5, v22
	v_fmac_f32_e32 v16, s9, v5
	.long 0xd58b0005, 0x117 // v_cvt_f32_f16_e64 v5, v23
	v_fmac_f32_e32 v17, s9, v5
	.long 0xd58b0005, 0x118 // v_cvt_f32_f16_e64 v5, v24
	v_fmac_f32_e32 v18, s9, v5
	.long 0xd58b0005, 0x104 // v_cvt_f32_f16_e64 v5, v4
	v_fmac_f32_e32 v19, s9, v5
.L0_24:
	v_cmp_lt_f32_e64 vcc_lo, v12, 0
	s_wait_alu 0xfffd
	v_cndmask_b32_e64 v12, v12, 0, vcc_lo
	v_cmp_lt_f32_e64 vcc_lo, v13, 0
	s_wait_alu 0xfffd
	v_cndmask_b32_e64 v13, v13, 0, vcc_lo
	v_cmp_lt_f32_e64 vcc_lo, v14, 0
	s_wait_alu 0xfffd
	v_cndmask_b32_e64 v14, v14, 0, vcc_lo
	v_cmp_lt_f32_e64 vcc_lo, v15, 0
	s_wait_alu 0xfffd
	v_cndmask_b32_e64 v15, v15, 0, vcc_lo
	v_cmp_lt_f32_e64 vcc_lo, v16, 0
	s_wait_alu 0xfffd
	v_cndmask_b32_e64 v16, v16, 0, vcc_lo
	v_cmp_lt_f32_e64 vcc_lo, v17, 0
	s_wait_alu 0xfffd
	v_cndmask_b32_e64 v17, v17, 0, vcc_lo
	v_cmp_lt_f32_e64 vcc_lo, v18, 0
	s_wait_alu 0xfffd
	v_cndmask_b32_e64 v18, v18, 0, vcc_lo
	v_cmp_lt_f32_e64 vcc_lo, v19, 0
	s_wait_alu 0xfffd
	v_cndmask_b32_e64 v19, v19, 0, vcc_lo
.L0_25:
	v_mov_b32_e32 v4, s10
	v_mad_co_u64_u32_e64 v[6:7], vcc_lo, v0, 1, 0
	v_mad_co_u64_u32_e64 v[8:9], vcc_lo, v1, v4, v[6:7]
	v_lshlrev_b64_e64 v[0:1], 1, v[8:9]
	v_add_co_u32_e64 v6, vcc_lo, s22, v0
	s_wait_alu 0xfffd
	v_add_co_ci_u32_e64 v7, vcc_lo, s23, v1, vcc_lo
	.long 0xd58a000c, 0x10c // v_cvt_f16_f32_e64 v12, v12
	.long 0xd58a000d, 0x10d // v_cvt_f16_f32_e64 v13, v13
	.long 0xd58a000e, 0x10e // v_cvt_f16_f32_e64 v14, v14
	.long 0xd58a000f, 0x10f // v_cvt_f16_f32_e64 v15, v15
	.long 0xd58a0010, 0x110 // v_cvt_f16_f32_e64 v16, v16
	.long 0xd58a0011, 0x111 // v_cvt_f16_f32_e64 v17, v17
	.long 0xd58a0012, 0x112 // v_cvt_f16_f32_e64 v18, v18
	.long 0xd58a0013, 0x113 // v_cvt_f16_f32_e64 v19, v19
	v_cmp_lt_i32_e32 vcc_lo, 0, v3
	s_wait_alu 0xfffd
	v_cndmask_b32_e32 v0, 0, v2, vcc_lo
	v_cmp_lt_i32_e32 vcc_lo, 0, v0
	s_mov_b32 exec_lo, vcc_lo
	global_store_b16 v[6:7], v12, off
	s_mov_b32 exec_lo, -1
	v_mad_co_u64_u32_e64 v[0:1], vcc_lo, v4, 2, v[6:7]
	v_cmp_lt_i32_e32 vcc_lo, 1, v3
	s_wait_alu 0xfffd
	v_cndmask_b32_e32 v5, 0, v2, vcc_lo
	v_cmp_lt_i32_e32 vcc_lo, 0, v5
	s_mov_b32 exec_lo, vcc_lo
	global_store_b16 v[0:1], v13, off
	s_mov_b32 exec_lo, -1
	v_mad_co_u64_u32_e64 v[0:1], vcc_lo, v4, 4, v[6:7]
	v_cmp_lt_i32_e32 vcc_lo, 2, v3
	s_wait_alu 0xfffd
	v_cndmask_b32_e32 v5, 0, v2, vcc_lo
	v_cmp_lt_i32_e32 vcc_lo, 0, v5
	s_mov_b32 exec_lo, vcc_lo
	global_store_b16 v[0:1], v14, off
	s_mov_b32 exec_lo, -1
	v_mad_co_u64_u32_e64 v[0:1], vcc_lo, v4, 6, v[6:7]
	v_cmp_lt_i32_e32 vcc_lo, 3, v3
	s_wait_alu 0xfffd
	v_cndmask_b32_e32 v5, 0, v2, vcc_lo
	v_cmp_lt_i32_e32 vcc_lo, 0, v5
	s_mov_b32 exec_lo, vcc_lo
	global_store_b16 v[0:1], v15, off
	s_mov_b32 exec_lo, -1
	v_mad_co_u64_u32_e64 v[0:1], vcc_lo, v4, 8, v[6:7]
	v_cmp_lt_i32_e32 vcc_lo, 4, v3
	s_wait_alu 0xfffd
	v_cndmask_b32_e32 v5, 0, v2, vcc_lo
	v_cmp_lt_i32_e32 vcc_lo, 0, v5
	s_mov_b32 exec_lo, vcc_lo
	global_store_b16 v[0:1], v16, off
	s_mov_b32 exec_lo, -1
	v_mad_co_u64_u32_e64 v[0:1], vcc_lo, v4, 10, v[6:7]
	v_cmp_lt_i32_e32 vcc_lo, 5, v3
	s_wait_alu 0xfffd
	v_cndmask_b32_e32 v5, 0, v2, vcc_lo
	v_cmp_lt_i32_e32 vcc_lo, 0, v5
	s_mov_b32 exec_lo, vcc_lo
	global_store_b16 v[0:1], v17, off
	s_mov_b32 exec_lo, -1
	v_mad_co_u64_u32_e64 v[0:1], vcc_lo, v4, 12, v[6:7]
	v_cmp_lt_i32_e32 vcc_lo, 6, v3
	s_wait_alu 0xfffd
	v_cndmask_b32_e32 v5, 0, v2, vcc_lo
	v_cmp_lt_i32_e32 vcc_lo, 0, v5
	s_mov_b32 exec_lo, vcc_lo
	global_store_b16 v[0:1], v18, off
	s_mov_b32 exec_lo, -1
	v_mad_co_u64_u32_e64 v[0:1], vcc_lo, v4, 14, v[6:7]
	v_cmp_lt_i32_e32 vcc_lo, 7, v3
	s_wait_alu 0xfffd
	v_cndmask_b32_e32 v3, 0, v2, vcc_lo
	v_cmp_lt_i32_e32 vcc_lo, 0, v3
	s_mov_b32 exec_lo, vcc_lo
	global_store_b16 v[0:1], v19, off
	s_mov_b32 exec_lo, -1
.L0_18:
	s_add_co_u32 s12, s12, 1
.L0_15:
	s_endpgm
.size kernel, .-kernel
.rodata
.p2align 6
.amdhsa_kernel kernel
	.amdhsa_group_segment_fixed_size 2048
	.amdhsa_kernarg_size 132
	.amdhsa_user_sgpr_dispatch_ptr 0
	.amdhsa_user_sgpr_kernarg_segment_ptr 1
	.amdhsa_system_sgpr_workgroup_id_y 1
	.amdhsa_system_sgpr_workgroup_id_z 1
	.amdhsa_next_free_vgpr 38
	.amdhsa_next_free_sgpr 38
	.amdhsa_float_denorm_mode_32 3
	.amdhsa_wavefront_size32 1
	.amdhsa_forward_progress 0
.end_amdhsa_kernel
.text
.p2alignl 8, 0xbf9f0000
.fill 256, 4, 0xbf9f0000
.amdgpu_metadata
---
amdhsa.version: [1, 1]
amdhsa.target: 'amdgcn-amd-amdhsa--gfx1201'
amdhsa.kernels:
- .name: 'kernel'
  .symbol: 'kernel.kd'
  .kernarg_segment_size: 132
  .kernarg_segment_align: 8
  .group_segment_fixed_size: 2048
  .private_segment_fixed_size: 0
  .wavefront_size: 32
  .sgpr_count: 38
  .vgpr_count: 38
  .max_flat_workgroup_size: 32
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
  - {.offset: 104, .size: 8, .value_kind: by_value}
  - {.offset: 112, .size: 4, .value_kind: by_value}
  - {.offset: 116, .size: 4, .value_kind: by_value}
  - {.offset: 120, .size: 4, .value_kind: by_value}
  - {.offset: 124, .size: 4, .value_kind: by_value}
  - {.offset: 128, .size: 4, .value_kind: by_value}
...
.end_amdgpu_metadata
