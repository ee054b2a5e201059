//! Explains how a solution was chosen, or why none was.

use tensile_core::index::Distance;
use tensile_model::Estimate;

use super::model::{self, SelectionRule};
use super::rows::SortedRows;
use super::search::LeafChoice;
use super::sub_library::{LoadedIndex, TreeLeaf};
use super::{Refusal, grid, nearest};
use crate::problem::Query;
use crate::solution::cost::CostQuery;
use crate::{Error, Solution};

/// The steps by which a library chooses a solution for one problem.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Explanation {
    /// The tables that were searched, in order. Only the last can have a winner.
    pub searches: Vec<TableSearch>,
    /// The fitting solutions that the cost model compared, the fastest first.
    pub estimates: Vec<(Solution, Estimate)>,
    /// The solution that won, and why.
    pub chosen: Option<(Solution, SelectionRule)>,
}

/// The search of one table, or of one set of decision trees.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TableSearch {
    /// The index file that holds the table.
    pub file: String,
    /// The table's distance function, or `None` for decision trees.
    pub distance: Option<Distance>,
    /// The problem's key in the table.
    pub key: Vec<u64>,
    /// The rows that would have won had their solutions fitted, the nearest first.
    pub refused: Vec<(CandidateRow, Refusal)>,
    /// The row that won.
    pub winner: Option<CandidateRow>,
}

/// A row of a table, or a decision tree.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CandidateRow {
    /// The row's solution.
    pub solution: Solution,
    /// The row's key. It is empty for a decision tree.
    pub key: Vec<u64>,
    /// The key's distance from the problem's.
    pub distance: f64,
    /// The speed that the table gives.
    pub speed: f64,
}

impl Explanation {
    /// Returns the chosen solution, if any fits.
    pub fn solution(&self) -> Option<&Solution> {
        Some(&self.chosen.as_ref()?.0)
    }
}

pub(crate) fn explain(root: &LoadedIndex, query: Query<'_>) -> Result<Explanation, Error> {
    let mut searches = Vec::new();
    root.search(query, |leaf, solutions, query| {
        let search = search(leaf, solutions, query)?;
        let won = search.winner.is_some();
        searches.push(search);
        won.then_some(())
    })?;
    let mut compared = Vec::from_iter(
        searches
            .last()
            .and_then(|x| Some(&x.winner.as_ref()?.solution)),
    );
    root.search(query, |leaf, solutions, query| {
        if let TreeLeaf::Model(positions) = leaf {
            for solution in positions.iter().map(|&x| &solutions[x as usize]) {
                let is_new = query.refusal(solution).is_none() && !compared.contains(&solution);
                compared.extend(is_new.then_some(solution));
            }
        }
        None::<()>
    })?;
    let cost = CostQuery::new(query);
    let estimate = |solution: &Solution| Some((solution.clone(), cost.estimate(solution)?));
    let mut estimates = Vec::from_iter(compared.into_iter().filter_map(estimate));
    estimates.sort_by(|a, b| a.1.seconds.total_cmp(&b.1.seconds));
    let chosen = model::choose(root, query, &[])?.map(|(solution, rule)| (solution.clone(), rule));
    Ok(Explanation {
        searches,
        estimates,
        chosen,
    })
}

fn search(leaf: &TreeLeaf, solutions: &[Solution], query: Query<'_>) -> Option<TableSearch> {
    let table = match leaf {
        TreeLeaf::Table(table) => Some(&table.rows),
        TreeLeaf::Single(_) | TreeLeaf::Forest(_) => None,
        TreeLeaf::Model(_) => return None,
    };
    let whole = |key: &[f64]| key.iter().map(|&x| x as u64).collect::<Vec<_>>();
    let key = table
        .and_then(|x| x.key_of(query.shape))
        .unwrap_or_default();
    let candidate = |choice: LeafChoice| {
        let row = table.zip(choice.row);
        CandidateRow {
            solution: solutions[choice.position as usize].clone(),
            key: row.map_or(Vec::new(), |(table, row)| whole(table.key(row))),
            distance: row.map_or(0.0, |(table, row)| distance_to(table, &key, row)),
            speed: row.map_or(0.0, |(table, row)| table.speed(row)),
        }
    };
    let mut refused = Vec::new();
    let winner = leaf.choose(query.shape, None, |choice| {
        let refusal = query.refusal(&solutions[choice.position as usize]);
        let fits = refusal.is_none();
        // One table serves both kinds of batch, and the other kind's rows are no candidates.
        let refusal = refusal.filter(|refusal| *refusal != Refusal::ProblemType);
        refused.extend(refusal.map(|refusal| (candidate(choice), refusal)));
        fits
    });
    let winner = winner.map(candidate);
    let distance = table.map(|table| table.distance);
    // A grid is searched cell by cell, so every refused row preceded the winner.
    if distance != Some(Distance::GridBased) {
        refused.retain(|(row, _)| winner.as_ref().is_none_or(|x| row.distance <= x.distance));
        refused.sort_by(|(a, _), (b, _)| a.distance.total_cmp(&b.distance).then(a.key.cmp(&b.key)));
    }
    Some(TableSearch {
        file: solutions.first()?.file().to_owned(),
        distance,
        key: whole(&key),
        refused,
        winner,
    })
}

fn distance_to(table: &SortedRows, key: &[f64], row: usize) -> f64 {
    match table.distance {
        Distance::GridBased => grid::distance(key, table.key(row)),
        metric @ Distance::Euclidean => nearest::distance(metric, key, table.key(row)).sqrt(),
        metric => nearest::distance(metric, key, table.key(row)),
    }
}
