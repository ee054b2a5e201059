//! hipBLASLt's predicates, and their translation to ours and back.

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::helper::axis_bits;
use super::{LtActivations, names};
use crate::index::{CallFeature, Predicate, TypeName};
use crate::{
    DataType, ElementTypes, EpilogueType, InputRounding, InputStorage, Operand, ProblemType,
    ScaleShape,
};

/// The position of D among the tensors, which is the source of every bias that is added.
const SOURCE_D: u8 = Operand::D as u8;

/// A condition as hipBLASLt's index has it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type")]
#[rustfmt::skip]
pub(super) enum LtPredicate {
    And { value: Vec<LtPredicate> },
    /// The types of A, B, C and D, and those in which A and B are multiplied.
    TypesEqual { value: [String; 5] },
    Activation { value: String },
    ActivationEnumWhiteList { value: Vec<String> },
    ActivationComputeType { value: String },
    ActivationNoGuard { value: bool },
    UseGradient { value: bool },
    UseBias { value: u8 },
    BiasDataTypeWhiteList { value: Vec<String> },
    BiasSrcWhiteList { value: Vec<u8> },
    UseE { value: bool },
    DataTypeE { value: String },
    AmaxDCheck { value: bool },
    GroupedGemm { value: bool },
    UseScaleAB { value: String },
    UseScaleCD { value: bool },
    UseScaleAlphaVec { value: u8 },
    Sparse { value: u8 },
    SupportDeviceUserArguments { value: bool },
    SwizzleTensorA { value: bool },
    SwizzleTensorB { value: bool },
    /// The least k of a split, and the number of splits.
    GlobalSplitUCheckMinK { value: [i64; 2] },
    /// There are at most 2^24 work-groups of this tile and number of splits.
    WorkgroupNumberCheck { index: u8, value: [i64; 3] },
    #[serde(rename = "BufferLoadOffsetLimitCheck_Beta")]
    AddendOffsetLimitCheck { value: u64 },
    #[serde(skip_serializing)]
    WorkgroupMappingXCCCheck,
    #[serde(skip_serializing)]
    SynchronizerSizeCheck,
    #[serde(skip_serializing)]
    FreeSizeMatching,
    #[serde(skip_serializing)]
    PredictionMatching,
    /// One that rocBLAS has in the same form.
    #[serde(untagged)]
    Common(Predicate),
    #[serde(untagged, skip_serializing)]
    Unknown(IgnoredAny),
}

/// Returns the name of a kernel's set of activations.
pub(super) fn activation_set(epilogue: &EpilogueType) -> &'static str {
    match LtActivations::of(epilogue) {
        _ if epilogue.activations.is_empty() => "None",
        LtActivations::Offered => "Hipblaslt_all",
        _ => "All",
    }
}

pub(super) fn scale_shape(epilogue: &EpilogueType) -> &'static str {
    match epilogue.input_scales {
        None => "",
        Some(ScaleShape::Scalar) => "Scalar",
        Some(ScaleShape::Vector) => "Vector",
    }
}

/// Returns `UseBias`, which a bias gradient sets too.
pub(super) fn bias_axes(epilogue: &EpilogueType) -> u8 {
    axis_bits(&epilogue.bias_axes).max(epilogue.bias_gradient.is_some().into())
}

pub(super) fn bias_sources(epilogue: &EpilogueType) -> Vec<u8> {
    vec![
        epilogue
            .bias_gradient
            .map_or(SOURCE_D, |source| source as u8),
    ]
}

/// Returns `Sparse`: 1 for A, 2 for B, and 0 for neither.
pub(super) fn sparse_code(problem: &ProblemType) -> u8 {
    problem.sparse_input().map_or(0, |input| input as u8 + 1)
}

/// The inverse of [`sparse_code`].
pub(super) fn sparse_storage(code: u8) -> Option<[InputStorage; 2]> {
    match code {
        0 => Some(Default::default()),
        1 | 2 => Some(InputStorage::sparse(Operand::ALL[usize::from(code - 1)])),
        _ => None,
    }
}

pub(super) fn type_names(types: &[DataType]) -> Vec<String> {
    types.iter().map(|&x| names::type_name(x).into()).collect()
}

impl LtPredicate {
    /// Returns the conditions that must all hold.
    pub fn terms(&self) -> &[LtPredicate] {
        match self {
            Self::And { value } => value,
            other => std::slice::from_ref(other),
        }
    }

    /// Translates a predicate of ours. The terms on a problem's type come only all together.
    pub fn of(predicate: &Predicate) -> Self {
        use Predicate::*;
        if let AmdGpu { .. } = predicate {
            // A root is for one processor, so it can do without a name that the host cannot parse.
            let mut terms = predicate.terms();
            terms.retain(|term| match term {
                Processor { value } => names::has_processor(value),
                other => !matches!(other, IsApu { .. }),
            });
            let value = Box::new(Predicate::all(terms.into_iter().cloned()));
            return Self::Common(AmdGpu { value });
        }
        let terms = predicate.terms();
        let mut own = problem_type(&terms).map_or(Vec::new(), |x| Self::of_type(&x));
        let is_common = |term: &&Predicate| match term {
            // Rows that were tuned with some of the epilogue count for all calls of their size.
            Not { value } => !value.terms().iter().any(|x| matches!(x, Epilogue { .. })),
            TypesEqual { .. } | ComputeType { .. } | InputsRoundedTo { .. } | Epilogue { .. } => {
                false
            }
            GroupedGemm { .. } | StochasticRounding { .. } | GlobalSplitUCheckMinK { .. } => false,
            other => !matches!(other, ArithmeticUnitCompatible { .. } | InputStorage { .. }),
        };
        own.extend(
            terms
                .into_iter()
                .filter(is_common)
                .cloned()
                .map(Self::Common),
        );
        match own.len() {
            0 | 1 => own.pop().unwrap_or(Self::Common(True)),
            _ => Self::And { value: own },
        }
    }

    fn of_type(problem: &ProblemType) -> Vec<Self> {
        let (types, epilogue) = (problem.types, &problem.epilogue);
        let [a, b, d] = [types.a, types.b, types.output].map(names::type_name);
        let name = |data_type| names::type_name(data_type).to_owned();
        #[rustfmt::skip]
        let terms = vec![
            Self::TypesEqual { value: [a, b, d, d, names::pair(problem.math_types()).0].map(Into::into) },
            Self::Activation { value: activation_set(epilogue).into() },
            Self::ActivationComputeType { value: name(types.compute) },
            Self::ActivationNoGuard { value: false },
            Self::UseGradient { value: epilogue.gradient || epilogue.bias_gradient.is_some() },
            Self::UseBias { value: bias_axes(epilogue) },
            Self::UseE { value: epilogue.auxiliary.is_some() },
            Self::DataTypeE { value: name(epilogue.auxiliary.unwrap_or(types.output)) },
            Self::AmaxDCheck { value: epilogue.largest_magnitude },
            Self::GroupedGemm { value: problem.grouped },
            Self::UseScaleAB { value: scale_shape(epilogue).into() },
            Self::UseScaleCD { value: epilogue.output_scales },
            Self::UseScaleAlphaVec { value: axis_bits(&epilogue.alpha_axes) },
            Self::Sparse { value: sparse_code(problem) },
            Self::SwizzleTensorA { value: problem.storage[0].swizzled },
            Self::SwizzleTensorB { value: problem.storage[1].swizzled },
        ];
        terms
    }

    /// Translates it to a predicate of ours. One that we do not know never holds.
    pub fn translated(&self) -> Predicate {
        let uses = |feature, value| Predicate::Uses { feature, value };
        let needs = |has: bool, feature| Predicate::all((!has).then(|| uses(feature, false)));
        match self {
            Self::And { value } => {
                let terms = value.iter().map(Self::translated);
                Predicate::all(terms.filter(|term| *term != Predicate::True))
            }
            Self::Common(predicate) => predicate.clone(),
            Self::TypesEqual { value } => types_equal(value).unwrap_or(Predicate::False),
            Self::Activation { value } => needs(value != "None", CallFeature::Activation),
            Self::UseBias { value } => needs(*value != 0, CallFeature::Bias),
            Self::UseScaleAB { value } => needs(!value.is_empty(), CallFeature::InputScales),
            Self::UseGradient { value } => uses(CallFeature::Gradient, *value),
            Self::UseE { value } => uses(CallFeature::Auxiliary, *value),
            Self::AmaxDCheck { value } => uses(CallFeature::Amax, *value),
            Self::GroupedGemm { value } => uses(CallFeature::Group, *value),
            &Self::GlobalSplitUCheckMinK {
                value: [least @ (1..), splits @ (2..)],
            } => Predicate::GlobalSplitUCheckMinK {
                value: least.saturating_mul(splits) as u64,
            },
            &Self::Sparse { value: code @ 1.. } => sparse_storage(code)
                .map_or(Predicate::False, |value| Predicate::InputStorage { value }),
            Self::SwizzleTensorA { value: true }
            | Self::SwizzleTensorB { value: true }
            | Self::ActivationNoGuard { value: true }
            | Self::Unknown(_) => Predicate::False,
            // A solution's type says these, or our runtime keeps to them for every solution.
            _ => Predicate::True,
        }
    }
}

/// Returns the problem type that terms describe, apart from its operation, if they have its types.
fn problem_type(terms: &[&Predicate]) -> Option<ProblemType> {
    let [a, b, _, output] = terms.iter().find_map(|term| match term {
        Predicate::TypesEqual { value } => Some(value.map(DataType::from)),
        _ => None,
    })?;
    let mut problem = ProblemType::gemm(ElementTypes::mixed(a, b, output, output), false, false);
    for term in terms {
        match **term {
            Predicate::ComputeType { value } => problem.types.compute = value,
            Predicate::InputsRoundedTo { value: Some(types) } => {
                problem.input_rounding = InputRounding::To(types)
            }
            Predicate::InputStorage { value } => problem.storage = value,
            Predicate::GroupedGemm { value } => problem.grouped = value,
            Predicate::Epilogue { ref value } => problem.epilogue = (**value).clone(),
            _ => {}
        }
    }
    Some(problem)
}

/// Returns the types to which A and B are rounded, unless they are multiplied in those anyway.
pub(super) fn rounded_to(inputs: [DataType; 2], math: [DataType; 2]) -> Option<[DataType; 2]> {
    let types = ElementTypes::mixed(inputs[0], inputs[1], DataType::F32, DataType::F32);
    (ProblemType::gemm(types, false, false).math_types() != math).then_some(math)
}

fn types_equal([a, b, c, d, math]: &[String; 5]) -> Option<Predicate> {
    let [a, b, c, d] = [a, b, c, d].map(|name| names::data_type(name));
    let types = [a?, b?, c?, d?];
    Some(Predicate::all([
        Predicate::TypesEqual {
            value: types.map(TypeName::from),
        },
        Predicate::InputsRoundedTo {
            value: rounded_to([types[0], types[1]], names::pair_types(math)?),
        },
    ]))
}
