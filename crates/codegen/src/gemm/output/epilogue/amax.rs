//! Computes amax, the largest absolute value in D.
//!
//! Absolute values of floats are ordered like their bits, with NaN above all. An integer maximum
//! therefore finds amax, whatever the order in which waves arrive.
//!
//! hipBLASLt does not clear amax first. There the maximum gathers in the synchronizer, beside a
//! count of the arrivals, and the last to arrive moves it to its place and clears both. Only
//! atomics touch the two words, so no cache can hold a stale copy.

use tensile_core::arguments::Argument;

use crate::emit::{Address, Kernargs, KernelBuilder, SHUFFLE_LANES};
use crate::gemm::Context;
use crate::gemm::output::block::StoreBlock;
use crate::gemm::tile::Tile;
use crate::isa::{CachePolicy, Op, Reg, RegFile, SourceOperand};

/// Where amax goes.
pub struct AmaxPlace {
    pointer: Reg,
    /// hipBLASLt's synchronizer, and the number of lanes that arrive at it.
    gathering: Option<(Reg, SourceOperand)>,
}

impl AmaxPlace {
    pub fn new(b: &mut KernelBuilder, context: &Context, own: &Kernargs, pointer: Reg) -> Self {
        let gathering = own.find(Argument::Synchronizer).map(|words| {
            let (tiles, each) = (
                Tile::count(b, context),
                context.plan.threads / SHUFFLE_LANES,
            );
            (words, b.scalar_product(tiles, each))
        });
        AmaxPlace { pointer, gathering }
    }
}

pub struct Amax {
    place: AmaxPlace,
    /// Each lane's maximum so far, as bits.
    bits: Reg,
}

impl Amax {
    pub fn new(b: &mut KernelBuilder, place: AmaxPlace) -> Self {
        let bits = b.make(Op::Mov, 0);
        Amax { place, bits }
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
        let AmaxPlace { pointer, gathering } = self.place;
        let is_wanted = b.pointer_bits(pointer);
        b.unless(Op::SCmpEq, (is_wanted, 0), |b| {
            b.reduce_lanes(self.bits, SHUFFLE_LANES, |b, own, theirs| {
                b.set(own, Op::Max, (own, theirs))
            });
            let address = b.in_file(RegFile::Vector, gathering.map_or(pointer, |x| x.0));
            let rank = b.make(Op::And, (SHUFFLE_LANES - 1, b.entry.thread));
            b.keep_lanes(Op::CmpLt, (rank, 1));
            self.merge(b, Address::wide(address));
            b.enable_all_lanes();
            if let Some((_, arrivals)) = gathering {
                b.keep_lanes(Op::CmpLt, (rank, 1));
                self.arrive(b, Address::wide(address), arrivals);
                b.enable_all_lanes();
            }
        });
    }

    /// Counts the lane, whose merge has ended. The last one stores amax, and clears the two words.
    fn arrive(&self, b: &mut KernelBuilder, maximum: Address, arrivals: SourceOperand) {
        let add = |b: &mut KernelBuilder, address, addend| {
            let before = b.vector(1);
            b.atomic(Op::AtomicAdd, Some(before), address, addend);
            before
        };
        let (count, one, zero) = (maximum.plus(4), b.make(Op::Mov, 1), b.make(Op::Mov, 0));
        let before = add(b, count, one);
        let arrived = b.plus(before, 1);
        b.keep_lanes(Op::CmpLe, (arrivals, arrived));
        let largest = add(b, maximum, zero);
        for (address, value) in [(maximum, largest), (count, arrived)] {
            let negated = b.make(Op::Sub, (0, value));
            b.atomic(Op::AtomicAdd, None, address, negated);
        }
        let place = Address::wide(b.in_file(RegFile::Vector, self.place.pointer));
        b.store(largest, 4, place, CachePolicy::default());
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
        b.branch_if_any(top);
    }
}
