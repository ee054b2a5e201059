//! The functions that an epilogue can apply, with their parameters.

use tensile_core::ActivationKind;

/// An elementwise function of `x`. Its parameters are rounded to the compute type.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Activation {
    /// `x`.
    #[default]
    None,
    /// `|x|`.
    Abs,
    /// `max(x, 0)`.
    Relu,
    /// `min(x, ceiling)` where `x > threshold`, else 0.
    ClippedRelu {
        /// The value that `x` must exceed.
        threshold: f64,
        /// The largest result.
        ceiling: f64,
    },
    /// `x` where `x > 0`, else `slope * x`.
    LeakyRelu {
        /// The slope for `x <= 0`.
        slope: f64,
    },
    /// `x / 2 * (1 + tanh(sqrt(2 / pi) * (x + 0.044715 * x³)))`.
    Gelu,
    /// `factor * gelu(x)`.
    ScaledGelu {
        /// The factor of the result.
        factor: f64,
    },
    /// `1 / (1 + exp(-x))`.
    Sigmoid,
    /// `outer * tanh(inner * x)`.
    Tanh {
        /// The factor of `x`.
        inner: f64,
        /// The factor of the result.
        outer: f64,
    },
    /// `x * sigmoid(x)`.
    Silu,
    /// `exp(x)`.
    Exp,
    /// The derivative of `Gelu`, for [`Epilogue::gradient`](crate::Epilogue::gradient).
    GeluGradient,
    /// `x * sigmoid(inner * x)`.
    Swish {
        /// The factor of `x` in the sigmoid.
        inner: f64,
    },
    /// `max(floor, min(x, ceiling))`.
    Clamp {
        /// The smallest result.
        floor: f64,
        /// The largest result.
        ceiling: f64,
    },
    /// The derivative of `Relu`, for [`Epilogue::gradient`](crate::Epilogue::gradient).
    ReluGradient,
}

impl Activation {
    /// Builds an activation of this kind. Parameters that it does not take are ignored.
    pub fn new(kind: ActivationKind, [p, q]: [f64; 2]) -> Self {
        match kind {
            ActivationKind::Abs => Self::Abs,
            ActivationKind::Relu => Self::Relu,
            ActivationKind::ClippedRelu => Self::ClippedRelu {
                threshold: p,
                ceiling: q,
            },
            ActivationKind::LeakyRelu => Self::LeakyRelu { slope: p },
            ActivationKind::Gelu => Self::Gelu,
            ActivationKind::ScaledGelu => Self::ScaledGelu { factor: p },
            ActivationKind::Sigmoid => Self::Sigmoid,
            ActivationKind::Tanh => Self::Tanh { inner: p, outer: q },
            ActivationKind::Silu => Self::Silu,
            ActivationKind::Exp => Self::Exp,
            ActivationKind::GeluGradient => Self::GeluGradient,
            ActivationKind::Swish => Self::Swish { inner: p },
            ActivationKind::Clamp => Self::Clamp {
                floor: p,
                ceiling: q,
            },
            ActivationKind::ReluGradient => Self::ReluGradient,
            _ => Self::None,
        }
    }

    /// Returns its kind, without the parameters.
    #[inline]
    pub fn kind(self) -> ActivationKind {
        match self {
            Self::None => ActivationKind::None,
            Self::Abs => ActivationKind::Abs,
            Self::Relu => ActivationKind::Relu,
            Self::ClippedRelu { .. } => ActivationKind::ClippedRelu,
            Self::LeakyRelu { .. } => ActivationKind::LeakyRelu,
            Self::Gelu => ActivationKind::Gelu,
            Self::ScaledGelu { .. } => ActivationKind::ScaledGelu,
            Self::Sigmoid => ActivationKind::Sigmoid,
            Self::Tanh { .. } => ActivationKind::Tanh,
            Self::Silu => ActivationKind::Silu,
            Self::Exp => ActivationKind::Exp,
            Self::GeluGradient => ActivationKind::GeluGradient,
            Self::Swish { .. } => ActivationKind::Swish,
            Self::Clamp { .. } => ActivationKind::Clamp,
            Self::ReluGradient => ActivationKind::ReluGradient,
        }
    }

    /// Returns its parameters, with 0 for any that it does not take.
    pub(crate) fn parameters(self) -> [f64; 2] {
        match self {
            Self::ClippedRelu { threshold, ceiling } => [threshold, ceiling],
            Self::LeakyRelu { slope } => [slope, 0.0],
            Self::ScaledGelu { factor } => [factor, 0.0],
            Self::Tanh { inner, outer } => [inner, outer],
            Self::Swish { inner } => [inner, 0.0],
            Self::Clamp { floor, ceiling } => [floor, ceiling],
            _ => [0.0; 2],
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_has_its_activation() {
        for &kind in ActivationKind::ALL {
            let activation = Activation::new(kind, [2.0, 3.0]);
            assert_eq!(activation.kind(), kind);
            assert_eq!(Activation::new(kind, activation.parameters()), activation);
        }
    }
}
