//! Stores and reduces a block's partial sums. Each slot of the workspace holds a tile of them,
//! or in hipBLASLt's ABI a dense matrix.

use tensile_core::Operand;
use tensile_core::arguments::Argument;

use super::block::StoreBlock;
use super::steps::{FIXED_WORDS, WORDS_PER_VALUE};
use super::view::Matrix;
use crate::emit::{Address, KernelBuilder, MAX_ACCESS};
use crate::gemm::Context;
use crate::gemm::plan::common_power_of_two;
use crate::gemm::schedule::SplitRole;
use crate::isa::{CachePolicy, Op, Reg};
use crate::number::Rounding;

/// Registers for loading slots. If a block is small, several slots are in flight at once.
const IN_FLIGHT_WORDS: u32 = 16;

/// Stores a block's partial sums in hipBLASLt's workspace, which the launch passes as D.
pub fn store_densely(
    b: &mut KernelBuilder,
    context: &Context,
    role: &SplitRole,
    block: &StoreBlock,
) {
    let workspace = context.arguments.get(Argument::Pointer(Operand::D));
    // The compute type has the accumulators' size, and storing in it converts nothing.
    let unconverted = block.plan.result_math.data_type();
    let matrix = Matrix::dense(b, context, workspace, role.slot.into(), unconverted);
    let policy = CachePolicy::default();
    block.store(b, &matrix, block.values, Rounding::Nearest, policy);
}

pub struct WorkspaceSlots<'a> {
    block: &'a StoreBlock<'a>,
    role: &'a SplitRole,
    workspace: Reg,
    /// The row and column of the thread's first result in the tile.
    first: [Reg; 2],
    /// The store's step, if the threads' blocks fill a slot exactly. Only this kernel reads the
    /// slot, so it then has them step by step, and within a step in vectors that neighbouring
    /// threads access together.
    step: Option<Reg>,
}

impl<'a> WorkspaceSlots<'a> {
    pub fn new(
        context: &Context,
        role: &'a SplitRole,
        block: &'a StoreBlock,
        first: [Reg; 2],
        (step, steps): (Reg, u32),
    ) -> Self {
        let (plan, [rows, columns]) = (block.plan, block.plan.solution.macro_tile);
        let fills = block.results.all_threads
            && steps * plan.threads * block.values.words() == rows * columns * plan.math.words();
        WorkspaceSlots {
            step: fills.then_some(step),
            block,
            role,
            workspace: context.arguments.get(Argument::Workspace),
            first,
        }
    }

    /// Stores the block's partial sums in the work-group's slot.
    pub fn store_partials(&self, b: &mut KernelBuilder) {
        let address = self.mask_and_address(b);
        self.each(self.block.values, address, |data, address| {
            b.store(data, 4 * data.words(), address, CachePolicy::default())
        });
        b.enable_all_lanes();
    }

    /// Adds the tile's slots to the block, which starts as zero. The order is fixed, so the result
    /// is the same in every run.
    pub fn reduce_partials(&self, b: &mut KernelBuilder) {
        let (plan, values) = (self.block.plan, self.block.values);
        let of_small_block = if plan.saves_registers {
            1
        } else {
            IN_FLIGHT_WORDS / values.words()
        };
        // The block and the epilogue's vectors keep their registers. Default kernels stay short.
        let by_registers = plan.spare_registers(FIXED_WORDS) / values.words();
        let of_spare =
            by_registers.saturating_sub(WORDS_PER_VALUE - 1) * u32::from(!plan.solution.adaptive);
        let together = of_small_block.max(of_spare).clamp(1, 4);
        let address = self.mask_and_address(b);
        let left = b.make(Op::SMov, self.role.slots);
        let (top, loaded) = (b.here(), b.label());
        let partials: Vec<Reg> = (0..together).map(|_| b.vector(values.words())).collect();
        // Registers beyond the last slot stay zero.
        partials[1..].iter().for_each(|&partial| b.clear(partial));
        for &partial in &partials {
            self.each(partial, address, |dst, address| {
                b.load(dst, 4 * dst.words(), address, CachePolicy::default())
            });
            b.add_wide(address, address, self.slot_bytes());
            b.set(left, Op::SSub, (left, 1));
            b.branch_if(Op::SCmpEq, (left, 0), loaded);
        }
        b.place(loaded);
        partials
            .iter()
            .for_each(|&partial| plan.math.add(b, values, values, partial));
        b.branch_if(Op::SCmpNe, (left, 0), top);
        b.enable_all_lanes();
    }

    fn element_size(&self) -> u32 {
        self.block.plan.math.data_type().size()
    }

    fn vector_words(&self) -> u32 {
        common_power_of_two(&[self.block.values.words(), MAX_ACCESS / 4])
    }

    fn slot_bytes(&self) -> u32 {
        let [rows, columns] = self.block.plan.solution.macro_tile;
        rows * columns * self.element_size()
    }

    /// Returns the block's address in the first slot, and disables lanes whose block is outside D.
    fn mask_and_address(&self, b: &mut KernelBuilder) -> Reg {
        let slot = b.scalar(2);
        let (number, bytes) = (self.role.slot.into(), self.slot_bytes().into());
        b.advance_pointer(slot, self.workspace, number, bytes, 1);
        let address = match self.step {
            Some(step) => {
                let step_bytes = 4 * self.block.values.words() * self.block.plan.threads;
                b.advance_pointer(slot, slot, step.into(), step_bytes.into(), 1);
                b.make(Op::Mad64, (b.entry.thread, 4 * self.vector_words(), slot))
            }
            None => {
                let [row, column] =
                    [0, 1].map(|axis| b.plus(self.first[axis], self.block.offsets[axis]));
                let rows = self.block.plan.solution.macro_tile[0];
                let element = b.small_multiply_add(column, rows, Some(row));
                b.make(Op::Mad64, (element, self.element_size(), slot))
            }
        };
        let rows_left = self.block.position.rows_left(b, 0);
        b.keep_lanes(Op::CmpLtSigned, (0, rows_left));
        address
    }

    /// Visits each vector of registers that are laid out like the block's, with its address.
    fn each(&self, values: Reg, first: Reg, mut visit: impl FnMut(Reg, Address)) {
        if self.step.is_some() {
            let words = self.vector_words();
            for word in (0..values.words()).step_by(words as usize) {
                visit(
                    values.slice(word, words),
                    Address::wide(first).plus(4 * word * self.block.plan.threads),
                );
            }
            return;
        }
        let (rows, size) = (self.block.plan.solution.macro_tile[0], self.element_size());
        for vector in self.block.vectors(size) {
            let [row, column] = self.block.results.offsets(&vector);
            let address = Address::wide(first).plus((column * rows + row) * size);
            visit(self.block.part(values, &vector), address);
        }
    }
}
