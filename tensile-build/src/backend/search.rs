//! Finds compilers, without running any.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tensile_core::Processor;

use super::compiler::{Compiler, NVCC_REMEDY, REMEDY};
use crate::environment;
use crate::error::{Error, ErrorKind, Result};

/// The `N` of `clang-N`, in the order tried.
const VERSIONS: std::ops::RangeInclusive<u32> = 15..=30;
/// Compiler wrappers, as the `cc` crate lists them.
const WRAPPERS: [&str; 7] = [
    "ccache",
    "distcc",
    "sccache",
    "icecc",
    "cachepot",
    "buildcache",
    "kache",
];

/// The `bin` folders of the ROCm installations that the environment names.
fn rocm_folders() -> Vec<PathBuf> {
    let roots = ["ROCM_PATH", "HIP_PATH"]
        .into_iter()
        .filter_map(environment::path);
    roots
        .flat_map(|root| ["bin", "llvm/bin", "lib/llvm/bin"].map(|folder| root.join(folder)))
        .collect()
}

/// Returns every installed compiler, the best first.
pub(super) fn installed() -> Vec<Arc<Compiler>> {
    let mut paths = Vec::new();
    for folder in rocm_folders() {
        let names = ["amdclang++", "hipcc", "clang++", "clang"];
        paths.extend(
            names
                .iter()
                .filter_map(|name| which::which(folder.join(name)).ok()),
        );
    }
    // hipcc comes last here: it is a script around a clang, and often around an old one.
    let plain = ["amdclang++", "clang++", "clang"].map(String::from);
    let versioned = VERSIONS
        .rev()
        .flat_map(|n| [format!("clang++-{n}"), format!("clang-{n}")]);
    let names = plain.into_iter().chain(versioned).chain(["hipcc".into()]);
    paths.extend(names.filter_map(|name| which::which(name).ok()));

    let mut seen = HashSet::new();
    paths.retain(|path| seen.insert(path.canonicalize().ok()));
    paths
        .into_iter()
        .map(|path| Arc::new(Compiler::new(path, wrapper())))
        .collect()
}

/// Finds the compiler that the user chose: a path or a name, perhaps after a wrapper.
pub(super) fn named(choice: &Path) -> Result<Arc<Compiler>> {
    let (wrapper, name) = match choice.to_str().and_then(split_wrapper) {
        Some((wrapper, name)) => (Some(program(wrapper)), Path::new(name)),
        None => (wrapper(), choice),
    };
    let is_bare = name.components().count() == 1;
    let in_rocm = rocm_folders()
        .into_iter()
        .filter(|_| is_bare)
        .map(|folder| folder.join(name));
    let found = in_rocm
        .chain([name.to_owned()])
        .find_map(|path| which::which(path).ok());
    let path = found.ok_or_else(|| {
        let message = format!("cannot find the compiler {}; {REMEDY}", name.display());
        Error::new(ErrorKind::Compiler, message)
    })?;
    Ok(Arc::new(Compiler::new(path, wrapper)))
}

/// Returns the wrapper of the host's C or C++ compiler, or of rustc.
fn wrapper() -> Option<PathBuf> {
    let before_compiler = |name| Some(program(split_wrapper(&environment::text(name)?)?.0));
    let of_rustc = || environment::text("RUSTC_WRAPPER").filter(|name| is_wrapper(name));
    let found = ["CXX", "CC"].into_iter().find_map(before_compiler);
    found.or_else(|| Some(program(&of_rustc()?)))
}

/// Resolves a program, since compilers run in a temporary folder where relative paths fail.
fn program(name: &str) -> PathBuf {
    which::which(name).unwrap_or_else(|_| name.into())
}

fn split_wrapper(command: &str) -> Option<(&str, &str)> {
    let (first, rest) = command.trim().split_once(' ')?;
    is_wrapper(first).then_some((first, rest.trim()))
}

fn is_wrapper(program: &str) -> bool {
    let custom = environment::text("CC_KNOWN_WRAPPER_CUSTOM");
    let stem = Path::new(program).file_stem().unwrap_or_default();
    WRAPPERS
        .into_iter()
        .chain(custom.as_deref())
        .any(|known| stem.eq_ignore_ascii_case(known))
}

/// Finds NVIDIA's compiler, which makes a cubin from the same HIP source.
pub(super) fn nvcc(processor: Processor) -> Result<Arc<Compiler>> {
    if !cfg!(feature = "cuda") {
        return Err(Error::settings(format!(
            "{processor} is NVIDIA's; enable the `cuda` feature of tensile-build or tensile-cli"
        )));
    }
    let paths = match environment::path("CUDA_PATH") {
        Some(root) => vec![root.join("bin/nvcc")],
        None => ["nvcc", "/usr/local/cuda/bin/nvcc"]
            .map(PathBuf::from)
            .into(),
    };
    // Links are resolved, since nvlink is looked for beside the real nvcc.
    let found = paths
        .iter()
        .find_map(|place| which::which(place).ok()?.canonicalize().ok());
    let missing = || {
        Error::new(
            ErrorKind::Compiler,
            format!("found no nvcc for {processor}; {NVCC_REMEDY}"),
        )
    };
    Ok(Arc::new(Compiler::new(found.ok_or_else(missing)?, None)))
}
