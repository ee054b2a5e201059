//! `conform llvm-hazards`: puts whole kernels of ours through the passes with which LLVM inserts
//! waits and resolves hazards. Whatever they add must have an explanation.

mod additions;
mod bugs;
mod mir;

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use tensile_build::tools::helpers_of;
use tensile_codegen::isa::{Inst, Op, Reg, RegFile};
use tensile_codegen::{Kernel, KernelSpec, generate};
use tensile_core::{
    Abi, DataType, ElementTypes, Family, KernelParameters, Operand, Processor, WeightFormat,
};
use tensile_logic::LogicSolution;
use tensile_model::{default_kernels, default_problems, sparse_problems};

use crate::support::{CheckOptions, CheckTally, corpus, data, named_or, total};
use additions::LlvmAddition;

/// Kernels in one run of `llc`.
const BATCH: usize = 16;

#[derive(clap::Args)]
pub struct LlvmHazardsArgs {
    #[command(flatten)]
    options: CheckOptions,
    /// The targets, each of which gets the whole sample. [default: every AMD processor]
    #[arg(long, value_delimiter = ',')]
    target: Vec<Processor>,
}

pub fn run(args: &LlvmHazardsArgs) -> Result<CheckTally> {
    let processors = named_or(&args.target, Processor::ALL);
    let mut tally = CheckTally::default();
    tally.record("LLVM's list of bugs", bugs::check_list());
    let logic = args
        .options
        .data_or(|| Ok(data::workspace().join("logic")))?;
    let from_logic = corpus::kernels(&[logic], processors)?;
    let check = |&processor: &Processor| {
        let options = args.options.for_processor(processor);
        let own = from_logic.iter().filter(|x| x.processor == processor);
        let mut solutions = defaults(processor);
        solutions.extend(own.map(|x| x.solution.clone()));
        check_target(processor, &options.draw(solutions))
    };
    Ok(tally.merge(total(processors.par_iter().map(check))?))
}

fn defaults(processor: Processor) -> Vec<KernelParameters> {
    let weights = Vec::from_iter(
        WeightFormat::ALL
            .iter()
            .flat_map(|&x| ElementTypes::quantised(x)),
    );
    let mut kernels = Vec::new();
    for abi in [Abi::Native, Abi::Rocblas, Abi::Hipblaslt] {
        let asked = if abi == Abi::Native {
            &weights[..]
        } else {
            &[]
        };
        let mut problems = default_problems(processor, abi, asked);
        for input in [Operand::A, Operand::B]
            .into_iter()
            .filter(|_| abi != Abi::Rocblas)
        {
            problems.extend(sparse_problems(processor, abi, input, &[]));
        }
        kernels.extend(
            problems
                .iter()
                .flat_map(|x| default_kernels(x, processor, abi)),
        );
    }
    for kernel in kernels.iter_mut().filter(|x| x.abi == Abi::Hipblaslt) {
        let mut solution = LogicSolution::of_default(kernel, kernel.problem.batching);
        solution.give_hipblaslt_abi();
        *kernel = solution.kernel;
    }
    kernels
}

/// Generates the solutions' kernels and helper kernels, each with a description.
fn kernels(processor: Processor, solutions: &[KernelParameters]) -> Result<Vec<(String, Kernel)>> {
    let (mut kernels, mut helpers) = (Vec::new(), BTreeMap::new());
    for (number, solution) in solutions.iter().enumerate() {
        let main = |solution: KernelParameters| {
            let ([m, n], lanes) = (solution.macro_tile, solution.wave_size);
            let name = format!("{} {m}x{n} wave{lanes} #{number}", solution.problem.types.a);
            generate(&KernelSpec::Gemm(solution), processor.into()).map(|kernel| (name, kernel))
        };
        // Waves of 64 lanes have hazards of their own on RDNA, where little logic asks for them.
        let wide = KernelParameters {
            wave_size: 64,
            ..solution.clone()
        };
        let wide = (number % 3 == 1).then(|| main(wide).ok()).flatten();
        kernels.push(wide.map_or_else(|| main(solution.clone()), Ok)?);
        helpers.extend(helpers_of(solution).map(|helper| (helper.name(), helper)));
    }
    for (name, helper) in helpers {
        kernels.push((
            name,
            generate(&KernelSpec::Helper(helper), processor.into())?,
        ));
    }
    Ok(kernels)
}

fn check_target(processor: Processor, solutions: &[KernelParameters]) -> Result<CheckTally> {
    let (mut tally, mut explained) = (CheckTally::default(), BTreeMap::<_, usize>::new());
    let mut kernels = kernels(processor, solutions)?;
    kernels.sort_by_key(|(_, kernel)| kernel.resources.wave_size);
    let alike = kernels.chunk_by(|a, b| a.1.resources.wave_size == b.1.resources.wave_size);
    for batch in alike.flat_map(|all| all.chunks(BATCH)) {
        let found = additions::of(processor, &Vec::from_iter(batch.iter().map(|x| &x.1)))?;
        for ((name, kernel), additions) in batch.iter().zip(found) {
            for reason in additions.iter().filter_map(|x| x.explanation) {
                *explained.entry(reason).or_default() += 1;
            }
            let result = all_explained(&additions).and_then(|()| bugs::check(processor, kernel));
            tally.record(format_args!("{processor} {name}"), result);
        }
    }
    tally.record(format_args!("{processor} control"), control(processor));
    let explained = explained
        .iter()
        .map(|(reason, count)| format!("; {count} × {reason}"));
    println!(
        "{processor}: {} kernels{}",
        kernels.len(),
        String::from_iter(explained)
    );
    Ok(tally)
}

fn all_explained(additions: &[LlvmAddition]) -> Result<()> {
    let unexplained = Vec::from_iter(additions.iter().filter(|x| x.explanation.is_none()));
    let count = unexplained.len();
    ensure!(
        count == 0,
        "LLVM adds {count} instructions, the first {}",
        unexplained[0]
    );
    Ok(())
}

/// Checks that the check can fail: for a kernel without its waits, and for one with a hazard.
fn control(processor: Processor) -> Result<()> {
    let mut halves = defaults(processor);
    halves.retain(|x| x.abi == Abi::Rocblas && x.problem.types.a == DataType::F16);
    let smallest = halves
        .into_iter()
        .min_by_key(|x| (x.matrix.is_none(), x.macro_tile));
    let spec = KernelSpec::Gemm(smallest.context("it has no default kernel for f16")?);
    let kernel = generate(&spec, processor.into())?;
    let without = |ops: &[Op]| {
        let mut stripped = kernel.clone();
        stripped.code.retain(|inst| !ops.contains(&inst.op));
        stripped
    };
    let unawaited = without(&[Op::Wait, Op::WaitLoads, Op::WaitLds, Op::WaitScalarLoads]);
    let mut hazardous = without(&[Op::Nop, Op::WaitDependencies, Op::WaitStores]);
    // GCN's and CDNA's kernels may need no padding, so a store's data is overwritten at once.
    let [address, data] = [(0, 2), (4, 4)].map(|(at, len)| Reg::new(RegFile::Vector, at, len));
    let store = Inst::new(Op::Store128, None, &[address.into(), data.into()]);
    let overwrite = Inst::new(Op::Mov, Some(data.word(0)), &[0.into()]);
    hazardous.code.splice(0..0, [store, overwrite]);
    let found = additions::of(processor, &[&unawaited, &hazardous])?;
    ensure!(
        all_explained(&found[0]).is_err(),
        "it passes without its waits"
    );
    let is_interlocked =
        processor.family() == Family::Rdna2 || processor.name().starts_with("gfx115");
    ensure!(
        is_interlocked || all_explained(&found[1]).is_err(),
        "it passes with a hazard"
    );
    Ok(())
}
