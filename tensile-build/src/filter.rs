//! The problem types that a build is limited to.

use tensile_core::{Batching, ElementTypes, ProblemType};

/// An empty list admits all.
#[derive(Clone, Debug, Default)]
pub(crate) struct Filter {
    pub types: Vec<ElementTypes>,
    pub transposes: Vec<Option<[bool; 2]>>,
    pub batching: Vec<Batching>,
}

impl Filter {
    pub fn admits(&self, problem: &ProblemType) -> bool {
        fn allows<T: PartialEq>(list: &[T], value: T) -> bool {
            list.is_empty() || list.contains(&value)
        }
        allows(&self.types, problem.types)
            && allows(
                &self.transposes,
                problem.as_gemm().map(|shape| shape.transposed),
            )
            && allows(&self.batching, problem.batching)
    }
}
