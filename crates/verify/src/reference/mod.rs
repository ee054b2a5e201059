//! The CPU reference: draws a case's data, computes its result, and compares a kernel's with it.
//!
//! It computes in f64, from the formulas in the manual, and shares no code with the generator.

mod activation;
mod comparison;
mod data;
mod epilogue;
mod sample;
mod storage;

use comparison::Comparison;
pub use comparison::Mismatch;
use epilogue::EpilogueComparison;
use num_complex::Complex64;
pub(super) use sample::OutputSample;
use tensile_core::{InputRounding, Operand, ProblemType, ScaleShape};
use tensile_rt::{Epilogue, Extra};

use super::Failure;
use super::bound::{BoundedValue, ErrorBound};
use super::number::{Number, narrow};
use super::tensor::HostTensor;

/// The inputs of one call, from which the expected outputs follow.
pub(super) struct Reference<'a> {
    problem: &'a ProblemType,
    epilogue: Epilogue,
    compute: Number,
    /// A, B, C and D before the call. In place, D is a copy of C.
    pub tensors: [HostTensor; 4],
    /// The bytes of a packed, scaled or swizzled A or B. `tensors` then has the values that they mean.
    stored: [Option<HostTensor>; 2],
    /// The epilogue tensors before the call.
    pub extras: Vec<(Extra, HostTensor)>,
    pub alpha: Complex64,
    pub beta: Complex64,
    /// Whether the kernel multiplies quantised weights as they are, and not rounded to B's type.
    pub exact_weights: bool,
    ends: Vec<i32>,
    bound: ErrorBound,
}

/// The outputs that a call wrote.
pub(super) struct CallOutputs {
    pub d: HostTensor,
    pub extras: Vec<(Extra, HostTensor)>,
}

impl Reference<'_> {
    /// Checks a call's outputs. Returns the largest error, as a fraction of its bound.
    pub fn compare(&self, found: CallOutputs) -> Result<f64, Failure> {
        if !self.epilogue.is_empty() {
            let mut comparison = EpilogueComparison::new(self, found);
            self.for_each_sum(|at, sum, old| comparison.element(at, sum.re, old.re));
            return comparison.finish();
        }
        let lanes = found.d.lanes;
        let mut d = Comparison::new(found.d, self.problem.stochastic_rounding);
        self.for_each_sum(|at, sum, old| {
            let exact = self.alpha * sum + self.beta * old;
            let addend = self.beta.l1_norm() * old.l1_norm();
            let error = (self.bound).before_store(self.alpha.l1_norm(), sum.l1_norm(), addend);
            for (lane, &value) in [exact.re, exact.im][..lanes].iter().enumerate() {
                d.number(at, lane, BoundedValue { value, error });
            }
        });
        d.finish()
    }

    /// Returns whether an epilogue tensor is an output.
    pub fn writes(&self, extra: Extra) -> bool {
        matches!(extra, Extra::LargestMagnitude | Extra::BiasGradient)
            || extra == Extra::Auxiliary && !self.epilogue.gradient
    }

    /// Returns the rows, columns and batch entries of the product, before a gate halves the rows.
    fn product_extents(&self) -> [usize; 3] {
        let [rows, columns, entries] = self.tensors[3].extents;
        [
            rows << u8::from(self.epilogue.gate.is_some()),
            columns,
            entries,
        ]
    }

    fn extra(&self, extra: Extra) -> Option<&HostTensor> {
        self.extras.iter().find(|x| x.0 == extra).map(|x| &x.1)
    }

    /// Returns whether an input's scale applies before the input is rounded, not to the sum.
    fn is_scaled_first(&self, input: Operand) -> bool {
        let InputRounding::To(types) = self.problem.input_rounding else {
            return false;
        };
        self.epilogue.scales[input as usize] == Some(ScaleShape::Scalar)
            && types[input as usize].size() < self.problem.types.of(input).size()
    }

    /// Calls `visit` with the coordinates of each element of the product, column by column, with its sum
    /// of products and with C there.
    fn for_each_sum(&self, mut visit: impl FnMut([usize; 3], Complex64, Complex64)) {
        let [rows, columns, entries] = self.product_extents();
        for entry in 0..entries {
            let end = |expert: usize| self.ends.get(expert).map(|&end| end as usize);
            let columns =
                entry.checked_sub(1).and_then(end).unwrap_or(0)..end(entry).unwrap_or(columns);
            let rows = (0..rows).filter(|_| !columns.is_empty());
            let rows_of_a =
                Vec::from_iter(rows.map(|row| self.operand_line(Operand::A, row, entry)));
            for column in columns {
                let column_of_b = self.operand_line(Operand::B, column, entry);
                for (row, row_of_a) in rows_of_a.iter().enumerate() {
                    let at = [row, column, entry];
                    visit(at, self.dot(row_of_a, &column_of_b), self.c(at));
                }
            }
        }
    }

    fn dot(&self, row: &[f64], column: &[f64]) -> Complex64 {
        match self.tensors[3].lanes {
            1 => real_dot(row, column).into(),
            _ => complex_dot(row, column),
        }
    }

    /// Returns an element of C, which is not read if beta is 0.
    fn c(&self, at: [usize; 3]) -> Complex64 {
        let c = &self.tensors[2];
        match (self.beta == Complex64::ZERO, c.lanes) {
            (true, _) => Complex64::ZERO,
            (false, 1) => c.get(at, 0).into(),
            (false, _) => Complex64::new(c.get(at, 0), c.get(at, 1)),
        }
    }

    /// Returns a row of A or a column of B of one batch entry, conjugated and rounded as the kernel
    /// multiplies it. It is empty if alpha is 0.
    fn operand_line(&self, input: Operand, index: usize, entry: usize) -> Vec<f64> {
        let (side, tensor) = (input as usize, &self.tensors[input as usize]);
        let terms = self.bound.arithmetic.terms * usize::from(self.alpha != Complex64::ZERO);
        if let Some(format) = self.problem.types.of(input).weight_format() {
            let weights = tensor.weights(format, index, entry, terms).into_iter();
            return Vec::from_iter(weights.map(|weight| match self.exact_weights {
                true => weight,
                false => self.tensors[1].number.round(weight),
            }));
        }
        let conjugated = self.problem.conjugate[side] && tensor.lanes == 2;
        let scale = self.extra(data::SCALES[side]);
        let scale = scale.filter(|_| self.is_scaled_first(input));
        let scale = scale.map(|scale| scale.get([0; 3], 0));
        let number = |term: usize| {
            let (k, lane) = (term / tensor.lanes, term % tensor.lanes);
            let stored = tensor.get([[index, k, entry], [k, index, entry]][side], lane);
            let scaled = scale.map_or(stored, |scale| self.compute.round(scale * stored));
            let value = narrow(scaled, self.problem.input_rounding, side);
            if conjugated && lane == 1 {
                -value
            } else {
                value
            }
        };
        (0..terms).map(number).collect()
    }
}

// Both dot products use slice patterns, which need no function calls in unoptimised tests.
fn real_dot(mut a: &[f64], mut b: &[f64]) -> f64 {
    // Four accumulators hide the latency of the additions.
    let mut sums = [0.0; 4];
    while let ([a0, a1, a2, a3, a_rest @ ..], [b0, b1, b2, b3, b_rest @ ..]) = (a, b) {
        sums[0] += *a0 * *b0;
        sums[1] += *a1 * *b1;
        sums[2] += *a2 * *b2;
        sums[3] += *a3 * *b3;
        (a, b) = (a_rest, b_rest);
    }
    let mut sum = 0.0;
    while let ([a0, a_rest @ ..], [b0, b_rest @ ..]) = (a, b) {
        sum += *a0 * *b0;
        (a, b) = (a_rest, b_rest);
    }
    sum + sums[0] + sums[1] + sums[2] + sums[3]
}

fn complex_dot(mut a: &[f64], mut b: &[f64]) -> Complex64 {
    let mut sum = Complex64::ZERO;
    while let ([a_re, a_im, a_rest @ ..], [b_re, b_im, b_rest @ ..]) = (a, b) {
        sum.re += *a_re * *b_re - *a_im * *b_im;
        sum.im += *a_re * *b_im + *a_im * *b_re;
        (a, b) = (a_rest, b_rest);
    }
    sum
}

#[cfg(test)]
mod tests;
