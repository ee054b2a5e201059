//! A hardware queue: its ring of packets, and the memory and events that the driver wants with it.
//!
//! Each slot of the ring has its own room for arguments, and its own signal.

use std::sync::atomic::Ordering::SeqCst;

use rustix::io::Errno;

use super::events::{ProcessEvents, SignalEvent};
use super::memory::MemoryPlace::{Gpu, Host, HostUncached};
use super::memory::{AddressSpace, GpuBuffer, refused};
use super::packet::{AqlPacket, INVALID};
use super::raw::mapping::{HostMapping, PAGE};
use super::raw::request::{QueueRequest, pair};
use crate::Error;

pub const SLOTS: u64 = 1024;
pub const MAX_ARGUMENT_BYTES: usize = 4096;

/// The size of a packet, and of a signal.
const RECORD: usize = 64;
/// Offsets in `amd_signal_t`.
const VALUE: usize = 8;
const END_TIME: usize = 40;
/// Offsets in `amd_queue_t`, and of the signal for errors, which follows that in its page.
const WRITE_INDEX: usize = 56;
const READ_INDEX: usize = 128;
const PROPERTIES: usize = 176;
const ERROR_SIGNAL: usize = PAGE - RECORD;
/// A process has 1,024 doorbells on each GPU.
const DOORBELL_BYTES: u64 = 8 * 1024;

pub struct PacketRing {
    space: &'static AddressSpace,
    id: u32,
    packets: GpuBuffer,
    /// `amd_queue_t`, which the packet processor reads and writes.
    control: GpuBuffer,
    signals: GpuBuffer,
    arguments: GpuBuffer,
    doorbells: HostMapping,
    doorbell: usize,
    pub event: SignalEvent,
    _for_hardware: (GpuBuffer, Option<GpuBuffer>),
    /// The number of packets so far.
    pub written: u64,
}

impl PacketRing {
    pub fn new(
        space: &'static AddressSpace,
        events: &'static ProcessEvents,
    ) -> Result<Self, Error> {
        let AddressSpace {
            kfd,
            node,
            apertures,
            ..
        } = space;
        let event = events.signal()?;
        let event_id = u64::from(event.1);
        // A user's signal, its value, and the mailbox and ID of its event.
        let signal = [1, 0, events.page.address() + 8 * event_id, event_id];

        let ring_bytes = SLOTS * RECORD as u64;
        let mut packets = space.allocate(ring_bytes, HostUncached)?;
        let mut signals = space.allocate(ring_bytes, HostUncached)?;
        for offset in (0..ring_bytes as usize).step_by(RECORD) {
            packets.host.write_words(offset, &[INVALID]);
            signals.host.write_words(offset, &signal);
        }
        let mut control = space.allocate(PAGE as u64, HostUncached)?;
        let error_signal = control.address() + ERROR_SIGNAL as u64;
        let last_unit = node.compute_units() - 1;
        let last_wave =
            (node.get("max_waves_per_simd") * node.get("simd_per_cu")).saturating_sub(1);
        let high_halves = pair(
            (apertures.lds[0] >> 32) as u32,
            (apertures.scratch[0] >> 32) as u32,
        );
        // It takes kernels from several threads, has 64-bit pointers, and gives signals their times.
        // No packet is barred from scratch memory, which is the state in which ROCr starts a queue.
        let (dispatches, properties) = (pair(0, 1), pair(0, 1 << 1 | 1 << 3));
        control
            .host
            .write_words(0, &[dispatches, packets.address(), 0, SLOTS]);
        control
            .host
            .write_words(WRITE_INDEX + 8, &[high_halves, last_wave << 32 | last_unit]);
        control
            .host
            .write_words(READ_INDEX + 8, &[READ_INDEX as u64]);
        control
            .host
            .write_words(PROPERTIES, &[properties, u64::MAX, error_signal, u64::MAX]);
        control.host.write_words(ERROR_SIGNAL, &signal);

        let (sizes, xcds) = (node.save_area(), node.xcds());
        let mut save_area = space.allocate((sizes.whole + sizes.debugger) * xcds, Host)?;
        for xcd in 0..xcds {
            // Where a debugger's part lies, and where the driver reports a bad packet.
            let debugger = (sizes.debugger * xcds) << 32 | ((xcds - xcd) * sizes.whole);
            let header = [0, 0, debugger, error_signal + VALUE as u64, event_id];
            save_area
                .host
                .write_words((xcd * sizes.whole) as usize, &header);
        }
        // AMD's runtime gives gfx94x no buffer for the ends of the pipeline.
        let eop = (node.version() / 100 != 904)
            .then(|| space.allocate(PAGE as u64, Gpu))
            .transpose()?;
        let arguments = space.allocate(SLOTS * MAX_ARGUMENT_BYTES as u64, HostUncached)?;
        let doorbells = HostMapping::reserve(DOORBELL_BYTES as usize).map_err(refused("mmap"))?;
        const COMPUTE_AQL: u32 = 2;
        const NORMAL_PRIORITY: u32 = 7;
        let created = kfd.create_queue(QueueRequest {
            ring: packets.address(),
            write_pointer: control.address() + WRITE_INDEX as u64,
            read_pointer: control.address() + READ_INDEX as u64,
            ring_bytes: ring_bytes as u32,
            gpu_id: node.gpu_id,
            kind: COMPUTE_AQL,
            percentage: 100,
            priority: NORMAL_PRIORITY,
            eop_buffer: eop.as_ref().map_or(0, GpuBuffer::address),
            eop_bytes: eop.as_ref().map_or(0, |_| PAGE as u64),
            save_area: save_area.address(),
            save_area_bytes: sizes.whole as u32,
            control_stack_bytes: sizes.control_stack as u32,
            ..QueueRequest::default()
        });
        let created = created.map_err(|errno| {
            match errno {
            Errno::INVAL => Error::NoRuntime(
                "the amdgpu driver refuses the sizes of a queue's buffers, as one does that is too \
                 old for the card; update Linux"
                    .into(),
            ),
            other => refused("AMDKFD_IOC_CREATE_QUEUE")(other),
        }
        })?;
        let doorbell = created.doorbell_offset % DOORBELL_BYTES;
        let mut ring = PacketRing {
            space,
            id: created.id,
            packets,
            control,
            signals,
            arguments,
            doorbells,
            doorbell: doorbell as usize,
            event,
            _for_hardware: (save_area, eop),
            written: 0,
        };
        let attached = ring.doorbells.attach(
            &kfd.0,
            created.doorbell_offset - doorbell,
            DOORBELL_BYTES as usize,
        );
        attached.map(|()| ring).map_err(refused("mmap"))
    }

    /// Hands a packet to the GPU. The packet that had its slot before must have ended.
    pub fn push(&mut self, packet: &AqlPacket, arguments: &[u8]) {
        let slot = (self.written % SLOTS) as usize;
        let (record, room) = (slot * RECORD, slot * MAX_ARGUMENT_BYTES);
        self.arguments.host.write(room, arguments);
        self.signals.host.write_words(record + VALUE, &[1]);
        let words = packet.words(
            self.arguments.address() + room as u64,
            self.signals.address() + record as u64,
        );
        // The GPU may take the packet as soon as its header is valid.
        self.packets.host.write_words(record + 8, &words[1..]);
        self.packets.host.publish(record, words[0]);
        self.control
            .host
            .write_words(WRITE_INDEX, &[self.written + 1]);
        self.doorbells.publish(self.doorbell, self.written);
        self.written += 1;
    }

    /// Returns the GPU's clock at the marker with this index, once it has passed that.
    pub fn time_of(&self, marker: u64) -> Option<u64> {
        let signal = |field| {
            self.signals
                .host
                .load((marker % SLOTS) as usize * RECORD + field)
        };
        (signal(VALUE) == 0).then(|| signal(END_TIME))
    }

    /// Returns how many packets the GPU has taken. They need not have ended.
    pub fn taken(&self) -> u64 {
        self.control.host.load(READ_INDEX)
    }

    /// Returns the code with which the GPU or the driver has stopped the queue, or 0.
    pub fn error_code(&self) -> u64 {
        self.control.host.load(ERROR_SIGNAL + VALUE)
    }
}

impl Drop for PacketRing {
    fn drop(&mut self) {
        if self.space.kfd.destroy_queue(self.id).is_err() {
            self.space.has_stray_queue.store(true, SeqCst);
        }
    }
}
