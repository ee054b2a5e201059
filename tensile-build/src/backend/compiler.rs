//! A compiler, its flags, and the identity that cache keys hold.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::path::PathBuf;
use std::sync::OnceLock;

use crate::digest::{Digest, file_identity};
use crate::error::Result;

pub(super) const TRIPLE: &str = "--target=amdgcn-amd-amdhsa";
/// Device code alone, without ROCm's headers and libraries, as an object that is not yet linked.
pub(super) const HIP_FLAGS: [&str; 11] = [
    "-x",
    "hip",
    "--cuda-device-only",
    "--no-gpu-bundle-output",
    "-nogpuinc",
    "-nogpulib",
    "-std=c++17",
    "-O3",
    "-S",
    "-Xclang",
    "-emit-obj",
];

/// Keeps clang from packed f32 arithmetic.
pub(super) const NO_PACKED_F32: [&str; 4] =
    ["-Xclang", "-target-feature", "-Xclang", "-packed-fp32-ops"];

/// Device code alone, in a form that can be linked.
pub(super) const NVCC_FLAGS: [&str; 3] =
    ["-std=c++17", "--cubin", "--relocatable-device-code=true"];
pub(super) const NVCC_REMEDY: &str =
    "install the CUDA toolkit, and set CUDA_PATH to it or put its nvcc on the PATH";

pub(super) const REMEDY: &str = "install clang and lld 19 or later (`apt install clang-19 lld-19`), \
    set ROCM_PATH, name a compiler with TENSILE_COMPILER or --cxx-compiler, \
    or do without one through TENSILE_BACKEND=builtin or --backend builtin";

pub(crate) struct Compiler {
    /// Absolute, but with its links kept: clang acts on the name that it is called by.
    pub(super) path: PathBuf,
    /// A compiler cache to call it through.
    pub(super) wrapper: Option<PathBuf>,
    identity: Digest,
    /// The clang that assembles and links. hipcc can do neither, but reports which clang it runs.
    pub(super) clang: OnceLock<Result<PathBuf>>,
}

impl Compiler {
    pub fn new(path: PathBuf, wrapper: Option<PathBuf>) -> Self {
        Compiler {
            identity: Digest::of((
                file_identity(&path),
                TRIPLE,
                HIP_FLAGS,
                NO_PACKED_F32,
                NVCC_FLAGS,
            )),
            path: std::path::absolute(&path).unwrap_or(path),
            wrapper,
            clang: OnceLock::new(),
        }
    }

    pub fn is_hipcc(&self) -> bool {
        self.path
            .file_name()
            .is_some_and(|name| name.as_encoded_bytes().starts_with(b"hipcc"))
    }
}

/// The wrapper does not change the output.
impl Hash for Compiler {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity.hash(state);
    }
}

impl fmt::Display for Compiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path.display().fmt(f)
    }
}
