//! Chooses the compiler for each processor, if it needs one.

use std::cell::LazyCell;
use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use tensile_codegen::{CodeObjectVersion, Kernel, KernelSpec, SOURCE_DIGEST, assembly, generate};
use tensile_core::{Abi, DataType, ElementTypes, Language, ProblemType, Processor, Target};

use super::compiler::{Compiler, REMEDY};
use super::search;
use super::session::CompilerSession;
use crate::cache::BuildCache;
use crate::digest::Digest;
use crate::environment;
use crate::error::{Error, ErrorKind, Result};
use crate::report::BuildReporter;
use crate::settings::{Backend, BuildSettings};
use crate::targets::Targets;

/// The compilers of a build. A processor without one uses the builtin backend.
pub(crate) struct Compilers {
    /// The compilers that build all of a processor's kernels.
    pub chosen: Vec<(Processor, Arc<Compiler>)>,
    /// Unless a backend was named, the compilers for the kernels that only a compiler can build.
    /// Each is looked for when it is first needed.
    on_demand: HashMap<Processor, OnceLock<Option<Arc<Compiler>>>>,
}

impl Compilers {
    pub fn get(&self, target: Target) -> Option<&Compiler> {
        let (_, compiler) = self.chosen.iter().find(|x| x.0 == target.processor)?;
        Some(compiler)
    }

    /// Whether a compiler may step in for the builtin backend.
    pub fn allows_on_demand(&self, target: Target) -> bool {
        self.on_demand.contains_key(&target.processor)
    }

    /// Returns the installed compiler that steps in for the builtin backend, if there is one.
    pub fn on_demand(
        &self,
        target: Target,
        settings: &BuildSettings,
        cache: &BuildCache,
    ) -> Option<&Compiler> {
        let find = || first_capable(&search::installed(), target, settings, cache);
        self.on_demand
            .get(&target.processor)?
            .get_or_init(find)
            .as_deref()
    }

    pub fn choose(
        settings: &BuildSettings,
        targets: &Targets,
        cache: &BuildCache,
        report: &BuildReporter,
    ) -> Result<Self> {
        let backend = match (settings.backend, environment::text("TENSILE_BACKEND")) {
            (None, Some(name)) => {
                let in_variable = |error| Error::settings(format!("TENSILE_BACKEND: {error}"));
                Some(name.parse().map_err(in_variable)?)
            }
            (chosen, _) => chosen,
        };
        // The backend applies only to AMD's processors. NVIDIA's always need nvcc.
        let (nvidia, amd): (Vec<_>, Vec<_>) = targets.processors().partition(|x| x.is_cuda());
        let with_nvcc = nvidia.into_iter().map(|x| Ok((x, search::nvcc(x)?)));
        let mut chosen = with_nvcc.collect::<Result<Vec<_>>>()?;
        let name = settings
            .compiler
            .clone()
            .or_else(|| environment::path("TENSILE_COMPILER"));
        if backend == Some(Backend::Builtin) || backend.is_none() && name.is_none() {
            report.detail("backend: builtin");
            let open = amd.into_iter().filter(|_| backend.is_none());
            let on_demand = open.map(|processor| (processor, OnceLock::new())).collect();
            return Ok(Compilers { chosen, on_demand });
        }
        let named = name.as_deref().map(search::named).transpose()?;
        let candidates = named.clone().map_or_else(search::installed, |x| vec![x]);
        let capable = |x| first_capable(&candidates, targets.common(x), settings, cache);
        let has_any = LazyCell::new(|| amd.iter().any(|&x| capable(x).is_some()));
        let mut unknown = Vec::new();
        for &processor in &amd {
            // No compiler knows every processor of `all`, so the builtin backend takes the rest.
            if !targets.is_named(processor) && capable(processor).is_none() && *has_any {
                unknown.push(processor.name());
                continue;
            }
            let compiler = named.clone().or_else(|| capable(processor));
            let compiler = compiler.ok_or_else(|| no_compiler(processor, &candidates))?;
            report.detail(&format!("backend for {processor}: {compiler}"));
            chosen.push((processor, compiler));
        }
        if !unknown.is_empty() {
            let unknown = unknown.join(", ");
            report.notice(format!(
                "the compiler cannot build {unknown}; the builtin backend does"
            ));
        }
        let on_demand = HashMap::new();
        Ok(Compilers { chosen, on_demand })
    }
}

fn first_capable(
    candidates: &[Arc<Compiler>],
    target: Target,
    settings: &BuildSettings,
    cache: &BuildCache,
) -> Option<Arc<Compiler>> {
    let version = settings.version_for(target.processor);
    let cache = (!settings.reprobe_compilers).then_some(cache);
    candidates
        .iter()
        .find(|x| supports(x, target, version, cache))
        .cloned()
}

fn no_compiler(processor: Processor, tried: &[Arc<Compiler>]) -> Error {
    let tried: Vec<_> = tried.iter().map(ToString::to_string).collect();
    let cause = match tried.is_empty() {
        true => "found no amdclang++, hipcc or clang in ROCM_PATH, HIP_PATH or PATH".into(),
        false => format!("none of {} can assemble and link for it", tried.join(", ")),
    };
    let message = format!("no compiler for {processor}: {cause}; {REMEDY}");
    Error::new(ErrorKind::Compiler, message)
}

/// Whether a compiler can assemble and link a real kernel for a target. Only success is cached,
/// since installing a linker may fix a failure.
fn supports(
    compiler: &Compiler,
    target: Target,
    version: CodeObjectVersion,
    cache: Option<&BuildCache>,
) -> bool {
    let key = Digest::of(("assembles", compiler, target, version, SOURCE_DIGEST));
    let probe = || {
        let kernel = probe_kernel(target)?;
        let text = assembly(target, version, &[("probe", &kernel)]);
        let session = CompilerSession::new(compiler, target, version)?;
        let wave64 = kernel.resources.wave_size == 64;
        let object = session.compile(key, Language::Assembly, wave64, &text)?;
        session.add_object(key, &object)?;
        session.link(&[key]).map(|_| Vec::new())
    };
    cache
        .map_or_else(probe, |cache| cache.get_or(key, probe))
        .is_ok()
}

/// Generates a default kernel for f16, whose matrix and 16-bit instructions vary most in syntax.
fn probe_kernel(target: Target) -> Result<Kernel> {
    let types = ElementTypes::new(DataType::F16, DataType::F16, DataType::F32);
    let problem = ProblemType::gemm(types, false, false);
    let kernels = tensile_model::default_kernels(&problem, target.processor, Abi::Native);
    let smallest = kernels
        .into_iter()
        .min_by_key(|x| (x.matrix.is_none(), x.macro_tile));
    let smallest = smallest.expect("every target has default kernels for f16");
    generate(&KernelSpec::Gemm(smallest), target).map_err(Error::settings)
}
