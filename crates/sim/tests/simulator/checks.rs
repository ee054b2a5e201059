//! Tests each check with a kernel that passes, and small changes that must make it fault.

use tensile_sim::FaultKind::*;

use crate::kernel::{CODE, TestKernel, on_each_word};

/// Returns a kernel in which two waves reverse 128 words through LDS.
pub fn reversal() -> TestKernel {
    let body = "
        d81a0000 00000201  ds_write_b32 v1, v2
        6a0602ff 000001fc  v_sub_u32 v3, 0x1fc, v1
        bf8cc00f           s_waitcnt expcnt(0) lgkmcnt(0)
        bf8a0000           s_barrier
        d86c0000 02000003  ds_read_b32 v2, v3
        bf8c0071           s_waitcnt vmcnt(1) lgkmcnt(0)";
    let mut program = on_each_word("gfx900", body);
    program.items = 128;
    program
}

#[test]
fn every_wait_of_a_correct_kernel_is_needed() {
    let program = reversal();
    assert_eq!(program.output(), (0..128).rev().collect::<Vec<_>>());
    program
        .without("s_waitcnt lgkmcnt(0)")
        .assert_fault(MissingWait, "global_load_dword");
    program
        .without("s_waitcnt vmcnt(0)")
        .assert_fault(MissingWait, "ds_write_b32");
    program
        .without("expcnt(0) lgkmcnt(0)")
        .assert_fault(LdsRace, "ds_write_b32");
    program
        .without("vmcnt(1) lgkmcnt(0)")
        .assert_fault(MissingWait, "global_store_dword");
}

#[test]
fn a_fault_names_kernel_address_instruction_and_remedy() {
    let fault = reversal().without("s_waitcnt vmcnt(0)").run().unwrap_err();
    assert_eq!(fault.address, Some(CODE as u64 + 24));
    assert_eq!(
        fault.to_string(),
        "missing wait at 0x518 `ds_write_b32 v1, v2`: it reads v2 before `global_load_dword v2, s[4:5], v1` at 0x510 \
         is known to be done, which takes `s_waitcnt vmcnt(0)` (wave 0 of work-group [0, 0, 0]); in kernel k"
    );
}

#[test]
fn vector_loads_finish_in_order_and_scalar_loads_do_not() {
    let body = "
        dc508004 03040001  global_load_dword v3, v1, s[4:5] offset:4
        dc508008 04040001  global_load_dword v4, v1, s[4:5] offset:8
        c0020182 0000000c  s_load_dword s6, s[4:5], 12
        c00201c2 00000010  s_load_dword s7, s[4:5], 16
        bf8c0171           s_waitcnt vmcnt(1) lgkmcnt(1)
        7e040303           v_mov_b32 v2, v3";
    let program = on_each_word("gfx900", body);
    assert_eq!(program.output()[..2], [1, 2]);
    for early in [
        "7e040304 v_mov_b32 v2, v4",
        "7e080280 v_mov_b32 v4, 0",
        "7e040206 v_mov_b32 v2, s6",
    ] {
        program
            .with("v_mov_b32", early)
            .assert_fault(MissingWait, "v_mov_b32");
    }
}

#[test]
fn the_halves_of_a_register_are_waited_for_separately() {
    let body = "
        dc908004 02040001  global_load_short_d16 v2, v1, s[4:5] offset:4
        dc948008 02040001  global_load_short_d16_hi v2, v1, s[4:5] offset:8
        bf8c0f71           s_waitcnt vmcnt(1)
        d83e0000 00000201  ds_write_b16 v1, v2
        bf8c0000           s_waitcnt 0";
    assert_eq!(on_each_word("gfx900", body).output()[0], 0x2_0001);
    on_each_word("gfx906:sramecc+", body).assert_fault(MissingWait, "ds_write_b16");
    let whole =
        on_each_word("gfx900", body).with("ds_write_b16", "d81a0000 00000201 ds_write_b32 v1, v2");
    whole.assert_fault(MissingWait, "ds_write_b32");
}

#[test]
fn a_load_to_lds_must_be_waited_for() {
    let body = "
        be8601ff 00000200  s_mov_b64 s[6:7], 0x200
        be8700ff 00020000  s_mov_b32 s7, 0x20000
        befc0080           s_mov_b32 m0, 0
        bf800000           s_nop 0
        e0511000 84010001  buffer_load_dword v1, s[4:7], 4 offen lds
        bf8c0f00           s_waitcnt vmcnt(0) expcnt(0)
        d86c0000 02000001  ds_read_b32 v2, v1
        bf8cc07f           s_waitcnt lgkmcnt(0)";
    let program = on_each_word("gfx900", body);
    assert_eq!(program.output()[..2], [1, 2]);
    program
        .without("expcnt(0)")
        .assert_fault(MissingWait, "ds_read_b32");
    program
        .without("s_nop")
        .assert_fault(Hazard, "buffer_load_dword");
}

#[test]
fn lds_races_are_found_to_the_byte() {
    reversal()
        .without("s_barrier")
        .assert_fault(Uninitialised, "global_store_dword");
    let body = "
        260600bf           v_and_b32 v3, 63, v0
        20080086           v_lshrrev_b32 v4, 6, v0
        d1fd0003 04110503  v_lshl_add_u32 v3, v3, 2, v4
        d83c0000 00000203  ds_write_b8 v3, v2";
    let mut program = on_each_word("gfx900", body);
    program.items = 128;
    assert_eq!(program.output(), program.input);
    program
        .with("ds_write_b8", "d83e0000 00000203 ds_write_b16 v3, v2")
        .assert_fault(LdsRace, "ds_write_b16");
    // The second wave writes what the first has read, with no barrier after the reads.
    let overwrite = "
        bf8cc07f           s_waitcnt lgkmcnt(0)
        d81a0000 00000201  ds_write_b32 v1, v2";
    reversal()
        .with("vmcnt(1) lgkmcnt(0)", overwrite)
        .assert_fault(LdsRace, "ds_read_b32");
}

#[test]
fn an_mfma_result_needs_its_wait_states_even_across_a_branch() {
    let body = "
        d3c50004 02020100  v_mfma_f32_16x16x4f32 v[4:7], v0, v0, 0
        bf820001           s_branch 1
        bf80000f           s_nop 15
        bf800009           s_nop 9
        7e040304           v_mov_b32 v2, v4";
    let mut program = on_each_word("gfx90a", body);
    assert_eq!(program.run().unwrap().1.matrix_flops, 2 * 16 * 16 * 4);
    program = program.with("s_nop 9", "bf800008 s_nop 8");
    program.assert_fault(Hazard, "v_mov_b32");
    program.options.checks.hazards = false;
    assert!(program.run().is_ok());
}

#[test]
fn a_scalar_from_the_vector_alu_needs_wait_states_before_a_memory_instruction() {
    let body = "
        7e060204           v_mov_b32 v3, s4
        7e080503           v_readfirstlane_b32 s4, v3
        bf800004           s_nop 4";
    let program = on_each_word("gfx900", body);
    assert_eq!(program.output(), program.input);
    program
        .with("s_nop", "bf800003 s_nop 3")
        .assert_fault(Hazard, "global_store_dword");
}

#[test]
fn a_wmma_result_is_not_forwarded_to_the_next_one() {
    let listing = "
        cc404008 1c220100  v_wmma_f32_16x16x16_f16 v[8:11], v[0:7], v[0:7], v[8:11]
        7e000000           v_nop
        cc404010 1c420108  v_wmma_f32_16x16x16_f16 v[16:19], v[8:15], v[0:7], v[16:19]
        bfb00000           s_endpgm";
    let program = TestKernel::new("gfx1100", listing);
    assert_eq!(program.run().unwrap().1.instructions, 4);
    program.without("v_nop").assert_fault(Hazard, "v_wmma");
}

#[test]
fn one_byte_past_an_allocation_is_a_fault() {
    let mut program = on_each_word(
        "gfx900",
        "dc508100 03040001 global_load_dword v3, v1, s[4:5] offset:256",
    );
    assert_eq!(program.output(), program.input);
    program = program.with(
        "offset:256",
        "dc508101 03040001 global_load_dword v3, v1, s[4:5] offset:257",
    );
    program.assert_fault(OutOfBounds, "global_load_dword v3");
}

#[test]
fn an_undefined_value_faults_only_if_it_reaches_the_output() {
    let masked = "
        0a14190b           v_mul_f32 v10, v11, v12
        d2000002 0409210a  v_lshl_or_b32 v2, v10, 16, v2
        260404ff 0000ffff  v_and_b32 v2, 0xffff, v2";
    let program = on_each_word("gfx900", masked);
    assert_eq!(program.output(), program.input);
    program
        .without("v_and_b32")
        .assert_fault(Uninitialised, "global_store_dword");
    for (body, blamed) in [
        ("0a041280 v_mul_f32 v2, 0, v9", "global_store_dword"),
        ("7e020309 v_mov_b32 v1, v9", "global_store_dword"),
        ("bf860000 s_cbranch_vccz 0", "s_cbranch_vccz"),
    ] {
        on_each_word("gfx900", body).assert_fault(Uninitialised, blamed);
    }
    let mut unwritten = on_each_word("gfx900", "");
    unwritten.input.truncate(63);
    unwritten.assert_fault(Uninitialised, "global_store_dword");
}

#[test]
fn registers_and_lds_end_where_the_descriptor_says() {
    let mut program = on_each_word("gfx900", "7e3e0280 v_mov_b32 v31, 0");
    assert_eq!(program.output(), program.input);
    program.register_blocks -= 1;
    program.assert_fault(BeyondDescriptor, "v_mov_b32");
    on_each_word("gfx900", "bea00080 s_mov_b32 s32, 0").assert_fault(BeyondDescriptor, "s_mov_b32");
    let mut program = reversal();
    program.lds_bytes -= 1;
    program.assert_fault(BeyondDescriptor, "ds_write_b32");
    let beyond = reversal().with(
        "ds_read_b32",
        "d86c0004 02000003 ds_read_b32 v2, v3 offset:4",
    );
    beyond.assert_fault(BeyondDescriptor, "global_store_dword");
}

#[test]
fn a_loop_may_pass_the_step_limit_while_it_loads_from_new_addresses() {
    let sum = "
        7e060280           v_mov_b32 v3, 0
        be860080           s_mov_b32 s6, 0
        dc508000 04040003  global_load_dword v4, v3, s[4:5]
        68060684           v_add_u32 v3, 4, v3
        80068106           s_add_u32 s6, s6, 1
        bf8c0f70           s_waitcnt vmcnt(0)
        68040902           v_add_u32 v2, v2, v4
        bf0ac006           s_cmp_lt_u32 s6, 64
        bf85fff8           s_cbranch_scc1 65528";
    let mut program = on_each_word("gfx900", sum);
    program.options.step_limit = 30;
    assert_eq!(program.output()[0], 63 * 64 / 2);
    let stuck = program.with("v3, 4, v3", "68060680 v_add_u32 v3, 0, v3");
    stuck.assert_fault(NeverEnds, "s_cbranch_scc1");
    // An endless loop around a long one comes back to the same addresses.
    let again = "bf85fff8 s_cbranch_scc1 65528\nbf82fff5 s_branch 65525";
    program
        .with("s_cbranch", again)
        .assert_fault(NeverEnds, "s_");
}

#[test]
fn amds_kernels_may_use_a_lane_mask_at_once_on_gfx942() {
    let body = "
        d0c90006 00020082  v_cmp_lt_u32 s[6:7], 2, v0
        d1000002 001a0480  v_cndmask_b32 v2, 0, v2, s[6:7]";
    let mut program = on_each_word("gfx942", body);
    program.assert_fault(Hazard, "v_cndmask_b32");
    program.language = Some("OpenCL C");
    assert_eq!(program.output()[..4], [0, 0, 0, 3]);
    let as_number = program.with("v_cndmask", "7e040206 v_mov_b32 v2, s6");
    as_number.assert_fault(Hazard, "v_mov_b32");
}

#[test]
fn a_kernel_must_end_and_consist_of_known_instructions() {
    let mut endless = on_each_word("gfx900", "bf82ffff s_branch 65535");
    endless.options.step_limit = 1000;
    endless.assert_fault(NeverEnds, "s_branch");
    on_each_word("gfx900", "")
        .without("s_endpgm")
        .assert_fault(IllegalInstruction, "(end)");
    on_each_word("gfx900", "76040502 v_fmac_f32 v2, v2, v2")
        .assert_fault(IllegalInstruction, "(unknown)");
    on_each_word("gfx900", "bf8d0001 s_sethalt 1").assert_fault(Unsupported, "s_sethalt");
}
