//! Allocates, copies and frees in a stream's order, without waiting for other streams.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::backend::RowCopy;
use crate::error::require;
use crate::{Error, Stream};

/// An allocation that belongs to a stream.
///
/// While only that stream has used it, it is freed in the stream's order. Once anything else may
/// have, dropping it waits for the device first.
#[derive(Debug)]
pub(crate) struct StreamMemory {
    pub stream: Stream,
    pub address: u64,
    /// Whether it came from the device's memory pool.
    is_pooled: bool,
    is_shared: AtomicBool,
}

impl StreamMemory {
    /// Allocates uninitialised memory.
    pub fn new(stream: &Stream, bytes: u64) -> Result<Self, Error> {
        stream.check_not_capturing("allocate")?;
        let backend = stream.device().backend();
        let (address, is_pooled) = match bytes {
            0 => (0, false),
            // SAFETY: a `Stream` is alive and its device's.
            _ => match unsafe { backend.allocate_on(stream.raw, bytes) }? {
                Some(address) => (address, true),
                None => (backend.allocate(bytes)?, false),
            },
        };
        Ok(StreamMemory {
            stream: stream.clone(),
            address,
            is_pooled,
            is_shared: AtomicBool::new(false),
        })
    }

    /// Allocates memory, and enqueues its clearing.
    pub fn zeroed(stream: &Stream, bytes: usize) -> Result<Self, Error> {
        let memory = Self::new(stream, bytes as u64)?;
        if bytes > 0 {
            // SAFETY: the stream is the device's, and the range is the new allocation.
            unsafe { (stream.device().backend()).clear(stream.raw, memory.address, bytes) }?;
        }
        Ok(memory)
    }

    /// Notes that `stream` is about to use the memory.
    #[inline]
    pub fn note_use(&self, stream: &Stream) -> Result<(), Error> {
        if stream.raw == self.stream.raw || self.is_shared.load(Relaxed) {
            return Ok(());
        }
        stream.check_not_capturing("first use an array of another stream")?;
        self.share()
    }

    /// Notes that any stream may use the memory from now on. The first time, this waits for the
    /// own stream, which may not yet have reached the allocation.
    pub fn share(&self) -> Result<(), Error> {
        if !self.is_shared.load(Relaxed) {
            self.stream.check_not_capturing("share an array")?;
            self.stream.synchronize()?;
            self.is_shared.store(true, Relaxed);
        }
        Ok(())
    }

    /// Waits for the work of every other stream that may have used the memory.
    pub fn wait_for_other_streams(&self) -> Result<(), Error> {
        match self.is_shared.load(Relaxed) {
            true => self.stream.device().backend().synchronize_all(),
            false => Ok(()),
        }
    }
}

impl Drop for StreamMemory {
    fn drop(&mut self) {
        // A graph may use the memory at any later time, and would repeat a free that it captured.
        if self.stream.check_not_capturing("free").is_err() {
            return;
        }
        let backend = self.stream.device().backend();
        // Waiting fails during another stream's capture. The memory is then kept too.
        if self.is_pooled && self.wait_for_other_streams().is_ok() {
            // SAFETY: it came from `allocate_on`, and only the stream's earlier work can use it.
            unsafe { backend.free_on(self.stream.raw, self.address) }
        } else if !self.is_pooled && self.address != 0 {
            // SAFETY: it came from `allocate`, and nothing borrows it any more.
            unsafe { backend.free(self.address) }
        }
    }
}

impl Stream {
    /// Refuses an `action` that a graph cannot hold, before it spoils a capture.
    pub(crate) fn check_not_capturing(&self, action: &str) -> Result<(), Error> {
        // SAFETY: a `Stream` is alive and its device's.
        let is_capturing = unsafe { self.device().backend().is_capturing(self.raw) }?;
        require!(
            Capture,
            !is_capturing,
            "cannot {action} while the stream is being captured; do that before or after"
        );
        Ok(())
    }

    /// Enqueues a copy.
    ///
    /// # Safety
    /// The rows of both sides stay valid until the copy has ended.
    pub(crate) unsafe fn copy_rows(&self, copy: &RowCopy) -> Result<(), Error> {
        // SAFETY: the stream is the device's, and the caller vouches for the rows.
        unsafe { self.device().backend().copy(self.raw, copy) }
    }
}
