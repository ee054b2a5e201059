//! Lists a solution's main and helper kernels, with their names and argument layouts.

use std::sync::atomic::{AtomicU64, Ordering};

use tensile_core::arguments::{Argument, Layout, Slot};
use tensile_core::hipblaslt::LtHelper;
use tensile_core::index::SizeMapping;
use tensile_core::{Abi, Accumulation, Helper};

use crate::ProblemType;
use crate::store::names::KernelOrigin;

/// A pattern for the late arguments, which are only known at launch: pointers and scalars.
#[rustfmt::skip]
macro_rules! late {
    () => {
        Pointer(_) | Offset(_) | Workspace | BiasGradientInput | Alpha | Beta | Seed
            | BlockScales(_) | Scale(_) | AlphaVector | Bias | Auxiliary | Amax | ExpertEnds
            | Metadata | StreamKFlags | BiasGradient | AmaxWorkspace | Synchronizer | FinalOutput
    };
}
pub(crate) use late;

fn is_late(argument: Argument) -> bool {
    use Argument::*;
    matches!(argument, late!())
}

/// The kernels that a solution may launch.
pub(crate) struct SolutionKernels {
    pub main: KernelRef,
    pub before: Option<KernelRef>,
    pub after: Vec<(Helper, KernelRef)>,
    /// The helpers that clear amax and that sum the bias gradient.
    pub reductions: Vec<(Helper, KernelRef)>,
    /// The helpers of a solution with hipBLASLt's ABI, in order. It has none of the others.
    pub hipblaslt: Vec<(LtHelper, KernelRef)>,
}

/// A kernel's name, origin and argument layout.
pub(crate) struct KernelRef {
    /// An ID that is unique in the process.
    pub id: u64,
    pub name: String,
    pub origin: KernelOrigin,
    pub layout: Layout,
    /// The slots whose values are not known when a problem is planned.
    pub late_slots: Vec<Slot>,
}

/// Returns where partial sums go, as far as rocBLAS's helper kernels are concerned.
#[inline]
pub fn accumulation(mapping: &SizeMapping) -> Accumulation {
    match mapping.abi() {
        Abi::Rocblas => mapping.global_accumulation,
        Abi::Native | Abi::Hipblaslt => Accumulation::Direct,
    }
}

impl SolutionKernels {
    pub fn new(name: &str, problem: &ProblemType, mapping: &SizeMapping) -> Self {
        let accumulation = accumulation(mapping);
        let splits = match mapping.abi() {
            Abi::Rocblas => mapping.global_split_u,
            Abi::Native | Abi::Hipblaslt => 1,
        };
        let may_split = mapping.global_split_u > 1 || mapping.automatic_splits;
        let of_hipblaslt = (mapping.hipblaslt).map(|x| LtHelper::after(problem, &x, may_split));
        let with_kernel = |helper: LtHelper| {
            let kernel = KernelRef::new(helper.name(), KernelOrigin::Helper, helper.arguments());
            (helper, kernel)
        };
        let origin = match mapping.source_kernel {
            true => KernelOrigin::Source,
            false => KernelOrigin::Assembly,
        };
        let layout = Layout::main(problem, mapping.signature());
        let before = Helper::before(problem, accumulation, splits);
        let named = |x: Vec<_>| Vec::from_iter(x.iter().map(|x| (*x, KernelRef::helper(x))));
        SolutionKernels {
            main: KernelRef::new(name.to_owned(), origin, layout),
            before: before.as_ref().map(KernelRef::helper),
            after: named(Helper::after(problem, accumulation, splits)),
            reductions: match of_hipblaslt {
                Some(_) => Vec::new(),
                None => named(Helper::of_epilogue(problem)),
            },
            hipblaslt: of_hipblaslt
                .into_iter()
                .flatten()
                .map(with_kernel)
                .collect(),
        }
    }
}

impl KernelRef {
    fn new(name: String, origin: KernelOrigin, layout: Layout) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let late = layout.slots().iter().filter(|x| is_late(x.argument));
        KernelRef {
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            name,
            origin,
            late_slots: late.copied().collect(),
            layout,
        }
    }

    fn helper(helper: &Helper) -> Self {
        Self::new(helper.name(), KernelOrigin::Helper, Layout::helper(helper))
    }
}
