//! `conform packaging`: checks the packaged crates as a downstream user gets them.
//!
//! Every build is unoptimised and shares one target folder, which is kept between runs.

mod commands;
mod downstream;
mod guide;
mod packages;
mod toolchain;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;

use crate::support::command::WorkDir;
use crate::support::{CheckOptions, CheckTally, data};

#[derive(clap::Args)]
pub struct PackagingArgs {
    /// The checks to run. [default: all of them]
    #[arg(value_enum)]
    only: Vec<PackagingCheck>,
    #[command(flatten)]
    options: CheckOptions,
    /// The folder of the oldest Rust that we support, with the standard library for Windows.
    /// [default: micromamba installs one]
    #[arg(long, value_name = "DIR")]
    oldest_rust: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum PackagingCheck {
    /// Each package is small, and has its metadata, licence and README.
    Contents,
    /// The README's crate runs from the packages, offline, and writes nothing beside its sources.
    Readme,
    /// The Rust of each page of the guide runs in that crate.
    Guide,
    /// The programs in the manual of release 0.1.0 run.
    Released,
    /// The README's crate builds with every `gfx*` feature, and without any says which to enable.
    Features,
    /// The documentation of the README's crate builds as on docs.rs.
    DocsRs,
    /// Two crates with a library each, and the module of `--embed-library`, make one program.
    TwoLibraries,
    /// tensile-build and tensile-rt compile without their optional features.
    Bare,
    /// `cargo install` gives commands that work.
    Install,
    /// The README's crate runs from a git URL.
    Git,
    /// The README's crate runs as a fully static program, on the simulator and on `kfd:0`.
    Static,
    /// Every package compiles with the oldest Rust that we support.
    OldestRust,
    /// Every package compiles for Windows with that Rust too.
    Windows,
}

pub fn run(arguments: &PackagingArgs) -> Result<CheckTally> {
    let site = TestSite::new()?;
    let mut checks = PackagingCheck::value_variants().to_vec();
    checks.retain(|check| arguments.only.is_empty() || arguments.only.contains(check));
    let mut tally = CheckTally::default();
    for check in arguments.options.draw(checks) {
        let start = Instant::now();
        let result = match check {
            PackagingCheck::Contents => packages::contents(&site),
            PackagingCheck::Readme => downstream::readme(&site),
            PackagingCheck::Guide => guide::run(&site),
            PackagingCheck::Released => downstream::released(&site),
            PackagingCheck::Features => downstream::features(&site),
            PackagingCheck::DocsRs => downstream::docs_rs(&site),
            PackagingCheck::TwoLibraries => downstream::two_libraries(&site),
            PackagingCheck::Bare => toolchain::bare(&site),
            PackagingCheck::Install => commands::install(&site),
            PackagingCheck::Git => downstream::git(&site),
            PackagingCheck::Static => downstream::fully_static(&site),
            PackagingCheck::OldestRust | PackagingCheck::Windows => {
                let given = arguments.oldest_rust.clone().map(Some);
                let Some(rust) = given.map_or_else(|| toolchain::install(&site), Ok)? else {
                    tally.skip("the download of the oldest Rust failed");
                    continue;
                };
                match check {
                    PackagingCheck::Windows => toolchain::windows(&site, &rust),
                    _ => toolchain::oldest(&site, &rust),
                }
            }
        };
        println!("{check:?}: {:.0} s", start.elapsed().as_secs_f64());
        tally.record(format_args!("{check:?}"), result);
    }
    Ok(tally)
}

/// A folder outside the checkout, with the packages unpacked in its `tensile/`.
struct TestSite {
    dir: WorkDir,
    /// The folder that is kept between runs.
    kept: PathBuf,
}

impl TestSite {
    fn new() -> Result<Self> {
        let site = TestSite {
            dir: WorkDir::new()?,
            kept: data::folder()?.join("packaging"),
        };
        packages::unpack(&site)?;
        Ok(site)
    }

    fn cargo(&self, folder: impl AsRef<Path>, arguments: &str) -> Command {
        self.cargo_of(env!("CARGO"), folder, arguments)
    }

    fn cargo_of(&self, cargo: impl AsRef<Path>, folder: impl AsRef<Path>, words: &str) -> Command {
        let mut command = Command::new(cargo.as_ref());
        command
            .current_dir(self.dir.path(folder))
            .args(words.split(' '))
            .env("CARGO_TARGET_DIR", self.kept.join("target"))
            .env("CARGO_INCREMENTAL", "0")
            .env("CARGO_PROFILE_DEV_DEBUG", "false")
            .env("TENSILE_BACKEND", "builtin")
            .env("TENSILE_CACHE_DIR", self.dir.path("cache"));
        for name in ["GPU_TARGETS", "AMDGPU_TARGETS", "DOCS_RS", "RUSTFLAGS"] {
            command.env_remove(name);
        }
        command
    }
}

/// Runs a command, and checks that it succeeds or fails as expected and prints `words`.
fn expect_output(command: &mut Command, succeeds: bool, words: &str) -> Result<()> {
    let output = command.output();
    let output = output.with_context(|| format!("cannot run {command:?}"))?;
    let printed = [output.stderr, output.stdout].concat();
    let printed = String::from_utf8_lossy(&printed);
    ensure!(
        output.status.success() == succeeds && printed.contains(words),
        "{command:?} should say `{words}`, but ended with {} and said:\n{printed}",
        output.status
    );
    Ok(())
}
