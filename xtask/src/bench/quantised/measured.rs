//! Times the layer on an NVIDIA GPU, with bf16 activations.
//!
//! Calls follow each other on one stream, and each takes the next copy of the weights, so that none
//! is in the cache. Every kernel's result is checked before it is timed.

use std::process::Command;

use anyhow::{Context, Result, ensure};
use tensile_rt::DataType::Bf16;
use tensile_rt::{Device, Operand, Problem, WeightFormat};
use tensile_verify::{Case, DataInit, ResidentProblem};

use super::{LAYER, QuantisedBenchArgs, layer, types};
use crate::bench::timing::median_seconds;
use crate::support::{CheckTally, tools};

/// The least share of the copy bandwidth.
const GOAL: f64 = 0.8;
/// Calls go through this many bytes of weights before they repeat.
const ROTATED_BYTES: u64 = 512 << 20;
const ROUNDS: usize = 9;
/// A round lasts about this many seconds.
const ROUND: f64 = 3e-3;

pub fn run(args: &QuantisedBenchArgs, device: &str) -> Result<()> {
    let (device, scratch) = (Device::open(device)?, tempfile::tempdir()?);
    let hardware = device.hardware();
    let library = args.build(&hardware.target.to_string(), Bf16, scratch.path())?;
    let [copy, cublas, int4] = rivals()?;
    println!(
        "Measured on {device:?}, with 1 token: a copy moves {:.0} GB/s, cuBLAS takes {:.1} µs in \
         bf16, and PyTorch {:.1} µs in int4.",
        copy / 1e9,
        cublas * 1e6,
        int4 * 1e6
    );
    let mut tally = CheckTally::default();
    for format in args.weights.iter().copied().map(Some).chain([None]) {
        let (name, types) = (
            format.map_or("bf16", WeightFormat::name),
            types(format, Bf16),
        );
        let problem = layer(types, 1);
        let plan = library.plan(hardware, &problem)?;
        let data = resident(&device, &problem)?;
        data.check(&plan)?;
        let time = data.with_launcher(&plan, |launch| {
            median_seconds(&device, ROUNDS, ROUND, launch)
        })?;
        let share = problem.bytes(Operand::A) as f64 / time / copy;
        println!(
            "{name:10} {:6.1} µs, {:3.0}% of a copy's bandwidth",
            time * 1e6,
            100.0 * share
        );
        let check = || {
            ensure!(share >= GOAL, "{share:.3} is below {GOAL}");
            ensure!(format.is_some() || time <= cublas, "cuBLAS is faster");
            ensure!(
                format != Some(WeightFormat::Int4) || time <= int4,
                "PyTorch is faster"
            );
            Ok(())
        };
        tally.record(name, check());
    }
    tally.finish(0)
}

/// Returns the bytes that a copy reads and writes in a second, and the seconds of the two rivals.
fn rivals() -> Result<[f64; 3]> {
    let mut python = Command::new("python3");
    python.args(["-c", include_str!("rivals.py")]);
    python.args([LAYER[0], LAYER[1], ROTATED_BYTES].map(|x| x.to_string()));
    let printed = tools::run(&mut python).context("this benchmark needs PyTorch")?;
    Ok(serde_json::from_str(&printed)?)
}

fn resident(device: &Device, problem: &Problem) -> Result<ResidentProblem> {
    let problem_type = problem.problem_type();
    let case = Case::new(
        &problem_type,
        [LAYER[0], 1, 1, LAYER[1]].map(|x| x as usize),
    );
    let init = DataInit::random(ROTATED_BYTES.div_ceil(problem.bytes(Operand::A)));
    Ok(ResidentProblem::new(device, &problem_type, &case, &init)?)
}
