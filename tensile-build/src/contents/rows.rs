//! Writes the cost model's choice out as table rows, for a library that cannot run the model.
//!
//! The sizes form a full grid, so the nearest row is the nearest along each of m, n and k.

use std::collections::HashSet;

use tensile_core::index::{
    Distance, IndexNode, Predicate, Property, Row, SizeMapping, Table, TableRow,
};
use tensile_core::{DEFAULT_WORKSPACE_LIMIT, KernelParameters, Processor};
use tensile_model::{CardCosts, Workload, estimate, profile};

/// The sizes along m and along n. Neighbours are closer where tiles and rounds make speeds jump.
const EDGES: [u64; 22] = [
    1, 2, 4, 8, 16, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768, 1024, 1536, 2048, 3072, 4096,
    8192, 16384,
];
const DEPTHS: [u64; 8] = [16, 64, 256, 1024, 2048, 4096, 16384, 65536];

/// Returns a table that gives each size of the grid the fastest of the solutions that fit it. Each
/// solution is its index, its parameters and its launch.
pub(super) fn table(
    solutions: &[(u32, &KernelParameters, &SizeMapping)],
    processor: Processor,
) -> Row {
    let card = CardCosts::of(processor);
    let profiles = Vec::from_iter(solutions.iter().map(|x| profile(x.1, processor)));
    let row = |[m, n, k]: [u64; 3]| {
        let profiled = solutions.iter().zip(&profiles);
        let fitting = profiled.filter(|((_, kernel, mapping), _)| fits(kernel, mapping, [m, n]));
        let timed = fitting.map(|(&(index, kernel, mapping), profile)| {
            let work = Workload::new(kernel.problem.types, [m, n, 1, k], DEFAULT_WORKSPACE_LIMIT);
            (index, estimate(&card, mapping, profile, &work).seconds)
        });
        let (index, seconds) = timed.min_by(|a, b| a.1.total_cmp(&b.1))?;
        let gigaflops = (2 * m * n * k) as f64 / seconds / 1e9;
        Some(TableRow {
            key: vec![m, n, k],
            index,
            speed: Some((gigaflops * 1e3).ceil() / 1e3),
            batch: None,
        })
    };
    let grid = EDGES.map(|m| EDGES.map(|n| DEPTHS.map(|k| [m, n, k])));
    let sizes = grid.as_flattened().as_flattened();
    let mut table = Vec::from_iter(sizes.iter().copied().filter_map(row));
    // rocBLAS reaches and lists only solutions that have a row. The others get one that loses to
    // the first size's winner, so they serve the problems that every winner refuses.
    let winners = HashSet::<u32>::from_iter(table.iter().map(|row| row.index));
    let others = solutions.iter().filter(|x| !winners.contains(&x.0));
    table.extend(others.map(|&(index, ..)| TableRow {
        key: sizes[0].to_vec(),
        index,
        speed: Some(0.0),
        batch: None,
    }));
    Row {
        predicate: Predicate::True,
        library: IndexNode::Matching(Table {
            properties: vec![
                Property::FreeSizeA { index: 0 },
                Property::FreeSizeB { index: 0 },
                Property::BoundSize { index: 0 },
            ],
            table,
            distance: Distance::Euclidean,
        }),
    }
}

/// Whether m and n are wide enough for a kernel's loads, and its partial sums fit the workspace.
fn fits(kernel: &KernelParameters, mapping: &SizeMapping, [m, n]: [u64; 2]) -> bool {
    let is_too_narrow = |input: usize| {
        kernel.problem.tile_is_fastest()[input]
            && [m, n][input] < kernel.inputs[input].load_width.into()
    };
    let workspace = m * n * u64::from(mapping.workspace_size_per_elem_c);
    workspace <= DEFAULT_WORKSPACE_LIMIT && !is_too_narrow(0) && !is_too_narrow(1)
}
