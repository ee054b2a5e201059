//! `bench ranking`: counts how often the closed form names the tile that won a row of AMD's tables,
//! beside the nearest other row and another model, and shows when it should overrule that row.

mod draw;
mod rival;

use std::fmt::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use tensile_core::Processor::{self, Gfx90a, Gfx942, Gfx1100, Gfx1201};
use tensile_model::{CardCosts, Workload};
use tensile_rt::Library;

use crate::support::data;
use crate::support::speeds::{self, DebianSolutions};
use draw::{Contest, ContestDraw, TileShape};
use rival::RivalRanks;

/// The cards that Origami knows and for which AMD's logic has measurements.
const ROCBLAS: [Processor; 3] = [Gfx90a, Gfx942, Gfx1100];
const HIPBLASLT: [Processor; 4] = [Gfx90a, Gfx942, Gfx1100, Gfx1201];
/// The modelled gains at which overruling the nearest row is scored.
const MARGINS: [f64; 8] = [1.0, 1.1, 1.2, 1.25, 1.3, 1.4, 1.5, 2.0];

#[derive(clap::Args)]
pub struct RankingArgs {
    #[command(flatten)]
    draw: ContestDraw,
    /// Writes the drawn rows and their candidates to this file, for another model to rank.
    #[arg(long, value_name = "FILE")]
    rows: Option<PathBuf>,
    /// That model's ranks. The command then fails unless ours are right at least as often.
    #[arg(long, value_name = "FILE")]
    rival: Option<PathBuf>,
}

/// How the choosers did on one row.
struct RowVerdict {
    /// The place of the winner's tile for the closed form, the nearest rows and the rival.
    places: [Option<usize>; 3],
    /// The modelled time of the measured winner over that of the model's choice.
    false_gain: f64,
    /// The modelled time of the nearest row's solution over that of the model's choice.
    gain: f64,
}

impl RankingArgs {
    pub fn run(&self) -> Result<()> {
        let rival = self.rival.as_deref().map(RivalRanks::read).transpose()?;
        let (mut rows, mut all) = (String::new(), Vec::new());
        println!(
            "How often the tile that AMD measured to win is first, and among the first three:"
        );
        println!(
            "{:18}  rows    closed form    nearest row          rival",
            ""
        );
        let sets = ROCBLAS
            .map(|x| (true, x))
            .into_iter()
            .chain(HIPBLASLT.map(|x| (false, x)));
        for (is_rocblas, processor) in sets {
            let (name, tables, debian) = if is_rocblas {
                let library = Library::open(data::rocblas_for(processor)?)?;
                let debian = DebianSolutions::new(&library, processor.into())?;
                let tables = speeds::rocblas_tables(&data::logic("asm_full")?, processor)?;
                ("rocBLAS", tables, Some(debian))
            } else {
                let tables = speeds::hipblaslt_tables(&data::hipblaslt_logic()?, processor)?;
                ("hipBLASLt", tables, None)
            };
            let contests = self.draw.of(&tables, debian.as_ref())?;
            for contest in contests.iter().filter(|_| self.rows.is_some()) {
                writeln!(rows, "{}", rival::describe(contest))?;
            }
            let verdicts = contests.par_iter().map(|x| judge(x, rival.as_ref()));
            let verdicts: Vec<_> = verdicts.collect::<Result<_>>()?;
            print_shares(&format!("{name} {processor}"), &verdicts, rival.is_some());
            all.extend(verdicts);
        }
        if let Some(path) = &self.rows {
            let context = || format!("cannot write {}", path.display());
            std::fs::write(path, rows).with_context(context)?;
        }
        ensure!(!all.is_empty(), "no row was drawn");
        print_shares("all", &all, rival.is_some());
        print_margins(&all);
        let [ours, _, theirs] = shares(&all);
        let is_as_good = ours[0] >= theirs[0] && ours[1] >= theirs[1];
        ensure!(
            is_as_good,
            "the closed form is right less often than its rival"
        );
        Ok(())
    }
}

/// Returns the closed form's time for one candidate, as the runtime would find it.
fn seconds(contest: &Contest, position: usize) -> f64 {
    let (win, solution) = (&contest.win, contest.solution(position));
    let (processor, problem) = (win.hardware.target.processor, &solution.kernel.problem);
    let sizes = [0, 1, 2, 3].map(|x| win.sizes[x].max(1));
    let work = Workload::new(problem.types, sizes, u64::MAX);
    let card = CardCosts::of(processor).with_units(win.hardware.compute_units);
    let profile = tensile_model::profile(&solution.kernel, processor);
    tensile_model::estimate(&card, &solution.record.size_mapping, &profile, &work).seconds
}

fn judge(contest: &Contest, rival: Option<&RivalRanks>) -> Result<RowVerdict> {
    let mut timed = Vec::from_iter(contest.candidates.iter().map(|&x| (seconds(contest, x), x)));
    timed.sort_by(|a, b| a.0.total_cmp(&b.0));
    let winner = contest.tile(contest.win.position);
    let place = |tiles: &[TileShape]| tiles.iter().position(|&tile| tile == winner);
    let gain = |&position: &usize| seconds(contest, position) / timed[0].0;
    Ok(RowVerdict {
        places: [
            place(&contest.tiles(timed.iter().map(|x| x.1))),
            place(&contest.tiles(contest.nearest.iter().copied())),
            rival.map(|x| x.of(contest)).transpose()?.and_then(place),
        ],
        false_gain: gain(&contest.win.position),
        gain: contest.nearest.first().map_or(f64::INFINITY, gain),
    })
}

fn percent(verdicts: &[RowVerdict], holds: impl Fn(&RowVerdict) -> bool) -> f64 {
    100.0 * verdicts.iter().filter(|x| holds(x)).count() as f64 / verdicts.len() as f64
}

/// For each chooser, the percentages of rows whose winner it puts first, and in the first three.
fn shares(verdicts: &[RowVerdict]) -> [[f64; 2]; 3] {
    let within =
        |chooser: usize, first| percent(verdicts, |x| x.places[chooser].is_some_and(|x| x < first));
    [0, 1, 2].map(|chooser| [within(chooser, 1), within(chooser, 3)])
}

fn print_shares(name: &str, verdicts: &[RowVerdict], has_rival: bool) {
    let columns = shares(verdicts).map(|[first, three]| format!("{first:7.1}% {three:5.1}%"));
    let columns = columns[..2 + usize::from(has_rival)].concat();
    println!("{name:18} {:5}{columns}", verdicts.len());
}

fn print_margins(verdicts: &[RowVerdict]) {
    println!("If the closed form overrules the nearest row from a modelled gain of:");
    for margin in MARGINS {
        let overrules = |x: &RowVerdict| x.gain >= margin;
        let is_right = |x: &RowVerdict, chooser: usize| x.places[chooser] == Some(0);
        println!(
            "  {margin:4.2}: it does on {:4.1}% of rows, and the tile is right on {:4.1}%; \
             it would overrule the measured winner on {:4.1}%",
            percent(verdicts, overrules),
            percent(verdicts, |x| is_right(x, usize::from(!overrules(x)))),
            percent(verdicts, |x| x.false_gain >= margin && x.false_gain > 1.0),
        );
    }
}
