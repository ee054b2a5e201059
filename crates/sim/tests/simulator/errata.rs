//! Tests the instructions that some processors execute wrongly.

use tensile_sim::FaultKind::Hazard;

use crate::kernel::TestKernel;

fn alone(target: &str, listing: &str) -> TestKernel {
    let end = if target.starts_with("gfx11") {
        "bfb00000"
    } else {
        "bf810000"
    };
    TestKernel::new(target, &format!("{listing}\n{end} s_endpgm"))
}

#[test]
fn a_faulty_form_is_refused_only_where_it_is_faulty() {
    for ([affected, other], sound, faulty) in [
        (
            ["gfx908", "gfx90a"],
            "d3c20000 04020100 v_mfma_f32_4x4x1f32 a[0:3], v0, v0, a[0:3]",
            "d3c20000 02020100 v_mfma_f32_4x4x1f32 a[0:3], v0, v0, 0",
        ),
        (
            ["gfx942", "gfx950"],
            "7e02a8f9 00000600 v_cvt_f32_fp8_sdwa v1, v0 src0_sel:BYTE_0",
            "7e02a900 v_cvt_f32_fp8_e32 v1, v0",
        ),
        (
            ["gfx950", "gfx942"],
            "d3b04002 0c0a0d04 v_pk_fma_f32 v[2:3], v[4:5], v[6:7], v[2:3] op_sel_hi:[1,0,1]",
            "d3b05002 1c0a0d04 v_pk_fma_f32 v[2:3], v[4:5], v[6:7], v[2:3] op_sel:[0,1,0]",
        ),
        (
            ["gfx1100", "gfx1151"],
            "d6fe6a02 04120100 v_mad_u64_u32 v[2:3], vcc, v0, v0, v[4:5]",
            "d6fe6a04 04120100 v_mad_u64_u32 v[4:5], vcc, v0, v0, v[4:5]",
        ),
    ] {
        alone(affected, sound).run().unwrap();
        alone(affected, faulty).assert_fault(Hazard, "v_");
        alone(other, faulty).run().unwrap();
    }
}

#[test]
fn gfx101x_ignores_the_offset_of_a_flat_access() {
    let listing = "
        befe0480 s_mov_b64 exec, 0
        dc300004 017d0002 flat_load_dword v1, v[2:3] offset:4";
    alone("gfx1010", listing).assert_fault(Hazard, "flat_load_dword");
    alone("gfx1030", listing).run().unwrap();
}

#[test]
fn gfx101x_needs_wide_lds_accesses_aligned_in_wgp_mode() {
    let listing = "
        7e020284 v_mov_b32 v1, 4
        d9d80000 02000001 ds_read_b64 v[2:3], v1";
    let mut program = alone("gfx1010", listing);
    program.run().unwrap();
    program.is_wgp_mode = true;
    program.assert_fault(Hazard, "ds_read_b64");
    program
        .with("v_mov", "7e020288 v_mov_b32 v1, 8")
        .run()
        .unwrap();
    program.target = "gfx1030".parse().unwrap();
    program.run().unwrap();
}
