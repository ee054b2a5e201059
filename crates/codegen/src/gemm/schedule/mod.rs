//! Maps a work-group's ID to its work, for kernels with the native ABI and with [`hipblaslt`]'s.
//!
//! [`WorkDistribution`] describes the scheme. No work-group ever waits for another, and the host
//! decides which one computes each partial sum, so the result does not depend on their order.

mod batch_levels;
mod experts;
mod grouped;
pub mod hipblaslt;
mod hipblaslt_groups;
mod role;
mod xcd;

pub use role::SplitRole;

use tensile_core::WorkDistribution;
use tensile_core::arguments::Argument;

use super::Context;
use super::plan::KernelPlan;
use super::tile::Tile;
use crate::emit::KernelBuilder;
use crate::isa::Op;
use role::StreamKProgress;

/// Emits `body` for the work-group's tile, or with Stream-K in a loop over its tiles.
pub fn for_each(
    b: &mut KernelBuilder,
    plan: &KernelPlan,
    body: impl FnOnce(&mut KernelBuilder, &Context, &Tile, Option<&SplitRole>),
) {
    let group = b.make(Op::SMov, b.entry.group[0]);
    if plan.solution.problem.grouped {
        grouped::find(b, &plan.solution.arguments(), group);
    }
    if plan.solution.distribution == WorkDistribution::DataParallel {
        let context = &Context::new(b, plan);
        let groups = context.arguments.get(Argument::WorkGroups);
        let serial = xcd::renumber(b, plan.solution.xcd_mapping, group, groups);
        let tile = &Tile::numbered(b, context, serial);
        batch_levels::carry(b, context, tile);
        return body(b, context, tile, None);
    }

    let progress =
        (plan.solution.distribution == WorkDistribution::StreamK).then(|| StreamKProgress::new(b));
    // Each round reloads the arguments, so that their registers need not stay live.
    let top = b.here();
    let context = &Context::new(b, plan);
    let (tile, role) = role::assign(b, context, group, progress);
    batch_levels::carry(b, context, &tile);
    experts::route(b, context, &tile, |b| body(b, context, &tile, Some(&role)));
    if let Some(progress) = progress {
        b.unless(Op::SCmpEq, (progress.left, 0), |b| {
            // The next tile overwrites what slower waves may still read.
            b.barrier();
            b.run(Op::Branch, top);
        });
    }
}
