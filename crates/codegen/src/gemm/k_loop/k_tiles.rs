//! Chooses the K tiles that a work-group multiplies, and their order.
//!
//! The last K tile is *guarded* if it is short, or if its vectors could overhang the end of a
//! tensor. It is multiplied first, padded with zeros, so that the loop sees only whole K tiles and
//! needs no tail. With split-K, the whole K tiles go to the splits round-robin. Each split starts
//! at a staggered position among its own, and wraps around.

use tensile_core::Stagger;
use tensile_core::arguments::Argument;

use crate::emit::KernelBuilder;
use crate::gemm::Context;
use crate::gemm::tile::Tile;
use crate::isa::{Op, Reg, SourceOperand};

pub struct KTiles {
    /// The number of this work-group's K tiles, the guarded one included.
    pub count: Reg,
    /// Elements in the guarded K tile, or 0 if there is none or another split has it. `None` if the
    /// solution's size constraints guarantee that there is none.
    pub guarded_length: Option<Reg>,
    /// The k at which the whole K tiles end, and the guarded one starts.
    pub end: SourceOperand,
    /// The k at which the next whole K tile starts.
    pub cursor: Reg,
    first: SourceOperand,
    stride: u32,
}

impl KTiles {
    pub fn new(b: &mut KernelBuilder, context: &Context, tile: &Tile) -> KTiles {
        let solution = context.plan.solution;
        let (depth_u, k) = (solution.depth_u, tile.k_size);
        let splits = solution.distribution.fixed_splits();
        let overhang = overhang(b, context, tile);
        let guarded =
            overhang.is_some() || !solution.size_multiples[2].max(1).is_multiple_of(depth_u);

        // With an overhang, the last element counts as the start of a short K tile.
        let unguarded = overhang.map_or(k, |overhang| {
            let last = b.make(Op::SMin, (overhang, k));
            b.set(last, Op::SMin, (last, 1));
            b.make(Op::SSub, (k, last))
        });
        let (whole, _) = b.divide_by_constant(unguarded, depth_u);
        let end = b.scalar_product(whole, depth_u);
        let (rounds, extra) = b.divide_by_constant(whole, splits);
        b.run(Op::SCmpLt, (tile.split, extra));
        let count = b.make(Op::SAddCarry, (rounds, 0));

        let first = b.scalar_product(tile.split, depth_u);
        let start = solution.stagger.map_or(0.into(), |stagger| {
            staggered(b, context, tile, stagger, count)
        });
        let skipped = b.scalar_product(start, depth_u * splits);
        let cursor = b.make(Op::SAdd, (first, skipped));

        let guarded_length = guarded.then(|| {
            let length = b.make(Op::SSub, (k, end));
            if splits > 1 {
                b.run(Op::SCmpEq, (tile.split, extra));
                b.set(length, Op::SSelect, (length, 0));
            }
            b.run(Op::SCmpNe, (length, 0));
            b.set(count, Op::SAddCarry, (count, 0));
            length
        });
        KTiles {
            count,
            guarded_length,
            end,
            cursor,
            first,
            stride: depth_u * splits,
        }
    }

    /// Returns the elements in the K tile that is multiplied last, or `None` if it is always whole.
    pub fn last_length(&self, b: &mut KernelBuilder, depth_u: u32) -> Option<Reg> {
        let length = self.guarded_length?;
        b.run(Op::SCmpEq, (self.count, 1));
        let only = b.make(Op::SSelect, (length, 0));
        b.run(Op::SCmpEq, (only, 0));
        Some(b.make(Op::SSelect, (depth_u, only)))
    }

    /// Advances the cursor, wrapping around from the last K tile to the first.
    pub fn advance(&self, b: &mut KernelBuilder) {
        let left = b.make(Op::SSub, (self.end, self.cursor));
        b.set(self.cursor, Op::SAdd, (self.cursor, self.stride));
        b.run(Op::SCmpLt, (self.stride, left));
        b.set(self.cursor, Op::SSelect, (self.cursor, self.first));
    }
}

/// Returns a register that is not 0 if the tile's edge cuts a vector, which then runs into the next
/// column.
fn overhang(b: &mut KernelBuilder, context: &Context, tile: &Tile) -> Option<Reg> {
    let plan = context.plan;
    let mut any = None;
    for input in &plan.inputs {
        let (multiple, width) = (
            plan.solution.size_multiples[input.axis].max(1),
            input.loads.width,
        );
        if !input.k_first && !multiple.is_multiple_of(width) {
            let cut = b.make(Op::SAnd, (tile.extent[input.axis], width - 1));
            any = Some(any.map_or(cut, |any: Reg| b.make(Op::SOr, (any, cut))));
        }
    }
    any
}

/// Returns which of its `count` whole K tiles the work-group loads first (`StaggerU`).
fn staggered(
    b: &mut KernelBuilder,
    context: &Context,
    tile: &Tile,
    stagger: Stagger,
    count: Reg,
) -> SourceOperand {
    let number = match stagger.mapping {
        axis @ (0 | 1) => tile.index[axis as usize],
        2 => tile.batch,
        3 => [1, 0].into_iter().fold(tile.batch, |outer, axis| {
            let tiles = context.arguments.get(Argument::Tiles(axis));
            let before = b.make(Op::SMul, (outer, tiles));
            b.make(Op::SAdd, (before, tile.index[usize::from(axis)]))
        }),
        _ => return 0.into(),
    };
    let mask = context.arguments.get(Argument::StaggerMask);
    let start = b.make(Op::SAnd, (number, mask));
    if stagger.shift > 0 {
        b.set(start, Op::SShiftLeft, (start, stagger.shift));
    }
    b.run(Op::SCmpLt, (start, count));
    b.set(start, Op::SSelect, (start, 0));
    start.into()
}
