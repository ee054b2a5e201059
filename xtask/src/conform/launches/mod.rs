//! `conform launches`: checks the runtime's selection and launches against recordings of rocBLAS.

pub mod record;

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use record::{CallRecord, RecordedLaunch, RecordedSolution};
use tensile_rt::{Error, Library, Plan, Solution};

use crate::support::host::hex;
use crate::support::{CheckOptions, CheckTally, data};

/// rocBLAS's status for a problem that no solution fits.
const NO_SOLUTION: u32 = 2;

#[derive(clap::Args)]
pub struct LaunchesArgs {
    #[command(flatten)]
    options: CheckOptions,
    /// Our own build of rocBLAS's logic, instead of Debian's library. Its kernels' names and its
    /// solutions' numbers may differ; the logic entries and the launches may not.
    #[arg(long, value_name = "DIR")]
    library: Option<PathBuf>,
}

/// How a call that did not fail compares with its recording.
enum Agreement {
    Same,
    Skipped(String),
}

pub fn run(LaunchesArgs { options, library }: &LaunchesArgs) -> Result<CheckTally> {
    let folder = options.data_or(data::launches)?;
    let records = options.draw(record::read_folder::<CallRecord>(&folder)?);
    let ours = library.is_some();
    let library = Library::open(library.clone().map_or_else(data::debian_library, Ok)?)?;
    let mut tally = CheckTally::default();
    for record in &records {
        match check(&library, record, ours) {
            Ok(Agreement::Same) => tally.pass(),
            Ok(Agreement::Skipped(reason)) => tally.skip(reason),
            Err(why) => {
                let CallRecord { id, arch, cus, .. } = record;
                tally.fail(format!("call {id} on {arch} with {cus} CUs"), why);
            }
        }
    }
    Ok(tally)
}

fn check(library: &Library, record: &CallRecord, ours: bool) -> Result<Agreement> {
    let (problem, skip) = (record.problem()?, |why: &str| {
        Ok(Agreement::Skipped(why.into()))
    });
    if !record.via_tensile {
        let idle = problem.changes_nothing() && record.launches.is_empty();
        ensure!(idle, "rocBLAS returned at once, but {problem} needs work");
        return Ok(Agreement::Same);
    }
    let plan = match library.plan(&record.hardware()?, &problem) {
        Err(Error::UnsupportedTarget { device, .. }) if ours => {
            let reason = format!("the library was not built for {}", device.processor);
            return Ok(Agreement::Skipped(reason));
        }
        Err(Error::NoSolution { .. }) if record.status == NO_SOLUTION => {
            return skip("rocBLAS finds no solution, nor do we");
        }
        Ok(_) if record.status == NO_SOLUTION => {
            return skip("rocBLAS finds no solution; we find one");
        }
        plan => plan?,
    };
    let launches = launches(&plan, record)?;
    let compared = compare(plan.solution(), &launches, record, ours);
    if compared.is_err() && record.truncates_a_stride() && launches.len() > record.launches.len() {
        return skip("rocBLAS truncates a stride; we make more launches");
    }
    compared.map(|()| Agreement::Same).context(problem)
}

fn launches(plan: &Plan, record: &CallRecord) -> Result<Vec<RecordedLaunch>> {
    let mut launches = Vec::new();
    plan.for_each_launch(&record.pointers()?, |launch| {
        launches.push(RecordedLaunch {
            kernel: launch.kernel.to_owned(),
            grid: launch.grid,
            block: launch.block,
            lds: 0,
            kernarg: hex(launch.arguments),
        });
    });
    Ok(launches)
}

fn compare(
    solution: Option<&Solution>,
    launches: &[RecordedLaunch],
    record: &CallRecord,
    ours: bool,
) -> Result<()> {
    let mut main_kernels = None;
    if let Some(chosen) = &record.solution {
        let Some(solution) = solution else {
            bail!("rocBLAS chose {chosen:?}, and we nothing");
        };
        ensure!(
            is_same(solution, chosen, ours),
            "rocBLAS chose {chosen:?}, and we {solution:?} with the logic index {:?}",
            solution.logic_index()
        );
        main_kernels = ours.then_some((&chosen.name, solution.name()));
    }
    let (expected, made) = (record.launches.len(), launches.len());
    ensure!(
        expected == made,
        "rocBLAS made {expected} launches, and we {made}"
    );
    for (expected, made) in record.launches.iter().zip(launches) {
        let renamed = main_kernels == Some((&expected.kernel, &made.kernel));
        let rest = |x: &RecordedLaunch| (x.grid, x.block, x.lds, x.kernarg.clone());
        ensure!(
            (renamed || expected.kernel == made.kernel) && rest(expected) == rest(made),
            "the launches differ:\n  rocBLAS {expected:?}\n  we      {made:?}"
        );
    }
    Ok(())
}

fn is_same(solution: &Solution, chosen: &RecordedSolution, ours: bool) -> bool {
    let stem = |file: &str| file.rsplit_once('.').map(|(stem, _)| stem.to_owned());
    // A merged library has a single index file.
    let merged = ours && !solution.file().contains("_Type_");
    solution.logic_index().unwrap_or(-1) == chosen.library_logic_index
        && (merged || stem(solution.file()) == stem(&chosen.dat))
        && (ours || (solution.index(), solution.name()) == (chosen.index, &chosen.name))
}
