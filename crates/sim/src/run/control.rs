//! Executes the control instructions: waits, jumps, barriers and mode changes.

use super::counters::CounterQueue;
use super::executor::WaveExecutor;
use crate::fault::Result;
use crate::isa::register::{MODE, Span};
use crate::isa::{Control, DecodedInst, SrcOperand};
use crate::memory::Word;
use crate::{FaultKind, hazards};

/// How a wave continues after a control instruction.
pub(super) enum Continuation {
    Next,
    /// The wave jumped, and `pc` is the target.
    Jumped,
    /// The wave reached a barrier or its end.
    Pause,
}

impl WaveExecutor<'_> {
    #[inline(never)]
    pub fn control(&mut self, inst: &DecodedInst, control: &Control) -> Result<Continuation> {
        self.prepare(inst, 0)?;
        let (program, pc) = (self.dispatch.program, self.wave.pc);

        match *control {
            Control::Nop(_) | Control::WaitDependencies(_) | Control::WaitStores(_) => {}
            Control::Wait {
                vm, lgkm, scalars, ..
            } => self.wait(vm, lgkm, scalars),
            Control::InvalidateCache => self.issue(CounterQueue::Vector, Span::default(), None),
            Control::Signal => self.signal()?,
            Control::Branch {
                test,
                if_zero,
                target,
            } => {
                if self.is_zero(test)? == if_zero {
                    return self.jump(target.index, target.address);
                }
            }
            Control::Jump { to, link } => {
                self.require_defined(&inst.reads, "the target")?;
                let state = &mut self.wave.state;
                let target = to.map(|to| state.real.value(to, 2, 0).wrapping_sub(program.base));
                let next = program.base + inst.address + u64::from(inst.size);
                state.receive_scalar(link, Word::defined(next as u32), pc);
                state.receive_scalar(link + 1, Word::defined((next >> 32) as u32), pc);
                if let Some(address) = target {
                    return self.jump(program.index_of(address), address);
                }
            }
            Control::GetMode { to, shift, mask } => {
                let bits = self.wave.state.real.scalar(MODE) >> shift & mask;
                self.wave.state.receive_scalar(to, Word::defined(bits), pc);
            }
            Control::SetMode { from, shift, mask } => {
                let registers = &mut self.wave.state.real;
                let mode = registers.scalar(MODE) & !(mask << shift)
                    | (registers.value(from, 1, 0) as u32 & mask) << shift;
                check_mode(mode)?;
                registers.set_scalar(MODE, mode);
            }
            Control::Barrier => {
                self.await_barrier()?;
                self.wave.pc += 1;
                return Ok(Continuation::Pause);
            }
            Control::End => {
                self.end_run()?;
                self.wait(0, 0, true);
                self.wave.has_ended = true;
                return Ok(Continuation::Pause);
            }
        }
        Ok(Continuation::Next)
    }

    fn is_zero(&self, test: Span) -> Result<bool> {
        let state = &self.wave.state;
        let undefined = |register| state.undefined(register, 0);
        let surely_set = test
            .registers()
            .any(|register| state.real.scalar(register) & !undefined(register) != 0);
        if !surely_set && test.registers().any(|register| undefined(register) != 0) {
            self.undefined(&[test], "the branch")?;
        }
        Ok(state
            .real
            .value(SrcOperand::Scalar(test.first), test.len, 0)
            == 0)
    }

    fn jump(&mut self, index: Option<u32>, address: u64) -> Result<Continuation> {
        self.end_run()?;
        let lost = || {
            FaultKind::IllegalInstruction.because(format_args!(
                "no instruction of the kernel starts at {address:#x}"
            ))
        };
        self.wave.pc = index.ok_or_else(lost)?;
        self.wave.run_start = self.wave.pc;
        Ok(Continuation::Jumped)
    }

    /// Counts the instructions since the last jump, including this one, and checks them for hazards.
    fn end_run(&mut self) -> Result {
        let run = self.wave.run_start..self.wave.pc + 1;
        let limit = self.dispatch.options.step_limit;
        self.counts.changes[run.start as usize] += 1;
        self.counts.changes[run.end as usize] -= 1;
        self.wave.progress.advance(run.len() as u64, limit)?;
        if !self.dispatch.options.checks.hazards {
            return Ok(());
        }
        hazards::check(self.dispatch.program, &mut self.wave.history, run).map_err(
            |(index, cause)| {
                self.wave.pc = index;
                cause
            },
        )
    }
}

/// Checks that the simulator supports a value of the `MODE` register.
pub(super) fn check_mode(mode: u32) -> Result {
    let what = match (mode & 15, mode >> 4 & 3, mode >> 6 & 3, mode >> 23 & 1) {
        (0, 0 | 3, 3, 0) => return Ok(()),
        (1.., ..) => "rounding other than to nearest",
        (.., 1) => "saturating 16-bit overflow",
        _ => "this handling of denormals",
    };
    Err(FaultKind::Unsupported.because(format_args!(
        "the simulator does not implement {what} (mode {mode:#x})"
    )))
}
