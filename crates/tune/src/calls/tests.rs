//! Each kind of line, as its library writes it.

use tensile_core::Batching;
use tensile_verify::epilogue_option;

use super::*;

fn line(text: &str) -> Result<GemmRequest, LineError> {
    read_line(text, Processor::Gfx942).unwrap()
}

fn call(gemm: &str, epilogue: &str, leading: [u32; 4]) -> GemmRequest {
    let epilogue = epilogue_option::parse(epilogue).unwrap_or_default();
    GemmRequest {
        leading,
        ..GemmRequest::new(&gemm.parse().unwrap(), &epilogue)
    }
}

#[test]
fn rocblas_gives_the_same_call_in_both_its_logs() {
    let bench = "step 3:\r./rocblas-bench  -f gemm_batched_ex --transposeA T --transposeB N -m 5 -n 6 \
        -k 7 --alpha -1 --a_type f16_r --lda 8 --b_type f16_r --ldb=9 --beta 1 --c_type f16_r --ldc 10 \
        --d_type f16_r --ldd 11 --batch_count 3 --compute_type f32_r --atomics_not_allowed\r\n";
    let profile = "- { rocblas_function: \"rocblas_gemm_batched_ex\", a_type: \"f16_r\", b_type: \"f16_r\", \
        d_type: \"f16_r\", compute_type: \"f32_r\", transA: 'T', transB: 'N', M: 5, N: 6, K: 7, lda: 8, \
        ldb: 9, beta: 1.0, ldc: 10, ldd: 11, batch_count: 3, flags: none, call_count: 40 }";
    let mut expected = call("hhs,TN,5,6,7,3", "", [11, 10, 8, 9]);
    (expected.problem.batching, expected.reads_c) = (Batching::Pointers, true);
    assert_eq!(line(bench).unwrap(), expected);
    expected.count = 40;
    assert_eq!(line(profile).unwrap(), expected);
    let typed =
        "- { rocblas_function: \"rocblas_zgemm\", transA: 'C', M: 5, N: 6, K: 7, beta: 0.0 }";
    assert_eq!(line(typed).unwrap(), call("z,CN,5,6,7", "", [0; 4]));
}

#[test]
fn hipblaslt_gives_its_epilogue() {
    let bench = |more: &str| {
        line(&format!(
            "hipblaslt-bench --api_method c -m 5 -n 6 -k 7 --transA T {more}"
        ))
    };
    for (options, gemm, epilogue) in [
        (
            "--scaleA 0 --bias_type f32_r --activation_type none",
            "hhs",
            "",
        ),
        (
            "--bias_vector --bias_type f32_r --activation_type swish",
            "hhs",
            "bias-m=f32,silu",
        ),
        (
            "--a_type f8_r --b_type bf8_r --scaleA 2 --scaleB 2 --amaxD",
            "f8b8hs",
            "scales-a,amax",
        ),
        (
            "-r bf16_r --use_e --activation_type gelu",
            "bbs",
            "gelu,aux=bf16",
        ),
        (
            "--gradient --use_e --activation_type gelu --bias_vector",
            "hhs",
            "dgelu,gradient=f16,bias-gradient-d=f16",
        ),
        ("-r f32_r --compute_type xf32_r", "s-xf32", ""),
    ] {
        let mut expected = call(&format!("{gemm},TN,5,6,7"), epilogue, [0; 4]);
        expected.is_for_hipblaslt = true;
        assert_eq!(bench(options).unwrap(), expected);
    }
    for options in [
        "--a_type f6_r",
        "--scaleA 3",
        "--grouped_gemm",
        "--activation_type mish",
    ] {
        assert!(
            matches!(bench(options), Err(LineError::Untunable(_))),
            "{options}"
        );
    }
}

#[test]
fn tunable_op_gives_batches_biases_and_scales() {
    for (text, gemm, epilogue, leading) in [
        (
            "GemmTunableOp_float_NT,nt_5_6_7,Default,0.1",
            "s,NT,5,6,7",
            "",
            [0; 4],
        ),
        (
            "\"GemmStridedBatchedTunableOp_Half_TN\";\"tn_5_6_7_B_3_ld_8_9_10\"",
            "hhs,TN,5,6,7,3",
            "",
            [10, 10, 8, 9],
        ),
        (
            "GemmAndBiasTunableOp_BFloat16_TN,tn_5_6_7",
            "bbs,TN,5,6,7",
            "bias-m=bf16",
            [0; 4],
        ),
        (
            "ScaledGemmTunableOp_Float8_e4m3fn_Float8_e4m3fn_BFloat16_TN,tn_5_6_7_ld_7_7_5_rw_1_bias_BFloat16",
            "f8obs,TN,5,6,7",
            "scales-a,bias-m=bf16",
            [5, 5, 7, 7],
        ),
    ] {
        assert_eq!(line(text).unwrap(), call(gemm, epilogue, leading), "{text}");
    }
    assert!(read_line("Validator,PT_VERSION,2.7.0", Processor::Gfx942).is_none());
}

#[test]
fn a_broken_line_has_a_cause_and_another_function_is_untunable() {
    let malformed = |cause: &str| Err(LineError::Malformed(cause.into()));
    assert_eq!(
        line("rocblas-bench -f gemm -m 5 -n 6"),
        malformed("k is missing")
    );
    assert_eq!(
        line("GemmTunableOp_Half_TN,tn_5_x_7"),
        malformed("N is `x`; give a number")
    );
    assert!(matches!(
        line("tensile-call --gemm s,NN,1"),
        Err(LineError::Malformed(_))
    ));
    assert!(matches!(
        line("rocblas-bench -f scal -n 5"),
        Err(LineError::Untunable(_))
    ));
}
