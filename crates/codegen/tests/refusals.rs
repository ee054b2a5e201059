//! Tests that a solution for which no kernel can be generated gets an error that names the cause.

use tensile_codegen::{CodeObjectVersion, Error, KernelSpec, generate, hip, object};
use tensile_core::{
    Accumulation, DataType, ElementTypes, InputRounding, KernelParameters, Language, MatrixTiling,
    ProblemType, Processor, WorkDistribution,
};

fn refusal(processor: Processor, change: impl FnOnce(&mut KernelParameters)) -> Error {
    let problem = ProblemType::gemm(ElementTypes::uniform(DataType::F32), false, true);
    let mut solution = KernelParameters::new(problem, [16, 16, 1], [64, 64], 8);
    assert!(generate(&KernelSpec::Gemm(solution.clone()), processor.into()).is_ok());
    change(&mut solution);
    generate(&KernelSpec::Gemm(solution), processor.into()).unwrap_err()
}

fn mfma(k: u32) -> Option<MatrixTiling> {
    Some(MatrixTiling {
        shape: [32, 32, k],
        blocks: [1, 1],
        waves: [2, 2],
        wave_tile: [1, 1],
        source_swap: false,
    })
}

#[test]
fn contradictions_name_their_keys() {
    type Change = fn(&mut KernelParameters);
    let cases: [(Change, &str); 9] = [
        (|s| s.depth_u = 0, "DepthU is 0"),
        (
            |s| s.distribution = WorkDistribution::fixed(0, Accumulation::Direct),
            "GlobalSplitU is 0",
        ),
        (|s| s.work_group = [u32::MAX; 3], "the product of WorkGroup"),
        (|s| s.work_group = [4, 4, 1], "not whole waves"),
        (|s| s.work_group = [8, 8, 3], "no multiple of LocalSplitU 3"),
        (|s| s.macro_tile = [40, 64], "no multiple of WorkGroup"),
        (
            |s| s.problem.types.output = DataType::I32,
            "DestDataType i32",
        ),
        (
            |s| (s.matrix, s.macro_tile) = (mfma(2), [128, 64]),
            "cover [64, 64]",
        ),
        (
            |s| (s.matrix, s.depth_u) = (mfma(2), 3),
            "the matrix instruction's k",
        ),
    ];
    for (change, cause) in cases {
        let error = refusal(Processor::Gfx90a, change);
        assert!(
            matches!(&error, Error::Invalid(text) if text.contains(cause)),
            "{error}"
        );
    }
}

#[test]
fn a_missing_feature_is_unsupported_not_invalid() {
    let text = |error| match error {
        Error::Unsupported { .. } => error.to_string(),
        other => panic!("{other:?}"),
    };
    assert_eq!(
        text(refusal(Processor::Gfx906, |s| s.wave_size = 32)),
        "gfx906 has no waves of 32 lanes"
    );
    assert_eq!(
        text(refusal(Processor::Gfx1030, |s| s.matrix = mfma(2))),
        "gfx1030 has no 32x32x2x1 matrix instruction for f32"
    );
    let float8 = ElementTypes::new(DataType::F8, DataType::F32, DataType::F32);
    assert_eq!(
        text(refusal(Processor::Gfx950, |s| s.problem.types = float8)),
        "gfx950 has no FNUZ 8-bit floats"
    );
}

#[test]
fn a_kernel_that_does_not_fit_says_what_ran_out() {
    let resource = |error| match error {
        Error::TooLarge { resource, .. } => resource,
        other => panic!("{other:?}"),
    };
    assert_eq!(
        resource(refusal(Processor::Gfx1030, |s| s.depth_u = 256)),
        "bytes of LDS"
    );
    assert_eq!(
        resource(refusal(Processor::Gfx1030, |s| s.macro_tile = [256, 256])),
        "vector registers"
    );
    assert_eq!(
        resource(refusal(Processor::Gfx1030, |s| s.macro_tile = [4096, 4096])),
        "registers for accumulators"
    );
}

#[test]
fn both_generators_reject_input_rounding_of_the_wrong_type() {
    for (data_type, rounding, cause) in [
        (
            DataType::F32,
            InputRounding::Bf16Truncated,
            "Fp16AltImpl needs A and B of type f16",
        ),
        (
            DataType::F64,
            InputRounding::Bf16Rounded,
            "Fp16AltImpl needs A and B of type f16",
        ),
        (
            DataType::C32,
            InputRounding::Xf32,
            "F32XdlMathOp needs A and B of type f32",
        ),
    ] {
        let mut problem = ProblemType::gemm(ElementTypes::uniform(data_type), false, true);
        problem.input_rounding = rounding;
        let mut solution = KernelParameters::new(problem, [16, 16, 1], [64, 64], 8);
        solution.language = Language::Source;
        let spec = KernelSpec::Gemm(solution);
        let error = generate(&spec, Processor::Gfx90a.into()).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
        assert_eq!(hip::check(&spec), Err(error));
    }
}

#[test]
fn nvidia_targets_have_no_code_object() {
    let error =
        object::code_object(Processor::Sm90.into(), CodeObjectVersion::V4, &[]).unwrap_err();
    assert!(
        error
            .to_string()
            .starts_with("sm_90 has no assembly kernels"),
        "{error}"
    );
}
