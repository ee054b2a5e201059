//! Reads tables and decision trees. They name solutions by their position in the file.

use tensile_core::ProblemType;
use tensile_core::index::{
    Distance, Forest, IndexNode, Predicate, Property, Row, SizeRange, Split, Table, TableRow, Tree,
};

use crate::notes::TunerNotes;
use crate::yaml::{Node, Result, spelling};
use crate::{TunedRow, TunedRows};

/// rocBLAS's longest table has 156,152 rows.
const MAX_ROWS: usize = 2_000_000;

/// Selection tries ranges one by one.
const MAX_RANGES: usize = 10_000;

/// A row may have those of D, C, A and B after its sizes. Selection does not use them.
const LEADING_DIMENSIONS: usize = 4;

/// The nodes that describe a table. A missing one is `None`.
pub(super) struct TableSource<'d> {
    pub order: Option<Node<'d>>,
    pub rows: Node<'d>,
    pub distance: Option<Node<'d>>,
}

fn position(node: Node, solutions: usize) -> Result<u32> {
    match node.integer::<u32>() {
        Ok(position) if (position as usize) < solutions => Ok(position),
        _ => Err(node.expected(&format!(
            "the position of one of the file's {solutions} solutions, counted from 0"
        ))),
    }
}

pub(super) const DISTANCES: [(&str, Distance); 5] = [
    ("Euclidean", Distance::Euclidean),
    ("Equality", Distance::Equality),
    ("GridBased", Distance::GridBased),
    ("Manhattan", Distance::Manhattan),
    ("Ratio", Distance::Ratio),
];

/// Returns one row for each solution, in the file's order.
pub(super) fn first_that_fits(solutions: usize) -> Vec<Row> {
    let row = |index| Row {
        predicate: Predicate::True,
        library: IndexNode::Single { index },
    };
    (0..solutions as i64).map(row).collect()
}

/// Reads rows of the least and the largest m, n, batch count and k, where -1 is no limit.
pub(super) fn ranges(rows: Node, solutions: usize) -> Result<Vec<Row>> {
    let row = |row| {
        let [sizes, solution, _] = split_row(row)?;
        let limits = sizes.exact_items::<8>("the least and the largest m, n, batch count and k")?;
        let limit = |node: Node| match node.integer::<i64>()? {
            -1 => Ok(None),
            _ => node.integer::<u64>().map(Some),
        };
        let mut terms = Vec::new();
        for (index, pair) in (0..).zip(limits.chunks(2)) {
            let any = SizeRange::default();
            let value = SizeRange {
                min: limit(pair[0])?.unwrap_or(any.min),
                max: limit(pair[1])?.map_or(any.max, |most| most + 1),
            };
            if value.min >= value.max {
                return Err(sizes.error("a least size is above its largest; swap the two"));
            }
            terms.push(Predicate::SizeInRange { index, value });
        }
        Ok(Row {
            predicate: Predicate::all(terms),
            library: IndexNode::Single {
                index: position(solution, solutions)?.into(),
            },
        })
    };
    if rows.items()?.nth(MAX_RANGES).is_some() {
        return Err(rows.error(format!("the table has over {MAX_RANGES} ranges; split it")));
    }
    rows.items()?.map(row).collect()
}

impl TableSource<'_> {
    pub fn distance(&self) -> Result<Distance> {
        (self.distance).map_or(Ok(Distance::Euclidean), |node| node.choice(&DISTANCES))
    }

    pub fn index_order(&self, problem: &ProblemType) -> Result<Vec<u8>> {
        match self.order {
            // For other contractions, upstream writes an order that does not describe their sizes.
            Some(order) if problem.as_gemm().is_some() => gemm_order(order),
            _ => Ok(index_order(problem)),
        }
    }
}

/// Returns the size that each number of a row is.
fn columns(order: &[u8]) -> Vec<Property> {
    // Repeated codes refer to successive indices of that kind.
    let column = |(position, code): (usize, &u8)| {
        let index = order[..position].iter().filter(|&x| x == code).count() as u8;
        match code {
            0 => Property::BatchSize { index },
            1 => Property::BoundSize { index },
            2 => Property::FreeSizeA { index },
            _ => Property::FreeSizeB { index },
        }
    };
    order.iter().enumerate().map(column).collect()
}

/// Only `Equality` tables have batch sizes in their keys.
fn is_in_key(column: &Property, distance: Distance) -> bool {
    distance == Distance::Equality || !matches!(column, Property::BatchSize { .. })
}

/// Reads the rows that our tuner wrote.
pub(super) fn tuned(
    source: &TableSource,
    problem: &ProblemType,
    solutions: usize,
    notes: &TunerNotes,
) -> Result<TunedRows> {
    let mut tuned = TunedRows {
        scope: notes.scope,
        properties: columns(&source.index_order(problem)?),
        rows: Vec::new(),
    };
    let rows = source.rows.items()?.take_while(|_| notes.has_rows());
    for (position, row) in rows.enumerate() {
        let [sizes, solution, _] = split_row(row)?;
        let (sizes, solution) = (sizes.integers()?, solution.integer()?);
        if let Some(timing) = notes.timing(&sizes, solution) {
            tuned.rows.push(TunedRow {
                position,
                exact: table_row(row, &tuned.properties, Distance::Equality, solutions)?,
                timing,
                beaten_by: notes.beaten_by(&sizes, solution),
                ceiling: notes.ceiling(&sizes, solution),
            });
        }
    }
    Ok(tuned)
}

pub(super) fn table(source: &TableSource, problem: &ProblemType, solutions: usize) -> Result<Row> {
    let (distance, order) = (source.distance()?, source.index_order(problem)?);
    let columns = columns(&order);
    if source.rows.items()?.count() > MAX_ROWS {
        let message = format!("the table has over {MAX_ROWS} rows; split it");
        return Err(source.rows.error(message));
    }
    let row = |row| table_row(row, &columns, distance, solutions);
    let table = source.rows.items()?.map(row).collect::<Result<_>>()?;
    Ok(Row {
        predicate: match distance {
            Distance::Equality => Predicate::EqualityMatching,
            _ => Predicate::True,
        },
        library: IndexNode::Matching(Table {
            properties: columns
                .into_iter()
                .filter(|x| is_in_key(x, distance))
                .collect(),
            table,
            distance,
        }),
    })
}

fn gemm_order(node: Node) -> Result<Vec<u8>> {
    let order: Vec<u8> = node.integers()?;
    let mut sorted = order.clone();
    sorted.sort_unstable();
    match *sorted {
        // rocBLAS's files without a batch index have [2, 0, 1].
        [0, 1, 2, 3] | [1, 2, 3] | [0, 1, 2] => Ok(order),
        _ => Err(node.expected("the index order: [2, 3, 0, 1] for m, n, batch and k")),
    }
}

/// Returns the index order of rows that give one size for each index. Its numbers are the roles of
/// the indices: 0 batch, 1 summation, 2 free in A, 3 free in B.
pub fn index_order(problem: &ProblemType) -> Vec<u8> {
    let mut order = vec![0; problem.index_count().into()];
    for (group, code) in problem.index_groups().iter().zip([2, 3, 0, 1]) {
        group.iter().for_each(|&x| order[usize::from(x)] = code);
    }
    order
}

/// Returns the sizes, the solution and the speed of a row.
pub(super) fn split_row(row: Node) -> Result<[Node; 3]> {
    let [sizes, winner] = row.exact_items("a row: [sizes, [solution, speed]]")?;
    let [solution, speed] = winner.exact_items("[solution, speed]")?;
    Ok([sizes, solution, speed])
}

fn table_row(
    row: Node,
    columns: &[Property],
    distance: Distance,
    solutions: usize,
) -> Result<TableRow> {
    let [sizes, solution, speed] = split_row(row)?;
    let mut items = sizes.items()?;
    let (mut key, mut batch) = (Vec::with_capacity(4), 1u64);
    for column in columns {
        let too_few = || sizes.expected(&format!("{} sizes", columns.len()));
        let size: u64 = items.next().ok_or_else(too_few)?.integer()?;
        if let Property::BatchSize { .. } = column {
            batch = batch.saturating_mul(size);
        }
        key.extend(is_in_key(column, distance).then_some(size));
    }
    if !matches!(items.count(), 0 | LEADING_DIMENSIONS) {
        let what = format!(
            "{} sizes, which {LEADING_DIMENSIONS} leading dimensions may follow",
            columns.len()
        );
        return Err(sizes.expected(&what));
    }
    Ok(TableRow {
        key,
        batch: Some(batch),
        index: position(solution, solutions)?,
        speed: match distance {
            Distance::GridBased => None,
            _ => Some(speed.float()?),
        },
    })
}

/// Reads the decision trees, as one row for each region of sizes.
pub(super) fn forests(regions: Node, solutions: usize) -> Result<Vec<Row>> {
    let row = |region: Node| {
        let terms: Vec<Predicate> = region.require("region")?.deserialize()?;
        Ok(Row {
            predicate: Predicate::all(terms),
            library: IndexNode::DecisionTree(forest(region, solutions)?),
        })
    };
    regions.items()?.map(row).collect()
}

fn forest(region: Node, solutions: usize) -> Result<Forest> {
    spelling::no_typos(region, &["region", "features", "trees", "fallback"])?;
    let single = |node: Node| {
        let index = position(node, solutions)?.into();
        Ok(IndexNode::Single { index })
    };
    let features: Vec<_> = region.require("features")?.deserialize()?;
    let tree = |node: Node| {
        let splits = node.require("tree")?;
        let tree: Vec<Split> = splits.deserialize()?;
        if !is_well_formed(&tree, features.len()) {
            return Err(splits.error(
                "each node of a tree must test one of `features`, and lead to a later node, \
                 to -1 or to -2",
            ));
        }
        let value = single(node.require("solution")?)?;
        Ok(Tree { tree, value })
    };
    let trees = region.require("trees")?.items()?;
    let trees = trees.map(tree).collect::<Result<_>>()?;
    let none = Ok(IndexNode::Single { index: -1 });
    let null_value = Box::new(region.get("fallback")?.map_or(none, single)?);
    Ok(Forest {
        features,
        trees,
        null_value,
    })
}

/// Whether every path stays within the tree, and ends.
fn is_well_formed(tree: &[Split], features: usize) -> bool {
    let is_valid_node = |(at, split): (usize, &Split)| {
        let leads_on = |next: i32| {
            matches!(next, Split::YES | Split::NO)
                || (at + 1..tree.len()).contains(&(next as usize))
        };
        (split.feature as usize) < features && leads_on(split.above) && leads_on(split.otherwise)
    };
    !tree.is_empty() && tree.iter().enumerate().all(is_valid_node)
}
