//! Describes the epilogue of a GEMM, and the kernel features that it needs.

use std::fmt;
use std::ops::{Deref, DerefMut};

use tensile_core::{ActivationKind, Axis, EpilogueType, ScaleShape};

use super::Activation;
use crate::{DataType, Operand};

/// The operations that a GEMM kernel applies to each element before storing it.
///
/// With every feature in use, the steps are these, in the compute type:
///
/// ```text
/// x = alpha * scale_a * scale_b * alpha_vector * sum + beta * scale_c * C + bias
/// E = x                      gradient kernels read E instead
/// y = activation(x)          gradient kernels: y = x * activation(E)
/// y = y[2i] * x[2i + 1]      with a gate
/// largest = max(largest, |y|)
/// D = scale_d * y            saturated, if D has 8 bits
/// ```
///
/// In a contraction, [`Axis::M`] runs along the indices that D has from A alone, and [`Axis::N`]
/// along those from B. A vector along several indices is dense in D's order of them, as is E.
///
/// An epilogue only names its features. Their tensors are passed to the call, as
/// [`Extra`](crate::Extra)s.
///
/// ```
/// use tensile_rt::{Activation, Axis, DataType, Epilogue};
///
/// let layer = Epilogue::new().bias(DataType::F32, Axis::M).activation(Activation::Gelu);
/// assert_eq!(layer.to_string(), "a bias of f32, a bias along m, the activation gelu");
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[must_use]
pub struct Epilogue(pub(crate) EpilogueParts);

/// The fields of an [`Epilogue`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct EpilogueParts {
    /// See [`Epilogue::bias`].
    pub bias: Option<(DataType, Axis)>,
    /// See [`Epilogue::bias_stride`].
    pub bias_stride: u64,
    /// The activation, or for a gradient kernel the derivative that is applied to E.
    pub activation: Activation,
    /// The scales of A, B, C and D.
    pub scales: [Option<ScaleShape>; 4],
    /// See [`Epilogue::alpha_vector`].
    pub alpha_vector: Option<Axis>,
    /// The type of E.
    pub auxiliary: Option<DataType>,
    /// See [`Epilogue::auxiliary_strides`].
    pub auxiliary_strides: Option<[u64; 2]>,
    /// Whether E is read, not written.
    pub gradient: bool,
    /// See [`Epilogue::largest_magnitude`].
    pub largest_magnitude: bool,
    /// See [`Epilogue::bias_gradient`].
    pub bias_gradient: Option<(Operand, DataType)>,
    /// See [`Epilogue::gate`].
    pub gate: Option<Axis>,
}

impl Epilogue {
    /// Returns the empty epilogue.
    #[inline]
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a bias vector of this type, with one element for each row of D or for each column.
    pub fn bias(mut self, data_type: DataType, axis: Axis) -> Self {
        self.0.bias = Some((data_type, axis));
        self
    }

    /// Gives each batch entry its own bias, this many elements after the previous one. With 0, the
    /// default, all entries share one bias.
    pub fn bias_stride(mut self, elements: u64) -> Self {
        self.0.bias_stride = elements;
        self
    }

    /// Applies a function to each element.
    pub fn activation(mut self, activation: Activation) -> Self {
        self.0.activation = activation;
        self
    }

    /// Multiplies the activation of each even row (or column, with [`Axis::N`]) by the odd one
    /// after it, as SwiGLU and GeGLU do with interleaved weights.
    ///
    /// The problem's size counts both, as do the vectors and E, and D has half as many. Beta must
    /// be 0. A kernel takes pairs only along m, so [`Axis::N`] needs a contraction whose D is
    /// contiguous along it. An einsum's view of D has the whole size too.
    pub fn gate(mut self, axis: Axis) -> Self {
        self.0.gate = Some(axis);
        self
    }

    /// Scales a tensor by values of the compute type in device memory. C and D take only a scalar.
    pub fn scale(mut self, operand: Operand, shape: ScaleShape) -> Self {
        self.0.scales[operand as usize] = Some(shape);
        self
    }

    /// Multiplies alpha by a vector of the compute type, which all batch entries share.
    pub fn alpha_vector(mut self, axis: Axis) -> Self {
        self.0.alpha_vector = Some(axis);
        self
    }

    /// Also stores each element before its activation, in a tensor E of this type with D's sizes.
    pub fn auxiliary(mut self, data_type: DataType) -> Self {
        (self.0.auxiliary, self.0.gradient) = (Some(data_type), false);
        self
    }

    /// Multiplies each element by `derivative(E)`, for an E of this type that a forward pass stored.
    pub fn gradient(mut self, derivative: Activation, data_type: DataType) -> Self {
        (self.0.activation, self.0.auxiliary, self.0.gradient) =
            (derivative, Some(data_type), true);
        self
    }

    /// Sets E's leading dimension and batch stride, in elements. By default E is dense.
    pub fn auxiliary_strides(mut self, leading: u64, batch: u64) -> Self {
        self.0.auxiliary_strides = Some([leading, batch]);
        self
    }

    /// Computes amax: the largest absolute value of all elements, before D is scaled.
    pub fn largest_magnitude(mut self) -> Self {
        self.0.largest_magnitude = true;
        self
    }

    /// Computes the bias gradient: sums A or B along k, or D along n before it is rounded. The
    /// result has this type, and one dense vector per batch entry: of n elements for B, else of m.
    pub fn bias_gradient(mut self, source: Operand, data_type: DataType) -> Self {
        self.0.bias_gradient = Some((source, data_type));
        self
    }
}

#[doc(hidden)]
impl Deref for Epilogue {
    type Target = EpilogueParts;

    fn deref(&self) -> &EpilogueParts {
        &self.0
    }
}

#[doc(hidden)]
impl DerefMut for Epilogue {
    fn deref_mut(&mut self) -> &mut EpilogueParts {
        &mut self.0
    }
}

impl EpilogueParts {
    /// Whether the epilogue does nothing.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.bias.is_none()
            && matches!(self.activation, Activation::None)
            && matches!(self.scales, [None, None, None, None])
            && self.alpha_vector.is_none()
            && self.auxiliary.is_none()
            && !self.largest_magnitude
            && self.bias_gradient.is_none()
            && self.gate.is_none()
    }

    /// Returns the same epilogue for a problem whose A and B are exchanged.
    pub(crate) fn swapped(mut self) -> Self {
        let bias = self.bias.as_mut().map(|bias| &mut bias.1);
        let axes = [bias, self.alpha_vector.as_mut(), self.gate.as_mut()];
        for axis in axes.into_iter().flatten() {
            *axis = [Axis::N, Axis::M][*axis as usize];
        }
        if let Some((source @ (Operand::A | Operand::B), _)) = &mut self.bias_gradient {
            *source = [Operand::B, Operand::A][*source as usize];
        }
        self.scales.swap(0, 1);
        self
    }

    /// Returns the kernel features that the epilogue needs.
    fn needs(&self) -> impl Iterator<Item = Requirement> {
        let activation = match (self.activation.kind(), self.gradient) {
            (kind, false) => Requirement::Activation(kind),
            (kind, true) => Requirement::Gradient(kind),
        };
        let auxiliary = [Requirement::StoredE, Requirement::LoadedE][usize::from(self.gradient)];
        let scales = Operand::ALL.into_iter().zip(self.scales);
        [
            self.bias.map(|bias| Requirement::BiasType(bias.0)),
            self.bias.map(|bias| Requirement::BiasAxis(bias.1)),
            Some(activation),
            self.gate.map(Requirement::Gate),
            self.alpha_vector.map(Requirement::AlphaVector),
            self.auxiliary.map(auxiliary),
            self.largest_magnitude
                .then_some(Requirement::LargestMagnitude),
            self.bias_gradient
                .map(|(x, y)| Requirement::BiasGradient(x, y)),
        ]
        .into_iter()
        .chain(scales.map(|(operand, shape)| Some(Requirement::Scale(operand, shape?))))
        .flatten()
    }

    /// Returns the needed features that this kernel does not have.
    pub(crate) fn missing_from(&self, kernel: &EpilogueType) -> impl Iterator<Item = Requirement> {
        self.needs().filter(|need| !need.is_met_by(kernel))
    }
}

/// A kernel feature that an epilogue needs.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Requirement {
    BiasType(DataType),
    BiasAxis(Axis),
    Activation(ActivationKind),
    Gate(Axis),
    Gradient(ActivationKind),
    AlphaVector(Axis),
    StoredE(DataType),
    LoadedE(DataType),
    LargestMagnitude,
    BiasGradient(Operand, DataType),
    Scale(Operand, ScaleShape),
}

impl Requirement {
    fn is_met_by(self, kernel: &EpilogueType) -> bool {
        match self {
            Requirement::BiasType(data_type) => kernel.bias_types.contains(&data_type),
            Requirement::BiasAxis(axis) => kernel.bias_axes.contains(&axis),
            Requirement::Activation(kind) => {
                kernel.has_activation(kind) && (!kernel.gradient || kind == ActivationKind::None)
            }
            Requirement::Gate(axis) => kernel.gate && axis == Axis::M,
            Requirement::Gradient(kind) => kernel.has_activation(kind) && kernel.gradient,
            Requirement::AlphaVector(axis) => kernel.alpha_axes.contains(&axis),
            Requirement::StoredE(data_type) => {
                kernel.auxiliary == Some(data_type) && !kernel.gradient
            }
            Requirement::LoadedE(data_type) => {
                kernel.auxiliary == Some(data_type) && kernel.gradient
            }
            Requirement::LargestMagnitude => kernel.largest_magnitude,
            Requirement::BiasGradient(source, data_type) => {
                kernel.bias_gradient == Some(source) && kernel.bias_types.contains(&data_type)
            }
            Requirement::Scale(Operand::A | Operand::B, shape) => {
                kernel.input_scales == Some(shape)
            }
            Requirement::Scale(Operand::C | Operand::D, _) => kernel.output_scales,
        }
    }

    /// Returns the key in logic files and tuning configs that enables the feature.
    pub fn key(self) -> Option<&'static str> {
        Some(match self {
            Requirement::Gate(_) => return None,
            Requirement::BiasType(_) => "BiasDataTypeList",
            Requirement::BiasAxis(_) => "UseBias",
            Requirement::Activation(_) => "ActivationType",
            Requirement::Gradient(_) => "Gradient",
            Requirement::AlphaVector(_) => "UseScaleAlphaVec",
            Requirement::StoredE(_) | Requirement::LoadedE(_) => "UseE",
            Requirement::LargestMagnitude => "OutputAmaxD",
            Requirement::BiasGradient(..) => "BiasSrc",
            Requirement::Scale(Operand::A | Operand::B, _) => "UseScaleAB",
            Requirement::Scale(Operand::C | Operand::D, _) => "UseScaleCD",
        })
    }
}

impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let edge = |axis| ["m", "n"][axis as usize];
        match *self {
            Requirement::BiasType(data_type) => write!(f, "a bias of {data_type}"),
            Requirement::BiasAxis(axis) => write!(f, "a bias along {}", edge(axis)),
            Requirement::Activation(ActivationKind::None) => {
                write!(f, "a store without an activation")
            }
            Requirement::Activation(kind) => write!(f, "the activation {kind}"),
            Requirement::Gate(axis) => write!(f, "a gate along {}", edge(axis)),
            Requirement::Gradient(kind) => write!(f, "the gradient by {kind}"),
            Requirement::AlphaVector(axis) => write!(f, "an alpha vector along {}", edge(axis)),
            Requirement::StoredE(data_type) => write!(f, "an output E of {data_type}"),
            Requirement::LoadedE(data_type) => write!(f, "an input E of {data_type}"),
            Requirement::LargestMagnitude => write!(f, "the largest magnitude"),
            Requirement::BiasGradient(source, to) => {
                write!(f, "a bias gradient of {to} from {source:?}")
            }
            Requirement::Scale(operand, ScaleShape::Scalar) => {
                write!(f, "a scale of {operand:?}")
            }
            Requirement::Scale(operand, _) => write!(f, "a vector of scales of {operand:?}"),
        }
    }
}

impl fmt::Display for Epilogue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Display for EpilogueParts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = self
            .needs()
            .filter(|need| *need != Requirement::Activation(ActivationKind::None));
        match Vec::from_iter(parts.map(|need| need.to_string())).join(", ") {
            list if list.is_empty() => f.write_str("no epilogue"),
            list => f.write_str(&list),
        }
    }
}
