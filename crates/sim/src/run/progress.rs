//! Tells a long loop from an endless one.
//!
//! A sum of any length keeps loading from new addresses. So a wave may run on after each stretch of
//! `step_limit` instructions, if that stretch loaded from a range of addresses that no earlier one had.

use std::collections::HashSet;

use crate::FaultKind;
use crate::fault::Result;

#[derive(Default)]
pub(super) struct WaveProgress {
    /// The instructions of this stretch, up to the wave's last jump.
    steps: u64,
    /// The lowest and the highest address that this stretch has loaded from.
    loaded: Option<[u64; 2]>,
    earlier: HashSet<[u64; 2]>,
}

impl WaveProgress {
    #[inline]
    pub fn note_load(&mut self, address: u64) {
        let [low, high] = self.loaded.unwrap_or([address; 2]);
        self.loaded = Some([low.min(address), high.max(address)]);
    }

    /// Counts instructions, and faults at the end of a stretch that made no progress.
    #[inline]
    pub fn advance(&mut self, steps: u64, limit: u64) -> Result {
        self.steps += steps;
        if self.steps <= limit {
            return Ok(());
        }
        self.steps = 0;
        match self.loaded.take() {
            Some(range) if self.earlier.insert(range) => Ok(()),
            _ => Err(FaultKind::NeverEnds.because(format_args!(
                "the wave has executed {limit} instructions, the step limit, without loading from \
                 new addresses"
            ))),
        }
    }
}
