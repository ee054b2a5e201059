//! Records a run's results, so that a killed run can resume and shards can be merged.
//!
//! A journal is one line of JSON for the [`JournalHeader`], and then one for each result. Results
//! name candidates by their position in the `candidates.yaml` of their group.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};
use tensile_codegen::SOURCE_DIGEST;

use super::options::{SearchOptions, Shard};
use super::outcome::Outcome;
use super::output::layout::PROBLEMS;

const VERSION: u32 = 1;

/// The settings of a run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct JournalHeader {
    pub version: u32,
    /// The release that began the run. Any other can continue it.
    pub generator: String,
    pub hardware: String,
    /// `sim`, `hip`, `kfd` or `cuda`.
    pub runtime: String,
    pub limits: SearchOptions,
    pub shard: Option<Shard>,
    pub config: String,
}

/// Identifies this release. Another one may derive other candidates, or generate other code.
pub(super) fn release() -> String {
    format!("{} {SOURCE_DIGEST}", env!("CARGO_PKG_VERSION"))
}

impl JournalHeader {
    pub fn new(
        card: &super::TuningCard,
        limits: SearchOptions,
        shard: Option<Shard>,
        config: String,
    ) -> Self {
        JournalHeader {
            version: VERSION,
            generator: release(),
            hardware: card.hardware.to_string(),
            runtime: card.runtime().into(),
            limits,
            shard,
            config,
        }
    }

    /// Names the first setting, other than the shard and the release, in which another run differs.
    pub fn difference(&self, other: &JournalHeader) -> Option<&'static str> {
        let same_device = self.hardware == other.hardware && self.runtime == other.runtime;
        let differences = [
            (self.config != other.config, "config"),
            (!same_device, "kind of device"),
            (self.limits != other.limits, "choice of options"),
        ];
        differences.into_iter().find(|x| x.0).map(|x| x.1)
    }
}

/// The job to run on a candidate. Sizes are named by their position in the group.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum JobKind {
    /// Validation at a small ragged size.
    Check,
    /// Timing. On a GPU, validation at the same size comes first.
    Time(usize),
    /// Validation of a winner on the simulator.
    Confirm(usize),
    /// Timing of a rival's own choice at a size, under one of `Setup::allowances`. The rival's
    /// position takes the place of the candidate's.
    Rival(usize, usize),
}

/// The position of a group, the position of one of its candidates, and what is done with it.
pub(crate) type Job = (usize, usize, JobKind);

#[derive(Serialize, Deserialize)]
enum JournalLine {
    Result(Job, Outcome),
    /// The time limit has ended the run, which then finishes with what it has.
    Cut,
    Finished,
}

pub(crate) struct JournalContents {
    pub header: JournalHeader,
    pub results: HashMap<Job, Outcome>,
    pub finished: bool,
    /// Whether it finished only because of its time limit.
    pub is_cut: bool,
}

/// Returns the journal's path in the output folder `out`.
pub(crate) fn path(out: &Path) -> PathBuf {
    out.join(PROBLEMS).join("journal.jsonl")
}

impl JournalContents {
    pub fn read(out: &Path) -> Result<Self> {
        let path = path(out);
        let read = || {
            let record = JournalContents::parse(&fs::read(&path)?)?;
            record.context("it is damaged; run its `tensile tune` again")
        };
        read().with_context(|| format!("cannot read {}", path.display()))
    }

    /// A truncated line counts as unfinished work. A journal without a header gives `None`.
    fn parse(bytes: &[u8]) -> Result<Option<Self>> {
        let mut lines = bytes.split(|&byte| byte == b'\n');
        let first = lines.next().unwrap_or_default();
        check_version(first)?;
        let Ok(header) = serde_json::from_slice(first) else {
            return Ok(None);
        };
        let (mut results, mut finished) = (HashMap::new(), false);
        let (mut follows_cut, mut is_cut) = (false, false);
        for line in lines.filter_map(|line| serde_json::from_slice(line).ok()) {
            is_cut = std::mem::replace(&mut follows_cut, matches!(line, JournalLine::Cut));
            finished = matches!(line, JournalLine::Finished);
            if let JournalLine::Result(job, outcome) = line {
                results.insert(job, outcome);
            }
        }
        Ok(Some(JournalContents {
            header,
            results,
            finished,
            is_cut,
        }))
    }
}

/// Refuses other versions of the format. Every version keeps this key in its header.
fn check_version(header: &[u8]) -> Result<()> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    match serde_json::from_slice(header) {
        Ok(Versioned { version }) if version != VERSION => bail!(
            "it has version {version}, and this release reads only version {VERSION}; \
             use the tensile that wrote it, or another folder"
        ),
        _ => Ok(()),
    }
}

/// An open journal. No other run can use its folder meanwhile.
pub(crate) struct Journal {
    path: PathBuf,
    open: Mutex<(File, HashMap<Job, Outcome>)>,
}

impl Journal {
    /// Locks the journal in `out`, and returns it with what it holds. Resume or restart it next.
    pub fn lock(out: &Path) -> Result<(Self, Option<JournalContents>)> {
        let path = path(out);
        let open = || {
            fs::create_dir_all(out.join(PROBLEMS))?;
            let mut options = File::options();
            let mut file = options.read(true).append(true).create(true).open(&path)?;
            // Some shared file systems have no locks; the run then continues without one.
            if let Err(fs::TryLockError::WouldBlock) = file.try_lock() {
                bail!("another run is using it; wait for that, or choose another output folder");
            }
            let mut bytes = Vec::new();
            file.read_to_end(&mut bytes)?;
            Ok((file, JournalContents::parse(&bytes)?))
        };
        let (file, earlier) = open().with_context(|| format!("cannot use {}", path.display()))?;
        let open = Mutex::new((file, HashMap::new()));
        Ok((Journal { path, open }, earlier))
    }

    pub fn resume(&mut self, earlier: JournalContents) {
        self.state().1 = earlier.results;
    }

    /// Empties the journal for another run.
    pub fn restart(&mut self, header: &JournalHeader) -> Result<()> {
        let (header, file) = (serde_json::to_vec(header)?, &mut self.state().0);
        let written = file.set_len(0).and_then(|()| file.write_all(&header));
        written.with_context(|| format!("cannot write {}", self.path.display()))
    }

    fn state(&self) -> MutexGuard<'_, (File, HashMap<Job, Outcome>)> {
        self.open.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Returns the number of results.
    pub fn count(&self) -> usize {
        self.state().1.len()
    }

    pub fn get(&self, job: Job) -> Option<Outcome> {
        self.state().1.get(&job).cloned()
    }

    /// Returns the outcome of a job, and runs the job only if the journal has none.
    pub fn once(&self, job: Job, work: impl FnOnce() -> Result<Outcome>) -> Result<Outcome> {
        if let Some(outcome) = self.get(job) {
            return Ok(outcome);
        }
        let outcome = work()?;
        self.append(&JournalLine::Result(job, outcome.clone()))?;
        self.state().1.insert(job, outcome.clone());
        Ok(outcome)
    }

    /// Returns the positions of the groups that have results.
    pub fn groups(&self) -> HashSet<usize> {
        self.state().1.keys().map(|job| job.0).collect()
    }

    pub fn finish(&self, is_cut: bool) -> Result<()> {
        if is_cut {
            self.append(&JournalLine::Cut)?;
        }
        self.append(&JournalLine::Finished)
    }

    /// Appends a line. The line break comes first, so it also ends a line that a killed run truncated.
    fn append(&self, line: &JournalLine) -> Result<()> {
        let text = format!("\n{}", serde_json::to_string(line)?);
        let written = self.state().0.write_all(text.as_bytes());
        let remedy = "free some space, and the same command resumes from here";
        written.with_context(|| format!("cannot write {} ({remedy})", self.path.display()))
    }
}
