//! Checks gfx12's missing interlock on a pair of scalar registers that the vector ALU has read.
//!
//! LLVM 22 guards against this hazard. LLVM 19 and hipBLASLt's kernels never do, and run on real
//! cards. So [`HazardRules::Shipped`] applies the rule only to a kernel that has such a guard somewhere.

use super::rdna::{SA_SDST, VA_SDST, VA_VCC};
use super::{HazardRules, IssueWindow};
use crate::FaultKind;
use crate::fault::Result;
use crate::isa::register::{M0, Register, Span, VCC};
use crate::isa::{Addressing, DecodedInst, ExecUnit, Isa, OpKind};

/// The units whose writes a kernel must guard.
#[derive(Clone, Copy)]
pub(super) struct Guards {
    scalar_alu: bool,
    vector_alu: bool,
}

impl Guards {
    pub fn of(isa: Isa, code: &[DecodedInst], rules: HazardRules) -> Guards {
        let has = |field| {
            isa.is_gfx12()
                && (rules == HazardRules::Llvm || code.iter().any(|inst| inst.drains(field)))
        };
        Guards {
            scalar_alu: has(SA_SDST),
            vector_alu: has(VA_SDST) || has(VA_VCC),
        }
    }

    pub fn check(self, window: &IssueWindow<'_>) -> Result {
        let current = window.current;
        let computes = current.unit == ExecUnit::Scalar || current.unit.is_valu();
        if !computes || !self.scalar_alu && !self.vector_alu {
            return Ok(());
        }
        let scalars = current.reads.iter().filter(|span| span.first < M0);
        scalars
            .flat_map(|span| span.registers())
            .try_for_each(|register| check_register(window, register, self))
    }
}

fn check_register(window: &IssueWindow<'_>, register: Register, guards: Guards) -> Result {
    let (own, pair) = (Span::new(register, 1), Span::new(register & !1, 2));
    let mut before = window.before.iter();
    let Some(position) = before.rposition(|inst| inst.writes.overlap(own)) else {
        return Ok(());
    };
    let (earlier, since) = window.before.split_at(position + 1);
    let writer = earlier[position];
    let (field, counter) = match writer.unit {
        ExecUnit::Scalar if guards.scalar_alu => (SA_SDST, "sa_sdst"),
        unit if !guards.vector_alu || !unit.is_valu() || !window.current.unit.is_valu() => {
            return Ok(());
        }
        _ if pair.first == VCC => (VA_VCC, "va_vcc"),
        _ => (VA_SDST, "va_sdst"),
    };
    // The scalar ALU waits for the vector ALU, so later readers need no wait.
    let waits_too = |inst: &DecodedInst| {
        let is_alike = |span: &Span| span.first < M0 && (span.first == VCC) == (field == VA_VCC);
        field != SA_SDST && inst.unit == ExecUnit::Scalar && inst.reads.iter().any(is_alike)
    };
    let is_resolved = since
        .iter()
        .any(|inst| inst.drains(field) || waits_for_all(inst) || waits_too(inst));
    let reader = earlier
        .iter()
        .rfind(|inst| inst.unit.is_valu() && inst.reads.overlap(pair));
    match reader {
        Some(reader) if !is_resolved => Err(FaultKind::Hazard.because(format_args!(
            "it reads {own}, which was rewritten after `{reader}` at {:#x} read its pair: \
             `{writer}` at {:#x} must be followed by `s_wait_alu {counter}(0)`",
            reader.address, writer.address
        ))),
        _ => Ok(()),
    }
}

/// Returns whether an instruction waits for all scalar writes, as scalar loads and buffer accesses do.
fn waits_for_all(inst: &DecodedInst) -> bool {
    match inst.op {
        OpKind::Global(access) => matches!(access.addressing, Addressing::Buffer { .. }),
        _ => inst.unit == ExecUnit::ScalarMemory,
    }
}
