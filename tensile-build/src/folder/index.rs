//! Writes the index files.
//!
//! An index that is not lazy is the lazy root with each sub-library in the place of its
//! placeholder. It is spliced from their bytes, so that no more than one sub-library is ever in
//! memory.

use std::fs::{self, File};
use std::io::{self, BufReader, Write};
use std::path::Path;

use serde::Serialize;
use tensile_core::Processor;
use tensile_core::hipblaslt::{LtIndex, LtNode, LtSolution};
use tensile_core::index::{Index, IndexNode};
use tensile_logic::yaml;

use super::stage::StagedFolder;
use super::{FolderOptions, IndexFormat, IndexLayout};
use crate::error::{IoContext, Result};
use crate::pipeline::BuiltLibrary;
use crate::plan::SubLibraryPlan;
use crate::root;

const SOLUTION_LIST: &str = "TensileMasterSolutionIndex.csv";
const SOLUTION_LIST_HEADER: &str =
    "architectureName,libraryName,libraryIndex,solutionIndex,solutionName\n";

pub(super) struct IndexWriter<'a> {
    options: &'a FolderOptions,
    stage: &'a StagedFolder,
}

/// The index and name of each solution of a sub-library, if the list of solutions is wanted.
pub(super) type SolutionList = Vec<(u32, String)>;

pub(super) fn encode(value: &(impl Serialize + ?Sized), to: &mut dyn Write) -> io::Result<()> {
    rmp_serde::encode::write_named(to, value).map_err(|error| match error {
        rmp_serde::encode::Error::InvalidValueWrite(error) => error.into(),
        other => io::Error::other(other),
    })
}

fn encoded(value: &impl Serialize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    encode(value, &mut bytes).map(|()| bytes)
}

impl<'a> IndexWriter<'a> {
    pub fn new(options: &'a FolderOptions, stage: &'a StagedFolder) -> Self {
        IndexWriter { options, stage }
    }

    pub fn add_sub_library(&self, sublib: &SubLibraryPlan, index: &Index) -> Result<SolutionList> {
        let is_lazy = self.options.layout == IndexLayout::Lazy;
        let card = sublib.hardware.map(|filter| filter.processor);
        if is_lazy {
            self.file(&sublib.name, |to| match self.options.is_for_hipblaslt {
                true => to.write_all(&encoded(&LtIndex::of(index, card))?),
                false => to.write_all(&index.to_msgpack()),
            })?;
        }
        let is_spliced = !is_lazy || self.options.embedding.is_some();
        if let Some(scratch) = self.stage.scratch().filter(|_| is_spliced) {
            let path = scratch.join(&sublib.name);
            let set_aside = || {
                let mut solutions = Vec::new();
                for solution in &index.solutions {
                    match LtSolution::of(solution, card) {
                        Some(translated) => encode(&translated, &mut solutions)?,
                        None => encode(solution, &mut solutions)?,
                    }
                }
                fs::write(path.with_extension("solutions"), solutions)?;
                fs::write(path.with_extension("tree"), self.tree(&index.library)?.0)
            };
            set_aside().on("write", &path)?;
        }
        let listed = index
            .solutions
            .iter()
            .filter(|_| self.options.solution_list);
        Ok(listed
            .map(|solution| (solution.index, solution.name.clone()))
            .collect())
    }

    /// Writes the roots.
    pub fn finish(&self, library: &BuiltLibrary, lists: &[SolutionList]) -> Result<()> {
        if self.options.solution_list {
            self.solution_list(library, lists)?;
        }
        let is_lazy = self.options.layout == IndexLayout::Lazy;
        let root = |stem: &str, card| self.file(stem, |to| self.root(library, card, is_lazy, to));
        let prefix = match self.options.layout {
            IndexLayout::Merged => return root("TensileLibrary", None),
            IndexLayout::Separate => "TensileLibrary",
            IndexLayout::Lazy => "TensileLibrary_lazy",
        };
        (library.processors()).try_for_each(|card| root(&format!("{prefix}_{card}"), Some(card)))
    }

    /// Returns the index of the merged layout, to embed it.
    pub fn merged(&self, library: &BuiltLibrary) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.convert(
            "merged",
            |to| self.root(library, None, false, to),
            &mut bytes,
        )?;
        Ok(bytes)
    }

    fn root(
        &self,
        library: &BuiltLibrary,
        processor: Option<Processor>,
        is_lazy: bool,
        mut to: &mut dyn Write,
    ) -> io::Result<()> {
        let tree = root::tree(&library.sublibs, processor);
        let inside = library
            .sublibs
            .iter()
            .filter(|(sublib, _)| !is_lazy && sublib.serves(processor));
        let scratch = self.stage.scratch().unwrap_or(Path::new(""));
        rmp::encode::write_map_len(&mut to, 2 + u32::from(self.options.version.is_some()))?;
        encode("solutions", to)?;
        let count: usize = inside.clone().map(|(_, rest)| rest.solutions).sum();
        rmp::encode::write_array_len(&mut to, count as u32)?;
        for (sublib, _) in inside.clone() {
            io::copy(
                &mut File::open(scratch.join(&sublib.name).with_extension("solutions"))?,
                to,
            )?;
        }
        encode("library", to)?;
        match (is_lazy, self.tree(&tree)?) {
            (true, (bytes, _)) => to.write_all(&bytes)?,
            (false, (bytes, leaves)) => splice(&bytes, leaves, scratch, to)?,
        }
        if let Some(version) = &self.options.version {
            encode("version", to)?;
            encode(version, to)?;
        }
        Ok(())
    }

    /// Returns a tree's bytes, and the names of its placeholders in their order.
    fn tree(&self, tree: &IndexNode) -> io::Result<(Vec<u8>, Vec<String>)> {
        if self.options.is_for_hipblaslt {
            let translated = LtNode::of(tree);
            let leaves = translated.placeholders().into_iter().map(str::to_owned);
            return Ok((encoded(&translated)?, leaves.collect()));
        }
        let mut leaves = Vec::new();
        placeholders(tree, &mut leaves);
        Ok((encoded(tree)?, leaves))
    }

    fn file(&self, stem: &str, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let name = format!("{stem}.{}", self.options.format.extension());
        self.stage
            .stream(&name, |file| self.convert(&name, fill, file))
    }

    /// Writes the msgpack that `fill` gives, in the chosen format. `name` is free for a scratch file.
    fn convert(
        &self,
        name: &str,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
        to: &mut impl Write,
    ) -> io::Result<()> {
        match (self.options.format, self.stage.scratch()) {
            (IndexFormat::Yaml, Some(scratch)) => {
                let path = scratch.join(name);
                let mut msgpack = io::BufWriter::new(File::create(&path)?);
                fill(&mut msgpack)?;
                msgpack.flush()?;
                let msgpack = BufReader::new(File::open(&path)?);
                yaml::transcode(&mut rmp_serde::Deserializer::new(msgpack), to)?;
                fs::remove_file(path)
            }
            _ => fill(to),
        }
    }

    fn solution_list(&self, library: &BuiltLibrary, lists: &[SolutionList]) -> Result<()> {
        self.stage.stream(SOLUTION_LIST, |file| {
            file.write_all(SOLUTION_LIST_HEADER.as_bytes())?;
            for processor in library.processors() {
                let sublibs = library.sublibs.iter().zip(lists);
                for ((sublib, _), list) in
                    sublibs.filter(|((sublib, _), _)| sublib.serves(Some(processor)))
                {
                    for (index, name) in list {
                        writeln!(file, "{processor},{},{index},{index},{name}", sublib.name)?;
                    }
                }
            }
            Ok(())
        })
    }
}

fn placeholders(node: &IndexNode, found: &mut Vec<String>) {
    match node {
        IndexNode::Hardware { rows } | IndexNode::Problem { rows } => {
            rows.iter()
                .for_each(|row| placeholders(&row.library, found));
        }
        IndexNode::ProblemMap { map, .. } => {
            map.values().for_each(|child| placeholders(child, found))
        }
        IndexNode::Placeholder { value } => found.push(value.clone()),
        _ => {}
    }
}

/// In msgpack, any value can take the place of another: no length around it changes.
fn splice(tree: &[u8], leaves: Vec<String>, scratch: &Path, to: &mut dyn Write) -> io::Result<()> {
    let mut rest = tree;
    for sublib in leaves {
        let value = sublib.clone();
        let leaf = encoded(&IndexNode::Placeholder { value })?;
        let at = rest.windows(leaf.len()).position(|window| window == leaf);
        let at = at.expect("a tree is encoded in the order in which it is walked");
        to.write_all(&rest[..at])?;
        io::copy(
            &mut File::open(scratch.join(sublib).with_extension("tree"))?,
            to,
        )?;
        rest = &rest[at + leaf.len()..];
    }
    to.write_all(rest)
}
