//! A kernel to build: its name, what it is made from, and the solution that needs it.

use std::fmt::Display;
use std::path::Path;
use std::sync::Arc;

use tensile_codegen::KernelSpec;
use tensile_core::hipblaslt::LtHelper;
use tensile_core::{Helper, KernelParameters, Target};
use tensile_logic::solution_error;

use crate::digest::Digest;
use crate::error::Error;
use crate::{naming, sort};

/// A solution's location in the logic.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct SolutionOrigin {
    pub path: Arc<Path>,
    pub line: u32,
    pub position: usize,
}

impl SolutionOrigin {
    pub fn error(&self, cause: impl Display) -> Error {
        solution_error(&self.path, self.line, self.position, cause).into()
    }
}

#[derive(Clone, Debug)]
pub(crate) struct NamedKernel {
    /// Letters, digits and `_`, none of it text from a file. Equal names mean equal code.
    pub name: String,
    pub spec: KernelSpec,
    /// A digest of `spec`.
    pub digest: Digest,
    /// One solution that needs it.
    pub origin: SolutionOrigin,
}

impl NamedKernel {
    pub fn main(solution: KernelParameters, origin: SolutionOrigin, short_name: bool) -> Self {
        let description = if short_name {
            "K".into()
        } else {
            naming::kernel(&solution)
        };
        let spec = KernelSpec::Gemm(solution);
        let digest = Digest::of(&spec);
        NamedKernel {
            name: format!("{description}_{:016x}", digest.short()),
            spec,
            digest,
            origin,
        }
    }

    pub fn helper(helper: Helper, origin: SolutionOrigin) -> Self {
        Self::new(helper.name(), KernelSpec::Helper(helper), origin)
    }

    pub fn for_hipblaslt(helper: LtHelper, origin: SolutionOrigin) -> Self {
        Self::new(helper.name(), KernelSpec::Hipblaslt(helper), origin)
    }

    fn new(name: String, spec: KernelSpec, origin: SolutionOrigin) -> Self {
        NamedKernel {
            name,
            digest: Digest::of(&spec),
            spec,
            origin,
        }
    }

    pub fn has_tile_of(&self, other: &NamedKernel) -> bool {
        match (&self.spec, &other.spec) {
            (KernelSpec::Gemm(a), KernelSpec::Gemm(b)) => {
                (a.macro_tile, a.depth_u, a.work_group) == (b.macro_tile, b.depth_u, b.work_group)
            }
            _ => false,
        }
    }

    pub fn is_wave64(&self) -> bool {
        matches!(&self.spec, KernelSpec::Gemm(solution) if solution.wave_size == 64)
    }

    pub fn error(&self, target: Target, cause: &tensile_codegen::Error) -> Error {
        self.origin.error(format!(
            "cannot be built for {target}: {cause}; correct the solution, or leave it out with \
             --keep-going or `.keep_going(true)`"
        ))
    }
}

/// Returns the helper kernels that may run before or after a main kernel.
pub fn helpers_of(main: &KernelParameters) -> impl Iterator<Item = Helper> + use<> {
    let (problem, distribution) = (&main.problem, main.distribution);
    let (accumulation, splits) = (distribution.accumulation(), distribution.fixed_splits());
    let before = Helper::before(problem, accumulation, splits);
    let after = Helper::after(problem, accumulation, splits);
    (before.into_iter().chain(after)).chain(Helper::of_epilogue(problem))
}

pub(crate) fn sort_and_merge(kernels: &mut Vec<NamedKernel>) {
    sort::by(kernels, |a, b| {
        (&a.name, &a.origin).cmp(&(&b.name, &b.origin))
    });
    kernels.dedup_by(|a, b| a.name == b.name);
}
