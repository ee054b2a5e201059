//! Lists a problem's epilogue tensors, and computes their memory layouts.

use std::fmt;

use tensile_core::{Axis, ScaleShape};

use super::{Indices, MAX_RANK, Role, Shape};
use crate::{DataType, Operand};

/// An epilogue tensor: one that an [`Epilogue`](crate::Epilogue) reads or writes besides A, B, C,
/// D.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Extra {
    /// The scale of A: one number, or one for each row of D.
    ScaleA,
    /// The scale of B: one number, or one for each column of D.
    ScaleB,
    /// The scale of C.
    ScaleC,
    /// The scale of D.
    ScaleD,
    /// The alpha vector.
    AlphaVector,
    /// The bias.
    Bias,
    /// E, which a forward pass writes and a gradient reads.
    Auxiliary,
    /// The output amax: one number of the compute type.
    LargestMagnitude,
    /// The output bias gradient.
    BiasGradient,
    /// The block scales of A. See [`Problem::input_storage`](crate::Problem::input_storage).
    BlockScalesA,
    /// The block scales of B.
    BlockScalesB,
    /// For [`Problem::experts`](crate::Problem::experts): the end of each one's columns, as an i32.
    ExpertEnds,
    /// The metadata of the sparse input. See [`InputStorage::sparse`](crate::InputStorage#structfield.sparse).
    Metadata,
}

pub(crate) const EXTRAS: usize = Extra::ALL.len();

impl Extra {
    /// All epilogue tensors.
    pub const ALL: &[Extra] = &[
        Extra::ScaleA,
        Extra::ScaleB,
        Extra::ScaleC,
        Extra::ScaleD,
        Extra::AlphaVector,
        Extra::Bias,
        Extra::Auxiliary,
        Extra::LargestMagnitude,
        Extra::BiasGradient,
        Extra::BlockScalesA,
        Extra::BlockScalesB,
        Extra::ExpertEnds,
        Extra::Metadata,
    ];
}

impl fmt::Display for Extra {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Extra::ScaleA => "the scale of A",
            Extra::ScaleB => "the scale of B",
            Extra::ScaleC => "the scale of C",
            Extra::ScaleD => "the scale of D",
            Extra::AlphaVector => "the alpha vector",
            Extra::Bias => "the bias",
            Extra::Auxiliary => "E",
            Extra::LargestMagnitude => "the largest magnitude",
            Extra::BiasGradient => "the bias gradient",
            Extra::Metadata => "the sparse input's metadata",
            Extra::BlockScalesA => "the matrix of A's block scales",
            Extra::BlockScalesB => "the matrix of B's block scales",
            Extra::ExpertEnds => "the experts' ends",
        })
    }
}

/// The memory layout of an epilogue tensor.
#[derive(Clone, Copy)]
pub(crate) struct ExtraLayout {
    pub element: DataType,
    /// The stride along each index of D, or 0 where the tensor is broadcast.
    pub strides: [u64; MAX_RANK],
    /// The elements from the first to the last, inclusive. It saturates on overflow.
    pub span: u64,
}

impl ExtraLayout {
    pub fn bytes(self) -> u64 {
        self.span.saturating_mul(self.element.size().into())
    }
}

impl Shape {
    /// Returns m, n and the batch count.
    pub fn output_sizes(&self) -> [u64; 3] {
        [Role::FreeA, Role::FreeB, Role::Batch].map(|role| self.volume(role))
    }

    /// Returns an epilogue tensor's layout, or `None` if the epilogue does not use it.
    pub fn extra(&self, extra: Extra) -> Option<ExtraLayout> {
        let (epilogue, compute) = (&self.epilogue, self.kind.types.compute);
        let operation = &self.kind.operation;
        let vector = |axis, batch| {
            let strides = self.dense_along(self.indices_along(axis), 1, [0; MAX_RANK]);
            self.dense_along(operation.with(Role::Batch), batch, strides)
        };
        let scale = |operand: Operand, axis| match epilogue.scales[operand as usize]? {
            ScaleShape::Scalar => Some((compute, [0; MAX_RANK])),
            _ => Some((compute, vector(axis, 0))),
        };
        let (element, strides) = match extra {
            Extra::Metadata => return self.metadata(),
            Extra::BlockScalesA => return self.block_scales(Operand::A),
            Extra::BlockScalesB => return self.block_scales(Operand::B),
            Extra::ScaleA => scale(Operand::A, Axis::M)?,
            Extra::ScaleB => scale(Operand::B, Axis::N)?,
            Extra::ScaleC => scale(Operand::C, Axis::M)?,
            Extra::ScaleD => scale(Operand::D, Axis::M)?,
            Extra::AlphaVector => (compute, vector(epilogue.alpha_vector?, 0)),
            Extra::Bias => {
                let (element, axis) = epilogue.bias?;
                (element, vector(axis, epilogue.bias_stride))
            }
            Extra::Auxiliary => match (epilogue.auxiliary?, epilogue.auxiliary_strides) {
                (element, Some([leading, batch])) => (element, [1, leading, batch, 0, 0, 0, 0, 0]),
                (element, None) if self.routed => {
                    (element, [1, self.sizes[0].max(1), 0, 0, 0, 0, 0, 0])
                }
                (element, None) => (
                    element,
                    self.dense_along(operation.of_output(), 1, [0; MAX_RANK]),
                ),
            },
            Extra::LargestMagnitude => epilogue
                .largest_magnitude
                .then_some((compute, [0; MAX_RANK]))?,
            Extra::ExpertEnds => self
                .routed
                .then_some((DataType::I32, [0, 0, 1, 0, 0, 0, 0, 0]))?,
            Extra::BiasGradient => {
                let (source, element) = epilogue.bias_gradient?;
                let axis = [Axis::M, Axis::N][usize::from(source == Operand::B)];
                let length = self.volume_of(self.indices_along(axis));
                (element, vector(axis, length.max(1)))
            }
        };
        let mut along = operation.of_output().map(|x| (strides[x], self.sizes[x]));
        let span = along.try_fold(1u64, |span, (stride, size)| match stride {
            0 => Some(span),
            _ => Some(span.saturating_add(stride.saturating_mul(size.checked_sub(1)?))),
        });
        Some(ExtraLayout {
            element,
            strides,
            span: span.unwrap_or(0),
        })
    }

    /// Gives these indices dense strides, of which the first is `step`.
    fn dense_along(
        &self,
        indices: Indices,
        mut step: u64,
        mut strides: [u64; MAX_RANK],
    ) -> [u64; MAX_RANK] {
        for index in indices {
            strides[index] = step;
            step = step.saturating_mul(self.sizes[index].max(1));
        }
        strides
    }
}
