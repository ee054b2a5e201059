//! The problems of a model's layers: those with quantised weights, and those with experts.

use super::{Operation, Problem, Role, Shape};
use crate::error::require;
use crate::weights::row_bytes;
use crate::{Batching, DataType, ElementTypes, Error, Operand, WeightFormat};

/// Kernels count the bytes of a row of weights in 32 bits.
const MAX_QUANTISED_K: u64 = 1 << 30;

impl Problem {
    /// Makes a GEMM a mixture of `count` experts, each with an A of its own, `stride` after the last.
    ///
    /// They share B, C and D, in which expert `e` has the columns from `ends[e - 1]`, or 0, up to
    /// `ends[e]`. The kernel reads those ends from [`Extra::ExpertEnds`](crate::Extra::ExpertEnds),
    /// and clamps them to n. Later columns are left as they are. A bias with a batch stride is one
    /// for each expert. The plan needs no workspace, and has one launch for any routing.
    pub fn experts(self, count: u64, stride: u64) -> Self {
        let mut problem = self.strided_batch(count, [stride, 0, 0, 0]);
        problem.shape.routed = true;
        problem
    }
}

impl Shape {
    pub fn weight_format(&self) -> Option<WeightFormat> {
        self.kind.types.a.weight_format()
    }

    pub(super) fn check_weights(&self) -> Result<(), Error> {
        let ElementTypes {
            a,
            b,
            output,
            compute,
            ..
        } = self.kind.types;
        let formats = [a, b, output, compute].map(DataType::weight_format);
        let Some(format) = formats.into_iter().flatten().next() else {
            return Ok(());
        };
        require!(
            Layout,
            formats[1..] == [None; 3]
                && self.kind.operation == Operation::gemm([true, false], [false; 2]),
            "{format} weights must be the A of a GEMM that transposes A and not B, so that their blocks run along k"
        );
        let k = self.volume(Role::Sum);
        row_bytes(format, k)?;
        require!(
            TooLarge,
            k <= MAX_QUANTISED_K,
            "k is {k}, and quantised weights allow 2^30"
        );
        let alignment = format.alignment().into();
        for dimension in self.strided_dimensions(Operand::A).skip(1) {
            require!(
                Alignment,
                k == 0 || dimension.size <= 1 || dimension.stride.is_multiple_of(alignment),
                "the strides of {format} weights count bytes, and must be multiples of {alignment}, but one is {}",
                dimension.stride
            );
        }
        require!(
            Epilogue,
            !self.reduces(Operand::A),
            "no bias gradient is summed from quantised weights"
        );
        Ok(())
    }

    pub(super) fn check_experts(&self) -> Result<(), Error> {
        if !self.routed {
            return Ok(());
        }
        let is_gemm = self.kind.operation.is_gemm() && self.kind.operation.index_count() == 4;
        let is_shared = |strides: &[u64; super::MAX_RANK]| strides[2] == 0;
        require!(
            Layout,
            is_gemm
                && self.kind.batching == Batching::Strided
                && self.strides[1..].iter().all(is_shared)
                && self.auxiliary_strides()[1] == 0,
            "experts need a strided GEMM, in which only A and the bias have a batch stride"
        );
        require!(
            Layout,
            self.sparse_input().is_none(),
            "experts cannot be sparse"
        );
        require!(
            Epilogue,
            self.epilogue.bias_gradient.is_none(),
            "experts have no bias gradient"
        );
        Ok(())
    }
}
