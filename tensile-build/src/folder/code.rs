//! Decides which kernels go in which file, and writes the code objects and their sources.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use tensile_core::Language;
use tensile_core::Target;

use super::stage::StagedFolder;
use super::{FolderOptions, IndexLayout, Merging};
use crate::backend::source_text;
use crate::code::KernelSet;
use crate::contents::{SubLibraryContents, code_file_name};
use crate::context::Build;
use crate::error::Result;
use crate::kernel::{NamedKernel, sort_and_merge};
use crate::parallel;
use crate::pipeline::BuiltLibrary;
use crate::plan::SubLibraryPlan;
use crate::targets::file_name;

/// A code object is put together in memory. rocBLAS loads every file named for its card,
/// so a larger one can be split.
const MAX_KERNELS_PER_FILE: usize = 6000;

/// Assembly kernels, then source kernels.
type PendingKernels = BTreeMap<Target, [Vec<NamedKernel>; 2]>;

pub(super) struct CodeWriter<'a> {
    build: &'a Build<'a>,
    options: &'a FolderOptions,
    stage: &'a StagedFolder,
    sources: &'a StagedFolder,
    /// Whether the code objects are built, or only named.
    compiles: bool,
    /// The kernels whose file is not a sub-library's own.
    pending: Mutex<PendingKernels>,
}

impl<'a> CodeWriter<'a> {
    pub fn new(
        build: &'a Build,
        options: &'a FolderOptions,
        stage: &'a StagedFolder,
        sources: &'a StagedFolder,
        compiles: bool,
    ) -> Self {
        CodeWriter {
            build,
            options,
            stage,
            sources,
            compiles,
            pending: Mutex::default(),
        }
    }

    pub fn add_sub_library(
        &self,
        sublib: &SubLibraryPlan,
        contents: &SubLibraryContents,
    ) -> Result<()> {
        let files = contents.code(self.build, sublib);
        if self.options.layout == IndexLayout::Lazy {
            let write = |&code: &KernelSet| self.write(&code_file_name(sublib, code), code);
            return parallel::try_map(&files, write).map(drop);
        }
        let mut pending = self.pending.lock().unwrap_or_else(PoisonError::into_inner);
        for code in files {
            let lists = pending.entry(code.target).or_default();
            lists[usize::from(code.language == Language::Source)].extend_from_slice(code.kernels);
        }
        Ok(())
    }

    pub fn finish(mut self, library: &BuiltLibrary) -> Result<()> {
        let pending = self
            .pending
            .get_mut()
            .unwrap_or_else(PoisonError::into_inner);
        let mut pending = std::mem::take(pending);
        // hipBLASLt's helpers are assembly, and are already written.
        let source_helpers = library
            .helpers
            .iter()
            .filter(|_| !self.options.is_for_hipblaslt);
        for &(processor, ref helpers) in source_helpers {
            for target in self.build.targets.variants(Some(processor)) {
                pending.entry(target).or_default()[1].extend_from_slice(helpers);
                self.build.report.steps.add(helpers.len());
            }
        }
        for kernels in pending.values_mut().flatten() {
            let before = kernels.len();
            sort_and_merge(kernels);
            self.build.report.advance(before - kernels.len());
        }
        for (&target, [assembly, _]) in &pending {
            self.write_shared(KernelSet::new(target, Language::Assembly, assembly))?;
        }
        // These are few for each target, so targets can run side by side.
        let wanted = self.build.targets.variants(None);
        let sources = pending
            .iter()
            .filter(|(target, _)| wanted.contains(target) && !self.options.is_for_hipblaslt)
            .map(|(&target, [_, kernels])| KernelSet::new(target, Language::Source, kernels));
        parallel::try_map(&Vec::from_iter(sources), |&code| self.write_shared(code)).map(drop)
    }

    fn write_shared(&self, code: KernelSet) -> Result<()> {
        let ending = match code.language {
            Language::Assembly => format!("_{}.co", code.target.processor),
            Language::Source => format!(".so-000-{}.hsaco", file_name(code.target)),
        };
        let write = |stem: &str, kernels: &[NamedKernel]| {
            self.write(&format!("{stem}{ending}"), KernelSet { kernels, ..code })
        };
        let all = code.kernels;
        match (self.options.merging, code.language) {
            (Merging::Never, _) => {
                let alone =
                    |kernel: &NamedKernel| write(&kernel.name, std::slice::from_ref(kernel));
                parallel::try_map(all, alone).map(drop)
            }
            (Merging::Into(files @ 2..), Language::Source)
                if self.options.layout != IndexLayout::Lazy =>
            {
                let slice =
                    |file: usize| &all[all.len() * file / files..all.len() * (file + 1) / files];
                (0..files).try_for_each(|file| write(&format!("Kernels{file}"), slice(file)))
            }
            (_, Language::Source) => write("Kernels", all),
            (_, Language::Assembly) => {
                let mut chunks = all.chunks(MAX_KERNELS_PER_FILE).enumerate();
                chunks.try_for_each(|(file, kernels)| match file {
                    0 => write("TensileLibrary", kernels),
                    _ => write(&format!("TensileLibrary_{file}"), kernels),
                })
            }
        }
    }

    pub fn write(&self, name: &str, code: KernelSet) -> Result<()> {
        if self.compiles {
            self.stage.write(name, || self.build.code_object(code))?;
        } else {
            self.stage.note(name, 0);
            self.build.count_done(code.kernels.len());
            self.build.report.compiled.add(code.kernels.len());
        }
        if self.options.sources_name().is_none() {
            return Ok(());
        }
        let (stem, _) = name.rsplit_once('.').unwrap_or((name, ""));
        let extension = if code.language == Language::Source {
            "cpp"
        } else {
            "s"
        };
        let batches = Vec::from_iter(code.batches().into_iter().enumerate());
        let write = |&(number, batch): &(usize, KernelSet)| {
            let text = || source_text(batch, self.build.version(code.target));
            self.sources
                .write(&format!("{stem}.{number}.{extension}"), || {
                    Ok(text()?.into_bytes())
                })
        };
        parallel::try_map(&batches, write).map(drop)
    }
}
