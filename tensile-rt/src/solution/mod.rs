//! Validates a solution's index record, and prepares it for selection and launch.

pub(crate) mod cost;
pub(crate) mod distribution;
pub(crate) mod hipblaslt;
mod kernels;
pub(crate) mod tiles;

use std::fmt;
use std::sync::{Arc, OnceLock};

use tensile_core::hipblaslt::LtLaunch;
use tensile_core::index::{self, Predicate, SizeMapping};
use tensile_core::{Abi, Accumulation};

use kernels::SolutionKernels;
pub(crate) use kernels::{KernelRef, late};

use crate::problem::{ProblemKind, Role};
use crate::store::names::{self, IndexLocation};
use crate::{InputRounding, ProblemType};

/// The most threads that a work-group can have.
const MAX_THREADS: u128 = 1024;

/// A kernel of a library, with the problems that it can solve. Clones are cheap and compare equal.
#[derive(Clone)]
pub struct Solution(pub(crate) Arc<SolutionData>);

pub(crate) struct SolutionData {
    pub kind: ProblemKind,
    /// The record's predicates, without those that `kind` already implies.
    pub conditions: Vec<Predicate>,
    /// A feature of the solution that this runtime cannot launch, if any.
    pub unsupported: Option<&'static str>,
    pub record: index::SolutionRecord,
    pub problem_type: ProblemType,
    pub location: Arc<IndexLocation>,
    kernels: OnceLock<Box<SolutionKernels>>,
}

impl Solution {
    /// `rounding` is the input rounding that the tree's rows imply. An error describes a
    /// corruption.
    pub(crate) fn new(
        record: index::SolutionRecord,
        rounding: InputRounding,
        location: Arc<IndexLocation>,
    ) -> Result<Self, String> {
        let index = record.index;
        let malformed = || format!("solution {index} has a malformed problem type");
        let mut problem_type = record
            .problem_type
            .to_problem_type()
            .ok_or_else(malformed)?;
        if problem_type.input_rounding == InputRounding::Exact {
            // Some files have such solutions without a row for them, so check the predicate too.
            let terms = record.problem_predicate.terms();
            let asks_for = |term| rounding == InputRounding::Exact && terms.contains(&&term);
            problem_type.input_rounding = if asks_for(Predicate::Fp16AltImplRound) {
                InputRounding::Bf16Rounded
            } else if asks_for(Predicate::Fp16AltImpl) {
                InputRounding::Bf16Truncated
            } else {
                rounding
            };
        }
        let kind = ProblemKind::of(&problem_type).ok_or_else(malformed)?;
        if !is_launchable(&record.size_mapping, &problem_type) {
            return Err(format!("solution {index} has an impossible sizeMapping"));
        }
        let predicates = [
            &record.problem_predicate,
            &record.hardware_predicate,
            &record.task_predicate,
        ];
        let terms = predicates.into_iter().flat_map(Predicate::terms);
        Ok(Solution(Arc::new(SolutionData {
            kind,
            conditions: terms
                .filter(|term| !is_implied(term, &problem_type))
                .cloned()
                .collect(),
            unsupported: unsupported(&record, &kind),
            record,
            problem_type,
            location,
            kernels: OnceLock::new(),
        })))
    }

    /// Returns the symbol of its main kernel.
    pub fn name(&self) -> &str {
        &self.0.record.name
    }

    /// Returns its index in the library.
    pub fn index(&self) -> u32 {
        self.0.record.index
    }

    /// Returns the type of problem that it solves.
    pub fn problem_type(&self) -> &ProblemType {
        &self.0.problem_type
    }

    /// Returns its `SolutionIndex` in the logic file, if the library records it.
    #[doc(hidden)]
    pub fn logic_index(&self) -> Option<i32> {
        let index = self.0.record.library_logic_index;
        index.filter(|&index| index >= 0)
    }

    /// Returns its conditions on sizes, strides, scalars and the device. All must hold.
    #[doc(hidden)]
    pub fn conditions(&self) -> &[Predicate] {
        &self.0.conditions
    }

    /// Returns the name of the index file that lists it.
    #[doc(hidden)]
    pub fn file(&self) -> &str {
        let file = &self.0.location.file;
        &file[names::split(file).0.len()..]
    }

    /// Returns its macro tile, `depth_u`, split-K and other launch parameters.
    #[doc(hidden)]
    #[inline]
    pub fn size_mapping(&self) -> &SizeMapping {
        &self.0.record.size_mapping
    }

    /// Whether it adds atomically, which `Problem::atomics` must allow.
    #[doc(hidden)]
    pub fn uses_atomics(&self) -> bool {
        let mapping = self.size_mapping();
        !mapping.native_abi
            && mapping.global_split_u > 1
            && mapping.global_accumulation != Accumulation::MultipleBuffer
    }

    /// Whether it adds to D in aligned pairs of 16-bit elements.
    #[inline]
    pub(crate) fn swaps_pairs(&self) -> bool {
        self.size_mapping().swaps_pairs(self.problem_type())
    }

    #[inline]
    pub(crate) fn accumulation(&self) -> Accumulation {
        kernels::accumulation(self.size_mapping())
    }

    pub(crate) fn kernels(&self) -> &SolutionKernels {
        let new = || SolutionKernels::new(self.name(), self.problem_type(), self.size_mapping());
        self.0.kernels.get_or_init(|| Box::new(new()))
    }
}

/// Whether a condition only repeats the solution's type, or always holds in this runtime.
fn is_implied(term: &Predicate, problem: &ProblemType) -> bool {
    use Predicate::*;
    match term {
        StrideAEqual { index: 0, value: 1 } | StrideBEqual { index: 0, value: 1 } => {
            !problem.initial_strides_ab
        }
        StrideCEqual { index: 0, value: 1 } | StrideDEqual { index: 0, value: 1 } => {
            !problem.initial_strides_cd
        }
        _ => matches!(
            term,
            OperationIdentifierEqual { .. }
                | TypesEqual { .. }
                | HighPrecisionAccumulate { .. }
                | F32XdlMathOp { .. }
                | StochasticRounding { .. }
                | StridedBatched { .. }
                | ComputeType { .. }
                | InputsRoundedTo { .. }
                | InputStorage { .. }
                | Epilogue { .. }
                | GroupedGemm { .. }
                | KernelLanguageCompatible { .. }
                | ArithmeticUnitCompatible { .. }
                | PersistentKernelCheck
                | WorkspaceCheck
        ),
    }
}

/// Rejects corrupt values that would cause a division by zero or an overflow.
fn is_launchable(mapping: &SizeMapping, problem: &ProblemType) -> bool {
    let threads: u128 = mapping.work_group.map(u128::from).iter().product();
    let [tile_m, tile_n, _] = mapping.macro_tile;
    let counts = [tile_m, tile_n, mapping.depth_u, mapping.global_split_u];
    (1..=MAX_THREADS).contains(&threads)
        && counts.iter().all(|count| (1..1 << 16).contains(count))
        && mapping.stagger_stride_shift < 32
        && mapping.work_group_mapping.unsigned_abs() < 1 << 15
        && mapping.persistent_kernel >= -1
        && mapping.pack_batch_dims <= 2
        && (mapping.adaptive || !mapping.routes)
        && match mapping.abi() {
            Abi::Hipblaslt => {
                problem.as_gemm().is_some_and(|gemm| gemm.batched)
                    && mapping.global_split_u <= LtLaunch::SPLITS_MASK
                    && mapping.pack_batch_dims == 0
            }
            Abi::Native => {
                problem.as_gemm().is_some()
                    && mapping.persistent_kernel == 0
                    && mapping.pack_batch_dims == 0
            }
            Abi::Rocblas => problem.epilogue.is_empty() && !problem.grouped && !mapping.adaptive,
        }
}

fn unsupported(record: &index::SolutionRecord, kind: &ProblemKind) -> Option<&'static str> {
    let mapping = &record.size_mapping;
    let count = |role| kind.operation.with(role).count();
    let packs = mapping.pack_batch_dims != 0
        || mapping.pack_summation_dims != 0 && count(Role::Sum) > 1
        || (count(Role::FreeA), count(Role::FreeB)) != (1, 1)
        || !(0..kind.operation.index_count()).all(|index| kind.operation.is_plain(index));
    if let Some(launch) = mapping.hipblaslt {
        launch.unsupported
    } else if mapping.stream_k != 0 && !mapping.native_abi {
        Some("upstream's arguments for Stream-K")
    } else if record.debug_kernel {
        Some("a debugging buffer")
    } else if mapping.persistent_kernel_along_batch {
        Some("persistence along the batch")
    } else {
        (packs && !mapping.signature().packed).then_some("upstream's arguments for packed indices")
    }
}

impl PartialEq for Solution {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Solution {}

impl fmt::Debug for Solution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "solution {} of {}", self.index(), self.file())
    }
}
