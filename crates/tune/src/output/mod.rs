//! Writes the files of a run, in upstream's folders.

mod data;
mod folder;
pub(crate) mod layout;
mod logic;
mod plot;
mod report;
mod script;

use std::path::{Path, PathBuf};

use anyhow::Result;
use tensile_build::Builder;
use tensile_build::folder::{FolderOptions, Goal, LIBRARY};
use tensile_build::tools::BuildEvent;

use super::TuningRun;
use super::results::GroupResults;
use crate::config::{Config, ConfigGroup};
use crate::{SearchOptions, TuneEvent, TuningCard, client_config};
use layout::{ASSEMBLY, CLIENT, LOGIC, REPORT};

pub(crate) use folder::{RunFolder, check_folder};
pub(crate) use logic::candidate_file;

/// Assembly listings of more candidates would take gigabytes. The winners' are always kept.
const MAX_LISTINGS: usize = 2000;

/// Writes the config and the script that repeat the run.
pub(super) fn write_start(run: &TuningRun) -> Result<()> {
    run.out.write_config(&run.header.config)?;
    script::write(run)
}

/// Returns the folder of the library of a group's candidates, in a run's output folder.
pub(crate) fn candidates_library(out: &Path, group: &ConfigGroup) -> PathBuf {
    out.join(layout::group_folder(group)).join(LIBRARY)
}

/// Builds a group's candidates, and returns their library's folder.
pub(super) fn build_candidates(run: &TuningRun, results: &GroupResults) -> Result<Option<PathBuf>> {
    let folder = run.out.path.join(layout::group_folder(results.group));
    let rejected = results.candidates.rejected.lines(usize::MAX);
    let rejected = format!("   count  reason{rejected}\n");
    run.out.write(&layout::rejected(results.group), &rejected)?;
    let count = results.candidates.accepted.len();
    if count == 0 {
        return Ok(None);
    }
    let name = layout::candidates(results.group);
    let file = logic::candidate_file(run, results);
    // The file is for the user and for later releases. The build takes the typed values.
    run.out.write(&name, &file.to_string())?;
    let (path, mut builder) = (
        run.out.path.join(name),
        builder(&run.card, &run.config, &run.header.limits)?,
    );
    builder.loaded_logic(file.to_logic(&path)?).keep_going(true);
    drop(file);
    let options = FolderOptions {
        goal: match count <= MAX_LISTINGS {
            true => Goal::LibraryAndSources,
            false => Goal::Library,
        },
        sources_folder: Some(ASSEMBLY),
        is_for_runtime: true,
        ..FolderOptions::default()
    };
    build(run, &builder, &folder, &options)?;
    Ok(Some(candidates_library(run.out.path, results.group)))
}

/// Writes a group's times, and its candidates with their validation.
pub(super) fn write_data(run: &TuningRun, results: &GroupResults) -> Result<()> {
    let [csv, yaml] = layout::data(results.group);
    run.out
        .write(&csv, &data::csv(results, run.card.timing()))?;
    run.out.write(&yaml, &data::yaml(results, &run.card))
}

/// Writes the winners' logic, the report, and the library.
pub(super) fn write_end(run: &TuningRun, all: &[GroupResults]) -> Result<()> {
    let mut builder = builder(&run.card, &run.config, &run.header.limits)?;
    for (name, file) in logic::winner_files(run, all) {
        let name = format!("{LOGIC}/{name}");
        run.out.write(&name, &file.to_string())?;
        // Building the file itself proves that it reads back.
        builder.logic_dir(run.out.path.join(name));
    }
    run.out.write(REPORT, &report::html(run, all))?;

    let [logic, folder, report] = [LOGIC, CLIENT, REPORT].map(|name| run.out.path.join(name));
    let options = FolderOptions {
        goal: Goal::LibraryAndSources,
        sources_folder: Some(ASSEMBLY),
        is_for_runtime: true,
        version: Some(format!("tuned by {} times", run.card.timing().name())),
        ..run.config.globals.library()
    };
    build(run, &builder, &folder, &options)?;
    if let Err(error) = client_config::write(&folder) {
        run.events.warn(format_args!("{error:#}"));
    }
    let library = folder.join(LIBRARY);
    for (what, path) in [("logic", logic), ("library", library), ("report", report)] {
        run.events.say(format_args!("{what}: {}", path.display()));
    }
    Ok(())
}

/// Returns a builder with the settings of a run, and no logic.
pub(crate) fn builder(
    card: &TuningCard,
    config: &Config,
    limits: &SearchOptions,
) -> Result<Builder> {
    let (mut builder, globals) = (Builder::new(), &config.globals);
    builder
        .target(card.hardware.target.processor.name())
        .code_object_version(globals.code_object_version)
        .jobs(globals.jobs);
    if let Some(backend) = &limits.backend {
        builder.backend(backend.parse()?);
    }
    limits.compiler.iter().fold(&mut builder, Builder::compiler);
    Ok(builder)
}

/// Builds `library` in a folder, with the kernels' listings in `assembly`.
fn build(run: &TuningRun, builder: &Builder, folder: &Path, options: &FolderOptions) -> Result<()> {
    run.events.stage("building", 1);
    builder.create_library(folder, options, &|event| match event {
        BuildEvent::Notice(text) => run.events.warn(text),
        BuildEvent::Progress { done, total } => run.events.emit(TuneEvent::Progress(done, total)),
        BuildEvent::Detail(_) => {}
    })?;
    Ok(())
}
