//! Makes the tables in which tuned rows match only their own sizes, and takes those rows out of
//! other tables.

use std::collections::HashSet;

use tensile_core::index::{Distance, IndexNode, Predicate, Row, Table, TableRow};
use tensile_logic::{Logic, Rival, TimingSource};

use crate::context::Build;
use crate::error::Result;
use crate::plan::LogicDescription;
use crate::settings::Consumer;

/// Returns a table of the file's own-size rows, and the sizes of the measured ones. It leaves out
/// the rows that lost to this library's own choice, and modelled rows for measured sizes.
pub(super) fn table(
    build: &Build,
    file: &LogicDescription,
    logic: &Logic,
) -> Result<(Row, Vec<[u64; 4]>)> {
    let mut rows = Vec::from_iter(logic.tuned.current());
    let mut measured = HashSet::new();
    let yields =
        !logic.tuned.scope.replaces && rows.iter().any(|x| x.timing == TimingSource::Modelled);
    let (defaults, files): (Vec<_>, Vec<_>) =
        (file.rivals.iter()).partition(|x| build.logic_files.is_default(x));
    let rivals: &[_] = match (defaults.is_empty(), build.consumer) {
        (true, _) => &[Rival::Library, Rival::Logic],
        (false, Consumer::Runtime) => &[Rival::Library, Rival::Defaults],
        // The default kernels share the logic's table, so the choice is that of either.
        (false, Consumer::Folder) => &[Rival::Library, Rival::Logic, Rival::RocblasDefaults],
    };
    for path in files.into_iter().filter(|_| yields) {
        measured.extend(build.logic_files.read(path, None)?.measured_sizes());
    }
    rows.retain(|row| {
        let is_taken =
            row.timing == TimingSource::Modelled && measured.contains(&logic.tuned.size(row));
        !is_taken && !row.beaten_by.iter().any(|rival| rivals.contains(rival))
    });
    let measured = rows.iter().filter(|x| x.timing == TimingSource::Measured);
    let table = Table {
        properties: logic.tuned.properties.clone(),
        table: rows.iter().map(|row| row.exact.clone()).collect(),
        distance: Distance::Equality,
    };
    let measured = measured.map(|row| logic.tuned.size(row));
    Ok((equality(table), measured.collect()))
}

fn equality(table: Table) -> Row {
    Row {
        predicate: Predicate::EqualityMatching,
        library: IndexNode::Matching(table),
    }
}

/// Removes the own-size rows from a file that has others too, or else all but a tuning's first
/// rows. Returns the solutions that only they named.
pub(super) fn remove(logic: &mut Logic) -> HashSet<u32> {
    let first = logic.tuned.scope.first_rows.unwrap_or(usize::MAX);
    let rows = (logic.own_size_rows().iter()).filter(|x| !logic.is_tuning() || x.position >= first);
    let (positions, mut orphans): (HashSet<_>, HashSet<_>) =
        rows.map(|row| (row.position, row.exact.index)).unzip();
    if let Some(IndexNode::Matching(table)) = logic.selection.first_mut().map(|x| &mut x.library)
        && !positions.is_empty()
    {
        let mut position = 0..;
        (table.table).retain(|_| position.next().is_some_and(|x| !positions.contains(&x)));
        table
            .table
            .iter()
            .for_each(|row| _ = orphans.remove(&row.index));
    }
    orphans
}

/// rocBLAS tries only one row of a key. So the fastest row of each key stays in the first table,
/// the next goes in a second one, and so on: a call that one solution refuses then gets the next.
pub(super) fn spread(rows: Vec<Row>) -> Vec<Row> {
    let mut spread = Vec::new();
    for row in rows {
        let IndexNode::Matching(mut table) = row.library else {
            continue;
        };
        let speed = |row: &TableRow| row.speed.unwrap_or(0.0);
        (table.table).sort_by(|a, b| a.key.cmp(&b.key).then(speed(b).total_cmp(&speed(a))));
        let mut ranks = Vec::<Vec<_>>::new();
        for alike in table.table.chunk_by(|a, b| a.key == b.key) {
            ranks.resize(ranks.len().max(alike.len()), Vec::new());
            (ranks.iter_mut().zip(alike)).for_each(|(rank, row)| rank.push(row.clone()));
        }
        spread.extend(ranks.into_iter().map(|rows| {
            equality(Table {
                properties: table.properties.clone(),
                table: rows,
                distance: table.distance,
            })
        }));
    }
    spread
}
