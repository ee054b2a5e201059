//! The backend that needs no compiler. It caches each kernel by itself.

use tensile_codegen::generate;
use tensile_codegen::object::{self, Binary};
use tensile_core::Target;

use crate::code::KernelSet;
use crate::context::{Build, GENERATOR};
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::kernel::NamedKernel;
use crate::parallel;

pub(super) fn binary(
    build: &Build,
    kernel: &NamedKernel,
    target: Target,
) -> Result<Binary, tensile_codegen::Error> {
    let key = Digest::of(("builtin", *GENERATOR, target, kernel.digest));
    if let Some(binary) = build.cache.get(key).and_then(Binary::from_bytes) {
        return Ok(binary);
    }
    let binary = object::encode(&generate(&kernel.spec, target)?, target)?;
    build.cache.put(key, binary.as_bytes());
    if build.compilers.get(target).is_none() {
        build.report.compiled.add(1);
    }
    Ok(binary)
}

pub(super) fn code_object(build: &Build, code: KernelSet) -> Result<Vec<u8>> {
    let make = |kernel: &NamedKernel| {
        let binary = binary(build, kernel, code.target);
        build.count_done(1);
        binary.map_err(|cause| kernel.error(code.target, &cause))
    };
    let binaries = parallel::try_map(code.kernels, make)?;
    let names = code.kernels.iter().map(|kernel| kernel.name.as_str());
    let mut kernels = names.zip(&binaries);
    let group = |batch: KernelSet| kernels.by_ref().take(batch.kernels.len()).collect();
    let groups: Vec<_> = code.batches().into_iter().map(group).collect();
    object::code_object(code.target, build.version(code.target), &groups).map_err(Error::settings)
}
