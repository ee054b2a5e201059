//! Joins a library, a stream and a workspace.

use std::sync::{Mutex, PoisonError};

use crate::device::StreamMemory;
use crate::problem::DEFAULT_WORKSPACE_LIMIT;
use crate::{Error, Library, Plan, Pointers, Stream};

/// Runs a library's kernels on one stream, with a workspace of its own.
///
/// The workspace is allocated once, so [`Handle::matmul`] never allocates device memory and can be
/// captured in a graph. Such a graph uses the workspace: the handle must outlive it, and must not
/// run products while the graph runs on another stream. Threads can share a handle.
#[derive(Debug)]
pub struct Handle<'l> {
    pub(super) library: &'l Library,
    pub(super) workspace_size: u64,
    workspace: StreamMemory,
    /// Keeps another thread's launches from coming between those that share partial sums.
    turn: Mutex<()>,
}

impl<'l> Handle<'l> {
    /// Makes a handle with 32 MiB of workspace.
    pub fn new(library: &'l Library, stream: &Stream) -> Result<Self, Error> {
        Self::with_workspace(library, stream, DEFAULT_WORKSPACE_LIMIT)
    }

    /// Makes a handle with this many bytes of workspace. With less, long sums are split less.
    pub fn with_workspace(
        library: &'l Library,
        stream: &Stream,
        bytes: u64,
    ) -> Result<Self, Error> {
        Ok(Handle {
            library,
            workspace_size: bytes,
            workspace: StreamMemory::new(stream, bytes)?,
            turn: Mutex::new(()),
        })
    }

    /// Returns the stream, which also makes and copies arrays.
    pub fn stream(&self) -> &Stream {
        &self.workspace.stream
    }

    /// As [`Plan::launch`], with the handle's stream and workspace.
    ///
    /// # Safety
    /// As for that.
    pub(super) unsafe fn launch(&self, plan: &Plan, pointers: Pointers) -> Result<(), Error> {
        let lock = || self.turn.lock().unwrap_or_else(PoisonError::into_inner);
        let _turn = (plan.workspace_size() > 0).then(lock);
        let pointers = pointers.workspace(self.workspace.address, self.workspace_size);
        // SAFETY: the workspace is freed in the stream's order, and the caller vouches for the rest.
        unsafe { plan.launch(self.stream(), &pointers) }
    }
}
