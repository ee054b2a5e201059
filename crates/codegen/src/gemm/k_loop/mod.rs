//! Emits the K loop, which leaves a tile's `A * B` in the accumulators. It reads nothing if k is 0.

mod input_registers;
mod iteration;
mod k_tiles;
mod pipeline;
mod timeline;

use super::Context;
use super::input::{Bounds, Loader, Staging};
use super::multiply::Accumulators;
use super::plan::KernelPlan;
use super::tile::Tile;
use crate::emit::KernelBuilder;
use crate::isa::Op;
use input_registers::InputRegisters;
use iteration::KLoop;
use k_tiles::KTiles;

pub fn emit(b: &mut KernelBuilder, context: &Context, tile: &Tile) -> Accumulators {
    let plan = context.plan;
    let k_tiles = &KTiles::new(b, context, tile);
    let accumulators = Accumulators::new(b, plan);
    let empty = (k_tiles.count, 0);
    let loads = b.unless(Op::SCmpEq, empty, |b| {
        let loads = Vec::from_iter((0..plan.inputs.len()).map(|input| {
            let loader = Loader::new(b, context, tile, input);
            (loader, Staging::new(b, plan, input))
        }));
        load_first_k_tile(b, plan, tile, k_tiles, &loads);
        loads
    });
    // The latency of the first loads hides everything from here to the first LDS write.
    accumulators.clear(b);
    b.unless(Op::SCmpEq, empty, |b| {
        let inputs = Vec::from_iter(
            (loads.into_iter().enumerate())
                .map(|(input, loads)| InputRegisters::new(b, context, tile, input, loads)),
        );
        let other_buffer = plan.lds.second_buffer.map(|bytes| b.make(Op::SMov, bytes));
        let k_loop = KLoop {
            plan,
            k_tiles,
            accumulators: &accumulators,
            inputs,
            other_buffer,
        };
        k_loop.write_k_tile(b);
        if plan.global_prefetch == 0 {
            k_loop.without_prefetch(b)
        } else {
            k_loop.pipelined(b)
        }
    });
    accumulators
}

fn load_first_k_tile(
    b: &mut KernelBuilder,
    plan: &KernelPlan,
    tile: &Tile,
    k_tiles: &KTiles,
    loads: &[(Loader, Staging)],
) {
    let whole = |b: &mut KernelBuilder| {
        for (loader, staging) in loads {
            loader.load_k_tile(b, staging, k_tiles.cursor);
        }
        k_tiles.advance(b);
    };
    let Some(length) = k_tiles.guarded_length else {
        return whole(b);
    };
    let guarded = |b: &mut KernelBuilder| {
        for (loader, staging) in loads {
            let (input, multiples) = (loader.input, plan.solution.size_multiples);
            let multiple = if input.k_first {
                input.elements(multiples[2])
            } else {
                multiples[input.axis]
            };
            loader.seek(b, k_tiles.end);
            let bounds = Bounds {
                rows: tile.extent[input.axis],
                k: input
                    .emit_elements(b, length.into())
                    .reg()
                    .unwrap_or(length),
                multiple,
                // These few kernels serve every size. Those of logic are many and must be small.
                has_fast_path: plan.solution.adaptive,
            };
            loader.load_guarded(b, staging, bounds);
        }
    };
    b.either(Op::SCmpEq, (length, 0), whole, guarded);
}
