//! Computes the grids of a solution's launches, and the arguments that map work-groups to tiles.

use tensile_core::index::SizeMapping;
use tensile_core::{Helper, HelperKind, Reduction};

use super::stage::LaunchStage;
use crate::problem::{Query, Role, Shape};
use crate::solution::distribution::WorkSplit;
use crate::solution::tiles::{grid_indices, tiles};
use crate::{Operand, Solution};

/// The launch geometry of a problem on one solution. The cuts of `limits` make all values fit 32
/// bits. A band is a strip of `WorkGroupMapping` tile rows or columns.
pub(super) struct GridGeometry {
    pub groups: [u32; 3],
    pub tiles: [u32; 2],
    pub tiles_magic: (u32, u32),
    pub stagger_mask: u32,
    pub full_bands: u32,
    pub last_band: u32,
    pub last_band_magic: u32,
    /// All zero with rocBLAS's ABI.
    pub split: WorkSplit,
    /// The stage and work-group count of the launch before the main one.
    pub before: Option<(LaunchStage, u32)>,
    /// The stage and work-group count of the launch after the main one.
    pub after: Option<(LaunchStage, u32)>,
}

impl GridGeometry {
    pub fn new(query @ Query { hardware, shape }: Query<'_>, solution: &Solution) -> Self {
        let mapping = solution.size_mapping();
        let tiles = tiles(shape, mapping).map(|count| count as u32);
        let batch = shape.volume_of(grid_indices(shape, mapping)[2]) as u32;
        let splits = u64::from(tiles[1]) * u64::from(mapping.global_split_u);
        let (all_tiles, cus) = (u64::from(tiles[0]) * splits, hardware.units());
        let split = WorkSplit::new(query, solution);
        let groups = match (split, mapping.persistent_kernel) {
            (Some(split), _) => [split.groups() as u32, 1, 1],
            (None, 0) => [tiles[0], splits as u32, batch],
            (None, per_cu) => [persistent_groups(all_tiles, cus, per_cu), 1, batch],
        };
        let band = mapping.work_group_mapping;
        let (across, width) = (tiles[usize::from(band >= 0)], band.unsigned_abs().max(1));
        let last_band = match across % width {
            0 => band as u32,
            rest => rest,
        };
        let scale_groups = shape.elements(Operand::D).div_ceil(Helper::THREADS.into()) as u32;
        let split = split.unwrap_or_default();
        GridGeometry {
            groups,
            tiles,
            tiles_magic: if mapping.persistent_kernel == 0 {
                (0, 0)
            } else {
                magic(tiles[0])
            },
            stagger_mask: stagger_mask(shape.volume(Role::Sum), mapping),
            full_bands: across / width,
            last_band,
            last_band_magic: (1 << 31) / last_band.max(1) + 1,
            split,
            before: (solution.kernels().before.as_ref())
                .map(|_| (LaunchStage::Scale, scale_groups)),
            after: match split.total_fixup_groups() {
                0 => reduction(shape, cus, solution),
                groups => Some((LaunchStage::Fixup, groups as u32)),
            },
        }
    }
}

/// If `per_cu` is negative, the host chooses: like rocBLAS, it launches 5/8 of the tiles.
fn persistent_groups(tiles: u64, cus: u64, per_cu: i32) -> u32 {
    let per_cu = u64::try_from(per_cu).unwrap_or((5 * (tiles / cus) / 8).max(1));
    tiles.min(cus * per_cu) as u32
}

/// Returns the number of stagger offsets minus one, after reducing it to fit the K loop.
fn stagger_mask(k: u64, mapping: &SizeMapping) -> u32 {
    let iterations = k / u64::from(mapping.depth_u * mapping.global_split_u);
    let mut points = mapping.stagger_u;
    while points > 1 && iterations < u64::from(points) << mapping.stagger_stride_shift {
        points /= 2;
    }
    points.saturating_sub(1)
}

/// Returns the magic number and the smallest shift that divide any 32-bit number by `divisor`
/// (Granlund and Montgomery). The magic number's 33rd bit is stored in the shift's top bit.
pub fn magic(divisor: u32) -> (u32, u32) {
    let divisor = u128::from(divisor.max(1));
    let hardest = (1 << 32) - 1 - (1 << 32) % divisor;
    let magic = |shift: u32| (1u128 << (32 + shift)).div_ceil(divisor);
    let error = |shift: u32| magic(shift) * divisor - (1 << (32 + shift));
    let exact = |&shift: &u32| hardest * error(shift) < 1 << (32 + shift);
    let shift = (0..32).find(exact).unwrap_or(32);
    let magic = magic(shift);
    (magic as u32, shift | ((magic >> 32) as u32) << 31)
}

/// Chooses the split-K reduction kernel: two elements per thread if the output fills the card, or
/// several threads per element if the output is small and has many partial sums.
fn reduction(shape: &Shape, cus: u64, solution: &Solution) -> Option<(LaunchStage, u32)> {
    let helpers = solution.kernels().after.iter().enumerate();
    let variants = helpers.filter_map(|(position, (helper, _))| match helper.kind {
        HelperKind::Reduce(reduction) => Some((position, reduction)),
        _ => None,
    });
    let (outputs, card) = (shape.elements(Operand::D), cus * u64::from(Helper::THREADS));
    let wide = outputs > 2 * card && shape.sizes[0].is_multiple_of(2);
    let threads = |x: &Reduction| outputs * u64::from(x.threads);
    let suits = |x: &Reduction| {
        (x.vector_width == 1 || wide)
            && (x.threads == 1 || threads(x) / u64::from(x.vector_width) <= card)
    };
    let suitable = variants.filter(|(_, variant)| suits(variant));
    let (position, variant) = suitable.max_by_key(|(_, x)| (x.vector_width, x.threads))?;
    let groups = threads(&variant).div_ceil((Helper::THREADS * variant.vector_width).into());
    Some((LaunchStage::Reduce(position), groups as u32))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn magic_numbers_divide_exactly() {
        assert_eq!(magic(3), (0xaaaa_aaab, 1));
        assert_eq!(magic(7), (0x2492_4925, 0x8000_0003));
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let divisor = (rng.u32(..) >> rng.u32(..32)).max(1);
            let (magic, shift) = magic(divisor);
            let magic = u128::from(magic) | u128::from(shift >> 31) << 32;
            for x in [rng.u32(..), u32::MAX, u32::MAX / divisor * divisor - 1] {
                let quotient = (u128::from(x) * magic) >> (32 + (shift & 63));
                assert_eq!(quotient, u128::from(x / divisor), "{x} / {divisor}");
            }
        }
    }
}
