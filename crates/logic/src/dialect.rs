//! Distinguishes Tensile's logic from that of TensileLite, the fork in hipBLASLt.

use std::collections::HashSet;
use std::sync::LazyLock;

use tensile_core::{Abi, Processor};

use super::keys::{KeySet, ProblemKey, SolutionKey};
use crate::numbering::Float8Numbering;
use crate::yaml::Node;

/// The set of keys, defaults and type numbers that a file uses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Dialect {
    /// Tensile. Its kernels have rocBLAS's ABI.
    #[default]
    Tensile,
    /// TensileLite. Its kernels have the native ABI.
    Lite,
}

/// What decides the meaning of a map, besides its own keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ReadContext {
    /// The file's dialect.
    pub dialect: Dialect,
    /// The processor that the map is read for; `None` for all.
    pub processor: Option<Processor>,
    pub(crate) numbering: Float8Numbering,
}

impl ReadContext {
    /// Returns the context of a map that belongs to no logic file, such as one of a config.
    pub fn new(dialect: Dialect, processor: Option<Processor>) -> Self {
        ReadContext {
            dialect,
            processor,
            numbering: Float8Numbering::Unstated,
        }
    }

    /// Whether the map is in a file of TensileLite's from after ROCm 6.4.
    pub(crate) fn is_current(self) -> bool {
        self.dialect == Dialect::Lite && self.numbering == Float8Numbering::Current
    }
}

/// Tensile writes this key into every solution, and TensileLite into none.
const TENSILE_ONLY_KEY: &str = "GlobalLoadVectorWidthA";

static LITE_ONLY_KEYS: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    let keys = |dialect| ProblemKey::all(dialect).chain(SolutionKey::all(dialect));
    let [shared, lite] = [Dialect::Tensile, Dialect::Lite]
        .map(|dialect| keys(dialect).map(|(key, _)| key).collect::<HashSet<_>>());
    &lite - &shared
});

impl From<Abi> for Dialect {
    fn from(abi: Abi) -> Self {
        match abi {
            Abi::Rocblas => Dialect::Tensile,
            Abi::Native | Abi::Hipblaslt => Dialect::Lite,
        }
    }
}

impl Dialect {
    /// Returns the ABI of the kernels that are built from this dialect.
    pub fn abi(self) -> Abi {
        match self {
            Dialect::Tensile => Abi::Rocblas,
            Dialect::Lite => Abi::Native,
        }
    }

    /// Whether only TensileLite has this key. `StreamK` counts if it is on: it needs the native
    /// ABI.
    pub fn implies_lite(key: &str, is_on: bool) -> bool {
        LITE_ONLY_KEYS.contains(key) || key == "StreamK" && is_on
    }

    /// Detects the dialect from the first of these maps that has a dialect-specific key.
    pub(super) fn detect<'d>(maps: impl IntoIterator<Item = Node<'d>>) -> Option<Self> {
        maps.into_iter().find_map(|map| {
            let mut dialect = None;
            let mut look = |key, _, value: Node| {
                if key == TENSILE_ONLY_KEY {
                    dialect = Some(Dialect::Tensile);
                } else if dialect.is_none() && Dialect::implies_lite(key, !value.is_off()) {
                    dialect = Some(Dialect::Lite);
                }
                Ok(())
            };
            // The map's reader reports its errors later.
            map.each_entry(&mut look).ok().and(dialect)
        })
    }
}
