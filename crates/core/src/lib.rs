//! The types that the generator, the build and the runtime share: targets, data types, problem
//! types, the library index, and the layout of kernel arguments.
//!
//! Programs should not depend on this crate, whose interface may change in any release. Only the
//! types that `tensile-rt` and `tensile-build` re-export are stable, apart from their hidden
//! members.

pub mod arguments;
pub mod code_object;
pub mod container;
mod data_type;
mod distribution;
mod epilogue;
mod features;
pub mod gemm_option;
mod helper;
pub mod hipblaslt;
pub mod index;
pub mod message;
mod parameters;
mod problem_type;
mod product;
mod target;
pub mod weights;
pub mod winners;

pub use arguments::Abi;
pub use data_type::DataType;
pub use distribution::{Accumulation, WorkDistribution, XcdMapping};
pub use epilogue::{ActivationKind, Axis, EpilogueType, ScaleShape};
pub use helper::{Helper, HelperKind, Reduction};
pub use parameters::{InputPath, KernelParameters, Language, MatrixTiling, Stagger};
pub use problem_type::{
    Batching, ElementTypes, GemmShape, InputRounding, InputStorage, Operand, ProblemType, ZeroPad,
};
pub use product::Product;
pub use target::{Family, Processor, Target, TargetError};
pub use weights::WeightFormat;

/// The bytes of workspace that a call allows unless it says otherwise. rocBLAS has the same limit,
/// so the same solutions are chosen.
pub const DEFAULT_WORKSPACE_LIMIT: u64 = 32 << 20;

/// A digest of this crate's sources. The build cache keys on it, since they decide kernels' bytes.
pub const SOURCE_DIGEST: &str = env!("SOURCE_DIGEST");
