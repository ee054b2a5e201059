//! Runs Debian's unmodified `hipblaslt-test` or `hipsparselt-test` on our library, with the stand-in
//! HIP runtime.
//!
//! The program passes some tests for which it finds no solution. So a test counts only if it launches
//! one of the library's kernels, and any other runs again on AMD's library, if the card has one.

mod records;
mod runner;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use rayon::prelude::*;
use records::TestData;
use runner::{SuiteRunner, TestResult, TestSuite};
use tensile_build::{Backend, Builder, Operand};
use tensile_core::Abi;
use tensile_rt::Processor::{self, *};

use crate::support::data;
use crate::support::debian::Packages;
use crate::support::gtest::TestOutcome;
use crate::support::host::DebianHost;
use crate::support::{CheckOptions, CheckTally, idle_library, library, named_or, total};

pub const HIPBLASLT: TestSuite = TestSuite {
    packages: Packages::Hipblaslt,
    host: "libhipblaslt.so.1",
    kernels: "hipblaslt/library",
    variable: None,
    program: "usr/libexec/rocm/libhipblaslt1-tests/hipblaslt-test",
    data: "usr/share/hipblaslt/1.1.0/test/hipblaslt_gtest.data",
    layout: "usr/share/hipblaslt/1.1.0/test/hipblaslt_common.yaml",
    mark: "hipBLASLt",
    processors: &[
        Gfx90a, Gfx908, Gfx1100, Gfx1101, Gfx1102, Gfx1151, Gfx1200, Gfx1201,
    ],
    targets: &[Gfx90a, Gfx942, Gfx1100, Gfx1151, Gfx1201],
    sample: 3300,
    groups: "",
    products: "_/matmul_test*",
    interface: Some("_/aux_test*"),
    sparse_inputs: &[],
};

pub const HIPSPARSELT: TestSuite = TestSuite {
    packages: Packages::Hipsparselt,
    host: "libhipsparselt.so.0",
    kernels: "hipsparselt/library",
    // It takes any loaded file with its name in the path for itself, such as LAPACK in its folder.
    variable: Some("ROCSPARSELT_TENSILE_LIBPATH"),
    program: "usr/bin/hipsparselt-test",
    data: "usr/bin/hipsparselt_gtest.data",
    layout: "usr/bin/hipsparselt_common.yaml",
    mark: "hipSPARSELt",
    processors: &[Gfx942, Gfx950],
    targets: &[Gfx942, Gfx950],
    sample: 1200,
    // Its other groups prune and compress, with kernels of the host's own.
    groups: "spmm",
    products: "_/spmm_test*",
    interface: None,
    sparse_inputs: &[Operand::A, Operand::B],
};

/// Tests that need what our library does not have: a part of their names, and the reason.
const LACKS: &[(&str, &str)] = &[(
    "_mx_",
    "block scales need rocRoller, which Debian's hipBLASLt does not have",
)];

/// Tests in one process.
const TESTS_AT_A_TIME: usize = 400;
/// Tests that run on kernels that store nothing.
const CONTROL_TESTS: usize = 40;

#[derive(clap::Args)]
pub struct HipblasltTestArgs {
    #[command(flatten)]
    options: CheckOptions,
    /// The targets, each of which runs a whole sample.
    #[arg(long, value_delimiter = ',')]
    target: Vec<Processor>,
    /// A library folder, instead of what `tensile build` writes for the host.
    #[arg(long, value_name = "DIR")]
    library: Option<PathBuf>,
    /// Draws only tests with at most 2^N multiply-adds.
    #[arg(long, value_name = "N", default_value_t = 23, value_parser = clap::value_parser!(u8).range(..64))]
    largest: u8,
    /// Runs the tests of softmax, layer norm, amax and the matrix transform instead.
    #[arg(long)]
    extensions: bool,
}

pub fn run(suite: &TestSuite, args: &HipblasltTestArgs) -> Result<CheckTally> {
    let options = &args.options;
    let host = DebianHost::new(suite.packages)?;
    let [file, layout] = [suite.data, suite.layout].map(|x| host.root.join(x));
    let tests = TestData::read(&file, &layout, suite.mark, 1 << args.largest)?;
    let amd = host.libraries().join(suite.kernels);

    let mut of_all = CheckTally::default();
    for &processor in named_or(&args.target, suite.targets) {
        let library = match &args.library {
            Some(given) => std::path::absolute(given)?,
            None => {
                let out = data::folder()?.join(format!("libraries/{processor}-{}", suite.mark));
                let mut builder = Builder::new();
                builder.target(processor.name()).backend(Backend::Builtin);
                (suite.sparse_inputs.iter().copied()).fold(&mut builder, Builder::sparse);
                library::write_defaults(&builder, Abi::Hipblaslt, &out)?
            }
        };
        let runner =
            |library: &Path, checks| SuiteRunner::new(suite, &host, processor, library, checks);
        let has_amd = amd
            .join(format!("TensileLibrary_lazy_{processor}.dat"))
            .exists();
        let with_checks = |checks| -> Result<_> {
            Ok(SuiteComparison {
                processor,
                ours: runner(&library, checks)?,
                amd: has_amd.then(|| runner(&amd, "lenient")).transpose()?,
            })
        };
        let comparison = with_checks("strict")?;
        let mut tally;
        if args.extensions {
            let empty = tests.file(&[]);
            let listed = [
                comparison.ours.list(&empty, "ExtOp")?,
                comparison.ours.list(&empty, "MatrixTransform")?,
            ];
            let listed: Vec<_> = listed.into_iter().flat_map(|x| options.draw(x)).collect();
            let names: Vec<_> = listed.iter().map(String::as_str).collect();
            tally = total(
                names
                    .par_chunks(TESTS_AT_A_TIME)
                    .map(|names| comparison.count(&empty, names)),
            )?;
        } else {
            let count = options.sample.unwrap_or(suite.sample);
            let drawn = tests.draw(processor, suite.groups, count, &mut options.rng())?;
            let files = drawn.par_chunks(TESTS_AT_A_TIME).map(|x| tests.file(x));
            tally = total(files.map(|file| comparison.count(&file, &[suite.products])))?;
            if let Some(pattern) = suite.interface {
                // These leave their inputs unset.
                let comparison = with_checks("unset-inputs")?;
                tally = tally.merge(comparison.count(&tests.file(&drawn), &[pattern])?);
            }
            let idle = idle_library::copy(&library, processor)?;
            let file = tests.file(&drawn[drawn.len().saturating_sub(CONTROL_TESTS)..]);
            if let Err(why) = control(&runner(idle.path(), "lenient")?, &file, processor) {
                tally.fail(format_args!("{processor}, the control"), why);
            }
        }
        tally.print_subtotal(processor);
        of_all = of_all.merge(tally);
    }
    Ok(of_all)
}

struct SuiteComparison<'a> {
    processor: Processor,
    ours: SuiteRunner<'a>,
    amd: Option<SuiteRunner<'a>>,
}

impl SuiteComparison<'_> {
    fn count(&self, data: &[u8], patterns: &[&str]) -> Result<CheckTally> {
        let counts = |x: &TestResult| x.outcome == TestOutcome::Passed && x.uses_library;
        let results = self.ours.run(data, patterns)?;
        let others: Vec<_> = results
            .iter()
            .filter(|x| !counts(x.1))
            .map(|x| x.0.as_str())
            .collect();
        let with_amd = match &self.amd {
            Some(amd) if !others.is_empty() => amd.run(data, &others)?,
            _ => BTreeMap::new(),
        };
        let mut tally = CheckTally::default();
        for (name, result) in &results {
            let (case, amd) = (format!("{} {name}", self.processor), with_amd.get(name));
            let lack = LACKS.iter().find(|x| amd.is_none() && name.contains(x.0));
            // A fault that only the simulator sees is no excuse.
            let is_real = |why: &str| !why.starts_with("tensile-sim-hip");
            let fails_too =
                amd.is_some_and(|x| matches!(&x.outcome, TestOutcome::Failed(why) if is_real(why)));
            match (&result.outcome, lack) {
                _ if counts(result) => tally.pass(),
                (TestOutcome::Failed(_), _) if fails_too => {
                    tally.skip(format_args!("fails on AMD's library too: {}", group(name)))
                }
                (TestOutcome::Failed(_), Some((_, why))) => tally.skip(why),
                (TestOutcome::Failed(why), None) => tally.fail(case, why),
                _ if amd.is_some_and(counts) => {
                    tally.fail(case, "only AMD's library has a solution")
                }
                (TestOutcome::Skipped(why), _) => tally.skip(why),
                (TestOutcome::Passed, _) => {
                    tally.skip(format_args!("passes without a kernel: {}", group(name)))
                }
            }
        }
        Ok(tally)
    }
}

/// Returns the suite of a test, as in `matmul_test`.
fn group(name: &str) -> &str {
    let suite = name.split('.').next().unwrap_or_default();
    suite.rsplit('/').next().unwrap_or_default()
}

/// Checks that the program's own comparisons fail with kernels that store nothing. Half of the tests
/// that launch one must fail; some leave D unchanged or do not compare it.
fn control(idle: &SuiteRunner<'_>, data: &[u8], processor: Processor) -> Result<()> {
    let results = idle.run(data, &[idle.suite.products])?;
    let launching = || results.values().filter(|x| x.uses_library);
    let is_noticed = |x: &&TestResult| x.outcome.is_failed_assertion();
    let (failed, all) = (launching().filter(is_noticed).count(), launching().count());
    println!("{processor}, with kernels that store nothing: {failed} of {all} tests fail");
    ensure!(2 * failed > all, "only {failed} of {all} tests fail");
    Ok(())
}
