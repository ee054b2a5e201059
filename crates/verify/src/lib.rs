//! Checks GEMM kernels against a reference on the CPU.
//!
//! A [`TestPlan`] gives each solution a few small [`Case`]s. For each, the reference draws the data and
//! pads it with poison (NaN), the runtime launches the solution, and every byte is then checked.
//! A [`ResidentProblem`] checks a sample of a large problem instead, with the same reference.
//!
//! ```no_run
//! use tensile_verify::{TestPlan, Verdict, Verifier};
//! use tensile_rt::{Device, Library};
//!
//! # fn main() -> Result<(), tensile_rt::Error> {
//! let device = Device::open("sim:gfx90a")?;
//! let verifier = Verifier::new(&device, TestPlan::Quick, 1);
//! for solution in Library::open("out")?.solutions(device.hardware().target)? {
//!     assert!(matches!(verifier.solution(&solution), Verdict::Passed { .. }));
//! }
//! # Ok(())
//! # }
//! ```

mod bound;
mod call;
mod case;
mod constraints;
pub mod cost;
mod epilogue_features;
pub mod epilogue_option;
pub mod epilogues;
mod fill;
mod number;
mod offsets;
mod plan;
mod reference;
mod resident;
mod tally;
mod template;
mod tensor;
mod tuned;
mod verdict;
mod weights;

pub use case::{Case, ScalarKind};
pub use fill::Fill;
pub use number::Number;
pub use plan::TestPlan;
pub use reference::Mismatch;
pub use resident::{DataInit, ResidentProblem, time_on_zeros};
pub use tally::{CheckFailed, Tally};
pub use tensile_core::gemm_option;
pub use tuned::{TunedProblem, tuned_problems, tuned_rows};
pub use verdict::{Failure, Verdict};

use call::PreparedCall;
use gemm_option::GemmOption;
use rayon::prelude::*;
use reference::Reference;
use tensile_core::index::Predicate;
use tensile_rt::tools::Refusal;
use tensile_rt::{Device, Epilogue, Error, Library, Solution};

/// The base-2 logarithm of the most multiplications of `--gemm`. One core needs many minutes for them.
const MAX_MULTIPLIES_LOG2: f64 = 40.0;

/// Checks solutions on one device. Threads can share it.
#[derive(Clone, Debug)]
pub struct Verifier {
    device: Device,
    plan: TestPlan,
    seed: u64,
}

impl Verifier {
    /// Creates a verifier. The seed and each solution's name decide the sizes and the data.
    pub fn new(device: &Device, plan: TestPlan, seed: u64) -> Self {
        let device = device.clone();
        Verifier { device, plan, seed }
    }

    /// Opens a device, such as `sim:gfx90a`, for checking solutions in parallel. The simulator then
    /// starts no threads, and the seed fixes the order of the work-groups.
    pub fn open(device: &str, plan: TestPlan, seed: u64) -> Result<Self, Error> {
        let device = Device::open(device)?;
        if let Some(simulator) = device.simulator() {
            let mut options = tensile_rt::tools::sim::Options::default();
            (options.threads, options.seed) = (1, seed);
            simulator.set_options(options);
        }
        Ok(Verifier { device, plan, seed })
    }

    /// Checks solutions in parallel, and passes each verdict to `report` as soon as it is known.
    pub fn check_all(
        device: &str,
        plan: TestPlan,
        seed: u64,
        mut solutions: Vec<Solution>,
        report: impl Fn(&Solution, Verdict) + Sync,
    ) -> Result<(), Error> {
        solutions.sort_by(|a, b| (a.file(), a.index()).cmp(&(b.file(), b.index())));
        for of_one_file in solutions.chunk_by(|a, b| a.file() == b.file()) {
            // A device keeps its code loaded, and a whole library's can be gigabytes.
            let verifier = Verifier::open(device, plan, seed)?;
            (of_one_file.par_iter()).for_each(|x| report(x, verifier.solution(x)));
        }
        Ok(())
    }

    /// Checks the solution that a library selects for one GEMM, at that GEMM's size.
    pub fn check_selected(
        &self,
        library: &Library,
        gemm: &GemmOption,
        epilogue: Epilogue,
    ) -> anyhow::Result<(Solution, Verdict)> {
        anyhow::ensure!(
            gemm.sizes.map(f64::from).iter().product::<f64>() <= MAX_MULTIPLIES_LOG2.exp2(),
            "a product of over 2^{MAX_MULTIPLIES_LOG2} multiplications is too large for the CPU \
             reference; choose smaller sizes"
        );
        let sizes = gemm.sizes.map(|size| size as usize);
        let case = Case::fused(&gemm.problem_type, sizes, epilogue);
        let problem = case.selection_problem(&gemm.problem_type)?;
        let plan = library.plan(self.device.hardware(), &problem)?;
        let Some(solution) = plan.solution() else {
            anyhow::bail!("D has no elements, so no kernel runs");
        };
        let verdict = match self.case(solution, &case) {
            Ok(error) => Verdict::Passed { error },
            Err(failure @ Failure::TooLarge(_)) => return Err(failure.into()),
            Err(failure) => Verdict::Failed(Box::new((case, failure))),
        };
        Ok((solution.clone(), verdict))
    }

    /// Returns the device that kernels run on.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Runs a solution's cases, up to the first that fails.
    pub fn solution(&self, solution: &Solution) -> Verdict {
        self.each_case(solution, self.cases(solution))
    }

    /// Runs these cases with a solution, up to the first that fails.
    pub fn each_case(&self, solution: &Solution, cases: Vec<Case>) -> Verdict {
        if cases.is_empty() {
            return Verdict::Skipped("no size that the CPU can check meets the predicates".into());
        }
        let mut error = 0.0f64;
        for case in cases {
            match self.case(solution, &case) {
                Ok(fraction) => error = error.max(fraction),
                Err(Failure::Runtime(ref error @ Error::Unfit { ref reason, .. }))
                    if matches!(error.cause_as::<Refusal>(), Some(Refusal::Unsupported(_))) =>
                {
                    return Verdict::Skipped(reason.to_string());
                }
                Err(failure) => return Verdict::Failed(Box::new((case, failure))),
            }
        }
        Verdict::Passed { error }
    }

    /// Returns the test plan's cases for a solution.
    pub fn cases(&self, solution: &Solution) -> Vec<Case> {
        let (problem, mapping) = (solution.problem_type(), solution.size_mapping());
        let seed = self.seed_of(solution);
        let mut cases = self
            .plan
            .cases(problem, mapping, solution.conditions(), seed);
        cases.extend(self.plan.many_splits(problem, mapping));
        cases
    }

    /// Runs one case with a solution. Returns the largest error, as a fraction of its bound.
    pub fn case(&self, solution: &Solution, case: &Case) -> Result<f64, Failure> {
        let mut hardware = *self.device.hardware();
        hardware.compute_units = case.compute_units.unwrap_or(hardware.compute_units);
        for condition in solution.conditions() {
            match *condition {
                Predicate::CuCount { value } => hardware.compute_units = value,
                Predicate::IsApu { value } => hardware.apu = value != 0,
                _ => {}
            }
        }
        let problems = || std::iter::once(case).chain(&case.group);
        let seeds = (0..).map(|number| self.seed_of(solution).wrapping_add(number));
        let calls = problems()
            .zip(seeds)
            .map(|(x, seed)| prepare(solution, x, hardware.target.processor.family(), seed));
        let calls = calls.collect::<Result<Vec<_>, _>>()?;
        let outputs = call::run(&self.device, solution, &hardware, &calls)?;
        let mut worst = 0.0;
        for (number, (call, outputs)) in calls.iter().zip(outputs).enumerate() {
            worst = match call.reference.compare(outputs) {
                Ok(error) => error.max(worst),
                Err(failure) if case.group.is_empty() => return Err(failure),
                Err(failure) => return Err(Failure::InGroup(number, failure.into())),
            };
        }
        Ok(worst)
    }

    /// A solution gets the same cases whatever else is checked, and in any order.
    fn seed_of(&self, solution: &Solution) -> u64 {
        solution.name().bytes().map(u64::from).fold(self.seed, mix)
    }
}

/// Draws the data of one problem.
fn prepare<'a>(
    solution: &'a Solution,
    case: &'a Case,
    family: tensile_core::Family,
    seed: u64,
) -> Result<PreparedCall<'a>, Failure> {
    let (problem_type, mapping) = (solution.problem_type(), solution.size_mapping());
    let seed = case.sizes.iter().fold(seed, |x, &size| mix(x, size as u64));
    let splits = mapping.global_split_u as usize;
    let mut reference = Reference::new(problem_type, case, family, splits, seed)?;
    reference.exact_weights = mapping.streams;
    let mut problem = case
        .problem(problem_type)?
        .alpha([reference.alpha.re, reference.alpha.im])
        .beta([reference.beta.re, reference.beta.im])
        .atomics(true)
        .workspace_limit(u64::MAX);
    if problem_type.stochastic_rounding {
        problem = problem.stochastic_rounding(seed as u32);
    }
    Ok(PreparedCall {
        case,
        problem,
        reference,
    })
}

fn mix(seed: u64, value: u64) -> u64 {
    fastrand::Rng::with_seed(seed ^ value).u64(..)
}
