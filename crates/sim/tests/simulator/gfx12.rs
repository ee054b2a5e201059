//! Tests where gfx12 differs: counters, barriers, work-group ids and scalar registers.

use tensile_sim::FaultKind::*;

use crate::kernel::TestKernel;

/// Returns a kernel in which two waves reverse 128 words through LDS.
fn reversal() -> TestKernel {
    let listing = "
        f4002100 f8000000           s_load_b64 s[4:5], s[0:1], 0
        30020082                    v_lshlrev_b32 v1, 2, v0
        bfc70000                    s_wait_kmcnt 0
        ee050004 00000002 00000001  global_load_b32 v2, v1, s[4:5]
        bfc00000                    s_wait_loadcnt 0
        d8340000 00000201           ds_store_b32 v1, v2
        bfc60000                    s_wait_dscnt 0
        be804ec1                    s_barrier_signal -1
        4c0602ff 000001fc           v_sub_nc_u32 v3, 0x1fc, v1
        bf94ffff                    s_barrier_wait -1
        d8d80000 02000003           ds_load_b32 v2, v3
        bfc80000                    s_wait_loadcnt_dscnt 0
        ee068004 01000000 00000001  global_store_b32 v1, v2, s[4:5]
        bfb00000                    s_endpgm";
    let mut program = TestKernel::new("gfx1201", listing);
    program.items = 128;
    program
}

#[test]
fn each_counter_guards_only_its_own_accesses() {
    let program = reversal();
    assert_eq!(program.output(), (0..128).rev().collect::<Vec<_>>());
    let [scalar, load, lds] = [
        "bfc70000 s_wait_kmcnt 0",
        "bfc00000 s_wait_loadcnt 0",
        "bfc60000 s_wait_dscnt 0",
    ];
    for (wait, other, victim) in [
        ("s_wait_kmcnt", lds, "global_load_b32"),
        ("s_wait_loadcnt 0", scalar, "ds_store_b32"),
        ("s_wait_loadcnt_dscnt", scalar, "global_store_b32"),
        ("s_wait_loadcnt_dscnt", load, "global_store_b32"),
    ] {
        program.with(wait, other).assert_fault(MissingWait, victim);
    }
    let fault = program.without("s_wait_loadcnt 0").run().unwrap_err();
    assert!(fault.detail.contains("`s_wait_loadcnt 0`"), "{fault}");
}

#[test]
fn two_loads_may_write_one_register_in_either_order() {
    let again = "ee050004 00000002 00000001 global_load_b32 v2, v1, s[4:5]";
    let program = reversal().with("s_wait_loadcnt 0", again);
    program.assert_fault(MissingWait, "global_load_b32");
}

#[test]
fn a_load_into_half_of_its_own_address_leaves_the_other_half_free() {
    let halves = "
        7e040301                    v_mov_b32 v2, v1
        ee080004 00000002 00000002  global_load_d16_b16 v2, v2, s[4:5]
        ee08c004 00000002 00000001  global_load_d16_hi_b16 v2, v1, s[4:5]";
    let program = reversal().with("global_load_b32", halves);
    assert_eq!(program.output()[0], 127 << 16 | 127);
    let same = "ee080004 00000002 00000001 global_load_d16_b16 v2, v1, s[4:5]";
    program
        .with("d16_hi", same)
        .assert_fault(MissingWait, "global_load_d16_b16");
}

#[test]
fn a_barrier_orders_only_what_was_done_before_the_signal() {
    let late = reversal().without("s_wait_dscnt").with(
        "v_sub_nc_u32",
        "4c0602ff 000001fc v_sub_nc_u32 v3, 0x1fc, v1\nbfc60000 s_wait_dscnt 0",
    );
    late.assert_fault(LdsRace, "ds_store_b32");
}

#[test]
fn the_halves_of_a_barrier_must_alternate() {
    let program = reversal();
    program
        .without("s_barrier_signal")
        .assert_fault(NeverEnds, "s_barrier_wait");
    let twice = program.with("s_barrier_wait", "be804ec1 s_barrier_signal -1");
    twice.assert_fault(LdsRace, "s_barrier_signal");
}

#[test]
fn the_work_group_is_named_in_the_trap_handlers_registers_only() {
    let listing = "
        f4002100 f8000000           s_load_b64 s[4:5], s[0:1], 0
        7e040275                    v_mov_b32 v2, ttmp9
        30020482                    v_lshlrev_b32 v1, 2, v2
        4c040489                    v_sub_nc_u32 v2, 9, v2
        bfc70000                    s_wait_kmcnt 0
        ee068004 01000000 00000001  global_store_b32 v1, v2, s[4:5]
        bfb00000                    s_endpgm";
    let mut program = TestKernel::new("gfx1201", listing);
    program.groups = 3;
    assert_eq!(program.output()[..4], [9, 8, 7, 3]);
    let old = program.with("ttmp9", "7e040202 v_mov_b32 v2, s2");
    old.assert_fault(Uninitialised, "global_store_b32");
}

#[test]
fn scalar_registers_need_guards_unless_amds_tools_made_a_kernel_without_any() {
    let listing = "
        be890081                    s_mov_b32 s9, 1
        7e020209                    v_mov_b32 v1, s9
        be880082                    s_mov_b32 s8, 2
        bf88fffe                    s_wait_alu 0xfffe
        7e040208                    v_mov_b32 v2, s8
        be880083                    s_mov_b32 s8, 3
        bf88ff9e                    s_wait_alu 0xff9e
        be870008                    s_mov_b32 s7, s8
        bfb00000                    s_endpgm";
    let program = TestKernel::new("gfx1201", listing);
    program.run().unwrap();
    program.without("0xfffe").assert_fault(Hazard, "v_mov_b32");
    program.without("0xff9e").assert_fault(Hazard, "s_mov_b32");
    let mut unguarded = program.without("0xfffe").without("0xff9e");
    unguarded.assert_fault(Hazard, "v_mov_b32");
    unguarded.language = Some("OpenCL C");
    unguarded.run().unwrap();
    let mut compiled = program.without("0xfffe");
    compiled.language = unguarded.language;
    compiled.assert_fault(Hazard, "v_mov_b32");
    program.without("0xfffe").without("v1, s9").run().unwrap();
}
