//! Loads whole K tiles straight to LDS.
//!
//! A wave's lanes land one after another there, so the swizzle of LDS is applied to the global
//! addresses instead: each lane loads the vector that belongs in its place.

use super::Loader;
use crate::emit::{KernelBuilder, MAX_ACCESS};
use crate::gemm::plan::LdsTile;
use crate::isa::{Op, Reg};

pub struct LdsCopier {
    /// The place of the wave's first lane, relative to the tile's start in the first buffer.
    base: Reg,
    /// For each load, the lanes' global offsets, and the bytes from `base` to its place in LDS.
    loads: Vec<(Reg, u32)>,
}

impl LdsCopier {
    pub fn new(b: &mut KernelBuilder, tile: &LdsTile, loader: &Loader) -> Self {
        let vectors = &loader.input.loads.vectors;
        let starts = tile.swizzled_starts(b, [loader.row, loader.k], vectors);
        let load = |(start, &vector)| (loader.offset_of(b, start), tile.plain_offset(vector));
        let loads = starts.into_iter().zip(vectors).map(load).collect();
        let base = b.make(Op::ReadFirstLane, b.entry.thread);
        b.set(base, Op::SShiftLeft, (base, MAX_ACCESS.ilog2()));
        LdsCopier { base, loads }
    }

    /// Issues one load. A K tile's loads must come in order, with no other input's between them.
    pub fn copy(&self, b: &mut KernelBuilder, loader: &Loader, vector: usize) {
        let (offset, place) = self.loads[vector];
        if vector == 0 {
            b.aim_at_lds(self.base, place);
        }
        b.load_to_lds(loader.in_k_tile(offset), loader.cache);
        // Setting the next place now saves the wait state that must follow that.
        if let Some(&(_, next)) = self.loads.get(vector + 1) {
            b.aim_at_lds(self.base, next);
        }
    }

    /// Moves the loads to the other LDS buffer.
    pub fn advance(&self, b: &mut KernelBuilder, bytes: Reg) {
        b.set(self.base, Op::SAdd, (self.base, bytes));
    }
}
