//! What hipBLASLt's host code expects of a library: its index, its kernels' arguments, and the
//! names of the helper kernels and files beside them.
//!
//! The host code is TensileLite's, as of ROCm 7.2.4. hipSPARSELt has it too.

mod arguments;
mod helper;
mod index;
mod launch;
pub mod names;
mod predicate;
mod solution;

pub use arguments::{LtArgumentPlace, LtSignature, USER_ARGUMENTS_SIZE, user_argument_offset};
pub use helper::{LtConversion, LtHelper};
pub use index::{LtIndex, LtNode, is_index};
pub use launch::{LtActivations, LtLaunch, LtReduction};
pub use solution::LtSolution;
