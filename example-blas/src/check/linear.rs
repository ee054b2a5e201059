//! Checks linear layers of f16, with a bias of f32 and gelu, against the CPU.

use std::f64::consts::FRAC_2_PI;

use tensile_rt::{ActivationKind, Solution, Target};

use super::Accuracy;
use crate::{Activation, Blas, BlasElement, Complex64, Element, Error, LIBRARY, Linear, f16};

/// Whether the library has kernels for such layers on a target, `grouped` or not.
pub fn has_linear(target: Target, grouped: bool) -> Result<bool, Error> {
    let is_layer = |solution: &Solution| {
        let problem = solution.problem_type();
        problem.types.a == f16::TYPE
            && problem.epilogue.has_activation(ActivationKind::Gelu)
            && (problem.grouped || !grouped)
    };
    Ok(LIBRARY.solutions(target)?.iter().any(is_layer))
}

/// Runs one layer, or several as a group. `sizes` has each layer's outputs, vectors and inputs.
pub fn linear(blas: &mut Blas, sizes: &[[usize; 3]]) -> Result<Accuracy, Error> {
    let rng = &mut fastrand::Rng::with_seed(1);
    let stream = blas.stream();
    let (mut layers, mut x, mut y) = (Vec::new(), Vec::new(), Vec::new());
    for &[outputs, vectors, inputs] in sizes {
        // This range puts the activation's inputs where gelu is curved.
        let range = 3.0 / (inputs as f64).sqrt();
        layers.push(Linear {
            weights: stream.upload(
                &random::<f16>(rng, outputs * inputs, range),
                [outputs, inputs],
            )?,
            bias: blas.upload(&random::<f32>(rng, outputs, 1.0))?,
            activation: Activation::Gelu,
        });
        x.push(stream.upload(&random(rng, vectors * inputs, 1.0), [vectors, inputs])?);
        y.push(stream.upload(&vec![f16::NAN; vectors * outputs], [vectors, outputs])?);
    }
    match &layers[..] {
        [layer] => blas.linear(layer, &x[0], &mut y[0])?,
        layers => blas.linear_group(layers, &x, &mut y)?,
    }
    let mut error = 0f64;
    for ((layer, x), y) in layers.iter().zip(&x).zip(&y) {
        error = error.max(largest_error(layer, &x.to_vec()?, &y.to_vec()?)?);
    }
    let terms = sizes.iter().map(|sizes| sizes[2]).max().unwrap_or(0);
    let bound = (terms as f64 + 64.0).sqrt() * <f32 as BlasElement>::EPSILON
        + <f16 as BlasElement>::EPSILON;
    Ok(Accuracy { error, bound })
}

fn random<T: BlasElement>(rng: &mut fastrand::Rng, count: usize, range: f64) -> Vec<T> {
    let number = |_| T::narrow(Complex64::from(range * (2.0 * rng.f64() - 1.0)));
    (0..count).map(number).collect()
}

fn largest_error(layer: &Linear<f16, f32>, x: &[f16], y: &[f16]) -> Result<f64, Error> {
    let (weights, bias) = (layer.weights.to_vec()?, layer.bias.to_vec()?);
    let (outputs, inputs) = (bias.len(), layer.weights.shape()[1]);
    let mut error = 0f64;
    for (x, y) in x.chunks(inputs).zip(y.chunks(outputs)) {
        for ((weights, &bias), found) in weights.chunks(inputs).zip(&bias).zip(y) {
            let products = weights.iter().zip(x).map(|(w, x)| w.to_f64() * x.to_f64());
            let terms = products.chain([bias.into()]);
            let (sum, magnitude) =
                terms.fold((0.0, 0.0), |(s, m), term| (s + term, m + term.abs()));
            let relative = (found.to_f64() - gelu(sum)).abs() / magnitude;
            // `min` turns NaN into infinity.
            error = error.max(relative.min(f64::INFINITY));
        }
    }
    Ok(error)
}

fn gelu(x: f64) -> f64 {
    x / 2.0 * (1.0 + (FRAC_2_PI.sqrt() * (x + 0.044715 * x.powi(3))).tanh())
}
