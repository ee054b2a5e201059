//! The arguments and the output of `tensile verify`.

use std::io::{IsTerminal, Write};
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use anyhow::{Result, ensure};
use tensile_rt::{Device, Epilogue, Library, Solution};
use tensile_verify::gemm_option::GemmOption;
use tensile_verify::{Tally, TestPlan, Verdict, Verifier, epilogue_option};

use crate::storage::StorageArgs;

/// Runs a library's kernels and compares their results with the CPU's.
///
/// Without --gemm, --weights and --sparse choose the kernels that are checked.
#[derive(Clone, Debug, clap::Args)]
pub struct VerifyArgs {
    /// The library's folder, a root index file in it, or a .tensile file.
    library: PathBuf,
    /// Where to run: hip:0, kfd:0, cuda:0, sim:gfx90a or sim:gfx90a,cus=104.
    #[arg(long, value_name = "D")]
    device: String,
    /// Checks this many solutions, drawn at random, instead of all.
    #[arg(long, value_name = "N")]
    sample: Option<usize>,
    /// The seed of the draw, of the sizes and of the data.
    #[arg(long, value_name = "S", default_value_t = 1)]
    seed: u64,
    /// Checks the solution that is selected for this GEMM, such as hhs,NT,100,16,94.
    #[arg(long, value_name = "TYPE,TRANS,M,N,K[,BATCH]", conflicts_with_all = ["sample", "plan", "only"])]
    gemm: Option<GemmOption>,
    #[arg(long, value_name = "PARTS", requires = "gemm", value_parser = epilogue_option::parse, help = epilogue_option::HELP)]
    epilogue: Option<Epilogue>,
    #[command(flatten)]
    storage: StorageArgs,
    /// How many cases each solution gets: spot, quick or thorough.
    #[arg(long, default_value = "thorough")]
    plan: TestPlan,
    /// Checks only the solutions with this index, or with this text in their name or their file's.
    #[arg(long, value_name = "TEXT")]
    only: Option<String>,
    /// Prints the solutions that pass, too.
    #[arg(long, short)]
    verbose: bool,
}

impl VerifyArgs {
    /// Prints each failure, then the totals.
    pub fn run(self) -> Result<()> {
        let library = Library::open(&self.library)?;
        let device = Device::open(&self.device)?;
        let mut tally = Tally::default();
        if let Some(gemm) = &self.gemm {
            let gemm = &self.storage.apply(gemm)?;
            let verifier = Verifier::new(&device, self.plan, self.seed);
            let (solution, verdict) =
                verifier.check_selected(&library, gemm, self.epilogue.unwrap_or_default())?;
            report(&solution, &verdict, true, &mut tally);
        } else {
            self.check_all(library.solutions(device.hardware().target)?, &mut tally)?;
        }
        crate::print_totals(&tally)
    }

    fn check_all(&self, mut solutions: Vec<Solution>, tally: &mut Tally) -> Result<()> {
        if let Some(format) = self.storage.weights {
            solutions.retain(|x| x.problem_type().types.a.weight_format() == Some(format));
            ensure!(
                !solutions.is_empty(),
                "the library has no kernels for {format} weights; build it with `--weights {format}`"
            );
        }
        if let Some(input) = self.storage.sparse {
            solutions.retain(|x| x.problem_type().sparse_input() == Some(input));
            ensure!(
                !solutions.is_empty(),
                "the library has no kernels for a sparse {input:?}; build it with `--sparse {input:?}`"
            );
        }
        if let Some(text) = &self.only {
            solutions.retain(|x| match text.parse::<u32>() {
                Ok(index) => x.index() == index,
                Err(_) => x.name().contains(text) || x.file().contains(text),
            });
            ensure!(
                !solutions.is_empty(),
                "--only: no solution matches `{text}`"
            );
        }
        fastrand::Rng::with_seed(self.seed).shuffle(&mut solutions);
        solutions.truncate(self.sample.unwrap_or(usize::MAX));

        let (count, tally) = (solutions.len(), Mutex::new(tally));
        let print = |solution: &Solution, verdict| {
            let tally = &mut *tally.lock().unwrap_or_else(PoisonError::into_inner);
            show_progress(format_args!(""));
            report(solution, &verdict, self.verbose, tally);
            show_progress(format_args!("{} of {count} solutions", tally.total()));
        };
        Verifier::check_all(&self.device, self.plan, self.seed, solutions, print)?;
        show_progress(format_args!(""));
        Ok(())
    }
}

/// Counts a verdict, and prints it if it is a failure or if `verbose` is set.
fn report(solution: &Solution, verdict: &Verdict, verbose: bool, tally: &mut Tally) {
    tally.count(verdict);
    let logic = solution
        .logic_index()
        .map(|x| format!(" (logic index {x})"));
    let subject = format!("{solution:?}{}", logic.unwrap_or_default());
    let (mut out, name) = (std::io::stdout(), solution.name());
    // Printing the totals reports a closed stdout.
    let _ = match verdict {
        Verdict::Passed { .. } if verbose => {
            writeln!(out, "ok {subject}: {name}: at most {verdict}")
        }
        Verdict::Failed(_) => writeln!(out, "FAILED {subject}: {verdict}"),
        _ => Ok(()),
    };
}

/// Rewrites the terminal's last line.
fn show_progress(text: std::fmt::Arguments<'_>) {
    let mut terminal = std::io::stderr();
    if terminal.is_terminal() {
        let _ = write!(terminal, "\r\x1b[K{text}");
    }
}
