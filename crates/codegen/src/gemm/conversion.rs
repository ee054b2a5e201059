//! Generates hipBLASLt's conversion kernel, which adds the partial sums of split-K and hands them
//! to the store of a GEMM kernel.
//!
//! The host numbers threads through the whole of D, so to the store, D's batch entry is one tile.

use tensile_core::arguments::Argument;
use tensile_core::hipblaslt::{LtConversion, LtHelper};
use tensile_core::{Abi, KernelParameters, Target};

use super::Context;
use super::lanes::PerThread;
use super::output::{self, ThreadResults};
use super::plan::{KernelPlan, OutputAxis, RegisterSavingLevel};
use super::tile::Tile;
use crate::capabilities::Capabilities;
use crate::emit::{Kernargs, KernelBuilder};
use crate::helper::PartialSums;
use crate::isa::{Op, Reg, RegFile};
use crate::number::Math;
use crate::passes::{Allocated, LaunchShape};
use crate::{Error, Kernel};

pub fn generate(conversion: &LtConversion, target: Target) -> Result<Kernel, Error> {
    let (capabilities, width) = (Capabilities::of(target.processor), conversion.vector_width);
    let helper = LtHelper::Conversion(conversion.clone());
    let (threads, layout) = (helper.threads(), helper.arguments());
    // The store takes its types and its budget of registers from a plan. No other part is emitted.
    let (group, tile) = ([64, threads / 64, 1], [64 * width, threads / 64]);
    let solution = &KernelParameters {
        abi: Abi::Hipblaslt,
        wave_size: capabilities.native_wave_size(),
        size_multiples: [width, 1, 1],
        ..KernelParameters::new(conversion.problem.clone(), group, tile, 4)
    };
    let plan = &KernelPlan::new(solution, capabilities, RegisterSavingLevel::None)?;
    let mut b = KernelBuilder::new(capabilities, plan.wave_size, false);
    let arguments = Kernargs::load(&mut b, layout.clone());
    emit(&mut b, plan, arguments, width);
    let launch = LaunchShape {
        threads,
        lds_bytes: 0,
        arguments: layout,
    };
    Allocated::new(b, launch)?.finish(target)
}

fn emit(b: &mut KernelBuilder, plan: &KernelPlan, arguments: Kernargs, width: u32) {
    let compute = plan.solution.problem.types.compute;
    let [alpha, beta] = [Argument::Alpha, Argument::Beta]
        .map(|scalar| Math::scalar_argument(b, &arguments, scalar, compute));
    let [rows, columns, entries] = [0, 1, 2].map(|index| arguments.get(Argument::Size(index)));

    let first = b.make(Op::SMul, (b.entry.group[0], plan.threads));
    let number = b.plus(b.entry.thread, first);
    let (vectors, _) = b.divide_by_constant(rows, width);
    let (rest, vector) = b.divide(number, vectors);
    let (entry, column) = b.divide(rest, columns);
    let row = b.times(vector, width);
    let sums = sum_splits(b, plan, &arguments, [number, entry], width);

    let along = |count| OutputAxis {
        first: PerThread::default(),
        offsets: (0..count).collect(),
    };
    let results = &ThreadResults {
        axes: [along(width), along(1)],
        accumulators: (0..width).map(|i| (plan.math.number(sums, i), 0)).collect(),
        packed_f16: false,
        all_threads: false,
    };
    let context = &Context {
        plan,
        arguments,
        sizes: [rows, columns],
        k_size: entries,
        alpha: alpha.unwrap_or_else(|| unreachable!("every conversion kernel has alpha")),
        beta,
    };

    // The store needs one batch entry for the whole wave, and few waves have a second.
    let (batch, end) = (b.in_file(RegFile::Scalar, entry), b.label());
    let top = b.here();
    b.branch_if(Op::SCmpGe, (batch, entries), end);
    let outside = b.in_file(RegFile::Vector, columns);
    let own_column = b.select(Op::CmpNe, (batch, entry), outside, column);
    let whole = &Tile {
        index: [batch; 2],
        batch,
        split: 0.into(),
        first_k: 0.into(),
        k_size: entries,
        origin: [0.into(); 2],
        extent: context.sizes,
    };
    output::write_in_steps(b, context, whole, results, [row, own_column], None);
    b.set(batch, Op::SAdd, (batch, 1));
    b.set(b.vcc(), Op::CmpLe, (batch, entry));
    b.branch_if_any(top);
    b.place(end);
}

/// Returns the sums of the vector with this number, or zeros if its batch entry does not exist.
fn sum_splits(
    b: &mut KernelBuilder,
    plan: &KernelPlan,
    arguments: &Kernargs,
    [number, entry]: [Reg; 2],
    width: u32,
) -> Reg {
    let (accumulator, entries) = (plan.math.data_type(), arguments.get(Argument::Size(2)));
    let workspace = arguments.get(Argument::Workspace);
    let address = b.make(Op::Mad64, (number, accumulator.bytes(width), workspace));
    let partials = PartialSums {
        accumulator,
        math: plan.math,
        width,
        matrices: [entries, arguments.get(Argument::WorkspaceStride(2))],
        splits: arguments.get(Argument::Splits),
        expected: None,
    };
    let sums = b.vector(width * plan.math.words());
    b.clear(sums);
    b.keep_lanes(Op::CmpLt, (entry, entries));
    let own = partials.sum(b, |_| address);
    b.copy(sums, own);
    b.enable_all_lanes();
    sums
}
