//! `conform kernel-speed`: compares our kernel with AMD's for a solution, at a size that it won.

mod hipblaslt;
mod measure;
mod plot;
mod summary;

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use tensile_core::Processor;
use tensile_rt::{Library, Problem};

use crate::support::speeds::{self, Winner};
use crate::support::{CheckOptions, CheckTally, data, named_or};
use measure::KernelPair;
use summary::SpeedSummary;

const DEFAULT_SAMPLE: usize = 1500;
const TARGETS: [Processor; 5] = [
    Processor::Gfx906,
    Processor::Gfx908,
    Processor::Gfx90a,
    Processor::Gfx1030,
    Processor::Gfx1100,
];

#[derive(clap::Args)]
pub struct KernelSpeedArgs {
    #[command(flatten)]
    options: CheckOptions,
    /// The targets, among which the sample is divided. [default: gfx906, gfx908, gfx90a, gfx1030 and
    /// gfx1100; with --hipblaslt, gfx90a, gfx1100, gfx1151 and gfx1201]
    #[arg(long, value_delimiter = ',')]
    target: Vec<Processor>,
    /// Compares TensileLite kernels with hipBLASLt's, without and with an epilogue, instead of rocBLAS's.
    #[arg(long)]
    hipblaslt: bool,
    /// Does the same with hipSPARSELt's, for gfx942 and gfx950.
    #[arg(long, conflicts_with = "hipblaslt")]
    hipsparselt: bool,
    /// Prints this many of each target's solutions, the slowest relative to AMD's first.
    #[arg(long, value_name = "N", default_value_t = 0)]
    slowest: usize,
    /// Draws the ratios into this SVG file.
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
}

pub fn run(args: &KernelSpeedArgs) -> Result<CheckTally> {
    let default: &[_] = match (args.hipblaslt, args.hipsparselt) {
        (true, _) => &hipblaslt::TARGETS,
        (_, true) => &[Processor::Gfx942, Processor::Gfx950],
        _ => &TARGETS,
    };
    let (options, targets) = (&args.options, named_or(&args.target, default));
    let count = options
        .sample
        .unwrap_or(DEFAULT_SAMPLE)
        .div_ceil(targets.len());
    let shipped = if args.hipsparselt {
        data::debian_hipsparselt
    } else {
        data::debian_hipblaslt
    };
    let mut summaries = Vec::new();
    for &processor in targets {
        let sets = match args.hipblaslt || args.hipsparselt {
            true => Vec::from_iter(hipblaslt::CALLS.into_iter().zip(hipblaslt::pairs(
                &options.data_or(shipped)?,
                processor,
                count,
                options,
            )?)),
            false => vec![("", of_rocblas(processor, count, options)?)],
        };
        for (calls, mut pairs) in sets {
            ensure!(!pairs.is_empty(), "no solution of {processor} was drawn");
            pairs.sort_by(|a, b| b.time_ratio().total_cmp(&a.time_ratio()));
            for pair in pairs.iter().take(args.slowest) {
                println!("{pair}");
            }
            summaries.push(SpeedSummary::of(processor, calls, &pairs));
        }
    }

    println!("{}", summary::HEADER);
    summaries.iter().for_each(|it| println!("{}", it.row()));
    if let Some(path) = &args.plot {
        fs::write(path, plot::svg(&summaries))
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    let mut tally = CheckTally::default();
    summaries
        .iter()
        .for_each(|it| it.check_goals(args.hipsparselt, &mut tally));
    Ok(tally)
}

fn of_rocblas(
    processor: Processor,
    count: usize,
    options: &CheckOptions,
) -> Result<Vec<KernelPair>> {
    let debian = Library::open(options.data_or(data::debian_library)?)?;
    let wins = speeds::wins(&data::logic("asm_full")?, &debian, processor)?;
    let drawn = draw(&wins, count, options);
    let files = drawn.par_chunk_by(|a, b| a.0.logic == b.0.logic);
    let files: Vec<_> = files.map(measure::pairs).collect::<Result<_>>()?;
    Ok(files.into_iter().flatten().collect())
}

/// Draws `count` solutions uniformly, each with one size that it won, and keeps their order.
fn draw(wins: &[Winner], count: usize, options: &CheckOptions) -> Vec<(Winner, Problem)> {
    let solutions = wins.chunk_by(|a, b| (&a.logic, a.position) == (&b.logic, b.position));
    let (mut solutions, mut rng): (Vec<_>, _) = (solutions.enumerate().collect(), options.rng());
    rng.shuffle(&mut solutions);
    let with_size = |(place, wins): (usize, &[Winner])| {
        let win = rng.choice(wins)?;
        Some((place, (win.clone(), win.problem()?)))
    };
    let drawn = solutions.into_iter().filter_map(with_size);
    let mut drawn: Vec<_> = drawn.take(count).collect();
    drawn.sort_by_key(|(place, _)| *place);
    drawn.into_iter().map(|(_, case)| case).collect()
}
