//! Instantiates the template in `device/gemm.h`.

use tensile_core::arguments::Argument;
use tensile_core::{
    Abi, Accumulation, Batching, DataType, KernelParameters, Language, Operand, WorkDistribution,
    XcdMapping,
};

use super::input::{InputLayout, staged_type};
use super::packing::{Packing, length};
use super::resources::SourceResources;
use super::syntax::{EntryPoint, ParameterStruct, braces, check_accumulator, type_name};
use super::{epilogue, weights};
use crate::chunk::ChunkPlan;
use crate::error::ensure;
use crate::{Error, shape, supported};

/// More accumulators than this fit no register file, and unrolling them would stall the compiler.
const MAX_THREAD_TILE: u32 = 512;

pub fn instance(name: &str, solution: &KernelParameters) -> Result<String, Error> {
    match solution.adaptive {
        true => check_adaptive(solution)?,
        false => supported::rocblas_abi(solution)?,
    }
    supported::narrowing(&solution.problem)?;
    check_tiling(solution)?;
    supported::weights(solution)?;
    let packing = Packing::new(solution);
    check_batch(solution, &packing)?;
    let mut inputs = [0, 1].map(|side| InputLayout::new(solution, &packing, side));
    let resources = SourceResources::fit(solution, &mut inputs)?;

    let entry = EntryPoint {
        name,
        threads: solution.threads(),
        layout: solution.arguments(),
    };
    let parameters = parameters(solution, &packing, &inputs, &resources)?;
    let class = format!("Gemm<{}>", entry.parameters());
    let arguments = arguments(&entry, solution, &packing, &inputs).join(",\n      ");
    let call = format!("{class}::run({{\n      {arguments}}})");
    let registers = resources.registers.to_string();
    let lds = format!("sizeof({class}::Lds)");
    let overlap = (solution.streams()).then(|| format!("TENSILE_DECLARE_OVERLAP({name})\n"));
    Ok(entry.define(parameters, [&registers, &lds], &call) + &overlap.unwrap_or_default())
}

/// Returns the struct that the template calls `S`.
fn parameters(
    solution: &KernelParameters,
    packing: &Packing,
    inputs: &[InputLayout; 2],
    resources: &SourceResources,
) -> Result<ParameterStruct, Error> {
    let store_width = match packing.edges[0].first() {
        Some(0) => inputs[0].vector_width,
        _ => 1,
    };
    let (types, chunk) = (types(solution)?, solution.inputs[0].load_width);
    let types = match solution.problem.types.a.weight_format() {
        Some(format) => types.nested(
            "Weights",
            weights::parameters(&ChunkPlan::new(format, chunk)),
        ),
        None => types.alias("Weights", &format!("PlainWeights<{chunk}>")),
    };
    Ok(epilogue::parameters(types, &solution.problem)?
        .flag(
            "is_quantised",
            solution.problem.types.a.weight_format().is_some(),
        )
        .flag("streams", solution.streams())
        .flag("routes", solution.routes)
        .nested("A", inputs[0].parameters()?)
        .nested("B", inputs[1].parameters()?)
        .number("batch_indices", length(&packing.batch))
        .number("summations", length(&packing.summation))
        .number("depth_u", solution.depth_u)
        .number("slices", solution.work_group[2])
        .number("splits", solution.distribution.fixed_splits())
        .flag("host_splits", solution.adaptive)
        .number("fixup_elements", resources.fixup_step[0])
        .number("fixup_slots", resources.fixup_step[1])
        .flag("copies", solution.copies_to_lds())
        .number("buffers", resources.buffers)
        .number("run", resources.run)
        .number("passes", resources.passes)
        .flag("global_prefetch", solution.global_prefetch > 0)
        .flag("local_prefetch", solution.local_prefetch > 0)
        .flag("persistent", solution.persistent)
        .constant("int", "mapping", solution.work_group_mapping)
        .constant("Stagger", "stagger", stagger(solution))
        .number(
            "stagger_shift",
            solution.stagger.map_or(0, |it| it.shift.min(31)),
        )
        .constant("Store", "store", store(solution))
        .number("store_width", store_width))
}

/// Checks a kernel whose launch chooses the splits, the band and the kind of batch.
fn check_adaptive(solution: &KernelParameters) -> Result<(), Error> {
    let problem = &solution.problem;
    let is_plain = solution.abi == Abi::Native
        && solution.distribution == WorkDistribution::SplitK
        && solution.xcd_mapping == XcdMapping::IDENTITY
        && (solution.stagger, solution.persistent, solution.is_packed()) == (None, false, false)
        && !problem.initial_strides_ab;
    ensure(is_plain && !problem.grouped, || {
        "with the native ABI, HIP source has only single matrix products with split-K".into()
    })?;
    epilogue::check(problem)?;
    let ([rows, columns], types) = (solution.macro_tile, problem.types);
    let sizes = [rows, columns, solution.depth_u, solution.threads()];
    ensure(sizes.iter().all(|size| size.is_power_of_two()), || {
        "with the native ABI, the tile, DepthU and WorkGroup of HIP source must be powers of two"
            .into()
    })?;
    let can_copy = types.a.size() >= 4 && types.a.size() == types.b.size();
    ensure(can_copy || !solution.copies_to_lds(), || {
        format!(
            "{} and {} cannot be copied straight to LDS",
            types.a, types.b
        )
    })
}

fn check_batch(solution: &KernelParameters, packing: &Packing) -> Result<(), Error> {
    let last = solution.problem.output_rank.wrapping_sub(1);
    let batch_is_last = packing.batch == [last] && last >= 2;
    ensure(
        solution.problem.batching == Batching::Strided || batch_is_last,
        || {
            "pointer arrays need one batch index, the last of at least three in D, and \
             no PackBatchDims"
                .into()
        },
    )
}

fn check_tiling(solution: &KernelParameters) -> Result<(), Error> {
    ensure(solution.language == Language::Source, || {
        "an assembly solution cannot be generated as HIP source".into()
    })?;
    ensure(solution.matrix.is_none(), || {
        "MatrixInstruction needs KernelLanguage: Assembly".into()
    })?;
    shape::check(solution)?;
    let [rows, columns] = [0, 1].map(|axis| solution.macro_tile[axis] / solution.work_group[axis]);
    ensure(rows * columns <= MAX_THREAD_TILE, || {
        format!("ThreadTile has more than {MAX_THREAD_TILE} elements; use a smaller tile")
    })
}

fn types(solution: &KernelParameters) -> Result<ParameterStruct, Error> {
    let problem = &solution.problem;
    let (types, accumulator) = (problem.types, problem.accumulator());
    let packed = (types.a, types.b, accumulator) == (DataType::I8x4, DataType::I8x4, DataType::I32);
    let inputs = [staged_type(problem, Operand::A), types.b];
    let inputs = inputs.into_iter().filter(|_| !packed);
    for data_type in inputs.chain([types.output, types.compute]) {
        check_accumulator(data_type, accumulator)?;
    }
    let result = match solution.distribution.accumulation() {
        Accumulation::Direct => types.output,
        _ => accumulator,
    };
    Ok(ParameterStruct::default()
        .alias("Result", type_name(result)?)
        .alias("Scalar", type_name(types.compute)?)
        .alias(
            "Operand",
            type_name(if packed { types.a } else { accumulator })?,
        )
        .alias("Acc", type_name(accumulator)?)
        .flag("stochastic", problem.stochastic_rounding))
}

fn stagger(solution: &KernelParameters) -> &'static str {
    match solution.stagger.map(|stagger| stagger.mapping) {
        Some(0) => "Stagger::ByX",
        Some(1) => "Stagger::ByY",
        Some(2) => "Stagger::ByBatch",
        Some(3) => "Stagger::ByAll",
        _ => "Stagger::None",
    }
}

fn store(solution: &KernelParameters) -> &'static str {
    let distribution = &solution.distribution;
    match (distribution.accumulation(), distribution.fixed_splits()) {
        (Accumulation::MultipleBuffer, _) => "Store::Partial",
        (Accumulation::Direct, 1) => "Store::Final",
        _ => "Store::Atomic",
    }
}

/// Returns the initialisers of the fields of `Gemm::Arguments`.
fn arguments(
    entry: &EntryPoint,
    solution: &KernelParameters,
    packing: &Packing,
    inputs: &[InputLayout; 2],
) -> [String; 11] {
    let groups = [&packing.edges[0], &packing.edges[1], &packing.batch].map(Vec::as_slice);
    // The workspace is strided even where the caller's batches are not.
    let is_callers = solution.distribution.accumulation() == Accumulation::Direct;
    let output = |operand| {
        let stride = |index| Some(Argument::Stride(operand, index));
        entry.tensor(Argument::Pointer(operand), is_callers, groups, stride)
    };
    let [stagger_mask, seed] = [Argument::StaggerMask, Argument::Seed].map(|x| entry.value(x, "0"));
    let distribution = [
        Argument::DataParallelTiles,
        Argument::TileIterations,
        Argument::IterationsPerGroup,
        Argument::FixupGroups,
        Argument::BandShift,
        Argument::Workspace,
    ];
    [
        output(Operand::D),
        output(Operand::C),
        inputs[0].value(entry),
        inputs[1].value(entry),
        format!("alpha, {}", entry.value(Argument::Beta, "{}")),
        braces(groups.map(|group| entry.sizes(group))),
        entry.sizes(&packing.summation),
        format!("{{tiles_0, tiles_1}}, {stagger_mask}, {seed}"),
        braces(distribution.map(|argument| entry.value(argument, "{}"))),
        epilogue::value(entry),
        braces([Argument::ExpertEnds, Argument::SlotShift].map(|x| entry.value(x, "{}"))),
    ]
}
