//! The settings of a build, as a [`Builder`](crate::Builder) collects them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::str::FromStr;

use tensile_codegen::CodeObjectVersion;
use tensile_core::message::quote;
use tensile_core::{Batching, ElementTypes, EpilogueType, ProblemType, Processor, WeightFormat};

use crate::Operand;
use crate::error::{Error, Result};
use crate::loaded::LoadedLogic;

#[derive(Clone, Debug, Default)]
pub(crate) struct BuildSettings {
    pub logic: Vec<PathBuf>,
    pub winner_files: Vec<PathBuf>,
    pub loaded_logic: Vec<LoadedLogic>,
    pub targets: Vec<String>,
    pub backend: Option<Backend>,
    pub compiler: Option<PathBuf>,
    pub reprobe_compilers: bool,
    pub code_object_version: CodeObjectVersion,
    pub filter: ProblemFilter,
    pub without_defaults: bool,
    /// Whether TensileLite's logic gets hipBLASLt's ABI in place of the native one.
    pub logic_for_hipblaslt: bool,
    /// Whether the default kernels of a folder get it in place of rocBLAS's.
    pub defaults_for_hipblaslt: bool,
    /// The processor whose default kernels every target gets in place of its own.
    pub defaults_of: Option<Processor>,
    /// Types that get default kernels besides the usual ones.
    pub added_types: Vec<ElementTypes>,
    /// The formats of weights that get default kernels.
    pub weights: Vec<WeightFormat>,
    /// Whether the default kernels of plain types route experts.
    pub experts: bool,
    /// Epilogues that get default kernels besides the usual one.
    pub added_epilogues: Vec<EpilogueType>,
    /// The inputs for which there are default kernels with 2:4 sparsity.
    pub sparse_inputs: Vec<Operand>,
    pub kernel_budget: Option<usize>,
    pub chosen_solutions: BTreeMap<PathBuf, BTreeSet<usize>>,
    pub keep_going: bool,
    pub jobs: Option<usize>,
    pub cache_dir: Option<PathBuf>,
    pub out_dir: Option<PathBuf>,
}

impl BuildSettings {
    /// Generic targets exist only from version 6 on.
    pub fn version_for(&self, processor: Processor) -> CodeObjectVersion {
        match processor.is_generic() {
            true => CodeObjectVersion::V6,
            false => self.code_object_version,
        }
    }
}

/// The library that launches a build's kernels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Consumer {
    /// `tensile-rt`, which reads a container and runs the cost model.
    Runtime,
    /// rocBLAS, hipBLASLt, or whatever else reads a folder. It knows only tables.
    Folder,
}

/// The tool that turns kernels into code objects. The index is the same with either backend.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Backend {
    /// Our own encoder. It needs nothing installed, and is faster.
    Builtin,
    /// amdclang++, hipcc or a plain clang.
    Toolchain,
}

impl FromStr for Backend {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name.to_ascii_lowercase().as_str() {
            "builtin" => Ok(Backend::Builtin),
            "toolchain" => Ok(Backend::Toolchain),
            _ => Err(Error::settings(format!(
                "unknown backend {}; the backends are builtin and toolchain",
                quote(name)
            ))),
        }
    }
}

/// The problem types that a build is limited to. An empty list allows every type.
#[derive(Clone, Debug, Default)]
pub(crate) struct ProblemFilter {
    pub types: Vec<ElementTypes>,
    pub transposes: Vec<Option<[bool; 2]>>,
    pub batching: Vec<Batching>,
}

impl ProblemFilter {
    pub fn admits(&self, problem: &ProblemType) -> bool {
        fn allows<T: PartialEq>(list: &[T], value: T) -> bool {
            list.is_empty() || list.contains(&value)
        }
        let mut unpacked = problem.types;
        unpacked.a = unpacked
            .a
            .weight_format()
            .map_or(unpacked.a, |_| unpacked.b);
        (allows(&self.types, problem.types) || allows(&self.types, unpacked))
            && allows(
                &self.transposes,
                problem.as_gemm().map(|shape| shape.transposed),
            )
            && allows(&self.batching, problem.batching)
    }
}
