//! Works around the hazards of RDNA1 and RDNA3, which wait states alone do not resolve.

use super::flow::{Pass, RecentFacts};
use crate::isa::{Inst, Op, OpFormat, Reg, RegFile, SourceOperand, WaitCounts};

/// The `s_waitcnt_depctr` mask that waits until memory instructions have read their sources.
const MEMORY_SOURCES_READ: u32 = 0xffe3;
/// Waits until the vector ALU has written its results.
const VECTOR_RESULTS_WRITTEN: u32 = 0x0fff;
/// Waits until the scalar ALU has written its results.
pub const SCALAR_RESULTS_WRITTEN: u32 = 0xfffe;
/// Waits until the vector ALU has written `vcc`.
pub const VECTOR_VCC_WRITTEN: u32 = 0xfffd;
/// Waits until the vector ALU has written any other scalar register.
pub const VECTOR_MASKS_WRITTEN: u32 = 0xf1ff;

pub const VCC: Reg = Reg::new(RegFile::Scalar, Reg::VCC, 2);
const EXEC: Reg = Reg::new(RegFile::Scalar, Reg::EXEC, 2);

pub fn wait_for(dependency: u32) -> Inst {
    Inst::new(Op::WaitDependencies, None, &[dependency.into()])
}

fn scalar_result(inst: &Inst) -> Option<Reg> {
    inst.dst.filter(|dst| dst.file == RegFile::Scalar)
}

/// RDNA1 lets a write of a scalar register overtake an earlier access that reads it, and lets LDS
/// and memory accesses overtake each other across a branch.
pub struct Rdna1;

impl Pass for Rdna1 {
    /// Scalar registers that accesses may not yet have read, with the kind of access.
    type State = RecentFacts<(OpFormat, Reg)>;

    fn step(&self, unread: &mut Self::State, inst: &Inst, out: &mut Vec<Inst>) {
        let by_vector_alu = inst.op.is_vector_alu();
        let clashes = |(format, reg): (OpFormat, Reg)| {
            (format == OpFormat::Smem) == by_vector_alu
                && scalar_result(inst).is_some_and(|dst| dst.overlaps(reg))
        };
        let clash = unread.any(clashes);
        let all_scalar_loads = SourceOperand::Counts(WaitCounts {
            memory: None,
            lds: Some(0),
        });
        if clash && by_vector_alu {
            out.push(Inst::new(Op::Wait, None, &[all_scalar_loads]));
            unread.0.clear();
        } else if clash {
            out.push(wait_for(MEMORY_SOURCES_READ));
        }
        if clash || by_vector_alu {
            unread
                .0
                .retain(|&((format, _), _)| format == OpFormat::Smem);
        }
        if inst.src[0] == all_scalar_loads {
            unread
                .0
                .retain(|&((format, _), _)| format != OpFormat::Smem);
        }
        if inst.label().is_some() {
            out.push(Inst::new(Op::WaitStores, None, &[0.into()]));
        }
        out.push(*inst);

        let format = inst.op.format();
        if matches!(format, OpFormat::Smem | OpFormat::Ds | OpFormat::Global) {
            let scalars = inst.sources().filter(|reg| reg.file == RegFile::Scalar);
            for reg in scalars.chain([EXEC]) {
                unread.note((format, reg), 0);
            }
        }
    }
}

/// RDNA3 can forward a stale result: of a transcendental, and in waves of 64 lanes also across a
/// change of `exec`, or of a mask that the vector ALU has read.
pub struct Rdna3 {
    pub wave_size: u32,
}

impl Pass for Rdna3 {
    /// Registers that the vector ALU has read as a mask.
    type State = RecentFacts<Reg>;

    fn step(&self, masks: &mut RecentFacts<Reg>, inst: &Inst, out: &mut Vec<Inst>) {
        out.push(*inst);
        if matches!(inst.op, Op::Reciprocal | Op::InverseRoot | Op::Exp2) {
            out.push(wait_for(VECTOR_RESULTS_WRITTEN));
        }
        if self.wave_size == 32 {
            return;
        }
        if let (Op::Select | Op::AddCarry, Some(mask)) = (inst.op, inst.src[2].reg()) {
            masks.note(mask, 0);
        }
        let Some(dst) = scalar_result(inst).or(inst.carry()) else {
            return;
        };
        if dst.overlaps(EXEC) {
            out.push(wait_for(VECTOR_RESULTS_WRITTEN));
        } else if masks.any(|mask| mask.overlaps(dst)) {
            out.push(wait_for(match inst.op.is_vector_alu() {
                false => SCALAR_RESULTS_WRITTEN,
                true if dst.overlaps(VCC) => VECTOR_VCC_WRITTEN,
                true => VECTOR_MASKS_WRITTEN,
            }));
        }
    }
}
