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
/// Up to this many tiles, every third of the edges is enough to choose among them.
const FEW_TILES: usize = 4;

/// A solution's index, its parameters and its launch.
type RowCandidate<'a> = (u32, &'a KernelParameters, &'a SizeMapping);

/// Returns a function from a size to the row of the fastest solution that fits it. Its second
/// argument is the least m and n that the row will serve.
fn modelled<'a>(
    solutions: &'a [RowCandidate],
    processor: Processor,
) -> impl Fn([u64; 3], [u64; 2]) -> Option<TableRow> + 'a {
    let card = CardCosts::of(processor);
    let profiles = Vec::from_iter(solutions.iter().map(|x| profile(x.1, processor)));
    move |[m, n, k], least| {
        let profiled = solutions.iter().zip(&profiles);
        let fitting = profiled.filter(|(x, _)| fits(x.1, x.2, [m, n], least));
        let timed = fitting.map(|(&(index, kernel, mapping), profile)| {
            let work = Workload {
                sparse: kernel.problem.sparse_input(),
                ..Workload::new(kernel.problem.types, [m, n, 1, k], DEFAULT_WORKSPACE_LIMIT)
            };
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
    }
}

/// Returns a table that gives each size of the grid the fastest of the solutions that fit it.
pub(super) fn table(solutions: &[RowCandidate], processor: Processor) -> Row {
    let row = modelled(solutions, processor);
    let grid = EDGES.map(|m| EDGES.map(|n| DEPTHS.map(|k| [m, n, k])));
    let sizes = grid.as_flattened().as_flattened();
    let mut table = Vec::from_iter(sizes.iter().filter_map(|&[m, n, k]| row([m, n, k], [m, n])));
    // rocBLAS reaches and lists only solutions that have a row. The others get one that loses to
    // the first size's winner, so they serve the problems that every winner refuses.
    let others = losers(solutions, &table).map(|&(index, ..)| TableRow {
        key: sizes[0].to_vec(),
        index,
        speed: Some(0.0),
        batch: None,
    });
    table.extend(Vec::from_iter(others));
    matching(table, Distance::Euclidean)
}

/// Returns the same choice for hipBLASLt, which takes the next m and n of the grid and there the
/// nearest k. With `drops_splits`, a solution with split-K that wins nowhere gets no row.
pub(super) fn grid(solutions: &[RowCandidate], processor: Processor, drops_splits: bool) -> Row {
    let row = modelled(solutions, processor);
    let tiles = HashSet::<_>::from_iter(solutions.iter().map(|x| x.2.macro_tile));
    let step = if tiles.len() > FEW_TILES { 1 } else { 3 };
    let edges = Vec::from_iter(EDGES.into_iter().step_by(step));
    let least = [0].iter().chain(&edges).map(|below| below + 1);
    let ranges = Vec::from_iter(least.zip(edges.iter().copied()));
    let mut table = Vec::new();
    for (m, n) in ranges
        .iter()
        .flat_map(|m| ranges.iter().map(move |n| (m, n)))
    {
        let cell = Vec::from_iter(
            DEPTHS
                .iter()
                .filter_map(|&k| row([m.1, n.1, k], [m.0, n.0])),
        );
        // Only the rows on either side of a change of winner decide anything.
        let differs =
            |at: usize, other: usize| cell.get(other).is_some_and(|x| x.index != cell[at].index);
        let decides = |&at: &usize| at == 0 || differs(at, at - 1) || differs(at, at + 1);
        let kept = (0..cell.len()).filter(decides).map(|at| cell[at].clone());
        table.extend(kept.map(|row| TableRow { speed: None, ..row }));
    }
    // As for rocBLAS, the others serve what every winner refuses. No k is nearest to theirs.
    let others = losers(solutions, &table).filter(|x| !drops_splits || x.2.global_split_u == 1);
    let others = (1 << 30..).zip(others).map(|(k, &(index, ..))| TableRow {
        key: vec![1, 1, k],
        index,
        speed: None,
        batch: None,
    });
    table.extend(Vec::from_iter(others));
    matching(table, Distance::GridBased)
}

fn losers<'a, 'k>(
    solutions: &'a [RowCandidate<'k>],
    table: &[TableRow],
) -> impl Iterator<Item = &'a RowCandidate<'k>> + use<'a, 'k> {
    let winners = HashSet::<u32>::from_iter(table.iter().map(|row| row.index));
    solutions.iter().filter(move |x| !winners.contains(&x.0))
}

fn matching(table: Vec<TableRow>, distance: Distance) -> Row {
    Row {
        predicate: Predicate::True,
        library: IndexNode::Matching(Table {
            properties: vec![
                Property::FreeSizeA { index: 0 },
                Property::FreeSizeB { index: 0 },
                Property::BoundSize { index: 0 },
            ],
            table,
            distance,
        }),
    }
}

/// Whether the `least` m and n are wide enough for a kernel's loads, and its partial sums fit the
/// workspace.
fn fits(
    kernel: &KernelParameters,
    mapping: &SizeMapping,
    [m, n]: [u64; 2],
    least: [u64; 2],
) -> bool {
    let is_too_narrow = |input: usize| {
        kernel.problem.tile_is_fastest()[input]
            && least[input] < kernel.inputs[input].load_width.into()
    };
    let workspace = m * n * u64::from(mapping.workspace_size_per_elem_c);
    workspace <= DEFAULT_WORKSPACE_LIMIT && !is_too_narrow(0) && !is_too_narrow(1)
}
