//! Holds the staging registers, in which a thread's global loads arrive.

use tensile_core::InputRounding;

use crate::emit::{KernelBuilder, RegPlace};
use crate::gemm::plan::{InputPlan, KernelPlan, TileCoord};
use crate::gemm::weights::ChunkRegs;
use crate::isa::Reg;
use crate::number::{narrow_inputs, split_xf32, widen_f4};

pub struct Staging<'a> {
    pub input: &'a InputPlan,
    /// One range for each load.
    pub vectors: Vec<Reg>,
    /// For quantised weights, the same ranges as chunks.
    pub chunks: Vec<ChunkRegs>,
    rounding: Option<InputRounding>,
    splits_xf32: bool,
}

impl<'a> Staging<'a> {
    pub fn new(b: &mut KernelBuilder, plan: &'a KernelPlan, input: usize) -> Self {
        let input = &plan.inputs[input];
        let words = input.load_words();
        let vectors = Vec::from_iter(input.loads.vectors.iter().map(|_| b.vector(words)));
        let chunks = vectors.iter().filter(|_| input.chunk.is_some());
        Staging {
            input,
            chunks: chunks.map(|&words| ChunkRegs::new(b, words)).collect(),
            vectors,
            rounding: plan.mac.input_rounding(plan.solution),
            splits_xf32: plan.mac.splits_xf32(),
        }
    }

    /// Returns the elements of one load, relative to the thread's first, with their places. A
    /// quantised weight has no place of its own, and gets the load's start.
    pub fn elements(&self, vector: usize) -> impl Iterator<Item = (TileCoord, RegPlace)> {
        let (k_first, stored, loads) = (
            self.input.k_first || self.input.loads.is_transposed,
            self.input.stored,
            &self.input.loads,
        );
        let (TileCoord { row, k }, reg) = (loads.vectors[vector], self.vectors[vector]);
        let has_places = u32::from(self.chunks.is_empty());
        (0..loads.width).map(move |i| {
            let element = if k_first {
                TileCoord { row, k: k + i }
            } else {
                TileCoord { row: row + i, k }
            };
            (
                element,
                RegPlace::within(reg, stored.bytes(i * has_places), stored.size()),
            )
        })
    }

    /// Rounds, splits or widens one register of a load, if need be. Call this once after each load.
    pub fn round(&self, b: &mut KernelBuilder, vector: usize, word: u32) {
        let registers = self.vectors[vector];
        if self.input.has_packed_rows() && word == 0 {
            widen_f4(b, registers);
        }
        self.rounding
            .inspect(|&rounding| narrow_inputs(b, registers.word(word), rounding));
        if self.splits_xf32 {
            split_xf32(b, registers.word(word));
        }
    }
}
