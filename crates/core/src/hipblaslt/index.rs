//! hipBLASLt's index files, and their translation to our index and back.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::LtSolution;
use super::predicate::LtPredicate;
use crate::Processor;
use crate::index::{Distance, Index, IndexNode, Predicate, Property, Row, Table, TableRow};

/// A predicate that only hipBLASLt has, and that every root and every solution names.
const MARK: &[u8] = b"UseGradient";
/// It comes within this many bytes of the start.
const MARK_REACH: usize = 16 << 10;
/// The keys of all its tables.
const PROPERTIES: [Property; 4] = [
    Property::FreeSizeA { index: 0 },
    Property::FreeSizeB { index: 0 },
    Property::BatchSize { index: 0 },
    Property::BoundSize { index: 0 },
];
/// An m that no problem exceeds, and that the host can still count up from.
const HUGE_M: u64 = 1 << 30;

/// Whether the bytes of an index file, in msgpack or YAML, are hipBLASLt's.
pub fn is_index(bytes: &[u8]) -> bool {
    let start = &bytes[..bytes.len().min(MARK_REACH)];
    start.windows(MARK.len()).any(|window| window == MARK)
}

/// One index file.
#[derive(Serialize, Deserialize)]
pub struct LtIndex {
    solutions: Vec<LtSolution>,
    library: LtNode,
}

/// A node of the tree, with the keys of every kind.
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LtNode {
    r#type: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    rows: Option<Vec<LtRow>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    property: Option<Property>,
    #[serde(skip_serializing_if = "Option::is_none")]
    map: Option<BTreeMap<String, LtNode>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    properties: Option<Vec<Property>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    table: Option<LtTable>,
    #[serde(skip_serializing_if = "Option::is_none")]
    distance: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<String>,
    #[serde(skip_serializing)]
    index: Option<i64>,
}

#[derive(PartialEq, Serialize, Deserialize)]
struct LtRow {
    predicate: LtPredicate,
    library: LtNode,
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
enum LtTable {
    Rows(Vec<TableRow>),
    Numbers(Vec<u32>),
}

impl LtIndex {
    /// Translates an index of ours for `card`. Solutions of another ABI are left out.
    pub fn of(index: &Index, card: Option<Processor>) -> Self {
        let solutions = index.solutions.iter();
        LtIndex {
            solutions: solutions.filter_map(|x| LtSolution::of(x, card)).collect(),
            library: LtNode::of(&index.library),
        }
    }

    /// Translates it to an index of ours. An error says what is wrong with it.
    pub fn into_index(self) -> Result<Index, String> {
        let solutions = self.solutions.into_iter().map(LtSolution::into_record);
        Ok(Index {
            solutions: solutions.collect::<Result<_, _>>()?,
            library: self.library.into_node()?,
        })
    }
}

impl LtNode {
    fn named(kind: &str) -> Self {
        LtNode {
            r#type: kind.into(),
            ..LtNode::default()
        }
    }

    /// Translates a tree of ours. A node that the host does not know leads nowhere.
    pub fn of(node: &IndexNode) -> Self {
        match node {
            IndexNode::Hardware { rows } => Self::of_rows("Hardware", rows),
            IndexNode::Problem { rows } => Self::of_rows("Problem", rows),
            IndexNode::ProblemMap { property, map } => LtNode {
                property: Some(*property),
                map: Some(map.iter().map(|x| (x.0.clone(), Self::of(x.1))).collect()),
                ..Self::named("ProblemMap")
            },
            IndexNode::Matching(table) => {
                let size = |row: &TableRow, wanted| {
                    let position = table.properties.iter().position(|&x| x == wanted);
                    position.map_or(row.batch.unwrap_or(1), |position| row.key[position])
                };
                let row = |row: &TableRow| TableRow {
                    key: PROPERTIES.map(|property| size(row, property)).into(),
                    ..row.clone()
                };
                Self::of_table(table.table.iter().map(row).collect(), table.distance)
            }
            IndexNode::Placeholder { value } => LtNode {
                value: Some(value.clone()),
                ..Self::named("Placeholder")
            },
            &IndexNode::Single { index } => Self::of_list(&[index]),
            _ => Self::of_rows("Problem", &[]),
        }
    }

    /// Returns the names of the sub-libraries below it, in the order in which it is serialised.
    pub fn placeholders(&self) -> Vec<&str> {
        let rows = self.rows.iter().flatten().map(|row| &row.library);
        let children = rows.chain(self.map.iter().flat_map(BTreeMap::values));
        let below = children.flat_map(LtNode::placeholders);
        self.value.as_deref().into_iter().chain(below).collect()
    }

    fn of_table(rows: Vec<TableRow>, distance: Distance) -> Self {
        LtNode {
            properties: Some(PROPERTIES.into()),
            table: Some(LtTable::Rows(rows)),
            distance: Some(format!("{distance:?}")),
            ..Self::named("Matching")
        }
    }

    /// The host's heuristics take solutions only from tables. It tries this one's rows in order.
    fn of_list(solutions: &[i64]) -> Self {
        let row = |(m, index)| TableRow {
            key: vec![m, 1, 1, 1],
            index,
            speed: None,
            batch: None,
        };
        let indices = solutions.iter().filter_map(|&x| u32::try_from(x).ok());
        let rows = (HUGE_M..).zip(indices).map(row).collect();
        Self::of_table(rows, Distance::GridBased)
    }

    fn of_rows(kind: &str, rows: &[Row]) -> Self {
        let (mut own, mut singles) = (Vec::new(), Vec::new());
        for row in rows {
            if let (Predicate::True, &IndexNode::Single { index }) = (&row.predicate, &row.library)
            {
                singles.push(index);
                continue;
            }
            let (predicate, library) = (LtPredicate::of(&row.predicate), Self::of(&row.library));
            let row = LtRow { predicate, library };
            // The host would load a file once for each row that names it.
            if !own.contains(&row) {
                own.push(row);
            }
        }
        if !singles.is_empty() {
            own.push(LtRow {
                predicate: LtPredicate::Common(Predicate::True),
                library: Self::of_list(&singles),
            });
        }
        LtNode {
            rows: Some(own),
            ..Self::named(kind)
        }
    }

    fn into_node(self) -> Result<IndexNode, String> {
        let kind = self.r#type;
        let missing = |key| format!("a `{kind}` node lacks `{key}`");
        let in_order = |indices: &mut dyn Iterator<Item = u32>| {
            let row = |index: u32| Row {
                predicate: Predicate::True,
                library: IndexNode::Single {
                    index: index.into(),
                },
            };
            let rows = indices.map(row).collect();
            IndexNode::Problem { rows }
        };
        Ok(match (kind.as_str(), self.table) {
            ("Hardware" | "Problem", _) => {
                let mut rows = Vec::new();
                for row in self.rows.ok_or_else(|| missing("rows"))? {
                    // What we cannot ask for, such as a type that we lack, is never read.
                    let predicate = row.predicate.translated();
                    if !predicate.terms().contains(&&Predicate::False) {
                        let library = row.library.into_node()?;
                        rows.push(Row { predicate, library });
                    }
                }
                IndexNode::Problem { rows }
            }
            ("ProblemMap", _) => {
                let map = self.map.ok_or_else(|| missing("map"))?.into_iter();
                let child = |(name, child): (_, LtNode)| Ok((name, child.into_node()?));
                IndexNode::ProblemMap {
                    property: Property::OperationIdentifier,
                    map: map.map(child).collect::<Result<_, String>>()?,
                }
            }
            ("Placeholder", _) => IndexNode::Placeholder {
                value: self.value.ok_or_else(|| missing("value"))?,
            },
            ("Single", _) => IndexNode::Single {
                index: self.index.ok_or_else(|| missing("index"))?,
            },
            ("Matching", Some(LtTable::Rows(table))) => {
                use Distance::*;
                let name = self.distance.ok_or_else(|| missing("distance"))?;
                let mut known = [Equality, GridBased, Euclidean, Manhattan, Ratio].into_iter();
                match known.find(|distance| format!("{distance:?}") == name) {
                    Some(distance) => IndexNode::Matching(Table {
                        properties: self.properties.ok_or_else(|| missing("properties"))?,
                        table,
                        distance,
                    }),
                    None => in_order(&mut std::iter::empty()),
                }
            }
            // The host ranks these with a model of its own. We take the first that fits.
            ("Prediction", Some(LtTable::Numbers(indices))) => in_order(&mut indices.into_iter()),
            ("FreeSize", Some(LtTable::Numbers(range))) => match range[..] {
                [first, count @ ..0x10_0000] => in_order(&mut (first..first.saturating_add(count))),
                _ => return Err(missing("table")),
            },
            ("FreeSize" | "Prediction", Some(LtTable::Rows(rows))) if rows.is_empty() => {
                in_order(&mut std::iter::empty())
            }
            ("Matching" | "FreeSize" | "Prediction", _) => return Err(missing("table")),
            _ => return Err(format!("unknown kind of node `{kind}`")),
        })
    }
}
