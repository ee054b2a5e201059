//! Derives the predicates under which a solution may be used, in upstream's order.

use tensile_core::index::{
    ArithmeticUnit, KernelLanguage, LoadLimit, Predicate, ScalarClass, SizeMapping, SolutionType,
};
use tensile_core::{
    Abi, Accumulation, Batching, DataType, InputStorage, KernelParameters, Language, Operand,
    ProblemType,
};

use super::Dialect;
use super::fields::{MapValues, within};
use super::keys::SolutionKey as Key;
use crate::yaml::{Node, Result};

type DimensionTerm = fn(u8, u64) -> Predicate;

pub(super) fn read(
    fields: &MapValues<Key>,
    kernel: &KernelParameters,
    mapping: &SizeMapping,
) -> Result<Predicate> {
    let mut terms = Vec::with_capacity(24);
    size_multiples(kernel, &mut terms);
    dimension_asserts(fields, &kernel.problem, &mut terms)?;
    other_asserts(fields, &mut terms)?;
    type_conditions(kernel, &mut terms);
    if !kernel.is_packed() {
        terms.extend(load_limit(kernel));
        store_limit(fields, kernel, &mut terms)?;
    }
    terms.extend(min_k(fields, mapping)?);
    Ok(Predicate::all(terms))
}

/// Returns only the conditions that the kernel of a matrix product itself needs.
pub(super) fn of_kernel(kernel: &KernelParameters) -> Predicate {
    let mut terms = Vec::new();
    size_multiples(kernel, &mut terms);
    type_conditions(kernel, &mut terms);
    terms.extend(load_limit(kernel));
    Predicate::all(terms)
}

fn type_conditions(kernel: &KernelParameters, terms: &mut Vec<Predicate>) {
    let problem = &kernel.problem;
    let value = problem.operation();
    terms.push(Predicate::OperationIdentifierEqual { value });
    terms.extend((!problem.use_beta).then_some(Predicate::BetaZero));
    let value = problem.batching == Batching::Strided;
    terms.push(Predicate::StridedBatched { value });
    terms.extend(type_predicates(problem, kernel.abi));
    kernel_requirements(kernel, terms);
}

fn min_k(fields: &MapValues<Key>, mapping: &SizeMapping) -> Result<Option<Predicate>> {
    // Older files have a flag here. Upstream requires a minimum k even if it is `false`, since it
    // tests only for `null`, and rocBLAS's choices depend on that.
    let stored = fields.node(Key::GlobalAccumulation);
    let has_flag = stored.is_some_and(|node| node.flag().is_ok());
    let default = match fields.context.dialect {
        Dialect::Tensile if has_flag || mapping.global_accumulation != Accumulation::Direct => 256,
        Dialect::Lite if mapping.global_split_u > 1 => 32,
        _ => return Ok(None),
    };
    let least: u64 = fields.number(Key::MinKForGSU, [0, 1 << 24], default)?;
    let value = least * u64::from(mapping.global_split_u);
    Ok(Some(Predicate::GlobalSplitUCheckMinK { value }))
}

/// Returns the conditions on a problem's types. The other ABIs add some that rocBLAS does not know.
pub fn type_predicates(problem: &ProblemType, abi: Abi) -> Vec<Predicate> {
    let stored = SolutionType::from(problem);
    let value = [stored.a_type, stored.b_type, stored.c_type, stored.d_type];
    let mut terms = vec![
        Predicate::TypesEqual { value },
        Predicate::HighPrecisionAccumulate {
            value: stored.high_precision_accumulate,
        },
        Predicate::F32XdlMathOp {
            value: stored.f32_xdl_math_op,
        },
        Predicate::StochasticRounding {
            value: stored.stochastic_rounding,
        },
    ];
    if abi != Abi::Rocblas {
        terms.extend([
            Predicate::ComputeType {
                value: problem.types.compute,
            },
            Predicate::InputsRoundedTo {
                value: stored.inputs_rounded_to,
            },
            Predicate::GroupedGemm {
                value: stored.grouped_gemm,
            },
            Predicate::Epilogue {
                value: stored.epilogue.into(),
            },
        ]);
        let value = problem.storage;
        terms.extend(
            (!InputStorage::are_plain(&value)).then_some(Predicate::InputStorage { value }),
        );
    }
    terms
}

fn size_multiples(kernel: &KernelParameters, terms: &mut Vec<Predicate>) {
    let above_one = |multiple: u32| (multiple > 1).then_some(multiple.into());
    let [m, n, k] = kernel.size_multiples.map(above_one);
    terms.extend(k.map(|value| Predicate::BoundSizeMultiple { index: -1, value }));
    terms.extend(m.map(|value| Predicate::Free0SizeMultiple { index: 0, value }));
    terms.extend(n.map(|value| Predicate::Free1SizeMultiple { index: 0, value }));
}

/// Reads a map from dimension to number, and skips the entries of -1.
fn by_dimension(fields: &MapValues<Key>, key: Key, dimensions: u8) -> Result<Vec<(u8, u64)>> {
    let mut entries = Vec::new();
    fields.read(key, |map| {
        map.each_entry(&mut |_, dimension, value| {
            if value.integer() != Ok(-1) {
                let least = matches!(key, Key::AssertSizeMultiple).into();
                let dimension = within(dimension, 0, i64::from(dimensions) - 1)?;
                entries.push((dimension, within(value, least, i64::MAX)?));
            }
            Ok(())
        })
    })?;
    Ok(entries)
}

fn dimension_asserts(
    fields: &MapValues<Key>,
    problem: &ProblemType,
    terms: &mut Vec<Predicate>,
) -> Result<()> {
    use tensile_core::Operand::{A, B, C, D};
    use {Key::*, Predicate::*};

    #[rustfmt::skip]
    let asserts: [(Key, _, DimensionTerm); 8] = [
        (AssertStrideAEqual, Some(A), |index, value| StrideAEqual { index, value }),
        (AssertStrideBEqual, Some(B), |index, value| StrideBEqual { index, value }),
        (AssertStrideCEqual, Some(C), |index, value| StrideCEqual { index, value }),
        (AssertStrideDEqual, Some(D), |index, value| StrideDEqual { index, value }),
        (AssertSizeEqual, None, |index, value| SizeEqual { index, value }),
        (AssertSizeGreaterThan, None, |index, value| SizeGreaterThan { index, value }),
        (AssertSizeMultiple, None, |index, value| SizeMultiple { index, value }),
        (AssertSizeLessThan, None, |index, value| SizeLessThan { index, value }),
    ];
    for (key, tensor, term) in asserts {
        let dimensions = tensor.map_or(problem.index_count(), |tensor| problem.rank(tensor));
        let mut entries = by_dimension(fields, key, dimensions)?;
        let assumes_unit_stride = match tensor {
            Some(A | B) => !problem.initial_strides_ab,
            Some(C | D) => !problem.initial_strides_cd,
            None => false,
        };
        if assumes_unit_stride {
            match entries.iter_mut().find(|(dimension, _)| *dimension == 0) {
                Some((_, stride)) => *stride = 1,
                None => entries.push((0, 1)),
            }
        }
        if !entries.is_empty() {
            let each = entries.into_iter().map(|(index, value)| term(index, value));
            terms.push(Predicate::all(each));
        }
    }
    Ok(())
}

fn other_asserts(fields: &MapValues<Key>, terms: &mut Vec<Predicate>) -> Result<()> {
    let intensity = |key| Ok(fields.read(key, Node::float)?.filter(|&value| value > 0.0));
    let at_least = intensity(Key::AssertAIGreaterThanEqual)?;
    terms.extend(at_least.map(|value| Predicate::IntensityAtLeast { value }));
    let at_most = intensity(Key::AssertAILessThanEqual)?;
    terms.extend(at_most.map(|value| Predicate::IntensityAtMost { value }));
    let class = |key| {
        Ok(match fields.number(key, [-1, 1], 0)? {
            1 => Some(ScalarClass::One),
            -1 => Some(ScalarClass::MinusOne),
            _ => None,
        })
    };
    terms.extend(class(Key::AssertAlphaValue)?.map(|value| Predicate::AlphaValue { value }));
    terms.extend(class(Key::AssertBetaValue)?.map(|value| Predicate::BetaValue { value }));
    for (key, term) in [
        (Key::AssertCEqualsD, Predicate::CEqualsD),
        (Key::Fp16AltImpl, Predicate::Fp16AltImpl),
        (Key::Fp16AltImplRound, Predicate::Fp16AltImplRound),
    ] {
        terms.extend(fields.flag(key, false)?.then_some(term));
    }
    Ok(())
}

fn kernel_requirements(kernel: &KernelParameters, terms: &mut Vec<Predicate>) {
    terms.extend(zero_batch_strides(kernel));
    // NVIDIA's default kernels load by elements wherever an edge would cut a vector.
    let takes_any_size = kernel.adaptive && kernel.language == Language::Source;
    if kernel.problem.types.a != DataType::I8x4 && !kernel.is_packed() && !takes_any_size {
        let along_tile = kernel.problem.tile_is_fastest();
        let least = |input: usize| match along_tile[input] {
            true => kernel.inputs[input].load_width.into(),
            false => 1,
        };
        terms.push(Predicate::LeadingFree0SizesGreaterOrEqual { value: least(0) });
        terms.push(Predicate::LeadingFree1SizesGreaterOrEqual { value: least(1) });
    }
    let value = match kernel.language {
        Language::Assembly => KernelLanguage::Assembly,
        Language::Source => KernelLanguage::Source,
    };
    terms.push(Predicate::KernelLanguageCompatible { value });
    if kernel.distribution.fixed_splits() > 1
        && kernel.distribution.accumulation() != Accumulation::MultipleBuffer
    {
        terms.push(Predicate::DeterministicMode { value: false });
    }
    if kernel.persistent {
        terms.push(Predicate::PersistentKernelCheck);
    }
    let value = match kernel.matrix {
        Some(_) => ArithmeticUnit::Matrix,
        None => ArithmeticUnit::Vector,
    };
    terms.push(Predicate::ArithmeticUnitCompatible { value });
}

/// A tile that spans the batch along one input reads the other input for one batch entry only.
fn zero_batch_strides(kernel: &KernelParameters) -> Vec<Predicate> {
    use Predicate::{StrideAEqual, StrideBEqual};
    let (other, term): (_, DimensionTerm) = match kernel.packed_batch {
        None => return Vec::new(),
        Some(Operand::A) => (Operand::B, |index, value| StrideBEqual { index, value }),
        Some(_) => (Operand::A, |index, value| StrideAEqual { index, value }),
    };
    let [_, _, batch, _] = kernel.problem.index_groups();
    let term = |&index| Some(term(kernel.problem.dimension(other, index)?, 0));
    batch.iter().filter_map(term).collect()
}

fn load_limit(kernel: &KernelParameters) -> Option<Predicate> {
    let along_tile = kernel.problem.tile_is_fastest();
    let [(shift_a, columns_a), (shift_b, columns_b)] = [0, 1].map(|input| {
        let width = kernel.inputs[input].load_width;
        let may_shift = along_tile[input] && kernel.size_multiples[input] < width;
        let columns = match along_tile[input] {
            true => kernel.depth_u,
            false => kernel.macro_tile[input],
        };
        (if may_shift { width.into() } else { 0 }, columns.into())
    });
    let value = LoadLimit {
        shift_a,
        shift_b,
        columns_a,
        columns_b,
    };
    kernel
        .narrow_offsets
        .then_some(Predicate::BufferLoadOffsetLimitCheck { value })
}

fn store_limit(
    fields: &MapValues<Key>,
    kernel: &KernelParameters,
    terms: &mut Vec<Predicate>,
) -> Result<()> {
    if fields.flag(Key::BufferStore, true)? {
        let indices = kernel.problem.index_count();
        let bounds = by_dimension(fields, Key::AssertSizeLessThan, indices)?;
        let widest = bounds.iter().filter(|(index, _)| *index == 1);
        let widest = widest.map(|(_, bound)| bound.saturating_sub(1));
        let value = widest.fold(kernel.macro_tile[1].into(), u64::min);
        terms.push(Predicate::BufferStoreOffsetLimitCheck { value });
    }
    Ok(())
}
