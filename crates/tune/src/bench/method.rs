//! A config's settings for validating and timing its candidates, and the timing loop.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use tensile_core::{DEFAULT_WORKSPACE_LIMIT, Processor, Product};
use tensile_rt::{Error, ProblemType, Stream};
use tensile_verify::{Fill, Number};

/// A copy of the tensors takes at least this many bytes, since each starts on a boundary.
const LEAST_COPY: u64 = 1 << 10;

/// The data of each call, and the repeat counts of a measurement. The defaults are upstream's,
/// except that operands are cold.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Method {
    /// `NumWarmups`.
    pub warm_ups: u32,
    /// `NumBenchmarks`. The fastest counts.
    pub benchmarks: u32,
    /// `SyncsPerBenchmark`.
    pub syncs: u32,
    /// `EnqueuesPerSync`.
    pub enqueues: u32,
    /// `SleepPercent`.
    pub sleep_percent: u32,
    /// `NumElementsToValidate`.
    pub elements: u64,
    /// `DataInitTypeAB`.
    pub inputs: Fill,
    /// `DataInitTypeA` and `DataInitTypeB`, which override `DataInitTypeAB`.
    pub own_inputs: [Option<Fill>; 2],
    /// `DataInitTypeC`.
    pub addend: Fill,
    /// `DataInitTypeAlpha`.
    pub alpha: Fill,
    /// `DataInitTypeBeta`.
    pub beta: Fill,
    /// `CEqualD`.
    pub in_place: bool,
    /// `BufferOffsetA` to `BufferOffsetD`, in elements.
    pub offsets: [u64; 4],
    /// `MaxWorkspaceSize`.
    pub workspace_limit: u64,
    /// `RotatingBufferSize` or `FlushMemorySize`, in bytes.
    pub rotating_bytes: Option<u64>,
    /// `FlushCount`.
    pub flush_count: Option<u32>,
}

impl Default for Method {
    fn default() -> Self {
        Method {
            warm_ups: 0,
            benchmarks: 1,
            syncs: 1,
            enqueues: 1,
            sleep_percent: 300,
            elements: 128,
            inputs: Fill::Random,
            own_inputs: [None; 2],
            addend: Fill::Random,
            alpha: Fill::Two,
            beta: Fill::Two,
            in_place: false,
            offsets: [0; 4],
            workspace_limit: DEFAULT_WORKSPACE_LIMIT,
            rotating_bytes: None,
            flush_count: None,
        }
    }
}

impl Method {
    /// Returns the contents of A, B and C.
    pub(super) fn fills(&self) -> [Fill; 3] {
        let [a, b] = self.own_inputs.map(|own| own.unwrap_or(self.inputs));
        [a, b, self.addend]
    }

    /// Returns alpha and beta.
    pub(super) fn scalars(&self, problem: &ProblemType) -> [f64; 2] {
        let number = Number::of(problem.types.compute).unwrap_or(Number::F64);
        let beta = if problem.use_beta {
            self.beta
        } else {
            Fill::Zero
        };
        [(self.alpha, 3.0), (beta, -2.0)]
            .map(|(fill, arbitrary)| number.round(fill.constant(number).unwrap_or(arbitrary)))
    }

    /// Returns how many copies of a call's tensors the timed calls go through.
    pub(super) fn copies(&self, footprint: u64, processor: Processor) -> u64 {
        let usual = self
            .flush_count
            .is_none()
            .then(|| Product::of(processor).flushing_bytes());
        let bytes = self.rotating_bytes.or(usual).unwrap_or(0);
        (bytes.div_ceil(footprint.max(LEAST_COPY))).max(self.flush_count.unwrap_or(1).into())
    }

    /// Whether the config asks for so few copies that calls find their operands in the cache.
    pub(super) fn is_warm(&self, footprint: u64, processor: Processor) -> bool {
        let others = footprint.saturating_mul(self.copies(footprint, processor).max(1) - 1);
        (self.rotating_bytes.is_some() || self.flush_count.is_some())
            && others < Product::of(processor).flushing_bytes() / 2
    }

    /// Returns the time of one run, which is the mean of the fastest benchmark.
    pub(super) fn time(
        &self,
        stream: &Stream,
        launch: &dyn Fn() -> Result<(), Error>,
    ) -> Result<Duration, Error> {
        let run = |times: u32| (0..times).try_for_each(|_| launch());
        run(self.warm_ups)?;
        let mut best = Duration::MAX;
        for _ in 0..self.benchmarks {
            let syncs = (0..self.syncs).map(|_| stream.time(|| run(self.enqueues)));
            let total = syncs.sum::<Result<Duration, _>>()?;
            best = best.min(total / self.syncs / self.enqueues);
            std::thread::sleep(total * self.sleep_percent / 100);
        }
        Ok(best)
    }
}

#[cfg(test)]
mod tests {
    use crate::Config;

    #[test]
    fn copies_fill_the_cache_twice_unless_the_config_says_otherwise() {
        for (setting, copies, is_warm) in [
            ("NumWarmups=0", 512, false),
            ("RotatingBufferSize=16", 1024, false),
            ("RotatingBufferSize=0", 1, true),
            ("FlushMemorySize=20000", 2, true),
            ("FlushCount=3", 3, true),
        ] {
            let config = Config::default().overridden("", &[setting.into()]).unwrap();
            let (method, card) = (config.globals.method, tensile_core::Processor::Gfx906);
            let found = (
                method.copies(16 << 10, card),
                method.is_warm(16 << 10, card),
            );
            assert_eq!(found, (copies, is_warm), "{setting}");
        }
    }
}
