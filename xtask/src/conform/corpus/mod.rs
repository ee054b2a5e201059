//! Builds one of AMD's sets of logic, and runs each distinct kernel on the strict simulator,
//! against the CPU reference.

mod draw;

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use rayon::prelude::*;
use tensile_build::Backend;
use tensile_core::Processor;
use tensile_verify::{TestPlan, Verifier};

use super::targets::SolutionCounts;
use crate::support::corpus::{self, CorpusKernel};
use crate::support::{CheckOptions, CheckTally, PassLog, data, library, named_or, total};

/// Kernels in one library. Larger batches leave a core idle for longer at the end.
const BATCH: usize = 200;

#[derive(clap::Args)]
pub struct CorpusArgs {
    #[command(flatten)]
    options: CheckOptions,
    /// Samples only from these targets.
    #[arg(long, value_delimiter = ',')]
    target: Vec<Processor>,
    /// `builtin` or `toolchain`.
    #[arg(long, default_value = "builtin")]
    backend: Backend,
    /// How many cases each kernel gets: spot, quick or thorough.
    #[arg(long, default_value = "quick")]
    plan: TestPlan,
    /// Counts the cases that this generator passed earlier with these options, without running
    /// them.
    #[arg(long)]
    resume: bool,
}

/// The processors that hipBLASLt's logic covers.
const OF_HIPBLASLT: [Processor; 6] = [
    Processor::Gfx908,
    Processor::Gfx90a,
    Processor::Gfx942,
    Processor::Gfx1100,
    Processor::Gfx1151,
    Processor::Gfx1201,
];

/// The arguments of `corpus`, plus `--kernels-only`.
#[derive(clap::Args)]
pub struct HipblasltArgs {
    #[command(flatten)]
    kernels: CorpusArgs,
    /// Does not build the whole set first.
    #[arg(long)]
    kernels_only: bool,
}

pub fn run(args: &CorpusArgs) -> Result<CheckTally> {
    let folders = corpus::folders(&args.options)?;
    let processors = named_or(&args.target, Processor::ALL);
    check_kernels("corpus", &folders, processors, args)
}

pub fn run_hipsparselt(all: &HipblasltArgs) -> Result<CheckTally> {
    let folder = all.kernels.options.data_or(data::hipsparselt_logic)?;
    let processors = named_or(&all.kernels.target, &[Processor::Gfx942]);
    check_set("hipsparselt", folder, processors, all)
}

pub fn run_hipblaslt(all: &HipblasltArgs) -> Result<CheckTally> {
    let args = &all.kernels;
    let folder = args.options.data_or(data::newer_hipblaslt_logic)?;
    let mut processors = named_or(&args.target, &OF_HIPBLASLT).to_vec();
    if args.options.data.is_some() {
        let files = corpus::files_for(&folder, &processors)?;
        processors.retain(|processor| files.iter().any(|file| file.1 == *processor));
    }
    check_set("hipblaslt", folder, &processors, all)
}

fn check_set(
    name: &str,
    folder: PathBuf,
    processors: &[Processor],
    all: &HipblasltArgs,
) -> Result<CheckTally> {
    let (mut tally, mut census) = (CheckTally::default(), SolutionCounts::default());
    for &processor in processors.iter().filter(|_| !all.kernels_only) {
        census.check_build(&folder, &[processor.into()], &mut tally)?;
    }
    let kernels = check_kernels(name, &[folder], processors, &all.kernels)?;
    Ok(tally.merge(kernels))
}

fn check_kernels(
    name: &str,
    folders: &[PathBuf],
    processors: &[Processor],
    args: &CorpusArgs,
) -> Result<CheckTally> {
    let (options, backend, plan) = (&args.options, args.backend, args.plan);
    let kernels = draw::evenly(corpus::kernels(folders, processors)?, options);
    let name = format!("{name}-{backend:?}-{plan:?}-{}", options.seed);
    let journal = PassLog::of_this_generator(&name, args.resume)?;

    let mut tally = CheckTally::default();
    let mut by_file = BTreeMap::<_, Vec<_>>::new();
    for kernel in &kernels {
        if journal.has_passed(&kernel.to_string()) {
            tally.pass();
        } else {
            let key = (&kernel.file, kernel.processor);
            by_file.entry(key).or_default().push(kernel);
        }
    }
    let batches = by_file.values().flat_map(|kernels| kernels.chunks(BATCH));
    let check = |batch| check(batch, args, &journal);
    let checked = total(batches.par_bridge().map(check))?;
    for &processor in processors {
        let count = kernels.iter().filter(|x| x.processor == processor).count();
        if count > 0 {
            println!("{processor}: {count} kernels");
        }
    }
    Ok(tally.merge(checked))
}

/// Builds and verifies kernels that all have the same file and processor.
fn check(batch: &[&CorpusKernel], args: &CorpusArgs, journal: &PassLog) -> Result<CheckTally> {
    let (seed, backend, plan) = (args.options.seed, args.backend, args.plan);
    let (file, processor) = (&batch[0].file, batch[0].processor);
    let (mut tally, scratch) = (CheckTally::default(), tempfile::tempdir()?);
    let positions = batch.iter().map(|kernel| kernel.position);
    match library::build_solutions(file, positions, processor, backend, scratch.path()) {
        Ok(solutions) => {
            let verifier = Verifier::open(&format!("sim:{processor}"), plan, seed)?;
            for (kernel, solution) in batch.iter().zip(&solutions) {
                let verdict = verifier.solution(solution);
                journal.count(&kernel.to_string(), &verdict, &mut tally)?;
            }
        }
        Err(error) => batch.iter().for_each(|kernel| tally.fail(kernel, &error)),
    }
    Ok(tally)
}
