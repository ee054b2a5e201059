//! Checks whether a solution fits a problem, and gives the reason if it does not.

use tensile_core::index::Predicate;
use tensile_core::{Abi, Accumulation};

use crate::problem::{Query, ScalarCase};
use crate::solution::distribution::WorkSplit;
use crate::solution::hipblaslt::{self, LtWork};
use crate::{Operand, Solution};

/// Why a solution does not fit a problem.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// The solution is for other types, other transposes or the other kind of batch.
    #[error("it is for another type of problem")]
    ProblemType,
    /// The solution does not support a part of the problem's epilogue, or grouped GEMM.
    #[error("it was built without {0}")]
    Missing(String),
    /// The solution adds atomically, which the problem does not allow.
    #[error("it adds atomically, which `Problem::atomics` must allow")]
    Atomics,
    /// The solution adds atomically to pairs of 16-bit elements, and D has an unpaired one.
    #[error("it adds atomically to pairs of elements, so it needs m and D's strides to be even")]
    UnpairedOutput,
    /// The solution needs more workspace than the problem allows.
    #[error("it needs {0} bytes of workspace, which `Problem::workspace_limit` must allow")]
    Workspace(u64),
    /// One of its conditions does not hold.
    #[error("it needs {}", in_words(.0))]
    Condition(Predicate),
    /// The columns of an input overlap, which assembly kernels do not expect.
    #[error("it needs the leading dimension of {0:?} to be at least its rows")]
    Overlap(Operand),
    /// The solution is launched in a way that this runtime does not know.
    #[error("it uses {0}, which this runtime cannot launch")]
    Unsupported(&'static str),
}

impl Query<'_> {
    /// Checks the solution's predicates, and also the constraints that its record implies, so that
    /// a missing predicate cannot lead to a wrong result.
    pub(crate) fn refusal(self, solution: &Solution) -> Option<Refusal> {
        let (shape, prepared) = (self.shape, &*solution.0);
        if !prepared.kind.serves(&shape.kind) {
            return Some(Refusal::ProblemType);
        }
        if let Some(feature) = prepared.unsupported {
            return Some(Refusal::Unsupported(feature));
        }
        // A kernel with rocBLAS's ABI has no activation that cannot be turned off.
        if prepared.record.size_mapping.abi() != Abi::Rocblas
            || shape.group_offsets.is_some()
            || shape.routed
            || !shape.epilogue.is_empty()
        {
            let missing = self.missing(solution);
            if !missing.is_empty() {
                return Some(Refusal::Missing(missing.join(" and ")));
            }
        }
        if shape.batch_levels().next().is_some() && !prepared.record.size_mapping.adaptive {
            return Some(Refusal::Missing("several batch dimensions".into()));
        }
        if prepared.record.size_mapping.hipblaslt.is_some()
            && let Some(feature) = hipblaslt::lack(shape, solution)
        {
            return Some(Refusal::Missing(feature.into()));
        }
        if solution.uses_atomics() && !shape.atomics {
            return Some(Refusal::Atomics);
        }
        let mut conditions = prepared.conditions.iter();
        let unmet = conditions.find(|condition| !self.satisfies(condition));
        if let Some(condition) = unmet.cloned().or_else(|| self.unmet_by_type(solution)) {
            return Some(Refusal::Condition(condition));
        }
        if solution.swaps_pairs() && !self.has_paired_output() {
            return Some(Refusal::UnpairedOutput);
        }
        if let Some(operand) = self.overlapping_input(solution) {
            return Some(Refusal::Overlap(operand));
        }
        // The cost model keeps the splits that it chooses within the limit.
        if prepared.record.size_mapping.adaptive && !shape.reduces(Operand::D) {
            return None;
        }
        let workspace = self.workspace_size(solution);
        (workspace > shape.workspace_limit).then_some(Refusal::Workspace(workspace))
    }

    /// Lists the features that the problem needs and the solution was built without, with logic
    /// keys.
    pub(super) fn missing(self, solution: &Solution) -> Vec<String> {
        let kernel = solution.problem_type();
        let parts = self.shape.epilogue.missing_from(&kernel.epilogue);
        let groups = self.shape.group_offsets.is_some() && !kernel.grouped;
        let experts = self.shape.routed && !solution.size_mapping().routes;
        let is_unpaired = !solution.size_mapping().macro_tile[0].is_multiple_of(2);
        let pairs = self.shape.epilogue.gate.is_some() && kernel.epilogue.gate && is_unpaired;
        let described = parts.map(|part| match part.key() {
            Some(key) => format!("{part} (`{key}`)"),
            None => format!("{part}, which only default kernels have, along m"),
        });
        described
            .chain(pairs.then(|| "a gate, since its tile has an odd number of rows".into()))
            .chain(groups.then(|| "groups (`GroupedGemm`)".into()))
            .chain(experts.then(|| "the routing of experts".into()))
            .collect()
    }

    /// Returns the workspace bytes: never less than the kernels touch, whatever the index claims.
    pub(crate) fn workspace_size(self, solution: &Solution) -> u64 {
        let mapping = solution.size_mapping();
        if let Some(work) = LtWork::new(self, solution) {
            return work.workspace_size();
        }
        let splits = match solution.accumulation() {
            Accumulation::Direct => {
                return WorkSplit::new(self, solution).map_or(0, |x| x.workspace_size());
            }
            Accumulation::SingleBuffer => 1,
            Accumulation::MultipleBuffer => u64::from(mapping.global_split_u),
        };
        let touched = splits * u64::from(solution.problem_type().accumulator().size());
        let each = touched.max(mapping.workspace_size_per_elem_c.into());
        self.shape.elements(Operand::D).saturating_mul(each)
    }

    /// Whether a D that starts on a 32-bit word consists of whole words.
    fn has_paired_output(self) -> bool {
        let mut dimensions = self.shape.strided_dimensions(Operand::D);
        let rows = dimensions.next();
        rows.is_some_and(|rows| rows.size.is_multiple_of(2))
            && dimensions.all(|x| x.size <= 1 || x.stride.is_multiple_of(2))
    }

    fn overlapping_input(self, solution: &Solution) -> Option<Operand> {
        let overlaps = |&operand: &Operand| {
            let mut dimensions = self.shape.strided_dimensions(operand);
            let pair = dimensions.next().zip(dimensions.next());
            // A default kernel that accepts a single row loads it by elements.
            let least = 1 + u64::from(solution.size_mapping().adaptive);
            pair.is_some_and(|(rows, columns)| {
                columns.size > 1
                    && columns.stride < self.shape.stored_length(operand, rows.index, rows.size)
                    && rows.size >= least
            })
        };
        let takes_any =
            solution.size_mapping().source_kernel || solution.problem_type().initial_strides_ab;
        let operand = [Operand::A, Operand::B].into_iter().find(overlaps)?;
        (!takes_any && self.shape.uses(operand)).then_some(operand)
    }

    fn unmet_by_type(self, solution: &Solution) -> Option<Predicate> {
        let problem = solution.problem_type();
        if !problem.use_beta && self.shape.beta != ScalarCase::Zero {
            return Some(Predicate::BetaZero);
        }
        // Helper kernels do not take initial strides.
        let has_helpers = solution.size_mapping().global_split_u > 1;
        let assumes_one = |operand: &Operand| match operand {
            Operand::A | Operand::B => !problem.initial_strides_ab,
            Operand::C | Operand::D => !problem.initial_strides_cd || has_helpers,
        };
        let mut operands = Operand::ALL.into_iter().filter(assumes_one);
        let (index, value) = (0, 1);
        let strided = operands.find(|&x| self.shape.strides[x as usize][0] != 1)?;
        Some(match strided {
            Operand::A => Predicate::StrideAEqual { index, value },
            Operand::B => Predicate::StrideBEqual { index, value },
            Operand::C => Predicate::StrideCEqual { index, value },
            Operand::D => Predicate::StrideDEqual { index, value },
        })
    }
}

/// Describes a common condition in words, and any other by its name in the index.
fn in_words(condition: &Predicate) -> String {
    use Predicate::*;
    match condition {
        Free0SizeMultiple { index: 0, value } => format!("m to be a multiple of {value}"),
        Free1SizeMultiple { index: 0, value } => format!("n to be a multiple of {value}"),
        BoundSizeMultiple { index: -1, value } => format!("k to be a multiple of {value}"),
        LeadingFree0SizesGreaterOrEqual { value } => format!("m to be at least {value}"),
        LeadingFree1SizesGreaterOrEqual { value } => format!("n to be at least {value}"),
        GlobalSplitUCheckMinK { value } => format!("k to be at least {value}"),
        SizeEqual { index, value } => format!("size {index} to be {value}"),
        SizeGreaterThan { index, value } => format!("size {index} to be above {value}"),
        SizeLessThan { index, value } => format!("size {index} to be below {value}"),
        SizeMultiple { index, value } => format!("size {index} to be a multiple of {value}"),
        BufferLoadOffsetLimitCheck { .. } => "smaller leading dimensions of A and B".into(),
        BufferStoreOffsetLimitCheck { .. } => "smaller leading dimensions of C, D and E".into(),
        Uses {
            feature,
            value: true,
        } => format!("the call to use {feature:?}"),
        CEqualsD => "C to be D".into(),
        other => format!("{other:?}"),
    }
}
