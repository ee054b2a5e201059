//! The packet processor: takes AQL packets from a process's queues, and runs them on the simulator.
//!
//! It is as lazy as the hardware may be. It frees a packet's slot before it reads the arguments, and
//! keeps a kernel's code until the instruction cache is invalidated.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use tensile_sim::{Checks, Device, Launch, LoadedKernel, Options};

use crate::card::gpu_id;
use crate::events::{HARDWARE_EXCEPTION, MEMORY_FAULT};
use crate::layout::{BARRIER, COMMANDS, DISPATCH, QUEUE, SAVE_AREA_HEADER, SIGNAL};
use crate::layout::{Structure, StructureLayout, number, place, words};
use crate::memory::{EXECUTABLE, VRAM};
use crate::process::{DriverProcess, lock, read_u64};
use crate::settings::KernelFailure;

const INVALID: u8 = 1;
const PROFILES: u64 = 1 << 3;
/// The driver's bit for a packet of an unknown form.
const UNSUPPORTED_PACKET: u64 = 1 << 19;
/// The most arguments that a kernel is given whose descriptor states no size.
const UNSTATED_ARGUMENT_BYTES: u64 = 512;

/// Why a queue stops.
enum QueueFault {
    /// The GPU cannot reach this address, or 0 if the simulator does not say which.
    Memory(u64, String),
    Packet(String),
    Reset,
}

type Result<T = ()> = std::result::Result<T, QueueFault>;

fn check(is_valid: bool, complaint: &str) -> Result {
    is_valid
        .then_some(())
        .ok_or_else(|| QueueFault::Packet(complaint.into()))
}

/// A GPU's view of memory.
struct GpuView(Device);

impl GpuView {
    fn read(&self, address: u64, len: u64) -> Result<Vec<u8>> {
        let mut bytes = vec![0; len as usize];
        let read = self.0.memory().read(address, &mut bytes);
        read.map(|()| bytes)
            .map_err(|x| QueueFault::Memory(address, x.to_string()))
    }

    fn number(&self, address: u64, len: u64) -> Result<u64> {
        self.read(address, len).map(|bytes| number(&bytes))
    }

    fn structure(&self, layout: StructureLayout, address: u64) -> Result<Structure> {
        let bytes = self.read(address, Structure::zeroed(layout).bytes.len() as u64)?;
        Ok(Structure { layout, bytes })
    }

    fn write(&self, address: u64, bytes: &[u8]) -> Result {
        let written = self.0.memory().write(address, bytes);
        written.map_err(|x| QueueFault::Memory(address, x.to_string()))
    }

    fn set(&self, layout: StructureLayout, address: u64, name: &str, value: u64) -> Result {
        self.write(
            address + place(layout, name).start as u64,
            &value.to_le_bytes(),
        )
    }
}

pub(crate) struct PacketProcessor<'a> {
    process: &'a Mutex<DriverProcess>,
    /// The instruction caches: kernels by their GPU and their descriptor's address.
    kernels: HashMap<(usize, u64), LoadedKernel>,
}

impl<'a> PacketProcessor<'a> {
    /// Serves a process's queues until it has ended.
    pub fn run(process: &'a Mutex<DriverProcess>) {
        let kernels = HashMap::new();
        let mut processor = PacketProcessor { process, kernels };
        let (lag, mut rest) = (lock(process).driver.lag, Duration::ZERO);
        while rest.is_zero() || lock(process).is_alive() {
            std::thread::sleep(if rest.is_zero() { rest } else { rest + lag });
            let queues = Vec::from_iter(lock(process).queues.iter().map(|(&id, x)| (id, x.gpu)));
            rest = (2 * rest).clamp(Duration::from_micros(20), Duration::from_millis(1));
            for (id, gpu) in queues {
                match processor.step(id) {
                    Ok(false) => {}
                    Ok(true) => rest = Duration::ZERO,
                    Err(fault) => stop(&mut lock(process), id, gpu, fault),
                }
            }
        }
    }

    /// Runs a queue's next packet, and returns whether one was ready.
    fn step(&mut self, id: u64) -> Result<bool> {
        let mut process = lock(self.process);
        let Some((view, gpu, packet)) = next_packet(&process, id)? else {
            return Ok(false);
        };
        let field = |name| packet.get(name);
        let code =
            (packet.layout == DISPATCH).then(|| process.mapped_at(gpu, field("kernel_object")));
        let is_in_vram = code
            .flatten()
            .is_some_and(|(_, buffer)| buffer.flags & VRAM != 0);
        let failure = process.driver.failure.filter(|_| is_in_vram);
        if failure == Some(KernelFailure::SurvivedFault) {
            process.events.raise(
                MEMORY_FAULT,
                &[1, 0, 0, 0, 0x5000, 0, gpu_id(gpu) as u32, 0],
            );
        }
        let Some(queue) = process.queues.get_mut(&id) else {
            return Ok(false);
        };
        match failure {
            Some(KernelFailure::Reset) => return Err(QueueFault::Reset),
            Some(KernelFailure::Refusal) => check(false, "a kernel's packet is refused")?,
            Some(KernelFailure::Stall(time))
                if queue
                    .stalled_since
                    .get_or_insert_with(Instant::now)
                    .elapsed()
                    < time =>
            {
                return Ok(false);
            }
            _ => {}
        }
        view.write(queue.ring + queue.next % queue.packets * 64, &[INVALID, 0])?;
        queue.next += 1;
        view.write(queue.read_pointer, &queue.next.to_le_bytes())?;
        // The packet processor finds the queue's structure from the read pointer.
        let start = queue
            .read_pointer
            .wrapping_sub(view.number(queue.read_pointer + 8, 4)?);
        let (state, is_first, save_area) = (
            view.structure(QUEUE, start)?,
            queue.next == 1,
            queue.save_area,
        );
        check(
            start + place(QUEUE, "write_dispatch_id").start as u64 == queue.write_pointer,
            "the write pointer is not in the queue's structure",
        )?;
        if is_first {
            process.note(&state, Vec::new);
            process.note(&view.structure(SAVE_AREA_HEADER, save_area)?, Vec::new);
        }
        let started = process.ticks();
        match packet.layout {
            DISPATCH => {
                let (kernel, arguments) = self.prepare(&process, gpu, &view, &packet)?;
                let mut checks = Checks::ALL;
                // A runtime's own kernels may copy bytes that nothing has written.
                checks.uninitialised = is_in_vram;
                checks.hazards = is_in_vram || !process.driver.allows_own_hazards;
                // The program may unmap memory while a kernel runs.
                drop(process);
                launch(&view.0, &kernel, &packet, &arguments, checks)?;
                process = lock(self.process);
                lock(&process.log).dispatches += 1;
            }
            COMMANDS => self.run_commands(&mut process, gpu, &view, &packet)?,
            _ => process.note(&packet, Vec::new),
        }
        let times =
            (state.get("queue_properties") & PROFILES != 0).then(|| [started, process.ticks()]);
        if let address @ 1.. = field("completion_signal") {
            complete(&mut process, &view, address, times)?;
        }
        Ok(true)
    }

    /// Checks a dispatch, and returns its kernel and arguments.
    fn prepare(
        &mut self,
        process: &DriverProcess,
        gpu: usize,
        view: &GpuView,
        packet: &Structure,
    ) -> Result<(LoadedKernel, Vec<u8>)> {
        let [code, arguments] = ["kernel_object", "kernarg_address"].map(|x| packet.get(x));
        let buffer = |address| {
            let found = process.mapped_at(gpu, address).map(|(_, buffer)| buffer);
            found.ok_or_else(|| QueueFault::Memory(address, format!("{address:#x} is not mapped")))
        };
        let (state, code_buffer) = (&process.gpus[gpu], buffer(code)?);
        check(
            state.has_memory_policy,
            "no memory policy allows unaligned accesses and sets the apertures",
        )?;
        check(
            code_buffer.flags & EXECUTABLE != 0,
            "the code is not executable",
        )?;
        let is_stale = code_buffer.flags & VRAM != 0
            && code_buffer.mappings.contains(&(gpu, state.invalidations));
        check(
            !is_stale,
            "the instruction cache was not invalidated after the code was loaded",
        )?;
        check(
            (1..=3).contains(&packet.get("setup")),
            "a grid has one to three dimensions",
        )?;
        check(
            arguments.is_multiple_of(16),
            "the arguments are not aligned",
        )?;
        check(
            packet.get("private_segment_size") == 0,
            "the stand-in has no scratch memory",
        )?;
        let len = match view.number(code + 8, 4)? {
            0 => (buffer(arguments)?.addresses.end - arguments).min(UNSTATED_ARGUMENT_BYTES),
            stated => stated.min(1 << 16),
        };
        let (descriptor, arguments) = (view.read(code, 64)?, view.read(arguments, len)?);
        process.note(packet, || {
            let pair = |bytes: &[u8]| match process.describe_address(number(bytes)) {
                flags if flags != "elsewhere" => flags,
                _ => words(bytes),
            };
            let arguments = Vec::from_iter(arguments.chunks(8).map(pair)).join(" ");
            vec![("descriptor", words(&descriptor)), ("arguments", arguments)]
        });
        if let Some(kernel) = self.kernels.get(&(gpu, code)) {
            return Ok((kernel.clone(), arguments));
        }
        let kernel = view
            .0
            .load_at(code, len as u32)
            .map_err(|x| QueueFault::Packet(x.to_string()))?;
        self.kernels.insert((gpu, code), kernel.clone());
        Ok((kernel, arguments))
    }

    /// Runs a buffer of PM4 commands. The only one known is `ACQUIRE_MEM`, which invalidates caches.
    fn run_commands(
        &mut self,
        process: &mut DriverProcess,
        gpu: usize,
        view: &GpuView,
        packet: &Structure,
    ) -> Result {
        let header = |opcode: u64, words: u64| 3 << 30 | (words - 2) << 16 | opcode << 8;
        let [format, jump, control, remaining] =
            ["format", "jump", "control", "remaining_words"].map(|x| packet.get(x));
        check(
            (format, jump, control >> 23, remaining) == (1, header(0x3f, 4), 1, 10),
            "the packet is no jump to a buffer of commands",
        )?;
        let address = packet.get("buffer");
        let commands = view.read(address, 4 * (control & 0xf_ffff))?;
        let is_executable = process
            .mapped_at(gpu, address)
            .is_some_and(|(_, x)| x.flags & EXECUTABLE != 0);
        check(is_executable, "the commands are not executable")?;
        let [start, range, rest] = [0..8, 8..24, 24..32].map(|x| {
            words(
                commands
                    .get(x.start..x.end.min(commands.len()))
                    .unwrap_or_default(),
            )
        });
        process.note(packet, || {
            vec![("command", format!("{start} {rest}")), ("range", range)]
        });
        let commands = Vec::from_iter(commands.chunks(4).map(number));
        let (len, word, instruction_cache) = if process.gpus[gpu].card.is_rdna() {
            (8, 7, 3)
        } else {
            (7, 1, 1 << 29)
        };
        check(
            commands.len() == len && commands[0] == header(0x58, len as u64),
            "the command is not this GPU's ACQUIRE_MEM",
        )?;
        if commands[word] & instruction_cache != 0 {
            process.gpus[gpu].invalidations += 1;
            self.kernels.retain(|key, _| key.0 != gpu);
        }
        Ok(())
    }
}

/// Returns a queue's next packet, if it has been announced and waits for nothing.
fn next_packet(process: &DriverProcess, id: u64) -> Result<Option<(GpuView, usize, Structure)>> {
    let Some(queue) = process.queues.get(&id).filter(|x| !x.is_stopped) else {
        return Ok(None);
    };
    let gpu = &process.gpus[queue.gpu];
    // A doorbell gets the index of the last packet.
    if gpu.is_evicted || read_u64(&*gpu.doorbells, queue.doorbell).wrapping_add(1) <= queue.next {
        return Ok(None);
    }
    let view = GpuView(gpu.device.clone());
    let written = view.number(queue.write_pointer, 8)?;
    check(
        written > queue.next,
        "the doorbell is ahead of the write pointer",
    )?;
    let slot = queue.ring + queue.next % queue.packets * 64;
    let layout = match view.number(slot, 1)? as u8 {
        0 => COMMANDS,
        INVALID => return Ok(None),
        2 => DISPATCH,
        3 => BARRIER,
        _ => return Err(QueueFault::Packet("the packet's type is unknown".into())),
    };
    let packet = view.structure(layout, slot)?;
    for name in ["dep0", "dep1", "dep2", "dep3", "dep4"]
        .into_iter()
        .filter(|_| layout == BARRIER)
    {
        if packet.get(name) != 0 && view.structure(SIGNAL, packet.get(name))?.get("value") != 0 {
            return Ok(None);
        }
    }
    Ok(Some((view, queue.gpu, packet)))
}

fn launch(
    device: &Device,
    kernel: &LoadedKernel,
    packet: &Structure,
    arguments: &[u8],
    checks: Checks,
) -> Result {
    let sizes = |names: [&str; 3]| names.map(|name| packet.get(name) as u32);
    let grid = sizes(["grid_size_x", "grid_size_y", "grid_size_z"]);
    let block = sizes(["workgroup_size_x", "workgroup_size_y", "workgroup_size_z"]);
    let unused = packet.get("setup") as usize..;
    let is_flat = grid[unused.clone()]
        .iter()
        .chain(&block[unused])
        .all(|&size| size == 1);
    check(is_flat, "the grid has more dimensions than the packet says")?;
    let mut launch = Launch::new(grid, block, arguments);
    launch.dynamic_lds = packet.get("group_segment_size") as u32;
    let mut options = Options::default();
    options.threads = usize::from(grid.iter().map(|&x| u128::from(x)).product::<u128>() <= 4096);
    options.checks = checks;
    let outcome = device.launch(kernel, &launch, &options);
    outcome
        .map(drop)
        .map_err(|fault| QueueFault::Memory(0, fault.to_string()))
}

/// Counts a signal down, and interrupts the host if the signal has an event.
fn complete(
    process: &mut DriverProcess,
    view: &GpuView,
    address: u64,
    times: Option<[u64; 2]>,
) -> Result {
    let signal = view.structure(SIGNAL, address)?;
    check(
        address.is_multiple_of(64) && signal.get("kind") == 1,
        "the completion signal is no signal",
    )?;
    process.note(&signal, Vec::new);
    for (name, time) in ["start_ts", "end_ts"]
        .into_iter()
        .zip(times.into_iter().flatten())
    {
        view.set(SIGNAL, address, name, time)?;
    }
    view.set(
        SIGNAL,
        address,
        "value",
        signal.get("value").wrapping_sub(1),
    )?;
    if let mailbox @ 1.. = signal.get("event_mailbox_ptr") {
        view.write(mailbox, &signal.get("event_id").to_le_bytes())?;
        let interrupted = process.events.interrupt(signal.get("event_id"));
        interrupted.map_err(|refusal| QueueFault::Packet(refusal.1))?;
    }
    Ok(())
}

/// Reports a fault as the driver does.
fn stop(process: &mut DriverProcess, id: u64, gpu: usize, fault: QueueFault) {
    if !process.is_alive() {
        return;
    }
    let gpu_id = gpu_id(gpu) as u32;
    let complaint = match fault {
        QueueFault::Memory(address, complaint) => {
            process.gpus[gpu].is_evicted = true;
            let (page, is_imprecise) = (address & !0xfff, u32::from(address == 0));
            let data = [
                1,
                0,
                0,
                is_imprecise,
                page as u32,
                (page >> 32) as u32,
                gpu_id,
                0,
            ];
            process.events.raise(MEMORY_FAULT, &data);
            complaint
        }
        QueueFault::Reset => {
            process.gpus[gpu].is_evicted = true;
            process.events.raise(HARDWARE_EXCEPTION, &[0, 0, 1, gpu_id]);
            "the GPU is reset".into()
        }
        QueueFault::Packet(complaint) => {
            let queue = process.queues.get_mut(&id).map(|queue| {
                queue.is_stopped = true;
                queue.save_area
            });
            // The save area says where a runtime wants the reason, and which event to set.
            let view = GpuView(process.gpus[gpu].device.clone());
            let header = queue.and_then(|address| view.structure(SAVE_AREA_HEADER, address).ok());
            if let Some(header) = header.filter(|_| process.is_runtime_enabled) {
                let _ = process.program.put(
                    header.get("err_payload_addr"),
                    &UNSUPPORTED_PACKET.to_le_bytes(),
                );
                let _ = process.events.set_signal(header.get("err_event_id"));
            }
            complaint
        }
    };
    lock(&process.log).complain(format_args!("queue {id} stops: {complaint}"));
}
