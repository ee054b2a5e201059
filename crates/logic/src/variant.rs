//! Describes the cards and the callers that a logic file is for.

use tensile_core::{Abi, Processor};

/// The cards that tuned logic is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CardFilter {
    /// The GPU model.
    pub processor: Processor,
    /// Only cards with this many compute units.
    pub compute_units: Option<u32>,
    /// Only APUs, or only discrete cards.
    pub apu: Option<bool>,
}

impl From<Processor> for CardFilter {
    fn from(processor: Processor) -> Self {
        CardFilter {
            processor,
            compute_units: None,
            apu: None,
        }
    }
}

/// What a caller must ask for to get a file's solutions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Variant {
    /// The ABI of its kernels, which the file's dialect implies.
    pub abi: Abi,
    /// The metric that it was tuned for.
    pub metric: PerfMetric,
    /// `Fp16AltImpl`.
    pub alternative_f16: bool,
    /// `Fp16AltImplRound`.
    pub rounded_f16: bool,
}

/// The metric that tuning maximised. The index tries the metrics in this order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum PerfMetric {
    /// The speed per compute unit.
    ComputeUnit,
    /// Speed, through decision trees.
    DecisionTree,
    /// Speed, on a grid of sizes.
    Grid,
    /// Speed, with Stream-K kernels alone.
    StreamK,
    /// Speed.
    #[default]
    Device,
    /// Speed by the cost model. Only the default kernels have this, and no file.
    Model,
}

impl PerfMetric {
    pub(super) const ALL: [PerfMetric; 5] = [
        Self::Device,
        Self::ComputeUnit,
        Self::DecisionTree,
        Self::Grid,
        Self::StreamK,
    ];

    /// Returns its name in logic and in file names.
    pub fn name(self) -> &'static str {
        match self {
            PerfMetric::ComputeUnit => "CUEfficiency",
            PerfMetric::DecisionTree => "ExperimentalDTree",
            PerfMetric::Grid => "ExperimentalGrid",
            PerfMetric::StreamK => "ExperimentalStreamK",
            PerfMetric::Model => "Default",
            PerfMetric::Device => "DeviceEfficiency",
        }
    }
}
