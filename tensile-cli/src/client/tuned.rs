//! The problems that a library was tuned for: the rows of its tables.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use anyhow::{Context, Result};
use tensile_core::index::{Index, Node, Property};
use tensile_rt::{Library, ProblemType, Target};

/// A problem type with m, n, the batch count and k.
pub(super) type Tuned = (ProblemType, [u64; 4]);

/// Those for a target, of the library in `folder`.
pub(super) fn problems(
    library: &Library,
    folder: &Path,
    target: Target,
) -> Result<BTreeSet<Tuned>> {
    let mut problems = BTreeSet::new();
    for part in library.parts(target)? {
        let solutions = part.solutions()?.iter();
        let types = solutions.map(|x| (x.index(), x.problem_type())).collect();
        let path = folder.join(part.name());
        let index = read_index(&path).with_context(|| format!("cannot read {}", path.display()))?;
        add_tuned(&index.library, &types, &mut problems);
    }
    Ok(problems)
}

fn read_index(path: &Path) -> Result<Index> {
    let bytes = std::fs::read(path)?;
    Ok(match path.extension() == Some("yaml".as_ref()) {
        true => yaml_serde::from_slice(&bytes)?,
        false => Index::from_msgpack(&bytes)?,
    })
}

/// Adds the rows whose solution is among `types`. A size that a table does not tell is 1.
fn add_tuned(node: &Node, types: &HashMap<u32, &ProblemType>, problems: &mut BTreeSet<Tuned>) {
    match node {
        Node::Hardware { rows } | Node::Problem { rows } => {
            rows.iter()
                .for_each(|row| add_tuned(&row.library, types, problems));
        }
        Node::ProblemMap { map, .. } => map.values().for_each(|x| add_tuned(x, types, problems)),
        Node::Matching(table) => {
            use Property::*;
            let columns = [
                FreeSizeA { index: 0 },
                FreeSizeB { index: 0 },
                BatchSize { index: 0 },
                BoundSize { index: 0 },
            ]
            .map(|wanted| table.properties.iter().position(|&x| x == wanted));
            problems.extend(table.table.iter().filter_map(|row| {
                let sizes =
                    columns.map(|column| column.and_then(|x| row.key.get(x).copied()).unwrap_or(1));
                Some(((*types.get(&row.index)?).clone(), sizes))
            }));
        }
        _ => {}
    }
}
