//! Tests requests that no working runtime makes. The workspace's tests run whole programs.

use std::process::Command;
use std::sync::{Arc, Mutex};

use tensile_core::Processor;

use crate::backing::ProgramMemory;
use crate::card::DriverCard;
use crate::card::gpu_id;
use crate::layout::{REQUESTS, Structure};
use crate::process::{DriverProcess, lock};
use crate::{StandInDriver, events};

const CARD: Processor = Processor::Gfx90a;

/// Returns the driver's state for the test's own process, with its GPU's address space acquired.
fn own_process() -> DriverProcess {
    let program = ProgramMemory::of(std::process::id()).unwrap();
    let mut process =
        DriverProcess::new(&StandInDriver::new([CARD]), Arc::default(), program).unwrap();
    process.gpus[0].render_fd = Some(0);
    process
}

fn request(name: &str, fields: &[(&str, u64)]) -> Structure {
    let layout = REQUESTS.iter().find(|x| x.2.0 == name).unwrap().2;
    let mut request = Structure::zeroed(layout);
    for &(field, value) in fields {
        request.set(field, value);
    }
    request
}

#[test]
fn addresses_and_sizes_that_overflow_are_refused() {
    let (mut process, gpu, sizes) = (
        own_process(),
        ("gpu_id", gpu_id(0)),
        DriverCard(CARD).save_area(false),
    );
    let host_memory = [gpu, ("size", 4096), ("flags", 4), ("mmap_offset", u64::MAX)];
    assert!(
        process
            .allocate(&mut request("ALLOC_MEMORY_OF_GPU", &host_memory))
            .is_err()
    );
    assert!(
        process
            .serve_render_node(DriverCard(CARD), 0x05, u64::MAX)
            .is_err()
    );

    let (page, save_area) = (1 << 20, 1 << 30);
    for (address, size) in [(page, 4096), (save_area, sizes.whole + sizes.debugger)] {
        let fields = [
            gpu,
            ("va_addr", address),
            ("size", size),
            ("flags", 0x8000_0002),
        ];
        let mut buffer = request("ALLOC_MEMORY_OF_GPU", &fields);
        assert!(
            process.allocate(&mut buffer).is_ok() && process.map(buffer.get("handle"), 0).is_ok()
        );
    }
    for (eop_bytes, is_valid) in [(u64::MAX, false), (u64::MAX - 4095, false), (4096, true)] {
        let fields = [
            gpu,
            ("queue_type", 2),
            ("ring_size", 4096),
            ("ring_base_address", page),
            ("write_pointer_address", page),
            ("read_pointer_address", page),
            ("ctl_stack_size", sizes.control_stack),
            ("ctx_save_restore_size", sizes.whole),
            ("ctx_save_restore_address", save_area),
            ("eop_buffer_address", page),
            ("eop_buffer_size", eop_bytes),
        ];
        let created = process.create_queue(&mut request("CREATE_QUEUE", &fields));
        assert_eq!(created.is_ok(), is_valid);
    }
}

#[test]
fn a_refused_wait_does_not_swallow_the_next_signal() {
    let process = Mutex::new(own_process());
    let mut event = request(
        "CREATE_EVENT",
        &[("event_type", events::MEMORY_FAULT), ("auto_reset", 1)],
    );
    assert!(lock(&process).create_event(&mut event).is_ok());
    // The second entry names no event.
    let mut entries = [[0, 0, 0, 0, 0, event.get("event_id")], [0; 6]];
    let mut wait = |count| {
        let fields = [
            ("events_ptr", entries.as_mut_ptr() as u64),
            ("num_events", count),
        ];
        let mut request = request("WAIT_EVENTS", &fields);
        let waited = events::wait(&process, &mut request);
        waited.ok().map(|()| request.get("wait_result"))
    };
    assert_eq!(wait(2), None);
    lock(&process).events.raise(events::MEMORY_FAULT, &[]);
    assert_eq!(wait(1), Some(0));
}

#[test]
fn processes_that_have_ended_keep_no_files_open() {
    let script = "for i in $(seq 50); do (: </dev/kfd) || exit 1; done; ls /proc/$PPID/fd";
    let run = StandInDriver::new([CARD]).run(Command::new("sh").args(["-c", script]));
    let output = run.unwrap().output;
    let files = String::from_utf8_lossy(&output.stdout).lines().count();
    assert!(output.status.success() && files < 100, "{files} files");
}
