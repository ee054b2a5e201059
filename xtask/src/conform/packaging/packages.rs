//! Runs `cargo package`, and checks the contents of the packages.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, ensure};

use super::TestSite;
use crate::support::data;
use crate::support::tools::run;

pub const PACKAGES: [&str; 12] = [
    "tensile-build",
    "tensile-c",
    "tensile-cli",
    "tensile-codegen",
    "tensile-core",
    "tensile-logic",
    "tensile-model",
    "tensile-rt",
    "tensile-sim",
    "tensile-sim-hip",
    "tensile-tune",
    "tensile-verify",
];
const MAX_BYTES: u64 = 10_000_000;

fn archive(site: &TestSite, name: &str) -> PathBuf {
    let version = env!("CARGO_PKG_VERSION");
    (site.kept).join(format!("target/package/{name}-{version}.crate"))
}

/// Unpacks each package into `tensile/`, and patches crates.io with them for the whole folder.
pub fn unpack(site: &TestSite) -> Result<()> {
    run(&mut site.cargo(data::workspace(), "fetch --locked"))?;
    let mut cargo = site.cargo(data::workspace(), "package --no-verify --allow-dirty");
    run(cargo.args(PACKAGES.map(|name| format!("--package={name}"))))?;
    let mut patches = String::from("[patch.crates-io]\n");
    for name in PACKAGES {
        let folder = site.dir.path("tensile").join(name);
        fs::create_dir_all(&folder)?;
        let mut tar = Command::new("tar");
        tar.args(["--strip-components=1", "--touch", "-xzf"]);
        run(tar.arg(archive(site, name)).current_dir(&folder))?;
        // The package's own lock file has checksums of packages that no registry holds.
        let lock = data::workspace().join("Cargo.lock");
        fs::copy(lock, folder.join("Cargo.lock"))?;
        patches += &format!("{name}.path = {folder:?}\n");
    }
    site.dir.write(".cargo/config.toml", patches)
}

pub fn contents(site: &TestSite) -> Result<()> {
    for name in PACKAGES {
        let bytes = archive(site, name).metadata()?.len();
        println!("{name}: {} kB", bytes / 1000);
        ensure!(bytes < MAX_BYTES, "{name} has {bytes} bytes");
        let read = |file| fs::read_to_string(site.dir.path("tensile").join(name).join(file));
        for file in ["LICENSE", "README.md"] {
            let original = fs::read_to_string(data::workspace().join(file))?;
            ensure!(read(file).ok() == Some(original), "{name} has no {file}");
        }
        let manifest = read("Cargo.toml")?;
        ensure!(
            manifest.contains("[package.metadata.docs.rs]"),
            "{name} has no settings for docs.rs"
        );
        for key in ["description", "license", "rust-version", "keywords"] {
            ensure!(
                manifest.contains(&format!("\n{key} = ")),
                "{name} has no {key}"
            );
        }
    }
    let header = site.dir.path("tensile/tensile-c/include/tensile.h");
    ensure!(header.exists(), "tensile-c has no header");
    Ok(())
}
