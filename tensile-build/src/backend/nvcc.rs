//! NVIDIA's compiler, which makes a cubin from the same HIP source.

use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;

use tensile_core::Processor;

use super::compiler::Compiler;
use super::workshop::Workshop;
use crate::digest::Digest;
use crate::environment;
use crate::error::{Error, ErrorKind, Result};

/// Device code alone, in a form that can be linked.
pub(super) const FLAGS: [&str; 3] = ["-std=c++17", "--cubin", "--relocatable-device-code=true"];
pub(super) const REMEDY: &str =
    "install the CUDA toolkit, and set CUDA_PATH to it or put its nvcc on the PATH";

pub(super) fn find(processor: Processor) -> Result<Arc<Compiler>> {
    if !cfg!(feature = "cuda") {
        return Err(Error::settings(format!(
            "{processor} is NVIDIA's; enable the `cuda` feature of tensile-build or tensile-cli"
        )));
    }
    let places = match environment::path("CUDA_PATH") {
        Some(root) => vec![root.join("bin/nvcc")],
        None => ["nvcc", "/usr/local/cuda/bin/nvcc"]
            .map(PathBuf::from)
            .into(),
    };
    // nvcc finds its parts beside itself, and so do we.
    let found = places
        .iter()
        .find_map(|place| which::which(place).ok()?.canonicalize().ok());
    let missing = || {
        Error::new(
            ErrorKind::Compiler,
            format!("found no nvcc for {processor}; {REMEDY}"),
        )
    };
    Ok(Arc::new(Compiler::new(found.ok_or_else(missing)?, None)))
}

impl Workshop<'_> {
    pub(super) fn compile_cubin(&self, name: Digest, text: &str) -> Result<Vec<u8>> {
        let (input, output) = (format!("{name}.cu"), format!("{name}.o"));
        self.write(&input, text.as_bytes())?;
        self.run(self.tool("nvcc").args(FLAGS).args([&input, "-o", &output]))?;
        self.read(&output)
    }

    /// Links the files that `objects` lists.
    pub(super) fn link_cubin(&self) -> Result<Vec<u8>> {
        self.run(
            self.tool("nvlink")
                .args(["--options-file", "objects", "-o", "linked.cubin"]),
        )?;
        self.read("linked.cubin")
    }

    fn tool(&self, name: &str) -> Command {
        let mut command = Command::new(self.compiler.path.with_file_name(name));
        command.arg(format!("-arch={}", self.target));
        command
    }
}
