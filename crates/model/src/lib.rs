//! What each card is like, the default kernels for it, and a kernel's cost in closed form.
//!
//! A build takes [`default_kernels`], and stores the [`profile`] of every kernel in the index. The
//! runtime gives a profile and a problem to [`estimate`], which also chooses the split of k and the
//! order of the work-groups. Nothing here does I/O, and every time is modelled, not measured.
//!
//! Programs should not depend on this crate, whose interface may change in any release.

mod card;
mod cost;
mod cuda;
mod defaults;
mod profile;
mod weights;

pub use card::CardCosts;
pub use cost::{Estimate, Workload, estimate, lower_bound};
pub use defaults::{default_kernels, default_problems, sparse_problems};
pub use profile::profile;
