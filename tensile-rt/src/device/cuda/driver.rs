//! Loads NVIDIA's driver library, once per process. It is never closed.

#![allow(non_snake_case, reason = "these are the driver's names")]

use std::ffi::{c_char, c_int, c_uint, c_void};
use std::sync::LazyLock;

use libloading::Library;

use crate::Error;
use crate::device::backend::runtime_error;

pub type CuResult = c_int;
/// A context, stream, event, module or function. The driver lets any thread use them.
pub type CuHandle = usize;

pub const OUT_OF_MEMORY: CuResult = 2;
pub const NOT_FOUND: CuResult = 500;
pub const NOT_READY: CuResult = 600;

pub const MULTIPROCESSOR_COUNT: c_int = 16;
pub const COMPUTE_CAPABILITY_MAJOR: c_int = 75;
pub const COMPUTE_CAPABILITY_MINOR: c_int = 76;
pub const MEMORY_POOLS_SUPPORTED: c_int = 115;
pub const MAX_DYNAMIC_SHARED_SIZE_BYTES: c_int = 8;

pub const LAUNCH_PARAM_END: usize = 0;
pub const LAUNCH_PARAM_BUFFER_POINTER: usize = 1;
pub const LAUNCH_PARAM_BUFFER_SIZE: usize = 2;

pub const HOST_MEMORY: c_int = 1;
pub const DEVICE_MEMORY: c_int = 2;

/// One side of a [`CuCopy`]. The driver reads the address that `memory` names.
#[repr(C)]
pub struct CuCopySide {
    pub origin: [usize; 2],
    pub memory: c_int,
    pub host: usize,
    pub device: u64,
    pub array: CuHandle,
    pub pitch: usize,
}

/// `CUDA_MEMCPY2D`.
#[repr(C)]
pub struct CuCopy {
    pub from: CuCopySide,
    pub to: CuCopySide,
    pub width: usize,
    pub height: usize,
}

/// `CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION`.
pub const MAY_START_EARLY: c_int = 6;
/// The first driver that captures such launches in graphs.
const EARLY_START_VERSION: c_int = 12_030;

/// `CUlaunchAttribute`.
#[repr(C)]
pub struct CuLaunchAttribute {
    pub id: c_int,
    pub value: [u64; 8],
}

/// `CUlaunchConfig`.
#[repr(C)]
pub struct CuLaunchConfig {
    pub grid: [c_uint; 3],
    pub block: [c_uint; 3],
    pub shared_bytes: c_uint,
    pub stream: CuHandle,
    pub attributes: *const CuLaunchAttribute,
    pub attribute_count: c_uint,
}

/// `cuLaunchKernelEx`.
pub type CuLaunchWithAttributes =
    unsafe extern "C" fn(*const CuLaunchConfig, CuHandle, *mut usize, *mut usize) -> CuResult;

const NAME: &str = if cfg!(windows) {
    "nvcuda.dll"
} else {
    "libcuda.so.1"
};

macro_rules! functions {
    ($($name:ident($($parameter:ty),*);)*) => {
        pub struct CudaDriver {
            $(pub $name: unsafe extern "C" fn($($parameter),*) -> CuResult,)*
            library: Library,
        }

        impl CudaDriver {
            fn open() -> Result<Self, libloading::Error> {
                // SAFETY: the driver may be loaded at any time, and its functions have these types.
                unsafe {
                    let library = Library::new(NAME)?;
                    Ok(CudaDriver {
                        $($name: *library.get(stringify!($name).as_bytes())?,)*
                        library,
                    })
                }
            }
        }
    };
}

functions! {
    cuInit(c_uint);
    cuDriverGetVersion(*mut c_int);
    cuGetErrorName(CuResult, *mut *const c_char);
    cuDeviceGet(*mut c_int, c_int);
    cuDeviceGetAttribute(*mut c_int, c_int, c_int);
    cuDevicePrimaryCtxRetain(*mut CuHandle, c_int);
    cuCtxPushCurrent_v2(CuHandle);
    cuCtxPopCurrent_v2(*mut CuHandle);
    cuCtxSynchronize();
    cuMemAlloc_v2(*mut u64, usize);
    cuMemFree_v2(u64);
    cuMemAllocAsync(*mut u64, usize, CuHandle);
    cuMemFreeAsync(u64, CuHandle);
    cuMemcpyAsync(u64, u64, usize, CuHandle);
    cuMemcpy2DAsync_v2(*const CuCopy, CuHandle);
    cuMemsetD8Async(u64, u8, usize, CuHandle);
    cuMemcpyHtoD_v2(u64, *const c_void, usize);
    cuMemcpyDtoH_v2(*mut c_void, u64, usize);
    cuStreamCreate(*mut CuHandle, c_uint);
    cuStreamDestroy_v2(CuHandle);
    cuStreamSynchronize(CuHandle);
    cuStreamIsCapturing(CuHandle, *mut c_int);
    cuStreamWaitEvent(CuHandle, CuHandle, c_uint);
    cuEventCreate(*mut CuHandle, c_uint);
    cuEventDestroy_v2(CuHandle);
    cuEventRecord(CuHandle, CuHandle);
    cuEventQuery(CuHandle);
    cuEventSynchronize(CuHandle);
    cuEventElapsedTime(*mut f32, CuHandle, CuHandle);
    cuModuleLoadData(*mut CuHandle, *const c_void);
    cuModuleUnload(CuHandle);
    cuModuleGetFunction(*mut CuHandle, CuHandle, *const c_char);
    cuModuleGetGlobal_v2(*mut u64, *mut usize, CuHandle, *const c_char);
    cuFuncSetAttribute(CuHandle, c_int, c_int);
    cuLaunchKernel(CuHandle, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, CuHandle, *mut usize, *mut usize);
}

impl CudaDriver {
    pub fn get() -> Result<&'static CudaDriver, Error> {
        static DRIVER: LazyLock<Result<CudaDriver, libloading::Error>> =
            LazyLock::new(CudaDriver::open);
        DRIVER.as_ref().map_err(|error| {
            Error::NoRuntime(format!(
                "cannot open the CUDA driver: {error}; install NVIDIA's driver"
            ))
        })
    }

    /// Returns the function that can start a kernel early, if the driver is new enough.
    pub fn early_launcher(&self) -> Option<CuLaunchWithAttributes> {
        let mut version = 0;
        // SAFETY: the first writes one int, and the second has this type.
        unsafe {
            (self.cuDriverGetVersion)(&mut version);
            let function = self.library.get(b"cuLaunchKernelEx").ok()?;
            (version >= EARLY_START_VERSION).then_some(*function)
        }
    }

    pub fn check(&self, call: &'static str, status: CuResult) -> Result<(), Error> {
        if status == 0 {
            return Ok(());
        }
        let mut name = std::ptr::null();
        // SAFETY: it writes one pointer, which is null or a static C string.
        unsafe {
            (self.cuGetErrorName)(status, &mut name);
            Err(runtime_error(call, status, name))
        }
    }
}
