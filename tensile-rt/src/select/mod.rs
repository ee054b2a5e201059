//! Selects the solution for a problem from a library's index, by its tables and the cost model.

pub(crate) mod explain;
mod forest;
mod grid;
mod kd_tree;
mod missing;
pub(crate) mod model;
mod nearest;
mod predicate;
mod prefilter;
mod reachable;
mod refusal;
mod rows;
mod search;
pub(crate) mod sub_library;
mod table;

pub(crate) use reachable::reachable;
pub use refusal::Refusal;
use sub_library::LoadedIndex;

use crate::problem::{Query, Shape};
use crate::{Error, Lack, Solution};

/// Returns the solution that is expected to be fastest among those that fit.
pub(crate) fn best(root: &LoadedIndex, query: Query<'_>) -> Result<Solution, Error> {
    best_for_all(root, query, &[])
}

/// As [`best`], but the solution must also fit `others`.
pub(crate) fn best_for_all(
    root: &LoadedIndex,
    query: Query<'_>,
    others: &[Shape],
) -> Result<Solution, Error> {
    match model::choose(root, query, others)? {
        Some((solution, _)) => Ok(solution.clone()),
        None if others.is_empty() => Err(missing::no_solution(root, query)),
        None => {
            for shape in others {
                best(root, Query { shape, ..query })?;
            }
            let remedy = "no single solution fits all problems; split the group";
            Err(query.no_solution(Lack::Group, remedy))
        }
    }
}

/// Returns every solution that the query reaches and that fits.
pub(crate) fn all(root: &LoadedIndex, query: Query<'_>) -> Result<Vec<Solution>, Error> {
    let mut fitting = Vec::new();
    root.search(query, |leaf, solutions, query| {
        for position in leaf.positions() {
            let solution = &solutions[position as usize];
            if query.refusal(solution).is_none() && !fitting.contains(solution) {
                fitting.push(solution.clone());
            }
        }
        None::<()>
    })?;
    Ok(fitting)
}
