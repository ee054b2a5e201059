//! The conditions under which a row or a solution may be used.

use serde::{Deserialize, Serialize};

use super::TypeName;
use crate::{DataType, EpilogueType};

/// A condition on the device, the problem, or the solution that holds it.
///
/// rocBLAS takes conditions on the device only in `Hardware` rows and `hardwarePredicate`, and
/// [`Predicate::WorkspaceCheck`] only in `taskPredicate`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type")]
#[allow(missing_docs, reason = "each variant explains its fields")]
#[rustfmt::skip]
pub enum Predicate {
    /// Always holds.
    #[serde(rename = "TruePred")]
    True,
    /// Never holds.
    #[serde(rename = "FalsePred")]
    False,
    /// All hold.
    And { value: Vec<Predicate> },
    /// One holds.
    Or { value: Vec<Predicate> },
    /// The inner predicate does not hold.
    Not { value: Box<Predicate> },

    /// The device is an AMD GPU of which `value` holds.
    #[serde(rename = "AMDGPU")]
    AmdGpu { value: Box<Predicate> },
    /// The GPU has this name.
    Processor { value: String },
    /// The GPU runs code for the processor of this name.
    TargetProcessor { value: String },
    /// The GPU has this many compute units.
    #[serde(rename = "CUCount")]
    CuCount { value: u32 },
    /// The GPU shares the host's memory (1) or does not (0).
    #[serde(rename = "IsAPU")]
    IsApu { value: u8 },

    /// The operation has this name.
    OperationIdentifierEqual { value: String },
    /// A, B, C and D have these types.
    TypesEqual { value: [TypeName; 4] },
    /// The accumulators are wider than the inputs, or not.
    HighPrecisionAccumulate { value: bool },
    /// f32 inputs are multiplied as this type.
    F32XdlMathOp { value: TypeName },
    /// The output is rounded stochastically, or not.
    StochasticRounding { value: bool },
    /// f16 inputs may be narrowed to bf16.
    Fp16AltImpl,
    /// They may be rounded to it.
    Fp16AltImplRound,
    /// Batches are strided, or arrays of pointers.
    StridedBatched { value: bool },
    /// Alpha and beta have this type. This and the next four are our own.
    ComputeType { value: DataType },
    /// The caller has A and B converted to these types, or to none.
    InputsRoundedTo { value: Option<[DataType; 2]> },
    /// A and B are stored so. Solutions for plain matrices leave it out.
    InputStorage { value: [crate::InputStorage; 2] },
    /// The caller's epilogue needs only features of `value`.
    Epilogue { value: Box<EpilogueType> },
    /// The kernel supports grouped GEMM, or the problem is not part of a group.
    GroupedGemm { value: bool },
    /// The call uses a feature, or does not. It stands for several of hipBLASLt's predicates.
    Uses { feature: CallFeature, value: bool },

    /// The size of free index `index` of A is a multiple of `value`.
    Free0SizeMultiple { index: u8, value: u64 },
    /// The size of free index `index` of B is a multiple of `value`.
    Free1SizeMultiple { index: u8, value: u64 },
    /// The size of batch index `index` is a multiple of `value`.
    BatchSizeMultiple { index: u8, value: u64 },
    /// The size of summation `index` is a multiple of `value`. Negative indices count from the end.
    BoundSizeMultiple { index: i8, value: u64 },
    /// The size of batch index `index` is `value`.
    BatchSizeEqual { index: u8, value: u64 },
    /// Some free index or summation is larger than `value`.
    MaxProblemSizeGreaterThan { value: u64 },
    /// m is at least `value`.
    LeadingFree0SizesGreaterOrEqual { value: u64 },
    /// n is at least `value`.
    LeadingFree1SizesGreaterOrEqual { value: u64 },
    /// k is at least `value`.
    GlobalSplitUCheckMinK { value: u64 },
    /// The size of index `index` is `value`.
    SizeEqual { index: u8, value: u64 },
    /// The size of index `index` is above `value`.
    SizeGreaterThan { index: u8, value: u64 },
    /// The size of index `index` is below `value`.
    SizeLessThan { index: u8, value: u64 },
    /// The size of index `index` is a multiple of `value`.
    SizeMultiple { index: u8, value: u64 },
    /// The size of index `index` is in the range `value`.
    SizeInRange { index: u8, value: SizeRange },
    /// The arithmetic intensity is at least `value`.
    #[serde(rename = "AIGreaterThanEqual")]
    IntensityAtLeast { value: f64 },
    /// The arithmetic intensity is at most `value`.
    #[serde(rename = "AILessThanEqual")]
    IntensityAtMost { value: f64 },

    /// The stride of dimension `index` of A is `value`.
    StrideAEqual { index: u8, value: u64 },
    /// The stride of dimension `index` of B is `value`.
    StrideBEqual { index: u8, value: u64 },
    /// The stride of dimension `index` of C is `value`.
    StrideCEqual { index: u8, value: u64 },
    /// The stride of dimension `index` of D is `value`.
    StrideDEqual { index: u8, value: u64 },
    /// C and D have the same leading dimension.
    #[serde(rename = "LDCEqualsLDD")]
    LdcEqualsLdd,
    /// C and D have the same strides.
    #[serde(rename = "CDStridesEqual")]
    CdStridesEqual,
    /// C and D are the same memory.
    CEqualsD,
    /// Byte offsets within a tile of A and of B fit 32 bits.
    BufferLoadOffsetLimitCheck { value: LoadLimit },
    /// Byte offsets within `value` columns of D fit 32 bits.
    BufferStoreOffsetLimitCheck { value: u64 },

    /// Alpha is of this class.
    AlphaValue { value: ScalarClass },
    /// Beta is of this class.
    BetaValue { value: ScalarClass },
    /// Beta is 0.
    BetaZero,
    /// Beta is 1.
    BetaOne,

    /// The caller accepts kernels in this language.
    KernelLanguageCompatible { value: KernelLanguage },
    /// The caller accepts kernels that multiply on this unit.
    ArithmeticUnitCompatible { value: ArithmeticUnit },
    /// The caller forbids atomics, or allows them.
    DeterministicMode { value: bool },
    /// There are enough tiles for a persistent kernel.
    PersistentKernelCheck,
    /// The caller wants the most work from each compute unit, not from the device.
    #[serde(rename = "CUEfficiency")]
    CuEfficiency,
    /// The caller asks for the experimental grids.
    ExperimentalGrid,
    /// The caller asks for the experimental decision trees.
    ExperimentalDTree,
    /// The caller asks for hipBLASLt's experimental Stream-K logic.
    ExperimentalStreamK,
    /// Always holds. It marks the row of an `Equality` table.
    EqualityMatching,
    /// The workspace offered is enough for the solution.
    WorkspaceCheck,
    /// The caller allows no more than `value` bytes of workspace. This is our own.
    WorkspaceAtMost { value: u64 },
}

impl Predicate {
    /// The conjunction, written as upstream writes it: without `And` around fewer than two.
    pub fn all(terms: impl IntoIterator<Item = Predicate>) -> Self {
        let mut terms: Vec<_> = terms.into_iter().collect();
        match terms.len() {
            0 | 1 => terms.pop().unwrap_or(Predicate::True),
            _ => Predicate::And { value: terms },
        }
    }

    /// The predicate of a `Hardware` row.
    pub fn hardware(processor: &str, compute_units: Option<u32>, apu: Option<bool>) -> Self {
        let terms = [
            Some(Predicate::Processor {
                value: processor.to_owned(),
            }),
            compute_units.map(|value| Predicate::CuCount { value }),
            apu.map(|apu| Predicate::IsApu { value: apu.into() }),
        ];
        Predicate::AmdGpu {
            value: Box::new(Predicate::all(terms.into_iter().flatten())),
        }
    }

    /// The conditions that must all hold, with every `And` and `AMDGPU` unwrapped.
    pub fn terms(&self) -> Vec<&Predicate> {
        let mut terms = Vec::new();
        self.add_terms(&mut terms);
        terms
    }

    fn add_terms<'p>(&'p self, terms: &mut Vec<&'p Predicate>) {
        match self {
            Predicate::True => {}
            Predicate::And { value } => {
                terms.reserve(value.len());
                value.iter().for_each(|term| term.add_terms(terms));
            }
            Predicate::AmdGpu { value } => value.add_terms(terms),
            term => terms.push(term),
        }
    }
}

/// What a call can use, as far as hipBLASLt's index asks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum CallFeature {
    /// An activation, or its derivative.
    Activation,
    /// A bias, or a bias gradient.
    Bias,
    /// A scale of A or of B.
    InputScales,
    /// The derivative of an activation, or a bias gradient.
    Gradient,
    /// E.
    Auxiliary,
    /// amax.
    Amax,
    /// Grouped GEMM.
    Group,
}

/// Sizes from `min` up to, but without, `max`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct SizeRange {
    /// The first size that is too large.
    pub max: u64,
    /// The smallest size.
    pub min: u64,
}

impl Default for SizeRange {
    fn default() -> Self {
        SizeRange {
            max: i64::MAX as u64,
            min: 0,
        }
    }
}

/// For A and B: `(leading dimension * columns + shift) * element size` must fit 32 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LoadLimit {
    /// Elements by which the kernel may move its pointer to B back.
    #[serde(rename = "ShiftPtrElemB")]
    pub shift_b: u64,
    /// Elements by which the kernel may move its pointer to A back.
    #[serde(rename = "ShiftPtrElemA")]
    pub shift_a: u64,
    /// Stored columns in a tile of B: its extent along k or along n.
    #[serde(rename = "DUorMT1")]
    pub columns_b: u64,
    /// Stored columns in a tile of A: its extent along k or along m.
    #[serde(rename = "DUorMT0")]
    pub columns_a: u64,
}

/// The value of alpha or beta that a kernel may assume.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ScalarClass {
    /// Any value.
    Any,
    /// Exactly 1.
    #[serde(rename = "1")]
    One,
    /// Exactly -1.
    #[serde(rename = "-1")]
    MinusOne,
}

/// The language that a kernel is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum KernelLanguage {
    /// Either.
    Any,
    /// Assembly.
    Assembly,
    /// HIP.
    Source,
}

/// Where a kernel multiplies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ArithmeticUnit {
    /// On either unit.
    Any,
    /// On the vector ALU.
    #[serde(rename = "VALU")]
    Vector,
    /// With matrix instructions.
    #[serde(rename = "MFMA")]
    Matrix,
}
