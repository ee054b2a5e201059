//! Checks the hazards of MFMA and dot products, whose results arrive many cycles after they issue.

use tensile_core::Family;

use super::{EXEC_PAIR, IssueWindow, MAX_WAIT_STATES};
use crate::alu::MatrixElement;
use crate::fault::Result;
use crate::isa::register::{A0, Span};
use crate::isa::{Alu, DecodedInst, ExecUnit, Isa, OpKind};

/// The unit that runs an MFMA.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Pipe {
    /// The matrix cores proper, which AMD calls XDL.
    Core,
    /// f32 from gfx940 on.
    Single,
    Double,
}

#[derive(Clone, Copy)]
struct Mfma {
    result: Span,
    addend: Span,
    pipe: Pipe,
    /// The duration, in wait states.
    passes: u32,
    /// 1 where gfx950 needs a wait state more than gfx942.
    slower: u32,
}

impl Mfma {
    fn of(inst: &DecodedInst, isa: Isa) -> Option<Mfma> {
        let OpKind::Alu(Alu::Matrix(op)) = &inst.op else {
            return None;
        };
        let (shape, result, addend) = (op.shape, op.result, op.addend);
        let gfx950 = isa.family == Family::Cdna4;
        let pipe = match shape.inputs[0] {
            MatrixElement::F64 => Pipe::Double,
            MatrixElement::F32 if isa.is_cdna3_or_later() => Pipe::Single,
            _ => Pipe::Core,
        };
        let passes = match (pipe, shape.size as u32) {
            (Pipe::Double, 4) => 4,
            (Pipe::Double, _) if gfx950 => 16,
            (Pipe::Core, size) if shape.is_half_rate() => size / 2,
            (Pipe::Core, size) if isa.is_cdna3_or_later() && shape.blocks == 1 => size / 4,
            (_, size) => size / 2,
        };
        Some(Mfma {
            result,
            addend: addend.span(result.len),
            pipe,
            passes,
            slower: (gfx950 && passes > 2).into(),
        })
    }

    /// Returns the wait states until the vector ALU, or an MFMA as A or B, may read the result.
    fn latency(self) -> u32 {
        match (self.pipe, self.passes) {
            (Pipe::Core, passes) => passes + 3 + self.slower,
            (Pipe::Single, passes) | (Pipe::Double, passes @ 4) => passes + 2,
            (Pipe::Double, passes) => passes + 3,
        }
    }
}

impl IssueWindow<'_> {
    /// Requires `needed` wait states since the last MFMA that wrote any of `span`.
    fn after_mfma(&self, span: Span, why: &str, needed: impl Fn(Mfma) -> u32) -> Result {
        if !span.is_vector() {
            return Ok(());
        }
        self.require_distance(MAX_WAIT_STATES, why, |inst| {
            let wrote = inst.unit == ExecUnit::Matrix && inst.writes[0].overlaps(span);
            wrote
                .then(|| Mfma::of(inst, self.isa).map(&needed))
                .flatten()
        })
    }

    /// Requires `needed` wait states since the last MFMA that reads any of `span` as C.
    fn after_addend_read(&self, span: Span, needed: impl Fn(Mfma) -> Option<u32>) -> Result {
        self.require_distance(
            MAX_WAIT_STATES,
            "it overwrites the C of an MFMA that still reads it",
            |inst| {
                Mfma::of(inst, self.isa)
                    .filter(|mfma| mfma.addend.overlaps(span))
                    .and_then(&needed)
            },
        )
    }

    fn after_valu(&self) -> Result {
        let is_plain = |inst: &DecodedInst| {
            matches!(inst.unit, ExecUnit::Vector | ExecUnit::Transcendental)
                || inst.unit == ExecUnit::Dot && self.isa.family == Family::Cdna1
        };
        let is_guarded =
            |span: Span| span.is_vector() && (span.first < A0 || self.isa.family != Family::Cdna1);
        self.wait(
            4,
            "it follows a write to `exec` by the vector ALU",
            |inst| inst.valu_writes(EXEC_PAIR),
        )?;
        // An MFMA cannot issue within two wait states of the last one. LLVM counts that
        // one as a single wait state, but AMD's own kernels rely on its true length.
        let previous = self.before.last().map(|inst| inst.unit);
        if self.current.unit == ExecUnit::Matrix && previous == Some(ExecUnit::Matrix) {
            return Ok(());
        }
        self.wait(2, "it reads a result of the vector ALU", |inst| {
            is_plain(inst) && inst.feeds(self.current, is_guarded)
        })
    }
}

const READ_EARLY: &str = "it reads the result of an MFMA";
const ADDED_EARLY: &str = "its C overlaps the result of an MFMA";
const WRITTEN_EARLY: &str = "it overwrites the result of an MFMA";

/// Checks gfx908, where only MFMA and two moves access the accumulation registers.
pub(super) fn gfx908(window: &IssueWindow<'_>) -> Result {
    let current = window.current;
    let after_move = |span: Span, states| {
        window.wait(
            states,
            "it uses an accumulation register that was just written",
            |inst| inst.name == "v_accvgpr_write_b32" && inst.writes.overlap(span),
        )
    };
    match &current.op {
        OpKind::Alu(Alu::Matrix(op)) => {
            window.after_valu()?;
            for input in op.inputs {
                window.after_mfma(input, READ_EARLY, |_| 4)?;
                after_move(input, 3)?;
            }
            let addend = op.addend.span(op.result.len);
            window.after_mfma(addend, ADDED_EARLY, |earlier| {
                if earlier.result == addend { 0 } else { 2 }
            })?;
            after_move(addend, 1)
        }
        OpKind::Alu(_) if current.name == "v_accvgpr_read_b32" => {
            window.after_mfma(current.reads[0], READ_EARLY, |earlier| earlier.passes + 2)?;
            after_move(current.reads[0], 3)
        }
        OpKind::Alu(_) if current.name == "v_accvgpr_write_b32" => {
            window.after_valu()?;
            after_move(current.writes[0], 3)?;
            window.after_mfma(current.writes[0], WRITTEN_EARLY, |earlier| {
                earlier.passes - 1
            })?;
            window.after_addend_read(current.writes[0], |earlier| {
                Some(earlier.passes.saturating_sub(3))
            })
        }
        OpKind::Global(_) | OpKind::Lds(_) | OpKind::LdsPermute(_) => {
            window.wait(
                2,
                "it reads a value just moved from an accumulation register",
                |inst| inst.name == "v_accvgpr_read_b32" && inst.feeds(current, Span::is_vector),
            )?;
            let follows_move = window
                .before
                .last()
                .is_some_and(|inst| inst.name.starts_with("v_accvgpr"));
            window.wait(
                2 * u32::from(follows_move),
                "it reads a vector ALU result across a `v_accvgpr` move",
                |inst| inst.unit.is_valu() && inst.feeds(current, Span::is_vector),
            )
        }
        _ => Ok(()),
    }
}

/// Checks gfx90a and later CDNA processors.
pub(super) fn gfx90a(window: &IssueWindow<'_>) -> Result {
    let (current, isa) = (window.current, window.isa);
    if let (OpKind::Alu(Alu::Matrix(op)), Some(mfma)) = (&current.op, Mfma::of(current, isa)) {
        window.after_valu()?;
        (op.inputs.into_iter().chain(op.further_inputs()))
            .try_for_each(|input| window.after_mfma(input, READ_EARLY, Mfma::latency))?;
        return window.after_mfma(mfma.addend, ADDED_EARLY, |earlier| {
            chained(earlier, mfma, isa)
        });
    }
    let is_memory = !current.unit.is_valu();
    for &span in current.reads.iter() {
        window.after_mfma(span, READ_EARLY, |earlier| {
            match (earlier.pipe, earlier.passes) {
                (Pipe::Double, 4) if is_memory => 9,
                (Pipe::Double, _) if is_memory => 18,
                _ => earlier.latency(),
            }
        })?;
    }
    for &span in current.writes.iter().filter(|span| span.is_vector()) {
        window.after_mfma(span, WRITTEN_EARLY, |earlier| {
            if earlier.pipe == Pipe::Double {
                earlier.latency().min(11)
            } else {
                earlier.latency()
            }
        })?;
        window.after_addend_read(span, |earlier| {
            (earlier.pipe == Pipe::Core).then_some(earlier.passes - 1)
        })?;
    }
    after_double(window)?;
    after_dot(window)
}

/// Returns the wait states from one MFMA to another whose C overlaps its result.
fn chained(earlier: Mfma, later: Mfma, isa: Isa) -> u32 {
    match (earlier.pipe, later.pipe) {
        (Pipe::Double, Pipe::Core) => 0,
        (Pipe::Double, Pipe::Double) if earlier.result == later.addend => {
            4 * u32::from(earlier.passes == 4)
        }
        _ if earlier.result == later.addend => {
            2 * u32::from(isa.is_cdna3_or_later() && earlier.passes == 2)
        }
        (Pipe::Double, _) => earlier.passes + u32::from(earlier.passes > 4),
        (Pipe::Single, Pipe::Core) => 0,
        (Pipe::Single, _) => earlier.passes,
        (Pipe::Core, Pipe::Core) if isa.family == Family::Cdna2 => earlier.passes,
        (Pipe::Core, Pipe::Core) => earlier.passes + 1 + u32::from(isa.family == Family::Cdna4),
        (Pipe::Core, _) => earlier.passes + 1 + earlier.slower,
    }
}

fn after_double(window: &IssueWindow<'_>) -> Result {
    let current = window.current;
    let is_double = |inst: &DecodedInst| {
        Mfma::of(inst, window.isa).is_some_and(|mfma| mfma.pipe == Pipe::Double)
    };
    if matches!(current.name, "v_fma_f64" | "v_fmac_f64") {
        return window.wait(2, "it shares its unit with an f64 MFMA", is_double);
    }
    let hidden = window.isa.family == Family::Cdna2
        && !current.unit.is_valu()
        && window.before.last().is_some_and(|inst| is_double(inst));
    window.wait(
        2 * u32::from(hidden),
        "it reads a vector ALU result across an f64 MFMA",
        |inst| inst.unit.is_valu() && inst.feeds(current, Span::is_vector),
    )
}

/// Checks uses of a dot product's result. Only the same opcode may use it at once, as its addend.
fn after_dot(window: &IssueWindow<'_>) -> Result {
    let current = window.current;
    window.wait(3, "it uses the result of a dot product", |inst| {
        inst.unit == ExecUnit::Dot
            && match &current.op {
                OpKind::Alu(Alu::Vector(op)) if current.name == inst.name => op.operands[..2]
                    .iter()
                    .any(|&span| inst.writes.overlap(span)),
                _ => inst.feeds(current, Span::is_vector) || current.writes.overlap(inst.writes[0]),
            }
    })
}
