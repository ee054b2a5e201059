//! The simulator as a device. Launches are synchronous, so streams and events have no effect.

use std::slice::{from_raw_parts, from_raw_parts_mut};
use std::sync::{Arc, PoisonError, RwLock};
use std::time::Duration;

use tensile_sim::{self as sim, Fault, Options, Stats};

use super::backend::{
    CodeModule, CopyDirection, DeviceBackend, DeviceKernel, KernelLaunch, RawEvent, RawStream,
    RowCopy,
};
use crate::{Error, Hardware};

/// A function that is called instead of a plain launch.
type LaunchHook = dyn Fn(&sim::Device, &sim::LoadedKernel, &sim::Launch<'_>) -> Result<Stats, Fault>
    + Send
    + Sync;

/// The backend of a `sim:` device.
#[derive(Clone)]
pub struct Simulator {
    device: sim::Device,
    hook: Arc<RwLock<Option<Arc<LaunchHook>>>>,
}

impl Simulator {
    /// Returns the simulated GPU, with its memory.
    pub fn device(&self) -> &sim::Device {
        &self.device
    }

    /// Runs every later launch with these options.
    pub fn set_options(&self, options: Options) {
        self.intercept(move |device, kernel, launch| device.launch(kernel, launch, &options));
    }

    /// Hands every later launch to `hook`, which may choose its options and count what ran.
    pub fn intercept(
        &self,
        hook: impl Fn(&sim::Device, &sim::LoadedKernel, &sim::Launch<'_>) -> Result<Stats, Fault>
        + Send
        + Sync
        + 'static,
    ) {
        *self.hook.write().unwrap_or_else(PoisonError::into_inner) = Some(Arc::new(hook));
    }
}

pub(super) fn open(hardware: Hardware) -> (Hardware, Box<dyn DeviceBackend>) {
    let simulator = Simulator {
        device: sim::Device::new(hardware.target, hardware.compute_units),
        hook: Arc::default(),
    };
    (hardware, Box::new(simulator))
}

fn failed(call: &'static str, error: impl ToString) -> Error {
    let (status, message) = (None, error.to_string());
    Error::Device {
        call,
        status,
        message,
    }
}

impl DeviceBackend for Simulator {
    fn allocate(&self, bytes: u64) -> Result<u64, Error> {
        let address = self.device.memory().allocate(bytes);
        address.map_err(|_| Error::OutOfMemory { bytes })
    }

    unsafe fn free(&self, address: u64) {
        // It fails only if the caller has freed it through `Simulator::device`.
        let _ = self.device.memory().free(address);
    }

    unsafe fn write(&self, address: u64, bytes: &[u8]) -> Result<(), Error> {
        let written = self.device.memory().write(address, bytes);
        written.map_err(|error| failed("writing", error))
    }

    unsafe fn read(&self, address: u64, bytes: &mut [u8]) -> Result<(), Error> {
        let read = self.device.memory().read(address, bytes);
        read.map_err(|error| failed("reading", error))
    }

    fn create_stream(&self) -> Result<RawStream, Error> {
        Ok(0)
    }

    unsafe fn destroy_stream(&self, _: RawStream) {}

    unsafe fn synchronize(&self, _: RawStream) -> Result<(), Error> {
        Ok(())
    }

    fn synchronize_all(&self) -> Result<(), Error> {
        Ok(())
    }

    unsafe fn is_capturing(&self, _: RawStream) -> Result<bool, Error> {
        Ok(false)
    }

    unsafe fn allocate_on(&self, _: RawStream, bytes: u64) -> Result<Option<u64>, Error> {
        self.allocate(bytes).map(Some)
    }

    unsafe fn free_on(&self, _: RawStream, address: u64) {
        // SAFETY: the caller guarantees a valid address.
        unsafe { self.free(address) }
    }

    unsafe fn copy(&self, _: RawStream, copy: &RowCopy) -> Result<(), Error> {
        let (memory, width) = (self.device.memory(), copy.width);
        for row in 0..copy.height {
            let [to, from] = [0, 1].map(|x| copy.addresses[x] + (row * copy.pitches[x]) as u64);
            let copied = match copy.direction {
                CopyDirection::WithinDevice => memory.copy(to, from, width as u64),
                CopyDirection::ToDevice => {
                    // SAFETY: the caller guarantees that the host's rows are valid.
                    memory.write(to, unsafe { from_raw_parts(from as _, width) })
                }
                CopyDirection::ToHost => {
                    // SAFETY: as above.
                    memory.read(from, unsafe { from_raw_parts_mut(to as _, width) })
                }
            };
            copied.map_err(|error| failed("copying", error))?;
        }
        Ok(())
    }

    unsafe fn clear(&self, _: RawStream, address: u64, bytes: usize) -> Result<(), Error> {
        let cleared = self.device.memory().fill(address, bytes as u64, 0);
        cleared.map_err(|error| failed("clearing", error))
    }

    fn create_event(&self) -> Result<RawEvent, Error> {
        Ok(0)
    }

    unsafe fn destroy_event(&self, _: RawEvent) {}

    unsafe fn record(&self, _: RawStream, _: RawEvent) -> Result<(), Error> {
        Ok(())
    }

    unsafe fn wait_for(&self, _: RawStream, _: RawEvent) -> Result<(), Error> {
        Ok(())
    }

    unsafe fn synchronize_event(&self, _: RawEvent) -> Result<(), Error> {
        Ok(())
    }

    unsafe fn is_reached(&self, _: RawEvent) -> Result<bool, Error> {
        Ok(true)
    }

    unsafe fn elapsed(&self, _: RawEvent, _: RawEvent) -> Result<Duration, Error> {
        let reason = "the simulator has no clock; use its timing model";
        Err(failed("timing", reason))
    }

    fn load(&self, image: Vec<u8>) -> Result<Box<dyn CodeModule>, Error> {
        let module = self.device.load(&image);
        let module = module.map_err(|error| failed("loading", error))?;
        Ok(Box::new((self.clone(), module)))
    }
}

impl CodeModule for (Simulator, sim::Module) {
    fn kernel(&self, name: &str) -> Result<Option<Box<dyn DeviceKernel>>, Error> {
        let (simulator, module) = self;
        if !module.kernel_names().any(|known| known == name) {
            return Ok(None);
        }
        let kernel = module.kernel(name);
        let kernel = kernel.map_err(|error| failed("loading", error))?;
        Ok(Some(Box::new((simulator.clone(), kernel))))
    }
}

impl DeviceKernel for (Simulator, sim::LoadedKernel) {
    unsafe fn launch(&self, _: RawStream, launch: &KernelLaunch<'_>) -> Result<(), Error> {
        let (Simulator { device, hook }, kernel) = self;
        let hook = hook.read().unwrap_or_else(PoisonError::into_inner).clone();
        let launch = sim::Launch::new(launch.grid, launch.block, launch.arguments);
        let outcome = match hook {
            Some(hook) => hook(device, kernel, &launch),
            None => device.launch(kernel, &launch, &Options::default()),
        };
        outcome.map(drop).map_err(|x| Error::Fault(x.into()))
    }

    fn simulated(&self) -> Option<(&sim::Device, &sim::LoadedKernel)> {
        Some((&self.0.device, &self.1))
    }
}
