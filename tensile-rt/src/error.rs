//! The crate's error type. Each message gives the cause and, where there is one, the remedy.

use std::fmt::{self, Display};
use std::ops::Deref;
use std::path::PathBuf;

use crate::{Operand, Target};

/// A cause whose type is not part of this crate's interface.
type BoxedCause = Box<dyn std::error::Error + Send + Sync>;

/// Why a library, a device or a call cannot be used.
///
/// A program can match on the variant, and for the two broad ones on the [`Reason`]'s cause:
///
/// ```
/// use tensile_rt::{Error, Lack, Reason};
///
/// fn can_run_unfused(error: &Error) -> bool {
///     matches!(error, Error::NoSolution(Reason { cause: Lack::Epilogue, .. }))
/// }
/// ```
#[derive(thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message shows what its fields are")]
pub enum Error {
    /// A file or folder cannot be read.
    #[error("cannot read {}: {source}", path.display())]
    #[non_exhaustive]
    Read {
        path: PathBuf,
        source: std::io::Error,
    },

    /// A folder holds no library, or one of a library's files is missing or damaged.
    #[error("{0}")]
    BadLibrary(String),

    /// The library has no code for the card.
    #[error("{}", unsupported_target(*device, built))]
    #[non_exhaustive]
    UnsupportedTarget { device: Target, built: Vec<Target> },

    /// A size, stride, scalar or pointer is invalid.
    #[error("invalid call: {0}")]
    InvalidCall(Reason<Mistake>),

    /// A tensor extends beyond its buffer.
    #[error("{operand:?} needs {needed} bytes, but its buffer has {given}")]
    BufferTooShort {
        operand: Operand,
        needed: u64,
        given: u64,
    },

    /// The workspace is smaller than [`Plan::workspace_size`](crate::Plan::workspace_size).
    #[error(
        "the plan needs {needed} bytes of workspace, but got {given}; \
         pass more, or plan with a lower `Problem::workspace_limit`"
    )]
    #[non_exhaustive]
    WorkspaceTooSmall { needed: u64, given: u64 },

    /// The library holds no solution that fits the problem.
    #[error("{0}")]
    NoSolution(Reason<Lack>),

    /// The solution that the caller chose does not fit the problem.
    #[error("solution {index} does not fit the problem: {reason}")]
    #[non_exhaustive]
    Unfit { index: u32, reason: BoxedCause },

    /// A string is not a valid device name.
    #[error("{0}")]
    UnknownDevice(String),

    /// The GPU's runtime library or driver cannot be opened.
    #[error("{0}")]
    NoRuntime(String),

    /// The runtime was loaded, but it has no such GPU.
    #[error("{0}")]
    NoDevice(String),

    /// The device does not have enough free memory.
    #[error("the device cannot allocate {bytes} bytes")]
    #[non_exhaustive]
    OutOfMemory { bytes: u64 },

    /// A call to the device's runtime failed.
    #[error("{call} failed: {message}")]
    #[non_exhaustive]
    Device {
        call: &'static str,
        /// The `hipError_t`, `CUresult` or `errno`, if there is one.
        status: Option<i32>,
        message: String,
    },

    /// The simulator detected a fault in a kernel, such as a bad address or a race. A `kfd:`
    /// device reports a bad address or a hang in this way too.
    #[error(transparent)]
    Fault(BoxedCause),
}

/// The cause of an error, which a program can match, and its message, which it dereferences to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reason<C> {
    /// The kind of cause.
    pub cause: C,
    message: String,
}

/// What is wrong with a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Mistake {
    /// Sizes, ranks or lengths disagree.
    Shape,
    /// Strides do not suit the call, as when an output overlaps itself.
    Layout,
    /// An index, a range or a view lies outside its array.
    OutOfBounds,
    /// An address is not aligned.
    Alignment,
    /// A scalar is not a value of the compute type.
    Scalar,
    /// The parts of an epilogue do not go together.
    Epilogue,
    /// A tensor is missing, or is given but not used.
    Tensor,
    /// Memory, a stream, an event or a plan belongs to another device.
    WrongDevice,
    /// A size or stride exceeds a limit.
    TooLarge,
    /// An einsum equation is malformed.
    Equation,
    /// The problems of a group differ in their types or transposes.
    Group,
    /// The call would wait or allocate, and its stream is being captured.
    Capture,
    /// Anything else, and the errors that a program makes from a string.
    Other,
}

/// What a library does not have for a problem.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Lack {
    /// Kernels of these types, transposes and kind of batch.
    ProblemType,
    /// A kernel for the contraction, which folds into no GEMM.
    Contraction,
    /// A part of the epilogue.
    Epilogue,
    /// One grouped kernel that fits all problems of the group.
    Group,
    /// A kernel that does not round its inputs.
    ExactInputs,
    /// A kernel that accepts these sizes, strides and options.
    Fit,
}

impl<C> Reason<C> {
    /// Pairs a cause with its message.
    pub fn new(cause: C, message: impl Into<String>) -> Self {
        let message = message.into();
        Reason { cause, message }
    }
}

impl<C> Deref for Reason<C> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.message
    }
}

impl<C> Display for Reason<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.message)
    }
}

impl<M: Into<String>> From<M> for Reason<Mistake> {
    fn from(message: M) -> Self {
        Reason::new(Mistake::Other, message)
    }
}

/// Prints the message, since `main` and `unwrap` print errors through `Debug`.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}

const REINSTALL: &str = "rebuild or reinstall the library";

impl Error {
    /// Returns the typed cause: the `Refusal` of an [`Error::Unfit`], or the simulator's `Fault`.
    #[doc(hidden)]
    pub fn cause_as<T: std::error::Error + 'static>(&self) -> Option<&T> {
        match self {
            Error::Unfit { reason: cause, .. } | Error::Fault(cause) => cause.downcast_ref(),
            _ => None,
        }
    }

    pub(crate) fn invalid(cause: Mistake, message: impl Into<String>) -> Self {
        Error::InvalidCall(Reason::new(cause, message))
    }

    /// Puts `context` before the message of an invalid call.
    pub(crate) fn within(self, context: impl Display) -> Self {
        match self {
            Error::InvalidCall(why) => Error::invalid(why.cause, format!("{context}: {why}")),
            other => other,
        }
    }

    pub(crate) fn bad_file(file: impl Display, reason: impl Display) -> Self {
        Error::BadLibrary(format!("cannot use {file}: {reason}; {REINSTALL}"))
    }

    pub(crate) fn missing_file(file: impl Display) -> Self {
        Error::BadLibrary(format!("{file} is missing from the library; {REINSTALL}"))
    }

    pub(crate) fn unknown_device(name: impl Display, reason: impl Display) -> Self {
        Error::UnknownDevice(format!("unknown device `{name}`: {reason}"))
    }
}

/// Returns [`Error::InvalidCall`] with this [`Mistake`] and message unless the condition holds.
macro_rules! require {
    ($cause:ident, $condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($crate::Error::invalid($crate::Mistake::$cause, format!($($message)+)));
        }
    };
}
pub(crate) use require;

fn unsupported_target(device: Target, built: &[Target]) -> String {
    let names: Vec<_> = built.iter().map(Target::to_string).collect();
    let processor = device.processor;
    let cause = match built.iter().find(|code| code.processor == processor) {
        Some(code) if code.xnack.zip(device.xnack).is_some_and(|(a, b)| a != b) => {
            ", whose xnack setting differs"
        }
        Some(_) => ", whose sramecc setting differs",
        None => "",
    };
    format!(
        "the library has no code for this {device}: it was built for {}{cause}; \
         enable the `{processor}` feature, or add {processor} to GPU_TARGETS or --architecture",
        names.join(", ")
    )
}
