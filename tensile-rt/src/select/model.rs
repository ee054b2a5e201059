//! Weighs the tables' choice against the cost model's.
//!
//! A row for this very size and card wins. Otherwise the fitting candidate that the model finds
//! fastest does, unless the nearest row of a table that is meant for that comes close enough.

use tensile_core::index::RowAuthority;

use super::search::LeafChoice;
use super::sub_library::{LoadedIndex, TreeLeaf};
use crate::problem::{Query, Role, Shape};
use crate::solution::cost::CostQuery;
use crate::{Error, Operand, Selection, Solution};

/// The model overrules the nearest row if it finds that row's time this many times its own choice's.
/// In `cargo xtask bench ranking`, it claims this much over a measured winner on under 5% of rows.
pub(crate) const OVERRULING_GAIN: f64 = 1.4;

/// Why a solution was chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SelectionRule {
    /// A row was tuned for this very size and card.
    TunedSize,
    /// The tables prefer it, and the model either was not asked or gains too little.
    NearestRow,
    /// The model finds it fastest.
    Model,
}

/// Returns the solution for `query` that also fits all problems of `group`, and why it won.
pub(super) fn choose<'a>(
    root: &'a LoadedIndex,
    query: Query<'_>,
    group: &[Shape],
) -> Result<Option<(&'a Solution, SelectionRule)>, Error> {
    let cost = cost_query(query, group);
    let mut nearest: Option<&Solution> = None;
    let mut fastest: Option<(&Solution, f64)> = None;
    // Whether the last resorts, which follow all else, are needed. The first of them settles it.
    let mut needs_last_resort = None;
    let decided = root.search(query, |leaf, solutions, query| {
        let is_last_resort = |x: &Solution| x.0.record.authority == RowAuthority::LastResort;
        if solutions.first().is_some_and(is_last_resort)
            && !*needs_last_resort.get_or_insert(nearest.is_none() && fastest.is_none())
        {
            return None;
        }
        let fits = |solution: &Solution| {
            let fits = |shape| Query { shape, ..query }.refusal(solution).is_none();
            fits(query.shape) && group.iter().all(fits)
        };
        if let TreeLeaf::Model(positions) = leaf {
            let candidates = positions.iter().map(|&x| &solutions[x as usize]);
            for solution in candidates.filter(|x| x.0.kind.serves(&query.shape.kind)) {
                let best = fastest.map_or(f64::INFINITY, |(_, seconds)| seconds);
                if let Some(seconds) = cost.seconds_below(solution, best)
                    && fits(solution)
                {
                    fastest = Some((solution, seconds));
                }
            }
            return None;
        }
        let at = |x: LeafChoice| &solutions[x.position as usize];
        let is_tuned = |x: &Solution| x.0.record.authority >= RowAuthority::OwnSize && fits(x);
        let tuned = || leaf.at_size(query.shape).map(at).find(|x| is_tuned(x));
        if nearest.is_none() {
            nearest = leaf
                .choose(query.shape, Some(solutions), |x| fits(at(x)))
                .map(at);
            let record = &nearest?.0.record;
            // Only libraries without a cost model have such rows.
            let is_final = record.profile.is_none() && record.authority != RowAuthority::None;
            if is_final || query.shape.selection == Selection::NearestRow {
                return Some((nearest?, SelectionRule::NearestRow));
            }
        }
        Some((tuned()?, SelectionRule::TunedSize))
    })?;
    let by_row = |solution| Some((solution, SelectionRule::NearestRow));
    Ok(decided.or_else(|| {
        let Some((modelled, seconds)) = fastest else {
            return by_row(nearest?);
        };
        let holds = |row: &&Solution| {
            let gain = match row.0.record.authority {
                RowAuthority::Nearest => OVERRULING_GAIN,
                _ => 1.0,
            };
            cost.seconds_below(row, gain * seconds).is_some()
        };
        (nearest.filter(holds).and_then(by_row)).or(Some((modelled, SelectionRule::Model)))
    }))
}

/// A group counts as a batch of its largest problem, with as much work as all its problems.
fn cost_query(query: Query<'_>, group: &[Shape]) -> CostQuery {
    let mut cost = CostQuery::new(query);
    let work = |x: &Shape| x.elements(Operand::D) as f64 * x.volume(Role::Sum).max(1) as f64;
    let copies = group.iter().map(work).sum::<f64>() / work(query.shape);
    cost.work.sizes[2] = cost.work.sizes[2].saturating_mul((copies.round() as u64).max(1));
    cost
}
