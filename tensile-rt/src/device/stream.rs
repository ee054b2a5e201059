//! Streams: ordered queues of work on a device.

use std::ffi::c_void;
use std::sync::Arc;

use super::backend::RawStream;
use crate::{Device, Error};

/// A queue of launches and copies, which run in order. Clones refer to the same stream.
#[derive(Clone, Debug)]
pub struct Stream {
    device: Device,
    pub(crate) raw: RawStream,
    /// `None` if the stream is borrowed.
    _owner: Option<Arc<StreamOwner>>,
}

/// Destroys a stream with the last of its clones.
#[derive(Debug)]
struct StreamOwner(Device, RawStream);

impl Device {
    /// Returns the device's default stream.
    pub fn default_stream(&self) -> Stream {
        // SAFETY: null is the default stream, which lives as long as the device.
        unsafe { Stream::from_raw(self, std::ptr::null_mut()) }
    }

    /// Creates a stream.
    pub fn stream(&self) -> Result<Stream, Error> {
        let raw = self.backend().create_stream()?;
        Ok(Stream {
            device: self.clone(),
            raw,
            _owner: Some(Arc::new(StreamOwner(self.clone(), raw))),
        })
    }
}

impl Stream {
    /// Borrows the caller's own `hipStream_t`, or `CUstream` for a `cuda:` device.
    ///
    /// # Safety
    /// `raw` is null or a stream of `device`, and lives as long as the result and all that is made
    /// from it. It is not the per-thread stream, unless they all stay on one thread. A `kfd:`
    /// device has no stream to borrow, so `raw` is null there.
    pub unsafe fn from_raw(device: &Device, raw: *mut c_void) -> Self {
        Stream {
            device: device.clone(),
            raw: raw as RawStream,
            _owner: None,
        }
    }

    /// Returns the `hipStream_t` or `CUstream`.
    ///
    /// Launches may be captured from it into a graph. The graph holds raw addresses, so whoever
    /// launches it must keep the device, the library and the memory alive.
    pub fn as_raw(&self) -> *mut c_void {
        self.raw as *mut c_void
    }

    /// Returns the stream's device.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Waits until all work on the stream has finished.
    pub fn synchronize(&self) -> Result<(), Error> {
        // SAFETY: every constructor ensures that the stream is the device's and outlives `self`.
        unsafe { self.device.backend().synchronize(self.raw) }
    }
}

impl Drop for StreamOwner {
    fn drop(&mut self) {
        // SAFETY: the stream came from `create_stream`, and this is its last use.
        unsafe { self.0.backend().destroy_stream(self.1) }
    }
}
