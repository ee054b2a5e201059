//! Computes and checks a sample of D's elements, for problems too large to check in full and for
//! data that the caller chooses. It supports no epilogue.

use std::collections::HashMap;

use fastrand::Rng;
use num_complex::Complex64;
use rayon::prelude::*;
use tensile_core::{Operand, ProblemType};

use super::{Mismatch, Reference, real_dot};
use crate::bound::{Arithmetic, BoundedValue, ErrorBound};
use crate::{Case, DataInit, Failure, Fill, Number};

/// The expected values of some elements of D.
pub(crate) struct OutputSample {
    /// In the order of their addresses.
    pub elements: Vec<SampledElement>,
    /// The same elements from a kernel that does not round its quantised weights.
    streamed: Option<Vec<SampledElement>>,
    output: Number,
    lanes: usize,
    arithmetic: Arithmetic,
    alpha: f64,
    /// Whether A and B are read and hold random data, for which the tight bound holds.
    is_random: bool,
}

pub(crate) struct SampledElement {
    /// Its first byte in D.
    pub byte: usize,
    at: [usize; 3],
    sum: Complex64,
    /// The sum of the magnitudes of the products.
    magnitudes: f64,
    /// `beta * C`.
    addend: Complex64,
}

impl<'a> Reference<'a> {
    /// Fills A, B and C of a strided batch as `init` asks, and samples D without allocating it.
    pub fn sampled(
        problem: &'a ProblemType,
        case: &Case,
        family: tensile_core::Family,
        init: &DataInit,
    ) -> Result<(Self, OutputSample), Failure> {
        let mut reference = Self::poisoned(problem, case, family, 1, 3, usize::MAX)?;
        [reference.alpha, reference.beta] = init.scalars.map(Complex64::from);
        let plain = super::storage::plain(problem, case);
        let (bits, mut rng) = (reference.bound.input_bits, Rng::with_seed(init.seed));
        for (operand, fill) in Operand::ALL.into_iter().zip(init.fills) {
            let tensor = &mut reference.tensors[operand as usize];
            let mut dimensions = match &plain {
                Some((plain, dense)) if super::storage::is_special(problem, operand) => {
                    dense.dimensions(plain, operand)
                }
                _ => case.dimensions(problem, operand),
            };
            // Zero padding shifts the elements, so any address may hold one.
            if case
                .in_memory
                .get(operand as usize)
                .is_some_and(|axes| !axes.is_empty())
            {
                dimensions = vec![(tensor.allocations[0].len() / tensor.element_size(), 1)];
            }
            match problem.types.of(operand).weight_format() {
                Some(format) if fill == Fill::Random => tensor.draw_weights(format, &mut rng),
                _ => fill.write(tensor, &dimensions, bits, &mut rng),
            }
        }
        let mut streamed = None;
        if reference.bound.arithmetic.is_quantised {
            reference.exact_weights = true;
            streamed = Some(reference.sample_elements(init.samples, &mut rng.clone()));
            reference.exact_weights = false;
        }
        reference.store_inputs(case, init.fills[..2] == [Fill::Random; 2], &mut rng)?;
        let sample = OutputSample {
            elements: reference.sample_elements(init.samples, &mut rng),
            streamed,
            output: reference.tensors[3].number,
            lanes: reference.tensors[3].lanes,
            arithmetic: reference.bound.arithmetic,
            alpha: init.scalars[0],
            is_random: init.fills[..2] == [Fill::Random; 2] && init.scalars[0] != 0.0,
        };
        Ok((reference, sample))
    }

    fn sample_elements(&self, count: u64, rng: &mut Rng) -> Vec<SampledElement> {
        let d = &self.tensors[3];
        let [m, n, batch] = d.extents;
        let positions = spread(m.saturating_mul(n).saturating_mul(batch), count, rng);
        let positions = Vec::from_iter(positions.map(|x| [x % m, x / m % n, x / m / n]));
        let [rows, columns] = [Operand::A, Operand::B].map(|input| {
            // gfx11's adder errs as much on a subnormal as on the least normal number.
            let number = self.tensors[input as usize].number;
            let least = f64::from(self.bound.arithmetic.is_inexact) * number.spacing(0.0)
                / number.epsilon();
            let keys = positions.iter().map(|at| (at[input as usize], at[2]));
            let mut lines: HashMap<_, [Vec<f64>; 2]> =
                keys.map(|key| (key, Default::default())).collect();
            lines.par_iter_mut().for_each(|(&(index, entry), slot)| {
                let line = self.operand_line(input, index, entry);
                let norm = |element: &[f64]| element.iter().map(|x| x.abs().max(least)).sum();
                let norms = line.chunks(d.lanes).map(norm).collect();
                *slot = [line, norms];
            });
            lines
        });
        let element = |&at: &[usize; 3]| {
            let ([row, row_norms], [column, column_norms]) =
                (&rows[&(at[0], at[2])], &columns[&(at[1], at[2])]);
            SampledElement {
                byte: d.byte_of(at).unwrap_or_default(),
                at,
                sum: self.dot(row, column),
                magnitudes: real_dot(row_norms, column_norms),
                addend: self.c(at) * self.beta.re,
            }
        };
        let mut elements: Vec<_> = positions.par_iter().map(element).collect();
        elements.sort_by_key(|element| element.byte);
        elements
    }
}

/// Draws one number from each of `count` equal ranges of `0..total`, the first and last included.
fn spread(total: usize, count: u64, rng: &mut Rng) -> impl Iterator<Item = usize> {
    let count = count.min(total as u64);
    let start = move |nth: u64| (u128::from(nth) * total as u128 / u128::from(count)) as usize;
    (0..count).map(move |nth| match nth {
        _ if nth + 1 == count => total - 1,
        0 => 0,
        _ => rng.usize(start(nth)..start(nth + 1)),
    })
}

impl OutputSample {
    /// Checks the result of a kernel with this many `splits`, which may stream its weights.
    /// `stored` returns D from a byte on.
    pub fn compare<'d>(
        &self,
        splits: usize,
        streams: bool,
        stored: impl Fn(usize) -> &'d [u8],
    ) -> Result<(), Failure> {
        let bounds = ErrorBound::new(Arithmetic {
            splits,
            ..self.arithmetic
        });
        let (output, alpha, mut mismatch) = (self.output, self.alpha.abs(), None);
        let streamed = self.streamed.as_ref().filter(|_| streams);
        for element in streamed.unwrap_or(&self.elements) {
            let (exact, addend) = (
                element.sum * self.alpha + element.addend,
                element.addend.l1_norm(),
            );
            let error = match self.is_random {
                _ if output.is_integer() => 0.0,
                true => bounds.before_store(alpha, element.sum.l1_norm(), addend),
                false => bounds.worst_case(alpha, element.magnitudes, addend),
            };
            let sums_fit = alpha.max(1.0) * element.magnitudes + addend
                <= self.arithmetic.accumulator.largest();
            for (lane, &value) in [exact.re, exact.im][..self.lanes].iter().enumerate() {
                let found = output.read(stored(element.byte + lane * output.size()));
                let bound =
                    BoundedValue { value, error }.error_after_store(output, !self.is_random);
                let expected = output.confine(value);
                let is_close = (found - expected).abs() <= bound && bound.is_finite();
                let fits =
                    output.is_integer() || sums_fit && value.abs() + bound <= output.largest();
                let overflowed = !fits && (found.is_nan() || found.abs() >= output.largest());
                if !is_close && !overflowed {
                    let first = || Mismatch {
                        tensor: "D".into(),
                        at: element.at,
                        found,
                        expected,
                        bound,
                        count: 0,
                        total: self.elements.len() * self.lanes,
                    };
                    mismatch.get_or_insert_with(first).count += 1;
                }
            }
        }
        mismatch.map_or(Ok(()), |wrong| Err(Failure::Wrong(wrong)))
    }
}
