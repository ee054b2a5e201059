//! Builds libraries, and opens them.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use tensile_build::folder::{self, IndexLayout};
use tensile_build::{Backend, Builder};
use tensile_core::{Abi, Processor};
use tensile_rt::{Library, Solution};

/// Returns a builder for one logic file or folder alone, with this target list and backend.
pub fn builder(logic: impl AsRef<Path>, targets: impl AsRef<str>, backend: Backend) -> Builder {
    let mut builder = Builder::new();
    builder.logic_dir(logic).target(targets).backend(backend);
    builder.default_kernels(false);
    builder
}

/// Writes a container to `file`, and opens it.
pub fn container(builder: &Builder, file: &Path) -> Result<Library> {
    builder.create_container(file, &|_| {})?;
    Ok(Library::open(file)?)
}

/// Builds the container of a processor's default kernels in `folder`, and opens it.
pub fn defaults(processor: Processor, folder: &Path) -> Result<Library> {
    let mut builder = Builder::new();
    builder.target(processor.name()).backend(Backend::Builtin);
    container(&builder, &folder.join("default.tensile"))
}

/// Writes a processor's default kernels for rocBLAS under `out`, and returns the folder of the files.
pub fn defaults_for_rocblas(processor: Processor, backend: Backend, out: &Path) -> Result<PathBuf> {
    write_defaults(
        Builder::new().target(processor.name()).backend(backend),
        Abi::Rocblas,
        out,
    )
}

/// Writes a builder's default kernels for the host of an ABI, and returns the folder of the files.
pub fn write_defaults(builder: &Builder, abi: Abi, out: &Path) -> Result<PathBuf> {
    let options = folder::FolderOptions {
        layout: IndexLayout::Lazy,
        default_kernels: true,
        is_for_hipblaslt: abi == Abi::Hipblaslt,
        ..Default::default()
    };
    builder.create_library(out, &options, &|_| {})?;
    Ok(out.join(folder::LIBRARY))
}

/// Writes a library under `out`, and returns the folder of its files.
pub fn write(builder: &Builder, out: &Path, layout: IndexLayout) -> Result<PathBuf> {
    let options = folder::FolderOptions {
        layout,
        is_for_runtime: true,
        ..Default::default()
    };
    builder.create_library(out, &options, &|_| {})?;
    Ok(out.join(folder::LIBRARY))
}

/// Writes a library under `out`, from an empty cache, and opens it.
pub fn build(builder: &mut Builder, out: &Path, layout: IndexLayout) -> Result<Library> {
    builder.cache_dir(out.join("cache"));
    Ok(Library::open(write(builder, out, layout)?)?)
}

/// Returns a library's solutions in the order of their logic. Fails unless there are `count`.
pub fn solutions(library: &Library, processor: Processor, count: usize) -> Result<Vec<Solution>> {
    let mut solutions = library.solutions(processor.into())?;
    solutions.sort_by_key(Solution::index);
    ensure!(
        solutions.len() == count,
        "the library for {processor} has {} of {count} solutions",
        solutions.len()
    );
    Ok(solutions)
}

/// Builds the solutions at the ascending `positions` of one file under `out`. The build uses one
/// core, so several can run in parallel.
pub fn build_solutions(
    file: &Path,
    positions: impl ExactSizeIterator<Item = usize>,
    processor: Processor,
    backend: Backend,
    out: &Path,
) -> Result<Vec<Solution>> {
    let count = positions.len();
    let mut builder = Builder::new();
    builder.only_solutions(file, positions);
    builder.target(processor.name()).backend(backend).jobs(1);
    // A rayon worker that waited for the build's own pool would steal another batch meanwhile.
    let build = || build(&mut builder, out, IndexLayout::Lazy);
    let built = std::thread::scope(|scope| scope.spawn(build).join());
    let library = built.map_err(|_| anyhow!("the build panicked"))??;
    solutions(&library, processor, count)
}
