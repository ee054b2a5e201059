//! Presents the default kernels of a processor as logic, with one file for each problem type.

use tensile_core::{Abi, Batching, DataType, ElementTypes, InputRounding, ProblemType, Processor};
use tensile_logic::{Logic, LogicSolution, PerfMetric, Variant};
use tensile_model::{default_kernels, default_problems};

use crate::naming;
use crate::reach::RowReach;
use crate::settings::{BuildSettings, Consumer};

pub(super) fn logic(
    settings: &BuildSettings,
    consumer: Consumer,
    processor: Processor,
) -> Vec<Logic> {
    let abi = match consumer {
        Consumer::Runtime => Abi::Native,
        Consumer::Folder if settings.defaults_for_hipblaslt => Abi::Hipblaslt,
        Consumer::Folder => Abi::Rocblas,
    };
    // In a folder they share their table with the logic's, so that the nearest row decides.
    let metric = match consumer {
        Consumer::Runtime => PerfMetric::Model,
        Consumer::Folder => PerfMetric::Device,
    };
    let mut files = Vec::new();
    let owner = settings.defaults_of.unwrap_or(processor);
    for mut problem in problems(settings, owner, abi) {
        let variant = Variant {
            abi,
            metric,
            alternative_f16: matches!(
                problem.input_rounding,
                InputRounding::Bf16Truncated | InputRounding::Bf16Rounded
            ),
            rounded_f16: problem.input_rounding == InputRounding::Bf16Rounded,
        };
        let mut kernels = default_kernels(&problem, owner, abi);
        (kernels.iter_mut()).for_each(|x| x.routes |= settings.experts && x.adaptive);
        for (batching, suffix) in [(Batching::Strided, ""), (Batching::Pointers, "_GB")] {
            problem.batching = batching;
            let is_launched = abi != Abi::Hipblaslt || batching == Batching::Strided;
            if !is_launched || !settings.filter.admits(&problem) {
                continue;
            }
            let hardware = Some(processor.into());
            let name = naming::sub_library(&problem, variant, hardware, RowReach::Nearest);
            let solution = |kernel| Ok(LogicSolution::of_default(kernel, batching));
            let logic = Logic {
                path: format!(
                    "the default kernels for {}{suffix} of {name}",
                    problem.operation()
                )
                .into(),
                hardware,
                variant,
                problem: problem.clone(),
                solutions: kernels.iter().map(solution).collect(),
                selection: Vec::new(),
                tuned: Default::default(),
                unknown_keys: Vec::new(),
            };
            files.push(match abi {
                Abi::Hipblaslt => logic.for_hipblaslt(),
                _ => logic,
            });
        }
    }
    files
}

fn problems(settings: &BuildSettings, processor: Processor, abi: Abi) -> Vec<ProblemType> {
    let mut asked = [&settings.added_types[..], &settings.filter.types].concat();
    asked.extend(
        settings
            .weights
            .iter()
            .copied()
            .flat_map(ElementTypes::quantised),
    );
    let mut problems = default_problems(processor, abi, &asked);
    let mut usual = problems.clone();
    usual.retain(|problem| problem.types.a.weight_format().is_none());
    for epilogue in settings
        .added_epilogues
        .iter()
        .filter(|_| abi == Abi::Native && !processor.is_cuda())
    {
        for problem in usual.iter().filter(|x| x.types.compute == DataType::F32) {
            let mut problem = problem.clone();
            problem.epilogue = epilogue.clone();
            problems.push(problem);
        }
    }
    problems.sort_unstable();
    problems.dedup();
    problems
}
