//! Writes the tuner's notes.

use super::*;
use crate::{LogicMap, LogicRow, LogicValue, UPSTREAM_VERSION, logic_map};

/// Returns the keys of a file's first item that are not the tuner's.
pub(crate) fn other_keys(first: Node) -> LogicMap {
    let (mut map, own) = (LogicMap::read(first).unwrap_or_default(), keys());
    map.retain(|key| !own.contains(&key));
    map
}

pub(crate) fn first_item(others: &LogicMap, scope: TuningScope, rows: &[LogicRow]) -> LogicMap {
    let mut map = logic_map! {"MinimumRequiredVersion": UPSTREAM_VERSION};
    map.update(others);
    let mut lists = Vec::new();
    let sizes = |is_listed: &dyn Fn(&LogicRow) -> bool| {
        let listed = named(rows, |row| is_listed(row).then_some(()));
        Vec::from_iter(listed.iter().map(|x| LogicValue::from(&x.0[..])))
    };
    match rows.first().and_then(|row| row.timing) {
        Some(timing) if rows.iter().all(|row| row.timing == Some(timing)) => {
            map.set(TIMING, timing.name());
        }
        _ => {
            lists.extend(TimingSource::ALL.map(|x| (x.key(), sizes(&|row| row.timing == Some(x)))))
        }
    }
    scope.compute_units.inspect(|&x| map.set(COMPUTE_UNITS, x));
    scope.first_rows.inspect(|&x| map.set(FIRST_ROWS, x as u64));
    let flags = [
        (NEAREST_ROWS, scope.nearest_rows),
        (REPLACES, scope.replaces),
        (ON_TOP, scope.on_top),
    ];
    (flags.iter().filter(|x| x.1)).for_each(|x| map.set(x.0, true));
    lists.extend(Rival::ALL.map(|x| (x.key(), sizes(&|row| row.beaten_by.contains(&x)))));
    lists.push((WITHOUT_ATOMICS, sizes(&|row| !row.ceiling.atomics)));
    let limits = named(rows, |row| {
        Some(row.ceiling.workspace).filter(|&x| x < u64::MAX)
    });
    let limit =
        |(name, bytes): &(Vec<u64>, u64)| LogicValue::List(vec![name[..].into(), (*bytes).into()]);
    lists.push((WORKSPACE_AT_MOST, limits.iter().map(limit).collect()));
    for (key, sizes) in lists.into_iter().filter(|list| !list.1.is_empty()) {
        map.set(key, LogicValue::list(sizes));
    }
    map
}

/// Returns the name of each row that has a value, with that value.
fn named<T: PartialEq>(
    rows: &[LogicRow],
    value: impl Fn(&LogicRow) -> Option<T>,
) -> Vec<(Vec<u64>, T)> {
    let mut by_sizes = HashMap::<_, Vec<_>>::new();
    for row in rows {
        by_sizes.entry(&row.sizes).or_default().push(value(row));
    }
    let mut seen = HashSet::new();
    let entry = |row: &LogicRow| {
        let (own, [all, one]) = (value(row)?, names(&row.sizes, row.solution));
        let mut alike = by_sizes[&row.sizes].iter();
        let is_shared = alike.all(|x| x.as_ref() == Some(&own));
        let name = if is_shared { all } else { one };
        seen.insert(name.clone()).then_some((name, own))
    };
    rows.iter().filter_map(entry).collect()
}
