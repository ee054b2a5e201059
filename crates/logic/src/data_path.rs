//! Reads how a solution moves its data: widths, the layout of LDS, prefetching and cache policies.

use tensile_core::{DataType, Family, InputPath, KernelParameters, Language, Operand, Processor};

use super::fields::{COUNT_OR_ZERO, MapValues};
use super::keys::SolutionKey as Key;
use super::{Dialect, tiling};
use crate::yaml::{Node, Result};

const WIDTH: [i64; 2] = [1, 32];
/// The bytes of the widest load.
const MAX_LOAD_BYTES: u32 = 16;

/// Returns the elements in one register, or 1 if an element needs several.
fn per_register(data_type: DataType) -> u32 {
    (4 / data_type.size()).max(1)
}

/// Returns the largest power of two that divides all the counts.
fn common_width(counts: [u32; 3]) -> u32 {
    1 << (counts[0] | counts[1] | counts[2]).trailing_zeros()
}

fn vector_width(
    fields: &MapValues<Key>,
    kernel: &KernelParameters,
    thread_tile: [u32; 2],
) -> Result<u32> {
    let own = fields.auto_or_number(Key::VectorWidthA, WIDTH)?;
    let input = kernel.problem.math_types()[0];
    let (widest, [rows, columns]) = match (fields.context.dialect, kernel.matrix) {
        (Dialect::Tensile, Some(matrix)) => (per_register(input), [matrix.wave_tile[0]; 2]),
        (Dialect::Tensile, None) => (MAX_LOAD_BYTES / input.size(), thread_tile),
        (Dialect::Lite, Some(matrix)) => (MAX_LOAD_BYTES / input.size(), [matrix.wave_tile[0]; 2]),
        (Dialect::Lite, None) => (1, thread_tile),
    };
    let named = own.or(fields.auto_or_number(Key::VectorWidth, WIDTH)?);
    Ok(named.unwrap_or(common_width([widest, rows, columns])))
}

pub(super) fn read(
    fields: &MapValues<Key>,
    kernel: &mut KernelParameters,
    thread_tile: [u32; 2],
) -> Result<()> {
    use Key::*;
    const POLICY: [i64; 2] = [0, 7];
    kernel.vector_width = vector_width(fields, kernel, thread_tile)?;
    kernel.narrow_offsets = fields.flag(BufferLoad, true)?;
    let policy_of_all = fields
        .auto_or_number(NonTemporal, POLICY)?
        .map(|bits| bits as u8);
    let policy = |key| Ok(policy_of_all.unwrap_or(fields.number(key, POLICY, 0)?));
    let keys = [
        [UnrollMajorLDSA, DirectToVgprA, NonTemporalA],
        [UnrollMajorLDSB, DirectToVgprB, NonTemporalB],
    ];
    for (input, [unroll_major, direct, non_temporal]) in keys.into_iter().enumerate() {
        kernel.inputs[input] = InputPath {
            load_width: match fields.context.dialect {
                Dialect::Tensile => load_width(fields, kernel, input)?,
                Dialect::Lite => lite_load_width(fields, kernel, input)?,
            },
            unroll_major_lds: fields.flag(unroll_major, false)?
                || is_transposed_in_lds(fields, kernel, input)?,
            direct_to_registers: fields.flag(direct, false)?,
            non_temporal: policy(non_temporal)?,
        };
    }

    // Only gfx950 has these in a form that is faster, and other kernels keep their names without
    // them.
    if fields.is_lite() && fields.context.processor.map(Processor::family) == Some(Family::Cdna4) {
        let both: u8 = fields.number(DirectToLds, [0, 3], 0)?;
        kernel.direct_to_lds = [
            fields.flag(DirectToLdsA, matches!(both, 1 | 2))?,
            fields.flag(DirectToLdsB, matches!(both, 1 | 3))?,
        ];
        kernel.transposing_reads = fields.flag(LDSTrInst, false)?;
    }
    let deepest = if fields.is_lite() { 16 } else { 2 };
    kernel.global_prefetch = fields
        .number::<u32>(PrefetchGlobalRead, [0, deepest], 1)?
        .min(2);
    kernel.local_prefetch = fields.number(PrefetchLocalRead, COUNT_OR_ZERO, 1)?;
    // Custom kernels and `ScheduleIterAlg: 2` have one LDS buffer, whatever `1LDSBuffer` says.

    kernel.single_lds_buffer = tiling::is_custom(fields)
        || fields.number::<u8>(ScheduleIterAlg, [0, 4], 1)? == 2
        || fields.auto_or_number(OneLDSBuffer, [0, 1])? == Some(1);
    kernel.non_temporal_output = [policy(NonTemporalC)?, policy(NonTemporalD)?];
    Ok(())
}

fn is_transposed_in_lds(
    fields: &MapValues<Key>,
    kernel: &KernelParameters,
    input: usize,
) -> Result<bool> {
    let default = i32::from(fields.is_lite() && kernel.matrix.is_some());
    Ok(match fields.number(Key::TransposeLDS, [-1, 2], default)? {
        0 => false,
        _ if fields.is_lite() && kernel.matrix.is_none() => false,
        2 if fields.is_lite() => true,
        _ => !kernel.problem.tile_is_fastest()[input],
    })
}

/// Returns the elements of an input that each thread loads per K tile, and at least 1.
fn per_thread(kernel: &KernelParameters, input: usize) -> u32 {
    (kernel.macro_tile[input].saturating_mul(kernel.depth_u) / kernel.threads()).max(1)
}

/// Returns the requested load width, or else the widest that divides each thread's elements.
fn lite_load_width(
    fields: &MapValues<Key>,
    kernel: &KernelParameters,
    input: usize,
) -> Result<u32> {
    let (key, operand) = [
        (Key::GlobalReadVectorWidthA, Operand::A),
        (Key::GlobalReadVectorWidthB, Operand::B),
    ][input];
    // Upstream uses -2 to request single elements of a thin tile.
    if fields.read(key, Node::integer)? == Some(-2i64) {
        return Ok(1);
    }
    let per_thread = per_thread(kernel, input);
    let own = fields.auto_or_number(key, WIDTH)?;
    let along = match kernel.problem.tile_is_fastest()[input] {
        true => kernel.macro_tile[input],
        false => kernel.depth_u,
    };
    let widest = match kernel.problem.types.of(operand) {
        DataType::Quantised(_) => WIDTH[1] as u32,
        plain => MAX_LOAD_BYTES / plain.size(),
    };
    match own.or(fields.auto_or_number(Key::GlobalReadVectorWidth, WIDTH)?) {
        Some(asked) => Ok(asked.min(widest).min(1 << per_thread.ilog2())),
        None if kernel.matrix.is_none() => Ok(1),
        None => Ok(common_width([widest, per_thread, along])),
    }
}

/// Derives the load width as upstream does: the requested width, narrowed until every thread has a
/// load. The stored width can narrow it further, only for fractional and direct-to-LDS loads.
fn load_width(fields: &MapValues<Key>, kernel: &KernelParameters, input: usize) -> Result<u32> {
    let [stored, direct_to_lds] = [
        [Key::GlobalLoadVectorWidthA, Key::DirectToLdsA],
        [Key::GlobalLoadVectorWidthB, Key::DirectToLdsB],
    ][input];
    let stored = fields.auto_or_number(stored, WIDTH)?;
    let asked = fields.auto_or_number(Key::GlobalReadVectorWidth, WIDTH)?;
    let is_assembly = kernel.language == Language::Assembly;
    let is_fractional = fields.number::<u8>(Key::FractionalLoad, [0, 2], 0)? != 0;
    let is_special = is_fractional || fields.flag(direct_to_lds, false)?;
    let input_type = kernel.problem.types.a;
    if let Some(stored) = stored.filter(|_| is_special && is_assembly && kernel.narrow_offsets) {
        // With SRAM ECC, half a register cannot be loaded.
        let has_ecc = fields.context.processor.is_some_and(Processor::has_sramecc);
        let in_pairs = input_type == DataType::F16 && has_ecc;
        return Ok(stored
            .min(asked.unwrap_or(stored))
            .max(1 + u32::from(in_pairs)));
    }
    let least = is_assembly.then(|| per_register(input_type));
    let asked = (asked.or(stored)).unwrap_or(kernel.vector_width.max(least.unwrap_or(1)));
    Ok(asked.min(1 << per_thread(kernel, input).ilog2()))
}
