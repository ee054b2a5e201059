//! A small BLAS for AMD GPUs, written as a user of `tensile-build` and `tensile-rt` would write it.
//!
//! `build.rs` builds the default kernels, or those of `TENSILE_LOGIC`, for each `gfx*`
//! feature that is on, and they are embedded here. BLAS's matrices are column-major. Every call checks its
//! sizes against its buffers first, so no call is `unsafe`. [`Linear`] is a fused layer of a neural
//! network.
//!
//! ```
//! use example_blas::{Blas, LIBRARY, Transpose::No};
//!
//! # fn main() -> Result<(), example_blas::Error> {
//! // "hip:0" is the first GPU.
//! let mut blas = Blas::open(&format!("sim:{}", LIBRARY.targets()?[0]))?;
//! let a = blas.upload(&[1.0, 2.0, 3.0, 4.0])?;
//! let mut c = blas.upload(&[0.0; 4])?;
//! blas.sgemm(No, No, 2, 2, 2, 1.0, &a, 2, &a, 2, 0.0, &mut c, 2)?;
//! assert_eq!(c.to_vec()?, [7.0, 10.0, 15.0, 22.0]);
//! # Ok(())
//! # }
//! ```

#![forbid(unsafe_code)]

mod blas;
pub mod check;
mod element;
mod linear;
mod routines;

pub use blas::{Blas, Gemm};
pub use element::BlasElement;
pub use linear::Linear;
pub use num_complex::{Complex32, Complex64};
pub use tensile_rt::{Activation, DeviceArray, Element, Error, Transpose, bf16, f16};

/// The kernels that `build.rs` made, and the index that chooses among them.
pub static LIBRARY: tensile_rt::Library = tensile_rt::include_library!("blas");
