//! Maps a work-group's position in the grid to its tile, its batch index and its split of k.

use tensile_core::Operand;
use tensile_core::arguments::Argument;

use super::Context;
use crate::emit::KernelBuilder;
use crate::isa::{Op, Reg, SourceOperand};

/// The byte offset of the grid's width in threads, within the dispatch packet.
const PACKET_GRID_WIDTH: u32 = 12;

pub struct Tile {
    /// The tile's index along m and n.
    pub index: [Reg; 2],
    pub batch: Reg,
    /// The index of the work-group's split, with fixed split-K.
    pub split: SourceOperand,
    /// The start of the range of k that those splits divide. `k_size` is its length.
    pub first_k: SourceOperand,
    pub k_size: Reg,
    /// The tile's first row and column.
    pub origin: [SourceOperand; 2],
    /// The number of its rows and columns that lie within D.
    pub extent: [Reg; 2],
}

/// Emits `body` for the work-group's tile, or in a loop over its tiles.
pub fn for_each(
    b: &mut KernelBuilder,
    context: &Context,
    body: impl FnOnce(&mut KernelBuilder, &Tile),
) {
    let solution = context.plan.solution;
    let [x, y, batch] = b.entry.group;
    if !solution.persistent {
        let tile = Tile::at(b, context, [x, y, batch]);
        return body(b, &tile);
    }
    let [across, down] = context.tile_counts();
    let stride = match b.entry.dispatch_packet {
        Some(packet) => {
            let threads = b.load_scalars(1, packet, PACKET_GRID_WIDTH);
            b.divide_by_constant(threads, context.plan.threads).0
        }
        None => context.arguments.get(Argument::GridWidth),
    };
    let rows = b.scalar_product(down, solution.distribution.fixed_splits());
    let count = b.scalar_product(across, rows);
    let serial = x;

    let top = b.here();
    let (y, x) = b.divide_scalars(serial, across);
    let tile = Tile::at(b, context, [x, y, batch]);
    body(b, &tile);
    // The next tile overwrites what slower waves may still read.
    b.barrier();
    b.set(serial, Op::SAdd, (serial, stride));
    b.branch_if(Op::SCmpLt, (serial, count), top);
}

impl Tile {
    /// Returns the number of tiles in the whole batch.
    pub fn count(b: &mut KernelBuilder, context: &Context) -> SourceOperand {
        let [across, down] = context.tile_counts();
        let per_entry = b.scalar_product(across, down);
        match context.plan.solution.problem.output_rank {
            2 => per_entry,
            _ => b.scalar_product(per_entry, context.arguments.get(Argument::Size(2))),
        }
    }

    /// Returns the tile that has this serial number within the whole batch.
    pub fn numbered(b: &mut KernelBuilder, context: &Context, serial: Reg) -> Tile {
        let [across, down] = context.tile_counts();
        let (y, x) = b.divide_scalars(serial, across);
        let batch = b.make(Op::SMov, 0);
        b.unless(Op::SCmpLt, (y, down), |b| {
            let (quotient, remainder) = b.divide_scalars(y, down);
            b.copy(batch, quotient);
            b.copy(y, remainder);
        });
        Tile::at(b, context, [x, y, batch])
    }

    fn at(b: &mut KernelBuilder, context: &Context, [x, y, batch]: [Reg; 3]) -> Tile {
        let solution = context.plan.solution;
        let (y, split) = b.divide_by_constant(y, solution.distribution.fixed_splits());
        let mut index = [x, y];
        let band = solution.work_group_mapping.unsigned_abs();
        let given = context.arguments.find(Argument::TileMapping);
        if let Some(shift) = context.arguments.find(Argument::BandShift) {
            index = walk_bands(b, index, context.tile_counts(), BandWidth::Shift(shift));
        } else if band > 1 || given.is_some() {
            let rotation = usize::from(solution.work_group_mapping < 0);
            let mut counts = context.tile_counts();
            counts.rotate_left(rotation);
            index.rotate_left(rotation);
            let width = given.map_or(BandWidth::Fixed(band), BandWidth::Given);
            index = walk_bands(b, index, counts, width);
            index.rotate_left(rotation);
        }
        let origin = [0, 1].map(|axis| b.scalar_product(index[axis], solution.macro_tile[axis]));
        let extent = [0, 1].map(|axis| {
            let left = b.make(Op::SSub, (context.sizes[axis], origin[axis]));
            b.make(Op::SMin, (left, solution.macro_tile[axis]))
        });
        Tile {
            index,
            batch,
            first_k: 0.into(),
            k_size: context.k_size,
            split,
            origin,
            extent,
        }
    }

    /// Returns the address of this tile's batch entry of block scales or metadata.
    pub fn bytes(
        &self,
        b: &mut KernelBuilder,
        context: &Context,
        pointer: Argument,
        stride: Argument,
    ) -> Reg {
        let (arguments, matrix) = (&context.arguments, b.scalar(2));
        let pointer = arguments.get(pointer);
        match arguments.find(stride) {
            Some(stride) => b.advance_pointer(matrix, pointer, self.batch.into(), stride.into(), 1),
            None => b.copy(matrix, pointer),
        }
        matrix
    }

    /// Returns the address of the tile's batch entry of a tensor. Pointer arrays take a load.
    pub fn matrix(
        &self,
        b: &mut KernelBuilder,
        context: &Context,
        tensor: Operand,
        element_size: u32,
    ) -> Reg {
        let arguments = &context.arguments;
        let pointer = arguments.get(Argument::Pointer(tensor));
        let matrix = b.scalar(2);
        let batch = self.batch.into();
        let in_array = |b: &mut KernelBuilder| {
            b.advance_pointer(matrix, pointer, batch, 1.into(), 8);
            let entry = b.load_scalars(2, matrix, 0);
            let offset = arguments.get(Argument::Offset(tensor));
            b.offset_pointer(matrix, entry, offset, element_size);
        };
        let strided = |b: &mut KernelBuilder| match arguments.find(Argument::Stride(tensor, 2)) {
            Some(stride) => b.advance_pointer(matrix, pointer, batch, stride.into(), element_size),
            None => b.copy(matrix, pointer),
        };
        match arguments.find(Argument::PointerArrays) {
            Some(has_arrays) => b.either(Op::SCmpEq, (has_arrays, 0), strided, in_array),
            None if arguments.find(Argument::Offset(tensor)).is_some() => in_array(b),
            None => strided(b),
        }
        matrix
    }
}

/// The tiles across a band: a constant, or a power of two or any number that the launch gives.
#[derive(Clone, Copy)]
enum BandWidth {
    Fixed(u32),
    Shift(Reg),
    Given(Reg),
}

impl BandWidth {
    /// Returns the quotient and the remainder.
    fn divide(self, b: &mut KernelBuilder, number: Reg) -> (Reg, SourceOperand) {
        match self {
            BandWidth::Fixed(width) => b.divide_by_constant(number, width),
            BandWidth::Given(width) => {
                let (quotient, remainder) = b.divide_scalars(number, width);
                (quotient, remainder.into())
            }
            BandWidth::Shift(shift) => {
                let quotient = b.make(Op::SShiftRight, (number, shift));
                let whole = b.make(Op::SShiftLeft, (quotient, shift));
                (quotient, b.make(Op::SSub, (number, whole)).into())
            }
        }
    }
}

/// Applies `WorkGroupMapping`: renumbers tiles so that work-groups which start together lie in a
/// band `band` tiles wide, and share their inputs in the cache. The last band may be narrower.
fn walk_bands(
    b: &mut KernelBuilder,
    [x, y]: [Reg; 2],
    [length, breadth]: [Reg; 2],
    band: BandWidth,
) -> [Reg; 2] {
    let (_, line) = band.divide(b, y);
    let band_start = b.make(Op::SSub, (y, line));
    let before = b.scalar_product(line, length);
    let serial = b.make(Op::SAdd, (before, x));
    let left = b.make(Op::SSub, (breadth, band_start));
    let index = [b.scalar(1), b.scalar(1)];
    let assign = |b: &mut KernelBuilder, along: Reg, across: SourceOperand| {
        b.set(index[0], Op::SMov, along);
        b.set(index[1], Op::SAdd, (band_start, across));
    };
    let whole = |b: &mut KernelBuilder| {
        let (along, across) = band.divide(b, serial);
        assign(b, along, across);
    };
    let last = |b: &mut KernelBuilder| {
        let (along, across) = b.divide_scalars(serial, left);
        assign(b, along, across.into());
    };
    let width: SourceOperand = match band {
        BandWidth::Fixed(width) => width.into(),
        BandWidth::Shift(shift) => b.make(Op::SShiftLeft, (1, shift)).into(),
        BandWidth::Given(width) => {
            b.set(left, Op::SMin, (left, width));
            last(b);
            return index;
        }
    };
    b.either(Op::SCmpGe, (left, width), whole, last);
    index
}
