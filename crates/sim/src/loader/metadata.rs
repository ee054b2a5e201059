//! Parses the fields of a code object's MessagePack note that a runtime needs.

use serde::Deserialize;

use super::{LoadError, corrupt};

/// One argument of a kernel, as its metadata describes it.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[non_exhaustive]
pub struct ArgumentMetadata {
    /// The offset in the argument segment, in bytes.
    #[serde(rename = ".offset")]
    pub offset: u32,
    /// The size in bytes.
    #[serde(rename = ".size")]
    pub size: u32,
    /// LLVM's `.value_kind`, such as `by_value` or `hidden_block_count_x`.
    #[serde(rename = ".value_kind")]
    pub kind: String,
}

#[derive(Clone, Debug, Deserialize)]
pub(crate) struct KernelMetadata {
    #[serde(rename = ".name")]
    pub name: String,
    #[serde(rename = ".symbol")]
    pub symbol: String,
    /// AMD's generators name a source language, and so does clang if it links ROCm's device libraries.
    #[serde(rename = ".language", default)]
    pub language: Option<String>,
    /// Only a compiler counts its spills.
    #[serde(rename = ".sgpr_spill_count", default)]
    pub spills: Option<u32>,
    #[serde(rename = ".args", default)]
    pub arguments: Vec<ArgumentMetadata>,
    #[serde(rename = ".kernarg_segment_size")]
    pub argument_bytes: u32,
    #[serde(rename = ".group_segment_fixed_size")]
    pub lds_bytes: u32,
    #[serde(rename = ".max_flat_workgroup_size")]
    pub largest_block: u32,
}

#[derive(Deserialize)]
struct Note {
    #[serde(rename = "amdhsa.kernels", default)]
    kernels: Vec<KernelMetadata>,
}

/// Parses the kernels of all notes. Linking several objects leaves one note for each.
pub(super) fn parse(notes: &[Vec<u8>]) -> Result<Vec<KernelMetadata>, LoadError> {
    let mut kernels = Vec::new();
    for note in notes {
        let note: Note = rmp_serde::from_slice(note)
            .map_err(|error| corrupt(format_args!("its metadata cannot be read: {error}")))?;
        kernels.extend(note.kernels);
    }
    Ok(kernels)
}
