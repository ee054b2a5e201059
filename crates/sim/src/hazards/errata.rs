//! Refuses the single instructions that some processors execute wrongly, whatever surrounds them.

use tensile_core::Family;

use super::{HazardRules, IssueWindow};
use crate::FaultKind;
use crate::alu::Select;
use crate::fault::Result;
use crate::isa::{Addressing, Alu, OpKind, SrcOperand};

pub(super) fn check(window: &IssueWindow<'_>) -> Result {
    match erratum(window) {
        Some(what) => Err(FaultKind::Hazard.because(what)),
        None => Ok(()),
    }
}

fn erratum(window: &IssueWindow<'_>) -> Option<&'static str> {
    let (inst, isa) = (window.current, window.isa);
    match (&inst.op, isa.family) {
        // LLVM's `mfma-inline-literal-bug`.
        (OpKind::Alu(Alu::Matrix(op)), Family::Cdna1) => {
            matches!(op.addend, SrcOperand::Constant(_))
                .then_some("gfx908 misreads a constant as the C of an MFMA")
        }
        // LLVM's `cvt-fp8-vop1-bug`.
        (OpKind::Alu(_), Family::Cdna3) => {
            let widens = matches!(inst.name, "v_cvt_f32_fp8" | "v_cvt_f32_bf8");
            (widens && inst.size == 4)
                .then_some("gfx94x widens a single 8-bit float reliably only in the SDWA form")
        }
        // AMD's rocMLIR project found that the low sum is sometimes lost.
        (OpKind::Alu(Alu::Vector(op)), Family::Cdna4) if inst.name == "v_pk_fma_f32" => {
            let low_from_high = op
                .sources()
                .map(|x| matches!(x.select, Select::Packed([true, _])));
            (low_from_high.eq([false, true, false]))
                .then_some("gfx950 may drop the low half's product with `op_sel:[0,1,0]`")
        }
        // LLVM's `flat-segment-offset-bug`.
        (OpKind::Global(access), Family::Rdna1) => {
            let is_flat = matches!(access.addressing, Addressing::Global { flat: true, .. });
            (is_flat && access.offset != 0).then_some("gfx101x ignores a flat access's offset")
        }
        // LLVM's `mad-intra-fwd-bug`. Compiled code may overlap a half that it leaves undefined.
        (OpKind::Alu(Alu::Vector(op)), Family::Rdna3)
            if matches!(inst.name, "v_mad_u64_u32" | "v_mad_i64_i32") =>
        {
            let applies = !isa.is_rdna3_5() && window.rules == HazardRules::Llvm;
            (applies && inst.reads.overlap(op.result()?)).then_some(
                "gfx110x miscomputes a 64-bit multiply-add whose result overlaps a source",
            )
        }
        _ => None,
    }
}
