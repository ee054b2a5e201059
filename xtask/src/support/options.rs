//! The options that every part of `conform` takes.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use tensile_core::Processor;

/// The common options. A part flattens them into its own arguments.
#[derive(Clone, Debug, clap::Args)]
pub struct CheckOptions {
    /// Runs a random sample of this many cases instead of all.
    #[arg(long, value_name = "N")]
    pub sample: Option<usize>,
    /// The seed of the sample and of any random data.
    #[arg(long, value_name = "S", default_value_t = 1)]
    pub seed: u64,
    /// The folder of cases to check against, instead of the part's default.
    #[arg(long, value_name = "DIR")]
    pub data: Option<PathBuf>,
}

impl CheckOptions {
    /// Returns a random number generator seeded with `--seed`.
    pub fn rng(&self) -> fastrand::Rng {
        fastrand::Rng::with_seed(self.seed)
    }

    /// Returns the options with a seed of the processor's own, since similar targets have the same
    /// list of kernels. It does not depend on the other targets, so a run of one repeats its failure.
    pub fn for_processor(&self, processor: Processor) -> Self {
        let offset = Processor::ALL.iter().position(|&x| x == processor);
        CheckOptions {
            seed: self.seed.wrapping_add(offset.unwrap_or(0) as u64),
            ..self.clone()
        }
    }

    /// Returns the sample of `cases`, in their original order.
    pub fn draw<T>(&self, cases: Vec<T>) -> Vec<T> {
        let mut drawn = vec![false; cases.len()];
        drawn[..self.sample.unwrap_or(usize::MAX).min(cases.len())].fill(true);
        self.rng().shuffle(&mut drawn);
        let cases = cases.into_iter().zip(drawn);
        cases.filter_map(|(case, is)| is.then_some(case)).collect()
    }

    /// The folder given with `--data`, if any.
    pub fn given_data(&self) -> Result<Option<PathBuf>> {
        if let Some(folder) = &self.data {
            ensure!(folder.is_dir(), "--data: no folder {}", folder.display());
        }
        Ok(self.data.clone())
    }

    /// Returns the folder given with `--data`, or else the part's default.
    pub fn data_or(&self, default: impl FnOnce() -> Result<PathBuf>) -> Result<PathBuf> {
        self.given_data()?.map_or_else(default, Ok)
    }
}
