.amdgcn_target "amdgcn-amd-amdhsa--gfx908"
.amdhsa_code_object_version 4
.text
.protected kernel
.globl kernel
.p2align 8
.type kernel,@function
kernel:
	s_mov_b32 s36, 0x5040100
	v_mov_b32_e32 v6, v0
	s_load_dwordx4 s[12:15], s[0:1], 0x10
	s_load_dwordx4 s[20:23], s[0:1], 0x20
	s_load_dwordx4 s[8:11], s[0:1], 0x30
	s_load_dwordx4 s[16:19], s[0:1], 0x40
	s_load_dwordx4 s[24:27], s[0:1], 0x50
	s_mov_b32 s5, 0
	s_waitcnt lgkmcnt(0)
	s_and_b32 s6, s8, 0x7fffffff
	s_or_b32 s5, s5, s6
	s_cmp_eq_u32 s5, 0
	s_cselect_b32 s24, 0, s24
	s_cmp_eq_u32 s24, 0
	s_cselect_b32 s8, 0, s8
	s_mul_i32 s30, s2, 16
	s_mul_i32 s29, s3, 16
	s_sub_u32 s6, s18, s30
	s_min_u32 s5, s6, 16
	s_sub_u32 s6, s19, s29
	s_min_u32 s28, s6, 16
	v_readfirstlane_b32 s31, v6
	s_lshr_b32 s6, s24, 4
	s_and_b32 s7, s24, 15
	s_mul_i32 s32, s6, 16
	s_cmp_lt_u32 0, 0
	s_addc_u32 s33, s6, 0
	s_and_b32 s7, s2, s25
	s_lshl_b32 s7, s7, 3
	s_cmp_lt_u32 s7, s33
	s_cselect_b32 s7, s7, 0
	s_mul_i32 s6, s7, 16
	s_add_u32 s34, 0, s6
	s_sub_u32 s35, s24, s32
	s_cmp_lg_u32 s35, 0
	s_addc_u32 s33, s33, 0
	s_cmp_eq_u32 s33, 0
	s_cbranch_scc1 .L0_0
	s_mov_b32 s6, s20
	s_mov_b32 s7, s21
	s_mul_i32 s26, s30, s16
	s_mul_hi_u32 s27, s30, s16
	s_lshl_b64 s[24:25], s[26:27], 1
	s_add_u32 s6, s6, s24
	s_addc_u32 s7, s7, s25
	v_bfe_u32 v5, v6, 2, 4
	v_bfe_u32 v0, v6, 0, 2
	v_mul_u32_u24_e32 v9, 4, v0
	s_sub_u32 s24, s5, 1
	s_mul_i32 s25, s16, 2
	v_lshlrev_b32_e32 v2, 1, v9
	v_mul_lo_u32 v1, v5, s25
	s_mul_i32 s26, s24, s25
	v_add_u32_e32 v0, v1, v2
	v_add_u32_e32 v1, s26, v2
	v_min_u32_e32 v16, v0, v1
	s_mov_b32 s24, s22
	s_mov_b32 s25, s23
	s_mul_i32 s20, s29, s17
	s_mul_hi_u32 s21, s29, s17
	s_lshl_b64 s[22:23], s[20:21], 1
	s_add_u32 s24, s24, s22
	s_addc_u32 s25, s25, s23
	v_bfe_u32 v4, v6, 2, 4
	v_bfe_u32 v0, v6, 0, 2
	v_mul_u32_u24_e32 v7, 4, v0
	s_sub_u32 s20, s28, 1
	s_mul_i32 s21, s17, 2
	v_lshlrev_b32_e32 v2, 1, v7
	v_mul_lo_u32 v1, v4, s21
	s_mul_i32 s16, s20, s21
	v_add_u32_e32 v0, v1, v2
	v_add_u32_e32 v1, s16, v2
	v_min_u32_e32 v17, v0, v1
	s_cmp_eq_u32 s35, 0
	s_cbranch_scc1 .L0_2
	s_mul_i32 s16, s32, 2
	s_mul_hi_u32 s17, s32, 2
	s_add_u32 s18, s6, s16
	s_addc_u32 s19, s7, s17
	v_mov_b32_e32 v8, 0
	v_mov_b32_e32 v10, 0
	v_mov_b32_e32 v0, 0
	v_mov_b32_e32 v1, 0
	v_sub_u32_e32 v2, s35, v9
	v_cmp_lt_i32_e32 vcc, 0, v2
	s_mov_b64 exec, vcc
	global_load_ushort v8, v16, s[18:19]
	v_cmp_lt_i32_e32 vcc, 1, v2
	s_mov_b64 exec, vcc
	global_load_ushort v10, v16, s[18:19] offset:2
	v_cmp_lt_i32_e32 vcc, 2, v2
	s_mov_b64 exec, vcc
	global_load_ushort v0, v16, s[18:19] offset:4
	v_cmp_lt_i32_e32 vcc, 3, v2
	s_mov_b64 exec, vcc
	global_load_ushort v1, v16, s[18:19] offset:6
	s_mov_b64 exec, -1
	s_waitcnt vmcnt(2)
	v_perm_b32 v2, v10, v8, s36
	s_waitcnt vmcnt(0)
	v_perm_b32 v3, v1, v0, s36
	s_mul_i32 s16, s32, 2
	s_mul_hi_u32 s17, s32, 2
	s_add_u32 s20, s24, s16
	s_addc_u32 s21, s25, s17
	v_mov_b32_e32 v11, 0
	v_mov_b32_e32 v12, 0
	v_mov_b32_e32 v8, 0
	v_mov_b32_e32 v10, 0
	v_sub_u32_e32 v0, s35, v7
	v_cmp_lt_i32_e32 vcc, 0, v0
	s_mov_b64 exec, vcc
	global_load_ushort v11, v17, s[20:21]
	v_cmp_lt_i32_e32 vcc, 1, v0
	s_mov_b64 exec, vcc
	global_load_ushort v12, v17, s[20:21] offset:2
	v_cmp_lt_i32_e32 vcc, 2, v0
	s_mov_b64 exec, vcc
	global_load_ushort v8, v17, s[20:21] offset:4
	v_cmp_lt_i32_e32 vcc, 3, v0
	s_mov_b64 exec, vcc
	global_load_ushort v10, v17, s[20:21] offset:6
	s_mov_b64 exec, -1
	s_waitcnt vmcnt(2)
	v_perm_b32 v0, v12, v11, s36
	s_waitcnt vmcnt(0)
	v_perm_b32 v1, v10, v8, s36
	s_branch .L0_1
.L0_2:
	s_mul_i32 s16, s34, 2
	s_mul_hi_u32 s17, s34, 2
	s_add_u32 s18, s6, s16
	s_addc_u32 s19, s7, s17
	global_load_dwordx2 v[2:3], v16, s[18:19]
	s_mul_i32 s16, s34, 2
	s_mul_hi_u32 s17, s34, 2
	s_add_u32 s20, s24, s16
	s_addc_u32 s21, s25, s17
	global_load_dwordx2 v[0:1], v17, s[20:21]
	s_sub_u32 s16, s32, s34
	s_add_u32 s34, s34, 16
	s_cmp_lt_u32 16, s16
	s_cselect_b32 s34, s34, 0
.L0_1:
.L0_0:
	v_accvgpr_write_b32 a0, 0
	v_accvgpr_write_b32 a1, 0
	v_accvgpr_write_b32 a2, 0
	v_accvgpr_write_b32 a3, 0
	s_cmp_eq_u32 s33, 0
	s_cbranch_scc1 .L0_3
	v_lshlrev_b32_e32 v8, 1, v9
	v_and_b32_e32 v10, 8, v8
	v_xor_b32_e32 v8, v10, v5
	v_mul_u32_u24_e32 v5, 4, v8
	v_lshrrev_b32_e32 v8, 1, v9
	v_mad_u32_u24 v15, v8, 64, v5
	v_bfe_u32 v5, v6, 0, 4
	v_bfe_u32 v8, v6, 4, 2
	v_mul_u32_u24_e32 v9, 2, v8
	v_lshlrev_b32_e32 v8, 1, v9
	v_and_b32_e32 v10, 8, v8
	v_xor_b32_e32 v8, v10, v5
	v_mul_u32_u24_e32 v5, 4, v8
	v_lshrrev_b32_e32 v8, 1, v9
	v_mad_u32_u24 v12, v8, 64, v5
	v_lshlrev_b32_e32 v5, 1, v7
	v_and_b32_e32 v8, 8, v5
	v_xor_b32_e32 v5, v8, v4
	v_mul_u32_u24_e32 v4, 4, v5
	v_lshrrev_b32_e32 v5, 1, v7
	v_mad_u32_u24 v14, v5, 64, v4
	v_bfe_u32 v4, v6, 0, 4
	v_bfe_u32 v5, v6, 4, 2
	v_mul_u32_u24_e32 v6, 2, v5
	v_lshlrev_b32_e32 v5, 1, v6
	v_and_b32_e32 v7, 8, v5
	v_xor_b32_e32 v5, v7, v4
	v_mul_u32_u24_e32 v4, 4, v5
	v_lshrrev_b32_e32 v5, 1, v6
	v_mad_u32_u24 v13, v5, 64, v4
	s_mov_b32 s16, 0x400
	s_waitcnt vmcnt(1)
	ds_write_b32 v15, v2
	ds_write_b32 v15, v3 offset:64
	s_waitcnt vmcnt(0)
	ds_write_b32 v14, v0 offset:512
	ds_write_b32 v14, v1 offset:576
	s_cmp_eq_u32 s33, 1
	s_cselect_b32 s17, s35, 0
	s_cmp_eq_u32 s17, 0
	s_cselect_b32 s22, 16, s17
	v_add_u32_e32 v15, s16, v15
	v_add_u32_e32 v14, s16, v14
	s_cmp_eq_u32 s33, 1
	s_cbranch_scc1 .L0_4
	s_mul_i32 s26, s34, 2
	s_mul_hi_u32 s27, s34, 2
	s_add_u32 s18, s6, s26
	s_addc_u32 s19, s7, s27
	global_load_dwordx2 v[2:3], v16, s[18:19]
	s_mul_i32 s26, s34, 2
	s_mul_hi_u32 s27, s34, 2
	s_add_u32 s20, s24, s26
	s_addc_u32 s21, s25, s27
	global_load_dwordx2 v[0:1], v17, s[20:21]
.L0_4:
	ds_read_b32 v11, v13 offset:512
	ds_read_b32 v10, v12
	s_cmp_eq_u32 s33, 1
	s_cbranch_scc1 .L0_5
	s_cmp_lt_u32 s33, 4
	s_cbranch_scc1 .L0_6
	s_sub_u32 s17, s32, s34
	s_add_u32 s34, s34, 16
	s_cmp_lt_u32 16, s17
	s_cselect_b32 s34, s34, 0
	s_mul_i32 s26, s34, 2
	s_mul_hi_u32 s27, s34, 2
	s_add_u32 s18, s6, s26
	s_addc_u32 s19, s7, s27
	global_load_dwordx2 v[6:7], v16, s[18:19]
	s_mul_i32 s26, s34, 2
	s_mul_hi_u32 s27, s34, 2
	s_add_u32 s20, s24, s26
	s_addc_u32 s21, s25, s27
	global_load_dwordx2 v[4:5], v17, s[20:21]
.L0_7:
	ds_read_b32 v9, v13 offset:768
	ds_read_b32 v8, v12 offset:256
	s_sub_u32 s17, s32, s34
	s_add_u32 s34, s34, 16
	s_cmp_lt_u32 16, s17
	s_cselect_b32 s34, s34, 0
	s_mul_i32 s26, s34, 2
	s_mul_hi_u32 s27, s34, 2
	s_add_u32 s18, s6, s26
	s_addc_u32 s19, s7, s27
	s_mul_i32 s26, s34, 2
	s_mul_hi_u32 s27, s34, 2
	s_add_u32 s20, s24, s26
	s_addc_u32 s21, s25, s27
	s_waitcnt vmcnt(3)
	ds_write_b32 v15, v2
	ds_write_b32 v15, v3 offset:64
	s_waitcnt vmcnt(2)
	ds_write_b32 v14, v0 offset:512
	ds_write_b32 v14, v1 offset:576
	global_load_dwordx2 v[2:3], v16, s[18:19]
	global_load_dwordx2 v[0:1], v17, s[20:21]
	s_waitcnt lgkmcnt(6)
	v_mfma_f32_16x16x8bf16 a[0:3], v11, v10, a[0:3]
	v_add_u32_e32 v12, s16, v12
	v_add_u32_e32 v13, s16, v13
	s_sub_u32 s16, 0, s16
	v_add_u32_e32 v15, s16, v15
	v_add_u32_e32 v14, s16, v14
	ds_read_b32 v11, v13 offset:512
	ds_read_b32 v10, v12
	s_waitcnt lgkmcnt(6)
	v_mfma_f32_16x16x8bf16 a[0:3], v9, v8, a[0:3]
	s_sub_u32 s33, s33, 2
	s_cmp_lt_u32 s33, 4
	s_cbranch_scc1 .L0_8
	ds_read_b32 v9, v13 offset:768
	ds_read_b32 v8, v12 offset:256
	s_sub_u32 s17, s32, s34
	s_add_u32 s34, s34, 16
	s_cmp_lt_u32 16, s17
	s_cselect_b32 s34, s34, 0
	s_mul_i32 s26, s34, 2
	s_mul_hi_u32 s27, s34, 2
	s_add_u32 s18, s6, s26
	s_addc_u32 s19, s7, s27
	s_mul_i32 s26, s34, 2
	s_mul_hi_u32 s27, s34, 2
	s_add_u32 s20, s24, s26
	s_addc_u32 s21, s25, s27
	s_waitcnt vmcnt(3)
	ds_write_b32 v15, v6
	ds_write_b32 v15, v7 offset:64
	s_waitcnt vmcnt(2)
	ds_write_b32 v14, v4 offset:512
	ds_write_b32 v14, v5 offset:576
	global_load_dwordx2 v[6:7], v16, s[18:19]
	global_load_dwordx2 v[4:5], v17, s[20:21]
	s_waitcnt lgkmcnt(6)
	v_mfma_f32_16x16x8bf16 a[0:3], v11, v10, a[0:3]
	v_add_u32_e32 v12, s16, v12
	v_add_u32_e32 v13, s16, v13
	s_sub_u32 s16, 0, s16
	v_add_u32_e32 v15, s16, v15
	v_add_u32_e32 v14, s16, v14
	ds_read_b32 v11, v13 offset:512
	ds_read_b32 v10, v12
	s_waitcnt lgkmcnt(6)
	v_mfma_f32_16x16x8bf16 a[0:3], v9, v8, a[0:3]
	s_branch .L0_7
.L0_8:
	ds_read_b32 v9, v13 offset:768
	ds_read_b32 v8, v12 offset:256
	s_waitcnt vmcnt(3)
	ds_write_b32 v15, v6
	ds_write_b32 v15, v7 offset:64
	s_waitcnt vmcnt(2)
	ds_write_b32 v14, v4 offset:512
	ds_write_b32 v14, v5 offset:576
	s_waitcnt lgkmcnt(6)
	v_mfma_f32_16x16x8bf16 a[0:3], v11, v10, a[0:3]
	v_add_u32_e32 v12, s16, v12
	v_add_u32_e32 v13, s16, v13
	s_sub_u32 s16, 0, s16
	v_add_u32_e32 v15, s16, v15
	v_add_u32_e32 v14, s16, v14
	ds_read_b32 v11, v13 offset:512
	ds_read_b32 v10, v12
	s_waitcnt lgkmcnt(6)
	v_mfma_f32_16x16x8bf16 a[0:3], v9, v8, a[0:3]
.L0_6:
	s_cmp_eq_u32 s33, 2
	s_cbranch_scc1 .L0_9
.L0_10:
	ds_read_b32 v9, v13 offset:768
	ds_read_b32 v8, v12 offset:256
	s_sub_u32 s17, s32, s34
	s_add_u32 s34, s34, 16
	s_cmp_lt_u32 16, s17
	s_cselect_b32 s34, s34, 0
	s_mul_i32 s26, s34, 2
	s_mul_hi_u32 s27, s34, 2
	s_add_u32 s18, s6, s26
	s_addc_u32 s19, s7, s27
	s_mul_i32 s26, s34, 2
	s_mul_hi_u32 s27, s34, 2
	s_add_u32 s20, s24, s26
	s_addc_u32 s21, s25, s27
	s_waitcnt vmcnt(1)
	ds_write_b32 v15, v2
	ds_write_b32 v15, v3 offset:64
	s_waitcnt vmcnt(0)
	ds_write_b32 v14, v0 offset:512
	ds_write_b32 v14, v1 offset:576
	global_load_dwordx2 v[2:3], v16, s[18:19]
	global_load_dwordx2 v[0:1], v17, s[20:21]
	s_waitcnt lgkmcnt(6)
	v_mfma_f32_16x16x8bf16 a[0:3], v11, v10, a[0:3]
	v_add_u32_e32 v12, s16, v12
	v_add_u32_e32 v13, s16, v13
	s_sub_u32 s16, 0, s16
	v_add_u32_e32 v15, s16, v15
	v_add_u32_e32 v14, s16, v14
	ds_read_b32 v11, v13 offset:512
	ds_read_b32 v10, v12
	s_waitcnt lgkmcnt(6)
	v_mfma_f32_16x16x8bf16 a[0:3], v9, v8, a[0:3]
	s_sub_u32 s33, s33, 1
	s_cmp_lg_u32 s33, 2
	s_cbranch_scc1 .L0_10
.L0_9:
	ds_read_b32 v9, v13 offset:768
	ds_read_b32 v8, v12 offset:256
	s_waitcnt vmcnt(1)
	ds_write_b32 v15, v2
	ds_write_b32 v15, v3 offset:64
	s_waitcnt vmcnt(0)
	ds_write_b32 v14, v0 offset:512
	ds_write_b32 v14, v1 offset:576
	s_waitcnt lgkmcnt(6)
	v_mfma_f32_16x16x8bf16 a[0:3], v11, v10, a[0:3]
	v_add_u32_e32 v12, s16, v12
	v_add_u32_e32 v13, s16, v13
	s_sub_u32 s16, 0, s16
	v_add_u32_e32 v15, s16, v15
	v_add_u32_e32 v14, s16, v14
	ds_read_b32 v11, v13 offset:512
	ds_read_b32 v10, v12
	s_waitcnt lgkmcnt(6)
	v_mfma_f32_16x16x8bf16 a[0:3], v9, v8, a[0:3]
.L0_5:
	ds_read_b32 v9, v13 offset:768
	ds_read_b32 v8, v12 offset:256
	s_waitcnt lgkmcnt(2)
	v_mfma_f32_16x16x8bf16 a[0:3], v11, v10, a[0:3]
	s_cmp_ge_u32 8, s22
	s_cbranch_scc1 .L0_11
	s_waitcnt lgkmcnt(0)
	v_mfma_f32_16x16x8bf16 a[0:3], v9, v8, a[0:3]
.L0_11:
.L0_3:
	s_waitcnt vmcnt(0)
	v_mbcnt_lo_u32_b32 v0, -1, s31
	v_mbcnt_hi_u32_b32 v0, -1, v0
	v_bfe_u32 v1, v0, 0, 4
	v_bfe_u32 v2, v0, 4, 2
	v_mul_u32_u24_e32 v0, 4, v2
	v_add_u32_e32 v2, s30, v1
	v_add_u32_e32 v3, s29, v0
	v_sub_u32_e32 v4, s5, v1
	v_sub_u32_e32 v1, s28, v0
	s_mov_b32 s6, 0
	s_and_b32 s7, s9, 0x7fffffff
	s_or_b32 s6, s6, s7
	s_cmp_eq_u32 s6, 0
	s_cbranch_scc1 .L0_12
	s_mov_b32 s16, s14
	s_mov_b32 s17, s15
	v_mov_b32_e32 v0, s11
	v_mad_u64_u32_e64 v[6:7], vcc, v2, 1, 0
	s_waitcnt lgkmcnt(0)
	v_mad_u64_u32_e64 v[8:9], vcc, v3, v0, v[6:7]
	v_lshlrev_b64 v[6:7], 1, v[8:9]
	v_add_co_u32_e64 v8, vcc, s16, v6
	v_mov_b32_e32 v5, s17
	v_addc_co_u32_e64 v9, vcc, v5, v7, vcc
.L0_12:
	s_mov_b32 s16, s12
	s_mov_b32 s17, s13
	v_mov_b32_e32 v5, s10
	v_mad_u64_u32_e64 v[6:7], vcc, v2, 1, 0
	v_mad_u64_u32_e64 v[10:11], vcc, v3, v5, v[6:7]
	v_lshlrev_b64 v[2:3], 1, v[10:11]
	v_add_co_u32_e64 v6, vcc, s16, v2
	v_mov_b32_e32 v10, s17
	v_addc_co_u32_e64 v7, vcc, v10, v3, vcc
	s_mul_i32 s7, s5, s28
	s_cmp_eq_u32 s7, 0x100
	s_cbranch_scc1 .L0_14
	v_accvgpr_read_b32 v2, a0
	v_mul_f32_e32 v3, s8, v2
	v_accvgpr_read_b32 v2, a1
	v_mul_f32_e32 v10, s8, v2
	v_accvgpr_read_b32 v2, a2
	v_mul_f32_e32 v11, s8, v2
	v_accvgpr_read_b32 v2, a3
	v_mul_f32_e32 v12, s8, v2
	s_cmp_eq_u32 s6, 0
	s_cbranch_scc1 .L0_15
	v_cmp_lt_i32_e32 vcc, 0, v1
	v_cndmask_b32_e32 v2, 0, v4, vcc
	v_cmp_lt_i32_e32 vcc, 0, v2
	s_mov_b64 exec, vcc
	s_waitcnt lgkmcnt(0)
	global_load_ushort v2, v[8:9], off
	s_mov_b64 exec, -1
	v_mad_u64_u32_e64 v[14:15], vcc, v0, 2, v[8:9]
	v_cmp_lt_i32_e32 vcc, 1, v1
	v_cndmask_b32_e32 v13, 0, v4, vcc
	v_cmp_lt_i32_e32 vcc, 0, v13
	s_mov_b64 exec, vcc
	global_load_ushort v13, v[14:15], off
	s_mov_b64 exec, -1
	v_mad_u64_u32_e64 v[14:15], vcc, v0, 4, v[8:9]
	v_cmp_lt_i32_e32 vcc, 2, v1
	v_cndmask_b32_e32 v16, 0, v4, vcc
	v_cmp_lt_i32_e32 vcc, 0, v16
	s_mov_b64 exec, vcc
	global_load_ushort v16, v[14:15], off
	s_mov_b64 exec, -1
	v_mad_u64_u32_e64 v[14:15], vcc, v0, 6, v[8:9]
	v_cmp_lt_i32_e32 vcc, 3, v1
	v_cndmask_b32_e32 v17, 0, v4, vcc
	v_cmp_lt_i32_e32 vcc, 0, v17
	s_mov_b64 exec, vcc
	global_load_ushort v17, v[14:15], off
	s_mov_b64 exec, -1
	s_waitcnt vmcnt(3)
	v_lshlrev_b32_e32 v14, 16, v2
	v_fmac_f32_e32 v3, s9, v14
	s_waitcnt vmcnt(2)
	v_lshlrev_b32_e32 v2, 16, v13
	v_fmac_f32_e32 v10, s9, v2
	s_waitcnt vmcnt(1)
	v_lshlrev_b32_e32 v2, 16, v16
	v_fmac_f32_e32 v11, s9, v2
	s_waitcnt vmcnt(0)
	v_lshlrev_b32_e32 v2, 16, v17
	v_fmac_f32_e32 v12, s9, v2
.L0_15:
	v_cmp_u_f32_e32 vcc, v3, v3
	v_bfe_u32 v2, v3, 16, 1
	v_add_u32_e32 v13, v3, v2
	v_add_u32_e32 v13, 0x7fff, v13
	v_or_b32_e32 v2, 0x400000, v3
	v_cndmask_b32_e32 v3, v13, v2, vcc
	v_lshrrev_b32_e32 v2, 16, v3
	v_cmp_u_f32_e32 vcc, v10, v10
	v_bfe_u32 v3, v10, 16, 1
	v_add_u32_e32 v13, v10, v3
	v_add_u32_e32 v13, 0x7fff, v13
	v_or_b32_e32 v3, 0x400000, v10
	v_cndmask_b32_e32 v10, v13, v3, vcc
	v_lshrrev_b32_e32 v3, 16, v10
	v_cmp_u_f32_e32 vcc, v11, v11
	v_bfe_u32 v10, v11, 16, 1
	v_add_u32_e32 v13, v11, v10
	v_add_u32_e32 v13, 0x7fff, v13
	v_or_b32_e32 v10, 0x400000, v11
	v_cndmask_b32_e32 v11, v13, v10, vcc
	v_lshrrev_b32_e32 v10, 16, v11
	v_cmp_u_f32_e32 vcc, v12, v12
	v_bfe_u32 v11, v12, 16, 1
	v_add_u32_e32 v13, v12, v11
	v_add_u32_e32 v13, 0x7fff, v13
	v_or_b32_e32 v11, 0x400000, v12
	v_cndmask_b32_e32 v12, v13, v11, vcc
	v_lshrrev_b32_e32 v11, 16, v12
	v_cmp_lt_i32_e32 vcc, 0, v1
	v_cndmask_b32_e32 v12, 0, v4, vcc
	v_cmp_lt_i32_e32 vcc, 0, v12
	s_mov_b64 exec, vcc
	global_store_short v[6:7], v2, off
	s_mov_b64 exec, -1
	v_mad_u64_u32_e64 v[12:13], vcc, v5, 2, v[6:7]
	v_cmp_lt_i32_e32 vcc, 1, v1
	v_cndmask_b32_e32 v2, 0, v4, vcc
	v_cmp_lt_i32_e32 vcc, 0, v2
	s_mov_b64 exec, vcc
	global_store_short v[12:13], v3, off
	s_mov_b64 exec, -1
	v_mad_u64_u32_e64 v[2:3], vcc, v5, 4, v[6:7]
	v_cmp_lt_i32_e32 vcc, 2, v1
	v_cndmask_b32_e32 v12, 0, v4, vcc
	v_cmp_lt_i32_e32 vcc, 0, v12
	s_mov_b64 exec, vcc
	global_store_short v[2:3], v10, off
	s_mov_b64 exec, -1
	v_mad_u64_u32_e64 v[2:3], vcc, v5, 6, v[6:7]
	v_cmp_lt_i32_e32 vcc, 3, v1
	v_cndmask_b32_e32 v1, 0, v4, vcc
	v_cmp_lt_i32_e32 vcc, 0, v1
	s_mov_b64 exec, vcc
	global_store_short v[2:3], v11, off
	s_mov_b64 exec, -1
	s_branch .L0_13
.L0_14:
	v_accvgpr_read_b32 v1, a0
	v_mul_f32_e32 v2, s8, v1
	v_accvgpr_read_b32 v1, a1
	v_mul_f32_e32 v3, s8, v1
	v_accvgpr_read_b32 v1, a2
	v_mul_f32_e32 v4, s8, v1
	v_accvgpr_read_b32 v1, a3
	v_mul_f32_e32 v10, s8, v1
	s_cmp_eq_u32 s6, 0
	s_cbranch_scc1 .L0_16
	s_waitcnt lgkmcnt(0)
	global_load_ushort v1, v[8:9], off
	v_mad_u64_u32_e64 v[12:13], vcc, v0, 2, v[8:9]
	global_load_ushort v11, v[12:13], off
	v_mad_u64_u32_e64 v[12:13], vcc, v0, 4, v[8:9]
	global_load_ushort v14, v[12:13], off
	v_mad_u64_u32_e64 v[12:13], vcc, v0, 6, v[8:9]
	global_load_ushort v0, v[12:13], off
	s_waitcnt vmcnt(3)
	v_lshlrev_b32_e32 v8, 16, v1
	v_fmac_f32_e32 v2, s9, v8
	s_waitcnt vmcnt(2)
	v_lshlrev_b32_e32 v1, 16, v11
	v_fmac_f32_e32 v3, s9, v1
	s_waitcnt vmcnt(1)
	v_lshlrev_b32_e32 v1, 16, v14
	v_fmac_f32_e32 v4, s9, v1
	s_waitcnt vmcnt(0)
	v_lshlrev_b32_e32 v1, 16, v0
	v_fmac_f32_e32 v10, s9, v1
.L0_16:
	v_cmp_u_f32_e32 vcc, v2, v2
	v_bfe_u32 v0, v2, 16, 1
	v_add_u32_e32 v1, v2, v0
	v_add_u32_e32 v1, 0x7fff, v1
	v_or_b32_e32 v0, 0x400000, v2
	v_cndmask_b32_e32 v2, v1, v0, vcc
	v_lshrrev_b32_e32 v0, 16, v2
	v_cmp_u_f32_e32 vcc, v3, v3
	v_bfe_u32 v1, v3, 16, 1
	v_add_u32_e32 v2, v3, v1
	v_add_u32_e32 v2, 0x7fff, v2
	v_or_b32_e32 v1, 0x400000, v3
	v_cndmask_b32_e32 v3, v2, v1, vcc
	v_lshrrev_b32_e32 v1, 16, v3
	v_cmp_u_f32_e32 vcc, v4, v4
	v_bfe_u32 v2, v4, 16, 1
	v_add_u32_e32 v3, v4, v2
	v_add_u32_e32 v3, 0x7fff, v3
	v_or_b32_e32 v2, 0x400000, v4
	v_cndmask_b32_e32 v4, v3, v2, vcc
	v_lshrrev_b32_e32 v2, 16, v4
	v_cmp_u_f32_e32 vcc, v10, v10
	v_bfe_u32 v3, v10, 16, 1
	v_add_u32_e32 v4, v10, v3
	v_add_u32_e32 v4, 0x7fff, v4
	v_or_b32_e32 v3, 0x400000, v10
	s_waitcnt lgkmcnt(0)
	v_cndmask_b32_e32 v8, v4, v3, vcc
	v_lshrrev_b32_e32 v3, 16, v8
	global_store_short v[6:7], v0, off
	v_mad_u64_u32_e64 v[8:9], vcc, v5, 2, v[6:7]
	global_store_short v[8:9], v1, off
	v_mad_u64_u32_e64 v[0:1], vcc, v5, 4, v[6:7]
	global_store_short v[0:1], v2, off
	v_mad_u64_u32_e64 v[0:1], vcc, v5, 6, v[6:7]
	global_store_short v[0:1], v3, off
.L0_13:
	s_endpgm
.size kernel, .-kernel
.rodata
.p2align 6
.amdhsa_kernel kernel
	.amdhsa_group_segment_fixed_size 2048
	.amdhsa_kernarg_size 100
	.amdhsa_user_sgpr_dispatch_ptr 0
	.amdhsa_user_sgpr_kernarg_segment_ptr 1
	.amdhsa_system_sgpr_workgroup_id_y 1
	.amdhsa_system_sgpr_workgroup_id_z 1
	.amdhsa_next_free_vgpr 18
	.amdhsa_next_free_sgpr 37
	.amdhsa_float_denorm_mode_32 3
.end_amdhsa_kernel
.text
.p2alignl 8, 0xbf800000
.fill 256, 4, 0xbf800000
.amdgpu_metadata
---
amdhsa.version: [1, 1]
amdhsa.target: 'amdgcn-amd-amdhsa--gfx908'
amdhsa.kernels:
- .name: 'kernel'
  .symbol: 'kernel.kd'
  .kernarg_segment_size: 100
  .kernarg_segment_align: 8
  .group_segment_fixed_size: 2048
  .private_segment_fixed_size: 0
  .wavefront_size: 64
  .sgpr_count: 37
  .vgpr_count: 18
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
...
.end_amdgpu_metadata
