//! Merges the rows of a later logic file, with their solutions, into an earlier one.

use std::cmp::Ordering;
use std::collections::{HashMap, HashSet};
use std::hash::BuildHasher;
use std::path::Path;

use tensile_core::ProblemType;
use tensile_core::index::{Distance, RowAuthority};

use super::MergeCounts;
use super::comments::comments;
use crate::error::{Error, Result};
use crate::yaml::Document;
use crate::{
    Allowance, CardFilter, Logic, LogicFile, LogicRow, LogicSolution, Rival, TimingSource, Variant,
};

/// What two files must share for their rows to go in one table.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct MergeKey {
    calls: (Option<CardFilter>, Variant, ProblemType),
    kind: TableKind,
}

/// Our tuner's rows never join another's: they would displace those rows at the sizes near them.
#[derive(PartialEq, Eq, Hash)]
enum TableKind {
    /// With the compute units that it was tuned on.
    Tuning(Option<u32>),
    /// With how far its rows count.
    Nearest(Distance, RowAuthority),
}

/// Returns `None` for a file without a table, which cannot be merged.
pub(super) fn key(logic: &Logic) -> Option<MergeKey> {
    let kind = match logic.is_tuning() {
        true => TableKind::Tuning(logic.tuned.scope.compute_units),
        false => TableKind::Nearest(logic.table()?.distance, logic.authority()),
    };
    let calls = (logic.hardware, logic.variant, logic.problem.clone());
    Some(MergeKey { calls, kind })
}

/// Whether a rival's own choice is no slower than a row's winner.
#[derive(Clone, Copy, Debug)]
pub struct RivalVerdict {
    /// The row's position in its table.
    pub position: usize,
    /// The library that was timed.
    pub rival: Rival,
    /// The answer.
    pub is_beaten: bool,
    /// If not, the most that a call may allow for that to stay so.
    pub ceiling: Allowance,
}

/// A file that takes rows. Each costs the same, however many the file has.
pub(super) struct MergedTable {
    /// It still has the rows that were replaced, and their solutions.
    file: LogicFile,
    comments: Vec<String>,
    /// The meaning of each solution of `file`, without its line and index.
    solutions: Vec<LogicSolution>,
    /// The positions of the solutions, by the hash of their meaning.
    by_hash: HashMap<u64, Vec<usize>>,
    /// The positions of the rows that stand, by their extents.
    by_extents: HashMap<Vec<u64>, Vec<usize>>,
    /// The extents whose rows were timed against a library of the earlier logic, and beat it.
    won: HashSet<Vec<u64>>,
    is_tuning: bool,
    /// Whether it has taken any row.
    pub is_changed: bool,
}

impl MergedTable {
    pub fn read(path: &Path) -> Result<Self> {
        let text = crate::read_text(path)?;
        let read = |document: Document| {
            let logic = crate::read(path, document.root(), None)?;
            Ok((LogicFile::copy(document.root(), &logic)?, logic))
        };
        let both = Document::parse(&text).and_then(read);
        let (file, logic) = both.map_err(|error| Error::in_file(path, error))?;
        let is_tuning = logic.is_tuning();
        let current = HashSet::<_>::from_iter(logic.tuned.current().map(|row| row.position));
        let mut solutions = logic.solutions.into_iter().collect::<Result<Vec<_>>>()?;
        for solution in &mut solutions {
            (solution.line, solution.record.library_logic_index) = (0, None);
        }
        let mut table = MergedTable {
            file,
            comments: comments(&text),
            solutions,
            by_hash: HashMap::new(),
            by_extents: HashMap::new(),
            won: HashSet::new(),
            is_tuning,
            is_changed: false,
        };
        for position in 0..table.solutions.len() {
            let hash = table.hash(&table.solutions[position]);
            table.by_hash.entry(hash).or_default().push(position);
        }
        table.list_rows(0);
        if is_tuning {
            (table.by_extents.values_mut()).for_each(|rows| rows.retain(|x| current.contains(x)));
        }
        Ok(table)
    }

    /// A record has floats, so only its text can be hashed.
    fn hash(&self, solution: &LogicSolution) -> u64 {
        let text = format!("{:?}", solution.record);
        self.by_hash.hasher().hash_one((&solution.kernel, text))
    }

    fn extents<'r>(&self, row: &'r LogicRow) -> &'r [u64] {
        &row.sizes[..self.file.index_order.len().min(row.sizes.len())]
    }

    fn list_rows(&mut self, first: usize) {
        for position in first..self.file.rows.len() {
            let extents = self.extents(&self.file.rows[position]).to_vec();
            self.by_extents.entry(extents).or_default().push(position);
        }
    }

    /// Drops the rows at these positions of a file that was just read.
    pub fn drop_rows(&mut self, positions: &HashSet<usize>) {
        for rows in self.by_extents.values_mut() {
            rows.retain(|position| !positions.contains(position));
        }
        self.by_extents.retain(|_, rows| !rows.is_empty());
        if !positions.is_empty() {
            (self.is_changed, self.file.scope.first_rows) = (true, None);
        }
    }

    /// Notes a verdict on a row of a file that was just read.
    pub fn note(&mut self, verdict: &RivalVerdict) {
        let Some(row) = self.file.rows.get_mut(verdict.position) else {
            return;
        };
        self.is_changed |= row.beaten_by.contains(&verdict.rival) != verdict.is_beaten
            || !verdict.ceiling.contains(row.ceiling);
        row.beaten_by.retain(|&rival| rival != verdict.rival);
        row.beaten_by
            .extend(verdict.is_beaten.then_some(verdict.rival));
        row.ceiling = row.ceiling.and(verdict.ceiling);
        let extents = self.extents(&self.file.rows[verdict.position]).to_vec();
        self.won.extend((!verdict.is_beaten).then_some(extents));
    }

    pub fn has_rows(&self) -> bool {
        !self.by_extents.is_empty()
    }

    /// Lets its modelled rows take their sizes from the measured rows of other files.
    pub fn set_replaces(&mut self) {
        self.is_changed |= !std::mem::replace(&mut self.file.scope.replaces, true);
    }

    /// Leaves the sizes that it has no row for to the other logic of our tuner.
    pub fn set_on_top(&mut self) {
        self.is_changed |= !std::mem::replace(&mut self.file.scope.on_top, true);
    }

    fn standing(&self) -> Vec<&LogicRow> {
        let mut positions = Vec::from_iter(self.by_extents.values().flatten());
        positions.sort_unstable();
        Vec::from_iter(positions.into_iter().map(|&x| &self.file.rows[x]))
    }

    /// Whether a later row counts for every call that an earlier one of its size serves.
    fn covers(&self, old: &LogicRow, later: &MergedTable, new: &LogicRow) -> bool {
        let needs = |table: &Self, row: &LogicRow| table.solutions[row.solution].needs([1; 4]);
        new.ceiling.contains(old.ceiling)
            && needs(self, old).contains(needs(later, new))
            && new.beaten_by.iter().all(|x| old.beaten_by.contains(x))
    }

    /// Selection looks only at extents, so a later row replaces all rows with the same extents. In
    /// a tuning, those that serve other calls too stay, after it. Returns whether it took every
    /// row.
    pub fn absorb(
        &mut self,
        mut later: MergedTable,
        replace: bool,
        counts: &mut MergeCounts,
    ) -> bool {
        let standing = Vec::from_iter(later.standing().into_iter().cloned());
        let has_won = |row| later.won.contains(later.extents(row));
        let wins = Vec::from_iter(standing.iter().map(has_won));
        let count = std::mem::replace(&mut later.file.rows, standing).len();
        reorder(&mut later.file, &self.file.index_order);
        later.by_extents.clear();
        later.list_rows(0);
        let is_modelled = |row: &LogicRow| row.timing == Some(TimingSource::Modelled);
        let has_lost = |row: &LogicRow| row.beaten_by.contains(&Rival::Library);
        let (mut rivals, mut taken) = (HashMap::new(), Vec::new());
        for (row, has_won) in later.file.rows.iter().zip(wins) {
            let extents = self.extents(row);
            let rival = rivals.entry(extents).or_insert_with(|| {
                let rows = self
                    .by_extents
                    .get(extents)?
                    .iter()
                    .map(|&x| &self.file.rows[x]);
                // Of several, the slowest is the one that every call can use.
                let rank = |old: &LogicRow| (!is_modelled(old), -old.speed);
                let by_rank = |a: &&LogicRow, b: &&LogicRow| rank(a).partial_cmp(&rank(b));
                let rows = rows.filter(|old| !has_lost(old));
                rows.max_by(|a, b| by_rank(a, b).unwrap_or(Ordering::Equal))
                    .cloned()
            });
            // Speeds can be compared only if they were found in the same way.
            let is_comparable = |old: &LogicRow| old.timing.is_some() && old.timing == row.timing;
            let is_demotion = |old: &LogicRow| is_modelled(row) && !is_modelled(old);
            // The rows of one size stand or fall together, by the slowest.
            let alike = later.by_extents.get(extents).into_iter().flatten();
            let speed = alike
                .map(|&x| later.file.rows[x].speed)
                .fold(row.speed, f64::min);
            let loses_more =
                |old: &LogicRow| row.beaten_by.iter().any(|x| !old.beaten_by.contains(x));
            // Stored speeds may be those of different calls, so a timing of both comes first.
            let is_of_logic = |x: &Rival| matches!(x, Rival::Logic | Rival::Defaults);
            let has_won_all = has_won && !row.beaten_by.iter().any(is_of_logic);
            let holds = |old: &LogicRow| {
                !has_won_all && old.ceiling == row.ceiling && old.speed >= speed
                    || !has_won && loses_more(old)
            };
            match rival {
                Some(old) if !replace && is_demotion(old) => {
                    counts.protected += 1;
                    continue;
                }
                Some(old) if !replace && is_comparable(old) && holds(old) => {
                    counts.kept += 1;
                    continue;
                }
                Some(_) => counts.replaced += 1,
                None => counts.added += 1,
            }
            taken.push(row);
        }

        let is_whole = taken.len() == count;
        let (first, mut positions) = (self.file.rows.len(), HashMap::new());
        let mut staying = Vec::new();
        for row in &taken {
            let extents = self.extents(row);
            let alike = || {
                later.by_extents[extents]
                    .iter()
                    .map(|&x| &later.file.rows[x])
            };
            let stays = |old: &&LogicRow| {
                self.is_tuning
                    && !has_lost(old)
                    && !alike().any(|new| self.covers(old, &later, new))
            };
            let old = self.by_extents.get(extents).into_iter().flatten();
            staying.extend(old.map(|&x| &self.file.rows[x]).filter(stays).cloned());
            self.by_extents.remove(extents);
        }
        for row in taken {
            let intern = || self.intern(&later, row.solution);
            let solution = *positions.entry(row.solution).or_insert_with(intern);
            self.file.rows.push(LogicRow {
                solution,
                ..row.clone()
            });
        }
        self.file.rows.extend(staying);
        self.list_rows(first);
        if self.file.rows.len() > first {
            self.is_changed = true;
            if self.is_tuning {
                self.file.scope.first_rows.get_or_insert(first);
            }
            self.comments.extend(later.comments);
            self.file.scope.replaces |= later.file.scope.replaces;
        }
        is_whole
    }

    /// Returns the file's text: each of its comments once, a tuning's first rows, and then the rows
    /// that stand. Solutions that lost all their rows are left out.
    pub fn into_text(mut self) -> String {
        let named = |rows: &[LogicRow]| HashSet::<_>::from_iter(rows.iter().map(|x| x.solution));
        let ever = named(&self.file.rows);
        let first = self
            .file
            .scope
            .first_rows
            .unwrap_or(0)
            .min(self.file.rows.len());
        let later = self.by_extents.values().flatten().filter(|&&x| x >= first);
        let mut kept = Vec::from_iter((0..first).chain(later.copied()));
        kept.sort_unstable();
        self.file.rows = Vec::from_iter(kept.iter().map(|&x| self.file.rows[x].clone()));
        let still = named(&self.file.rows);
        (self.file).retain_solutions(|x| still.contains(&x) || !ever.contains(&x));
        let mut seen = HashSet::new();
        let comments = self.comments.iter().filter(|x| seen.insert(*x));
        comments.map(String::as_str).collect::<String>() + &self.file.to_string()
    }

    /// Returns the position of another file's solution in this one, and adds it if it is new.
    fn intern(&mut self, other: &MergedTable, position: usize) -> usize {
        let solution = &other.solutions[position];
        let alike = self.by_hash.entry(self.hash(solution)).or_default();
        if let Some(&known) = alike.iter().find(|&&x| self.solutions[x] == *solution) {
            return known;
        }
        alike.push(self.solutions.len());
        let mut keys = other.file.solutions[position].clone();
        if keys.get("ProblemType").is_none() {
            keys.set("ProblemType", "derive");
        }
        self.file.solutions.push(keys);
        self.solutions.push(solution.clone());
        self.solutions.len() - 1
    }
}

/// Puts the sizes of each row in another order of the same indices.
fn reorder(file: &mut LogicFile, order: &[u8]) {
    let position = |role| file.index_order.iter().position(|own| own == role);
    // Files without a batch index disagree on the numbers, but all have m, n and k in that order.
    let positions: Option<Vec<_>> = order.iter().map(position).collect();
    let differs = order != file.index_order && order.len() == file.index_order.len();
    if let Some(positions) = positions.filter(|_| differs) {
        for row in &mut file.rows {
            let sizes = Vec::from_iter(positions.iter().map(|&position| row.sizes[position]));
            row.sizes[..sizes.len()].copy_from_slice(&sizes);
        }
    }
}
