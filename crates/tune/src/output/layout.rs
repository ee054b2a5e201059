//! Names the files of a run, from its output folder.

use tensile_core::Processor;

use super::logic;
use crate::config::{Config, ConfigGroup};

pub(super) const BUILD: &str = "0_Build";
pub(crate) const PROBLEMS: &str = "1_BenchmarkProblems";
pub(crate) const DATA: &str = "2_BenchmarkData";
pub(crate) const LOGIC: &str = tensile_logic::WINNERS_FOLDER;
pub(super) const CLIENT: &str = "4_LibraryClient";
/// The kernels' listings, beside each library.
pub(super) const ASSEMBLY: &str = "assembly";
/// The copy of the config. The script names it, and holds none of its text.
pub(super) const CONFIG: &str = "1_BenchmarkProblems/config.yaml";
pub(super) const SCRIPT: &str = "1_BenchmarkProblems/run.sh";
pub(super) const REPORT: &str = "report.html";

pub(super) fn group_folder(group: &ConfigGroup) -> String {
    format!("{PROBLEMS}/{}", group.name)
}

pub(crate) fn candidates(group: &ConfigGroup) -> String {
    group_folder(group) + "/candidates.yaml"
}

pub(super) fn rejected(group: &ConfigGroup) -> String {
    group_folder(group) + "/rejected.txt"
}

/// Returns the names of a group's CSV and YAML.
pub(super) fn data(group: &ConfigGroup) -> [String; 2] {
    ["csv", "yaml"].map(|ending| format!("{DATA}/{}.{ending}", group.name))
}

/// Returns every name that the winners' logic of a run may have.
pub(crate) fn winners(config: &Config, processor: Processor) -> Vec<String> {
    let names = (config.groups.iter()).flat_map(|group| logic::names(config, processor, group));
    let mut names = Vec::from_iter(names.map(|name| format!("{LOGIC}/{name}")));
    names.sort();
    names.dedup();
    names
}
