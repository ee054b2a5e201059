//! The choices that only a library folder has.

use super::record::LIBRARY;

/// How the index is split into files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum IndexLayout {
    /// One index for all processors. hipBLASLt cannot read that, and gets a lazy one.
    #[default]
    Merged,
    /// One index for each processor.
    Separate,
    /// A small root index for each processor, and an index and code objects for each sub-library.
    Lazy,
}

/// How the code of a library that is not lazy is split into files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Merging {
    /// Each target has one file of assembly kernels, and this many of source kernels and helpers.
    Into(usize),
    /// Each kernel has its own file.
    Never,
}

impl Default for Merging {
    fn default() -> Self {
        Merging::Into(1)
    }
}

/// The syntax of the index.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum IndexFormat {
    /// `.dat` files.
    #[default]
    Msgpack,
    /// `.yaml` files.
    Yaml,
}

impl IndexFormat {
    /// The extension of its files.
    pub fn extension(self) -> &'static str {
        match self {
            IndexFormat::Msgpack => "dat",
            IndexFormat::Yaml => "yaml",
        }
    }
}

/// What to write.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Goal {
    /// `library/`.
    #[default]
    Library,
    /// `library/`, and the kernels' sources in `build_tmp/`.
    LibraryAndSources,
    /// `library/` without its code objects, which only its manifest lists.
    Index,
    /// Only the kernels' sources, in `sources/`.
    Sources,
    /// Only the list of the files that `library/` would get.
    Manifest,
}

/// Source files that hold the library's bytes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Embedding {
    /// Their name, without an extension.
    pub name: String,
    /// The key under which upstream's host library finds the bytes.
    pub key: Option<String>,
}

/// What to write, and in which form.
#[derive(Clone, Debug, Default, Hash)]
pub struct FolderOptions {
    /// What to write.
    pub goal: Goal,
    /// The name of the sources' folder, instead of the goal's own.
    pub sources_folder: Option<&'static str>,
    /// Whether only our runtime will load it, so that it may have logic of both dialects.
    pub is_for_runtime: bool,
    /// Whether its default kernels are for hipBLASLt instead of rocBLAS. For logic, the dialect decides.
    pub is_for_hipblaslt: bool,
    /// How the index is split.
    pub layout: IndexLayout,
    /// How the code is split.
    pub merging: Merging,
    /// The syntax of the index.
    pub format: IndexFormat,
    /// Whether the library gets default kernels, unless the builder leaves them out.
    pub default_kernels: bool,
    /// Whether kernels are named by their digest alone.
    pub short_names: bool,
    /// A text to store in each root of the index.
    pub version: Option<String>,
    /// Whether to list the solutions in a CSV file.
    pub solution_list: bool,
    /// Source files to write beside the library's own.
    pub embedding: Option<Embedding>,
}

impl FolderOptions {
    /// The name of the folder that gets the index and the code objects, if they are written.
    pub(super) fn library_name(&self) -> Option<&'static str> {
        let is_written = matches!(
            self.goal,
            Goal::Library | Goal::LibraryAndSources | Goal::Index
        );
        is_written.then_some(LIBRARY)
    }

    /// The name of the folder that gets the kernels' sources, if they are written.
    pub(super) fn sources_name(&self) -> Option<&'static str> {
        match self.goal {
            Goal::LibraryAndSources => self.sources_folder.or(Some("build_tmp")),
            Goal::Sources => self.sources_folder.or(Some("sources")),
            Goal::Library | Goal::Index | Goal::Manifest => None,
        }
    }
}
