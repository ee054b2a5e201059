//! Chooses the lines of files of winners, which programs tuned at first use, that a library embeds.

use std::collections::{HashMap, HashSet};
use std::fs;

use tensile_core::gemm_option::GemmOption;
use tensile_core::winners::KeptWinner;
use tensile_core::{EpilogueType, InputStorage, Target};

use crate::context::Build;
use crate::error::{IoContext, Result};
use crate::pipeline::BuiltLibrary;
use crate::sort;

/// Returns the text to embed. Of several winners for a call, it takes the last. `kernels` are the
/// names of the library's.
pub(crate) fn text(
    build: &Build,
    library: &BuiltLibrary,
    kernels: &HashSet<&str>,
) -> Result<String> {
    // The tuner tries far more kernels than a program does, so what it measured comes first.
    let mut measured = HashSet::new();
    for (sublib, summary) in &library.sublibs {
        // A program tunes no call with block scales, swizzling or sparsity.
        let rows = summary.measured.iter();
        for (problem, sizes) in rows.filter(|x| InputStorage::are_plain(&x.0.storage)) {
            let mut problem_type = problem.clone();
            (problem_type.epilogue, problem_type.batching) =
                (EpilogueType::default(), Default::default());
            let gemm = GemmOption {
                problem_type,
                sizes: sizes.map(|x| x as u32),
            };
            let card = sublib
                .hardware
                .and_then(|x| Some((x.processor, x.compute_units?)));
            measured.insert((card, gemm.to_string(), !problem.epilogue.is_empty()));
        }
    }
    let mut winners = HashMap::new();
    for path in &build.settings.winner_files {
        let bytes = fs::read(path).on("read", path)?;
        let (mut damaged, mut missing) = (0, 0);
        for line in bytes
            .split(|&x| x == b'\n')
            .filter(|x| !x.trim_ascii().is_empty())
        {
            let Some(winner) = KeptWinner::parse(line) else {
                damaged += 1;
                continue;
            };
            let call = winner.call.trim_start_matches("--gemm ");
            let gemm = call.split(" --ld ").next().unwrap_or(call).to_owned();
            let is_measured =
                measured.contains(&(Some(winner.card), gemm, winner.call.contains("--epilogue")));
            let runs_there = |own| Target::from(own).runs_on(winner.card.0.into());
            if is_measured || !build.targets.processors().any(runs_there) {
                continue;
            }
            match kernels.contains(winner.kernel.split('/').next().unwrap_or_default()) {
                true => _ = winners.insert((winner.card, winner.call.clone()), winner),
                false => missing += 1,
            }
        }
        let left_out = [
            (damaged, "are damaged, or of another version"),
            (missing, "name a kernel that this library lacks"),
        ];
        for (count, why) in left_out.into_iter().filter(|x| x.0 > 0) {
            (build.report).notice(format!(
                "{}: {count} lines {why}, and are left out",
                path.display()
            ));
        }
    }
    let mut winners = Vec::from_iter(winners);
    sort::by(&mut winners, |a, b| a.0.cmp(&b.0));
    Ok(winners.iter().map(|x| format!("{}\n", x.1)).collect())
}
