//! Checks an instruction's registers: their loads must be waited for, and their values defined.

use super::counters::PENDING_MARKS;
use super::executor::WaveExecutor;
use super::shadow::UNDEFINED_MARKS;
use crate::FaultKind;
use crate::fault::Result;
use crate::isa::register::{EXEC, Span};
use crate::isa::{DecodedInst, OpKind};

impl WaveExecutor<'_> {
    /// Faults if a pending load has yet to write a register that `inst` uses. A load through a queue
    /// in `in_order` may overwrite an earlier load's register.
    #[cold]
    pub fn check_waits(&self, inst: &DecodedInst, in_order: u8) -> Result {
        if !self.dispatch.options.checks.waits {
            return Ok(());
        }
        let program = self.dispatch.program;
        let uses = [
            (&inst.reads, PENDING_MARKS, "reads"),
            (&inst.writes, PENDING_MARKS & !in_order, "overwrites"),
        ];
        for (spans, marks, verb) in uses {
            let early = |register| {
                let used = inst.bits_used(register, program.isa);
                let matters =
                    |load: u32| program.code[load as usize].bits_delivered(program.isa) & used != 0;
                let writer = self.wave.counters.writer(register, marks, matters)?;
                Some((register, writer))
            };
            let mut registers = spans.iter().flat_map(|span| span.registers());
            if let Some((register, (load, queue, later))) = registers.find_map(early) {
                return Err(FaultKind::MissingWait.because(format_args!(
                    "it {verb} {} before {} is known to be done, which takes `{}`",
                    Span::new(register, 1),
                    self.describe(load),
                    queue.wait(later, program.isa),
                )));
            }
        }
        Ok(())
    }

    fn describe(&self, index: u32) -> String {
        let inst = &self.dispatch.program.code[index as usize];
        format!("`{inst}` at {:#x}", inst.address)
    }

    /// Checks the waits of a non-ALU instruction, and makes the twins of the registers it reads valid.
    #[inline(always)]
    pub fn prepare(&mut self, inst: &DecodedInst, in_order: u8) -> Result {
        let read = self.wave.state.marks_of(&inst.reads);
        let written = self.wave.state.marks_of(&inst.writes);
        if (read | written & !in_order) & PENDING_MARKS != 0 {
            self.check_waits(inst, in_order)?;
        }
        if read & UNDEFINED_MARKS != 0 {
            self.wave.state.split_all(&inst.reads, self.wave.pc);
            if let Some(exec) = inst.reads.iter().find(|span| span.first == EXEC) {
                self.require_defined(&[*exec], "`exec`")?;
            }
        }
        Ok(())
    }

    /// Faults if a scalar register, or an active lane of a vector register, is undefined.
    #[inline]
    pub fn require_defined(&self, spans: &[Span], what: &str) -> Result {
        let state = &self.wave.state;
        let is_undefined = |&span: &Span| {
            let lanes = if span.is_vector() {
                state.real.exec()
            } else {
                1
            };
            state.undefined_lanes(span, lanes) != 0
        };
        match state.marks_of(spans) != 0 && spans.iter().any(is_undefined) {
            true => self.undefined(spans, what),
            false => Ok(()),
        }
    }

    /// Reports that `what` depends on an undefined value in `spans`, or else in memory.
    #[cold]
    pub fn undefined(&self, spans: &[Span], what: &str) -> Result {
        if !self.dispatch.options.checks.uninitialised {
            return Ok(());
        }
        let origin = self.wave.state.origin(spans).unwrap_or(self.wave.pc);
        let from_lds = matches!(
            self.dispatch.program.code[origin as usize].op,
            OpKind::Lds(_)
        );
        let (kind, source) = match from_lds && self.shared.read_beyond_lds {
            true => (
                FaultKind::BeyondDescriptor,
                "LDS that is uninitialised or beyond the declared size",
            ),
            false => (FaultKind::Uninitialised, "an uninitialised value"),
        };
        Err(kind.because(format_args!(
            "{what} depends on {source}, probably read by {}",
            self.describe(origin)
        )))
    }
}
