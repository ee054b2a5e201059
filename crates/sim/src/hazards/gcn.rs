//! Checks the hazards of gfx8 and gfx9, except for those of the matrix and dot product units.

use tensile_core::Family;

use super::{EXEC_PAIR, HazardRules, IssueWindow, matrix};
use crate::FaultKind;
use crate::alu::{CrossLane, CrossLaneOp, Type};
use crate::fault::Result;
use crate::isa::register::{EXEC, M0, Span, V0, VCC};
use crate::isa::{Addressing, Alu, Control, DecodedInst, ExecUnit, Generation, OpKind, SrcOperand};

pub(super) fn check(window: &IssueWindow<'_>) -> Result {
    match window.current.unit {
        ExecUnit::Scalar => return mode(window),
        ExecUnit::ScalarMemory => return replay(window),
        ExecUnit::VectorMemory => vector_memory(window)?,
        ExecUnit::Lds => {}
        _ => valu(window)?,
    }
    match window.isa.family {
        Family::Cdna1 => matrix::gfx908(window),
        _ if window.isa.has_unified_registers() => matrix::gfx90a(window),
        _ => Ok(()),
    }
}

fn mode(window: &IssueWindow<'_>) -> Result {
    if !matches!(
        window.current.op,
        OpKind::Control(Control::GetMode { .. } | Control::SetMode { .. })
    ) {
        return Ok(());
    }
    window.wait(2, "the mode was just set", |inst| {
        matches!(inst.op, OpKind::Control(Control::SetMode { .. }))
    })
}

/// Checks a clause under `xnack+`: it may be replayed, so no instruction may overwrite an operand in it.
fn replay(window: &IssueWindow<'_>) -> Result {
    let current = window.current;
    if window.isa.target.xnack != Some(true) {
        return Ok(());
    }
    let conflicts = |inst: &DecodedInst| {
        current.feeds(inst, |_| true)
            || current.feeds(current, |_| true)
            || inst.feeds(inst, |_| true)
    };
    window.require_resolved(
        "a replay under xnack+ would find an operand overwritten",
        "an instruction of another kind",
        |inst| inst.unit == current.unit && !inst.writes.is_empty() && conflicts(inst),
        |inst| inst.unit != current.unit,
    )
}

fn vector_memory(window: &IssueWindow<'_>) -> Result {
    let current = window.current;
    replay(window)?;
    window.wait(
        5,
        "a memory instruction reads a scalar register that the vector ALU wrote",
        |inst| inst.unit.is_valu() && inst.feeds(current, |span| !span.is_vector()),
    )?;
    if window.isa.generation == Generation::Gfx9
        && current.reads.overlap(Span::new(M0, 1))
        && matches!(current.op, OpKind::Global(access) if access.to_lds)
    {
        window.wait(1, "a load to LDS reads `m0`", |inst| {
            inst.unit == ExecUnit::Scalar && inst.writes.overlap(Span::new(M0, 1))
        })?;
    }
    Ok(())
}

/// Returns the data registers of a store that still reads them when the next instruction issues.
fn lingering_data(inst: &DecodedInst) -> Option<Span> {
    let OpKind::Global(access) = &inst.op else {
        return None;
    };
    let delayed = matches!(
        access.addressing,
        Addressing::Buffer {
            wave_offset: SrcOperand::Scalar(_),
            ..
        }
    );
    (access.data.len > 2 && !delayed).then_some(access.data)
}

fn valu(window: &IssueWindow<'_>) -> Result {
    let (current, isa) = (window.current, window.isa);
    window.wait(
        1 + u32::from(isa.is_cdna3_or_later()),
        "it overwrites the data of a wide store",
        |inst| lingering_data(inst).is_some_and(|data| current.writes.overlap(data)),
    )?;
    match &current.op {
        OpKind::Alu(Alu::Vector(op)) if op.shuffle.is_some() => {
            window.wait(2, "DPP reads a register that was just written", |inst| {
                inst.feeds(current, Span::is_vector)
            })?;
            window.wait(
                5,
                "DPP follows a write to `exec` by the vector ALU",
                |inst| inst.valu_writes(EXEC_PAIR),
            )?;
        }
        OpKind::Alu(Alu::Vector(_)) if current.name.starts_with("v_div_fmas") => {
            window.wait(4, "it reads a `vcc` that the vector ALU wrote", |inst| {
                inst.valu_writes(Span::new(VCC, 2))
            })?;
        }
        OpKind::Alu(Alu::Vector(op))
            if isa.family == Family::Cdna2
                && current.name.ends_with("64")
                && current.name.contains("rev_") =>
        {
            let last = V0 + window.budget.vectors - 1;
            if window.budget.accumulators == 0 && op.operands[0].first == last {
                return Err(FaultKind::Hazard.because(
                    "gfx90a misreads a 64-bit shift's amount in the wave's last register",
                ));
            }
        }
        OpKind::Alu(Alu::CrossLane(op)) => cross_lane(window, op)?,
        _ => {}
    }
    if isa.is_cdna3_or_later() {
        forwarding(window)
    } else {
        Ok(())
    }
}

fn cross_lane(window: &IssueWindow<'_>, op: &CrossLaneOp) -> Result {
    let [data, lane, _] = op.sources.map(|source| source.span(1));
    window.wait(
        4,
        "the lane is chosen by a register that the vector ALU wrote",
        |inst| inst.valu_writes(lane),
    )?;
    if !window.isa.is_cdna3_or_later() || op.kind == CrossLane::Swap {
        return Ok(());
    }
    // TensileLite's division restores `exec` with the scalar ALU, and then reads a lane at once.
    let last_write = window
        .before
        .iter()
        .rfind(|inst| inst.writes.overlap(EXEC_PAIR));
    let is_restored = window.rules == HazardRules::Shipped
        && last_write.is_some_and(|inst| inst.unit == ExecUnit::Scalar);
    window.wait(
        4,
        "it follows a write to `exec` by the vector ALU",
        |inst| inst.valu_writes(EXEC_PAIR) && !is_restored,
    )?;
    let states = if matches!(op.kind, CrossLane::SwapGroups(_)) {
        2
    } else {
        1
    };
    window.wait(states, "it reads lanes that were just written", |inst| {
        inst.unit.is_valu() && data.is_vector() && inst.feeds(window.current, Span::is_vector)
    })
}

/// Checks the results that gfx940 and later do not forward to the next instruction.
fn forwarding(window: &IssueWindow<'_>) -> Result {
    let current = window.current;
    window.wait(1, "it reads a transcendental result", |inst| {
        inst.unit == ExecUnit::Transcendental
            && current.unit != ExecUnit::Transcendental
            && inst.feeds(current, Span::is_vector)
    })?;
    window.wait(
        1,
        "it uses a register of which a part was just written",
        |inst| {
            matches!(&inst.op, OpKind::Alu(Alu::Vector(op)) if op.selects_destination)
                && inst.writes.iter().any(|&span| {
                    span.is_vector()
                        && (current.reads.overlap(span) || current.writes.overlap(span))
                })
        },
    )?;
    // The manuals ask for no wait state before a carry-in, and AMD's kernels read the mask of
    // `v_cndmask_b32`, which is the same operand, without any. LLVM makes no such exception.
    let forwarded = match &current.op {
        OpKind::Alu(Alu::Vector(op)) if window.rules == HazardRules::Shipped => {
            op.operand_of(Type::Bit)
        }
        _ => None,
    };
    let is_late = |span: Span| span.first < EXEC && !forwarded.is_some_and(|x| x.overlaps(span));
    window.wait(
        2,
        "it reads a scalar register that the vector ALU wrote",
        |inst| inst.unit.is_valu() && inst.feeds(current, is_late),
    )
}
