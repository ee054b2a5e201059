//! Tells the user what became of a group's candidates, and of its sizes.

use crate::reasons::LISTED;
use crate::results::GroupResults;
use crate::{TuningRun, output};

/// The most sizes of a group whose times are printed. The report has all.
const SHOWN_SIZES: usize = 20;

pub(crate) fn candidates(run: &TuningRun, results: &GroupResults) {
    let (group, candidates, events) = (results.group, &results.candidates, run.events);
    let (name, rejected) = (&group.name, &candidates.rejected);
    events.say(format_args!(
            "{name}: {} candidates at {} sizes; of {} combinations, {} are duplicates and {} are rejected",
            candidates.accepted.len(),
            results.sizes.len(),
            group.space.count(),
            candidates.duplicates,
            rejected.total()
        ));
    if !group.space.inert.is_empty() {
        let inert = Vec::from_iter(group.space.inert.iter().map(String::as_str)).join(", ");
        events.say(format!(
            "  not forked, since they change no kernel: {inert}"
        ));
    }
    if candidates.accepted.is_empty() && run.config.groups.len() > 1 {
        let reasons = rejected.lines(LISTED);
        events.warn(format!("{name}: every candidate is rejected:{reasons}"));
    } else if run.config.globals.print_rejections && rejected.total() > 0 {
        events.say(format_args!("  rejected:{}", rejected.lines(usize::MAX)));
    }
}

pub(crate) fn winners(run: &TuningRun, results: &GroupResults) {
    let (name, events) = (&results.group.name, run.events);
    let failures = results.failures.iter();
    let failures = failures.map(|(&x, why)| format!("{} cannot win: {why}", results.names[x]));
    let skipped = results.skipped();
    let skipped = skipped.map(|(size, why)| format!("size {size} is skipped: {why}"));
    for list in [Vec::from_iter(failures), Vec::from_iter(skipped)] {
        list.iter().take(LISTED).for_each(|x| events.warn(x));
        if let more @ 1.. = list.len().saturating_sub(LISTED) {
            events.warn(format!(
                "{}/{name}.yaml lists {more} more",
                output::layout::DATA
            ));
        }
    }
    events.say(format_args!(
        "{name}: {} winners for {} sizes, at up to {:.0} GFLOP/s ({})",
        results.smallest_wins().len(),
        results.wins().count(),
        results.best_speed(),
        run.card.timing().name()
    ));
    let times = |(size, _)| Some((&results.sizes[size], results.before_and_after(size)?));
    for (size, (before, after)) in results.wins().filter_map(times).take(SHOWN_SIZES) {
        events.say(match before {
            Some(before) if before == after => {
                format!("  {size}: {before:.1} µs before and after; the present choice stays")
            }
            Some(before) => format!("  {size}: {before:.1} µs before, {after:.1} µs after"),
            None => format!("  {size}: {after:.1} µs"),
        });
    }
}
