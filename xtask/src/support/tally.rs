//! Counts the cases of a check, prints each failure at once, and prints the totals at the end.

use std::fmt::Display;

use anyhow::Result;
use tensile_verify::{Tally, Verdict};

/// A [`Tally`] that prints.
#[derive(Default)]
pub struct CheckTally(pub Tally);

impl CheckTally {
    pub fn pass(&mut self) {
        self.0.pass();
    }

    pub fn fail(&mut self, case: impl Display, why: impl Display) {
        println!("FAILED {case}: {why:#}");
        self.0.fail();
    }

    pub fn skip(&mut self, reason: impl Display) {
        self.0.skip(reason);
    }

    /// Counts a case by its result.
    pub fn record(&mut self, case: impl Display, result: Result<(), impl Display>) {
        match result {
            Ok(()) => self.pass(),
            Err(why) => self.fail(case, why),
        }
    }

    /// Counts a solution by its verdict.
    pub fn count(&mut self, case: impl Display, verdict: &Verdict) {
        match verdict {
            Verdict::Failed(_) => self.fail(case, verdict),
            _ => self.0.count(verdict),
        }
    }

    /// Prints the counts of one target.
    pub fn print_subtotal(&self, target: impl Display) {
        let totals = self.0.to_string();
        println!("{target}: {}", totals.lines().last().unwrap_or_default());
    }

    pub fn merge(self, other: Self) -> Self {
        CheckTally(self.0.merge(other.0))
    }

    /// Prints the totals. Fails if a case failed, if none ran, or if more than `skip_percent` of
    /// them were skipped. That limit is rounded up, so one skip does not fail a small sample.
    pub fn finish(mut self, skip_percent: usize) -> Result<()> {
        let (skipped, total) = (self.0.skipped(), self.0.total());
        if skipped > (total * skip_percent).div_ceil(100) {
            let why = format!("{skipped} of {total} cases; the limit is {skip_percent}%");
            self.fail("too much was skipped", why);
        }
        println!("{}", self.0);
        Ok(self.0.result()?)
    }
}

#[test]
fn a_check_fails_if_it_skips_more_than_its_limit() {
    let passes = |passed, skipped, percent| {
        let mut tally = CheckTally::default();
        (0..passed).for_each(|_| tally.pass());
        (0..skipped).for_each(|_| tally.skip("an example"));
        tally.finish(percent).is_ok()
    };
    assert!(passes(95, 5, 5) && passes(9, 1, 5) && passes(94, 6, 10));
    assert!(!passes(94, 6, 5) && !passes(8, 2, 5) && !passes(99, 1, 0) && !passes(0, 1, 100));
}
