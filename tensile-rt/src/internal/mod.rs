//! What the `tensile` command and the project's checks need of the runtime, beyond what a program
//! does. **It may change in any release**, and so may the methods that its files add to the crate's
//! other types.

mod accessors;
mod model;
mod simulator;

pub use model::{Modelled, ModelledLaunch};
/// The simulator behind `sim:` devices.
pub use tensile_sim as sim;

pub use crate::device::Launch;
pub use crate::device::hip::ffi as hip_declarations;
pub use crate::device::sim::Simulator;
pub use crate::library::Part;
pub use crate::problem::EpilogueParts;
pub use crate::select::Refusal;
pub use crate::select::explain::{Candidate, Explanation, Search};
