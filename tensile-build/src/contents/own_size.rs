//! Makes the tables in which tuned rows match only their own sizes, and takes those rows out of
//! other tables.

use std::collections::{HashMap, HashSet};

use tensile_core::index::{Distance, IndexNode, Predicate, Property, Row, Table, TableRow};
use tensile_core::{Abi, DEFAULT_WORKSPACE_LIMIT, EpilogueType};
use tensile_logic::{Allowance, Logic, Rival, TimingSource, TunedRow};

use super::selection::merge;
use crate::context::Build;
use crate::error::Result;
use crate::plan::LogicDescription;
use crate::settings::Consumer;
use crate::sort;

/// Returns tables of the file's own-size rows, and the sizes of the measured ones. They leave out
/// the rows that lost to this library's own choice, and modelled rows for measured sizes.
pub(super) fn tables(
    build: &Build,
    file: &LogicDescription,
    logic: &Logic,
) -> Result<(Vec<Row>, Vec<[u64; 4]>)> {
    let (defaults, files): (Vec<_>, Vec<_>) =
        (file.rivals.iter()).partition(|x| build.logic_files.is_default(&x.path));
    let rivals: &[_] = match (defaults.is_empty(), build.consumer) {
        (true, _) => &[Rival::Library, Rival::Logic],
        (false, Consumer::Runtime) => &[Rival::Library, Rival::Defaults],
        // The default kernels share the logic's table, so the choice is that of either.
        (false, Consumer::Folder) => &[Rival::Library, Rival::Logic, Rival::RocblasDefaults],
    };
    let stands = |row: &&TunedRow| !row.beaten_by.iter().any(|rival| rivals.contains(rival));
    let is_modelled = |row: &TunedRow| row.timing == TimingSource::Modelled;
    let mut rows = Vec::from_iter(logic.tuned.current().filter(stands));
    let yields = !logic.tuned.scope.replaces && rows.iter().any(|x| is_modelled(x));
    let (mut measured, mut twins) = (HashSet::new(), HashMap::<_, Vec<_>>::new());
    for rival in files {
        // The two dialects have sub-libraries of their own, so no table sorts their rows together.
        let is_twin = rival.has_own_size_rows
            && rival.variant.abi != file.variant.abi
            && rival.problem == file.problem
            && [None, file.purpose.compute_units].contains(&rival.purpose.compute_units);
        if !yields && !is_twin {
            continue;
        }
        let other = build.logic_files.read(&rival.path, None)?;
        measured.extend(other.measured_sizes().filter(|_| yields));
        for row in other.tuned.current().filter(|x| is_twin && stands(x)) {
            let size = other.tuned.size(row);
            if let Ok(solution) = &other.solutions[row.exact.index as usize] {
                let twin = (
                    row.clone(),
                    solution.needs(size),
                    other.tuned.scope.replaces,
                );
                twins.entry(size).or_default().push(twin);
            }
        }
    }
    rows.retain(|row| !is_modelled(row) || !measured.contains(&logic.tuned.size(row)));

    let knows_workspace = build.consumer == Consumer::Runtime || file.variant.abi == Abi::Native;
    let epilogue = uses_of(&file.problem.epilogue);
    let first_rows = logic.tuned.scope.first_rows.unwrap_or(usize::MAX);
    let (mut tables, mut slowest) = (Vec::new(), HashMap::new());
    for &row in &rows {
        let (mut exact, mut ceiling) = (row.exact.clone(), row.ceiling);
        // rocBLAS has no condition on the workspace, so there a row serves its usual calls or none.
        if !knows_workspace {
            if ceiling.workspace < DEFAULT_WORKSPACE_LIMIT {
                continue;
            }
            ceiling.workspace = u64::MAX;
        }
        // A merge lists a size's rows in their order, and their speeds may be of different calls.
        if row.position >= first_rows {
            let least = slowest.entry(&row.exact.key).or_insert(f64::MAX);
            *least = speed(&exact).min(least.next_down());
            exact.speed = Some(*least);
        }
        let mut terms = vec![Predicate::EqualityMatching];
        terms.extend(epilogue.iter().cloned());
        terms.extend(between(Allowance::NOTHING, ceiling));
        let mut is_reachable = true;
        for (twin, needs, replaces) in twins.get(&logic.tuned.size(row)).into_iter().flatten() {
            let is_ahead = match twin.timing == row.timing {
                true => speed(&twin.exact) > speed(&row.exact),
                false => is_modelled(twin) && *replaces,
            };
            if is_ahead {
                let serves = between(*needs, twin.ceiling);
                is_reachable &= !serves.is_empty();
                terms.push(not(Predicate::all(serves)));
            }
        }
        if is_reachable {
            let properties = &logic.tuned.properties;
            merge(
                &mut tables,
                equality(Predicate::all(terms), properties, exact),
            );
        }
    }
    let measured = rows.iter().filter(|x| !is_modelled(x));
    Ok((tables, measured.map(|row| logic.tuned.size(row)).collect()))
}

fn speed(row: &TableRow) -> f64 {
    row.speed.unwrap_or(0.0)
}

fn not(predicate: Predicate) -> Predicate {
    let value = Box::new(predicate);
    Predicate::Not { value }
}

/// Returns the conditions that a call allows at least `least`, and at most `most`.
fn between(least: Allowance, most: Allowance) -> Vec<Predicate> {
    let at_most = |value| Predicate::WorkspaceAtMost { value };
    let terms = [
        (least.atomics).then_some(Predicate::DeterministicMode { value: false }),
        (!most.atomics).then_some(Predicate::DeterministicMode { value: true }),
        least.workspace.checked_sub(1).map(at_most).map(not),
        (most.workspace < u64::MAX).then(|| at_most(most.workspace)),
    ];
    terms.into_iter().flatten().collect()
}

/// Returns the conditions that a call uses each feature of an epilogue, as the timed call did. A
/// choice of activations is left to the call, unless it is the only feature.
fn uses_of(epilogue: &EpilogueType) -> Vec<Predicate> {
    let without = |remove: fn(&mut EpilogueType)| {
        let mut value = Box::new(epilogue.clone());
        remove(&mut value);
        (*value != *epilogue).then(|| not(Predicate::Epilogue { value }))
    };
    let features = [
        without(|x| x.bias_types.clear()),
        without(|x| x.alpha_axes.clear()),
        without(|x| x.input_scales = None),
        without(|x| x.output_scales = false),
        without(|x| x.auxiliary = None),
        without(|x| x.largest_magnitude = false),
    ];
    match Vec::from_iter(features.into_iter().flatten()) {
        terms if terms.is_empty() => Vec::from_iter(without(|x| x.activations.clear())),
        terms => terms,
    }
}

fn equality(predicate: Predicate, properties: &[Property], row: TableRow) -> Row {
    let library = IndexNode::Matching(Table {
        properties: properties.to_vec(),
        table: vec![row],
        distance: Distance::Equality,
    });
    Row { predicate, library }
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

/// rocBLAS tries only one row of a key. So the fastest row of each key goes in the first tables,
/// the next in later ones, and so on: a call that one solution refuses then gets the next.
pub(super) fn spread(tables: Vec<Row>) -> Vec<Row> {
    let mut rows = Vec::new();
    for Row { predicate, library } in &tables {
        if let IndexNode::Matching(table) = library {
            rows.extend((table.table.iter()).map(|row| (row, predicate, &table.properties)));
        }
    }
    sort::by(&mut rows, |(a, ..), (b, ..)| {
        a.key.cmp(&b.key).then(speed(b).total_cmp(&speed(a)))
    });
    let mut ranks = Vec::<Vec<_>>::new();
    for alike in rows.chunk_by(|a, b| a.0.key == b.0.key) {
        ranks.resize(ranks.len().max(alike.len()), Vec::new());
        for (rank, &(row, predicate, properties)) in ranks.iter_mut().zip(alike) {
            merge(rank, equality(predicate.clone(), properties, row.clone()));
        }
    }
    ranks.concat()
}
