//! Times the logic that a run is merged into against the run's winners.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use anyhow::Result;
use tensile_logic::{Logic, MergeInput, PerfMetric, Rival, RivalVerdict, TunedRow, find};
use tensile_verify::cost::operations_per_step;

use crate::bench::Setup;
use crate::bench::worker::GpuWorker;
use crate::config::Config;
use crate::events::EventSink;
use crate::journal::JournalHeader;
use crate::rivals::{RivalLibraries, SizeVerdict};
use crate::{Baseline, DEFAULT_TIMEOUT, TuningCard, output};

/// A row has its speed to three decimals.
const SPEED_ROUNDING: f64 = 0.0005;

/// Notes in `winners` the rows at which a library of the `earlier` logic is no slower.
pub(crate) fn hold(
    (run, header, config): (&Path, &JournalHeader, &Config),
    winners: &mut MergeInput,
    earlier: &[MergeInput],
    events: EventSink,
) -> Result<()> {
    let card = TuningCard::of_run(header)?;
    let logic = Vec::from_iter(earlier.iter().flat_map(|input| &input.files));
    if logic.is_empty() || config.globals.metric != PerfMetric::Device {
        return Ok(());
    }
    // The library that the run has met stands for that logic, but may lack its latest tuned rows.
    let has_met = matches!(header.limits.baseline, Baseline::Library(_));
    let mut tuned = HashSet::new();
    for input in earlier.iter().filter(|_| has_met) {
        for file in find(&input.files)?.iter().filter(|x| x.is_tuning) {
            let file = Logic::read(&file.path)?;
            tuned.extend(file.sizes().map(|size| (file.problem.clone(), size)));
        }
    }
    let mut files = Vec::new();
    for path in &winners.files {
        let mut file = Logic::read(path)?;
        let is_due = |row: &&TunedRow| {
            !has_met || tuned.contains(&(file.problem.clone(), file.tuned.size(row)))
        };
        file.tuned.rows = file
            .own_size_rows()
            .iter()
            .filter(is_due)
            .cloned()
            .collect();
        files.extend((!file.tuned.rows.is_empty()).then_some(file));
    }
    if files.is_empty() {
        return Ok(());
    }
    let libraries = config
        .groups
        .iter()
        .map(|x| output::candidates_library(run, x));
    let is_at_hand = || TuningCard::named(&card.name).is_ok_and(|x| x.hardware == card.hardware);
    let can_time = card.is_modelled() || is_at_hand() && libraries.clone().any(|x| x.exists());
    if !can_time {
        events.warn(format_args!(
            "{} was not timed against the earlier logic, which may be faster; merge where its {} is \
             {}{}",
            run.display(),
            card.hardware,
            card.name,
            if has_met { "" } else { ", or tune with --library" }
        ));
        return Ok(());
    }
    let mut builder = output::builder(&card, config, &header.limits)?;
    logic
        .iter()
        .fold(builder.keep_going(true), |x, path| x.logic_dir(path));
    let (model, mut beaten) = (card.model().filter(|_| card.is_modelled()), 0);
    for file in &files {
        let (problem, mut rows) = (&file.problem, HashMap::<_, Vec<_>>::new());
        for row in &file.tuned.rows {
            rows.entry(&row.exact.key[..]).or_default().push(row);
        }
        let rivals = RivalLibraries::build(
            builder.clone(),
            &[Rival::Logic, Rival::Defaults],
            problem,
            &card,
        )?;
        let verdicts = winners.verdicts.entry(file.path.clone()).or_default();
        let groups = config.groups.iter().zip(libraries.clone());
        for (group, library) in groups.filter(|x| x.0.spec.problem == *problem) {
            let setup = Setup::new(library, &card, config, group, header.limits.seed);
            let mut worker = GpuWorker::new(setup.clone(), DEFAULT_TIMEOUT);
            for size in group.sample(&header.limits).0 {
                let Some(rows) = rows.remove(&size.extents[..]) else {
                    continue;
                };
                let timed = |row: &&TunedRow| {
                    let solution = file.solutions[row.exact.index as usize].as_ref().ok()?;
                    // Speeds are rounded, and the very same kernel must not seem faster.
                    let speed = (row.exact.speed? - SPEED_ROUNDING).max(0.0);
                    let nanoseconds = operations_per_step(problem) * size.volume() / speed;
                    Some((solution.needs(file.tuned.size(row)), nanoseconds))
                };
                let (own, call) = (
                    Vec::from_iter(rows.iter().filter_map(timed)),
                    (problem, &size),
                );
                for library in &rivals.libraries {
                    let times =
                        library.times(&setup, &card.hardware, call, |at, known| {
                            match (known, &model) {
                                (Some(outcome), _) => Ok(outcome),
                                (None, Some(model)) => Ok(library.model(&setup, model, call, at)),
                                (None, None) => worker.measure_rival(&library.path, at, &size),
                            }
                        })?;
                    let SizeVerdict {
                        is_beaten, ceiling, ..
                    } = SizeVerdict::new(&own, &times, setup.allowances(), model.is_some());
                    beaten += usize::from(is_beaten && library.rival == Rival::Logic);
                    verdicts.extend(rows.iter().map(|row| RivalVerdict {
                        position: row.position,
                        rival: library.rival,
                        is_beaten,
                        ceiling,
                    }));
                }
            }
        }
    }
    if beaten > 0 {
        events.say(format_args!(
            "at {beaten} sizes of {}, the earlier logic's own choice is no slower, and stays",
            run.display()
        ));
    }
    Ok(())
}
