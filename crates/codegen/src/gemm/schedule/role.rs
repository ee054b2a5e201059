//! Assigns a work-group its role in a split-K or Stream-K launch.
//!
//! A work-group computes a whole tile, or stores the partial sums of a range of k in the workspace,
//! or does the fix-up: it reduces the partial sums of some of a tile's store steps, and stores them
//! to D.

use tensile_core::WorkDistribution;
use tensile_core::arguments::Argument;

use super::xcd;
use crate::emit::KernelBuilder;
use crate::gemm::Context;
use crate::gemm::tile::Tile;
use crate::isa::{Op, Reg};

/// The registers that control how the store handles partial sums.
pub struct SplitRole {
    /// Not 0 if the accumulators go to the workspace as partial sums.
    pub stores_partials: Reg,
    /// The workspace slot to write, or the first to read.
    pub slot: Reg,
    /// The number of slots to read. It is 0 except in the fix-up.
    pub slots: Reg,
    /// The work-group's first step of the store loop, and the distance to its next.
    pub first_step: Reg,
    pub step_stride: Reg,
}

/// A Stream-K work-group's iterations that are already assigned, and that are left for later tiles.
#[derive(Clone, Copy)]
pub struct StreamKProgress {
    done: Reg,
    pub left: Reg,
}

impl StreamKProgress {
    pub fn new(b: &mut KernelBuilder) -> Self {
        let [done, left] = [(); 2].map(|_| b.make(Op::SMov, 0));
        StreamKProgress { done, left }
    }
}

/// The registers that each role fills in. Their initial values describe a whole tile.
struct Assignment<'a> {
    context: &'a Context<'a>,
    whole_tiles: Reg,
    tile_iters: Reg,
    group_iters: Reg,
    serial: Reg,
    first_k: Reg,
    length: Reg,
    role: SplitRole,
}

pub fn assign(
    b: &mut KernelBuilder,
    context: &Context,
    group: Reg,
    progress: Option<StreamKProgress>,
) -> (Tile, SplitRole) {
    use Argument::{DataParallelTiles, FixupGroups, TileIterations, WorkGroups};
    let get = |argument| context.arguments.get(argument);
    let [serial, first_k, stores_partials, slot, slots, first_step] =
        [(); 6].map(|_| b.make(Op::SMov, 0));
    let it = Assignment {
        context,
        whole_tiles: get(DataParallelTiles),
        tile_iters: get(TileIterations),
        group_iters: get(Argument::IterationsPerGroup),
        serial,
        first_k,
        length: b.make(Op::SMov, context.k_size),
        role: SplitRole {
            stores_partials,
            slot,
            slots,
            first_step,
            step_stride: b.make(Op::SMov, 1),
        },
    };
    let whole = |b: &mut KernelBuilder| {
        let number = xcd::renumber(b, context.plan.solution.xcd_mapping, group, it.whole_tiles);
        b.copy(serial, number);
    };
    let split = |b: &mut KernelBuilder| {
        let [number, count] =
            [group, get(WorkGroups)].map(|x| b.make(Op::SSub, (x, it.whole_tiles)));
        let number = xcd::renumber(b, context.plan.solution.xcd_mapping, number, count);
        it.take_split(b, number, progress);
    };
    b.either(
        Op::SCmpEq,
        (get(FixupGroups), 0),
        |b| b.either(Op::SCmpLt, (group, it.whole_tiles), whole, split),
        |b| it.fix_up(b, group, get(FixupGroups)),
    );
    let tile = Tile {
        first_k: first_k.into(),
        k_size: it.length,
        ..Tile::numbered(b, context, serial)
    };
    (tile, it.role)
}

impl Assignment<'_> {
    /// A Stream-K work-group may go on into the next tile, so each tile has room for one more slot.
    fn set_slot(&self, b: &mut KernelBuilder, group: Reg, tile: Reg) {
        match self.context.plan.solution.distribution {
            WorkDistribution::StreamK => b.set(self.role.slot, Op::SAdd, (group, tile)),
            _ => b.copy(self.role.slot, group),
        }
    }

    fn take_split(&self, b: &mut KernelBuilder, number: Reg, progress: Option<StreamKProgress>) {
        let position = b.make(Op::SMul, (number, self.group_iters));
        progress.inspect(|progress| b.set(position, Op::SAdd, (position, progress.done)));
        let (tile, first_iter) = b.divide_scalars(position, self.tile_iters);
        b.set(self.serial, Op::SAdd, (self.whole_tiles, tile));
        self.set_slot(b, number, tile);
        b.set(self.role.stores_partials, Op::SMov, 1);

        let iters = match progress {
            Some(progress) => self.advance(b, progress, first_iter),
            None => self.group_iters,
        };
        let depth_u = self.context.plan.solution.depth_u;
        let k = self.context.k_size;
        b.set(self.first_k, Op::SMul, (first_iter, depth_u));
        b.set(self.first_k, Op::SMin, (self.first_k, k));
        let most = b.make(Op::SMul, (iters, depth_u));
        let rest = b.make(Op::SSub, (k, self.first_k));
        b.set(self.length, Op::SMin, (most, rest));
    }

    /// Takes the work-group's iterations that fall in this tile. None are left after the last tile.
    fn advance(
        &self,
        b: &mut KernelBuilder,
        StreamKProgress { done, left }: StreamKProgress,
        first_iter: Reg,
    ) -> Reg {
        b.set(left, Op::SSub, (self.group_iters, done));
        let iters = b.make(Op::SSub, (self.tile_iters, first_iter));
        b.set(iters, Op::SMin, (iters, left));
        b.set(done, Op::SAdd, (done, iters));
        b.set(left, Op::SSub, (left, iters));

        let next = b.make(Op::SAdd, (self.serial, 1));
        let count = Tile::count(b, self.context);
        b.run(Op::SCmpEq, (next, count));
        b.set(left, Op::SSelect, (0, left));
        iters
    }

    fn fix_up(&self, b: &mut KernelBuilder, group: Reg, slices: Reg) {
        let (tile, slice) = b.divide_scalars(group, slices);
        b.set(self.serial, Op::SAdd, (self.whole_tiles, tile));
        b.set(self.length, Op::SMov, 0);
        b.copy(self.role.first_step, slice);
        b.copy(self.role.step_stride, slices);

        let first_iter = b.make(Op::SMul, (tile, self.tile_iters));
        let (first_group, before) = b.divide_scalars(first_iter, self.group_iters);
        self.set_slot(b, first_group, tile);
        let last_iter = b.make(Op::SAdd, (before, self.tile_iters));
        b.set(last_iter, Op::SSub, (last_iter, 1));
        let (further_groups, _) = b.divide_scalars(last_iter, self.group_iters);
        b.set(self.role.slots, Op::SAdd, (further_groups, 1));
    }
}
