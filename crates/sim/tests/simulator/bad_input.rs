//! Damaged code objects, random code and impossible launches give errors, never a panic.

use fastrand::Rng;
use tensile_core::{DataType, Family, Processor};
use tensile_sim::{Checks, Device, FaultKind, Launch, LoadError, Options};

use crate::checks::reversal;
use crate::kernel::{CODE, TestKernel};

/// Lists, times and runs a kernel. Returns whether the image loaded and the kernel ran to the end.
fn runs_to_end(device: &Device, image: &[u8], checks: Checks) -> bool {
    let Ok(kernel) = device.load(image).and_then(|module| module.kernel("k")) else {
        return false;
    };
    let address = device.memory().allocate(512).unwrap();
    device.memory().fill(address, 512, 1).unwrap();
    let mut options = Options::default();
    (options.step_limit, options.checks) = (200, checks);
    let arguments = address.to_le_bytes();
    let launch = Launch::new([128, 1, 1], [128, 1, 1], &arguments);
    assert_eq!(kernel.assembly().len(), kernel.instructions().len());
    let _ = (kernel.main_loop(), device.time(&kernel, &launch));
    device.launch(&kernel, &launch, &options).is_ok()
}

fn bundle(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut file = [
        &b"__CLANG_OFFLOAD_BUNDLE__"[..],
        &(entries.len() as u64).to_le_bytes(),
    ]
    .concat();
    let mut offset = 200;
    for (id, code) in entries {
        file.extend(
            [offset, code.len(), id.len()]
                .into_iter()
                .flat_map(|number| (number as u64).to_le_bytes()),
        );
        file.extend(id.bytes());
        offset += code.len();
    }
    file.resize(200, 0);
    file.extend(entries.iter().flat_map(|(_, code)| *code));
    file
}

#[test]
fn cut_or_damaged_images_never_panic() {
    let program = reversal();
    let (device, plain) = (Device::new(program.target, 1), program.code_object());
    let mut rng = Rng::with_seed(1);
    for image in [
        bundle(&[
            ("host-x86_64", &[]),
            ("hipv4-amdgcn-amd-amdhsa--gfx900", &plain),
        ]),
        plain,
    ] {
        assert!(runs_to_end(&device, &image, Checks::ALL));
        assert!((0..image.len()).all(|len| !runs_to_end(&device, &image[..len], Checks::ALL)));
        for _ in 0..5000 {
            let mut damaged = image.clone();
            for _ in 0..rng.usize(1..8) {
                damaged[rng.usize(..image.len())] = [0, 0xff, rng.u8(..)][rng.usize(..3)];
            }
            runs_to_end(&device, &damaged, Checks::ALL);
        }
    }
}

#[test]
fn random_instructions_never_panic() {
    let mut rng = Rng::with_seed(2);
    for &processor in Processor::ALL
        .iter()
        .filter(|processor| !processor.is_generic())
    {
        let end = if processor.family() >= Family::Rdna3 {
            "bfb00000"
        } else {
            "bf810000"
        };
        let mut program = TestKernel::new(processor.name(), &format!("0 0 {end} {end}"));
        program.register_blocks = 63;
        let (device, mut image) = (Device::new(program.target, 1), program.code_object());
        let mut attempt = || {
            // Sparse bits make valid operands likelier.
            let word = rng.u64(..) & (rng.u64(..) | 0xffff_0000);
            image[CODE..][..8].copy_from_slice(&word.to_le_bytes());
            let checks = [Checks::NONE, Checks::ALL][usize::from(rng.bool())];
            runs_to_end(&device, &image, checks)
        };
        assert!((0..1500).filter(|_| attempt()).count() > 100, "{processor}");
    }
}

#[test]
fn code_for_another_target_is_refused_by_name() {
    let code = reversal().code_object();
    let device = Device::new(Processor::Gfx1030.into(), 1);
    for image in [bundle(&[("hipv4-amdgcn-amd-amdhsa--gfx900", &code)]), code] {
        let error = device.load(&image).unwrap_err();
        assert!(matches!(error, LoadError::WrongTarget { .. }));
        assert_eq!(
            error.to_string(),
            "the code is built for gfx900, which does not run on gfx1030"
        );
    }
}

#[test]
fn an_nvidia_target_runs_nothing() {
    let device = Device::new(Processor::Sm90.into(), 1);
    let error = device.load(&reversal().code_object()).unwrap_err();
    assert!(matches!(error, LoadError::WrongTarget { .. }));
    assert!(device.load_at(0x1000, 8).is_err());
    assert_eq!(device.peak(DataType::F32), 0.0);
}

#[test]
fn a_huge_packed_bundle_is_refused_before_it_is_unpacked() {
    let size = (1u64 << 40).to_le_bytes();
    let header = [&b"CCOB\x03\0\x01\0"[..], &[0; 8], &size, &[0; 8]].concat();
    let device = Device::new(Processor::Gfx900.into(), 1);
    let error = device.load(&header).unwrap_err().to_string();
    assert!(
        error.ends_with("unpacks to 1099511627776 bytes; the limit is 2 GiB"),
        "{error}"
    );
}

#[test]
fn impossible_launches_are_refused() {
    for (items, groups, lds_bytes) in [(0, 1, 0), (64, 0, 0), (257, 1, 0), (64, 1, 65537)] {
        let mut program = reversal();
        (program.items, program.groups, program.lds_bytes) = (items, groups, lds_bytes);
        program.assert_fault(FaultKind::InvalidLaunch, "");
    }
}
