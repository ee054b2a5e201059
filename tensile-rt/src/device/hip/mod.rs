//! Runs kernels on AMD GPUs through the HIP runtime, which is loaded when the first GPU is opened.
//!
//! HIP keeps a current device for each thread. Every call here makes its own device current and
//! then restores the caller's, so any thread may use any device.

pub mod ffi;
mod runtime;
mod search;

use std::ffi::{CStr, CString, c_int, c_void};
use std::path::Path;
use std::ptr::null_mut;
use std::sync::Arc;
use std::time::Duration;

use runtime::HipRuntime;

use super::backend::{
    CodeModule, CopyDirection, DeviceBackend, DeviceKernel, KernelLaunch, RawEvent, RawStream,
    RowCopy, elapsed,
};
use crate::{Error, Hardware};

/// Calls a HIP function on a GPU, and names the function in an error.
macro_rules! hip {
    ($gpu:expr, $function:ident($($argument:expr),*)) => {{
        let HipGpu { runtime, ordinal } = $gpu;
        runtime.on(ordinal, || {
            runtime.check(stringify!($function), (runtime.functions.$function)($($argument),*))
        })
    }};
}

#[derive(Clone, Copy)]
struct HipGpu {
    runtime: &'static HipRuntime,
    ordinal: c_int,
}

/// Returns the file of the HIP runtime that `hip:` devices use, and its major and minor version.
pub fn hip_runtime() -> Result<(&'static Path, [c_int; 2]), Error> {
    let (runtime, mut version) = (HipRuntime::get()?, 0);
    // SAFETY: it writes one int.
    let status = unsafe { (runtime.functions.hipRuntimeGetVersion)(&mut version) };
    runtime.check("hipRuntimeGetVersion", status)?;
    Ok((
        &runtime.path,
        [version / 10_000_000, version / 100_000 % 100],
    ))
}

/// Opens the GPU with this device ordinal.
pub(super) fn open(ordinal: u32) -> Result<(Hardware, Box<dyn DeviceBackend>), Error> {
    let runtime = HipRuntime::get()?;
    let mut count = 0;
    // SAFETY: it writes one int.
    let status = unsafe { (runtime.functions.hipGetDeviceCount)(&mut count) };
    let counted = runtime.check("hipGetDeviceCount", status);
    if counted.is_err() || count <= 0 {
        let cause = counted.err().map(|error| format!(" ({error})"));
        return Err(Error::NoDevice(format!(
            "{} finds no AMD GPU{}; check that the amdgpu driver is loaded, that you may open \
             /dev/kfd, and that HIP_VISIBLE_DEVICES hides nothing",
            runtime.path.display(),
            cause.unwrap_or_default()
        )));
    }
    let last = count - 1;
    let known = c_int::try_from(ordinal).ok().filter(|&x| x <= last);
    let missing = || format!("there is no hip:{ordinal}; the last GPU is hip:{last}");
    let ordinal = known.ok_or_else(|| Error::NoDevice(missing()))?;
    let gpu = HipGpu { runtime, ordinal };
    Ok((gpu.hardware()?, Box::new(gpu)))
}

impl HipGpu {
    /// Reads the same attributes as upstream Tensile, so that the same tables apply.
    fn hardware(self) -> Result<Hardware, Error> {
        let unknown = |error| Error::unknown_device(format_args!("hip:{}", self.ordinal), error);
        let target = crate::Target::of_device(&self.target_name()?).map_err(unknown)?;
        // The first attribute was added after HIP 5.0.
        let compute_units = self
            .attribute(ffi::hipDeviceAttributePhysicalMultiProcessorCount)
            .or_else(|_| self.attribute(ffi::hipDeviceAttributeMultiprocessorCount))?;
        let mut hardware = Hardware::new(target, compute_units.max(1) as u32);
        hardware.apu = self.attribute(ffi::hipDeviceAttributeDirectManagedMemAccessFromHost)? != 0;
        Ok(hardware)
    }

    fn target_name(self) -> Result<String, Error> {
        /// Aligned for any field, and with room for a release that adds some.
        #[repr(align(16))]
        struct PropertyBytes([u8; 4096]);

        let mut bytes = PropertyBytes([0; 4096]);
        // SAFETY: there is more room than `hipDeviceProp_t` takes.
        let status =
            unsafe { (self.runtime.get_properties)((&raw mut bytes).cast(), self.ordinal) };
        let layout = self.runtime.properties;
        self.runtime.check(layout.function, status)?;
        let name = &bytes.0[..layout.size][layout.target..][..ffi::TARGET_SIZE];
        let name = CStr::from_bytes_until_nul(name).unwrap_or_default();
        Ok(name.to_string_lossy().into_owned())
    }

    fn attribute(self, attribute: c_int) -> Result<c_int, Error> {
        let (mut value, id) = (0, self.ordinal);
        // SAFETY: it writes one int.
        unsafe { hip!(self, hipDeviceGetAttribute(&mut value, attribute, id)) }?;
        Ok(value)
    }

    /// Makes a call, and returns whether it succeeded. The status `tolerated` gives `Ok(false)`.
    fn attempt(
        self,
        call: &'static str,
        tolerated: c_int,
        make: impl FnOnce() -> c_int,
    ) -> Result<bool, Error> {
        self.runtime.on(self.ordinal, || {
            let status = make();
            match self.runtime.check(call, status) {
                Err(_) if status == tolerated => Ok(false),
                other => other.map(|()| true),
            }
        })
    }

    /// `allocate` takes the place for the address, and the size.
    fn allocate_by(
        self,
        call: &'static str,
        bytes: u64,
        allocate: impl FnOnce(&mut *mut c_void, usize) -> c_int,
    ) -> Result<u64, Error> {
        let size = usize::try_from(bytes).map_err(|_| Error::OutOfMemory { bytes })?;
        let mut address = null_mut();
        match self.attempt(call, ffi::hipErrorOutOfMemory, || {
            allocate(&mut address, size)
        })? {
            true => Ok(address as u64),
            false => Err(Error::OutOfMemory { bytes }),
        }
    }
}

impl DeviceBackend for HipGpu {
    fn allocate(&self, bytes: u64) -> Result<u64, Error> {
        let allocate = self.runtime.functions.hipMalloc;
        // SAFETY: it writes one pointer.
        self.allocate_by("hipMalloc", bytes, |address, size| unsafe {
            allocate(address, size)
        })
    }

    unsafe fn free(&self, address: u64) {
        // SAFETY: the caller guarantees a valid address, and `hipFree` waits for the device.
        // It fails on a device that is lost, or while a stream is captured; the next call to the
        // device, or the end of the capture, then reports that.
        let _ = unsafe { hip!(*self, hipFree(address as *mut c_void)) };
    }

    unsafe fn write(&self, address: u64, bytes: &[u8]) -> Result<(), Error> {
        // `hipMemcpy` alone would not wait for a caller's non-blocking stream.
        self.synchronize_all()?;
        let (to, from, len) = (address as *mut c_void, bytes.as_ptr().cast(), bytes.len());
        // SAFETY: the caller guarantees a valid device range, and the host range is a slice.
        unsafe { hip!(*self, hipMemcpy(to, from, len, ffi::hipMemcpyHostToDevice)) }
    }

    unsafe fn read(&self, address: u64, bytes: &mut [u8]) -> Result<(), Error> {
        self.synchronize_all()?;
        let (to, len) = (bytes.as_mut_ptr().cast(), bytes.len());
        let from = address as *const c_void;
        // SAFETY: the caller guarantees a valid device range, and the host range is a slice.
        unsafe { hip!(*self, hipMemcpy(to, from, len, ffi::hipMemcpyDeviceToHost)) }
    }

    fn create_stream(&self) -> Result<RawStream, Error> {
        let mut stream = null_mut();
        // SAFETY: it writes one handle.
        unsafe { hip!(*self, hipStreamCreate(&mut stream)) }?;
        Ok(stream as RawStream)
    }

    unsafe fn destroy_stream(&self, stream: RawStream) {
        // SAFETY: the caller guarantees a valid stream. As in `free`, a later call reports errors.
        let _ = unsafe { hip!(*self, hipStreamDestroy(stream as ffi::hipStream_t)) };
    }

    unsafe fn synchronize(&self, stream: RawStream) -> Result<(), Error> {
        // SAFETY: the caller guarantees a valid stream.
        unsafe { hip!(*self, hipStreamSynchronize(stream as ffi::hipStream_t)) }
    }

    fn synchronize_all(&self) -> Result<(), Error> {
        // SAFETY: it has no preconditions.
        unsafe { hip!(*self, hipDeviceSynchronize()) }
    }

    unsafe fn is_capturing(&self, stream: RawStream) -> Result<bool, Error> {
        let mut status = ffi::hipStreamCaptureStatusNone;
        // SAFETY: the caller guarantees a valid stream, and it writes one int.
        unsafe { hip!(*self, hipStreamIsCapturing(stream as _, &mut status)) }?;
        Ok(status != ffi::hipStreamCaptureStatusNone)
    }

    unsafe fn allocate_on(&self, stream: RawStream, bytes: u64) -> Result<Option<u64>, Error> {
        let pools = self.attribute(ffi::hipDeviceAttributeMemoryPoolsSupported);
        let (Some(allocate), Ok(1..)) = (self.runtime.functions.hipMallocAsync, pools) else {
            return Ok(None);
        };
        // SAFETY: the caller guarantees a valid stream, and it writes one pointer.
        let allocate = |address: &mut _, size| unsafe { allocate(address, size, stream as _) };
        self.allocate_by("hipMallocAsync", bytes, allocate)
            .map(Some)
    }

    unsafe fn free_on(&self, stream: RawStream, address: u64) {
        if let Some(free) = self.runtime.functions.hipFreeAsync {
            // SAFETY: the caller guarantees a valid stream and address.
            let free = || unsafe { free(address as _, stream as _) };
            // As in `free`, a later call reports any failure.
            let _ = (self.runtime).on(self.ordinal, || self.runtime.check("hipFreeAsync", free()));
        }
    }

    unsafe fn copy(&self, stream: RawStream, copy: &RowCopy) -> Result<(), Error> {
        let kind = match copy.direction {
            CopyDirection::ToDevice => ffi::hipMemcpyHostToDevice,
            CopyDirection::ToHost => ffi::hipMemcpyDeviceToHost,
            CopyDirection::WithinDevice => ffi::hipMemcpyDeviceToDevice,
        };
        let ([to, from], stream) = (copy.addresses.map(|x| x as *mut c_void), stream as _);
        let ([to_pitch, from_pitch], width) = (copy.pitches, copy.width);
        // SAFETY: the caller guarantees a valid stream and valid rows.
        unsafe {
            match copy.height {
                1 => hip!(*self, hipMemcpyAsync(to, from, width, kind, stream)),
                rows => hip!(
                    *self,
                    hipMemcpy2DAsync(to, to_pitch, from, from_pitch, width, rows, kind, stream)
                ),
            }
        }
    }

    unsafe fn clear(&self, stream: RawStream, address: u64, bytes: usize) -> Result<(), Error> {
        // SAFETY: the caller guarantees a valid stream and range.
        unsafe { hip!(*self, hipMemsetAsync(address as _, 0, bytes, stream as _)) }
    }

    fn create_event(&self) -> Result<RawEvent, Error> {
        let mut event = null_mut();
        // SAFETY: it writes one handle.
        unsafe { hip!(*self, hipEventCreate(&mut event)) }?;
        Ok(event as RawEvent)
    }

    unsafe fn destroy_event(&self, event: RawEvent) {
        // SAFETY: the caller guarantees a valid event. As in `free`, a later call reports errors.
        let _ = unsafe { hip!(*self, hipEventDestroy(event as _)) };
    }

    unsafe fn record(&self, stream: RawStream, event: RawEvent) -> Result<(), Error> {
        // SAFETY: the caller guarantees a valid stream and event.
        unsafe { hip!(*self, hipEventRecord(event as _, stream as _)) }
    }

    unsafe fn wait_for(&self, stream: RawStream, event: RawEvent) -> Result<(), Error> {
        // SAFETY: the caller guarantees a valid stream and event.
        unsafe { hip!(*self, hipStreamWaitEvent(stream as _, event as _, 0)) }
    }

    unsafe fn synchronize_event(&self, event: RawEvent) -> Result<(), Error> {
        // SAFETY: the caller guarantees a valid event.
        unsafe { hip!(*self, hipEventSynchronize(event as _)) }
    }

    unsafe fn is_reached(&self, event: RawEvent) -> Result<bool, Error> {
        // SAFETY: the caller guarantees a valid event.
        let query = || unsafe { (self.runtime.functions.hipEventQuery)(event as _) };
        self.attempt("hipEventQuery", ffi::hipErrorNotReady, query)
    }

    unsafe fn elapsed(&self, start: RawEvent, stop: RawEvent) -> Result<Duration, Error> {
        let (mut time, start, stop) = (0.0, start as _, stop as _);
        // SAFETY: the caller guarantees valid events, and it writes one float.
        unsafe { hip!(*self, hipEventElapsedTime(&mut time, start, stop)) }?;
        Ok(elapsed(time))
    }

    fn load(&self, image: Vec<u8>) -> Result<Box<dyn CodeModule>, Error> {
        let mut aligned = vec![0u64; image.len().div_ceil(8)];
        let start = aligned.as_mut_ptr().cast::<u8>();
        let mut module = null_mut();
        // SAFETY: the words have room for the bytes, whose headers reach no further than they do.
        unsafe {
            start.copy_from_nonoverlapping(image.as_ptr(), image.len());
            hip!(*self, hipModuleLoadData(&mut module, start.cast()))?;
        }
        Ok(Box::new(Arc::new(HipModule {
            gpu: *self,
            module: module as usize,
            image: aligned,
        })))
    }
}

/// A loaded code object.
struct HipModule {
    gpu: HipGpu,
    module: usize,
    /// The image, which HIP keeps reading while the module is loaded.
    image: Vec<u64>,
}

impl CodeModule for Arc<HipModule> {
    fn kernel(&self, name: &str) -> Result<Option<Box<dyn DeviceKernel>>, Error> {
        let Ok(name) = CString::new(name) else {
            return Ok(None);
        };
        let (gpu, module, mut function) = (self.gpu, self.module as ffi::hipModule_t, null_mut());
        let find = gpu.runtime.functions.hipModuleGetFunction;
        // SAFETY: the module is loaded, the name is a C string, and it writes one handle.
        let find = || unsafe { find(&mut function, module, name.as_ptr()) };
        if !gpu.attempt("hipModuleGetFunction", ffi::hipErrorNotFound, find)? {
            return Ok(None);
        }
        let (code, handle) = (self.clone(), function as usize);
        Ok(Some(Box::new(HipKernel { code, handle })))
    }
}

impl Drop for HipModule {
    fn drop(&mut self) {
        // Waiting fails during a stream capture. The code may then be running, so it is leaked.
        if self.gpu.synchronize_all().is_err() {
            return std::mem::forget(std::mem::take(&mut self.image));
        }
        // SAFETY: no kernel of the module is left, and none is running.
        // As in `free`, a later call reports any failure.
        let _ = unsafe { hip!(self.gpu, hipModuleUnload(self.module as ffi::hipModule_t)) };
    }
}

struct HipKernel {
    code: Arc<HipModule>,
    handle: usize,
}

impl DeviceKernel for HipKernel {
    unsafe fn launch(&self, stream: RawStream, launch: &KernelLaunch<'_>) -> Result<(), Error> {
        let [x, y, z] = launch.groups();
        let [width, height, depth] = launch.block;
        let mut size = launch.arguments.len();
        let mut extra = [
            ffi::HIP_LAUNCH_PARAM_BUFFER_POINTER as *mut c_void,
            launch.arguments.as_ptr().cast_mut().cast(),
            ffi::HIP_LAUNCH_PARAM_BUFFER_SIZE as *mut c_void,
            (&raw mut size).cast(),
            ffi::HIP_LAUNCH_PARAM_END as *mut c_void,
        ];
        let (function, gpu) = (self.handle as ffi::hipFunction_t, self.code.gpu);
        let (stream, null, extra) = (stream as ffi::hipStream_t, null_mut(), extra.as_mut_ptr());
        // SAFETY: the function is loaded, and the caller guarantees a valid stream and arguments,
        // which HIP copies before it returns.
        unsafe {
            hip!(
                gpu,
                hipModuleLaunchKernel(
                    function, x, y, z, width, height, depth, 0, stream, null, extra
                )
            )
        }
    }
}
