//! Builds the Tensile library that Debian's rocBLAS loads.

use std::path::PathBuf;

use anyhow::Result;
use tensile_build::Backend;
use tensile_build::folder::IndexLayout;
use tensile_rt::Processor;

use super::{data, library};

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
