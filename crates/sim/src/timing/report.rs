//! The results of the timing model, and their text form.

use std::fmt;

use super::Occupancy;

/// A part of a compute unit that the waves compete for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Unit {
    /// The matrix pipe of a SIMD.
    Matrix,
    /// The vector ALU of a SIMD.
    Vector,
    /// A SIMD's share of the scalar ALU.
    Scalar,
    /// The LDS.
    Lds,
    /// The L1 cache, and its path to the L2 cache.
    Cache,
}

impl Unit {
    /// Every unit.
    pub const ALL: [Unit; 5] = [
        Unit::Matrix,
        Unit::Vector,
        Unit::Scalar,
        Unit::Lds,
        Unit::Cache,
    ];
}

/// What a wave spends its time on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stall {
    /// Issuing instructions, with their padding and jumps.
    Issue,
    /// Waiting for the vector ALU or the matrix pipe to become free.
    Arithmetic,
    /// Waiting for a result of its own arithmetic.
    Dependency,
    /// Waiting for LDS accesses, or for room in their queue.
    Lds,
    /// Waiting for global and scalar accesses, or for room in their queue.
    Memory,
    /// Waiting at a barrier.
    Barrier,
}

impl Stall {
    /// Every kind.
    pub const ALL: [Stall; 6] = [
        Stall::Issue,
        Stall::Arithmetic,
        Stall::Dependency,
        Stall::Lds,
        Stall::Memory,
        Stall::Barrier,
    ];
}

/// The main limit on a launch's speed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Bottleneck {
    /// A unit is busy most of the time.
    Unit(Unit),
    /// No unit is saturated, because too few waves hide this stall.
    Stall(Stall),
    /// The bandwidth of memory.
    Bandwidth,
    /// The fixed cost of a launch.
    Launch,
}

/// The cycles of one SIMD, broken down by unit and by stall.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct CycleCounts {
    pub cycles: f64,
    pub busy: [f64; Unit::ALL.len()],
    /// Summed over the waves.
    pub stalls: [f64; Stall::ALL.len()],
    pub lds_conflicts: f64,
    pub register_conflicts: f64,
    /// The cycles of the loop iterations that were extrapolated.
    pub steady: f64,
}

impl CycleCounts {
    pub fn add(&mut self, other: &CycleCounts, times: f64) {
        let sums = self.busy.iter_mut().chain(&mut self.stalls);
        for (sum, part) in sums.zip(other.busy.iter().chain(&other.stalls)) {
            *sum += times * part;
        }
        self.cycles += times * other.cycles;
        self.lds_conflicts += times * other.lds_conflicts;
        self.register_conflicts += times * other.register_conflicts;
        self.steady += times * other.steady;
    }

    /// Returns the busiest unit and its busy cycles.
    pub fn busiest(&self) -> (Unit, f64) {
        let all = Unit::ALL.map(|unit| (unit, self.busy[unit as usize]));
        all.into_iter()
            .fold(all[0], |a, b| if b.1 > a.1 { b } else { a })
    }
}

/// The modelled time of a launch, and its breakdown. None of it is measured.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Timing {
    /// From the launch to the end of its last work-group.
    pub seconds: f64,
    /// The kernel's occupancy.
    pub occupancy: Occupancy,
    /// The main limit on the launch's speed.
    pub bound: Bottleneck,
    /// The work-groups of the busiest compute unit.
    pub groups_per_unit: u64,
    /// The time that memory needs for the launch's traffic, as a fraction of `seconds`.
    pub bandwidth_share: f64,
    pub(super) counts: CycleCounts,
}

impl Timing {
    /// Returns the fraction of the busiest compute unit's time for which `unit` is busy.
    pub fn busy(&self, unit: Unit) -> f64 {
        self.counts.busy[unit as usize] / self.counts.cycles
    }

    /// Returns the fraction of the waves' time that goes to `stall`.
    pub fn stalled(&self, stall: Stall) -> f64 {
        self.counts.stalls[stall as usize] / self.counts.stalls.iter().sum::<f64>()
    }

    /// Returns the part of `busy(Unit::Lds)` that is due to bank conflicts.
    pub fn lds_conflicts(&self) -> f64 {
        self.counts.lds_conflicts / self.counts.cycles
    }

    /// Returns the part of `busy(Unit::Vector)` that is due to conflicts in RDNA's register banks.
    fn register_conflicts(&self) -> f64 {
        self.counts.register_conflicts / self.counts.cycles
    }

    /// Returns the fraction of the time spent in loop iterations other than the first two and the last.
    pub fn steady_share(&self) -> f64 {
        self.counts.steady / self.counts.cycles
    }
}

impl fmt::Display for Unit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Unit::Matrix => "matrix pipe",
            Unit::Vector => "vector ALU",
            Unit::Scalar => "scalar ALU",
            Unit::Lds => "LDS",
            Unit::Cache => "cache",
        })
    }
}

impl fmt::Display for Stall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Stall::Issue => "issue",
            Stall::Arithmetic => "turns at arithmetic",
            Stall::Dependency => "dependent results",
            Stall::Lds => "waits for LDS",
            Stall::Memory => "waits for memory",
            Stall::Barrier => "barriers",
        })
    }
}

impl fmt::Display for Bottleneck {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Bottleneck::Unit(unit) => write!(f, "the {unit}"),
            Bottleneck::Stall(stall) => stall.fmt(f),
            Bottleneck::Bandwidth => f.write_str("memory bandwidth"),
            Bottleneck::Launch => f.write_str("the cost of a launch"),
        }
    }
}

impl fmt::Display for Timing {
    /// Writes four lines: the time and its bottleneck, the units, the stalls, and the conflicts.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let share = |name: &dyn fmt::Display, share: f64| format!("{name} {:.0}%", 100.0 * share);
        let busy = Unit::ALL.map(|unit| share(&unit, self.busy(unit)));
        let stalls = Stall::ALL.map(|stall| share(&stall, self.stalled(stall)));
        writeln!(
            f,
            "modelled time: {:.1} µs, bound by {}; {}",
            self.seconds * 1e6,
            self.bound,
            share(&"steady loops", self.steady_share())
        )?;
        writeln!(
            f,
            "busy: {}, {}",
            busy.join(", "),
            share(&"memory", self.bandwidth_share)
        )?;
        writeln!(f, "a wave's time: {}", stalls.join(", "))?;
        write!(
            f,
            "bank conflicts: {}, {}",
            share(&"LDS", self.lds_conflicts()),
            share(&"registers", self.register_conflicts())
        )
    }
}
