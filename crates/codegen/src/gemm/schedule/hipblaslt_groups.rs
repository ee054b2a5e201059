//! Finds which problem of one of hipBLASLt's groups a work-group belongs to.

use tensile_core::arguments::{Argument, Layout};
use tensile_core::hipblaslt::{LtArgumentPlace, USER_ARGUMENTS_SIZE};

use super::hipblaslt::tile_count;
use crate::emit::{Kernargs, KernelBuilder};
use crate::gemm::plan::KernelPlan;
use crate::isa::{Label, Op, Reg};

/// Points the kernel's arguments at the problem that work-group `group` belongs to, and makes
/// `group` relative to that problem's first. A work-group without a problem branches to `end`.
pub fn find(b: &mut KernelBuilder, plan: &KernelPlan, info: Reg, group: Reg, end: Label) {
    let place = b.make(Op::SShiftRight, (info, LtArgumentPlace::SHIFT));
    let is_of_user = b.make(Op::SAnd, (place, LtArgumentPlace::User as u32));
    b.unless(Op::SCmpEq, (place, LtArgumentPlace::Inline as u32), |b| {
        let count = b.make(Op::SAnd, (info, (1 << LtArgumentPlace::SHIFT) - 1));
        let launch =
            Kernargs::load_some(b, Layout::hipblaslt_group(), |it| it == Argument::Problems);
        let problem = launch.get(Argument::Problems);
        b.either(
            Op::SCmpEq,
            (is_of_user, 0),
            |b| search_table(b, plan, problem, count, group),
            |b| walk_user_arguments(b, plan, problem, count, group, end),
        );
        // A problem's arguments then have the offsets that they have behind a header.
        let [low, high] = [0, 1].map(|word| b.entry.arguments.word(word));
        let back = LtArgumentPlace::HEADER_SIZE.wrapping_neg();
        b.set(low, Op::SAdd, (problem.word(0), back));
        b.set(high, Op::SAddCarry, (problem.word(1), u32::MAX));
    });
    b.entry.has_user_arguments = Some(is_of_user);
}

/// Finds the last problem that starts at or before `group`, by binary search. Empty ones precede it.
fn search_table(b: &mut KernelBuilder, plan: &KernelPlan, table: Reg, count: Reg, group: Reg) {
    let [found, start] = [(); 2].map(|_| b.make(Op::SMov, 0));
    let (left, address) = (b.make(Op::SMov, count), b.scalar(2));
    let top = b.here();
    let half = b.make(Op::SShiftRight, (left, 1));
    let middle = b.make(Op::SAdd, (found, half));
    b.advance_pointer(address, table, middle.into(), 4.into(), 1);
    let middle_start = b.load_scalars(1, address, 0);
    b.set(left, Op::SSub, (left, half));
    b.run(Op::SCmpGe, (group, middle_start));
    for (kept, new) in [(found, middle), (start, middle_start)] {
        b.set(kept, Op::SSelect, (new, kept));
    }
    b.branch_if(Op::SCmpNe, (left, 1), top);

    b.set(group, Op::SSub, (group, start));
    let size = plan.solution.arguments().size() - LtArgumentPlace::HEADER_SIZE;
    b.advance_pointer(table, table, count.into(), 4.into(), 1);
    b.advance_pointer(table, table, found.into(), size.into(), 1);
}

/// Counts off each problem's tiles. The sizes may be smaller than those that the grid was made for.
fn walk_user_arguments(
    b: &mut KernelBuilder,
    plan: &KernelPlan,
    problem: Reg,
    left: Reg,
    group: Reg,
    end: Label,
) {
    let (top, found) = (b.here(), b.label());
    b.branch_if(Op::SCmpEq, (left, 0), end);
    let sizes = b.load_scalars(4, problem, 0);
    let tiles = b.make(Op::SMov, sizes.word(2));
    for (axis, extent) in (0..).zip(plan.solution.macro_tile) {
        let count = tile_count(b, sizes.word(axis), extent);
        b.set(tiles, Op::SMul, (tiles, count));
    }
    b.branch_if(Op::SCmpLt, (group, tiles), found);
    b.set(group, Op::SSub, (group, tiles));
    b.set(left, Op::SSub, (left, 1));
    b.set(
        problem.word(0),
        Op::SAdd,
        (problem.word(0), USER_ARGUMENTS_SIZE),
    );
    b.set(problem.word(1), Op::SAddCarry, (problem.word(1), 0));
    b.run(Op::Branch, top);
    b.place(found);
}
