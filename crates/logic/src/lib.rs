//! Reads, writes and merges logic files.
//!
//! [`Logic`] is what a file means, and [`LogicFile`] is its writable form. Dialects end at the
//! readers: a build sees only the ABI that a dialect implies.
//!
//! An error in one solution is kept in that solution's place, so that a build can leave it out.
#![cfg_attr(
    not(feature = "write"),
    allow(
        dead_code,
        reason = "the readers keep some things only for the writers"
    )
)]

mod allowance;
mod data_path;
#[cfg(any(test, feature = "write"))]
mod describe;
mod dialect;
mod discover;
mod epilogue;
mod error;
mod fields;
#[cfg(any(test, feature = "write"))]
mod file;
mod hipblaslt;
mod indices;
mod keys;
mod launch;
#[cfg(any(test, feature = "write"))]
pub mod maps;
#[cfg(any(test, feature = "write"))]
mod merge;
mod notes;
mod numbering;
mod predicates;
mod problem;
mod sections;
mod selection;
mod solution;
mod target;
#[cfg(test)]
mod tests;
mod text;
mod tiling;
mod tuned;
mod types;
mod variant;
mod weights;
pub mod yaml;

use std::fmt::Display;
use std::path::{Path, PathBuf};

use tensile_core::InputRounding::{To, Xf32};
use tensile_core::index::{self, Row};
use tensile_core::message::quote;
use tensile_core::{KernelParameters, ProblemType, Processor};

use error::Result;
use fields::KeyClassifier;
use keys::{ProblemKey, SolutionKey};
use notes::TunerNotes;
use numbering::Float8Numbering;
use sections::SelectionSource;
use yaml::{Document, Node, YamlError};

pub use allowance::Allowance;
pub use dialect::{Dialect, ReadContext};
pub use discover::{LogicPath, WINNERS_FOLDER, files_in, find};
pub use error::Error;
#[cfg(any(test, feature = "write"))]
pub use file::{LogicFile, LogicHeader, LogicRow, UPSTREAM_VERSION};
#[cfg(any(test, feature = "write"))]
pub use merge::{MergeCounts, MergeInput, RivalVerdict, merge};
pub use notes::{Rival, TimingSource, TuningScope};
pub use predicates::type_predicates;
pub use target::LogicTarget;
pub use text::read_text;
pub use tuned::{LogicPurpose, TunedRow, TunedRows};
pub use types::type_rank;
pub use variant::{CardFilter, PerfMetric, Variant};
#[cfg(any(test, feature = "write"))]
pub use yaml::{LogicMap, LogicValue};

/// rocBLAS's files have up to 1,604 solutions, and the tuner builds up to 200,000 at once.
const MAX_SOLUTIONS: usize = 250_000;

/// The most unknown keys that are reported for a file.
const MAX_REPORTED_KEYS: usize = 100;

/// One logic file.
#[derive(Clone, Debug)]
pub struct Logic {
    /// The file's path.
    pub path: PathBuf,
    /// The cards that it is for; `None` for fallback logic, which is for all.
    pub hardware: Option<CardFilter>,
    /// The callers that it is for.
    pub variant: Variant,
    /// What its solutions compute.
    pub problem: ProblemType,
    /// The solutions in the file's order, or the error of each invalid one.
    pub solutions: Vec<Result<LogicSolution>>,
    /// Its table, its ranges or its decision trees. They name solutions by their position. If there
    /// are none, the cost model chooses among all solutions.
    pub selection: Vec<Row>,
    /// The rows of its table that our tuner wrote.
    pub tuned: TunedRows,
    /// The unknown keys, in backquotes, each with its first line.
    pub unknown_keys: Vec<(String, u32)>,
}

/// One solution of a file.
#[derive(Clone, Debug, PartialEq)]
pub struct LogicSolution {
    /// The line at which it starts.
    pub line: u32,
    /// The parameters of its kernel.
    pub kernel: KernelParameters,
    /// Its record for the index, still without a name and a number.
    pub record: index::SolutionRecord,
}

impl Logic {
    /// Reads a file.
    pub fn read(path: &Path) -> Result<Self> {
        Logic::read_for(path, None)
    }

    /// Reads a file for `build_target`, which decides how TensileLite's 8-bit floats are encoded.
    pub fn read_for(path: &Path, build_target: Option<Processor>) -> Result<Self> {
        Logic::parse_for(path, &read_text(path)?, build_target)
    }

    /// Reads the text of a file. `path` is for messages.
    pub fn parse(path: &Path, text: &str) -> Result<Self> {
        Logic::parse_for(path, text, None)
    }

    fn parse_for(path: &Path, text: &str, build_target: Option<Processor>) -> Result<Self> {
        let logic =
            Document::parse(text).and_then(|document| read(path, document.root(), build_target));
        logic.map_err(|error| Error::in_file(path, error))
    }
}

/// Returns an error that names a solution by its file, line and position.
pub fn solution_error(path: &Path, line: u32, position: usize, cause: impl Display) -> Error {
    let message = format!("{}:{line}: solution {position}: {cause}", path.display());
    Error::Solution(message)
}

fn read(path: &Path, root: Node, build_target: Option<Processor>) -> yaml::Result<Logic> {
    let sections = sections::read(root)?;
    let dialect = Dialect::from(sections.variant.abi);
    let own = sections.hardware.map(|x| x.processor);
    let other = build_target.filter(|&x| dialect == Dialect::Lite && Some(x) != own);
    let context = ReadContext {
        dialect,
        processor: other.or(own),
        numbering: match other {
            Some(_) => Float8Numbering::Borrowed,
            None => Float8Numbering::of_file(sections.version, sections.problem, own),
        },
    };
    let mut problem_keys = KeyClassifier::new(context);
    let problem = problem::read(&problem_keys.classify(sections.problem)?)?;
    let mut reader = SolutionReader {
        problem: &problem,
        problem_keys,
        solution_keys: KeyClassifier::new(context),
    };
    if let Some(defaults) = sections.default_solution {
        reader.solution_keys.set_defaults(defaults)?;
    }
    if sections.solutions.items()?.nth(MAX_SOLUTIONS).is_some() {
        let message = format!("the file has over {MAX_SOLUTIONS} solutions; split it");
        return Err(sections.solutions.error(message));
    }
    let mut solutions = Vec::new();
    for (position, node) in sections.solutions.items()?.enumerate() {
        let refuse = |YamlError { line, message }| solution_error(path, line, position, message);
        solutions.push(reader.read(node).map_err(refuse));
    }
    let mut tuned = TunedRows::default();
    let selection = match sections.selection {
        SelectionSource::Table(source) => {
            let table = selection::table(&source, &problem, solutions.len())?;
            tuned = selection::tuned(&source, &problem, solutions.len(), &TunerNotes::read(root)?)?;
            vec![table]
        }
        SelectionSource::Ranges(rows) => selection::ranges(rows, solutions.len())?,
        SelectionSource::Predicted if own.is_some() => Vec::new(),
        // The cost model needs a card, which fallback logic lacks.
        SelectionSource::FirstThatFits | SelectionSource::Predicted => {
            selection::first_that_fits(solutions.len())
        }
        SelectionSource::Forests(regions) => selection::forests(regions, solutions.len())?,
    };
    let (in_problems, in_solutions) = (reader.problem_keys.unknown, reader.solution_keys.unknown);
    let unknown = in_problems.into_iter().chain(in_solutions);
    let unknown = unknown.take(MAX_REPORTED_KEYS);
    Ok(Logic {
        path: path.to_owned(),
        hardware: sections.hardware,
        variant: sections.variant,
        tuned,
        unknown_keys: unknown.map(|(name, key)| (quote(name), key.line)).collect(),
        problem,
        solutions,
        selection,
    })
}

struct SolutionReader<'a, 'd> {
    problem: &'a ProblemType,
    problem_keys: KeyClassifier<'d, ProblemKey>,
    solution_keys: KeyClassifier<'d, SolutionKey>,
}

impl<'d> SolutionReader<'_, 'd> {
    fn read(&mut self, node: Node<'d>) -> yaml::Result<LogicSolution> {
        let fields = self.solution_keys.classify(node)?;
        let problem = match fields.node(SolutionKey::ProblemType) {
            Some(own) if own.scalar() != Some("derive") => self.own_problem(own)?,
            _ => self.problem.clone(),
        };
        solution::read(&fields, problem)
    }

    fn own_problem(&mut self, node: Node<'d>) -> yaml::Result<ProblemType> {
        let own = problem::read(&self.problem_keys.classify(node)?)?;
        let mut comparable = own.clone();
        // Some files set `Fp16AltImpl` only in their solutions.
        let is_fixed = matches!(own.input_rounding, Xf32 | To(_));
        if !is_fixed && self.problem.math_types() == own.math_types() {
            comparable.input_rounding = self.problem.input_rounding;
        }
        if comparable != *self.problem {
            return Err(node.error(
                "its `ProblemType` differs from the file's; remove it, or move the solution",
            ));
        }
        Ok(own)
    }
}
