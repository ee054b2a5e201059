//! Runs kernels on NVIDIA GPUs through the CUDA driver API.
//!
//! Each device uses its primary context, as the CUDA runtime does, so the caller's own streams and
//! pointers are valid here. Every call makes that context current, and then restores the caller's.

mod driver;

use std::ffi::{CString, c_int};
use std::ptr::null_mut;
use std::sync::Arc;
use std::time::Duration;

use driver::{
    CuCopy, CuCopySide, CuHandle, CuLaunchAttribute, CuLaunchConfig, CuLaunchWithAttributes,
    CuResult, CudaDriver,
};

use super::backend::{
    CodeModule, CopyDirection, DeviceBackend, DeviceKernel, KernelLaunch, RawEvent, RawStream,
    RowCopy, elapsed,
};
use crate::{Error, Hardware};

/// Calls a function of the driver on a GPU. With `unless`, that status gives `false` and no error.
macro_rules! cuda {
    ($gpu:expr, $function:ident($($argument:expr),*), unless $tolerated:expr) => {
        $gpu.call(stringify!($function), $tolerated, |driver| (driver.$function)($($argument),*))
    };
    ($gpu:expr, $function:ident($($argument:expr),*)) => {
        cuda!($gpu, $function($($argument),*), unless None).map(drop)
    };
}

/// The context is kept for as long as the process lives.
#[derive(Clone, Copy)]
struct CudaGpu {
    driver: &'static CudaDriver,
    context: CuHandle,
    has_pools: bool,
}

/// Opens the GPU with this device ordinal.
pub(super) fn open(ordinal: u16) -> Result<(Hardware, Box<dyn DeviceBackend>), Error> {
    let (driver, mut device, mut context) = (CudaDriver::get()?, 0, 0);
    // SAFETY: each writes at most one number.
    let found = unsafe {
        let mut get = || (driver.cuDeviceGet)(&mut device, ordinal.into());
        let started = driver.check("cuInit", (driver.cuInit)(0));
        started.and_then(|()| driver.check("cuDeviceGet", get()))
    };
    found.map_err(|error| {
        Error::NoDevice(format!(
            "there is no cuda:{ordinal} ({error}); see what `nvidia-smi` lists and CUDA_VISIBLE_DEVICES hides"
        ))
    })?;
    // SAFETY: it writes one handle.
    let status = unsafe { (driver.cuDevicePrimaryCtxRetain)(&mut context, device) };
    driver.check("cuDevicePrimaryCtxRetain", status)?;

    let gpu = CudaGpu {
        driver,
        context,
        has_pools: false,
    };
    let attribute = |attribute| {
        let mut value = 0;
        // SAFETY: it writes one int.
        unsafe { cuda!(gpu, cuDeviceGetAttribute(&mut value, attribute, device)) }.map(|()| value)
    };
    let major = attribute(driver::COMPUTE_CAPABILITY_MAJOR)?;
    let minor = attribute(driver::COMPUTE_CAPABILITY_MINOR)?;
    let unknown = |error| Error::unknown_device(format_args!("cuda:{ordinal}"), error);
    let target = crate::Target::of_device(&format!("sm_{major}{minor}")).map_err(unknown)?;
    let compute_units = attribute(driver::MULTIPROCESSOR_COUNT)?.max(1) as u32;
    let has_pools = attribute(driver::MEMORY_POOLS_SUPPORTED)? != 0;
    let gpu = CudaGpu { has_pools, ..gpu };
    Ok((Hardware::new(target, compute_units), Box::new(gpu)))
}

impl CudaGpu {
    fn call(
        self,
        name: &'static str,
        tolerated: Option<CuResult>,
        make: impl FnOnce(&CudaDriver) -> CuResult,
    ) -> Result<bool, Error> {
        let driver = self.driver;
        // SAFETY: the context lives.
        driver.check("cuCtxPushCurrent", unsafe {
            (driver.cuCtxPushCurrent_v2)(self.context)
        })?;
        let status = make(driver);
        // SAFETY: it writes one handle. It cannot fail, since a context was pushed.
        unsafe { (driver.cuCtxPopCurrent_v2)(&mut 0) };
        match Some(status) == tolerated {
            true => Ok(false),
            false => driver.check(name, status).map(|()| true),
        }
    }
}

// Freeing and destroying fail only on a lost device, which the next call reports.
impl DeviceBackend for CudaGpu {
    fn allocate(&self, bytes: u64) -> Result<u64, Error> {
        let (mut address, size) = (0, usize::try_from(bytes).unwrap_or(usize::MAX));
        // SAFETY: it writes one address.
        let fits = unsafe {
            cuda!(self, cuMemAlloc_v2(&mut address, size), unless Some(driver::OUT_OF_MEMORY))
        }?;
        fits.then_some(address).ok_or(Error::OutOfMemory { bytes })
    }

    unsafe fn free(&self, address: u64) {
        // SAFETY: the caller guarantees a valid address, and no kernel is running.
        let _ = self
            .synchronize_all()
            .and_then(|()| unsafe { cuda!(self, cuMemFree_v2(address)) });
    }

    unsafe fn write(&self, address: u64, bytes: &[u8]) -> Result<(), Error> {
        self.synchronize_all()?;
        let from = bytes.as_ptr().cast();
        // SAFETY: the caller guarantees a valid device range, and the host range is a slice.
        unsafe { cuda!(self, cuMemcpyHtoD_v2(address, from, bytes.len())) }?;
        // The copy may return once the driver has the bytes.
        self.synchronize_all()
    }

    unsafe fn read(&self, address: u64, bytes: &mut [u8]) -> Result<(), Error> {
        self.synchronize_all()?;
        let to = bytes.as_mut_ptr().cast();
        // SAFETY: as for `write`.
        unsafe { cuda!(self, cuMemcpyDtoH_v2(to, address, bytes.len())) }
    }

    fn create_stream(&self) -> Result<RawStream, Error> {
        let mut stream = 0;
        // SAFETY: it writes one handle.
        unsafe { cuda!(self, cuStreamCreate(&mut stream, 0)) }.map(|()| stream)
    }

    unsafe fn destroy_stream(&self, stream: RawStream) {
        // SAFETY: the caller guarantees a valid stream.
        let _ = unsafe { cuda!(self, cuStreamDestroy_v2(stream)) };
    }

    unsafe fn synchronize(&self, stream: RawStream) -> Result<(), Error> {
        // SAFETY: the caller guarantees a valid stream.
        unsafe { cuda!(self, cuStreamSynchronize(stream)) }
    }

    fn synchronize_all(&self) -> Result<(), Error> {
        // SAFETY: it has no preconditions.
        unsafe { cuda!(self, cuCtxSynchronize()) }
    }

    unsafe fn is_capturing(&self, stream: RawStream) -> Result<bool, Error> {
        let mut status = 0;
        // SAFETY: the caller guarantees a valid stream, and it writes one int.
        unsafe { cuda!(self, cuStreamIsCapturing(stream, &mut status)) }.map(|()| status != 0)
    }

    unsafe fn allocate_on(&self, stream: RawStream, bytes: u64) -> Result<Option<u64>, Error> {
        if !self.has_pools {
            return Ok(None);
        }
        let (mut address, size) = (0, usize::try_from(bytes).unwrap_or(usize::MAX));
        // SAFETY: the caller guarantees a valid stream, and it writes one address.
        let fits = unsafe {
            cuda!(self, cuMemAllocAsync(&mut address, size, stream), unless Some(driver::OUT_OF_MEMORY))
        }?;
        (fits.then_some(Some(address))).ok_or(Error::OutOfMemory { bytes })
    }

    unsafe fn free_on(&self, stream: RawStream, address: u64) {
        // SAFETY: the caller guarantees a valid stream and address.
        let _ = unsafe { cuda!(self, cuMemFreeAsync(address, stream)) };
    }

    unsafe fn copy(&self, stream: RawStream, copy: &RowCopy) -> Result<(), Error> {
        let side = |side: usize, on_host: CopyDirection| CuCopySide {
            origin: [0; 2],
            memory: match copy.direction == on_host {
                true => driver::HOST_MEMORY,
                false => driver::DEVICE_MEMORY,
            },
            host: copy.addresses[side] as usize,
            device: copy.addresses[side],
            array: 0,
            pitch: copy.pitches[side],
        };
        let rows = CuCopy {
            from: side(1, CopyDirection::ToDevice),
            to: side(0, CopyDirection::ToHost),
            width: copy.width,
            height: copy.height,
        };
        let [to, from] = copy.addresses;
        // SAFETY: the caller guarantees a valid stream and valid rows.
        unsafe {
            match copy.height {
                1 => cuda!(self, cuMemcpyAsync(to, from, copy.width, stream)),
                _ => cuda!(self, cuMemcpy2DAsync_v2(&rows, stream)),
            }
        }
    }

    unsafe fn clear(&self, stream: RawStream, address: u64, bytes: usize) -> Result<(), Error> {
        // SAFETY: the caller guarantees a valid stream and range.
        unsafe { cuda!(self, cuMemsetD8Async(address, 0, bytes, stream)) }
    }

    fn create_event(&self) -> Result<RawEvent, Error> {
        let mut event = 0;
        // SAFETY: it writes one handle.
        unsafe { cuda!(self, cuEventCreate(&mut event, 0)) }.map(|()| event)
    }

    unsafe fn destroy_event(&self, event: RawEvent) {
        // SAFETY: the caller guarantees a valid event.
        let _ = unsafe { cuda!(self, cuEventDestroy_v2(event)) };
    }

    unsafe fn record(&self, stream: RawStream, event: RawEvent) -> Result<(), Error> {
        // SAFETY: the caller guarantees a valid stream and event.
        unsafe { cuda!(self, cuEventRecord(event, stream)) }
    }

    unsafe fn wait_for(&self, stream: RawStream, event: RawEvent) -> Result<(), Error> {
        // SAFETY: the caller guarantees a valid stream and event.
        unsafe { cuda!(self, cuStreamWaitEvent(stream, event, 0)) }
    }

    unsafe fn synchronize_event(&self, event: RawEvent) -> Result<(), Error> {
        // SAFETY: the caller guarantees a valid event.
        unsafe { cuda!(self, cuEventSynchronize(event)) }
    }

    unsafe fn is_reached(&self, event: RawEvent) -> Result<bool, Error> {
        // SAFETY: the caller guarantees a valid event.
        unsafe { cuda!(self, cuEventQuery(event), unless Some(driver::NOT_READY)) }
    }

    unsafe fn elapsed(&self, start: RawEvent, stop: RawEvent) -> Result<Duration, Error> {
        let mut milliseconds = 0.0;
        // SAFETY: the caller guarantees valid events, and it writes one float.
        unsafe { cuda!(self, cuEventElapsedTime(&mut milliseconds, start, stop)) }?;
        Ok(elapsed(milliseconds))
    }

    fn load(&self, image: Vec<u8>) -> Result<Box<dyn CodeModule>, Error> {
        let mut module = 0;
        // SAFETY: the image's headers reach no further than it does, and it outlives the module.
        unsafe { cuda!(self, cuModuleLoadData(&mut module, image.as_ptr().cast())) }?;
        Ok(Box::new(Arc::new(Cubin {
            gpu: *self,
            module,
            _image: image,
        })))
    }
}

struct Cubin {
    gpu: CudaGpu,
    module: CuHandle,
    /// The driver may read it when a kernel is first used.
    _image: Vec<u8>,
}

impl Cubin {
    /// Returns the module's variable `<kernel>_<property>`, or 0 if there is none.
    fn property(&self, kernel: &str, property: &str) -> Result<u32, Error> {
        let name = CString::new(format!("{kernel}_{property}")).unwrap_or_default();
        let (mut address, mut size, mut bytes) = (0, 0, [0; 4]);
        // SAFETY: the module is loaded, the name is a C string, and the variable has four bytes.
        unsafe {
            let absent = Some(driver::NOT_FOUND);
            if cuda!(self.gpu, cuModuleGetGlobal_v2(&mut address, &mut size, self.module, name.as_ptr()), unless absent)?
                && size == 4
            {
                self.gpu.read(address, &mut bytes)?;
            }
        }
        Ok(u32::from_le_bytes(bytes))
    }
}

impl CodeModule for Arc<Cubin> {
    fn kernel(&self, name: &str) -> Result<Option<Box<dyn DeviceKernel>>, Error> {
        let symbol = CString::new(name).unwrap_or_default();
        let (mut handle, absent) = (0, Some(driver::NOT_FOUND));
        // SAFETY: the module is loaded, the name is a C string, and it writes one handle.
        if !unsafe {
            cuda!(self.gpu, cuModuleGetFunction(&mut handle, self.module, symbol.as_ptr()), unless absent)
        }? {
            return Ok(None);
        }
        let shared_bytes = self.property(name, "lds")?;
        let overlaps = self.property(name, "overlaps")? != 0;
        let (limit, value) = (driver::MAX_DYNAMIC_SHARED_SIZE_BYTES, shared_bytes as c_int);
        // SAFETY: the function is loaded.
        unsafe { cuda!(self.gpu, cuFuncSetAttribute(handle, limit, value)) }?;
        Ok(Some(Box::new(CudaKernel {
            code: self.clone(),
            handle,
            shared_bytes,
            early_launcher: self.gpu.driver.early_launcher().filter(|_| overlaps),
        })))
    }
}

impl Drop for Cubin {
    fn drop(&mut self) {
        // SAFETY: no kernel of the module is left, and none is running.
        let _ = self
            .gpu
            .synchronize_all()
            .and_then(|()| unsafe { cuda!(self.gpu, cuModuleUnload(self.module)) });
    }
}

struct CudaKernel {
    code: Arc<Cubin>,
    handle: CuHandle,
    shared_bytes: u32,
    /// Set if the kernel itself waits for the one before it, and so may start before that ends.
    early_launcher: Option<CuLaunchWithAttributes>,
}

impl DeviceKernel for CudaKernel {
    unsafe fn launch(&self, stream: RawStream, launch: &KernelLaunch<'_>) -> Result<(), Error> {
        let ([x, y, z], [width, height, depth]) = (launch.groups(), launch.block);
        let arguments = launch.arguments;
        let length = arguments.len();
        let mut buffer = [
            driver::LAUNCH_PARAM_BUFFER_POINTER,
            arguments.as_ptr() as usize,
            driver::LAUNCH_PARAM_BUFFER_SIZE,
            &raw const length as usize,
            driver::LAUNCH_PARAM_END,
        ];
        let (function, shared) = (self.handle, self.shared_bytes);
        let (null, extra) = (null_mut(), buffer.as_mut_ptr());
        if let Some(launcher) = self.early_launcher {
            let (id, value) = (driver::MAY_START_EARLY, [1, 0, 0, 0, 0, 0, 0, 0]);
            let attribute = CuLaunchAttribute { id, value };
            let config = CuLaunchConfig {
                grid: [x, y, z],
                block: launch.block,
                shared_bytes: shared,
                stream,
                attributes: &attribute,
                attribute_count: 1,
            };
            // SAFETY: as for the launch below.
            let make = |_: &CudaDriver| unsafe { launcher(&config, function, null, extra) };
            return self.code.gpu.call("cuLaunchKernelEx", None, make).map(drop);
        }
        // SAFETY: the function is loaded, and the caller guarantees a valid stream and arguments,
        // which the driver copies before it returns.
        unsafe {
            cuda!(
                self.code.gpu,
                cuLaunchKernel(
                    function, x, y, z, width, height, depth, shared, stream, null, extra
                )
            )
        }
    }
}
