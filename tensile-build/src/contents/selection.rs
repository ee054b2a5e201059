//! Joins the tables and decision trees of a sub-library's files.

use tensile_core::index::{IndexNode, Predicate, Row};

use crate::sort;

/// Gives each reference to a solution its new index, or removes the reference.
pub(super) fn renumber(rows: &mut [Row], new: impl Fn(u32) -> Option<u32>) {
    for row in rows {
        renumber_node(&mut row.library, &new);
    }
}

fn renumber_node(node: &mut IndexNode, new: &dyn Fn(u32) -> Option<u32>) {
    match node {
        IndexNode::Single { index } => {
            *index = u32::try_from(*index)
                .ok()
                .and_then(new)
                .map_or(-1, i64::from);
        }
        IndexNode::Matching(table) => table
            .table
            .retain_mut(|row| new(row.index).inspect(|&index| row.index = index).is_some()),
        IndexNode::DecisionTree(forest) => {
            renumber_node(&mut forest.null_value, new);
            forest
                .trees
                .iter_mut()
                .for_each(|tree| renumber_node(&mut tree.value, new));
            forest
                .trees
                .retain(|tree| tree.value != IndexNode::Single { index: -1 });
        }
        _ => {}
    }
}

/// Appends a row, or merges its table into an earlier table of the same kind.
pub(super) fn merge(rows: &mut Vec<Row>, mut row: Row) {
    for known in rows.iter_mut() {
        if known.predicate == row.predicate
            && let (IndexNode::Matching(known), IndexNode::Matching(new)) =
                (&mut known.library, &mut row.library)
            && (&known.properties, known.distance) == (&new.properties, new.distance)
        {
            return known.table.append(&mut new.table);
        }
    }
    rows.push(row);
}

/// Sorts rows by priority and tables by key. The sorts are stable, so ties keep the files' order.
pub(super) fn sorted(mut rows: Vec<Row>) -> Vec<Row> {
    sort::by_key(&mut rows, |row| match row.predicate {
        Predicate::EqualityMatching => 0,
        Predicate::True if matches!(row.library, IndexNode::Single { .. }) => 3,
        Predicate::True => 2,
        _ => 1,
    });
    for row in &mut rows {
        if let IndexNode::Matching(table) = &mut row.library {
            sort::by(&mut table.table, |a, b| a.key.cmp(&b.key));
        }
    }
    rows
}
