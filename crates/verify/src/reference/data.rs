//! Draws the tensors and scalars of a call.
//!
//! The inputs meet the needs of `bound`. In addition, every feature of an epilogue must have a visible
//! effect: the sum, C and the bias are of similar size, and few results saturate or wrap.

use fastrand::Rng;
use num_complex::Complex64;
use tensile_core::{Axis, DataType, Family, InputRounding, Operand, ProblemType, ScaleShape};
use tensile_rt::{Epilogue, Extra};

use super::{Reference, activation, storage};
use crate::Failure;
use crate::bound::{Arithmetic, ErrorBound, draw};
use crate::case::{Case, ScalarKind};
use crate::number::Number;
use crate::tensor::{HostTensor, MAX_BYTES};

const ALL_BITS: i32 = i32::MAX;
pub(super) const SCALES: [Extra; 4] = [Extra::ScaleA, Extra::ScaleB, Extra::ScaleC, Extra::ScaleD];

impl<'a> Reference<'a> {
    /// Lays out the tensors of a call without an epilogue, and allocates the first `allocated`.
    pub(super) fn poisoned(
        problem: &'a ProblemType,
        case: &Case,
        family: Family,
        splits: usize,
        allocated: usize,
        max_bytes: usize,
    ) -> Result<Self, Failure> {
        let plain = storage::plain(problem, case);
        let tensor = |operand| {
            let (problem, case) = match &plain {
                Some((plain, dense)) if storage::is_special(problem, operand) => (plain, dense),
                _ => (problem, case),
            };
            let number = Number::require(problem.types.of(operand))?;
            let mut tensor = HostTensor::operand(problem, case, operand, number, max_bytes);
            if (operand as usize) < allocated {
                tensor = tensor.and_then(HostTensor::allocated);
            }
            tensor.ok_or(Failure::TooLarge(operand))
        };
        let [a, b, c, d] = Operand::ALL.map(tensor);
        let tensors = [a?, b?, c?, d?];
        let compute = Number::require(problem.types.compute)?;
        let bound = ErrorBound::new(Arithmetic {
            accumulator: Number::require(problem.accumulator())?,
            compute,
            terms: tensors[1].extents[0] * tensors[1].lanes,
            is_quantised: problem.types.a.weight_format().is_some(),
            splits,
            is_inexact: family == Family::Rdna3
                && matches!(problem.math_types()[0], DataType::F16 | DataType::Bf16),
        });
        Ok(Reference {
            problem,
            epilogue: Epilogue::new(),
            compute,
            extras: Vec::new(),
            exact_weights: false,
            ends: case.ends.clone(),
            tensors,
            stored: [None, None],
            alpha: Complex64::ZERO,
            beta: Complex64::ZERO,
            bound,
        })
    }

    /// Draws the data for a kernel that runs on a card of `family`, with this many split-K `splits`.
    pub fn new(
        problem: &'a ProblemType,
        case: &Case,
        family: Family,
        splits: usize,
        seed: u64,
    ) -> Result<Self, Failure> {
        let mut reference = Self::poisoned(problem, case, family, splits, 4, MAX_BYTES)?;
        let mut rng = Rng::with_seed(seed);
        let compute = problem.types.compute;
        let draw = |kind| scalar(kind, reference.compute, compute.is_complex(), &mut rng);
        [reference.alpha, reference.beta] = [case.alpha, case.beta].map(draw);
        reference.epilogue = case.epilogue;
        reference.extras = extras(&case.epilogue, compute, reference.product_extents())?;
        reference.fill_operands(case, &mut rng);
        reference.fill_extras(&mut rng);
        reference.store_inputs(case, true, &mut rng)?;
        if !case.ends.is_empty() {
            let (extra, count) = (Extra::ExpertEnds, case.ends.len());
            let ends = HostTensor::strided(extra.to_string(), Number::I32, [count, 1, 1], [1; 3]);
            let mut ends = ends.ok_or(Failure::TooLarge(Operand::A))?;
            ends.fill(|[expert, ..], _| case.ends[expert].into());
            reference.extras.push((extra, ends));
        }
        if case.alpha == ScalarKind::Random {
            reference.alpha *= reference.alpha_gain();
        }
        Ok(reference)
    }

    /// A tensor that is multiplied by a zero alpha or beta stays poison.
    fn fill_operands(&mut self, case: &Case, rng: &mut Rng) {
        let summed = self.epilogue.bias_gradient.map(|(source, _)| source);
        for operand in [Operand::A, Operand::B, Operand::C] {
            let number = self.tensors[operand as usize].number;
            let (is_read, bits) = match operand {
                Operand::C => (case.beta != ScalarKind::Zero, self.addend_bits(number)),
                _ => (case.alpha != ScalarKind::Zero, self.input_bits(operand)),
            };
            let tensor = &mut self.tensors[operand as usize];
            match self.problem.types.of(operand).weight_format() {
                _ if !is_read && summed != Some(operand) => {}
                Some(format) => tensor.draw_weights(format, rng),
                None => tensor.fill(|_, _| draw(rng, number, bits)),
            }
        }
        if case.in_place {
            self.tensors[3] = self.tensors[2].clone();
            self.tensors[3].name = "D".into();
        }
    }

    fn input_bits(&self, input: Operand) -> i32 {
        let bits = self.bound.input_bits;
        match self.problem.input_rounding {
            _ if self.compute.is_integer() && self.tensors[3].number == Number::I8 => 1,
            _ if self.compute.is_integer() && !self.epilogue.is_empty() => 4,
            // Stochastic rounding is unpredictable, so these inputs must need no rounding.
            InputRounding::To(types) if self.problem.stochastic_rounding => {
                Number::of(types[input as usize]).map_or(bits, |x| bits.min(x.precision()))
            }
            _ if self.is_scaled_first(input) => (bits - 3).max(1),
            _ => bits,
        }
    }

    fn addend_bits(&self, number: Number) -> i32 {
        let is_plain_sum = self.epilogue.is_empty() && number == Number::I32;
        match number.is_integer() && !is_plain_sum {
            true => 2,
            false => ALL_BITS,
        }
    }

    fn fill_extras(&mut self, rng: &mut Rng) {
        let mut extras = std::mem::take(&mut self.extras);
        for (extra, tensor) in extras.iter_mut().filter(|x| !self.writes(x.0)) {
            let number = tensor.number;
            let bits = self.addend_bits(number);
            tensor.fill(|_, _| match *extra {
                Extra::Bias => draw(rng, number, bits),
                Extra::Auxiliary => draw(rng, number, bits) * f64::from(1 << rng.u8(..3)),
                Extra::ScaleA | Extra::ScaleB if self.problem.stochastic_rounding => {
                    [0.5, -0.25][usize::from(*extra == Extra::ScaleB)]
                }
                Extra::ScaleA if self.is_scaled_first(Operand::A) => 0.75,
                Extra::ScaleB if self.is_scaled_first(Operand::B) => -0.625,
                Extra::ScaleD => draw_scale(number, rng) * self.output_gain(),
                _ => draw_scale(number, rng),
            });
        }
        self.extras = extras;
    }

    /// Returns the magnitude that the scaled sums should have.
    fn target_magnitude(&self) -> f64 {
        let is_whole = self.tensors[3].number.is_integer();
        match is_whole && !activation::saturates(self.epilogue.activation) {
            true => 32.0,
            false => 2.0,
        }
    }

    /// Returns the power of two that brings the scaled sums near that magnitude. A GEMM of floats
    /// without an epilogue needs none.
    fn alpha_gain(&self) -> f64 {
        let a = &self.tensors[0];
        if self.compute.is_integer() || self.epilogue.is_empty() && !a.number.is_integer() {
            return 1.0;
        }
        // The root mean square of a product of two numbers from `draw`.
        let product = if a.number.is_integer() { 5500.0 } else { 0.58 };
        let factors = [Extra::ScaleA, Extra::ScaleB, Extra::AlphaVector].map(|extra| {
            let tensor = self.extra(extra).filter(|x| !x.extents.contains(&0));
            tensor.map_or(1.0, |tensor| tensor.get([0; 3], 0).abs())
        });
        let sums = product * (self.tensors[1].extents[0].max(1) as f64).sqrt();
        let scaled = self.alpha.l1_norm() * sums * factors.iter().product::<f64>();
        (self.target_magnitude() / scaled).log2().round().exp2()
    }

    /// Returns a factor for D's scale that makes some elements of an 8-bit D saturate.
    fn output_gain(&self) -> f64 {
        match self.tensors[3].number {
            output if output.size() == 1 && !self.compute.is_integer() => {
                output.largest() / (4.0 * self.target_magnitude())
            }
            _ => 1.0,
        }
    }
}

/// Allocates the epilogue tensors, full of poison.
fn extras(
    epilogue: &Epilogue,
    compute: DataType,
    [m, n, batch]: [usize; 3],
) -> Result<Vec<(Extra, HostTensor)>, Failure> {
    let one = ([1; 3], [0; 3]);
    let vector = |axis, stride: usize| {
        let count = if stride == 0 { 1 } else { batch };
        match axis {
            Axis::M => ([m, 1, count], [1, 0, stride]),
            Axis::N => ([1, n, count], [0, 1, stride]),
        }
    };
    let [leading, between] =
        (epilogue.auxiliary_strides).map_or([m, m * n], |x| x.map(|x| x as usize));
    let (matrices, bias_stride) = (
        ([m, n, batch], [1, leading, between]),
        epilogue.bias_stride as usize,
    );
    let scales = [0, 1, 2, 3].map(|nth| match epilogue.scales[nth]? {
        ScaleShape::Scalar => Some((SCALES[nth], compute, one)),
        _ => Some((SCALES[nth], compute, vector([Axis::M, Axis::N][nth % 2], 0))),
    });
    let others = [
        (epilogue.alpha_vector).map(|axis| (Extra::AlphaVector, compute, vector(axis, 0))),
        (epilogue.bias).map(|(of, axis)| (Extra::Bias, of, vector(axis, bias_stride))),
        (epilogue.auxiliary).map(|of| (Extra::Auxiliary, of, matrices)),
        (epilogue.largest_magnitude).then_some((Extra::LargestMagnitude, compute, one)),
        (epilogue.bias_gradient).map(|(source, of)| match source {
            Operand::B => (Extra::BiasGradient, of, vector(Axis::N, n)),
            _ => (Extra::BiasGradient, of, vector(Axis::M, m)),
        }),
    ];
    let tensor = |(extra, data_type, (extents, strides)): (Extra, _, _)| {
        let tensor = HostTensor::strided(
            extra.to_string(),
            Number::require(data_type)?,
            extents,
            strides,
        );
        Ok((extra, tensor.ok_or(Failure::TooLarge(Operand::D))?))
    };
    scales
        .into_iter()
        .chain(others)
        .flatten()
        .map(tensor)
        .collect()
}

/// Draws a scale factor, of either sign and well away from 1.
fn draw_scale(number: Number, rng: &mut Rng) -> f64 {
    let random = draw(rng, Number::F32, ALL_BITS);
    match number.is_integer() {
        true => f64::from(rng.u8(2..5)).copysign(random),
        false => random + 0.75f64.copysign(random),
    }
}

/// A random scalar has a magnitude of at least 1, so that a wrong step of k stays visible.
fn scalar(kind: ScalarKind, compute: Number, complex: bool, rng: &mut Rng) -> Complex64 {
    let mut part = || match compute.is_integer() {
        true => f64::from(rng.i8(2..10) * if rng.bool() { 1 } else { -1 }),
        false => std::iter::repeat_with(|| 2.0 * draw(rng, compute, ALL_BITS))
            .find(|value| value.abs() != 1.0)
            .unwrap_or_default(),
    };
    match kind {
        ScalarKind::Zero => Complex64::ZERO,
        ScalarKind::One => Complex64::ONE,
        ScalarKind::MinusOne => Complex64::new(-1.0, 0.0),
        ScalarKind::Random => Complex64::new(part(), if complex { part() } else { 0.0 }),
    }
}
