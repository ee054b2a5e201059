//! NVIDIA's driver library, opened once for the process and never closed.

#![allow(non_snake_case, reason = "these are the driver's names")]

use std::ffi::{c_char, c_int, c_uint, c_void};
use std::sync::LazyLock;

use libloading::Library;

use crate::Error;
use crate::device::backend::refused;

/// A `CUresult`.
pub type Status = c_int;
/// A context, stream, event, module or function. The driver lets any thread use them.
pub type Handle = usize;

pub const OUT_OF_MEMORY: Status = 2;
pub const NOT_FOUND: Status = 500;

pub const MULTIPROCESSOR_COUNT: c_int = 16;
pub const COMPUTE_CAPABILITY_MAJOR: c_int = 75;
pub const COMPUTE_CAPABILITY_MINOR: c_int = 76;
pub const MAX_DYNAMIC_SHARED_SIZE_BYTES: c_int = 8;

pub const LAUNCH_PARAM_END: usize = 0;
pub const LAUNCH_PARAM_BUFFER_POINTER: usize = 1;
pub const LAUNCH_PARAM_BUFFER_SIZE: usize = 2;

const NAME: &str = if cfg!(windows) {
    "nvcuda.dll"
} else {
    "libcuda.so.1"
};

macro_rules! functions {
    ($($name:ident($($parameter:ty),*);)*) => {
        pub struct Driver {
            $(pub $name: unsafe extern "C" fn($($parameter),*) -> Status,)*
            _library: Library,
        }

        impl Driver {
            fn open() -> Result<Self, libloading::Error> {
                // SAFETY: the driver may be loaded at any time, and its functions have these types.
                unsafe {
                    let library = Library::new(NAME)?;
                    Ok(Driver {
                        $($name: *library.get(stringify!($name).as_bytes())?,)*
                        _library: library,
                    })
                }
            }
        }
    };
}

functions! {
    cuInit(c_uint);
    cuGetErrorName(Status, *mut *const c_char);
    cuDeviceGet(*mut c_int, c_int);
    cuDeviceGetAttribute(*mut c_int, c_int, c_int);
    cuDevicePrimaryCtxRetain(*mut Handle, c_int);
    cuCtxPushCurrent_v2(Handle);
    cuCtxPopCurrent_v2(*mut Handle);
    cuCtxSynchronize();
    cuMemAlloc_v2(*mut u64, usize);
    cuMemFree_v2(u64);
    cuMemcpyHtoD_v2(u64, *const c_void, usize);
    cuMemcpyDtoH_v2(*mut c_void, u64, usize);
    cuStreamCreate(*mut Handle, c_uint);
    cuStreamDestroy_v2(Handle);
    cuStreamSynchronize(Handle);
    cuEventCreate(*mut Handle, c_uint);
    cuEventDestroy_v2(Handle);
    cuEventRecord(Handle, Handle);
    cuEventSynchronize(Handle);
    cuEventElapsedTime(*mut f32, Handle, Handle);
    cuModuleLoadData(*mut Handle, *const c_void);
    cuModuleUnload(Handle);
    cuModuleGetFunction(*mut Handle, Handle, *const c_char);
    cuModuleGetGlobal_v2(*mut u64, *mut usize, Handle, *const c_char);
    cuFuncSetAttribute(Handle, c_int, c_int);
    cuLaunchKernel(Handle, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, Handle, *mut usize, *mut usize);
}

impl Driver {
    pub fn get() -> Result<&'static Driver, Error> {
        static DRIVER: LazyLock<Result<Driver, libloading::Error>> = LazyLock::new(Driver::open);
        DRIVER.as_ref().map_err(|error| {
            Error::NoRuntime(format!(
                "cannot open the CUDA driver: {error}; install NVIDIA's driver"
            ))
        })
    }

    pub fn check(&self, call: &'static str, status: Status) -> Result<(), Error> {
        if status == 0 {
            return Ok(());
        }
        let mut name = std::ptr::null();
        // SAFETY: it writes one pointer, which is null or a static C string.
        unsafe {
            (self.cuGetErrorName)(status, &mut name);
            Err(refused(call, status, name))
        }
    }
}
