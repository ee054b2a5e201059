//! `conform defaults`: runs each target's default kernels on the strict simulator, against the CPU
//! reference.

use anyhow::Result;
use rayon::prelude::*;
use tensile_build::Backend;
use tensile_core::Processor;
use tensile_rt::Library;
use tensile_verify::{TestPlan, Verifier};

use crate::support::{CheckOptions, CheckTally, library, named_or, total};

#[derive(clap::Args)]
pub struct DefaultsArgs {
    #[command(flatten)]
    options: CheckOptions,
    /// The targets, each of which gets the whole sample. [default: every AMD processor]
    #[arg(long, value_delimiter = ',')]
    target: Vec<Processor>,
    /// How many cases each kernel gets: spot, quick or thorough.
    #[arg(long, default_value = "quick")]
    plan: TestPlan,
    /// Checks the kernels that are built for rocBLAS, instead of those for our runtime.
    #[arg(long)]
    for_rocblas: bool,
}

pub fn run(args: &DefaultsArgs) -> Result<CheckTally> {
    let processors = named_or(&args.target, Processor::ALL);
    let mut of_all = CheckTally::default();
    for &processor in processors {
        let folder = tempfile::tempdir()?;
        let library = if args.for_rocblas {
            let files = library::defaults_for_rocblas(processor, Backend::Builtin, folder.path())?;
            Library::open(files)?
        } else {
            library::defaults(processor, folder.path())?
        };
        let options = args.options.for_processor(processor);
        let solutions = options.draw(library.solutions(processor.into())?);
        let verifier = Verifier::open(&format!("sim:{processor}"), args.plan, options.seed)?;
        let check = |solution: &tensile_rt::Solution| {
            // The solutions for both kinds of batch share a kernel, and so a name.
            let batching = solution.problem_type().batching;
            let case = format!("{} on {processor}, {batching:?}", solution.name());
            let mut tally = CheckTally::default();
            tally.count(case, &verifier.solution(solution));
            Ok(tally)
        };
        of_all = of_all.merge(total(solutions.par_iter().map(check))?);
        println!("{processor}: {} solutions", solutions.len());
    }
    Ok(of_all)
}
