//! Generates kernels from their parameters, without files, processes or the environment.

mod assembly;
pub mod capabilities;
mod chunk;
mod emit;
mod error;
mod extension;
mod gemm;
mod helper;
pub mod hip;
pub mod isa;
mod kernel;
mod number;
pub mod object;
mod passes;
mod shape;
mod spec;
mod supported;

use tensile_core::hipblaslt::LtHelper;

pub use assembly::assembly;
pub use error::Error;
pub use kernel::{CodeObjectVersion, Kernel, Resources};
pub use spec::KernelSpec;

/// A digest of this crate's sources. It changes whenever the code for a solution might.
pub const SOURCE_DIGEST: &str = env!("SOURCE_DIGEST");

/// Generates the machine instructions of a kernel.
pub fn generate(spec: &KernelSpec, target: tensile_core::Target) -> Result<Kernel, Error> {
    supported::machine_code(target.processor)?;
    supported::without_compiler(spec)?;
    match spec {
        KernelSpec::Gemm(solution) => gemm::generate(solution, target),
        KernelSpec::Helper(helper) => helper::generate(helper, target),
        KernelSpec::Hipblaslt(LtHelper::Conversion(kernel)) => gemm::conversion(kernel, target),
        KernelSpec::Hipblaslt(helper) => extension::generate(helper, target),
    }
}
