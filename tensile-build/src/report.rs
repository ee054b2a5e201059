//! The notices, progress and summary that a build reports.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

/// A message from a running build. It may come from any thread.
#[derive(Clone, Copy, Debug)]
pub enum BuildEvent<'a> {
    /// A warning for the user.
    Notice(&'a str),
    /// A line for verbose output.
    Detail(&'a str),
    /// How much of the work is done.
    Progress {
        /// Steps so far.
        done: u64,
        /// Steps in all.
        total: u64,
    },
}

/// A summary of a build's output.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "tools", derive(serde::Serialize, serde::Deserialize))]
pub struct BuildSummary {
    /// Solutions in the index.
    pub solutions: u64,
    /// Kernels in the code objects, helpers included.
    pub kernels: u64,
    /// How many of those kernels came from the cache.
    pub cache_hits: u64,
    /// Bytes of output.
    pub bytes: u64,
    /// The errors of the solutions that `keep_going` left out.
    pub left_out: Vec<String>,
    /// Every [`BuildEvent::Notice`], sorted.
    pub notices: Vec<String>,
}

pub(crate) type Observer<'a> = &'a (dyn Fn(BuildEvent) + Sync);

/// A number that threads add to.
#[derive(Default)]
pub(crate) struct AtomicCounter(AtomicU64);

impl AtomicCounter {
    /// Returns the new value.
    pub fn add(&self, count: usize) -> u64 {
        self.0.fetch_add(count as u64, Relaxed) + count as u64
    }

    pub fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }
}

pub(crate) struct BuildReporter<'a> {
    observer: Observer<'a>,
    notices: Mutex<BTreeSet<String>>,
    done: AtomicCounter,
    /// The total number of progress steps. It starts as one for each solution and target.
    pub steps: AtomicCounter,
    pub kernels: AtomicCounter,
    pub compiled: AtomicCounter,
}

impl<'a> BuildReporter<'a> {
    pub fn new(observer: Observer<'a>) -> Self {
        BuildReporter {
            observer,
            notices: Mutex::default(),
            done: AtomicCounter::default(),
            steps: AtomicCounter::default(),
            kernels: AtomicCounter::default(),
            compiled: AtomicCounter::default(),
        }
    }

    /// Reports a notice, unless the same text was reported before.
    pub fn notice(&self, text: String) {
        let mut notices = self.notices.lock().unwrap_or_else(PoisonError::into_inner);
        if !notices.contains(&text) {
            (self.observer)(BuildEvent::Notice(&text));
            notices.insert(text);
        }
    }

    pub fn notices(&self) -> Vec<String> {
        let notices = self.notices.lock().unwrap_or_else(PoisonError::into_inner);
        notices.iter().cloned().collect()
    }

    pub fn detail(&self, text: &str) {
        (self.observer)(BuildEvent::Detail(text));
    }

    pub fn advance(&self, steps: usize) {
        let done = self.done.add(steps);
        let total = self.steps.get().max(done);
        (self.observer)(BuildEvent::Progress { done, total });
    }
}
