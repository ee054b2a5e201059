//! Decides where to cut a problem that exceeds the limits of one launch.

use tensile_core::Accumulation;
use tensile_model::Estimate;

use crate::problem::{Indices, Role, Shape};
use crate::solution::hipblaslt;
use crate::solution::tiles::{grid_indices, tiles};
use crate::{Extra, Operand, Solution};

/// Kernels take sizes as 32 bits, and add a tile to them in signed arithmetic.
const MAX_SIZE: u64 = (1 << 31) - (1 << 17);
/// HIP's limit on work-groups along y and z.
const MAX_GROUPS_YZ: u64 = 65_535;
/// Helper kernels index the output in 32 bits, up to the end of their last work-group.
const MAX_HELPER_OUTPUTS: u64 = (1 << 32) - 1024;
/// No tile has a longer edge. Pieces that are cut before a solution is chosen are multiples of it.
const MAX_TILE_EDGE: u64 = 1024;
/// Every solution accepts a leading dimension of fewer bytes than this.
const MAX_SAFE_LEADING_BYTES: u64 = (1 << 32) / MAX_TILE_EDGE;

/// Cuts one index into pieces of `length`, and a shorter last one.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cut {
    pub index: usize,
    pub length: u64,
}

impl Cut {
    /// Cuts an index into pieces of at most `units * unit`, if it is longer. The pieces are about
    /// equal, so that the last one is not too small for the solution.
    fn to(shape: &Shape, index: usize, units: u64, unit: u64) -> Option<Cut> {
        let total = shape.sizes[index].div_ceil(unit);
        let pieces = total.div_ceil(units.max(1));
        (pieces > 1).then(|| Cut {
            index,
            length: total.div_ceil(pieces) * unit,
        })
    }

    /// As [`Cut::to`], into pieces of at most `length` that any tile divides.
    fn to_tiles(shape: &Shape, index: usize, length: u64) -> Option<Cut> {
        Cut::to(shape, index, length / MAX_TILE_EDGE, MAX_TILE_EDGE)
    }

    /// As [`Cut::to`], for indices that a kernel packs into one. It cuts the longest that it can.
    fn of_group(shape: &Shape, group: Indices, units: u64, unit: u64) -> Option<Cut> {
        let volume = shape.volume_of(group);
        if volume <= units.max(1).saturating_mul(unit) {
            return None;
        }
        let long = group.filter(|&index| shape.sizes[index] > 1);
        let index = long.max_by_key(|&x| (shape.kind.operation.is_plain(x), shape.sizes[x]))?;
        match volume / shape.sizes[index] {
            1 => Cut::to(shape, index, units, unit),
            others => Cut::to(shape, index, units * unit / others, 1),
        }
    }
}

/// Returns a cut that every solution needs, because a size or stride overflows its argument.
pub(super) fn for_arguments(shape: &Shape) -> Option<Cut> {
    let used = shape.used_operands();
    let mut dimensions = used.flat_map(|operand| shape.strided_dimensions(operand));
    let cut = dimensions.find_map(|dimension| match u32::try_from(dimension.stride) {
        Ok(_) => Cut::to_tiles(shape, dimension.index, MAX_SIZE),
        Err(_) => Cut::to(shape, dimension.index, 1, 1),
    });
    cut.or_else(|| Cut::of_group(shape, shape.kind.operation.with(Role::Sum), MAX_SIZE, 1))
        .or_else(|| for_extra(shape, Extra::Bias))
        .or_else(|| for_extra(shape, Extra::Auxiliary))
}

/// Cuts into single steps along a dimension whose epilogue stride overflows its argument.
fn for_extra(shape: &Shape, extra: Extra) -> Option<Cut> {
    let strides = shape.extra(extra)?.strides;
    let huge = |&index: &usize| strides[index] > u32::MAX.into();
    let indices = 0..shape.kind.operation.indices(Operand::D).len();
    (indices.filter(huge)).find_map(|index| Cut::to(shape, index, 1, 1))
}

/// Returns a cut that this solution needs, because its grids would be too large.
pub(super) fn for_solution(shape: &Shape, solution: &Solution) -> Option<Cut> {
    let mapping = solution.size_mapping();
    let indices = grid_indices(shape, mapping);
    let along = |edge: usize, tiles: u64| {
        Cut::of_group(shape, indices[edge], tiles, mapping.macro_tile[edge].into())
    };
    let batches = |most: u64| Cut::of_group(shape, indices[2], most, 1);
    let threads = u64::from(mapping.work_group.iter().product::<u32>());
    let splits = u64::from(mapping.global_split_u);
    let [tile_m, tile_n, _] = mapping.macro_tile.map(u64::from);
    let [tiles_m, tiles_n] = tiles(shape, mapping);

    // The grid's width counts work-items. A band's tiles are divided by a 31-bit magic number.
    let band = match mapping.adaptive {
        true => Estimate::MAX_BAND,
        false => mapping.work_group_mapping.unsigned_abs().max(1),
    };
    let band = u64::from(band);
    let width = (u64::from(u32::MAX) / threads).min((1 << 31) / (band * band));
    let too_long = |edge: usize| Cut::of_group(shape, indices[edge], MAX_SIZE, 1);
    if mapping.hipblaslt.is_some() {
        // The grid has one dimension or three, and a conversion kernel counts D in 32 bits.
        let by_outputs = MAX_HELPER_OUTPUTS / (tile_m * tile_n * 16);
        let most = (hipblaslt::MAX_GROUPS.min(u64::from(u32::MAX) / threads) / splits)
            .min(if splits > 1 { by_outputs } else { u64::MAX });
        return (along(0, width.min(most)))
            .or_else(|| along(1, (MAX_GROUPS_YZ / splits).min(most / tiles_m)))
            .or_else(|| batches(MAX_GROUPS_YZ.min(most / (tiles_m * tiles_n))))
            .or_else(|| too_long(0).or(too_long(1)));
    }
    if mapping.native_abi {
        // The grid has one dimension, which covers all tiles.
        let most = u64::from(u32::MAX) / threads.max(4);
        if shape.routed {
            // Only m can be cut, so the planner refuses the other cut.
            let fits = tiles_n <= width.min(most) && tiles_n.saturating_mul(tile_n) <= MAX_SIZE;
            let columns = (!fits).then_some(Cut {
                index: 1,
                length: 1,
            });
            return columns.or_else(|| along(0, width.min(most / tiles_n)).or(too_long(0)));
        }
        return (along(0, width.min(most)))
            .or_else(|| along(1, width.min(most / tiles_m)))
            .or_else(|| batches(most / (tiles_m * tiles_n)))
            .or_else(|| too_long(0).or(too_long(1)));
    }
    let grid = match mapping.persistent_kernel {
        0 => along(0, width).or_else(|| along(1, MAX_GROUPS_YZ / splits)),
        _ => along(0, width / splits)
            .or_else(|| along(1, u64::from(u32::MAX) / threads / splits / tiles_m)),
    };
    let grid = grid.or_else(|| batches(MAX_GROUPS_YZ));
    let grid = grid.or_else(|| too_long(0).or(too_long(1)));
    if grid.is_some() || splits == 1 && mapping.global_accumulation == Accumulation::Direct {
        return grid;
    }

    // The workspace's tile must lie within 32 bits of bytes, as the predicates ensure for D's.
    let accumulator = u64::from(solution.problem_type().accumulator().size());
    let matrix = shape.elements(Operand::D) / shape.volume_of(indices[2]);
    along(0, MAX_HELPER_OUTPUTS / (accumulator * tile_m * tile_n))
        .or_else(|| along(1, MAX_HELPER_OUTPUTS / (tiles_m * tile_m * tile_n)))
        .or_else(|| batches(MAX_HELPER_OUTPUTS / matrix))
}

/// Returns the fallbacks for huge leading dimensions, when every solution refuses the problem. For
/// each, that is a cut into single columns, or else a cut along the one column.
pub(super) fn for_leading_dimensions(shape: &Shape) -> Vec<Cut> {
    let used = shape.used_operands();
    let huge = used.filter(|&operand| has_huge_leading_dimension(shape, operand));
    let matrices = huge.map(|operand| (operand, shape.element_size(operand)));
    // E has D's sizes.
    let auxiliary = huge_auxiliary(shape).map(|element_size| (Operand::D, element_size));
    let cuts = matrices.chain(auxiliary).filter_map(|(operand, bytes)| {
        let mut dimensions = shape.strided_dimensions(operand);
        let (rows, columns) = (dimensions.next()?, dimensions.next()?);
        let safe_rows = MAX_SAFE_LEADING_BYTES / bytes - MAX_TILE_EDGE;
        Cut::to(shape, columns.index, 1, 1).or_else(|| Cut::to_tiles(shape, rows.index, safe_rows))
    });
    let mut cuts = Vec::from_iter(cuts);
    cuts.sort_by_key(|cut| (cut.index, cut.length));
    cuts.dedup_by_key(|cut| cut.index);
    cuts
}

/// Shrinks any huge leading dimension that no address depends on, or returns `None` if there is
/// none. It stays at least the row count, since kernels treat what lies beyond as out of bounds.
pub(super) fn shrink_unused_strides(shape: &Shape) -> Option<Shape> {
    let mut shrunk = *shape;
    let is_huge = |&operand: &Operand| has_huge_leading_dimension(shape, operand);
    for operand in Operand::ALL.into_iter().filter(is_huge) {
        let mut dimensions = shape.dimensions(operand);
        let (rows, columns) = (dimensions.next()?, dimensions.next()?);
        let length = shape.stored_length(operand, rows.index, rows.size);
        let leading = &mut shrunk.strides[operand as usize][1];
        if !shape.uses(operand) {
            *leading = 1;
        } else if columns.size == 1 {
            *leading = length.saturating_mul(rows.stride).min(columns.stride);
        }
    }
    let [leading, batch] = shape.auxiliary_strides();
    if huge_auxiliary(shape).is_some() && shape.sizes[1] == 1 {
        shrunk.epilogue.auxiliary_strides = Some([leading.min(shape.sizes[0]), batch]);
    }
    (shrunk.strides != shape.strides || shrunk.auxiliary_strides()[0] != leading).then_some(shrunk)
}

/// Returns E's element size if its leading dimension is huge.
fn huge_auxiliary(shape: &Shape) -> Option<u64> {
    let size = shape.epilogue.auxiliary?.size().into();
    (shape.auxiliary_strides()[0].saturating_mul(size) >= MAX_SAFE_LEADING_BYTES).then_some(size)
}

fn has_huge_leading_dimension(shape: &Shape, operand: Operand) -> bool {
    let leading = shape.strides[operand as usize][1];
    leading.saturating_mul(shape.element_size(operand)) >= MAX_SAFE_LEADING_BYTES
}
