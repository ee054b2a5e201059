//! Sums the rows of a tensor into hipBLASLt's bias gradient, in a grid of any size and without LDS.
//!
//! A team of lanes takes one row, and the grid's waves take the rows in turn.

use tensile_core::DataType;

use super::sum::{TEAM_SIZE, own_total};
use crate::emit::{Address, KernelBuilder};
use crate::isa::{CachePolicy, Op, Reg, SourceOperand};
use crate::number::{Math, Rounding};

pub struct RowSums {
    pub input: (Reg, DataType),
    /// The extents and the strides of the input's dimensions: kept, summed, and batch.
    pub sizes: [Reg; 3],
    pub strides: [SourceOperand; 3],
    pub math: Math,
    pub output: Reg,
    /// Elements between the sums of neighbouring batch entries.
    pub output_stride: SourceOperand,
    /// The types that the sums may have, each with the value that `type_code` then has.
    pub output_types: Vec<(u32, DataType)>,
    pub type_code: Reg,
}

impl RowSums {
    /// Emits the share of work-group `group` of `groups`, which each have this many threads.
    pub fn emit(mut self, b: &mut KernelBuilder, threads: u32, group: Reg, groups: Reg) {
        let ([kept, summed, entries], math) = (self.sizes, self.math);
        self.output_types.sort_unstable();
        let codes = Vec::from_iter(self.output_types.iter().map(|x| x.0));
        let rank = b.make(Op::And, (TEAM_SIZE - 1, b.entry.thread));
        let team = b.make(Op::ShiftRight, (TEAM_SIZE.ilog2(), b.entry.thread));
        let teams = threads / TEAM_SIZE;
        let rounded_up = b.make(Op::SAdd, (kept, teams - 1));
        let (blocks, _) = b.divide_by_constant(rounded_up, teams);
        let all_blocks = b.make(Op::SMul, (blocks, entries));

        let (next, end) = (b.make(Op::SMov, group), b.label());
        let top = b.here();
        b.branch_if(Op::SCmpGe, (next, all_blocks), end);
        let (entry, block) = b.divide_scalars(next, blocks);
        let first = b.make(Op::SMul, (block, teams));
        let indices = [b.plus(team, first), rank, b.make(Op::Mov, entry)];
        let total = own_total(b, self.input, [kept, summed], self.strides, math, indices);
        b.reduce_lanes(total, TEAM_SIZE, |b, own, theirs| {
            math.add(b, own, own, theirs)
        });
        b.keep_lanes(Op::CmpLt, (rank, 1));
        b.keep_lanes(Op::CmpLt, (indices[0], kept));
        b.switch(self.type_code, &codes, |b, position| {
            let data_type = self.output_types[position].1;
            let terms = [(indices[0], 1.into()), (indices[2], self.output_stride)];
            let offset = b.wide_offset(&terms, data_type.size());
            let address = Address::wide(b.wide_sum(offset, self.output));
            let data = math.narrow(b, total, data_type, Rounding::Nearest);
            b.store(data, data_type.size(), address, CachePolicy::default());
        });
        b.enable_all_lanes();
        b.set(next, Op::SAdd, (next, groups));
        b.run(Op::Branch, top);
        b.place(end);
    }
}
