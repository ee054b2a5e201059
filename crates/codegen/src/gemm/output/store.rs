//! Stores `D = alpha * accumulator + beta * C`, or partial sums to the workspace, in batches.

use tensile_core::arguments::Argument;
use tensile_core::{Accumulation, Operand};

use super::bounds::{Edges, VectorWalk};
use super::view::{OutputView, Position};
use super::{ThreadResults, Vector};
use crate::emit::{KernelBuilder, MAX_ACCESS, RegPlace};
use crate::gemm::Context;
use crate::gemm::plan::KernelPlan;
use crate::gemm::tile::Tile;
use crate::isa::{Op, Reg};
use crate::number::{Math, NumberRegs, Rounding};

/// Registers that the addresses and the bounds of C and D take.
const ADDRESS_WORDS: u32 = 12;
/// Accumulator registers in one batch, if enough registers are spare.
const SMALL_BATCH: u32 = 8;
const LARGE_BATCH: u32 = 32;

struct Addend {
    beta: NumberRegs,
    /// 0 exactly if beta is 0.
    nonzero: Reg,
    c: OutputView,
}

pub struct TileStore<'a> {
    plan: &'a KernelPlan<'a>,
    results: &'a ThreadResults,
    position: &'a Position,
    /// The tile's rows within D.
    rows: Reg,
    alpha: Option<NumberRegs>,
    addend: Option<Addend>,
    destination: OutputView,
    rounding: Rounding,
}

impl<'a> TileStore<'a> {
    pub fn new(
        b: &mut KernelBuilder,
        context: &Context<'a>,
        tile: &Tile,
        results: &'a ThreadResults,
        position: &'a Position,
    ) -> Self {
        let plan = context.plan;
        let is_final = plan.solution.distribution.accumulation() == Accumulation::Direct;
        let addend = context.beta.filter(|_| is_final).map(|beta| {
            let nonzero = plan.math.magnitude_bits(b, beta);
            let c = b.unless(Op::SCmpEq, (nonzero, 0), |b| {
                OutputView::tensor(b, context, tile, position, Operand::C)
            });
            Addend { beta, nonzero, c }
        });
        let seed = context.arguments.find(Argument::Seed).filter(|_| is_final);
        let batch = seed.map(|_| b.make(Op::Mov, tile.batch));
        let indices: Vec<Reg> = position.indices.into_iter().chain(batch).collect();
        TileStore {
            plan,
            results,
            position,
            rows: tile.extent[0],
            alpha: is_final.then_some(context.alpha),
            addend,
            destination: OutputView::output(b, context, tile, position),
            rounding: Rounding::new(b, seed, &indices),
        }
    }

    /// Stores a tile that is entirely within D.
    pub fn whole(&self, b: &mut KernelBuilder) {
        self.all(b, self.widest(), Edges::None);
    }

    /// Stores a tile that may cross an edge of D.
    pub fn at_edge(&self, b: &mut KernelBuilder) {
        let width = self.widest();
        let edges = Edges::of_any_tile(b, self.plan, self.rows, width);
        self.all(b, width, edges);
    }

    fn widest(&self) -> u32 {
        let most = if self.destination.has_contiguous_rows() {
            MAX_ACCESS / self.destination.data_type.size()
        } else {
            1
        };
        self.results.vector_width(most)
    }

    fn all(&self, b: &mut KernelBuilder, width: u32, edges: Edges) {
        // Larger batches hide more of the wait for C, in registers that the loop no longer needs.
        let plan = self.plan;
        let spare = plan.spare_registers(ADDRESS_WORDS);
        let most = match plan.saves_registers {
            true => SMALL_BATCH,
            false => (plan.accumulator_words() / 4).clamp(SMALL_BATCH, LARGE_BATCH),
        };
        let per_batch = (most.min(spare / 2) / (width * plan.math.words())).max(1);
        for batch in self.results.vectors(width).chunks(per_batch as usize) {
            self.batch(b, batch, width, edges);
        }
    }

    fn batch(&self, b: &mut KernelBuilder, batch: &[Vector], width: u32, edges: Edges) {
        let (math, data_type) = (self.plan.math, self.destination.data_type);
        let hints = self.plan.solution.non_temporal_output;
        let [load_policy, store_policy] = hints.map(|bits| b.cache_policy(bits));
        let walk = |tensor| VectorWalk {
            results: self.results,
            position: self.position,
            tensor,
            vectors: batch,
            edges,
        };
        let values: Vec<Reg> = batch
            .iter()
            .map(|vector| self.results.to_contiguous(b, math, vector, self.alpha))
            .collect();

        if let Some(addend) = &self.addend {
            let (beta, nonzero, c) = (addend.beta, addend.nonzero, &addend.c);
            b.unless(Op::SCmpEq, (nonzero, 0), |b| {
                let loaded = walk(c).load(b, load_policy);
                for (&scaled, &elements) in values.iter().zip(&loaded) {
                    for i in 0..width {
                        let place =
                            RegPlace::within(elements, data_type.bytes(i), data_type.size());
                        let c = Math::decode(b, place, data_type);
                        math.multiply_add(b, math.number(scaled, i), beta, c);
                    }
                }
            });
        }
        let encode = |(vector, &scaled): (&Vector, &Reg)| {
            let [row, column] = self.results.offsets(vector);
            let rounding = self.rounding.skip_columns(column).skip(row);
            Math::encode(b, scaled, data_type, rounding)
        };
        let data: Vec<Reg> = batch.iter().zip(&values).map(encode).collect();
        walk(&self.destination).store(b, &data, store_policy);
    }
}
