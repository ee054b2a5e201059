//! Applies the epilogue to each sum, and compares all of the epilogue's outputs.

use tensile_core::Operand;
use tensile_rt::Extra;

use super::{CallOutputs, Comparison, Reference, activation};
use crate::Failure;
use crate::bound::{BoundedValue, DEVIATIONS};

pub(super) struct EpilogueComparison<'a> {
    reference: &'a Reference<'a>,
    d: Comparison,
    auxiliary: Option<Comparison>,
    amax: Option<Comparison>,
    bias_gradient: Option<Comparison>,
    /// With a gate, the activation of the even row that came last.
    gate: BoundedValue,
    /// The lower and upper bounds of amax.
    magnitudes: [f64; 2],
    /// The sum of each row of D, for one batch entry after another.
    row_sums: Vec<BoundedSum>,
}

/// A sum, and what its error depends on.
#[derive(Clone, Copy, Default)]
struct BoundedSum {
    sum: BoundedValue,
    magnitudes: f64,
    terms: f64,
}

impl BoundedSum {
    fn add(mut self, term: BoundedValue) -> Self {
        self.sum.value += term.value;
        self.sum.error += term.error;
        self.magnitudes += term.value.abs();
        self.terms += 1.0;
        self
    }

    /// Returns the sum with an error bound that holds for any order of addition.
    fn rounded(mut self, epsilon: f64) -> BoundedValue {
        let roundings = self.terms.min(DEVIATIONS * self.terms.sqrt());
        self.sum.error += roundings * epsilon / 2.0 * self.magnitudes;
        self.sum
    }
}

impl<'a> EpilogueComparison<'a> {
    pub fn new(reference: &'a Reference<'a>, CallOutputs { d, mut extras }: CallOutputs) -> Self {
        let stochastic = reference.problem.stochastic_rounding;
        let mut take = |extra| {
            let position = extras.iter().position(|x| x.0 == extra)?;
            let stochastic = stochastic && extra == Extra::Auxiliary;
            Some(Comparison::new(extras.swap_remove(position).1, stochastic))
        };
        EpilogueComparison {
            reference,
            auxiliary: take(Extra::Auxiliary),
            amax: take(Extra::LargestMagnitude),
            bias_gradient: take(Extra::BiasGradient),
            gate: BoundedValue::default(),
            magnitudes: [0.0; 2],
            row_sums: vec![BoundedSum::default(); d.extents[0] * d.extents[2]],
            d: Comparison::new(d, stochastic),
        }
    }

    /// Checks one element of D and of E, given its sum of products and C.
    pub fn element(&mut self, mut at: [usize; 3], sum: f64, c: f64) {
        let reference = self.reference;
        let x = reference.before_activation(at, sum, c);
        if let Some(auxiliary) = &mut self.auxiliary {
            auxiliary.number(at, 0, x);
        }
        let y = match reference.epilogue.gate {
            None => reference.activated(at, x),
            Some(_) if at[0].is_multiple_of(2) => return self.gate = reference.activated(at, x),
            Some(_) => {
                at[0] /= 2;
                self.gate.times(x, reference.relative_error())
            }
        };
        let [row, _, entry] = at;
        let [least, most] = self.magnitudes;
        let size = y.value.abs();
        self.magnitudes = [least.max(size - y.error), most.max(size + y.error)];
        let result = match reference.value(Extra::ScaleD, at) {
            Some(scale) => y.times(scale.into(), reference.relative_error()),
            None => y,
        };
        self.d.number(at, 0, result);
        let total = &mut self.row_sums[entry * reference.tensors[3].extents[0] + row];
        *total = total.add(result);
    }

    /// Checks amax and the bias gradient. Returns the largest error, as a fraction of its bound.
    pub fn finish(mut self) -> Result<f64, Failure> {
        if let Some(amax) = &mut self.amax {
            let [least, most] = self.magnitudes;
            let (value, error) = (least.midpoint(most), (most - least) / 2.0);
            amax.number([0; 3], 0, BoundedValue { value, error });
        }
        if let Some(gradient) = &mut self.bias_gradient {
            self.reference
                .compare_bias_gradient(gradient, &self.row_sums);
        }
        let outputs = [self.auxiliary, Some(self.d), self.amax, self.bias_gradient];
        let mut outputs = outputs.into_iter().flatten();
        outputs.try_fold(0.0, |worst, output| Ok(output.finish()?.max(worst)))
    }
}

impl Reference<'_> {
    /// Returns the largest relative error of one operation.
    fn relative_error(&self) -> f64 {
        match self.compute.is_integer() {
            true => 0.0,
            false => self.compute.epsilon(),
        }
    }

    /// Returns the element of an epilogue tensor that applies to an element of D.
    fn value(&self, extra: Extra, at: [usize; 3]) -> Option<f64> {
        let tensor = self.extra(extra)?;
        let at = [0, 1, 2].map(|axis| at[axis].min(tensor.extents[axis] - 1));
        Some(tensor.get(at, 0))
    }

    fn before_activation(&self, at: [usize; 3], sum: f64, c: f64) -> BoundedValue {
        let scale = |extra| self.value(extra, at).unwrap_or(1.0);
        let mut alpha = self.alpha.re * scale(Extra::AlphaVector);
        for (input, extra) in [(Operand::A, Extra::ScaleA), (Operand::B, Extra::ScaleB)] {
            alpha *= if self.is_scaled_first(input) {
                1.0
            } else {
                scale(extra)
            };
        }
        let (product, old) = (alpha * sum, self.beta.re * scale(Extra::ScaleC) * c);
        let bias = self.value(Extra::Bias, at).unwrap_or(0.0);
        let addend = old.abs() + bias.abs();
        let scales = 2.0 * self.relative_error() * (product.abs() + addend);
        BoundedValue {
            value: product + old + bias,
            error: self.bound.before_store(alpha.abs(), sum.abs(), addend) + scales,
        }
    }

    fn activated(&self, at: [usize; 3], x: BoundedValue) -> BoundedValue {
        let apply = |x| activation::apply(self.epilogue.activation, x, self.compute);
        match self.value(Extra::Auxiliary, at) {
            Some(e) if self.epilogue.gradient => x.times(apply(e.into()), self.relative_error()),
            _ => apply(x),
        }
    }

    fn compare_bias_gradient(&self, found: &mut Comparison, row_sums: &[BoundedSum]) {
        let ([a, b, ..], [m, n, entries]) = (&self.tensors, self.tensors[3].extents);
        let along_k = |term: &dyn Fn(usize) -> f64| {
            (0..a.extents[1]).fold(BoundedSum::default(), |total, step| {
                total.add(term(step).into())
            })
        };
        let source = self.epilogue.bias_gradient.map(|(source, _)| source);
        for entry in 0..entries {
            for i in 0..if source == Some(Operand::B) { n } else { m } {
                let (at, total) = match source {
                    Some(Operand::A) => ([i, 0, entry], along_k(&|k| a.get([i, k, entry], 0))),
                    Some(Operand::B) => ([0, i, entry], along_k(&|k| b.get([k, i, entry], 0))),
                    _ => ([i, 0, entry], row_sums[entry * m + i]),
                };
                found.number(at, 0, total.rounded(self.relative_error()));
            }
        }
    }
}
