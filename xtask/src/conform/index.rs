//! `conform index`: checks that our file list and index files equal those of Debian's rocBLAS.
//!
//! The files are compared as plain msgpack, so that a key missing from our types would show. Only
//! kernel names and global indices are ignored.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;
use tensile_build::Backend;
use tensile_build::folder::{self, Goal, IndexLayout};
use tensile_core::Target;

use crate::support::{CheckOptions, CheckTally, data, library};

/// The differences that `docs/internals/checks.md` explains: part of a file name, and the reason.
const ONLY_OURS: [(&str, &str); 1] = [("_Type_4xi8I_", "Debian leaves out the packed i8 logic")];

#[derive(clap::Args)]
pub struct IndexArgs {
    #[command(flatten)]
    options: CheckOptions,
    /// Targets that Debian builds from their own logic.
    #[arg(
        long,
        value_delimiter = ',',
        default_value = "gfx1030,gfx90a:xnack+,gfx90a:xnack-"
    )]
    target: Vec<Target>,
    /// Builds the code objects too, with this backend. Without it they are only listed.
    #[arg(long)]
    backend: Option<Backend>,
}

pub fn run(args: &IndexArgs) -> Result<CheckTally> {
    let debian = args.options.data_or(data::debian_library)?;
    let out = tempfile::tempdir()?;
    let names = build(args, out.path())?;
    let ours = out.path().join(folder::LIBRARY);

    let targets = Vec::from_iter(args.target.iter().map(|x| x.processor.name()));
    let is_wanted =
        |name: &String| !name.contains("gfx") || targets.iter().any(|x| name.contains(x));
    let theirs: BTreeSet<_> = listing(&debian)?.into_iter().filter(is_wanted).collect();
    let mut tally = CheckTally::default();
    for name in names.symmetric_difference(&theirs) {
        match ONLY_OURS.iter().find(|(part, _)| name.contains(part)) {
            _ if theirs.contains(name) => tally.fail(name, "only Debian has it"),
            // A sample is drawn only from the index files that both libraries have.
            Some(_) if args.options.sample.is_some() => {}
            Some((_, reason)) => tally.skip(reason),
            None => tally.fail(name, "only we have it"),
        }
    }
    let (indices, code): (Vec<_>, Vec<_>) = names
        .intersection(&theirs)
        .partition(|name| name.ends_with(".dat"));
    let count = code.len();
    println!("{count} code objects have Debian's names; comparing index files");
    for name in args.options.draw(indices) {
        let mut theirs = read(&debian.join(name))?;
        if let corrected @ 1.. = correct_accumulation(&mut theirs) {
            println!(
                "{name}: {corrected} solutions of Debian's ask for a workspace and do not use it"
            );
        }
        let compared = compare(&read(&ours.join(name))?, &theirs);
        tally.record(name, compared);
    }
    Ok(tally)
}

/// Builds our library, and returns the names of its files.
fn build(args: &IndexArgs, out: &Path) -> Result<BTreeSet<String>> {
    let options = folder::FolderOptions {
        goal: args.backend.map_or(Goal::Index, |_| Goal::Library),
        layout: IndexLayout::Lazy,
        ..Default::default()
    };
    let backend = args.backend.unwrap_or(Backend::Builtin);
    let targets = Vec::from_iter(args.target.iter().map(Target::to_string)).join(";");
    let builder = library::builder(data::logic("asm_full")?, targets, backend);
    builder.create_library(out, &options, &|_| {})?;
    let library = out.join(folder::LIBRARY);
    let manifest = fs::read_to_string(library.join(folder::MANIFEST))?;
    let names = manifest.lines().map(String::from).collect();
    if args.backend.is_some() {
        let mut written = listing(&library)?;
        written.remove(folder::MANIFEST);
        ensure!(written == names, "the manifest differs from the files");
    }
    Ok(names)
}

fn listing(folder: &Path) -> Result<BTreeSet<String>> {
    let names =
        fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
    names.collect()
}

/// Reads an index file, and identifies each solution by position instead of name and index.
fn read(path: &Path) -> Result<Value> {
    let mut index: Value = rmp_serde::from_slice(&fs::read(path)?)?;
    let solutions = index["solutions"].as_array_mut().context("no solutions")?;
    let mut positions = HashMap::new();
    for (position, solution) in solutions.iter_mut().enumerate() {
        solution["name"].take();
        positions.insert(solution["index"].take(), position);
    }
    normalise(&mut index["library"], &positions);
    Ok(index)
}

/// Corrects an upstream bug (`docs/internals/upstream-faults.md`), and counts its solutions.
fn correct_accumulation(index: &mut Value) -> usize {
    let solutions = index["solutions"].as_array_mut().into_iter().flatten();
    solutions
        .map(|solution| &mut solution["sizeMapping"])
        .filter(|mapping| {
            mapping["globalAccumulation"] == 0 && mapping["workspaceSizePerElemC"] != 0
        })
        .map(|mapping| mapping["globalAccumulation"] = 1.into())
        .count()
}

fn normalise(value: &mut Value, positions: &HashMap<Value, usize>) {
    let names_solution = value.get("key").is_some() || value["type"] == "Single";
    match value {
        Value::Object(_) if names_solution => {
            value["index"] = positions.get(&value["index"]).copied().into();
        }
        Value::Object(map) => map
            .values_mut()
            .for_each(|child| normalise(child, positions)),
        Value::Array(items) => {
            items.retain(|row| {
                let part = row["library"]["value"].as_str().unwrap_or_default();
                !ONLY_OURS.iter().any(|(name, _)| part.contains(name))
            });
            items
                .iter_mut()
                .for_each(|child| normalise(child, positions));
        }
        _ => {}
    }
}

/// Fails with the path to the first difference. `1` equals `1.0`, as it does for rocBLAS.
fn compare(ours: &Value, theirs: &Value) -> Result<()> {
    match (ours, theirs) {
        (Value::Object(a), Value::Object(b)) if a.keys().eq(b.keys()) => {
            let mut pairs = a.iter().zip(b.values());
            pairs.try_for_each(|((key, a), b)| compare(a, b).with_context(|| key.clone()))
        }
        (Value::Array(a), Value::Array(b)) => {
            let mut pairs = a.iter().zip(b).enumerate();
            pairs.try_for_each(|(at, (a, b))| compare(a, b).with_context(|| at))?;
            let (ours, theirs) = (a.len(), b.len());
            ensure!(ours == theirs, "we have {ours} items, Debian {theirs}");
            Ok(())
        }
        (Value::Number(a), Value::Number(b)) if a.is_f64() && a.as_f64() == b.as_f64() => Ok(()),
        _ if ours == theirs => Ok(()),
        _ => bail!(
            "we have {:.200}, Debian {:.200}",
            ours.to_string(),
            theirs.to_string()
        ),
    }
}
