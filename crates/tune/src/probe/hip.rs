//! Calls the HIP runtime for what `tensile-rt` has no use for: host memory, and the current device.

use std::ffi::{c_int, c_uint};

use anyhow::{Result, ensure};
use libloading::Library;
use tensile_rt::tools::hip_runtime;

/// `hipHostMallocMapped | hipHostMallocCoherent`, and `hipMemAttachGlobal`.
const MAPPED_AND_COHERENT: c_uint = 0x4000_0002;
const ATTACH_GLOBAL: c_uint = 1;

/// A kind of host memory that kernels can reach.
#[derive(Clone, Copy)]
pub(super) enum HostMemory {
    /// Pinned and fine-grained, so every access crosses the bus.
    Pinned,
    /// Managed. Where XNACK is on, its first use is a page fault.
    Managed,
}

/// Returns a function of the runtime that `hip:` devices use.
///
/// # Safety
///
/// `F` is that function's type.
unsafe fn function<F: Copy>(name: &str) -> Result<F> {
    // SAFETY: this library is already loaded, and stays so.
    let library = unsafe { Library::new(hip_runtime()?.0) }?;
    // SAFETY: the caller guarantees the type.
    Ok(*unsafe { library.get(name.as_bytes()) }?)
}

/// Makes a device the thread's current one.
pub(super) fn select_device(ordinal: c_int) -> Result<()> {
    // SAFETY: this is its type, and it has no preconditions.
    let status =
        unsafe { function::<unsafe extern "C" fn(c_int) -> c_int>("hipSetDevice")?(ordinal) };
    ensure!(status == 0, "hipSetDevice fails with status {status}");
    Ok(())
}

pub(super) struct HostBuffer {
    start: *mut u8,
    len: usize,
    free: unsafe extern "C" fn(*mut u8) -> c_int,
}

impl HostBuffer {
    pub fn new(memory: HostMemory, bytes: &[u8]) -> Result<Self> {
        type Allocate = unsafe extern "C" fn(*mut *mut u8, usize, c_uint) -> c_int;
        let (allocate, flags, free) = match memory {
            HostMemory::Pinned => ("hipHostMalloc", MAPPED_AND_COHERENT, "hipHostFree"),
            HostMemory::Managed => ("hipMallocManaged", ATTACH_GLOBAL, "hipFree"),
        };
        let (mut start, len) = (std::ptr::null_mut(), bytes.len());
        // SAFETY: the functions have these types, and a successful call gives `len` bytes.
        unsafe {
            let free = function(free)?;
            let status = function::<Allocate>(allocate)?(&mut start, len, flags);
            ensure!(
                status == 0 && !start.is_null(),
                "{allocate} fails with status {status}"
            );
            start.copy_from(bytes.as_ptr(), len);
            Ok(HostBuffer { start, len, free })
        }
    }

    pub fn address(&self) -> u64 {
        self.start as u64
    }

    pub fn to_vec(&self) -> Vec<u8> {
        // SAFETY: `new` filled these bytes, and whoever launches a kernel on them waits for it.
        unsafe { std::slice::from_raw_parts(self.start, self.len) }.to_vec()
    }
}

impl Drop for HostBuffer {
    fn drop(&mut self) {
        // SAFETY: this is the function that matches the allocation.
        unsafe { (self.free)(self.start) };
    }
}
