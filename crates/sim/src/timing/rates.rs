//! How long each arithmetic instruction takes, in cycles.
//!
//! The figures for matrix instructions come from AMD's matrix instruction calculator, and the others
//! from LLVM's scheduling models.

use tensile_core::{DataType, Family, Processor};

use crate::alu::{MatrixElement, MatrixShape};
use crate::isa::{DecodedInst, ExecUnit, Isa};

/// Returns the cycles between two instructions of a wave. Before RDNA, the SIMDs issue round-robin.
pub(super) fn issue_interval(isa: Isa) -> f32 {
    if isa.is_rdna() { 1.0 } else { 4.0 }
}

/// Returns the cycles from a scalar instruction's issue until its result can be used.
pub(super) fn scalar_latency(isa: Isa) -> f32 {
    if isa.is_rdna() { 2.0 } else { 4.0 }
}

/// Returns the cycles for which an instruction occupies the vector ALU, and its latency.
pub(super) fn vector(isa: Isa, lanes: usize, inst: &DecodedInst) -> (f32, f32) {
    let name = inst.name;
    let is_double = name.ends_with("f64");
    let is_wide_product = matches!(
        name.get(2..8),
        Some("mul_lo" | "mul_hi" | "mad_u6" | "mad_i6")
    ) && name.ends_with("32");
    let is_wide = name.ends_with("64");
    let slowness = match isa.family {
        _ if inst.unit == ExecUnit::Transcendental && !is_double => 4.0,
        Family::Cdna2 | Family::Cdna3 | Family::Cdna4 if inst.unit != ExecUnit::Transcendental => {
            1.0
        }
        Family::Rdna3 | Family::Rdna4 if is_double => 32.0,
        Family::Gcn3 | Family::Rdna1 | Family::Rdna2 if is_double => 16.0,
        Family::Gcn5 if is_double && isa.target.processor != Processor::Gfx906 => 16.0,
        _ if is_wide_product || inst.unit == ExecUnit::Transcendental => 4.0,
        _ if is_wide => 2.0,
        _ => 1.0,
    };
    if !isa.is_rdna() {
        return (4.0 * slowness, 4.0 * slowness);
    }
    // The second ALU of RDNA 3 and 4 takes the other half of a dual-issue instruction, or of 64 lanes.
    let uses_both = matches!(isa.family, Family::Rdna3 | Family::Rdna4)
        && matches!(
            name,
            "v_fma_f32" | "v_fmac_f32" | "v_mul_f32" | "v_add_f32" | "v_dot2acc_f32_f16"
        );
    let cycles = slowness * if lanes == 64 && !uses_both { 2.0 } else { 1.0 };
    (cycles, cycles + 4.0)
}

/// Returns the cycles for which an instruction occupies the matrix pipe, and the vector ALU.
pub(super) fn matrix(isa: Isa, shape: &MatrixShape) -> (f32, f32) {
    let input = shape.inputs[0];
    let size = shape.size as f32;
    let cycles = match input {
        MatrixElement::F16 | MatrixElement::Bf16 if isa.is_gfx12() => 16.0,
        _ if isa.is_gfx12() => 8.0,
        MatrixElement::Int { bits: 4 } => 16.0,
        _ if shape.is_wmma => 32.0,
        MatrixElement::F64 if shape.size == 4 => 16.0,
        MatrixElement::F64 if isa.family == Family::Cdna4 => 64.0,
        MatrixElement::F64 | MatrixElement::F32 => 2.0 * size,
        _ if isa.is_cdna3_or_later() && shape.blocks == 1 && !shape.is_half_rate() => size,
        _ => 2.0 * size,
    };
    let is_exclusive = shape.is_wmma
        || input == MatrixElement::F64
        || input == MatrixElement::F32 && isa.is_cdna3_or_later();
    let port = match isa.family {
        _ if is_exclusive => cycles,
        Family::Cdna1 => 8.0,
        _ if shape.is_sparse => 8.0,
        _ => 4.0,
    };
    (cycles, port)
}

/// Returns a compute unit's peak multiply-adds per cycle for an input type.
pub(crate) fn peak(isa: Isa, input: DataType) -> f64 {
    let has_dots = isa.has_dot_products();
    // For f64, f32, f16, bf16, i8 and 8-bit floats.
    let [double, single, half, bf16, byte, small] = match isa.family {
        Family::Gcn3 => [4, 64, 64, 64, 64, 64],
        Family::Gcn5 if has_dots => [32, 64, 128, 64, 256, 64],
        Family::Gcn5 => [4, 64, 128, 64, 64, 64],
        Family::Cdna1 => [32, 128, 512, 256, 512, 64],
        Family::Cdna2 => [128, 128, 512, 512, 512, 128],
        Family::Cdna3 => [128, 128, 1024, 1024, 2048, 2048],
        Family::Cdna4 => [64, 128, 2048, 2048, 4096, 4096],
        Family::Rdna3 => [4, 256, 512, 512, 512, 256],
        Family::Rdna4 => [4, 256, 1024, 1024, 2048, 2048],
        _ if has_dots => [8, 128, 256, 128, 512, 128],
        _ => [8, 128, 256, 128, 128, 128],
    };
    f64::from(match input {
        DataType::F64 => double,
        DataType::C64 => double / 4,
        DataType::F32 => single,
        DataType::C32 => single / 4,
        DataType::F16 => half,
        DataType::Bf16 => bf16,
        DataType::I8 => byte,
        DataType::I8x4 | DataType::I32 if isa.is_rdna() => 128,
        DataType::I8x4 | DataType::I32 => 64,
        _ => small,
    })
}
