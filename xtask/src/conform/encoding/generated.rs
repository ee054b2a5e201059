//! Compares our encoding of the corpus's kernels and their helper kernels with LLVM's.

use std::collections::HashSet;

use anyhow::Result;
use rayon::prelude::*;
use tensile_build::tools::helpers_of;
use tensile_codegen::{CodeObjectVersion, KernelSpec, generate};
use tensile_core::{Processor, Target};

use super::llvm::{Disassemble, KernelBatch};
use super::{VERSIONS, releases};
use crate::support::{CheckOptions, CheckTally, PassLog, corpus, total};

/// Kernels in one code object: enough to make the start-up time of LLVM's tools negligible.
const BATCH: usize = 128;
/// Disassembling costs more than all the rest, and adds little once the bytes equal LLVM's. A long
/// run disassembles only this many files, evenly spread.
const MAX_DISASSEMBLED: usize = 32;

struct EncodingCase {
    name: String,
    processor: Processor,
    spec: KernelSpec,
}

pub fn check(options: &CheckOptions, journal: &PassLog) -> Result<CheckTally> {
    let mut tally = CheckTally::default();
    let mut cases = options.draw(cases(options)?);
    let sampled = cases.len();
    cases.retain(|case| !journal.has_passed(&case.name));
    (cases.len()..sampled).for_each(|_| tally.pass());
    let of_one_target = cases.chunk_by(|a, b| a.processor == b.processor);
    let files: Vec<_> = of_one_target.flat_map(|all| all.chunks(BATCH)).collect();
    let stride = files.len().div_ceil(MAX_DISASSEMBLED);
    let check_file = |(number, cases): (usize, &&[EncodingCase])| {
        let disassemble = match number % stride {
            0 => Disassemble::Yes,
            _ => Disassemble::No,
        };
        compare(number, cases, disassemble, journal)
    };
    let tallies = files.iter().enumerate().par_bridge().map(check_file);
    Ok(tally.merge(total(tallies)?))
}

/// Lists the kernels with similar ones adjacent, so that they share code as they do in a library.
fn cases(options: &CheckOptions) -> Result<Vec<EncodingCase>> {
    let mut processors = Processor::ALL.to_vec();
    processors.retain(|&processor| releases(processor).next().is_some());
    let mut kernels = corpus::kernels(&corpus::folders(options)?, &processors)?;
    kernels.sort_by_cached_key(|kernel| {
        let (solution, problem) = (&kernel.solution, &kernel.solution.problem);
        let tile = (solution.macro_tile, solution.depth_u, solution.work_group);
        (kernel.processor, problem.operation(), problem.types, tile)
    });
    let (mut cases, mut seen) = (Vec::new(), HashSet::new());
    for kernel in kernels {
        let (processor, main) = (kernel.processor, &kernel.solution);
        let helpers = helpers_of(main).map(|helper| (helper.name(), KernelSpec::Helper(helper)));
        let new = helpers.filter(|(_, spec)| seen.insert((processor, spec.clone())));
        let main = ("main".to_owned(), KernelSpec::Gemm(main.clone()));
        cases.extend(new.chain([main]).map(|(role, spec)| EncodingCase {
            name: format!("{kernel} {role}"),
            processor,
            spec,
        }));
    }
    Ok(cases)
}

/// Compares the cases of one processor. `number` picks the LLVM release and code object version.
fn compare(
    number: usize,
    cases: &[EncodingCase],
    disassemble: Disassemble,
    journal: &PassLog,
) -> Result<CheckTally> {
    let mut tally = CheckTally::default();
    let target = Target::from(cases[0].processor);
    let releases: Vec<_> = releases(target.processor).collect();
    let version = match target.processor.is_generic() {
        true => CodeObjectVersion::V6,
        false => VERSIONS[number % VERSIONS.len()],
    };
    let mut by_wave_size = [Vec::new(), Vec::new()];
    for (index, case) in cases.iter().enumerate() {
        match generate(&case.spec, target) {
            Ok(kernel) => by_wave_size[usize::from(kernel.resources.wave_size == 64)]
                .push((&case.name, (format!("k{index}"), kernel))),
            Err(error) => tally.fail(&case.name, error),
        }
    }
    for generated in by_wave_size.into_iter().filter(|all| !all.is_empty()) {
        let (names, kernels): (Vec<_>, _) = generated.into_iter().unzip();
        let batch = KernelBatch {
            target,
            version,
            kernels,
        };
        let verdicts = releases[number % releases.len()].compare(&batch, disassemble);
        for (name, verdict) in names.into_iter().zip(verdicts) {
            if verdict.is_ok() {
                journal.record(name)?;
            }
            tally.record(name, verdict);
        }
    }
    Ok(tally)
}
