//! Defines the generator's error type.

use tensile_core::Processor;

/// The reason why a kernel cannot be generated.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The parameters are invalid for every target.
    #[error("{0}")]
    Invalid(String),
    /// The processor does not support an instruction or a type.
    #[error("{processor} has no {feature}")]
    Unsupported {
        /// The processor.
        processor: Processor,
        /// The missing feature.
        feature: String,
    },
    /// Machine instructions were requested for a kernel that exists only as HIP source.
    #[error(
        "{0} runs as HIP source, so a compiler is needed: install clang and lld 19 or later, \
         and do not choose the builtin backend"
    )]
    NeedsCompiler(&'static str),
    /// The kernel exceeds one of the processor's limits.
    #[error(
        "the kernel needs {needed} {resource}, and {processor} has {available}; use a \
         smaller tile or DepthU"
    )]
    TooLarge {
        /// The processor.
        processor: Processor,
        /// The resource that ran out, as a plural noun.
        resource: &'static str,
        /// How many the kernel needs.
        needed: u32,
        /// How many there are.
        available: u32,
    },
}

/// Returns [`Error::Invalid`] with the given message unless the condition holds.
pub(crate) fn ensure(holds: bool, otherwise: impl FnOnce() -> String) -> Result<(), Error> {
    match holds {
        true => Ok(()),
        false => Err(Error::Invalid(otherwise())),
    }
}
