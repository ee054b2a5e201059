//! Reads a problem type.

use tensile_core::{Batching, DataType, InputRounding, InputStorage, ProblemType};

use super::fields::{MapValues, within};
use super::keys::ProblemKey as Key;
use super::{epilogue, indices, types, weights};
use crate::yaml::{Node, Result};

pub(super) fn read(fields: &MapValues<Key>) -> Result<ProblemType> {
    let high_precision = fields.flag(Key::HighPrecisionAccumulate, false)?;
    let (types, math_types) = types::read(fields, high_precision)?;
    let mut problem = indices::read(fields, weights::types(fields, types)?)?;
    let conjugate = |key| Ok(fields.read(key, conjugation)? == Some(true));
    problem.conjugate = [
        conjugate(Key::ComplexConjugateA)?,
        conjugate(Key::ComplexConjugateB)?,
    ];
    if !fields.flag(Key::StridedBatched, true)? {
        problem.batching = Batching::Pointers;
    }
    problem.use_beta = fields.flag(Key::UseBeta, true)?;
    problem.initial_strides_ab = fields.flag(Key::UseInitialStridesAB, false)?;
    problem.initial_strides_cd = fields.flag(Key::UseInitialStridesCD, false)?;
    problem.input_rounding = input_rounding(fields, &problem, math_types)?;
    problem.stochastic_rounding = fields.flag(Key::StochasticRounding, false)?;
    if !fields.flag(Key::Fp32toFp8SWClip, true)? {
        return Err(fields.error(Key::Fp32toFp8SWClip, "must be true: our kernels saturate"));
    }
    if !fields.is_lite() {
        // rocBLAS selects by this flag. In TensileLite it follows from the types.
        problem.high_precision_accumulate = high_precision;
    } else if problem.as_gemm().is_some() {
        problem.epilogue = epilogue::read(fields, &problem)?;
        problem.grouped = fields.flag(Key::GroupedGemm, false)?;
        problem.storage = [storage(fields, 0, types.a)?, storage(fields, 1, types.b)?];
    } else {
        let message = "must be a plain GEMM in TensileLite's dialect; use Tensile's keys alone";
        return Err(fields.error(Key::OperationType, message));
    }
    Ok(problem)
}

fn storage(fields: &MapValues<Key>, input: usize, element: DataType) -> Result<InputStorage> {
    let [block, scale_type, swizzled] = [
        [Key::MXBlockA, Key::DataTypeMXSA, Key::SwizzleTensorA],
        [Key::MXBlockB, Key::DataTypeMXSB, Key::SwizzleTensorB],
    ][input];
    let mut storage = InputStorage::default();
    storage.swizzled = fields.flag(swizzled, false)?;
    if storage.swizzled && element.packed_bits() == Some(6) {
        let message = "is not supported for floats of 6 bits, which upstream orders in another way";
        return Err(fields.error(swizzled, message));
    }
    storage.block_scales = fields.is_on(block);
    storage.sparse = fields.read(Key::Sparse, sparse_input)? == Some(Some(input));
    if storage.block_scales {
        if fields.read(block, Node::integer)? != Some(InputStorage::BLOCK) {
            return Err(fields.error(block, "must be 0 or 32, which is what gfx950 has"));
        }
        let is_exponent =
            |node: Node| Ok(node.integer() == Ok(22) || node.choice(&[("E8", ())]).is_ok());
        if fields.read(scale_type, is_exponent)? == Some(false) {
            return Err(fields.error(scale_type, "must be E8 (22), which is what gfx950 has"));
        }
    }
    Ok(storage)
}

/// Reads `Sparse`, whose older form is a flag for A.
fn sparse_input(node: Node) -> Result<Option<usize>> {
    let code = node.flag().map(u32::from).or_else(|_| within(node, 0, 2))?;
    Ok((code as usize).checked_sub(1))
}

/// Reads a conjugation flag. Three files of `hip_full` have a stray comma after it. Upstream reads
/// that as a non-empty string and so as true, which agrees with the files' names.
fn conjugation(node: Node) -> Result<bool> {
    match node.scalar() {
        Some("True," | "true," | "False,") => Ok(true),
        _ => node.flag(),
    }
}

fn input_rounding(
    fields: &MapValues<Key>,
    problem: &ProblemType,
    math_types: [DataType; 2],
) -> Result<InputRounding> {
    let is_alternative = fields.flag(Key::Fp16AltImpl, false)?;
    if is_alternative && fields.is_lite() {
        let message = "is not supported in TensileLite's dialect; give `DataType: bf16`, and f16 \
                       as `DataTypeA` and `DataTypeB`";
        return Err(fields.error(Key::Fp16AltImpl, message));
    }
    Ok(if problem.math_types() != math_types {
        InputRounding::To(math_types)
    } else if types::asks_for_xf32(fields)? && math_types[0] == DataType::F32 {
        InputRounding::Xf32
    } else if !is_alternative {
        InputRounding::Exact
    } else if fields.flag(Key::Fp16AltImplRound, false)? {
        InputRounding::Bf16Rounded
    } else {
        InputRounding::Bf16Truncated
    })
}
