//! Code shared by the checks and benchmarks: options, external data and tools, and common steps.

pub mod assembly;
pub mod command;
pub mod corpus;
pub mod data;
pub mod debian;
pub mod files;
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

use anyhow::Result;
use rayon::iter::ParallelIterator;
use tensile_core::DataType;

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
