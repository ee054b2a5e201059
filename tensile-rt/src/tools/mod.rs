//! What the verifier, the tuner and the `tensile` command need beyond the public interface.
//!
//! **Unstable.** This module, and every method of this crate that is hidden from the
//! documentation, may change in any release.

#[cfg(feature = "sim")]
mod model;
pub mod survey;

#[cfg(feature = "sim")]
pub use model::{ModelledLaunch, ModelledPlan};
/// The simulator behind `sim:` devices.
#[cfg(feature = "sim")]
pub use tensile_sim as sim;

pub use crate::call_log::{CALL_MARK, LOG_VARIABLE};
pub use crate::device::KernelLaunch;
pub use crate::device::hip::{ffi as hip_declarations, hip_runtime};
#[cfg(feature = "sim")]
pub use crate::device::sim::Simulator;
pub use crate::problem::EpilogueParts;
pub use crate::select::Refusal;
pub use crate::select::explain::{CandidateRow, Explanation, TableSearch};
pub use crate::select::model::SelectionRule;
pub use crate::select::sub_library::SubLibrary;
pub use tensile_model::Estimate;
