//! Products of typed views, on the planner of the lower layer.

mod call;
mod handle;
mod layer;
mod options;

pub use handle::Handle;
pub use options::Matmul;
