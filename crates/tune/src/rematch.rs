//! Times the logic that a run is merged into against the run's winners, which have not met it yet.

use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;
use tensile_logic::{Logic, MergeInput, PerfMetric, Rival, RivalVerdict};
use tensile_verify::cost::operations_per_step;

use crate::bench::Setup;
use crate::bench::worker::GpuWorker;
use crate::config::Config;
use crate::events::EventSink;
use crate::journal::JournalHeader;
use crate::outcome::Outcome;
use crate::rivals::{RivalLibraries, beats};
use crate::{Baseline, DEFAULT_TIMEOUT, TuningCard, output};

/// Notes in `winners` the rows at which a library of the `earlier` logic is no slower.
pub(crate) fn hold(
    (run, header, config): (&Path, &JournalHeader, &Config),
    winners: &mut MergeInput,
    earlier: &[MergeInput],
    events: EventSink,
) -> Result<()> {
    let card = TuningCard::of_run(header)?;
    let logic = Vec::from_iter(earlier.iter().flat_map(|input| &input.files));
    let has_met = matches!(header.limits.baseline, Baseline::Library(_));
    if has_met || logic.is_empty() || config.globals.metric != PerfMetric::Device {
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
             {}, or tune with --library",
            run.display(),
            card.hardware,
            card.name
        ));
        return Ok(());
    }
    let mut builder = output::builder(&card, config, &header.limits)?;
    logic
        .iter()
        .fold(builder.keep_going(true), |x, path| x.logic_dir(path));
    let (model, mut beaten) = (card.model().filter(|_| card.is_modelled()), 0);
    for path in &winners.files {
        let file = Logic::read(path)?;
        let (problem, mut rows) = (&file.problem, HashMap::<_, Vec<_>>::new());
        for row in file.own_size_rows() {
            rows.entry(&row.exact.key[..]).or_default().push(row);
        }
        if rows.is_empty() {
            continue;
        }
        let rivals = RivalLibraries::build(
            builder.clone(),
            &[Rival::Logic, Rival::Defaults],
            problem,
            &card,
        )?;
        let verdicts = winners.verdicts.entry(path.clone()).or_default();
        let groups = config.groups.iter().zip(libraries.clone());
        for (group, library) in groups.filter(|x| x.0.spec.problem == *problem) {
            let setup = Setup::new(library, &card, config, group, header.limits.seed);
            let mut worker = GpuWorker::new(setup.clone(), DEFAULT_TIMEOUT);
            for size in group.sample(&header.limits).0 {
                let Some(rows) = rows.remove(&size.extents[..]) else {
                    continue;
                };
                let speeds = rows.iter().filter_map(|row| row.exact.speed);
                let own =
                    operations_per_step(problem) * size.volume() / speeds.fold(f64::MAX, f64::min);
                for library in &rivals.libraries {
                    let outcome = match &model {
                        Some(model) => library.model(&setup, model, problem, &size),
                        None => worker.measure_rival(&library.path, &size)?,
                    };
                    let is_beaten = matches!(outcome, Outcome::Timed(x) if !beats(own, x as f64, model.is_some()));
                    beaten += usize::from(is_beaten && library.rival == Rival::Logic);
                    verdicts.extend(rows.iter().map(|row| RivalVerdict {
                        position: row.position,
                        rival: library.rival,
                        is_beaten,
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
