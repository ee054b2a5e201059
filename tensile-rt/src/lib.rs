//! Multiplies matrices on a GPU, with the kernels of a Tensile library.
//!
//! ```no_run
//! use tensile_rt::{Activation, Device, Handle, Library, f16};
//!
//! # fn main() -> Result<(), tensile_rt::Error> {
//! // Or: static LIBRARY: Library = tensile_rt::include_library!("blas");
//! let library = Library::open("blas.tensile")?;
//! let stream = Device::open("hip:0")?.stream()?;
//! let gpu = Handle::new(&library, &stream)?;
//!
//! let x = stream.upload(&[f16::ONE; 16 * 94], [16, 94])?;
//! let weights = stream.upload(&[f16::ONE; 100 * 94], [100, 94])?;
//! let bias = stream.zeros::<f32>([100])?;
//! let mut y = stream.zeros::<f16>([16, 100])?;
//! gpu.matmul(&x, weights.t(), &mut y).bias(&bias).activation(Activation::Gelu).run()?;
//! let y = y.to_vec()?;
//! # Ok(())
//! # }
//! ```
//!
//! A [`Stream`] makes and copies [`DeviceArray`]s, which are typed and row-major. [`DeviceView`]s
//! transpose, slice and broadcast them for free, or borrow another crate's memory.
//! [`Handle::matmul`] multiplies views, and [`Matmul`] has its options. [`Event`]s order streams.
//!
//! [`Handle::linear`] also takes a [`QuantisedArray`], whose bytes [`weights`] can make, and
//! [`Handle::experts`] runs a mixture of experts that is routed on the device.
//!
//! # The lower layer
//!
//! Those calls are built on [`Problem`]s and [`Plan`]s, which take bytes and column-major matrices,
//! as BLAS does. They add einsum, arrays of pointers, groups, gradients and the choice of kernel.
//!
//! ```no_run
//! use tensile_rt::{DataType, Device, ElementTypes, Library, Problem, Tensors, Transpose};
//!
//! # fn main() -> Result<(), tensile_rt::Error> {
//! // Or: static LIBRARY: Library = tensile_rt::include_library!("blas");
//! let library = Library::open("out/library")?;
//! let device = Device::open("hip:0")?;
//!
//! let (m, n, k) = (100, 16, 94);
//! let types = ElementTypes::uniform(DataType::F32);
//! let problem = Problem::gemm(types, Transpose::No, Transpose::Yes, m, n, k).alpha(2.0);
//! let plan = library.plan(device.hardware(), &problem)?;
//!
//! let a = device.upload(&vec![0; 4 * 100 * 94])?;
//! let b = device.upload(&vec![0; 4 * 16 * 94])?;
//! let d = device.allocate(4 * m * n)?;
//! let workspace = device.allocate(plan.workspace_size())?;
//! let stream = device.default_stream();
//! plan.run(&stream, &Tensors::new(&d).a(&a).b(&b).workspace(&workspace))?;
//! let product = d.to_vec()?;
//! # Ok(())
//! # }
//! ```
//!
//! [`Plan::run`] checks every bound first. [`Plan::launch`] takes the caller's own pointers, and
//! [`Stream::from_raw`] the caller's own stream. Libraries, devices and plans can be shared between
//! threads. Nothing is read, unpacked or loaded before it is needed.
//!
//! An [`Epilogue`] fuses a bias, an activation and scales into the GEMM kernel, and
//! [`Library::plan_group`] runs a grouped GEMM in one launch.
//!
//! # Tuning
//!
//! If `TENSILE_LOG` names a file, the program appends its GEMMs to it, for `tensile tune --bench-log`.
//! After [`Library::tune_at_first_use`], it tunes them itself.
//!
//! # Safety
//!
//! Safe calls keep kernels within the memory that they were given, and dropping memory waits for
//! the device. A library is trusted as a shared object is: its kernels must match its index.
//!
//! # The HIP runtime
//!
//! `libamdhip64` 5 or later is loaded when the first `hip:` device is opened, so a program can start
//! without it. The search order is: the file `TENSILE_HIP_LIBRARY`, a runtime that the process has
//! already loaded, the folders that variables such as `ROCM_PATH` name, and the newest installed one.
//!
//! # Features
//!
//! - `complex`: arrays of `num_complex::Complex`.
//! - `cuda`: the devices `cuda:0` and so on, for libraries that were built for `sm_90` and the like.
//! - `kfd`: the devices `kfd:0` and so on, which need only Linux's amdgpu driver, and serve fully
//!   static programs. They have not met a real card.
//! - `ndarray`: uploads and downloads of `ndarray`'s arrays and views, and slicing by its `s![..]`.
//! - `sim`: the devices `sim:gfx90a` and so on, which run kernels on the CPU and check them.
//! - `yaml` (default): libraries on disk whose index is YAML.

mod array;
mod call_log;
mod device;
mod error;
mod first_use;
mod hardware;
mod library;
mod matmul;
mod plan;
mod problem;
mod select;
mod solution;
mod store;
#[doc(hidden)]
pub mod tools;
pub mod weights;

pub use array::{
    BiasFor, DeviceArray, DeviceView, DeviceViewMut, Element, F8E4M3, F8E4M3Fnuz, F8E5M2,
    F8E5M2Fnuz, HalfFloat, MultipliesTo, QuantisedArray, SparseArray, SparseElement, WeightsView,
};
pub use device::{Batch, Buffer, Device, Event, Slice, Stream};
pub use error::{Error, Lack, Mistake, Reason};
pub use half::{bf16, f16};
pub use hardware::Hardware;
pub use library::Library;
pub use matmul::{Handle, Matmul};
pub use plan::{Group, GroupPlan, Plan, Pointers, Tensor, Tensors};
pub use problem::{
    Activation, Epilogue, Extra, Metric, Problem, Scalar, Selection, Transpose, View,
};
pub use solution::Solution;
pub use tensile_core::{
    ActivationKind, Axis, Batching, DataType, ElementTypes, EpilogueType, GemmShape, InputRounding,
    InputStorage, Operand, ProblemType, Processor, ScaleShape, Target, TargetError, WeightFormat,
    ZeroPad,
};

/// Embeds the [`Library`] that `tensile_build::Builder::compile(name)` built in the build script.
///
/// ```text
/// static LIBRARY: tensile_rt::Library = tensile_rt::include_library!("blas");
/// ```
#[macro_export]
macro_rules! include_library {
    ($name:literal) => {
        $crate::Library::embedded(
            $name,
            ::core::include_bytes!(::core::concat!(
                ::core::env!(
                    "OUT_DIR",
                    "include_library! needs a build script that calls tensile_build::Builder::compile"
                ),
                "/",
                $name,
                ".tensile"
            )),
        )
    };
}
