//! Chooses the device of a run.

use anyhow::{Context, Result};
use tensile_core::{ProblemType, Processor, Product};
use tensile_logic::TimingSource;
use tensile_rt::{Device, Error, Hardware};

use super::config::Config;

use crate::events::EventSink;
use crate::journal::JournalHeader;
use tensile_verify::cost::operations_per_step;

/// The device of a run. The tuner itself runs nothing on a GPU: its workers do.
#[derive(Clone, Debug)]
pub(crate) struct TuningCard {
    /// The name for [`Device::open`].
    pub name: String,
    pub hardware: Hardware,
}

impl TuningCard {
    /// Looks up a device by name. A bare number names a GPU, as it does for upstream.
    pub fn named(name: &str) -> Result<Self, Error> {
        let gpu = name.parse::<u32>();
        let name = gpu.map_or(name.to_owned(), |gpu| format!("hip:{gpu}"));
        let hardware = *Device::open(&name)?.hardware();
        Ok(TuningCard { name, hardware })
    }

    /// Chooses the config's GPU, or without any GPU the simulator for the config's architecture.
    pub fn choose(config: Option<&Config>, events: EventSink) -> Result<Self> {
        let gpu = config.map_or(0, |config| config.globals.device);
        let error = Device::open("hip:0").err();
        if !matches!(error, Some(Error::NoRuntime(_) | Error::NoDevice(_))) {
            return Ok(TuningCard::named(&gpu.to_string())?);
        }
        let default = || default_target(config).to_string();
        let named = config.and_then(Config::architecture);
        let (name, why) = match (named, first_of_gpu_targets()) {
            (Some(name), _) => (name, "the config's architecture"),
            (_, Some(name)) => (name, "the first of GPU_TARGETS"),
            _ => (default(), "since no architecture is named"),
        };
        let card = TuningCard::named(&format!("sim:{name}")).with_context(|| {
            format!("cannot simulate {name:?}, {why}; correct that, or give --device")
        })?;
        events.warn(format_args!(
            "there is no GPU; using the simulator for {name}, {why} (--device chooses another)"
        ));
        Ok(card)
    }

    /// Returns the card of an earlier run, which need not be there.
    pub fn of_run(header: &JournalHeader) -> Result<Self> {
        let name = match header.runtime.as_str() {
            "sim" => format!("sim:{}", header.hardware),
            runtime => format!("{runtime}:0"),
        };
        let hardware = header.hardware.parse()?;
        Ok(TuningCard { name, hardware })
    }

    /// Returns the compute units that its winners are for. The simulator's usual card stands for
    /// every card of its target.
    pub fn own_compute_units(&self) -> Option<u32> {
        let is_usual = self.is_modelled() && self.hardware == self.hardware.target.into();
        (!is_usual).then_some(self.hardware.compute_units)
    }

    /// `sim`, `hip`, `kfd` or `cuda`.
    pub fn runtime(&self) -> &str {
        self.name.split(':').next().unwrap_or_default()
    }

    /// Whether its times come from the model.
    pub fn is_modelled(&self) -> bool {
        self.runtime() == "sim"
    }

    pub fn timing(&self) -> TimingSource {
        match self.is_modelled() {
            true => TimingSource::Modelled,
            false => TimingSource::Measured,
        }
    }

    /// Returns the modelled card's peak GFLOP/s for a problem's input type.
    pub fn peak(&self, problem: &ProblemType) -> Option<f64> {
        let input = problem.math_types()[0];
        let requests = self.model()?.simulator()?.device().peak(input);
        Some(requests * operations_per_step(problem) / 1e9)
    }

    /// Opens a simulator of this card, which has the timing model. Only AMD's cards have one.
    pub fn model(&self) -> Option<Device> {
        let is_amd = self.runtime() != "cuda";
        is_amd.then(|| Device::open(&format!("sim:{}", self.hardware)).ok())?
    }

    /// Returns the bytes of the largest card with its processor, which limit a simulated card.
    pub fn memory(&self) -> u64 {
        Product::of(self.hardware.target.processor).most_gibibytes << 30
    }
}

/// Returns the first AMD target in the variable by which builds choose their targets.
fn first_of_gpu_targets() -> Option<String> {
    let list = std::env::var("GPU_TARGETS").ok()?.to_ascii_lowercase();
    let mut names = list.split([';', ',', ' ']);
    names.find(|name| name.starts_with("gfx")).map(String::from)
}

fn default_target(config: Option<&Config>) -> Processor {
    let allowed = config.and_then(|config| config.allowed_targets().first().copied());
    allowed.unwrap_or(Processor::Gfx90a)
}
