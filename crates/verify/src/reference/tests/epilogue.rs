//! Tests the reference against a model epilogue in f32, with and without injected bugs.

use tensile_core::{ActivationKind, Axis};
use tensile_rt::Activation;

use super::*;
use crate::epilogues::typical;

#[derive(Clone, Copy, Debug, PartialEq)]
enum KernelBug {
    BiasTwice,
    BiasAlongN,
    AlphaAlongM,
    ActivationTwice,
    ActivationOfEachHalf,
    StepDropped,
    ScaleOfCLeftOut,
    EAfterActivation,
    AmaxAfterScale,
    GradientMissesAColumn,
}

const SIDE: usize = 12;

/// Computes an activation as the kernels do.
fn activate(activation: Activation, x: f32) -> f32 {
    let exp = |x: f32| (x * std::f32::consts::LOG2_E).exp2();
    let sigmoid = |x: f32| (1.0 + exp(-x)).recip();
    let gate = sigmoid(x * (1.595_769 + 0.071_354_81 * x * x));
    match activation {
        Activation::Abs => x.abs(),
        Activation::Relu => x.max(0.0),
        Activation::ClippedRelu { threshold, ceiling } if x > threshold as f32 => {
            x.min(ceiling as f32)
        }
        Activation::ClippedRelu { .. } => 0.0,
        Activation::LeakyRelu { slope } if x <= 0.0 => slope as f32 * x,
        Activation::Gelu => x * gate,
        Activation::ScaledGelu { factor } => factor as f32 * x * gate,
        Activation::Sigmoid => sigmoid(x),
        Activation::Tanh { inner, outer } => {
            outer as f32 * (1.0 - 2.0 / (exp(2.0 * inner as f32 * x) + 1.0))
        }
        Activation::Silu => x * sigmoid(x),
        Activation::Exp => exp(x),
        Activation::Swish { inner } => x * sigmoid(inner as f32 * x),
        Activation::Clamp { floor, ceiling } => x.min(ceiling as f32).max(floor as f32),
        Activation::ReluGradient => f32::from(x > 0.0),
        Activation::GeluGradient => {
            gate + x * gate * (1.0 - gate) * (1.595_769 + 0.214_064_44 * x * x)
        }
        _ => x,
    }
}

/// Returns one element of E, of amax's input and of D.
fn element(reference: &Reference, at: [usize; 3], bug: Option<KernelBug>) -> [f32; 3] {
    let ([row, column, _], [a, b, c, _]) = (at, &reference.tensors);
    let has = |this| bug == Some(this);
    let get = |extra, at| reference.extra(extra).unwrap().get(at, 0) as f32;
    let alpha = reference.alpha.re as f32
        * get(Extra::ScaleA, [row, 0, 0])
        * get(
            Extra::AlphaVector,
            [
                0,
                if has(KernelBug::AlphaAlongM) {
                    row
                } else {
                    column
                },
                0,
            ],
        );
    let product = |steps: std::ops::Range<usize>| {
        let terms = steps.map(|k| a.get([row, k, 0], 0) * b.get([k, column, 0], 0));
        alpha * terms.fold(0.0, |sum, term| sum + term as f32)
    };
    let scale_c = if has(KernelBug::ScaleOfCLeftOut) {
        1.0
    } else {
        get(Extra::ScaleC, [0; 3])
    };
    let bias = get(
        Extra::Bias,
        [
            if has(KernelBug::BiasAlongN) {
                column
            } else {
                row
            },
            0,
            0,
        ],
    );
    let addend = reference.beta.re as f32 * scale_c * c.get(at, 0) as f32
        + if has(KernelBug::BiasTwice) {
            2.0 * bias
        } else {
            bias
        };
    let k = a.extents[1];
    let halves = [
        product(usize::from(has(KernelBug::StepDropped))..k / 2),
        product(k / 2..k) + addend,
    ];
    let x = halves[0] + halves[1];
    let f = |x| activate(reference.epilogue.activation, x);
    let y = match bug {
        Some(KernelBug::ActivationTwice) => f(f(x)),
        Some(KernelBug::ActivationOfEachHalf) => f(halves[0]) + f(halves[1]),
        _ => f(x),
    };
    let d = y * get(Extra::ScaleD, [0; 3]);
    [
        if has(KernelBug::EAfterActivation) {
            y
        } else {
            x
        },
        if has(KernelBug::AmaxAfterScale) { d } else { y },
        d,
    ]
}

fn check(reference: &Reference, bug: Option<KernelBug>) -> Result<f64, Failure> {
    let positions = (0..SIDE * SIDE).map(|nth| [nth % SIDE, nth / SIDE, 0]);
    let all = Vec::from_iter(positions.map(|at| element(reference, at, bug)));
    let at = |row: usize, column: usize| all[column * SIDE + row].map(f64::from);
    let mut d = reference.tensors[3].clone();
    let output = d.number;
    d.fill(|[row, column, _], _| output.confine(at(row, column)[2]));
    let mut extras = reference.extras.clone();
    extras.retain(|x| reference.writes(x.0));
    let first_summed = usize::from(bug == Some(KernelBug::GradientMissesAColumn));
    for (extra, tensor) in &mut extras {
        tensor.fill(|[row, column, _], _| match extra {
            Extra::Auxiliary => at(row, column)[0],
            Extra::BiasGradient => (first_summed..SIDE).map(|x| at(row, x)[2]).sum(),
            _ => all.iter().fold(0.0, |most, x| x[1].abs().max(most)).into(),
        });
    }
    reference.compare(CallOutputs { d, extras })
}

/// Returns a case with every feature, or, if not `all`, with D as the only output.
fn case(problem: &ProblemType, kind: ActivationKind, k: usize, all: bool) -> Case {
    let mut case = padded(problem, [SIDE, SIDE, 1, k]);
    case.epilogue = Epilogue::new()
        .bias(DataType::Bf16, Axis::M)
        .alpha_vector(Axis::N)
        .scale(Operand::A, ScaleShape::Vector)
        .scale(Operand::C, ScaleShape::Scalar)
        .scale(Operand::D, ScaleShape::Scalar)
        .activation(typical(kind));
    if all {
        case.epilogue = (case.epilogue.auxiliary(DataType::F16).largest_magnitude())
            .bias_gradient(Operand::D, DataType::F32);
    }
    case
}

#[test]
fn a_right_epilogue_passes_and_each_bug_shows_in_d_alone() {
    use DataType::*;
    use KernelBug::*;
    for (input, output) in [(F32, F32), (F16, Bf16), (F8Ocp, F8Ocp), (I8, I8)] {
        let problem = ProblemType::gemm(ElementTypes::new(input, output, F32), true, false);
        for (&kind, k) in ActivationKind::ALL
            .iter()
            .zip([2, 9, 70, 300].into_iter().cycle())
        {
            let reference = Reference::new(
                &problem,
                &case(&problem, kind, k, false),
                Family::Cdna2,
                2,
                1,
            )
            .unwrap();
            let context = format!("{input} to {output}, {kind}, k = {k}");
            check(&reference, None).expect(&context);
            let mut bugs = vec![
                BiasTwice,
                BiasAlongN,
                AlphaAlongM,
                StepDropped,
                ScaleOfCLeftOut,
            ];
            bugs.extend((kind != ActivationKind::None).then_some(ActivationOfEachHalf));
            // The simpler activations are idempotent.
            let is_smooth = (ActivationKind::Gelu..=ActivationKind::Swish).contains(&kind);
            bugs.extend(is_smooth.then_some(ActivationTwice));
            for bug in bugs {
                assert!(check(&reference, Some(bug)).is_err(), "{context}: {bug:?}");
            }
        }
    }
}

#[test]
fn a_bug_in_another_output_is_found_there() {
    let problem = ProblemType::gemm(ElementTypes::uniform(DataType::F32), false, false);
    let case = case(&problem, ActivationKind::Silu, 40, true);
    let reference = Reference::new(&problem, &case, Family::Cdna2, 2, 1).unwrap();
    check(&reference, None).unwrap();
    for (bug, tensor) in [
        (KernelBug::EAfterActivation, "E"),
        (KernelBug::AmaxAfterScale, "the largest magnitude"),
        (KernelBug::GradientMissesAColumn, "the bias gradient"),
    ] {
        let failure = check(&reference, Some(bug));
        assert!(
            matches!(failure, Err(Failure::Wrong(x)) if x.tensor == tensor),
            "{bug:?}"
        );
    }
}

#[test]
fn a_gate_activates_the_even_row_of_each_pair() {
    let problem = ProblemType::gemm(ElementTypes::uniform(DataType::F32), false, false);
    let epilogue = case(&problem, ActivationKind::Silu, 40, false).epilogue;
    let case = Case::fused(&problem, [SIDE, SIDE, 1, 40], epilogue.gate(Axis::M));
    let reference = Reference::new(&problem, &case, Family::Cdna2, 1, 1).unwrap();
    let scale = reference.extra(Extra::ScaleD).unwrap().get([0; 3], 0);
    let [a, b, ..] = &reference.tensors;
    let x = |row, column| {
        let get = |extra, at| reference.extra(extra).unwrap().get(at, 0);
        let sum: f64 = (0..40)
            .map(|k| a.get([row, k, 0], 0) * b.get([k, column, 0], 0))
            .sum();
        let alpha = get(Extra::ScaleA, [row, 0, 0]) * get(Extra::AlphaVector, [0, column, 0]);
        (reference.alpha.re * alpha * sum + get(Extra::Bias, [row, 0, 0])) as f32
    };
    let check = |[gate, up]: [usize; 2]| {
        let mut d = reference.tensors[3].clone();
        d.fill(|[row, column, _], _| {
            let y = activate(Activation::Silu, x(2 * row + gate, column)) * x(2 * row + up, column);
            f64::from(y * scale as f32)
        });
        let extras = Vec::new();
        reference.compare(CallOutputs { d, extras })
    };
    assert_eq!(reference.tensors[3].extents, [SIDE / 2, SIDE, 1]);
    check([0, 1]).unwrap();
    assert!(check([1, 0]).is_err() && check([0, 0]).is_err());
}
