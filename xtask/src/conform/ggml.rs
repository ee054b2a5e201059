//! Runs the float products of ggml's `test-backend-ops` on our default kernels for rocBLAS.
//!
//! ggml hands a product to rocBLAS, or multiplies a few columns with a kernel of its own. The
//! stand-in runs both kinds, and ggml compares each result with its CPU backend's.

use std::path::Path;

use anyhow::{Result, ensure};
use rayon::prelude::*;
use tensile_build::Backend;
use tensile_rt::Processor;

use crate::support::debian::Packages;
use crate::support::host::{DebianHost, LAUNCH, ONE_THREAD, card};
use crate::support::rocblas::default_library;
use crate::support::{CheckOptions, CheckTally, idle_library, tools};

/// Products with more multiplications than this take the simulator too long.
const MAX_MULTIPLIES: u64 = 1 << 26;
/// Tests in one process. ggml ends it at the first failed call.
const TESTS_AT_A_TIME: usize = 40;
/// The most tests that the control runs.
const CONTROL_TESTS: usize = 40;

#[derive(clap::Args)]
pub struct GgmlArgs {
    #[command(flatten)]
    options: CheckOptions,
    /// The targets, each of which runs the whole sample.
    #[arg(long, value_delimiter = ',', default_value = "gfx1030,gfx1100")]
    target: Vec<Processor>,
}

/// What became of one test.
struct ProductOutcome<'a> {
    name: &'a str,
    /// Whether it launched one of our kernels.
    is_ours: bool,
    result: Result<(), String>,
}

/// `test-backend-ops` on one card and library.
#[derive(Clone, Copy)]
struct GgmlTests<'a> {
    rocblas: &'a DebianHost,
    processor: Processor,
    library: &'a Path,
    /// The simulator's checks, as `TENSILE_SIM_RUN` names them.
    checks: &'a str,
}

pub fn run(args: &GgmlArgs) -> Result<CheckTally> {
    let rocblas = &DebianHost::new(Packages::Ggml)?;
    let mut tally = CheckTally::default();
    for &processor in &args.target {
        let library = &default_library(processor, Backend::Builtin)?;
        let tests = GgmlTests {
            rocblas,
            processor,
            library,
            checks: "strict",
        };
        let names = args.options.draw(tests.list()?);
        let names = Vec::from_iter(names.iter().map(String::as_str));
        let outcomes = tests.run(&names, TESTS_AT_A_TIME)?;
        let ours = Vec::from_iter(outcomes.iter().filter(|x| x.is_ours).map(|x| x.name));
        println!(
            "{processor}: {} of {} tests launch our kernels",
            ours.len(),
            names.len()
        );
        for outcome in outcomes {
            tally.record(format_args!("{processor} {}", outcome.name), outcome.result);
        }
        if let Err(why) = tests.control(&ours[..ours.len().min(CONTROL_TESTS)]) {
            tally.fail(format_args!("{processor}, the control"), why);
        }
    }
    Ok(tally)
}

impl GgmlTests<'_> {
    /// Returns the names of the float products that the backend supports, and that are small enough.
    fn list(&self) -> Result<Vec<String>> {
        let filter = ["support", "-o", "MUL_MAT", "-p", "type_a=(f32|f16|bf16),"];
        let log = self.log(&filter)?;
        let supported = log.lines().filter(|line| !line.contains("NOT SUPPORTED"));
        let mut names = Vec::from_iter(supported.filter_map(|x| Some(test_line(x)?.0.to_owned())));
        ensure!(
            !names.is_empty(),
            "test-backend-ops lists no product:\n{log}"
        );
        names.sort();
        names.dedup();
        names.retain(|name| multiplies(name) <= MAX_MULTIPLIES);
        Ok(names)
    }

    fn run<'a>(&self, names: &[&'a str], at_a_time: usize) -> Result<Vec<ProductOutcome<'a>>> {
        let in_one_process = |names: &[&'a str]| {
            let log = self.log(&["test", "-o", &names.join(",")])?;
            Ok(Vec::from_iter(names.iter().map(|name| outcome(name, &log))))
        };
        let chunks: Result<Vec<_>> = names.par_chunks(at_a_time).map(in_one_process).collect();
        Ok(chunks?.into_iter().flatten().collect())
    }

    /// Checks that ggml's own comparison fails each of these tests with kernels that store nothing.
    fn control(&self, names: &[&str]) -> Result<()> {
        let idle = idle_library::copy(self.library, self.processor)?;
        // ggml's next kernel reads what ours did not store.
        let tests = GgmlTests {
            library: idle.path(),
            checks: "unset-inputs",
            ..*self
        };
        // ggml's comparison passes some of the garbage that an earlier test leaves in its pool.
        let outcomes = tests.run(names, 1)?;
        let is_noticed =
            |x: &&ProductOutcome| x.result.as_ref().is_err_and(|why| why.contains("FAIL"));
        let failed = outcomes.iter().filter(is_noticed).count();
        let summary = format!("{failed} of {} tests fail", names.len());
        println!(
            "{}, with kernels that store nothing: {summary}",
            self.processor
        );
        ensure!(failed > 0 && failed == names.len(), "only {summary}");
        Ok(())
    }

    fn log(&self, arguments: &[&str]) -> Result<String> {
        let root = &self.rocblas.root;
        let program = root.join("usr/libexec/x86_64-linux-gnu/ggml/test-backend-ops");
        let mut command = self
            .rocblas
            .command(&program, &card(self.processor), self.library)?;
        command
            .args(arguments)
            .args(["-b", "ROCm0"])
            // ggml looks for its backends in the current folder.
            .current_dir(self.rocblas.libraries().join("ggml/backends0"))
            .env("GGML_CUDA_DISABLE_GRAPHS", "1")
            .env("GGML_NO_BACKTRACE", "1")
            .envs(ONE_THREAD)
            .env("TENSILE_SIM_RUN", self.checks)
            .env("TENSILE_SIM_TRACE", "1");
        tools::transcript(command)
    }
}

/// Splits a line such as `MUL_MAT(m=16,...): OK` into the test's name and its verdict.
fn test_line(line: &str) -> Option<(&str, &str)> {
    line[line.find("MUL_MAT(")?..].split_once(": ")
}

/// Returns the product of a test's m, n and k, its batch sizes and their repeats.
fn multiplies(name: &str) -> u64 {
    let sizes = name
        .split_once(",m=")
        .and_then(|(_, rest)| rest.split_once(",per="));
    let numbers = sizes
        .unwrap_or_default()
        .0
        .split(|c: char| !c.is_ascii_digit());
    numbers
        .filter_map(|number| number.parse().ok())
        .fold(1, u64::saturating_mul)
}

/// Reads a test's outcome. Its launches and errors stand between the verdict before and its own.
fn outcome<'a>(name: &'a str, log: &str) -> ProductOutcome<'a> {
    let (mut is_ours, mut said) = (false, Vec::new());
    for line in log.lines() {
        match test_line(line) {
            Some((other, _)) if other != name => (is_ours, said) = (false, Vec::new()),
            Some((_, verdict)) => {
                let passed = verdict.contains("OK") && said.is_empty();
                let result = passed.then_some(()).ok_or_else(|| said.join(" ") + line);
                return ProductOutcome {
                    name,
                    is_ours,
                    result,
                };
            }
            None if line.contains(LAUNCH) => is_ours |= line.contains("launch Cijk"),
            None => said.extend(line.contains("tensile-sim-hip:").then_some(line)),
        }
    }
    let result = Err(format!(
        "the program ended before its verdict: {}",
        said.join(" ")
    ));
    ProductOutcome {
        name,
        is_ours,
        result,
    }
}

#[test]
fn a_wrong_result_a_fault_and_a_crash_fail_a_test() {
    let log = "tensile-sim-hip: launch Cijk_A\n  MUL_MAT(a): OK\n\
        [MUL_MAT] ERR = 1.0 > 0.0005   MUL_MAT(b): FAIL\n\
        tensile-sim-hip: hazard\n  MUL_MAT(c): OK\n\
        tensile-sim-hip: launch own\n  MUL_MAT(d): OK\n";
    let outcomes = [
        "MUL_MAT(a)",
        "MUL_MAT(b)",
        "MUL_MAT(c)",
        "MUL_MAT(d)",
        "MUL_MAT(e)",
    ]
    .map(|x| outcome(x, log));
    assert_eq!(
        outcomes.each_ref().map(|x| x.result.is_ok()),
        [true, false, false, true, false]
    );
    assert_eq!(
        outcomes.map(|x| x.is_ours),
        [true, false, false, false, false]
    );
    assert_eq!(
        multiplies("MUL_MAT(type_a=f16,m=2,n=3,k=5,bs=[7,1],nr=[1,11],per=[0,1,2,3])"),
        2310
    );
}
