//! Runs Debian's unmodified `rocblas-test` on our library, with the stand-in HIP runtime.

mod records;

use std::path::Path;

use anyhow::{Result, ensure};
use rayon::prelude::*;
use records::{TestFile, TestSample};
use tensile_build::folder::IndexLayout;
use tensile_rt::Processor;

use crate::support::debian::Packages;
use crate::support::gtest::{self, TestOutcome};
use crate::support::host::{DebianHost, card};
use crate::support::rocblas::LibraryChoice;
use crate::support::{CheckOptions, CheckTally, idle_library, total};

/// Records for each target. `rocblas-test` makes no test of some, and skips others.
const DEFAULT_SAMPLE: usize = 3600;
/// Tests in one process. A crash loses the rest of them.
const TESTS_AT_A_TIME: usize = 200;

#[derive(clap::Args)]
pub struct RocblasTestArgs {
    #[command(flatten)]
    options: CheckOptions,
    #[command(flatten)]
    choice: LibraryChoice,
    /// The targets, each of which runs the whole sample.
    #[arg(
        long,
        value_delimiter = ',',
        default_value = "gfx906,gfx90a,gfx942,gfx1030,gfx1100"
    )]
    target: Vec<Processor>,
    /// The major version of rocBLAS and its tests.
    #[arg(long, value_name = "MAJOR", default_value_t = 6, value_parser = clap::value_parser!(u8).range(6..=7))]
    rocblas: u8,
    /// Turns off the simulator's strict checks, which some of AMD's own kernels do not pass.
    #[arg(long)]
    lenient: bool,
}

pub fn run(args: &RocblasTestArgs) -> Result<CheckTally> {
    let options = &args.options;
    let (packages, package) = match args.rocblas {
        6 => (Packages::Clients, "librocblas4-tests"),
        _ => (Packages::Rocblas7, "librocblas5-tests"),
    };
    let rocblas = DebianHost::new(packages)?;
    let folder = options.data_or(|| Ok(rocblas.root.join(format!("usr/share/{package}/data"))))?;
    let program = &(rocblas.root).join(format!("usr/libexec/rocm/{package}/rocblas-test"));
    let count = options.sample.unwrap_or(DEFAULT_SAMPLE);
    let file = folder.join("rocblas_gtest.data");
    let sample = TestSample::draw(&file, count, &mut options.rng())?;
    println!("Tests are drawn from those in which {}.", records::BOUND);

    let mut of_all = CheckTally::default();
    for &processor in &args.target {
        let library = args.choice.library(processor, IndexLayout::Lazy)?;
        let runner = TestRunner {
            rocblas: &rocblas,
            program,
            processor,
            lenient: args.lenient,
        };
        let files = sample.files(TESTS_AT_A_TIME);
        let tallies = files.par_iter().map(|file| runner.count(&library, file));
        let mut tally = total(tallies)?;
        tally.print_subtotal(processor);
        let last_two = files.iter().rev().take(2);
        if let Some(file) = last_two.max_by_key(|x| (!x.unset_inputs, x.bytes.len()))
            && let Err(why) = runner.control(&library, file)
        {
            tally.fail(format_args!("{processor}, the control"), why);
        }
        of_all = of_all.merge(tally);
    }
    Ok(of_all)
}

struct TestRunner<'a> {
    rocblas: &'a DebianHost,
    program: &'a Path,
    processor: Processor,
    lenient: bool,
}

impl TestRunner<'_> {
    fn count(&self, library: &Path, tests: &TestFile) -> Result<CheckTally> {
        let log = self.log(library, tests)?;
        let mut tally = CheckTally::default();
        for (name, outcome) in gtest::outcomes(&log) {
            match outcome {
                TestOutcome::Passed => tally.pass(),
                TestOutcome::Failed(why) => {
                    tally.fail(format_args!("{} {name}", self.processor), why)
                }
                TestOutcome::Skipped(why) => tally.skip(why),
            }
        }
        if !gtest::is_complete(&log) {
            let why = format!("rocblas-test ended early: {}", gtest::last_lines(&log));
            tally.fail(self.processor, why);
        }
        Ok(tally)
    }

    /// Checks that rocBLAS's own comparisons fail with kernels that store nothing. A third of the
    /// tests must fail; many have an empty D or leave it unchanged.
    fn control(&self, library: &Path, tests: &TestFile) -> Result<()> {
        let idle = idle_library::copy(library, self.processor)?;
        let log = self.log(idle.path(), tests)?;
        let mut outcomes = gtest::outcomes(&log);
        outcomes.retain(|(name, _)| !name.contains("get_solutions"));
        let failed = outcomes
            .iter()
            .filter(|x| x.1.is_failed_assertion())
            .count();
        let summary = format!("{failed} of {} GEMM tests fail", outcomes.len());
        let processor = self.processor;
        println!("{processor}, with kernels that store nothing: {summary}");
        ensure!(3 * failed > outcomes.len(), "only {summary}");
        Ok(())
    }

    fn log(&self, library: &Path, tests: &TestFile) -> Result<String> {
        let checks = match (self.lenient, tests.unset_inputs) {
            (true, _) => "lenient",
            (false, true) => "unset-inputs",
            (false, false) => "strict",
        };
        let device = card(self.processor);
        let command = self.rocblas.command(self.program, &device, library)?;
        gtest::run(command, &tests.bytes, checks)
    }
}
