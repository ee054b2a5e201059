//! Emits reductions across the lanes of a wave.

use super::KernelBuilder;
use crate::isa::{Label, Op, Reg};

/// The number of lanes that can read each other's registers on every processor.
pub const SHUFFLE_LANES: u32 = 32;

impl KernelBuilder {
    /// Gives each of `team` neighbouring lanes the reduction of their `value`s. `combine` merges
    /// its second operand into its first. `team` is a power of two, up to [`SHUFFLE_LANES`].
    pub fn reduce_lanes(&mut self, value: Reg, team: u32, combine: impl Fn(&mut Self, Reg, Reg)) {
        let lane = self.make(Op::And, (self.wave_size - 1, self.entry.thread));
        let own = self.times(lane, 4);
        for bit in 0..team.ilog2() {
            let (other, theirs) = (
                self.make(Op::Xor, (4 << bit, own)),
                self.vector(value.words()),
            );
            for (to, from) in theirs.each().zip(value.each()) {
                self.set(to, Op::ReadOtherLane, (other, from));
            }
            combine(self, value, theirs);
        }
    }

    /// Branches to `target` if `vcc` has any lane set.
    pub fn branch_if_any(&mut self, target: Label) {
        let any = self.mask();
        self.or_masks(any, self.vcc(), self.vcc());
        self.run(Op::BranchIf, target);
    }
}
