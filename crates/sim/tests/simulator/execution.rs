//! Tests what kernels compute: range checks, lane moves, rounding, and the order of work-groups.

use crate::kernel::on_each_word;

#[test]
fn a_buffer_checks_each_word_and_counts_the_scalar_offset() {
    let body = "
        be86009a           s_mov_b32 s6, 26
        be8700ff 00020000  s_mov_b32 s7, 0x20000
        be880088           s_mov_b32 s8, 8
        e0541004 08010201  buffer_load_dwordx2 v[2:3], v1, s[4:7], s8 offen offset:4
        bf8c0f70           s_waitcnt vmcnt(0)
        d1fd0002 04091103  v_lshl_add_u32 v2, v3, 8, v2";
    assert_eq!(
        on_each_word("gfx900", body).output()[..5],
        [0x403, 0x504, 5, 0, 0]
    );
}

#[test]
fn an_address_beyond_any_lds_reads_zero_and_drops_writes() {
    let body = "
        7e0602ff 00f00000  v_mov_b32 v3, 0xf00000
        d81a0000 00000203  ds_write_b32 v3, v2
        d86c0000 02000003  ds_read_b32 v2, v3
        bf8cc07f           s_waitcnt lgkmcnt(0)";
    assert_eq!(on_each_word("gfx900", body).output()[..64], [0; 64]);
}

#[test]
fn half_loads_clear_the_other_half_only_under_error_correction() {
    let body = "
        dc948004 02040001  global_load_short_d16_hi v2, v1, s[4:5] offset:4
        bf8c0f70           s_waitcnt vmcnt(0)";
    assert_eq!(on_each_word("gfx906:sramecc-", body).output()[5], 0x6_0005);
    assert_eq!(on_each_word("gfx906:sramecc+", body).output()[5], 0x6_0000);
}

#[test]
fn lanes_exchange_values() {
    for (body, expected) in [
        (
            "7e0402fa ff091100 v_mov_b32_dpp v2, v0 row_shr:1 row_mask:0xf bank_mask:0xf bound_ctrl:0",
            [0, 0, 0, 61],
        ),
        (
            "7e0402fa 3f001b00 v_mov_b32_dpp v2, v0 quad_perm:[3,2,1,0] row_mask:0x3 bank_mask:0xf",
            [3, 2, 19, 62],
        ),
        (
            "d28c0002 000100c1 v_mbcnt_lo_u32_b32 v2, -1, 0",
            [0, 1, 16, 32],
        ),
        (
            "
            d87e0008 02000001  ds_bpermute_b32 v2, v1, v0 offset:8
            bf8cc07f           s_waitcnt lgkmcnt(0)",
            [2, 3, 18, 0],
        ),
    ] {
        let output = on_each_word("gfx900", &format!("bf800000 s_nop 0\n{body}")).output();
        assert_eq!([0, 1, 16, 62].map(|lane| output[lane]), expected, "{body}");
    }
}

#[test]
fn single_instructions_give_the_manuals_results() {
    for (body, input, expected) in [
        ("7e041502 v_cvt_f16_f32 v2, v2", 0x3f80_1000, 0x3c00),
        ("7e041502 v_cvt_f16_f32 v2, v2", 0x3f80_3000, 0x3c02),
        ("7e040f02 v_cvt_u32_f32 v2, v2", 0xbf80_0000, 0),
        (
            "7e0416f9 00151602 v_cvt_f32_f16_sdwa v2, -v2 src0_sel:WORD_1",
            0x4000_0000,
            0xc000_0000,
        ),
        (
            "d38e0802 1bca0502 v_pk_fma_f16 v2, v2, v2, 1.0 op_sel:[1,0,0] op_sel_hi:[1,1,0]",
            0x4200_4000,
            0x4900_4700,
        ),
        (
            "d3a01002 1bca0502 v_fma_mix_f32 v2, v2, v2, 1.0 op_sel:[0,1,0] op_sel_hi:[1,1,0]",
            0x4200_4000,
            0x40e0_0000,
        ),
        (
            "d2064002 040a0502 v_fma_f16 v2, v2, v2, v2 op_sel:[0,0,0,1]",
            0x1234_4000,
            0x4600_4000,
        ),
        (
            "d1ed0002 04090102 v_perm_b32 v2, v2, 0, v2",
            0x0d0c_0704,
            0xff00_0d04,
        ),
        (
            "d1c90002 02110902 v_bfe_i32 v2, v2, 4, 4",
            0x90,
            0xffff_fff9,
        ),
        ("d1358002 00010f02 v_sub_u32 v2, v2, 7 clamp", 5, 0),
    ] {
        let mut program = on_each_word("gfx90a", body);
        program.input = vec![input; 128];
        assert_eq!(program.output()[0], expected, "{body}");
    }
}

#[test]
fn a_seed_fixes_the_order_of_work_groups_and_each_runs_once() {
    // Each work-group draws a ticket from word 0, and puts it in the word after its own.
    let body = "
        7e060281           v_mov_b32 v3, 1
        dd098000 02040301  global_atomic_add v2, v1, v3, s[4:5] glc
        bf8c0f70           s_waitcnt vmcnt(0)
        d1fd0001 02110402  v_lshl_add_u32 v1, s2, 2, 4";
    let mut program = on_each_word("gfx900", body);
    (program.items, program.groups, program.options.threads) = (1, 100, 1);
    let first = program.output();
    assert_eq!(program.output(), first);
    program.options.seed = 1;
    assert_ne!(program.output(), first);

    program.options.threads = 4;
    let mut tickets = program.output()[1..=100].to_vec();
    tickets.sort_unstable();
    assert_eq!(tickets, (0..100).collect::<Vec<_>>());

    program.options.groups = Some(vec![[99, 0, 0], [100, 0, 0]]);
    let (output, stats) = program.run().unwrap();
    assert_eq!((output[0], output[100], stats.groups), (1, 0, 1));
    assert_eq!(stats.by_instruction, [1; 11]);
}

#[test]
fn a_section_without_bytes_in_the_file_holds_zeros() {
    let body = "
        be861c00           s_getpc_b64 s[6:7]
        dc508ae0 02060001  global_load_dword v2, v1, s[6:7] offset:2784
        bf8c0f70           s_waitcnt vmcnt(0)";
    assert_eq!(on_each_word("gfx900", body).output()[..64], [0; 64]);
}
