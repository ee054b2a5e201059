//! Lists the solutions and sub-libraries that a root index has for a target.

use super::predicate;
use super::sub_library::{LoadedIndex, SubLibrary, TreeNode};
use crate::{Solution, Target};

/// The part of a root index that applies to one processor.
pub(crate) struct Reachable {
    /// The root's own solutions, except those that only other processors' rows name.
    pub solutions: Vec<Solution>,
    pub sub_libraries: Vec<SubLibrary>,
}

pub(crate) fn reachable(root: &LoadedIndex, target: Target) -> Reachable {
    // For each solution that any row names: whether a row for this target does.
    let mut wanted: Vec<Option<bool>> = vec![None; root.solutions.len()];
    let mut sub_libraries: Vec<SubLibrary> = Vec::new();
    let mut pending = vec![(&root.tree, true)];
    while let Some((node, ours)) = pending.pop() {
        match node {
            TreeNode::Leaf(leaf) => {
                for position in leaf.positions() {
                    *wanted[position as usize].get_or_insert(ours) |= ours;
                }
            }
            TreeNode::SubLibrary(sub_library) => {
                sub_libraries.extend(ours.then(|| sub_library.clone()))
            }
            TreeNode::Operations(children) => pending.extend(children.iter().map(|x| (&x.1, ours))),
            TreeNode::Rows(rows) => {
                pending.extend(rows.iter().map(|(predicate, child)| {
                    (child, ours && predicate::admits(predicate, target))
                }))
            }
        }
    }
    sub_libraries.sort_by(|a, b| a.name().cmp(b.name()));
    sub_libraries.dedup_by(|a, b| a.name() == b.name());
    let admitted = |x: &Solution| predicate::admits(&x.0.record.hardware_predicate, target);
    let solutions = root.solutions.iter().zip(wanted);
    let solutions = solutions.filter(|(x, wanted)| wanted.unwrap_or_else(|| admitted(x)));
    Reachable {
        solutions: solutions.map(|(solution, _)| solution.clone()).collect(),
        sub_libraries,
    }
}
