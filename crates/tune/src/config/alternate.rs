//! Converts upstream's alternate format: one problem type with its parameters, and a list of sizes.

use std::path::Path;

use anyhow::{Result, anyhow};
use tensile_logic::yaml::{self, Document, Node};
use tensile_logic::{LogicMap, LogicValue, logic_map, read_text};

use super::SECTIONS;

/// Returns the text of the usual config that says the same.
pub(crate) fn convert(config: &Path, sizes: Option<&Path>) -> Result<String> {
    let whole = read(config, |root| {
        root.require("ProblemType").and(LogicMap::read(root))
    })?;
    let (mut sections, mut group) = (whole.clone(), whole.clone());
    sections.retain(|key| SECTIONS.contains(&key));
    group.retain(|key| !SECTIONS.contains(&key) && key != "ProblemType");
    if let Some(sizes) = sizes {
        let step = logic_map! {"ProblemSizes": read(sizes, LogicValue::read)?};
        group.set("BenchmarkFinalParameters", [step]);
    }
    let problem = whole
        .get("ProblemType")
        .cloned()
        .into_iter()
        .chain([group.into()]);
    sections.set("BenchmarkProblems", [LogicValue::list(problem)]);
    Ok(format!("{sections}\n"))
}

fn read<T>(path: &Path, convert: impl Fn(Node) -> yaml::Result<T>) -> Result<T> {
    let text = read_text(path)?;
    let converted = Document::parse(&text).and_then(|document| {
        super::limits::check("the config", document.root(), super::limits::CONFIG)?;
        convert(document.root())
    });
    converted.map_err(|error| anyhow!("{}:{error}", path.display()))
}
