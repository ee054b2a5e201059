.amdgcn_target "amdgcn-amd-amdhsa--gfx1100"
.amdhsa_code_object_version 4
.text
.protected kernel
.globl kernel
.p2align 8
.type kernel,@function
kernel:
	v_mov_b32_e32 v1, v0
	s_mov_b32 s2, s13
	s_mov_b32 s3, s14
	s_mov_b32 s4, s15
	s_load_b128 s[12:15], s[0:1], 0x10
	s_load_b128 s[20:23], s[0:1], 0x20
	s_load_b128 s[8:11], s[0:1], 0x30
	s_load_b128 s[16:19], s[0:1], 0x40
	s_load_b64 s[6:7], s[0:1], 0x50
	s_load_b32 s5, s[0:1], 0x58
	s_waitcnt lgkmcnt(0)
	s_cmp_eq_u32 s8, 0
	s_cselect_b32 s6, 0, s6
	s_cmp_eq_u32 s6, 0
	s_cselect_b32 s8, 0, s8
	s_mul_i32 s28, s2, 16
	s_mul_i32 s27, s3, 16
	s_sub_u32 s24, s18, s28
	s_min_u32 s5, s24, 16
	s_sub_u32 s24, s19, s27
	s_min_u32 s26, s24, 16
	v_readfirstlane_b32 s29, v1
	s_lshr_b32 s24, s6, 4
	s_and_b32 s25, s6, 15
	s_mul_i32 s30, s24, 16
	s_cmp_lt_u32 0, 0
	s_addc_u32 s31, s24, 0
	s_add_u32 s32, 0, 0
	s_sub_u32 s33, s6, s30
	s_cmp_lg_u32 s33, 0
	s_addc_u32 s31, s31, 0
	s_cmp_eq_u32 s31, 0
	s_cbranch_scc1 .L0_0
	s_mov_b32 s6, s20
	s_mov_b32 s7, s21
	s_mul_i32 s24, s28, s16
	s_mul_hi_u32 s25, s28, s16
	s_add_u32 s6, s6, s24
	s_addc_u32 s7, s7, s25
	v_bfe_u32 v2, v1, 1, 4
	v_bfe_u32 v0, v1, 0, 1
	v_mul_u32_u24_e32 v13, 8, v0
	s_sub_u32 s24, s5, 1
	v_mul_lo_u32 v3, v2, s16
	s_mul_i32 s25, s24, s16
	v_add_nc_u32_e32 v0, v3, v13
	v_add_nc_u32_e32 v3, s25, v13
	v_min_u32_e32 v24, v0, v3
	s_mov_b32 s24, s22
	s_mov_b32 s25, s23
	s_mul_i32 s20, s27, s17
	s_mul_hi_u32 s21, s27, s17
	s_add_u32 s24, s24, s20
	s_addc_u32 s25, s25, s21
	v_bfe_u32 v0, v1, 1, 4
	v_bfe_u32 v4, v1, 0, 1
	v_mul_u32_u24_e32 v3, 8, v4
	s_sub_u32 s20, s26, 1
	v_mul_lo_u32 v5, v0, s17
	s_mul_i32 s21, s20, s17
	v_add_nc_u32_e32 v4, v5, v3
	v_add_nc_u32_e32 v5, s21, v3
	v_min_u32_e32 v25, v4, v5
	s_cmp_eq_u32 s33, 0
	s_cbranch_scc1 .L0_2
	s_mul_i32 s16, s30, 1
	s_mul_hi_u32 s17, s30, 1
	s_add_u32 s18, s6, s16
	s_addc_u32 s19, s7, s17
	v_mov_b32_e32 v9, 0
	v_mov_b32_e32 v12, 0
	v_mov_b32_e32 v10, 0
	v_mov_b32_e32 v11, 0
	v_mov_b32_e32 v5, 0
	v_mov_b32_e32 v8, 0
	v_mov_b32_e32 v6, 0
	v_mov_b32_e32 v7, 0
	v_sub_nc_u32_e32 v4, s33, v13
	v_cmp_lt_i32_e32 vcc_lo, 0, v4
	s_mov_b32 exec_lo, vcc_lo
	global_load_u8 v9, v24, s[18:19]
	v_cmp_lt_i32_e32 vcc_lo, 1, v4
	s_mov_b32 exec_lo, vcc_lo
	global_load_u8 v12, v24, s[18:19] offset:1
	v_cmp_lt_i32_e32 vcc_lo, 2, v4
	s_mov_b32 exec_lo, vcc_lo
	global_load_u8 v10, v24, s[18:19] offset:2
	v_cmp_lt_i32_e32 vcc_lo, 3, v4
	s_mov_b32 exec_lo, vcc_lo
	global_load_u8 v11, v24, s[18:19] offset:3
	v_cmp_lt_i32_e32 vcc_lo, 4, v4
	s_mov_b32 exec_lo, vcc_lo
	global_load_u8 v5, v24, s[18:19] offset:4
	v_cmp_lt_i32_e32 vcc_lo, 5, v4
	s_mov_b32 exec_lo, vcc_lo
	global_load_u8 v8, v24, s[18:19] offset:5
	v_cmp_lt_i32_e32 vcc_lo, 6, v4
	s_mov_b32 exec_lo, vcc_lo
	global_load_u8 v6, v24, s[18:19] offset:6
	v_cmp_lt_i32_e32 vcc_lo, 7, v4
	s_mov_b32 exec_lo, vcc_lo
	global_load_u8 v7, v24, s[18:19] offset:7
	s_mov_b32 exec_lo, -1
	s_waitcnt vmcnt(6)
	v_perm_b32 v4, v12, v9, 0xc0c0400
	s_waitcnt vmcnt(4)
	v_perm_b32 v9, v11, v10, 0xc0c0400
	v_perm_b32 v22, v9, v4, 0x5040100
	s_waitcnt vmcnt(2)
	v_perm_b32 v4, v8, v5, 0xc0c0400
	s_waitcnt vmcnt(0)
	v_perm_b32 v5, v7, v6, 0xc0c0400
	v_perm_b32 v23, v5, v4, 0x5040100
	s_mul_i32 s16, s30, 1
	s_mul_hi_u32 s17, s30, 1
	s_add_u32 s20, s24, s16
	s_addc_u32 s21, s25, s17
	v_mov_b32_e32 v9, 0
	v_mov_b32_e32 v12, 0
	v_mov_b32_e32 v10, 0
	v_mov_b32_e32 v11, 0
	v_mov_b32_e32 v5, 0
	v_mov_b32_e32 v8, 0
	v_mov_b32_e32 v6, 0
	v_mov_b32_e32 v7, 0
	v_sub_nc_u32_e32 v4, s33, v3
	v_cmp_lt_i32_e32 vcc_lo, 0, v4
	s_mov_b32 exec_lo, vcc_lo
	global_load_u8 v9, v25, s[20:21]
	v_cmp_lt_i32_e32 vcc_lo, 1, v4
	s_mov_b32 exec_lo, vcc_lo
	global_load_u8 v12, v25, s[20:21] offset:1
	v_cmp_lt_i32_e32 vcc_lo, 2, v4
	s_mov_b32 exec_lo, vcc_lo
	global_load_u8 v10, v25, s[20:21] offset:2
	v_cmp_lt_i32_e32 vcc_lo, 3, v4
	s_mov_b32 exec_lo, vcc_lo
	global_load_u8 v11, v25, s[20:21] offset:3
	v_cmp_lt_i32_e32 vcc_lo, 4, v4
	s_mov_b32 exec_lo, vcc_lo
	global_load_u8 v5, v25, s[20:21] offset:4
	v_cmp_lt_i32_e32 vcc_lo, 5, v4
	s_mov_b32 exec_lo, vcc_lo
	global_load_u8 v8, v25, s[20:21] offset:5
	v_cmp_lt_i32_e32 vcc_lo, 6, v4
	s_mov_b32 exec_lo, vcc_lo
	global_load_u8 v6, v25, s[20:21] offset:6
	v_cmp_lt_i32_e32 vcc_lo, 7, v4
	s_mov_b32 exec_lo, vcc_lo
	global_load_u8 v7, v25, s[20:21] offset:7
	s_mov_b32 exec_lo, -1
	s_waitcnt vmcnt(6)
	v_perm_b32 v4, v12, v9, 0xc0c0400
	s_waitcnt vmcnt(4)
	v_perm_b32 v9, v11, v10, 0xc0c0400
	v_perm_b32 v20, v9, v4, 0x5040100
	s_waitcnt vmcnt(2)
	v_perm_b32 v4, v8, v5, 0xc0c0400
	s_waitcnt vmcnt(0)
	v_perm_b32 v5, v7, v6, 0xc0c0400
	v_perm_b32 v21, v5, v4, 0x5040100
	s_branch .L0_1
.L0_2:
	s_mul_i32 s16, s32, 1
	s_mul_hi_u32 s17, s32, 1
	s_add_u32 s18, s6, s16
	s_addc_u32 s19, s7, s17
	global_load_b64 v[22:23], v24, s[18:19]
	s_mul_i32 s16, s32, 1
	s_mul_hi_u32 s17, s32, 1
	s_add_u32 s20, s24, s16
	s_addc_u32 s21, s25, s17
	global_load_b64 v[20:21], v25, s[20:21]
	s_sub_u32 s16, s30, s32
	s_add_u32 s32, s32, 16
	s_cmp_lt_u32 16, s16
	s_cselect_b32 s32, s32, 0
.L0_1:
.L0_0:
	v_mov_b32_e32 v4, 0
	v_mov_b32_e32 v5, 0
	v_mov_b32_e32 v6, 0
	v_mov_b32_e32 v7, 0
	v_mov_b32_e32 v8, 0
	v_mov_b32_e32 v9, 0
	v_mov_b32_e32 v10, 0
	v_mov_b32_e32 v11, 0
	s_cmp_eq_u32 s31, 0
	s_cbranch_scc1 .L0_3
	v_and_b32_e32 v12, 15, v13
	v_mad_u32_u24 v19, v2, 16, v12
	v_bfe_u32 v2, v1, 0, 4
	v_mov_b32_e32 v12, 0
	v_mul_u32_u24_e32 v16, 16, v2
	v_and_b32_e32 v2, 15, v3
	v_mad_u32_u24 v18, v0, 16, v2
	v_bfe_u32 v0, v1, 0, 4
	v_mov_b32_e32 v1, 0
	v_mul_u32_u24_e32 v17, 16, v0
	s_mov_b32 s16, 0x200
	s_waitcnt vmcnt(1)
	ds_store_b64 v19, v[22:23]
	s_waitcnt vmcnt(0)
	ds_store_b64 v18, v[20:21] offset:256
	s_cmp_eq_u32 s31, 1
	s_cselect_b32 s17, s33, 0
	s_cmp_eq_u32 s17, 0
	s_cselect_b32 s22, 16, s17
	v_add_nc_u32_e32 v19, s16, v19
	v_add_nc_u32_e32 v18, s16, v18
	s_cmp_eq_u32 s31, 1
	s_cbranch_scc1 .L0_4
	s_mul_i32 s22, s32, 1
	s_mul_hi_u32 s23, s32, 1
	s_add_u32 s18, s6, s22
	s_addc_u32 s19, s7, s23
	global_load_b64 v[22:23], v24, s[18:19]
	s_mul_i32 s22, s32, 1
	s_mul_hi_u32 s23, s32, 1
	s_add_u32 s20, s24, s22
	s_addc_u32 s21, s25, s23
	global_load_b64 v[20:21], v25, s[20:21]
.L0_4:
	ds_load_b128 v[12:15], v17 offset:256
	ds_load_b128 v[0:3], v16
	s_cmp_eq_u32 s31, 1
	s_cbranch_scc1 .L0_5
	s_cmp_lt_u32 s31, 4
	s_cbranch_scc1 .L0_6
	s_sub_u32 s17, s30, s32
	s_add_u32 s32, s32, 16
	s_cmp_lt_u32 16, s17
	s_cselect_b32 s32, s32, 0
	s_mul_i32 s22, s32, 1
	s_mul_hi_u32 s23, s32, 1
	s_add_u32 s18, s6, s22
	s_addc_u32 s19, s7, s23
	global_load_b64 v[28:29], v24, s[18:19]
	s_mul_i32 s22, s32, 1
	s_mul_hi_u32 s23, s32, 1
	s_add_u32 s20, s24, s22
	s_addc_u32 s21, s25, s23
	global_load_b64 v[26:27], v25, s[20:21]
.L0_7:
	s_sub_u32 s17, s30, s32
	s_add_u32 s32, s32, 16
	s_cmp_lt_u32 16, s17
	s_cselect_b32 s32, s32, 0
	s_mul_i32 s22, s32, 1
	s_mul_hi_u32 s23, s32, 1
	s_add_u32 s18, s6, s22
	s_addc_u32 s19, s7, s23
	s_mul_i32 s22, s32, 1
	s_mul_hi_u32 s23, s32, 1
	s_add_u32 s20, s24, s22
	s_addc_u32 s21, s25, s23
	s_waitcnt vmcnt(3)
	ds_store_b64 v19, v[22:23]
	s_waitcnt vmcnt(2)
	ds_store_b64 v18, v[20:21] offset:256
	global_load_b64 v[22:23], v24, s[18:19]
	global_load_b64 v[20:21], v25, s[20:21]
	s_waitcnt lgkmcnt(2)
	v_wmma_i32_16x16x16_iu8 v[4:11], v[12:15], v[0:3], v[4:11] neg_lo:[1,1,0]
	v_add_nc_u32_e32 v16, s16, v16
	v_add_nc_u32_e32 v17, s16, v17
	s_sub_u32 s16, 0, s16
	v_add_nc_u32_e32 v19, s16, v19
	v_add_nc_u32_e32 v18, s16, v18
	ds_load_b128 v[12:15], v17 offset:256
	ds_load_b128 v[0:3], v16
	s_sub_u32 s31, s31, 2
	s_cmp_lt_u32 s31, 4
	s_cbranch_scc1 .L0_8
	s_sub_u32 s17, s30, s32
	s_add_u32 s32, s32, 16
	s_cmp_lt_u32 16, s17
	s_cselect_b32 s32, s32, 0
	s_mul_i32 s22, s32, 1
	s_mul_hi_u32 s23, s32, 1
	s_add_u32 s18, s6, s22
	s_addc_u32 s19, s7, s23
	s_mul_i32 s22, s32, 1
	s_mul_hi_u32 s23, s32, 1
	s_add_u32 s20, s24, s22
	s_addc_u32 s21, s25, s23
	s_waitcnt vmcnt(3)
	ds_store_b64 v19, v[28:29]
	s_waitcnt vmcnt(2)
	ds_store_b64 v18, v[26:27] offset:256
	global_load_b64 v[28:29], v24, s[18:19]
	global_load_b64 v[26:27], v25, s[20:21]
	s_waitcnt lgkmcnt(2)
	v_wmma_i32_16x16x16_iu8 v[4:11], v[12:15], v[0:3], v[4:11] neg_lo:[1,1,0]
	v_add_nc_u32_e32 v16, s16, v16
	v_add_nc_u32_e32 v17, s16, v17
	s_sub_u32 s16, 0, s16
	v_add_nc_u32_e32 v19, s16, v19
	v_add_nc_u32_e32 v18, s16, v18
	ds_load_b128 v[12:15], v17 offset:256
	ds_load_b128 v[0:3], v16
	s_branch .L0_7
.L0_8:
	s_waitcnt vmcnt(3)
	ds_store_b64 v19, v[28:29]
	s_waitcnt vmcnt(2)
	ds_store_b64 v18, v[26:27] offset:256
	s_waitcnt lgkmcnt(2)
	v_wmma_i32_16x16x16_iu8 v[4:11], v[12:15], v[0:3], v[4:11] neg_lo:[1,1,0]
	v_add_nc_u32_e32 v16, s16, v16
	v_add_nc_u32_e32 v17, s16, v17
	s_sub_u32 s16, 0, s16
	v_add_nc_u32_e32 v19, s16, v19
	v_add_nc_u32_e32 v18, s16, v18
	ds_load_b128 v[12:15], v17 offset:256
	ds_load_b128 v[0:3], v16
.L0_6:
	s_cmp_eq_u32 s31, 2
	s_cbranch_scc1 .L0_9
.L0_10:
	s_sub_u32 s17, s30, s32
	s_add_u32 s32, s32, 16
	s_cmp_lt_u32 16, s17
	s_cselect_b32 s32, s32, 0
	s_mul_i32 s22, s32, 1
	s_mul_hi_u32 s23, s32, 1
	s_add_u32 s18, s6, s22
	s_addc_u32 s19, s7, s23
	s_mul_i32 s22, s32, 1
	s_mul_hi_u32 s23, s32, 1
	s_add_u32 s20, s24, s22
	s_addc_u32 s21, s25, s23
	s_waitcnt vmcnt(1)
	ds_store_b64 v19, v[22:23]
	s_waitcnt vmcnt(0)
	ds_store_b64 v18, v[20:21] offset:256
	global_load_b64 v[22:23], v24, s[18:19]
	global_load_b64 v[20:21], v25, s[20:21]
	s_waitcnt lgkmcnt(2)
	v_wmma_i32_16x16x16_iu8 v[4:11], v[12:15], v[0:3], v[4:11] neg_lo:[1,1,0]
	v_add_nc_u32_e32 v16, s16, v16
	v_add_nc_u32_e32 v17, s16, v17
	s_sub_u32 s16, 0, s16
	v_add_nc_u32_e32 v19, s16, v19
	v_add_nc_u32_e32 v18, s16, v18
	ds_load_b128 v[12:15], v17 offset:256
	ds_load_b128 v[0:3], v16
	s_sub_u32 s31, s31, 1
	s_cmp_lg_u32 s31, 2
	s_cbranch_scc1 .L0_10
.L0_9:
	s_waitcnt vmcnt(1)
	ds_store_b64 v19, v[22:23]
	s_waitcnt vmcnt(0)
	ds_store_b64 v18, v[20:21] offset:256
	s_waitcnt lgkmcnt(2)
	v_wmma_i32_16x16x16_iu8 v[4:11], v[12:15], v[0:3], v[4:11] neg_lo:[1,1,0]
	v_add_nc_u32_e32 v16, s16, v16
	v_add_nc_u32_e32 v17, s16, v17
	s_sub_u32 s16, 0, s16
	v_add_nc_u32_e32 v19, s16, v19
	v_add_nc_u32_e32 v18, s16, v18
	ds_load_b128 v[12:15], v17 offset:256
	ds_load_b128 v[0:3], v16
.L0_5:
	s_waitcnt lgkmcnt(0)
	v_wmma_i32_16x16x16_iu8 v[4:11], v[12:15], v[0:3], v[4:11] neg_lo:[1,1,0]
.L0_11:
.L0_3:
	v_mbcnt_lo_u32_b32 v0, -1, s29
	v_bfe_u32 v2, v0, 0, 4
	v_bfe_u32 v1, v0, 4, 1
	v_add_nc_u32_e32 v0, s28, v2
	v_add_nc_u32_e32 v12, s27, v1
	v_sub_nc_u32_e32 v17, s5, v2
	v_sub_nc_u32_e32 v18, s26, v1
	s_cmp_eq_u32 s9, 0
	s_cbranch_scc1 .L0_12
	s_mov_b32 s6, s14
	s_mov_b32 s7, s15
	v_mov_b32_e32 v15, s11
	s_waitcnt vmcnt(0)
	v_mad_u64_u32_e64 v[20:21], vcc_lo, v0, 1, 0
	v_mad_u64_u32_e64 v[2:3], vcc_lo, v12, v15, v[20:21]
	v_lshlrev_b64 v[20:21], 2, v[2:3]
	v_add_co_u32_e64 v2, vcc_lo, s6, v20
	v_add_co_ci_u32_e64 v3, vcc_lo, s7, v21, vcc_lo
.L0_12:
	s_mov_b32 s6, s12
	s_mov_b32 s7, s13
	v_mov_b32_e32 v14, s10
	s_waitcnt vmcnt(0)
	v_mad_u64_u32_e64 v[20:21], vcc_lo, v0, 1, 0
	v_mad_u64_u32_e64 v[0:1], vcc_lo, v12, v14, v[20:21]
	v_lshlrev_b64 v[12:13], 2, v[0:1]
	v_add_co_u32_e64 v0, vcc_lo, s6, v12
	v_add_co_ci_u32_e64 v1, vcc_lo, s7, v13, vcc_lo
	s_mul_i32 s6, s5, s26
	s_cmp_eq_u32 s6, 0x100
	s_cbranch_scc1 .L0_14
	v_mul_lo_u32 v25, s8, v4
	v_mul_lo_u32 v24, s8, v5
	v_mul_lo_u32 v23, s8, v6
	v_mul_lo_u32 v22, s8, v7
	v_mul_lo_u32 v21, s8, v8
	v_mul_lo_u32 v20, s8, v9
	v_mul_lo_u32 v19, s8, v10
	v_mul_lo_u32 v16, s8, v11
	s_cmp_eq_u32 s9, 0
	s_cbranch_scc1 .L0_15
	v_cmp_lt_i32_e32 vcc_lo, 0, v18
	v_cndmask_b32_e32 v12, 0, v17, vcc_lo
	v_cmp_lt_i32_e32 vcc_lo, 0, v12
	s_mov_b32 exec_lo, vcc_lo
	global_load_b32 v32, v[2:3], off
	s_mov_b32 exec_lo, -1
	v_mad_u64_u32_e64 v[12:13], vcc_lo, v15, 8, v[2:3]
	v_cmp_lt_i32_e32 vcc_lo, 2, v18
	v_cndmask_b32_e32 v26, 0, v17, vcc_lo
	v_cmp_lt_i32_e32 vcc_lo, 0, v26
	s_mov_b32 exec_lo, vcc_lo
	global_load_b32 v31, v[12:13], off
	s_mov_b32 exec_lo, -1
	v_mad_u64_u32_e64 v[12:13], vcc_lo, v15, 16, v[2:3]
	v_cmp_lt_i32_e32 vcc_lo, 4, v18
	v_cndmask_b32_e32 v26, 0, v17, vcc_lo
	v_cmp_lt_i32_e32 vcc_lo, 0, v26
	s_mov_b32 exec_lo, vcc_lo
	global_load_b32 v30, v[12:13], off
	s_mov_b32 exec_lo, -1
	v_mad_u64_u32_e64 v[12:13], vcc_lo, v15, 24, v[2:3]
	v_cmp_lt_i32_e32 vcc_lo, 6, v18
	v_cndmask_b32_e32 v26, 0, v17, vcc_lo
	v_cmp_lt_i32_e32 vcc_lo, 0, v26
	s_mov_b32 exec_lo, vcc_lo
	global_load_b32 v29, v[12:13], off
	s_mov_b32 exec_lo, -1
	v_mad_u64_u32_e64 v[12:13], vcc_lo, v15, 32, v[2:3]
	v_cmp_lt_i32_e32 vcc_lo, 8, v18
	v_cndmask_b32_e32 v26, 0, v17, vcc_lo
	v_cmp_lt_i32_e32 vcc_lo, 0, v26
	s_mov_b32 exec_lo, vcc_lo
	global_load_b32 v28, v[12:13], off
	s_mov_b32 exec_lo, -1
	v_mad_u64_u32_e64 v[12:13], vcc_lo, v15, 40, v[2:3]
	v_cmp_lt_i32_e32 vcc_lo, 10, v18
	v_cndmask_b32_e32 v26, 0, v17, vcc_lo
	v_cmp_lt_i32_e32 vcc_lo, 0, v26
	s_mov_b32 exec_lo, vcc_lo
	global_load_b32 v27, v[12:13], off
	s_mov_b32 exec_lo, -1
	v_mad_u64_u32_e64 v[12:13], vcc_lo, v15, 48, v[2:3]
	v_cmp_lt_i32_e32 vcc_lo, 12, v18
	v_cndmask_b32_e32 v26, 0, v17, vcc_lo
	v_cmp_lt_i32_e32 vcc_lo, 0, v26
	s_mov_b32 exec_lo, vcc_lo
	global_load_b32 v26, v[12:13], off
	s_mov_b32 exec_lo, -1
	v_mad_u64_u32_e64 v[12:13], vcc_lo, v15, 56, v[2:3]
	v_cmp_lt_i32_e32 vcc_lo, 14, v18
	v_cndmask_b32_e32 v33, 0, v17, vcc_lo
	v_cmp_lt_i32_e32 vcc_lo, 0, v33
	s_mov_b32 exec_lo, vcc_lo
	global_load_b32 v33, v[12:13], off
	s_mov_b32 exec_lo, -1
	s_waitcnt vmcnt(7)
	v_mul_lo_u32 v12, s9, v32
	v_add_nc_u32_e32 v25, v25, v12
	s_waitcnt vmcnt(6)
	v_mul_lo_u32 v12, s9, v31
	v_add_nc_u32_e32 v24, v24, v12
	s_waitcnt vmcnt(5)
	v_mul_lo_u32 v12, s9, v30
	v_add_nc_u32_e32 v23, v23, v12
	s_waitcnt vmcnt(4)
	v_mul_lo_u32 v12, s9, v29
	v_add_nc_u32_e32 v22, v22, v12
	s_waitcnt vmcnt(3)
	v_mul_lo_u32 v12, s9, v28
	v_add_nc_u32_e32 v21, v21, v12
	s_waitcnt vmcnt(2)
	v_mul_lo_u32 v12, s9, v27
	v_add_nc_u32_e32 v20, v20, v12
	s_waitcnt vmcnt(1)
	v_mul_lo_u32 v12, s9, v26
	v_add_nc_u32_e32 v19, v19, v12
	s_waitcnt vmcnt(0)
	v_mul_lo_u32 v12, s9, v33
	v_add_nc_u32_e32 v16, v16, v12
.L0_15:
	v_cmp_lt_i32_e32 vcc_lo, 0, v18
	v_cndmask_b32_e32 v12, 0, v17, vcc_lo
	v_cmp_lt_i32_e32 vcc_lo, 0, v12
	s_mov_b32 exec_lo, vcc_lo
	global_store_b32 v[0:1], v25, off
	s_mov_b32 exec_lo, -1
	v_mad_u64_u32_e64 v[12:13], vcc_lo, v14, 8, v[0:1]
	v_cmp_lt_i32_e32 vcc_lo, 2, v18
	v_cndmask_b32_e32 v25, 0, v17, vcc_lo
	v_cmp_lt_i32_e32 vcc_lo, 0, v25
	s_mov_b32 exec_lo, vcc_lo
	global_store_b32 v[12:13], v24, off
	s_mov_b32 exec_lo, -1
	v_mad_u64_u32_e64 v[12:13], vcc_lo, v14, 16, v[0:1]
	v_cmp_lt_i32_e32 vcc_lo, 4, v18
	v_cndmask_b32_e32 v24, 0, v17, vcc_lo
	v_cmp_lt_i32_e32 vcc_lo, 0, v24
	s_mov_b32 exec_lo, vcc_lo
	global_store_b32 v[12:13], v23, off
	s_mov_b32 exec_lo, -1
	v_mad_u64_u32_e64 v[12:13], vcc_lo, v14, 24, v[0:1]
	v_cmp_lt_i32_e32 vcc_lo, 6, v18
	v_cndmask_b32_e32 v23, 0, v17, vcc_lo
	v_cmp_lt_i32_e32 vcc_lo, 0, v23
	s_mov_b32 exec_lo, vcc_lo
	global_store_b32 v[12:13], v22, off
	s_mov_b32 exec_lo, -1
	v_mad_u64_u32_e64 v[12:13], vcc_lo, v14, 32, v[0:1]
	v_cmp_lt_i32_e32 vcc_lo, 8, v18
	v_cndmask_b32_e32 v22, 0, v17, vcc_lo
	v_cmp_lt_i32_e32 vcc_lo, 0, v22
	s_mov_b32 exec_lo, vcc_lo
	global_store_b32 v[12:13], v21, off
	s_mov_b32 exec_lo, -1
	v_mad_u64_u32_e64 v[12:13], vcc_lo, v14, 40, v[0:1]
	v_cmp_lt_i32_e32 vcc_lo, 10, v18
	v_cndmask_b32_e32 v21, 0, v17, vcc_lo
	v_cmp_lt_i32_e32 vcc_lo, 0, v21
	s_mov_b32 exec_lo, vcc_lo
	global_store_b32 v[12:13], v20, off
	s_mov_b32 exec_lo, -1
	v_mad_u64_u32_e64 v[12:13], vcc_lo, v14, 48, v[0:1]
	v_cmp_lt_i32_e32 vcc_lo, 12, v18
	v_cndmask_b32_e32 v20, 0, v17, vcc_lo
	v_cmp_lt_i32_e32 vcc_lo, 0, v20
	s_mov_b32 exec_lo, vcc_lo
	global_store_b32 v[12:13], v19, off
	s_mov_b32 exec_lo, -1
	v_mad_u64_u32_e64 v[12:13], vcc_lo, v14, 56, v[0:1]
	v_cmp_lt_i32_e32 vcc_lo, 14, v18
	v_cndmask_b32_e32 v18, 0, v17, vcc_lo
	v_cmp_lt_i32_e32 vcc_lo, 0, v18
	s_mov_b32 exec_lo, vcc_lo
	global_store_b32 v[12:13], v16, off
	s_mov_b32 exec_lo, -1
	s_branch .L0_13
.L0_14:
	v_mul_lo_u32 v12, s8, v4
	v_mul_lo_u32 v13, s8, v5
	v_mul_lo_u32 v16, s8, v6
	v_mul_lo_u32 v17, s8, v7
	v_mul_lo_u32 v18, s8, v8
	v_mul_lo_u32 v19, s8, v9
	v_mul_lo_u32 v20, s8, v10
	v_mul_lo_u32 v21, s8, v11
	s_cmp_eq_u32 s9, 0
	s_cbranch_scc1 .L0_16
	global_load_b32 v4, v[2:3], off
	v_mad_u64_u32_e64 v[6:7], vcc_lo, v15, 8, v[2:3]
	global_load_b32 v5, v[6:7], off
	v_mad_u64_u32_e64 v[6:7], vcc_lo, v15, 16, v[2:3]
	global_load_b32 v8, v[6:7], off
	v_mad_u64_u32_e64 v[6:7], vcc_lo, v15, 24, v[2:3]
	global_load_b32 v9, v[6:7], off
	v_mad_u64_u32_e64 v[6:7], vcc_lo, v15, 32, v[2:3]
	global_load_b32 v10, v[6:7], off
	v_mad_u64_u32_e64 v[6:7], vcc_lo, v15, 40, v[2:3]
	global_load_b32 v11, v[6:7], off
	v_mad_u64_u32_e64 v[6:7], vcc_lo, v15, 48, v[2:3]
	global_load_b32 v22, v[6:7], off
	v_mad_u64_u32_e64 v[6:7], vcc_lo, v15, 56, v[2:3]
	global_load_b32 v2, v[6:7], off
	s_waitcnt vmcnt(7)
	v_mul_lo_u32 v3, s9, v4
	v_add_nc_u32_e32 v12, v12, v3
	s_waitcnt vmcnt(6)
	v_mul_lo_u32 v3, s9, v5
	v_add_nc_u32_e32 v13, v13, v3
	s_waitcnt vmcnt(5)
	v_mul_lo_u32 v3, s9, v8
	v_add_nc_u32_e32 v16, v16, v3
	s_waitcnt vmcnt(4)
	v_mul_lo_u32 v3, s9, v9
	v_add_nc_u32_e32 v17, v17, v3
	s_waitcnt vmcnt(3)
	v_mul_lo_u32 v3, s9, v10
	v_add_nc_u32_e32 v18, v18, v3
	s_waitcnt vmcnt(2)
	v_mul_lo_u32 v3, s9, v11
	v_add_nc_u32_e32 v19, v19, v3
	s_waitcnt vmcnt(1)
	v_mul_lo_u32 v3, s9, v22
	v_add_nc_u32_e32 v20, v20, v3
	s_waitcnt vmcnt(0)
	v_mul_lo_u32 v3, s9, v2
	v_add_nc_u32_e32 v21, v21, v3
.L0_16:
	global_store_b32 v[0:1], v12, off
	v_mad_u64_u32_e64 v[2:3], vcc_lo, v14, 8, v[0:1]
	global_store_b32 v[2:3], v13, off
	v_mad_u64_u32_e64 v[2:3], vcc_lo, v14, 16, v[0:1]
	global_store_b32 v[2:3], v16, off
	v_mad_u64_u32_e64 v[2:3], vcc_lo, v14, 24, v[0:1]
	global_store_b32 v[2:3], v17, off
	v_mad_u64_u32_e64 v[2:3], vcc_lo, v14, 32, v[0:1]
	global_store_b32 v[2:3], v18, off
	v_mad_u64_u32_e64 v[2:3], vcc_lo, v14, 40, v[0:1]
	global_store_b32 v[2:3], v19, off
	v_mad_u64_u32_e64 v[2:3], vcc_lo, v14, 48, v[0:1]
	global_store_b32 v[2:3], v20, off
	v_mad_u64_u32_e64 v[2:3], vcc_lo, v14, 56, v[0:1]
	global_store_b32 v[2:3], v21, off
.L0_13:
	s_endpgm
.size kernel, .-kernel
.rodata
.p2align 6
.amdhsa_kernel kernel
	.amdhsa_group_segment_fixed_size 1024
	.amdhsa_kernarg_size 96
	.amdhsa_user_sgpr_dispatch_ptr 0
	.amdhsa_user_sgpr_kernarg_segment_ptr 1
	.amdhsa_user_sgpr_count 13
	.amdhsa_system_sgpr_workgroup_id_y 1
	.amdhsa_system_sgpr_workgroup_id_z 1
	.amdhsa_next_free_vgpr 34
	.amdhsa_next_free_sgpr 34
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
amdhsa.target: 'amdgcn-amd-amdhsa--gfx1100'
amdhsa.kernels:
- .name: 'kernel'
  .symbol: 'kernel.kd'
  .kernarg_segment_size: 96
  .kernarg_segment_align: 8
  .group_segment_fixed_size: 1024
  .private_segment_fixed_size: 0
  .wavefront_size: 32
  .sgpr_count: 34
  .vgpr_count: 34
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
...
.end_amdgpu_metadata
