//! The known bugs in AMD's kernels. docs/internals/upstream-faults.md has the evidence for each.
//!
//! A failure is attributed to one only if it has that bug's symptoms, and if the kernel passes all
//! its cases once that bug alone is worked around. For the few bugs that have no workaround, the
//! symptoms alone decide.

use anyhow::Result;
use tensile_core::arguments::{Argument, Layout};
use tensile_core::hipblaslt::LtReduction;
use tensile_core::{Accumulation, DataType, Family, InputRounding, Operand};
use tensile_rt::{Processor, Solution, Target};
use tensile_sim::{Fault, FaultKind, Instruction, Launch, LoadedKernel, Memory};
use tensile_verify::{Case, Failure, TestPlan, Verdict, Verifier};

use crate::support::simulator;

struct KnownBug {
    name: &'static str,
    has_symptoms: fn(Processor, &Solution, &Failure) -> bool,
    workaround: Workaround,
}

#[derive(Clone, Copy)]
enum Workaround {
    /// Patches the kernel's code.
    Repair(fn(&LoadedKernel) -> LoadedKernel),
    /// Turns off only the hazard check, since the code has no room for the missing wait.
    IgnoreHazards,
    /// Turns off only the check of waits for loads, for the same reason.
    IgnoreWaits,
    /// Turns off only the check for races in LDS.
    IgnoreRaces,
    /// Changes each case so that the bug cannot show.
    Avoid(fn(&mut Case)),
    /// Gives the kernel a copy of its metadata that has [`METADATA_PADDING`] more bytes.
    PadMetadata,
}

const METADATA_PADDING: u64 = 1 << 16;

const KNOWN_BUGS: &[KnownBug] = &[
    KnownBug {
        name: "the work-group mapping overwrites live registers",
        has_symptoms: |processor, solution, _| {
            let mapping = solution.size_mapping();
            processor == Processor::Gfx803
                && !mapping.source_kernel
                && mapping.work_group_mapping > 1
        },
        workaround: Workaround::Repair(move_temporaries),
    },
    KnownBug {
        name: "gfx90a's MFMA results are read after gfx908's wait",
        has_symptoms: |processor, solution, failure| {
            let is_one_short = |states: u32| {
                let shortfall = format!("by {states} wait states, and has {}", states - 1);
                let phrases = ["it reads the result of an MFMA", &shortfall];
                is_hazard(solution, failure, &phrases)
            };
            processor == Processor::Gfx90a && [5, 11, 19].into_iter().any(is_one_short)
        },
        workaround: Workaround::IgnoreHazards,
    },
    KnownBug {
        name: "a guarded load follows its v_cmpx at once",
        has_symptoms: |_, solution, failure| {
            let loads = ["global_load", "flat_load"];
            let is_load = |x: &Fault| loads.iter().any(|name| x.instruction.starts_with(name));
            fault(failure).is_some_and(is_load)
                && is_hazard(solution, failure, &["the vector ALU wrote: `v_cmpx_lt_u64"])
        },
        workaround: Workaround::IgnoreHazards,
    },
    KnownBug {
        name: "an f64 MFMA's result goes to LDS too early",
        has_symptoms: |_, solution, failure| {
            let phrases = [
                "the result of an MFMA: `v_mfma_f64_16x16x4",
                "by 18 wait states",
            ];
            fault(failure).is_some_and(|x| x.instruction.starts_with("ds_write"))
                && is_hazard(solution, failure, &phrases)
        },
        workaround: Workaround::IgnoreHazards,
    },
    KnownBug {
        name: "accumulators that LDS clears are not waited for",
        has_symptoms: |_, _, failure| {
            fault(failure).is_some_and(|x| {
                x.kind == FaultKind::MissingWait
                    && x.instruction.starts_with("v_accvgpr_read")
                    && x.detail.contains("before `ds_read_b32 a")
            })
        },
        workaround: Workaround::IgnoreWaits,
    },
    KnownBug {
        name: "a transcendental result is read without gfx11's wait",
        has_symptoms: |processor, solution, failure| {
            processor.family() == Family::Rdna3
                && solution.size_mapping().hipblaslt.is_some()
                && is_hazard(solution, failure, &["it reads a transcendental result"])
        },
        workaround: Workaround::IgnoreHazards,
    },
    KnownBug {
        name: "the store of a bias gradient follows its v_cmpx at once",
        has_symptoms: |_, solution, failure| {
            fault(failure).is_some_and(|x| x.instruction.starts_with("buffer_store"))
                && solution.problem_type().epilogue.bias_gradient.is_some()
                && is_hazard(solution, failure, &["the vector ALU wrote: `v_cmpx_lt_u32"])
        },
        workaround: Workaround::IgnoreHazards,
    },
    KnownBug {
        name: "gfx908 stores a value too soon after it left an accumulation register",
        has_symptoms: |processor, solution, failure| {
            let phrases = ["just moved from an accumulation register", "and has 1"];
            processor == Processor::Gfx908
                && solution.size_mapping().hipblaslt.is_some()
                && fault(failure).is_some_and(|x| x.instruction.starts_with("buffer_store"))
                && is_hazard(solution, failure, &phrases)
        },
        workaround: Workaround::IgnoreHazards,
    },
    KnownBug {
        name: "several waves write a bias gradient's sums to one place in LDS",
        has_symptoms: |_, solution, failure| {
            fault(failure).is_some_and(|x| {
                x.kind == FaultKind::LdsRace && x.instruction.starts_with("ds_write_b32")
            }) && solution.problem_type().epilogue.bias_gradient.is_some()
        },
        workaround: Workaround::IgnoreRaces,
    },
    KnownBug {
        name: "C is read if beta is 0 and its scale is negative",
        has_symptoms: |_, solution, failure| {
            solution.problem_type().epilogue.output_scales
                && failure.to_string().contains("numbers of D are wrong")
        },
        workaround: Workaround::Avoid(|case| {
            if case.beta == tensile_verify::ScalarKind::Zero {
                case.epilogue.scales[Operand::C as usize] = None;
            }
        }),
    },
    KnownBug {
        name: "a short K tile reads beyond the metadata",
        has_symptoms: |_, solution, failure| {
            let is_overrun = |x: &Fault| {
                x.kind == FaultKind::OutOfBounds && x.instruction.starts_with("buffer_load")
            };
            solution.problem_type().sparse_input().is_some()
                && fault(failure).is_some_and(is_overrun)
        },
        workaround: Workaround::PadMetadata,
    },
    KnownBug {
        name: "a sparse MFMA reads a packed operand one wait state early",
        has_symptoms: |_, solution, failure| {
            let phrases = [
                "it reads a result of the vector ALU",
                "by 2 wait states, and has 1",
            ];
            fault(failure).is_some_and(|x| x.instruction.starts_with("v_smfmac"))
                && is_hazard(solution, failure, &phrases)
        },
        workaround: Workaround::IgnoreHazards,
    },
];

/// Whether an assembly kernel has a hazard whose description has all these phrases.
fn is_hazard(solution: &Solution, failure: &Failure, phrases: &[&str]) -> bool {
    let matches = |x: &Fault| {
        x.kind == FaultKind::Hazard && phrases.iter().all(|phrase| x.detail.contains(phrase))
    };
    !solution.size_mapping().source_kernel && fault(failure).is_some_and(matches)
}

fn fault(failure: &Failure) -> Option<&Fault> {
    match failure {
        Failure::Runtime(error) => error.cause_as(),
        _ => None,
    }
}

fn misses_helper(solution: &Solution, failure: &Failure) -> bool {
    let mapping = solution.size_mapping();
    mapping.global_accumulation == Accumulation::Direct
        && mapping.workspace_size_per_elem_c > 0
        && failure.to_string().contains("has no kernel Cijk_B_GB;")
}

/// Returns the bug of hipBLASLt's that has these symptoms and no workaround.
fn incurable(processor: Processor, solution: &Solution, failure: &Failure) -> Option<&'static str> {
    let problem = solution.problem_type();
    let is_inexact = failure.to_string().contains("numbers of D are wrong");
    let stores_bf16 =
        problem.epilogue.auxiliary == Some(DataType::Bf16) && !problem.epilogue.gradient;
    let overruns =
        |x: &Fault| x.kind == FaultKind::OutOfBounds && x.instruction.starts_with("global_load_tr");
    let races = |x: &Fault| x.kind == FaultKind::LdsRace && x.instruction.starts_with("ds_read");
    let is_unrolled = processor == Processor::Gfx950 && solution.name().contains("_EPS1_");
    #[rustfmt::skip]
    let bugs = [
        (is_unrolled && fault(failure).is_some_and(races), "an odd loop exit swaps the metadata's LDS buffers twice"),
        (fault(failure).is_some_and(overruns), "a transposing load reads past a ragged edge"),
        (is_inexact && stores_bf16 && processor.family() == Family::Rdna3, "rounding E alters D"),
        (is_inexact && problem.input_rounding == InputRounding::To([DataType::Bf16; 2]), "inputs are truncated to bf16"),
    ];
    bugs.into_iter().find(|x| x.0).map(|x| x.1)
}

/// Verifies a solution. One that fails only through known bugs is skipped, with their names.
pub fn verify(
    verifier: &Verifier,
    target: Target,
    solution: &Solution,
    plan: TestPlan,
    seed: u64,
) -> Result<Verdict> {
    let mut verdict = verifier.solution(solution);
    if matches!(&verdict, Verdict::Failed(failed) if misses_helper(solution, &failed.1)) {
        let reason = "an upstream bug prevents its launch: the index omits its workspace";
        return Ok(Verdict::Skipped(reason.into()));
    }
    let mut found: Vec<&KnownBug> = Vec::new();
    while let Verdict::Failed(failed) = &verdict {
        let is_new = |x: &&KnownBug| found.iter().all(|tried| tried.name != x.name);
        let mut untried = KNOWN_BUGS.iter().filter(is_new);
        match untried.find(|known| (known.has_symptoms)(target.processor, solution, &failed.1)) {
            Some(known) => found.push(known),
            None => break,
        }
        let fixes = found.iter().map(|known| known.workaround).collect();
        let verifier = Verifier::open(&format!("sim:{target}"), plan, seed)?;
        verdict = verify_with(fixes, &verifier, solution)?;
    }
    if let Verdict::Failed(failed) = &verdict
        && let Some(name) = incurable(target.processor, solution, &failed.1)
    {
        return Ok(Verdict::Skipped(format!(
            "fails as an upstream bug would make it: {name}"
        )));
    }
    let launch = solution.size_mapping().hipblaslt;
    if launch.is_some_and(|x| x.reduction == LtReduction::SameKernel)
        && let Verdict::Failed(failed) = &verdict
        && fault(&failed.1).is_some_and(|x| x.kind == FaultKind::NeverEnds)
    {
        let reason = "a work-group waits for a later one, which the simulator has not started";
        return Ok(Verdict::Skipped(reason.into()));
    }
    if found.is_empty() || !matches!(verdict, Verdict::Passed { .. }) {
        return Ok(verdict);
    }
    let names: Vec<_> = found.iter().map(|known| known.name).collect();
    let reason = format!("correct but for an upstream bug: {}", names.join("; "));
    Ok(Verdict::Skipped(reason))
}

fn verify_with(
    fixes: Vec<Workaround>,
    verifier: &Verifier,
    solution: &Solution,
) -> Result<Verdict> {
    let mut cases = verifier.cases(solution);
    for fix in &fixes {
        if let Workaround::Avoid(change) = fix {
            cases.iter_mut().for_each(change);
        }
    }
    let main = solution.name().to_owned();
    let layout = Layout::main(solution.problem_type(), solution.size_mapping().signature());
    let is_padded = fixes.iter().any(|x| matches!(x, Workaround::PadMetadata));
    let metadata = layout.find(Argument::Metadata).filter(|_| is_padded);
    simulator::of(verifier.device())?.intercept(move |device, kernel, launch| {
        let kernel = fixes.iter().fold(kernel.clone(), |kernel, fix| match fix {
            Workaround::Repair(repair) if kernel.name() == main => repair(&kernel),
            _ => kernel,
        });
        let mut options = simulator::one_thread();
        options.checks.hazards = !fixes.iter().any(|x| matches!(x, Workaround::IgnoreHazards));
        options.checks.waits = !fixes.iter().any(|x| matches!(x, Workaround::IgnoreWaits));
        options.checks.lds_races = !fixes.iter().any(|x| matches!(x, Workaround::IgnoreRaces));
        let mut arguments = launch.arguments.to_vec();
        if let Some(slot) = metadata.filter(|_| kernel.name() == main) {
            pad(device.memory(), &mut arguments[slot.offset as usize..]);
        }
        device.launch(
            &kernel,
            &Launch::new(launch.grid, launch.block, &arguments),
            &options,
        )
    });
    Ok(verifier.each_case(solution, cases))
}

/// Replaces the pointer at the start of `arguments` by one to a padded copy of its allocation.
fn pad(memory: &Memory, arguments: &mut [u8]) -> Option<()> {
    let pointer = arguments.first_chunk_mut()?;
    let start = u64::from_le_bytes(*pointer);
    let size = memory.allocation(start)?.end - start;
    let copy = memory.allocate(size + METADATA_PADDING).ok()?;
    memory.fill(copy + size, METADATA_PADDING, 0xff).ok()?;
    memory.copy(copy, start, size).ok()?;
    *pointer = copy.to_le_bytes();
    Some(())
}

/// gfx803 has no scalar wide multiply, and emulates it in two vector registers. The work-group
/// mapping uses v0 and v1, which are live; this gives it the pair that the next emulation uses.
fn move_temporaries(kernel: &LoadedKernel) -> LoadedKernel {
    const EMULATION: [&str; 5] = [
        "v_mov_b32",
        "v_mul_hi_u32",
        "v_readfirstlane_b32",
        "v_mul_lo_u32",
        "v_readfirstlane_b32",
    ];
    let append = |sum: u64, &byte: &u8| sum << 8 | u64::from(byte);
    let bits = |x: &Instruction| x.bytes.iter().rfold(0, append);
    let registers = |code: &[Instruction]| [bits(&code[0]) >> 17 & 0xff, bits(&code[1]) & 0xff];
    // The bits of each of the five instructions that encode the two registers.
    let fields = |[factor, product]: [u64; 2]| {
        let multiply = factor << 32 | product;
        [factor << 17, multiply, product, multiply, product]
    };

    let listing = kernel.instructions();
    let is_emulation = |x: &&[Instruction]| x.iter().map(|x| x.mnemonic).eq(EMULATION);
    let emulations = || listing.windows(5).filter(is_emulation);
    let mut repaired = kernel.clone();
    if let Some(free) = emulations().map(registers).find(|&pair| pair != [0, 1]) {
        for code in emulations().take_while(|code| registers(code) == [0, 1]) {
            for (i, old) in code.iter().enumerate() {
                let new = bits(old) ^ fields([0, 1])[i] ^ fields(free)[i];
                repaired = repaired.patched(old.address, &new.to_le_bytes()[..old.bytes.len()]);
            }
        }
    }
    repaired
}
