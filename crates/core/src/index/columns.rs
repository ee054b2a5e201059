//! A table in the form that selection reads: in rocBLAS's order, and without an allocation for each
//! row.

use std::fmt;

use serde::de::{self, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Distance, Property, Table, TableRow, order};

/// A [`Table`] by columns. Rows are sorted by ascending key, then descending speed, with ties in
/// rocBLAS's order. Only a corrupt one has columns of different lengths.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Columns {
    /// The metric that finds the nearest row.
    pub distance: Distance,
    /// Each property of the key, with its value in every row.
    pub keys: Vec<(Property, Column)>,
    /// The index of each row's solution.
    pub solutions: Column,
    /// The bits of each row's speed as an f64, or 0.
    pub speeds: Column,
    /// The batch count that each row was tuned at, if that is known of all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub batches: Option<Column>,
}

impl Columns {
    /// `None` if a key does not have one number for each property.
    pub fn new(table: &Table) -> Option<Self> {
        let rows = &table.table;
        let width = table.properties.len();
        if rows.iter().any(|row| row.key.len() != width) {
            return None;
        }
        let speed = |row: &TableRow| row.speed.unwrap_or(0.0);
        let order = order::sorted(rows.len(), |a, b| {
            let (a, b) = (&rows[a], &rows[b]);
            a.key.cmp(&b.key).then(speed(b).total_cmp(&speed(a)))
        });
        let rows = || order.iter().map(|&row| &rows[row]);
        let column = |(at, &property): (usize, _)| {
            (property, Column(rows().map(|row| row.key[at]).collect()))
        };
        let properties = table.properties.iter().enumerate();
        Some(Columns {
            distance: table.distance,
            keys: properties.map(column).collect(),
            solutions: Column(rows().map(|row| row.index.into()).collect()),
            speeds: Column(rows().map(|row| speed(row).to_bits()).collect()),
            batches: rows()
                .map(|row| row.batch)
                .collect::<Option<_>>()
                .map(Column),
        })
    }
}

/// One number for each row. It is stored as one string of bytes, which parses much faster
/// than an array: the width of a number, then the numbers, little-endian.
#[derive(Clone, Debug, PartialEq)]
pub struct Column(pub Vec<u64>);

impl Serialize for Column {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let bits = self.0.iter().fold(1, |bits, number| bits | number).ilog2() + 1;
        let width = bits.div_ceil(8).next_power_of_two() as usize;
        let mut bytes = vec![width as u8];
        for number in &self.0 {
            bytes.extend_from_slice(&number.to_le_bytes()[..width]);
        }
        to.serialize_bytes(&bytes)
    }
}

impl<'de> Deserialize<'de> for Column {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_bytes(ColumnVisitor)
    }
}

struct ColumnVisitor;

impl Visitor<'_> for ColumnVisitor {
    type Value = Column;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the bytes of a column")
    }

    fn visit_bytes<E: de::Error>(self, bytes: &[u8]) -> Result<Column, E> {
        Ok(Column(match bytes {
            [1, numbers @ ..] => widen::<1>(numbers),
            [2, numbers @ ..] => widen::<2>(numbers),
            [4, numbers @ ..] => widen::<4>(numbers),
            [8, numbers @ ..] => widen::<8>(numbers),
            _ => return Err(E::custom("a column has no width")),
        }))
    }
}

fn widen<const WIDTH: usize>(bytes: &[u8]) -> Vec<u64> {
    let number = |digits: &[u8; WIDTH]| {
        let mut wide = [0; 8];
        wide[..WIDTH].copy_from_slice(digits);
        u64::from_le_bytes(wide)
    };
    bytes.as_chunks().0.iter().map(number).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_of_every_width_come_back() {
        for bits in 0..64 {
            let column = Column(vec![0, (1 << bits) - 1, 1 << bits]);
            let bytes = rmp_serde::to_vec(&column).unwrap();
            assert_eq!(rmp_serde::from_slice::<Column>(&bytes).unwrap(), column);
        }
    }
}
