//! Estimates a kernel's time on an NVIDIA card, and chooses its split.
//!
//! The busiest multiprocessor needs the longer of two times: that for which its work-groups keep it
//! busy, and that which they take in rounds of as many as fit, each at a lone work-group's pace.
//! Memory bandwidth bounds the whole. A call is never faster than the host can launch it.

use tensile_core::WorkDistribution;
use tensile_core::index::{KernelProfile, SizeMapping};

use crate::card::SIMDS;
use crate::cost::{faster, overlapped};
use crate::{CardCosts, Estimate, Workload};

/// The band of the work-group mapping. The L2 cache is large enough that one width serves.
const BAND: u32 = 8;
/// The alignment that a vector needs, in bytes.
const VECTOR: u64 = 16;
/// The bytes of a sector, and of a line of the caches.
const SECTOR: f64 = 32.0;
const LINE: f64 = 128.0;

/// The bytes that a multiprocessor loads in a cycle: in vectors, and element by element.
const LOAD_RATE: [f64; 2] = [184.0, 34.0];
/// The cycles that each further run of adjacent bytes adds to a K tile's loads: in general, and if
/// it lies along m or n and is shorter than a sector.
const RUN_CYCLES: [f64; 2] = [0.22, 2.72];
/// The cycles that a byte of a narrow tile adds if all multiprocessors want it at once.
const CONTENDED_BYTE: f64 = 0.05;
/// The share of the time of its loads that a lone work-group does not hide.
const EXPOSED_LOADS: f64 = 0.46;
const STORE_RATE: f64 = 41.3;

/// The share of the published bandwidth that the main launch reaches, and that the fix-up does.
const BANDWIDTH_SHARE: [f64; 2] = [0.88, 0.58];
/// What traffic costs, in bytes that are read once: each run of adjacent bytes, a byte that is not
/// part of a vector, a byte that another tile has read, and a byte that is written.
const RUN_BYTES: f64 = 10.4;
const UNALIGNED_BYTE: f64 = 1.27;
const REPEATED_BYTE: f64 = 0.425;
const WRITTEN_BYTE: f64 = 1.02;
/// The share of the bandwidth that the empty places of the last round lose.
const TAIL_LOSS: f64 = 0.26;

/// The seconds that the device needs for any launch, and that the host needs to make one.
const DEVICE_LAUNCH: f64 = 3.2e-6;
const HOST_LAUNCH: f64 = 3.5e-6;
/// The fix-up's seconds grow with the square root of the splits.
const FIXUP_DEPTH: f64 = 0.112e-6;

/// Returns the estimate of the fastest launch that a kernel allows.
pub(crate) fn estimate(
    card: &CardCosts,
    mapping: &SizeMapping,
    profile: &KernelProfile,
    work: &Workload,
) -> Estimate {
    let call = CudaCall::new(card, mapping, profile, work);
    match mapping.distribution() {
        WorkDistribution::FixedSplitK { splits, .. } => call.estimate(call.tiles, splits.into()),
        _ if mapping.adaptive => call.with_best_split(),
        _ => call.estimate(0, 1),
    }
}

/// One kernel on one workload.
struct CudaCall<'a> {
    card: &'a CardCosts,
    profile: &'a KernelProfile,
    work: &'a Workload,
    tiles: u64,
    iterations: u64,
    slot_bytes: u64,
    /// A warp's issue slots in one iteration.
    math: f64,
    /// The cycles of a work-group's loads in one iteration.
    load: f64,
    /// The mean number of a tile's elements that lie within D.
    outputs: f64,
    /// What the traffic of A, B, C and D costs, in bytes that are read once.
    memory_bytes: f64,
}

impl<'a> CudaCall<'a> {
    fn new(
        card: &'a CardCosts,
        mapping: &SizeMapping,
        profile: &'a KernelProfile,
        work: &'a Workload,
    ) -> Self {
        let [m, n, batch, k] = work.sizes.map(|size| size as f64);
        let [_, _, output, accumulator] = work.element_bytes;
        let tiles = [0, 1].map(|x| work.sizes[x].div_ceil(mapping.macro_tile[x].into()));
        let iterations = work.sizes[3].div_ceil(mapping.depth_u.into());
        let depth = k / iterations as f64;
        let output_bytes = m * n * batch * f64::from(output);
        let mut memory_bytes = output_bytes * (WRITTEN_BYTE + f64::from(u8::from(work.reads_c)));
        let (mut load, mut all_aligned) = (0.0, true);
        for input in 0..2 {
            let (edge, size) = (work.sizes[input] as f64, work.element_bytes[input]);
            let rows = edge / tiles[input] as f64;
            // The tensor is taken to be dense, so its fastest size is its leading dimension.
            let (leading, run, pieces) = match profile.k_is_fastest[input] {
                true => (work.sizes[3], depth, iterations),
                false => (work.sizes[input], rows, tiles[input]),
            };
            let is_aligned = leading.wrapping_mul(size.into()).is_multiple_of(VECTOR);
            let size = work.input_bytes(input);
            let readers = 1.0 + REPEATED_BYTE * (tiles[1 - input] - 1) as f64;
            if mapping.streams {
                memory_bytes += edge * k * batch * size * [readers, 1.0][input];
                load = f64::from(profile.l1) / 2.0;
                continue;
            }
            let runs_per_byte = if pieces > 1 { 1.0 / (run * size) } else { 0.0 };
            let rate = LOAD_RATE[usize::from(!is_aligned)];
            let run_cycles = match profile.k_is_fastest[input] {
                true => RUN_CYCLES[0],
                // Short columns share their lines.
                false => {
                    RUN_CYCLES[usize::from(run * size < SECTOR)] * (edge * size / LINE).min(1.0)
                }
            };
            let sharing =
                (tiles[1 - input] as f64 / f64::from(card.product.compute_units)).min(1.0);
            let contention = if rows <= 16.0 {
                CONTENDED_BYTE * sharing
            } else {
                0.0
            };
            load += rows * depth * size * (1.0 / rate + run_cycles * runs_per_byte + contention);
            let byte = if is_aligned { 1.0 } else { UNALIGNED_BYTE } + RUN_BYTES * runs_per_byte;
            memory_bytes += edge * k * batch * size * byte * readers;
            all_aligned &= is_aligned;
        }
        let [rows, columns, _] = mapping.macro_tile.map(u64::from);
        CudaCall {
            card,
            profile,
            work,
            tiles: (tiles[0].saturating_mul(tiles[1])).saturating_mul(work.sizes[2]),
            iterations,
            slot_bytes: rows * columns * u64::from(accumulator),
            math: f64::from(profile.math + if all_aligned { 0.0 } else { profile.guarded }),
            load,
            outputs: m * n / (tiles[0] as f64 * tiles[1] as f64),
            memory_bytes,
        }
    }

    /// Tries to split all tiles, and only those of the last round. Whole tiles must fill their
    /// rounds, because the card would not spread them evenly among the shorter work-groups.
    fn with_best_split(&self) -> Estimate {
        let (tiles, units) = (self.tiles, u64::from(self.card.product.compute_units));
        let round = units * u64::from(self.profile.resident.max(1));
        let most_groups = (2 * round).max(4 * units);
        if let Some(splits) = self.work.splits {
            let split_tiles = if tiles <= round { tiles } else { tiles % round };
            return self.estimate(split_tiles, self.possible(split_tiles, splits.into()));
        }
        let mut best = self.estimate(0, 1);
        if best.seconds < 2.0 * HOST_LAUNCH {
            return best;
        }
        let last_round = if (round..6 * round).contains(&tiles) {
            tiles % round
        } else {
            0
        };
        for split_tiles in [tiles, last_round].into_iter().filter(|&count| count > 0) {
            let mut tried = 1;
            // The work-groups of the split tiles, in quarters for each multiprocessor.
            for groups in [1, 2, 4, 8, 12, 16, 24, 32].map(|quarters| quarters * units / 4) {
                if groups > most_groups || groups / (tried + 1) < split_tiles {
                    continue;
                }
                let splits = self.possible(split_tiles, groups / split_tiles);
                if splits > tried {
                    best = faster(best, self.estimate(split_tiles, splits));
                    tried = splits;
                }
            }
        }
        best
    }

    /// Returns the most splits, up to `wanted`, that fit the workspace and of which none is empty.
    fn possible(&self, split_tiles: u64, wanted: u64) -> u64 {
        // Each split tile has one slot more than it has splits.
        let room = self.work.workspace_limit / (self.slot_bytes * split_tiles).max(1);
        let most = wanted.min(room.saturating_sub(1)).max(1);
        self.iterations.div_ceil(self.iterations.div_ceil(most))
    }

    fn estimate(&self, split_tiles: u64, splits: u64) -> Estimate {
        let (product, profile) = (&self.card.product, self.profile);
        let split_tiles = if splits > 1 { split_tiles } else { 0 };
        let (units, resident) = (
            f64::from(product.compute_units),
            f64::from(profile.resident.max(1)),
        );
        let (whole, parts) = (
            (self.tiles - split_tiles) as f64,
            split_tiles as f64 * splits as f64,
        );
        let (iterations, split_iterations) = (
            self.iterations as f64,
            self.iterations.div_ceil(splits) as f64,
        );

        // The busiest multiprocessor's work-groups, and their iterations in all.
        let (own_whole, own_parts) = ((whole / units).ceil(), (parts / units).ceil());
        let groups = own_whole + own_parts;
        let all_iterations = own_whole * iterations + own_parts * split_iterations;
        let together = groups.min(resident);
        let warps = (together * f64::from(profile.waves) / f64::from(SIMDS)).ceil() / together;
        let slot_bytes = self.outputs * f64::from(self.work.element_bytes[3]);
        let (math, store) = (warps * self.math, slot_bytes / STORE_RATE);
        let ends = warps * f64::from(profile.setup) + store;
        let busy = all_iterations * overlapped(math, self.load) + groups * ends;

        let (whole_rounds, rounds) = ((own_whole / resident).ceil(), (groups / resident).ceil());
        let in_sequence = whole_rounds * iterations + (rounds - whole_rounds) * split_iterations;
        let pace = f64::from(profile.latency) + EXPOSED_LOADS * self.load;
        let waiting = in_sequence * pace + rounds * f64::from(profile.setup_latency);
        let cycle = 1e-9 / product.gigahertz;
        let compute_seconds = overlapped(busy, waiting) * cycle;

        let [bandwidth, fixup_bandwidth] = BANDWIDTH_SHARE.map(|x| x * product.bandwidth * 1e9);
        let filled_rounds = ((whole + parts) / (units * resident)).max(1.0);
        let tail = 1.0 + TAIL_LOSS * (filled_rounds.ceil() / filled_rounds - 1.0);
        let partial_bytes = parts * slot_bytes;
        let memory_seconds = (self.memory_bytes + WRITTEN_BYTE * partial_bytes) * tail / bandwidth;
        let (launches, reduction_seconds) = match split_tiles {
            0 => (1.0, 0.0),
            _ => (
                2.0,
                partial_bytes / fixup_bandwidth + FIXUP_DEPTH * (splits as f64).sqrt(),
            ),
        };
        let running = overlapped(compute_seconds, memory_seconds) + reduction_seconds;
        let (device, host) = (launches * DEVICE_LAUNCH + running, launches * HOST_LAUNCH);
        // Hosts differ, so of two launches that wait for this one, the device's faster is better.
        let seconds = device.max(0.9 * host + 0.1 * device);
        Estimate {
            seconds,
            compute_seconds,
            math_seconds: all_iterations * math * cycle,
            l2_seconds: (all_iterations * self.load + groups * store) * cycle,
            memory_seconds,
            reduction_seconds,
            launch_seconds: seconds - running,
            tiles: self.tiles,
            split_tiles,
            splits: if split_tiles > 0 { splits as u32 } else { 1 },
            resident: together as u32,
            band: BAND,
        }
    }
}
