//! Evaluates the index's predicates for a problem on a device.

use tensile_core::index::{CallFeature, Predicate, ScalarClass, TypeName};

use crate::problem::{Query, Role, ScalarCase, Shape};
use crate::{Batching, DataType, InputRounding, Metric, Operand, Processor, Target};

impl Query<'_> {
    /// A predicate on an index or dimension that the problem does not have is false.
    #[rustfmt::skip]
    pub(super) fn satisfies(self, predicate: &Predicate) -> bool {
        use Operand::{A, B, C, D};
        use Predicate::*;
        let Query { hardware, shape } = self;
        let kind = &shape.kind;
        let size = |index: u8| shape.sizes[..kind.operation.index_count()].get(usize::from(index)).copied();
        let multiple = |size: Option<u64>, of: u64| size.is_some_and(|size| size.is_multiple_of(of));
        match *predicate {
            // The caller cannot restrict the language or the unit, rocBLAS never finds a persistent
            // kernel ineligible, and the workspace is checked for every solution.
            True | EqualityMatching | KernelLanguageCompatible { .. } | ArithmeticUnitCompatible { .. }
            | PersistentKernelCheck | WorkspaceCheck => true,
            False => false,
            ComputeType { value } => kind.types.compute == value,
            InputsRoundedTo { value: Some(types) } => kind.input_rounding == InputRounding::To(types),
            InputsRoundedTo { value: None } => !matches!(kind.input_rounding, InputRounding::To(_)),
            InputStorage { value } => kind.storage == value,
            Epilogue { ref value } => shape.epilogue.missing_from(value).next().is_none(),
            GroupedGemm { value } => value || shape.group_offsets.is_none(),
            Uses { feature, value } => uses(shape, feature) == value,
            And { ref value } => value.iter().all(|term| self.satisfies(term)),
            Or { ref value } => value.iter().any(|term| self.satisfies(term)),
            Not { ref value } => !self.satisfies(value),

            AmdGpu { ref value } => self.satisfies(value),
            Processor { ref value } | TargetProcessor { ref value } => runs(value, hardware.target),
            CuCount { value } => hardware.compute_units == value,
            IsApu { value } => u8::from(hardware.apu) == value,

            OperationIdentifierEqual { ref value } => kind.to_problem_type().operation() == *value,
            TypesEqual { value } => Operand::ALL.iter().zip(value).all(|(&x, name)| kind.types.of(x) == name.into()),
            HighPrecisionAccumulate { value } => kind.high_precision_accumulate == value,
            F32XdlMathOp { value } => (kind.input_rounding == InputRounding::Xf32) == (value == TypeName::XFloat32),
            StochasticRounding { value } => kind.stochastic_rounding == value,
            Fp16AltImpl => matches!(kind.input_rounding, InputRounding::Bf16Truncated | InputRounding::Bf16Rounded),
            Fp16AltImplRound => kind.input_rounding == InputRounding::Bf16Rounded,
            StridedBatched { value } => (kind.batching == Batching::Strided) == value,

            Free0SizeMultiple { index, value } => multiple(shape.size(shape.tile_roles()[0], index), value),
            Free1SizeMultiple { index, value } => multiple(shape.size(shape.tile_roles()[1], index), value),
            BatchSizeMultiple { index, value } => multiple(shape.size(Role::Batch, index), value),
            BoundSizeMultiple { index, value } => multiple(summation(shape, index), value),
            BatchSizeEqual { index, value } => shape.size(Role::Batch, index) == Some(value),
            MaxProblemSizeGreaterThan { value } => [Role::FreeA, Role::FreeB, Role::Sum].into_iter()
                .flat_map(|role| kind.operation.with(role))
                .any(|index| shape.sizes[index] > value),
            LeadingFree0SizesGreaterOrEqual { value } => shape.size(Role::FreeA, 0) >= Some(value),
            LeadingFree1SizesGreaterOrEqual { value } => shape.size(Role::FreeB, 0) >= Some(value),
            GlobalSplitUCheckMinK { value } => shape.volume(Role::Sum) >= value,
            SizeEqual { index, value } => size(index) == Some(value),
            SizeGreaterThan { index, value } => size(index) > Some(value),
            SizeLessThan { index, value } => size(index).is_some_and(|size| size < value),
            SizeMultiple { index, value } => multiple(size(index), value),
            SizeInRange { index, value } => size(index).is_some_and(|size| (value.min..value.max).contains(&size)),
            IntensityAtLeast { value } => intensity(shape) >= value,
            IntensityAtMost { value } => intensity(shape) <= value,

            StrideAEqual { index, value } => shape.stride(A, index) == Some(value),
            StrideBEqual { index, value } => shape.stride(B, index) == Some(value),
            StrideCEqual { index, value } => shape.stride(C, index) == Some(value),
            StrideDEqual { index, value } => shape.stride(D, index) == Some(value),
            LdcEqualsLdd => shape.stride(C, 1) == shape.stride(D, 1),
            CdStridesEqual => shape.strides[C as usize] == shape.strides[D as usize],
            CEqualsD => shape.in_place,
            BufferLoadOffsetLimitCheck { value } =>
                offsets_fit(shape, A, value.columns_a, value.shift_a) && offsets_fit(shape, B, value.columns_b, value.shift_b),
            // Upstream looks at D alone, though the kernel addresses C's columns in the same way.
            BufferStoreOffsetLimitCheck { value } => offsets_fit(shape, D, value, 0) && epilogue_offsets_fit(shape, value)
                && (shape.beta == ScalarCase::Zero || offsets_fit(shape, C, value.min(shape.sizes[1]), 0)),

            AlphaValue { value } => is_of(shape.alpha, value),
            BetaValue { value } => is_of(shape.beta, value),
            BetaZero => shape.beta == ScalarCase::Zero,
            BetaOne => shape.beta == ScalarCase::One,

            DeterministicMode { value } => shape.atomics != value,
            WorkspaceAtMost { value } => shape.workspace_limit <= value,
            CuEfficiency => shape.metric == Metric::CuEfficiency,
            ExperimentalGrid => shape.metric == Metric::ExperimentalGrid,
            ExperimentalStreamK => shape.metric == Metric::ExperimentalStreamK,
            ExperimentalDTree => shape.metric == Metric::ExperimentalDecisionTree,
        }
    }
}

fn uses(shape: &Shape, feature: CallFeature) -> bool {
    let epilogue = &shape.epilogue;
    match feature {
        CallFeature::Activation => epilogue.activation != crate::Activation::None,
        CallFeature::Bias => epilogue.bias.is_some() || epilogue.bias_gradient.is_some(),
        CallFeature::InputScales => epilogue.scales[..2].iter().any(Option::is_some),
        CallFeature::Gradient => epilogue.gradient || epilogue.bias_gradient.is_some(),
        CallFeature::Auxiliary => epilogue.auxiliary.is_some(),
        CallFeature::Amax => epilogue.largest_magnitude,
        CallFeature::Group => shape.group_offsets.is_some(),
    }
}

/// Whether a row may hold for some card of this target.
pub(super) fn admits(predicate: &Predicate, target: Target) -> bool {
    predicate.terms().into_iter().all(|term| match term {
        Predicate::Processor { value } | Predicate::TargetProcessor { value } => {
            runs(value, target)
        }
        _ => true,
    })
}

fn runs(processor: &str, device: Target) -> bool {
    let covers = |other: Processor| Target::from(other).runs_on(device);
    let may_cover = processor.ends_with("generic") || device.processor.is_cuda();
    processor == device.processor.name() || may_cover && processor.parse().is_ok_and(covers)
}

/// Returns the size of a summation index. A negative `index` counts from the end.
fn summation(shape: &Shape, index: i8) -> Option<u64> {
    let count = shape.kind.operation.with(Role::Sum).count() as u8;
    let from_end = count.checked_add_signed(index);
    let nth = u8::try_from(index).ok().or(from_end)?;
    shape.size(Role::Sum, nth)
}

fn offsets_fit(shape: &Shape, operand: Operand, columns: u64, shift: u64) -> bool {
    let leading = shape.strides[operand as usize][1];
    let elements = leading.saturating_mul(columns).saturating_add(shift);
    elements.saturating_mul(shape.element_size(operand)) < 1 << 32
}

/// Kernels address E and the bias gradient's input in the same way as D.
fn epilogue_offsets_fit(shape: &Shape, columns: u64) -> bool {
    let fits = |leading: u64, element: DataType| {
        leading.saturating_mul(columns.saturating_mul(element.size().into())) < 1 << 32
    };
    (shape.epilogue.auxiliary).is_none_or(|element| fits(shape.auxiliary_strides()[0], element))
        && (!shape.reduces(Operand::D) || fits(shape.sizes[0], shape.kind.types.compute))
}

fn is_of(scalar: ScalarCase, class: ScalarClass) -> bool {
    match class {
        ScalarClass::Any => true,
        ScalarClass::One => scalar == ScalarCase::One,
        ScalarClass::MinusOne => scalar == ScalarCase::MinusOne,
    }
}

/// Returns the arithmetic intensity, in operations per byte.
fn intensity(shape: &Shape) -> f64 {
    let bytes = |operand| shape.elements(operand) as f64 * shape.element_size(operand) as f64;
    let reads_c = f64::from(u8::from(shape.beta != ScalarCase::Zero));
    let outputs = shape.elements(Operand::D) as f64;
    let operations = 2.0 * outputs * (shape.volume(Role::Sum) as f64 + reads_c);
    operations / (bytes(Operand::A) + bytes(Operand::B) + (1.0 + reads_c) * bytes(Operand::D))
}
