//! A GPU's address space, and buffers in it. Each has the same address on the host and on the GPU.

use std::fs::File;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;

use rustix::io::Errno;

use super::raw::mapping::{HostMapping, PAGE};
use super::raw::request::{Apertures, KfdFile};
use super::topology::TopologyNode;
use crate::Error;

/// Where a buffer lies. The values are the driver's flags.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MemoryPlace {
    /// The GPU's own memory (VRAM), which the host does not map.
    Gpu = 1,
    /// The host's memory (GTT), coherent with its caches.
    Host = 2 | 1 << 26,
    /// The same, and the GPU does not cache it.
    HostUncached = 2 | 1 << 26 | 1 << 25,
}

/// The flags for writable and executable memory of exactly the kind that is asked for.
const COMMON_FLAGS: u32 = 1 << 31 | 1 << 30 | 1 << 28;

/// The driver keeps it until the process ends, and so do we.
pub struct AddressSpace {
    pub kfd: &'static KfdFile,
    pub node: TopologyNode,
    pub render_node: File,
    pub apertures: Apertures,
    /// Set if a queue could not be destroyed. Its kernels may still run, so nothing is freed any more.
    pub has_stray_queue: AtomicBool,
}

/// Returns the error of a request that the driver refused.
pub fn refused(call: &'static str) -> impl Fn(Errno) -> Error {
    move |errno| Error::Device {
        call,
        status: Some(errno.raw_os_error()),
        message: std::io::Error::from(errno).to_string(),
    }
}

/// A buffer that is freed when it is dropped. Its owner makes sure that the GPU is done with it.
pub struct GpuBuffer {
    space: &'static AddressSpace,
    pub handle: u64,
    pub host: HostMapping,
}

impl AddressSpace {
    /// Allocates and maps whole pages. The host's memory starts as zeros.
    pub fn allocate(&'static self, bytes: u64, place: MemoryPlace) -> Result<GpuBuffer, Error> {
        let failed = |call| {
            move |errno| match errno {
                Errno::NOMEM => Error::OutOfMemory { bytes },
                other => refused(call)(other),
            }
        };
        let len = usize::try_from(bytes)
            .ok()
            .and_then(|x| x.checked_next_multiple_of(PAGE));
        let len = len.ok_or(Error::OutOfMemory { bytes })?;
        let host = HostMapping::reserve(len).map_err(failed("mmap"))?;
        let (gpu_id, flags) = (self.node.gpu_id, place as u32 | COMMON_FLAGS);
        let allocated = self.kfd.allocate(gpu_id, host.address(), len as u64, flags);
        let [handle, offset] = allocated.map_err(failed("AMDKFD_IOC_ALLOC_MEMORY_OF_GPU"))?;
        let mut buffer = GpuBuffer {
            space: self,
            handle,
            host,
        };
        if place != MemoryPlace::Gpu {
            (buffer.host.attach(&self.render_node, offset, len)).map_err(failed("mmap"))?;
        }
        (self.kfd.map(gpu_id, handle)).map_err(failed("AMDKFD_IOC_MAP_MEMORY_TO_GPU"))?;
        Ok(buffer)
    }
}

impl GpuBuffer {
    pub fn address(&self) -> u64 {
        self.host.address()
    }
}

impl Drop for GpuBuffer {
    fn drop(&mut self) {
        let AddressSpace { kfd, node, .. } = self.space;
        let is_freed = !self.space.has_stray_queue.load(SeqCst) && {
            // This fails for a buffer whose mapping did.
            let _ = kfd.unmap(node.gpu_id, self.handle);
            kfd.free(self.handle).is_ok()
        };
        if !is_freed {
            self.host.leak();
        }
    }
}
