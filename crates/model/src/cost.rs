//! Estimates a kernel's time on a problem in closed form, and chooses how it is launched.
//!
//! The busiest compute unit runs its work-groups in rounds of as many as fit. An iteration of a
//! round takes as long as the slowest of the arithmetic, the LDS, the path from the L2 cache and
//! one work-group's own latency. Memory bandwidth bounds the whole, and each launch adds its cost.

use tensile_core::index::{KernelProfile, SizeMapping};
use tensile_core::{Accumulation, ElementTypes, Operand, WeightFormat, WorkDistribution};

use crate::card::{CardCosts, SIMDS};

/// The bytes of a request to the L2 cache.
const LINE: f64 = 64.0;

/// A batch of matrix products, as far as its cost depends on it.
#[derive(Clone, Copy, Debug)]
pub struct Workload {
    /// m, n, the batch count and k.
    pub sizes: [u64; 4],
    /// The bytes of an element of A, of B, of D and of a partial sum in the workspace.
    pub element_bytes: [u32; 4],
    /// The format of A, if it is quantised.
    pub weights: Option<WeightFormat>,
    /// The input that has 2:4 sparsity, if one does.
    pub sparse: Option<Operand>,
    /// Whether C is read.
    pub reads_c: bool,
    /// The most bytes of partial sums that a split may take.
    pub workspace_limit: u64,
    /// The number of splits that the caller imposes on a kernel which leaves it open.
    pub splits: Option<u32>,
}

impl Workload {
    /// Returns a product of these types that does not read C, and whose split is left to the model.
    pub fn new(types: ElementTypes, sizes: [u64; 4], workspace_limit: u64) -> Self {
        let [a, b, output, compute] =
            [types.a, types.b, types.output, types.compute].map(|x| x.size());
        Workload {
            sizes,
            element_bytes: [a, b, output, compute.max(4)],
            weights: types.a.weight_format(),
            sparse: None,
            reads_c: false,
            workspace_limit,
            splits: None,
        }
    }

    /// Returns the mean bytes of an element of A or B.
    pub(crate) fn input_bytes(&self, input: usize) -> f64 {
        match self
            .weights
            .filter(|_| input == 0)
            .map(WeightFormat::layout)
        {
            Some(block) => f64::from(block.bytes) / f64::from(block.weights),
            None => {
                f64::from(self.element_bytes[input])
                    / f64::from(1 + u8::from(self.is_sparse(input)))
            }
        }
    }

    fn is_sparse(&self, input: usize) -> bool {
        self.sparse == Some(Operand::ALL[input])
    }
}

/// The modelled time of a call, its terms, and the launch that it is for.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Estimate {
    /// The time of the whole call.
    pub seconds: f64,
    /// The time of the busiest compute unit in the main launch, if memory were no limit.
    pub compute_seconds: f64,
    /// The time for which that unit's arithmetic is busy.
    pub math_seconds: f64,
    /// The time that the loads and stores take between the compute units and the L2 cache.
    pub l2_seconds: f64,
    /// The time that the traffic beyond the last cache takes.
    pub memory_seconds: f64,
    /// The time of adding up the partial sums of a split.
    pub reduction_seconds: f64,
    /// The fixed cost of the launches.
    pub launch_seconds: f64,
    /// The output tiles of the whole batch.
    pub tiles: u64,
    /// How many of them are split along k. They are the last ones.
    pub split_tiles: u64,
    /// The splits of each such tile.
    pub splits: u32,
    /// The work-groups that run on the busiest compute unit at once.
    pub resident: u32,
    /// The tiles along n that neighbouring work-groups share. It is a power of two.
    pub band: u32,
}

impl Estimate {
    /// The widest band that the model chooses.
    pub const MAX_BAND: u32 = 32;
}

/// Returns the estimate of the fastest launch that a kernel allows. The workload is not empty.
pub fn estimate(
    card: &CardCosts,
    mapping: &SizeMapping,
    profile: &KernelProfile,
    work: &Workload,
) -> Estimate {
    if card.is_cuda {
        return crate::cuda::estimate(card, mapping, profile, work);
    }
    let call = KernelCall::new(card, mapping, profile, work);
    let (tiles, units) = (call.tiles, u64::from(card.product.compute_units));
    match mapping.distribution() {
        WorkDistribution::DataParallel => call.estimate(0, 1),
        _ if mapping.has_modelled_splits() => call.with_best_split(),
        WorkDistribution::StreamK if tiles % units > 0 => {
            let streamed = call.estimate(tiles % units, units / (tiles % units));
            faster(call.estimate(0, 1), streamed)
        }
        WorkDistribution::StreamK => call.estimate(0, 1),
        _ => call.estimate(tiles, mapping.global_split_u.into()),
    }
}

/// Returns a time that [`estimate`] cannot fall below, in a fraction of the time that it takes.
///
/// It is that of one launch and one set-up, with the K loops spread evenly over the compute units.
pub fn lower_bound(
    card: &CardCosts,
    mapping: &SizeMapping,
    profile: &KernelProfile,
    work: &Workload,
) -> f64 {
    if card.is_cuda {
        return 0.0;
    }
    let [rows, columns, _] = mapping.macro_tile;
    let steps = [rows, columns, 1, mapping.depth_u];
    let count = |axis: usize| work.sizes[axis].div_ceil(steps[axis].into()) as f64;
    let iterations = count(0) * count(1) * count(2) * count(3);
    let math = f64::from(profile.math) * f64::from(profile.waves) / f64::from(SIMDS);
    let busy = math.max(profile.lds.max(profile.l1).into());
    let loops = iterations * busy / f64::from(card.product.compute_units);
    let cycles = multiplied_depth(mapping, work) * loops.max(profile.latency.into())
        + f64::from(profile.setup_latency);
    card.launch_microseconds * 1e-6 + cycles * 1e-9 / card.product.gigahertz
}

/// Returns the share of a K tile that is multiplied. A lone short one has its zeros skipped.
fn multiplied_depth(mapping: &SizeMapping, work: &Workload) -> f64 {
    let least = if mapping.streams { 1.0 } else { 0.125 };
    (work.sizes[3] as f64 / f64::from(mapping.depth_u)).clamp(least, 1.0)
}

pub(crate) fn faster(one: Estimate, other: Estimate) -> Estimate {
    if other.seconds < one.seconds {
        other
    } else {
        one
    }
}

/// Combines two times that overlap, but less well the nearer they are to each other.
pub(crate) fn overlapped(one: f64, other: f64) -> f64 {
    (one.powi(4) + other.powi(4)).sqrt().sqrt()
}

/// One kernel on one workload.
struct KernelCall<'a> {
    card: &'a CardCosts,
    mapping: &'a SizeMapping,
    profile: &'a KernelProfile,
    work: &'a Workload,
    tiles: u64,
    iterations: u64,
    /// The bytes that a work-group loads in one iteration.
    loaded_bytes: f64,
    /// The elements of a tile that lie within D.
    outputs: f64,
    /// The bytes of A, B, C and D that cross the last cache.
    memory_bytes: f64,
    /// The share of a K tile that a work-group loads in pieces, once.
    guarded_share: f32,
    band: u32,
}

impl<'a> KernelCall<'a> {
    fn new(
        card: &'a CardCosts,
        mapping: &'a SizeMapping,
        profile: &'a KernelProfile,
        work: &'a Workload,
    ) -> Self {
        let [m, n, batch, k] = work.sizes.map(|size| size as f64);
        let ([a, b], d) = (
            [0, 1].map(|x| work.input_bytes(x)),
            f64::from(work.element_bytes[2]),
        );
        let [tile_m, tile_n, _] = mapping.macro_tile.map(f64::from);
        let [across, down] = [0, 1].map(|x| work.sizes[x].div_ceil(mapping.macro_tile[x].into()));
        let (rows, columns) = (tile_m.min(m), tile_n.min(n));

        // Work-groups that run together on one L2 cache cover a block of tiles, and share its
        // operands. A block reads least if it reads as much of A as of B.
        let product = &card.product;
        let together =
            f64::from(profile.resident) * f64::from(product.compute_units / product.xcds.max(1));
        let band = match mapping.adaptive {
            true => {
                1 << ((together * rows * a / (columns * b)).sqrt() as u32)
                    .clamp(1, Estimate::MAX_BAND)
                    .ilog2()
            }
            false => mapping.work_group_mapping.unsigned_abs().max(1),
        };
        let wide = f64::from(band)
            .max(together / across as f64)
            .min(down as f64);
        let high = (together / wide).clamp(1.0, across as f64);
        let inputs = (m * a + n * b) * k * batch;
        let read = (m * a * down as f64 / wide + n * b * across as f64 / high) * k * batch;
        let output = m * n * batch * d * if work.reads_c { 2.0 } else { 1.0 };
        let cached = product.cache_mebibytes * f64::from(1 << 20) / (inputs + output);
        let column_bytes = |input: usize| {
            let length = work.sizes[if profile.k_is_fastest[input] {
                3
            } else {
                input
            }];
            length.saturating_mul(work.element_bytes[input].into())
        };
        // Memory is read in whole lines, however short a tile's rows are.
        let lines = |input: usize, edge: f64, bytes: f64| {
            let depth = f64::from(mapping.depth_u);
            let column = column_bytes(input);
            let straddled = if column.is_multiple_of(LINE as u64) {
                0.0
            } else {
                LINE / 6.0
            };
            let (runs, run) = match profile.k_is_fastest[input] {
                true => (edge, depth),
                false => (depth.min(k), edge),
            };
            // A sparse input has half as many runs, or runs of half the length, and a line of
            // metadata.
            let (runs, run, metadata) = match (work.is_sparse(input), profile.k_is_fastest[input]) {
                (false, _) => (runs, run, 0.0),
                (true, true) => (runs, run, edge),
                (true, false) => (runs / 2.0, 2.0 * run, edge),
            };
            runs * ((run * bytes).max(LINE) + straddled).min(column as f64)
                + metadata * LINE.min(k / 8.0)
        };
        // A default kernel loads pieces only where the end of a column cuts a vector.
        let is_partial = !work.sizes[3].is_multiple_of(mapping.depth_u.into());
        let in_pieces = |input: usize| match mapping.adaptive {
            true => !column_bytes(input).is_multiple_of(16),
            false => is_partial,
        };
        let guarded_rows = (0..2)
            .filter(|&input| in_pieces(input))
            .map(|input| mapping.macro_tile[input]);
        KernelCall {
            card,
            mapping,
            profile,
            work,
            tiles: across.saturating_mul(down).saturating_mul(work.sizes[2]),
            iterations: work.sizes[3].div_ceil(mapping.depth_u.into()),
            loaded_bytes: lines(0, rows, a) + lines(1, columns, b),
            outputs: rows * columns,
            memory_bytes: inputs
                + output
                + 0.5 * (read - inputs).max(0.0) * (1.0 - cached).max(0.0),
            guarded_share: guarded_rows.sum::<u32>() as f32 / (tile_m + tile_n) as f32,
            band,
        }
    }

    /// Splits the tiles of the last, partly filled round so that each compute unit gets a few.
    fn with_best_split(&self) -> Estimate {
        let units = u64::from(self.card.product.compute_units);
        let [rows, columns, _] = self.mapping.macro_tile.map(u64::from);
        let slot_bytes = rows * columns * u64::from(self.work.element_bytes[3]);
        let split_tiles = match self.work.splits {
            Some(_) if self.tiles.is_multiple_of(units) => self.tiles.min(units),
            _ => self.tiles % units,
        };
        // Each split tile has one slot more than it has splits.
        let room = self.work.workspace_limit / (slot_bytes * split_tiles).max(1);
        let most = self.iterations.min(room.saturating_sub(1));
        if let Some(splits) = self.work.splits {
            return self.estimate(split_tiles, most.min(splits.into()));
        }
        let mut best = self.estimate(0, 1);
        if split_tiles == 0 || most < 2 || best.compute_seconds < 2.0 * best.launch_seconds {
            return best;
        }
        // The K loop shrinks with the splits, and the fix-up grows with them.
        let loop_cycles = self.iterations as f64 * f64::from(self.profile.latency);
        let most = most.min((loop_cycles / self.slot_cycles(split_tiles)).sqrt() as u64 + 1);
        let mut tried = 1;
        for per_unit in [1, 2, 3, 4, 8] {
            let splits = (per_unit * units / split_tiles).min(most);
            if splits > tried {
                best = faster(best, self.estimate(split_tiles, splits));
                tried = splits;
            }
        }
        best
    }

    /// Returns the cycles for which the fix-up waits for each further slot of a tile.
    fn slot_cycles(&self, split_tiles: u64) -> f64 {
        let [rows, columns, _] = self.mapping.macro_tile.map(f64::from);
        let threads = f64::from(self.mapping.work_group.iter().product::<u32>());
        let words = rows * columns * f64::from(self.work.element_bytes[3] / 4) / threads;
        let groups =
            (2.0 * f64::from(self.card.product.compute_units) / split_tiles as f64).floor();
        let steps = (words / 16.0 / groups.max(1.0)).ceil();
        steps * (self.card.memory_latency + 80.0) * (words / 16.0).clamp(0.15, 1.0)
    }

    fn estimate(&self, split_tiles: u64, splits: u64) -> Estimate {
        let (card, profile) = (self.card, self.profile);
        let units = u64::from(card.product.compute_units);
        let split_iterations = self.iterations.div_ceil(splits.max(1)).max(1);
        let splits = match self.mapping.distribution().has_fixup() {
            true => self.iterations.div_ceil(split_iterations).max(1),
            false => splits,
        };
        let split_tiles = if splits > 1 { split_tiles } else { 0 };
        let (whole, parts) = (self.tiles - split_tiles, split_tiles.saturating_mul(splits));
        let filled = (whole.saturating_add(parts) as f64 / units as f64).min(1.0);
        let [_, _, output, accumulator] = self.work.element_bytes.map(f64::from);
        let mut sum = UnitCycles::default();
        let mut run = |groups: u64, iterations: u64, element_bytes: f64| {
            let store = self.outputs * element_bytes * filled / card.store_rate;
            let load = self.loaded_bytes * filled / card.load_rate;
            self.rounds(
                &mut sum,
                groups.div_ceil(units),
                iterations as f64,
                load,
                store,
            );
        };
        run(whole, self.iterations, output);
        run(parts, split_iterations, accumulator);

        let partial_bytes = parts as f64 * self.outputs * accumulator;
        let bandwidth = card.product.bandwidth * card.bandwidth_share * 1e9;
        let cycle = 1e-9 / card.product.gigahertz;
        let memory_seconds = (self.memory_bytes + 0.6 * partial_bytes) / bandwidth;
        let (reduction_cycles, launches) = match self.mapping.distribution() {
            _ if split_tiles == 0 => (0.0, 1.0),
            WorkDistribution::FixedSplitK { accumulation, .. } => {
                let waits = match accumulation {
                    Accumulation::MultipleBuffer => 2.0 + splits as f64 / 8.0,
                    // A compare-and-swap needs two trips to memory.
                    _ => 2.0 + f64::from(profile.setup) / 100.0,
                };
                let launches = if accumulation == Accumulation::SingleBuffer {
                    3.0
                } else {
                    2.0
                };
                (1000.0 + waits * card.memory_latency, launches)
            }
            _ => {
                let setup = 1.08 * f64::from(profile.setup_latency)
                    + 0.15 * f64::from(profile.setup)
                    + 310.0;
                (setup + splits as f64 * self.slot_cycles(split_tiles), 2.0)
            }
        };
        let reduction_seconds = overlapped(reduction_cycles * cycle, partial_bytes / bandwidth);
        let launch_seconds = launches * card.launch_microseconds * 1e-6;
        let compute_seconds = sum.total * cycle;
        Estimate {
            seconds: launch_seconds
                + overlapped(compute_seconds, memory_seconds)
                + reduction_seconds,
            compute_seconds,
            math_seconds: sum.math * cycle,
            l2_seconds: sum.l2 * cycle,
            memory_seconds,
            reduction_seconds,
            launch_seconds,
            tiles: self.tiles,
            split_tiles,
            splits: splits as u32,
            resident: sum.resident,
            band: self.band,
        }
    }

    /// Adds the cycles of `groups` work-groups on one compute unit. Each takes `load` cycles of the
    /// path to the L2 cache in an iteration, and `store` cycles at its end.
    fn rounds(&self, sum: &mut UnitCycles, groups: u64, iterations: f64, load: f64, store: f64) {
        if groups == 0 {
            return;
        }
        let profile = self.profile;
        let resident = groups.min(profile.resident.max(1).into());
        let guarded = profile.guarded * self.guarded_share;
        let depth = multiplied_depth(self.mapping, self.work);
        let (load, store) = (load.max(profile.l1.into()), store.max(profile.store.into()));
        let mut run = |together: u64, rounds: f64| {
            let per_simd = (together * u64::from(profile.waves)).div_ceil(SIMDS.into()) as f64;
            let (together, math) = (together as f64, per_simd * depth * f64::from(profile.math));
            let shared = together * load.max(profile.lds.into());
            let exposed = self.card.load_exposure * together * load;
            let own = math.max(depth * f64::from(profile.latency));
            let iteration = sharply_overlapped(own, shared) + exposed;
            let setup = per_simd * f64::from(profile.setup + guarded);
            let ends = overlapped(setup, together * store) + 0.1 * together * load;
            sum.total +=
                rounds * (iterations * iteration + ends + f64::from(profile.setup_latency));
            sum.math += rounds * iterations * math;
            sum.l2 += rounds * together * (iterations * load + store);
        };
        run(resident, (groups / resident) as f64);
        if !groups.is_multiple_of(resident) {
            run(groups % resident, 1.0);
        }
        // After the first round, work-groups start at different times and fill each other's waits.
        if resident > 1 {
            let later_rounds = (groups - resident) as f64 / resident as f64;
            sum.total -= self.card.overlap * later_rounds * f64::from(profile.setup_latency);
        }
        sum.resident = sum.resident.max(resident as u32);
    }
}

/// As [`overlapped`], for the units of a pipelined loop, which overlap better.
fn sharply_overlapped(one: f64, other: f64) -> f64 {
    overlapped(one * one, other * other).sqrt()
}

/// The cycles of the busiest compute unit.
#[derive(Default)]
struct UnitCycles {
    total: f64,
    math: f64,
    l2: f64,
    resident: u32,
}
