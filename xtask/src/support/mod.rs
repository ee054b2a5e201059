//! Code shared by the checks and benchmarks: options, external data and tools, and common steps.

pub mod assembly;
pub mod command;
pub mod corpus;
pub mod data;
pub mod debian;
pub mod files;
pub mod floats;
pub mod gtest;
pub mod host;
pub mod idle_library;
mod journal;
pub mod library;
pub mod manual;
mod options;
pub mod rocblas;
pub mod simulator;
pub mod solutions;
pub mod speeds;
pub mod statistics;
mod tally;
pub mod tools;
pub mod tuning;
pub mod waits;

use anyhow::{Result, bail};
use rayon::iter::ParallelIterator;
use tensile_core::{DataType, Processor};

pub use journal::PassLog;
pub use options::CheckOptions;
pub use tally::CheckTally;

/// Merges the tallies of several threads, or returns an error of one of them.
pub fn total(tallies: impl ParallelIterator<Item = Result<CheckTally>>) -> Result<CheckTally> {
    tallies.try_reduce(CheckTally::default, |a, b| Ok(a.merge(b)))
}

/// Returns the real multiply-adds in one term of a GEMM with this input type.
pub fn multiplies_per_term(input: DataType) -> u32 {
    match input.is_complex() || input == DataType::I8x4 {
        true => 4,
        false => 1,
    }
}

/// Takes the first of each group, then the second of each, and so on.
pub fn interleave<T>(groups: impl IntoIterator<Item = Vec<T>>) -> impl Iterator<Item = T> {
    let ranked = groups.into_iter().flat_map(|x| x.into_iter().enumerate());
    let mut ranked = Vec::from_iter(ranked);
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, item)| item)
}

/// Returns the processors that `--target` names, or `default` if it names none.
pub fn named_or<'a>(named: &'a [Processor], default: &'a [Processor]) -> &'a [Processor] {
    if named.is_empty() { default } else { named }
}

/// Fails if `--target` names a processor that a part has no case for, which it would leave unchecked.
pub fn require_cases(named: &[Processor], has_cases: impl Fn(Processor) -> bool) -> Result<()> {
    match named.iter().find(|&&processor| !has_cases(processor)) {
        Some(processor) => bail!("--target: there is nothing to check for {processor}"),
        None => Ok(()),
    }
}
