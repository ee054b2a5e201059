//! Rejects solutions for which no kernel can be generated. Errors name the logic file's keys.

use tensile_core::{Batching, KernelParameters, MatrixTiling};

use super::MacKind;
use crate::capabilities::Capabilities;
use crate::error::ensure;
use crate::{Error, shape, supported};

/// Staggered starts lie at most `2^this` iterations apart.
const MAX_STAGGER_SHIFT: u32 = 15;
/// A longer loop could not branch back to its start.
const MAX_PRODUCTS: u32 = 1 << 15;
/// A thread's registers could not hold more of one K tile.
const MAX_LOADED_BYTES: u32 = 1024;

/// Checks everything that does not depend on the MAC instruction.
pub fn solution(
    solution: &KernelParameters,
    capabilities: &Capabilities,
    wave_size: u32,
) -> Result<(), Error> {
    let problem = &solution.problem;
    let gemm = problem
        .as_gemm()
        .ok_or_else(|| Error::Invalid("only a matrix product has an assembly kernel".into()))?;
    supported::solution(capabilities, solution)?;
    ensure(
        gemm.batched || problem.batching == Batching::Strided,
        || "pointer arrays need a batch index".into(),
    )?;
    shape::check(solution)?;
    waves(solution, capabilities, wave_size)?;
    let shift = solution.stagger.map_or(0, |stagger| stagger.shift);
    ensure(shift <= MAX_STAGGER_SHIFT, || {
        format!("StaggerUStride spans 2^{shift} iterations; the limit is 2^{MAX_STAGGER_SHIFT}")
    })?;
    if let Some(tiling) = solution.matrix {
        matrix_tiling(solution, tiling, wave_size)?;
    }
    Ok(())
}

fn waves(
    solution: &KernelParameters,
    capabilities: &Capabilities,
    wave_size: u32,
) -> Result<(), Error> {
    ensure(matches!(wave_size, 32 | 64), || {
        format!("WavefrontSize is {wave_size}; it must be 32 or 64")
    })?;
    if wave_size == 32 && !capabilities.has_wave32() {
        return Err(capabilities.unsupported("waves of 32 lanes"));
    }
    let work_group = solution.work_group;
    ensure(solution.threads().is_multiple_of(wave_size), || {
        format!("WorkGroup {work_group:?} is not whole waves of {wave_size} threads")
    })
}

fn matrix_tiling(
    solution: &KernelParameters,
    tiling: MatrixTiling,
    wave_size: u32,
) -> Result<(), Error> {
    let (shape, blocks) = (tiling.shape, tiling.blocks);
    let (waves, wave_tile) = (tiling.waves, tiling.wave_tile);
    let product = |factors: [u32; 4]| factors.into_iter().fold(1, u32::saturating_mul);
    let covered =
        [0, 1].map(|axis| product([shape[axis], blocks[axis], waves[axis], wave_tile[axis]]));
    ensure(covered == solution.macro_tile, || {
        format!(
            "the matrix instructions cover {covered:?}, but the macro tile is {:?}",
            solution.macro_tile
        )
    })?;
    let threads = product([waves[0], waves[1], solution.work_group[2], wave_size]);
    ensure(threads == solution.threads(), || {
        format!(
            "MIWaveGroup {waves:?} needs {threads} threads, but WorkGroup has {}",
            solution.threads()
        )
    })
}

/// Rejects kernels that are far too large, before any time is spent on generating them.
pub fn size(
    solution: &KernelParameters,
    capabilities: &Capabilities,
    mac: MacKind,
) -> Result<(), Error> {
    let ([rows, columns], depth_u) = (solution.macro_tile, solution.depth_u);
    let words = mac.accumulator_words(solution);
    let available = capabilities.accumulator_limit(solution.matrix.is_some());
    capabilities.require("registers for accumulators", words, available)?;
    let along_k = depth_u / solution.work_group[2] / mac.k();
    let products = words / mac.result_words(solution) * along_k;
    capabilities.require("multiplies in one iteration", products, MAX_PRODUCTS)?;
    let types = solution.problem.types;
    let loaded = (types.a.bytes(rows) + types.b.bytes(columns)) * depth_u / solution.threads();
    capabilities.require(
        "bytes of registers for each thread's loads",
        loaded,
        MAX_LOADED_BYTES,
    )
}
