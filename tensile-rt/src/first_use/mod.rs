//! Tunes calls at their first use, and gives calls the winners that were kept or embedded.
//!
//! All of this happens only when a problem is not in the plan cache.

mod contest;
mod file;
mod scratch;

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Mutex, PoisonError, RwLock};

use tensile_core::winners::{self, KeptWinner};

use crate::plan::Schedule;
use crate::problem::Query;
use crate::select::sub_library::LoadedIndex;
use crate::store::FileStore;
use crate::{Device, Error, Hardware, Metric, Problem, Processor, Selection, Solution, select};
use file::WinnerFile;

/// A card's processor and compute units, and the text of a call.
type CallKey = ((Processor, u32), String);

/// The measured winners of one library.
pub(crate) struct Winners {
    /// The library's checksum. A folder has none, and no model to propose rivals.
    library: Option<u64>,
    /// The kernel of each call.
    known: RwLock<HashMap<CallKey, String>>,
    /// The devices that tune, each with its file. The lock also keeps them from timing at once.
    tuners: Mutex<Vec<(Device, WinnerFile)>>,
}

fn card(hardware: &Hardware) -> (Processor, u32) {
    (hardware.target.processor, hardware.compute_units)
}

/// Returns `None` for a call that is not tuned, or that asks for another way to choose.
fn key(Query { hardware, shape }: Query<'_>) -> Option<CallKey> {
    let is_usual = (shape.selection, shape.metric, shape.splits)
        == (Selection::Model, Metric::default(), None);
    Some((card(hardware), shape.call_text().filter(|_| is_usual)?))
}

/// Solutions that share a kernel may differ in their splits.
fn identity(solution: &Solution) -> String {
    format!(
        "{}/{}",
        solution.name(),
        solution.size_mapping().global_split_u
    )
}

impl Winners {
    /// Starts with those that the library embeds.
    pub fn new(store: &FileStore) -> Result<Self, Error> {
        let winners = Winners {
            library: store.checksum(),
            known: RwLock::default(),
            tuners: Mutex::default(),
        };
        if let Some(id) = winners
            .library
            .and_then(|_| store.find(winners::FILE, None).ok())
        {
            let bytes = store.read(winners::FILE, id)?;
            winners.learn(
                bytes
                    .split(|&byte| byte == b'\n')
                    .filter_map(KeptWinner::parse),
            );
        }
        Ok(winners)
    }

    /// The first winner of a call stays, so that all processes agree on it.
    fn learn(&self, winners: impl IntoIterator<Item = KeptWinner>) {
        let mut known = self.known.write().unwrap_or_else(PoisonError::into_inner);
        for winner in winners {
            (known.entry((winner.card, winner.call))).or_insert(winner.kernel);
        }
    }

    fn kernel(&self, query: Query<'_>) -> Option<String> {
        let known = self.known.read().unwrap_or_else(PoisonError::into_inner);
        (!known.is_empty()).then(|| known.get(&key(query)?).cloned())?
    }

    /// Lets a device tune the calls that are planned for its card.
    pub fn tune_on(&self, device: &Device, path: &Path) -> Result<(), Error> {
        let library = self.library.ok_or_else(|| {
            let remedy = "build the library with `Builder` or `tensile build`";
            Error::BadLibrary(format!(
                "a library folder has no model to tune with; {remedy}"
            ))
        })?;
        // This fails on a device without a clock.
        device.stream()?.time(|| Ok(()))?;
        let mut file = WinnerFile::open(path, library)?;
        self.learn(file.turn().1);
        let mut tuners = self.tuners.lock().unwrap_or_else(PoisonError::into_inner);
        tuners.retain(|tuner| card(tuner.0.hardware()) != card(device.hardware()));
        tuners.push((device.clone(), file));
        Ok(())
    }

    /// Returns a call's winner, if it has one that fits.
    pub fn find(&self, root: &LoadedIndex, query: Query<'_>) -> Result<Option<Solution>, Error> {
        let Some(kernel) = self.kernel(query) else {
            return Ok(None);
        };
        let fitting = select::all(root, query)?;
        Ok(fitting.into_iter().find(|x| identity(x) == kernel))
    }

    /// Tunes a scheduled call if that is asked for and not yet done. Returns whether it has a new
    /// winner. If it cannot be timed, as for lack of memory, it keeps the library's choice.
    pub fn tune(&self, root: &LoadedIndex, schedule: &Schedule, problem: &Problem) -> bool {
        let (hardware, shape) = (&schedule.hardware, &schedule.form.shape);
        let query = Query { hardware, shape };
        if let Some(kernel) = self.kernel(query) {
            // Another thread may have found it since.
            return schedule
                .only_solution()
                .is_some_and(|x| identity(x) != kernel);
        }
        let mut tuners = self.tuners.lock().unwrap_or_else(PoisonError::into_inner);
        let mut tune = || {
            let (device, file) = tuners
                .iter_mut()
                .find(|x| card(x.0.hardware()) == card(hardware))?;
            let ((card, call), present) = (key(query)?, schedule.only_solution()?);
            let (turn, news) = file.turn();
            self.learn(news);
            if self.kernel(query).is_none() {
                let problem = Problem {
                    shape: shape.with_one_batch_dimension(),
                    ..*problem
                };
                let (winner, nanoseconds) = contest::hold(device, root, &problem, present).ok()?;
                let winner = KeptWinner {
                    library: self.library?,
                    card,
                    kernel: identity(&winner),
                    nanoseconds,
                    call,
                };
                turn.append(&winner);
                self.learn([winner]);
            }
            Some(())
        };
        tune().is_some()
    }
}
