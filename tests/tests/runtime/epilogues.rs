//! Every epilogue feature gives the right result, and is chosen only where it was built.

use std::collections::HashSet;

use tensile_rt::DataType::{F16, F32};
use tensile_rt::Operand::{A, B, C, D};
use tensile_rt::ScaleShape::{Scalar, Vector};
use tensile_rt::{Activation, ActivationKind, Axis, Device, Epilogue, Extra, Library, Tensors};
use tensile_verify::{TestPlan, Verdict, Verifier};

use crate::fused::*;
use crate::logic::{TestLogic, VECTOR, assert_fails, sim, solutions};
use crate::product::launch_count;

#[track_caller]
fn verify((library, device): (Library, Device), plan: TestPlan) {
    let verifier = Verifier::open(&device.to_string(), plan, 1).unwrap();
    for solution in solutions(&library, &device) {
        if let Verdict::Failed(failed) = verifier.solution(&solution) {
            panic!("{}: {}: {}", solution.name(), failed.0, failed.1);
        }
        assert!(!verifier.cases(&solution).is_empty());
    }
}

#[test]
fn a_layer_of_known_numbers_gets_each_step_in_its_order() {
    let (library, device) = library(FORWARD, &[SMALL]);
    let epilogue = Epilogue::new()
        .scale(A, Vector)
        .alpha_vector(Axis::N)
        .scale(C, Scalar)
        .bias(F32, Axis::M)
        .auxiliary(F32)
        .activation(Activation::LeakyRelu { slope: 0.5 })
        .largest_magnitude()
        .scale(D, Scalar);
    let problem = gemm(2, 2, 1).alpha(2).beta(3).epilogue(epilogue);
    let buffers: [&[f32]; 11] = [
        &[1.0, -2.0],
        &[3.0, 4.0],
        &[1.0, 0.0, 0.0, 1.0],
        &[f32::NAN; 4],
        &[1.0, 2.0],
        &[1.0, 10.0],
        &[2.0],
        &[0.5, 4.0],
        &[-0.25],
        &[f32::NAN; 4],
        &[1e9],
    ];
    let buffers = buffers.map(|numbers| upload(&device, numbers));
    let [a, b, c, d, extras @ ..] = buffers;
    let [scale_a, alphas, scale_c, bias, scale_d, e, amax] = extras;
    let tensors = (Tensors::new(&d).a(&a).b(&b).c(&c))
        .with(Extra::ScaleA, &scale_a)
        .with(Extra::AlphaVector, &alphas)
        .with(Extra::ScaleC, &scale_c)
        .with(Extra::Bias, &bias)
        .with(Extra::ScaleD, &scale_d)
        .with(Extra::Auxiliary, &e)
        .with(Extra::LargestMagnitude, &amax);
    let plan = library.plan(device.hardware(), &problem).unwrap();
    plan.run(&device.default_stream(), &tensors).unwrap();
    assert_eq!(download(&e), [12.5, -20.0, 80.5, -310.0]);
    assert_eq!(download(&amax), [155.0]);
    assert_eq!(download(&d), [-3.125, 2.5, -20.125, 38.75]);
}

#[test]
fn each_forward_part_is_applied_once_with_any_work_distribution() {
    verify(
        library(FORWARD, &[SMALL, SPLIT, STREAM]),
        TestPlan::Thorough,
    );
}

#[test]
fn each_gradient_is_right() {
    for source in ["A", "B", "D"] {
        let problem = format!("{BACKWARD}, BiasSrc: {source}");
        verify(library(&problem, &[SMALL, SPLIT]), TestPlan::Thorough);
    }
}

#[test]
fn inputs_of_8_bits_and_of_mixed_types_are_right() {
    let scales = "UseScaleAB: Scalar, UseScaleCD: true, OutputAmaxD: true, ComputeDataType: s";
    for (target, types, k) in [
        ("gfx942", "DataType: f8, DestDataType: f8", 32),
        ("gfx942", "DataType: f8, DataTypeA: h, DestDataType: h", 32),
        ("gfx950", "DataType: f8b8, DestDataType: b8", 32),
        ("gfx1201", "DataType: b8f8, DestDataType: f8", 16),
        ("gfx90a", "DataType: i8, DestDataType: i8", 16),
        ("gfx942", "DataType: h, DataTypeB: f8, DestDataType: b", 16),
    ] {
        let lanes = if target == "gfx1201" { 32 } else { 64 };
        let solution = format!(
            "MatrixInstruction: [16, 16, {k}, 1, 1, 1, 1, 2, 1], DepthU: 32, WavefrontSize: {lanes}"
        );
        let logic = TestLogic::new().with_lite(target, &format!("{types}, {scales}"), &[solution]);
        verify(logic.on(target), TestPlan::Quick);
    }
}

#[test]
fn the_thorough_plan_has_every_choice_and_leaves_every_part_out_once() {
    let (library, device) = library(FORWARD, &[SMALL]);
    let cases =
        Verifier::new(&device, TestPlan::Thorough, 1).cases(&solutions(&library, &device)[0]);
    let epilogues = || cases.iter().map(|case| case.epilogue);
    let activations = HashSet::<_>::from_iter(epilogues().map(|x| x.activation.kind()));
    let forward = ActivationKind::ALL
        .iter()
        .filter(|kind| !kind.is_gradient());
    assert_eq!(activations.len(), forward.count());
    assert_eq!(
        HashSet::<_>::from_iter(epilogues().map(|x| x.bias)).len(),
        3 * 2 + 1
    );
    assert_eq!(
        HashSet::<_>::from_iter(epilogues().map(|x| x.alpha_vector)).len(),
        2 + 1
    );
    assert!(epilogues().any(|epilogue| epilogue.is_empty()));
}

#[test]
fn reductions_run_even_if_there_is_no_product() {
    let (library, device) = library(
        &format!("{BACKWARD}, BiasSrc: A, OutputAmaxD: true"),
        &[SMALL],
    );
    let epilogue = Epilogue::new().bias_gradient(A, F32).largest_magnitude();
    for problem in [gemm(3, 0, 2), gemm(3, 4, 2).alpha(0), gemm(3, 0, 0)] {
        let problem = problem.epilogue(epilogue);
        assert!(!problem.changes_nothing());
        let memory = TestTensors::new(&device, &problem);
        let plan = library.plan(device.hardware(), &problem).unwrap();
        memory.run(&plan, &device).unwrap();
        let a = download(&memory.operands[0]);
        let sums = [0, 1, 2].map(|row| a.iter().skip(row).step_by(3).sum());
        assert_close(&download(memory.extra(Extra::BiasGradient)), &sums);
        assert_eq!(download(memory.extra(Extra::LargestMagnitude)), [0.0]);
    }
}

#[test]
fn each_epilogue_gets_a_kernel_that_has_it_whatever_was_planned_before() {
    let logic = TestLogic::new()
        .with("gfx90a", "f32 NN", &[VECTOR])
        .with_lite("gfx90a", "DataType: s, ActivationType: relu", &[SMALL])
        .with_lite(
            "gfx90a",
            "DataType: s, UseBias: 1, ActivationType: [abs, gelu]",
            &[SMALL],
        );
    let (library, device) = logic.on("gfx90a");
    let with = |activation| Epilogue::new().activation(activation);
    let calls = [
        (Epilogue::new(), 0),
        (with(Activation::Relu), 1),
        (with(Activation::Gelu), 3),
        (Epilogue::new().bias(F32, Axis::M), 3),
    ];
    for &(epilogue, activations) in calls.iter().cycle().take(8) {
        let plan = library.plan(device.hardware(), &gemm(9, 9, 9).epilogue(epilogue));
        let kernel = plan.unwrap().solution().unwrap().problem_type().clone();
        assert_eq!(kernel.epilogue.activations.len(), activations, "{epilogue}");
    }
}

#[test]
fn a_plan_is_not_reused_for_other_parameters() {
    let (library, device) = library(FORWARD, &[SMALL]);
    let least = |slope| {
        let activation = Activation::LeakyRelu { slope };
        let problem = gemm(5, 5, 3).epilogue(Epilogue::new().activation(activation));
        let plan = library.plan(device.hardware(), &problem).unwrap();
        results(&plan, &problem, &device)
            .into_iter()
            .fold(0.0, f32::min)
    };
    assert!(least(1.0) < 0.0 && least(2.0) == 2.0 * least(1.0));
}

/// Each column, or each batch entry, then gets its own launch.
#[test]
fn epilogue_tensors_follow_the_pieces_of_a_cut_problem() {
    const FAR: u64 = (1 << 32) + 8;
    let (library, device) = library(FORWARD, &[SMALL]);
    let epilogue = (Epilogue::new()
        .bias(F32, Axis::N)
        .bias_stride(3)
        .auxiliary(F32))
    .scale(B, Vector)
    .alpha_vector(Axis::M)
    .largest_magnitude();
    let problem = |epilogue| {
        gemm(2, 3, 5)
            .strided_batch(2, [10, 15, 6, 6])
            .epilogue(epilogue)
    };
    let dense = TestTensors::new(&device, &problem(epilogue));
    let plan = library.plan(device.hardware(), &problem(epilogue)).unwrap();
    dense.run(&plan, &device).unwrap();

    for (leading, batch, launches) in [(2, FAR, 2), (FAR, 3 * FAR, 6), (1 << 28, 1 << 30, 3)] {
        let sparse = problem(epilogue.auxiliary_strides(leading, batch));
        let plan = library.plan(device.hardware(), &sparse).unwrap();
        assert_eq!(launch_count(&plan), 1 + launches);
        let mut memory = TestTensors::new(&device, &problem(epilogue));
        let e = memory.extras.iter_mut().find(|x| x.0 == Extra::Auxiliary);
        e.unwrap().1 = device
            .allocate(4 * sparse.extra(Extra::Auxiliary).unwrap().1)
            .unwrap();
        memory.run(&plan, &device).unwrap();

        assert_eq!(download(&memory.operands[3]), download(&dense.operands[3]));
        let [found, expected] =
            [&memory, &dense].map(|x| download(x.extra(Extra::LargestMagnitude)));
        assert_eq!(found, expected);
        let mut last = [0; 4];
        let e = memory.extra(Extra::Auxiliary);
        e.read(4 * (batch + 2 * leading + 1), &mut last).unwrap();
        assert_eq!(
            f32::from_le_bytes(last),
            download(dense.extra(Extra::Auxiliary))[11]
        );
    }
}

#[test]
fn what_cannot_be_cut_says_so() {
    let (library, device) = library(&format!("{BACKWARD}, BiasSrc: D"), &[SMALL]);
    let scaled = Epilogue::new().scale(A, Scalar);
    let summed = Epilogue::new().bias_gradient(D, F16);
    let far = gemm(2, 2, 2).strided_batch(2, [4, 4, 4, 1 << 32]);
    for (problem, cause) in [
        (gemm(1, 1, 1 << 32).epilogue(scaled), "split k"),
        (far.epilogue(summed), "its bias gradient"),
        (gemm(4096, 4096, 1).epilogue(summed), "workspace_limit"),
    ] {
        assert_fails(library.plan(device.hardware(), &problem), &[cause]);
    }
}

#[test]
fn more_tiles_than_one_grid_holds_take_several_launches() {
    let (library, _) = library(FORWARD, &[STREAM]);
    let epilogue = Epilogue::new().bias(F32, Axis::N);
    let problem = gemm(1 << 18, 1 << 18, 400).epilogue(epilogue);
    let plan = library.plan(sim("gfx90a").hardware(), &problem).unwrap();
    let mut groups = 0;
    plan.for_each_launch(&Default::default(), |x| {
        groups += u64::from(x.grid[0] / x.block[0])
    });
    assert!(launch_count(&plan) > 4 && (1 << 28..(1 << 28) + 4096).contains(&groups));
}
