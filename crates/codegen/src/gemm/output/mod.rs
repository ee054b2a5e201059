//! Stores the accumulators to memory.
//!
//! Every address has 64 bits. A whole tile is stored in vectors. At an edge, lanes outside D are
//! disabled, and only a vector that the edge cuts is stored in pieces. C is read only if beta is
//! not 0.

mod access;
mod atomic;
mod block;
mod bounds;
mod epilogue;
mod reduce;
mod results;
mod steps;
mod store;
mod view;
mod workspace;

pub use results::ThreadResults;
pub use steps::write as write_in_steps;

use tensile_core::{Abi, Accumulation};

use super::Context;
use super::schedule::SplitRole;
use super::tile::Tile;
use crate::emit::KernelBuilder;
use crate::isa::Op;
use results::Vector;
use view::Position;

/// Stores a tile's results to D or to the workspace, as the solution's ABI requires.
pub fn write(
    b: &mut KernelBuilder,
    context: &Context,
    tile: &Tile,
    mut results: ThreadResults,
    role: Option<&SplitRole>,
) {
    let plan = context.plan;
    let solution = plan.solution;
    if plan.k_layout.slices > 1 && !solution.streams() {
        results = reduce::across_slices(b, plan, &results);
    }
    let first = results.axes.each_ref().map(|axis| axis.first.emit(b));
    if solution.abi != Abi::Rocblas {
        return steps::write(b, context, tile, &results, first, role);
    }
    let position = &Position::new(b, first, tile.origin, tile.extent);
    if solution.distribution.fixed_splits() > 1
        && solution.distribution.accumulation() != Accumulation::MultipleBuffer
    {
        return atomic::add(b, context, tile, &results, position);
    }
    let store = &store::TileStore::new(b, context, tile, &results, position);
    if !results.all_threads {
        return store.at_edge(b);
    }
    let area = b.make(Op::SMul, (tile.extent[0], tile.extent[1]));
    let whole = solution.macro_tile[0] * solution.macro_tile[1];
    b.either(
        Op::SCmpEq,
        (area, whole),
        |b| store.whole(b),
        |b| store.at_edge(b),
    );
}
