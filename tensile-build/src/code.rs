//! The kernels of one code object, and how they are cut into batches and pieces.

use tensile_core::{Language, Target};

use crate::digest::Digest;
use crate::kernel::NamedKernel;

/// The average number of kernels that a compiler gets at once. HIP is much slower to compile.
const ASSEMBLY_BATCH: usize = 32;
const SOURCE_BATCH: usize = 8;

/// The distinct kernels of one code object, sorted by name.
#[derive(Clone, Copy)]
pub(crate) struct KernelSet<'k> {
    pub target: Target,
    /// The language that a compiler is given. Helpers count as source.
    pub language: Language,
    pub kernels: &'k [NamedKernel],
}

impl<'k> KernelSet<'k> {
    pub fn new(target: Target, language: Language, kernels: &'k [NamedKernel]) -> Self {
        KernelSet {
            target,
            language,
            kernels,
        }
    }

    /// Cuts it into runs of about `mean` kernels, a power of two.
    ///
    /// The kernels' digests decide where, so a change to one kernel leaves the other runs alone.
    /// Kernels of one tile can share code, so a cut is delayed to the next tile if that is near.
    pub fn runs(self, mean: usize) -> Vec<Self> {
        let ends_run = |kernel: &NamedKernel| kernel.digest.short().is_multiple_of(mean as u64);
        let mut is_due = false;
        let stay_together = |kernel: &NamedKernel, next: &NamedKernel| {
            is_due |= ends_run(kernel);
            kernel.has_tile_of(next) || !std::mem::take(&mut is_due)
        };
        let longest = 2 * mean;
        let runs = (self.kernels.chunk_by(stay_together))
            .flat_map(|run| run.split_inclusive(|kernel| run.len() > longest && ends_run(kernel)))
            .flat_map(|run| run.chunks(longest));
        let runs: Vec<_> = runs.map(|kernels| KernelSet { kernels, ..self }).collect();
        if runs.is_empty() { vec![self] } else { runs }
    }

    /// The runs that a compiler gets at once, and within which either backend shares code.
    /// They are long enough that starting the compiler costs little beside them.
    pub fn batches(self) -> Vec<Self> {
        if self.language == Language::Source || self.kernels.is_empty() {
            return self.runs(SOURCE_BATCH);
        }
        // An assembler takes one wave size for a whole file.
        let alike = self.kernels.chunk_by(|a, b| a.is_wave64() == b.is_wave64());
        alike
            .flat_map(|kernels| KernelSet { kernels, ..self }.runs(ASSEMBLY_BATCH))
            .collect()
    }

    pub fn digest(self) -> Digest {
        let kernels: Vec<_> = self.kernels.iter().map(|k| (&k.name, k.digest)).collect();
        Digest::of((self.target, self.language, kernels))
    }
}
