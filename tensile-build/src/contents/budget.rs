//! Keeps the few solutions that serve a table best, and substitutes them for the others.
//!
//! A table knows only each row's winner. A substitute's loss grows as its macro tile, K tile
//! and split-K differ from the winner's. One that fits fewer problems is a last resort.

use std::collections::HashMap;

use tensile_core::index::{IndexNode, Predicate, Row, SolutionRecord};

/// The penalty for fitting fewer problems. It exceeds any sum of differences in shape.
const NARROWER: f64 = 1e9;

/// Maps the index of each solution that wins a row to its substitute. Kept ones map to themselves.
pub(super) fn substitutes(
    solutions: &[&SolutionRecord],
    selection: &[Row],
    budget: usize,
) -> HashMap<u32, u32> {
    let wins = wins(selection);
    let winners = solutions
        .iter()
        .filter_map(|solution| Some(RowWinner::new(solution, *wins.get(&solution.index)?)));
    let winners: Vec<_> = winners.collect();

    // This is greedy: each step keeps the solution that lowers the loss over all rows the most.
    let mut best: Vec<(f64, u32)> = winners
        .iter()
        .map(|winner| (f64::INFINITY, winner.index))
        .collect();
    for _ in 0..budget.min(winners.len()) {
        let total_with = |kept: &RowWinner| -> f64 {
            let each = winners.iter().zip(&best);
            each.map(|(winner, (loss, _))| winner.rows * loss.min(winner.loss_with(kept)))
                .sum()
        };
        let totals = winners.iter().map(|kept| (total_with(kept), kept));
        let Some((_, kept)) = totals.min_by(|a, b| a.0.total_cmp(&b.0)) else {
            break;
        };
        for (winner, best) in winners.iter().zip(&mut best) {
            if winner.loss_with(kept) < best.0 {
                *best = (winner.loss_with(kept), kept.index);
            }
        }
    }
    winners
        .iter()
        .zip(best)
        .map(|(winner, (_, kept))| (winner.index, kept))
        .collect()
}

/// Returns how many rows each solution wins, by its index.
pub(super) fn wins(selection: &[Row]) -> HashMap<u32, u32> {
    let mut wins = HashMap::new();
    for row in selection {
        count_wins(&row.library, &mut wins);
    }
    wins
}

fn count_wins(node: &IndexNode, wins: &mut HashMap<u32, u32>) {
    let mut win = |index| *wins.entry(index).or_default() += 1;
    match node {
        IndexNode::Single { index } => u32::try_from(*index).into_iter().for_each(win),
        IndexNode::Matching(table) => table.table.iter().for_each(|row| win(row.index)),
        IndexNode::DecisionTree(forest) => {
            count_wins(&forest.null_value, wins);
            forest
                .trees
                .iter()
                .for_each(|tree| count_wins(&tree.value, wins));
        }
        _ => {}
    }
}

struct RowWinner<'s> {
    index: u32,
    rows: f64,
    /// The macro tile along m and n, `DepthU` and `GlobalSplitU`.
    shape: [f64; 4],
    restrictions: Vec<&'s Predicate>,
}

impl<'s> RowWinner<'s> {
    fn new(solution: &'s SolutionRecord, rows: u32) -> Self {
        let mapping = &solution.size_mapping;
        let [m, n, _] = mapping.macro_tile;
        let mut restrictions = solution.problem_predicate.terms();
        // These differ with every shape, and reject only the smallest and the largest problems.
        restrictions.retain(|term| {
            use Predicate::*;
            !matches!(
                term,
                LeadingFree0SizesGreaterOrEqual { .. }
                    | LeadingFree1SizesGreaterOrEqual { .. }
                    | BufferLoadOffsetLimitCheck { .. }
                    | BufferStoreOffsetLimitCheck { .. }
                    | KernelLanguageCompatible { .. }
                    | ArithmeticUnitCompatible { .. }
            )
        });
        RowWinner {
            index: solution.index,
            rows: rows.into(),
            shape: [m, n, mapping.depth_u, mapping.global_split_u].map(f64::from),
            restrictions,
        }
    }

    /// Returns what one of its rows loses if `other` replaces it.
    fn loss_with(&self, other: &RowWinner) -> f64 {
        if self.index == other.index {
            return 0.0;
        }
        let ratios = self
            .shape
            .iter()
            .zip(other.shape)
            .map(|(a, b)| a.max(b) / a.min(b) - 1.0);
        let is_narrower = other
            .restrictions
            .iter()
            .any(|term| !self.restrictions.contains(term));
        1.0 + ratios.sum::<f64>() + if is_narrower { NARROWER } else { 0.0 }
    }
}
