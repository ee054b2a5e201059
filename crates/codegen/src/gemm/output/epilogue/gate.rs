//! The gate: multiplies the activation of each even row by the odd row after it, and stores the
//! products in a D of half as many rows.
//!
//! Both rows of a pair get the product, so the later stages need not know of the gate.

use tensile_core::arguments::Argument;

use crate::emit::KernelBuilder;
use crate::gemm::output::ThreadResults;
use crate::gemm::output::block::StoreBlock;
use crate::gemm::plan::OutputAxis;
use crate::isa::{Op, Reg};

pub struct Gate {
    /// [`Argument::HasEpilogue`].
    mode: Reg,
    /// Whether the rows of a pair lie in neighbouring lanes. Otherwise one thread has both.
    across_lanes: bool,
}

impl Gate {
    pub fn new(mode: Reg, results: &ThreadResults) -> Self {
        let [rows, columns] = &results.axes;
        let across_lanes = rows.first.of(1) == 1 && columns.first.of(1) == 0;
        let is_pair =
            |pair: &[u32]| pair[0].is_multiple_of(2) && pair.get(1) == Some(&(pair[0] + 1));
        let has_pairs = match across_lanes {
            true => rows.offsets.iter().all(|row| row.is_multiple_of(2)),
            false => rows.first.bits() & 1 == 0 && rows.offsets.chunks(2).all(is_pair),
        };
        assert!(
            has_pairs,
            "`supported` admits only tilings that pair their rows"
        );
        Gate { mode, across_lanes }
    }

    /// Applies the activation and, if the launch uses it, the gate. `activate` applies the
    /// activation of some number to some values.
    pub fn apply(
        &self,
        b: &mut KernelBuilder,
        block: &StoreBlock,
        activation: Reg,
        activate: impl Fn(&mut KernelBuilder, Reg, &[Reg]),
    ) {
        let math = block.plan.result_math;
        let values = Vec::from_iter(block.elements().map(|(value, _)| value));
        if self.across_lanes {
            self.if_used(b, |b| {
                let is_odd = b.make(Op::And, (1, b.entry.thread));
                b.keep_lanes(Op::CmpLt, (is_odd, 1));
            });
            activate(b, activation, &values);
            return self.if_used(b, |b| {
                b.enable_all_lanes();
                let lane = b.make(Op::And, (b.wave_size - 1, b.entry.thread));
                let neighbour = b.make(Op::Xor, (1, lane));
                let address = b.times(neighbour, 4);
                for &value in &values {
                    let theirs = b.make(Op::ReadOtherLane, (address, value));
                    math.scale(b, value, theirs);
                }
            });
        }
        let [even, odd] =
            [0, 1].map(|row| Vec::from_iter(values[row..].iter().copied().step_by(2)));
        activate(b, activation, &even);
        // Activation 0 is the identity.
        b.run(Op::SCmpEq, (self.mode, Argument::GATED));
        let of_odd_rows = b.make(Op::SSelect, (0, activation));
        activate(b, of_odd_rows, &odd);
        self.if_used(b, |b| {
            for (&even, &odd) in even.iter().zip(&odd) {
                math.scale(b, even, odd);
                b.copy(odd, even);
            }
        });
    }

    /// Calls `store` with the block or, if the launch uses the gate, with one row of each pair.
    pub fn store(
        &self,
        b: &mut KernelBuilder,
        block: &StoreBlock,
        store: impl Fn(&mut KernelBuilder, &StoreBlock),
    ) {
        let whole = |b: &mut KernelBuilder| store(b, block);
        b.either(Op::SCmpNe, (self.mode, Argument::GATED), whole, |b| {
            let halved = self.halved(b, block);
            store(b, &halved)
        });
    }

    fn halved<'a>(&self, b: &mut KernelBuilder, block: &StoreBlock<'a>) -> StoreBlock<'a> {
        let step = if self.across_lanes { 1 } else { 2 };
        let [rows, columns] = &block.results.axes;
        let count = block.values.words() / step;
        // The products move to the front of the block's registers.
        for i in (1..count).filter(|_| step > 1) {
            b.copy(block.values.word(i), block.values.word(step * i));
        }
        let kept = rows.offsets.iter().step_by(step as usize);
        let rows = OutputAxis {
            first: rows.first.clone(),
            offsets: kept.map(|row| row / 2).collect(),
        };
        StoreBlock {
            results: ThreadResults {
                axes: [rows, columns.clone()],
                accumulators: block.results.accumulators[..count as usize].to_vec(),
                ..block.results
            },
            values: block.values.slice(0, count),
            widest: (block.widest / 2).max(1),
            position: block.position.halved(b),
            tile_rows: b.make(Op::SShiftRight, (block.tile_rows, 1)),
            ..*block
        }
    }

    fn if_used(&self, b: &mut KernelBuilder, body: impl FnOnce(&mut KernelBuilder)) {
        b.unless(Op::SCmpNe, (self.mode, Argument::GATED), body)
    }
}
