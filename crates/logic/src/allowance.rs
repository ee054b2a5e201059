//! Compares what calls allow with what solutions need.

use tensile_core::index::Predicate;

use crate::LogicSolution;

/// What a call allows its solution, or the least that a solution needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Allowance {
    /// Whether it may add atomically.
    pub atomics: bool,
    /// The bytes of workspace.
    pub workspace: u64,
}

impl Allowance {
    /// The most that a call can allow.
    pub const ALL: Allowance = Allowance {
        atomics: true,
        workspace: u64::MAX,
    };
    /// The least.
    pub const NOTHING: Allowance = Allowance {
        atomics: false,
        workspace: 0,
    };

    /// Whether it allows all that the other does.
    pub fn contains(self, other: Allowance) -> bool {
        self.atomics >= other.atomics && self.workspace >= other.workspace
    }

    /// Returns what both allow.
    pub fn and(self, other: Allowance) -> Allowance {
        Allowance {
            atomics: self.atomics && other.atomics,
            workspace: self.workspace.min(other.workspace),
        }
    }
}

impl LogicSolution {
    /// Returns what a call of this m, n, batch count and k must allow it.
    pub fn needs(&self, [m, n, batch, _]: [u64; 4]) -> Allowance {
        let conditions = self.record.problem_predicate.terms();
        let each = u64::from(self.record.size_mapping.workspace_size_per_elem_c);
        Allowance {
            atomics: conditions.contains(&&Predicate::DeterministicMode { value: false }),
            workspace: [m, n, batch].into_iter().fold(each, u64::saturating_mul),
        }
    }
}
