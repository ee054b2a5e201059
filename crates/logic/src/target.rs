//! Detects a file's target from its first lines, so that other cards' logic need not be read.

use tensile_core::Processor;

use crate::notes::TunerNotes;
use crate::yaml::{Document, Node};

/// The target that a logic file is for.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum LogicTarget {
    /// Every target, as fallback logic.
    Fallback,
    /// One processor.
    Processor(Processor),
    /// A GPU that we do not build for, such as gfx1250.
    Unsupported(String),
}

/// Returns the text of a map that was written in quotes, as one of hipBLASLt's files has it.
pub(crate) fn quoted_map<'d>(node: Node<'d>) -> Option<&'d str> {
    node.scalar().filter(|text| text.starts_with('{'))
}

impl LogicTarget {
    pub(super) fn named(name: &str) -> Option<Self> {
        let name = name.to_ascii_lowercase();
        let is_gpu = |digits: &str| digits.len() < 6 && u32::from_str_radix(digits, 16).is_ok();
        match name.parse() {
            Ok(processor) => Some(LogicTarget::Processor(processor)),
            _ if matches!(&*name, "fallback" | "gfx000") => Some(LogicTarget::Fallback),
            _ => is_gpu(name.strip_prefix("gfx")?).then_some(LogicTarget::Unsupported(name)),
        }
    }

    /// Detects the target, and whether the file is a tuning, if its first lines are as usual.
    pub(crate) fn from_start(start: &str) -> Option<(Self, bool)> {
        let mut end = 0;
        let mut items = 0;
        for line in start.split_inclusive('\n') {
            if let Some(name) = line.strip_prefix("ArchitectureName: ") {
                let target = Self::named(name.trim()).filter(|_| line.ends_with('\n'));
                return Some((target?, false));
            }
            items += usize::from(line.starts_with("- "));
            if items == 4 {
                return Self::from_root(Document::parse(&start[..end]).ok()?.root());
            }
            end += line.len();
        }
        None
    }

    fn from_root(root: Node) -> Option<(Self, bool)> {
        let [_, _, architecture] = root.first_items("").ok()?;
        let quoted = quoted_map(architecture)
            .map(Document::parse)
            .transpose()
            .ok()?;
        let architecture = quoted.as_ref().map_or(architecture, Document::root);
        let name = architecture.require("Architecture").unwrap_or(architecture);
        match Self::named(name.scalar()?)? {
            target @ Self::Processor(_) => {
                Some((target, TunerNotes::read(root).ok()?.is_tuning()?))
            }
            target => Some((target, false)),
        }
    }
}
