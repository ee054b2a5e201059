//! Emits one iteration of the K loop: its products, with a timeline's accesses between them.

use super::KTiles;
use super::input_registers::{InputRegisters, ThroughLds};
use super::timeline::{Loads, LoopEvent, Timeline, first_use_order};
use crate::emit::KernelBuilder;
use crate::gemm::input::Fragments;
use crate::gemm::multiply::{Accumulators, Multiply, Products};
use crate::gemm::plan::KernelPlan;
use crate::isa::{Op, Reg};

/// The number of early exits from the last iteration, for when the only K tile is short.
const EXITS: u32 = 8;

/// The state that all iterations share.
pub struct KLoop<'a> {
    pub plan: &'a KernelPlan<'a>,
    pub k_tiles: &'a KTiles,
    pub accumulators: &'a Accumulators,
    pub inputs: Vec<InputRegisters<'a>>,
    /// With two LDS buffers, the bytes from the one that is read to the other.
    pub other_buffer: Option<Reg>,
}

impl<'a> KLoop<'a> {
    /// Emits an iteration that only multiplies. With a `length`, it may skip the steps beyond that.
    pub fn multiply_only(&self, b: &mut KernelBuilder, length: Option<Reg>) {
        self.iteration(b, Timeline::new(self.plan, self.fragments()), length);
    }

    /// Emits an iteration that also writes the next K tile to LDS.
    pub fn multiply_and_fetch(&self, b: &mut KernelBuilder, loads: Loads) {
        let staged = self
            .inputs
            .iter()
            .map(|regs| regs.lds.as_ref().filter(|lds| lds.copier.is_none()));
        let writers = Vec::from_iter(staged.map(|lds| lds.map(|lds| &lds.writer)));
        let timeline = Timeline::new(self.plan, self.fragments());
        self.iteration(b, timeline.with_prefetch(&writers, loads), None);
    }

    fn iteration(&self, b: &mut KernelBuilder, timeline: Timeline, length: Option<Reg>) {
        let mut multiply = Multiply::new(self.plan, self.accumulators, self.fragments());
        let products = Products::of(self.plan);
        let (per_step, per_iteration) = (products.per_step, products.per_iteration);
        let k_layout = &self.plan.k_layout;
        let exit = length.map(|length| (length, b.label()));
        let between_exits = k_layout.steps.div_ceil(EXITS) * per_step;
        let mut events = timeline.events().into_iter().peekable();
        for product in 0..per_iteration {
            if let Some((length, end)) =
                exit.filter(|_| product > 0 && product.is_multiple_of(between_exits))
            {
                b.branch_if(
                    Op::SCmpGe,
                    (product / per_step * k_layout.step, length),
                    end,
                );
            }
            while let Some((_, event)) = events.next_if(|&(at, _)| at <= product) {
                self.issue(b, event);
            }
            multiply.product(b, product);
        }
        events.for_each(|(_, event)| self.issue(b, event));
        exit.inspect(|&(_, end)| b.place(end));
        self.forget_addresses();
    }

    fn forget_addresses(&self) {
        for (_, lds) in self.staged() {
            lds.read_address.forget_copies();
            lds.writer.address.forget_copies();
        }
    }

    fn issue(&self, b: &mut KernelBuilder, event: LoopEvent) {
        match event {
            LoopEvent::Seek { input } => {
                let InputRegisters { loader, .. } = &self.inputs[input];
                loader.seek(b, self.k_tiles.cursor.into());
            }
            LoopEvent::Advance => self.k_tiles.advance(b),
            LoopEvent::Load { input, vector } => self.inputs[input].load(b, vector),
            LoopEvent::Round {
                input,
                vector,
                word,
            } => self.inputs[input].staging.round(b, vector, word),
            LoopEvent::Gather { input, index } => {
                let InputRegisters { staging, lds, .. } = &self.inputs[input];
                if let Some(lds) = lds {
                    let data = lds.writer.gather(b, staging, index);
                    lds.gathered.borrow_mut().push_back(data);
                }
            }
            LoopEvent::Write { input, index } => {
                let InputRegisters { loader, lds, .. } = &self.inputs[input];
                if let Some(lds) = lds
                    && let Some(data) = lds.gathered.borrow_mut().pop_front()
                {
                    lds.writer.write(b, loader, index, data);
                }
            }
            LoopEvent::Read { input, step, index } => {
                let InputRegisters { fragments, lds, .. } = &self.inputs[input];
                lds.iter()
                    .for_each(|lds| fragments.read(b, &lds.read_address, step, index));
            }
            LoopEvent::Release => b.barrier(),
            LoopEvent::Publish => {
                self.swap_buffers(b);
                b.barrier();
            }
        }
    }

    fn swap_buffers(&self, b: &mut KernelBuilder) {
        let Some(other) = self.other_buffer else {
            return;
        };
        self.staged()
            .for_each(|(_, lds)| lds.read_address.advance(b, other));
        b.set(other, Op::SSub, (0, other));
        self.staged()
            .for_each(|(_, lds)| lds.advance_writes(b, other));
    }

    pub fn write_k_tile(&self, b: &mut KernelBuilder) {
        self.staged()
            .for_each(|(regs, lds)| lds.writer.write_all(b, &regs.loader, &regs.staging));
    }

    pub fn read_first_step(&self, b: &mut KernelBuilder) {
        let step = 0;
        for (input, index) in first_use_order(&self.fragments()) {
            self.issue(b, LoopEvent::Read { input, step, index });
        }
        self.forget_addresses();
    }

    pub fn staged(&self) -> impl Iterator<Item = (&InputRegisters<'a>, &ThroughLds<'a>)> {
        self.inputs
            .iter()
            .filter_map(|regs| Some((regs, regs.lds.as_ref()?)))
    }

    fn fragments(&self) -> Vec<&Fragments> {
        self.inputs.iter().map(|regs| &regs.fragments).collect()
    }
}
