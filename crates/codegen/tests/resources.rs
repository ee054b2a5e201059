//! Tests the resources that a kernel declares.

use tensile_codegen::{KernelSpec, generate};
use tensile_core::{DataType, ElementTypes, KernelParameters, ProblemType, Processor};

#[test]
fn local_split_u_reduces_in_the_accumulator_type() {
    for data_type in [DataType::F16, DataType::F32, DataType::F64] {
        let problem = ProblemType::gemm(ElementTypes::uniform(data_type), false, false);
        let solution = KernelParameters::new(problem, [8, 8, 4], [32, 32], 8);
        let kernel = generate(&KernelSpec::Gemm(solution), Processor::Gfx906.into()).unwrap();
        assert_eq!(kernel.resources.lds_bytes, 32 * 32 * 4 * data_type.size());
    }
}
