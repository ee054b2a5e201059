//! Chooses the solutions of a logic file that the runtime's cost model considers at every size.

use std::cmp::Reverse;
use std::collections::HashSet;

use tensile_core::index::Row;

use super::budget;
use super::file::LoadedSolution;
use crate::sort;

/// The runtime estimates each candidate's time when it plans a new size, so they must be few.
const MAX_CANDIDATES: usize = 24;
/// The default kernels cover every size, so beside them a file needs still fewer.
const MAX_BESIDE_DEFAULTS: usize = 4;

/// Returns the indices of the candidates. A large file gives those that win the most rows, one for
/// each macro tile and split.
pub(super) fn candidates(
    solutions: &[LoadedSolution],
    selection: &[Row],
    has_defaults: bool,
) -> Vec<u32> {
    let limit = if has_defaults {
        MAX_BESIDE_DEFAULTS
    } else {
        MAX_CANDIDATES
    };
    let records = solutions.iter().map(|solution| &solution.record);
    let mut records = Vec::from_iter(records.filter(|record| record.profile.is_some()));
    if records.len() > limit && !selection.is_empty() {
        let wins = budget::wins(selection);
        sort::by_key(&mut records, |record| Reverse(wins.get(&record.index)));
        let mut seen = HashSet::new();
        records.retain(|record| {
            let mapping = &record.size_mapping;
            seen.insert((mapping.macro_tile, mapping.global_split_u, mapping.stream_k))
        });
        records.truncate(limit);
    }
    records.iter().map(|record| record.index).collect()
}
