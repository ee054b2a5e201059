//! Creates queues, with the checks of `kfd_chardev.c` and `kfd_queue.c`.

use std::time::Instant;

use tensile_sim::SharedBytes;

use crate::card::{PAGE, gpu_id};
use crate::layout::Structure;
use crate::memory::{GTT, WRITABLE};
use crate::process::DriverProcess;
use crate::refusal::{Result, demand, invalid};

/// A process has 1,024 doorbells on each GPU.
pub(crate) const DOORBELL_BYTES: u64 = 8 * 1024;
const COMPUTE_AQL: u64 = 2;

/// Returns where `/dev/kfd` has a GPU's doorbells. The real driver also sets the top two bits, which
/// no regular file's offset can have.
pub(crate) fn doorbell_offset(gpu: usize) -> u64 {
    gpu_id(gpu) << 46
}

pub(crate) struct UserQueue {
    pub gpu: usize,
    /// The handles of the buffers that it keeps mapped.
    pub buffers: Vec<u64>,
    pub ring: u64,
    pub packets: u64,
    pub write_pointer: u64,
    pub read_pointer: u64,
    pub save_area: u64,
    /// The offset of its doorbell.
    pub doorbell: u64,
    /// The index of the next packet.
    pub next: u64,
    /// When the next packet was first held back.
    pub stalled_since: Option<Instant>,
    /// Whether it has met a bad packet.
    pub is_stopped: bool,
}

impl DriverProcess {
    pub fn create_queue(&mut self, request: &mut Structure) -> Result {
        let field = |name| request.get(name);
        demand!(
            field("queue_percentage") & 0xff <= 100,
            EINVAL,
            "the percentage exceeds 100"
        );
        demand!(
            field("queue_priority") <= 15,
            EINVAL,
            "the priority exceeds 15"
        );
        demand!(
            field("ring_size").is_power_of_two(),
            EINVAL,
            "the ring's size is no power of two"
        );
        demand!(
            field("queue_type") == COMPUTE_AQL,
            EOPNOTSUPP,
            "the stand-in has only AQL queues"
        );
        let gpu = self.bound_gpu(field("gpu_id"))?;
        let (card, is_old) = (self.gpus[gpu].card, self.driver.is_old());
        let (sizes, given) = (card.save_area(is_old), field("ctx_save_restore_size"));
        let (stack, whole) = (sizes.control_stack, sizes.whole);
        demand!(
            field("ctl_stack_size") == stack,
            EINVAL,
            "the control stack must have {stack} bytes"
        );
        demand!(
            given == whole || given > whole && !is_old,
            EINVAL,
            "the save area must have {whole} bytes, not {given}"
        );
        let ring_bytes = field("ring_size").max(1024);
        let mut needed = vec![
            ("write_pointer_address", PAGE),
            ("read_pointer_address", PAGE),
            (
                "ring_base_address",
                ring_bytes + field("metadata_ring_size"),
            ),
            (
                "ctx_save_restore_address",
                (given + sizes.debugger) * card.xcds(),
            ),
        ];
        // Only the packet processors of several XCDs do without this buffer.
        if field("eop_buffer_address") != 0
            || card.version() / 100 != 904 && card.version() != 90500
        {
            demand!(
                field("eop_buffer_size") >= PAGE,
                EINVAL,
                "the EOP buffer needs a page"
            );
            needed.push(("eop_buffer_address", field("eop_buffer_size")));
        }
        let mut buffers = Vec::new();
        for (name, bytes) in needed {
            let (start, bytes) = (
                field(name) / PAGE * PAGE,
                bytes.div_ceil(PAGE).saturating_mul(PAGE),
            );
            let found = self
                .mapped_at(gpu, start)
                .filter(|(_, x)| x.addresses == (start..start.saturating_add(bytes)));
            let (handle, buffer) = found.ok_or_else(|| {
                invalid(format!(
                    "{name} is not a mapped buffer of exactly {bytes} bytes"
                ))
            })?;
            demand!(
                buffer.flags & WRITABLE != 0,
                EINVAL,
                "{name} cannot be written"
            );
            // From gfx11 on, the scheduler's firmware reads the write pointer through the GART.
            let is_reachable = buffer.flags & GTT != 0 && buffer.owner == gpu;
            let needs_gart = name == "write_pointer_address" && card.version() >= 110_000;
            demand!(
                is_reachable || !needs_gart,
                EINVAL,
                "{name} is not in the GPU's GTT memory"
            );
            buffers.push(handle);
        }
        let id = (0..DOORBELL_BYTES / 8).find(|id| !self.queues.contains_key(id));
        let id = id.ok_or_else(|| invalid("no doorbell is left"))?;
        // A doorbell's number is not the queue's, and may lie on the second page.
        let doorbell = DOORBELL_BYTES - 8 * (id + 1);
        self.gpus[gpu].doorbells.write(doorbell, &[0xff; 8]);
        let queue = UserQueue {
            gpu,
            buffers,
            ring: field("ring_base_address"),
            packets: ring_bytes / 64,
            write_pointer: field("write_pointer_address"),
            read_pointer: field("read_pointer_address"),
            save_area: field("ctx_save_restore_address"),
            doorbell,
            next: 0,
            stalled_since: None,
            is_stopped: false,
        };
        self.queues.insert(id, queue);
        request.set("queue_id", id);
        request.set("doorbell_offset", doorbell_offset(gpu) | doorbell);
        Ok(())
    }
}
