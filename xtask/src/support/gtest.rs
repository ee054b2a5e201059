//! Runs one of AMD's GoogleTest programs, and reads the outcome of each test from its output.

use std::process::Command;

use anyhow::Result;

use super::host::{LAUNCH, ONE_THREAD};
use super::tools;

#[derive(Debug, PartialEq)]
pub enum TestOutcome {
    Passed,
    Failed(String),
    Skipped(String),
}

impl TestOutcome {
    /// Whether one of the program's own assertions failed.
    pub fn is_failed_assertion(&self) -> bool {
        matches!(self, TestOutcome::Failed(why) if why.contains("Failure"))
    }
}

/// Runs a program on the bytes of a data file, and returns its output. `checks` is the value of
/// `TENSILE_SIM_RUN`.
pub fn run(mut command: Command, data: &[u8], checks: &str) -> Result<String> {
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, data)?;
    command
        .arg("--data")
        .arg(file.path())
        .env("GTEST_LISTENER", "PASS_LINE_IN_LOG")
        .env("GTEST_COLOR", "no")
        .envs(ONE_THREAD)
        .env("TENSILE_SIM_RUN", checks);
    tools::transcript(command)
}

/// Returns each test's name and outcome. A test also fails if it never ends or if the stand-in
/// reports an error during it, since rocBLAS does not propagate every error.
pub fn outcomes(log: &str) -> Vec<(&str, TestOutcome)> {
    tests(log)
        .map(|(name, rest)| (name, outcome(rest)))
        .collect()
}

/// Returns each test's name and output.
pub fn tests(log: &str) -> impl Iterator<Item = (&str, &str)> {
    let tests = log.split("[ RUN      ] ").skip(1);
    tests.filter_map(|text| text.split_once('\n'))
}

/// Whether the program got as far as its totals.
pub fn is_complete(log: &str) -> bool {
    log.contains("[  PASSED  ]")
}

/// Returns the last lines of a program that ended early, the very last first.
pub fn last_lines(log: &str) -> String {
    Vec::from_iter(log.lines().rev().take(3)).join(" / ")
}

pub fn outcome(text: &str) -> TestOutcome {
    let ends = ["[       OK ]", "[  SKIPPED ]", "[  FAILED  ]"];
    let end = ends
        .into_iter()
        .filter_map(|mark| Some((text.find(mark)?, mark)))
        .min();
    let output = &text[..end.map_or(text.len(), |(at, _)| at)];
    let lines = || {
        output
            .lines()
            .map(str::trim)
            .filter(|x| !x.is_empty() && !x.starts_with(LAUNCH))
    };
    if let Some(error) = lines().find(|line| line.contains("tensile-sim-hip:")) {
        return TestOutcome::Failed(error.to_owned());
    }
    let summary = lines().take(6).collect::<Vec<_>>().join(" ");
    match end.map(|(_, mark)| mark) {
        Some("[       OK ]") => TestOutcome::Passed,
        Some("[  SKIPPED ]") => {
            TestOutcome::Skipped(lines().next_back().unwrap_or("no reason").into())
        }
        Some(_) => TestOutcome::Failed(summary),
        None => TestOutcome::Failed(format!("the program ended during it: {summary}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stand_in_error_or_a_crash_fails_a_test() {
        let log = "[ RUN      ] a\n[       OK ] a\n\
            [ RUN      ] b\ntensile-sim-hip: hazard\n[       OK ] b\n\
            [ RUN      ] c\ntoo few GPUs\n[  SKIPPED ] c\n\
            [ RUN      ] d\nnot equal\n[  FAILED  ] d\n\
            [ RUN      ] e\n";
        let expected = [
            ("a", TestOutcome::Passed),
            ("b", TestOutcome::Failed("tensile-sim-hip: hazard".into())),
            ("c", TestOutcome::Skipped("too few GPUs".into())),
            ("d", TestOutcome::Failed("not equal".into())),
            (
                "e",
                TestOutcome::Failed("the program ended during it: ".into()),
            ),
        ];
        assert_eq!(outcomes(log), expected);
    }
}
