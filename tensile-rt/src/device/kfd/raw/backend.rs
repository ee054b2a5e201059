//! A `kfd:` device as a backend. Streams differ only in their number, since they share one queue.

use std::slice::{from_raw_parts, from_raw_parts_mut};
use std::sync::Arc;
use std::time::Duration;

use crate::Error;
use crate::device::backend::{
    CodeModule, CopyDirection, DeviceBackend, DeviceKernel, KernelLaunch, RawEvent, RawStream,
    RowCopy,
};
use crate::device::kfd::copy::one_row;
use crate::device::kfd::gpu::KfdGpu;
use crate::device::kfd::loader::{KfdKernel, KfdModule};

impl DeviceBackend for KfdGpu {
    fn allocate(&self, bytes: u64) -> Result<u64, Error> {
        self.allocate_buffer(bytes)
    }

    unsafe fn free(&self, address: u64) {
        self.release_buffer(address);
        // If this fails, the queue keeps the memory, and the next call reports why.
        let _ = self.queue.synchronize();
    }

    unsafe fn write(&self, address: u64, bytes: &[u8]) -> Result<(), Error> {
        self.copier.upload(address, bytes)?;
        self.queue.synchronize()
    }

    unsafe fn read(&self, address: u64, bytes: &mut [u8]) -> Result<(), Error> {
        let row = one_row(
            CopyDirection::ToHost,
            [bytes.as_mut_ptr() as u64, address],
            bytes.len(),
        );
        // SAFETY: the host's side is the slice, and the copy has ended when this returns.
        unsafe { self.copy(0, &row) }
    }

    fn create_stream(&self) -> Result<RawStream, Error> {
        Ok(0)
    }

    unsafe fn destroy_stream(&self, _: RawStream) {}

    unsafe fn synchronize(&self, _: RawStream) -> Result<(), Error> {
        self.queue.synchronize()
    }

    fn synchronize_all(&self) -> Result<(), Error> {
        self.queue.synchronize()
    }

    unsafe fn is_capturing(&self, _: RawStream) -> Result<bool, Error> {
        Ok(false)
    }

    unsafe fn allocate_on(&self, _: RawStream, bytes: u64) -> Result<Option<u64>, Error> {
        self.allocate_buffer(bytes).map(Some)
    }

    unsafe fn free_on(&self, _: RawStream, address: u64) {
        self.release_buffer(address);
    }

    unsafe fn copy(&self, _: RawStream, copy: &RowCopy) -> Result<(), Error> {
        match copy.direction {
            CopyDirection::WithinDevice => self.copier.copy(copy),
            CopyDirection::ToDevice => self.copier.transfer(copy, |staging, offset, host, len| {
                // SAFETY: the caller guarantees that the host's rows are valid.
                staging.write(offset, unsafe { from_raw_parts(host as _, len) });
            }),
            CopyDirection::ToHost => self.copier.transfer(copy, |staging, offset, host, len| {
                // SAFETY: as above.
                staging.read(offset, unsafe { from_raw_parts_mut(host as _, len) });
            }),
        }
    }

    unsafe fn clear(&self, _: RawStream, address: u64, bytes: usize) -> Result<(), Error> {
        self.copier.clear(address, bytes)
    }

    fn create_event(&self) -> Result<RawEvent, Error> {
        Ok(self.add_event())
    }

    unsafe fn destroy_event(&self, event: RawEvent) {
        self.remove_event(event);
    }

    unsafe fn record(&self, _: RawStream, event: RawEvent) -> Result<(), Error> {
        self.record_event(event)
    }

    unsafe fn wait_for(&self, _: RawStream, _: RawEvent) -> Result<(), Error> {
        Ok(())
    }

    unsafe fn synchronize_event(&self, event: RawEvent) -> Result<(), Error> {
        self.queue.wait(&self.marker(event))
    }

    unsafe fn is_reached(&self, event: RawEvent) -> Result<bool, Error> {
        self.queue.is_reached(&self.marker(event))
    }

    unsafe fn elapsed(&self, start: RawEvent, stop: RawEvent) -> Result<Duration, Error> {
        Ok(self.time_between(start, stop))
    }

    fn load(&self, image: Vec<u8>) -> Result<Box<dyn CodeModule>, Error> {
        Ok(Box::new(Arc::new(KfdModule::load(self, &image)?)))
    }
}

impl CodeModule for Arc<KfdModule> {
    fn kernel(&self, name: &str) -> Result<Option<Box<dyn DeviceKernel>>, Error> {
        Ok(KfdKernel::find(self, name)?.map(|kernel| Box::new(kernel) as _))
    }
}

impl DeviceKernel for KfdKernel {
    unsafe fn launch(&self, _: RawStream, launch: &KernelLaunch<'_>) -> Result<(), Error> {
        self.submit(launch)
    }
}
