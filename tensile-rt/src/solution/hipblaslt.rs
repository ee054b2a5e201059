//! Decides what hipBLASLt's host code decides for a launch: the splits, and the memory that they take.

use tensile_core::hipblaslt::{LtLaunch, LtReduction};

use super::distribution::WORKSPACE_ALIGNMENT;
use super::tiles::{tile_count, tiles};
use crate::problem::{Query, Role, Shape};
use crate::{Operand, Solution};

/// The most work-groups of one launch.
pub const MAX_GROUPS: u64 = 1 << 24;
/// The words of the host's synchronizer, to which it limits the splits that it derives.
const SYNCHRONIZER_WORDS: u64 = 409_600;
/// It derives no more splits than leave each this many loop iterations.
const LEAST_ITERATIONS: u64 = 3;

/// How a problem runs on a solution with hipBLASLt's ABI.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct LtWork {
    pub launch: LtLaunch,
    pub splits: u64,
    /// The bytes at the start of the workspace that stand in for the host's synchronizer.
    pub synchronizer_bytes: u64,
    /// The bytes after those, which are as many as the host would ask for.
    workspace_bytes: u64,
}

impl LtWork {
    /// Returns `None` for a solution with another ABI.
    pub fn new(query @ Query { shape, .. }: Query<'_>, solution: &Solution) -> Option<Self> {
        let (mapping, problem) = (solution.size_mapping(), solution.problem_type());
        let launch = mapping.hipblaslt?;
        let tiles = tile_count(shape, mapping);
        let splits = match mapping.automatic_splits {
            _ if mapping.stream_k != 0 => 1,
            true if shape.group_offsets.is_some() => 1,
            true => derived_splits(query, solution, &launch),
            false => mapping.global_split_u.into(),
        };
        let [rows, columns, _] = mapping.macro_tile.map(u64::from);
        let each = (mapping.workspace_size_per_elem_c / mapping.global_split_u)
            .max(problem.accumulator().size());
        let mut bytes = match splits {
            1 => 0,
            _ => tiles.saturating_mul(splits * rows * columns * u64::from(each)),
        };
        let compute = u64::from(problem.types.compute.size());
        let [m, n, _] = shape.output_sizes();
        let for_splits = u64::from(launch.bias_workspace) * splits * u64::from(splits > 1);
        bytes = bytes.saturating_add(match shape.epilogue.bias_gradient {
            Some((Operand::A, _)) => m * for_splits,
            Some((Operand::B, _)) => n * for_splits,
            Some(_) if splits == 1 => shape.elements(Operand::D).saturating_mul(compute),
            _ => 0,
        });
        let has_amax = problem.epilogue.largest_magnitude;
        let words = match launch.reduction {
            // Stream-K runs one work-group for each tile here, and has a flag for each.
            _ if mapping.stream_k != 0 => tiles.saturating_add(2),
            LtReduction::SameKernel if splits > 1 => {
                tiles.saturating_mul(launch.synchronizer_words.into())
            }
            _ => 2 * u64::from(has_amax),
        };
        Some(LtWork {
            launch,
            splits,
            synchronizer_bytes: (words.div_ceil(WORKSPACE_ALIGNMENT / 4))
                .saturating_mul(WORKSPACE_ALIGNMENT),
            workspace_bytes: bytes
                .saturating_add(tiles.saturating_mul(compute * u64::from(has_amax))),
        })
    }

    pub fn workspace_size(&self) -> u64 {
        self.synchronizer_bytes.saturating_add(self.workspace_bytes)
    }

    /// Whether a conversion kernel follows the main one.
    pub fn converts(&self) -> bool {
        self.splits > 1 && self.launch.reduction == LtReduction::SecondKernel
    }
}

/// Returns as many splits as fill the card, within the host's limits.
fn derived_splits(
    Query { hardware, shape }: Query<'_>,
    solution: &Solution,
    launch: &LtLaunch,
) -> u64 {
    let mapping = solution.size_mapping();
    let (all_tiles, batch) = (tile_count(shape, mapping).max(1), shape.volume(Role::Batch));
    let iterations = shape.volume(Role::Sum) / u64::from(mapping.depth_u);
    let [across, down] = tiles(shape, mapping);
    let words = [across, down, batch, launch.synchronizer_words.into()];
    let words = words.into_iter().fold(1, u64::saturating_mul).max(1);
    let limits = [
        u64::from(hardware.compute_units) / all_tiles,
        iterations / LEAST_ITERATIONS,
        SYNCHRONIZER_WORDS / words,
        u64::from(LtLaunch::SPLITS_MASK),
    ];
    let takes_any = launch.takes_splits && launch.reduction != LtReduction::Atomic;
    limits
        .into_iter()
        .min()
        .filter(|_| takes_any)
        .unwrap_or(1)
        .max(1)
}

/// Returns the feature that a problem needs and that a solution's launches cannot give it.
pub(crate) fn lack(shape: &Shape, solution: &Solution) -> Option<&'static str> {
    let mapping = solution.size_mapping();
    let is_split = mapping.global_split_u > 1 || mapping.stream_k != 0;
    let (has_amax, is_summed) = (
        shape.epilogue.largest_magnitude,
        shape.epilogue.bias_gradient.is_some(),
    );
    let axes = shape
        .epilogue
        .bias
        .map(|x| x.1)
        .zip(shape.epilogue.alpha_vector);
    let kernel = &solution.problem_type().epilogue;
    let shares_axis = kernel.bias_axes.len() > 1 || kernel.alpha_axes.len() > 1;
    // AMD's kernels take the stride for the length, and would read past the last bias.
    let is_dense =
        |(_, axis)| [0, shape.output_sizes()[axis as usize]].contains(&shape.epilogue.bias_stride);
    #[rustfmt::skip]
    let lacks = [
        (shape.volume(Role::Batch) > 1 && !shape.epilogue.bias.is_none_or(is_dense), "a stride between biases that is not their length"),
        (shares_axis && axes.is_some_and(|x| x.0 != x.1), "a bias and an alpha vector along different axes"),
        (shape.group_offsets.is_some() && (is_split || has_amax || is_summed), "split-K, amax or a bias gradient in a group"),
        // AMD's kernels write the sums of all matrices to one place.
        (is_summed && shape.volume(Role::Batch) > 1, "the bias gradient of a batch"),
        (is_summed && !shape.reduces(Operand::D) && !shape.uses(Operand::A), "the bias gradient of an unused input"),
    ];
    lacks.into_iter().find(|x| x.0).map(|x| x.1)
}
