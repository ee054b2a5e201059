//! Inputs that are no plain matrices: sparse, with block scales, in strips, or of floats under 8 bits.

use super::{ExtraLayout, MAX_RANK, Problem, Role, Shape};
use crate::error::require;
use crate::{Batching, DataType, Error, InputStorage, Operand};

const INPUTS: [Operand; 2] = [Operand::A, Operand::B];
const BLOCK: u64 = InputStorage::BLOCK as u64;
const METADATA_K: u64 = InputStorage::METADATA_K as u64;

impl Problem {
    /// Says how A and B of a GEMM are stored, and makes their strides dense, so call it first.
    ///
    /// Block scales are passed as [`Extra::BlockScalesA`](crate::Extra::BlockScalesA) and `B`. They
    /// are dense, with the input's order of dimensions. A batch that shares the input shares them.
    /// The same holds for a sparse input's [`Extra::Metadata`](crate::Extra::Metadata), but its first
    /// dimension is k.
    pub fn input_storage(mut self, storage: [InputStorage; 2]) -> Self {
        self.shape.kind.storage = storage;
        let dense = Problem::dense(self.shape.kind, self.sizes()).shape.strides;
        self.shape.strides[..2].copy_from_slice(&dense[..2]);
        self
    }
}

impl Shape {
    /// Whether an input is sparse, has block scales, is swizzled, or has floats of under 8 bits.
    #[inline]
    pub fn is_special(&self, input: Operand) -> bool {
        let storage = self.kind.storage.get(input as usize);
        storage.is_some_and(|&x| x != InputStorage::default())
            || self.kind.types.of(input).packed_bits().is_some()
    }

    #[inline]
    pub fn has_special_inputs(&self) -> bool {
        INPUTS.into_iter().any(|input| self.is_special(input))
    }

    /// Returns the elements that a run of `size` along an index takes in a tensor.
    #[inline]
    pub fn stored_length(&self, operand: Operand, index: usize, size: u64) -> u64 {
        match self.is_special(operand) || self.weight_format().is_some() {
            true => self.special_length(operand, index, size),
            false => size,
        }
    }

    /// Returns the elements that a run of `size` along an index takes in such an input.
    pub(super) fn special_length(&self, input: Operand, index: usize, size: u64) -> u64 {
        let mut indices = self.kind.operation.indices(input).iter();
        let dimension = indices.position(|&x| usize::from(x) == index);
        let storage = self.kind.storage.get(input as usize).zip(dimension);
        storage.map_or(size, |(storage, dimension)| {
            let is_k = self.kind.operation.is(index, Role::Sum);
            storage.stored_length(self.kind.types.of(input), dimension, is_k, size)
        })
    }

    /// Returns the stride of each dimension of an input's block scales, and then their count.
    pub fn block_scale_strides(&self, input: Operand) -> [u64; 4] {
        let (mut strides, mut step) = ([0; 4], 1u64);
        for (dimension, stride) in self.dimensions(input).zip(&mut strides[..3]) {
            let is = |role| self.kind.operation.is(dimension.index, role);
            if !is(Role::Batch) || dimension.stride != 0 {
                let per_scale = if is(Role::Sum) { BLOCK } else { 1 };
                *stride = step;
                step = step.saturating_mul(dimension.size / per_scale);
            }
        }
        strides[3] = step;
        strides
    }

    pub(super) fn block_scales(&self, input: Operand) -> Option<ExtraLayout> {
        (self.kind.storage[input as usize].block_scales).then(|| ExtraLayout {
            element: DataType::I8,
            strides: [0; MAX_RANK],
            span: self.block_scale_strides(input)[3],
        })
    }

    pub fn sparse_input(&self) -> Option<Operand> {
        INPUTS
            .into_iter()
            .find(|&x| self.kind.storage[x as usize].sparse)
    }

    /// Returns the stride of each dimension of the metadata, and then its bytes.
    pub fn metadata_strides(&self) -> [u64; 4] {
        let input = self.sparse_input().unwrap_or(Operand::A);
        let row = self.volume(Role::Sum) / METADATA_K;
        let matrix = row.saturating_mul(self.output_sizes()[input as usize]);
        let batch = self.dimensions(input).nth(2).filter(|x| x.stride != 0);
        let entries = batch.map_or(1, |x| x.size);
        [
            1,
            row,
            batch.map_or(0, |_| matrix),
            matrix.saturating_mul(entries),
        ]
    }

    pub(super) fn metadata(&self) -> Option<ExtraLayout> {
        self.sparse_input().map(|_| ExtraLayout {
            element: DataType::I8,
            strides: [0; MAX_RANK],
            span: self.metadata_strides()[3],
        })
    }

    pub(super) fn check_storage(&self) -> Result<(), Error> {
        let (kind, k) = (&self.kind, self.volume(Role::Sum));
        if let Some(input) = self.sparse_input() {
            require!(
                Layout,
                kind.storage == InputStorage::sparse(input),
                "{input:?} is sparse, so the other input must be dense, and neither can be scaled or swizzled"
            );
            require!(
                Shape,
                k.is_multiple_of(METADATA_K),
                "k is {k}, but must be a multiple of {METADATA_K} for a sparse input"
            );
            require!(
                TooLarge,
                self.metadata_strides()[1].saturating_mul(self.output_sizes()[input as usize])
                    <= u32::MAX.into(),
                "a matrix of {input:?} has 4 GiB of metadata or more; split the problem"
            );
        }
        for input in INPUTS.into_iter().filter(|&x| self.is_special(x)) {
            let storage = kind.storage[input as usize];
            require!(
                Layout,
                kind.operation.is_gemm()
                    && kind.batching == Batching::Strided
                    && !self.reduces(input),
                "{input:?} is sparse, packed, scaled or swizzled, so it needs a strided GEMM, and has no bias gradient"
            );
            let first = self.dimensions(input).next().unwrap_or_default();
            let is_packed = kind.types.of(input).packed_bits().is_some();
            require!(
                Shape,
                !is_packed && !storage.block_scales || k.is_multiple_of(BLOCK),
                "k is {k}, but must be a multiple of {BLOCK} for block scales or floats of under 8 bits"
            );
            require!(
                Layout,
                !storage.swizzled || kind.operation.is(first.index, Role::Sum),
                "{input:?} is swizzled, so its first dimension must be k: transpose A, and not B"
            );
            let length = self.special_length(input, first.index, first.size);
            let leading = self.strides[input as usize][1];
            require!(
                Layout,
                leading >= length,
                "the leading dimension of {input:?} is {leading}, but a column takes {length}"
            );
            require!(
                TooLarge,
                !storage.block_scales || self.block_scale_strides(input)[2] <= u32::MAX.into(),
                "a matrix of {input:?} has 2^32 block scales or more; split the problem"
            );
        }
        Ok(())
    }
}
