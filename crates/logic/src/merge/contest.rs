//! Holds a later file's tuned rows against the rows that any earlier file has for their sizes.

use std::collections::HashSet;
use std::path::PathBuf;

use super::MergeCounts;
use super::table::{MergedTable, RivalVerdict};
use crate::error::Result;
use crate::{Logic, LogicPurpose, Rival, TimingSource};

/// A file of an earlier input.
pub(super) struct EarlierLogic {
    path: PathBuf,
    purpose: LogicPurpose,
    /// Whether it has rows of our tuner that serve other sizes only for want of other logic.
    is_tuned: bool,
}

impl From<Logic> for EarlierLogic {
    fn from(logic: Logic) -> Self {
        EarlierLogic {
            purpose: logic.purpose(),
            is_tuned: !logic.tuned.rows.is_empty() && !logic.tuned.scope.nearest_rows,
            path: logic.path,
        }
    }
}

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
        earlier: &[EarlierLogic],
        verdicts: &[RivalVerdict],
        replace: bool,
        counts: &mut MergeCounts,
    ) -> Result<Self> {
        let (purpose, mut known, mut measured) = (later.purpose(), HashSet::new(), HashSet::new());
        for file in earlier.iter().filter(|x| x.purpose.competes_with(&purpose)) {
            let logic = Logic::read(&file.path)?;
            known.extend(logic.sizes());
            measured.extend(logic.measured_sizes());
        }
        let mut table = MergedTable::read(&later.path)?;
        let (mut dropped, mut new, mut replacing) = (HashSet::new(), 0, 0);
        for row in later.tuned.current() {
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
        let is_beneath = |x: &EarlierLogic| x.is_tuned && x.purpose.is_like(&purpose);
        if later.is_tuning() && earlier.iter().any(is_beneath) {
            table.set_on_top();
        }
        Ok(RowContest {
            table,
            is_whole: dropped.is_empty(),
            new,
            replacing,
        })
    }
}
