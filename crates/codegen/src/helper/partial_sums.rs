//! Adds the partial sums of split-K, for which the workspace has one dense copy of D after another.

use tensile_core::DataType;

use crate::emit::{Address, KernelBuilder, RegPlace};
use crate::isa::{CachePolicy, Op, Reg};
use crate::number::Math;

/// Registers for loading partial sums from the workspace.
const PARTIAL_WORDS: u32 = 32;
/// The number of splits to unroll for if the kernel's name does not give it.
const USUAL_SPLITS: u32 = 4;

pub struct PartialSums {
    /// The type of the workspace.
    pub accumulator: DataType,
    pub math: Math,
    /// Elements of each thread.
    pub width: u32,
    /// The extent and the stride of a copy's last dimension.
    pub matrices: [Reg; 2],
    /// The number of splits, which is counted down.
    pub splits: Reg,
    pub expected: Option<u32>,
}

impl PartialSums {
    /// Adds them in order, so that the result is the same in every run. `first` returns the address
    /// of the thread's elements in the first copy.
    pub fn sum(&self, b: &mut KernelBuilder, first: impl FnOnce(&mut KernelBuilder) -> Reg) -> Reg {
        let (math, [count, stride], left) = (self.math, self.matrices, self.splits);
        let (split_bytes, size) = (b.make(Op::SMov64, 0), self.accumulator.size());
        b.advance_pointer(split_bytes, split_bytes, count.into(), stride.into(), size);
        let address = first(b);
        let sums = b.vector(self.width * math.words());
        b.clear(sums);

        let bytes = self.accumulator.bytes(self.width);
        let together =
            (self.expected.unwrap_or(USUAL_SPLITS)).clamp(1, PARTIAL_WORDS / sums.words());
        let blocks = Vec::from_iter((0..together).map(|_| b.vector(bytes.div_ceil(4))));
        let (top, loaded) = (b.here(), b.label());
        // Several splits are in flight at once. Registers beyond the last split stay zero.
        blocks.iter().for_each(|&block| b.clear(block));
        for &block in &blocks {
            b.load(block, bytes, Address::wide(address), CachePolicy::default());
            b.add_wide(address, address, split_bytes);
            b.set(left, Op::SSub, (left, 1));
            b.branch_if(Op::SCmpEq, (left, 0), loaded);
        }
        b.place(loaded);
        for &block in &blocks {
            let decode =
                |i| Math::decode(b, RegPlace::within(block, i * size, size), self.accumulator);
            for (i, part) in (0..).zip(Vec::from_iter((0..self.width).map(decode))) {
                let pairs = math.number(sums, i).parts().zip(part.parts());
                pairs.for_each(|(sum, part)| math.add(b, sum, sum, part));
            }
        }
        b.branch_if(Op::SCmpNe, (left, 0), top);
        sums
    }
}
