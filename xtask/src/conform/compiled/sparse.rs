//! Runs clang's code for gfx12's sparse builtins, and compares it with its code for the dense ones.

use std::path::Path;

use anyhow::{Result, ensure};
use fastrand::Rng;
use tensile_core::Processor::Gfx1201;
use tensile_sim::{Device, LoadedKernel};

use crate::support::{CheckOptions, CheckTally, simulator, tools};

/// The bytes of each of the three parts of a `struct Lane`.
const PART: usize = 32;

pub fn check(folder: &Path, options: &CheckOptions) -> Result<CheckTally> {
    let [source, code] = ["sparse.c", "sparse.co"].map(|name| folder.join(name));
    std::fs::write(&source, include_str!("sparse.c"))?;
    let mut clang = super::clang(22, &source, &code)?;
    tools::run(clang.args([
        "--target=amdgcn-amd-amdhsa",
        "-nogpulib",
        "-O3",
        "-mcpu=gfx1201",
    ]))?;
    let device = Device::new(Gfx1201.into(), 1);
    let (module, mut tally) = (device.load(&std::fs::read(code)?)?, CheckTally::default());
    for name in module.kernel_names() {
        let result = compare(&device, &module.kernel(name)?, &mut options.rng());
        tally.record(format_args!("the sparse WMMA for {name}"), result);
    }
    Ok(tally)
}

fn compare(device: &Device, kernel: &LoadedKernel, rng: &mut Rng) -> Result<()> {
    let is_sparse = |x: &&tensile_sim::Instruction| x.mnemonic.starts_with("v_swmmac");
    let count = kernel.instructions().iter().filter(is_sparse).count();
    ensure!(count == 2, "it has {count} sparse instructions");
    let byte = |nth| match nth % (3 * PART) {
        ..24 => rng.i8(-2..2) as u8,
        _ => rng.u8(..6),
    };
    let mut bytes = Vec::from_iter((0..32 * 3 * PART).map(byte));
    simulator::run_in_place(device, kernel, [32, 32], &mut bytes)?;
    let lanes = bytes.as_chunks::<PART>().0.as_chunks().0;
    for (lane, [_, sparse, dense]) in lanes.iter().enumerate() {
        ensure!(sparse == dense, "lane {lane} has other sums");
    }
    ensure!(lanes.iter().any(|x| x[1] != [0; PART]), "every sum is 0");
    Ok(())
}
