//! Writes `report.html`: one page that loads nothing and runs no script.

use std::collections::BTreeMap;
use std::fmt::Display;

use super::plot::{self, PlotPoint};
use crate::TuningRun;

use crate::results::GroupResults;

/// The version of the page's layout.
const VERSION: u32 = 1;

const STYLE: &str = "
body { font: 15px/1.45 system-ui, sans-serif; color: #1c1c1c; max-width: 960px; margin: 2em auto; padding: 0 1em }
h2 { margin-top: 2em; border-bottom: 1px solid #ccc } h3 { margin-bottom: .3em } h1, td { overflow-wrap: anywhere }
.modelled { background: #fff3cd; border-left: 4px solid #e69f00; padding: .6em 1em }
svg { width: 100%; font-size: 13px; text-anchor: middle } svg path { stroke: #ddd } circle { opacity: .85 }
table { border-collapse: collapse; width: 100% } th { text-align: left }
td, th { padding: .25em .6em; border-bottom: 1px solid #eee; vertical-align: top } td:first-child { white-space: nowrap }
small { color: #555 } summary { cursor: pointer; margin: 1em 0 .4em; font-weight: 600 }";

/// A table of more sizes opens only on a click.
const MAX_UNFOLDED: usize = 50;

/// Escapes text for HTML, also within an attribute.
fn escaped(text: impl Display) -> String {
    let letter = |letter: char| match letter {
        '&' | '<' | '>' | '"' | '\'' => format!("&#{};", u32::from(letter)),
        _ => letter.into(),
    };
    text.to_string().chars().map(letter).collect()
}

/// Returns a table. The cells are HTML.
fn table<const N: usize>(header: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let row = |cells: [String; N]| format!("<tr><td>{}</tr>\n", cells.join("<td>"));
    let rows: String = rows.into_iter().map(row).collect();
    let header = header.join("<th>");
    format!("<table>\n<tr><th>{header}</tr>\n{rows}</table>\n")
}

/// Returns a two-column table that opens on a click, or nothing if it has no rows.
fn folded(title: &str, header: [&str; 2], rows: impl Iterator<Item = [String; 2]>) -> String {
    let rows = Vec::from_iter(rows);
    if rows.is_empty() {
        return String::new();
    }
    let table = table(header, rows);
    format!("<details><summary>{title}</summary>{table}</details>\n")
}

pub(super) fn html(run: &TuningRun, all: &[GroupResults]) -> String {
    let card = escaped(run.card.hardware);
    let name = run
        .config
        .logic
        .schedule
        .as_ref()
        .map(|x| escaped(x) + ": ");
    let title = format!("{}tuning for {card}", name.unwrap_or_default());
    let source = match run.card.is_modelled() {
        true => {
            "<p class=modelled>Every time on this page is <b>modelled</b>. None was measured on a GPU."
        }
        false => "<p>The times on this page were measured with the device's event timers.",
    };
    let sections: String = all
        .iter()
        .map(|x| GroupReport::new(run, x).html())
        .collect();
    format!(
        "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n\
         <meta name=generator content=\"tensile tune report {VERSION}\">\n\
         <meta name=viewport content=\"width=device-width, initial-scale=1\">\n\
         <title>{title}</title>\n<style>{STYLE}\n</style>\n<h1>{title}</h1>\n{source}</p>\n{sections}</html>\n"
    )
}

/// The section of the page about one group.
struct GroupReport<'a> {
    results: &'a GroupResults<'a>,
    /// Each winner with the sizes that it won, the one with the most wins first.
    winners: Vec<(usize, Vec<usize>)>,
    /// The card's peak in GFLOP/s, or the best speed if the peak is not known.
    peak: f64,
    share_title: &'static str,
    timing: &'static str,
}

impl<'a> GroupReport<'a> {
    fn new(run: &TuningRun, results: &'a GroupResults) -> Self {
        let mut winners = BTreeMap::<_, Vec<_>>::new();
        for (size, winner) in results.wins() {
            winners.entry(winner).or_default().push(size);
        }
        let mut winners = Vec::from_iter(winners);
        winners.sort_by_key(|(_, sizes)| std::cmp::Reverse(sizes.len()));
        let peak = run.card.peak(&results.group.spec.problem);
        let (peak, share_title) = match peak {
            Some(peak) => (peak, "Share of peak"),
            None => (results.best_speed(), "Share of the best speed"),
        };
        GroupReport {
            results,
            winners,
            peak: peak.max(f64::MIN_POSITIVE),
            share_title,
            timing: run.card.timing().name(),
        }
    }

    fn html(&self) -> String {
        let (results, candidates) = (self.results, &self.results.candidates);
        let mut html = format!(
            "<h2>{}</h2>\n<p>{} candidates at {} sizes, and {} winners.</p>\n",
            escaped(&results.group.name),
            candidates.accepted.len(),
            results.sizes.len(),
            self.winners.len()
        );
        if !self.winners.is_empty() {
            html += &(self.plots() + &self.winners() + &self.sizes());
        }
        let skipped = results.skipped().map(|x| [escaped(x.0), escaped(x.1)]);
        let name = |candidate: usize| &results.names[candidate];
        let failed = results.failures.iter();
        let failed = failed.map(|(&x, why)| [escaped(x), escaped(format!("{}: {why}", name(x)))]);
        let rejected = candidates.rejected.ranked().into_iter();
        let rejected = rejected.map(|(count, why)| [escaped(count), escaped(why)]);
        html + &folded("Skipped sizes", ["size", "reason"], skipped)
            + &folded("Failed candidates", ["candidate", "failure"], failed)
            + &folded("Rejected combinations", ["count", "reason"], rejected)
    }

    /// Returns each size with its winner's rank and speed.
    fn wins(&self) -> Vec<(usize, usize, f64)> {
        let mut wins = Vec::new();
        for (rank, (winner, sizes)) in self.winners.iter().enumerate() {
            let speed = |size| self.results.speed(size, *winner).unwrap_or(0.0);
            wins.extend(sizes.iter().map(|&size| (size, rank, speed(size))));
        }
        wins.sort_by_key(|win| win.0);
        wins
    }

    fn plots(&self) -> String {
        let points = |height: &dyn Fn(usize, f64) -> f64| {
            let point = |(size, rank, speed): (usize, usize, f64)| PlotPoint {
                operations: self.results.operations(size),
                height: height(rank, speed),
                winner: rank,
                title: format!(
                    "{}: W{}, {speed:.0} GFLOP/s",
                    self.results.sizes[size],
                    rank + 1
                ),
            };
            Vec::from_iter(self.wins().into_iter().map(point))
        };
        let quarters = [0, 25, 50, 75, 100].map(|x| (f64::from(x) / 100.0, format!("{x}%")));
        let count = self.winners.len();
        let lane = |rank: usize| 1.0 - (rank as f64 + 0.5) / count as f64;
        let lanes = Vec::from_iter((0..count).map(|rank| (lane(rank), format!("W{}", rank + 1))));
        format!(
            "<h3>{} ({}; 100% is {:.0} GFLOP/s)</h3>\n{}\n<h3>Winner of each size</h3>\n{}\n",
            self.share_title,
            self.timing,
            self.peak,
            plot::scatter(&points(&|_, speed| speed / self.peak), &quarters, 260.0),
            plot::scatter(&points(&|rank, _| lane(rank)), &lanes, 20.0 * count as f64)
        )
    }

    fn winners(&self) -> String {
        let row = |(rank, (winner, sizes)): (usize, &(usize, Vec<usize>))| {
            let parameters = &self.results.candidates.accepted[*winner].parameters;
            let name = escaped(&self.results.names[*winner]);
            let kernel = format!("{name}<br><small>{}</small>", escaped(parameters));
            [label(rank), sizes.len().to_string(), kernel]
        };
        let rows = self.winners.iter().enumerate().map(row);
        table(["winner", "sizes", "kernel"], rows)
    }

    fn sizes(&self) -> String {
        let row = |(size, rank, speed): (usize, usize, f64)| {
            let (before, after) = self.results.before_and_after(size).unwrap_or_default();
            let stays = if before == Some(after) {
                ", but the present choice stays"
            } else {
                ""
            };
            let share = 100.0 * speed / self.peak;
            [
                self.results.sizes[size].to_string(),
                before.map_or("none".into(), |before| format!("{before:.1}")),
                format!("{after:.1}"),
                label(rank) + stays,
                format!("{speed:.0}"),
                format!("<meter max=100 value={share:.1}></meter> {share:.1}%"),
            ]
        };
        let [before, after] = ["before", "after"].map(|x| format!("µs {x}, {}", self.timing));
        let share = self.share_title.to_lowercase();
        let header = ["size", &before, &after, "winner", "its GFLOP/s", &share];
        let rows = table(header, self.wins().into_iter().map(row));
        let is_short = self.results.sizes.len() <= MAX_UNFOLDED;
        let open = if is_short { " open" } else { "" };
        format!("<details{open}><summary>Every size</summary>{rows}</details>\n")
    }
}

fn label(rank: usize) -> String {
    let (colour, number) = (plot::colour(rank), rank + 1);
    format!("<span style=\"color: {colour}\">●</span> W{number}")
}
