//! Takes a program through both ways of tuning on a GPU, and times each of its calls before and after.
//!
//! The libraries take turns in every round, on cold operands. The untuned one runs twice, which
//! shows the noise.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use tensile_build::Builder;
use tensile_core::Product;
use tensile_rt::tools::LOG_VARIABLE;
use tensile_rt::{Device, Library, Plan, Problem};
use tensile_tune::{Baseline, SearchOptions, TuneEvent, TuningInput};
use tensile_verify::gemm_option::GemmOption;
use tensile_verify::{Case, DataInit, ResidentProblem, cost};

use super::timing::mean_seconds;
use crate::support::statistics::{geometric_mean, median};
use crate::support::tools::run;
use crate::support::{library, tuning};

/// The program's GEMMs and how often it calls each. Those that it never calls are not tuned.
const CALLS: [(&str, u32); 16] = [
    ("s,TN,4096,1,4096", 40),
    ("s,TN,4096,16,4096", 20),
    ("s,TN,2048,512,2048", 4),
    ("s,TN,768,197,3072", 10),
    ("s,TN,128,128,64,96", 10),
    ("s,TN,64,64,16384", 5),
    ("hhs,TN,4096,1,4096", 40),
    ("hhs,TN,4096,32,4096", 20),
    ("hhs,TN,3072,384,768", 10),
    ("d,NN,1000,1000,1000", 3),
    ("d,NN,96,96,96,200", 10),
    ("d,NN,28,20,50000", 5),
    ("s,TN,4096,17,4096", 0),
    ("s,TN,4096,1024,4096", 0),
    ("hhs,TN,4096,512,4096", 0),
    ("d,NN,96,96,96,100", 0),
];
const ROUNDS: usize = 9;
const CALLS_IN_A_ROUND: u32 = 20;
/// A call may take this many times as long as before.
const NOISE: f64 = 1.03;
/// The tuner's candidates for each type.
const MAX_CANDIDATES: usize = 120;
const TIME_LIMIT: Duration = Duration::from_secs(150);

#[derive(clap::Args)]
pub struct TuningBenchArgs {
    /// The GPU.
    #[arg(long, default_value = "cuda:0")]
    device: String,
    /// Acts as the program, with this library.
    #[arg(long, hide = true)]
    program: Option<PathBuf>,
}

/// One call with its tensors.
struct ProgramCall {
    problem: Problem,
    resident: ResidentProblem,
}

impl ProgramCall {
    fn new(device: &Device, gemm: &GemmOption, is_timed: bool) -> Result<Self> {
        let case = Case::new(&gemm.problem_type, gemm.sizes.map(|x| x as usize));
        let problem = case.problem(&gemm.problem_type)?;
        let flushing = Product::of(device.hardware().target.processor).flushing_bytes();
        let copies = flushing.div_ceil(cost::footprint(&problem));
        let init = DataInit::random(if is_timed { copies } else { 1 });
        let resident = ResidentProblem::new(device, &gemm.problem_type, &case, &init)?;
        Ok(ProgramCall { problem, resident })
    }

    fn microseconds(&self, device: &Device, plan: &Plan) -> Result<f64> {
        let time = self.resident.with_launcher(plan, |launch| {
            launch()?;
            mean_seconds(device, CALLS_IN_A_ROUND, launch)
        })?;
        Ok(time * 1e6)
    }
}

impl TuningBenchArgs {
    pub fn run(self) -> Result<()> {
        let device = Device::open(&self.device)?;
        let parse =
            |(text, count): (&str, u32)| Ok((text.parse().map_err(|x| anyhow!("{x}"))?, count));
        let gemms: Vec<(GemmOption, u32)> = CALLS.into_iter().map(parse).collect::<Result<_>>()?;
        let called = || gemms.iter().filter(|gemm| gemm.1 > 0);
        if let Some(library) = &self.program {
            let library = Library::open(library)?;
            return called().try_for_each(|(gemm, count)| {
                let call = ProgramCall::new(&device, gemm, false)?;
                let plan = library.plan(device.hardware(), &call.problem)?;
                Ok((0..*count).try_for_each(|_| call.resident.check(&plan))?)
            });
        }

        let folder = tempfile::tempdir()?;
        let path = |name: &str| folder.path().join(name);
        let build = |name: &str, add: &dyn Fn(&mut Builder) -> &mut Builder| {
            let mut builder = Builder::new();
            for problem in gemms.iter().map(|gemm| &gemm.0.problem_type) {
                let [a, b] = problem.as_gemm().context("a call is no GEMM")?.transposed;
                builder.only_types(problem.types).only_transposes(a, b);
            }
            builder.target(device.hardware().target.to_string());
            library::container(add(&mut builder), &path(name))
        };
        let before = build("before", &|builder| builder)?;
        let mut program = Command::new(std::env::current_exe()?);
        program.args(["bench", "tuning", "--device", &self.device, "--program"]);
        run(program
            .arg(path("before"))
            .env(LOG_VARIABLE, path("calls.log")))?;
        let start = Instant::now();
        self.tune(&path("calls.log"), &path("before"), &path("out"))?;
        println!("The tuner took {:.0} s.", start.elapsed().as_secs_f64());
        tensile_tune::merge(&[path("out")], &path("logic"), false, &|_| {})?;
        let tuned = build("tuned", &|builder| builder.logic_dir(path("logic")))?;

        let (first_use, mut waits) = (Library::open(path("before"))?, Vec::new());
        first_use.tune_at_first_use(&device, path("winners.txt"))?;
        for (gemm, _) in called() {
            let problem = Problem::new(&gemm.problem_type, &gemm.sizes.map(u64::from))?;
            let start = Instant::now();
            first_use.plan(device.hardware(), &problem)?;
            waits.push(start.elapsed().as_secs_f64() * 1e3);
        }
        let kept = std::fs::read_to_string(path("winners.txt"))?
            .trim()
            .lines()
            .count();
        ensure!(
            kept == waits.len(),
            "only {kept} calls were tuned at first use"
        );
        let longest = waits.iter().copied().fold(0.0, f64::max);
        println!(
            "A first use took {:.0} ms, and at most {longest:.0}.",
            median(waits)
        );
        let embedded = build("embedded", &|builder| builder.winners(path("winners.txt")))?;
        compare(&device, &gemms, [&before, &before, &tuned, &embedded])
    }

    fn tune(&self, log: &Path, library: &Path, out: &Path) -> Result<()> {
        let limits = SearchOptions {
            max_candidates: NonZeroUsize::new(MAX_CANDIDATES),
            max_multiplies: 1 << 24,
            baseline: Baseline::Library(library.into()),
            ..SearchOptions::default()
        };
        let input = TuningInput::Config(log.into());
        let mut tuner = tuning::tuner(input, out, self.device.clone(), limits);
        tuner.pacing.time_limit = Some(TIME_LIMIT);
        let show = |event: TuneEvent| match event {
            TuneEvent::Info(line) | TuneEvent::Warning(line) => {
                println!("{line}")
            }
            _ => {}
        };
        tuner.run(&show)?.require_winners()
    }
}

/// Prints each call's time with the first library, and the others' times over that.
fn compare(device: &Device, gemms: &[(GemmOption, u32)], libraries: [&Library; 4]) -> Result<()> {
    println!("Measured on {device:?}. A star marks another kernel than before.");
    println!("call                        count  before, us   again   tuned  first use");
    let (mut all, mut is_worse) = (Vec::new(), false);
    for (gemm, count) in gemms {
        let call = ProgramCall::new(device, gemm, true)?;
        let plans = libraries
            .iter()
            .map(|x| x.plan(device.hardware(), &call.problem));
        let plans = plans.collect::<Result<Vec<_>, _>>()?;
        plans
            .iter()
            .try_for_each(|plan| call.resident.check(plan))?;
        let mut times = [(); 4].map(|()| Vec::new());
        for turn in 0..ROUNDS * plans.len() {
            let at = (turn + turn / plans.len()) % plans.len();
            times[at].push(call.microseconds(device, &plans[at])?);
        }
        let [before, others @ ..] = times.map(median);
        let name = |at: usize| plans[at].solution().map(|x| x.name());
        let mut line = format!("{:<27} {count:>5} {before:>11.1}", gemm.to_string());
        for (at, time) in (1..).zip(others) {
            let is_changed = name(at) != name(0);
            line += &format!(
                "  {:.3}{}",
                time / before,
                if is_changed { "*" } else { " " }
            );
            is_worse |= is_changed && (*count == 0 || time > NOISE * before);
        }
        println!("{line}");
        all.extend((*count > 0).then(|| others.map(|time| time / before)));
    }
    for (at, title) in ["again", "tuned", "first use"].into_iter().enumerate() {
        let ratios = || all.iter().map(|ratios| ratios[at]);
        let (least, most) = (
            ratios().fold(f64::MAX, f64::min),
            ratios().fold(0.0, f64::max),
        );
        println!(
            "{title}: {:.3} of the time before, from {least:.3} to {most:.3}",
            geometric_mean(ratios())
        );
    }
    ensure!(
        !is_worse,
        "a call got slower, or an untuned one got another kernel"
    );
    Ok(())
}
