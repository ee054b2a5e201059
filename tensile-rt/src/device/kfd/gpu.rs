//! An open `kfd:` device: its queue, and the buffers and events that callers know by number.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::copy::Copier;
use super::memory::{GpuBuffer, refused};
use super::process;
use super::queue::{KfdQueue, QueueMarker};
use super::raw::request::clock_kilohertz;
use crate::device::backend::RawEvent;
use crate::{Error, Hardware};

pub struct KfdGpu {
    pub hardware: Hardware,
    pub queue: Arc<KfdQueue>,
    pub copier: Copier,
    clock_kilohertz: u32,
    handles: Mutex<KfdHandles>,
}

#[derive(Default)]
struct KfdHandles {
    /// By address.
    buffers: HashMap<u64, GpuBuffer>,
    events: HashMap<RawEvent, QueueMarker>,
    last_event: RawEvent,
}

/// Opens the GPU with this ordinal.
pub fn open(ordinal: usize) -> Result<KfdGpu, Error> {
    let (space, events) = process::attach(ordinal)?;
    let hardware = space.node.hardware(space.kfd.has_xnack());
    let queue = Arc::new(KfdQueue::new(space, events)?);
    Ok(KfdGpu {
        hardware: hardware.map_err(|x| Error::unknown_device(format_args!("kfd:{ordinal}"), x))?,
        copier: Copier::new(&queue)?,
        queue,
        clock_kilohertz: clock_kilohertz(&space.render_node)
            .map_err(refused("DRM_IOCTL_AMDGPU_INFO"))?,
        handles: Mutex::default(),
    })
}

impl KfdGpu {
    fn handles(&self) -> MutexGuard<'_, KfdHandles> {
        self.handles.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn allocate_buffer(&self, bytes: u64) -> Result<u64, Error> {
        let buffer = self.queue.allocate(bytes)?;
        let address = buffer.address();
        self.handles().buffers.insert(address, buffer);
        Ok(address)
    }

    /// Frees a buffer after the work so far, without waiting.
    pub fn release_buffer(&self, address: u64) {
        let buffer = self.handles().buffers.remove(&address);
        buffer
            .into_iter()
            .for_each(|buffer| self.queue.retire(buffer));
    }

    pub fn add_event(&self) -> RawEvent {
        let mut handles = self.handles();
        handles.last_event += 1;
        handles.last_event
    }

    pub fn remove_event(&self, event: RawEvent) {
        self.handles().events.remove(&event);
    }

    pub fn record_event(&self, event: RawEvent) -> Result<(), Error> {
        let marker = self.queue.mark()?;
        self.handles().events.insert(event, marker);
        Ok(())
    }

    pub fn marker(&self, event: RawEvent) -> QueueMarker {
        self.handles()
            .events
            .get(&event)
            .cloned()
            .unwrap_or_default()
    }

    pub fn time_between(&self, start: RawEvent, stop: RawEvent) -> Duration {
        let [start, stop] = [start, stop].map(|x| self.marker(x).time.get().copied().unwrap_or(0));
        let nanoseconds = u128::from(stop.saturating_sub(start)) * 1_000_000;
        Duration::from_nanos((nanoseconds / u128::from(self.clock_kilohertz.max(1))) as u64)
    }
}

impl Drop for KfdGpu {
    /// Only buffers whose owners forgot them are left.
    fn drop(&mut self) {
        for (_, buffer) in self.handles().buffers.drain() {
            self.queue.retire(buffer);
        }
    }
}
