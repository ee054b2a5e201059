//! Computes the kernel arguments that depend on a problem's sizes, strides and epilogue.

use tensile_core::arguments::Argument;

use super::geometry::GridGeometry;
use super::stage::LaunchStage;
use crate::problem::{Role, Shape};
use crate::solution::late;
use crate::solution::tiles::expert_slots;
use crate::{Batching, Operand, Scalar, Solution};

/// Returns an argument's value. Late arguments and those of grouped GEMM are 0 for now.
#[inline]
pub(super) fn planned(
    argument: Argument,
    stage: LaunchStage,
    shape: &Shape,
    solution: &Solution,
    geometry: &GridGeometry,
) -> u64 {
    use Argument::*;
    use Operand::{C, D};
    let (epilogue, split) = (&shape.epilogue, &geometry.split);
    let dense_stride = |dimension: u8| shape.sizes[..dimension.into()].iter().product();
    let window = |input: Operand, nth: u8| shape.windows[input as usize][usize::from(nth)];
    let level = |nth: u8| &shape.levels[usize::from(nth)];
    match argument {
        late!() | Padding | Problems | ProblemCount | FirstWorkGroup => 0,
        // These are hipBLASLt's, whose launches have a planner of their own.
        ProblemsInfo | SplitsAndStagger | TileMapping | LaunchedGroups | IterationsMagic => 0,
        IterationsShift | TotalIterations | StreamKTiles | BiasTypeCode | ActivationCode => 0,
        VectorAxis | Statistic(_) | Transposed(_) => 0,

        Span(operand) => span(shape, operand),
        Stride(_, dimension) | WorkspaceStride(dimension)
            if stage == LaunchStage::Scale && shape.sizes[usize::from(dimension)] == 1 =>
        {
            0
        }
        Stride(C | D, dimension) if stage.accumulates(solution) => dense_stride(dimension),
        WorkspaceStride(dimension) => dense_stride(dimension),
        Stride(operand, dimension) => shape.strides[operand as usize][usize::from(dimension)],
        BlockScaleStride(input, dimension) => {
            shape.block_scale_strides(input)[usize::from(dimension)]
        }
        MetadataStride(dimension) => shape.metadata_strides()[usize::from(dimension)],
        Size(index) => shape.sizes[usize::from(index)],
        SizeMagic(index) => reciprocal(shape.sizes[usize::from(index)]).0,
        SizeShift(index) => reciprocal(shape.sizes[usize::from(index)]).1,
        PadStart(input, nth) => window(input, nth).start.into(),
        PadLength(input, nth) => window(input, nth).length.into(),

        Splits if stage.converts(solution) => 1,
        Splits => solution.size_mapping().global_split_u.into(),
        StaggerMask => geometry.stagger_mask.into(),
        Tiles(edge) => geometry.tiles[usize::from(edge)].into(),
        TilesMagic => geometry.tiles_magic.0.into(),
        TilesShift => geometry.tiles_magic.1.into(),
        GridWidth => geometry.groups[0].into(),
        FullBands => geometry.full_bands.into(),
        LastBand => geometry.last_band.into(),
        LastBandMagic => geometry.last_band_magic.into(),

        WorkGroups if stage == LaunchStage::Fixup => split.total_fixup_groups(),
        WorkGroups => split.groups(),
        DataParallelTiles => split.unsplit_tiles,
        TileIterations => split.tile_iterations,
        IterationsPerGroup => split.group_iterations,
        FixupGroups if stage == LaunchStage::Fixup => split.fixup_groups,
        FixupGroups => 0,
        PointerArrays => (shape.kind.batching == Batching::Pointers).into(),
        BatchLevels => shape.batch_levels().count() as u64,
        LevelCarry(nth, operand) => {
            level(nth).carries[operand as usize].wrapping_mul(shape.element_size(operand))
        }
        LevelMagic(nth) | LevelShift(nth) if level(nth).entries == 0 => 0,
        LevelMagic(nth) => reciprocal(level(nth).entries).0,
        LevelShift(nth) => reciprocal(level(nth).entries).1,
        HasEpilogue if epilogue.gate.is_some() => Argument::GATED.into(),
        HasEpilogue => (!epilogue.is_empty()).into(),
        SlotShift => expert_slots(shape, solution.size_mapping()).1.into(),
        BandShift => split.band.ilog2().into(),

        BiasType => {
            let types = &solution.problem_type().epilogue.bias_types;
            let own = |&known: &_| epilogue.bias.is_some_and(|bias| bias.0 == known);
            types.iter().position(own).unwrap_or(0) as u64
        }
        BiasAxis => epilogue.bias.map_or(0, |bias| bias.1 as u64),
        BiasStride => epilogue.bias_stride,
        AlphaAxis => epilogue.alpha_vector.map_or(0, |axis| axis as u64),
        AuxiliaryStride(dimension) => shape.auxiliary_strides()[usize::from(dimension > 1)],
        Activation => epilogue.activation.kind() as u64,
        ActivationParameter(nth) => {
            let parameter = Scalar::from(epilogue.activation.parameters()[usize::from(nth)]);
            parameter.encode(shape.kind.types.compute).1 as u64
        }
    }
}

/// Returns the magic number and the shift for dividing by `size`.
fn reciprocal(size: u64) -> (u64, u64) {
    let size = size.clamp(1, 1 << 31);
    let power = size.next_power_of_two();
    (((power - size) << 32) / size + 1, power.ilog2().into())
}

/// Returns the elements that a batch entry spans. With k = 0 it wraps, as in rocBLAS, but is
/// unused.
fn span(shape: &Shape, operand: Operand) -> u64 {
    let dimensions = shape.dimensions(operand);
    let own = dimensions.filter(|x| !shape.kind.operation.is(x.index, Role::Batch));
    let reaches = own.map(|x| x.stride.wrapping_mul(x.size.wrapping_sub(1)));
    reaches.fold(1, u64::wrapping_add)
}
