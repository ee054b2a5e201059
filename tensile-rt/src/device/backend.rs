//! The interface to HIP, the amdgpu driver, CUDA and the simulator. Bounds are checked above this layer.

use std::any::Any;
use std::ffi::{CStr, c_char, c_int};
use std::time::Duration;

use crate::Error;

/// A runtime's stream handle. 0 is the default stream.
pub(crate) type RawStream = usize;

/// A runtime's event handle.
pub(crate) type RawEvent = usize;

/// Where the two sides of a copy lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum CopyDirection {
    ToDevice,
    ToHost,
    WithinDevice,
}

/// A copy of `height` rows of `width` bytes. Arrays are for the target and the source.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RowCopy {
    pub direction: CopyDirection,
    pub addresses: [u64; 2],
    /// The bytes from one row to the next: at least `width` and, with several rows, below 2^31.
    pub pitches: [usize; 2],
    pub width: usize,
    pub height: usize,
}

/// One launch of a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KernelLaunch<'a> {
    /// The kernel's symbol.
    pub kernel: &'a str,
    /// The grid, in work-items.
    pub grid: [u32; 3],
    /// Work-items in a work-group.
    pub block: [u32; 3],
    /// The kernel's arguments.
    pub arguments: &'a [u8],
}

impl KernelLaunch<'_> {
    /// Returns the grid in work-groups.
    pub fn groups(&self) -> [u32; 3] {
        [0, 1, 2].map(|axis| self.grid[axis].div_ceil(self.block[axis]))
    }
}

/// One device. Any thread may call it.
pub(crate) trait DeviceBackend: Any + Send + Sync {
    /// Allocates `bytes`, which is not 0, and returns the address.
    fn allocate(&self, bytes: u64) -> Result<u64, Error>;

    /// Frees an allocation, once the kernels that were launched have ended.
    ///
    /// # Safety
    /// `address` came from `allocate`, and is not used again.
    unsafe fn free(&self, address: u64);

    /// Copies to the device, after the work of its streams, and waits.
    ///
    /// # Safety
    /// The range lies in an allocation of this device.
    unsafe fn write(&self, address: u64, bytes: &[u8]) -> Result<(), Error>;

    /// Copies from the device, after the work of its streams, and waits.
    ///
    /// # Safety
    /// As for `write`.
    unsafe fn read(&self, address: u64, bytes: &mut [u8]) -> Result<(), Error>;

    /// Creates a stream. `read` and `write` wait for its work.
    fn create_stream(&self) -> Result<RawStream, Error>;

    /// # Safety
    /// `stream` came from `create_stream`, and is not used again.
    unsafe fn destroy_stream(&self, stream: RawStream);

    /// Waits for the work of a stream.
    ///
    /// # Safety
    /// `stream` is a live stream of this device.
    unsafe fn synchronize(&self, stream: RawStream) -> Result<(), Error>;

    /// Waits for the work of every stream.
    fn synchronize_all(&self) -> Result<(), Error>;

    /// Whether a stream's work is being captured into a graph.
    ///
    /// # Safety
    /// As for `synchronize`. So is it for every `stream` below.
    unsafe fn is_capturing(&self, stream: RawStream) -> Result<bool, Error>;

    /// As `allocate`, in a stream's order. Returns `None` if the device has no memory pools.
    unsafe fn allocate_on(&self, stream: RawStream, bytes: u64) -> Result<Option<u64>, Error>;

    /// Frees an allocation after the stream's work so far, without waiting.
    ///
    /// # Safety
    /// `address` came from `allocate_on`, and no later work or other stream uses it.
    unsafe fn free_on(&self, stream: RawStream, address: u64);

    /// Enqueues a copy.
    ///
    /// # Safety
    /// The rows of both sides stay valid until the copy has ended.
    unsafe fn copy(&self, stream: RawStream, copy: &RowCopy) -> Result<(), Error>;

    /// Enqueues the clearing of a range.
    ///
    /// # Safety
    /// The range lies in an allocation of this device.
    unsafe fn clear(&self, stream: RawStream, address: u64, bytes: usize) -> Result<(), Error>;

    fn create_event(&self) -> Result<RawEvent, Error>;

    /// # Safety
    /// `event` came from `create_event`, and is not used again.
    unsafe fn destroy_event(&self, event: RawEvent);

    /// Makes an event stand for the stream's work so far.
    ///
    /// # Safety
    /// `event` is a live event of this device. So is every event below.
    unsafe fn record(&self, stream: RawStream, event: RawEvent) -> Result<(), Error>;

    /// Makes the stream's later work wait for an event.
    unsafe fn wait_for(&self, stream: RawStream, event: RawEvent) -> Result<(), Error>;

    unsafe fn synchronize_event(&self, event: RawEvent) -> Result<(), Error>;

    unsafe fn is_reached(&self, event: RawEvent) -> Result<bool, Error>;

    /// Returns the time between two events that the device has reached.
    unsafe fn elapsed(&self, start: RawEvent, stop: RawEvent) -> Result<Duration, Error>;

    /// Loads a code object or an offload bundle whose headers lie within `image`.
    fn load(&self, image: Vec<u8>) -> Result<Box<dyn CodeModule>, Error>;
}

/// A loaded code object.
pub(crate) trait CodeModule: Send + Sync {
    /// Returns the kernel of this name, if any. The kernel keeps the code loaded.
    fn kernel(&self, name: &str) -> Result<Option<Box<dyn DeviceKernel>>, Error>;
}

/// A kernel of a loaded code object.
pub(crate) trait DeviceKernel: Send + Sync {
    /// Enqueues the kernel on a stream.
    ///
    /// # Safety
    /// `stream` is a live stream of the device, and the arguments are valid for the kernel.
    unsafe fn launch(&self, stream: RawStream, launch: &KernelLaunch<'_>) -> Result<(), Error>;

    /// Returns the simulator's device and kernel, if it was loaded on a `sim:` device.
    #[cfg(feature = "sim")]
    fn simulated(&self) -> Option<(&tensile_sim::Device, &tensile_sim::LoadedKernel)> {
        None
    }
}

/// Builds the error for a runtime call that failed with this status.
///
/// # Safety
/// `name`, the status's name, is null or a C string.
pub(super) unsafe fn runtime_error(
    call: &'static str,
    status: c_int,
    name: *const c_char,
) -> Error {
    let message = match name.is_null() {
        true => format!("status {status}"),
        // SAFETY: it is not null, and the caller guarantees a valid C string.
        false => unsafe { CStr::from_ptr(name) }.to_string_lossy().into(),
    };
    let status = Some(status);
    Error::Device {
        call,
        status,
        message,
    }
}

/// Converts the time that a runtime reports between two events.
pub(super) fn elapsed(milliseconds: f32) -> Duration {
    Duration::try_from_secs_f64(f64::from(milliseconds) / 1e3).unwrap_or_default()
}
