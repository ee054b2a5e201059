//! `tensile inspect`: prints a library's contents, the choice of a solution, or one kernel.
//!
//! Each report is one structure, which prints as text and serialises as JSON.

mod choice;
mod contents;
mod estimate;
mod kernel;
mod solution;

use std::fmt::Display;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use choice::ChoiceReport;
use contents::ContentsReport;
use indicatif::HumanBytes;
use kernel::KernelReport;
use serde::Serialize;
use solution::SolutionReport;
use tensile_rt::tools::survey;
use tensile_rt::{Device, Epilogue, Library, Metric, Problem, Selection, Solution, Target};
use tensile_verify::gemm_option::GemmOption;
use tensile_verify::{cost, epilogue_option, epilogues};

use crate::storage::StorageArgs;

/// The version of the JSON's layout.
const JSON_VERSION: u32 = 1;

/// Shows what a library holds, which solution a problem gets and why, or a kernel's details.
#[derive(Clone, Debug, clap::Args)]
#[command(mut_group("storage", |group| group.requires("gemm")))]
pub struct InspectArgs {
    /// The library's folder, a root index file in it, or a .tensile file.
    library: PathBuf,
    /// The card: hip:0, kfd:0 or cuda:0, or sim:gfx90a or sim:gfx90a,cus=104 for one that need not be there.
    #[arg(long, value_name = "D")]
    device: Option<String>,
    /// Explains the choice for this GEMM, such as hhs,NT,100,16,94.
    #[arg(long, value_name = "TYPE,TRANS,M,N,K[,BATCH]")]
    gemm: Option<GemmOption>,
    /// Lists every solution; with --gemm, every one that fits and every refusal.
    #[arg(long)]
    solutions: bool,
    /// Prints a kernel's assembly, registers, LDS, occupancy and modelled time: that of the solution
    /// with this number or with this text in its name, or else of the one that --gemm gets.
    #[arg(long, value_name = "WHICH", conflicts_with = "solutions")]
    kernel: Option<Option<String>>,
    /// Prints JSON instead of text.
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    call: GemmArguments,
    #[command(flatten)]
    storage: StorageArgs,
}

/// The other arguments of the GEMM. The defaults are those of `verify --gemm`.
#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "With --gemm")]
#[group(requires = "gemm")]
struct GemmArguments {
    /// The scale of A × B. Only 0, 1 and -1 are special.
    #[arg(long, default_value_t = 2.0, allow_negative_numbers = true)]
    alpha: f64,
    /// The scale of C. [default: 2, or 0 with a gate]
    #[arg(long, allow_negative_numbers = true)]
    beta: Option<f64>,
    #[arg(long, value_name = "PARTS", value_parser = epilogue_option::parse, help = epilogue_option::HELP)]
    epilogue: Option<Epilogue>,
    /// C is D.
    #[arg(long)]
    in_place: bool,
    /// The batch is given by arrays of pointers.
    #[arg(long)]
    pointers: bool,
    /// Allows solutions that add atomically, as rocBLAS does by default.
    #[arg(long)]
    atomics: bool,
    /// Chooses as rocBLAS does, by the nearest row, even if the library has a cost model.
    #[arg(long)]
    nearest_row: bool,
    /// The most workspace that a solution may need. [default: 32 MiB]
    #[arg(long, value_name = "BYTES")]
    workspace: Option<u64>,
    /// The tables to search first.
    #[arg(long, value_enum)]
    tables: Option<TablePreference>,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum TablePreference {
    CuEfficiency,
    ExperimentalGrid,
    ExperimentalDtree,
    ExperimentalStreamK,
}

impl InspectArgs {
    /// Prints the report, and then fails if the problem has no solution.
    pub fn run(self) -> Result<()> {
        let library = Library::open(&self.library)?;
        let device = self.device.as_deref().map(Device::open).transpose()?;
        let card = device.map(|device| *device.hardware());
        if self.kernel.is_none() && self.gemm.is_none() {
            let inventories = survey::Inventory::of(&library, card.map(|card| card.target))?;
            return self.print(ContentsReport::new(&inventories, self.solutions));
        }
        let card = card.or(survey::only_hardware(&library)?);
        let card =
            card.context("this library is for several cards; add --device, such as sim:gfx90a")?;
        let problem =
            (self.gemm.as_ref()).map(|gemm| self.call.problem(&self.storage.apply(gemm)?));
        match (&self.kernel, problem.transpose()?) {
            (None, Some(problem)) => {
                self.print(ChoiceReport::new(
                    &library,
                    &card,
                    &problem,
                    self.solutions,
                )?)?;
                Ok(library.plan(&card, &problem).map(drop)?)
            }
            (Some(None), Some(problem)) => {
                let plan = library.plan(&card, &problem)?;
                let solution = plan.solution().context("an empty product has no kernel")?;
                self.print(KernelReport::new(solution, &card, &problem)?)
            }
            (Some(Some(text)), problem) => {
                let solution = find(&library, card.target, text)?;
                let epilogue = epilogues::fullest(&solution.problem_type().epilogue);
                let problem =
                    problem.or_else(|| survey::typical_problem(&solution, &card, epilogue));
                let problem = problem.with_context(|| {
                    format!("{solution:?} fits none of the usual sizes; give one with --gemm")
                })?;
                self.print(KernelReport::new(&solution, &card, &problem)?)
            }
            (_, None) => bail!(
                "--kernel needs a solution's number or name, which --solutions lists, or else --gemm"
            ),
        }
    }

    fn print(&self, report: impl Display + Serialize) -> Result<()> {
        #[derive(Serialize)]
        struct Versioned<T> {
            version: u32,
            #[serde(flatten)]
            report: T,
        }
        let mut out = std::io::BufWriter::new(std::io::stdout().lock());
        if self.json {
            let version = JSON_VERSION;
            let text = serde_json::to_string_pretty(&Versioned { version, report })?;
            writeln!(out, "{text}")?;
        } else {
            write!(out, "{report}")?;
        }
        Ok(out.flush()?)
    }
}

/// Finds the one solution that `--kernel` names.
fn find(library: &Library, target: Target, text: &str) -> Result<Solution> {
    match &survey::find(library, target, text)?[..] {
        [] => bail!(
            "--kernel: no solution for {target} matches `{text}`; --solutions lists their numbers and names"
        ),
        [only] => Ok(only.clone()),
        many => {
            let shown = many.iter().take(5).map(SolutionReport::from);
            let (count, shown) = (
                many.len(),
                String::from_iter(shown.map(|x| format!("\n  {x}"))),
            );
            bail!(
                "--kernel: {count} solutions match `{text}`; give the number of one, such as{shown}"
            )
        }
    }
}

impl GemmArguments {
    fn problem(&self, gemm: &GemmOption) -> Result<Problem> {
        let (sizes, epilogue) = (gemm.sizes.map(u64::from), self.epilogue.unwrap_or_default());
        let mut problem = Problem::new(&gemm.problem_type, &sizes)?
            .alpha(self.alpha)
            .beta(
                self.beta
                    .unwrap_or(if epilogue.gate.is_some() { 0.0 } else { 2.0 }),
            )
            .epilogue(epilogue)
            .in_place(self.in_place)
            .atomics(self.atomics)
            .selection(if self.nearest_row {
                Selection::NearestRow
            } else {
                Selection::Model
            })
            .metric(match self.tables {
                None => Metric::DeviceEfficiency,
                Some(TablePreference::CuEfficiency) => Metric::CuEfficiency,
                Some(TablePreference::ExperimentalGrid) => Metric::ExperimentalGrid,
                Some(TablePreference::ExperimentalStreamK) => Metric::ExperimentalStreamK,
                Some(TablePreference::ExperimentalDtree) => Metric::ExperimentalDecisionTree,
            });
        if self.pointers {
            problem = problem.pointer_batch(sizes[2]);
        }
        if let Some(bytes) = self.workspace {
            problem = problem.workspace_limit(bytes);
        }
        ensure!(
            cost::footprint(&problem) <= cost::MOST_BYTES,
            "--gemm: its tensors take over {}, which no card has; choose smaller sizes",
            HumanBytes(cost::MOST_BYTES)
        );
        Ok(problem)
    }
}
