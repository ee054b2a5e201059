//! Generates random solutions, builds them from logic, and verifies them on the strict simulator at
//! random sizes, strides and scalars.
//!
//! `RANDOM_SOLUTIONS=SEED,COUNT` sets the first seed and the solutions for each target. The default
//! count is small, since the reference is unoptimised here and takes most of the time.

mod draw;
mod lite;

use fastrand::Rng;
use tensile_build::{Backend, Builder};
use tensile_core::index::Predicate;
use tensile_core::{Operand, Processor};
use tensile_rt::{Library, Solution};
use tensile_verify::{Case, ScalarKind, TestPlan, Verifier};

/// The first seed, and the solutions to draw for each target.
const DEFAULT_SETTING: &str = "1,12";
/// Calls of each solution.
const CASES: usize = 3;

type DrawLogic = fn(&mut Rng, Processor) -> String;

fn check(processor: Processor, generators: &[DrawLogic]) {
    let setting = std::env::var("RANDOM_SOLUTIONS").unwrap_or(DEFAULT_SETTING.into());
    let numbers = |(first, count): (&str, &str)| first.parse().ok().zip(count.parse().ok());
    let (first, count): (u64, u64) = setting
        .split_once(',')
        .and_then(numbers)
        .expect("RANDOM_SOLUTIONS is SEED,COUNT");
    let mut built = 0;
    for seed in first..first + count {
        let rng = &mut Rng::with_seed(seed << 8 | u64::from(processor.elf_machine()));
        let logic = generators[seed as usize % generators.len()](rng, processor);
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("drawn.yaml"), &logic).unwrap();
        let result = Builder::new()
            .default_kernels(false)
            .logic_dir(folder.path().join("drawn.yaml"))
            .target(processor.name())
            .backend(Backend::Builtin)
            .cache_dir(folder.path().join("cache"))
            .out_dir(folder.path())
            .try_compile("drawn");
        if let Err(error) = result {
            assert!(
                error.to_string().contains("use a smaller tile"),
                "seed {seed}: {error}\n{logic}"
            );
            continue;
        }
        built += 1;
        let library = Library::open(folder.path().join("drawn.tensile")).unwrap();
        let solution = &library.solutions(processor.into()).unwrap()[0];
        let verifier = Verifier::open(&format!("sim:{processor}"), TestPlan::Quick, seed).unwrap();
        for case in (0..CASES).map(|_| random_group(rng, solution)) {
            if let Err(failure) = verifier.case(solution, &case) {
                panic!("seed {seed}: {case}: {failure}\n{logic}");
            }
        }
    }
    assert!(
        built * 4 >= count * 3,
        "only {built} of {count} solutions fit {processor}"
    );
}

/// Draws a case with an epilogue and, for a grouped kernel, up to three further problems.
fn random_group(rng: &mut Rng, solution: &Solution) -> Case {
    let problem = solution.problem_type();
    let others = if problem.grouped { rng.usize(..4) } else { 0 };
    let mut draw_case = || {
        let mut case = random_case(rng, solution);
        case.draw_epilogue(problem, rng);
        case
    };
    let mut case = draw_case();
    case.group.extend((0..others).map(|_| draw_case()));
    case
}

fn random_case(rng: &mut Rng, solution: &Solution) -> Case {
    let (problem, mapping) = (solution.problem_type(), solution.size_mapping());
    // Stream-K splits only long K loops.
    let streams = mapping.stream_k != 0;
    let k_step = (mapping.depth_u * if streams { 16 } else { mapping.global_split_u }) as usize;
    let [rows, columns] = [0, 1].map(|axis| mapping.macro_tile[axis] as usize);
    let mut sizes = [
        rng.usize(1..3 * rows),
        rng.usize(1..3 * columns),
        rng.usize(1..3),
        rng.usize(1..5 * k_step),
    ];
    let units = [rows, columns, 1, mapping.depth_u as usize];
    for (size, unit) in sizes.iter_mut().zip(units) {
        *size = size.next_multiple_of(if rng.u8(..4) == 0 { unit } else { 1 });
    }
    for condition in solution.conditions() {
        let (index, least) = match *condition {
            Predicate::LeadingFree0SizesGreaterOrEqual { value } => (0, value as usize),
            Predicate::LeadingFree1SizesGreaterOrEqual { value } => (1, value as usize),
            Predicate::GlobalSplitUCheckMinK { value } => (3, value as usize),
            _ => continue,
        };
        sizes[index] = sizes[index].max(least);
    }
    for condition in solution.conditions() {
        let (index, multiple) = match *condition {
            Predicate::Free0SizeMultiple { value, .. } => (0, value),
            Predicate::Free1SizeMultiple { value, .. } => (1, value),
            Predicate::BoundSizeMultiple { value, .. } => (3, value),
            _ => continue,
        };
        sizes[index] = sizes[index].next_multiple_of(multiple as usize);
    }

    let output_unit = 1 + usize::from(mapping.swaps_pairs(problem));
    sizes[0] = sizes[0].next_multiple_of(output_unit);

    let mut case = Case::of_gemm(problem, sizes);
    let scalars = [
        ScalarKind::Random,
        ScalarKind::Random,
        ScalarKind::One,
        ScalarKind::MinusOne,
        ScalarKind::Zero,
    ];
    case.alpha = scalars[rng.usize(..4)];
    case.beta = scalars[rng.usize(..5)];
    case.compute_units = Some(if streams { rng.u32(2..24) } else { 1 });
    for operand in Operand::ALL {
        let unit = if operand >= Operand::C {
            output_unit
        } else {
            1
        };
        case.lay_out(problem, operand, rng.usize(..6).next_multiple_of(unit), &[]);
    }
    case
}

#[test]
fn scaled_packed_and_swizzled_inputs() {
    check(Processor::Gfx950, &[lite::gfx950_logic]);
}

#[test]
fn transposing_loads() {
    check(Processor::Gfx1201, &[lite::direct_logic]);
}

#[test]
fn sparse_inputs() {
    for processor in [Processor::Gfx942, Processor::Gfx950, Processor::Gfx1201] {
        check(processor, &[lite::sparse_logic]);
    }
}

macro_rules! targets {
    ($($name:ident $processor:ident)*) => {$(
        #[test]
        fn $name() {
            check(Processor::$processor, &[lite::logic, draw::logic, draw::logic]);
        }
    )*};
}

targets! {
    gfx803 Gfx803
    gfx805 Gfx805
    gfx900 Gfx900
    gfx906 Gfx906
    gfx908 Gfx908
    gfx90a Gfx90a
    gfx942 Gfx942
    gfx950 Gfx950
    gfx1010 Gfx1010
    gfx1030 Gfx1030
    gfx1100 Gfx1100
    gfx1201 Gfx1201
}
