//! The top of the index: the tree that leads from a device and a problem type to a sub-library.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use tensile_core::index::{IndexNode, Predicate, Property, Row};
use tensile_core::{Abi, EpilogueType, InputRounding, ProblemType, Processor};
use tensile_logic::{CardFilter, PerfMetric, type_predicates};

use crate::contents::SubLibrarySummary;
use crate::plan::SubLibraryPlan;

struct RootLeaf<'a> {
    sublib: &'a SubLibraryPlan,
    problem: &'a ProblemType,
}

/// The tree over the sub-libraries that serve one processor, or all. Its leaves are placeholders.
pub(crate) fn tree(
    sublibs: &[(&SubLibraryPlan, SubLibrarySummary)],
    processor: Option<Processor>,
) -> IndexNode {
    let mut leaves = Vec::new();
    for (sublib, summary) in sublibs
        .iter()
        .filter(|(sublib, _)| sublib.serves(processor))
    {
        leaves.extend(
            summary
                .problems
                .iter()
                .map(|problem| RootLeaf { sublib, problem }),
        );
    }
    leaves.sort_by_cached_key(order);
    let by_hardware = |run| {
        rows(
            run,
            |leaf| hardware_predicate(leaf.sublib.hardware),
            by_operation,
        )
    };
    let by_reach = leaves.chunk_by(|a, b| a.sublib.reach == b.sublib.reach);
    let rows = by_reach.flat_map(by_hardware).collect();
    IndexNode::Hardware { rows }
}

/// The more specific leaf comes first, since the first matching row wins. Within a reach, the order
/// is otherwise upstream's.
fn order(leaf: &RootLeaf) -> impl Ord + use<> {
    let (variant, problem) = (leaf.sublib.variant, leaf.problem);
    let hardware = leaf.sublib.hardware.map(|hardware| {
        let processor = hardware.processor;
        (
            Reverse((hardware.apu, hardware.compute_units)),
            processor.is_generic(),
            Reverse(processor.is_cuda().then_some(processor)),
            processor.name(),
        )
    });
    let types = [problem.types.a, problem.types.b, problem.types.output];
    let types = types.map(tensile_logic::type_rank);
    (
        (
            leaf.sublib.reach,
            hardware.is_none(),
            hardware,
            problem.operation(),
        ),
        (
            variant.metric,
            !variant.alternative_f16,
            !variant.rounded_f16,
        ),
        (types, problem.high_precision_accumulate),
        (
            problem.input_rounding == InputRounding::Xf32,
            problem.stochastic_rounding,
        ),
        (
            variant.abi,
            problem.grouped,
            epilogue_size(&problem.epilogue),
        ),
        (variant.abi != Abi::Rocblas).then(|| leaf.sublib.name.clone()),
    )
}

/// Sorts an epilogue before those that contain it, so the smallest that suffices is tried first.
fn epilogue_size(epilogue: &EpilogueType) -> (usize, usize) {
    let features = [
        !epilogue.activations.is_empty(),
        !epilogue.bias_types.is_empty(),
        !epilogue.alpha_axes.is_empty(),
        epilogue.input_scales.is_some(),
        epilogue.output_scales,
        epilogue.auxiliary.is_some(),
        epilogue.largest_magnitude,
        epilogue.gradient,
        epilogue.bias_gradient.is_some(),
    ];
    let choices = [
        epilogue.activations.len(),
        epilogue.bias_types.len(),
        epilogue.bias_axes.len(),
        epilogue.alpha_axes.len(),
    ];
    (
        features.iter().filter(|&&has| has).count(),
        choices.iter().sum(),
    )
}

/// One row for each run of leaves with the same predicate.
fn rows(
    leaves: &[RootLeaf],
    predicate: impl Fn(&RootLeaf) -> Predicate,
    below: impl Fn(&[RootLeaf]) -> IndexNode,
) -> Vec<Row> {
    let row = |run: &[RootLeaf]| Row {
        predicate: predicate(&run[0]),
        library: below(run),
    };
    leaves
        .chunk_by(|a, b| predicate(a) == predicate(b))
        .map(row)
        .collect()
}

fn hardware_predicate(hardware: Option<CardFilter>) -> Predicate {
    hardware.map_or(Predicate::True, |hardware| {
        Predicate::hardware(
            hardware.processor.name(),
            hardware.compute_units,
            hardware.apu,
        )
    })
}

fn by_operation(leaves: &[RootLeaf]) -> IndexNode {
    let runs = leaves.chunk_by(|a, b| a.problem.operation() == b.problem.operation());
    let mut map = BTreeMap::new();
    map.extend(runs.map(|run| (run[0].problem.operation(), by_problem(run, &LEVELS))));
    let property = Property::OperationIdentifier;
    IndexNode::ProblemMap { property, map }
}

type Level = fn(&RootLeaf) -> Predicate;

const LEVELS: [Level; 4] = [
    |leaf| match leaf.sublib.variant.metric {
        PerfMetric::ComputeUnit => Predicate::CuEfficiency,
        PerfMetric::DecisionTree => Predicate::ExperimentalDTree,
        PerfMetric::Grid => Predicate::ExperimentalGrid,
        PerfMetric::StreamK => Predicate::ExperimentalStreamK,
        PerfMetric::Device | PerfMetric::Model => Predicate::True,
    },
    |leaf| {
        Predicate::all(
            leaf.sublib
                .variant
                .alternative_f16
                .then_some(Predicate::Fp16AltImpl),
        )
    },
    |leaf| {
        Predicate::all(
            leaf.sublib
                .variant
                .rounded_f16
                .then_some(Predicate::Fp16AltImplRound),
        )
    },
    |leaf| Predicate::all(type_predicates(leaf.problem, leaf.sublib.variant.abi)),
];

fn by_problem(leaves: &[RootLeaf], levels: &[Level]) -> IndexNode {
    match levels.split_first() {
        Some((level, deeper)) => IndexNode::Problem {
            rows: rows(leaves, level, |run| by_problem(run, deeper)),
        },
        None => IndexNode::Placeholder {
            value: leaves[0].sublib.name.clone(),
        },
    }
}
