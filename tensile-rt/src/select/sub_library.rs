//! Reads an index file on first use, and turns it into the tree that selection walks.
//!
//! After loading, every solution that the tree names exists, every key has its table's width, and
//! every decision tree terminates.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use tensile_core::index::{self, Columns, Index, IndexNode, Predicate};

use super::forest::DecisionTrees;
use super::rows::SortedRows;
use super::table::SizeTable;
use crate::problem::Operation;
use crate::store::names::{self, IndexLocation};
use crate::{DataType, ElementTypes, Error, InputRounding, ProblemType, Solution};

/// An index file of a library: its root or a sub-library. It is read when it is first needed.
#[derive(Clone)]
pub struct SubLibrary(Arc<LazyIndex>);

struct LazyIndex {
    location: Arc<IndexLocation>,
    /// The input rounding that the rows leading to this file imply.
    rounding: InputRounding,
    /// Held while reading, so that only one thread reads the file. A failure is not cached.
    reading: Mutex<()>,
    contents: OnceLock<LoadedIndex>,
}

pub(crate) struct LoadedIndex {
    pub solutions: Vec<Solution>,
    pub tree: TreeNode,
}

/// A node of one file's tree. Solutions are named by their position in the file.
pub(crate) enum TreeNode {
    Leaf(TreeLeaf),
    Rows(Vec<(Predicate, TreeNode)>),
    Operations(Vec<(Operation, TreeNode)>),
    SubLibrary(SubLibrary),
}

/// A node that chooses among solutions by itself.
pub(crate) enum TreeLeaf {
    Single(u32),
    Table(Box<SizeTable>),
    Forest(DecisionTrees),
    /// The candidates of the cost model.
    Model(Vec<u32>),
}

impl SubLibrary {
    pub(crate) fn new(location: IndexLocation, rounding: InputRounding) -> Self {
        SubLibrary(Arc::new(LazyIndex {
            location: Arc::new(location),
            rounding,
            reading: Mutex::new(()),
            contents: OnceLock::new(),
        }))
    }

    /// Returns the file's name.
    pub fn name(&self) -> &str {
        &self.0.location.file
    }

    /// Returns the solutions that the file lists.
    pub fn solutions(&self) -> Result<&[Solution], Error> {
        Ok(&self.contents()?.solutions)
    }

    pub(crate) fn contents(&self) -> Result<&LoadedIndex, Error> {
        let lazy = &*self.0;
        if let Some(contents) = lazy.contents.get() {
            return Ok(contents);
        }
        let _reading = lazy.reading.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(contents) = lazy.contents.get() {
            return Ok(contents);
        }
        let IndexLocation { store, file, .. } = &*lazy.location;
        let bytes = store.read(file, store.find(file, None)?)?;
        let contents = decode(file, &bytes).and_then(|index| lazy.prepare(index));
        let contents = contents.map_err(|reason| Error::bad_file(store.describe(file), reason))?;
        Ok(lazy.contents.get_or_init(|| contents))
    }
}

impl fmt::Debug for SubLibrary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

fn decode(name: &str, bytes: &[u8]) -> Result<Index, String> {
    match names::split(name).2 {
        #[cfg(feature = "yaml")]
        "yaml" if tensile_core::hipblaslt::is_index(bytes) => {
            let index = yaml_serde::from_slice::<tensile_core::hipblaslt::LtIndex>(bytes);
            index.map_err(|error| error.to_string())?.into_index()
        }
        #[cfg(feature = "yaml")]
        "yaml" => yaml_serde::from_slice(bytes).map_err(|error| error.to_string()),
        #[cfg(not(feature = "yaml"))]
        "yaml" => Err("reading YAML needs the `yaml` feature of tensile-rt".into()),
        _ => Index::from_msgpack(bytes).map_err(|error| error.to_string()),
    }
}

impl LazyIndex {
    fn prepare(&self, index: Index) -> Result<LoadedIndex, String> {
        let numbers = index.solutions.iter().map(|solution| solution.index);
        let mut positions: Vec<_> = numbers.zip(0..).collect();
        positions.sort_unstable();
        if let Some(pair) = positions.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            return Err(format!("it lists solution {} twice", pair[0].0));
        }
        let mut linker = IndexLinker {
            location: &self.location,
            positions,
            roundings: vec![self.rounding; index.solutions.len()],
            sub_libraries: HashMap::new(),
        };
        let tree = linker.link(index.library, self.rounding)?;
        let records = index.solutions.into_iter().zip(linker.roundings);
        let solutions =
            records.map(|(record, how)| Solution::new(record, how, self.location.clone()));
        let solutions = solutions.collect::<Result<_, _>>()?;
        Ok(LoadedIndex { solutions, tree })
    }
}

/// Resolves solution indices to positions in the file, and file names to sub-libraries.
struct IndexLinker<'a> {
    location: &'a IndexLocation,
    /// Each solution's index and position, sorted by index.
    positions: Vec<(u32, u32)>,
    roundings: Vec<InputRounding>,
    sub_libraries: HashMap<String, SubLibrary>,
}

impl IndexLinker<'_> {
    fn link(&mut self, node: IndexNode, rounding: InputRounding) -> Result<TreeNode, String> {
        Ok(match node {
            IndexNode::Single { index: -1 } => TreeNode::Rows(Vec::new()),
            IndexNode::Single { index } => {
                TreeNode::Leaf(TreeLeaf::Single(self.position(index, rounding)?))
            }
            IndexNode::Hardware { rows } | IndexNode::Problem { rows } => {
                let link = |row: index::Row| {
                    let child = self.link(row.library, rounding_after(rounding, &row.predicate))?;
                    Ok::<_, String>((row.predicate, child))
                };
                TreeNode::Rows(rows.into_iter().map(link).collect::<Result<_, _>>()?)
            }
            IndexNode::ProblemMap { map, .. } => {
                let link = |(name, child): (String, _)| {
                    Ok::<_, String>((operation(&name)?, self.link(child, rounding)?))
                };
                TreeNode::Operations(map.into_iter().map(link).collect::<Result<_, _>>()?)
            }
            IndexNode::Matching(table) => {
                let width = table.properties.len();
                let columns = Columns::new(&table)
                    .ok_or_else(|| format!("a table's keys do not match its {width} properties"))?;
                self.link(IndexNode::Sorted { columns }, rounding)?
            }
            IndexNode::Sorted { columns } => {
                let position = |index| self.position(index as i64, rounding);
                let table = SizeTable::new(SortedRows::new(columns, position)?);
                TreeNode::Leaf(TreeLeaf::Table(Box::new(table)))
            }
            IndexNode::DecisionTree(forest) => {
                let solution = |child| match self.link(child, rounding)? {
                    TreeNode::Leaf(TreeLeaf::Single(position)) => Ok(Some(position)),
                    TreeNode::Rows(rows) if rows.is_empty() => Ok(None),
                    _ => Err("a decision tree does not lead to a single solution".into()),
                };
                TreeNode::Leaf(TreeLeaf::Forest(DecisionTrees::new(forest, solution)?))
            }
            IndexNode::Model { solutions } => {
                let position = |index: u32| self.position(index.into(), rounding);
                let positions: Result<_, _> = solutions.into_iter().map(position).collect();
                TreeNode::Leaf(TreeLeaf::Model(positions?))
            }
            IndexNode::Placeholder { value } => {
                TreeNode::SubLibrary(self.sub_library(value, rounding)?)
            }
        })
    }

    fn position(&mut self, index: i64, rounding: InputRounding) -> Result<u32, String> {
        let found = self.positions.binary_search_by_key(&index, |x| x.0.into());
        let found = found
            .map_err(|_| format!("it refers to solution {index}, which is not in the file"))?;
        let position = self.positions[found].1;
        self.roundings[position as usize] = rounding;
        Ok(position)
    }

    fn sub_library(&mut self, stem: String, rounding: InputRounding) -> Result<SubLibrary, String> {
        if self.location.lazy {
            return Err(format!(
                "it refers to {stem}, but only a root may refer to files"
            ));
        }
        let (folder, _, extension) = names::split(&self.location.file);
        let sub_library = self.sub_libraries.entry(stem).or_insert_with_key(|stem| {
            let location = IndexLocation {
                store: self.location.store.clone(),
                file: format!("{folder}{stem}.{extension}"),
                lazy: true,
            };
            SubLibrary::new(location, rounding)
        });
        Ok(sub_library.clone())
    }
}

fn rounding_after(so_far: InputRounding, row: &Predicate) -> InputRounding {
    row.terms()
        .into_iter()
        .fold(so_far, |so_far, term| match term {
            Predicate::Fp16AltImplRound => InputRounding::Bf16Rounded,
            Predicate::Fp16AltImpl if so_far == InputRounding::Exact => {
                InputRounding::Bf16Truncated
            }
            _ => so_far,
        })
}

fn operation(name: &str) -> Result<Operation, String> {
    let problem = ProblemType::from_operation(name, ElementTypes::uniform(DataType::F32));
    let operation = problem.as_ref().and_then(Operation::of);
    operation.ok_or_else(|| format!("`{name}` is not a valid operation"))
}
