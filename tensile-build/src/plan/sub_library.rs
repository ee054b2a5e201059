//! A sub-library: the logic files that share one file of a lazy index.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use tensile_core::index::Distance;
use tensile_core::{Abi, ProblemType, Processor};
use tensile_logic::{CardFilter, Logic, LogicPurpose, Variant};

use crate::error::{Error, ErrorKind, Result};
use crate::reach::RowReach;

/// Each processor numbers its solutions in a range of its own, and the fallback logic from 0.
/// Libraries that were built apart can then share a folder.
const INDEX_BITS: u32 = 24;

pub(crate) struct SubLibraryPlan {
    /// The name of its file of the index, without its extension.
    pub name: String,
    pub hardware: Option<CardFilter>,
    pub variant: Variant,
    /// The processor that this logic was tuned for, if it is borrowed.
    pub borrowed_from: Option<Processor>,
    pub reach: RowReach,
    pub files: Vec<LogicDescription>,
    pub first_index: u32,
}

/// What the plan keeps of a logic file.
#[derive(Clone)]
pub(crate) struct LogicDescription {
    pub path: Arc<Path>,
    pub hardware: Option<CardFilter>,
    pub variant: Variant,
    pub problem: ProblemType,
    pub solutions: usize,
    pub purpose: LogicPurpose,
    /// Whether some of its rows count only at their own sizes.
    pub has_own_size_rows: bool,
    /// Whether all do.
    pub is_tuning: bool,
    /// Whether its usual table cannot give each of those its size: two differ in no more than the
    /// batch count, or some were added later and are not in it.
    pub needs_own_table: bool,
    /// Whether it leaves other sizes to the other logic of our tuner.
    pub is_on_top: bool,
    /// Whether it is fallback logic of our tuner.
    pub is_last_resort: bool,
    /// Whether it has a solution for the sizes that it has no row for.
    pub serves_any_size: bool,
    /// The files that compete with its own-size rows, the default kernels included.
    pub rivals: Vec<LogicDescription>,
}

impl LogicDescription {
    pub fn of(logic: &Logic) -> Self {
        let (own_size, mut keys) = (logic.own_size_rows(), HashSet::new());
        let mut sizes = own_size.iter().map(|row| logic.tuned.size(row));
        let is_modelled = logic.selection.is_empty();
        LogicDescription {
            purpose: logic.purpose(),
            has_own_size_rows: !own_size.is_empty(),
            is_tuning: logic.is_tuning(),
            is_on_top: logic.tuned.scope.on_top,
            needs_own_table: logic.tuned.scope.first_rows.is_some()
                || sizes.any(|[m, n, _, k]| !keys.insert([m, n, k])),
            is_last_resort: logic.hardware.is_none()
                && !logic.tuned.rows.is_empty()
                && !logic.tuned.scope.nearest_rows,
            serves_any_size: is_modelled
                || logic
                    .table()
                    .is_some_and(|x| x.distance != Distance::Equality),
            rivals: Vec::new(),
            path: logic.path.as_path().into(),
            hardware: logic.hardware,
            variant: logic.variant,
            problem: logic.problem.clone(),
            solutions: logic.solutions.len(),
        }
    }

    pub fn still_describes(&self, logic: &Logic) -> bool {
        (self.hardware, self.variant, &self.problem, self.solutions)
            == (
                logic.hardware,
                logic.variant,
                &logic.problem,
                logic.solutions.len(),
            )
    }
}

impl SubLibraryPlan {
    pub fn solutions(&self) -> usize {
        self.files.iter().map(|file| file.solutions).sum()
    }

    /// Whether it belongs to the library of one processor, or to that of all.
    pub fn serves(&self, processor: Option<Processor>) -> bool {
        self.processor()
            .zip(processor)
            .is_none_or(|(own, wanted)| own == wanted)
    }

    pub fn processor(&self) -> Option<Processor> {
        self.hardware.map(|hardware| hardware.processor)
    }
}

/// Gives each sub-library the index of its first solution.
pub(super) fn assign_indices(sublibs: &mut [SubLibraryPlan]) -> Result<()> {
    let mut counts = HashMap::new();
    for sublib in sublibs {
        // hipBLASLt's callers find all solutions by counting from 0.
        let range = (sublib
            .processor()
            .filter(|_| sublib.variant.abi != Abi::Hipblaslt))
        .map_or(0, |processor| u32::from(processor.elf_machine()));
        let count = counts.entry(range).or_insert(0);
        sublib.first_index = range << INDEX_BITS | *count as u32;
        *count += sublib.solutions();
        if *count >> INDEX_BITS != 0 {
            let message = format!("a target has over 2^{INDEX_BITS} solutions; use less logic");
            return Err(Error::new(ErrorKind::Logic, message));
        }
    }
    Ok(())
}
