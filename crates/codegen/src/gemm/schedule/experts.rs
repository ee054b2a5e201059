//! Finds the expert and the columns of a work-group, in a launch that routes columns to experts.
//!
//! [`Argument::ExpertEnds`] describes the scheme. Whatever the ends are, the tile stays within D.

use tensile_core::arguments::Argument;

use crate::emit::KernelBuilder;
use crate::gemm::Context;
use crate::gemm::tile::Tile;
use crate::isa::{Op, Reg, SourceOperand};

/// Gives the tile its expert and columns if the launch routes. Runs `body` unless it has none.
pub fn route(
    b: &mut KernelBuilder,
    context: &Context,
    tile: &Tile,
    body: impl FnOnce(&mut KernelBuilder),
) {
    let Some(ends) = context.arguments.find(Argument::ExpertEnds) else {
        return body(b);
    };
    let shift = context.arguments.get(Argument::SlotShift);
    let (width, slot, expert) = (
        context.plan.solution.macro_tile[1],
        tile.index[1],
        tile.batch,
    );
    let end_of = |b: &mut KernelBuilder, expert: Reg| {
        let address = b.scalar(2);
        b.advance_pointer(address, ends, expert.into(), 1.into(), 4);
        let end = b.load_scalars(1, address, 0);
        b.make(Op::SMin, (end, context.sizes[1]))
    };
    let (is_routed, idle) = (b.pointer_bits(ends), b.label());
    b.unless(Op::SCmpEq, (is_routed, 0), |b| {
        // Binary search: the slot belongs to one of the `count` experts from `expert` on.
        let count = b.make(Op::SMov, context.arguments.get(Argument::Size(2)));
        let [start, first_slot] = [(); 2].map(|_| b.make(Op::SMov, 0));
        let gap = b.make(Op::SMin, (shift, 1));
        b.unless(Op::SCmpEq, (count, 1), |b| {
            let top = b.here();
            let half = b.make(Op::SShiftRight, (count, 1));
            let middle = b.make(Op::SAdd, (expert, half));
            let before = b.make(Op::SSub, (middle, 1));
            let its_start = end_of(b, before);
            let its_slot = b.make(Op::SShiftRight, (its_start, shift));
            let gaps = b.make(Op::SMul, (middle, gap));
            b.set(its_slot, Op::SAdd, (its_slot, gaps));
            b.set(count, Op::SSub, (count, half));
            b.run(Op::SCmpGe, (slot, its_slot));
            for (kept, found) in [(expert, middle), (start, its_start), (first_slot, its_slot)] {
                b.set(kept, Op::SSelect, (found, kept));
            }
            b.branch_if(Op::SCmpNe, (count, 1), top);
        });
        let end = end_of(b, expert);

        let offset = b.make(Op::SSub, (slot, first_slot));
        b.run(Op::SCmpEq, (shift, 0));
        let columns = b.make(Op::SSelect, (1, width));
        b.set(offset, Op::SMul, (offset, columns));
        if let (_, SourceOperand::Reg(within)) = b.divide_by_constant(offset, width) {
            b.branch_if(Op::SCmpNe, (within, 0), idle);
        }
        let origin = tile.origin[1].reg();
        let origin = origin.unwrap_or_else(|| unreachable!("it is a multiple of a register"));
        b.set(origin, Op::SAdd, (start, offset));
        b.branch_if(Op::SCmpGe, (origin, end), idle);
        let left = b.make(Op::SSub, (end, origin));
        b.set(tile.extent[1], Op::SMin, (left, width));
    });
    body(b);
    b.place(idle);
}
