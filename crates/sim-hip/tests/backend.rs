//! Tests the runtime's real HIP backend on the stand-in.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::ffi::{c_int, c_void};
use std::path::{Path, PathBuf};
use std::process::Command;

use tensile_build::{Backend, Builder};
use tensile_rt::{
    DataType, Device, ElementTypes, Error, Handle, Library, Mistake, Problem, Stream, Tensors,
    Transpose,
};
use tensile_sim_hip::abi::{Attribute, Error as Status};
use tensile_verify::{TestPlan, Verdict, Verifier};

const SINGLE: ElementTypes = ElementTypes::uniform(DataType::F32);
const TWO_CARDS: (&str, &str) = (
    "TENSILE_SIM_DEVICES",
    "gfx908:sramecc+:xnack-,cus=120;gfx1030,cus=40,apu",
);

fn stand_in() -> PathBuf {
    let test = std::env::current_exe().unwrap();
    test.with_file_name(format!("{DLL_PREFIX}tensile_sim_hip{DLL_SUFFIX}"))
}

/// Reruns the calling test in a child process for each environment, since a process opens HIP only
/// once. Returns true in the child.
fn is_child(environments: &[&[(&str, &str)]]) -> bool {
    if std::env::var_os("IN_CHILD").is_some() {
        return true;
    }
    for environment in environments {
        let output = Command::new(std::env::current_exe().unwrap())
            .args(["--exact", std::thread::current().name().unwrap()])
            .env("IN_CHILD", "1")
            .env("TENSILE_HIP_LIBRARY", stand_in())
            .envs(environment.iter().copied())
            .output()
            .unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|x| String::from_utf8(x).unwrap());
        assert!(
            out.contains("ok. 1 passed"),
            "{environment:?}\n{out}\n{err}"
        );
    }
    false
}

/// Calls the stand-in as the caller's own HIP code would, with up to three arguments.
fn hip(function: &str, arguments: &[usize]) -> c_int {
    let [x, y, z] = [0, 1, 2].map(|at| arguments.get(at).copied().unwrap_or(0));
    // SAFETY: this is the stand-in, whose functions take integers and pointers in registers.
    unsafe {
        let library = libloading::Library::new(stand_in()).unwrap();
        let function =
            library.get::<unsafe extern "C" fn(usize, usize, usize) -> c_int>(function.as_bytes());
        function.unwrap()(x, y, z)
    }
}

fn library(targets: &str) -> Library {
    let out = tempfile::tempdir().unwrap();
    Builder::new()
        .default_kernels(false)
        .logic_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../logic"))
        .only_types(SINGLE)
        .only_transposes(false, false)
        .target(targets)
        .backend(Backend::Builtin)
        .cache_dir(out.path().join("cache"))
        .out_dir(&out)
        .try_compile("test")
        .unwrap();
    Library::open(out.path().join("test.tensile")).unwrap()
}

enum LaunchPhase {
    BeforeLaunch,
    AfterLaunch,
}

/// Queues `[1 2] * [3 4]^T`, and returns D, which starts as 0.
fn multiply(
    library: &Library,
    stream: &Stream,
    mut at: impl FnMut(LaunchPhase),
) -> Result<f32, Error> {
    let device = stream.device();
    let upload = |x: &[f32]| device.upload(&Vec::from_iter(x.iter().flat_map(|x| x.to_le_bytes())));
    let (a, b, d) = (upload(&[1.0, 2.0])?, upload(&[3.0, 4.0])?, upload(&[0.0])?);
    let problem = Problem::gemm(SINGLE, Transpose::No, Transpose::No, 1, 1, 2);
    let plan = library.plan(device.hardware(), &problem)?;
    at(LaunchPhase::BeforeLaunch);
    plan.run(stream, &Tensors::new(&d).a(&a).b(&b))?;
    at(LaunchPhase::AfterLaunch);
    stream.synchronize()?;
    Ok(f32::from_le_bytes(d.to_vec()?.try_into().unwrap()))
}

#[test]
fn each_version_of_hip_describes_its_devices_and_multiplies() {
    // HIP 5 lacks one function, which a copy of the stand-in loses by a change of its name.
    let folder = tempfile::tempdir().unwrap();
    let (name, hip_5) = (b"hipGetDevicePropertiesR0600", folder.path().join("hip-5"));
    let mut bytes = std::fs::read(stand_in()).unwrap();
    let exported = bytes.windows(name.len()).position(|text| text == name);
    bytes[exported.unwrap()] = b'x';
    std::fs::write(&hip_5, bytes).unwrap();
    let later = stand_in();
    let versions = [("5", &hip_5), ("6", &later), ("7", &later), ("8", &later)];
    let environments = versions.map(|(major, path)| {
        let path = ("TENSILE_HIP_LIBRARY", path.to_str().unwrap());
        [TWO_CARDS, ("TENSILE_SIM_HIP_VERSION", major), path]
    });
    if !is_child(&environments.each_ref().map(|x| &x[..])) {
        return;
    }
    let devices = ["hip:0", "hip:1"].map(|name| Device::open(name).unwrap());
    let described = devices
        .each_ref()
        .map(|device| device.hardware().to_string());
    assert_eq!(described.join(";"), TWO_CARDS.1);
    let stream = devices[1].stream().unwrap();
    assert_eq!(
        multiply(&library("gfx1030"), &stream, |_| ()).unwrap(),
        11.0
    );
}

#[test]
fn a_card_reports_the_lds_that_the_simulator_gives_it() {
    if !is_child(&[&[("TENSILE_SIM_DEVICES", "gfx942;gfx950")]]) {
        return;
    }
    let lds = [0, 1].map(|card| {
        let mut bytes: c_int = 0;
        let attribute = Attribute::MaxSharedMemoryPerBlock as usize;
        let arguments = [&raw mut bytes as usize, attribute, card];
        assert_eq!(hip("hipDeviceGetAttribute", &arguments), 0);
        bytes >> 10
    });
    assert_eq!(lds, [64, 160]);
}

#[test]
fn threads_share_a_library_and_two_different_cards() {
    if !is_child(&[&[TWO_CARDS]]) {
        return;
    }
    let library = library("gfx908;gfx1030");
    let devices = ["hip:0", "hip:1"].map(|name| Device::open(name).unwrap());
    let check = |seed: u64| {
        for device in &devices {
            let solutions = library.solutions(device.hardware().target).unwrap();
            let solution = &solutions[seed as usize % solutions.len()];
            let verdict = Verifier::new(device, TestPlan::Quick, seed).solution(solution);
            assert!(matches!(verdict, Verdict::Passed { .. }), "{verdict:?}");
        }
    };
    std::thread::scope(|scope| (0..4).for_each(|seed| drop(scope.spawn(move || check(seed)))));
}

#[test]
fn the_callers_device_and_last_error_are_left_alone() {
    if !is_child(&[&[TWO_CARDS]]) {
        return;
    }
    let device = Device::open("hip:0").unwrap();
    assert_eq!(hip("hipSetDevice", &[1]), 0);
    assert_eq!(
        multiply(&library("gfx908"), &device.default_stream(), |_| ()).unwrap(),
        11.0
    );
    assert!(matches!(
        device.allocate(1 << 50),
        Err(Error::OutOfMemory { .. })
    ));
    let mut current: c_int = -1;
    hip("hipGetDevice", &[&raw mut current as usize]);
    assert_eq!((current, hip("hipGetLastError", &[])), (1, 0));
}

#[test]
fn a_first_launch_can_be_captured_from_the_callers_stream() {
    if !is_child(&[&[TWO_CARDS]]) {
        return;
    }
    let device = Device::open("hip:0").unwrap();
    let ((stream, raw), mut graph) = (own_stream(&device), 0usize);
    // What is captured runs only if its graph is launched.
    for (launch_graph, product) in [(false, 0.0), (true, 11.0)] {
        // A dropped library's code must not be unloaded during the capture.
        let earlier = library("gfx908");
        multiply(&earlier, &stream, |_| ()).unwrap();
        let mut earlier = Some(earlier);
        let capture = |phase| match phase {
            LaunchPhase::BeforeLaunch => {
                earlier = None;
                assert_eq!(hip("hipStreamBeginCapture", &[raw]), 0);
            }
            LaunchPhase::AfterLaunch => {
                assert_eq!(
                    hip("hipStreamEndCapture", &[raw, &raw mut graph as usize]),
                    0
                );
                assert!(!launch_graph || hip("hipGraphLaunch", &[graph, raw]) == 0);
            }
        };
        let found = multiply(&library("gfx908"), &stream, capture);
        assert_eq!(found.unwrap(), product);
    }
}

fn default_kernels() -> Library {
    let out = tempfile::tempdir().unwrap();
    let mut builder = Builder::new();
    builder
        .only_types(SINGLE)
        .only_transposes(true, false)
        .target("gfx908");
    builder
        .backend(Backend::Builtin)
        .cache_dir(out.path().join("cache"));
    builder.out_dir(&out).try_compile("test").unwrap();
    Library::open(out.path().join("test.tensile")).unwrap()
}

/// Creates a stream as the caller's own HIP code would.
fn own_stream(device: &Device) -> (Stream, usize) {
    let mut raw = 0usize;
    assert_eq!(hip("hipStreamCreate", &[&raw mut raw as usize]), 0);
    // SAFETY: it is a stream of the current device, and is never destroyed.
    (unsafe { Stream::from_raw(device, raw as *mut c_void) }, raw)
}

#[test]
fn a_first_product_with_a_workspace_can_be_captured() {
    if !is_child(&[&[TWO_CARDS]]) {
        return;
    }
    let library = default_kernels();
    let (stream, raw) = own_stream(&Device::open("hip:0").unwrap());
    let gpu = Handle::new(&library, &stream).unwrap();
    let x = stream.upload(&vec![1f32; 80_000], [2, 40_000]).unwrap();
    let (mut y, mut graph) = (stream.zeros([2, 2]).unwrap(), 0usize);
    let unused = stream.zeros::<f32>([1]).unwrap();
    let foreign = stream
        .device()
        .stream()
        .unwrap()
        .zeros::<f32>([2, 2])
        .unwrap();

    assert_eq!(hip("hipStreamBeginCapture", &[raw]), 0);
    // Its free must not become part of the graph, whose second launch would then fail.
    drop(unused);
    let first_use = gpu.matmul(&foreign, foreign.t(), &mut y).run();
    let product = gpu.matmul(&x, x.t(), &mut y).beta(1);
    assert!(product.plan().unwrap().workspace_size() > 0);
    product.run().unwrap();
    // What a graph cannot hold is refused, and leaves the capture whole.
    for refused in [
        y.to_vec().map(drop),
        stream.zeros::<f32>([1]).map(drop),
        first_use,
    ] {
        assert!(matches!(refused, Err(Error::InvalidCall(why)) if why.cause == Mistake::Capture));
    }
    assert_eq!(
        hip("hipStreamEndCapture", &[raw, &raw mut graph as usize]),
        0
    );
    assert_eq!(y.to_vec().unwrap(), [0.0; 4]);
    (0..2).for_each(|_| assert_eq!(hip("hipGraphLaunch", &[graph, raw]), 0));
    assert_eq!(y.to_vec().unwrap(), [80_000.0; 4]);
}

#[test]
fn a_product_with_two_batch_axes_is_tuned_at_first_use() {
    if !is_child(&[&[TWO_CARDS]]) {
        return;
    }
    let (library, folder) = (default_kernels(), tempfile::tempdir().unwrap());
    let stream = Device::open("hip:0").unwrap().default_stream();
    let winners = folder.path().join("winners");
    library
        .tune_at_first_use(stream.device(), &winners)
        .unwrap();
    let x = stream.upload(&[1f32; 96], [2, 3, 4, 4]).unwrap();
    let mut y = stream.zeros([3, 2, 4, 4]).unwrap();
    let (gpu, swapped) = (
        Handle::new(&library, &stream).unwrap(),
        x.view().permute([1, 0, 2, 3]).unwrap(),
    );
    gpu.matmul(swapped, swapped.t(), &mut y).run().unwrap();
    assert_eq!(y.to_vec().unwrap(), [4.0; 96]);
    assert!(
        std::fs::read_to_string(winners)
            .unwrap()
            .contains("--gemm s,TN,4,4,4")
    );
}

/// A wait for the whole device spoils any stream's capture, which shows whether there was one.
#[test]
fn arrays_wait_for_the_device_only_once_another_stream_has_used_them() {
    if !is_child(&[&[TWO_CARDS]]) {
        return;
    }
    let device = Device::open("hip:0").unwrap();
    let (stream, other) = (device.stream().unwrap(), device.stream().unwrap());
    let (_, witness) = own_stream(&device);
    let waits = |work: &dyn Fn()| {
        assert_eq!(hip("hipStreamBeginCapture", &[witness]), 0);
        work();
        hip(
            "hipStreamEndCapture",
            &[witness, &mut 0usize as *mut _ as usize],
        ) != 0
    };
    assert!(!waits(&|| {
        let source = stream.upload(&[1, 2, 3, 4, 5, 6], [2, 3]).unwrap();
        let mut target = stream.zeros([3, 2]).unwrap();
        let start = stream.record().unwrap();
        stream.copy(source.t(), &mut target).unwrap();
        other.wait(&start).unwrap();
        stream.record().unwrap().since(&start).unwrap();
        assert_eq!(target.to_vec().unwrap(), [1, 4, 2, 5, 3, 6]);
    }));
    assert!(waits(&|| drop(
        other.download(&stream.zeros::<i32>([1]).unwrap())
    )));
}

#[test]
fn a_dropped_library_is_unloaded_by_the_next_copy() {
    if !is_child(&[&[TWO_CARDS]]) {
        return;
    }
    let device = Device::open("hip:0").unwrap();
    multiply(&library("gfx908"), &device.default_stream(), |_| ()).unwrap();
    // The default stream has no handle, so the stand-in's first one is the module.
    let find_kernel = || hip("hipModuleGetFunction", &[0, 0x1000, c"x".as_ptr() as usize]);
    assert_eq!(find_kernel(), Status::NotFound as c_int);
    device.upload(&[0]).unwrap();
    assert_eq!(find_kernel(), Status::InvalidHandle as c_int);
}

#[test]
fn a_copy_between_cards_checks_its_bounds() {
    if !is_child(&[&[TWO_CARDS]]) {
        return;
    }
    let devices = ["hip:0", "hip:1"].map(|name| Device::open(name).unwrap());
    let buffers = [0, 1].map(|at| devices[at].upload(&[at as u8; 8]).unwrap());
    let [to, from] = [0, 1].map(|at| buffers[at].as_slice().address() as usize);
    for size in [9, 60 << 30] {
        assert_eq!(
            hip("hipMemcpy", &[to, from, size]),
            Status::InvalidValue as c_int
        );
    }
    assert_eq!(hip("hipMemcpy", &[to, from, 8]), 0);
    assert_eq!(buffers[0].to_vec().unwrap(), [1; 8]);
}

#[test]
fn bad_arguments_are_refused_and_leave_nothing_behind() {
    if !is_child(&[&[TWO_CARDS]]) {
        return;
    }
    // The device keeps the stand-in loaded between the calls.
    let _device = Device::open("hip:0").unwrap();
    let (mut device, mut pinned, mut stream, mut ordinal) = (0usize, 0usize, 0usize, -1);
    assert_eq!(hip("hipMalloc", &[&raw mut device as usize, 8]), 0);
    assert_eq!(hip("hipHostMalloc", &[&raw mut pinned as usize, 8]), 0);
    assert_eq!(hip("hipMemset", &[pinned, 1, 8]), 0);
    for (function, arguments) in [
        ("hipMemcpy", [device, pinned, usize::MAX]),
        ("hipMemcpy", [pinned, device, usize::MAX]),
        ("hipMemset", [pinned, 1, 9]),
        ("hipHostFree", [pinned + 1, 0, 0]),
        ("hipStreamCreate", [0; 3]),
    ] {
        assert_eq!(hip(function, &arguments), Status::InvalidValue as c_int);
    }
    assert_eq!(hip("hipHostFree", &[pinned]), 0);
    assert_ne!(hip("hipDeviceGet", &[&raw mut ordinal as usize, 2]), 0);
    // The refused stream was never made, so this one gets the stand-in's first handle.
    assert_eq!(hip("hipStreamCreate", &[&raw mut stream as usize]), 0);
    assert_eq!((ordinal, stream), (-1, 0x1000));
}

#[test]
fn a_card_that_is_not_there_or_not_built_for_is_an_error() {
    if !is_child(&[&[TWO_CARDS]]) {
        return;
    }
    let absent = Device::open("hip:2").unwrap_err();
    assert!(matches!(&absent, Error::NoDevice(why) if why.contains("the last GPU is hip:1")));
    let stream = Device::open("hip:0").unwrap().default_stream();
    let unbuilt = multiply(&library("gfx1030"), &stream, |_| ());
    assert!(matches!(unbuilt, Err(Error::UnsupportedTarget { .. })));
}

#[test]
fn a_runtime_without_devices_is_a_typed_error() {
    if is_child(&[&[("TENSILE_SIM_DEVICES", "")]]) {
        assert!(matches!(Device::open("hip:0"), Err(Error::NoDevice(_))));
    }
}

#[test]
fn a_missing_or_foreign_runtime_is_a_typed_error() {
    let paths = [
        "/nowhere/libamdhip64.so",
        "libc.so.6",
        env!("CARGO_MANIFEST_PATH"),
    ];
    let environments = paths.map(|path| [("TENSILE_HIP_LIBRARY", path)]);
    if is_child(&environments.each_ref().map(|x| &x[..])) {
        let error = Device::open("hip:0").unwrap_err();
        assert!(matches!(&error, Error::NoRuntime(why) if why.contains("install ROCm")));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn the_runtime_is_found_in_rocm_and_in_a_wheel() {
    let layouts = [
        ("ROCM_PATH", "lib/libamdhip64.so.6"),
        ("ROCM_PATH", "core-10.0/lib/libamdhip64.so.7"),
        (
            "VIRTUAL_ENV",
            "lib/python3.12/site-packages/_rocm_sdk_core/lib/libamdhip64.so.7",
        ),
    ];
    let roots = layouts.map(|(variable, file)| {
        let root = tempfile::tempdir().unwrap();
        let file = root.path().join(file);
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(stand_in(), file).unwrap();
        (variable, root)
    });
    let environments = roots.each_ref().map(|(variable, root)| {
        let root = (*variable, root.path().to_str().unwrap());
        [TWO_CARDS, root, ("TENSILE_HIP_LIBRARY", "")]
    });
    if is_child(&environments.each_ref().map(|x| &x[..])) {
        assert_eq!(Device::open("hip:0").unwrap().hardware().compute_units, 120);
    }
}
