//! `tensile client`, also called as `tensile_client`: benchmarks and validates the problems that a
//! library was tuned for, each with the solution that the library selects.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Parser;
use tensile_rt::{Device, Library};
use tensile_tune::{client_config, link};
use tensile_verify::{Tally, TestPlan, Verifier, tuned_problems};

/// Benchmarks and validates the problems in a library's tables.
#[derive(Clone, Debug, Parser)]
#[command(name = link::CLIENT)]
pub struct ClientArgs {
    /// The best-solution.ini that create-library wrote.
    #[arg(long, value_name = "FILE", default_value = client_config::NAME)]
    config_file: PathBuf,
    /// Where to run: hip:0, kfd:0, cuda:0, sim:gfx90a or sim:gfx90a,cus=104.
    #[arg(long, value_name = "D", default_value = "hip:0")]
    device: String,
    /// Runs this many problems, drawn at random, instead of all.
    #[arg(long, value_name = "N")]
    sample: Option<usize>,
    /// The seed of the draw and of the data.
    #[arg(long, value_name = "S", default_value_t = 1)]
    seed: u64,
    /// Skips problems with more multiplications than this, which the CPU would take long to check.
    #[arg(long, value_name = "N", default_value_t = 1 << 30)]
    max_multiplies: u64,
}

/// Runs the client if the program was called by its name.
pub fn run_if_called() -> Option<Result<()>> {
    link::is_called_as(link::CLIENT).then(|| ClientArgs::parse().run())
}

impl ClientArgs {
    /// Prints a line for each problem, then the totals.
    pub fn run(self) -> Result<()> {
        let folder = client_config::library_folder(&self.config_file)?;
        let library = Library::open(&folder).with_context(|| {
            format!(
                "cannot open the library-file of {}",
                self.config_file.display()
            )
        })?;
        let device = Device::open(&self.device)?;
        let mut tally = Tally::default();
        let mut problems = Vec::new();
        for problem in tuned_problems(&library, &folder, device.hardware().target)? {
            match problem.volume() <= self.max_multiplies as f64 {
                true => problems.push(problem),
                false => tally.skip("more multiplications than --max-multiplies"),
            }
        }
        fastrand::Rng::with_seed(self.seed).shuffle(&mut problems);
        problems.truncate(self.sample.unwrap_or(usize::MAX));
        problems.sort();

        let mut out = std::io::stdout();
        if device.simulator().is_some() {
            writeln!(
                out,
                "These times are the simulator's, and say nothing of a GPU."
            )?;
        }
        writeln!(
            out,
            "operation,type,m,n,batch,k,solution,validation,time-us,gflops"
        )?;
        let verifier = Verifier::new(&device, TestPlan::Quick, self.seed);
        for problem in &problems {
            let (problem_type, [m, n, batch, k]) = (&problem.problem_type, problem.sizes);
            let (operation, input) = (problem_type.operation(), problem_type.types.a);
            let subject = format!("{operation},{input},{m},{n},{batch},{k}");
            match problem.run(&library, &verifier) {
                Ok(Some((solution, time))) => {
                    let (name, gflops) = (solution.name(), problem.gflops(time));
                    let microseconds = time.as_secs_f64() * 1e6;
                    writeln!(out, "{subject},{name},PASSED,{microseconds:.1},{gflops:.3}")?;
                    tally.pass();
                }
                Ok(None) => tally.skip("not a GEMM, or an empty one"),
                Err(error) => {
                    writeln!(out, "FAILED {subject}: {error:#}")?;
                    tally.fail();
                }
            }
        }
        crate::print_totals(&tally)
    }
}
