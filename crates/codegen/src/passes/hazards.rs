//! Inserts `s_nop` for the hazards that GCN and CDNA leave to software.
//!
//! Only instruction pairs that the generator can emit are covered. For a pair that occurs once in a
//! kernel, the longest wait of any processor is used on all.

use super::flow::{Pass, RecentFacts};
use crate::capabilities::{Capabilities, Hazards, MatrixUnit};
use crate::isa::{Inst, MatrixInput, MatrixOp, Op, OpFormat, Reg, RegFile};

/// Wait states after which a matrix instruction's result is safe for anything.
const MATRIX_LATENCY: u8 = 20;
/// Wait states after which any other instruction's result is safe.
const OTHER_LATENCY: u8 = 5;
/// Wait states in one `s_nop`.
const LONGEST_NOP: u8 = 8;

const M0: Reg = Reg::new(RegFile::Scalar, Reg::M0, 1);

/// Registers that an instruction wrote, or that a store still reads.
#[derive(Clone, Copy, PartialEq)]
pub struct Effect {
    op: Op,
    reg: Reg,
}

pub fn nop(wait_states: u8) -> Inst {
    Inst::new(Op::Nop, None, &[u32::from(wait_states - 1).into()])
}

pub struct WaitStates<'a>(pub &'a Capabilities);

impl WaitStates<'_> {
    /// Returns the wait states that must lie between an effect and `inst`.
    fn distance(&self, Effect { op, reg }: Effect, inst: &Inst, after_f64_product: bool) -> u8 {
        if reg == M0 {
            return u8::from(inst.op == Op::LoadToLds);
        }
        let reads = inst.sources().any(|source| source.overlaps(reg));
        let writes = inst.dst.is_some_and(|dst| dst.overlaps(reg));
        if !reads && !writes {
            return 0;
        }
        let cdna3 = self.0.hazards == Hazards::CountedCdna3;
        let format = inst.op.format();
        let computes = inst.op.is_vector_alu() || format == OpFormat::Matrix;
        match op {
            Op::Matrix(matrix) if inst.op == op && inst.dst == Some(reg) => {
                self.accumulating(matrix)
            }
            Op::Matrix(_) => MATRIX_LATENCY,
            _ if op.format() == OpFormat::Global => {
                u8::from(writes && computes) * (1 + u8::from(cdna3))
            }
            _ if reg.file == RegFile::Scalar => match format {
                OpFormat::Global => 5,
                _ => 2 * u8::from(cdna3 && computes && reads),
            },
            Op::DotF16 | Op::DotI8 | Op::ShortDotF16 | Op::ShortDotI8
                if self.0.has_unified_registers() && (inst.op != op || !writes) =>
            {
                4
            }
            Op::WriteAccumulator => 3,
            _ if format == OpFormat::Matrix || inst.op == Op::WriteAccumulator => 2,
            // gfx908 needs these after reading an accumulator, and gfx90a after an f64 product.
            _ if matches!(format, OpFormat::Global | OpFormat::Ds) && reads => {
                let gfx908 = self.0.matrix == Some(MatrixUnit::Mfma1) && op == Op::ReadAccumulator;
                2 * u8::from(
                    gfx908 || after_f64_product && self.0.matrix == Some(MatrixUnit::Mfma2),
                )
            }
            _ if cdna3 && computes => u8::from(inst.op == Op::ReadFirstLane || forwards_late(op)),
            _ => 0,
        }
    }

    /// Returns the wait states between two matrix instructions that add to the same registers.
    fn accumulating(&self, op: MatrixOp) -> u8 {
        match (op.size, op.input) {
            (4, MatrixInput::F64) => 4,
            (4, _) if self.0.hazards == Hazards::CountedCdna3 => 2,
            _ => 0,
        }
    }

    fn note_effects(&self, recent: &mut RecentFacts<Effect>, inst: &Inst) {
        let mut note = |reg: Reg| recent.0.push((Effect { op: inst.op, reg }, 0));
        match (inst.op.format(), inst.dst, inst.src[1].reg()) {
            (OpFormat::Global, _, Some(data)) if data.words() > 2 => note(data),
            (OpFormat::Matrix, Some(dst), _) | (OpFormat::Sop2, Some(dst @ M0), _) => note(dst),
            (_, Some(dst), _) if inst.op.is_vector_alu() => {
                if dst.file == RegFile::Scalar || self.0.matrix.is_some() {
                    note(dst);
                }
                inst.carry().into_iter().for_each(note);
            }
            _ => {}
        }
    }
}

/// Returns a bit for each of the registers, modulo 64. Ranges that overlap share a bit.
fn mask(reg: Reg) -> u64 {
    (u64::MAX >> 64u32.saturating_sub(reg.words().max(1))).rotate_left(reg.index)
}

/// Whether CDNA3 cannot forward the result to the next vector instruction.
fn forwards_late(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        Reciprocal
            | InverseRoot
            | Exp2
            | PackedFmaF16
            | PackedFmaF32
            | PackF8
            | PackBf8
            | StochasticF8
            | StochasticBf8
            | F8PairToF16
            | Bf8PairToF16
            | F8PairToBf16
            | Bf8PairToBf16
    )
}

impl Pass for WaitStates<'_> {
    type State = RecentFacts<Effect>;

    fn step(&self, recent: &mut RecentFacts<Effect>, inst: &Inst, out: &mut Vec<Inst>) {
        let is_f64_product = |op: Op| matches!(op, Op::Matrix(it) if it.input == MatrixInput::F64);
        let after_f64_product = recent
            .0
            .last()
            .is_some_and(|&(effect, age)| age == 0 && is_f64_product(effect.op));
        let missing = |&(effect, age): &(Effect, u8)| {
            self.distance(effect, inst, after_f64_product)
                .saturating_sub(age)
        };
        // Most effects concern other registers, which a comparison of masks shows quickly.
        let used = inst
            .sources()
            .fold(inst.dst.map_or(0, mask), |used, reg| used | mask(reg));
        let used = if inst.op == Op::LoadToLds {
            used | mask(M0)
        } else {
            used
        };
        let near = recent
            .0
            .iter()
            .filter(|(effect, _)| mask(effect.reg) & used != 0);
        let padding = near.map(missing).max().unwrap_or(0);
        out.extend(
            (0..padding)
                .step_by(LONGEST_NOP.into())
                .map(|done| nop(LONGEST_NOP.min(padding - done))),
        );
        out.push(*inst);
        recent.0.retain_mut(|(effect, age)| {
            *age += padding + 1;
            *age < if effect.op.format() == OpFormat::Matrix {
                MATRIX_LATENCY
            } else {
                OTHER_LATENCY
            }
        });
        self.note_effects(recent, inst);
    }
}
