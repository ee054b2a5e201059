//! Computes amax, the largest absolute value in D.
//!
//! Absolute values of floats are ordered like their bits, with NaN above all. An integer maximum
//! therefore finds amax, whatever the order in which waves arrive.

use crate::emit::{Address, KernelBuilder};
use crate::gemm::output::block::StoreBlock;
use crate::isa::{Op, Reg, RegFile};

/// The number of lanes that can read each other's registers on every processor.
const SHUFFLE_LANES: u32 = 32;

pub struct Amax {
    pointer: Reg,
    /// Each lane's maximum so far, as bits.
    bits: Reg,
}

impl Amax {
    pub fn new(b: &mut KernelBuilder, pointer: Reg) -> Self {
        let bits = b.make(Op::Mov, 0);
        Amax { pointer, bits }
    }

    /// Updates the maximum with a block's in-bounds values.
    pub fn update(&self, b: &mut KernelBuilder, block: &StoreBlock) {
        let [rows, columns] = block.results.axes.each_ref().map(|axis| &axis.offsets);
        let mut rows_left = block.position.rows_left(b, 0);
        for (value, [row, column]) in block.elements() {
            if row == 0 && column > 0 {
                rows_left = block.position.rows_left(b, columns[column]);
            }
            let magnitude = b.make(Op::And, (u32::MAX >> 1, value));
            let counted = b.select(Op::CmpLtSigned, (rows[row], rows_left), magnitude, 0);
            b.set(self.bits, Op::Max, (self.bits, counted));
        }
    }

    /// Reduces the maximum across the wave, and merges it into memory atomically.
    pub fn store(&self, b: &mut KernelBuilder) {
        let is_wanted = b.pointer_bits(self.pointer);
        b.unless(Op::SCmpEq, (is_wanted, 0), |b| {
            let lane = b.make(Op::And, (b.wave_size - 1, b.entry.thread));
            let own = b.times(lane, 4);
            for bit in 0..SHUFFLE_LANES.ilog2() {
                let other = b.make(Op::Xor, (4 << bit, own));
                let theirs = b.make(Op::ReadOtherLane, (other, self.bits));
                b.set(self.bits, Op::Max, (self.bits, theirs));
            }
            let address = b.in_file(RegFile::Vector, self.pointer);
            let rank = b.make(Op::And, (SHUFFLE_LANES - 1, lane));
            b.keep_lanes(Op::CmpLt, (rank, 1));
            self.merge(b, Address::wide(address));
            b.enable_all_lanes();
        });
    }

    /// Raises the value in memory with compare-and-swap. PCIe has no atomic maximum, so that
    /// instruction could lose its result in host memory.
    fn merge(&self, b: &mut KernelBuilder, address: Address) {
        let data = b.vector(2);
        let [new, expected] = [0, 1].map(|word| data.word(word));
        b.copy(new, self.bits);
        b.clear(expected);
        let (top, found) = (b.here(), b.vector(1));
        b.atomic(Op::CompareSwap32, Some(found), address, data);
        // A lane is done once it has swapped, or has found a value no less than its own.
        b.keep_lanes(Op::CmpNe, (found, expected));
        b.copy(expected, found);
        b.keep_lanes(Op::CmpLt, (expected, new));
        let any = b.mask();
        b.or_masks(any, b.vcc(), b.vcc());
        b.run(Op::BranchIf, top);
    }
}
