//! Maps a work-group's ID to its work, for kernels with hipBLASLt's ABI.
//!
//! The host passes fewer numbers than ours does, so this derives the rest, and the kernel's other
//! parts find them among the arguments. Work-groups are numbered through the tiles of the whole
//! batch, and then through the splits.
//!
//! For Stream-K the host either splits all tiles evenly and launches a conversion kernel, as for
//! split-K, or expects work-groups to wait for each other's partial sums. Ours never wait: they
//! then take whole tiles in turn.

use tensile_core::arguments::Argument;
use tensile_core::hipblaslt::{LtLaunch, names};
use tensile_core::{Operand, WorkDistribution};

use super::{SplitRole, hipblaslt_groups, xcd};
use crate::emit::{Kernargs, KernelBuilder};
use crate::gemm::Context;
use crate::gemm::plan::KernelPlan;
use crate::gemm::tile::Tile;
use crate::helper::RowSums;
use crate::isa::{Op, Reg};

/// Emits `body` for the work-group's tile, or with Stream-K in a loop over its tiles.
pub fn for_each(
    b: &mut KernelBuilder,
    plan: &KernelPlan,
    body: impl FnOnce(&mut KernelBuilder, &Context, &Tile, Option<&SplitRole>),
) {
    let solution = plan.solution;
    let is_stream_k = solution.distribution == WorkDistribution::StreamK;
    let header = &Kernargs::load_some(b, solution.arguments(), Argument::is_of_header);
    let ([group, y, z], end) = (b.entry.group, b.label());
    if solution.problem.grouped {
        hipblaslt_groups::find(b, plan, header.get(Argument::ProblemsInfo), group, end);
    }
    // Each round reloads the arguments, so that their registers need not stay live.
    let rounds_done = is_stream_k.then(|| b.make(Op::SMov, 0));
    let top = b.here();
    let mut context = Context::new(b, plan);
    let counts = [0, 1].map(|axis| tile_count(b, context.sizes[axis], solution.macro_tile[axis]));
    for (axis, count) in (0..).zip(counts) {
        context.arguments.derive(Argument::Tiles(axis), count);
    }
    for input in [Operand::A, Operand::B] {
        if solution.problem.storage[input as usize].swizzled {
            let unit = LtLaunch::SWIZZLED_ROW / solution.problem.types.of(input).size();
            let units = tile_count(b, context.k_size, unit);
            let stride = b.make(Op::SMul, (units, unit));
            context.arguments.derive(Argument::Stride(input, 1), stride);
        }
    }
    let tiles = Tile::count(b, &context);
    let tiles = b.make(Op::SMov, tiles);
    let (splits, stores_partials) = splits(b, &context, header, tiles);
    let parts = b.make(Op::SMul, (tiles, splits));

    let (number, groups) = match rounds_done {
        Some(_) => (group, header.get(Argument::LaunchedGroups)),
        None => {
            // The grid of gfx12 has the tiles along n and the splits in y, and the batch in z.
            let rows = b.make(Op::SMul, (counts[1], splits));
            let number = [(rows, y), (counts[0], group)].into_iter();
            let number = number.fold(z, |outer, (count, inner)| {
                let before = b.make(Op::SMul, (outer, count));
                b.make(Op::SAdd, (before, inner))
            });
            (number, parts)
        }
    };
    let mut number = xcd::renumber(b, solution.xcd_mapping, number, groups);
    if let Some(done) = rounds_done {
        number = b.make(Op::SAdd, (number, done));
        b.branch_if(Op::SCmpGe, (number, parts), end);
    }
    sum_bias_gradient(b, &context, number, parts);

    let band = band(b, header.get(Argument::TileMapping));
    context.arguments.derive(Argument::TileMapping, band);
    let (split, serial) = (b.make(Op::SMov, 0), b.make(Op::SMov, number));
    let [first_k, k_size] = match stores_partials {
        Some(_) => {
            let [first, length] = [b.make(Op::SMov, 0), b.make(Op::SMov, context.k_size)];
            b.unless(Op::SCmpEq, (splits, 1), |b| {
                let (quotient, remainder) = b.divide_scalars(number, tiles);
                b.copy(split, quotient);
                b.copy(serial, remainder);
                take_range(b, &context, [split, splits], [first, length]);
            });
            [first, length]
        }
        None => [split, context.k_size],
    };
    if let Some(stagger) = solution.stagger {
        let given = header.get(Argument::SplitsAndStagger);
        let mask = stagger_mask(b, given, k_size, solution.depth_u << stagger.shift);
        context.arguments.derive(Argument::StaggerMask, mask);
    }
    let context = &context;
    let mut tile = Tile::numbered(b, context, serial);
    if stores_partials.is_some() {
        (tile.first_k, tile.k_size) = (first_k.into(), k_size);
    }
    let role = stores_partials.map(|stores_partials| {
        let before = b.make(Op::SMul, (split, context.arguments.get(Argument::Size(2))));
        let zero = b.make(Op::SMov, 0);
        SplitRole {
            stores_partials,
            slot: b.make(Op::SAdd, (before, tile.batch)),
            slots: zero,
            first_step: zero,
            step_stride: b.make(Op::SMov, 1),
        }
    });
    body(b, context, &tile, role.as_ref());
    if let Some(done) = rounds_done {
        b.set(done, Op::SAdd, (done, groups));
        // The next tile overwrites what slower waves may still read.
        b.barrier();
        b.run(Op::Branch, top);
    }
    b.place(end);
}

/// Returns the number of tiles of this extent that cover `size`.
pub(super) fn tile_count(b: &mut KernelBuilder, size: Reg, extent: u32) -> Reg {
    let rounded_up = b.make(Op::SAdd, (size, extent - 1));
    b.divide_by_constant(rounded_up, extent).0
}

/// Returns the launch's number of splits and, unless the kernel is never split, a register that is
/// not 0 if D is the workspace.
fn splits(
    b: &mut KernelBuilder,
    context: &Context,
    header: &Kernargs,
    tiles: Reg,
) -> (Reg, Option<Reg>) {
    match context.plan.solution.distribution {
        WorkDistribution::SplitK => {
            let given = header.get(Argument::SplitsAndStagger);
            let splits = b.make(Op::SAnd, (given, LtLaunch::SPLITS_MASK));
            (splits, Some(b.make(Op::SSub, (splits, 1))))
        }
        WorkDistribution::StreamK => {
            let has_flags = b.pointer_bits(context.arguments.get(Argument::StreamKFlags));
            let (even, _) = b.divide_scalars(header.get(Argument::LaunchedGroups), tiles);
            b.run(Op::SCmpEq, (has_flags, 0));
            let splits = b.make(Op::SSelect, (even, 1));
            (splits, Some(b.make(Op::SSelect, (1, 0))))
        }
        _ => (b.make(Op::SMov, 1), None),
    }
}

/// Sets the start and the length of one split's range of k. The last ranges may be empty.
fn take_range(
    b: &mut KernelBuilder,
    context: &Context,
    [split, splits]: [Reg; 2],
    [first, length]: [Reg; 2],
) {
    let (k, depth_u) = (context.k_size, context.plan.solution.depth_u);
    let iterations = tile_count(b, k, depth_u);
    let (each, longer) = b.divide_scalars(iterations, splits);
    let before = b.make(Op::SMul, (split, each));
    let extra = b.make(Op::SMin, (split, longer));
    b.set(before, Op::SAdd, (before, extra));
    b.run(Op::SCmpLt, (split, longer));
    b.set(each, Op::SAddCarry, (each, 0));
    b.set(first, Op::SMul, (before, depth_u));
    b.set(first, Op::SMin, (first, k));
    let (most, rest) = (
        b.make(Op::SMul, (each, depth_u)),
        b.make(Op::SSub, (k, first)),
    );
    b.set(length, Op::SMin, (most, rest));
}

/// Returns the magnitude of the work-group mapping, and at least 1. Its sign is the solution's.
fn band(b: &mut KernelBuilder, mapping: Reg) -> Reg {
    let low = b.make(Op::SAnd, (mapping, 0xffff));
    let negated = b.make(Op::SSub, (0x1_0000, low));
    let width = b.make(Op::SMin, (low, negated));
    b.run(Op::SCmpEq, (width, 0));
    b.make(Op::SSelect, (1, width))
}

/// Returns one less than `StaggerU`, halved until that many starts lie `step` apart within `k`.
fn stagger_mask(b: &mut KernelBuilder, given: Reg, k: Reg, step: u32) -> Reg {
    let starts = b.make(Op::SShiftRight, (given, LtLaunch::STAGGER_SHIFT));
    b.set(starts, Op::SAnd, (starts, 0xff));
    let (most, _) = b.divide_by_constant(k, step);
    let mask = b.make(Op::SMov, 0);
    let (top, end) = (b.here(), b.label());
    let doubled = b.make(Op::SAdd, (mask, mask));
    b.set(doubled, Op::SAdd, (doubled, 1));
    b.branch_if(Op::SCmpGe, (doubled, starts), end);
    b.branch_if(Op::SCmpGe, (doubled, most), end);
    b.copy(mask, doubled);
    b.run(Op::Branch, top);
    b.place(end);
    mask
}

/// Sums this work-group's share of the rows of A or B into the bias gradient, over all of k. The
/// host launches no other kernel for that. Without a stride, only the first batch entry is summed.
fn sum_bias_gradient(b: &mut KernelBuilder, context: &Context, number: Reg, parts: Reg) {
    use Argument::{BiasGradient, BiasStride, BiasTypeCode};
    let (problem, arguments) = (&context.plan.solution.problem, &context.arguments);
    let Some(source @ (Operand::A | Operand::B)) = problem.epilogue.bias_gradient else {
        return;
    };
    let own = Kernargs::load_some(b, arguments.layout().clone(), |it| {
        matches!(it, BiasGradient | BiasTypeCode | BiasStride)
    });
    let (output, stride) = (own.get(BiasGradient), own.get(BiasStride));
    let is_wanted = b.pointer_bits(output);
    b.unless(Op::SCmpEq, (is_wanted, 0), |b| {
        let mut strides = [0, 1, 2].map(|dim| arguments.stride(Argument::Stride(source, dim)));
        if !problem.tile_is_fastest()[source as usize] {
            strides.swap(0, 1);
        }
        b.run(Op::SCmpEq, (stride, 0));
        let entries = b.make(Op::SSelect, (1, arguments.get(Argument::Size(2))));
        let codes = problem.epilogue.bias_types.iter();
        let sums = RowSums {
            input: (
                arguments.get(Argument::Pointer(source)),
                problem.types.of(source),
            ),
            sizes: [context.sizes[source as usize], context.k_size, entries],
            strides,
            math: context.plan.result_math,
            output,
            output_stride: stride.into(),
            output_types: codes.map(|&x| (names::type_code(x), x)).collect(),
            type_code: own.get(BiasTypeCode),
        };
        sums.emit(b, context.plan.threads, number, parts);
    });
}
