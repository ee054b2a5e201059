//! The stored form of a problem type, and the conversions to and from it.

use serde::{Deserialize, Serialize};

use super::TypeName;
use crate::{
    Batching, DataType, ElementTypes, EpilogueType, InputRounding, InputStorage, ProblemType,
};

/// A [`ProblemType`] as the index stores it: without the narrowing of f16, which only the rows
/// above a solution record. The fields from `compute_type` on are our own, and left out if unused.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SolutionType {
    /// See [`ProblemType::operation`].
    pub operation_identifier: String,
    /// The type of A.
    pub a_type: TypeName,
    /// The type of B.
    pub b_type: TypeName,
    /// The type of C.
    pub c_type: TypeName,
    /// The type of D.
    pub d_type: TypeName,
    /// See [`ProblemType::use_beta`].
    pub use_beta: bool,
    /// See [`ProblemType::high_precision_accumulate`].
    pub high_precision_accumulate: bool,
    /// See [`ProblemType::initial_strides_ab`].
    #[serde(default, rename = "useInitialStridesAB")]
    pub initial_strides_ab: bool,
    /// See [`ProblemType::initial_strides_cd`].
    #[serde(default, rename = "useInitialStridesCD")]
    pub initial_strides_cd: bool,
    /// Whether batches are strided, not arrays of pointers.
    #[serde(default = "yes")]
    pub strided_batched: bool,
    /// The type as which f32 inputs are multiplied.
    #[serde(default)]
    pub f32_xdl_math_op: TypeName,
    /// See [`ProblemType::stochastic_rounding`].
    #[serde(default)]
    pub stochastic_rounding: bool,
    /// The type of alpha and beta, if it is not the one that rocBLAS would pass.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub compute_type: Option<DataType>,
    /// See [`InputRounding::To`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub inputs_rounded_to: Option<[DataType; 2]>,
    /// See [`ProblemType::epilogue`].
    #[serde(default, skip_serializing_if = "EpilogueType::is_empty")]
    pub epilogue: EpilogueType,
    /// See [`ProblemType::grouped`].
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub grouped_gemm: bool,
    /// See [`ProblemType::storage`].
    #[serde(default, skip_serializing_if = "InputStorage::are_plain")]
    pub storage: [InputStorage; 2],
}

fn yes() -> bool {
    true
}

impl From<&ProblemType> for SolutionType {
    fn from(problem: &ProblemType) -> Self {
        let ElementTypes {
            output, compute, ..
        } = problem.types;
        let usual = rocblas_compute_type(output, problem.high_precision_accumulate);
        // rocBLAS passes f32 where logic says f16 or bf16 and sums are wider.
        let is_narrow = matches!(compute, DataType::F16 | DataType::Bf16);
        SolutionType {
            compute_type: (compute != usual && !is_narrow).then_some(compute),
            inputs_rounded_to: match problem.input_rounding {
                InputRounding::To(types) => Some(types),
                _ => None,
            },
            epilogue: problem.epilogue.clone(),
            grouped_gemm: problem.grouped,
            storage: problem.storage,
            operation_identifier: problem.operation(),
            a_type: problem.types.a.into(),
            b_type: problem.types.b.into(),
            c_type: problem.types.output.into(),
            d_type: problem.types.output.into(),
            use_beta: problem.use_beta,
            high_precision_accumulate: problem.high_precision_accumulate,
            initial_strides_ab: problem.initial_strides_ab,
            initial_strides_cd: problem.initial_strides_cd,
            strided_batched: problem.batching == Batching::Strided,
            f32_xdl_math_op: match problem.input_rounding {
                InputRounding::Xf32 => TypeName::XFloat32,
                _ => TypeName::Float,
            },
            stochastic_rounding: problem.stochastic_rounding,
        }
    }
}

fn rocblas_compute_type(output: DataType, high_precision_accumulate: bool) -> DataType {
    match output {
        DataType::F16 if !high_precision_accumulate => DataType::F16,
        DataType::I8 => DataType::I32,
        narrow if narrow.size() < 4 => DataType::F32,
        wide => wide,
    }
}

impl SolutionType {
    /// The problem type. There is none if the operation is malformed, or C and D differ.
    pub fn to_problem_type(&self) -> Option<ProblemType> {
        let output = DataType::from(self.d_type);
        let usual = rocblas_compute_type(output, self.high_precision_accumulate);
        let compute = self.compute_type.unwrap_or(usual);
        let types = ElementTypes {
            a: self.a_type.into(),
            b: self.b_type.into(),
            output,
            compute,
        };
        let mut problem = ProblemType::from_operation(&self.operation_identifier, types)?;
        problem.use_beta = self.use_beta;
        problem.high_precision_accumulate = self.high_precision_accumulate;
        problem.initial_strides_ab = self.initial_strides_ab;
        problem.initial_strides_cd = self.initial_strides_cd;
        problem.stochastic_rounding = self.stochastic_rounding;
        if !self.strided_batched {
            problem.batching = Batching::Pointers;
        }
        if self.f32_xdl_math_op == TypeName::XFloat32 {
            problem.input_rounding = InputRounding::Xf32;
        }
        if let Some(types) = self.inputs_rounded_to {
            problem.input_rounding = InputRounding::To(types);
        }
        problem.epilogue = self.epilogue.clone();
        problem.grouped = self.grouped_gemm;
        problem.storage = self.storage;
        (self.c_type == self.d_type).then_some(problem)
    }
}
