//! An invalid or unsupported epilogue is an error that names the cause, before any launch.

use tensile_rt::DataType::{Bf16, F8, F16, F32, F64, I8, I32};
use tensile_rt::Operand::{A, B, C, D};
use tensile_rt::ScaleShape::{Scalar, Vector};
use tensile_rt::{
    Activation, Axis, Device, ElementTypes, Epilogue, Extra, InputRounding, Pointers, Problem,
    ProblemType, Tensors, Transpose,
};

use crate::fused::*;
use crate::logic::{
    TestLogic, VECTOR, assert_fails, assert_says, build_for, message, sim, solutions,
};

const LAYER: &str = "UseBias: 1, BiasDataTypeList: [s, h], ActivationType: [relu, gelu], \
                     UseScaleAB: Scalar, UseScaleAlphaVec: 1";

fn forbid_launches(device: &Device) {
    let simulator = device.simulator().unwrap();
    simulator.intercept(|_, kernel, _| panic!("{} was launched", kernel.name()));
}

#[test]
fn an_unsupported_part_is_named_with_its_key() {
    let logic = TestLogic::new().with("gfx90a", "f32 NN", &[VECTOR]);
    let logic = logic.with_lite("gfx90a", &format!("DataType: s, {LAYER}"), &[SMALL]);
    let (library, device) = logic.on("gfx90a");
    let has = Epilogue::new()
        .bias(F32, Axis::M)
        .activation(Activation::Relu);
    for (epilogue, missing) in [
        (
            has.bias(Bf16, Axis::M),
            "a bias of bf16 (`BiasDataTypeList`)",
        ),
        (has.bias(F16, Axis::N), "a bias along n (`UseBias`)"),
        (
            has.activation(Activation::Silu),
            "the activation silu (`ActivationType`)",
        ),
        (
            has.scale(B, Vector),
            "a vector of scales of B (`UseScaleAB`)",
        ),
        (has.scale(D, Scalar), "a scale of D (`UseScaleCD`)"),
        (
            has.alpha_vector(Axis::N),
            "an alpha vector along n (`UseScaleAlphaVec`)",
        ),
        (has.auxiliary(F16), "an output E of f16 (`UseE`)"),
        (
            has.largest_magnitude(),
            "the largest magnitude (`OutputAmaxD`)",
        ),
        (
            has.bias_gradient(A, F32),
            "a bias gradient of f32 from A (`BiasSrc`)",
        ),
        (
            has.gradient(Activation::GeluGradient, F32),
            "the gradient by dgelu (`Gradient`) and an input E of f32 (`UseE`)",
        ),
    ] {
        let problem = gemm(9, 9, 9).epilogue(epilogue);
        let error = message(library.plan(device.hardware(), &problem));
        assert_says(&error, &[&format!("built without {missing};")]);
        for solution in solutions(&library, &device) {
            let error = message(solution.plan(device.hardware(), &problem));
            assert_says(&error, &["was built without", missing]);
        }
    }
}

#[test]
fn kernels_without_epilogues_take_none_and_a_fixed_activation_must_be_asked_for() {
    let (plain, device) = build_for("gfx90a", "f32 NN", &[VECTOR]);
    let problem = gemm(9, 9, 9).epilogue(Epilogue::new().activation(Activation::Relu));
    let error = message(plain.plan(device.hardware(), &problem));
    assert_says(&error, &["built without the activation relu"]);
    let fixed = library("ActivationType: relu", &[SMALL]).0;
    let error = message(fixed.plan(device.hardware(), &gemm(9, 9, 9)));
    assert_says(&error, &["a store without an activation"]);
}

#[test]
fn inputs_are_only_rounded_to_another_type_if_the_caller_names_it() {
    let problem = "DataType: f8, DataTypeA: h, DataTypeB: h, DestDataType: h, ComputeDataType: s";
    let solution = "MatrixInstruction: [16, 16, 32, 1, 1, 1, 1, 1, 1], DepthU: 32";
    let (library, device) = TestLogic::new()
        .with_lite("gfx942", problem, &[solution])
        .on("gfx942");
    let types = ElementTypes::new(F16, F16, F32);
    let problem = Problem::gemm(types, Transpose::No, Transpose::No, 16, 16, 32);
    let error = message(library.plan(device.hardware(), &problem));
    assert_says(&error, &["multiply f8 by f8", "Problem::input_rounding"]);
    let rounded = problem.input_rounding(InputRounding::To([F8; 2]));
    library.plan(device.hardware(), &rounded).unwrap();
}

#[test]
fn a_tensor_of_the_wrong_length_or_type_is_refused() {
    let (library, device) = library(LAYER, &[SPLIT]);
    forbid_launches(&device);
    let epilogue = Epilogue::new()
        .bias(F32, Axis::M)
        .scale(A, Scalar)
        .alpha_vector(Axis::M);
    let problem = gemm(10, 7, 90).epilogue(epilogue);
    let plan = library.plan(device.hardware(), &problem).unwrap();
    let memory = TestTensors::new(&device, &problem);
    let workspace = device.allocate(plan.workspace_size()).unwrap();
    let (spare, elsewhere) = (
        upload(&device, &[0.0; 30]),
        upload(&sim("gfx90a"), &[0.0; 10]),
    );
    let bytes = |range| spare.slice(range).unwrap();
    for (extra, slice, cause) in [
        (
            Extra::Bias,
            bytes(0..28),
            "the bias must be 10 of f32, which is 40 bytes, but its buffer has 28",
        ),
        (Extra::Bias, bytes(0..20), "its buffer has 20"),
        (Extra::Bias, bytes(0..80), "its buffer has 80"),
        (Extra::Bias, bytes(0..0), "its buffer has 0"),
        (
            Extra::Bias,
            bytes(2..42),
            "the bias is not aligned to 4 bytes",
        ),
        (
            Extra::Bias,
            elsewhere.as_slice(),
            "the bias is not on the stream's device",
        ),
        (
            Extra::ScaleA,
            bytes(0..2),
            "the scale of A must be 1 of f32",
        ),
        (
            Extra::ScaleA,
            bytes(0..8),
            "the scale of A must be 1 of f32",
        ),
        (
            Extra::AlphaVector,
            bytes(0..36),
            "the alpha vector must be 10 of f32",
        ),
        (
            Extra::ScaleB,
            bytes(0..4),
            "the scale of B was given, but the problem's epilogue does not",
        ),
    ] {
        let tensors = memory.tensors().workspace(&workspace).with(extra, slice);
        assert_fails(plan.run(&device.default_stream(), &tensors), &[cause]);
    }

    let [a, b, _, d] = &memory.operands;
    let bare = Tensors::new(d).a(a).b(b).workspace(&workspace);
    let missing =
        "the scale of A is needed, but was not given; add it by `with(Extra::ScaleA, ..)`";
    assert_fails(plan.run(&device.default_stream(), &bare), &[missing]);
    let [a, b, c, d] = memory.operands.each_ref().map(|x| x.as_slice().address());
    // SAFETY: the addresses are those of the problem's tensors.
    let foreign = unsafe { plan.launch(&device.default_stream(), &Pointers::new(a, b, c, d)) };
    assert_fails(foreign, &[missing]);
}

#[test]
fn a_batched_bias_must_reach_the_last_entry() {
    let (library, device) = library(LAYER, &[SMALL]);
    let epilogue = Epilogue::new().bias(F32, Axis::M).bias_stride(6);
    let problem = gemm(4, 4, 4).strided_batch(3, [16; 4]).epilogue(epilogue);
    let plan = library.plan(device.hardware(), &problem).unwrap();
    let mut memory = TestTensors::new(&device, &problem);
    memory.extras[0].1 = upload(&device, &[0.0; 18]);
    memory.run(&plan, &device).unwrap();
    memory.extras[0].1 = upload(&device, &[0.0; 15]);
    assert_fails(memory.run(&plan, &device), &["must be 16 of f32"]);
}

#[test]
fn an_invalid_epilogue_is_refused_whatever_the_library() {
    let (library, device) = library(LAYER, &[SMALL]);
    let new = Epilogue::new;
    let of = |types| Problem::gemm(types, Transpose::No, Transpose::No, 4, 4, 4);
    let (single, pair) = (gemm(4, 4, 4), gemm(4, 4, 4).strided_batch(2, [16; 4]));
    let outer = ProblemType::contraction(ElementTypes::uniform(F32), vec![0], vec![1], 2);
    let leaky = Activation::LeakyRelu { slope: 0.5 };
    for (problem, epilogue, cause) in [
        (
            single,
            new().scale(C, Vector),
            "the scale of C can only be a scalar",
        ),
        (single, new().bias_gradient(C, F32), "from A, B or D"),
        (
            single,
            new().gradient(Activation::None, F32),
            "a gradient needs E and a function",
        ),
        (
            single,
            new().auxiliary(F32).auxiliary_strides(3, 0),
            "leading dimension of E is 3",
        ),
        (
            pair,
            new().auxiliary(F32).auxiliary_strides(4, 15),
            "E overlaps itself",
        ),
        (
            pair,
            new().bias(F32, Axis::M).bias_stride(u64::MAX),
            "larger than any memory",
        ),
        (
            single.pointer_batch(2),
            new().bias_gradient(A, F32),
            "needs a strided batch",
        ),
        (
            of(ElementTypes::uniform(F64)),
            new().activation(Activation::Gelu),
            "compute type f64",
        ),
        (
            of(ElementTypes::new(I8, I32, I32)),
            new().activation(leaky),
            "0.5 is not a value of i32",
        ),
        (
            Problem::new(&outer, &[4, 4]).unwrap(),
            new().auxiliary(F32).auxiliary_strides(4, 16),
            "only in a GEMM",
        ),
    ] {
        let error = message(library.plan(device.hardware(), &problem.epilogue(epilogue)));
        assert_says(&error, &["invalid call", cause]);
    }
}
