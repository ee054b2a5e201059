//! Lists the cases of a test plan in terms of tiles and loop iterations.

use fastrand::Rng;
use tensile_core::index::SizeMapping;

use super::case::ScalarKind;
use super::epilogue_features::EpilogueFeatures;

/// A case in terms of the kernel's tile, before size constraints are applied.
#[derive(Clone, Copy)]
pub(super) struct CaseTemplate {
    pub purpose: &'static str,
    pub tiles: [usize; 2],
    /// How full the last tile along m and n is.
    pub edge: PartialTile,
    pub batch: usize,
    /// The iterations of the K loop in each split.
    pub iterations: usize,
    pub tail: PartialTile,
    pub alpha: ScalarKind,
    pub beta: ScalarKind,
    pub in_place: bool,
    pub features: EpilogueFeatures,
    /// The number of further problems, if the kernel runs grouped GEMMs.
    pub extra_problems: usize,
    pub gated: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum PartialTile {
    None,
    One,
    Random,
    AllButOne,
}

impl PartialTile {
    pub fn of(self, unit: usize, rng: &mut Rng) -> usize {
        match self {
            Self::None => 0,
            Self::One => 1,
            Self::Random => rng.usize(1..unit.max(2)),
            Self::AllButOne => unit - 1,
        }
    }
}

/// Returns the case templates: the quick plan's three first, and one per epilogue form last.
#[rustfmt::skip]
pub(super) fn templates(mapping: &SizeMapping, forms: usize) -> Vec<CaseTemplate> {
    use ScalarKind::{MinusOne, Zero};
    use PartialTile::{AllButOne, One, Random};

    // The runtime enables StaggerU once there are two iterations for each starting point.
    let staggered = match mapping.stagger_u {
        0 | 1 => 3,
        _ => (2 << mapping.stagger_stride_shift.min(8)).max(3),
    };
    // Five tiles end in a partial band, whatever power of two an adaptive kernel is given.
    let band = if mapping.adaptive { 3 } else { mapping.work_group_mapping.unsigned_abs().max(1) as usize };
    let bands = if mapping.work_group_mapping < 0 { [band + 2, 2] } else { [2, band + 2] };
    let ragged = CaseTemplate {
        purpose: "ragged", tiles: [1, 1], edge: Random, batch: 1, iterations: 1, tail: Random,
        alpha: ScalarKind::Random, beta: ScalarKind::Random, in_place: false, features: EpilogueFeatures::Drawn(0.5), extra_problems: 0,
        gated: false,
    };
    let aligned = CaseTemplate { edge: PartialTile::None, tail: PartialTile::None, ..ragged };
    let form = |form| CaseTemplate { purpose: "epilogue", batch: 2, iterations: 0, features: EpilogueFeatures::All(form), ..ragged };
    [
        CaseTemplate { tiles: [2, 2], iterations: staggered, features: EpilogueFeatures::Drawn(1.0), ..ragged },
        CaseTemplate { purpose: "partial band", tiles: bands, iterations: 0, beta: Zero, features: EpilogueFeatures::Least, ..ragged },
        CaseTemplate { purpose: "aligned", batch: 2, iterations: 2, in_place: true, extra_problems: 2, ..aligned },
        CaseTemplate { purpose: "smallest", edge: One, batch: 3, iterations: 0, tail: One, extra_problems: 5, ..ragged },
        CaseTemplate { purpose: "one iteration", alpha: ScalarKind::One, beta: Zero, ..aligned },
        CaseTemplate { purpose: "one iteration and a tail", edge: AllButOne, tail: AllButOne, batch: 2, beta: ScalarKind::One, ..ragged },
        CaseTemplate { purpose: "two iterations and a tail", iterations: 2, tail: One, alpha: MinusOne, in_place: true, ..ragged },
        CaseTemplate { purpose: "odd iterations", tiles: [3, 1], iterations: staggered | 1, tail: PartialTile::None, ..ragged },
        CaseTemplate { purpose: "no summation", iterations: 0, tail: PartialTile::None, alpha: Zero, extra_problems: 1, ..ragged },
        CaseTemplate { purpose: "even iterations", tiles: [1, 2], iterations: 4, alpha: ScalarKind::One, beta: Zero, in_place: true, ..aligned },
    ].into_iter().chain((0..forms).map(form)).collect()
}
