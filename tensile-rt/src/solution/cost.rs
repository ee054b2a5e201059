//! Asks the closed-form cost model about a solution.

use tensile_model::{CardCosts, Estimate, Workload};

use crate::Solution;
use crate::problem::{Query, Role, ScalarCase};

/// A problem on a card, in the cost model's terms.
pub(crate) struct CostQuery {
    pub card: CardCosts,
    pub work: Workload,
}

impl CostQuery {
    pub fn new(Query { hardware, shape }: Query<'_>) -> Self {
        let roles = [Role::FreeA, Role::FreeB, Role::Batch, Role::Sum];
        let mut sizes = roles.map(|role| shape.volume(role).max(1));
        if shape.routed {
            // The routing is not known, so the columns count as spread evenly.
            sizes[2] = sizes[2].min(sizes[1]);
            sizes[1] = sizes[1].div_ceil(sizes[2]);
        }
        CostQuery {
            card: CardCosts::of(hardware.target.processor).with_units(hardware.units() as u32),
            work: Workload {
                reads_c: shape.beta != ScalarCase::Zero,
                splits: shape.splits,
                sparse: shape.sparse_input(),
                ..Workload::new(shape.kind.types, sizes, shape.workspace_limit)
            },
        }
    }

    /// Returns the solution's time if that is less than `limit` seconds.
    pub fn seconds_below(&self, solution: &Solution, limit: f64) -> Option<f64> {
        let record = &solution.0.record;
        let profile = record.profile.as_ref()?;
        if tensile_model::lower_bound(&self.card, &record.size_mapping, profile, &self.work)
            >= limit
        {
            return None;
        }
        Some(self.estimate(solution)?.seconds).filter(|&seconds| seconds < limit)
    }

    /// Returns `None` if the index has no profile of the solution.
    pub fn estimate(&self, solution: &Solution) -> Option<Estimate> {
        let record = &solution.0.record;
        let profile = record.profile.as_ref()?;
        Some(tensile_model::estimate(
            &self.card,
            &record.size_mapping,
            profile,
            &self.work,
        ))
    }
}
