//! Walks a selection tree to the leaves that a problem reaches.

use super::sub_library::{LoadedIndex, TreeLeaf, TreeNode};
use crate::problem::{Operation, Query, Shape};
use crate::{Error, InputRounding, Solution};

impl TreeNode {
    /// Returns the operations that a root has a branch for.
    pub(crate) fn operations(&self) -> Vec<Operation> {
        match self {
            TreeNode::Operations(children) => children.iter().map(|child| child.0).collect(),
            TreeNode::Rows(rows) => {
                let mut all: Vec<_> = rows.iter().flat_map(|row| row.1.operations()).collect();
                let mut seen = std::collections::HashSet::new();
                all.retain(|&operation| seen.insert(operation));
                all
            }
            _ => Vec::new(),
        }
    }

    /// Calls `visit` with each leaf that the query reaches, in order, until it returns `Some`.
    fn find<'a, T>(
        &'a self,
        solutions: &'a [Solution],
        query: Query<'_>,
        visit: &mut impl FnMut(&'a TreeLeaf, &'a [Solution]) -> Option<T>,
    ) -> Result<Option<T>, Error> {
        Ok(match self {
            TreeNode::Leaf(leaf) => visit(leaf, solutions),
            TreeNode::SubLibrary(sub_library) => sub_library.contents()?.find(query, visit)?,
            TreeNode::Operations(children) => {
                let operation = &query.shape.kind.operation;
                match children.iter().find(|child| child.0 == *operation) {
                    Some((_, child)) => child.find(solutions, query, visit)?,
                    None => None,
                }
            }
            TreeNode::Rows(rows) => {
                for (_, child) in rows.iter().filter(|row| query.satisfies(&row.0)) {
                    if let Some(answer) = child.find(solutions, query, visit)? {
                        return Ok(Some(answer));
                    }
                }
                None
            }
        })
    }
}

impl LoadedIndex {
    fn find<'a, T>(
        &'a self,
        query: Query<'_>,
        visit: &mut impl FnMut(&'a TreeLeaf, &'a [Solution]) -> Option<T>,
    ) -> Result<Option<T>, Error> {
        self.tree.find(&self.solutions, query, visit)
    }

    /// As `find`, but a problem that allows xf32 falls back to exact solutions, as in rocBLAS.
    pub(super) fn search<'a, T>(
        &'a self,
        query: Query<'_>,
        mut visit: impl FnMut(&'a TreeLeaf, &'a [Solution], Query<'_>) -> Option<T>,
    ) -> Result<Option<T>, Error> {
        let answer = self.find(query, &mut |leaf, solutions| visit(leaf, solutions, query))?;
        if answer.is_some() || query.shape.kind.input_rounding != InputRounding::Xf32 {
            return Ok(answer);
        }
        let mut exact = *query.shape;
        exact.kind.input_rounding = InputRounding::Exact;
        let shape = &exact;
        self.search(Query { shape, ..query }, visit)
    }
}

/// A solution that a leaf considers, with its row if the leaf is a table.
#[derive(Clone, Copy)]
pub(super) struct LeafChoice {
    pub position: u32,
    pub row: Option<usize>,
}

impl TreeLeaf {
    /// Returns the best choice that `fits` accepts. If `prefilter` holds the file's solutions, most
    /// unfit ones are skipped without a call to `fits`.
    pub(super) fn choose(
        &self,
        shape: &Shape,
        prefilter: Option<&[Solution]>,
        mut fits: impl FnMut(LeafChoice) -> bool,
    ) -> Option<LeafChoice> {
        let plain = |position| LeafChoice {
            position,
            row: None,
        };
        match self {
            TreeLeaf::Single(position) => Some(plain(*position)).filter(|&choice| fits(choice)),
            TreeLeaf::Forest(forest) => forest.choose(shape, |x| fits(plain(x))).map(plain),
            TreeLeaf::Model(positions) => positions.iter().map(|&x| plain(x)).find(|&x| fits(x)),
            TreeLeaf::Table(table) => {
                let of = |row| LeafChoice {
                    position: table.rows.solution(row),
                    row: Some(row),
                };
                table.choose(shape, prefilter, |row| fits(of(row))).map(of)
            }
        }
    }

    /// Returns the rows that were tuned at the problem's own size, the fastest first.
    pub(super) fn at_size(&self, shape: &Shape) -> impl Iterator<Item = LeafChoice> {
        let table = match self {
            TreeLeaf::Table(table) => table.rows.key_of(shape).map(|key| (&table.rows, key)),
            _ => None,
        };
        table.into_iter().flat_map(move |(rows, key)| {
            let first = rows.bisect(0..rows.len(), |row| row < &key[..]);
            let same = (first..rows.len()).take_while(move |&row| rows.key(row) == key);
            let same = same.filter(move |&row| rows.has_batch_of(row, shape));
            same.map(|row| LeafChoice {
                position: rows.solution(row),
                row: Some(row),
            })
        })
    }

    pub(super) fn positions(&self) -> Vec<u32> {
        let mut positions = match self {
            TreeLeaf::Single(position) => vec![*position],
            TreeLeaf::Table(table) => table.rows.solutions().to_vec(),
            TreeLeaf::Forest(forest) => forest.solutions().collect(),
            TreeLeaf::Model(positions) => positions.to_vec(),
        };
        positions.sort_unstable();
        positions.dedup();
        positions
    }
}
