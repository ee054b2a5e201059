//! The timing model: how long a launch would take, from its machine code alone.
//!
//! | module | job |
//! |---|---|
//! | `trace`, `loops`, `access` | Trace one wave and its addresses, skipping loop iterations. |
//! | `steps`, `rates` | Give each instruction's cost on a SIMD. The result is a [`Profile`]. |
//! | `simd` | Schedules the waves that share a SIMD. |
//! | this one | Extrapolates to all iterations and work-groups, and applies the bandwidth limit. |

mod access;
mod card;
mod fitted;
mod loops;
mod main_loop;
mod occupancy;
mod profile;
mod rates;
mod report;
mod simd;
mod steps;
mod trace;

pub use card::CardModel;
pub use main_loop::MainLoop;
pub(crate) use main_loop::multiply_adds;
use occupancy::SIMDS;
pub use occupancy::{Limit, Occupancy, ResourceUsage};
pub use profile::Profile;
use profile::WavePath;
pub(crate) use rates::peak;
use report::CycleCounts;
pub use report::{Bottleneck, Stall, Timing, Unit};
use simd::SimdSetup;

/// A unit that is busy for this fraction of the time is the bottleneck.
const SATURATED: f64 = 0.7;
/// Compute time and memory time combine by this p-norm: near the bandwidth limit, accesses queue and
/// latency grows.
const CEILING_NORM: f64 = 4.0;

/// The time of some work-groups that start together on one compute unit.
struct Round {
    counts: CycleCounts,
    /// The cycles outside its steady loops in which even the busiest unit is idle.
    slack: f64,
}

impl Profile {
    /// Returns the launch's time on a card with these constants.
    pub fn time(&self, card: &CardModel) -> Timing {
        let counts = self.busiest_unit(card);
        let computing = counts.cycles / (card.gigahertz * 1e9);
        let moving = self.memory_bytes(card) / (card.bandwidth * 1e9);
        let launching = card.launch_microseconds * 1e-6;
        let running =
            (computing.powf(CEILING_NORM) + moving.powf(CEILING_NORM)).powf(CEILING_NORM.recip());
        let seconds = launching + running;
        Timing {
            seconds,
            occupancy: self.occupancy,
            bound: match () {
                () if launching > running => Bottleneck::Launch,
                () if moving > computing => Bottleneck::Bandwidth,
                () => compute_bottleneck(&counts),
            },
            groups_per_unit: self.groups_per_unit(),
            bandwidth_share: moving / seconds,
            counts,
        }
    }

    fn groups(&self) -> f64 {
        self.grid.into_iter().map(f64::from).product()
    }

    fn groups_per_unit(&self) -> u64 {
        (self.groups() / f64::from(self.compute_units)).ceil() as u64
    }

    /// Returns the number of work-groups that run as long as the first: all but the tail.
    fn long_groups(&self) -> f64 {
        self.groups() - self.tail.as_ref().map_or(0.0, |tail| tail.1.into())
    }

    /// Times the compute unit that gets the most work-groups. Short work-groups run last.
    fn busiest_unit(&self, card: &CardModel) -> CycleCounts {
        let long = (self.long_groups() / f64::from(self.compute_units)).ceil() as u64;
        let mut counts = self.rounds(card, &self.first, long);
        if let (Some((path, _)), short @ 1..) = (&self.tail, self.groups_per_unit() - long) {
            counts.add(&self.rounds(card, path, short), 1.0);
        }
        counts
    }

    /// Times `groups` work-groups on one compute unit.
    fn rounds(&self, card: &CardModel, path: &WavePath, groups: u64) -> CycleCounts {
        let resident = groups.min(self.occupancy.groups_per_unit.into());
        let (rounds, rest) = ((groups / resident) as f64, groups % resident);
        let full = self.round(card, path, resident);
        let mut counts = CycleCounts::default();
        counts.add(&full.counts, rounds);
        if rest > 0 {
            counts.add(&self.round(card, path, rest).counts, 1.0);
        }
        if let Some(edge) = &self.edge {
            let longer = self.round(card, edge, resident).counts.cycles - full.counts.cycles;
            // The last round waits for its slowest group. Before it, about one grid row is edge tiles.
            let row = f64::from(self.grid[0].max(self.grid[1]));
            counts.cycles += longer.max(0.0) * (rounds / row).max(1.0);
        }
        // After the first round, work-groups start at different times and fill each other's gaps.
        if resident > 1 {
            let later_rounds = (groups - resident) as f64 / resident as f64;
            counts.cycles -= card.overlap * full.slack * later_rounds;
        }
        counts.cycles = counts.cycles.max(counts.busiest().1);
        counts
    }

    fn round(&self, card: &CardModel, path: &WavePath, groups: u64) -> Round {
        let all_waves = groups as u32 * self.group_waves;
        let waves = all_waves.div_ceil(SIMDS);
        // A work-group processor has two caches, and two halves of LDS.
        let halves = if self.isa.is_rdna() { 2.0 } else { 1.0 };
        let setup = SimdSetup {
            card,
            waves: waves as usize,
            group_waves: self.group_waves.div_ceil(SIMDS) as usize,
            sharing_simds: (all_waves as f32 / waves as f32 / halves).max(1.0),
            filled: (self.groups() / f64::from(self.compute_units)).min(1.0) as f32,
            counter_limits: self.isa.counter_limits(),
        };
        let mut counts = setup.once(&path.steps);
        counts.cycles += card.group_start;
        let slack = counts.cycles - counts.busiest().1;
        for (steps, times) in &path.loops {
            let mut iteration = setup.steady(steps);
            iteration.steady = iteration.cycles;
            counts.add(&iteration, *times);
        }
        Round { counts, slack }
    }

    /// Returns the bytes that move between the last-level cache and memory.
    fn memory_bytes(&self, card: &CardModel) -> f64 {
        let tail = self
            .tail
            .iter()
            .map(|(path, count)| (path, f64::from(*count)));
        let (mut read, mut written) = (0.0, 0.0);
        for (path, groups) in tail.chain([(&self.first, self.long_groups())]) {
            let (waves, traffic) = (groups * f64::from(self.group_waves), path.traffic());
            read += waves * traffic.0;
            written += waves * traffic.1;
        }
        let footprint = self.footprint.min(read + written);
        let cached = card.cache_mebibytes * f64::from(1 << 20) / footprint.max(1.0);
        let uncached = (1.0 - cached).max(0.0);
        let again = (read - footprint).max(0.0) * card.miss_share;
        footprint * if card.warm { uncached } else { 1.0 } + uncached * again
    }
}

/// Returns the bottleneck within a compute unit.
fn compute_bottleneck(counts: &CycleCounts) -> Bottleneck {
    let (unit, busy) = counts.busiest();
    if busy >= SATURATED * counts.cycles {
        return Bottleneck::Unit(unit);
    }
    let cycles = |stall: &Stall| counts.stalls[*stall as usize];
    let causes = Stall::ALL
        .into_iter()
        .filter(|&stall| stall != Stall::Arithmetic);
    causes
        .max_by(|a, b| cycles(a).total_cmp(&cycles(b)))
        .map_or(Bottleneck::Unit(unit), Bottleneck::Stall)
}
