//! The arguments of [`Abi::Hipblaslt`](crate::Abi). Nothing is padded, so a pointer may start at any word.

use super::{LtActivations, LtConversion, LtHelper};
use crate::arguments::{Argument, Layout};
use crate::{DataType, EpilogueType, Operand, ProblemType};

use Argument::*;
use Operand::{A, B, C, D};

/// The words that precede a problem's arguments, or those of a group.
const HEADER: [Argument; 4] = [ProblemsInfo, SplitsAndStagger, TileMapping, LaunchedGroups];

/// The bytes of `hipblaslt_ext::UserArguments`.
pub const USER_ARGUMENTS_SIZE: u32 = 196;

/// Where a launch has its problems' arguments: the top two bits of [`Argument::ProblemsInfo`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LtArgumentPlace {
    /// There is one problem, and its arguments follow the header.
    Inline,
    /// [`Argument::Problems`] points to each problem's first work-group, as `u32`s, and after them
    /// to each problem's arguments, without the header.
    Table,
    /// It points to an array of user arguments, which a kernel may have written.
    User,
}

impl LtArgumentPlace {
    /// The bits below these two count the problems.
    pub const SHIFT: u32 = 30;
    /// The bytes of the header.
    pub const HEADER_SIZE: u32 = 4 * HEADER.len() as u32;
}

/// The properties of AMD's kernels that add or drop arguments. Ours have the default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct LtSignature {
    /// How the activation is chosen.
    pub activations: LtActivations,
    /// Whether the main kernel adds the partial sums of split-K.
    pub reduces_itself: bool,
}

impl Argument {
    /// Whether it is one of the words that precede a problem's arguments in hipBLASLt's ABI.
    pub fn is_of_header(self) -> bool {
        HEADER.contains(&self)
    }
}

/// Returns where a problem's user arguments have an argument.
pub fn user_argument_offset(argument: Argument) -> Option<u32> {
    let position = |operand| [2, 3, 1, 0][operand as usize];
    Some(match argument {
        Size(index) => 4 * u32::from(index),
        Pointer(operand) => 16 + 8 * position(operand),
        Stride(operand, dimension) => 44 + 8 * position(operand) + 4 * u32::from(dimension),
        Alpha => 80,
        Beta => 96,
        Scale(operand) => 112 + 8 * operand as u32,
        AlphaVector => 144,
        Bias => 152,
        BiasTypeCode => 160,
        BiasStride => 164,
        Auxiliary => 168,
        AuxiliaryStride(dimension) => 172 + 4 * u32::from(dimension),
        ActivationParameter(index) => 184 + 4 * u32::from(index),
        ActivationCode => 192,
        _ => return None,
    })
}

fn strides(operand: Operand) -> [Argument; 2] {
    [Stride(operand, 1), Stride(operand, 2)]
}

fn scales(epilogue: &EpilogueType) -> Vec<Argument> {
    let mut order = Vec::new();
    if epilogue.input_scales.is_some() {
        order.extend([Scale(A), Scale(B)]);
    }
    if epilogue.output_scales {
        order.extend([Scale(C), Scale(D)]);
    }
    order.extend((!epilogue.alpha_axes.is_empty()).then_some(AlphaVector));
    order
}

fn activation(epilogue: &EpilogueType, set: LtActivations) -> Vec<Argument> {
    match set {
        _ if epilogue.activations.is_empty() => Vec::new(),
        LtActivations::Fixed(parameters) => (0..parameters).map(ActivationParameter).collect(),
        _ => vec![
            ActivationParameter(0),
            ActivationParameter(1),
            ActivationCode,
        ],
    }
}

/// Returns the argument for the vector that the main kernel reads as bias, or sums A or B into.
fn bias(epilogue: &EpilogueType) -> Option<Argument> {
    match epilogue.bias_gradient {
        Some(A | B) => Some(BiasGradient),
        Some(C | D) => None,
        None => (!epilogue.bias_axes.is_empty()).then_some(Bias),
    }
}

impl Layout {
    /// The arguments of a main kernel, for a batched GEMM.
    pub(crate) fn hipblaslt(problem: &ProblemType, stream_k: bool, own: LtSignature) -> Self {
        let epilogue = &problem.epilogue;
        let mut order = HEADER.to_vec();
        order.extend((0..4).map(Size).chain([D, C, A, B].map(Pointer)));
        let is_sparse = problem.sparse_input().is_some();
        order.extend(is_sparse.then_some(Metadata));
        if stream_k {
            order.extend([Workspace, StreamKFlags]);
        }
        order.extend([D, C, A, B].into_iter().flat_map(strides));
        if is_sparse {
            order.extend([1, 2].map(MetadataStride));
        }
        order.push(Alpha);
        order.extend(problem.use_beta.then_some(Beta));
        if stream_k {
            order.extend([TileIterations, IterationsMagic, IterationsShift]);
            order.extend([TotalIterations, IterationsPerGroup, GridWidth, StreamKTiles]);
        }
        order.extend(scales(epilogue));
        order.extend((epilogue.bias_gradient == Some(D)).then_some(BiasGradientInput));
        if let Some(pointer) = bias(epilogue) {
            order.extend([pointer, BiasTypeCode, BiasStride]);
        }
        let has_both_axes = epilogue.alpha_axes.len() > 1 || epilogue.bias_axes.len() > 1;
        order.extend(has_both_axes.then_some(VectorAxis));
        if epilogue.auxiliary.is_some() {
            order.extend([Auxiliary, AuxiliaryStride(1), AuxiliaryStride(2)]);
        }
        order.extend(activation(epilogue, own.activations));
        if epilogue.largest_magnitude {
            order.extend([Amax, AmaxWorkspace, Synchronizer]);
        }
        if own.reduces_itself {
            order.extend([FinalOutput, Synchronizer, Padding]);
        }
        Self::packed(order, problem.types.compute)
    }

    /// The arguments of a launch for a group. The kernel is the same as for one problem.
    pub fn hipblaslt_group() -> Self {
        let order = HEADER
            .into_iter()
            .chain([Problems, Synchronizer, Workspace]);
        Self::packed(order, DataType::F32)
    }
}

impl LtConversion {
    fn arguments(&self) -> Layout {
        let epilogue = &self.problem.epilogue;
        let (has_auxiliary, bias) = (epilogue.auxiliary.is_some(), bias(epilogue));
        let mut order = Vec::from_iter(has_auxiliary.then_some(Auxiliary));
        order.extend([Pointer(D), Workspace, Pointer(C)].into_iter().chain(bias));
        order.extend(scales(epilogue).into_iter().chain([Alpha, Beta]));
        order.extend(activation(epilogue, self.activations));
        if has_auxiliary {
            order.extend([AuxiliaryStride(1), AuxiliaryStride(2)]);
        }
        order.extend([strides(D), [1, 2].map(WorkspaceStride), strides(C)].as_flattened());
        order.extend(bias.map(|_| BiasStride));
        order.extend([Size(0), Size(1), Size(2), Splits]);
        let has_axis = !epilogue.alpha_axes.is_empty() || epilogue.bias_axes.len() > 1;
        order.extend(has_axis.then_some(VectorAxis));
        Layout::packed(order, self.problem.types.compute)
    }
}

impl LtHelper {
    /// The kernel's arguments. The input of an extension is A, and its output is D.
    pub fn arguments(&self) -> Layout {
        let packed = |order: &[Argument]| Layout::packed(order.iter().copied(), DataType::F32);
        match *self {
            Self::Conversion(ref conversion) => conversion.arguments(),
            Self::BiasSum { .. } => packed(&[
                BiasGradientInput,
                BiasGradient,
                Size(0),
                Size(1),
                WorkspaceStride(1),
            ]),
            Self::Softmax { .. } => packed(&[Pointer(A), Pointer(D), Size(0), Size(1)]),
            // The alpha vector is gamma, the bias is beta, and alpha is epsilon.
            Self::LayerNorm => packed(&[
                Pointer(D),
                Statistic(0),
                Statistic(1),
                Pointer(A),
                AlphaVector,
                Bias,
                Size(0),
                Size(1),
                Alpha,
            ]),
            Self::Amax { .. } => packed(&[Pointer(D), Pointer(A), Size(0)]),
            // A scale that is not null replaces alpha or beta. All three have D's batch stride.
            Self::Transform { scalar, .. } => {
                let mut order = vec![Pointer(D), Pointer(A), Pointer(B)];
                order.extend([Alpha, Scale(A), Beta, Scale(B), Size(0), Size(1)]);
                order.extend([Stride(A, 1), Stride(B, 1), Stride(D, 1), Stride(D, 2)]);
                order.extend([Transposed(A), Transposed(B)]);
                Layout::place(order, scalar)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{ActivationKind, Axis, ElementTypes};

    /// The offsets are those in the metadata of AMD's kernels.
    #[test]
    fn a_layer_has_its_arguments_where_amds_kernels_do() {
        let types = ElementTypes::new(DataType::F16, DataType::F16, DataType::F32);
        let mut problem = ProblemType::gemm(types, true, false);
        problem.epilogue.activations = vec![ActivationKind::None, ActivationKind::Relu];
        (problem.epilogue.bias_axes, problem.epilogue.alpha_axes) = (vec![Axis::M], vec![Axis::M]);
        let layout = Layout::hipblaslt(&problem, false, LtSignature::default());
        let offset = |argument| layout.find(argument).unwrap().offset;
        let offsets = [Size(0), Pointer(D), Alpha, Bias, ActivationCode].map(offset);
        assert_eq!(offsets, [16, 32, 96, 112, 136]);
        for slot in &layout.slots()[HEADER.len()..] {
            let same = slot.offset - LtArgumentPlace::HEADER_SIZE;
            assert!(same > 80 || user_argument_offset(slot.argument) == Some(same));
        }
    }
}
