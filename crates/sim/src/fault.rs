//! Faults: the errors that end a launch early.

use std::fmt;

/// The kinds of [`Fault`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum FaultKind {
    /// The grid, the block or the arguments are invalid for the kernel.
    InvalidLaunch,
    /// Bytes that are not a valid instruction of the target, or a jump to no instruction's start.
    IllegalInstruction,
    /// An instruction or a mode of the hardware that the simulator does not support.
    Unsupported,
    /// A register or an LDS value is used before its load is waited for.
    MissingWait,
    /// Too few wait states lie between two instructions that the hardware does not interlock, or the
    /// processor executes an instruction wrongly.
    Hazard,
    /// Two waves touch the same LDS bytes, one of them writing, with no barrier between.
    LdsRace,
    /// An access outside every allocation.
    OutOfBounds,
    /// An uninitialised value reaches global memory, an address or a branch.
    Uninitialised,
    /// Registers, LDS or scratch memory beyond what the kernel descriptor declares.
    BeyondDescriptor,
    /// A wave made no progress within the step limit.
    NeverEnds,
    /// The kernel executed `s_trap`, as a failed assertion does.
    Trap,
}

impl fmt::Display for FaultKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            FaultKind::InvalidLaunch => "invalid launch",
            FaultKind::IllegalInstruction => "illegal instruction",
            FaultKind::Unsupported => "not simulated",
            FaultKind::MissingWait => "missing wait",
            FaultKind::Hazard => "hazard",
            FaultKind::LdsRace => "LDS race",
            FaultKind::OutOfBounds => "access out of bounds",
            FaultKind::Uninitialised => "uninitialised value",
            FaultKind::BeyondDescriptor => "resource beyond the descriptor",
            FaultKind::NeverEnds => "kernel never ends",
            FaultKind::Trap => "trap",
        })
    }
}

/// A bug in a kernel that can give wrong results on hardware, or a feature that is not simulated.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fault {
    /// Which check fired.
    pub kind: FaultKind,
    /// The kernel's name.
    pub kernel: String,
    /// The instruction's address as `llvm-objdump` shows it. `None` if the launch itself is invalid.
    pub address: Option<u64>,
    /// The instruction's mnemonic and registers; empty if there is no address.
    pub instruction: String,
    /// What happened, and in which wave.
    pub detail: String,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.kind)?;
        if let Some(address) = self.address {
            write!(f, " at {address:#x} `{}`", self.instruction)?;
        }
        write!(f, ": {}; in kernel {}", self.detail, self.kernel)
    }
}

impl std::error::Error for Fault {}

/// A fault without its location. Boxed, to keep each instruction's `Result` small.
#[derive(Clone, Debug)]
pub(crate) struct FaultCause(Box<(FaultKind, String)>);

pub(crate) type Result<T = (), E = FaultCause> = std::result::Result<T, E>;

impl FaultKind {
    #[cold]
    pub(crate) fn because(self, detail: impl fmt::Display) -> FaultCause {
        FaultCause(Box::new((self, detail.to_string())))
    }
}

impl FaultCause {
    /// Appends text to the description.
    #[cold]
    pub fn with(mut self, more: &str) -> FaultCause {
        let (_, detail) = &mut *self.0;
        detail.push_str(more);
        self
    }

    /// Converts to a fault of the named kernel, without an instruction.
    #[cold]
    pub fn in_kernel(self, name: &str) -> Fault {
        let (kind, detail) = *self.0;
        Fault {
            kind,
            kernel: name.to_owned(),
            address: None,
            instruction: String::new(),
            detail,
        }
    }
}
