//! The backend that calls a compiler. It caches batches of kernels, and what is linked from them.

use std::cmp::Reverse;

use tensile_codegen::{CodeObjectVersion, assembly, generate, hip};
use tensile_core::Language;

use super::compiler::Compiler;
use super::session::CompilerSession;
use crate::code::KernelSet;
use crate::context::Build;
use crate::digest::Digest;
use crate::error::{Error, ErrorKind, Result};
use crate::kernel::NamedKernel;
use crate::parallel;
use crate::sort;

/// Returns the assembly or HIP source that a compiler is given.
pub(crate) fn source_text(code: KernelSet, version: CodeObjectVersion) -> Result<String> {
    let error = |kernel: &NamedKernel, cause| kernel.error(code.target, &cause);
    if code.language == Language::Source {
        for kernel in code.kernels {
            hip::check(&kernel.spec).map_err(|cause| error(kernel, cause))?;
        }
        let specs: Vec<_> = code
            .kernels
            .iter()
            .map(|kernel| (&kernel.name, &kernel.spec))
            .collect();
        return hip::source(&specs).map_err(Error::settings);
    }
    let generate = |kernel: &NamedKernel| {
        generate(&kernel.spec, code.target).map_err(|cause| error(kernel, cause))
    };
    let generated: Vec<_> = code.kernels.iter().map(generate).collect::<Result<_>>()?;
    let names = code.kernels.iter().map(|kernel| kernel.name.as_str());
    Ok(assembly(
        code.target,
        version,
        &names.zip(&generated).collect::<Vec<_>>(),
    ))
}

pub(super) fn code_object(build: &Build, compiler: &Compiler, code: KernelSet) -> Result<Vec<u8>> {
    let key = Digest::of(("linked", build.code_digest(Some(compiler), code)));
    if let Some(linked) = build.cache.get(key) {
        build.count_done(code.kernels.len());
        return Ok(linked);
    }
    let session = CompilerSession::new(compiler, code.target, build.version(code.target))?;
    let mut batches = code.batches();
    let names: Vec<_> = batches.iter().map(|batch| batch.digest()).collect();
    sort::by_key(&mut batches, |batch| Reverse(batch.kernels.len()));
    // Threads take the longest batches first.
    let compile = |&batch: &KernelSet| {
        let object = object(build, &session, batch)?;
        build.count_done(batch.kernels.len());
        session.add_object(batch.digest(), &object)
    };
    parallel::try_map_in_order(&batches, compile)?;
    let linked = session.link(&names)?;
    build.cache.put(key, &linked);
    Ok(linked)
}

fn object(build: &Build, session: &CompilerSession, batch: KernelSet) -> Result<Vec<u8>> {
    build.cache.get_or(
        Digest::of(("object", build.code_digest(Some(session.compiler), batch))),
        || {
            build.report.compiled.add(batch.kernels.len());
            let text = source_text(batch, build.version(batch.target))?;
            let wave64 = batch.kernels.iter().any(NamedKernel::is_wave64);
            let object = session.compile(batch.digest(), batch.language, wave64, &text);
            object.map_err(|error| match (error.kind(), batch.kernels) {
                (ErrorKind::Compiler, [first, others @ ..]) => {
                    let (origin, others) = (&first.origin, others.len());
                    let message = origin.error(format!("in a batch with {others} more: {error}"));
                    Error::new(ErrorKind::Compiler, message)
                }
                _ => error,
            })
        },
    )
}
