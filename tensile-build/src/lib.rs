//! Builds AMD GPU GEMM libraries in a build script, from default kernels and any Tensile logic.
//!
//! ```no_run
//! // build.rs
//! fn main() {
//!     tensile_build::Builder::new().compile("blas");
//! }
//! ```
//!
//! The crate then gets the library with `tensile_rt::include_library!("blas")`.
//!
//! # Environment
//!
//! A call to the [`Builder`] wins over its variable. An empty variable counts as unset.
//!
//! | variable | meaning |
//! |---|---|
//! | `GPU_TARGETS`, `AMDGPU_TARGETS` | The targets, such as `gfx90a;gfx1100`. Without them, the calling crate's enabled `gfx*` features. |
//! | `TENSILE_BACKEND` | `builtin` or `toolchain`. Without it, `builtin`, and an installed compiler for the kernels that only a compiler can build. |
//! | `TENSILE_COMPILER` | The name or path of amdclang++, hipcc or a clang; `ccache` or `sccache` may precede it. |
//! | `ROCM_PATH`, `HIP_PATH`, `PATH` | Where compilers are looked for, in this order. |
//! | `CXX`, `CC`, `RUSTC_WRAPPER`, `CC_KNOWN_WRAPPER_CUSTOM` | A compiler cache that they name is put before the compiler. |
//! | `NUM_JOBS` | The most threads. Cargo sets it. |
//! | `TENSILE_CACHE_DIR` | The cache. Without it, `tensile` in the user's cache folder. |
//! | `TENSILE_CACHE_SIZE` | Its limit, such as `500M`. The default is `4G`. |
//! | `DOCS_RS` | The library is left empty, since documentation needs no kernels. |
//!
//! # Features
//!
//! - `cuda`: NVIDIA's targets, such as `sm_90`, through nvcc. `CUDA_PATH` names its toolkit.
#![allow(
    clippy::needless_doctest_main,
    reason = "the example is a whole build script"
)]
#![cfg_attr(
    not(feature = "tools"),
    allow(dead_code, reason = "the pipeline has steps that only the tools take")
)]

mod backend;
mod builder;
mod cache;
mod cargo;
mod code;
mod contents;
mod context;
mod digest;
mod embed;
mod environment;
mod error;
#[cfg(feature = "tools")]
#[doc(hidden)]
pub mod folder;
mod kernel;
mod loaded;
mod naming;
mod output;
mod parallel;
mod pipeline;
mod plan;
mod pool;
mod reach;
mod report;
mod root;
mod settings;
mod sort;
mod targets;
#[cfg(feature = "tools")]
#[doc(hidden)]
pub mod tools;
mod winners;

pub use builder::Builder;
pub use error::{Error, ErrorKind};
pub use settings::Backend;
pub use tensile_codegen::CodeObjectVersion;
pub use tensile_core::{
    ActivationKind, Axis, Batching, DataType, ElementTypes, EpilogueType, Operand, ScaleShape,
    WeightFormat,
};
