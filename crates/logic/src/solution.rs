//! Reads one solution: the parameters of its kernel, and its record for the index.
//!
//! A missing key takes upstream's default, and a missing derived value is derived.

use std::collections::BTreeMap;

use tensile_core::index::{self, Predicate, SizeMapping};
use tensile_core::{Abi, Batching, InputStorage, KernelParameters, Language, Operand, ProblemType};

use super::fields::{COUNT, MapValues, within};
use super::keys::SolutionKey as Key;
use super::tiling::SolutionTiling;
use super::{Dialect, LogicSolution, data_path, launch, predicates, tiling, weights};
use crate::yaml::{Node, Result};

const MAX_DEPTH_U: i64 = 4096;

pub(super) fn read(fields: &MapValues<Key>, problem: ProblemType) -> Result<LogicSolution> {
    let tiling = tiling::read(fields)?;
    let depth = match fields.context.dialect {
        Dialect::Tensile => fields.require(Key::DepthU, |node| within(node, 1, MAX_DEPTH_U))?,
        Dialect::Lite => lite_depth(fields, &problem, &tiling)?,
    };
    let mut kernel = KernelParameters::new(problem, tiling.work_group, tiling.macro_tile, depth);
    kernel.matrix = tiling.matrix;
    kernel.wave_size = tiling.wave_size;
    kernel.packed_batch = packed_batch(fields, &kernel.problem)?;
    kernel.language = language(fields, &kernel)?;
    if kernel.is_packed() && kernel.matrix.is_some() {
        let message = "is only for a GEMM without `PackBatchDims`; remove it";
        return Err(fields.error(Key::MatrixInstruction, message));
    }
    kernel.size_multiples = [
        fields.number(Key::AssertFree0ElementMultiple, COUNT, 1)?,
        fields.number(Key::AssertFree1ElementMultiple, COUNT, 1)?,
        fields.number(Key::AssertSummationElementMultiple, COUNT, 1)?,
    ];
    require_whole_blocks(&mut kernel);
    require_plain_scales(fields, &kernel.problem)?;
    data_path::read(fields, &mut kernel, tiling.thread_tile)?;
    if kernel.problem.types.a.weight_format().is_some() {
        return weights::solution(fields, kernel);
    }

    let mut mapping = tile_mapping(&kernel, tiling.thread_tile);
    launch::read(fields, &mut kernel, &mut mapping)?;
    Ok(LogicSolution {
        line: fields.map.line(),
        record: record(fields, &kernel, mapping)?,
        kernel,
    })
}

/// Reads `DepthU`. Where the file leaves it open, a K tile has 128 bytes of each row.
fn lite_depth(
    fields: &MapValues<Key>,
    problem: &ProblemType,
    tiling: &SolutionTiling,
) -> Result<u32> {
    let step = tiling.matrix.map_or(1, |matrix| matrix.shape[2]) * tiling.work_group[2];
    let automatic = (1024 / problem.math_types()[0].bits())
        .next_multiple_of(step)
        .min(MAX_DEPTH_U as u32);
    Ok(
        match fields.auto_or_number(Key::DepthU, [1, MAX_DEPTH_U])? {
            // That of a custom kernel need not be whole instructions.
            Some(named) if named < step && tiling::is_custom(fields) => automatic,
            Some(named) => named,
            None if fields.node(Key::DepthU).is_some() || step > 16 => automatic,
            None => 16,
        },
    )
}

/// Block scales and floats of under 8 bits need whole blocks, along k and where they are packed.
/// So do quantised weights. Sparse inputs need whole bytes of metadata.
fn require_whole_blocks(kernel: &mut KernelParameters) {
    const BLOCK: u32 = InputStorage::BLOCK;
    let problem = &kernel.problem;
    for (input, stored) in [problem.types.a, problem.types.b].into_iter().enumerate() {
        let is_packed = stored.packed_bits().is_some();
        let block = stored.weight_format().map(|format| format.block());
        let needed = [
            (2, block.unwrap_or(1), block.is_some()),
            (2, BLOCK, is_packed || problem.storage[input].block_scales),
            (2, InputStorage::METADATA_K, problem.storage[input].sparse),
            (input, BLOCK, is_packed && problem.tile_is_fastest()[input]),
        ];
        for (size, unit, _) in needed.into_iter().filter(|x| x.2) {
            let multiple = &mut kernel.size_multiples[size];
            *multiple <<= unit.ilog2().saturating_sub(multiple.trailing_zeros());
        }
    }
}

/// Refuses the layouts of block scales in which a kernel of ours would read the wrong ones.
fn require_plain_scales(fields: &MapValues<Key>, problem: &ProblemType) -> Result<()> {
    if !problem.storage.iter().any(|input| input.block_scales) {
        return Ok(());
    }
    let formats = [
        ("NoSwizzle", true),
        // On gfx950, upstream takes this for the next.
        ("Auto", false),
        ("HostPreSwizzle", false),
        ("HostPreSwizzle128x4", false),
        ("InMemorySwizzle", false),
    ];
    if fields.read(Key::MXScaleFormat, |node| node.choice(&formats))? == Some(false) {
        let message = "asks for swizzled block scales, which no kernel of ours reads; \
                       set it to NoSwizzle, and pass the scales as a plain matrix";
        return Err(fields.error(Key::MXScaleFormat, message));
    }
    Ok(())
}

fn language(fields: &MapValues<Key>, kernel: &KernelParameters) -> Result<Language> {
    use Language::{Assembly, Source};
    let languages = [("Assembly", Assembly), ("Source", Source)];
    let named = fields.read(Key::KernelLanguage, |node| node.choice(&languages))?;
    let refuse = |key, remedy| {
        let message = format!("is not supported in TensileLite's dialect; {remedy}");
        Err(fields.error(key, message))
    };
    let has_weights = kernel.problem.types.a.weight_format().is_some();
    match (fields.context.dialect, named) {
        (Dialect::Tensile, Some(named)) if !kernel.is_packed() => Ok(named),
        (Dialect::Tensile, _) => Ok(Source),
        _ if has_weights && fields.context.processor.is_some_and(|x| x.is_cuda()) => Ok(Source),
        (_, Some(Source)) => refuse(Key::KernelLanguage, "set it to Assembly"),
        _ if kernel.is_packed() => refuse(Key::PackBatchDims, "set it to 0"),
        _ => Ok(Assembly),
    }
}

/// Returns the input whose tile dimension spans the batch. The other needs batch strides of 0.
fn packed_batch(fields: &MapValues<Key>, problem: &ProblemType) -> Result<Option<Operand>> {
    let (input, other) = match fields.number(Key::PackBatchDims, [0, 2], 0)? {
        0 => return Ok(None),
        1 => (Operand::A, Operand::B),
        _ => (Operand::B, Operand::A),
    };
    let [_, _, batch, _] = problem.index_groups();
    let first = problem.indices(other)[0];
    if batch.contains(&first) && !problem.initial_strides_ab {
        let message = format!(
            "needs index {first} to have stride 0 in {other:?}, where it is first and has stride 1; \
             set `UseInitialStridesAB`"
        );
        return Err(fields.error(Key::PackBatchDims, message));
    }
    Ok((!batch.is_empty()).then_some(input))
}

fn record(
    fields: &MapValues<Key>,
    kernel: &KernelParameters,
    mapping: SizeMapping,
) -> Result<index::SolutionRecord> {
    let ideals = fields.read(Key::Ideals, |node| {
        let mut ideals = BTreeMap::new();
        node.each_entry(&mut |_, size, speed| {
            ideals.insert(size.integer::<u32>()?.to_string(), speed.float()?);
            Ok(())
        })?;
        Ok(ideals)
    })?;
    let logic_index = fields.read(Key::SolutionIndex, Node::integer)?;
    let linear_model = fields.read(Key::LinearModel, Node::deserialize)?;
    let predicate = predicates::read(fields, kernel, &mapping)?;
    Ok(index::SolutionRecord {
        library_logic_index: Some(logic_index.unwrap_or(-1)),
        ideals: ideals.unwrap_or_default(),
        linear_model: linear_model.unwrap_or_default(),
        ..plain_record(&kernel.problem, mapping, predicate)
    })
}

fn tile_mapping(kernel: &KernelParameters, thread_tile: [u32; 2]) -> SizeMapping {
    SizeMapping {
        work_group: kernel.work_group,
        macro_tile: [kernel.macro_tile[0], kernel.macro_tile[1], 1],
        thread_tile,
        depth_u: kernel.depth_u,
        source_kernel: kernel.language == Language::Source,
        pack_batch_dims: kernel.packed_batch.map_or(0, |input| 1 << input as u32),
        pack_summation_dims: SizeMapping::PACKED * u32::from(kernel.is_packed()),
        ..SizeMapping::default()
    }
}

fn plain_record(
    problem: &ProblemType,
    mapping: SizeMapping,
    predicate: Predicate,
) -> index::SolutionRecord {
    let needs_workspace =
        mapping.workspace_size_per_elem_c != 0 || mapping.distribution().has_fixup();
    index::SolutionRecord {
        name: String::new(),
        problem_type: problem.into(),
        hardware_predicate: Predicate::True,
        problem_predicate: predicate,
        task_predicate: Predicate::all(needs_workspace.then_some(Predicate::WorkspaceCheck)),
        size_mapping: mapping,
        debug_kernel: false,
        library_logic_index: Some(-1),
        index: 0,
        ideals: BTreeMap::new(),
        linear_model: Default::default(),
        profile: None,
        authority: Default::default(),
    }
}

impl LogicSolution {
    /// Returns the solution of a default kernel, which has no stagger and no Stream-K, for one kind
    /// of batch. An adaptive kernel is the same for both kinds.
    pub fn of_default(kernel: &KernelParameters, batching: Batching) -> Self {
        let mut batched = kernel.clone();
        batched.problem.batching = batching;
        let thread_tile = match kernel.matrix {
            Some(matrix) => [matrix.wave_tile[0], matrix.wave_tile[1] * matrix.shape[1]],
            None => [0, 1].map(|axis| kernel.macro_tile[axis] / kernel.work_group[axis]),
        };
        let splits = kernel.distribution.fixed_splits();
        let partial_sums = kernel.problem.accumulator().bytes(splits);
        let mapping = SizeMapping {
            global_split_u: splits,
            global_accumulation: kernel.distribution.accumulation(),
            workspace_size_per_elem_c: if splits > 1 { partial_sums } else { 0 },
            work_group_mapping: kernel.work_group_mapping,
            magic_div_alg: 2,
            native_abi: kernel.abi == Abi::Native,
            adaptive: kernel.adaptive,
            routes: kernel.routes,
            streams: kernel.streams(),
            ..tile_mapping(kernel, thread_tile)
        };
        LogicSolution {
            line: 0,
            record: plain_record(&batched.problem, mapping, predicates::of_kernel(&batched)),
            kernel: if kernel.adaptive {
                kernel.clone()
            } else {
                batched
            },
        }
    }
}
