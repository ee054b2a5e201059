//! Lists the problem types and the kernels that hipBLASLt gets without any logic.
//!
//! Its arguments differ with E, amax, the gradients and groups, so each needs kernels of its own.
//! The forward pass of the usual types gets every default tile, and the rest get a few.

use tensile_core::hipblaslt::{LtActivations, LtLaunch};
use tensile_core::{
    Abi, Accumulation, Axis, DataType, ElementTypes, EpilogueType, Family, InputRounding,
    InputStorage, KernelParameters, Operand, ProblemType, Processor, ScaleShape, WorkDistribution,
};

use super::tile::DefaultTile;
use super::tiles::tiles;

/// Besides the tile that fits every problem, the rarer types get those that are nearest to these.
const FEW_EXTENTS: [[u32; 2]; 3] = [[128, 128], [64, 64], [64, 16]];
/// A launch gives the splits, so these solutions share their tile's kernel.
const SPLITS: [u32; 7] = [1, 2, 4, 8, 16, 32, 128];

/// Returns the problem types, for the usual types and the `asked` ones.
pub(super) fn problems(processor: Processor, asked: &[ElementTypes]) -> Vec<ProblemType> {
    let asked = asked.iter().map(|&types| (types, InputRounding::Exact));
    let mut problems = Vec::new();
    for (types, input_rounding) in inputs(processor).into_iter().chain(asked) {
        for (epilogue, grouped) in uses(types, input_rounding) {
            for [a, b] in [[false, false], [false, true], [true, false], [true, true]] {
                let mut problem = ProblemType::gemm(types, a, b);
                (problem.input_rounding, problem.grouped) = (input_rounding, grouped);
                problem.epilogue = epilogue.clone();
                problems.push(problem);
            }
        }
        // hipBLASLt has swizzled inputs of these types, on these cards.
        let is_narrow = matches!(
            types.a,
            DataType::F16 | DataType::Bf16 | DataType::F8 | DataType::F8Ocp
        );
        if processor.family() == Family::Cdna3
            && is_narrow
            && types.a == types.b
            && input_rounding == InputRounding::Exact
        {
            problems.extend([0, 1].map(|input| {
                let mut problem = ProblemType::gemm(types, true, false);
                (problem.epilogue, problem.storage[input].swizzled) = (forward(types), true);
                problem
            }));
        }
    }
    problems
}

/// Returns the combinations of types that hipBLASLt's interface has on a processor.
fn inputs(processor: Processor) -> Vec<(ElementTypes, InputRounding)> {
    use DataType::*;
    use InputRounding::{Exact, To};
    let of = |input, output| ElementTypes::new(input, output, F32);
    let mut exact = vec![of(F32, F32), ElementTypes::uniform(F64)];
    exact.extend([F16, Bf16].into_iter().flat_map(|x| [of(x, x), of(x, F32)]));
    exact.extend([I32, I8].map(|output| ElementTypes::new(I8, output, I32)));
    let mut rounded = vec![(of(F16, F16), To([Bf16; 2])), (of(F32, F32), To([Bf16; 2]))];
    // Elsewhere hipBLASLt falls back on f32.
    rounded.extend((processor == Processor::Gfx942).then_some((of(F32, F32), InputRounding::Xf32)));
    if let Some([narrow, wide]) = processor.float8_types() {
        for [a, b] in [[narrow; 2], [narrow, wide], [wide, narrow], [wide; 2]] {
            let outputs = [F32, F16, Bf16, narrow, wide];
            exact.extend(outputs.map(|output| ElementTypes::mixed(a, b, output, F32)));
        }
        if processor.family() == Family::Cdna3 {
            for output in [F32, F16, narrow] {
                let pairs = [[narrow, F16], [F16, narrow]];
                exact.extend(pairs.map(|[a, b]| ElementTypes::mixed(a, b, output, F32)));
            }
            let pairs = [[narrow; 2], [narrow, wide], [wide, narrow]];
            rounded.extend(pairs.map(|pair| (of(F16, F16), To(pair))));
        }
    }
    rounded.extend(exact.into_iter().map(|types| (types, Exact)));
    rounded
}

/// Returns the epilogue of a forward pass without E or amax.
fn forward(types: ElementTypes) -> EpilogueType {
    use DataType::*;
    let mut epilogue = EpilogueType::default();
    epilogue.activations = LtActivations::Offered.kinds(types.compute, false);
    epilogue.bias_types = match types.compute {
        F32 if types.a == F32 => vec![F32],
        F32 => vec![F32, F16, Bf16],
        compute => vec![compute],
    };
    (epilogue.bias_axes, epilogue.alpha_axes) = (vec![Axis::M], vec![Axis::M]);
    if types.compute == F32 {
        (epilogue.input_scales, epilogue.output_scales) = (Some(ScaleShape::Scalar), true);
    }
    epilogue
}

/// Returns each epilogue that the types get, and whether it is for groups.
fn uses(types: ElementTypes, rounding: InputRounding) -> Vec<(EpilogueType, bool)> {
    let with = |change: &dyn Fn(&mut EpilogueType)| {
        let mut epilogue = forward(types);
        change(&mut epilogue);
        (epilogue, false)
    };
    let mut uses = vec![(forward(types), false)];
    uses.extend((rounding == InputRounding::Xf32).then(|| (forward(types), true)));
    let (is_float8, output) = (types.a.is_float8(), types.output);
    if types.compute != DataType::F32
        || rounding != InputRounding::Exact
        || types.a.bits() != types.b.bits()
    {
        return uses;
    }
    let sum_of = |source| {
        with(&|x| (x.bias_gradient, x.bias_axes, x.activations) = (Some(source), vec![], vec![]))
    };
    if is_float8 {
        uses.push(with(&|x| x.largest_magnitude = true));
    }
    if !output.is_float8() {
        uses.push(sum_of(Operand::B));
        uses.extend(is_float8.then(|| with(&|x| x.input_scales = Some(ScaleShape::Vector))));
    }
    // Training has its forward pass in the 8-bit float of the longer mantissa.
    let is_wide = |x| matches!(x, DataType::Bf8 | DataType::Bf8Ocp);
    if is_wide(types.a) || is_wide(types.b) || is_wide(output) {
        return uses;
    }
    uses.push(with(&|x| x.auxiliary = Some(output)));
    if output.is_float8() {
        let with_amax =
            |amax| with(&|x| (x.auxiliary, x.largest_magnitude) = (Some(DataType::F16), amax));
        uses.extend([false, true].map(with_amax));
        return uses;
    }
    uses.push((forward(types), true));
    if !is_float8 {
        uses.push(sum_of(Operand::A));
        uses.push(with(&|x| {
            x.activations = LtActivations::Offered.kinds(types.compute, true);
            (x.gradient, x.auxiliary) = (true, Some(output));
            (x.bias_gradient, x.bias_axes) = (Some(Operand::D), Vec::new());
        }));
    }
    uses
}

/// Whether a problem type is what inference mostly runs.
fn is_usual(problem: &ProblemType) -> bool {
    let (types, mut epilogue) = (problem.types, problem.epilogue.clone());
    // Scales for each row and column are usual where k is contiguous, as PyTorch asks.
    if problem.tile_is_fastest() == [false; 2] && types.output == DataType::Bf16 {
        epilogue.input_scales = Some(ScaleShape::Scalar);
    }
    epilogue == forward(types)
        && !problem.grouped
        && InputStorage::are_plain(&problem.storage)
        && !matches!(problem.input_rounding, InputRounding::To(_))
        && types.a == types.b
        && !matches!(types.a, DataType::Bf8 | DataType::Bf8Ocp)
        && types.output.bits() > 8
}

/// Returns each tile's kernel, once for each number of splits.
pub(super) fn kernels(problem: &ProblemType, processor: Processor) -> Vec<KernelParameters> {
    let mut tiles = tiles(problem, processor);
    let is_sparse = problem.sparse_input().is_some();
    if !is_usual(problem) && !is_sparse {
        let nearest = |wanted: [u32; 2]| {
            let gap = |tile: &DefaultTile, axis: usize| {
                tile.extent[axis].ilog2().abs_diff(wanted[axis].ilog2())
            };
            tiles.iter().copied().min_by_key(|x| gap(x, 0) + gap(x, 1))
        };
        let few = FEW_EXTENTS.map(nearest);
        tiles.retain(|&tile| tile.any_stride || few.contains(&Some(tile)));
    }
    tiles.retain(|tile| !tile.any_stride || is_sparse || InputStorage::are_plain(&problem.storage));
    let most = if LtLaunch::can_split(problem) {
        SPLITS.len()
    } else {
        1
    };
    let mut kernels = Vec::new();
    for tile in tiles {
        let kernel = tile.kernel(problem, processor, Abi::Hipblaslt);
        kernels.extend(SPLITS[..most].iter().map(|&splits| KernelParameters {
            distribution: match splits {
                1 => WorkDistribution::DataParallel,
                _ => WorkDistribution::fixed(splits, Accumulation::MultipleBuffer),
            },
            ..kernel.clone()
        }));
    }
    kernels
}
