//! The driver's state for one process, and the requests that set it up.

use std::collections::BTreeMap;
use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use tensile_core::{Product, Target};
use tensile_sim::{Device, SharedBytes};

use crate::backing::{DeviceFile, ProgramMemory, SharedPages};
use crate::card::{CLOCK_KILOHERTZ, DriverCard, gpu_id};
use crate::events::EventTable;
use crate::layout::{APERTURES, Structure};
use crate::log::{DriverLog, LoggedStructure};
use crate::memory::BufferObject;
use crate::queues::{DOORBELL_BYTES, UserQueue, doorbell_offset};
use crate::refusal::{Result, demand, invalid};
use crate::settings::StandInDriver;

/// The addresses that a GPU can map.
pub(crate) const GPU_ADDRESSES: std::ops::Range<u64> = 1 << 16..1 << 47;

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// One GPU as a process sees it.
pub(crate) struct ProcessGpu {
    pub card: DriverCard,
    /// Its memory is the process's address space on the GPU.
    pub device: Device,
    pub render_node: DeviceFile,
    /// The descriptor of the render node whose address space was acquired.
    pub render_fd: Option<u32>,
    pub has_memory_policy: bool,
    pub doorbells: Arc<SharedPages>,
    /// How often the instruction cache has been invalidated.
    pub invalidations: u64,
    /// Whether a fault has stopped its queues for good.
    pub is_evicted: bool,
}

pub(crate) struct DriverProcess {
    pub driver: StandInDriver,
    pub log: Arc<Mutex<DriverLog>>,
    pub program: ProgramMemory,
    pub kfd: DeviceFile,
    pub gpus: Vec<ProcessGpu>,
    /// By handle.
    pub buffers: BTreeMap<u64, BufferObject>,
    pub allocation_count: u64,
    pub events: EventTable,
    /// By ID.
    pub queues: BTreeMap<u64, UserQueue>,
    pub is_runtime_enabled: bool,
    started: Instant,
}

impl DriverProcess {
    pub fn new(
        driver: &StandInDriver,
        log: Arc<Mutex<DriverLog>>,
        program: ProgramMemory,
    ) -> io::Result<Self> {
        let kfd = DeviceFile::new()?;
        let gpu = |(position, card): (usize, DriverCard)| {
            let (sramecc, xnack) = (card.0.has_sramecc(), card.0.has_xnack());
            let target = Target::new(card.0, sramecc.then_some(true), xnack.then_some(false));
            Ok(ProcessGpu {
                card,
                device: Device::new(target, Product::of(card.0).compute_units),
                render_node: DeviceFile::new()?,
                render_fd: None,
                has_memory_policy: false,
                doorbells: kfd.map(doorbell_offset(position), DOORBELL_BYTES)?,
                invalidations: 0,
                is_evicted: false,
            })
        };
        Ok(DriverProcess {
            gpus: (driver
                .cards
                .iter()
                .map(|&x| DriverCard(x))
                .enumerate()
                .map(gpu))
            .collect::<io::Result<_>>()?,
            driver: driver.clone(),
            log,
            program,
            kfd,
            buffers: BTreeMap::new(),
            allocation_count: 0,
            events: EventTable::default(),
            queues: BTreeMap::new(),
            is_runtime_enabled: false,
            started: Instant::now(),
        })
    }

    /// Returns the position of the GPU with this ID.
    pub fn gpu(&self, id: u64) -> Result<usize> {
        let found = (0..self.gpus.len()).find(|&position| gpu_id(position) == id);
        found.ok_or_else(|| invalid(format!("no GPU has the ID {id}")))
    }

    /// As `gpu`, for a request that needs the GPU's address space.
    pub fn bound_gpu(&self, id: u64) -> Result<usize> {
        let gpu = self.gpu(id)?;
        demand!(
            self.gpus[gpu].render_fd.is_some(),
            ENODEV,
            "the address space was not acquired"
        );
        Ok(gpu)
    }

    /// Returns the GPUs' clock counter, which follows the host's time.
    pub fn ticks(&self) -> u64 {
        1 + self.started.elapsed().as_nanos() as u64 / (1_000_000 / CLOCK_KILOHERTZ)
    }

    /// Adds a structure to the log, with further fields.
    pub fn note(&self, structure: &Structure, more: impl FnOnce() -> Vec<(&'static str, String)>) {
        if self.driver.is_logged {
            let mut fields = structure.describe(|address| self.describe_address(address));
            fields.extend(more());
            let name = structure.layout.0;
            lock(&self.log)
                .structures
                .push(LoggedStructure { name, fields });
        }
    }

    /// Serves any request but `WAIT_EVENTS`.
    pub fn serve(&mut self, thread: u32, request: &mut Structure) -> Result {
        match request.layout.0 {
            "GET_VERSION" => {
                request.set("major_version", 1);
                request.set("minor_version", self.driver.minor_version.into());
            }
            "GET_CLOCK_COUNTERS" => {
                let nanoseconds = self.started.elapsed().as_nanos() as u64;
                request.set("gpu_clock_counter", self.ticks());
                request.set("cpu_clock_counter", nanoseconds);
                request.set("system_clock_counter", nanoseconds);
                request.set("system_clock_freq", 1_000_000_000);
            }
            "GET_PROCESS_APERTURES_NEW" => self.list_apertures(request)?,
            "ACQUIRE_VM" => {
                let (gpu, fd) = (
                    self.gpu(request.get("gpu_id"))?,
                    request.get("drm_fd") as u32,
                );
                let gpu = &mut self.gpus[gpu];
                demand!(
                    gpu.render_node.is(thread, fd),
                    EINVAL,
                    "that is not the GPU's render node"
                );
                demand!(
                    *gpu.render_fd.get_or_insert(fd) == fd,
                    EBUSY,
                    "the process has another address space"
                );
            }
            "SET_MEMORY_POLICY" => {
                let policies = request.get("default_policy") | request.get("alternate_policy");
                demand!(policies <= 1, EINVAL, "a policy is unknown");
                let gpu = self.bound_gpu(request.get("gpu_id"))?;
                self.gpus[gpu].has_memory_policy = true;
            }
            "SET_XNACK_MODE" => {
                let mode = request.get("xnack_enabled") as i32;
                demand!(
                    mode < 0 || self.queues.is_empty(),
                    EBUSY,
                    "there are queues"
                );
                demand!(mode <= 0, EPERM, "the GPUs cannot retry");
                request.set("xnack_enabled", 0);
            }
            "RUNTIME_ENABLE" => {
                let enables = request.get("mode_mask") & 1 != 0;
                demand!(
                    !(enables && self.is_runtime_enabled),
                    EBUSY,
                    "a runtime is enabled"
                );
                demand!(
                    !enables || self.queues.is_empty(),
                    EEXIST,
                    "there are queues"
                );
                self.is_runtime_enabled = enables;
            }
            "SET_SCRATCH_BACKING_VA" | "SET_TRAP_HANDLER" => {
                self.bound_gpu(request.get("gpu_id")).map(drop)?
            }
            "ALLOC_MEMORY_OF_GPU" => self.allocate(request)?,
            "AVAILABLE_MEMORY" => request.set(
                "available",
                self.available(self.gpu(request.get("gpu_id"))?),
            ),
            "FREE_MEMORY_OF_GPU" => self.free(request.get("handle"))?,
            "MAP_MEMORY_TO_GPU" => self.for_each_gpu(request, Self::map)?,
            "UNMAP_MEMORY_FROM_GPU" => self.for_each_gpu(request, Self::unmap)?,
            "CREATE_EVENT" => self.create_event(request)?,
            "DESTROY_EVENT" => {
                self.events.destroy(request.get("event_id"))?;
                lock(&self.log).live_events -= 1;
            }
            "SET_EVENT" => self.events.set_signal(request.get("event_id"))?,
            "CREATE_QUEUE" => self.create_queue(request)?,
            "DESTROY_QUEUE" => {
                let queue = self.queues.remove(&request.get("queue_id"));
                demand!(queue.is_some(), EINVAL, "there is no such queue");
            }
            other => return Err(invalid(format!("{other} has no handler"))),
        }
        Ok(())
    }

    fn list_apertures(&self, request: &mut Structure) -> Result {
        let (room, count) = (request.get("num_of_nodes") as usize, self.gpus.len());
        demand!(
            room <= count + 1,
            EINVAL,
            "there is room for more entries than there are nodes"
        );
        for position in 0..room.min(count) {
            let mut entry = Structure::zeroed(APERTURES);
            for (name, value) in [
                ("lds_base", 1 << 48),
                ("lds_limit", 1 << 48 | 0xffff_ffff),
                ("scratch_base", 2 << 48),
                ("scratch_limit", 2 << 48 | 0xffff_ffff),
                ("gpuvm_base", GPU_ADDRESSES.start),
                ("gpuvm_limit", GPU_ADDRESSES.end - 1),
                ("gpu_id", gpu_id(position)),
            ] {
                entry.set(name, value);
            }
            let list = self
                .program
                .starting_at(request.get("kfd_process_device_apertures_ptr"));
            list.put((position * entry.bytes.len()) as u64, &entry.bytes)?;
        }
        request.set(
            "num_of_nodes",
            if room == 0 { count } else { room.min(count) } as u64,
        );
        Ok(())
    }

    /// Reads an array from the program's memory.
    pub fn read_array(&self, address: u64, count: u64, size: u64) -> Result<Vec<u8>> {
        demand!(count <= 1 << 16, ENOMEM, "the array has {count} entries");
        let mut bytes = vec![0; (count * size) as usize];
        self.program.get(address, &mut bytes)?;
        Ok(bytes)
    }

    /// Whether the process has not ended.
    pub fn is_alive(&self) -> bool {
        // A living process gives an error for the null address, and a dead one no bytes.
        self.program
            .get(0, &mut [0])
            .is_err_and(|x| x.kind() != io::ErrorKind::UnexpectedEof)
    }
}

/// Reads 64 bits at once.
pub(crate) fn read_u64(bytes: &dyn SharedBytes, offset: u64) -> u64 {
    let mut value = [0; 8];
    bytes.read(offset, &mut value);
    u64::from_le_bytes(value)
}
