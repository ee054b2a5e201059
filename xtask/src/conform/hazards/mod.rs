//! Checks the simulator's hazard rules against LLVM's, on pairs of instructions.
//!
//! `llc` pads each pair. The simulator must accept the result, and must reject it once a single
//! wait state, or the instruction that resolves the hazard, is removed.

mod pairs;

use std::fs;
use std::process::Command;

use anyhow::{Result, ensure};
use rayon::prelude::*;
use tensile_core::Processor::{self, *};
use tensile_sim::{Checks, Device, Fault, FaultKind, Launch, Module};

use crate::support::{CheckOptions, CheckTally, assembly, tools, total};

/// One processor for each set of rules.
const PROCESSORS: [Processor; 11] = [
    Gfx803, Gfx906, Gfx908, Gfx90a, Gfx942, Gfx950, Gfx1010, Gfx1030, Gfx1100, Gfx1150, Gfx1201,
];

/// With no lane active and an empty buffer, the pairs touch no memory.
const PROLOGUE: &str =
    "s_mov_b64 exec, 0\ns_mov_b64 s[12:13], 0\ns_mov_b64 s[14:15], 0\ns_mov_b32 m0, 0\ns_nop 7\n";

/// LLVM resolves a lane mask hazard at the write, but the simulator reports it only at a read.
const EPILOGUE: &str = "\ns_mov_b64 s[22:23], vcc";

pub fn run(options: &CheckOptions) -> Result<CheckTally> {
    let pairs_of = |processor| {
        pairs::of(processor)
            .into_iter()
            .map(move |x| (processor, x))
    };
    let drawn = options.draw(PROCESSORS.into_iter().flat_map(pairs_of).collect());
    let batches: Vec<_> = drawn.chunk_by(|a, b| a.0 == b.0).collect();
    total(batches.into_par_iter().map(check))
}

fn check(pairs: &[(Processor, Vec<String>)]) -> Result<CheckTally> {
    let processor = pairs[0].0;
    let padded = pad(processor, pairs)?;
    let weakened: Vec<_> = padded.iter().map(|lines| weaken(lines)).collect();
    let both = padded.iter().zip(&weakened).flat_map(|(padded, weakened)| {
        [padded.as_slice(), weakened.as_deref().unwrap_or_default()]
    });
    let bodies: Vec<_> = both
        .map(|lines| PROLOGUE.to_owned() + &lines.join("\n") + EPILOGUE)
        .collect();
    let device = Device::new(processor.into(), 1);
    let module = device.load(&assembly::code_object(processor, 64, &bodies)?)?;

    let mut tally = CheckTally::default();
    for (number, (padded, weakened)) in padded.iter().zip(&weakened).enumerate() {
        let case = format!("{processor} `{}`", padded.join("; "));
        match (launch(&device, &module, 2 * number)?, weakened) {
            (Some(fault), _) => tally.fail(case, format_args!("refused as LLVM pads it: {fault}")),
            (None, None) => tally.pass(),
            (None, Some(_)) => match launch(&device, &module, 2 * number + 1)? {
                Some(fault) if fault.kind == FaultKind::Hazard => tally.pass(),
                _ => tally.fail(case, "accepted with less padding"),
            },
        }
    }
    let (all, with_padding) = (pairs.len(), weakened.iter().flatten().count());
    println!("{processor}: {all} pairs, of which LLVM pads {with_padding}");
    Ok(tally)
}

/// Returns the assembly of each pair after LLVM's hazard pass.
fn pad(processor: Processor, pairs: &[(Processor, Vec<String>)]) -> Result<Vec<Vec<String>>> {
    let mut functions = String::new();
    for (number, (_, steps)) in pairs.iter().enumerate() {
        let body = steps.join("\n    ") + "\n    S_ENDPGM 0";
        functions += &format!("---\nname: k{number}\nbody: |\n  bb.0:\n    {body}\n...\n");
    }
    let file = tempfile::Builder::new().suffix(".mir").tempfile()?;
    fs::write(&file, functions)?;
    let mut llc = Command::new(tools::llvm_version("llc", 22)?);
    llc.args(["-mtriple=amdgcn-amd-amdhsa", "-asm-verbose=0", "-o", "-"]);
    llc.arg("-mattr=+wavefrontsize64,-xnack");
    llc.args([
        "-start-before=post-RA-hazard-rec",
        "-amdgpu-enable-delay-alu=0",
        // Each pair then starts as a kernel does, with no scalar register read yet.
        "-amdgpu-sgpr-hazard-boundary-cull",
    ]);
    let output = tools::run(llc.arg(format!("-mcpu={processor}")).arg(file.path()))?;
    let instructions = output
        .lines()
        .map(str::trim)
        .filter(|line| !line.starts_with('.') && line.contains('_'));
    let instructions: Vec<_> = instructions.map(str::to_owned).collect();
    let mut padded: Vec<_> = instructions
        .split(|line| line == "s_endpgm")
        .map(<[_]>::to_vec)
        .collect();
    padded.pop();
    let (found, wanted) = (padded.len(), pairs.len());
    ensure!(found == wanted, "llc wrote {found} of {wanted} functions");
    Ok(padded)
}

/// Removes one wait state or instruction from the last padding, if there is any.
fn weaken(lines: &[String]) -> Option<Vec<String>> {
    let is_padding = |line: &String| {
        let padding = [
            "s_nop",
            "v_nop",
            "s_waitcnt",
            "s_wait_alu",
            "s_mov_b32 null",
            "v_mov_b32_e32 v64, v64",
        ];
        padding.iter().any(|start| line.starts_with(start))
    };
    let (mut lines, last) = (lines.to_vec(), lines.iter().rposition(is_padding)?);
    let nop_count = lines[last].strip_prefix("s_nop ");
    match nop_count.and_then(|count| count.parse::<u32>().ok()) {
        Some(count @ 1..) => lines[last] = format!("s_nop {}", count - 1),
        _ => drop(lines.remove(last)),
    }
    Some(lines)
}

fn launch(device: &Device, module: &Module, number: usize) -> Result<Option<Fault>> {
    let mut options = tensile_sim::Options::default();
    options.checks = Checks::NONE;
    options.checks.hazards = true;
    let launch = Launch::new([64, 1, 1], [64, 1, 1], &[0; 8]);
    let kernel = module.kernel(&format!("k{number}"))?;
    Ok(device.launch(&kernel, &launch, &options).err())
}
