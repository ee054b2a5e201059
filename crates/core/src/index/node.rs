//! The tree that leads from a problem to a solution.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Columns, Predicate};

/// A node of the tree. Upstream calls each a library.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", try_from = "AnyNode")]
pub enum IndexNode {
    /// One solution.
    Single {
        /// The solution's index, or -1 for none.
        index: i64,
    },
    /// The first row that matches the device and yields a solution wins.
    Hardware {
        /// In order of preference.
        rows: Vec<Row>,
    },
    /// The first row that matches the problem and yields a solution wins.
    Problem {
        /// In order of preference.
        rows: Vec<Row>,
    },
    /// One child for each operation.
    ProblemMap {
        /// Always [`Property::OperationIdentifier`].
        property: Property,
        /// The children, by [`ProblemType::operation`](crate::ProblemType::operation).
        map: BTreeMap<String, IndexNode>,
    },
    /// The fitting solution that was tuned at the nearest size.
    Matching(Table),
    /// The same, as a container stores it. rocBLAS does not know this node.
    Sorted {
        /// The table.
        columns: Columns,
    },
    /// The first fitting solution that its decision tree accepts.
    DecisionTree(Forest),
    /// The fitting solution that the cost model finds fastest. rocBLAS does not know this node.
    Model {
        /// The indices of the candidates.
        solutions: Vec<u32>,
    },
    /// Another index file, read on first use.
    Placeholder {
        /// The file's name, without its extension.
        value: String,
    },
}

/// A child that is tried if its predicate holds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Row {
    /// The condition.
    pub predicate: Predicate,
    /// The child.
    pub library: IndexNode,
}

/// The sizes at which solutions were tuned.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Table {
    /// The problem property that each element of a key holds.
    pub properties: Vec<Property>,
    /// The rows. Readers sort them by key, and then by descending speed.
    pub table: Vec<TableRow>,
    /// The metric that finds the nearest row.
    pub distance: Distance,
}

/// A size, and the solution that won at it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TableRow {
    /// One number for each property of the table.
    pub key: Vec<u64>,
    /// The solution's index.
    pub index: u32,
    /// Its speed there, in a unit of the table's own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub speed: Option<f64>,
    /// The batch count that it was tuned at, which most keys leave out. Only containers store it.
    #[serde(skip)]
    pub batch: Option<u64>,
}

/// How a table finds the row nearest to a problem.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Distance {
    /// Only a row of the very same key counts.
    Equality,
    /// The sum of squared differences.
    Euclidean,
    /// The sum of absolute differences.
    Manhattan,
    /// The sum of the absolute logarithms of the ratios.
    Ratio,
    /// Rows lie on a grid: the next m, then the next n, then the nearest k.
    GridBased,
}

/// A property of a problem. `index` counts among the indices or dimensions of its kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(tag = "type")]
#[allow(missing_docs, reason = "the fields are explained above")]
pub enum Property {
    /// The size of a free index of A: m.
    FreeSizeA { index: u8 },
    /// The size of a free index of B: n.
    FreeSizeB { index: u8 },
    /// The size of a batch index.
    BatchSize { index: u8 },
    /// The size of a summation index: k.
    BoundSize { index: u8 },
    /// A stride of A.
    AStride { index: u8 },
    /// A stride of B.
    BStride { index: u8 },
    /// A stride of C.
    CStride { index: u8 },
    /// A stride of D.
    DStride { index: u8 },
    /// The name of the operation; the key of a [`IndexNode::ProblemMap`] only.
    OperationIdentifier,
}

/// Decision trees, each of which says whether one solution is good for a problem.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Forest {
    /// The features that the trees test.
    pub features: Vec<Feature>,
    /// In order of preference.
    pub trees: Vec<Tree>,
    /// The node to use if every tree rejects the problem.
    pub null_value: Box<IndexNode>,
}

/// One decision tree.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tree {
    /// The tree's nodes, the root first.
    pub tree: Vec<Split>,
    /// The node to use if it accepts the problem.
    pub value: IndexNode,
}

/// A node of a decision tree.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Split {
    /// The position of the feature to test.
    #[serde(rename = "featureIdx")]
    pub feature: i32,
    /// The next node if it is above the threshold, or [`Split::YES`] or [`Split::NO`].
    #[serde(rename = "nextIdxGT")]
    pub above: i32,
    /// The next node otherwise.
    #[serde(rename = "nextIdxLTE")]
    pub otherwise: i32,
    /// The value to compare with, in single precision.
    pub threshold: f64,
}

impl Split {
    /// The leaf that rejects the solution.
    pub const NO: i32 = -1;
    /// The leaf that accepts it.
    pub const YES: i32 = -2;
}

/// A problem feature that a decision tree tests. A granularity is `x / ceil(x)`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type")]
#[allow(missing_docs, reason = "each variant explains its field")]
pub enum Feature {
    /// As [`Property::FreeSizeA`].
    FreeSizeA { index: u8 },
    /// As [`Property::FreeSizeB`].
    FreeSizeB { index: u8 },
    /// As [`Property::BatchSize`].
    BatchSize { index: u8 },
    /// As [`Property::BoundSize`].
    BoundSize { index: u8 },
    /// The granularity of `m * value`.
    Tile0Granularity { value: f64 },
    /// The granularity of `n * value`.
    Tile1Granularity { value: f64 },
    /// The granularity of the tiles for each compute unit.
    #[serde(rename = "CUGranularity")]
    CuGranularity { value: CuScale },
    /// The waves that each SIMD gets.
    #[serde(rename = "WavesPerSIMD")]
    WavesPerSimd { value: WaveScale },
    /// `n * n * batch`.
    ProblemScaleMeasure,
}

/// Factors that turn m and n into tiles for each compute unit.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct CuScale {
    /// Compute units' worth of work in a tile.
    pub cus: f64,
    /// One over the tile's extent along m.
    pub mt0: f64,
    /// One over its extent along n.
    pub mt1: f64,
}

/// A [`CuScale`], and the factor that leads on to waves for each SIMD.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct WaveScale {
    /// As [`CuScale::cus`].
    pub cus: f64,
    /// As [`CuScale::mt0`].
    pub mt0: f64,
    /// As [`CuScale::mt1`].
    pub mt1: f64,
    /// Waves of one work-group on each SIMD.
    pub ws: f64,
}

/// The keys of every kind of node. Serde's own tagged enums would copy a whole subtree, tables
/// and all, once for each level above it.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct AnyNode {
    r#type: String,
    index: Option<i64>,
    rows: Option<Vec<Row>>,
    property: Option<Property>,
    map: Option<BTreeMap<String, IndexNode>>,
    properties: Option<Vec<Property>>,
    table: Option<Vec<TableRow>>,
    distance: Option<Distance>,
    columns: Option<Columns>,
    features: Option<Vec<Feature>>,
    trees: Option<Vec<Tree>>,
    null_value: Option<Box<IndexNode>>,
    value: Option<String>,
    solutions: Option<Vec<u32>>,
}

impl TryFrom<AnyNode> for IndexNode {
    type Error = String;

    fn try_from(any: AnyNode) -> Result<IndexNode, String> {
        let kind = any.r#type;
        let missing = |key| format!("a `{kind}` node lacks `{key}`");
        Ok(match kind.as_str() {
            "Single" => IndexNode::Single {
                index: any.index.ok_or_else(|| missing("index"))?,
            },
            "Hardware" => IndexNode::Hardware {
                rows: any.rows.ok_or_else(|| missing("rows"))?,
            },
            "Problem" => IndexNode::Problem {
                rows: any.rows.ok_or_else(|| missing("rows"))?,
            },
            "ProblemMap" => IndexNode::ProblemMap {
                property: any.property.ok_or_else(|| missing("property"))?,
                map: any.map.ok_or_else(|| missing("map"))?,
            },
            "Matching" => IndexNode::Matching(Table {
                properties: any.properties.ok_or_else(|| missing("properties"))?,
                table: any.table.ok_or_else(|| missing("table"))?,
                distance: any.distance.ok_or_else(|| missing("distance"))?,
            }),
            "Sorted" => IndexNode::Sorted {
                columns: any.columns.ok_or_else(|| missing("columns"))?,
            },
            "DecisionTree" => IndexNode::DecisionTree(Forest {
                features: any.features.ok_or_else(|| missing("features"))?,
                trees: any.trees.ok_or_else(|| missing("trees"))?,
                null_value: any.null_value.ok_or_else(|| missing("nullValue"))?,
            }),
            "Model" => IndexNode::Model {
                solutions: any.solutions.ok_or_else(|| missing("solutions"))?,
            },
            "Placeholder" => IndexNode::Placeholder {
                value: any.value.ok_or_else(|| missing("value"))?,
            },
            _ => return Err(format!("unknown kind of node `{kind}`")),
        })
    }
}
