//! Parallel loops that all share one instance of rayon's.
//!
//! Each chain of rayon's adaptors gets its own jobs and joins compiled, in every user's first build.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use crate::error::Result;

/// Runs the task of each number below a count.
type TaskRunner = fn(usize, &(dyn Fn(usize) + Sync));

/// Maps the items, each as a task of its own.
pub(crate) fn map<'a, T: Sync, R: Send>(
    items: &'a [T],
    task: impl Fn(&'a T) -> R + Sync,
) -> Vec<R> {
    collect(any_order, items.len(), &|at| Some(task(&items[at])))
}

/// As [`map`], but no task starts once one has failed.
pub(crate) fn try_map<'a, T: Sync, R: Send>(
    items: &'a [T],
    task: impl Fn(&'a T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    try_collect(any_order, items.len(), &|at| task(&items[at]))
}

/// As [`try_map`], but the tasks start in order. A thread holds one of them at most, even while it
/// waits for nested tasks.
pub(crate) fn try_map_in_order<'a, T: Sync, R: Send>(
    items: &'a [T],
    task: impl Fn(&'a T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    try_collect(in_order, items.len(), &|at| task(&items[at]))
}

/// Whether any item passes a test. No further test starts once one has.
pub(crate) fn any<'a, T: Sync>(items: &'a [T], test: impl Fn(&'a T) -> bool + Sync) -> bool {
    let is_found = AtomicBool::new(false);
    any_order(items.len(), &|at| {
        if !is_found.load(Relaxed) && test(&items[at]) {
            is_found.store(true, Relaxed);
        }
    });
    is_found.into_inner()
}

fn any_order(count: usize, task: &(dyn Fn(usize) + Sync)) {
    (0..count).into_par_iter().with_max_len(1).for_each(task);
}

fn in_order(count: usize, task: &(dyn Fn(usize) + Sync)) {
    (0..count).par_bridge().for_each(task);
}

fn try_collect<R: Send>(
    run: TaskRunner,
    count: usize,
    task: &(dyn Fn(usize) -> Result<R> + Sync),
) -> Result<Vec<R>> {
    let has_failed = AtomicBool::new(false);
    let unless_failed = |at| {
        let result = (!has_failed.load(Relaxed)).then(|| task(at))?;
        has_failed.fetch_or(result.is_err(), Relaxed);
        Some(result)
    };
    let mut results = Vec::with_capacity(count);
    for result in collect(run, count, &unless_failed) {
        results.push(result?);
    }
    Ok(results)
}

/// Returns what the tasks give, in the order of their numbers.
fn collect<R: Send>(
    run: TaskRunner,
    count: usize,
    task: &(dyn Fn(usize) -> Option<R> + Sync),
) -> Vec<R> {
    let mut slots = Vec::with_capacity(count);
    for _ in 0..count {
        slots.push(Mutex::new(None));
    }
    run(count, &|at| {
        let result = task(at);
        *slots[at].lock().unwrap_or_else(PoisonError::into_inner) = result;
    });
    let mut results = Vec::with_capacity(count);
    for slot in slots {
        if let Ok(Some(result)) = slot.into_inner() {
            results.push(result);
        }
    }
    results
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::Error;
    use crate::report::AtomicCounter;

    #[test]
    fn results_keep_the_order_of_their_items() {
        let items = Vec::from_iter(0..1000);
        assert_eq!(map(&items, |&x| x), items);
        assert_eq!(try_map(&items, |&x| Ok(x)).unwrap(), items);
        assert_eq!(try_map_in_order(&items, |&x| Ok(x)).unwrap(), items);
    }

    #[test]
    fn a_failure_stops_the_other_tasks() {
        let started = AtomicCounter::default();
        let fail = |_: &u8| {
            started.add(1);
            Err::<(), _>(Error::settings("no"))
        };
        assert_eq!(try_map(&[0; 1000], fail), Err(Error::settings("no")));
        assert!(started.get() <= rayon::current_num_threads() as u64);
    }
}
