//! The epilogue: what a kernel can apply to a product before it stores D.
//!
//! With every feature in use, an element goes through these steps, in the compute type:
//!
//! ```text
//! x = alpha * scale_a * scale_b * alpha_vector * sum + beta * scale_c * C + bias
//! E = x                      gradient kernels read E instead
//! y = activation(x)          gradient kernels: y = x * activation(E)
//! y = y[2i] * x[2i + 1]      with the gate, which halves the rows
//! amax = max(amax, |y|)
//! D = scale_d * y            saturated, if D has 8 bits
//! ```

use std::fmt;
use std::hash::{Hash, Hasher};

use serde::{Deserialize, Serialize};

use crate::{DataType, Operand};

/// An elementwise function, with parameters `p` and `q`. Its discriminant is a kernel argument.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize,
)]
#[non_exhaustive]
pub enum ActivationKind {
    /// `x`.
    #[default]
    None,
    /// `|x|`.
    Abs,
    /// `max(x, 0)`.
    Relu,
    /// `min(x, q)` where `x > p`, else 0.
    ClippedRelu,
    /// `x` where `x > 0`, else `p * x`.
    LeakyRelu,
    /// `x / 2 * (1 + tanh(sqrt(2 / pi) * (x + 0.044715 * x³)))`.
    Gelu,
    /// `p * gelu(x)`.
    ScaledGelu,
    /// `1 / (1 + exp(-x))`.
    Sigmoid,
    /// `q * tanh(p * x)`.
    Tanh,
    /// `x * sigmoid(x)`.
    Silu,
    /// `exp(x)`.
    Exp,
    /// The derivative of `Gelu`.
    GeluGradient,
    /// `x * sigmoid(p * x)`.
    Swish,
    /// `max(p, min(x, q))`.
    Clamp,
    /// The derivative of `Relu`: 1 where `x > 0`, else 0.
    ReluGradient,
}

impl ActivationKind {
    /// Every activation, in discriminant order.
    pub const ALL: &[Self] = {
        use ActivationKind::*;
        &[
            None,
            Abs,
            Relu,
            ClippedRelu,
            LeakyRelu,
            Gelu,
            ScaledGelu,
            Sigmoid,
            Tanh,
            Silu,
            Exp,
            GeluGradient,
            Swish,
            Clamp,
            ReluGradient,
        ]
    };

    /// Whether it is the derivative of another, which only gradient kernels apply.
    #[doc(hidden)]
    pub fn is_gradient(self) -> bool {
        matches!(self, Self::GeluGradient | Self::ReluGradient)
    }

    /// Whether kernels support the activation in this compute type. Transcendentals need f32.
    #[doc(hidden)]
    pub fn exists_for(self, compute: DataType) -> bool {
        match compute {
            DataType::F32 => true,
            DataType::F64 | DataType::I32 => self <= Self::LeakyRelu || self == Self::Clamp,
            _ => self == Self::None,
        }
    }
}

impl fmt::Display for ActivationKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::None => "none",
            Self::Abs => "abs",
            Self::Relu => "relu",
            Self::ClippedRelu => "clippedrelu",
            Self::LeakyRelu => "leakyrelu",
            Self::Gelu => "gelu",
            Self::ScaledGelu => "geluscaling",
            Self::Sigmoid => "sigmoid",
            Self::Tanh => "tanh",
            Self::Silu => "silu",
            Self::Exp => "exp",
            Self::GeluGradient => "dgelu",
            Self::Swish => "swish",
            Self::Clamp => "clamp",
            Self::ReluGradient => "drelu",
        })
    }
}

/// The axis of D along which a vector runs. Its discriminant is a kernel argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Axis {
    /// One element for each row.
    M,
    /// One element for each column.
    N,
}

/// The shape of the scales of A and B.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub enum ScaleShape {
    /// One scale per input. If an input is rounded to a narrower type, its scale applies first.
    Scalar,
    /// A has one scale for each row of D, and B one for each column.
    Vector,
}

/// The epilogue features that a kernel has. A launch may omit any, except a fixed activation.
///
/// The default has no feature. Lists are in ascending order. Scales, the alpha vector, the
/// activation's parameters and amax have the compute type.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct EpilogueType {
    /// The activations to choose from. A list of one is fixed, and an empty one means `None`.
    pub activations: Vec<ActivationKind>,
    /// The types that the bias, or its gradient, may have.
    pub bias_types: Vec<DataType>,
    /// The axes along which a bias can be added.
    pub bias_axes: Vec<Axis>,
    /// The axes along which the alpha vector can run.
    pub alpha_axes: Vec<Axis>,
    /// The scales of A and B.
    pub input_scales: Option<ScaleShape>,
    /// Whether C and D have a scale each.
    pub output_scales: bool,
    /// The type of E.
    pub auxiliary: Option<DataType>,
    /// Whether the kernel computes amax, the largest magnitude of the results.
    pub largest_magnitude: bool,
    /// Whether this is a gradient kernel: `y = x * activation(E)`, unless the activation is `None`.
    pub gradient: bool,
    /// The tensor that can be summed into the bias gradient: A or B along k, or D along n before
    /// it is rounded to its type.
    pub bias_gradient: Option<Operand>,
    /// Whether a launch can multiply the activation of each even row by the odd row after it. Only
    /// default kernels can, and only those whose tile has an even number of rows.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub gate: bool,
}

/// The names of kernels and files hold a digest of this sequence, so a later feature counts only
/// when it is set.
impl Hash for EpilogueType {
    fn hash<H: Hasher>(&self, state: &mut H) {
        #[rustfmt::skip]
        let Self {
            activations, bias_types, bias_axes, alpha_axes, input_scales, output_scales, auxiliary,
            largest_magnitude, gradient, bias_gradient, gate,
        } = self;
        (activations, bias_types, bias_axes, alpha_axes, input_scales).hash(state);
        (
            output_scales,
            auxiliary,
            largest_magnitude,
            gradient,
            bias_gradient,
        )
            .hash(state);
        if *gate {
            "gate".hash(state);
        }
    }
}

impl EpilogueType {
    /// Whether the epilogue has no features.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Whether a launch can have this activation.
    pub fn has_activation(&self, kind: ActivationKind) -> bool {
        self.activations.contains(&kind)
            || self.activations.is_empty() && kind == ActivationKind::None
    }
}
