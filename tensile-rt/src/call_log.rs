//! Appends a program's GEMMs to the file that `TENSILE_LOG` names, for `tensile tune --bench-log`.
//!
//! A library cannot act when the program ends, so each line is written at once. A call that repeats
//! gets ever fewer lines, each with the number of calls since the last.

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::problem::Shape;

/// The variable that names the log.
pub const LOG_VARIABLE: &str = "TENSILE_LOG";
/// How each line of the log starts.
pub const CALL_MARK: &str = "tensile-call ";
/// A count gets a line if it has no more significant bits than this, so at most 1 call in 32 is missing.
const SIGNIFICANT_BITS: u32 = 6;

/// A program must not fail for its log, so one that cannot be opened is only reported.
static LOG: LazyLock<Option<File>> = LazyLock::new(|| {
    let path = std::env::var_os(LOG_VARIABLE).filter(|path| !path.is_empty())?;
    let report = |error: &_| {
        let path = Path::new(&path).display();
        _ = writeln!(
            std::io::stderr(),
            "warning: cannot open {path}, which {LOG_VARIABLE} names: {error}"
        );
    };
    let file = File::options().append(true).create(true).open(&path);
    file.inspect_err(report).ok()
});

/// The launches of one planned problem.
pub(crate) struct LoggedCall {
    text: String,
    count: AtomicU64,
}

impl LoggedCall {
    /// Returns `None` if there is no log, or the problem is no GEMM.
    pub fn of(shape: &Shape) -> Option<Box<Self>> {
        let (text, count) = (
            LOG.as_ref().and_then(|_| shape.call_text())?,
            AtomicU64::new(0),
        );
        Some(Box::new(LoggedCall { text, count }))
    }

    /// Counts one launch.
    #[cold]
    pub fn count(&self) {
        let before = self.count.fetch_add(1, Ordering::Relaxed);
        if let Some((calls, mut file)) = due(before).zip(LOG.as_ref()) {
            // One write, so that the lines of several processes do not mix.
            _ = file.write_all(format!("{CALL_MARK}{} --calls {calls}\n", self.text).as_bytes());
        }
    }
}

/// Returns the calls to report at the call that follows `before` others, if that gets a line.
fn due(before: u64) -> Option<u64> {
    let step = 1 << (u64::BITS - before.leading_zeros()).saturating_sub(SIGNIFICANT_BITS);
    (before + 1).is_multiple_of(step).then_some(step)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn few_lines_account_for_nearly_every_call() {
        let (mut lines, mut reported) = (0, 0);
        for before in 0..1_000_000 {
            if let Some(calls) = due(before) {
                (lines, reported) = (lines + 1, reported + calls);
                assert_eq!(reported, before + 1);
            }
            assert!(32 * (before + 1 - reported) <= before);
        }
        assert!(lines < 520, "{lines}");
    }
}
