//! Stores the rows of a table of tuned sizes, sorted as rocBLAS sorts them.

use std::ops::Range;

use tensile_core::index::{Columns, Distance, Property};

use crate::Operand;
use crate::problem::{Role, Shape};

/// Rows by increasing key, then by decreasing speed, then as rocBLAS's sort leaves them.
pub(crate) struct SortedRows {
    pub distance: Distance,
    properties: Vec<Property>,
    /// The keys in row-major order.
    keys: Vec<f64>,
    speeds: Vec<f64>,
    solutions: Vec<u32>,
    /// The batch count that each row was tuned at. Only a container has these.
    batches: Option<Vec<u64>>,
}

impl SortedRows {
    /// `position` resolves a solution index. An error describes a corruption.
    pub fn new(
        table: Columns,
        position: impl FnMut(u64) -> Result<u32, String>,
    ) -> Result<Self, String> {
        let (rows, width) = (table.solutions.0.len(), table.keys.len());
        let least = match table.distance {
            Distance::GridBased => 3,
            _ => 1,
        };
        if width < least {
            return Err(format!(
                "a table's keys do not match its {width} properties"
            ));
        }
        let columns = table.keys.iter().map(|key| &key.1).chain(&table.batches);
        if columns.chain([&table.speeds]).any(|x| x.0.len() != rows) {
            return Err("a table's columns differ in length".into());
        }
        let mut keys = vec![0.0; rows * width];
        for (at, (_, column)) in table.keys.iter().enumerate() {
            for (key, &number) in keys.chunks_exact_mut(width).zip(&column.0) {
                key[at] = number as f64;
            }
        }
        let solutions = table.solutions.0.into_iter().map(position);
        Ok(SortedRows {
            distance: table.distance,
            properties: table.keys.iter().map(|key| key.0).collect(),
            keys,
            speeds: table.speeds.0.into_iter().map(f64::from_bits).collect(),
            solutions: solutions.collect::<Result<_, _>>()?,
            batches: table.batches.map(|column| column.0),
        })
    }

    pub fn len(&self) -> usize {
        self.solutions.len()
    }

    pub fn width(&self) -> usize {
        self.properties.len()
    }

    pub fn key(&self, row: usize) -> &[f64] {
        &self.keys[row * self.width()..][..self.width()]
    }

    pub fn speed(&self, row: usize) -> f64 {
        self.speeds[row]
    }

    /// Whether a row may have been tuned at the problem's batch count.
    pub fn has_batch_of(&self, row: usize, shape: &Shape) -> bool {
        (self.batches.as_ref()).is_none_or(|batches| batches[row] == shape.volume(Role::Batch))
    }

    pub fn solution(&self, row: usize) -> u32 {
        self.solutions[row]
    }

    pub fn solutions(&self) -> &[u32] {
        &self.solutions
    }

    /// Returns the first of `rows` whose key is not `before`, or their end.
    pub fn bisect(&self, mut rows: Range<usize>, before: impl Fn(&[f64]) -> bool) -> usize {
        while !rows.is_empty() {
            let middle = rows.start.midpoint(rows.end);
            match before(self.key(middle)) {
                true => rows.start = middle + 1,
                false => rows.end = middle,
            }
        }
        rows.start
    }

    /// Returns a problem's key, or `None` if it does not have one of the table's properties.
    pub fn key_of(&self, shape: &Shape) -> Option<Vec<f64>> {
        let measure = |property: &Property| match *property {
            Property::FreeSizeA { index } => shape.size(Role::FreeA, index),
            Property::FreeSizeB { index } => shape.size(Role::FreeB, index),
            Property::BatchSize { index } => shape.size(Role::Batch, index),
            Property::BoundSize { index } => shape.size(Role::Sum, index),
            Property::AStride { index } => shape.stride(Operand::A, index),
            Property::BStride { index } => shape.stride(Operand::B, index),
            Property::CStride { index } => shape.stride(Operand::C, index),
            Property::DStride { index } => shape.stride(Operand::D, index),
            Property::OperationIdentifier => None,
        };
        let measures = self.properties.iter().map(measure);
        measures.map(|measure| Some(measure? as f64)).collect()
    }
}

/// Builds a table with keys of three sizes, in which entry `i` of `rows` names solution `i`.
#[cfg(test)]
pub fn table_of<const N: usize>(distance: Distance, rows: &[([u64; N], f64)]) -> SortedRows {
    use tensile_core::index;
    let row = |(&(key, speed), index): (&([u64; N], f64), u32)| index::TableRow {
        key: key.to_vec(),
        index,
        speed: Some(speed),
        batch: None,
    };
    let table = index::Table {
        properties: vec![Property::FreeSizeA { index: 0 }; N],
        table: rows.iter().zip(0..).map(row).collect(),
        distance,
    };
    SortedRows::new(Columns::new(&table).unwrap(), |number| Ok(number as u32)).unwrap()
}
