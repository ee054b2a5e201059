//! Merges the rows of later logic into earlier logic for the same card and problem type.
//!
//! Our tuner's rows stay in files of their own. Everything is read and checked before anything is
//! written. A file that gets no new row is copied unchanged.

mod comments;
mod contest;
mod table;

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::{Logic, LogicTarget, find};
use contest::{EarlierLogic, RowContest};
use table::MergedTable;
pub use table::RivalVerdict;

/// What a merge did with the later rows.
#[derive(Default)]
pub struct MergeCounts {
    /// The files of the result.
    pub files: usize,
    /// Rows for new sizes.
    pub added: usize,
    /// Rows that replaced earlier ones.
    pub replaced: usize,
    /// Rows that were dropped because the earlier choice was no slower.
    pub kept: usize,
    /// Modelled rows that were dropped because the earlier one was not modelled.
    pub protected: usize,
}

/// The logic files of one input.
pub struct MergeInput {
    /// The folder at which their names in the result start.
    pub base: PathBuf,
    /// Their paths.
    pub files: Vec<PathBuf>,
    /// For some files, how their rows fare against libraries of the earlier inputs.
    pub verdicts: HashMap<PathBuf, Vec<RivalVerdict>>,
}

/// A file of the result.
struct MergedFile {
    /// The file that it starts as.
    start: PathBuf,
    /// The files of which it took every row.
    sources: Vec<PathBuf>,
    table: Option<MergedTable>,
    /// Its text, if that differs from that of `start`.
    changed: Option<String>,
}

impl MergedFile {
    fn text(&self) -> Result<String> {
        let source = &self.start;
        match &self.changed {
            Some(text) => Ok(text.clone()),
            None => fs::read_to_string(source).map_err(|error| Error::io("read", source, error)),
        }
    }

    /// Whether writing it to `path` loses nothing.
    fn may_replace(&self, path: &Path) -> Result<bool> {
        let Ok(real) = path.canonicalize() else {
            return Ok(!path.is_symlink());
        };
        let is_it = |source: &PathBuf| source.canonicalize().is_ok_and(|source| source == real);
        Ok(self.sources.iter().any(is_it) || fs::read_to_string(path).ok() == Some(self.text()?))
    }
}

/// Merges logic, the oldest first, and calls `write` for each file in `out`.
///
/// With `replace`, a later row wins even if it is slower, or if only its speed is modelled.
pub fn merge<E: From<Error>>(
    inputs: &[MergeInput],
    out: &Path,
    replace: bool,
    write: impl Fn(&Path, &str) -> std::result::Result<(), E>,
) -> std::result::Result<MergeCounts, E> {
    let mut counts = MergeCounts::default();
    let mut outputs = gather(inputs, replace, &mut counts)?;
    for (name, output) in &mut outputs {
        let table = output.table.take().filter(|table| table.is_changed);
        output.changed = table.map(MergedTable::into_text);
        let path = out.join(name);
        if !output.may_replace(&path)? {
            let (path, out) = (path.display(), out.display());
            Err(Error::File(format!(
                "{path} would be overwritten; to merge into {out}, name it as the first input too, \
                 or else choose another output folder"
            )))?;
        }
    }
    for (name, output) in &outputs {
        write(&out.join(name), &output.text()?)?;
        counts.files += 1;
    }
    Ok(counts)
}

/// Returns the files of the result, by name.
fn gather(
    inputs: &[MergeInput],
    replace: bool,
    counts: &mut MergeCounts,
) -> Result<BTreeMap<PathBuf, MergedFile>> {
    let mut outputs = BTreeMap::<PathBuf, MergedFile>::new();
    // For each kind of table, the first file of the earlier inputs that has one.
    let mut takers = HashMap::new();
    let mut earlier = Vec::new();
    for (number, input) in inputs.iter().enumerate() {
        let mut sources = find(&input.files)?;
        sources.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        let (mut new_takers, count) = (Vec::new(), earlier.len());
        for source in sources {
            // Builds skip the logic of an unknown card, so it is only copied.
            let logic = match source.target {
                LogicTarget::Unsupported(_) => None,
                _ => Some(Logic::read(&source.path)?),
            };
            let (source, key) = (source.path, logic.as_ref().and_then(table::key));
            let is_later = |logic: &&Logic| number > 0 && !logic.tuned.rows.is_empty();
            let mut contest = None;
            if let Some(logic) = logic.as_ref().filter(is_later) {
                let verdicts = input.verdicts.get(&source).map_or(&[][..], Vec::as_slice);
                contest = Some(RowContest::hold(
                    logic,
                    &earlier[..count],
                    verdicts,
                    replace,
                    counts,
                )?);
            }
            earlier.extend(logic.map(EarlierLogic::from));

            let taker = key.as_ref().and_then(|key| takers.get(key));
            if let Some(output) = taker.and_then(|name| outputs.get_mut(name)) {
                let table = output.table.take();
                let mut table = table.map_or_else(|| MergedTable::read(&output.start), Ok)?;
                let later = contest.map_or_else(|| MergedTable::read(&source), |x| Ok(x.table))?;
                let is_whole = table.absorb(later, replace, counts);
                output.table = Some(table);
                output.sources.extend(is_whole.then_some(source));
                continue;
            }
            if let Some(contest) = &contest {
                counts.added += contest.new;
                counts.replaced += contest.replacing;
                if !contest.table.has_rows() {
                    continue;
                }
            }
            let mut name = (source.strip_prefix(&input.base).unwrap_or(&source)).to_owned();
            while outputs.contains_key(&name) {
                let stem = name.file_stem().unwrap_or_default().to_string_lossy();
                name.set_file_name(format!("{stem}_{number}.yaml"));
            }
            new_takers.extend(key.map(|key| (key, name.clone())));
            let is_whole = contest.as_ref().is_none_or(|contest| contest.is_whole);
            let output = MergedFile {
                sources: Vec::from_iter(is_whole.then(|| source.clone())),
                start: source,
                table: contest.map(|contest| contest.table),
                changed: None,
            };
            outputs.insert(name, output);
        }
        for (key, name) in new_takers {
            takers.entry(key).or_insert(name);
        }
    }
    Ok(outputs)
}
