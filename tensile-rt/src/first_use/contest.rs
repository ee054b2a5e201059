//! Times the library's choice against the few kernels that the model finds fastest.

use std::time::Duration;

use tensile_core::winners::MEASURED_GAIN;

use super::scratch::ScratchTensors;
use crate::problem::Query;
use crate::select::explain::explain;
use crate::select::sub_library::LoadedIndex;
use crate::{Device, Error, Plan, Problem, Solution};

const CHALLENGERS: usize = 4;
/// A kernel is not run if the model gives it this many times the time of its best.
const HOPELESS: f64 = 2.5;
/// Each kernel is timed once in each round, so that a drifting clock favours none.
const ROUNDS: usize = 5;
/// One timing lasts about this long, and has at most so many calls.
const TIMING: Duration = Duration::from_micros(300);
const MAX_CALLS: u32 = 12;

/// Returns the winner, and the nanoseconds of the present choice and of the winner.
pub(super) fn hold(
    device: &Device,
    root: &LoadedIndex,
    problem: &Problem,
    present: &Solution,
) -> Result<(Solution, [u64; 2]), Error> {
    let (hardware, shape) = (device.hardware(), &problem.shape);
    let estimates = explain(root, Query { hardware, shape })?.estimates;
    let hopeless = estimates
        .first()
        .map_or(0.0, |best| HOPELESS * best.1.seconds);
    let challengers = estimates
        .iter()
        .filter(|x| x.0 != *present && x.1.seconds < hopeless);
    let solutions = [present]
        .into_iter()
        .chain(challengers.take(CHALLENGERS).map(|x| &x.0));
    let solutions = Vec::from_iter(solutions);
    let plans = solutions.iter().map(|x| x.plan(hardware, problem));
    let plans = plans.collect::<Result<Vec<_>, _>>()?;
    plans.iter().try_for_each(|plan| plan.load(device))?;

    let workspace = plans.iter().map(Plan::workspace_size).max().unwrap_or(0);
    let (scratch, stream) = (
        ScratchTensors::new(device, problem, workspace)?,
        device.stream()?,
    );
    let times = scratch.with_launcher(&stream, |launch| {
        let mut time = |plan: &Plan, calls: u32| {
            let total = stream.time(|| (0..calls).try_for_each(|_| launch(plan)))?;
            Ok::<_, Error>(total / calls)
        };
        let mut quickest = Duration::MAX;
        for plan in &plans {
            quickest = quickest.min(time(plan, 1)?);
        }
        let calls = (TIMING.div_duration_f64(quickest) as u32).clamp(1, MAX_CALLS);
        let mut times = vec![Vec::new(); plans.len()];
        for _ in 0..ROUNDS {
            for (plan, times) in plans.iter().zip(&mut times) {
                times.push(time(plan, calls)?.as_nanos() as u64);
            }
        }
        Ok(times)
    })?;

    let median = |mut times: Vec<u64>| *times.select_nth_unstable(ROUNDS / 2).1;
    // The host's delays only ever lengthen a time, so the present choice counts with its shortest.
    let to_beat = times[0].iter().min().map_or(0.0, |&x| x as f64);
    let times = Vec::from_iter(times.into_iter().map(median));
    let gains = |&x: &usize| times[x] as f64 * MEASURED_GAIN < to_beat;
    let winner = (1..times.len())
        .filter(gains)
        .min_by_key(|&x| times[x])
        .unwrap_or(0);
    Ok((solutions[winner].clone(), [times[0], times[winner]]))
}
