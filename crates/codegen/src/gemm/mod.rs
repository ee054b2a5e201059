//! Generates a solution's GEMM kernel from these components.
//!
//! | component | its job | what it checks |
//! |---|---|---|
//! | [`plan`] | Decides every shape and layout. | That the solution is valid, and fits. |
//! | [`tile`] | Maps a work-group to its tiles. | Nothing: no tile is empty. |
//! | [`schedule`] | Does so for the other ABIs: grouped GEMM, split-K, Stream-K. | Nothing: the host's numbers fit. |
//! | [`input`] | Loads A and B into operand registers. | That no load leaves its tensor. |
//! | [`weights`] | Loads and unpacks a quantised A, and has the loop of decoding kernels. | The same. |
//! | [`multiply`] | Adds products to the accumulators. | Nothing: rows past an edge are never stored. |
//! | [`k_loop`] | Pipelines those two in a loop over k. | That nothing is read if k is 0. |
//! | [`output`] | Stores the accumulators. | That only rows and columns of D are stored. |
//!
//! [`conversion`](mod@conversion) makes hipBLASLt's second kernel of split-K from the same store.

mod conversion;
mod input;
mod k_loop;
mod lanes;
mod multiply;
mod output;
mod plan;
mod scales;
mod schedule;
mod search;
mod tile;
mod weights;

pub use conversion::generate as conversion;
pub use search::generate;

use tensile_core::arguments::Argument;
use tensile_core::{Abi, Language, WorkDistribution};

use crate::Error;
use crate::emit::{Kernargs, KernelBuilder};
use crate::isa::{Op, Reg};
use crate::number::{Math, NumberRegs};
use crate::passes::{Allocated, LaunchShape};
use plan::KernelPlan;
use schedule::SplitRole;
use tile::Tile;

/// The state that all components share.
struct Context<'a> {
    plan: &'a KernelPlan<'a>,
    arguments: Kernargs,
    /// m and n.
    sizes: [Reg; 2],
    /// k, or 0 if alpha is 0: A and B are then not read.
    k_size: Reg,
    /// Alpha, or 0 if k is 0: alpha may then be NaN or infinite.
    alpha: NumberRegs,
    beta: Option<NumberRegs>,
}

/// Emits the kernel of one plan and allocates its registers. The caller runs the later passes.
fn emit(plan: &KernelPlan) -> Result<Allocated, Error> {
    let solution = plan.solution;
    // A persistent source kernel can read the width of its grid only from the dispatch packet.
    let dispatch_packet = solution.persistent && solution.language == Language::Source;
    let mut builder = KernelBuilder::new(plan.capabilities, plan.wave_size, dispatch_packet);
    builder.is_only_wave = plan.threads == plan.wave_size;
    let is_stream_k = solution.distribution == WorkDistribution::StreamK;
    let body = |b: &mut KernelBuilder, context: &Context, tile: &Tile, role: Option<&SplitRole>| {
        let multiply_tile = |b: &mut KernelBuilder| match &plan.inputs[0].chunk {
            Some(chunk) if solution.streams() => weights::stream(b, context, tile, chunk),
            _ => k_loop::emit(b, context, tile).results(plan),
        };
        let results = match solution.persistent || is_stream_k {
            true => multiply_tile(b),
            false => b.with_thread_id_freed(multiply_tile),
        };
        output::write(b, context, tile, results, role);
    };
    match solution.abi {
        Abi::Native => schedule::for_each(&mut builder, plan, body),
        Abi::Hipblaslt => schedule::hipblaslt::for_each(&mut builder, plan, body),
        Abi::Rocblas => {
            let context = &Context::new(&mut builder, plan);
            tile::for_each(&mut builder, context, |b, tile| {
                body(b, context, tile, None)
            });
        }
    }
    let launch = LaunchShape {
        threads: plan.threads,
        lds_bytes: plan.lds.total_bytes,
        arguments: solution.arguments(),
    };
    Allocated::new(builder, launch)
}

impl<'a> Context<'a> {
    fn new(b: &mut KernelBuilder, plan: &'a KernelPlan) -> Self {
        let problem = &plan.solution.problem;
        let arguments = Kernargs::load(b, plan.solution.arguments());
        let [alpha, beta] = [Argument::Alpha, Argument::Beta]
            .map(|scalar| Math::scalar_argument(b, &arguments, scalar, problem.types.compute));
        let alpha = alpha.unwrap_or_else(|| unreachable!("every main kernel has alpha"));

        let k = arguments.get(Argument::Size(problem.output_rank));
        let nonzero = plan.result_math.magnitude_bits(b, alpha);
        b.run(Op::SCmpEq, (nonzero, 0));
        b.set(k, Op::SSelect, (0, k));
        b.run(Op::SCmpEq, (k, 0));
        for word in alpha.parts().flat_map(Reg::each) {
            b.set(word, Op::SSelect, (0, word));
        }

        let sizes = [0, 1].map(|index| arguments.get(Argument::Size(index)));
        Context {
            plan,
            arguments,
            sizes,
            k_size: k,
            alpha,
            beta,
        }
    }

    /// Returns the number of tiles along m and along n.
    fn tile_counts(&self) -> [Reg; 2] {
        [0, 1].map(|axis| self.arguments.get(Argument::Tiles(axis)))
    }
}
