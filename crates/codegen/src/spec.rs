//! Defines the generator's input.

use tensile_core::hipblaslt::LtHelper;
use tensile_core::{Helper, KernelParameters};

/// Everything that determines a kernel's code, apart from the target.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[allow(clippy::large_enum_variant, reason = "nearly all are solutions")]
pub enum KernelSpec {
    /// A solution's main kernel.
    Gemm(KernelParameters),
    /// A kernel that runs before or after one.
    Helper(Helper),
    /// One that hipBLASLt launches after a main kernel, or for another operation.
    Hipblaslt(LtHelper),
}
