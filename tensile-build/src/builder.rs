//! The interface of build scripts.

use std::path::Path;

use tensile_codegen::CodeObjectVersion;
use tensile_core::{Batching, ElementTypes, EpilogueType, WeightFormat};

use crate::Operand;
use crate::cargo;
use crate::error::Error;
use crate::settings::{Backend, BuildSettings};

/// Builds a library of default kernels, with any logic on top. See the [example](crate).
#[derive(Clone, Debug, Default)]
pub struct Builder {
    pub(crate) settings: BuildSettings,
}

impl Builder {
    /// A builder with default kernels and no logic. It takes the targets, the backend, the compiler
    /// and the cache from the [environment](crate#environment).
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds the `.yaml` and `.yml` files in and below a folder, or one such file.
    pub fn logic_dir(&mut self, path: impl AsRef<Path>) -> &mut Self {
        self.settings.logic.push(path.as_ref().to_owned());
        self
    }

    /// Embeds the winners that a program kept in this file under `Library::tune_at_first_use`.
    /// Their calls then get them on such a card without any timing.
    pub fn winners(&mut self, file: impl AsRef<Path>) -> &mut Self {
        self.settings.winner_files.push(file.as_ref().to_owned());
        self
    }

    /// Adds a target such as `gfx1100` or `gfx90a:xnack-`, a list of them, or `all`.
    pub fn target(&mut self, target: impl AsRef<str>) -> &mut Self {
        self.settings.targets.push(target.as_ref().to_owned());
        self
    }

    /// Chooses the backend that makes the code objects, overriding `TENSILE_BACKEND`.
    pub fn backend(&mut self, backend: Backend) -> &mut Self {
        self.settings.backend = Some(backend);
        self
    }

    /// Chooses the compiler, by name or path. Unless the backend is set too, it is then used.
    pub fn compiler(&mut self, compiler: impl AsRef<Path>) -> &mut Self {
        self.settings.compiler = Some(compiler.as_ref().to_owned());
        self
    }

    /// Chooses the format of the code objects, which is version 4 by default. Generic targets
    /// always get version 6.
    pub fn code_object_version(&mut self, version: CodeObjectVersion) -> &mut Self {
        self.settings.code_object_version = version;
        self
    }

    /// Builds only these types. Each call adds one combination.
    pub fn only_types(&mut self, types: ElementTypes) -> &mut Self {
        self.settings.filter.types.push(types);
        self
    }

    /// Builds only GEMMs with these transposes. Each call adds one pair. Contractions that are
    /// not GEMMs are then left out.
    pub fn only_transposes(&mut self, transpose_a: bool, transpose_b: bool) -> &mut Self {
        self.settings
            .filter
            .transposes
            .push(Some([transpose_a, transpose_b]));
        self
    }

    /// Builds only this kind of batch. A second call adds the other kind.
    pub fn only_batching(&mut self, batching: Batching) -> &mut Self {
        self.settings.filter.batching.push(batching);
        self
    }

    /// Whether each target gets its default kernels, as it does unless this is called. They serve
    /// every size of the usual types, and lie under any logic. The `only_` calls trim them.
    pub fn default_kernels(&mut self, wanted: bool) -> &mut Self {
        self.settings.without_defaults = !wanted;
        self
    }

    /// Gives every target the default kernels of another processor, so that the simulator can check
    /// NVIDIA's.
    #[doc(hidden)]
    pub fn default_kernels_of(&mut self, processor: tensile_core::Processor) -> &mut Self {
        self.settings.defaults_of = Some(processor);
        self
    }

    /// Adds default kernels for types that do not have them anyway, such as i8 with f32 scalars.
    /// [`Builder::only_types`] does so too.
    pub fn add_types(&mut self, types: ElementTypes) -> &mut Self {
        self.settings.added_types.push(types);
        self
    }

    /// Adds the kernels for quantised weights of this format, with f16 or bf16 activations. They
    /// also route experts. [`Builder::only_types`] trims them by the activations' type, so
    /// `ElementTypes::new(Bf16, F32, F32)` keeps those of bf16 with an output of f32.
    pub fn weights(&mut self, format: WeightFormat) -> &mut Self {
        self.settings.weights.push(format);
        self
    }

    /// Whether the default kernels of plain types can route experts, which they cannot unless this
    /// is called.
    pub fn experts(&mut self, wanted: bool) -> &mut Self {
        self.settings.experts = wanted;
        self
    }

    /// Adds default kernels with this epilogue, for every type that computes in f32. The usual ones
    /// have the features of a forward pass, but neither gradients nor vectors of scales.
    /// Quantised and sparse inputs get no bias gradient.
    pub fn add_epilogue(&mut self, epilogue: EpilogueType) -> &mut Self {
        self.settings.added_epilogues.push(epilogue);
        self
    }

    /// Adds default kernels in which this input has 2:4 sparsity, for f16, bf16, i8 and f8. A
    /// layer's weights are [`Operand::A`]. Only gfx94x, gfx950 and gfx12 have the instructions, and
    /// at least one of them must be a target.
    pub fn sparse(&mut self, input: Operand) -> &mut Self {
        self.settings.sparse_inputs.push(input);
        self
    }

    /// Keeps at most this many kernels of each logic file, and at least one: those that serve its
    /// table best. Rows of a dropped kernel get the most similar kept kernel.
    pub fn kernel_budget(&mut self, kernels: usize) -> &mut Self {
        self.settings.kernel_budget = Some(kernels.max(1));
        self
    }

    /// Whether a solution that cannot be built is left out, with a warning, instead of failing.
    pub fn keep_going(&mut self, keep_going: bool) -> &mut Self {
        self.settings.keep_going = keep_going;
        self
    }

    /// Limits the threads. They never exceed the cores, nor the tokens of a jobserver.
    pub fn jobs(&mut self, jobs: usize) -> &mut Self {
        self.settings.jobs = Some(jobs);
        self
    }

    /// Sets the folder of the cache, overriding `TENSILE_CACHE_DIR`.
    pub fn cache_dir(&mut self, folder: impl AsRef<Path>) -> &mut Self {
        self.settings.cache_dir = Some(folder.as_ref().to_owned());
        self
    }

    /// Writes to this folder instead of `OUT_DIR`. `tensile_rt::Library::open` reads the file
    /// `NAME.tensile` in it.
    pub fn out_dir(&mut self, folder: impl AsRef<Path>) -> &mut Self {
        self.settings.out_dir = Some(folder.as_ref().to_owned());
        self
    }

    /// Builds the library that `tensile_rt::include_library!(name)` embeds.
    ///
    /// The name is made of ASCII letters, digits, `_`, `-` and `.`, and does not start with a `.`.
    /// Cargo is told to run the script again when the logic or a variable changes, and so no
    /// longer does that for every file of the package.
    ///
    /// On failure it prints the error and unwinds, which fails the build script.
    pub fn compile(&self, name: &str) {
        if let Err(error) = self.try_compile(name) {
            eprintln!("error: {error}");
            // Unlike `panic!`, this adds no message or backtrace to the error.
            std::panic::resume_unwind(Box::new(error));
        }
    }

    /// As [`Builder::compile`], but returns the error.
    pub fn try_compile(&self, name: &str) -> Result<(), Error> {
        cargo::compile(&self.settings, name).map(drop)
    }
}
