//! Scores the default library on AMD's targets by the simulator's detailed model, which has no part
//! in the choice. Its rivals are the winner of `tensile tune --gemm`, and rocBLAS's logic alone.

use std::num::NonZeroUsize;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use tensile_build::folder::IndexLayout;
use tensile_build::{Backend, Builder};
use tensile_core::{Abi, Batching, Processor};
use tensile_rt::{Device, Error, Library, Problem};
use tensile_tune::{Baseline, SearchOptions, TuningInput};
use tensile_verify::gemm_option::{GemmOption, type_name};

use super::{SelectionArgs, sizes};
use crate::support::{data, library, statistics, tuning};

/// The goals for the default's time over the tuner's winner's: on average, and at the 95th percentile.
const GOALS: [f64; 2] = [1.10, 1.35];

pub fn run(options: &SelectionArgs) -> Result<()> {
    println!("Modelled time of the default library over that of a rival, with cold inputs.");
    println!(
        "target   type    tuner: mean   95th  worst  unsolved   rocBLAS's logic: mean  unsolved"
    );
    let (mut missed, mut is_scored) = (Vec::new(), false);
    for &processor in &options.target {
        let folder = tempfile::tempdir()?;
        let defaults = library::defaults(processor, folder.path())?;
        let problems = tensile_model::default_problems(processor, Abi::Native, &[]);
        let mut names = Vec::from_iter(problems.iter().map(type_name));
        names.dedup();
        names.retain(|name| options.types.is_empty() || options.types.contains(name));
        is_scored |= !names.is_empty();
        for name in names {
            let meets_goals = score(options, processor, &name, &defaults)?;
            missed.extend((!meets_goals).then(|| format!("{name} on {processor}")));
        }
    }
    ensure!(is_scored, "--types names no type that has default kernels");
    ensure!(
        missed.is_empty(),
        "short of the goals: {}",
        missed.join(", ")
    );
    Ok(())
}

/// Prints the line of one target and type, and returns whether it meets the goals.
fn score(
    options: &SelectionArgs,
    processor: Processor,
    name: &str,
    defaults: &Library,
) -> Result<bool> {
    let device = Device::open(&format!("sim:{processor}"))?;
    let (folder, mut amd) = (tempfile::tempdir()?, None);
    // Each line has sizes of its own.
    let line = name
        .bytes()
        .fold(u64::from(processor.elf_machine()), |x, y| {
            x * 31 + u64::from(y)
        });
    let gemms = sizes::draw(
        &mut fastrand::Rng::with_seed(options.seed << 40 ^ line),
        options.sample,
    );
    let (mut over_tuner, mut over_logic) = (Vec::new(), Vec::new());
    for text in gemms.iter().map(|gemm| gemm.option(name)) {
        let gemm: GemmOption = text.parse().map_err(|error| anyhow!("{error}"))?;
        let own = seconds(defaults, &device, &gemm)?;
        let own = own.with_context(|| format!("{processor} has no default kernel for {text}"))?;
        let tuner = tuned(&device, &gemm)?;
        over_tuner.extend(tuner.map(|tuner| own / tuner));
        if amd.is_none() {
            amd = Some(amd_library(processor, &gemm, folder.path())?);
        }
        if let Some(Some(library)) = &amd {
            over_logic.extend(seconds(library, &device, &gemm)?.map(|logic| own / logic));
        }
        if options.verbose {
            let ratio = own / tuner.unwrap_or(f64::NAN);
            println!("  {text}: {:.1} µs, {ratio:.2} of the tuner's", own * 1e6);
        }
    }
    ensure!(
        !over_tuner.is_empty(),
        "the tuner has no winner for {name} on {processor}"
    );
    over_tuner.sort_by(f64::total_cmp);
    let mean = over_tuner.iter().sum::<f64>() / over_tuner.len() as f64;
    let high = statistics::percentile_95(&over_tuner);
    let worst = over_tuner[over_tuner.len() - 1];
    let [untuned, unsolved] = [&over_tuner, &over_logic].map(|x| gemms.len() - x.len());
    let logic = over_logic.iter().sum::<f64>() / over_logic.len() as f64;
    println!(
        "{:<8} {name:<14} {mean:.3}  {high:.3}  {worst:.3} {untuned:>9} {logic:>23.3} {unsolved:>9}",
        processor.name()
    );
    Ok(mean <= GOALS[0] && high <= GOALS[1] && (over_logic.is_empty() || logic <= 1.0))
}

/// Returns the modelled time of a library's choice, or `None` if it has no solution.
fn seconds(library: &Library, device: &Device, gemm: &GemmOption) -> Result<Option<f64>> {
    let problem = Problem::new(&gemm.problem_type, &gemm.sizes.map(u64::from))?;
    let plan = match library.plan(device.hardware(), &problem.workspace_limit(u64::MAX)) {
        Err(Error::NoSolution(_)) => return Ok(None),
        plan => plan?,
    };
    Ok(Some(plan.model(device)?.seconds()))
}

/// Runs `tensile tune --gemm`, and returns its winner's time.
fn tuned(device: &Device, gemm: &GemmOption) -> Result<Option<f64>> {
    let out = tempfile::tempdir()?;
    let input = TuningInput::Gemms {
        gemms: vec![gemm.clone()],
        epilogue: Default::default(),
        logs: Vec::new(),
    };
    let limits = SearchOptions {
        // All candidates are modelled, but only the winner is validated, which is far quicker.
        budget: Some(NonZeroUsize::MIN),
        max_multiplies: 1 << 16,
        backend: Some("builtin".into()),
        baseline: Baseline::None,
        ..SearchOptions::default()
    };
    let tuner = tuning::tuner(
        input,
        out.path(),
        format!("sim:{}", device.hardware()),
        limits,
    );
    for failure in tuner.run(&|_| {})?.failures {
        println!("  {gemm}: the tuner disqualified {failure}");
    }
    let winners = out.path().join("4_LibraryClient");
    if !winners.exists() {
        return Ok(None);
    }
    seconds(&Library::open(winners)?, device, gemm)
}

/// Builds rocBLAS's logic for the GEMM's types, if it has any.
fn amd_library(processor: Processor, gemm: &GemmOption, out: &Path) -> Result<Option<Library>> {
    let mut builder = Builder::new();
    builder
        .logic_dir(data::logic("asm_full")?)
        .target(processor.name());
    builder.backend(Backend::Builtin).keep_going(true);
    builder
        .only_types(gemm.problem_type.types)
        .only_batching(Batching::Strided);
    match library::write(&builder, out, IndexLayout::Lazy) {
        Ok(folder) => Ok(Some(Library::open(folder)?)),
        Err(error) if error.to_string().starts_with("no solution is left") => Ok(None),
        Err(error) => Err(error),
    }
}
