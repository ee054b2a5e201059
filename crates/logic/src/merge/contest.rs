//! Holds a later file's tuned rows against the rows that any earlier file has for their sizes.

use std::collections::HashSet;
use std::path::PathBuf;

use super::MergeCounts;
use super::table::{MergedTable, RivalVerdict};
use crate::error::Result;
use crate::{Logic, LogicPurpose, Rival, TimingSource};

/// What is left of the later file.
pub(super) struct RowContest {
    pub table: MergedTable,
    /// Whether it still has every row.
    pub is_whole: bool,
    /// Its rows for sizes that no earlier file has.
    pub new: usize,
    /// Its rows for sizes that one has.
    pub replacing: usize,
}

impl RowContest {
    /// Drops and counts the rows that lose.
    pub fn hold(
        later: &Logic,
        earlier: &[(LogicPurpose, PathBuf)],
        verdicts: &[RivalVerdict],
        replace: bool,
        counts: &mut MergeCounts,
    ) -> Result<Self> {
        let (purpose, mut known, mut measured) = (later.purpose(), HashSet::new(), HashSet::new());
        for (_, path) in earlier.iter().filter(|x| x.0.competes_with(&purpose)) {
            let logic = Logic::read(path)?;
            known.extend(logic.sizes());
            measured.extend(logic.measured_sizes());
        }
        let mut table = MergedTable::read(&later.path)?;
        let (mut dropped, mut new, mut replacing) = (HashSet::new(), 0, 0);
        for row in &later.tuned.rows {
            let size = later.tuned.size(row);
            let is_demotion = row.timing == TimingSource::Modelled && measured.contains(&size);
            if is_demotion && !replace {
                counts.protected += 1;
                dropped.insert(row.position);
            } else if row.beaten_by.contains(&Rival::Library) {
                counts.kept += 1;
                dropped.insert(row.position);
            } else if known.contains(&size) {
                replacing += 1;
                if is_demotion {
                    table.set_replaces();
                }
            } else {
                new += 1;
            }
        }
        verdicts.iter().for_each(|verdict| table.note(verdict));
        table.drop_rows(&dropped);
        Ok(RowContest {
            table,
            is_whole: dropped.is_empty(),
            new,
            replacing,
        })
    }
}
