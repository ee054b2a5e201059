//! Configs in TensileLite's dialect.

use super::workdir::Workdir;
use crate::folder::{assert_has, succeeds};

pub const FUSED: &str = "\
GlobalParameters: {MinKForGSU: 1, SleepPercent: 0}
BenchmarkProblems:
- - {DataType: H, ComputeDataType: S, TransposeA: 1, TransposeB: 0, Batched: True, Sparse: 0,
     UseBias: 1, UseE: True, Activation: True, ActivationType: hipblaslt_all}
  - ForkParameters:
    - MatrixInstruction: [[16, 16, 16, 1, 1, 1, 1, 2, 2]]
    - DepthU: [32]
    - Groups: [[{GlobalSplitU: 1}, {GlobalSplitU: 2}, {StreamK: 3}]]
    BenchmarkFinalParameters:
    - ProblemSizes: [Exact: [70, 40, 1, 96]]
    - BiasTypeArgs: [h]
    - ActivationArgs: [[Enum: relu], [Enum: gelu]]
";
const LOGIC: &str = "aquavanjaram942_Cijk_Alik_Bljk_HHS_BH_Bias_Aux_A.yaml";

#[test]
fn a_fused_config_gives_a_library_that_verifies_and_logic_that_merges() {
    let dir = Workdir::new(FUSED);
    let mut tune = dir.tensile("tune c.yaml out");
    let said = succeeds(tune.env("GPU_TARGETS", "gfx942;gfx90a"));
    assert_has(&said, "gfx942, the first of GPU_TARGETS");
    assert_has(&said, "3 candidates at 1 sizes");
    assert!(!said.contains("cannot win"), "{said}");
    dir.succeeds("verify out/4_LibraryClient --device sim:gfx942 --plan quick");

    dir.write("c.yaml", &FUSED.replace("[70,", "[33,"));
    dir.succeeds("tune c.yaml more --device sim:gfx942 --max-candidates 1");
    assert_has(&dir.succeeds("merge out more logic"), "1 sizes added");
    assert_eq!(dir.winners(&format!("logic/{LOGIC}")).len(), 2);
    assert!(
        dir.read(&format!("logic/{LOGIC}"))
            .ends_with("- GridBased\n")
    );
    dir.succeeds("create-library --architecture gfx942 logic library HIP");
    dir.succeeds(
        "verify library --device sim:gfx942 --gemm hhs,TN,50,60,70 --epilogue bias-m=f16,gelu,aux=f16",
    );
}

#[test]
fn a_product_that_only_this_dialect_can_name_is_proposed_in_it() {
    let dir = Workdir::new("");
    let options = "out --device sim:gfx1201 --max-candidates 2";
    dir.succeeds(&format!("tune --gemm f8ohs,TN,40,40,64 {options}"));
    dir.succeeds("verify out/4_LibraryClient --device sim:gfx1201 --gemm f8ohs,TN,40,40,64");
    dir.fails(
        &format!("tune --gemm dhs,TN,40,40,64 {options}"),
        &["no kernel for gfx1201 has the types dhs"],
    );
}

#[test]
fn tuned_logic_builds_where_its_library_type_has_no_rows() {
    for library_type in ["FreeSize", "Prediction"] {
        let dir = Workdir::new(&format!(
            "{FUSED}LibraryLogic: {{LibraryType: {library_type}}}\n"
        ));
        dir.succeeds("tune c.yaml out --device sim:gfx942 --max-candidates 1");
        let logic = dir.read(&format!("out/3_LibraryLogic/{LOGIC}"));
        assert!(logic.ends_with(&format!("- {library_type}\n")), "{logic}");
        dir.succeeds(
            "build --target gfx942 --logic out/3_LibraryLogic --no-default-kernels l.tensile",
        );
        dir.succeeds("verify l.tensile --device sim:gfx942 --gemm hhs,TN,50,60,70 --epilogue bias-m=f16,gelu,aux=f16");
    }
}

#[test]
fn a_winner_for_quantised_weights_reaches_a_build() {
    let dir = Workdir::new("");
    let gemm = "--device sim:gfx1100 --gemm hhs,TN,96,2,512 --weights q4_k";
    dir.succeeds(&format!("tune {gemm} out --max-candidates 12"));
    dir.fails(
        "build --target gfx1100 --only-types s --weights q4_k l.tensile",
        &["need TN"],
    );
    dir.succeeds("build --target gfx1100 --logic out --no-default-kernels l.tensile");
    assert_has(
        &dir.succeeds(&format!("verify l.tensile {gemm}")),
        "1 passed",
    );
    dir.fails(
        "tune --device sim:gfx1100 --gemm hhs,TN,96,2,500 --weights q4_k other",
        &["500", "256"],
    );
}

#[test]
fn plain_calls_are_tuned_for_hipblaslt_if_they_come_from_it_or_are_meant_for_it() {
    for input in [
        "--bench-log c.yaml",
        "--gemm hhs,TN,32,16,64 --for hipblaslt",
    ] {
        let dir = Workdir::new("hipblaslt-bench --api_method c -m 32 -n 16 -k 64 --transA T\n");
        dir.succeeds(&format!(
            "tune {input} out --device sim:gfx90a --max-candidates 2"
        ));
        dir.succeeds("merge out logic");
        dir.succeeds("create-library logic lt HIP");
        assert!(dir.path("lt/library/hipblasltExtOpLibrary.dat").exists());
    }
}
