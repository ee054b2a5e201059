//! Loads chunks of quantised weights.
//!
//! A chunk's k is a multiple of `DepthU`, which is in a scalar register, plus a part that each lane
//! keeps. The two have no bit in common, so a function of k is the sum of its values at both.

use tensile_core::Operand;
use tensile_core::arguments::Argument;

use crate::chunk::{ChunkPlan, KFunction, KTerm};
use crate::emit::{Address, KernelBuilder};
use crate::gemm::Context;
use crate::gemm::tile::Tile;
use crate::isa::{CachePolicy, Op, Reg, SourceOperand};

/// A chunk in registers.
#[derive(Clone, Copy)]
pub struct ChunkRegs {
    /// The words that its reads fill.
    pub words: Reg,
    /// The k of the K tile that it is from.
    pub k_tile: Reg,
}

impl ChunkRegs {
    pub fn new(b: &mut KernelBuilder, words: Reg) -> Self {
        let k_tile = b.scalar(1);
        ChunkRegs { words, k_tile }
    }
}

pub struct ChunkLoader<'a> {
    pub(super) plan: &'a ChunkPlan,
    /// Where each lane's chunks start in a K tile, and the bits that such a k may have.
    pub(super) lane_k: Reg,
    pub(super) lane_bits: u32,
    /// The address of the tile's first row, and the k at which its range starts.
    origin: Reg,
    first_k: SourceOperand,
    /// The k of the current K tile, and what each distinct function of it makes of `origin`.
    k_tile: Reg,
    bases: Vec<(KFunction, Reg)>,
    /// For each of the thread's chunks, the lane's offset in each read.
    offsets: Vec<Vec<Reg>>,
}

/// Returns the value of `key` in a list, and first makes it if there is none.
pub(super) fn cached<V: Copy>(
    list: &mut Vec<(KFunction, V)>,
    key: KFunction,
    make: impl FnOnce(&KFunction) -> V,
) -> V {
    if let Some((_, known)) = list.iter().find(|known| known.0 == key) {
        return *known;
    }
    let value = make(&key);
    list.push((key, value));
    value
}

/// Returns a function of each lane's k, or `None` if it has no term.
pub(super) fn in_lanes(b: &mut KernelBuilder, function: &KFunction, k: Reg) -> Option<Reg> {
    function.0.iter().fold(None, |sum, term| {
        let digit = b.make(Op::Field, (k, term.shift, term.mask.count_ones()));
        Some(b.small_multiply_add(digit, term.step, sum))
    })
}

/// Returns a function of a scalar k, or `None` if it has no term.
pub(super) fn in_scalars(b: &mut KernelBuilder, function: &KFunction, k: Reg) -> Option<Reg> {
    (function.0.iter()).fold(None, |sum, &KTerm { shift, mask, step }| {
        let value = b.make(Op::SShiftRight, (k, shift));
        // The low bits that a mask of whole blocks lacks are 0 in the k of a K tile.
        if mask.leading_zeros() > 0 {
            b.set(value, Op::SAnd, (value, mask));
        }
        if step > 1 {
            b.set(value, Op::SMul, (value, step));
        }
        sum.inspect(|&sum| b.set(value, Op::SAdd, (value, sum)));
        Some(value)
    })
}

impl<'a> ChunkLoader<'a> {
    /// Each thread loads a chunk at `k` of each of `rows`. Rows past the edge repeat the last.
    /// `origin` is the address of the tile's first row.
    pub fn new(
        b: &mut KernelBuilder,
        context: &Context,
        (tile, origin): (&Tile, Reg),
        plan: &'a ChunkPlan,
        (first_row, rows): (Reg, &[u32]),
        k: Reg,
    ) -> Self {
        let lane_bits = context.plan.solution.depth_u - 1;
        let stride = context.arguments.get(Argument::Stride(Operand::A, 1));
        let mut bases = Vec::new();
        for read in &plan.reads {
            cached(&mut bases, read.address.within(!lane_bits), |_| b.scalar(2));
        }

        let (last_row, mut along_k) = (b.make(Op::SSub, (tile.extent[0], 1)), Vec::new());
        let of_row = |&row: &u32| {
            let row = b.plus(first_row, row);
            let row = b.make(Op::Min, (last_row, row));
            let (start, mut sums) = (b.times(row, stride), Vec::new());
            Vec::from_iter(plan.reads.iter().map(|read| {
                cached(&mut sums, read.address.within(lane_bits), |own| {
                    let bytes = cached(&mut along_k, own.clone(), |own| in_lanes(b, own, k));
                    bytes.map_or(start, |bytes| b.plus(start, bytes))
                })
            }))
        };
        ChunkLoader {
            offsets: rows.iter().map(of_row).collect(),
            plan,
            lane_k: k,
            lane_bits,
            origin,
            first_k: tile.first_k,
            k_tile: b.scalar(1),
            bases,
        }
    }

    /// Points the loads at the K tile at `k`, counted from the start of the tile's range.
    pub fn seek(&self, b: &mut KernelBuilder, k: SourceOperand) {
        b.set(self.k_tile, Op::SAdd, (self.first_k, k));
        for (function, base) in &self.bases {
            let bytes = in_scalars(b, function, self.k_tile).map_or(0.into(), SourceOperand::Reg);
            b.set(base.word(0), Op::SAdd, (self.origin.word(0), bytes));
            b.set(base.word(1), Op::SAddCarry, (self.origin.word(1), 0));
        }
    }

    /// Loads the thread's `nth` chunk of the current K tile.
    pub fn load(&self, b: &mut KernelBuilder, nth: usize, chunk: ChunkRegs, cache: CachePolicy) {
        if self.plan.layout.weights > self.lane_bits + 1 {
            b.copy(chunk.k_tile, self.k_tile);
        }
        for (read, &lane) in self.plan.reads.iter().zip(&self.offsets[nth]) {
            let function = read.address.within(!self.lane_bits);
            let base = self.bases.iter().find(|known| known.0 == function);
            let address = Address {
                lane,
                base: base.map(|known| known.1),
                offset: read.offset,
            };
            let words = chunk.words.slice(read.word, read.bytes.div_ceil(4));
            b.load(words, read.bytes, address, cache);
        }
    }
}
