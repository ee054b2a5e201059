//! The names of kernels and of sub-libraries. They never contain text from a file.

use std::fmt::Write;

use tensile_core::hipblaslt::{LtActivations, names};
use tensile_core::{
    Abi, Batching, InputRounding, KernelParameters, Operand, ProblemType, ScaleShape,
    WorkDistribution,
};
use tensile_logic::{CardFilter, PerfMetric, Variant};

use crate::digest::Digest;
use crate::reach::RowReach;

/// Returns upstream's abbreviations of a problem type's TensileLite features, each after a `_`.
pub fn lite_features(problem: &ProblemType) -> String {
    let epilogue = &problem.epilogue;
    let mut words = String::new();
    if let InputRounding::To([a, b]) = problem.input_rounding {
        let _ = write!(words, "_As{}{}", a.letter(), b.letter());
    }
    if let Some(source) = epilogue.bias_gradient {
        let _ = write!(words, "_BiasSrc{source:?}");
    }
    let features = [
        (!epilogue.bias_axes.is_empty(), "_Bias"),
        (epilogue.gradient, "_Grad"),
        (epilogue.auxiliary.is_some() && !epilogue.gradient, "_Aux"),
        (epilogue.largest_magnitude, "_AmaxD"),
        (!epilogue.activations.is_empty(), "_A"),
        (epilogue.input_scales.is_some(), "_SAB"),
        (epilogue.output_scales, "_SCD"),
        (!epilogue.alpha_axes.is_empty(), "_SAV"),
        (problem.grouped, "_GG"),
        (problem.storage[0].block_scales, "_MXA"),
        (problem.storage[1].block_scales, "_MXB"),
        (problem.storage[0].swizzled, "_STA"),
        (problem.storage[1].swizzled, "_STB"),
        (problem.storage[0].sparse, "_SPA"),
        (problem.storage[1].sparse, "_SPB"),
    ];
    words.extend(features.iter().filter(|x| x.0).map(|x| x.1));
    words
}

/// Returns the readable start of a kernel's name. Similar kernels sort together, which helps
/// compression.
pub(crate) fn kernel(solution: &KernelParameters) -> String {
    let (problem, types) = (&solution.problem, solution.problem.types);
    let operation = problem.operation();
    let tensors: Vec<_> = operation.split('_').skip(2).collect();
    let [m, n] = solution.macro_tile;
    let [group_m, group_n, group_k] = solution.work_group;
    let [a, output, compute] = [types.a, types.output, types.compute].map(|x| x.letter());
    let mut name = format!(
        "{}_{}_{}_{a}{output}{compute}",
        tensors[2], tensors[0], tensors[1]
    );
    name += &lite_features(problem);
    let _ = write!(name, "_MT{m}x{n}x{}", solution.depth_u);
    if let Some(matrix) = solution.matrix {
        let ([m, n, k], [blocks_m, blocks_n]) = (matrix.shape, matrix.blocks);
        let _ = write!(name, "_MI{m}x{n}x{k}x{}", blocks_m * blocks_n);
    }
    let _ = write!(name, "_WG{group_m}x{group_n}x{group_k}");
    name += &match (solution.abi, solution.distribution) {
        (Abi::Rocblas, distribution) => format!("_GSU{}", distribution.fixed_splits()),
        (_, WorkDistribution::SplitK) => "_GSU".into(),
        (_, WorkDistribution::StreamK) => "_SK".into(),
        _ => String::new(),
    };
    if problem.batching == Batching::Pointers {
        name += "_GB";
    }
    name
}

/// Returns the part of a sub-library's name that TensileLite derives from the types and the
/// epilogue. It has no words for the last three features, and so puts them in one file with the
/// rest.
fn hipblaslt_types(problem: &ProblemType) -> String {
    let (types, epilogue) = (problem.types, &problem.epilogue);
    let [a, b, output] = [types.a, types.b, types.output].map(names::type_letter);
    let math = names::pair(problem.math_types()).1;
    let has_activation = !epilogue.activations.is_empty();
    let is_offered = LtActivations::of(epilogue) == LtActivations::Offered;
    let is_gradient = epilogue.gradient || epilogue.bias_gradient.is_some();
    let other_e = epilogue.auxiliary.filter(|&x| x != types.output);
    let other_e = other_e.map_or(String::new(), |x| format!("_E{}", names::type_letter(x)));
    let features = [
        (has_activation && is_offered, "_HA"),
        (has_activation && !is_offered, "_A"),
        (!epilogue.bias_types.is_empty(), "_Bias"),
        (epilogue.auxiliary.is_some() && is_gradient, "_Grad"),
        (epilogue.auxiliary.is_some() && !is_gradient, "_Aux"),
        (problem.grouped, "_GG"),
        (epilogue.input_scales == Some(ScaleShape::Scalar), "_SAB"),
        (epilogue.input_scales == Some(ScaleShape::Vector), "_SABV"),
        (epilogue.output_scales, "_SCD"),
        (!epilogue.alpha_axes.is_empty(), "_SAV"),
        (problem.storage[0].swizzled, "_STA"),
        (problem.storage[1].swizzled, "_STB"),
        (problem.storage[0].sparse, "_SPA"),
        (problem.storage[1].sparse, "_SPB"),
        (problem.input_rounding == InputRounding::Xf32, "_MX"),
        (epilogue.bias_gradient == Some(Operand::A), "_BiasSrcA"),
        (epilogue.bias_gradient == Some(Operand::B), "_BiasSrcB"),
        (epilogue.largest_magnitude, "_AmaxD"),
        (true, &other_e),
    ];
    let features: String = features.iter().filter(|x| x.0).map(|x| x.1).collect();
    format!("{a}{b}_{output}{math}{features}_UA_Type_{a}{output}")
}

/// Upstream's name for the sub-library that holds a problem type.
pub(crate) fn sub_library(
    problem: &ProblemType,
    variant: Variant,
    hardware: Option<CardFilter>,
    reach: RowReach,
) -> String {
    let (a, output) = (problem.types.a.letter(), problem.types.output.letter());
    let types = match variant.abi {
        Abi::Rocblas => format!("Type_{a}{output}"),
        Abi::Hipblaslt => hipblaslt_types(problem),
        // A sub-library holds what one row of the root leads to. The digest covers the rest.
        Abi::Native => {
            let rounding = (problem.input_rounding, problem.stochastic_rounding);
            let digest = Digest::of((&problem.epilogue, rounding)).short() as u32;
            let (b, compute) = (problem.types.b.letter(), problem.types.compute.letter());
            let features = lite_features(problem);
            format!("Lite_{a}_{b}_{output}_{compute}{features}_{digest:08x}")
        }
    };
    let units = hardware
        .and_then(|hardware| hardware.compute_units)
        .map(|n| format!("CU{n}"));
    let operation = problem.operation();
    let words = [
        Some("TensileLibrary"),
        Some(&types),
        problem.high_precision_accumulate.then_some("HPA"),
        variant.rounded_f16.then_some("Fp16AltRnz"),
        variant.alternative_f16.then_some("Fp16Alt"),
        (variant.metric != PerfMetric::Device).then_some(variant.metric.name()),
        (reach == RowReach::OwnSize).then_some("Tuned"),
        (reach == RowReach::LastResort).then_some("LastResort"),
        // The default kernels of all transposes are alike, and compress best together.
        (variant.metric != PerfMetric::Model).then_some(&operation),
        units.as_deref(),
        hardware
            .and_then(|hardware| hardware.apu)
            .map(|apu| if apu { "APU" } else { "XPU" }),
        Some(hardware.map_or("fallback", |hardware| hardware.processor.name())),
    ];
    words.into_iter().flatten().collect::<Vec<_>>().join("_")
}
