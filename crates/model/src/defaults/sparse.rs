//! Lists the problem types with a sparse input that a build can ask for, and their tiles.

use tensile_core::hipblaslt::LtActivations;
use tensile_core::{
    Abi, Axis, DataType, ElementTypes, EpilogueType, Family, InputStorage, Operand, ProblemType,
    Processor,
};

use super::problems::epilogue;
use super::tiles::TileRow;

/// The tiles for a sparse A, which were the fastest at some size in the simulator's detailed model.
/// Their K tiles are deep, since each row of metadata takes a line of the cache in every iteration.
/// The first fits every problem.
const SMFMAC: &[TileRow] = &[
    ([16, 16], [1, 1, 4], 256, 16),
    ([256, 256], [2, 4, 1], 128, 32),
    ([256, 128], [2, 2, 1], 128, 32),
    ([128, 64], [2, 2, 1], 256, 16),
    ([64, 32], [2, 2, 1], 256, 16),
    ([128, 16], [4, 1, 1], 512, 16),
    ([64, 16], [4, 1, 1], 512, 16),
    ([16, 64], [1, 4, 1], 256, 16),
    ([32, 32], [2, 2, 1], 256, 16),
];

const SWMMAC: &[TileRow] = &[
    ([16, 16], [1, 1, 4], 256, 16),
    ([256, 128], [4, 2, 1], 128, 16),
    ([128, 64], [2, 2, 1], 256, 16),
    ([64, 64], [2, 2, 1], 128, 16),
    ([128, 16], [4, 1, 1], 512, 16),
    ([16, 64], [1, 4, 1], 256, 16),
    ([32, 32], [2, 2, 1], 256, 16),
];

pub(super) fn tiles(processor: Processor, sparse: Operand) -> Vec<TileRow> {
    let mut rows = match processor.family() {
        Family::Rdna4 => SWMMAC.to_vec(),
        _ => SMFMAC.to_vec(),
    };
    for (extent, grid, ..) in rows.iter_mut().filter(|_| sparse == Operand::B) {
        extent.swap(0, 1);
        grid.swap(0, 1);
    }
    rows
}

/// Returns the problem types in which `input` is sparse, with every transpose. There are none on a
/// processor without the instructions. With [`Abi::Hipblaslt`], they are those of hipSPARSELt. Of
/// the `asked` types, those whose inputs are the card's 8-bit floats are added.
pub fn sparse_problems(
    processor: Processor,
    abi: Abi,
    input: Operand,
    asked: &[ElementTypes],
) -> Vec<ProblemType> {
    if !processor.has_sparse_instructions() || abi == Abi::Rocblas {
        return Vec::new();
    }
    let mut problems = Vec::new();
    let is_float8 = |x| processor.float8_types().is_some_and(|own| own.contains(&x));
    let asked = asked.iter().filter(|x| is_float8(x.a) && is_float8(x.b));
    for types in types(processor, abi).into_iter().chain(asked.copied()) {
        for [a, b] in [[false, false], [false, true], [true, false], [true, true]] {
            let mut problem = ProblemType::gemm(types, a, b);
            problem.storage = InputStorage::sparse(input);
            problem.epilogue = match abi {
                Abi::Hipblaslt => hipsparselt_epilogue(types),
                _ => epilogue(types),
            };
            problems.push(problem);
        }
    }
    problems
}

fn types(processor: Processor, abi: Abi) -> Vec<ElementTypes> {
    use DataType::*;
    let of = |input, output| ElementTypes::new(input, output, F32);
    let (mut types, float8) = (vec![of(F16, F16), of(Bf16, Bf16)], processor.float8_types());
    if abi == Abi::Hipblaslt {
        types.extend([I8, F16, Bf16].map(|output| of(I8, output)));
        types.extend(float8.into_iter().flatten().map(|input| of(input, F32)));
    } else {
        types.extend([of(F16, F32), of(Bf16, F32), ElementTypes::new(I8, I32, I32)]);
        let narrow = float8.into_iter().map(|[input, _]| input);
        types.extend(narrow.flat_map(|input| [F32, F16, Bf16].map(|output| of(input, output))));
    }
    types
}

fn hipsparselt_epilogue(types: ElementTypes) -> EpilogueType {
    let mut epilogue = EpilogueType::default();
    epilogue.activations = LtActivations::All.kinds(types.compute, false);
    epilogue.bias_types = vec![DataType::F32];
    (epilogue.bias_types).extend((types.output.bits() == 16).then_some(types.output));
    epilogue.bias_types.sort_unstable();
    epilogue.bias_axes = vec![Axis::M, Axis::N];
    epilogue.alpha_axes = epilogue.bias_axes.clone();
    epilogue
}
