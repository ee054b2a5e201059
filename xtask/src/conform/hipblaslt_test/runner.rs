//! Runs a test program on a library of kernels, which is installed beside its host as a package would.

use std::collections::BTreeMap;
use std::os::unix::fs::symlink;
use std::path::Path;

use anyhow::{Result, ensure};
use tensile_rt::{Operand, Processor};

use crate::support::debian::Packages;
use crate::support::gtest::{self, TestOutcome};
use crate::support::host::{DebianHost, LAUNCH, card, lines_after};

/// A host library, and Debian's package of its tests.
pub struct TestSuite {
    pub packages: Packages,
    /// The host's file, and the folder beside it in which it looks for kernels.
    pub host: &'static str,
    pub kernels: &'static str,
    /// A variable that must name that folder too.
    pub variable: Option<&'static str>,
    /// The program, its data file, and the description of that, from the packages' root.
    pub program: &'static str,
    pub data: &'static str,
    pub layout: &'static str,
    /// The text that starts the data file.
    pub mark: &'static str,
    /// The processors for which the program has its own kernels. The first stands in for all others.
    pub processors: &'static [Processor],
    /// The targets that are checked unless others are named, and the size of each one's sample.
    pub targets: &'static [Processor],
    pub sample: usize,
    /// Tests are drawn from the groups whose names start with this.
    pub groups: &'static str,
    /// Patterns for the data file's products, and for its tests of the interface that launch kernels.
    pub products: &'static str,
    pub interface: Option<&'static str>,
    /// The inputs that its library has as sparse.
    pub sparse_inputs: &'static [Operand],
}

/// What became of a test.
pub struct TestResult {
    pub outcome: TestOutcome,
    /// Whether it launched a kernel of the library.
    pub uses_library: bool,
}

pub struct SuiteRunner<'a> {
    pub suite: &'a TestSuite,
    host: &'a DebianHost,
    prefix: tempfile::TempDir,
    device: String,
    /// The value of `TENSILE_SIM_RUN`.
    checks: &'static str,
}

impl<'a> SuiteRunner<'a> {
    pub fn new(
        suite: &'a TestSuite,
        host: &'a DebianHost,
        processor: Processor,
        library: &Path,
        checks: &'static str,
    ) -> Result<Self> {
        let prefix = tempfile::tempdir()?;
        let kernels = prefix.path().join(suite.kernels);
        std::fs::create_dir_all(kernels.parent().unwrap_or(&kernels))?;
        symlink(library, kernels)?;
        // The host resolves a link to itself, and would find Debian's kernels.
        std::fs::copy(
            host.libraries().join(suite.host),
            prefix.path().join(suite.host),
        )?;
        let mut device = card(processor);
        if !suite.processors.contains(&processor) {
            device += &format!(",program={}:xnack-", suite.processors[0]);
        }
        Ok(SuiteRunner {
            suite,
            host,
            prefix,
            device,
            checks,
        })
    }

    /// Runs those tests of a data file that match one of the patterns. Goes on after a crash.
    pub fn run(&self, data: &[u8], patterns: &[&str]) -> Result<BTreeMap<String, TestResult>> {
        let mut results = BTreeMap::new();
        loop {
            let done: Vec<_> = results.keys().map(String::as_str).collect();
            let log = self.log(
                data,
                &format!("--gtest_filter={}-{}", patterns.join(":"), done.join(":")),
            )?;
            let before = results.len();
            let (mut has_failed, mut is_complete) = (false, gtest::is_complete(&log));
            for (name, output) in gtest::tests(&log) {
                let outcome = gtest::outcome(output);
                let is_failure = matches!(outcome, TestOutcome::Failed(_));
                // A test starts by reading HIP's last error, which a failed one may have left.
                if has_failed && is_failure && output.contains("\nhipError") {
                    is_complete = false;
                    continue;
                }
                has_failed |= is_failure;
                let mut launches = lines_after(output, LAUNCH);
                // The program's own kernels have the names of C++.
                let uses_library = launches.any(|name| !name.starts_with("_Z"));
                results.insert(
                    name.to_owned(),
                    TestResult {
                        outcome,
                        uses_library,
                    },
                );
            }
            if is_complete {
                return Ok(results);
            }
            let last_lines = gtest::last_lines(&log);
            ensure!(
                results.len() > before,
                "the program ended early: {last_lines}"
            );
        }
    }

    /// Returns the names of the tests that match a pattern.
    pub fn list(&self, data: &[u8], pattern: &str) -> Result<Vec<String>> {
        let (log, mut suite, mut tests) = (self.log(data, "--gtest_list_tests")?, "", Vec::new());
        for line in log.lines() {
            let name = line.split('#').next().unwrap_or_default();
            match name.strip_prefix("  ") {
                Some(name) if suite.contains(pattern) => {
                    tests.push(format!("{suite}{}", name.trim()))
                }
                Some(_) => {}
                None => suite = name.trim(),
            }
        }
        ensure!(!tests.is_empty(), "the program lists no test of {pattern}");
        Ok(tests)
    }

    fn log(&self, data: &[u8], option: &str) -> Result<String> {
        let program = self.host.root.join(self.suite.program);
        let mut command = self
            .host
            .command_under(self.prefix.path(), &program, &self.device)?;
        command.arg(option).env("TENSILE_SIM_TRACE", "1");
        let kernels = self.prefix.path().join(self.suite.kernels);
        command.envs(self.suite.variable.map(|name| (name, kernels)));
        gtest::run(command, data, self.checks)
    }
}
