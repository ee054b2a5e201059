//! Checks random contractions against a naive reference: each with its own kernel, and as einsums
//! on one general kernel.

use std::fs;
use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use fastrand::Rng;
use rayon::prelude::*;
use tensile_build::{Builder, folder};
use tensile_rt::{DataType, Device, Library, Pointers, Solution};
use tensile_tests::contraction::{Contraction, TensorLayout};
use tensile_verify::{TestPlan, Verifier};

use super::draw::{self, IndexStructure};
use crate::support::{CheckTally, data, library};

/// How many problems each kernel runs against the naive reference, and einsums for each kernel.
const TRIALS: usize = 4;

/// A kernel with two indices along n and two batch indices, and sizes that need over 65,535
/// work-groups along each of those axes.
const SMALLEST_TILE: &str = "[{}, small, fallback, [], {OperationType: TensorContraction, DataType: f32, \
    NumIndicesC: 5, IndexAssignmentsA: [0, 5, 3, 4], IndexAssignmentsB: [5, 1, 2, 3, 4]}, \
    [{WorkGroup: [2, 1, 1], ThreadTile: [1, 1], DepthU: 2}], [], [[[1, 1, 1, 1, 1, 1], [0, 0]]]]";
const BEYOND_THE_GRID: [[u64; 6]; 2] = [[2, 300, 221, 1, 1, 2], [2, 1, 1, 221, 300, 2]];

pub fn run(device: &str, count: usize, seed: u64, tally: &mut CheckTally) -> Result<()> {
    let verifier = Verifier::open(device, TestPlan::Quick, seed)?;
    let rng = &mut Rng::with_seed(seed);
    own_kernels(&verifier, count, seed, rng, tally)?;
    general_kernel(verifier.device(), TRIALS * count, seed, rng, tally)?;
    beyond_the_grid(verifier.device(), seed, tally)
}

/// Checks `count` contractions, each with a random solution.
fn own_kernels(
    verifier: &Verifier,
    count: usize,
    seed: u64,
    rng: &mut Rng,
    tally: &mut CheckTally,
) -> Result<()> {
    let (device, scratch) = (verifier.device(), tempfile::tempdir()?);
    let logic = scratch.path().join("logic");
    fs::create_dir(&logic)?;
    for nth in 0..count {
        let structure = IndexStructure::draw(rng);
        let text = format!(
            "[{{}}, random, fallback, [], {{{}}}, [{{{}}}], [], [[{:?}, [0, 0]]]]",
            structure.problem_keys(rng),
            draw::solution_keys(rng),
            structure.table_key()
        );
        fs::write(logic.join(format!("{nth}.yaml")), text)?;
    }
    let library = build(&logic, &scratch.path().join("out"), device)?;
    let solutions = library.solutions(device.hardware().target)?;
    anyhow::ensure!(
        solutions.len() == count,
        "{} of {count} solutions were built",
        solutions.len()
    );
    let check = |solution: &Solution| {
        let seed = seed ^ u64::from(solution.index());
        (
            verifier.solution(solution),
            check_naively(solution, device, seed),
        )
    };
    let outcomes: Vec<_> = solutions.par_iter().map(check).collect();
    for (solution, (verdict, plain)) in solutions.iter().zip(outcomes) {
        tally.count(solution.name(), &verdict);
        for outcome in plain {
            tally.record(solution.name(), outcome);
        }
    }
    Ok(())
}

/// Checks `count` einsums on the example's one kernel.
fn general_kernel(
    device: &Device,
    count: usize,
    seed: u64,
    rng: &mut Rng,
    tally: &mut CheckTally,
) -> Result<()> {
    let out = tempfile::tempdir()?;
    let logic = data::workspace().join("example-blas/examples/einsum.yaml");
    let library = build(&logic, out.path(), device)?;
    let einsums = Vec::from_iter((0..count).map(|_| IndexStructure::draw(rng).einsum(rng)));
    let check = |einsum| as_einsum(einsum, &library, device, seed);
    for outcome in einsums.par_iter().map(check).collect::<Vec<_>>() {
        tally.record("einsum", outcome);
    }
    Ok(())
}

fn beyond_the_grid(device: &Device, seed: u64, tally: &mut CheckTally) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let logic = scratch.path().join("small.yaml");
    fs::write(&logic, SMALLEST_TILE)?;
    let library = build(&logic, &scratch.path().join("out"), device)?;
    for sizes in BEYOND_THE_GRID {
        let result = check_split(sizes, &library, device, seed);
        tally.record(format_args!("{sizes:?}"), result);
    }
    Ok(())
}

fn as_einsum(
    contraction: &Contraction,
    library: &Library,
    device: &Device,
    seed: u64,
) -> Result<()> {
    let rng = &mut Rng::with_seed(seed);
    let outcome = contraction.check(contraction.einsum()?, library, device, rng);
    outcome.map(drop).map_err(|error| anyhow!(error))
}

/// Checks a problem that needs several launches. The gaps keep its indices from being merged.
fn check_split(sizes: [u64; 6], library: &Library, device: &Device, seed: u64) -> Result<()> {
    let indices: [&[usize]; 3] = [&[0, 5, 3, 4], &[5, 1, 2, 3, 4], &[0, 1, 2, 3, 4]];
    let contraction = Contraction {
        layouts: indices.map(|indices| TensorLayout::packed(indices, &sizes, || 1)),
        sizes: sizes.into(),
        beta: 1.0,
    };
    let mut launches = 0;
    let plan = library.plan(device.hardware(), &contraction.einsum()?)?;
    plan.for_each_launch(&Pointers::default(), |_| launches += 1);
    ensure!(
        launches > 1,
        "the problem was not split into several launches"
    );
    as_einsum(&contraction, library, device, seed)
}

fn build(logic: &Path, out: &Path, device: &Device) -> Result<Library> {
    let (mut builder, processor) = (Builder::new(), device.hardware().target.processor);
    builder.logic_dir(logic).target(processor.name());
    let folder = library::write(&builder, out, folder::IndexLayout::Merged)?;
    Ok(Library::open(folder)?)
}

fn check_naively(solution: &Solution, device: &Device, seed: u64) -> Vec<Result<()>> {
    let rng = &mut Rng::with_seed(seed);
    let trial = |_| {
        let (contraction, problem) = draw::problem(solution, rng)?;
        let outcome = contraction.check(problem, solution, device, rng);
        outcome.map(drop).map_err(|error| anyhow!(error))
    };
    let is_f32 = solution.problem_type().types.a == DataType::F32;
    (0..TRIALS * usize::from(is_f32)).map(trial).collect()
}
