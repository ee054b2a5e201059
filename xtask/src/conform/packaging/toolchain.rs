//! Type-checks the packages with other features, with the oldest Rust, and for Windows.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::TestSite;
use super::packages::PACKAGES;
use crate::support::data;
use crate::support::tools::run;

const OLDEST: &str = env!("CARGO_PKG_RUST_VERSION");
const WINDOWS: &str = "x86_64-pc-windows-msvc";

/// Checks the crates without optional features, which xtask enables within the workspace.
pub fn bare(site: &TestSite) -> Result<()> {
    for (package, features) in [
        ("tensile-build", ""),
        ("tensile-rt", ""),
        ("tensile-rt", "cuda"),
        ("tensile-rt", "kfd"),
    ] {
        let arguments = "check --offline --no-default-features --features";
        let mut cargo = site.cargo(Path::new("tensile").join(package), arguments);
        let output = cargo.arg(features).output()?;
        let printed = String::from_utf8_lossy(&output.stderr);
        let is_clean = output.status.success() && !printed.contains("(lib) generated");
        ensure!(
            is_clean,
            "{package} with the features [{features}]:\n{printed}"
        );
    }
    Ok(())
}

pub fn oldest(site: &TestSite, folder: &Path) -> Result<()> {
    run(&mut check_all(site, folder)?).map(drop)
}

pub fn windows(site: &TestSite, folder: &Path) -> Result<()> {
    // A type check needs no C, so zstd's build script need find no compiler for Windows.
    let without_zstd = format!("target.{WINDOWS}.zstd.rustc-link-lib=['zstd']");
    let mut cargo = check_all(site, folder)?;
    run(cargo.args(["--target", WINDOWS, "--config", &without_zstd])).map(drop)
}

fn check_all(site: &TestSite, folder: &Path) -> Result<Command> {
    let bin = std::path::absolute(folder)?.join("bin");
    let found = run(Command::new(bin.join("rustc")).arg("--version"))?;
    let is_oldest = found.starts_with(&format!("rustc {OLDEST}."));
    ensure!(
        is_oldest,
        "the oldest Rust is {OLDEST}, but this is {found}"
    );

    let arguments = "check --locked --all-features";
    let mut cargo = site.cargo_of(bin.join("cargo"), data::workspace(), arguments);
    cargo.env("RUSTC", bin.join("rustc"));
    cargo.args(PACKAGES.map(|name| format!("--package={name}")));
    Ok(cargo)
}

/// Installs the oldest Rust and returns its folder, or `None` if the download fails.
pub fn install(site: &TestSite) -> Result<Option<PathBuf>> {
    let folder = site.kept.join(format!("rust-{OLDEST}"));
    if folder.join("lib/rustlib").join(WINDOWS).exists() {
        return Ok(Some(folder));
    }
    let program = which::which("micromamba")
        .context("install micromamba, or name a toolchain with --oldest-rust")?;
    let create = || {
        let mut micromamba = Command::new(&program);
        micromamba.args(["create", "--yes", "--channel=conda-forge", "--prefix"]);
        micromamba.arg(&folder).arg(format!("rust={OLDEST}"));
        micromamba.arg(format!("rust-std-{WINDOWS}={OLDEST}"));
        micromamba
    };
    if let Err(error) = run(create().arg("--download-only")) {
        eprintln!("{error:#}");
        return Ok(None);
    }
    run(&mut create())?;
    Ok(Some(folder))
}
