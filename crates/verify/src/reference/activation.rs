//! Computes the activations in f64, and bounds a kernel's error in them.
//!
//! The bounds count units of the compute type's epsilon. They assume one unit each for an exponential
//! and a reciprocal, and half a unit for every other operation. `sigmoid(x)` is taken to be `1 / (1 +
//! exp(-x))`, `tanh(x)` to be `1 - 2 / (exp(2x) + 1)`, and gelu `x * sigmoid(2u)`.

use std::f64::consts::FRAC_2_PI;

use tensile_rt::Activation;

use crate::bound::BoundedValue;
use crate::number::Number;

const CUBIC: f64 = 0.044715;

/// Returns the value at `x`, and the error that a kernel may add, in units of epsilon.
fn exact(activation: Activation, x: f64, compute: Number) -> (f64, f64) {
    let sigmoid = 1.0 / (1.0 + (-x).exp());
    let tanh_u = || (FRAC_2_PI.sqrt() * (x + CUBIC * x.powi(3))).tanh();
    let gelu = || x / 2.0 * (1.0 + tanh_u());
    let given = |parameter| compute.round(parameter);
    let size = x.abs();
    match activation {
        Activation::Abs => (size, 0.0),
        Activation::Relu => (x.max(0.0), 0.0),
        Activation::ClippedRelu { threshold, ceiling } => match x > given(threshold) {
            true => (x.min(given(ceiling)), 0.0),
            false => (0.0, 0.0),
        },
        Activation::LeakyRelu { slope } if x <= 0.0 => (given(slope) * x, slope.abs() * size),
        Activation::Gelu => (gelu(), 6.0 * size),
        Activation::ScaledGelu { factor } => (given(factor) * gelu(), 7.0 * factor.abs() * size),
        Activation::Sigmoid => (sigmoid, 4.0),
        Activation::Tanh { inner, outer } => {
            (given(outer) * (given(inner) * x).tanh(), 10.0 * outer.abs())
        }
        Activation::Silu => (x * sigmoid, 5.0 * size),
        Activation::Swish { inner } => (x / (1.0 + (-given(inner) * x).exp()), 6.0 * size),
        Activation::Clamp { floor, ceiling } => (x.min(given(ceiling)).max(given(floor)), 0.0),
        Activation::ReluGradient => (f64::from(x > 0.0), 0.0),
        Activation::Exp => (x.exp(), (2.0 + 2.0 * size) * x.exp()),
        Activation::GeluGradient => {
            let (tanh, slope_of_u) = (tanh_u(), FRAC_2_PI.sqrt() * (1.0 + 3.0 * CUBIC * x * x));
            let value = (1.0 + tanh) / 2.0 + x / 2.0 * (1.0 - tanh * tanh) * slope_of_u;
            (value, 8.0 + 10.0 * size + 2.0 * size.powi(3))
        }
        _ => (x, 0.0),
    }
}

/// Returns whether the activation saturates or overflows unless its argument is about 1.
pub(super) fn saturates(activation: Activation) -> bool {
    use Activation::{Abs, LeakyRelu, None, Relu, ReluGradient};
    !matches!(
        activation,
        None | Abs | Relu | ReluGradient | LeakyRelu { .. }
    )
}

/// Applies an activation to a value that already has an error.
pub(super) fn apply(activation: Activation, x: BoundedValue, compute: Number) -> BoundedValue {
    if activation == Activation::None {
        return x;
    }
    let (value, units) = exact(activation, x.value, compute);
    if compute.is_integer() {
        return value.into();
    }
    // Between these ends the function is monotonic, or less steep than 1.
    let ends = [-x.error, x.error].map(|by| exact(activation, x.value + by, compute).0);
    if ends[1] > compute.largest() {
        return BoundedValue::OVERFLOWED;
    }
    let inherited = (ends[0] - value).abs().max((ends[1] - value).abs()) + x.error;
    BoundedValue {
        value,
        error: inherited + units * compute.epsilon() + compute.smallest_normal(),
    }
}

#[cfg(test)]
mod tests {
    use tensile_core::ActivationKind;

    use super::*;
    use crate::epilogues::typical;

    #[test]
    fn the_gradient_is_the_slope_of_gelu() {
        let of = |activation, x| exact(activation, x, Number::F64).0;
        assert!((of(Activation::Gelu, 1.0) - 0.841192).abs() < 1e-6);
        for x in (-50..50).map(|tenths| f64::from(tenths) / 10.0) {
            let rise = of(Activation::Gelu, x + 1e-6) - of(Activation::Gelu, x - 1e-6);
            assert!((rise / 2e-6 - of(Activation::GeluGradient, x)).abs() < 1e-8);
        }
    }

    #[test]
    fn an_exponential_is_unchecked_only_where_it_overflows() {
        let bound = |x: f64| {
            let scaled = apply(Activation::Exp, x.into(), Number::F32).times((-2.0).into(), 1e-7);
            scaled.error_after_store(Number::I8, false)
        };
        assert!(bound(88.0).is_finite());
        assert_eq!([bound(89.0), bound(1e4)], [f64::INFINITY; 2]);
    }

    #[test]
    fn every_bound_is_far_below_the_difference_between_two_activations() {
        let samples = |&kind: &ActivationKind| {
            [-2.5, -0.5, 0.5, 2.0, 3.5].map(|x: f64| apply(typical(kind), x.into(), Number::F32))
        };
        let all: Vec<_> = ActivationKind::ALL.iter().map(samples).collect();
        for (nth, own) in all.iter().enumerate() {
            assert!(own.iter().all(|y| y.error < 1e-4));
            for other in &all[..nth] {
                let mut pairs = own.iter().zip(other);
                assert!(pairs.any(|(a, b)| (a.value - b.value).abs() > 0.05));
            }
        }
    }
}
