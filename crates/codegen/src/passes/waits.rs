//! Inserts a wait before the first use of each load's result, and before each barrier.
//!
//! A wait's count is the number of accesses that were issued later and must complete later.
//! Anything else that the hardware counts, such as a store, only makes the wait safer.

use super::flow::{Pass, RecentFacts, State};
use crate::capabilities::Capabilities;
use crate::isa::{Inst, Op, OpFormat, Reg, SourceOperand, WaitCounts};

#[derive(Clone, Copy, PartialEq)]
enum AccessQueue {
    Memory,
    Lds,
    /// Scalar loads, which complete in any order.
    Scalar,
    /// Flat accesses, which count as memory and as LDS, and complete in any order.
    Flat,
}

#[derive(Clone, Copy, PartialEq)]
struct Access {
    queue: AccessQueue,
    dst: Option<Reg>,
    /// Whether it is a load to LDS.
    fills_lds: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Wait {
    counts: WaitCounts,
    /// Whether to wait for all scalar loads.
    scalar: bool,
}

/// Accesses that may be outstanding. An access's age is the number of later ones in its queue.
#[derive(Clone, Default)]
pub struct PendingAccesses {
    accesses: RecentFacts<Access>,
    /// For each file, the awaited registers modulo 128. Most instructions touch none.
    filter: [u128; 3],
}

fn bits(reg: Reg) -> u128 {
    (u128::MAX >> (128 - reg.words())).rotate_left(reg.index)
}

impl PendingAccesses {
    fn refresh_filter(&mut self) {
        self.filter = [0; 3];
        for dst in self.accesses.0.iter().filter_map(|(access, _)| access.dst) {
            self.filter[dst.file as usize] |= bits(dst);
        }
    }

    /// Returns the wait after which every access that `awaited` picks has completed.
    fn wait_for(&self, awaited: impl Fn(Access) -> bool) -> Wait {
        let (mut counts, mut scalar) = (WaitCounts::default(), false);
        let lower =
            |count: &mut Option<u8>, to: u8| *count = Some(count.map_or(to, |count| count.min(to)));
        let accesses = self.accesses.0.iter();
        for &(access, later) in accesses.filter(|&&(access, _)| awaited(access)) {
            match access.queue {
                AccessQueue::Memory => lower(&mut counts.memory, later),
                AccessQueue::Lds => lower(&mut counts.lds, later),
                AccessQueue::Scalar => scalar = true,
                AccessQueue::Flat => (counts.memory, counts.lds) = (Some(0), Some(0)),
            }
        }
        Wait { counts, scalar }
    }

    fn wait(&mut self, Wait { counts, scalar }: Wait) {
        let survives = |count: Option<u8>, later: u8| count.is_none_or(|count| later < count);
        self.accesses
            .0
            .retain(|&(access, later)| match access.queue {
                AccessQueue::Memory => survives(counts.memory, later),
                AccessQueue::Lds => survives(counts.lds, later),
                AccessQueue::Scalar => !scalar,
                AccessQueue::Flat => counts.lds != Some(0) || counts.memory != Some(0),
            });
        self.refresh_filter();
    }

    fn issue(&mut self, access: Access, oldest: u8) {
        for (other, later) in &mut self.accesses.0 {
            if other.queue == access.queue {
                *later = oldest.min(*later + 1);
            }
        }
        self.accesses.note(access, 0);
        if let Some(dst) = access.dst {
            self.filter[dst.file as usize] |= bits(dst);
        }
    }
}

impl State for PendingAccesses {
    fn merge(&mut self, other: &Self) -> bool {
        let changed = self.accesses.merge(&other.accesses);
        self.refresh_filter();
        changed
    }
}

pub struct Waits<'a>(pub &'a Capabilities);

impl Waits<'_> {
    /// Appends a wait, and returns all that it waits for.
    fn emit(&self, Wait { mut counts, scalar }: Wait, out: &mut Vec<Inst>) -> Wait {
        if self.0.has_split_waits() {
            let waits = [
                (Op::WaitLoads, counts.memory),
                (Op::WaitLds, counts.lds),
                (Op::WaitScalarLoads, scalar.then_some(0)),
            ];
            let inst = |(op, count): (Op, Option<u8>)| {
                Some(Inst::new(op, None, &[u32::from(count?).into()]))
            };
            out.extend(waits.into_iter().filter_map(inst));
            return Wait { counts, scalar };
        }
        // Scalar loads share the counter of LDS.
        counts.lds = scalar.then_some(0).or(counts.lds);
        out.push(Inst::new(Op::Wait, None, &[SourceOperand::Counts(counts)]));
        let scalar = counts.lds == Some(0);
        Wait { counts, scalar }
    }
}

impl Pass for Waits<'_> {
    type State = PendingAccesses;

    fn step(&self, pending: &mut PendingAccesses, inst: &Inst, out: &mut Vec<Inst>) {
        let touched = || inst.sources().chain(inst.dst);
        let wait = if matches!(inst.op, Op::Barrier | Op::SignalBarrier) {
            pending.wait_for(|access| access.queue == AccessQueue::Lds || access.fills_lds)
        } else if touched().any(|reg| pending.filter[reg.file as usize] & bits(reg) != 0) {
            pending.wait_for(|access| {
                access
                    .dst
                    .is_some_and(|dst| touched().any(|reg| reg.overlaps(dst)))
            })
        } else {
            Wait::default()
        };
        if wait != Wait::default() {
            pending.wait(self.emit(wait, out));
        }
        out.push(*inst);

        let [memory, lds] = self.0.max_wait_counts();
        let fills_lds = inst.op == Op::LoadToLds;
        let (queue, no_wait) = match inst.op.format() {
            OpFormat::Smem => (AccessQueue::Scalar, lds),
            OpFormat::Ds => (AccessQueue::Lds, lds),
            OpFormat::Global if inst.dst.is_none() && !fills_lds => return,
            OpFormat::Global if self.0.has_global_instructions() => (AccessQueue::Memory, memory),
            OpFormat::Global => (AccessQueue::Flat, memory),
            _ => return,
        };
        let dst = inst.dst;
        pending.issue(
            Access {
                queue,
                dst,
                fills_lds,
            },
            no_wait - 1,
        );
    }
}
