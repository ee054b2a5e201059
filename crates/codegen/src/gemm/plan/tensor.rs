//! Describes the tensors that the K loop reads: A, B, and their block scales or metadata.
//!
//! Floats of under 8 bits that are packed along k are moved as bytes, and scales and metadata are
//! bytes too. A sparse input has half its k. So each tensor has its own number of *elements* for a
//! length along k.

use tensile_core::{DataType, InputStorage, KernelParameters, Operand};

use super::{MacKind, common_power_of_two};
use crate::emit::{KernelBuilder, MAX_ACCESS};
use crate::isa::{Op, SourceOperand};

const BLOCK: u32 = InputStorage::BLOCK;

/// What a tensor holds of its operand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TensorRole {
    Values,
    BlockScales,
    Metadata,
}

#[derive(Clone, Copy)]
pub struct InputTensor {
    pub operand: Operand,
    /// 0 for the tensors of A, and 1 for those of B.
    pub axis: usize,
    pub role: TensorRole,
    /// The type in global memory.
    pub stored: DataType,
    /// The type in LDS and in the fragments.
    pub data_type: DataType,
    /// Whether memory has k as its first dimension.
    pub k_first: bool,
    pub is_swizzled: bool,
    /// The elements for each block of k.
    per_block: u32,
    /// The elements that a load should have.
    pub load_width: u32,
}

impl InputTensor {
    /// Returns A, B, and then the scales or the metadata that they have.
    pub(super) fn all(solution: &KernelParameters, mac: MacKind) -> Vec<Self> {
        let problem = &solution.problem;
        let inputs = [Operand::A, Operand::B].map(|operand| {
            let (axis, stored) = (operand as usize, problem.types.of(operand));
            let k_first = !problem.tile_is_fastest()[axis];
            let mut tensor = InputTensor {
                operand,
                axis,
                role: TensorRole::Values,
                stored,
                data_type: mac.input_type(solution, operand),
                k_first,
                is_swizzled: problem.storage[axis].swizzled,
                per_block: stored
                    .packed_bits()
                    .filter(|_| k_first)
                    .map_or(BLOCK, |bits| BLOCK * bits / 8)
                    >> u32::from(problem.storage[axis].sparse),
                load_width: solution.inputs[axis].load_width.max(1),
            };
            if stored.packed_bits().is_some() {
                let share = solution.macro_tile[axis] * tensor.elements(solution.depth_u)
                    / solution.threads();
                tensor.load_width = if share < MAX_ACCESS { 8 } else { MAX_ACCESS };
            }
            tensor
        });
        let scaled = inputs
            .iter()
            .filter(|input| problem.storage[input.axis].block_scales);
        let scales = scaled.map(|&input| InputTensor {
            role: TensorRole::BlockScales,
            stored: DataType::I8,
            data_type: DataType::I8,
            is_swizzled: false,
            per_block: 1,
            // A vector along the tile must not cross its edge.
            load_width: common_power_of_two(&[
                4,
                if input.k_first {
                    4
                } else {
                    solution.size_multiples[input.axis].max(1)
                },
            ]),
            ..input
        });
        let metadata = problem.sparse_input().map(|input| {
            let values = inputs[input as usize];
            let bytes =
                solution.macro_tile[values.axis] * solution.depth_u / InputStorage::METADATA_K;
            InputTensor {
                role: TensorRole::Metadata,
                stored: DataType::I8,
                data_type: DataType::I8,
                k_first: true,
                per_block: BLOCK / InputStorage::METADATA_K,
                load_width: bytes.div_ceil(solution.threads()).next_power_of_two(),
                ..values
            }
        });
        inputs.into_iter().chain(scales).chain(metadata).collect()
    }

    pub fn has_values(&self) -> bool {
        self.role == TensorRole::Values
    }

    /// Returns the bytes of a row in LDS or in the fragments, for a length along k.
    pub fn bytes(&self, k: u32) -> u32 {
        self.data_type.bytes(self.elements(k))
    }

    /// Returns the elements of a row for a length along k.
    pub fn elements(&self, k: u32) -> u32 {
        k * self.per_block / BLOCK
    }

    /// Emits [`InputTensor::elements`] for a scalar.
    pub fn emit_elements(&self, b: &mut KernelBuilder, k: SourceOperand) -> SourceOperand {
        if self.per_block == BLOCK {
            return k;
        }
        let common = common_power_of_two(&[BLOCK, self.per_block]);
        let units = b.make(Op::SShiftRight, (k, (BLOCK / common).ilog2()));
        b.scalar_product(units, self.per_block / common)
    }

    /// Whether it holds two rows in a byte. Those are widened to a byte each before they go to LDS.
    pub fn has_packed_rows(&self) -> bool {
        self.stored.packed_bits().is_some() && !self.k_first
    }

    /// Whether it is converted on its way to LDS. Input rounding works on whole registers instead.
    pub fn is_converted(&self, solution: &KernelParameters) -> bool {
        self.has_values() && self.stored != solution.problem.math_types()[self.axis]
    }
}
