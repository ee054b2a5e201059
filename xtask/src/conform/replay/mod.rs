//! Replays the recorded calls through rocBLAS on our library, and checks which solutions it picks.

pub mod caller;

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use tensile_build::folder::IndexLayout;
use tensile_rt::{Library, Processor, Target};

use super::launches::record::{RecordedLaunch, RecordedSolution, read_folder};
use crate::support::data;
use crate::support::debian::Packages;
use crate::support::host::{DebianHost, LAUNCH, call_outputs, lines_after};
use crate::support::rocblas::LibraryChoice;
use crate::support::{CheckOptions, CheckTally, require_cases, tools};

#[derive(clap::Args)]
pub struct ReplayArgs {
    #[command(flatten)]
    options: CheckOptions,
    #[command(flatten)]
    choice: LibraryChoice,
    /// Replays only the calls of these targets.
    #[arg(long, value_delimiter = ',')]
    target: Vec<Processor>,
}

#[derive(Deserialize)]
struct ReplayRecord {
    id: u64,
    arch: String,
    cus: u32,
    call: serde_json::Value,
    status: u32,
    solution: Option<RecordedSolution>,
    launches: Vec<RecordedLaunch>,
}

/// The names of our kernels for each file and logic index.
type KernelNames = HashMap<(String, i32), Vec<String>>;

pub fn run(args: &ReplayArgs) -> Result<CheckTally> {
    let folder = args.options.data_or(data::launches)?;
    let mut by_device = BTreeMap::<(Target, u32), Vec<ReplayRecord>>::new();
    for record in read_folder::<ReplayRecord>(&folder)? {
        let target: Target = record.arch.parse()?;
        if args.target.is_empty() || args.target.contains(&target.processor) {
            let device = (target, record.cus);
            by_device.entry(device).or_default().push(record);
        }
    }
    require_cases(&args.target, |processor| {
        by_device.keys().any(|(x, _)| x.processor == processor)
    })?;
    let rocblas = DebianHost::new(Packages::Rocblas)?;
    let layouts: &[_] = match args.choice.library {
        Some(_) => &[IndexLayout::Lazy],
        None => &[IndexLayout::Lazy, IndexLayout::Merged],
    };
    let mut tally = CheckTally::default();
    for ((target, cus), records) in by_device {
        let records = args.options.draw(records);
        let device = format!("{target},cus={cus}");
        let library = |layout| args.choice.library(target.processor, layout);
        let kernels = kernels(&library(IndexLayout::Lazy)?, target)?;
        for &layout in layouts {
            let calls = records.iter().map(|record| &record.call);
            let mut command = rocblas.replay("replay-caller", &device, &library(layout)?, calls)?;
            command
                .env("TENSILE_DB", "0x20000")
                .env("TENSILE_SIM_TRACE", "1");
            let log = tools::transcript(command)?;
            for (record, output) in records.iter().zip(call_outputs(&log)) {
                let case = format_args!("call {} on {device}, {layout:?}", record.id);
                tally.record(case, output.and_then(|x| compare(x, record, &kernels)));
            }
        }
    }
    Ok(tally)
}

fn kernels(lazy: &Path, target: Target) -> Result<KernelNames> {
    let mut kernels = KernelNames::new();
    for solution in Library::open(lazy)?.solutions(target)? {
        let index = solution
            .logic_index()
            .context("a solution has no logic index")?;
        let entry = kernels.entry((solution.file().to_owned(), index));
        entry.or_default().push(solution.name().to_owned());
    }
    Ok(kernels)
}

/// Compares one call's output with its record. rocBLAS prints the logic index; the file is inferred
/// from the kernel that was launched.
fn compare(log: &str, record: &ReplayRecord, kernels: &KernelNames) -> Result<()> {
    let after = |start| lines_after(log, start);
    let status = after("status ").next().unwrap_or_default();
    ensure!(
        status == record.status.to_string(),
        "status {status}, not {}: {log}",
        record.status
    );
    let launched: Vec<_> = after(LAUNCH).collect();
    let (found, expected) = (launched.len(), record.launches.len());
    ensure!(found == expected, "{found} launches, not {expected}: {log}");
    let Some(chosen) = &record.solution else {
        return Ok(());
    };

    let wanted = chosen.library_logic_index;
    let index = after("Library logic solution index of winning solution: ").next_back();
    ensure!(
        index == Some(&wanted.to_string()),
        "logic index {index:?}, not {wanted}"
    );
    let ours = kernels.get(&(chosen.dat.clone(), wanted));
    let ours = ours.with_context(|| format!("{} has no logic index {wanted}", chosen.dat))?;
    for (recorded, launched) in record.launches.iter().zip(launched) {
        let is_same = match recorded.kernel == chosen.name {
            true => ours.iter().any(|name| name == launched),
            false => recorded.kernel == launched,
        };
        let expected = &recorded.kernel;
        ensure!(is_same, "{launched} was launched in place of {expected}");
    }
    Ok(())
}
