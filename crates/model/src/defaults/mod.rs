//! Lists the kernels that a target has without any logic.

mod cuda;
mod hipblaslt;
mod problems;
mod sparse;
mod tile;
mod tiles;
mod weights;

use tensile_core::{Abi, Accumulation, KernelParameters, ProblemType, Processor, WorkDistribution};

pub use problems::default_problems;
pub use sparse::sparse_problems;

/// In rocBLAS's ABI the split is part of the kernel, so tiles up to this area get these splits.
const MAX_SPLIT_AREA: u32 = 64 * 64;
const FIXED_SPLITS: [u32; 4] = [2, 8, 32, 128];

/// Returns the default kernels of a problem type. Between them, they fit every size and stride.
pub fn default_kernels(
    problem: &ProblemType,
    processor: Processor,
    abi: Abi,
) -> Vec<KernelParameters> {
    let streaming = (abi == Abi::Native).then(|| weights::streaming(problem, processor));
    let streaming = streaming.unwrap_or_default();
    if problem.types.a.weight_format().is_some() {
        return [weights::tiled(problem, processor), streaming].concat();
    }
    if processor.is_cuda() {
        return [cuda::kernels(problem, processor, abi), streaming].concat();
    }
    if abi == Abi::Hipblaslt {
        return hipblaslt::kernels(problem, processor);
    }
    let mut kernels = Vec::new();
    for tile in tiles::tiles(problem, processor) {
        let kernel = tile.kernel(problem, processor, abi);
        // Partial sums in f16 would lose more than the unsplit kernel does.
        let is_split = abi == Abi::Rocblas
            && tile.extent[0] * tile.extent[1] <= MAX_SPLIT_AREA
            && problem.accumulator().bits() >= 32;
        let split = |&splits| KernelParameters {
            distribution: WorkDistribution::fixed(splits, Accumulation::MultipleBuffer),
            ..kernel.clone()
        };
        kernels.extend(FIXED_SPLITS.iter().filter(|_| is_split).map(split));
        kernels.push(kernel);
    }
    kernels
}
