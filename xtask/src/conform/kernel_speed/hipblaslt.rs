//! Compares our TensileLite kernels with those of Debian's hipBLASLt or hipSPARSELt, at sizes from its tables.
//!
//! Debian ships no logic, but a kernel's name and its record hold every key that we honour.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use rayon::prelude::*;
use tensile_build::Backend;
use tensile_core::Processor;
use tensile_core::hipblaslt::LtReduction;
use tensile_logic::maps::{gemm_keys, index_keys};
use tensile_logic::{Dialect, LogicMap, LogicValue, logic_map};
use tensile_rt::{Device, Library, Problem, Solution};
use tensile_sim::LoadedKernel;
use tensile_verify::{Case, epilogues, tuned_rows};

use super::measure::{KernelPair, metrics};
use crate::support::{CheckOptions, library};

pub const TARGETS: [Processor; 4] = [
    Processor::Gfx90a,
    Processor::Gfx1100,
    Processor::Gfx1151,
    Processor::Gfx1201,
];

/// The keys that only the name has, by their abbreviations. One that comes twice stands for two keys.
const NAMED_KEYS: [(&str, &str); 23] = [
    ("LDSB", "1LDSBuffer"),
    ("AFEM", "AssertFree0ElementMultiple"),
    ("AFEM", "AssertFree1ElementMultiple"),
    ("ASEM", "AssertSummationElementMultiple"),
    ("DTLA", "DirectToLdsA"),
    ("DTLB", "DirectToLdsB"),
    ("DTVA", "DirectToVgprA"),
    ("DTVB", "DirectToVgprB"),
    ("GRVWA", "GlobalReadVectorWidthA"),
    ("GRVWB", "GlobalReadVectorWidthB"),
    ("LDSTI", "LDSTrInst"),
    ("NTA", "NonTemporalA"),
    ("NTB", "NonTemporalB"),
    ("NTC", "NonTemporalC"),
    ("NTD", "NonTemporalD"),
    ("PGR", "PrefetchGlobalRead"),
    ("PLR", "PrefetchLocalRead"),
    ("SS", "SourceSwap"),
    ("TLDS", "TransposeLDS"),
    ("VWA", "VectorWidthA"),
    ("VWB", "VectorWidthB"),
    ("WS", "WavefrontSize"),
    ("MIWT", "MIWaveTile"),
];

/// The names of the calls that [`calls`] returns.
pub const CALLS: [&str; 3] = [", no epilogue", ", epilogue", ", beta 1"];

/// Measures `count` solutions, each at one size, in each of the [`CALLS`].
pub fn pairs(
    folder: &Path,
    processor: Processor,
    count: usize,
    options: &CheckOptions,
) -> Result<[Vec<KernelPair>; 3]> {
    let mut rng = options.rng();
    let mut by_solution = BTreeMap::<_, Vec<_>>::new();
    for (solution, sizes) in tuned_rows(&Library::open(folder)?, folder, processor.into())? {
        by_solution
            .entry(solution.index())
            .or_default()
            .push((solution, sizes));
    }
    let mut all = Vec::from_iter(by_solution.into_values());
    rng.shuffle(&mut all);
    let device = Device::open(&format!("sim:{processor}"))?;
    let with_calls = |rows: Vec<(Solution, [u64; 4])>| {
        let (solution, sizes) = rng.choice(rows)?;
        let calls = calls(&device, &solution, sizes);
        // A custom kernel has no keys in its name. The model runs work-groups apart, so it would leave
        // out the sums that the last of them makes where splits are reduced in the same kernel.
        let mapping = solution.size_mapping();
        let is_split = mapping.global_split_u > 1 || mapping.automatic_splits;
        let reduces = is_split && mapping.hipblaslt?.reduction == LtReduction::SameKernel;
        (calls.iter().any(Option::is_some) && solution.name().contains("_PGR") && !reduces)
            .then_some((solution, sizes, calls))
    };
    let drawn = Vec::from_iter(all.into_iter().filter_map(with_calls).take(count));
    let measure = |(theirs, sizes, calls): &(Solution, [u64; 4], [Option<Problem>; 3])| {
        let case = format!("{} at {sizes:?}", theirs.name());
        let (out, device) = (
            tempfile::tempdir()?,
            Device::open(&format!("sim:{processor}"))?,
        );
        let file = out.path().join("logic.yaml");
        fs::write(
            &file,
            logic(theirs, processor).with_context(|| format!("cannot describe {case}"))?,
        )?;
        let ours = library::build_solutions(&file, 0..1, processor, Backend::Builtin, out.path())
            .context(case.clone())?;
        let pair = |problem: &Problem| {
            anyhow::Ok(KernelPair {
                ours: metrics(&device, &ours[0], problem, LoadedKernel::clone)
                    .with_context(|| format!("ours for {case}"))?,
                theirs: metrics(&device, theirs, problem, LoadedKernel::clone)
                    .with_context(|| format!("AMD's for {case}"))?,
                case: case.clone(),
            })
        };
        let [plain, fused, with_c] = calls
            .each_ref()
            .map(|call| call.as_ref().map(pair).transpose());
        anyhow::Ok([plain?, fused?, with_c?])
    };
    let mut pairs = [Vec::new(), Vec::new(), Vec::new()];
    for measured in drawn.par_iter().map(measure).collect::<Result<Vec<_>>>()? {
        pairs
            .iter_mut()
            .zip(measured)
            .for_each(|(all, pair)| all.extend(pair));
    }
    Ok(pairs)
}

/// Returns the calls that the solution takes: without an epilogue, with its fullest, and the first of
/// these with beta 1.
fn calls(device: &Device, solution: &Solution, sizes: [u64; 4]) -> [Option<Problem>; 3] {
    let problem_type = solution.problem_type();
    let fullest = Some(epilogues::fullest(&problem_type.epilogue)).filter(|x| !x.is_empty());
    let [plain, fused] = [Some(Default::default()), fullest].map(|epilogue| {
        let mut case = Case::of_gemm(problem_type, sizes.map(|size| size as usize));
        case.epilogue = epilogue?;
        let problem = case
            .problem(problem_type)
            .ok()?
            .atomics(true)
            .workspace_limit(u64::MAX);

        let plan = solution.plan(device.hardware(), &problem);
        (plan.is_ok() && !sizes.contains(&0)).then_some(problem)
    });
    // The model reads a scale of C as 0, and AMD's kernels would then skip C.
    let unscaled = fused
        .as_ref()
        .filter(|_| !problem_type.epilogue.output_scales);
    let with_c = plain.as_ref().or(unscaled).map(|problem| problem.beta(1));
    [plain, fused, with_c]
}

/// Returns a logic file with this one solution.
fn logic(solution: &Solution, processor: Processor) -> Option<String> {
    let (problem, mapping) = (solution.problem_type(), solution.size_mapping());
    let launch = mapping.hipblaslt?;
    let mut keys = logic_map! {
        "KernelLanguage": "Assembly",
        "WorkGroup": mapping.work_group,
        "DepthU": mapping.depth_u,
        "GlobalSplitU": if mapping.automatic_splits { -1 } else { mapping.global_split_u as i32 },
        "MinKForGSU": 1,
        "StreamK": mapping.stream_k,
        "StaggerU": mapping.stagger_u,
        "WorkGroupMapping": mapping.work_group_mapping,
    };
    let mut words = solution
        .name()
        .split('_')
        .skip_while(|word| !word.starts_with("MT"))
        .collect::<Vec<_>>();
    for (letters, key) in NAMED_KEYS {
        let number = |word: &&str| word.strip_prefix(letters)?.parse::<u32>().ok();
        let Some((at, value)) = words
            .iter()
            .enumerate()
            .find_map(|(at, word)| Some((at, number(word)?)))
        else {
            continue;
        };
        words.remove(at);
        match key {
            "MIWaveTile" => set_tiling(&mut keys, solution, [value, words.get(at)?.parse().ok()?]),
            _ => keys.set(key, value),
        }
    }
    if launch.matrix_instruction.is_none() {
        keys.set("ThreadTile", mapping.thread_tile);
    }
    let mut problem_keys = gemm_keys(problem, Dialect::Lite);
    problem_keys.update(&index_keys(problem));
    problem_keys.set("GroupedGemm", problem.grouped);
    Some(format!(
        "- {{MinimumRequiredVersion: 4.33.0}}\n- speed\n- {processor}\n- []\n- {problem_keys}\n- [{keys}]\n\
         - [2, 3, 0, 1]\n- [[[64, 64, 1, 64], [0, 0]]]\n"
    ))
}

/// Sets the matrix instruction in its long form, which also says how waves divide the tile.
fn set_tiling(keys: &mut LogicMap, solution: &Solution, wave_tile: [u32; 2]) {
    let mapping = solution.size_mapping();
    if let Some(instruction) = mapping
        .hipblaslt
        .and_then(|launch| launch.matrix_instruction)
    {
        let [rows, columns, k, blocks] = instruction.map(u32::from);
        let blocks_m = blocks.min(mapping.work_group[0] / rows).max(1);
        let extents = [rows * blocks_m, columns * blocks / blocks_m];
        let waves =
            [0, 1].map(|axis| mapping.macro_tile[axis] / (extents[axis] * wave_tile[axis]).max(1));
        let numbers = [rows, columns, k, blocks, blocks_m]
            .into_iter()
            .chain(wave_tile)
            .chain(waves);
        keys.set("MatrixInstruction", LogicValue::list(numbers));
    }
}
