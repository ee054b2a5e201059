//! Generates HIP source for `Source` solutions and helper kernels.
//!
//! The kernels are the C++ templates in `device/`. For each kernel, this module generates a struct
//! of its parameters, and an entry point that takes its arguments and calls a template.

mod epilogue;
mod gemm;
mod helper;
mod input;
mod packing;
mod resources;
mod syntax;
mod weights;

use crate::{Error, KernelSpec};

const TEMPLATES: [&str; 16] = [
    include_str!("device/common.h"),
    include_str!("device/prelude.h"),
    include_str!("device/prelude_cuda.h"),
    include_str!("device/numbers.h"),
    include_str!("device/tensor.h"),
    include_str!("device/output.h"),
    include_str!("device/epilogue.h"),
    include_str!("device/staging.h"),
    include_str!("device/copying.h"),
    include_str!("device/weights.h"),
    include_str!("device/streaming.h"),
    include_str!("device/experts.h"),
    include_str!("device/mapping.h"),
    include_str!("device/splits.h"),
    include_str!("device/gemm.h"),
    include_str!("device/helpers.h"),
];

/// Returns one translation unit that defines these kernels under these names, for any target.
///
/// It is C++17 and includes nothing, so it compiles with `-nogpuinc -nogpulib` as well as under
/// `hipcc` and `nvcc`. It fails with the error of the first kernel that [`check`] rejects.
pub fn source(kernels: &[(impl AsRef<str>, &KernelSpec)]) -> Result<String, Error> {
    let mut text = TEMPLATES.join("\n");
    text += "\nnamespace tensile {\n";
    for (name, spec) in kernels {
        text += &instance(name.as_ref(), spec)?;
    }
    Ok(text + "\n}  // namespace tensile\n")
}

/// Checks that HIP source can express this kernel.
pub fn check(spec: &KernelSpec) -> Result<(), Error> {
    instance("kernel", spec).map(drop)
}

fn instance(name: &str, spec: &KernelSpec) -> Result<String, Error> {
    syntax::check_identifier(name)?;
    match spec {
        KernelSpec::Gemm(solution) => gemm::instance(name, solution),
        KernelSpec::Helper(helper) => helper::instance(name, helper),
        KernelSpec::Hipblaslt(_) => Err(Error::Invalid(
            "hipBLASLt's helper kernels exist only as assembly".into(),
        )),
    }
}

#[cfg(test)]
mod tests;
