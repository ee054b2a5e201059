//! Searches `GridBased` tables, whose rows lie on a grid of m and n with several k in each cell.
//!
//! hipBLASLt's keys have the batch count before k.

use std::ops::Range;

use super::rows::SortedRows;

/// Up to this m and n, a row's distance measures how well its size tiles the problem.
const TILING_LIMIT: f64 = 32768.0;

/// Returns the nearest fitting row in the first cell at or above the key that has one. Otherwise it
/// returns the last fitting row before the last cell.
pub(super) fn choose(
    table: &SortedRows,
    key: &[f64],
    mut fits: impl FnMut(usize) -> bool,
) -> Option<usize> {
    let batch = (key.len() == 4).then(|| key[2]);
    let folded;
    let key = match *key {
        // A batch counts as one problem that is that many times longer along its longer edge.
        [m, n, batch, k] => {
            folded = if m > n {
                [m * batch, n, 1.0, k]
            } else {
                [m, n * batch, 1.0, k]
            };
            &folded
        }
        _ => key,
    };
    let mut cell = 0..0;
    while cell.end < table.len() {
        let column = run(table, cell.end..table.len(), 0, key[0]);
        cell = run(table, column, 1, key[1]);
        let (mut least, mut best) = (f64::MAX, None);
        // A few tables also have rows for a larger batch.
        for row in batch.map_or(cell.clone(), |batch| run(table, cell.clone(), 2, batch)) {
            let distance = distance(key, table.key(row));
            // Of equally near rows, hipBLASLt takes the last.
            let is_better = distance < least || distance == least && key.len() == 4;
            if is_better && fits(row) {
                (least, best) = (distance, Some(row));
            }
        }
        if best.is_some() {
            return best;
        }
    }
    (0..cell.start).rev().find(|&row| fits(row))
}

/// Returns the rows whose coordinate is the smallest that is at least `wanted`, or else the
/// largest.
fn run(table: &SortedRows, rows: Range<usize>, axis: usize, wanted: f64) -> Range<usize> {
    let wanted = wanted.min(table.key(rows.end - 1)[axis]);
    let start = table.bisect(rows.clone(), |key| key[axis] < wanted);
    // Keys above 2^53 can be out of order once they are rounded; the run must still not be empty.
    let start = start.min(rows.end - 1);
    let value = table.key(start)[axis];
    start..table.bisect(start + 1..rows.end, |key| key[axis] <= value)
}

/// The integer part depends on m and n, and is constant in a cell. The fraction depends on k.
/// hipBLASLt looks at k alone.
pub(super) fn distance(key: &[f64], row: &[f64]) -> f64 {
    if let ([_, _, _, wanted], [_, _, _, own]) = (key, row) {
        return (wanted - own).abs();
    }
    let (m, n, k) = (key[0], key[1], key[2]);
    let steps = |size: f64, step: f64| match size <= TILING_LIMIT {
        true => (size / step).ceil(),
        false => 1.0,
    };
    let (steps_m, steps_n) = (steps(m, row[0]), steps(n, row[1]));
    let whole = if m.max(n) <= TILING_LIMIT {
        let filled = m * n / (steps_m * row[0] * steps_n * row[1]);
        100.0 * steps_m * steps_n / filled.powi(2)
    } else {
        10_000.0 * steps_m * steps_n * ((m - row[0]).powi(2) + (n - row[1]).powi(2)).sqrt()
    };
    whole.round() + (row[2] - k).abs() / (row[2] + 8.0 * k)
}

#[cfg(test)]
mod tests {
    use tensile_core::index::Distance;

    use super::super::rows::table_of;

    #[test]
    fn the_search_goes_up_to_the_next_cell_and_at_last_back() {
        let keys = [
            [64, 64, 8],
            [64, 64, 512],
            [64, 128, 8],
            [128, 64, 8],
            [128, 128, 8],
        ];
        let table = table_of(Distance::GridBased, &keys.map(|key| (key, 0.0)));
        let choose = |key, unfit: &[usize]| super::choose(&table, key, |row| !unfit.contains(&row));
        assert_eq!(choose(&[33.0, 64.0, 400.0], &[]), Some(1));
        assert_eq!(choose(&[33.0, 64.0, 400.0], &[1]), Some(0));
        assert_eq!(choose(&[33.0, 64.0, 400.0], &[0, 1]), Some(2));
        assert_eq!(choose(&[65.0, 999.0, 8.0], &[]), Some(4));
        assert_eq!(choose(&[65.0, 999.0, 8.0], &[3, 4]), Some(2));
        assert_eq!(choose(&[1.0, 1.0, 1.0], &[0, 1, 2, 3, 4]), None);
    }

    #[test]
    fn hipblaslt_folds_the_batch_and_takes_the_last_of_the_nearest() {
        let keys = [[8, 8, 1, 2], [64, 8, 1, 2], [64, 8, 1, 6], [64, 8, 32, 2]];
        let table = table_of(Distance::GridBased, &keys.map(|key| (key, 0.0)));
        let choose = |key: [f64; 4]| super::choose(&table, &key, |_| true);
        assert_eq!(choose([8.0, 4.0, 1.0, 5.0]), Some(0));
        assert_eq!(choose([9.0, 4.0, 1.0, 4.0]), Some(2));
        assert_eq!(choose([8.0, 4.0, 2.0, 4.0]), Some(3));
    }
}
