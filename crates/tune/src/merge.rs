//! Joins the shards of a tuning run, or merges the winners of runs into logic.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use tensile_build::folder::write_if_changed;
use tensile_core::Processor;
use tensile_logic::{MergeInput, files_in};

use crate::config::Config;
use crate::events::{EventSink, TuneObserver};
use crate::journal::{self, JournalContents};
use crate::output::layout::{self, LOGIC};
use crate::run::RunSource;
use crate::{TuningCard, TuningRun, output, rematch};

/// Merges the output folders of all shards of a run, or else logic and finished runs, oldest first.
///
/// With `replace`, a later winner takes a size even if it is slower, or if only its speed is modelled.
pub fn merge(inputs: &[PathBuf], out: &Path, replace: bool, observer: TuneObserver) -> Result<()> {
    output::check_folder(out)?;
    let events = EventSink::new(observer, false);
    let (mut shards, mut logic) = (Vec::new(), Vec::new());
    for input in inputs {
        let name = input.display();
        ensure!(
            input.exists(),
            "{name} does not exist; correct the name, or if it is a shard, run it"
        );
        let record = journal::path(input)
            .exists()
            .then(|| JournalContents::read(input));
        match record.transpose()? {
            Some(record) if record.header.shard.is_some() => shards.push((&**input, record)),
            Some(record) if record.finished => {
                let (header, source) = (&record.header, journal::path(input).display().to_string());
                let mut config =
                    Config::parse(&source, &header.config, &header.limits.global_parameters)?;
                let processor = TuningCard::of_run(header)?.hardware.target.processor;
                config.adapt_to(processor)?;
                let mut winners = winners(input, &config, processor, events)?;
                if !replace {
                    rematch::hold((input, header, &config), &mut winners, &logic, events)?;
                }
                logic.push(winners);
            }
            Some(_) => bail!("{name} is unfinished; run its `tensile tune` again"),
            None => logic.push(plain_logic(input)?),
        }
    }
    match (shards.is_empty(), logic.is_empty()) {
        (true, _) => merge_logic(&logic, out, replace, events),
        (_, true) => join_shards(shards, out, events),
        _ => bail!(
            "{} is not a shard; merge the shards first, and then their result with logic",
            logic[0].base.display()
        ),
    }
}

/// Returns the logic of a finished run, without what other runs left in its folder.
fn winners(
    run: &Path,
    config: &Config,
    processor: Processor,
    events: EventSink,
) -> Result<MergeInput> {
    let base = run.join(LOGIC);
    let own = layout::winners(config, processor).into_iter();
    let own = BTreeSet::from_iter(own.map(|name| run.join(name)));
    let (files, others) = files_in(&base)?
        .into_iter()
        .partition::<Vec<_>, _>(|x| own.contains(x));
    for other in others {
        events.warn(format_args!(
            "{} is left out, since it is not from the folder's last run; to merge it, name it too",
            other.display()
        ));
    }
    Ok(MergeInput {
        base,
        files,
        verdicts: HashMap::new(),
    })
}

/// Lists a file or folder. Rejects a tuning run inside it, whose candidates would be merged too.
fn plain_logic(input: &Path) -> Result<MergeInput> {
    let files = files_in(input)?;
    let mut has_journal = HashMap::new();
    for file in &files {
        for folder in file
            .ancestors()
            .skip(1)
            .take_while(|x| x.starts_with(input))
        {
            ensure!(
                !*(has_journal.entry(folder)).or_insert_with(|| journal::path(folder).exists()),
                "{} is the output of `tensile tune`; name it as an input of its own, not {}",
                folder.display(),
                input.display()
            );
        }
    }
    let base = input.parent().filter(|_| input.is_file()).unwrap_or(input);
    let base = base.to_owned();
    Ok(MergeInput {
        base,
        files,
        verdicts: HashMap::new(),
    })
}

fn merge_logic(inputs: &[MergeInput], out: &Path, replace: bool, events: EventSink) -> Result<()> {
    let write = |path: &Path, text: &str| {
        let folder = path.parent().unwrap_or(out);
        fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
        anyhow::Ok(write_if_changed(path, text.as_bytes())?)
    };
    let counts = tensile_logic::merge(inputs, out, replace, write)?;
    if let protected @ 1.. = counts.protected {
        events.warn(format_args!(
            "{protected} modelled winners are left out, since their sizes have winners that are not \
             modelled; --replace takes them"
        ));
    }
    let (files, out) = (counts.files, out.display());
    if let [_] = inputs {
        events.say(format_args!("{files} files in {out}"));
        return Ok(());
    }
    events.say(format_args!(
        "{files} files in {out}: {} sizes added, {} replaced, {} kept for being no slower",
        counts.added, counts.replaced, counts.kept
    ));
    Ok(())
}

/// Joins the journals of all shards, and finishes the run from their results.
fn join_shards(shards: Vec<(&Path, JournalContents)>, out: &Path, events: EventSink) -> Result<()> {
    let (first, record) = shards.first().context("no shard is given")?;
    let (first, mut header) = (first.display(), record.header.clone());
    let count = header.shard.take().map_or(1, |shard| shard.of);
    let mut present = BTreeSet::new();
    for (folder, record) in &shards {
        let is_out = out.canonicalize().ok() == folder.canonicalize().ok();
        let folder = folder.display();
        ensure!(!is_out, "{folder} is a shard; name another output folder");
        let shard = record.header.shard.filter(|shard| shard.of == count);
        let other_count = shard.is_none().then_some("number of shards");
        if let Some(what) = header.difference(&record.header).or(other_count) {
            bail!("{folder} had another {what} than {first}; merge only the shards of one run");
        }
        ensure!(
            record.finished,
            "{folder} is unfinished; run its `tensile tune` again, which resumes"
        );
        let number = shard.map_or(0, |shard| shard.number);
        ensure!(
            present.insert(number),
            "{folder} is shard {number}/{count} again; name each once"
        );
    }
    let missing = Vec::from_iter((1..=count).filter(|x| !present.contains(x)).take(20));
    ensure!(
        missing.is_empty(),
        "of {count} shards, {missing:?} are missing; name their folders, and then the output folder"
    );
    let config = Config::parse(
        "the shards' config",
        &header.config,
        &header.limits.global_parameters,
    )?;
    let card = TuningCard::of_run(&header)?;
    let run = TuningRun::open(
        (header, config, card),
        RunSource::Shards(shards),
        out,
        events,
    )?;
    run.complete()?.require_winners()
}
