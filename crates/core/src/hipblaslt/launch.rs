//! What the index tells hipBLASLt's host code about a launch, beyond what rocBLAS's knows.

use super::{LtSignature, names};
use crate::{
    ActivationKind, Batching, EpilogueType, InputRounding, KernelParameters, Operand, ProblemType,
    ScaleShape,
};

/// How the partial sums of split-K are added.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum LtReduction {
    /// Atomically, into D or one buffer.
    Atomic,
    /// By an [`LtConversion`](super::LtConversion) kernel (`MultipleBuffer`).
    #[default]
    SecondKernel,
    /// By the work-group that finishes last (`MultipleBufferSingleKernel`).
    SameKernel,
}

/// How a launch chooses a kernel's activation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum LtActivations {
    /// By its number, among those that hipBLASLt offers.
    #[default]
    Offered,
    /// By its number, among all.
    All,
    /// The kernel has only one, which takes this many parameters.
    Fixed(u8),
}

impl LtActivations {
    /// Returns the smallest set that has a kernel's activations.
    pub fn of(epilogue: &EpilogueType) -> Self {
        match epilogue.activations.iter().copied().all(names::is_offered) {
            true => Self::Offered,
            false => Self::All,
        }
    }

    /// Returns the set's members for a compute type, in a forward pass or in a gradient.
    pub fn kinds(self, compute: crate::DataType, is_gradient: bool) -> Vec<ActivationKind> {
        let suits = |&kind: &ActivationKind| {
            (kind == ActivationKind::None || kind.is_gradient() == is_gradient)
                && names::has_activation(kind)
                && kind.exists_for(compute)
                && (self == Self::All || names::is_offered(kind))
        };
        ActivationKind::ALL.iter().copied().filter(suits).collect()
    }
}

/// The part of a [`SizeMapping`](crate::index::SizeMapping) that only hipBLASLt's ABI has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct LtLaunch {
    /// The version of the four words that precede the problem's arguments: 1 or 2.
    pub version: u8,
    /// Whether a caller may choose the number of splits.
    pub takes_splits: bool,
    /// Whether the kernel is told the work-group mapping.
    pub takes_mapping: bool,
    /// Whether the kernel is told the stagger.
    pub takes_stagger: bool,
    /// How partial sums are added.
    pub reduction: LtReduction,
    /// The largest number of splits in the name of a conversion kernel.
    pub named_splits: u16,
    /// Two flags for how the splits divide k and the grid: bits 14 and 15 of their argument.
    pub split_flags: u16,
    /// `StaggerUMapping`.
    pub stagger_mapping: u8,
    /// `WorkGroupMappingXCC`, or -1 for the card's number of XCDs.
    pub xcds: i16,
    /// `WorkGroupMappingXCCGroup`, or -1 for the card's number of compute units.
    pub xcd_chunk: i16,
    /// How the activation is chosen.
    pub activations: LtActivations,
    /// The words of the synchronizer that each tile takes, with [`LtReduction::SameKernel`].
    pub synchronizer_words: u32,
    /// The bytes of workspace for each split of each element of a bias gradient.
    pub bias_workspace: u8,
    /// The matrix instruction's m, n, k and blocks, which the host's own model reads.
    pub matrix_instruction: Option<[u16; 4]>,
    /// The elements in a load of A, in one of B, and in a store. The model reads them too.
    pub widths: [u8; 3],
    /// The waves of a work-group.
    pub waves: u8,
    /// What keeps any host but hipBLASLt's from launching the kernel, if anything does.
    pub unsupported: Option<&'static str>,
}

impl LtLaunch {
    /// The bits of [`Argument::SplitsAndStagger`](crate::arguments::Argument) that count the splits.
    pub const SPLITS_MASK: u32 = 0x3fff;
    /// The first of its 8 bits that hold `StaggerU`.
    pub const STAGGER_SHIFT: u32 = 16;

    /// A swizzled input's rows are padded to a multiple of this many bytes, whatever its stride says.
    pub const SWIZZLED_ROW: u32 = 64;

    /// Describes one of our kernels.
    pub fn of(kernel: &KernelParameters) -> Self {
        let narrow = |number: u32| number.min(u8::MAX.into()) as u8;
        let [width_a, width_b] = kernel.inputs.map(|input| input.load_width);
        LtLaunch {
            version: 2,
            takes_splits: Self::can_split(&kernel.problem),
            takes_mapping: true,
            takes_stagger: true,
            // One conversion kernel takes any number of splits.
            named_splits: 1,
            stagger_mapping: kernel.stagger.map_or(0, |stagger| stagger.mapping as u8),
            // The kernel has its own mapping built in.
            xcds: 1,
            xcd_chunk: -1,
            activations: LtActivations::of(&kernel.problem.epilogue),
            matrix_instruction: kernel.matrix.map(|matrix| {
                let ([m, n, k], [along_m, along_n]) = (matrix.shape, matrix.blocks);
                [m, n, k, along_m * along_n].map(|number| number as u16)
            }),
            widths: [width_a, width_b, kernel.vector_width].map(narrow),
            waves: narrow(kernel.threads() / kernel.wave_size.max(1)),
            ..LtLaunch::default()
        }
    }

    /// Checks that the ABI can describe a problem type. An error names what it lacks.
    pub fn check(problem: &ProblemType) -> Result<(), &'static str> {
        let (epilogue, types) = (&problem.epilogue, problem.types);
        let all_types = [types.a, types.b, types.output, types.compute].into_iter();
        let mut all_types = all_types.chain(problem.math_types());
        let is_exact = matches!(
            problem.input_rounding,
            InputRounding::Exact | InputRounding::Xf32 | InputRounding::To(_)
        );
        let has_reduction = epilogue.largest_magnitude || epilogue.bias_gradient.is_some();
        let axes = [&epilogue.bias_axes, &epilogue.alpha_axes];
        #[rustfmt::skip]
        let lacks = [
            (!problem.as_gemm().is_some_and(|x| x.batched), "contraction but the batched GEMM"),
            (problem.batching != Batching::Strided, "arrays of pointers (`StridedBatched: false`)"),
            (problem.initial_strides_ab || problem.initial_strides_cd, "initial strides"),
            (problem.stochastic_rounding, "stochastic rounding"),
            (!is_exact, "alternative f16"),
            (!all_types.all(names::has_type) || types.compute.is_complex(), "such types"),
            (problem.storage.iter().any(|x| x.block_scales), "block scales in its libraries"),
            (epilogue.gate, "gate"),
            (!epilogue.activations.iter().copied().all(names::has_activation), "such activation"),
            (problem.grouped && has_reduction, "amax or bias gradient in a group"),
            (problem.grouped && axes.iter().any(|x| x.len() > 1), "choice of a vector's axis in a group"),
            (problem.grouped && types.compute.size() > 4 && !epilogue.activations.is_empty(), "activation of f64 in a group"),
        ];
        lacks.into_iter().find(|x| x.0).map_or(Ok(()), |x| Err(x.1))
    }

    /// Whether a conversion kernel can finish a problem type's partial sums.
    ///
    /// The host gives that kernel neither amax nor a place for the bias gradient of D, and cannot
    /// name it for a group with user arguments. Its name does not say whether a scale was applied
    /// before rounding, nor without an activation whether integers are scaled as floats.
    pub fn can_split(problem: &ProblemType) -> bool {
        let (epilogue, types) = (&problem.epilogue, problem.types);
        let [a, b] = problem.math_types();
        let is_narrowed = a.bits() < types.a.bits() || b.bits() < types.b.bits();
        !(problem.grouped
            || epilogue.largest_magnitude
            || epilogue.bias_gradient == Some(Operand::D)
            || is_narrowed && epilogue.input_scales == Some(ScaleShape::Scalar)
            || problem.accumulator() != types.compute && epilogue.activations.is_empty())
    }

    /// Returns what decides the kernel's arguments, beside its problem type.
    pub fn signature(&self) -> LtSignature {
        LtSignature {
            activations: self.activations,
            reduces_itself: self.reduction == LtReduction::SameKernel,
        }
    }
}
