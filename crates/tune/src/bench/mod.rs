//! Validates and times candidates on one device.

mod method;
pub(super) mod worker;

use std::collections::HashMap;
use std::ops::Range;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use tensile_core::{DEFAULT_WORKSPACE_LIMIT, ProblemType};
use tensile_logic::Allowance;
use tensile_rt::tools::ModelledLaunch;
use tensile_rt::tools::sim::CardModel;
use tensile_rt::{Device, Error, Hardware, Library, Plan, Problem, Solution};

use super::TuningCard;
use super::config::{Config, ConfigGroup, EpilogueChoices, Size};
use super::outcome::Outcome;
pub use method::Method;
pub use tensile_verify::Fill;
use tensile_verify::{Case, DataInit, ResidentProblem, TestPlan, Verifier, cost};

/// On a GPU, a kernel with the native ABI is verified in full at each size, after that size is
/// shrunk to at most this many multiplications.
const MAX_VERIFIED_MULTIPLIES: u64 = 1 << 26;

/// Everything that a process needs to validate and time a group's candidates.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Setup {
    /// Each solution's index in the logic is the number of its candidate.
    pub library: PathBuf,
    pub device: String,
    pub method: Method,
    pub epilogues: EpilogueChoices,
    pub seed: u64,
}

impl Setup {
    pub fn new(
        library: PathBuf,
        card: &TuningCard,
        config: &Config,
        group: &ConfigGroup,
        seed: u64,
    ) -> Self {
        let mut method = config.globals.method.clone();
        method.beta = group.beta.unwrap_or(method.beta);
        method.workspace_limit = group.workspace_limit.unwrap_or(method.workspace_limit);
        Setup {
            library,
            device: card.name.clone(),
            method,
            epilogues: group.epilogues.clone(),
            seed,
        }
    }

    /// Returns the modelled seconds of a call whose tensors take `footprint` bytes.
    pub fn model(&self, plan: &Plan, model: &Device, footprint: u64) -> Result<f64, Error> {
        let (modelled, processor) = (plan.model(model)?, model.hardware().target.processor);
        if !self.method.is_warm(footprint, processor) {
            return Ok(modelled.seconds());
        }
        let mut card = CardModel::of(processor);
        card.warm = true;
        let each = |x: &ModelledLaunch| x.count as f64 * x.profile.time(&card).seconds;
        Ok(modelled.launches.iter().map(each).sum())
    }

    /// Returns the case that is timed at a size.
    fn case(&self, problem_type: &ProblemType, size: &Size) -> Case {
        let narrow = |numbers: &Vec<u64>| Vec::from_iter(numbers.iter().map(|&x| x as usize));
        let range = |x: &Range<u64>| x.start as usize..x.end as usize;
        let mut case = Case::new(problem_type, narrow(&size.extents));
        case.strides = size.strides.each_ref().map(narrow);
        case.in_memory = (size.in_memory.each_ref()).map(|axes| axes.iter().map(range).collect());
        case.in_place = self.method.in_place;
        case.epilogue = self.epilogues.first(&problem_type.epilogue);
        case
    }

    /// Returns the call that is timed at a size.
    pub fn problem(&self, problem_type: &ProblemType, size: &Size) -> Result<Problem, Error> {
        let [alpha, beta] = self.method.scalars(problem_type);
        let problem = self.case(problem_type, size).problem(problem_type)?;
        let problem = problem.alpha(alpha).beta(beta).atomics(true);
        Ok(problem.workspace_limit(self.method.workspace_limit))
    }

    /// Returns the same call with another allowance.
    pub fn problem_with(
        &self,
        problem_type: &ProblemType,
        size: &Size,
        allowance: Allowance,
    ) -> Result<Problem, Error> {
        let problem = self.problem(problem_type, size)?.atomics(allowance.atomics);
        Ok(problem.workspace_limit(allowance.workspace))
    }

    /// Returns what the usual call allows, and then that with atomics, any workspace, and both.
    pub fn allowances(&self) -> [Allowance; 4] {
        let usual = self.method.workspace_limit.min(DEFAULT_WORKSPACE_LIMIT);
        let all = [
            (false, usual),
            (true, usual),
            (false, u64::MAX),
            (true, u64::MAX),
        ];
        all.map(|(atomics, workspace)| Allowance { atomics, workspace })
    }

    /// Returns the bytes of that call's tensors, or 0 for an invalid call, which planning reports.
    pub fn footprint(&self, problem_type: &ProblemType, size: &Size) -> u64 {
        let problem = self.problem(problem_type, size);
        problem.map_or(0, |problem| cost::footprint(&problem))
    }
}

/// The candidates that were built.
pub(super) struct BuiltCandidates {
    solutions: HashMap<usize, Solution>,
    hardware: Hardware,
    setup: Setup,
}

impl BuiltCandidates {
    pub fn open(setup: &Setup, hardware: Hardware) -> Result<Self, Error> {
        let library = Library::open(&setup.library)?;
        let solutions = library.solutions(hardware.target)?.into_iter();
        let numbered = solutions.filter_map(|x| Some((x.logic_index()? as usize, x)));
        Ok(BuiltCandidates {
            solutions: numbered.collect(),
            hardware,
            setup: setup.clone(),
        })
    }

    pub fn solution(&self, candidate: usize) -> Result<&Solution, Outcome> {
        let missing = || Outcome::Failed("its kernel could not be built".into());
        self.solutions.get(&candidate).ok_or_else(missing)
    }

    pub fn plan(&self, candidate: usize, size: &Size) -> Result<Plan, Outcome> {
        let solution = self.solution(candidate)?;
        let [.., c, d] = &size.strides;
        if self.setup.method.in_place && c != d {
            let reason = "`CEqualD` needs the same strides for C and D";
            return Err(Outcome::Unfit(reason.into()));
        }
        let problem = self.setup.problem(solution.problem_type(), size)?;
        Ok(solution.plan(&self.hardware, &problem)?)
    }

    /// Returns the first of [`Setup::allowances`] under which a call may use a candidate.
    pub fn first_allowance(&self, candidate: usize, size: &Size) -> Option<usize> {
        let solution = self.solutions.get(&candidate)?;
        self.setup.allowances().into_iter().position(|allowance| {
            let problem = (self.setup).problem_with(solution.problem_type(), size, allowance);
            problem.is_ok_and(|x| solution.plan(&self.hardware, &x).is_ok())
        })
    }

    /// Returns any candidate's solution. All have the same problem type.
    fn any(&self) -> Result<&Solution, Outcome> {
        let none = || Outcome::Unfit("no candidate was built".into());
        self.solutions.values().next().ok_or_else(none)
    }
}

/// An open device and the candidates to run on it. Threads can share it.
pub(super) struct Bench {
    pub built: BuiltCandidates,
    verifier: Verifier,
}

impl Bench {
    pub fn open(setup: &Setup) -> Result<Self, Error> {
        let device = Device::open(&setup.device)?;
        Ok(Bench {
            built: BuiltCandidates::open(setup, *device.hardware())?,
            verifier: Verifier::new(&device, TestPlan::Quick, setup.seed),
        })
    }

    pub fn device(&self) -> &Device {
        self.verifier.device()
    }

    /// Sets the number of threads for each launch on the simulator.
    pub fn use_threads(&self, threads: usize) {
        let mut options = tensile_rt::tools::sim::Options::default();
        (options.threads, options.seed) = (threads, self.built.setup.seed);
        if let Some(simulator) = self.device().simulator() {
            simulator.set_options(options);
        }
    }

    /// Runs a candidate at one small ragged size, twice. The first run has the data and the checks
    /// of `tensile verify`, since a config's data may hide a bug. The second has the config's.
    pub fn check(&self, candidate: usize) -> Outcome {
        let check = || {
            let solution = self.built.solution(candidate)?;
            let problem_type = solution.problem_type();
            let case = self.verifier.cases(solution).into_iter().next();
            let case = case.ok_or(Outcome::Unfit("no small size meets its asserts".into()))?;
            self.verify(solution, &case)?;
            let size = Size::dense(problem_type, case.problem(problem_type)?.sizes().to_vec());
            if !has_native_abi(solution) {
                return Ok(self.validate(candidate, &size));
            }
            let mut case = self.built.setup.case(problem_type, &size);
            for epilogue in self.built.setup.epilogues.all(&problem_type.epilogue) {
                case.epilogue = epilogue;
                if let Err(outcome) = self.verify(solution, &case) {
                    return Ok(outcome);
                }
            }
            Ok(Outcome::Passed)
        };
        match check() {
            // The candidate's asserts reject the config's scalars, or dense strides.
            Ok(Outcome::Unfit(_)) => Outcome::Passed,
            Ok(outcome) | Err(outcome) => outcome,
        }
    }

    /// Runs a candidate once at a size, with the call that is timed.
    pub fn validate(&self, candidate: usize, size: &Size) -> Outcome {
        let validate = || {
            let (solution, plan) = (
                self.built.solution(candidate)?,
                self.built.plan(candidate, size)?,
            );
            if has_native_abi(solution) {
                let case = self.built.setup.case(solution.problem_type(), size);
                return Ok(self.verify(solution, &case).err());
            }
            self.prepare(size, false)?.check(&plan)?;
            Ok(None)
        };
        let failure = validate().unwrap_or_else(|outcome: Outcome| Some(outcome.at(size)));
        failure.unwrap_or(Outcome::Passed)
    }

    /// Runs a case with the data and the checks of `tensile verify`.
    fn verify(&self, solution: &Solution, case: &Case) -> Result<f64, Outcome> {
        (self.verifier.case(solution, case)).map_err(|failure| Outcome::from(failure).at(case))
    }

    /// Uploads the config's data for a size. Every candidate then runs on it.
    fn prepare(&self, size: &Size, is_timed: bool) -> Result<ResidentProblem, Outcome> {
        let any = self.built.any()?;
        let (setup, problem_type) = (&self.built.setup, any.problem_type());
        let processor = self.built.hardware.target.processor;
        let copies = setup
            .method
            .copies(setup.footprint(problem_type, size), processor);
        let init = DataInit {
            copies: if is_timed { copies } else { 1 },
            fills: setup.method.fills(),
            scalars: setup.method.scalars(problem_type),
            offsets: setup.method.offsets,
            samples: setup.method.elements * u64::from(!has_native_abi(any)),
            seed: setup.seed,
        };
        let case = setup.case(problem_type, size);
        Ok(ResidentProblem::new(
            self.device(),
            problem_type,
            &case,
            &init,
        )?)
    }

    /// Validates a candidate on a GPU, and then times it there.
    fn measure(&self, candidate: usize, size: &Size, resident: &ResidentProblem) -> Outcome {
        let measure = || {
            let (solution, plan) = (
                self.built.solution(candidate)?,
                self.built.plan(candidate, size)?,
            );
            let (setup, problem_type) = (&self.built.setup, solution.problem_type());
            if has_native_abi(solution) {
                let smaller = size.cut_down(problem_type, MAX_VERIFIED_MULTIPLIES);
                // The smaller size may fail the candidate's asserts. The ragged size has passed.
                let outcome = self
                    .verify(solution, &setup.case(problem_type, &smaller))
                    .err();
                if let Some(outcome) = outcome.filter(Outcome::disqualifies) {
                    return Ok(outcome);
                }
            } else {
                resident.check(&plan)?;
            }
            self.time(&plan, resident)
        };
        measure().unwrap_or_else(|outcome: Outcome| outcome.at(size))
    }

    /// Times a library's own choice on a GPU. Like a candidate, it has run once before.
    fn measure_rival(
        &self,
        library: &Library,
        allowance: usize,
        size: &Size,
        resident: &ResidentProblem,
    ) -> Outcome {
        let measure = || {
            let (setup, problem_type) = (&self.built.setup, self.built.any()?.problem_type());
            let problem = setup.problem_with(problem_type, size, setup.allowances()[allowance])?;
            let plan = library.plan(&self.built.hardware, &problem)?;
            resident.with_launcher(&plan, |launch| launch())?;
            self.time(&plan, resident)
        };
        measure().unwrap_or_else(|outcome| outcome)
    }

    fn time(&self, plan: &Plan, resident: &ResidentProblem) -> Result<Outcome, Outcome> {
        let (stream, method) = (self.device().default_stream(), &self.built.setup.method);
        let time = resident.with_launcher(plan, |launch| method.time(&stream, launch))?;
        Ok(Outcome::timed(time.as_secs_f64()))
    }
}

/// Such kernels may have epilogues, which a sample of D cannot check, so they are verified in full.
fn has_native_abi(solution: &Solution) -> bool {
    solution.size_mapping().native_abi
}
