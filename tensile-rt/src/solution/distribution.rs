//! Distributes tiles and K loop iterations over work-groups: split-K and Stream-K in the native
//! ABI.
//!
//! The result depends only on the problem and the number of compute units, so a card always adds
//! the same partial sums in the same order.

use tensile_core::{Abi, WorkDistribution};

use super::cost::CostQuery;
use super::tiles::tile_count;
use crate::problem::{GroupTileOffsets, Query, Role, Shape};
use crate::{Operand, Solution};

/// The most work-groups for each compute unit in the fix-up launch.
const FIXUP_GROUPS_PER_UNIT: u64 = 2;
/// The alignment of the workspace, and of each region in it.
pub const WORKSPACE_ALIGNMENT: u64 = 16;

/// The values of the kernel arguments that describe a [`WorkDistribution`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct WorkSplit {
    pub unsplit_tiles: u64,
    pub split_tiles: u64,
    pub tile_iterations: u64,
    pub group_iterations: u64,
    pub fixup_groups: u64,
    /// The tiles across a band, for a kernel whose launch chooses that.
    pub band: u32,
    /// The bytes at the start of the workspace that hold the input of the bias gradient.
    pub gradient_bytes: u64,
    /// The bytes of one work-group's partial sums for one tile.
    slot_bytes: u64,
    /// The cost of splitting a tile, in loop iterations.
    overhead: u64,
}

impl WorkSplit {
    /// Returns `None` for a solution with another ABI.
    pub fn new(query @ Query { hardware, shape }: Query<'_>, solution: &Solution) -> Option<Self> {
        let mapping = solution.size_mapping();
        if mapping.abi() != Abi::Native {
            return None;
        }
        let [rows, columns, _] = mapping.macro_tile.map(u64::from);
        let iterations = shape.volume(Role::Sum).div_ceil(mapping.depth_u.into());
        let tiles = tile_count(shape, mapping);
        let modelled = mapping.has_modelled_splits().then(|| {
            let mut cost = CostQuery::new(query);
            cost.work.workspace_limit = shape.workspace_limit.saturating_sub(gradient_bytes(shape));
            // A problem of a group has its share of the card.
            let offsets = shape.group_offsets.unwrap_or_default();
            let others = u64::from(offsets.tiles_before) + u64::from(offsets.tiles_after);
            let share = tiles as f64 / tiles.saturating_add(others) as f64;
            cost.card = cost
                .card
                .with_units((hardware.units() as f64 * share) as u32);
            cost.estimate(solution).unwrap_or_default()
        });
        let unsplit = WorkSplit {
            band: modelled.map_or(1, |estimate| estimate.band.max(1)),
            unsplit_tiles: tiles,
            tile_iterations: iterations.max(1),
            group_iterations: iterations.max(1),
            gradient_bytes: gradient_bytes(shape),
            slot_bytes: rows
                * columns
                * u64::from(solution.problem_type().accumulator().size().max(4)),
            overhead: overhead(rows * columns, mapping.depth_u.into()),
            ..WorkSplit::default()
        };
        let units = hardware.units();
        let split = match mapping.distribution() {
            _ if unsplit.unsplit_tiles.saturating_mul(iterations) == 0 => None,
            WorkDistribution::DataParallel | WorkDistribution::FixedSplitK { .. } => None,
            WorkDistribution::SplitK => match modelled {
                Some(estimate) => unsplit.split_k(estimate.split_tiles, estimate.splits.into()),
                None => unsplit.split_k(tiles, mapping.global_split_u.into()),
            },
            WorkDistribution::StreamK => {
                let workspace = shape.workspace_limit.saturating_sub(unsplit.gradient_bytes);
                unsplit.stream_k(units, shape.group_offsets.unwrap_or_default(), workspace)
            }
        };
        let threads = u64::from(mapping.work_group.iter().product::<u32>());
        let with_fixup = split.map(|split| {
            let [per_unit, steps] = split.fixup_limits(shape, solution);
            let fixup_groups = (per_unit * units / split.split_tiles).clamp(1, steps);
            WorkSplit {
                fixup_groups,
                ..split
            }
        });
        let fitting = with_fixup.filter(|x| x.fit_32_bits(threads));
        Some(fitting.unwrap_or(unsplit))
    }

    /// Returns the most work-groups of the fix-up launch for each compute unit, and for each tile.
    fn fixup_limits(&self, shape: &Shape, solution: &Solution) -> [u64; 2] {
        let mapping = solution.size_mapping();
        let [rows, columns, _] = mapping.macro_tile;
        let threads = mapping.work_group.iter().product::<u32>();
        let steps = |elements: u64, each: u32| elements.div_ceil((threads * each).into()).max(1);
        if !mapping.source_kernel {
            let steps = steps(
                (rows * columns).into(),
                WorkDistribution::FIXUP_STEP_ELEMENTS,
            );
            return [FIXUP_GROUPS_PER_UNIT, steps];
        }
        let [each, slots] = WorkDistribution::source_fixup_step(rows * columns, threads);
        let splits = self.tile_iterations / self.group_iterations;
        let team = splits.div_ceil(slots.into()).next_power_of_two().min(16);
        let elements = u64::from(rows) * shape.volume(Role::FreeB).min(columns.into());
        let resident = solution.0.record.profile.map_or(1, |x| x.resident);
        [resident.into(), steps(elements * team, each)]
    }

    /// Applies split-K: divides each of the last `tiles` into at most `splits`, none of them empty.
    fn split_k(self, tiles: u64, splits: u64) -> Option<Self> {
        let group_iterations = self.tile_iterations.div_ceil(splits.max(1));
        (tiles > 0 && group_iterations < self.tile_iterations).then_some(WorkSplit {
            unsplit_tiles: self.unsplit_tiles - tiles,
            split_tiles: tiles,
            tile_iterations: self.tile_iterations.next_multiple_of(group_iterations),
            group_iterations,
            ..self
        })
    }

    /// Applies Stream-K: spreads the tiles of a partial last round over all compute units.
    fn stream_k(self, units: u64, offsets: GroupTileOffsets, workspace: u64) -> Option<Self> {
        let (tiles, iterations) = (self.unsplit_tiles, self.tile_iterations);
        let [before, after] = [offsets.tiles_before, offsets.tiles_after].map(u64::from);
        let last_round = (tiles % units + before + after) % units;
        let split_tiles = last_round.saturating_sub(after).min(tiles);
        let slots = (workspace / self.slot_bytes).checked_sub(split_tiles)?;
        let groups = (units * split_tiles).checked_div(last_round)?.min(slots);
        let work = split_tiles.checked_mul(iterations).filter(|_| groups > 0)?;
        // The fix-up adds a tile's partial sums serially, each in about one iteration's time.
        let group_iterations = work.div_ceil(groups).max(iterations.isqrt());
        (group_iterations + self.overhead <= iterations).then_some(WorkSplit {
            unsplit_tiles: tiles - split_tiles,
            split_tiles,
            group_iterations,
            ..self
        })
    }

    fn fit_32_bits(&self, threads: u64) -> bool {
        let groups = self.groups().max(self.total_fixup_groups());
        self.split_tiles.saturating_mul(self.tile_iterations) < 1 << 31
            && groups.saturating_mul(threads) <= u32::MAX.into()
    }

    fn split_groups(&self) -> u64 {
        (self.split_tiles.saturating_mul(self.tile_iterations)).div_ceil(self.group_iterations)
    }

    /// Returns the number of work-groups of the main launch.
    pub fn groups(&self) -> u64 {
        self.unsplit_tiles.saturating_add(self.split_groups())
    }

    /// Returns the number of work-groups of the fix-up launch, or 0 if there is no such launch.
    pub fn total_fixup_groups(&self) -> u64 {
        self.split_tiles.saturating_mul(self.fixup_groups)
    }

    pub fn workspace_size(&self) -> u64 {
        let slots = self.split_groups() + self.split_tiles;
        (slots.saturating_mul(self.slot_bytes)).saturating_add(self.gradient_bytes)
    }
}

/// Estimates the cost of splitting, in iterations. In the timing model, passing partial sums
/// through the workspace costs as much as 320 steps of k, and the fix-up launch as much again for a
/// 128 × 128 tile. A small tile's iterations mostly wait for memory, hence the cap of 20.
fn overhead(tile_elements: u64, depth: u64) -> u64 {
    let steps = 320 + 320 * 128 * 128 / tile_elements;
    steps.div_ceil(depth).min(20)
}

fn gradient_bytes(shape: &Shape) -> u64 {
    let each = u64::from(shape.kind.types.compute.size()) * u64::from(shape.reduces(Operand::D));
    let bytes = shape.elements(Operand::D).saturating_mul(each);
    (bytes.checked_next_multiple_of(WORKSPACE_ALIGNMENT)).unwrap_or(u64::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn unsplit(tiles: u64, iterations: u64) -> WorkSplit {
        WorkSplit {
            unsplit_tiles: tiles,
            tile_iterations: iterations,
            group_iterations: iterations,
            slot_bytes: 1,
            overhead: 20,
            ..WorkSplit::default()
        }
    }

    #[test]
    fn no_split_is_empty() {
        let split = unsplit(3, 9).split_k(3, 4).unwrap();
        assert_eq!((split.group_iterations, split.tile_iterations), (3, 9));
        assert_eq!(split.groups(), 9);
        assert_eq!(unsplit(3, 10).split_k(3, 4).unwrap().tile_iterations, 12);
        assert_eq!(unsplit(3, 1).split_k(3, 4), None);
    }

    #[test]
    fn stream_k_is_used_only_where_it_saves_time() {
        let stream_k = |tiles, iterations| {
            unsplit(tiles, iterations).stream_k(10, GroupTileOffsets::default(), u64::MAX)
        };
        let streamed = stream_k(21, 400).unwrap();
        assert_eq!((streamed.unsplit_tiles, streamed.groups()), (20, 30));
        assert_eq!(stream_k(21, 36).unwrap().group_iterations, 6);
        for (tiles, iterations) in [(20, 400), (21, 23), (19, 100)] {
            assert_eq!(stream_k(tiles, iterations), None);
        }
    }

    #[test]
    fn stream_k_stays_within_the_workspace_and_the_card() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let (units, workspace) = (rng.u64(1..40), rng.u64(..100));
            let alone = unsplit(rng.u64(1..100), rng.u64(1..500));
            if let Some(split) = alone.stream_k(units, GroupTileOffsets::default(), workspace) {
                assert!(split.workspace_size() <= workspace && split.split_groups() <= units);
                assert!(split.unsplit_tiles.is_multiple_of(units) && split.split_tiles > 0);
            }
        }
    }

    #[test]
    fn a_group_splits_the_last_tiles_of_all_its_problems() {
        let split = |tiles_before, tiles, tiles_after| {
            let offsets = GroupTileOffsets {
                tiles_before,
                tiles_after,
            };
            let split = unsplit(tiles, 400).stream_k(10, offsets, u64::MAX);
            split.map_or(0, |split| split.split_tiles)
        };
        let problems = [split(0, 7, 6), split(7, 5, 1), split(12, 1, 0)];
        assert_eq!(problems, [0, 2, 1]);
    }
}
