//! Draws an even sample of the corpus's kernels.

use std::mem::discriminant;

use tensile_core::KernelParameters;

use crate::support::corpus::CorpusKernel;
use crate::support::{CheckOptions, interleave};

/// Samples round-robin over processors, then over data types, then over kernel structures.
pub fn evenly(mut kernels: Vec<CorpusKernel>, options: &CheckOptions) -> Vec<CorpusKernel> {
    let Some(count) = options.sample else {
        return kernels;
    };
    options.rng().shuffle(&mut kernels);
    let of_types =
        |kernels| round_robin(kernels, |kernel| shape(&kernel.solution), |kernels| kernels);
    let types = |CorpusKernel { solution, .. }: &CorpusKernel| {
        (solution.problem.types, solution.problem.input_rounding)
    };
    let of_processor = |kernels| round_robin(kernels, types, of_types);
    let mut sample = round_robin(kernels, |kernel| kernel.processor, of_processor);
    sample.truncate(count);
    sample.sort_by_key(|kernel| kernel.position);
    sample
}

/// Returns the parameters that decide which paths of the generator a solution exercises.
fn shape(solution: &KernelParameters) -> impl PartialEq + use<> {
    let matrix = solution
        .matrix
        .map(|matrix| (matrix.shape, matrix.blocks, matrix.source_swap));
    let split = (
        solution.distribution.fixed_splits() > 1,
        solution.distribution.accumulation(),
        solution.work_group[2] > 1,
    );
    let grid = (
        solution.persistent,
        solution.work_group_mapping < 0,
        solution.preload_arguments,
    );
    let direct = solution.inputs.map(|input| input.direct_to_registers);
    (
        solution.language,
        matrix,
        split,
        grid,
        direct,
        solution.problem.initial_strides_cd,
        (solution.problem.epilogue.clone(), solution.problem.grouped),
        (solution.abi, discriminant(&solution.distribution)),
        (
            solution.xcd_mapping.xcds > 1,
            solution.xcd_mapping.chunk.is_some(),
        ),
    )
}

/// Groups kernels by `key`, orders each group by `order`, and interleaves the groups.
fn round_robin<K: PartialEq>(
    kernels: Vec<CorpusKernel>,
    key: impl Fn(&CorpusKernel) -> K,
    order: impl Fn(Vec<CorpusKernel>) -> Vec<CorpusKernel>,
) -> Vec<CorpusKernel> {
    let mut groups: Vec<(K, Vec<CorpusKernel>)> = Vec::new();
    for kernel in kernels {
        let key = key(&kernel);
        match groups.iter_mut().find(|(known, _)| *known == key) {
            Some((_, group)) => group.push(kernel),
            None => groups.push((key, vec![kernel])),
        }
    }
    interleave(groups.into_iter().map(|(_, group)| order(group))).collect()
}
