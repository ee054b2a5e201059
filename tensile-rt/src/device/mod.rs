//! Opens devices, and manages their memory, streams and events.

mod backend;
#[cfg(feature = "cuda")]
mod cuda;
mod event;
pub(crate) mod hip;
#[cfg(all(feature = "kfd", target_os = "linux", target_arch = "x86_64"))]
mod kfd;
mod loaded;
mod memory;
#[cfg(feature = "sim")]
pub(crate) mod sim;
mod stream;
mod stream_memory;

use std::fmt;
use std::sync::Arc;

pub use backend::KernelLaunch;
pub(crate) use backend::{CopyDirection, RowCopy};
use backend::{DeviceBackend, DeviceKernel};
pub use event::Event;
use loaded::LoadedCode;
pub(crate) use memory::range_ends;
pub use memory::{Batch, Buffer, Slice};
pub use stream::Stream;
pub(crate) use stream_memory::StreamMemory;

use crate::solution::KernelRef;
use crate::store::names::IndexLocation;
use crate::{Error, Hardware};

/// A GPU, or the simulator.
///
/// Clones refer to the same device and compare equal. Opening a name again gives a distinct device,
/// which does not accept this one's buffers or streams.
#[derive(Clone)]
pub struct Device(Arc<DeviceState>);

struct DeviceState {
    name: String,
    hardware: Hardware,
    // Declared before the backend, so that code is unloaded while that is still open.
    loaded: LoadedCode,
    backend: Box<dyn DeviceBackend>,
}

impl Device {
    /// Opens `hip:0`, `kfd:0`, `cuda:0`, `sim:gfx90a` or `sim:gfx90a,cus=104`. A [`Hardware`] follows
    /// `sim:`.
    ///
    /// Without a GPU, `hip:0` gives [`Error::NoRuntime`] or [`Error::NoDevice`], never the simulator.
    pub fn open(name: &str) -> Result<Self, Error> {
        let unknown = |reason: &str| Error::unknown_device(name, reason);
        let (hardware, backend) = match name.split_once(':') {
            // A runtime would bring a second C library into the process.
            Some(("hip" | "cuda", _)) if cfg!(all(unix, target_feature = "crt-static")) => {
                return Err(Error::NoRuntime(
                    "a fully static program cannot load a GPU's runtime, which is a shared \
                     library; open kfd:0, or build it with `-C target-feature=-crt-static`"
                        .into(),
                ));
            }
            Some(("hip", ordinal)) => {
                let hint = "`hip:` takes a GPU's number, as in hip:0";
                hip::open(ordinal.parse().map_err(|_| unknown(hint))?)?
            }
            #[cfg(all(feature = "kfd", target_os = "linux", target_arch = "x86_64"))]
            Some(("kfd", ordinal)) => {
                let hint = "`kfd:` takes a GPU's number, as in kfd:0";
                let gpu = kfd::open(ordinal.parse().map_err(|_| unknown(hint))?)?;
                (gpu.hardware, Box::new(gpu) as _)
            }
            #[cfg(not(all(feature = "kfd", target_os = "linux", target_arch = "x86_64")))]
            Some(("kfd", _)) => {
                return Err(unknown(
                    "it needs Linux on x86-64, and the `kfd` feature of tensile-rt",
                ));
            }
            #[cfg(feature = "cuda")]
            Some(("cuda", ordinal)) => {
                let hint = "`cuda:` takes a GPU's number, as in cuda:0";
                cuda::open(ordinal.parse().map_err(|_| unknown(hint))?)?
            }
            #[cfg(not(feature = "cuda"))]
            Some(("cuda", _)) => return Err(unknown("enable the `cuda` feature of tensile-rt")),
            #[cfg(feature = "sim")]
            Some(("sim", hardware)) => match hardware.parse::<Hardware>()? {
                hardware if hardware.target.processor.is_cuda() => {
                    return Err(unknown("only AMD's GPUs are simulated; write cuda:0"));
                }
                hardware => sim::open(hardware),
            },
            #[cfg(not(feature = "sim"))]
            Some(("sim", _)) => return Err(unknown("enable the `sim` feature of tensile-rt")),
            _ => return Err(unknown("write hip:0, sim:gfx90a or sim:gfx90a,cus=104")),
        };
        Ok(Device(Arc::new(DeviceState {
            name: name.to_owned(),
            hardware,
            loaded: LoadedCode::default(),
            backend,
        })))
    }

    /// Returns the model of GPU.
    pub fn hardware(&self) -> &Hardware {
        &self.0.hardware
    }

    /// Returns the simulator's controls, if this is a `sim:` device.
    #[cfg(feature = "sim")]
    #[doc(hidden)]
    pub fn simulator(&self) -> Option<&sim::Simulator> {
        (self.backend() as &dyn std::any::Any).downcast_ref()
    }

    /// Returns a kernel of the index file `location`, and loads it on first use.
    pub(crate) fn kernel(
        &self,
        location: &IndexLocation,
        kernel: &KernelRef,
    ) -> Result<Arc<dyn DeviceKernel>, Error> {
        (self.0.loaded).kernel(self.backend(), self.hardware().target, location, kernel)
    }

    pub(crate) fn backend(&self) -> &dyn DeviceBackend {
        &*self.0.backend
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Device {}

impl fmt::Display for Device {
    /// Prints the name that the device was opened with.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0.name)
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self} ({})", self.hardware())
    }
}
