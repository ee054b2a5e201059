//! The driver's events, through which a GPU wakes a thread or reports a fault.

use std::sync::OnceLock;

use super::memory::{AddressSpace, GpuBuffer, MemoryPlace, refused};
use super::raw::request::{AwaitedEvent, KfdFile, pair};
use crate::Error;

/// The driver has 4,096 slots of eight bytes, through which GPUs raise events.
const PAGE_BYTES: u64 = 8 * 4096;
const HARDWARE_EXCEPTION: u32 = 3;
const MEMORY_FAULT: u32 = 8;

/// The process's events. The driver tells them of a fault on any of its GPUs, and they stay set.
pub struct ProcessEvents {
    kfd: &'static KfdFile,
    pub page: GpuBuffer,
    exceptions: [u32; 2],
    failure: OnceLock<String>,
}

/// The event of a queue's signals, by its ID.
pub struct SignalEvent(pub &'static ProcessEvents, pub u32);

/// Returns the error of a queue that does not move.
pub fn failed(message: impl std::fmt::Display) -> Error {
    Error::Fault(format!("a kernel failed: {message}").into())
}

impl ProcessEvents {
    pub fn new(space: &'static AddressSpace) -> Result<Self, Error> {
        let (kfd, page) = (
            space.kfd,
            space.allocate(PAGE_BYTES, MemoryPlace::HostUncached)?,
        );
        let create = |kind, page| {
            kfd.create_event(kind, page)
                .map_err(refused("AMDKFD_IOC_CREATE_EVENT"))
        };
        let exceptions = [
            create(MEMORY_FAULT, page.handle)?,
            create(HARDWARE_EXCEPTION, 0)?,
        ];
        let failure = OnceLock::new();
        Ok(ProcessEvents {
            kfd,
            page,
            exceptions,
            failure,
        })
    }

    pub fn signal(&'static self) -> Result<SignalEvent, Error> {
        let id = self.kfd.create_event(0, 0);
        Ok(SignalEvent(
            self,
            id.map_err(refused("AMDKFD_IOC_CREATE_EVENT"))?,
        ))
    }

    /// Fails if a fault has been seen. It does not ask the driver.
    pub fn check(&self) -> Result<(), Error> {
        let error = |cause| {
            failed(format_args!(
                "{cause}; this process cannot use its GPUs any more"
            ))
        };
        self.failure.get().map_or(Ok(()), |cause| Err(error(cause)))
    }

    /// Sleeps until a signal's event is older than `age`, and returns its new age. It fails at a fault.
    pub fn sleep(&self, signal: u32, age: u64, milliseconds: u32) -> Result<u64, Error> {
        let awaited = |id| AwaitedEvent {
            id,
            ..AwaitedEvent::default()
        };
        let mut events = [signal, self.exceptions[0], self.exceptions[1]].map(awaited);
        events[0].data[..2].copy_from_slice(&[age as u32, (age >> 32) as u32]);
        (self.kfd.wait(&mut events, milliseconds)).map_err(refused("AMDKFD_IOC_WAIT_EVENTS"))?;
        let [signal, fault, reset] = events.map(|event| event.data);
        // An exception that is set has its GPU's ID, which is not 0.
        let cause = match (fault, reset) {
            (_, [_, 1, _, 1..=u32::MAX, ..]) => {
                Some("a GPU's memory had an error, and the driver reset the GPU".into())
            }
            (_, [_, _, _, 1..=u32::MAX, ..]) => Some("a GPU hung, and the driver reset it".into()),
            ([.., 0, low, high, 1..=u32::MAX, _], _) => Some(format!(
                "a GPU had a memory fault in the page at {:#x}",
                pair(low, high)
            )),
            ([.., 1..=u32::MAX, _], _) => Some("a GPU had a memory fault".into()),
            _ => None,
        };
        let _ = cause.map(|cause| self.failure.set(cause));
        self.check().map(|()| pair(signal[0], signal[1]))
    }
}

impl Drop for SignalEvent {
    fn drop(&mut self) {
        let _ = self.0.kfd.destroy_event(self.1);
    }
}
