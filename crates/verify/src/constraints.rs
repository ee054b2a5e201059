//! Turns a solution's predicates into constraints from which valid cases can be generated.
//!
//! The runtime still evaluates the predicates itself. One that is missed here therefore causes a
//! refused call, and never a launch that the kernel does not support.

use fastrand::Rng;
use tensile_core::ProblemType;
use tensile_core::index::{CallFeature, Predicate, ScalarClass};

use super::case::ScalarKind;

/// The sizes allowed along one index.
#[derive(Clone, Copy, Debug)]
pub(super) struct AllowedSizes {
    min: usize,
    max: usize,
    multiple: usize,
}

impl AllowedSizes {
    const ANY: AllowedSizes = AllowedSizes {
        min: 0,
        max: u32::MAX as usize,
        multiple: 1,
    };

    fn times(self, factor: usize) -> AllowedSizes {
        let [min, max, multiple] = [self.min, self.max, self.multiple]
            .map(|x| x.saturating_mul(factor).min(u32::MAX as usize));
        AllowedSizes { min, max, multiple }
    }

    fn at_least(&mut self, min: u64) {
        self.min = self.min.max(min.min(u32::MAX.into()) as usize);
    }

    fn below(&mut self, limit: u64) {
        self.max = self.max.min(limit.saturating_sub(1) as usize);
    }

    fn exactly(&mut self, size: u64) {
        self.at_least(size);
        self.below(size.saturating_add(1));
    }

    fn multiple_of(&mut self, factor: u64) {
        let factor = factor.clamp(1, u32::MAX.into()) as usize;
        if factor.is_multiple_of(self.multiple) {
            self.multiple = factor;
        } else if !self.multiple.is_multiple_of(factor) {
            self.multiple = self.multiple.saturating_mul(factor).min(u32::MAX as usize);
        }
    }

    /// Returns an allowed size near `wanted`, if possible with the same remainder modulo `unit`.
    pub fn fit(&self, wanted: usize, unit: usize) -> Option<usize> {
        let lifted = match wanted < self.min {
            true => (self.min / unit * unit + wanted).max(self.min),
            false => wanted,
        };
        // Rounding down keeps a partial tile partial.
        let down = lifted.min(self.max) / self.multiple * self.multiple;
        let size = down.max(self.min.max(wanted.min(1)).next_multiple_of(self.multiple));
        (size <= self.max).then_some(size)
    }
}

#[derive(Clone, Debug)]
pub(super) struct CaseConstraints {
    /// The allowed sizes of each index.
    sizes: Vec<AllowedSizes>,
    /// The indices of the tile's two axes, the batch indices and the summation indices.
    groups: [Vec<u8>; 4],
    /// The least product of the sizes of all summation indices.
    min_k: u64,
    /// The strides of A, B, C and D that are fixed.
    pub strides: [[Option<usize>; ProblemType::MAX_RANK]; 4],
    pub alpha: Option<ScalarKind>,
    pub beta: Option<ScalarKind>,
    pub in_place: bool,
    pub same_output_strides: bool,
    /// The features that a call cannot leave out, as in hipBLASLt's libraries.
    pub features: Vec<CallFeature>,
}

/// A contraction seen as a GEMM: one index of each group is open, and the others have fixed sizes.
pub(super) struct GemmDimensions {
    pub constraints: [AllowedSizes; 4],
    sizes: Vec<usize>,
    /// Each group's open index, and the product of the sizes of its other indices.
    open: [Option<(usize, usize)>; 4],
}

impl GemmDimensions {
    /// Returns the size of each index, given m, n, the batch count and k.
    pub fn sizes(mut self, volumes: [usize; 4]) -> Vec<usize> {
        for (open, volume) in self.open.into_iter().zip(volumes) {
            if let Some((index, others)) = open {
                self.sizes[index] = volume / others;
            }
        }
        self.sizes
    }
}

impl CaseConstraints {
    pub fn of(conditions: &[Predicate], problem: &ProblemType) -> Self {
        let mut groups = problem.index_groups();
        if groups[1].contains(&0) {
            groups.swap(0, 1);
        }
        let mut constraints = CaseConstraints {
            sizes: vec![AllowedSizes::ANY; problem.index_count().into()],
            groups,
            min_k: 0,
            strides: Default::default(),
            alpha: None,
            beta: None,
            in_place: false,
            same_output_strides: false,
            features: Vec::new(),
        };
        for term in conditions {
            constraints.restrict_sizes(term);
            constraints.restrict_rest(term);
        }
        constraints
    }

    /// Leaves one index of each group open, and makes the others small: multiples of 4 if `aligned`.
    pub fn as_gemm(&self, aligned: bool, rng: &mut Rng) -> Option<GemmDimensions> {
        let mut gemm = GemmDimensions {
            constraints: [AllowedSizes::ANY; 4],
            sizes: vec![1; self.sizes.len()],
            open: [None; 4],
        };
        for (nth, group) in self.groups.iter().enumerate() {
            let mut indices = Vec::from_iter(group.iter().map(|&index| usize::from(index)));
            rng.shuffle(&mut indices);
            indices.sort_by_key(|&index| self.sizes[index].max);
            let Some(open) = indices.pop() else {
                gemm.constraints[nth].exactly(1);
                continue;
            };
            let (mut others, is_wide) = (1usize, aligned && nth != BATCH && !indices.is_empty());
            for index in indices {
                let wanted = if is_wide { 4 } else { rng.usize(2..=3) };
                gemm.sizes[index] = self.sizes[index].fit(wanted, 1).filter(|&size| size > 0)?;
                others = others.checked_mul(gemm.sizes[index])?;
            }
            let mut own = self.sizes[open];
            if is_wide && own.max == AllowedSizes::ANY.max {
                own.multiple_of(4);
            }
            gemm.constraints[nth] = own.times(others);
            gemm.open[nth] = Some((open, others));
        }
        gemm.constraints[K].at_least(self.min_k);
        Some(gemm)
    }

    /// Ignores a predicate on an index that the problem does not have; the runtime refuses that.
    fn restrict_sizes(&mut self, term: &Predicate) -> Option<()> {
        use Predicate::*;
        let nth = |group: usize, nth: usize| Some(usize::from(*self.groups[group].get(nth)?));
        let summation = |index: i8| {
            let from_last = || self.groups[K].len().checked_add_signed(index.into());
            nth(K, usize::try_from(index).ok().or_else(from_last)?)
        };
        let sizes = &mut self.sizes;
        match *term {
            Free0SizeMultiple { index, value } => sizes[nth(0, index.into())?].multiple_of(value),
            Free1SizeMultiple { index, value } => sizes[nth(1, index.into())?].multiple_of(value),
            BatchSizeMultiple { index, value } => {
                sizes[nth(BATCH, index.into())?].multiple_of(value)
            }
            BoundSizeMultiple { index, value } => sizes[summation(index)?].multiple_of(value),
            BatchSizeEqual { index, value } => sizes[nth(BATCH, index.into())?].exactly(value),
            LeadingFree0SizesGreaterOrEqual { value } => sizes[nth(0, 0)?].at_least(value),
            LeadingFree1SizesGreaterOrEqual { value } => sizes[nth(1, 0)?].at_least(value),
            GlobalSplitUCheckMinK { value } => self.min_k = self.min_k.max(value),
            MaxProblemSizeGreaterThan { value } => {
                sizes[nth(K, 0)?].at_least(value.saturating_add(1))
            }
            SizeEqual { index, value } => sizes.get_mut(usize::from(index))?.exactly(value),
            SizeGreaterThan { index, value } => sizes
                .get_mut(usize::from(index))?
                .at_least(value.saturating_add(1)),
            SizeLessThan { index, value } => sizes.get_mut(usize::from(index))?.below(value),
            SizeMultiple { index, value } => sizes.get_mut(usize::from(index))?.multiple_of(value),
            SizeInRange { index, value } => {
                let own = sizes.get_mut(usize::from(index))?;
                own.at_least(value.min);
                own.below(value.max);
            }
            _ => {}
        }
        Some(())
    }

    fn restrict_rest(&mut self, term: &Predicate) {
        use Predicate::*;
        let mut fix = |tensor: usize, index: u8, value: u64| {
            if let Some(stride) = self.strides[tensor].get_mut(usize::from(index)) {
                *stride = Some(value as usize);
            }
        };
        let factor = |class| match class {
            ScalarClass::Any => None,
            ScalarClass::One => Some(ScalarKind::One),
            ScalarClass::MinusOne => Some(ScalarKind::MinusOne),
        };
        match *term {
            StrideAEqual { index, value } => fix(0, index, value),
            StrideBEqual { index, value } => fix(1, index, value),
            StrideCEqual { index, value } => fix(2, index, value),
            StrideDEqual { index, value } => fix(3, index, value),
            LdcEqualsLdd | CdStridesEqual => self.same_output_strides = true,
            Uses {
                feature,
                value: true,
            } => self.features.push(feature),
            CEqualsD => self.in_place = true,
            AlphaValue { value } => self.alpha = factor(value),
            BetaValue { value } => self.beta = factor(value),
            BetaZero => self.beta = Some(ScalarKind::Zero),
            BetaOne => self.beta = Some(ScalarKind::One),
            _ => {}
        }
    }
}

const BATCH: usize = 2;
const K: usize = 3;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_size_keeps_its_remainder_where_the_predicates_allow() {
        let types = tensile_core::ElementTypes::uniform(tensile_core::DataType::F32);
        let constraints = CaseConstraints::of(
            &[
                Predicate::Free0SizeMultiple { index: 0, value: 8 },
                Predicate::SizeLessThan {
                    index: 1,
                    value: 17,
                },
                Predicate::SizeGreaterThan {
                    index: 2,
                    value: 100,
                },
            ],
            &ProblemType::contraction(types, vec![0, 2], vec![2, 1], 2),
        );
        let [m, n, batch, k] = constraints
            .as_gemm(false, &mut Rng::with_seed(1))
            .unwrap()
            .constraints;
        assert_eq!([3, 64, 127].map(|x| m.fit(x, 64)), [8, 64, 120].map(Some));
        assert_eq!((n.fit(70, 64), batch.fit(2, 1)), (Some(16), Some(1)));
        assert_eq!(
            [0, 19, 200].map(|x| k.fit(x, 16)),
            [101, 115, 200].map(Some)
        );
    }
}
