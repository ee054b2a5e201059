//! Summarises one target's metrics, and checks them against the goals.

use anyhow::{Result, ensure};
use tensile_core::Processor;

use super::measure::{KernelMetrics, KernelPair};
use crate::support::CheckTally;
use crate::support::statistics::{geometric_mean, percentile_95};

pub const HEADER: &str = "\
| target | solutions | modelled time | its 95th percentile | loop instructions | vector registers | LDS no larger | occupancy no lower |
|---|---|---|---|---|---|---|---|";

/// Ratios are ours over AMD's, and means are geometric.
pub struct SpeedSummary {
    pub processor: Processor,
    /// The kind of calls to hipBLASLt's kernels, to follow the processor. It is empty for rocBLAS's.
    calls: &'static str,
    /// The ratio of each solution's time, ascending.
    pub times: Vec<f64>,
    instructions: f64,
    registers: f64,
    /// Fractions of the sample.
    lds_no_larger: f64,
    occupancy_no_lower: f64,
}

impl SpeedSummary {
    /// Summarises `pairs`, which must not be empty.
    pub fn of(processor: Processor, calls: &'static str, pairs: &[KernelPair]) -> SpeedSummary {
        let share = |holds: fn(&&KernelPair) -> bool| {
            pairs.iter().filter(holds).count() as f64 / pairs.len() as f64
        };
        let mean = |metric: fn(&KernelMetrics) -> f64| {
            geometric_mean(pairs.iter().map(|pair| pair.ratio(metric)))
        };
        let mut times: Vec<f64> = pairs.iter().map(KernelPair::time_ratio).collect();
        times.sort_by(f64::total_cmp);
        SpeedSummary {
            processor,
            calls,
            times,
            instructions: mean(|it| it.instructions),
            registers: mean(|it| it.registers.into()),
            lds_no_larger: share(|pair| pair.ours.lds_bytes <= pair.theirs.lds_bytes),
            occupancy_no_lower: share(|pair| pair.ours.occupancy >= pair.theirs.occupancy),
        }
    }

    fn time(&self) -> f64 {
        geometric_mean(self.times.iter().copied())
    }

    fn slow_time(&self) -> f64 {
        percentile_95(&self.times)
    }

    /// Formats a table row for [`HEADER`].
    pub fn row(&self) -> String {
        format!(
            "| {}{} | {} | {:.3} | {:.3} | {:.3} | {:.3} | {:.1}% | {:.1}% |",
            self.processor,
            self.calls,
            self.times.len(),
            self.time(),
            self.slow_time(),
            self.instructions,
            self.registers,
            100.0 * self.lds_no_larger,
            100.0 * self.occupancy_no_lower,
        )
    }

    pub fn check_goals(&self, is_sparse: bool, tally: &mut CheckTally) {
        let (more_lds, fewer_waves) = (1.0 - self.lds_no_larger, 1.0 - self.occupancy_no_lower);
        let mut goals = vec![
            ("modelled time", self.time(), 1.00),
            ("the 95th percentile of time", self.slow_time(), 1.10),
            ("loop instructions per multiply", self.instructions, 1.05),
            ("vector registers", self.registers, 1.05),
            ("the fraction with more LDS", more_lds, 0.0),
            ("the fraction with lower occupancy", fewer_waves, 0.05),
        ];
        // TensileLite's kernels have goals only for their time and their loop, which is stricter.
        if !self.calls.is_empty() {
            goals.truncate(3);
            goals[2].2 = 1.00;
        }
        // Sparse ones have none for the slowest, whose stores docs/figures.md explains.
        if is_sparse {
            goals.remove(1);
        }
        for (name, value, most) in goals {
            let case = format_args!("{name} on {}{}", self.processor, self.calls);
            tally.record(case, at_most(value, most));
        }
    }
}

fn at_most(value: f64, most: f64) -> Result<()> {
    // A value exactly at the limit must not fail by rounding.
    ensure!(
        value <= most + 1e-9,
        "it is {value:.3}, and should be at most {most:.2}"
    );
    Ok(())
}
