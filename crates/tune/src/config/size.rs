//! Describes one problem of a group: its extents, and the layout of its tensors.

use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};
use tensile_core::{Operand, ProblemType};

/// The operands in the order in which a GEMM's leading dimensions follow its extents.
pub(super) const LEADING: [Operand; 4] = [Operand::D, Operand::C, Operand::A, Operand::B];

/// One problem to tune for.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Size {
    /// The extent of each index: for a batched GEMM, m, n, the batch count and k.
    pub extents: Vec<u64>,
    /// The stride of each dimension of A, B, C and D, in elements.
    pub strides: [Vec<u64>; 4],
    /// For each padded axis of A and of B, the positions that are in memory and not padding.
    pub in_memory: [Vec<Range<u64>>; 2],
}

/// Returns the index of each dimension of a tensor.
pub fn indices(problem: &ProblemType, operand: Operand) -> Vec<usize> {
    Vec::from_iter(problem.indices(operand).into_iter().map(usize::from))
}

impl Size {
    /// Returns a size whose strides are `given` by operand and dimension, or else dense.
    pub(super) fn new(
        problem: &ProblemType,
        extents: Vec<u64>,
        given: impl Fn(Operand, usize) -> Option<u64>,
    ) -> Self {
        let strides = Operand::ALL.map(|operand| {
            let storage = problem.storage.get(operand as usize).copied();
            let (storage, element) = (storage.unwrap_or_default(), problem.types.of(operand));
            let mut reach = 1u64;
            let stride = |(dimension, index): (usize, usize)| {
                let stride = given(operand, dimension).unwrap_or(reach);
                let is_k = index >= problem.output_rank.into();
                let length = storage.stored_length(element, dimension, is_k, extents[index]);
                reach = reach.max(stride.saturating_mul(length));
                stride
            };
            let dimensions = indices(problem, operand).into_iter().enumerate();
            dimensions.map(stride).collect()
        });
        Size {
            extents,
            strides,
            in_memory: Default::default(),
        }
    }

    /// Returns a size with no gaps between the elements.
    pub fn dense(problem: &ProblemType, extents: Vec<u64>) -> Self {
        Size::new(problem, extents, |_, _| None)
    }

    /// Returns its number of multiplications. A complex one counts once.
    pub fn volume(&self) -> f64 {
        self.extents.iter().map(|&extent| extent as f64).product()
    }

    /// Returns the leading dimensions of D, C, A and B.
    pub fn leading_dimensions(&self) -> [u64; 4] {
        LEADING.map(|operand| *self.strides[operand as usize].get(1).unwrap_or(&1))
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{:?}", self.extents))
    }
}
