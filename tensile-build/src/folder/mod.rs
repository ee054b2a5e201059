//! Writes a library as the folder that rocBLAS or hipBLASLt reads.

mod code;
mod earlier;
mod embedded;
mod hipblaslt;
mod index;
mod manifest;
mod options;
mod record;
mod stage;
mod stamp;

use std::fs;
use std::path::Path;

use tensile_core::Abi;

use crate::builder::Builder;
use crate::context::Build;
use crate::error::{Error, ErrorKind, IoContext, Result};
use crate::output::check_name;
use crate::pipeline::{self, BuiltLibrary};
use crate::plan::SubLibraryPlan;
use crate::report::{BuildEvent, BuildSummary};
use crate::settings::{Backend, Consumer};
use code::CodeWriter;
use earlier::EarlierFiles;
use index::IndexWriter;
use stage::StagedFolder;

pub use crate::output::write_if_changed;
pub use manifest::{MANIFEST, verify_manifest};
pub use options::{Embedding, FolderOptions, Goal, IndexFormat, IndexLayout, Merging};
pub use record::{FileRecord, LIBRARY};

const FALLBACK_CACHE: &str = ".tensile-cache";

impl Builder {
    /// Builds `out/library`. The earlier one stays whole until the new one takes its place.
    #[doc(hidden)]
    pub fn create_library(
        &self,
        out: &Path,
        options: &FolderOptions,
        observer: &(dyn Fn(BuildEvent) + Sync),
    ) -> Result<BuildSummary> {
        if let Some(embedding) = &options.embedding {
            check_name(&embedding.name)?;
        }
        if options.layout == IndexLayout::Lazy && options.merging == Merging::Never {
            return Err(Error::settings(
                "a lazy library has merged files; drop --no-merge-files",
            ));
        }
        if !self.settings.winner_files.is_empty() {
            return Err(Error::settings(
                "winners of first use name kernels of tensile-rt; for another library, use `tensile tune`",
            ));
        }
        let mut settings = self.settings.clone();
        settings.without_defaults |= !options.default_kernels;
        settings.logic_for_hipblaslt = !options.is_for_runtime;
        settings.defaults_for_hipblaslt = options.is_for_hipblaslt;
        if matches!(options.goal, Goal::Index | Goal::Sources | Goal::Manifest) {
            // Nothing is compiled, so no compiler need be found.
            settings.backend = Some(Backend::Builtin);
        }
        pipeline::run(
            &settings,
            Consumer::Folder,
            &out.join(FALLBACK_CACHE),
            observer,
            |mut build| {
                build.short_names = options.short_names;
                fs::create_dir_all(out).on("make the folder", out)?;
                let _lock = stage::lock_folder(out);
                match options.goal {
                    Goal::Library => stamp::unless_up_to_date(&build, out, options, || {
                        write(&build, out, options)
                    }),
                    _ => write(&build, out, options),
                }
            },
        )
    }
}

/// Fails if some build into `out/name` would be refused for a file that is not ours.
pub fn check_replaceable(out: &Path, name: &str) -> Result<()> {
    EarlierFiles::survey(&FileRecord::beside(out, name))?.check_any_build()
}

fn write(build: &Build, out: &Path, options: &FolderOptions) -> Result<BuildSummary> {
    let sublibs = build.plan()?;
    if !options.is_for_runtime {
        refuse_mixed_dialects(build, &sublibs, options)?;
    }
    let options = &match sublibs.iter().any(|x| x.variant.abi == Abi::Hipblaslt) {
        true => hipblaslt::options(options)?,
        false => options.clone(),
    };
    refuse_losses(build, out, options)?;
    let names = [options.library_name(), options.sources_name()];
    let [stage, sources] = names.map(|name| open_stage(out, name));
    let (stage, sources) = (stage?, sources?);
    let compiles = matches!(options.goal, Goal::Library | Goal::LibraryAndSources);
    let library = fill(build, &sublibs, options, [&stage, &sources], compiles)?;
    if options.goal == Goal::Manifest {
        let mut names = stage.names();
        names.retain(|name| name != MANIFEST);
        manifest::write_alone(out, &names)?;
    }
    let mut bytes = 0;
    for (stage, name) in [stage, sources].into_iter().zip(names).rev() {
        if let Some(name) = name {
            bytes += stage.swap_in(FileRecord::beside(out, name))?;
        }
    }
    Ok(build.summary(&library, bytes))
}

fn open_stage(out: &Path, name: Option<&str>) -> Result<StagedFolder> {
    name.map_or(Ok(StagedFolder::dry()), |name| StagedFolder::new(out, name))
}

/// Writes the library and its sources to their stages. Without `compiles`, code is only named.
fn fill<'p>(
    build: &Build,
    sublibs: &'p [SubLibraryPlan],
    options: &FolderOptions,
    [stage, sources]: [&StagedFolder; 2],
    compiles: bool,
) -> Result<BuiltLibrary<'p>> {
    let indices = IndexWriter::new(options, stage);
    let code = CodeWriter::new(build, options, stage, sources, compiles);
    let (library, lists) = build.each_sub_library(sublibs, |sublib, contents| {
        let list = indices.add_sub_library(sublib, &contents.index)?;
        code.add_sub_library(sublib, &contents)?;
        Ok(list)
    })?;
    if options.is_for_hipblaslt {
        hipblaslt::write(build, &library, options, stage, &code, compiles)?;
    }
    code.finish(&library)?;
    indices.finish(&library, &lists)?;
    match &options.embedding {
        Some(embedding) if compiles => {
            embedded::write(stage, embedding, || indices.merged(&library))?
        }
        Some(embedding) => embedded::note(stage, embedding),
        None => {}
    }
    // Relative names keep the library's bytes the same in every folder.
    let names = stage.names();
    stage.write(MANIFEST, || Ok((names.join("\n") + "\n").into_bytes()))?;
    Ok(library)
}

/// Refuses, before any kernel is built, what would be refused when the folders are swapped in.
///
/// If the folders hold more than this build's predecessor, a silent dry run without code finds
/// the files that the build will write.
fn refuse_losses(build: &Build, out: &Path, options: &FolderOptions) -> Result<()> {
    let names = [options.library_name(), options.sources_name()];
    let records = names.map(|name| Some(FileRecord::beside(out, name?)));
    let mut earlier = Vec::new();
    for (position, record) in records.iter().enumerate() {
        let files = record.as_ref().map(EarlierFiles::survey).transpose()?;
        let files = files.filter(|files| files.may_conflict(&build.targets.variants(None)));
        earlier.extend(files.map(|files| (position, files)));
    }
    if earlier.is_empty() {
        return Ok(());
    }
    let mut settings = build.settings.clone();
    settings.backend = Some(Backend::Builtin);
    pipeline::run(
        &settings,
        Consumer::Folder,
        &out.join(FALLBACK_CACHE),
        &|_| {},
        |mut build| {
            build.short_names = options.short_names;
            let stages = [&open_stage(out, names[0])?, &StagedFolder::dry()];
            fill(&build, &build.plan()?, options, stages, false)?;
            (earlier.iter())
                .try_for_each(|(x, files)| files.survivors(&stages[*x].new_files()).map(drop))
        },
    )
}

/// Refuses a library that rocBLAS or hipBLASLt would abort on, although it has kernels for them.
fn refuse_mixed_dialects(
    build: &Build,
    sublibs: &[SubLibraryPlan],
    options: &FolderOptions,
) -> Result<()> {
    let first_file = |wanted: &dyn Fn(Abi) -> bool| {
        let sublib = sublibs.iter().find(|x| wanted(x.variant.abi))?;
        Some(sublib.files.first()?.path.display())
    };
    if let Some(card) = build.targets.processors().find(|x| x.is_cuda())
        && (options.is_for_hipblaslt || first_file(&|abi| abi == Abi::Hipblaslt).is_some())
    {
        let message = format!("hipBLASLt has no kernels for {card}; build that target apart");
        return Err(Error::settings(message));
    }
    let other = first_file(&|abi| abi != Abi::Hipblaslt);
    let message = match (first_file(&|abi| abi == Abi::Hipblaslt), other) {
        (Some(_), Some(plain)) if options.is_for_hipblaslt => format!(
            "hipBLASLt could not load this library: {plain} is in Tensile's dialect; leave it out, \
             or tune it again with `--for hipblaslt`"
        ),
        (Some(lite), Some(_)) if options.default_kernels => format!(
            "rocBLAS could not load this library: {lite} is in TensileLite's dialect; leave it out"
        ),
        (Some(lite), Some(plain)) => format!(
            "rocBLAS could not load this library: {lite} is in TensileLite's dialect, and {plain} \
             in Tensile's; leave the files of one dialect out, or use `tensile build`, which takes both"
        ),
        _ => return Ok(()),
    };
    Err(Error::new(ErrorKind::Logic, message))
}
