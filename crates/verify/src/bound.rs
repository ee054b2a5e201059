//! Draws test data, and bounds the rounding error of a correct result.
//!
//! The data and the bound are designed together. Every input has a magnitude from 1/2 up to 1 and a
//! random sign, so each step of k moves the sum by at least 1/4. The bound must stay below that. For a
//! small k it does, with inputs of full precision. For a large k the inputs get fewer bits, so that the
//! accumulator holds every partial sum exactly, in any order. Quantised weights allow no such choice,
//! so for a large k their roundings are bounded as a random walk.

use fastrand::Rng;

use super::number::Number;

/// The arithmetic between the inputs and the store of D.
#[derive(Clone, Copy, Debug)]
pub struct Arithmetic {
    pub accumulator: Number,
    /// The type of alpha and beta.
    pub compute: Number,
    /// The number of real products in one sum.
    pub terms: usize,
    /// The number of partial sums, which may be scaled by alpha before they are added.
    pub splits: usize,
    /// Whether the adder errs even where a sum is representable, as gfx11's does for 16-bit floats.
    pub is_inexact: bool,
    /// Whether A is quantised weights, whose bits and magnitudes cannot be chosen, but are below 1.
    pub is_quantised: bool,
}

/// The error allowed in one number of D.
#[derive(Clone, Copy, Debug)]
pub struct ErrorBound {
    pub arithmetic: Arithmetic,
    /// The most significant bits that an input may have.
    pub input_bits: i32,
    /// The largest magnitude of a partial sum.
    largest_sum: f64,
    /// The relative errors of the sum over k, and of applying alpha and beta.
    sum_error: f64,
    scale_error: f64,
}

/// An exact value, and the most by which a correct kernel's value may differ from it.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct BoundedValue {
    pub value: f64,
    pub error: f64,
}

impl From<f64> for BoundedValue {
    fn from(value: f64) -> Self {
        BoundedValue { value, error: 0.0 }
    }
}

impl BoundedValue {
    /// A result beyond the range of the compute type. Nothing computed from it is checked.
    pub const OVERFLOWED: BoundedValue = BoundedValue {
        value: 0.0,
        error: f64::INFINITY,
    };

    /// Multiplies two values, with a rounding of at most `relative_error`.
    pub fn times(self, other: BoundedValue, relative_error: f64) -> BoundedValue {
        let value = self.value * other.value;
        let inherited =
            self.error * (other.value.abs() + other.error) + other.error * self.value.abs();
        let error = inherited + relative_error * value.abs();
        BoundedValue { value, error }
    }

    /// Returns the error after the value is rounded to an output's type.
    pub fn error_after_store(self, output: Number, stochastic: bool) -> f64 {
        let spacing = match output.is_integer() {
            true => f64::from(self.error > 0.0 || self.value.fract() != 0.0),
            false => output.spacing(output.confine(self.value).abs() + self.error),
        };
        self.error + if stochastic { spacing } else { spacing / 2.0 }
    }
}

/// A sum of n terms with random signs exceeds this times `sqrt(n)` with probability 3e-14.
pub(super) const DEVIATIONS: f64 = 8.0;

/// The largest error allowed in the sum over k: a quarter of the smallest product.
const MAX_SUM_ERROR: f64 = 1.0 / 16.0;

/// The error of gfx11's adder, in units of f32's epsilon times the largest partial sum.
///
/// The adder misses by at most a quarter of the accumulator's last place. With exact sums, rounding
/// undoes that unless the accumulator is near zero, so the errors add up only as a random walk.
const INEXACT_ADDER_ERROR: f64 = 4.0;

impl ErrorBound {
    /// Chooses the precision of the inputs, and derives the bound.
    pub fn new(arithmetic: Arithmetic) -> Self {
        let terms = arithmetic.terms as f64;
        let epsilon = arithmetic.accumulator.epsilon();
        let max_terms = terms.min(DEVIATIONS * terms.sqrt());
        let largest_sum = |bits: i32| max_terms * (1.0 - 0.5f64.powi(bits)).powi(2);
        let precision = arithmetic.accumulator.precision();
        let sums_exactly = |&bits: &i32| largest_sum(bits) <= 2f64.powi(precision - 2 * bits);

        let adder = f64::from(arithmetic.is_inexact) * INEXACT_ADDER_ERROR * Number::F32.epsilon();
        let all_bits = Number::F64.precision();
        let (input_bits, roundings) = if (terms * epsilon + adder) * max_terms <= MAX_SUM_ERROR {
            (all_bits, terms)
        } else if arithmetic.is_quantised {
            (all_bits, max_terms)
        } else {
            let exact = (1..precision / 2).rev().find(sums_exactly);
            exact.map_or((1, terms), |bits| (bits, 0.0))
        };
        let roundings = roundings + arithmetic.splits.saturating_sub(1) as f64;
        ErrorBound {
            input_bits,
            largest_sum: largest_sum(input_bits),
            sum_error: epsilon * roundings + adder,
            scale_error: 2.0 * arithmetic.compute.epsilon(),
            arithmetic,
        }
    }

    /// Returns the bound before the store for any data, where `magnitudes` is the sum of the
    /// magnitudes of the products. Every operation may round, or lose the smallest subnormal.
    pub fn worst_case(&self, alpha: f64, magnitudes: f64, addend: f64) -> f64 {
        let (sum, accumulator) = (alpha * magnitudes + addend, self.arithmetic.accumulator);
        let each = accumulator.epsilon() * sum + alpha.max(1.0) * accumulator.spacing(0.0);
        (self.arithmetic.terms + self.arithmetic.splits + 2) as f64 * each
    }

    /// Returns the bound before the store for data from [`draw`], given the magnitudes of alpha,
    /// of the sum and of `beta * C`.
    pub fn before_store(&self, alpha: f64, sum: f64, addend: f64) -> f64 {
        match self.arithmetic.compute.is_integer() {
            true => 0.0,
            false => {
                self.sum_error * (alpha * self.largest_sum + addend)
                    + self.scale_error * (alpha * sum + addend)
            }
        }
    }
}

/// Draws a number with a random sign and at most `bits` significant bits: a float from 1/2 up to 1, or
/// a nonzero 8-bit integer.
pub fn draw(rng: &mut Rng, number: Number, bits: i32) -> f64 {
    let random = rng.u64(..);
    if number.is_integer() {
        let byte = (random as u8).max(1) as i8;
        return f64::from(match bits {
            ..7 => byte.signum() * (1 + (random >> 8) as u32 % ((1 << bits) - 1)) as i8,
            _ => byte,
        });
    }
    const SIGN: u64 = 1 << 63;
    const FRACTION: u64 = (1 << 52) - 1;
    let kept = FRACTION & !(FRACTION >> (bits.min(number.precision()) - 1));
    f64::from_bits(0.5f64.to_bits() | random & (SIGN | kept))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_error_of_the_sum_over_k_stays_below_a_quarter_of_one_step() {
        for (accumulator, longest) in [(Number::F16, 65_536), (Number::F32, 1 << 24)] {
            for terms in (0..24).flat_map(|power| [1 << power, 3 << power]) {
                let bound = ErrorBound::new(Arithmetic {
                    accumulator,
                    compute: accumulator,
                    terms: terms.min(longest),
                    splits: 1,
                    is_inexact: true,
                    is_quantised: false,
                });
                assert!(
                    bound.sum_error * bound.largest_sum <= MAX_SUM_ERROR,
                    "{terms}"
                );
            }
        }
    }
}
