//! Allocates buffers and maps them to GPUs, with the checks of `amdgpu_amdkfd_gpuvm.c`.

use std::ops::Range;
use std::sync::Arc;

use tensile_sim::SharedBytes;

use crate::card::{PAGE, gpu_id};
use crate::layout::{Structure, number};
use crate::process::{DriverProcess, GPU_ADDRESSES, lock};
use crate::queues::{DOORBELL_BYTES, doorbell_offset};
use crate::refusal::{RefusedRequest, Result, demand, invalid};

pub(crate) const VRAM: u64 = 1;
pub(crate) const GTT: u64 = 1 << 1;
const USERPTR: u64 = 1 << 2;
const DOORBELL: u64 = 1 << 3;
const MMIO_REMAP: u64 = 1 << 4;
const AQL_QUEUE_MEM: u64 = 1 << 27;
const PUBLIC: u64 = 1 << 29;
pub(crate) const EXECUTABLE: u64 = 1 << 30;
pub(crate) const WRITABLE: u64 = 1 << 31;

const FLAG_NAMES: [(u64, &str); 13] = [
    (VRAM, "VRAM"),
    (GTT, "GTT"),
    (USERPTR, "USERPTR"),
    (DOORBELL, "DOORBELL"),
    (MMIO_REMAP, "MMIO_REMAP"),
    (1 << 24, "EXT_COHERENT"),
    (1 << 25, "UNCACHED"),
    (1 << 26, "COHERENT"),
    (AQL_QUEUE_MEM, "AQL_QUEUE_MEM"),
    (1 << 28, "NO_SUBSTITUTE"),
    (PUBLIC, "PUBLIC"),
    (EXECUTABLE, "EXECUTABLE"),
    (WRITABLE, "WRITABLE"),
];

/// Each buffer has this much room in its render node.
const FILE_STRIDE: u64 = 1 << 36;
/// Where `/dev/kfd` has the registers that flush the host's writes.
const REGISTERS_OFFSET: u64 = 1 << 40;

pub(crate) struct BufferObject {
    pub addresses: Range<u64>,
    pub flags: u64,
    pub owner: usize,
    /// Where the program maps it from the owner's render node.
    file_offset: u64,
    /// `None` for a GPU's own memory.
    pub host: Option<Arc<dyn SharedBytes>>,
    /// The GPUs that have it mapped, and how often each had invalidated its instruction cache by then.
    pub mappings: Vec<(usize, u64)>,
}

impl DriverProcess {
    pub fn allocate(&mut self, request: &mut Structure) -> Result {
        let [address, size, flags] = ["va_addr", "size", "flags"].map(|x| request.get(x));
        demand!(size > 0, EINVAL, "the size is 0");
        demand!(
            flags & VRAM == 0 || flags & PUBLIC == 0,
            EINVAL,
            "the host cannot reach the GPU's memory"
        );
        demand!(
            flags & AQL_QUEUE_MEM == 0,
            EINVAL,
            "only gfx7 and gfx8 map a ring twice"
        );
        let owner = self.bound_gpu(request.get("gpu_id"))?;
        demand!(size <= FILE_STRIDE, ENOMEM, "no memory has {size} bytes");
        let len = size.next_multiple_of(PAGE);
        self.allocation_count += 1;
        let mut file_offset = self.allocation_count * FILE_STRIDE;
        let gpu = &self.gpus[owner];
        let host: Option<Arc<dyn SharedBytes>> = match 1 << flags.trailing_zeros().min(63) {
            VRAM => {
                demand!(
                    len <= self.available(owner),
                    ENOMEM,
                    "the GPU's memory is full"
                );
                None
            }
            GTT => Some(gpu.render_node.map(file_offset, len)?),
            USERPTR => {
                let start = request.get("mmap_offset");
                demand!(start != 0, EINVAL, "the host's address is null");
                self.program.get(start.saturating_add(len - 1), &mut [0])?;
                Some(Arc::new(self.program.starting_at(start)))
            }
            DOORBELL => {
                demand!(
                    size == DOORBELL_BYTES,
                    EINVAL,
                    "the doorbells have {DOORBELL_BYTES} bytes"
                );
                Some(gpu.doorbells.clone())
            }
            MMIO_REMAP => {
                demand!(size == PAGE, EINVAL, "the registers have one page");
                file_offset = REGISTERS_OFFSET;
                Some(self.kfd.map(file_offset, len)?)
            }
            _ => return Err(invalid("the flags name no kind of memory")),
        };
        let handle = gpu_id(owner) << 32 | self.allocation_count;
        request.set("handle", handle);
        request.set("mmap_offset", file_offset);
        let (addresses, mappings) = (address..address.saturating_add(len), Vec::new());
        self.buffers.insert(
            handle,
            BufferObject {
                addresses,
                flags,
                owner,
                file_offset,
                host,
                mappings,
            },
        );
        let mut log = lock(&self.log);
        log.live_buffers += 1;
        log.peak_buffers = log.peak_buffers.max(log.live_buffers);
        Ok(())
    }

    /// Returns the free bytes of a GPU's own memory.
    pub fn available(&self, gpu: usize) -> u64 {
        let own = self
            .buffers
            .values()
            .filter(|x| x.owner == gpu && x.host.is_none());
        self.driver.memory_bytes
            - own
                .map(|x| x.addresses.end - x.addresses.start)
                .sum::<u64>()
    }

    pub fn free(&mut self, handle: u64) -> Result {
        demand!(
            self.events.page_handle() != Some(handle),
            EPERM,
            "the event page cannot be freed"
        );
        demand!(
            self.buffer(handle)?.mappings.is_empty(),
            EBUSY,
            "the buffer is still mapped"
        );
        self.buffers.remove(&handle);
        lock(&self.log).live_buffers -= 1;
        Ok(())
    }

    pub fn buffer(&mut self, handle: u64) -> Result<&mut BufferObject> {
        let found = self.buffers.get_mut(&handle);
        found.ok_or_else(|| invalid(format!("no buffer has the handle {handle:#x}")))
    }

    /// Does `step` with a request's handle and each of its GPUs.
    pub fn for_each_gpu(
        &mut self,
        request: &mut Structure,
        step: fn(&mut Self, u64, usize) -> Result,
    ) -> Result {
        let (count, done) = (request.get("n_devices"), request.get("n_success"));
        demand!(
            count > 0 && done <= count,
            EINVAL,
            "the list of GPUs is empty or overrun"
        );
        let ids = self.read_array(request.get("device_ids_array_ptr"), count, 4)?;
        for (done, id) in (1..).zip(ids.chunks(4)).skip(done as usize) {
            step(self, request.get("handle"), self.bound_gpu(number(id))?)?;
            request.set("n_success", done);
        }
        Ok(())
    }

    pub fn map(&mut self, handle: u64, gpu: usize) -> Result {
        let (device, invalidations) = (self.gpus[gpu].device.clone(), self.gpus[gpu].invalidations);
        let buffer = self.buffer(handle)?;
        if buffer.mappings.iter().any(|mapping| mapping.0 == gpu) {
            return Ok(());
        }
        let Range { start, end } = buffer.addresses;
        let is_within = GPU_ADDRESSES.start <= start && end <= GPU_ADDRESSES.end;
        demand!(
            is_within && start.is_multiple_of(PAGE),
            EINVAL,
            "a GPU has no page at {start:#x}"
        );
        demand!(
            buffer.host.is_some() || buffer.owner == gpu,
            EINVAL,
            "the GPUs cannot reach each other"
        );
        let mapped = device
            .memory()
            .map_at(start, end - start, buffer.host.clone());
        mapped.map_err(|error| invalid(error.to_string()))?;
        buffer.mappings.push((gpu, invalidations));
        Ok(())
    }

    pub fn unmap(&mut self, handle: u64, gpu: usize) -> Result {
        let is_held =
            |queue: &crate::queues::UserQueue| queue.gpu == gpu && queue.buffers.contains(&handle);
        demand!(
            !self.queues.values().any(is_held),
            EBUSY,
            "a queue uses the buffer"
        );
        let device = self.gpus[gpu].device.clone();
        let buffer = self.buffer(handle)?;
        let position = buffer.mappings.iter().position(|mapping| mapping.0 == gpu);
        buffer
            .mappings
            .remove(position.ok_or_else(|| invalid("the buffer is not mapped"))?);
        let freed = device.memory().free(buffer.addresses.start);
        freed.map_err(|error| invalid(error.to_string()))
    }

    /// Returns the buffer that a GPU has at an address, with its handle.
    pub fn mapped_at(&self, gpu: usize, address: u64) -> Option<(u64, &BufferObject)> {
        let holds = |buffer: &BufferObject| {
            buffer.addresses.contains(&address) && buffer.mappings.iter().any(|x| x.0 == gpu)
        };
        let found = self.buffers.iter().find(|(_, buffer)| holds(buffer));
        found.map(|(&handle, buffer)| (handle, buffer))
    }

    /// Checks a program's `mmap`, if it is of one of the driver's files.
    pub fn check_mmap(&self, thread: u32, fd: u32, len: u64, offset: u64) -> Result {
        if self.kfd.is(thread, fd) {
            let is_doorbell = (0..self.gpus.len()).any(|gpu| doorbell_offset(gpu) == offset);
            let is_known =
                is_doorbell && len == DOORBELL_BYTES || (offset, len) == (REGISTERS_OFFSET, PAGE);
            demand!(
                is_known,
                EINVAL,
                "/dev/kfd has no {len} bytes at {offset:#x}"
            );
        } else if let Some(gpu) = self
            .gpus
            .iter()
            .position(|gpu| gpu.render_node.is(thread, fd))
        {
            let found = self
                .buffers
                .values()
                .find(|x| (x.owner, x.file_offset) == (gpu, offset));
            let fits = found.is_some_and(|x| len <= x.addresses.end - x.addresses.start);
            demand!(fits, EINVAL, "no buffer has {len} bytes at {offset:#x}");
            if self.gpus[gpu].render_fd != Some(fd) {
                return Err(RefusedRequest(
                    libc::EACCES,
                    "another file owns the buffer".into(),
                ));
            }
        }
        Ok(())
    }

    /// Returns the flags of the buffer that holds an address.
    pub fn describe_address(&self, address: u64) -> String {
        let Some(buffer) = self
            .buffers
            .values()
            .find(|x| x.addresses.contains(&address))
        else {
            return "elsewhere".into();
        };
        let set = FLAG_NAMES
            .iter()
            .filter(|(flag, _)| buffer.flags & flag != 0);
        Vec::from_iter(set.map(|(_, name)| *name)).join("|")
    }
}
