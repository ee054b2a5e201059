//! Arranges the iterations into a software pipeline: which of them load, and how far ahead.

use super::KTiles;
use super::input_registers::InputRegisters;
use super::iteration::KLoop;
use super::timeline::Loads;
use crate::emit::KernelBuilder;
use crate::gemm::input::Staging;
use crate::isa::Op;

/// Loads the K tile at the cursor.
fn load_k_tile<'a, 'p: 'a>(
    b: &mut KernelBuilder,
    k_tiles: &KTiles,
    inputs: impl IntoIterator<Item = &'a InputRegisters<'p>>,
) {
    for regs in inputs {
        regs.loader.seek(b, k_tiles.cursor.into());
        (0..regs.staging.vectors.len()).for_each(|vector| regs.load(b, vector));
    }
}

impl<'a> KLoop<'a> {
    /// Emits the loop without prefetch: it multiplies a K tile, then loads the next.
    pub fn without_prefetch(mut self, b: &mut KernelBuilder) {
        let (count, done) = (self.k_tiles.count, b.label());
        let top = b.here();
        b.barrier();
        self.read_first_step(b);
        self.multiply_only(b, None);
        b.set(count, Op::SSub, (count, 1));
        b.branch_if(Op::SCmpEq, (count, 0), done);

        // New staging registers can reuse those of the fragments.
        for (input, regs) in self.inputs.iter_mut().enumerate() {
            if regs.lds.is_some() {
                regs.staging = Staging::new(b, self.plan, input);
            }
        }
        load_k_tile(b, self.k_tiles, &self.inputs);
        self.k_tiles.advance(b);
        b.barrier();
        self.write_k_tile(b);
        b.run(Op::Branch, top);
        b.place(done);
    }

    /// Emits the loop with prefetch: every iteration but the last also writes the next K tile to
    /// LDS.
    pub fn pipelined(mut self, b: &mut KernelBuilder) {
        let (count, ahead) = (self.k_tiles.count, self.plan.global_prefetch);
        let last_length = self.k_tiles.last_length(b, self.plan.solution.depth_u);
        if let Some(other) = self.other_buffer {
            self.staged()
                .for_each(|(_, lds)| lds.advance_writes(b, other));
        }
        let load_second = |b: &mut KernelBuilder, is_copied: bool| {
            let staged = self.staged().map(|(regs, _)| regs);
            let inputs =
                Vec::from_iter(staged.filter(|regs| regs.loader.input.is_copied == is_copied));
            if ahead == 2 && !inputs.is_empty() {
                b.unless(Op::SCmpEq, (count, 1), |b| {
                    load_k_tile(b, self.k_tiles, inputs)
                });
            }
        };
        load_second(b, false);
        b.barrier();
        // A barrier would wait for these.
        load_second(b, true);
        self.read_first_step(b);
        b.unless(Op::SCmpEq, (count, 1), |b| {
            if ahead == 1 {
                return self.repeat(b, Loads::Next);
            }
            if self.plan.has_second_staging() {
                b.unless(Op::SCmpLt, (count, 4), |b| self.run_further_ahead(b));
            }
            b.unless(Op::SCmpEq, (count, 2), |b| self.repeat(b, Loads::AfterNext));
            self.multiply_and_fetch(b, Loads::None);
        });
        self.multiply_only(b, last_length);
    }

    /// Alternates between two staging buffers until two or three K tiles are left. Before and after
    /// this loop, the loads of the next K tile are in flight to the first buffer.
    fn run_further_ahead(&mut self, b: &mut KernelBuilder) {
        let count = self.k_tiles.count;
        let mut idle =
            Vec::from_iter((0..self.inputs.len()).map(|input| Staging::new(b, self.plan, input)));
        self.k_tiles.advance(b);
        for (regs, staging) in self.inputs.iter().zip(&idle) {
            regs.loader.load_k_tile(b, staging, self.k_tiles.cursor);
        }
        let mut in_second_set = |this: &mut Self, b: &mut KernelBuilder, loads| {
            this.swap_staging(&mut idle);
            this.multiply_and_fetch(b, loads);
            this.swap_staging(&mut idle);
        };
        let (top, end) = (b.here(), b.label());
        self.multiply_and_fetch(b, Loads::AfterNext);
        b.set(count, Op::SSub, (count, 2));
        b.branch_if(Op::SCmpLt, (count, 4), end);
        in_second_set(self, b, Loads::AfterNext);
        b.run(Op::Branch, top);
        b.place(end);
        in_second_set(self, b, Loads::None);
    }

    fn swap_staging(&mut self, others: &mut [Staging<'a>]) {
        for (regs, other) in self.inputs.iter_mut().zip(others) {
            std::mem::swap(&mut regs.staging, other);
        }
    }

    /// Emits a loop that iterates while there are K tiles to load.
    fn repeat(&self, b: &mut KernelBuilder, loads: Loads) {
        let (count, top) = (self.k_tiles.count, b.here());
        self.multiply_and_fetch(b, loads);
        b.set(count, Op::SSub, (count, 1));
        b.branch_if(Op::SCmpNe, (count, self.plan.global_prefetch), top);
    }
}
