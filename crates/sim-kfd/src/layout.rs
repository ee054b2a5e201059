//! The layouts of the driver's requests, and of the structures that the packet processor reads.
//!
//! A layout lists its fields in order, each with its size in bytes. `@` marks an address. The names
//! are those of Linux's `kfd_ioctl.h` and of HSA's headers.

use std::ops::Range;

/// A name, and a list of fields such as `"size:4 base:@"`.
pub(crate) type StructureLayout = (&'static str, &'static str);

/// The requests by their number, and whether the driver writes their arguments back.
#[rustfmt::skip]
pub(crate) const REQUESTS: &[(u8, bool, StructureLayout)] = &[
    (0x01, true,  ("GET_VERSION", "major_version:4 minor_version:4")),
    (0x02, true,  ("CREATE_QUEUE", "ring_base_address:@ write_pointer_address:@ read_pointer_address:@ \
        doorbell_offset:8 ring_size:4 gpu_id:4 queue_type:4 queue_percentage:4 queue_priority:4 queue_id:4 \
        eop_buffer_address:@ eop_buffer_size:8 ctx_save_restore_address:@ ctx_save_restore_size:4 \
        ctl_stack_size:4 sdma_engine_id:4 metadata_ring_size:4")),
    (0x03, true,  ("DESTROY_QUEUE", "queue_id:4 pad:4")),
    (0x04, false, ("SET_MEMORY_POLICY", "alternate_aperture_base:8 alternate_aperture_size:8 gpu_id:4 \
        default_policy:4 alternate_policy:4 misc_process_flag:4")),
    (0x05, true,  ("GET_CLOCK_COUNTERS", "gpu_clock_counter:8 cpu_clock_counter:8 system_clock_counter:8 \
        system_clock_freq:8 gpu_id:4 pad:4")),
    (0x08, true,  ("CREATE_EVENT", "event_page_offset:8 event_trigger_data:4 event_type:4 auto_reset:4 \
        node_id:4 event_id:4 event_slot_index:4")),
    (0x09, false, ("DESTROY_EVENT", "event_id:4 pad:4")),
    (0x0a, false, ("SET_EVENT", "event_id:4 pad:4")),
    (0x0c, true,  ("WAIT_EVENTS", "events_ptr:@ num_events:4 wait_for_all:4 timeout:4 wait_result:4")),
    (0x11, true,  ("SET_SCRATCH_BACKING_VA", "va_addr:@ gpu_id:4 pad:4")),
    (0x13, false, ("SET_TRAP_HANDLER", "tba_addr:@ tma_addr:@ gpu_id:4 pad:4")),
    (0x14, true,  ("GET_PROCESS_APERTURES_NEW", "kfd_process_device_apertures_ptr:@ num_of_nodes:4 pad:4")),
    (0x15, false, ("ACQUIRE_VM", "drm_fd:4 gpu_id:4")),
    (0x16, true,  ("ALLOC_MEMORY_OF_GPU", "va_addr:@ size:8 handle:8 mmap_offset:8 gpu_id:4 flags:4")),
    (0x17, false, ("FREE_MEMORY_OF_GPU", "handle:8")),
    (0x18, true,  ("MAP_MEMORY_TO_GPU", "handle:8 device_ids_array_ptr:@ n_devices:4 n_success:4")),
    (0x19, true,  ("UNMAP_MEMORY_FROM_GPU", "handle:8 device_ids_array_ptr:@ n_devices:4 n_success:4")),
    (0x21, true,  ("SET_XNACK_MODE", "xnack_enabled:4")),
    (0x23, true,  ("AVAILABLE_MEMORY", "available:8 gpu_id:4 pad:4")),
    (0x25, true,  ("RUNTIME_ENABLE", "r_debug:@ mode_mask:4 capabilities_mask:4")),
];

pub(crate) const APERTURES: StructureLayout = (
    "apertures",
    "lds_base:8 lds_limit:8 scratch_base:8 scratch_limit:8 gpuvm_base:8 gpuvm_limit:8 gpu_id:4 pad:4",
);

/// `amd_queue_t`.
pub(crate) const QUEUE: StructureLayout = (
    "queue",
    "type:4 features:4 base_address:@ doorbell_signal:@ size:4 reserved0:4 id:8 caps:4 reserved1:12 \
     write_dispatch_id:8 group_segment_aperture_base_hi:4 private_segment_aperture_base_hi:4 max_cu_id:4 \
     max_wave_id:4 max_legacy_doorbell_dispatch_id_plus_1:8 legacy_doorbell_lock:4 reserved2:36 \
     read_dispatch_id:8 read_dispatch_id_field_base_byte_offset:4 compute_tmpring_size:4 \
     scratch_resource_descriptor:16 scratch_backing_memory_location:8 scratch_backing_memory_byte_size:8 \
     scratch_wave64_lane_byte_size:4 queue_properties:4 scratch_max_use_index:8 queue_inactive_signal:@ \
     alt_scratch_max_use_index:8 alt_scratch:48",
);

/// `amd_signal_t`.
pub(crate) const SIGNAL: StructureLayout = (
    "signal",
    "kind:8 value:8 event_mailbox_ptr:@ event_id:4 reserved1:4 start_ts:8 end_ts:8 reserved2:16",
);

pub(crate) const SAVE_AREA_HEADER: StructureLayout = (
    "save area",
    "wave_state:16 debug_offset:4 debug_size:4 err_payload_addr:@ err_event_id:4 reserved1:4",
);

pub(crate) const DISPATCH: StructureLayout = (
    "dispatch",
    "header:2 setup:2 workgroup_size_x:2 workgroup_size_y:2 workgroup_size_z:2 reserved0:2 grid_size_x:4 \
     grid_size_y:4 grid_size_z:4 private_segment_size:4 group_segment_size:4 kernel_object:@ \
     kernarg_address:@ reserved2:8 completion_signal:@",
);

pub(crate) const BARRIER: StructureLayout = (
    "barrier",
    "header:2 reserved0:6 dep0:@ dep1:@ dep2:@ dep3:@ dep4:@ reserved2:8 completion_signal:@",
);

/// AMD's packet that runs a buffer of PM4 commands.
pub(crate) const COMMANDS: StructureLayout = (
    "commands",
    "header:2 format:2 jump:4 buffer:@ control:4 remaining_words:4 reserved:32 completion_signal:@",
);

/// A copy of one structure.
pub(crate) struct Structure {
    pub layout: StructureLayout,
    pub bytes: Vec<u8>,
}

/// Returns each field's name, its bytes, and whether it is an address.
fn fields(layout: StructureLayout) -> impl Iterator<Item = (&'static str, Range<usize>, bool)> {
    let named = layout.1.split(' ').filter_map(|x| x.split_once(':'));
    named.scan(0, |end, (name, size)| {
        let start = *end;
        *end += size.parse().unwrap_or(8);
        Some((name, start..*end, size == "@"))
    })
}

/// Returns where a field lies. The name is one of this file's.
pub(crate) fn place(layout: StructureLayout, name: &str) -> Range<usize> {
    let found = fields(layout).find(|field| field.0 == name);
    found.expect("the layout has the field").1
}

impl Structure {
    pub fn zeroed(layout: StructureLayout) -> Self {
        let bytes = vec![0; fields(layout).last().map_or(0, |field| field.1.end)];
        Structure { layout, bytes }
    }

    pub fn get(&self, name: &str) -> u64 {
        number(&self.bytes[place(self.layout, name)])
    }

    pub fn set(&mut self, name: &str, value: u64) {
        let field = &mut self.bytes[place(self.layout, name)];
        field.copy_from_slice(&value.to_le_bytes()[..field.len()]);
    }

    /// Returns each field as text.
    pub fn describe(&self, address: impl Fn(u64) -> String) -> Vec<(&'static str, String)> {
        let text = |bytes: &[u8], is_address| match bytes.len() {
            _ if bytes.iter().all(|&byte| byte == 0) => "0x0".into(),
            _ if is_address => address(number(bytes)),
            ..=8 => format!("{:#x}", number(bytes)),
            _ => words(bytes),
        };
        let describe = |(name, place, is_address)| (name, text(&self.bytes[place], is_address));
        fields(self.layout).map(describe).collect()
    }
}

/// Reads a little-endian number of up to eight bytes.
pub(crate) fn number(bytes: &[u8]) -> u64 {
    (bytes.iter()).rfold(0, |sum, &byte| sum << 8 | u64::from(byte))
}

/// Prints bytes as 32-bit words.
pub(crate) fn words(bytes: &[u8]) -> String {
    Vec::from_iter(bytes.chunks(4).map(|word| format!("{:x}", number(word)))).join(" ")
}
