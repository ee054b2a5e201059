//! The state of a wave that persists across barriers.

use super::addressing::SCRATCH_BASE;
use super::barrier::BarrierState;
use super::counters::Counters;
use super::dispatch::Dispatch;
use super::progress::WaveProgress;
use super::shadow::ShadowedRegisters;
use crate::hazards::IssueHistory;
use crate::loader::DecodedProgram;
use crate::memory::Allocation;

/// The most scratch memory that a lane gets, in bytes, whatever its kernel declares.
const MAX_SCRATCH: u32 = 1 << 20;

pub(super) struct Wave {
    pub state: ShadowedRegisters,
    pub counters: Counters,
    pub arrival: BarrierState,
    pub scratch: Allocation,
    /// The index of the instruction that is being executed, or is next.
    pub pc: u32,
    /// The target of the wave's last jump.
    pub run_start: u32,
    pub history: IssueHistory,
    pub progress: WaveProgress,
    pub has_ended: bool,
}

fn scratch(program: &DecodedProgram) -> Allocation {
    let descriptor = &program.descriptor;
    let per_lane = if descriptor.has_scratch() {
        descriptor.scratch_bytes().min(MAX_SCRATCH)
    } else {
        0
    };
    let size = u64::from(per_lane.next_multiple_of(4)) * program.budget.lanes as u64;
    Allocation::new(SCRATCH_BASE, size)
}

impl Wave {
    pub fn new(program: &DecodedProgram) -> Wave {
        Wave {
            state: ShadowedRegisters::new(program.budget),
            counters: Counters::new(),
            arrival: BarrierState::default(),
            scratch: scratch(program),
            pc: 0,
            run_start: 0,
            history: IssueHistory::default(),
            progress: WaveProgress::default(),
            has_ended: true,
        }
    }

    pub fn restart(&mut self, dispatch: &Dispatch<'_>, group: [u32; 3], number: usize) {
        dispatch.start(&mut self.state, group, number);
        self.arrival = BarrierState::default();
        (self.scratch, self.history) = (scratch(dispatch.program), IssueHistory::default());
        self.progress = WaveProgress::default();
        (self.pc, self.run_start, self.has_ended) = (dispatch.entry, dispatch.entry, false);
    }
}
