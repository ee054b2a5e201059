//! The default kernels of NVIDIA's cards and the choice among them, as far as they need no nvcc.

use tensile_codegen::{KernelSpec, hip};
use tensile_core::{Abi, Batching, DataType, ElementTypes, ProblemType, Processor};
use tensile_logic::LogicSolution;
use tensile_model::{CardCosts, Estimate, Workload, default_kernels, default_problems};

#[test]
fn hip_source_can_express_every_default_kernel() {
    let asked = [DataType::F16, DataType::I8x4].map(|input| match input {
        DataType::F16 => ElementTypes::uniform(input),
        _ => ElementTypes::new(input, DataType::I32, DataType::I32),
    });
    for processor in [Processor::Sm75, Processor::Sm90] {
        for abi in [Abi::Native, Abi::Rocblas] {
            for problem in default_problems(processor, abi, &asked) {
                let kernels = default_kernels(&problem, processor, abi);
                assert!(kernels.len() >= 4);
                for (position, kernel) in kernels.iter().enumerate() {
                    assert!(!kernels[..position].contains(kernel), "twice: {kernel:?}");
                    let checked = hip::check(&KernelSpec::Gemm(kernel.clone()));
                    assert_eq!(checked, Ok(()), "{kernel:?}");
                }
            }
        }
    }
}

#[test]
fn every_default_problem_has_a_kernel_for_one_row_and_one_column() {
    use tensile_core::index::Predicate::{
        LeadingFree0SizesGreaterOrEqual, LeadingFree1SizesGreaterOrEqual,
    };
    for problem in default_problems(Processor::Sm90, Abi::Native, &[]) {
        let fits = |kernel: &_| {
            let record = LogicSolution::of_default(kernel, Batching::Strided).record;
            !record.problem_predicate.terms().iter().any(|term| {
                matches!(
                    term,
                    LeadingFree0SizesGreaterOrEqual { value: 2.. }
                        | LeadingFree1SizesGreaterOrEqual { value: 2.. }
                )
            })
        };
        let kernels = default_kernels(&problem, Processor::Sm90, Abi::Native);
        assert!(kernels.iter().any(fits), "{problem:?}");
    }
}

/// Returns the tile and the estimate of each f32 kernel without transposes, the fastest first.
fn estimates(sizes: [u64; 4], workspace_limit: u64) -> Vec<([u32; 2], Estimate)> {
    let problem = ProblemType::gemm(ElementTypes::uniform(DataType::F32), false, false);
    let work = Workload {
        sparse: None,
        sizes,
        element_bytes: [4; 4],
        weights: None,
        reads_c: false,
        workspace_limit,
        splits: None,
    };
    let card = CardCosts::of(Processor::Sm90);
    let mut all = Vec::new();
    for kernel in default_kernels(&problem, Processor::Sm90, Abi::Native) {
        let mapping = LogicSolution::of_default(&kernel, Batching::Strided)
            .record
            .size_mapping;
        let profile = tensile_model::profile(&kernel, Processor::Sm90);
        all.push((
            kernel.macro_tile,
            tensile_model::estimate(&card, &mapping, &profile, &work),
        ));
    }
    all.sort_by(|a, b| a.1.seconds.total_cmp(&b.1.seconds));
    all
}

#[test]
fn the_choice_follows_the_shape() {
    let choice = |sizes| estimates(sizes, 32 << 20)[0];
    let (tile, _) = choice([8192, 8192, 1, 8192]);
    assert!(tile[0] * tile[1] >= 128 * 64, "{tile:?}");
    assert!(choice([8192, 1, 1, 8192]).0[1] <= 8);
    assert!(choice([1, 8192, 1, 8192]).0[0] <= 8);
    assert!(choice([64, 64, 1, 65536]).1.splits >= 16);
    assert_eq!(choice([64, 64, 1, 64]).1.splits, 1);
}

#[test]
fn every_split_can_be_launched_within_the_workspace() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..300 {
        let mut size = |bits: u32| (rng.u64(..1 << bits) >> rng.u32(..bits)).max(1);
        let (sizes, limit) = ([size(31), size(31), size(10), size(31)], size(28));
        for ([rows, columns], estimate) in estimates(sizes, limit) {
            let slots = estimate.split_tiles * (u64::from(estimate.splits) + 1);
            assert!(
                slots * u64::from(rows * columns * 4) <= limit,
                "{sizes:?} {estimate:?}"
            );
            assert!(estimate.split_tiles <= estimate.tiles && estimate.seconds.is_finite());
            assert_eq!(estimate.split_tiles > 0, estimate.splits > 1);
        }
    }
}
