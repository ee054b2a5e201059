//! `conform triton`: runs the GEMMs that Triton compiles for gfx950 on the strict simulator.
//!
//! They use its deeper and its scaled MFMAs, its transposing LDS reads and its loads to LDS, and
//! are right only if the simulator has the lane layout of each.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use tensile_core::Processor;
use tensile_sim::{Device, Launch};

use crate::support::{CheckOptions, CheckTally, floats, simulator, tools};

/// The bytes from one tensor of a case to the next.
const PITCH: u64 = 1 << 17;
/// The instructions that the cases are there for.
const WANTED: [&str; 13] = [
    "v_mfma_f32_16x16x32_f16",
    "v_mfma_f32_32x32x16_f16",
    "v_mfma_f32_16x16x32_bf16",
    "v_mfma_f32_32x32x16_bf16",
    "v_mfma_i32_16x16x64_i8",
    "v_mfma_i32_32x32x32_i8",
    "v_mfma_f32_16x16x128_f8f6f4",
    "v_mfma_f32_32x32x64_f8f6f4",
    "v_mfma_scale_f32_16x16x128_f8f6f4",
    "v_mfma_scale_f32_32x32x64_f8f6f4",
    "ds_read_b64_tr_b8",
    "ds_read_b64_tr_b16",
    "buffer_load_dwordx4",
];

pub fn run(options: &CheckOptions) -> Result<CheckTally> {
    let folder = tempfile::tempdir()?;
    let script = folder.path().join("kernels.py");
    fs::write(&script, include_str!("kernels.py"))?;
    let mut python = Command::new("python3");
    python
        .arg(&script)
        .arg(folder.path())
        .env("TRITON_CACHE_DIR", folder.path().join("cache"));
    tools::run(&mut python)
        .context("this check needs Python 3 with `pip install triton==3.9.0 ml_dtypes`")?;
    let list = fs::read_to_string(folder.path().join("cases"))?;
    let (mut tally, mut seen) = (CheckTally::default(), BTreeSet::new());
    for line in options.draw(list.lines().collect()) {
        let (name, lds) = line.split_once(' ').context("a case has no LDS size")?;
        tally.record(
            name,
            check(&folder.path().join(name), lds.parse()?, &mut seen),
        );
    }
    for wanted in WANTED
        .iter()
        .filter(|&&x| options.sample.is_none() && !seen.contains(x))
    {
        tally.fail(wanted, "no kernel has it");
    }
    Ok(tally)
}

/// Runs one case, and adds its instructions to `seen`.
fn check(stem: &Path, lds_bytes: u32, seen: &mut BTreeSet<String>) -> Result<()> {
    let [code, inputs, expected] = ["co", "in", "out"].map(|x| fs::read(stem.with_extension(x)));
    let (inputs, expected, device) = (inputs?, expected?, Device::new(Processor::Gfx950.into(), 1));
    let kernel = device.load(&code?)?.kernel("gemm")?;
    seen.extend(kernel.instructions().iter().map(|x| x.mnemonic.to_string()));
    let address = device.memory().allocate(inputs.len() as u64)?;
    device.memory().write(address, &inputs)?;
    // Triton adds two pointers to scratch memory, which these kernels do not use.
    let pointers = (0..5).map(|nth| address + nth * PITCH).chain([0; 2]);
    let arguments = Vec::from_iter(pointers.flat_map(u64::to_le_bytes));
    let mut launch = Launch::new([256, 1, 1], [256, 1, 1], &arguments);
    launch.dynamic_lds = lds_bytes;
    device.launch(&kernel, &launch, &simulator::one_thread())?;
    let mut found = vec![0; expected.len()];
    device.memory().read(address, &mut found)?;
    let [found, expected] = [&found, &expected].map(|x| floats::from_bytes(x));
    for (index, (found, expected)) in found.into_iter().zip(expected).enumerate() {
        ensure!(
            found == expected,
            "element {index} is {found}, and should be {expected}"
        );
    }
    Ok(())
}
