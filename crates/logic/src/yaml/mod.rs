//! Parses YAML into a tree of [`Node`]s, and writes YAML.
//!
//! Two parsers build the same tree. `fast` accepts only the style in which Tensile writes logic,
//! and is many times faster; everything else goes to `general`. A [`LogicValue`] becomes such a
//! tree directly, so files and values in memory go through the same readers.

mod deserialize;
mod fast;
mod general;
mod node;
mod repeats;
mod slips;
pub mod spelling;
mod tree;
#[cfg(any(test, feature = "write"))]
mod value;
#[cfg(any(test, feature = "write"))]
mod write;

pub use node::{Children, Node};
pub use tree::Document;
#[cfg(any(test, feature = "write"))]
pub use value::{LogicMap, LogicValue};
#[cfg(any(test, feature = "write"))]
pub use write::transcode;

/// What is wrong with a file, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{line}: {message}")]
pub struct YamlError {
    /// The line, counted from 1.
    pub line: u32,
    /// The cause and the remedy.
    pub message: String,
}

/// The result of reading a value.
pub type Result<T> = std::result::Result<T, YamlError>;

impl<'t> Document<'t> {
    /// Parses any YAML.
    pub fn parse(text: &'t str) -> Result<Self> {
        tree::refuse_oversized(text)?;
        fast::parse(text).unwrap_or_else(|| general::parse(text))
    }

    /// Parses only the style in which Tensile writes.
    pub fn parse_fast(text: &'t str) -> Option<Self> {
        fast::parse(text)?.ok()
    }

    /// Parses any YAML, without the fast parser.
    pub fn parse_general(text: &'t str) -> Result<Self> {
        general::parse(text)
    }
}

#[cfg(test)]
mod tests;
