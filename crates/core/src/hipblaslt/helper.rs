//! The kernels that hipBLASLt expects beside the GEMM kernels. The host computes their names.

use std::fmt::Write;

use super::names::{activation_name, type_letter};
use super::{LtActivations, LtLaunch};
use crate::{DataType, ElementTypes, Operand, ProblemType};

/// The kernel that adds the partial sums of split-K and applies the epilogue. The workspace holds
/// one dense copy of D for each split, and each thread has `vector_width` of its elements in turn.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct LtConversion {
    /// The problem type without all that the name does not say, and with one type of bias.
    pub problem: ProblemType,
    /// How the activation is chosen.
    pub activations: LtActivations,
    /// The number of splits in its name. The true number is an argument.
    pub named_splits: u32,
    /// 1, 2 or 4. It divides m.
    pub vector_width: u32,
}

impl LtConversion {
    /// Returns the kernel for a call whose bias, if the problem type has one, has this type.
    pub fn new(
        problem: &ProblemType,
        launch: &LtLaunch,
        bias: DataType,
        splits: u32,
        vector_width: u32,
    ) -> Self {
        let ElementTypes {
            output, compute, ..
        } = problem.types;
        let input = match problem.accumulator() {
            DataType::I32 => DataType::I8,
            other => other,
        };
        let mut own = ProblemType::gemm(ElementTypes::new(input, output, compute), false, false);
        let epilogue = &mut own.epilogue;
        *epilogue = problem.epilogue.clone();
        if !epilogue.bias_types.is_empty() {
            let is_of_d = epilogue.bias_gradient == Some(Operand::D);
            epilogue.bias_types = vec![if is_of_d { compute } else { bias }];
        }
        if !epilogue.activations.is_empty() && launch.activations < LtActivations::Fixed(0) {
            epilogue.activations = launch.activations.kinds(compute, epilogue.gradient);
        }
        let most = u32::from(launch.named_splits);
        LtConversion {
            problem: own,
            activations: launch.activations,
            named_splits: splits.next_power_of_two().min(most),
            vector_width,
        }
    }

    /// Returns the kernel of a gradient for a call that wants no bias gradient.
    pub fn without_bias(
        problem: &ProblemType,
        launch: &LtLaunch,
        splits: u32,
        vector_width: u32,
    ) -> Self {
        let mut bare = problem.clone();
        (bare.epilogue.bias_gradient, bare.epilogue.bias_types) = (None, Vec::new());
        LtConversion::new(&bare, launch, problem.types.compute, splits, vector_width)
    }

    /// Returns the largest vector width that the host asks for.
    pub fn widest(problem: &ProblemType) -> u32 {
        if problem.types.a.size() < 8 { 4 } else { 2 }
    }

    fn name(&self) -> String {
        let (problem, epilogue) = (&self.problem, &self.problem.epilogue);
        let [sums, output] = [problem.accumulator(), problem.types.output].map(type_letter);
        let mut name = format!("Cijk_{sums}{output}");
        if let Some(bias) = epilogue.bias_types.first().copied().map(type_letter) {
            let _ = match epilogue.bias_gradient {
                Some(source) => write!(name, "_DBias{bias}_BiasSrc{source:?}"),
                None => write!(name, "_Bias{bias}"),
            };
        }
        name += match axis_bits(&epilogue.bias_axes).max(axis_bits(&epilogue.alpha_axes)) {
            2 => "_FDN",
            3 => "_FDMN",
            _ => "",
        };
        if let Some(auxiliary) = epilogue.auxiliary.map(type_letter) {
            let role = if epilogue.gradient { "Grad" } else { "Aux" };
            let _ = write!(name, "_{role}{auxiliary}");
        }
        if let Some(&last) = epilogue.activations.last() {
            name += &match self.activations {
                LtActivations::Offered => "_HA".into(),
                LtActivations::All => "_A".into(),
                LtActivations::Fixed(_) => activation_name(last).to_uppercase(),
            };
            name += type_letter(problem.types.compute);
        }
        name += match epilogue.input_scales {
            Some(crate::ScaleShape::Scalar) => "_ScaleAB",
            Some(_) => "_ScaleABVec",
            None => "",
        };
        name.extend(epilogue.output_scales.then_some("_ScaleCD"));
        name.extend((!epilogue.alpha_axes.is_empty()).then_some("_ScaleAlphaVec"));
        let (splits, width) = (self.named_splits, self.vector_width);
        name + &format!("_PostGSU{splits}_VW{width}")
    }
}

/// Returns 1 for m, 2 for n and 3 for both.
pub(super) fn axis_bits(axes: &[crate::Axis]) -> u8 {
    axes.iter().map(|&axis| 1 << axis as u8).sum()
}

/// A kernel that runs after a main kernel, or for one of hipBLASLt's other operations.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[expect(
    clippy::large_enum_variant,
    reason = "a library has few, and most are conversions"
)]
pub enum LtHelper {
    /// Finishes split-K.
    Conversion(LtConversion),
    /// Sums the rows of the dense copy of D into the bias gradient.
    BiasSum {
        /// The type of the gradient.
        output: DataType,
        /// The type of the copy.
        compute: DataType,
        /// The threads along m and n that its name has.
        tile: [u32; 2],
        /// The grid has one work-group for each `tile[0]` times this many rows.
        vector_width: u32,
    },
    /// `hipblasltExtSoftmax` over rows of f32. A work-group has `256 / columns` of them.
    Softmax {
        /// The longest row: a power of two, up to 256.
        columns: u32,
    },
    /// `hipblasltExtLayerNorm` over rows of f32. The grid has one work-group along y for each.
    LayerNorm,
    /// `hipblasltExtAMax`, in one work-group.
    Amax {
        /// The type of the elements.
        input: DataType,
        /// The type of their largest magnitude.
        output: DataType,
    },
    /// `hipblasLtMatrixTransform`: `D = alpha * A + beta * B`. The grid has one work-group along x
    /// for each tile of 16 × 16 vectors, and one along z for each batch entry.
    Transform {
        /// The type of the matrices.
        element: DataType,
        /// The type of alpha and beta.
        scalar: DataType,
        /// Whether A, B and D are stored by rows.
        row_major: [bool; 3],
        /// The elements of a vector, which runs along D's contiguous dimension.
        vector_width: u32,
    },
}

impl LtHelper {
    /// Returns the kernel that sums the bias gradient of a D with this many columns.
    pub fn bias_sum(output: DataType, compute: DataType, columns: u64) -> Self {
        let (threads, vector_width) = if columns >= 8192 { (1024, 4) } else { (256, 1) };
        let along_n = (columns.min(32) as u32 & !1).max(1);
        LtHelper::BiasSum {
            output,
            compute,
            tile: [threads / along_n, along_n],
            vector_width,
        }
    }

    /// Returns every kernel that the host may launch after a main kernel.
    pub fn after(problem: &ProblemType, launch: &LtLaunch, may_split: bool) -> Vec<Self> {
        let (epilogue, types) = (&problem.epilogue, problem.types);
        let mut helpers = Vec::new();
        if may_split {
            // A call without a bias still has a type for it, which the host derives from the others.
            let mut biases = [&epilogue.bias_types[..], &[types.output, types.compute]].concat();
            if [types.a, types.b, types.output]
                .iter()
                .any(|x| x.is_float8())
            {
                biases.extend([DataType::F16, DataType::Bf16]);
            }
            let widest = LtConversion::widest(problem);
            let most = u32::from(launch.named_splits).next_power_of_two();
            for splits in (0..=most.ilog2()).map(|log| 1 << log) {
                for width in [1, 2, 4].into_iter().filter(|&width| width <= widest) {
                    let new = |&bias| LtConversion::new(problem, launch, bias, splits, width);
                    helpers.extend(biases.iter().map(new).map(Self::Conversion));
                    if epilogue.bias_gradient == Some(Operand::D) {
                        let kernel = LtConversion::without_bias(problem, launch, splits, width);
                        helpers.push(Self::Conversion(kernel));
                    }
                }
            }
        }
        if epilogue.bias_gradient == Some(Operand::D) {
            for columns in (0..=32).step_by(2).chain([8192]) {
                let sum = |&output| Self::bias_sum(output, types.compute, columns);
                helpers.extend(epilogue.bias_types.iter().map(sum));
            }
        }
        helpers.sort_unstable();
        helpers.dedup();
        helpers
    }

    /// Returns the kernels that [`EXTENSION_FILE`](super::names::EXTENSION_FILE) lists.
    pub fn extensions() -> Vec<Self> {
        let softmaxes = (0..=8).map(|log| Self::Softmax { columns: 1 << log });
        let floats = [DataType::F32, DataType::F16];
        let amaxes = floats.map(|input| floats.map(|output| Self::Amax { input, output }));
        (softmaxes.chain([Self::LayerNorm]))
            .chain(amaxes.into_iter().flatten())
            .collect()
    }

    /// Returns the kernels of [`TRANSFORM_FILE`](super::names::TRANSFORM_FILE).
    pub fn transforms() -> Vec<Self> {
        use DataType::*;
        let mut kernels = Vec::new();
        let with_f32 = [F32, F16, Bf16, I8, I32].map(|element| (element, F32));
        for (element, scalar) in with_f32.into_iter().chain([(F16, F16)]) {
            for orders in 0..8 {
                kernels.extend([1, 4].map(|vector_width| Self::Transform {
                    element,
                    scalar,
                    row_major: [4, 2, 1].map(|bit| orders & bit != 0),
                    vector_width,
                }));
            }
        }
        kernels
    }

    /// Returns the rows for which the host launches one work-group of a bias sum.
    pub fn rows_each(&self) -> u32 {
        match *self {
            Self::BiasSum {
                tile, vector_width, ..
            } => tile[0] * vector_width,
            _ => 1,
        }
    }

    /// Threads in a work-group.
    pub fn threads(&self) -> u32 {
        match self {
            Self::BiasSum {
                vector_width: 4, ..
            } => 1024,
            _ => 256,
        }
    }

    /// The symbol that the host looks up.
    pub fn name(&self) -> String {
        match *self {
            Self::Conversion(ref conversion) => conversion.name(),
            Self::BiasSum {
                output,
                compute,
                tile: [m, n],
                vector_width,
            } => {
                let [output, compute] = [output, compute].map(type_letter);
                format!("Dijk_{output}{compute}_MT{m}x{n}_VW{vector_width}_Reduction")
            }
            Self::Softmax { columns } => format!("Softmax_S_{columns}"),
            Self::LayerNorm => "LayerNorm_S".into(),
            Self::Amax { input, output } => {
                format!("AMax_{}_{}", type_letter(input), type_letter(output))
            }
            Self::Transform {
                element,
                scalar,
                row_major,
                vector_width,
            } => {
                let element = match element {
                    DataType::Bf16 => "BF16",
                    DataType::I32 => "I32",
                    other => type_letter(other),
                };
                let ([a, b, d], scalar) = (row_major.map(u8::from), type_letter(scalar));
                format!("Transform_{element}_{scalar}_{a}{b}{d}_16_16_VW_{vector_width}")
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{ActivationKind, Axis};

    /// The names are symbols of Debian's hipBLASLt.
    #[test]
    fn names_are_those_that_hipblaslt_computes() {
        let types = ElementTypes::new(DataType::F16, DataType::F16, DataType::F32);
        let mut problem = ProblemType::gemm(types, true, false);
        let epilogue = &mut problem.epilogue;
        epilogue.activations = vec![ActivationKind::None, ActivationKind::Relu];
        (epilogue.bias_axes, epilogue.alpha_axes) = (vec![Axis::M], vec![Axis::M]);
        (epilogue.bias_types, epilogue.auxiliary) = (vec![DataType::F32], Some(DataType::F16));
        let launch = LtLaunch {
            named_splits: 16,
            ..LtLaunch::default()
        };
        assert_eq!(
            LtConversion::new(&problem, &launch, DataType::F16, 5, 2).name(),
            "Cijk_SH_BiasH_AuxH_HAS_ScaleAlphaVec_PostGSU8_VW2"
        );
        assert_eq!(
            LtHelper::bias_sum(DataType::F16, DataType::F32, 7).name(),
            "Dijk_HS_MT42x6_VW1_Reduction"
        );
    }
}
