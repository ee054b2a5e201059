//! `conform hip-source`: builds the HIP templates with real compilers and with parameters that
//! rocBLAS's logic never uses, and verifies the kernels on the strict simulator.

use std::fs;

use anyhow::{Context, Result};
use tensile_build::folder::IndexLayout;
use tensile_build::{Backend, Builder};
use tensile_core::{Abi, ElementTypes, Processor, WeightFormat};
use tensile_model::default_problems;
use tensile_verify::{TestPlan, Verifier};

use crate::support::{CheckOptions, CheckTally, library};

/// Only gfx942 has the 8-bit floats.
const COMPILERS: [(&str, Processor); 4] = [
    ("clang-19", Processor::Gfx942),
    ("clang-22", Processor::Gfx1100),
    ("clang-19", Processor::Gfx1201),
    ("hipcc", Processor::Gfx90a),
];

const TILE: &str = "KernelLanguage: Source, MinKForGSU: 1, ThreadTile: [2, 3]";
const MIXED: &str = "HighPrecisionAccumulate: true, ComputeDataType: f32";

/// The keys of a problem type, and those of one solution.
#[rustfmt::skip]
const CASES: [(&[&str], &str); 16] = [
    (&["DataType: f32"], "WorkGroup: [8, 8, 1], DepthU: 6, PersistentKernel: 1, GlobalSplitU: 3, WorkGroupMapping: 3"),
    (&["DataType: f32, TransposeA: true"], "WorkGroup: [16, 4, 2], DepthU: 8, PersistentKernel: 1, 1LDSBuffer: 1"),
    (&["DataType: f32, UseInitialStridesAB: true, UseInitialStridesCD: true"], "DepthU: 4, StaggerUMapping: 3, StaggerUStride: 0"),
    (&["DataType: f32, TransposeB: false, UseBeta: false"], "DepthU: 8, StaggerU: 0, PrefetchGlobalRead: 0"),
    (&["DataType: f64, StridedBatched: false"], "WorkGroup: [8, 8, 1], DepthU: 2, GlobalSplitU: 128, GlobalSplitUAlgorithm: MultipleBuffer"),
    (&["DataType: c32, TransposeA: true, ComplexConjugateA: true, StridedBatched: false"], "DepthU: 4, GlobalSplitU: 2, StaggerUMapping: 1"),
    (&["DataType: c64, ComplexConjugateB: true"], "WorkGroup: [8, 4, 2], DepthU: 4, GlobalSplitU: 2, GlobalSplitUAlgorithm: MultipleBuffer"),
    (&["DataType: f16, TransposeA: true"], "DepthU: 16, GlobalLoadVectorWidthA: 8, GlobalSplitU: 2, GlobalSplitUAlgorithm: MultipleBuffer"),
    (&["DataType: bf16, StridedBatched: false", MIXED], "DepthU: 8, GlobalSplitU: 4, GlobalSplitUAlgorithm: SingleBuffer, StaggerUMapping: 2"),
    (&["DataType: f16"], "DepthU: 4, GlobalSplitU: 3"),
    (&["DataType: f32, TransposeB: false"], "WorkGroup: [8, 8, 2], ThreadTile: [8, 4], DepthU: 16, PrefetchLocalRead: 0"),
    (&["DataType: i8, DestDataType: i32, HighPrecisionAccumulate: true"], "DepthU: 16, GlobalLoadVectorWidthB: 16, GlobalSplitU: 3"),
    (&["DataType: f8, DestDataType: f8", MIXED], "DepthU: 4"),
    (&["DataType: bf8f8, DestDataType: f16", MIXED], "DepthU: 4"),
    (&["DataType: bf8, DestDataType: bf8, StochasticRounding: true", MIXED], "DepthU: 4"),
    (&["DataType: f8, DestDataType: f8, StochasticRounding: true", MIXED], "DepthU: 4, GlobalSplitU: 2, GlobalSplitUAlgorithm: MultipleBuffer"),
];

pub fn run(options: &CheckOptions) -> Result<CheckTally> {
    let cases = options.draw(CASES.to_vec());
    let mut tally = CheckTally::default();
    for (compiler, processor) in COMPILERS {
        let scratch = tempfile::tempdir()?;
        let mut builder = Builder::new();
        let mut count = 0;
        for (problem, solution) in &cases {
            if processor == Processor::Gfx942 || !problem[0].contains("f8") {
                let file = scratch.path().join(format!("{count}.yaml"));
                fs::write(&file, logic(processor, &problem.join(", "), solution))?;
                builder.logic_dir(file);
                count += 1;
            }
        }
        if count == 0 {
            continue;
        }
        builder.target(processor.name()).compiler(compiler);
        let library = library::build(&mut builder, scratch.path(), IndexLayout::Merged)?;
        let solutions = library::solutions(&library, processor, count).context(compiler)?;
        let device = format!("sim:{processor}");
        let verifier = Verifier::open(&device, TestPlan::Thorough, options.seed)?;
        for solution in solutions {
            let case = format!("{} by {compiler} on {processor}", solution.name());
            tally.count(case, &verifier.solution(&solution));
        }
    }
    nvidia_defaults(options, &mut tally)?;
    Ok(tally)
}

/// Checks the default kernels of NVIDIA's cards, built for an AMD card. Their copies to LDS are then
/// synchronous, so only a real card can show a missing wait or a misaligned vector.
fn nvidia_defaults(options: &CheckOptions, tally: &mut CheckTally) -> Result<()> {
    let (compiler, processor) = ("clang-22", Processor::Gfx1100);
    let mut kinds = Vec::new();
    let formats = WeightFormat::ALL.iter().zip((0..4).cycle());
    let quantised = formats.map(|(&format, nth)| ElementTypes::quantised(format)[nth]);
    for problem in default_problems(Processor::Sm90, Abi::Native, &Vec::from_iter(quantised)) {
        kinds.push((problem.types, problem.tile_is_fastest()));
    }
    kinds.sort_unstable();
    kinds.dedup();
    let verifier = Verifier::open(
        &format!("sim:{processor}"),
        TestPlan::Thorough,
        options.seed,
    )?;
    for (types, [a_is_plain, b_is_transposed]) in options.draw(kinds) {
        let scratch = tempfile::tempdir()?;
        let container = scratch.path().join("default.tensile");
        let mut builder = Builder::new();
        builder
            .target(processor.name())
            .compiler(compiler)
            .backend(Backend::Toolchain);
        builder
            .default_kernels_of(Processor::Sm90)
            .cache_dir(scratch.path().join("cache"));
        builder
            .experts(true)
            .only_types(types)
            .only_transposes(!a_is_plain, b_is_transposed);
        let library = library::container(&builder, &container)?;
        for solution in library.solutions(processor.into())? {
            let case = format!("{} by {compiler} on {processor}", solution.name());
            tally.count(case, &verifier.solution(&solution));
        }
    }
    Ok(())
}

fn logic(processor: Processor, problem: &str, solution: &str) -> String {
    format!(
        "- {{MinimumRequiredVersion: 4.33.0}}
- unusual
- {processor}
- []
- {{Batched: true, {problem}}}
- - {{<<: {{{TILE}}}, {solution}}}
- [2, 3, 0, 1]
- [[[64, 64, 1, 64], [0, 0]]]
"
    )
}
