//! Finds external data, and unpacks it on first use.
//!
//! The reference folder is `../shared` beside the workspace, or `TENSILE_SHARED`. Archives are
//! unpacked into `target/data`, or `TENSILE_DATA_DIR`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use tensile_core::Processor;

use super::debian::Packages;
use super::tools::run;

/// The root of the workspace.
pub fn workspace() -> &'static Path {
    let xtask = Path::new(env!("CARGO_MANIFEST_DIR"));
    xtask.parent().unwrap_or(xtask)
}

/// A file or folder of the reference folder.
fn shared(path: &str) -> Result<PathBuf> {
    let root = env::var_os("TENSILE_SHARED").map_or(workspace().join("../shared"), PathBuf::from);
    let path = root.join(path);
    ensure!(
        path.exists(),
        "{} is missing; set TENSILE_SHARED to the reference folder",
        path.display()
    );
    Ok(std::path::absolute(path)?)
}

/// The folder for unpacked data and for work that is kept between runs.
pub fn folder() -> Result<PathBuf> {
    let default = workspace().join("target/data");
    let folder = env::var_os("TENSILE_DATA_DIR").map_or(default, PathBuf::from);
    fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
    Ok(std::path::absolute(folder)?)
}

/// One set of rocBLAS's logic: `asm_full`, `asm_lite` or `hip_full`.
pub fn logic(set: &str) -> Result<PathBuf> {
    unpack("data/logic-rocblas-6.4.4.tar.xz", set)
}

/// hipBLASLt's logic of October 2024.
pub fn hipblaslt_logic() -> Result<PathBuf> {
    unpack_as("data/logic-hipblaslt-2024-10.tar.xz", None, "hipblaslt")
}

/// The logic of hipBLASLt 0.12.1.
pub fn newer_hipblaslt_logic() -> Result<PathBuf> {
    unpack_as(
        "data/logic-hipblaslt-0.12.1.tar.xz",
        None,
        "hipblaslt-0.12.1",
    )
}

/// hipSPARSELt's logic.
pub fn hipsparselt_logic() -> Result<PathBuf> {
    unpack_as("data/logic-hipsparselt-2024-10.tar.xz", None, "hipsparselt")
}

/// The recorded calls to rocBLAS.
pub fn launches() -> Result<PathBuf> {
    shared("data/launches")
}

/// The configs of upstream's own tests.
pub fn test_suites() -> Result<PathBuf> {
    unpack("data/configs/test-suites.tar.xz", "tensile")
}

/// The configs of TensileLite's tests.
pub fn lite_test_suites() -> Result<PathBuf> {
    unpack("data/configs/test-suites.tar.xz", "tensilelite")
}

/// Unpacks one folder of an archive in the reference folder.
fn unpack(archive: &str, set: &str) -> Result<PathBuf> {
    unpack_as(archive, Some(set), set)
}

/// Unpacks `member`, or else the whole archive, as the folder `set`.
fn unpack_as(archive: &str, member: Option<&str>, set: &str) -> Result<PathBuf> {
    let unpacked = folder()?.join(set);
    if !unpacked.is_dir() {
        let archive = shared(archive)?;
        eprintln!("unpacking {set} of {}", archive.display());
        // An interrupted run must not leave a folder that looks complete.
        let partial = tempfile::tempdir_in(folder()?)?;
        let mut tar = Command::new("tar");
        tar.arg("-xJf").arg(archive).args(member);
        run(tar.current_dir(&partial))?;
        fs::rename(partial.path().join(member.unwrap_or_default()), &unpacked)?;
    }
    Ok(unpacked)
}

/// The Tensile library of Debian's rocBLAS.
pub fn debian_library() -> Result<PathBuf> {
    rocblas_library(Packages::Rocblas)
}

/// The Tensile library of the older of Debian's two rocBLAS that has kernels for a processor.
pub fn rocblas_for(processor: Processor) -> Result<PathBuf> {
    match processor {
        Processor::Gfx942 => rocblas_library(Packages::Rocblas7),
        _ => debian_library(),
    }
}

fn rocblas_library(packages: Packages) -> Result<PathBuf> {
    let versions = packages.libraries()?.join("rocblas");
    let entries = fs::read_dir(&versions).into_iter().flatten().flatten();
    let libraries = entries.map(|version| version.path().join("library"));
    let library = libraries.filter(|library| library.is_dir()).max();
    library.with_context(|| format!("{} holds no library", versions.display()))
}

/// The kernels of Debian's hipBLASLt.
pub fn debian_hipblaslt() -> Result<PathBuf> {
    Ok(Packages::Hipblaslt.libraries()?.join("hipblaslt/library"))
}

/// The kernels of Debian's hipSPARSELt.
pub fn debian_hipsparselt() -> Result<PathBuf> {
    Ok(Packages::Hipsparselt
        .libraries()?
        .join("hipsparselt/library"))
}
