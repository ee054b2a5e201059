//! The declarations that the backend needs from HIP's headers. Only [`PROPERTIES`] differs among
//! HIP 5, 6 and 7. `cargo xtask conform hip-headers` compares them all with the headers.

#![allow(
    non_camel_case_types,
    non_snake_case,
    non_upper_case_globals,
    missing_docs
)]

use std::ffi::{c_char, c_float, c_int, c_uint, c_void};

use libloading::Library;

pub type hipError_t = c_int;
pub type hipDeviceAttribute_t = c_int;
pub type hipMemcpyKind = c_int;
pub type hipStreamCaptureStatus = c_int;
pub type hipModule_t = *mut c_void;
pub type hipFunction_t = *mut c_void;
pub type hipStream_t = *mut c_void;
pub type hipEvent_t = *mut c_void;

macro_rules! constants {
    ($($name:ident: $type:ty = $value:literal;)*) => {
        $(pub const $name: $type = $value;)*
        pub const CONSTANTS: &[(&str, i64)] = &[$((stringify!($name), $value),)*];
    };
}

constants! {
    hipSuccess: hipError_t = 0;
    hipErrorOutOfMemory: hipError_t = 2;
    hipErrorNotFound: hipError_t = 500;
    hipErrorNotReady: hipError_t = 600;
    hipStreamCaptureStatusNone: hipStreamCaptureStatus = 0;
    hipMemcpyHostToDevice: hipMemcpyKind = 1;
    hipMemcpyDeviceToHost: hipMemcpyKind = 2;
    hipMemcpyDeviceToDevice: hipMemcpyKind = 3;
    hipDeviceAttributeDirectManagedMemAccessFromHost: hipDeviceAttribute_t = 13;
    hipDeviceAttributeMultiprocessorCount: hipDeviceAttribute_t = 63;
    hipDeviceAttributeMemoryPoolsSupported: hipDeviceAttribute_t = 88;
    hipDeviceAttributePhysicalMultiProcessorCount: hipDeviceAttribute_t = 10015;
    HIP_LAUNCH_PARAM_BUFFER_POINTER: usize = 1;
    HIP_LAUNCH_PARAM_BUFFER_SIZE: usize = 2;
    HIP_LAUNCH_PARAM_END: usize = 3;
}

macro_rules! functions {
    (
        $(fn $name:ident($($parameter:ty),*) -> $output:ty;)*
        optional { $(fn $later:ident($($argument:ty),*) -> hipError_t;)* }
    ) => {
        /// The functions of an open library. They are valid while it stays open.
        pub struct HipFunctions {
            $(pub $name: unsafe extern "C" fn($($parameter),*) -> $output,)*
            $(pub $later: Option<unsafe extern "C" fn($($argument),*) -> hipError_t>,)*
        }

        impl HipFunctions {
            /// # Safety
            ///
            /// `library` is a HIP runtime.
            pub unsafe fn find(library: &Library) -> Result<Self, libloading::Error> {
                // SAFETY: HIP's functions have these types.
                unsafe {
                    Ok(HipFunctions {
                        $($name: *library.get(stringify!($name).as_bytes())?,)*
                        $($later: library.get(stringify!($later).as_bytes()).ok().map(|x| *x),)*
                    })
                }
            }
        }

        /// Each function's name, parameters and result.
        pub const FUNCTIONS: &[(&str, &[&str], &str)] = &[
            $((stringify!($name), &[$(stringify!($parameter)),*], stringify!($output)),)*
            $((stringify!($later), &[$(stringify!($argument)),*], "hipError_t"),)*
        ];
    };
}

functions! {
    fn hipRuntimeGetVersion(*mut c_int) -> hipError_t;
    fn hipGetErrorName(hipError_t) -> *const c_char;
    fn hipGetLastError() -> hipError_t;
    fn hipGetDeviceCount(*mut c_int) -> hipError_t;
    fn hipGetDevice(*mut c_int) -> hipError_t;
    fn hipSetDevice(c_int) -> hipError_t;
    fn hipDeviceGetAttribute(*mut c_int, hipDeviceAttribute_t, c_int) -> hipError_t;
    fn hipMalloc(*mut *mut c_void, usize) -> hipError_t;
    fn hipFree(*mut c_void) -> hipError_t;
    fn hipMemcpy(*mut c_void, *const c_void, usize, hipMemcpyKind) -> hipError_t;
    fn hipMemcpyAsync(*mut c_void, *const c_void, usize, hipMemcpyKind, hipStream_t) -> hipError_t;
    fn hipMemcpy2DAsync(
        *mut c_void, usize, *const c_void, usize, usize, usize, hipMemcpyKind, hipStream_t
    ) -> hipError_t;
    fn hipMemsetAsync(*mut c_void, c_int, usize, hipStream_t) -> hipError_t;
    fn hipDeviceSynchronize() -> hipError_t;
    fn hipStreamCreate(*mut hipStream_t) -> hipError_t;
    fn hipStreamDestroy(hipStream_t) -> hipError_t;
    fn hipStreamSynchronize(hipStream_t) -> hipError_t;
    fn hipStreamIsCapturing(hipStream_t, *mut hipStreamCaptureStatus) -> hipError_t;
    fn hipStreamWaitEvent(hipStream_t, hipEvent_t, c_uint) -> hipError_t;
    fn hipEventCreate(*mut hipEvent_t) -> hipError_t;
    fn hipEventDestroy(hipEvent_t) -> hipError_t;
    fn hipEventRecord(hipEvent_t, hipStream_t) -> hipError_t;
    fn hipEventQuery(hipEvent_t) -> hipError_t;
    fn hipEventSynchronize(hipEvent_t) -> hipError_t;
    fn hipEventElapsedTime(*mut c_float, hipEvent_t, hipEvent_t) -> hipError_t;
    fn hipModuleLoadData(*mut hipModule_t, *const c_void) -> hipError_t;
    fn hipModuleUnload(hipModule_t) -> hipError_t;
    fn hipModuleGetFunction(*mut hipFunction_t, hipModule_t, *const c_char) -> hipError_t;
    fn hipModuleLaunchKernel(
        hipFunction_t, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, hipStream_t,
        *mut *mut c_void, *mut *mut c_void
    ) -> hipError_t;
    // These were added after HIP 5.0.
    optional {
        fn hipMallocAsync(*mut *mut c_void, usize, hipStream_t) -> hipError_t;
        fn hipFreeAsync(*mut c_void, hipStream_t) -> hipError_t;
    }
}

/// `hipGetDeviceProperties`, with its `hipDeviceProp_t` as bytes.
pub type GetProperties = unsafe extern "C" fn(*mut c_void, c_int) -> hipError_t;

/// One version of `hipDeviceProp_t`.
pub struct HipProperties {
    /// The function that fills it.
    pub function: &'static str,
    pub size: usize,
    /// The offset of `gcnArchName`.
    pub target: usize,
}

/// The size of `gcnArchName`.
pub const TARGET_SIZE: usize = 256;

/// The layouts of HIP 5, and of HIP 6 and later.
pub const PROPERTIES: [HipProperties; 2] = [
    HipProperties {
        function: "hipGetDeviceProperties",
        size: 792,
        target: 396,
    },
    HipProperties {
        function: "hipGetDevicePropertiesR0600",
        size: 1472,
        target: 1160,
    },
];
