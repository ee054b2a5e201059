//! The numbers and layouts of HIP's headers that the stand-in depends on.
//!
//! They are public so that `cargo xtask conform hip-headers` can compare them with the headers.

use std::ffi::{CStr, c_int, c_void};
use std::mem::MaybeUninit;

macro_rules! c_enum {
    ($(#[$doc:meta])* $type:ident $prefix:literal { $($name:ident = $value:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $type {
            $(#[doc = concat!("`", $prefix, stringify!($name), "`")] $name = $value,)*
        }

        impl $type {
            /// Every value with its null-terminated C name.
            pub const ALL: &[(Self, &str)] =
                &[$((Self::$name, concat!($prefix, stringify!($name), "\0")),)*];

            pub(crate) fn find(value: c_int) -> Option<(Self, &'static CStr)> {
                let &(found, name) = Self::ALL.iter().find(|(x, _)| *x as c_int == value)?;
                Some((found, CStr::from_bytes_with_nul(name.as_bytes()).ok()?))
            }
        }
    };
}

c_enum! {
    /// The failures of `hipError_t` that the stand-in reports.
    Error "hipError" {
        InvalidValue = 1,
        OutOfMemory = 2,
        InvalidConfiguration = 9,
        MissingConfiguration = 52,
        InvalidDeviceFunction = 98,
        NoDevice = 100,
        InvalidDevice = 101,
        InvalidImage = 200,
        NoBinaryForGpu = 209,
        FileNotFound = 301,
        InvalidHandle = 400,
        IllegalState = 401,
        NotFound = 500,
        LaunchFailure = 719,
        NotSupported = 801,
        StreamCaptureUnsupported = 900,
        StreamCaptureInvalidated = 901,
    }
}

c_enum! {
    /// The values of `hipDeviceAttribute_t` that the stand-in answers.
    Attribute "hipDeviceAttribute" {
        CooperativeLaunch = 10,
        DirectManagedMemAccessFromHost = 13,
        Integrated = 16,
        ManagedMemory = 24,
        MaxThreadsPerBlock = 56,
        MultiprocessorCount = 63,
        MaxSharedMemoryPerBlock = 74,
        WarpSize = 87,
        MemoryPoolsSupported = 88,
        PhysicalMultiProcessorCount = 10015,
    }
}

pub(crate) type Result<T = ()> = std::result::Result<T, Error>;

/// The size of `hipDeviceProp_t` in HIP 5, and from HIP 6 on.
pub const PROPERTIES_SIZE: [usize; 2] = [792, 1472];

/// The fields of `hipDeviceProp_t` that the stand-in fills, and their offsets in both versions.
pub const PROPERTIES: &[(&str, [usize; 2])] = &[
    ("name", [0, 0]),
    ("totalGlobalMem", [256, 288]),
    ("sharedMemPerBlock", [264, 296]),
    ("warpSize", [276, 308]),
    ("maxThreadsPerBlock", [280, 320]),
    ("maxThreadsDim", [284, 324]),
    ("maxGridSize", [296, 336]),
    ("multiProcessorCount", [336, 388]),
    ("maxSharedMemoryPerMultiProcessor", [376, 1416]),
    ("gcnArchName", [396, 1160]),
    ("integrated", [652, 396]),
    ("directManagedMemAccessFromHost", [776, 708]),
];

/// `hipPointerAttribute_t`.
#[repr(C)]
#[derive(Debug, Default)]
pub struct PointerAttributes {
    pub(crate) memory_type: c_int,
    pub(crate) device: c_int,
    pub(crate) device_pointer: u64,
    pub(crate) host_pointer: u64,
    pub(crate) is_managed: c_int,
    pub(crate) allocation_flags: u32,
}

/// `dim3`.
#[repr(C)]
#[derive(Clone, Copy)]
pub(crate) struct Dim3(pub [u32; 3]);

/// An output pointer. A null pointer is an error.
#[repr(transparent)]
pub(crate) struct OutPtr<'a, T>(Option<&'a mut MaybeUninit<T>>);

impl<T> OutPtr<'_, T> {
    pub fn set(self, value: T) -> Result {
        self.0.ok_or(Error::InvalidValue)?.write(value);
        Ok(())
    }

    /// Sets it to a new object. A null pointer creates none, since nobody could free it.
    pub fn create(self, create: impl FnOnce() -> Result<T>) -> Result {
        self.0.ok_or(Error::InvalidValue)?.write(create()?);
        Ok(())
    }
}

/// A stream, module, function or graph. Handles are numbers, so that a stale one is detected.
pub(crate) type HipHandle = usize;

/// The type of a launch's `kernelParams` and `extra` arguments. `extra` alternates keys and values.
pub(crate) type LaunchParams = *const *const c_void;
