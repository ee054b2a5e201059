//! Checks the hazards of gfx10 to gfx12. These processors interlock in general; what remains are
//! errata of single generations, most of which last until a certain instruction resolves them.

use std::cell::Cell;

use tensile_core::Family;

use super::{EXEC_PAIR, IssueWindow};
use crate::FaultKind;
use crate::alu::{CrossLane, Type};
use crate::fault::Result;
use crate::isa::register::{EXEC, M0, Span, VCC};
use crate::isa::{Addressing, Alu, Control, DecodedInst, ExecUnit, OpKind};

/// The fields of `s_waitcnt_depctr`.
const VA_VDST: u16 = 0xf000;
const VM_VSRC: u16 = 0x001c;
pub(super) const VA_SDST: u16 = 0x0e00;
pub(super) const VA_VCC: u16 = 0x0002;
pub(super) const SA_SDST: u16 = 0x0001;

impl DecodedInst {
    pub(super) fn drains(&self, field: u16) -> bool {
        matches!(self.op, OpKind::Control(Control::WaitDependencies(counts)) if counts & field == 0)
    }

    fn is_vector_memory(&self) -> bool {
        matches!(self.unit, ExecUnit::VectorMemory | ExecUnit::Lds)
    }

    fn writes_scalars(&self) -> bool {
        self.writes.iter().any(|span| !span.is_vector())
    }
}

pub(super) fn check(window: &IssueWindow<'_>) -> Result {
    let (current, family) = (window.current, window.isa.family);
    if let OpKind::Alu(Alu::CrossLane(op)) = &current.op
        && matches!(
            op.kind,
            CrossLane::PermuteRows { .. } | CrossLane::SwapHalves
        )
        && family != Family::Rdna2
    {
        window.require_resolved(
            "it permutes lanes under an `exec` that a comparison just wrote",
            "a vector instruction other than `v_nop`",
            |inst| inst.name.starts_with("v_cmpx"),
            |inst| inst.unit.is_valu() && inst.name != "v_nop",
        )?;
    }
    if current.name == "s_denorm_mode" && matches!(family, Family::Rdna1 | Family::Rdna2) {
        let is_float_atomic = |inst: &DecodedInst| {
            inst.unit == ExecUnit::VectorMemory && inst.name.contains("atomic_f")
        };
        let resolves = |inst: &DecodedInst| inst.unit.is_valu() || inst.name.starts_with("s_wait");
        window.require_distance(3, "it changes the mode under an atomic operation", |inst| {
            if resolves(inst) {
                Some(0)
            } else {
                is_float_atomic(inst).then_some(3)
            }
        })?;
    }
    match family {
        Family::Rdna1 => gfx101x(window),
        Family::Rdna3 => wmma_after_wmma(window).and_then(|()| gfx11(window)),
        Family::Rdna4 => wmma_after_wmma(window),
        _ => Ok(()),
    }
}

fn gfx101x(window: &IssueWindow<'_>) -> Result {
    let current = window.current;
    match current.unit {
        _ if matches!(current.op, OpKind::Control(Control::Branch { target, .. }) if target.address == current.address + 0x100) => {
            Err(FaultKind::Hazard
                .because("gfx101x takes a branch by 0x3f words to the wrong place"))
        }
        ExecUnit::Scalar | ExecUnit::ScalarMemory if current.writes_scalars() => window
            .require_resolved(
                "it overwrites a scalar register that a memory instruction still reads",
                "a vector instruction or `s_waitcnt_depctr vm_vsrc(0)`",
                |inst| {
                    inst.is_vector_memory()
                        && current.feeds(inst, |span| {
                            span.first != EXEC || !current.name.contains("saveexec")
                        })
                },
                |inst| {
                    inst.unit.is_valu()
                        || inst.drains(VM_VSRC)
                        || matches!(
                            inst.op,
                            OpKind::Control(Control::Wait {
                                everything: true,
                                ..
                            })
                        )
                },
            ),
        ExecUnit::VectorMemory | ExecUnit::Lds => across_branch(window),
        unit if unit.is_valu() && current.writes_scalars() => scalar_written_by_valu(window),
        _ => Ok(()),
    }
}

fn scalar_written_by_valu(window: &IssueWindow<'_>) -> Result {
    let current = window.current;
    window.require_resolved(
        "it overwrites a register that a scalar load still reads",
        "a scalar ALU instruction or `s_waitcnt lgkmcnt(0)`",
        |inst| inst.unit == ExecUnit::ScalarMemory && current.feeds(inst, |_| true),
        |inst| {
            matches!(
                inst.op,
                OpKind::Alu(Alu::Scalar(_))
                    | OpKind::Control(
                        Control::Wait { lgkm: 0, .. }
                            | Control::GetMode { .. }
                            | Control::SetMode { .. }
                    )
            )
        },
    )?;
    if !current.writes.overlap(EXEC_PAIR) {
        return Ok(());
    }
    window.require_resolved(
        "it overwrites an `exec` that another unit still reads",
        "`s_waitcnt_depctr sa_sdst(0)`",
        |inst| {
            !inst.unit.is_valu()
                && inst.reads.overlap(EXEC_PAIR)
                && !matches!(inst.op, OpKind::Global(access) if access.to_lds)
        },
        |inst| inst.drains(SA_SDST) || inst.unit.is_valu() && inst.writes_scalars(),
    )
}

/// Checks that no LDS access and global memory access follow each other with only a branch between.
fn across_branch(window: &IssueWindow<'_>) -> Result {
    let counts = |inst: &DecodedInst| match inst.op {
        OpKind::Global(access) => {
            !matches!(access.addressing, Addressing::Global { flat: true, .. })
        }
        _ => inst.is_vector_memory(),
    };
    if !counts(window.current) {
        return Ok(());
    }
    let mut has_branched = false;
    window.require_resolved(
        "a branch lies between it and an access to the other kind of memory",
        "`s_waitcnt_vscnt null, 0`",
        |inst| {
            has_branched |= matches!(inst.op, OpKind::Control(Control::Branch { .. }));
            has_branched && counts(inst) && inst.unit != window.current.unit
        },
        |inst| counts(inst) || matches!(inst.op, OpKind::Control(Control::WaitStores(0))),
    )
}

fn wmma_after_wmma(window: &IssueWindow<'_>) -> Result {
    let OpKind::Alu(Alu::Matrix(op)) = &window.current.op else {
        return Ok(());
    };
    window.require_resolved(
        "its A, B or indices are the result of a WMMA",
        "a vector instruction such as `v_nop`",
        |inst| {
            inst.unit == ExecUnit::Matrix
                && (op.inputs.into_iter().chain(op.further_inputs()))
                    .any(|input| inst.writes.overlap(input))
        },
        |inst| inst.unit.is_valu(),
    )
}

fn gfx11(window: &IssueWindow<'_>) -> Result {
    let current = window.current;
    if current.unit.is_valu() && !window.isa.is_rdna3_5() {
        let (mut vector, mut transcendental) = (0, 0);
        window.require_resolved(
            "it reads a transcendental result",
            "`s_waitcnt_depctr va_vdst(0)`",
            |inst| inst.unit == ExecUnit::Transcendental && inst.feeds(current, Span::is_vector),
            |inst| {
                vector += u32::from(inst.unit.is_valu());
                transcendental += u32::from(inst.unit == ExecUnit::Transcendental);
                vector > 5 || transcendental > 1 || inst.is_vector_memory() || inst.drains(VA_VDST)
            },
        )?;
    }
    if window.budget.lanes == 32 {
        return Ok(());
    }
    if current.unit.is_valu() {
        partial_forwarding(window)?;
    }
    mask_rewritten(window)
}

/// Checks wave64 forwarding: two sources cannot both be forwarded if `exec` changed between their writes.
fn partial_forwarding(window: &IssueWindow<'_>) -> Result {
    let current = window.current;
    // Searching backwards: the vector instructions passed, the later write and its distance, and
    // whether `exec` changed before that write.
    let (passed, switched) = (Cell::new(0), Cell::new(false));
    let later = Cell::new(None::<(Span, u32)>);
    window.require_resolved(
        "it reads results from both sides of a change of `exec`",
        "`s_waitcnt_depctr va_vdst(0)`",
        |inst| {
            let mut fed = current
                .reads
                .iter()
                .filter(|&&span| span.is_vector() && inst.valu_writes(span));
            match (fed.next(), later.get()) {
                (Some(&span), Some((other, at))) if switched.get() => {
                    return span != other && passed.get() - at <= 3;
                }
                (Some(&span), None) if passed.get() <= 4 => later.set(Some((span, passed.get()))),
                (None, Some(_))
                    if inst.unit == ExecUnit::Scalar && inst.writes.overlap(EXEC_PAIR) =>
                {
                    switched.set(true)
                }
                _ => {}
            }
            false
        },
        |inst| {
            passed.set(passed.get() + u32::from(inst.unit.is_valu()));
            passed.get() > 8 || inst.is_vector_memory() || inst.drains(VA_VDST)
        },
    )
}

/// Checks wave64 lane masks: one that is rewritten after the vector ALU used it is not ready at once.
fn mask_rewritten(window: &IssueWindow<'_>) -> Result {
    let is_mask_register = |span: Span| span.first < M0;
    let feeds_now = |inst: &&DecodedInst| inst.feeds(window.current, is_mask_register);
    let Some(position) = window.before.iter().rposition(feeds_now) else {
        return Ok(());
    };
    let writer = window.before[position];
    let (field, remedy) = match writer.unit {
        ExecUnit::Scalar => (SA_SDST, "`s_waitcnt_depctr sa_sdst(0)` after the write"),
        ExecUnit::ScalarMemory => return Ok(()),
        _ if writer.writes.overlap(Span::new(VCC, 2)) => {
            (VA_VCC, "`s_waitcnt_depctr va_vcc(0)` after the write")
        }
        _ => (VA_SDST, "`s_waitcnt_depctr va_sdst(0)` after the write"),
    };
    if window.before[position..]
        .iter()
        .any(|inst| inst.drains(field))
    {
        return Ok(());
    }
    let uses_as_mask = |inst: &DecodedInst| match &inst.op {
        OpKind::Alu(Alu::Vector(op)) => op
            .operand_of(Type::Bit)
            .is_some_and(|mask| is_mask_register(mask) && writer.writes.overlap(mask)),
        _ => false,
    };
    // A long instruction may hold a literal, which resolves the hazard as any scalar operand does.
    let has_scalar = |inst: &DecodedInst| {
        let mut spans = inst.reads.iter().chain(inst.writes.iter());
        inst.size > 4 || spans.any(|&span| is_mask_register(span))
    };
    IssueWindow {
        before: &window.before[..position],
        ..*window
    }
    .require_resolved(
        "it reads a lane mask that was rewritten just after the vector ALU used it",
        remedy,
        uses_as_mask,
        |inst| inst.drains(SA_SDST) || inst.unit.is_valu() && has_scalar(inst),
    )
}
