//! Presents the default kernels of a processor as logic, with one file for each problem type.

use tensile_core::hipblaslt::LtLaunch;
use tensile_core::{
    Abi, Batching, DataType, ElementTypes, InputRounding, Operand, ProblemType, Processor,
};
use tensile_logic::{Logic, LogicSolution, PerfMetric, Variant};
use tensile_model::{default_kernels, default_problems, sparse_problems};

use crate::error::{Error, Result};
use crate::reach::RowReach;
use crate::settings::{BuildSettings, Consumer};
use crate::{naming, sort};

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
        (kernels.iter_mut()).for_each(|x| {
            x.routes |= settings.experts && x.adaptive && x.problem.sparse_input().is_none()
        });
        for (batching, suffix) in [(Batching::Strided, ""), (Batching::Pointers, "_GB")] {
            problem.batching = batching;
            let has_arrays = abi != Abi::Hipblaslt && problem.sparse_input().is_none();
            let is_launched = has_arrays || batching == Batching::Strided;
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

/// Checks that the `only_*` calls leave kernels for each format of weights.
pub(super) fn check_weights(settings: &BuildSettings) -> Result<()> {
    let is_built = |types| {
        let mut problem = ProblemType::gemm(types, true, false);
        [Batching::Strided, Batching::Pointers]
            .into_iter()
            .any(|batching| {
                problem.batching = batching;
                settings.filter.admits(&problem)
            })
    };
    let mut formats = settings.weights.iter();
    match formats.find(|&&x| !ElementTypes::quantised(x).into_iter().any(is_built)) {
        Some(format) => Err(Error::settings(format!(
            "{format} weights need TN and one of the types hhs, hss, bbs and bss, which the build leaves out"
        ))),
        None => Ok(()),
    }
}

/// Checks that hipBLASLt could use the default kernels that a build asks for.
pub(super) fn check_hipblaslt(settings: &BuildSettings, processors: &[Processor]) -> Result<()> {
    if !settings.defaults_for_hipblaslt || settings.without_defaults {
        return Ok(());
    }
    let is_lacking = |types: &&ElementTypes| {
        let check = LtLaunch::check(&ProblemType::gemm(**types, false, false));
        check.is_err() || types.compute == DataType::F16
    };
    let mut asked = settings.added_types.iter().chain(&settings.filter.types);
    let mistake = match (
        asked.find(is_lacking),
        processors.iter().find(|x| x.is_generic()),
    ) {
        (Some(types), _) => format!(
            "hipBLASLt has no product of {} that computes in {}",
            types.a, types.compute
        ),
        (_, Some(generic)) => {
            format!("hipBLASLt does not look for {generic}; name the cards themselves")
        }
        _ => return Ok(()),
    };
    Err(Error::settings(mistake))
}

/// Checks that the sparse kernels that a build asks for exist.
pub(super) fn check_sparsity(
    settings: &BuildSettings,
    consumer: Consumer,
    processors: &[Processor],
) -> Result<()> {
    let lacking = processors.iter().filter(|x| !x.has_sparse_instructions());
    let lacking = Vec::from_iter(lacking.map(|x| x.name()));
    let is_runtime = consumer == Consumer::Runtime;
    let mistake = match settings.sparse_inputs.iter().max() {
        None => return Ok(()),
        Some(Operand::C | Operand::D) => "only A or B can be sparse".into(),
        _ if settings.without_defaults || !is_runtime && !settings.defaults_for_hipblaslt => {
            "sparse inputs need the default kernels, in a library for tensile-rt or hipSPARSELt"
                .into()
        }
        _ if lacking.is_empty() || is_runtime && lacking.len() < processors.len() => return Ok(()),
        _ => format!(
            "there are no sparse matrix instructions on {}; gfx942, gfx950, gfx1200 and \
             gfx1201 have them",
            lacking.join(", ")
        ),
    };
    Err(Error::settings(mistake))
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
    // That is a library for hipSPARSELt, which has no dense product.
    if abi == Abi::Hipblaslt && !settings.sparse_inputs.is_empty() {
        problems.clear();
    }
    for &input in &settings.sparse_inputs {
        problems.extend(sparse_problems(processor, abi, input, &asked));
    }
    let usual = problems.clone();
    let added = settings.added_epilogues.iter();
    for epilogue in added.filter(|_| abi == Abi::Native && !processor.is_cuda()) {
        for problem in usual.iter().filter(|x| x.types.compute == DataType::F32) {
            let is_dense =
                problem.types.a.weight_format().is_none() && problem.sparse_input().is_none();
            if is_dense || epilogue.bias_gradient.is_none() {
                let mut problem = problem.clone();
                problem.epilogue = epilogue.clone();
                problems.push(problem);
            }
        }
    }
    sort::distinct(&mut problems);
    problems
}
