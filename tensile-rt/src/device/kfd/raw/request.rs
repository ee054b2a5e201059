//! The driver's requests, with the arguments of Linux's `kfd_ioctl.h`.

use std::fs::File;
use std::os::fd::AsRawFd;

use rustix::io::{Result, retry_on_intr};
use rustix::ioctl::{Updater, ioctl, opcode};

/// Makes a request whose arguments have the type `$arguments`, and returns them as the driver left
/// them. The driver keeps no pointer that the arguments hold, except to memory that it has mapped.
macro_rules! request {
    ($file:expr, $direction:ident $group:literal $number:literal, $arguments:ty = $value:expr) => {{
        const CODE: rustix::ioctl::Opcode = opcode::$direction::<$arguments>($group, $number);
        let mut arguments: $arguments = $value;
        // SAFETY: the type is the request's, and its pointers are to what outlives the call.
        let call = || unsafe { ioctl($file, Updater::<CODE, _>::new(&mut arguments)) };
        retry_on_intr(call).map(|()| arguments)
    }};
}

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Apertures {
    pub lds: [u64; 2],
    pub scratch: [u64; 2],
    /// The first and the last address that the GPU can map.
    pub memory: [u64; 2],
    pub gpu_id: u32,
}

#[repr(C)]
#[derive(Default)]
pub struct QueueRequest {
    pub ring: u64,
    pub write_pointer: u64,
    pub read_pointer: u64,
    pub doorbell_offset: u64,
    pub ring_bytes: u32,
    pub gpu_id: u32,
    pub kind: u32,
    pub percentage: u32,
    pub priority: u32,
    pub id: u32,
    pub eop_buffer: u64,
    pub eop_bytes: u64,
    pub save_area: u64,
    pub save_area_bytes: u32,
    pub control_stack_bytes: u32,
    pub unused: [u32; 2],
}

/// An event to wait for, and what the driver says about it.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct AwaitedEvent {
    /// A signal's age, or the details of an exception.
    pub data: [u32; 8],
    pub extension: u64,
    pub id: u32,
}

/// Two 32-bit fields that follow each other.
pub fn pair(low: u32, high: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

/// `/dev/kfd`.
pub struct KfdFile(pub File);

impl KfdFile {
    pub fn version(&self) -> Result<[u32; 2]> {
        request!(&self.0, read b'K' 0x01, [u32; 2] = [0; 2])
    }

    /// Returns the apertures of every GPU.
    pub fn apertures(&self) -> Result<Vec<Apertures>> {
        let ask = |list: &mut [Apertures]| request!(&self.0, read_write b'K' 0x14, [u64; 2] = [list.as_mut_ptr() as u64, list.len() as u64]);
        let mut list = vec![Apertures::default(); ask(&mut [])?[1] as u32 as usize];
        ask(&mut list).map(|_| list)
    }

    /// Makes the render node's address space the process's own on that GPU, for good.
    pub fn acquire(&self, gpu_id: u32, render_node: &File) -> Result<()> {
        request!(&self.0, write b'K' 0x15, [u32; 2] = [render_node.as_raw_fd() as u32, gpu_id])
            .map(drop)
    }

    /// Sets the usual cache policy. New drivers allow unaligned accesses only after this request.
    pub fn set_memory_policy(&self, gpu_id: u32, [first, last]: [u64; 2]) -> Result<()> {
        const NONCOHERENT: u32 = 1;
        let first = first.next_multiple_of(2 << 20);
        let arguments = [first, last + 1 - first, pair(gpu_id, NONCOHERENT), 0];
        request!(&self.0, write b'K' 0x04, [u64; 4] = arguments).map(drop)
    }

    /// Whether the GPUs retry accesses that fault.
    pub fn has_xnack(&self) -> bool {
        request!(&self.0, read_write b'K' 0x21, i32 = -1).is_ok_and(|mode| mode > 0)
    }

    /// Asks to be told when a queue meets a bad packet.
    pub fn enable_runtime(&self) -> Result<()> {
        request!(&self.0, read_write b'K' 0x25, [u64; 2] = [0, 1]).map(drop)
    }

    /// Returns the new buffer's handle, and its offset in the render node.
    pub fn allocate(&self, gpu_id: u32, address: u64, bytes: u64, flags: u32) -> Result<[u64; 2]> {
        let arguments = [address, bytes, 0, 0, pair(gpu_id, flags)];
        request!(&self.0, read_write b'K' 0x16, [u64; 5] = arguments).map(|x| [x[2], x[3]])
    }

    pub fn free(&self, handle: u64) -> Result<()> {
        request!(&self.0, write b'K' 0x17, u64 = handle).map(drop)
    }

    pub fn map(&self, gpu_id: u32, handle: u64) -> Result<()> {
        request!(&self.0, read_write b'K' 0x18, [u64; 3] = [handle, &raw const gpu_id as u64, 1])
            .map(drop)
    }

    pub fn unmap(&self, gpu_id: u32, handle: u64) -> Result<()> {
        request!(&self.0, read_write b'K' 0x19, [u64; 3] = [handle, &raw const gpu_id as u64, 1])
            .map(drop)
    }

    /// Creates an event, and returns its ID. A signal's event has the kind 0 and resets itself, and its
    /// ID is its slot in the event page. The process's first request gives the handle of that page.
    pub fn create_event(&self, kind: u32, page: u64) -> Result<u32> {
        let arguments = [page, pair(0, kind), u64::from(kind == 0), 0];
        request!(&self.0, read_write b'K' 0x08, [u64; 4] = arguments).map(|x| x[3] as u32)
    }

    pub fn destroy_event(&self, id: u32) -> Result<()> {
        request!(&self.0, write b'K' 0x09, [u32; 2] = [id, 0]).map(drop)
    }

    /// Sleeps until any of the events is set, or the time is over.
    pub fn wait(&self, events: &mut [AwaitedEvent], milliseconds: u32) -> Result<()> {
        let arguments = [
            events.as_mut_ptr() as u64,
            events.len() as u64,
            milliseconds.into(),
        ];
        request!(&self.0, read_write b'K' 0x0c, [u64; 3] = arguments).map(drop)
    }

    pub fn create_queue(&self, queue: QueueRequest) -> Result<QueueRequest> {
        request!(&self.0, read_write b'K' 0x02, QueueRequest = queue)
    }

    /// Destroys a queue, and with it any waves that still run.
    pub fn destroy_queue(&self, id: u32) -> Result<()> {
        request!(&self.0, read_write b'K' 0x03, [u32; 2] = [id, 0]).map(drop)
    }
}

/// Returns the rate of the GPU's clock counter: the eighth word of `drm_amdgpu_info_device`.
pub fn clock_kilohertz(render_node: &File) -> Result<u32> {
    const DEVICE_INFO: u32 = 0x16;
    let mut info = [0u32; 8];
    let query = [
        info.as_mut_ptr() as u64,
        pair(size_of_val(&info) as u32, DEVICE_INFO),
        0,
        0,
    ];
    request!(render_node, write b'd' 0x45, [u64; 4] = query).map(|_| info[7])
}
