//! Runs programs on Debian's rocBLAS, with the stand-in HIP runtime and a given Tensile library.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use tensile_build::Backend;
use tensile_build::folder::IndexLayout;
use tensile_rt::{Hardware, Processor, Target};

use super::data::{self, Packages};
use super::library;
use crate::stand_in::link;

/// The options that choose the Tensile library that rocBLAS loads.
#[derive(clap::Args)]
pub struct LibraryChoice {
    /// A library folder, such as Debian's own, instead of our build of rocBLAS's logic.
    #[arg(long, value_name = "DIR")]
    pub library: Option<PathBuf>,
    /// The backend of our build: builtin or toolchain.
    #[arg(long, default_value = "builtin", conflicts_with = "library")]
    backend: Backend,
    /// Builds the default kernels, as `tensile build --for rocblas` does, instead of rocBLAS's logic.
    #[arg(long, conflicts_with = "library")]
    default_kernels: bool,
}

impl LibraryChoice {
    /// Returns the library's folder, and first builds it unless it was given or is up to date.
    pub fn library(&self, processor: Processor, layout: IndexLayout) -> Result<PathBuf> {
        if let Some(given) = &self.library {
            return Ok(std::path::absolute(given)?);
        }
        if self.default_kernels {
            return default_library(processor, self.backend);
        }
        let name = format!("libraries/{processor}-{layout:?}-{:?}", self.backend);
        let out = data::folder()?.join(name.to_lowercase());
        let builder = library::builder(data::logic("asm_full")?, processor.name(), self.backend);
        library::write(&builder, &out, layout)
    }
}

/// Builds what `tensile build --for rocblas` does, unless it is up to date, and returns its folder.
pub fn default_library(processor: Processor, backend: Backend) -> Result<PathBuf> {
    let out = data::folder()?.join(format!("libraries/{processor}-default"));
    library::defaults_for_rocblas(processor, backend, &out)
}

/// Returns the usual card with this processor, as the stand-in takes it.
pub fn card(processor: Processor) -> String {
    let mut target = Target::from(processor);
    target.xnack = processor.has_xnack().then_some(false);
    Hardware::from(target).to_string()
}

/// Debian's rocBLAS and the stand-in HIP runtime.
pub struct DebianRocblas {
    pub root: PathBuf,
    stand_in: tempfile::TempDir,
    hip_version: &'static str,
}

impl DebianRocblas {
    pub fn new(packages: Packages) -> Result<Self> {
        let stand_in = tempfile::tempdir()?;
        link(stand_in.path())?;
        let root = data::debian(packages)?;
        let hip_version = if matches!(packages, Packages::Rocblas7) {
            "7"
        } else {
            "6"
        };
        Ok(DebianRocblas {
            root,
            stand_in,
            hip_version,
        })
    }

    /// Returns a command that runs `program` with Debian's loader and C library, on one simulated
    /// device, with rocBLAS loading `library`.
    pub fn command(&self, program: &Path, device: &str, library: &Path) -> Result<Command> {
        let libraries = self.root.join("usr/lib/x86_64-linux-gnu");
        let path = [self.stand_in.path(), &libraries.join("blas"), &libraries];
        let mut command = Command::new(libraries.join("ld-linux-x86-64.so.2"));
        command
            .arg("--library-path")
            .arg(std::env::join_paths(path)?)
            .arg(program)
            .env("TENSILE_SIM_DEVICES", device)
            .env("TENSILE_SIM_HIP_VERSION", self.hip_version)
            .env("ROCBLAS_TENSILE_LIBPATH", library);
        Ok(command)
    }
}
