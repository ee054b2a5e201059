//! `kfd:` devices, on the stand-in for Linux's driver.
//!
//! A process has one driver, so each test runs again in a process of its own, which the stand-in serves.

use std::process::Command;
use std::time::{Duration, Instant};

use tensile_rt::{
    DataType, Device, DeviceArray, ElementTypes, Error, Handle, Library, Pointers, Problem,
    Processor, Stream, Transpose,
};
use tensile_sim_kfd::{DriverLog, KernelFailure, StandInDriver};
use tensile_tests::allocations;

const IS_SERVED: &str = "TENSILE_TEST_LIBRARY";
const CARD: Processor = Processor::Gfx1100;

fn machine(change: impl FnOnce(&mut StandInDriver)) -> StandInDriver {
    let mut driver = StandInDriver::new([CARD]);
    change(&mut driver);
    driver
}

/// Runs the tests with this text in their name, which must pass.
fn run_tests(driver: &StandInDriver, filter: &str, variables: &[(&str, &str)]) -> DriverLog {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.arg(filter).env_remove("ROCR_VISIBLE_DEVICES");
    let run = driver.run(command.envs(variables.iter().copied())).unwrap();
    let printed = String::from_utf8_lossy(&run.output.stdout);
    let has_run = run.output.status.success() && !printed.contains(" 0 passed");
    assert!(has_run, "{printed}{:#?}", run.log.complaints);
    run.log
}

/// Builds the f32 kernels of the card.
fn build(folder: &tempfile::TempDir, transposes: Option<[bool; 2]>) -> String {
    let (file, mut builder) = (
        folder.path().join("f32.tensile"),
        tensile_build::Builder::new(),
    );
    builder
        .target(CARD.name())
        .backend(tensile_build::Backend::Builtin);
    builder.only_types(ElementTypes::uniform(DataType::F32));
    if let Some([a, b]) = transposes {
        builder.only_transposes(a, b);
    }
    builder.cache_dir(folder.path().join("cache"));
    builder.create_container(&file, &|_| {}).unwrap();
    file.display().to_string()
}

/// Runs `program` on each machine. Returns the logs, or `None` in the processes that are served.
fn serve(
    drivers: &[StandInDriver],
    variables: &[(&str, &str)],
    program: impl FnOnce(Library),
) -> Option<Vec<DriverLog>> {
    if let Ok(library) = std::env::var(IS_SERVED) {
        program(Library::open(library).unwrap());
        return None;
    }
    let folder = tempfile::tempdir().unwrap();
    let library = build(&folder, Some([true, false]));
    let variables = [variables, &[(IS_SERVED, &library)]].concat();
    let name = std::thread::current().name().unwrap().to_owned();
    Some(Vec::from_iter(
        drivers.iter().map(|x| run_tests(x, &name, &variables)),
    ))
}

/// As `serve`, and the driver must have no complaint. Only the event page and the two events of
/// exceptions may be left at the end.
fn serve_cleanly(
    drivers: &[StandInDriver],
    variables: &[(&str, &str)],
    program: impl FnOnce(Library),
) -> Vec<DriverLog> {
    let logs = serve(drivers, variables, program).unwrap_or_default();
    for log in &logs {
        assert!(
            log.complaints.is_empty() && (log.live_buffers, log.live_events) == (1, 2),
            "{log:?}"
        );
    }
    logs
}

fn stream() -> Stream {
    Device::open("kfd:0").unwrap().stream().unwrap()
}

/// Enqueues `x · xᵀ`, and frees `x` at once.
fn square(gpu: &Handle<'_>, stream: &Stream, scale: f32) -> Result<DeviceArray<f32>, Error> {
    let x = stream.upload(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0].map(|x| x * scale), [2, 3])?;
    let mut y = stream.zeros([2, 2])?;
    gpu.matmul(&x, x.t(), &mut y).run().map(|()| y)
}

const SQUARE: [f32; 4] = [14.0, 32.0, 32.0, 77.0];

#[track_caller]
fn assert_says<T>(result: Result<T, Error>, words: &str) {
    let message = result.err().expect("it fails").to_string();
    assert!(message.contains(words), "{message}");
}

#[test]
fn the_tests_of_arrays_and_products_pass() {
    let folder = tempfile::tempdir().unwrap();
    let setting = format!("1,6,kfd:0,{}", build(&folder, None));
    for filter in ["arrays::random_views", "products_of_f32_agree"] {
        let log = run_tests(&machine(|_| ()), filter, &[("RANDOM_PRODUCTS", &setting)]);
        assert!(log.complaints.is_empty() && log.dispatches > 20, "{log:?}");
    }
}

#[test]
fn every_card_copies_and_clears_any_range_under_old_and_new_drivers() {
    let cards = Processor::ALL
        .iter()
        .filter(|x| !x.is_generic() && !x.name().starts_with("gfx8"));
    // Drivers have named the first two gfx942 for a long time, and old ones refuse the third.
    let is_known = |x: Processor, is_old: bool| match x {
        Processor::Gfx940 | Processor::Gfx941 => false,
        Processor::Gfx1151 => !is_old,
        _ => true,
    };
    let drivers = [14, 23].map(|minor_version: u32| StandInDriver {
        minor_version,
        ..StandInDriver::new(
            cards
                .clone()
                .filter(|&&x| is_known(x, minor_version < 18))
                .copied(),
        )
    });
    serve_cleanly(&drivers, &[], |_| {
        let rng = &mut fastrand::Rng::with_seed(1);
        let open = |ordinal: u32| match Device::open(&format!("kfd:{ordinal}")) {
            Err(Error::NoDevice(_)) => None,
            opened => Some(opened.unwrap()),
        };
        let copy = |device: Device| {
            let (len, start) = (rng.usize(20_000..40_000), rng.usize(..50));
            let array = device.stream().unwrap().zeros::<i8>([len]).unwrap();
            assert_eq!(array.to_vec().unwrap(), vec![0; len]);
            let mut bytes = Vec::from_iter((0..5000).map(|_| rng.u8(..)));
            let buffer = device.upload(&bytes).unwrap();
            bytes[start..][..999].fill(7);
            buffer.write(start as u64, &[7; 999]).unwrap();
            assert_eq!(buffer.to_vec().unwrap(), bytes, "{device:?}");
        };
        assert!((0..).map_while(open).map(copy).count() > 25);
    });
}

#[test]
fn a_copy_that_outgrows_the_staging_buffer_is_whole() {
    serve_cleanly(
        &[machine(|x| x.lag = Duration::from_millis(30))],
        &[],
        |_| {
            let values = Vec::from_iter(0..(9 << 18) + 3);
            let array = stream().upload::<i32>(&values, [values.len()]).unwrap();
            assert!(array.to_vec().unwrap() == values);
        },
    );
}

#[test]
fn cards_are_described_as_hip_does_and_can_be_hidden() {
    let cards = [Processor::Gfx803, Processor::Gfx90a, Processor::Gfx1151];
    serve_cleanly(
        &[StandInDriver::new(cards)],
        &[("ROCR_VISIBLE_DEVICES", "2,1,0,7,1")],
        |_| {
            let describe = |name| Device::open(name).map(|x| x.hardware().to_string());
            assert_eq!(describe("kfd:0").unwrap(), "gfx1151,cus=20");
            assert_eq!(describe("kfd:1").unwrap(), "gfx90a:sramecc+:xnack-,cus=110");
            assert_says(describe("kfd:2"), "needs gfx900 or later");
            assert_says(describe("kfd:3"), "ROCR_VISIBLE_DEVICES names is 3");
            assert_says(describe("kfd:x"), "takes a GPU's number");
        },
    );
}

#[test]
fn a_machine_without_a_usable_driver_says_what_to_do() {
    if let Ok(words) = std::env::var("WORDS") {
        assert!(matches!(Device::open("kfd:0"), Err(Error::NoRuntime(_))));
        return assert_says(Device::open("kfd:0"), &words);
    }
    let name = std::thread::current().name().unwrap().to_owned();
    let unknown_card =
        |x: &mut StandInDriver| (x.minor_version, x.cards) = (17, vec![Processor::Gfx1151]);
    for (driver, timeout, words) in [
        (StandInDriver::new([]), "", "load Linux's amdgpu driver"),
        (
            machine(|x| x.forbidden = Some("/dev/kfd")),
            "",
            "join the group `render`",
        ),
        (
            machine(|x| x.forbidden = Some("/dev/dri")),
            "",
            "renderD128: Permission denied",
        ),
        (
            machine(|x| x.minor_version = 11),
            "",
            "version 1.11, but `kfd:` needs 1.14",
        ),
        (machine(unknown_card), "", "too old for the card"),
        (machine(|_| ()), "soon", "TENSILE_KFD_TIMEOUT is `soon`"),
    ] {
        let log = run_tests(
            &driver,
            &name,
            &[("WORDS", words), ("TENSILE_KFD_TIMEOUT", timeout)],
        );
        assert!(log.live_buffers <= 1, "{log:?}");
    }
}

#[test]
fn a_full_memory_is_an_error_only_if_nothing_is_about_to_be_freed() {
    let driver = machine(|x| (x.memory_bytes, x.lag) = (1 << 20, Duration::from_millis(20)));
    let logs = serve(&[driver], &[], |_| {
        let stream = stream();
        for _ in 0..3 {
            stream.zeros::<i8>([700 << 10]).unwrap();
        }
        for bytes in [1 << 20, 1 << 50, u64::MAX] {
            assert!(matches!(
                stream.device().allocate(bytes),
                Err(Error::OutOfMemory { .. })
            ));
        }
    });
    for log in logs.into_iter().flatten() {
        assert!(
            log.complaints.iter().all(|x| x.contains("memory is full")),
            "{log:?}"
        );
        assert_eq!(log.live_buffers, 1);
    }
}

#[test]
fn a_kernel_that_faults_fails_every_later_call() {
    let logs = serve(&[machine(|_| ())], &[], |library| {
        let stream = stream();
        let problem = Problem::gemm(
            ElementTypes::uniform(DataType::F32),
            Transpose::Yes,
            Transpose::No,
            8,
            8,
            8,
        );
        let plan = library.plan(stream.device().hardware(), &problem).unwrap();
        let buffer = stream.device().upload(&[0; 256]).unwrap();
        let address = buffer.as_slice().address();
        // SAFETY: it is not, but only the simulator sees that.
        unsafe { plan.launch(&stream, &Pointers::new(address, address, address, 1 << 20)) }
            .unwrap();
        assert_says(stream.synchronize(), "memory fault");
        assert_says(buffer.to_vec(), "memory fault");
        assert_says(stream.record(), "cannot use its GPUs any more");
        assert_says(Device::open("kfd:0"), "memory fault");
    });
    logs.into_iter()
        .flatten()
        .for_each(|log| assert_eq!((log.complaints.len(), log.live_buffers), (1, 1), "{log:?}"));
}

#[test]
fn each_failure_of_a_kernel_is_reported_and_dropping_the_device_frees_all() {
    for (failure, words) in [
        (KernelFailure::Reset, "hung, and the driver reset it"),
        (
            KernelFailure::Refusal,
            "stopped its queue with the code 0x80000",
        ),
        (
            KernelFailure::SurvivedFault,
            "memory fault in the page at 0x5000",
        ),
        (KernelFailure::Stall(Duration::MAX), "has not ended in 1 s"),
    ] {
        let variables = [("WORDS", words), ("TENSILE_KFD_TIMEOUT", "1")];
        let logs = serve(
            &[machine(|x| x.failure = Some(failure))],
            &variables,
            |library| {
                let stream = stream();
                let outcome = square(&Handle::new(&library, &stream).unwrap(), &stream, 1.0);
                assert_says(
                    outcome.and_then(|y| y.to_vec()),
                    &std::env::var("WORDS").unwrap(),
                );
            },
        );
        let Some(logs) = logs else { return };
        assert_eq!(logs[0].live_buffers, 1, "{logs:?}");
    }
}

#[test]
fn a_kernel_that_hangs_is_an_error_and_keeps_its_memory() {
    let driver = machine(|x| x.failure = Some(KernelFailure::Stall(Duration::from_secs(4))));
    let logs = serve_cleanly(&[driver], &[("TENSILE_KFD_TIMEOUT", "2")], |library| {
        let stream = stream();
        let gpu = Handle::new(&library, &stream).unwrap();
        let y = square(&gpu, &stream, 1.0).unwrap();
        let event = stream.record().unwrap();
        assert!(!event.is_reached().unwrap());
        assert_says(stream.synchronize(), "seems to hang");
        // Had its operand or its code been freed, the kernel would fault when it runs at last.
        drop(gpu);
        drop(library);
        let start = Instant::now();
        while event.synchronize().is_err() && start.elapsed().as_secs() < 60 {
            std::thread::sleep(Duration::from_millis(50));
        }
        assert_eq!(y.to_vec().unwrap(), SQUARE);
    });
    logs.iter()
        .for_each(|log| assert!(log.sleeps >= 10, "the wait spun: {log:?}"));
}

#[test]
fn events_give_the_time_between_them() {
    let stall = Duration::from_millis(200);
    serve_cleanly(
        &[machine(|x| x.failure = Some(KernelFailure::Stall(stall)))],
        &[],
        |library| {
            let stream = stream();
            let gpu = Handle::new(&library, &stream).unwrap();
            let (start, first) = (Instant::now(), stream.record().unwrap());
            let time = stream
                .time(|| square(&gpu, &stream, 1.0).map(drop))
                .unwrap();
            assert!(stall <= time && time <= start.elapsed(), "{time:?}");
            // An event keeps its time when its slot of the ring has been used again.
            (0..1500).for_each(|_| drop(stream.record().unwrap()));
            let last = stream.record().unwrap();
            let whole = last.since(&first).unwrap();
            assert!(time <= whole && whole <= start.elapsed(), "{whole:?}");
            assert_eq!(first.since(&last).unwrap(), Duration::ZERO);
        },
    );
}

/// `KFD_LAUNCHES` sets the number of launches.
#[test]
fn threads_share_a_device_and_nothing_leaks() {
    const THREADS: u64 = 4;
    let launches = std::env::var("KFD_LAUNCHES").map_or(4000, |x| x.parse().unwrap());
    let logs = serve_cleanly(
        &[machine(|x| x.lag = Duration::from_millis(2))],
        &[],
        |library| {
            let device = Device::open("kfd:0").unwrap();
            let work = |scale: f32, launches: u64| {
                let stream = device.stream().unwrap();
                let gpu = Handle::new(&library, &stream).unwrap();
                let identity = stream.upload(&[1f32, 0.0, 0.0, 1.0], [2, 2]).unwrap();
                for _ in 0..launches.div_ceil(500) {
                    // Each launch needs the one before it, and each array is freed while it is in use.
                    let mut y = square(&gpu, &stream, scale).unwrap();
                    let mut z = stream.zeros([2, 2]).unwrap();
                    for step in 0..500 {
                        match step % 10 {
                            0 => gpu.matmul(&y, identity.t(), &mut z).run().unwrap(),
                            _ => stream.copy(&y, &mut z).unwrap(),
                        }
                        std::mem::swap(&mut y, &mut z);
                        if step % 50 == 0 {
                            z = stream.zeros([2, 2]).unwrap();
                            stream.wait(&stream.record().unwrap()).unwrap();
                        }
                    }
                    assert_eq!(y.to_vec().unwrap(), SQUARE.map(|x| x * scale * scale));
                }
            };
            // Returns the bytes that the threads left on the heap, and the open files.
            let round = |launches: u64| {
                let kept = |thread: u64| {
                    let before = allocations::net_bytes();
                    work(thread as f32, launches / THREADS);
                    allocations::net_bytes() - before
                };
                let bytes: isize = std::thread::scope(|scope| {
                    let threads =
                        Vec::from_iter((1..=THREADS).map(|x| scope.spawn(move || kept(x))));
                    threads.into_iter().map(|x| x.join().unwrap()).sum()
                });
                (bytes, std::fs::read_dir("/proc/self/fd").unwrap().count())
            };
            let (first, second) = (round(2000), round(launches));
            assert!(
                second.0 < 16 << 10 && second.1 == first.1,
                "{first:?}, then {second:?}"
            );
        },
    );
    for log in logs {
        assert!(
            log.dispatches > launches && log.peak_buffers < 100,
            "{log:?}"
        );
    }
}
