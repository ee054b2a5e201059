//! A language model of Llama's architecture, written as a user of `tensile-rt` would write it.
//!
//! Every product runs on the device, on bf16 inputs with f32 sums. Norms, RoPE and softmax run on
//! the host.

mod config;
mod host;
mod model;
mod weights;

pub use config::Config;
pub use model::Model;

/// The kernels that `build.rs` made.
pub static LIBRARY: tensile_rt::Library = tensile_rt::include_library!("llm");
