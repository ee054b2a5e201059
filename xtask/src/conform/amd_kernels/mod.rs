//! Runs the kernels of Debian's rocBLAS, hipBLASLt and hipSPARSELt on the strict simulator, against
//! the CPU reference. They are correct on hardware, so this checks the simulator, the runtime and the reference.

mod controls;
mod known_bugs;

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use anyhow::Result;
use rayon::prelude::*;
use tensile_rt::{Batching, Library, Processor, Solution, Target};
use tensile_verify::{TestPlan, Verifier};

use crate::support::{CheckOptions, CheckTally, PassLog, data, require_cases, solutions, total};

/// One of this many of hipBLASLt's or hipSPARSELt's kernels also runs with injected errors.
const CONTROL_STRIDE: usize = 101;

#[derive(clap::Args)]
pub struct AmdKernelsArgs {
    #[command(flatten)]
    options: CheckOptions,
    /// Samples only from these targets. rocBLAS's for gfx942 come from rocBLAS 7.2.4, and only if it is named.
    #[arg(long, value_delimiter = ',')]
    target: Vec<Processor>,
    /// Checks only the solutions with these indices, instead of a sample.
    #[arg(long, value_delimiter = ',', conflicts_with = "sample")]
    only: Vec<u32>,
    /// How many cases each kernel gets: spot, quick or thorough.
    #[arg(long, default_value = "quick")]
    plan: TestPlan,
    /// Counts the cases that earlier runs with this seed and plan passed, without running them.
    #[arg(long)]
    resume: bool,
}

pub fn run(args: &AmdKernelsArgs) -> Result<CheckTally> {
    let options = &args.options;
    let mut by_library = BTreeMap::<_, Vec<_>>::new();
    for &processor in &args.target {
        let folder = options.data_or(|| data::rocblas_for(processor))?;
        by_library.entry(folder).or_default().push(processor);
    }
    if by_library.is_empty() {
        by_library.insert(options.data_or(data::debian_library)?, Vec::new());
    }
    Ok(check(args, "amd-kernels", by_library)?.0)
}

pub fn run_hipblaslt(args: &AmdKernelsArgs) -> Result<CheckTally> {
    with_controls(args, "hipblaslt-kernels", data::debian_hipblaslt)
}

pub fn run_hipsparselt(args: &AmdKernelsArgs) -> Result<CheckTally> {
    with_controls(args, "hipsparselt-kernels", data::debian_hipsparselt)
}

fn with_controls(
    args: &AmdKernelsArgs,
    name: &str,
    library: fn() -> Result<PathBuf>,
) -> Result<CheckTally> {
    let folder = args.options.data_or(library)?;
    let (mut tally, drawn) = check(args, name, [(folder, args.target.clone())].into())?;
    let mut has_control = false;
    for kernels in drawn.chunks(CONTROL_STRIDE) {
        // The control is the first of these that passes as it is.
        let control = kernels.iter().find_map(|(target, solution)| {
            match controls::check(*target, solution, args.options.seed) {
                Ok(false) => None,
                result => Some((format!("{target} {solution:?}"), result.map(drop))),
            }
        });
        match control {
            Some((name, Err(why))) => tally.fail(format_args!("{name}, the control"), why),
            Some((_, Ok(()))) => has_control = true,
            None => {}
        }
    }
    // `--only` reproduces known faults, whose kernels cannot serve as a control.
    if !has_control && args.only.is_empty() {
        tally.fail(
            "the control",
            "no kernel of the sample shows that the check can fail",
        );
    }
    Ok(tally)
}

/// Verifies a sample of these libraries' kernels for these processors, or for all. Returns it too.
fn check(
    args: &AmdKernelsArgs,
    name: &str,
    by_library: BTreeMap<PathBuf, Vec<Processor>>,
) -> Result<(CheckTally, Vec<(Target, Solution)>)> {
    let options = &args.options;
    let count = options
        .sample
        .map_or(usize::MAX, |x| x.div_ceil(by_library.len()));
    let (mut targets, mut drawn) = (Vec::new(), Vec::new());
    for (folder, wanted) in by_library {
        let library = Library::open(folder)?;
        let mut own = library.targets()?.to_vec();
        own.dedup_by_key(|target| target.processor);
        own.retain(|x| wanted.is_empty() || wanted.contains(&x.processor));
        require_cases(&wanted, |processor| {
            own.iter().any(|x| x.processor == processor)
        })?;
        if args.only.is_empty() {
            drawn.extend(solutions::draw(&library, &own, count, &mut options.rng())?);
        } else {
            for &target in &own {
                let all = library.solutions(target)?.into_iter();
                drawn.extend(
                    all.filter(|x| args.only.contains(&x.index()))
                        .map(|x| (target, x)),
                );
            }
        }
        targets.extend(own);
    }
    let mut by_file = BTreeMap::<_, Vec<_>>::new();
    for (target, solution) in &drawn {
        let key = (solution.file(), *target);
        by_file.entry(key).or_default().push(solution);
    }
    let name = format!("{name}-{:?}-{}.txt", args.plan, options.seed);
    let journal = PassLog::open(&name, args.resume)?;
    let check = |((_, target), solutions): ((_, Target), Vec<_>)| {
        check_file(target, &solutions, args, &journal)
    };
    let tally = total(by_file.into_par_iter().map(check))?;
    targets.iter().for_each(|&target| describe(target, &drawn));
    Ok((tally, drawn))
}

/// Verifies the solutions of one file on a new device, which unloads their code afterwards.
fn check_file(
    target: Target,
    solutions: &[&Solution],
    args: &AmdKernelsArgs,
    journal: &PassLog,
) -> Result<CheckTally> {
    let seed = args.options.seed;
    let verifier = Verifier::open(&format!("sim:{target}"), args.plan, seed)?;

    let mut tally = CheckTally::default();
    for solution in solutions {
        let subject = format!("{target} {solution:?}");
        if journal.has_passed(&subject) {
            tally.pass();
            continue;
        }
        let verdict = known_bugs::verify(&verifier, target, solution, args.plan, seed)?;
        journal.count(&subject, &verdict, &mut tally)?;
    }
    Ok(tally)
}

/// Prints what kinds of kernels the sample has for one target.
fn describe(target: Target, drawn: &[(Target, Solution)]) {
    let solutions = || drawn.iter().filter(|x| x.0 == target).map(|x| &x.1);
    let count = |is: fn(&Solution) -> bool| solutions().filter(|x| is(x)).count();
    let types = solutions()
        .map(Solution::problem_type)
        .map(|x| (x.types, x.input_rounding));
    println!(
        "{target}: {} kernels of {} types; {} HIP, {} split-K, {} with pointer arrays",
        solutions().count(),
        types.collect::<HashSet<_>>().len(),
        count(|x| x.size_mapping().source_kernel),
        count(|x| x.size_mapping().global_split_u > 1),
        count(|x| x.problem_type().batching == Batching::Pointers),
    );
}
