//! Compiles the same C functions for the host and for each GPU family, and compares the results.
//!
//! This covers instructions and processors that AMD's GEMM kernels do not. The unoptimised builds
//! also cover function calls and scratch memory.

mod sparse;

use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use fastrand::Rng;
use rayon::prelude::*;
use tensile_core::Processor::{self, *};
use tensile_sim::{Device, LoadedKernel};

use crate::support::{CheckOptions, CheckTally, simulator, tools, total};

const PROCESSORS: [Processor; 13] = [
    Gfx803, Gfx900, Gfx906, Gfx908, Gfx90a, Gfx942, Gfx950, Gfx1010, Gfx1012, Gfx1030, Gfx1100,
    Gfx1151, Gfx1201,
];
const CASES: usize = 512;

pub fn run(options: &CheckOptions) -> Result<CheckTally> {
    let folder = tempfile::tempdir()?;
    let [source, host] = ["functions.c", "host.so"].map(|name| folder.path().join(name));
    std::fs::write(&source, include_str!("functions.c"))?;
    tools::run(clang(22, &source, &host)?.args(["-O1", "-shared", "-fPIC", "-lm"]))?;
    // SAFETY: the library was just built from `functions.c`, which has no initialisers.
    let host = unsafe { libloading::Library::new(&host) }?;

    let mut builds = Vec::new();
    for processor in PROCESSORS {
        builds.push((processor, 22, "-O3"));
        // Unoptimised code for gfx803 reads its scratch aperture through a null pointer.
        builds.extend((processor != Gfx803).then_some((processor, 22, "-O0")));
        builds.extend((processor != Gfx950).then_some((processor, 19, "-O3")));
    }
    let check = |build| check(build, &source, &host, options);
    let tally = total(options.draw(builds).into_par_iter().map(check))?;
    Ok(tally.merge(sparse::check(folder.path(), options)?))
}

/// Builds and checks the kernels for one processor, clang release and optimisation level.
fn check(
    (processor, version, level): (Processor, u32, &str),
    source: &Path,
    host: &libloading::Library,
    options: &CheckOptions,
) -> Result<CheckTally> {
    let code = source.with_file_name(format!("{processor}-{version}{level}.co"));
    let mut clang = clang(version, source, &code)?;
    clang.args(["--target=amdgcn-amd-amdhsa", "-nogpulib", level]);
    clang.args(["-Xclang", "-fdenormal-fp-math-f32=ieee"]);
    tools::run(clang.arg(format!("-mcpu={processor}")))?;
    let device = Device::new(processor.into(), 1);
    let (module, mut tally) = (device.load(&std::fs::read(code)?)?, CheckTally::default());
    for name in module.kernel_names() {
        let result = compare(&device, &module.kernel(name)?, host, &mut options.rng());
        let case = format_args!("{processor} clang {version} {level} {name}");
        tally.record(case, result);
    }
    Ok(tally)
}

fn clang(version: u32, source: &Path, output: &Path) -> Result<Command> {
    let mut clang = Command::new(tools::llvm_version("clang", version)?);
    clang.args(["-w", "-ffp-contract=off", "-fno-math-errno"]);
    clang.arg("-fvisibility=protected");
    clang.arg(source).arg("-o").arg(output);
    Ok(clang)
}

/// Returns random bits, a small integer, or an ordinary or special floating-point number.
fn operand(rng: &mut Rng) -> u64 {
    let (infinity, nan) = (f64::INFINITY, f64::NAN);
    let special = [0.0, -0.0, 1.0, infinity, nan, 1e-40, 1e-310, 3e38, -1e308];
    let number = if rng.u8(..4) == 0 {
        special[rng.usize(..special.len())]
    } else {
        200.0 * rng.f64() - 100.0
    };
    match rng.u8(..4) {
        0 => rng.u64(..),
        1 => rng.i64(-70..70) as u64,
        2 => number.to_bits(),
        _ => rng.u64(..) << 32 | u64::from((number as f32).to_bits()),
    }
}

fn compare(
    device: &Device,
    kernel: &LoadedKernel,
    host: &libloading::Library,
    rng: &mut Rng,
) -> Result<()> {
    let (block, name) = match kernel.name().split_at("lanes_".len()) {
        ("lanes_", name) => (64, name),
        (_, name) => (1, name),
    };
    // SAFETY: `CASE` gives every function this type.
    let function = unsafe { host.get::<extern "C" fn(u64, u64, u64) -> u64>(name.as_bytes()) }?;
    let mut bytes: Vec<u8> = (0..4 * CASES)
        .flat_map(|_| operand(rng).to_le_bytes())
        .collect();
    simulator::run_in_place(device, kernel, [CASES as u32, block], &mut bytes)?;
    for case in bytes.as_chunks().0.as_chunks().0 {
        let [a, b, c, found] = case.map(u64::from_le_bytes);
        let expected = function(a, b, c);
        ensure!(
            found == expected,
            "{a:#x}, {b:#x}, {c:#x} gives {found:#x} and should give {expected:#x}"
        );
    }
    Ok(())
}
