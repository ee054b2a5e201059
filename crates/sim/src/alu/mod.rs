//! Computes the results of ALU instructions. This module reads and writes only [`WaveRegisters`], and
//! makes no checks.

mod compare;
mod convert;
mod cross_lane;
mod float;
mod formats;
mod gfx11_dot;
mod integer;
mod lanes;
mod matrix;
mod packed;
mod placement;
mod plain_fma;
mod registers;
mod scalar;
mod simd;
mod source;
mod vector;

pub(crate) use cross_lane::{CrossLane, CrossLaneOp};
pub(crate) use formats::{half_from_f64, half_to_f32};
pub(crate) use integer::sign_extend;
pub(crate) use lanes::{Type, VectorAlu};
pub(crate) use matrix::{MatrixElement, MatrixMulOp, MatrixShape, ScaleByte};
pub(crate) use placement::{Placement, UnusedBits};
pub(crate) use plain_fma::PlainFma;
pub(crate) use registers::{VgprRow, WaveRegisters, filter_lanes, lanes_of};
pub(crate) use scalar::{ScalarAlu, ScalarInput, ScalarOp, named as scalar};
pub(crate) use source::{Select, Shuffle, VectorSource};
pub(crate) use vector::{VectorOp, VectorOutputs};

use crate::isa::{Alu, Generation, Isa};

/// Looks up the per-lane operation with this mnemonic.
pub(crate) fn vector(name: &str, isa: Isa) -> Option<VectorAlu> {
    let name = name.strip_prefix("v_dual_").or(name.strip_prefix("v_"))?;
    let name = match name {
        "add_u32" if isa.generation == Generation::Gfx8 => "add_co_u32",
        "sub_u32" if isa.generation == Generation::Gfx8 => "sub_co_u32",
        "subrev_u32" if isa.generation == Generation::Gfx8 => "subrev_co_u32",
        "mad_co_u64_u32" => "mad_u64_u32",
        "mad_co_i64_i32" => "mad_i64_i32",
        other => other,
    };
    // gfx12 calls the minimum and maximum that ignore a NaN `min_num` and `max_num`.
    let name = &name.replace("_num_", "_")[..];
    let mut alu = compare::named(name)
        .or_else(|| packed::named(name, isa))
        .or_else(|| convert::named(name, isa))
        .or_else(|| float::named(name))
        .or_else(|| integer::named(name))?;
    alu.is_fma = matches!(name, "fma_f32" | "fmac_f32");
    Some(alu)
}

impl Alu {
    #[inline]
    pub fn execute(&self, registers: &mut WaveRegisters, outputs: &mut [VectorOutputs; 2]) {
        match self {
            Alu::Scalar(op) => op.execute(registers),
            Alu::Vector(op) => op.execute(registers, &mut outputs[0]),
            Alu::Dual(ops) => VectorOp::execute_both(ops, registers, outputs),
            Alu::CrossLane(op) => op.execute(registers),
            Alu::Matrix(op) => op.execute(registers),
        }
    }

    /// Returns whether the operation overwrites every bit of its destinations.
    pub fn overwrites(&self, registers: &WaveRegisters) -> bool {
        match self {
            Alu::Scalar(_) => true,
            Alu::Matrix(op) => !matches!(op.shape.output, MatrixElement::F16 | MatrixElement::Bf16),
            Alu::Vector(op) => op.overwrites() && registers.all_active(),
            Alu::Dual(_) => registers.all_active(),
            Alu::CrossLane(_) => false,
        }
    }
}
