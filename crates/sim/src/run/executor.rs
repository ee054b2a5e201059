//! The interpreter's loop, which runs one wave from one barrier to the next.

use super::control::Continuation;
use super::counters::{CounterQueue, Outstanding, PENDING_MARKS};
use super::dispatch::Dispatch;
use super::group::{ExecutionCounts, WorkGroupState};
use super::lds::Footprint;
use super::shadow::UNDEFINED_MARKS;
use super::wave::Wave;
use crate::alu::PlainFma;
use crate::fault::Result;
use crate::isa::register::{EXEC, Span};
use crate::isa::{Alu, DecodedInst, OpKind, Transfer, TransferKind};

/// A running wave, and the state that it can access.
pub(super) struct WaveExecutor<'a> {
    pub dispatch: &'a Dispatch<'a>,
    pub wave: &'a mut Wave,
    pub shared: &'a mut WorkGroupState,
    pub counts: &'a mut ExecutionCounts,
}

impl WaveExecutor<'_> {
    /// Runs to the next barrier or the end. After a fault, `pc` is the faulting instruction.
    pub fn run(&mut self) -> Result {
        self.carry_over_barrier()?;
        let code = &self.dispatch.program.code[..];
        loop {
            let inst = &code[self.wave.pc as usize];
            match &inst.op {
                OpKind::Alu(alu) => self.alu(inst, alu)?,
                OpKind::Control(control) => match self.control(inst, control)? {
                    Continuation::Next => {}
                    Continuation::Jumped => continue,
                    Continuation::Pause => return Ok(()),
                },
                _ => self.memory(inst)?,
            }
            self.wave.pc += 1;
        }
    }

    #[inline(always)]
    fn alu(&mut self, inst: &DecodedInst, alu: &Alu) -> Result {
        let state = &mut self.wave.state;
        let marks = |register: u16| state.marks[usize::from(register)];
        if let Alu::Vector(op) = alu
            && let Some(fma @ PlainFma([a, b, c, d])) = op.as_plain_fma()
            && marks(a) | marks(b) | marks(c) | marks(d) | marks(EXEC) == 0
            && (state.real.lanes() == 32 || marks(EXEC + 1) == 0)
            && state.real.all_active()
        {
            fma.execute(&mut state.real);
            return Ok(());
        }
        let (read, written) = (state.marks_of(&inst.reads), state.marks_of(&inst.writes));
        if read | written == 0 {
            alu.execute(&mut state.real, &mut self.shared.outputs);
            return Ok(());
        }
        self.marked_alu(inst, alu, read, written)
    }

    #[inline(never)]
    fn marked_alu(&mut self, inst: &DecodedInst, alu: &Alu, read: u8, written: u8) -> Result {
        if (read | written) & PENDING_MARKS != 0 {
            self.check_waits(inst, 0)?;
        }
        let (state, outputs) = (&mut self.wave.state, &mut self.shared.outputs);
        if read & UNDEFINED_MARKS == 0
            && (written & UNDEFINED_MARKS == 0 || alu.overwrites(&state.real))
        {
            alu.execute(&mut state.real, outputs);
            state.mark_defined(&inst.writes);
        } else {
            state.run_both(inst, self.wave.pc, |registers| {
                alu.execute(registers, outputs)
            });
        }
        Ok(())
    }

    #[inline(never)]
    fn memory(&mut self, inst: &DecodedInst) -> Result {
        if self.wave.state.real.exec() == 0 && !matches!(inst.op, OpKind::ScalarLoad(_)) {
            self.counts.idle[self.wave.pc as usize] += 1;
        }
        match &inst.op {
            OpKind::ScalarLoad(load) => self
                .prepare(inst, 0)
                .and_then(|()| self.scalar_load(inst, load)),
            OpKind::Lds(access) => self
                .prepare(inst, CounterQueue::Lds as u8)
                .and_then(|()| self.lds_access(inst, access)),
            OpKind::Global(access) => {
                // gfx12 counts its loads in order, but may write their results in any.
                let in_order = !self.dispatch.program.isa.is_gfx12();
                self.prepare(inst, CounterQueue::Vector as u8 * u8::from(in_order))?;
                self.global_access(inst, access)
            }
            OpKind::LdsPermute(op) => {
                self.prepare(inst, CounterQueue::Lds as u8)?;
                self.wave
                    .state
                    .run_both(inst, self.wave.pc, |registers| op.execute(registers));
                self.issue(CounterQueue::Lds, inst.writes[0], None);
                Ok(())
            }
            OpKind::Invalid(cause) => Err(cause.clone()),
            OpKind::Alu(_) | OpKind::Control(_) => unreachable!("`run` handles these"),
        }
    }

    /// Writes what a vector memory instruction returns to its registers, and counts it as outstanding.
    pub fn deliver(
        &mut self,
        inst: &DecodedInst,
        transfer: Transfer,
        queue: CounterQueue,
        footprint: Option<Footprint>,
    ) -> Result {
        if let Some(bits) = transfer.transposed {
            self.transpose_loaded(transfer.words(), bits)?;
        }
        let (isa, data) = (self.dispatch.program.isa, &mut self.shared.data);
        let (state, pc) = (&mut self.wave.state, self.wave.pc);
        let result = inst.writes.first().copied().unwrap_or_default();
        if result.len == 0 {
            // From gfx10 on, accesses without a result have their own counter, which guards no register.
            if queue == CounterQueue::Vector && isa.is_rdna() {
                return Ok(());
            }
        } else if transfer.bytes >= 4 || !matches!(transfer.direction, TransferKind::Load) {
            state.receive(result, data, u32::MAX, pc);
        } else {
            let field = transfer.half.map_or(u32::MAX, |shift| 0xffff << shift);
            let (values, undefined) = (&mut data.values[0], &mut data.undefined[0]);
            for bits in values.iter_mut().chain(undefined.iter_mut()) {
                *bits = transfer.extend(*bits) << transfer.half.unwrap_or(0) & field;
            }
            state.receive(result, data, transfer.bits_loaded(isa), pc);
        }
        self.issue(queue, result, footprint);
        Ok(())
    }

    /// Records the current instruction as outstanding, with the registers and LDS bytes that it accesses.
    pub fn issue(&mut self, queue: CounterQueue, result: Span, footprint: Option<Footprint>) {
        let operation = Outstanding {
            at: self.wave.pc,
            result,
            footprint,
        };
        let wave = &mut *self.wave;
        wave.counters.issue(queue, operation, &mut wave.state);
        // A full counter stalls the wave until an operation completes.
        let (vm, lgkm) = self.dispatch.program.isa.counter_limits();
        match queue {
            CounterQueue::Vector => self.retire(queue, vm),
            CounterQueue::Lds => self.retire(queue, lgkm),
            CounterQueue::Scalar => self.retire(queue, u8::MAX - 1),
        }
    }

    fn retire(&mut self, queue: CounterQueue, left: u8) {
        self.wave
            .counters
            .retire(queue, left, &mut self.wave.state, |operation| {
                self.wave.arrival.note_done(operation);
                if let (CounterQueue::Vector, Some(footprint)) = (queue, &operation.footprint) {
                    self.shared.lds.count_incoming(footprint, -1);
                }
            });
    }

    pub fn wait(&mut self, vm: u8, lgkm: u8, scalars: bool) {
        self.retire(CounterQueue::Vector, vm);
        self.retire(CounterQueue::Lds, lgkm);
        if scalars {
            self.retire(CounterQueue::Scalar, 0);
        }
    }
}
