//! Tells which 8-bit floats TensileLite's type numbers 11 to 14 stand for in a file.
//!
//! Up to ROCm 6.4 they were the card's own. Since gfx950 they are FNUZ, and OCP's have the numbers
//! 15 to 18. Many later files still carry the earlier version, so that alone does not tell.

use tensile_core::{DataType, Family, Processor};

use crate::yaml::Node;

/// The encoding of the 8-bit floats that a file's type numbers and names stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Float8Numbering {
    /// The numbers 11 to 14, and the names without a suffix, are the card's own floats.
    Early,
    /// The numbers 11 to 14 are FNUZ, and the names without a suffix are OCP's floats.
    Current,
    /// The names without a suffix are the card's own floats. The numbers 11 to 14 are ambiguous
    /// unless the card has FNUZ.
    Unstated,
    /// The file is for another processor, so all its 8-bit floats become this card's own.
    Borrowed,
}

/// The first number of OCP's floats, which only the current numbering has.
const FIRST_OCP_NUMBER: u8 = 15;

pub(crate) fn has_ocp_floats(processor: Processor) -> bool {
    processor.float8_types() == Some([DataType::F8Ocp, DataType::Bf8Ocp])
}

impl Float8Numbering {
    /// Detects the numbering of a file from its version, its problem type and its processor.
    pub fn of_file(version: Option<Node>, problem: Node, processor: Option<Processor>) -> Self {
        let major = version.and_then(|x| x.scalar()?.split('.').next()?.parse::<u32>().ok());
        let value = |key| problem.get(key).ok().flatten();
        let is_late =
            |key| value(key).is_some_and(|x| x.integer().is_ok_and(|x: u8| x >= FIRST_OCP_NUMBER));
        if major >= Some(5)
            || value("MacDataTypeA").is_some()
            || ["DataType", "DataTypeA", "DataTypeB", "DestDataType"]
                .into_iter()
                .any(is_late)
        {
            return Self::Current;
        }
        let is_upstreams = value("AssignedDerivedParameters").is_some();
        match processor.map(Processor::family) {
            // Upstream changed the numbers before it had gfx950.
            Some(Family::Cdna4) if is_upstreams => Self::Current,
            // Our tuner's files have the derived indices too, and may have 11 for the card's own.
            _ if is_upstreams || value("TotalIndices").is_some() => Self::Early,
            _ => Self::Unstated,
        }
    }
}
