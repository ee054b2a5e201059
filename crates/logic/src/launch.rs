//! Reads how a solution is launched: its split-K, its stagger, and its mapping of tiles.

use tensile_core::index::SizeMapping;
use tensile_core::{
    Abi, Accumulation, KernelParameters, Language, ProblemType, Product, Stagger, WorkDistribution,
    XcdMapping,
};

use super::fields::{COUNT, COUNT_OR_ZERO, MapValues};
use super::keys::SolutionKey as Key;
use crate::yaml::{Node, Result};

pub(super) fn read(
    fields: &MapValues<Key>,
    kernel: &mut KernelParameters,
    mapping: &mut SizeMapping,
) -> Result<()> {
    read_stagger(fields, kernel, mapping)?;
    if fields.is_lite() {
        return read_native_launch(fields, kernel, mapping);
    }
    read_split(fields, kernel, mapping)?;
    read_grid(fields, kernel, mapping)
}

/// Maps all of TensileLite's split-K algorithms to one, whose number of splits the host chooses.
fn read_native_launch(
    fields: &MapValues<Key>,
    kernel: &mut KernelParameters,
    mapping: &mut SizeMapping,
) -> Result<()> {
    if fields.number::<i32>(Key::PersistentKernel, [-1, 1024], 0)? != 0 {
        let message = "is not supported in TensileLite's dialect; use `StreamK`";
        return Err(fields.error(Key::PersistentKernel, message));
    }
    let algorithms = [
        "SingleBuffer",
        "MultipleBuffer",
        "MultipleBufferSingleKernel",
    ];
    fields.read(Key::GlobalSplitUAlgorithm, |node| {
        node.choice(&algorithms.map(|name| (name, ())))
    })?;
    let splits: i32 = fields.number(Key::GlobalSplitU, [-1, COUNT[1]], 1)?;
    mapping.native_abi = true;
    mapping.magic_div_alg = 2;
    mapping.stream_k = stream_k(fields)?;
    mapping.automatic_splits = splits == -1 && mapping.stream_k == 0;
    mapping.global_split_u = match mapping.stream_k {
        0 => splits.max(1).unsigned_abs(),
        _ => 1,
    };
    let card = fields.context.processor.map(Product::of);
    mapping.work_group_mapping = match block_size(fields)? {
        0 if mapping.stream_k > 0 => card.map_or(1, |card| square_band(&card, kernel.macro_tile)),
        -1..=1 => 1,
        block_size => block_size,
    };
    kernel.work_group_mapping = mapping.work_group_mapping;

    kernel.abi = Abi::Native;
    kernel.distribution = mapping.distribution();
    let named = |key| fields.number::<u32>(key, [0, 1024], 0);
    let xcds = match named(Key::StreamKXCCMapping)?.max(named(Key::PersistentXCCMapping)?) {
        xcds @ 2.. if kernel.distribution == WorkDistribution::StreamK => xcds,
        _ if fields.node(Key::WorkGroupMappingXCC).is_none() => 1,
        _ => (fields.auto_or_number(Key::WorkGroupMappingXCC, [1, 1024])?)
            .unwrap_or(card.map_or(1, |card| card.xcds)),
    };
    let chunk = fields.auto_or_number(Key::WorkGroupMappingXCCGroup, COUNT_OR_ZERO)?;
    let chunk = chunk.filter(|&run| run > 0 && xcds > 1);
    if chunk.is_some_and(|run| !run.is_multiple_of(xcds)) {
        let message = format!("must be -1, 0, or a multiple of the {xcds} XCDs");
        return Err(fields.error(Key::WorkGroupMappingXCCGroup, message));
    }
    kernel.xcd_mapping = XcdMapping { xcds, chunk };
    Ok(())
}

/// Returns the variant of Stream-K, or 0. Those above 3 take their work from a queue, which would
/// make the order of the sums depend on timing, so they get the fixed shares of 3.
fn stream_k(fields: &MapValues<Key>) -> Result<u32> {
    let numbered = fields.number::<u32>(Key::StreamK, [0, 5], 0)?.min(3);
    let numbered = if fields.flag(Key::StreamKForceDPOnly, false)? {
        0
    } else {
        numbered
    };
    let strategies = [("None", numbered), ("DataParallel", 0), ("StreamK", 3)];
    let named = |node: Node| match node.is_off() {
        true => Ok(numbered),
        false => node.choice(&strategies),
    };
    Ok(fields
        .read(Key::TileProcessingStrategy, named)?
        .unwrap_or(numbered))
}

/// Returns the band that makes the tiles which share an L2 cache at one time cover a square of D.
fn square_band(card: &Product, [rows, columns]: [u32; 2]) -> i32 {
    let tiles = u64::from(card.compute_units / card.xcds);
    1 << (tiles * u64::from(rows) / u64::from(columns))
        .clamp(1, 1024)
        .isqrt()
        .ilog2()
}

fn block_size(fields: &MapValues<Key>) -> Result<i32> {
    fields.read(Key::WorkGroupMappingType, |node| node.choice(&[("B", ())]))?;
    fields.number(Key::WorkGroupMapping, [-1024, 1024], 8)
}

fn read_split(
    fields: &MapValues<Key>,
    kernel: &mut KernelParameters,
    mapping: &mut SizeMapping,
) -> Result<()> {
    use Accumulation::*;
    let accumulator = kernel.problem.accumulator();
    let splits = fields.number(Key::GlobalSplitU, COUNT, 1)?;
    let workspace = fields.number(Key::WorkspaceSizePerElemC, [0, 1 << 24], 0)?;
    mapping.global_split_u = splits;
    mapping.global_accumulation = accumulation(fields, &kernel.problem, splits)?;
    if splits > 1 {
        mapping.workspace_size_per_elem_c = workspace.max(match mapping.global_accumulation {
            Direct => 0,
            SingleBuffer => accumulator.size(),
            MultipleBuffer => accumulator.bytes(splits),
        });
    }
    kernel.distribution = mapping.distribution();
    Ok(())
}

/// Returns where the splits accumulate. `_GlobalAccumulation` is derived, so it may be left over
/// from other settings, and must agree with the types and with `GlobalSplitUAlgorithm`.
fn accumulation(
    fields: &MapValues<Key>,
    problem: &ProblemType,
    splits: u32,
) -> Result<Accumulation> {
    use Accumulation::*;
    let buffers = [
        ("SingleBuffer", SingleBuffer),
        ("MultipleBuffer", MultipleBuffer),
    ];
    let algorithm = fields.read(Key::GlobalSplitUAlgorithm, |node| node.choice(&buffers))?;
    let stored = fields.read(Key::GlobalAccumulation, |node| {
        // Older files have a flag, from when there was one kind of workspace.
        match node.flag() {
            Ok(true) => Ok(SingleBuffer),
            Ok(false) => Ok(Direct),
            Err(_) if node.is_off() => Ok(Direct),
            Err(_) => node.choice(&buffers),
        }
    })?;
    let (accumulator, output) = (problem.accumulator(), problem.types.output);
    let cause = match (stored, algorithm) {
        _ if splits == 1 => return Ok(Direct),
        (None, Some(MultipleBuffer)) => return Ok(MultipleBuffer),
        // 819 of rocBLAS's solutions say `MultipleBuffer` and are built to add into D. That keeps
        // the precision, and the index marks such a kernel as not deterministic.
        (None | Some(Direct), _) if accumulator == output => return Ok(Direct),
        (None, _) => return Ok(SingleBuffer),
        (Some(Direct), _) => {
            format!("is off, so `GlobalSplitU` would sum in {output} instead of {accumulator}")
        }
        (Some(stored), Some(asked)) if stored != asked => {
            format!("contradicts `GlobalSplitUAlgorithm: {asked:?}`")
        }
        (Some(stored), _) => return Ok(stored),
    };
    let message = format!("{cause}; remove it, since it is derived");
    Err(fields.error(Key::GlobalAccumulation, message))
}

fn read_stagger(
    fields: &MapValues<Key>,
    kernel: &mut KernelParameters,
    mapping: &mut SizeMapping,
) -> Result<()> {
    let stagger_u: u32 = fields.number(Key::StaggerU, COUNT_OR_ZERO, 32)?;
    if stagger_u == 0 || kernel.language == Language::Assembly && !kernel.narrow_offsets {
        return Ok(());
    }
    if !stagger_u.is_power_of_two() {
        return Err(fields.error(Key::StaggerU, "must be 0 or a power of two"));
    }
    let stagger = Stagger {
        mapping: fields.number(Key::StaggerUMapping, [0, 4], 0)?,
        shift: stagger_shift(fields, kernel)?,
    };
    kernel.stagger = Some(stagger);
    mapping.stagger_u = stagger_u;
    mapping.stagger_stride_shift = stagger.shift;
    Ok(())
}

/// Returns the logarithm of the stagger's stride in K tiles. `_staggerStrideShift` is derived, and
/// counts only if it is what upstream made of this `StaggerUStride`, or there is none.
fn stagger_shift(fields: &MapValues<Key>, kernel: &KernelParameters) -> Result<u32> {
    const DEFAULT_STRIDE: i32 = 256;
    // -1 means one K tile, as does any stride shorter than that.
    let stride = fields.number(Key::StaggerUStride, [-1, COUNT[1]], DEFAULT_STRIDE)?;
    let tile_bytes = kernel.depth_u * kernel.problem.math_types()[0].size();
    let k_tiles = stride.unsigned_abs().div_ceil(tile_bytes);
    let derived = k_tiles.next_power_of_two().ilog2();
    let stored = fields.number(Key::StaggerStrideShift, [0, 16], derived)?;
    // Some of rocBLAS's solutions round down, and one of hipBLASLt's has twice the default stride.
    let is_rounded_down = stored == (stride.unsigned_abs() / tile_bytes).max(1).ilog2();
    let is_doubled = fields.is_lite() && stride == DEFAULT_STRIDE && stored == derived + 1;
    match is_rounded_down || is_doubled || fields.node(Key::StaggerUStride).is_none() {
        true => Ok(stored),
        false => Ok(derived),
    }
}

/// Reads how work-groups find their tiles and get their arguments.
fn read_grid(
    fields: &MapValues<Key>,
    kernel: &mut KernelParameters,
    mapping: &mut SizeMapping,
) -> Result<()> {
    let is_assembly = kernel.language == Language::Assembly;
    let block_size = match block_size(fields)? {
        block_size @ ..-1 if is_assembly => block_size,
        block_size => block_size.abs(),
    };
    // Upstream ignores `PersistentKernel` in the other kernels, and its logic relies on that.
    let may_persist = !is_assembly || mapping.global_split_u == 1 && block_size >= 0;
    let persistence = fields.number(Key::PersistentKernel, [-1, 1024], 0)?;
    mapping.persistent_kernel = if may_persist { persistence } else { 0 };
    mapping.work_group_mapping = block_size;
    mapping.magic_div_alg = fields.number(Key::MagicDivAlg, [0, 2], 2)?;
    kernel.work_group_mapping = block_size;
    kernel.persistent = mapping.persistent_kernel != 0;
    if kernel.persistent && is_assembly && mapping.magic_div_alg != 2 {
        return Err(fields.error(Key::MagicDivAlg, "must be 2 in a persistent kernel"));
    }
    let preload = fields.auto_or_number(Key::PreloadKernelArguments, [0, 1])?;
    kernel.preload_arguments = is_assembly && preload == Some(1);
    mapping.preload_kernargs = kernel.preload_arguments.into();
    Ok(())
}
