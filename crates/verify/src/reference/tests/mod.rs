//! Tests the reference against a model kernel that rounds after every operation, and its bugs.

use fastrand::Rng;
use tensile_core::{Batching, DataType, ElementTypes, Family, InputRounding};

use super::*;
use crate::case::{Case, ScalarKind};
use crate::{DataInit, Fill};

mod epilogue;

impl Reference<'_> {
    fn compare_d(&self, d: HostTensor) -> Result<f64, Failure> {
        let extras = Vec::new();
        self.compare(CallOutputs { d, extras })
    }
}

fn round(number: Number, value: Complex64) -> Complex64 {
    Complex64::new(number.round(value.re), number.round(value.im))
}

/// Returns D from a kernel that runs the listed steps of k for each element.
fn model(reference: &Reference, steps: impl Fn([usize; 3]) -> Vec<usize>) -> HostTensor {
    let problem = reference.problem;
    let accumulator = Number::of(problem.accumulator()).unwrap();
    let [a, b, c, d] = &reference.tensors;
    let element = |tensor: &HostTensor, at, lane, conjugate: bool| match tensor.lanes {
        2 if conjugate => Complex64::new(tensor.get(at, 0), -tensor.get(at, 1)),
        2 => Complex64::new(tensor.get(at, 0), tensor.get(at, 1)),
        _ => tensor.get(at, lane).into(),
    };
    let narrowed = |x: Complex64| Complex64::new(narrow(x.re, problem.input_rounding, 0), x.im);
    let mut d = d.clone();
    d.fill(|at @ [row, column, entry], lane| {
        let mut sum = Complex64::ZERO;
        for step in steps(at) {
            for byte in 0..if a.lanes == 4 { 4 } else { 1 } {
                let left = element(a, [row, step, entry], byte, problem.conjugate[0]);
                let right = element(b, [step, column, entry], byte, problem.conjugate[1]);
                sum = round(accumulator, sum + narrowed(left) * narrowed(right));
            }
        }
        let scaled = round(accumulator, reference.alpha * sum);
        let result = round(
            accumulator,
            scaled + reference.beta * element(c, at, 0, false),
        );
        [result.re, result.im][lane]
    });
    d
}

fn problems() -> Vec<ProblemType> {
    use DataType::*;
    let uniform = [F32, F64, C32, C64, F16].map(ElementTypes::uniform);
    let mixed = [
        (F16, F16, F32),
        (F16, F32, F32),
        (Bf16, Bf16, F32),
        (I8, I32, I32),
        (I8x4, I32, I32),
        (F8, F8, F32),
        (Bf8, F16, F32),
    ];
    let mixed = mixed.map(|(input, output, compute)| ElementTypes::new(input, output, compute));
    let numbered = uniform.into_iter().chain(mixed).enumerate();
    let problem = |(i, types)| {
        let mut problem = ProblemType::gemm(types, i % 2 == 0, i % 3 == 0);
        problem.conjugate = [i == 2, i == 3];
        problem.batching = [Batching::Strided, Batching::Pointers][i % 2];
        problem
    };
    numbered.map(problem).collect()
}

fn padded(problem: &ProblemType, sizes: [usize; 4]) -> Case {
    let mut case = Case::new(problem, sizes);
    for operand in Operand::ALL {
        case.lay_out(problem, operand, 2, &[]);
    }
    case
}

#[test]
fn a_right_product_passes_and_a_dropped_or_doubled_step_does_not() {
    for problem in problems() {
        for k in [1, 7, 130, 2000] {
            let case = padded(&problem, [8, 6, 2, k]);
            let reference = Reference::new(&problem, &case, Family::Cdna2, 1, k as u64).unwrap();
            let check =
                |steps: Vec<usize>| reference.compare_d(model(&reference, |_| steps.clone()));
            let context = format!("{:?}, k = {k}", problem.types);
            assert!(check((0..k).rev().collect()).is_ok(), "{context}");
            assert!(check((1..k).collect()).is_err(), "{context}");
            assert!(check((0..k).chain([k / 2]).collect()).is_err(), "{context}");
        }
    }
}

#[test]
fn one_step_dropped_in_one_element_is_found_there() {
    let problem = &problems()[0];
    let reference = Reference::new(
        problem,
        &padded(problem, [5, 4, 2, 9000]),
        Family::Cdna2,
        1,
        0,
    )
    .unwrap();
    let d = model(&reference, |at| {
        (usize::from(at == [3, 2, 1])..9000).collect()
    });
    let Err(Failure::Wrong(mismatch)) = reference.compare_d(d) else {
        panic!("the bug was missed");
    };
    assert_eq!((mismatch.at, mismatch.count), ([3, 2, 1], 1));
}

#[test]
fn a_sample_passes_a_right_product_and_finds_a_dropped_step_with_any_fill() {
    for mut problem in problems() {
        problem.batching = Batching::Strided;
        for fill in [Fill::Random, Fill::One] {
            let init = DataInit {
                copies: 1,
                fills: [fill, fill, Fill::Identity],
                scalars: [2.0, -1.0],
                offsets: [0; 4],
                samples: 9,
                seed: 1,
            };
            let case = padded(&problem, [8, 6, 2, 5]);
            let (mut reference, sample) =
                Reference::sampled(&problem, &case, Family::Cdna2, &init).unwrap();
            reference.tensors[3] = reference.tensors[3].clone().allocated().unwrap();
            let passes = |first: usize| {
                let d = model(&reference, |_| (first..5).collect());
                sample
                    .compare(1, false, |byte| &d.allocations[0][byte..])
                    .is_ok()
            };
            assert!(passes(0) && !passes(1), "{:?}, {fill:?}", problem.types);
        }
    }
}

#[test]
fn the_wrong_narrowing_of_inputs_is_found() {
    use InputRounding::*;
    let roundings = [Exact, Bf16Truncated, Bf16Rounded, Xf32];
    let problems = roundings.map(|rounding| {
        let mut problem = problems().swap_remove(0);
        problem.input_rounding = rounding;
        problem
    });
    let case = padded(&problems[0], [5, 4, 1, 40]);
    let references = problems
        .each_ref()
        .map(|x| Reference::new(x, &case, Family::Cdna2, 1, 0).unwrap());
    for (i, expected) in references.iter().enumerate() {
        for (j, actual) in references.iter().enumerate() {
            let d = model(actual, |_| (0..40).collect());
            assert_eq!(expected.compare_d(d).is_ok(), i == j);
        }
    }
}

#[test]
fn a_write_between_columns_is_found() {
    let problem = &problems()[0];
    let reference =
        Reference::new(problem, &padded(problem, [3, 2, 1, 1]), Family::Cdna2, 1, 0).unwrap();
    let mut d = model(&reference, |_| vec![0]);
    assert_eq!(d.allocations[0].len(), (5 + 3) * 4);
    d.allocations[0][12] = 0;
    let failure = reference.compare_d(d).unwrap_err();
    assert!(matches!(failure, Failure::StrayWrite { byte: 12, .. }));
}

#[test]
fn reading_c_although_beta_is_zero_is_found() {
    let problem = &problems()[0];
    let mut case = padded(problem, [3, 2, 1, 1]);
    case.beta = ScalarKind::Zero;
    let reference = Reference::new(problem, &case, Family::Cdna2, 1, 0).unwrap();
    let failure = reference.compare_d(model(&reference, |_| vec![0]));
    assert!(matches!(failure, Err(Failure::Wrong(wrong)) if wrong.found.is_nan()));
}

#[test]
fn stochastic_rounding_must_be_neither_to_nearest_nor_always_down() {
    let types = ElementTypes::new(DataType::F8, DataType::F8, DataType::F32);
    let mut problem = ProblemType::gemm(types, false, false);
    problem.stochastic_rounding = true;
    let reference = Reference::new(
        &problem,
        &padded(&problem, [40, 40, 1, 9]),
        Family::Cdna2,
        1,
        0,
    )
    .unwrap();
    let mut exact = Vec::new();
    reference.for_each_sum(|_, sum, c| exact.push((reference.alpha * sum + reference.beta * c).re));
    let check = |dither: &mut dyn FnMut() -> f64| {
        let mut d = reference.tensors[3].clone();
        d.fill(|[row, column, _], _| {
            let value = exact[column * 40 + row];
            let spacing = Number::F8.spacing(value);
            (value / spacing + dither()).floor() * spacing
        });
        reference.compare_d(d)
    };
    let mut rng = Rng::with_seed(1);
    assert!(check(&mut || rng.f64()).is_ok());
    assert!(matches!(check(&mut || 0.5), Err(Failure::NotStochastic(_))));
    assert!(matches!(check(&mut || 0.0), Err(Failure::NotStochastic(_))));
}
