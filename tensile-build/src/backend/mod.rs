//! Turns kernels into code objects, with our own encoder or through a compiler.

mod builtin;
pub(crate) mod choose;
pub(crate) mod compiler;
mod search;
mod session;
mod toolchain;

use tensile_codegen::hip;
use tensile_core::{Language, Target};

use crate::code::KernelSet;
use crate::context::Build;
use crate::error::Result;
use crate::kernel::NamedKernel;
use crate::parallel;

use compiler::Compiler;

#[cfg(feature = "tools")]
pub(crate) use toolchain::source_text;

impl Build<'_> {
    /// Returns the compiler that builds these kernels, or `None` for the builtin backend.
    pub fn compiler_for(&self, code: KernelSet) -> Option<&Compiler> {
        use tensile_codegen::Error::{NeedsCompiler, TooLarge};
        let needs_compiler = |kernel| {
            let binary = builtin::binary(self, kernel, code.target);
            matches!(binary, Err(NeedsCompiler(_) | TooLarge { .. }))
        };
        let steps_in = code.language == Language::Source
            && self.compilers.allows_on_demand(code.target)
            && parallel::any(code.kernels, needs_compiler);
        match steps_in {
            true => self
                .compilers
                .on_demand(code.target, self.settings, &self.cache),
            false => self.compilers.get(code.target),
        }
    }

    /// Returns the loadable code object.
    pub fn code_object(&self, code: KernelSet) -> Result<Vec<u8>> {
        match self.compiler_for(code) {
            Some(compiler) => toolchain::code_object(self, compiler, code),
            None => builtin::code_object(self, code),
        }
    }

    /// Checks that a kernel can be generated. This costs little once the kernel is in the cache.
    pub fn check_kernel(
        &self,
        kernel: &NamedKernel,
        target: Target,
        language: Language,
    ) -> Result<(), tensile_codegen::Error> {
        let alone = KernelSet::new(target, language, std::slice::from_ref(kernel));
        match (self.compiler_for(alone), language) {
            (Some(_), Language::Source) => hip::check(&kernel.spec),
            _ => builtin::binary(self, kernel, target).map(drop),
        }
    }
}
