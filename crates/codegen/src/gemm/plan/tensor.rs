//! Describes the tensors that the K loop reads: A, B, and the block scales of each.
//!
//! Floats of under 8 bits that are packed along k are moved as bytes, and scales are bytes too. So
//! each tensor has its own number of *elements* for a length along k.

use tensile_core::{DataType, InputStorage, KernelParameters, Operand};

use super::{MacKind, common_power_of_two};
use crate::emit::{KernelBuilder, MAX_ACCESS};
use crate::isa::{Op, SourceOperand};

const BLOCK: u32 = InputStorage::BLOCK;

#[derive(Clone, Copy)]
pub struct InputTensor {
    /// A or B, also for its scales.
    pub operand: Operand,
    /// 0 for A and its scales, and 1 for B and its scales.
    pub axis: usize,
    pub is_scale: bool,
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
    /// Returns A, B, and then the scales that they have.
    pub(super) fn all(solution: &KernelParameters, mac: MacKind) -> Vec<Self> {
        let problem = &solution.problem;
        let inputs = [Operand::A, Operand::B].map(|operand| {
            let (axis, stored) = (operand as usize, problem.types.of(operand));
            let k_first = !problem.tile_is_fastest()[axis];
            let mut tensor = InputTensor {
                operand,
                axis,
                is_scale: false,
                stored,
                data_type: mac.input_type(solution, operand),
                k_first,
                is_swizzled: problem.storage[axis].swizzled,
                per_block: stored
                    .packed_bits()
                    .filter(|_| k_first)
                    .map_or(BLOCK, |bits| BLOCK * bits / 8),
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
            is_scale: true,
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
        inputs.into_iter().chain(scales).collect()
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
        let blocks = b.make(Op::SShiftRight, (k, BLOCK.ilog2()));
        b.scalar_product(blocks, self.per_block)
    }

    /// Whether it holds two rows in a byte. Those are widened to a byte each before they go to LDS.
    pub fn has_packed_rows(&self) -> bool {
        self.stored.packed_bits().is_some() && !self.k_first
    }

    /// Whether it is converted on its way to LDS. Input rounding works on whole registers instead.
    pub fn is_converted(&self, solution: &KernelParameters) -> bool {
        !self.is_scale && self.stored != solution.problem.math_types()[self.axis]
    }
}
