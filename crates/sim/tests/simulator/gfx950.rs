//! Tests gfx950's transposing reads and scaled products, and gfx12's transposing loads.

use tensile_sim::FaultKind::*;

use crate::kernel::{TestKernel, on_each_word};

/// Returns words that count their own elements of `bits`.
fn counting(bits: u32) -> Vec<u32> {
    let word = |at: u32| {
        (0..32 / bits).fold(0, |word, i| {
            word | ((at * 32 / bits + i) % (1 << bits)) << (i * bits)
        })
    };
    (0..128).map(word).collect()
}

#[test]
fn a_transposing_read_gives_each_of_16_lanes_a_column() {
    let body = "
        d81a0000 00000201  ds_write_b32 v1, v2
        24060083           v_lshlrev_b32_e32 v3, 3, v0
        260606ff 000000f8  v_and_b32_e32 v3, 0xf8, v3
        d9c60000 02000003  ds_read_b64_tr_b16 v[2:3], v3
        bf8cc07f           s_waitcnt lgkmcnt(0)";
    let mut program = on_each_word("gfx950", body);
    program.input = counting(16);
    let output = program.output();
    assert_eq!(
        [output[0], output[5], output[17]],
        [16 << 16, 21 << 16 | 5, 81 << 16 | 65]
    );
    let mut bytes = program.with("tr_b16", "d9c40000 02000003  ds_read_b64_tr_b8 v[2:3], v3");
    bytes.input = counting(8);
    assert_eq!(bytes.output()[9].to_le_bytes(), [9, 25, 41, 57]);
    let shifted = program.with("v_and_b32", "7e060284           v_mov_b32_e32 v3, 4");
    shifted.assert_fault(OutOfBounds, "ds_read_b64_tr_b16");
    let partial = program.with("v_and_b32", "befe0181           s_mov_b64 exec, 1");
    partial.assert_fault(IllegalInstruction, "ds_read_b64_tr_b16");
}

#[test]
fn a_transposing_load_gives_each_of_8_lanes_a_column() {
    let listing = "
        f4002100 f8000000  s_load_b64 s[4:5], s[0:1], 0x0
        30020084           v_lshlrev_b32_e32 v1, 4, v0
        bfc70000           s_wait_kmcnt 0x0
        ee15c004 00000002 00000001 global_load_tr_b128 v[2:5], v1, s[4:5]
        bfc00000           s_wait_loadcnt 0x0
        ee074004 01000000 00000001 global_store_b128 v1, v[2:5], s[4:5]
        bfb00000           s_endpgm";
    let mut program = TestKernel::new("gfx1201", listing);
    (program.lanes, program.items, program.input) = (32, 32, counting(16));
    let expected = [0, 16, 32, 48].map(|row| (row + 75) << 16 | (row + 67));
    assert_eq!(program.output()[4 * 11..][..4], expected);
}

#[test]
fn a_scale_applies_to_its_own_32_k() {
    // Every element is 1, in 8 bits for A and in 4 for B. A's scales are the lanes' second bytes.
    let body = "
        7e0802ff 38383838  v_mov_b32_e32 v4, 0x38383838
        7e0a02ff 38383838  v_mov_b32_e32 v5, 0x38383838
        7e0c02ff 38383838  v_mov_b32_e32 v6, 0x38383838
        7e0e02ff 38383838  v_mov_b32_e32 v7, 0x38383838
        7e1002ff 38383838  v_mov_b32_e32 v8, 0x38383838
        7e1202ff 38383838  v_mov_b32_e32 v9, 0x38383838
        7e1402ff 38383838  v_mov_b32_e32 v10, 0x38383838
        7e1602ff 38383838  v_mov_b32_e32 v11, 0x38383838
        7e1802ff 22222222  v_mov_b32_e32 v12, 0x22222222
        7e1a02ff 22222222  v_mov_b32_e32 v13, 0x22222222
        7e1c02ff 22222222  v_mov_b32_e32 v14, 0x22222222
        7e1e02ff 22222222  v_mov_b32_e32 v15, 0x22222222
        7e0602ff 00000080  v_mov_b32_e32 v3, 0x80
        bf800001           s_nop 1
        d3ac0800 00020702 d3ad0810 82021904 v_mfma_scale_f32_16x16x128_f8f6f4 v[16:19], v[4:11], v[12:15], 0, v2, v3 op_sel:[1,0,0] op_sel_hi:[0,0,0] blgp:4
        bf80000b           s_nop 11
        7e040310           v_mov_b32_e32 v2, v16";
    let mut program = on_each_word("gfx950", body);
    program.input = (0..128)
        .map(|lane| (127 + lane / 16 + lane % 16) << 8)
        .collect();
    let output = program.output();
    let sum = 32.0 * (1.0 + 2.0 + 4.0 + 8.0) * 2.0;
    assert_eq!(
        [output[3], output[16]].map(f32::from_bits),
        [sum, 16.0 * sum]
    );
    program
        .with("s_nop 11", "bf80000a s_nop 10")
        .assert_fault(Hazard, "v_mov_b32");
}
