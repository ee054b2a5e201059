//! The pipeline that build scripts and the command share.
//!
//! Each thread builds one sub-library at a time, the largest first, and hands it to the writer of
//! the output. Only a small summary of each is kept, so memory does not grow with the logic.

use std::cmp::Reverse;
use std::path::Path;

use tensile_codegen::KernelSpec;
use tensile_core::{Helper, HelperKind, Processor};

use crate::backend::choose::Compilers;
use crate::cache::BuildCache;
use crate::contents::{self, SubLibraryContents, SubLibrarySummary};
use crate::context::Build;
use crate::error::{Error, ErrorKind, Result};
use crate::kernel::NamedKernel;
use crate::parallel;
use crate::plan::{LogicFiles, SubLibraryPlan};
use crate::report::{BuildReporter, BuildSummary, Observer};
use crate::settings::{BuildSettings, Consumer};
use crate::targets::Targets;
use crate::{pool, sort};

/// What is left to write when the sub-libraries are done.
pub(crate) struct BuiltLibrary<'p> {
    /// The sub-libraries that have a solution, sorted by name.
    pub sublibs: Vec<(&'p SubLibraryPlan, SubLibrarySummary)>,
    /// The helper kernels of every processor, even if it needs none.
    pub helpers: Vec<(Processor, Vec<NamedKernel>)>,
    left_out: Vec<String>,
}

/// Finds the logic and the compilers, and runs `work` on a pool of threads.
pub(crate) fn run<T: Send>(
    settings: &BuildSettings,
    consumer: Consumer,
    fallback_cache: &Path,
    observer: Observer,
    work: impl FnOnce(Build) -> Result<T> + Send,
) -> Result<T> {
    let report = &BuildReporter::new(observer);
    let mut targets = Targets::choose(&settings.targets, report)?;
    pool::run(settings.jobs, |threads| {
        report.detail(&format!("jobs: {threads}"));
        let logic_files = LogicFiles::new(settings, consumer, &mut targets, report)?;
        let cache = BuildCache::open(settings.cache_dir.as_deref(), fallback_cache, report)?;
        let compilers = Compilers::choose(settings, &targets, &cache, report)?;
        work(Build {
            settings,
            consumer,
            report,
            targets,
            logic_files,
            cache,
            compilers,
            short_names: false,
        })
    })
}

impl BuiltLibrary<'_> {
    /// Returns the processors that have a solution.
    pub fn processors(&self) -> impl Iterator<Item = Processor> {
        self.helpers.iter().map(|&(processor, _)| processor)
    }
}

impl Build<'_> {
    pub fn plan(&self) -> Result<Vec<SubLibraryPlan>> {
        let sublibs = self
            .logic_files
            .sub_libraries(self.settings, &self.targets, self.report)?;
        self.report
            .steps
            .add(sublibs.iter().map(|sublib| self.steps(sublib)).sum());
        Ok(sublibs)
    }

    /// Estimates the kernels of a sub-library, for progress reports.
    fn steps(&self, sublib: &SubLibraryPlan) -> usize {
        match sublib.hardware {
            Some(_) => sublib.solutions(),
            None => sublib.solutions() * self.targets.variants(None).len(),
        }
    }

    /// Hands each sub-library that has a solution to `write`. Results are sorted by name.
    pub fn each_sub_library<'p, T: Send>(
        &self,
        sublibs: &'p [SubLibraryPlan],
        write: impl Fn(&SubLibraryPlan, SubLibraryContents) -> Result<T> + Sync,
    ) -> Result<(BuiltLibrary<'p>, Vec<T>)> {
        let mut queue: Vec<_> = sublibs.iter().collect();
        sort::by_key(&mut queue, |sublib| Reverse(sublib.solutions()));
        let build_one = |&sublib: &&'p SubLibraryPlan| {
            let (contents, summary) = contents::load(self, sublib)?;
            let kernels: usize = contents
                .code(self, sublib)
                .iter()
                .map(|code| code.kernels.len())
                .sum();
            self.report
                .advance(self.steps(sublib).saturating_sub(kernels));
            let written = (summary.solutions > 0).then(|| write(sublib, contents));
            Ok(((sublib, summary), written.transpose()?))
        };
        let mut done = parallel::try_map_in_order(&queue, build_one)?;
        sort::by_key(&mut done, |((sublib, _), _)| &sublib.name);
        let (sublibs, written): (_, Vec<_>) = done.into_iter().unzip();
        Ok((
            self.gather(sublibs)?,
            written.into_iter().flatten().collect(),
        ))
    }

    fn gather<'p>(
        &self,
        mut sublibs: Vec<(&'p SubLibraryPlan, SubLibrarySummary)>,
    ) -> Result<BuiltLibrary<'p>> {
        let mut left_out: Vec<_> = sublibs
            .iter()
            .flat_map(|(_, built)| &built.left_out)
            .collect();
        sort::by_key(&mut left_out, |(origin, _)| origin);
        let mut left_out: Vec<_> = left_out
            .iter()
            .map(|(_, error)| error.to_string())
            .collect();
        left_out.dedup();
        left_out
            .iter()
            .for_each(|error| self.report.notice(format!("left out: {error}")));

        let mut helpers = Vec::new();
        for processor in self.targets.processors() {
            let served = sublibs
                .iter()
                .filter(|(sublib, _)| sublib.serves(Some(processor)));
            let served: Vec<_> = served.map(|(_, summary)| summary).collect();
            self.report_unsupported(processor, &served);
            if served.iter().any(|summary| summary.solutions > 0) {
                helpers.push((processor, distinct_helpers(&served)?));
            } else if self.targets.is_named(processor) {
                let message = format!("every solution for {processor} was left out; fix its logic");
                return Err(Error::new(ErrorKind::Logic, message));
            }
        }
        sublibs.retain(|(_, summary)| summary.solutions > 0);
        if sublibs.is_empty() {
            return Err(Error::new(
                ErrorKind::Logic,
                "every solution was left out; fix the logic",
            ));
        }
        Ok(BuiltLibrary {
            sublibs,
            helpers,
            left_out,
        })
    }

    fn report_unsupported(&self, processor: Processor, sublibs: &[&SubLibrarySummary]) {
        let mut unsupported = Vec::from_iter(sublibs.iter().flat_map(|x| &x.unsupported));
        sort::distinct(&mut unsupported);
        for alike in unsupported.chunk_by(|a, b| a.0 == b.0) {
            let feature = &alike[0].0;
            let types = Vec::from_iter(alike.iter().map(|x| x.1.as_str())).join(", ");
            self.report.notice(format!(
                "{processor} has no {feature}; the solutions for {types} that need it are left out"
            ));
        }
    }

    pub fn summary(&self, library: &BuiltLibrary, bytes: u64) -> BuildSummary {
        let kernels = self.report.kernels.get();
        BuildSummary {
            solutions: library
                .sublibs
                .iter()
                .map(|(_, built)| built.solutions as u64)
                .sum(),
            kernels,
            cache_hits: kernels.saturating_sub(self.report.compiled.get()),
            bytes,
            left_out: library.left_out.clone(),
            notices: self.report.notices(),
        }
    }
}

/// Returns one helper for each name, and fails if two different helpers have the same name.
///
/// The host computes a helper's name, and leaves the type of alpha and beta out of it. Upstream
/// keeps whichever helper it meets first, which gives the other solution wrong results.
fn distinct_helpers(sublibs: &[&SubLibrarySummary]) -> Result<Vec<NamedKernel>> {
    let mut helpers: Vec<_> = sublibs
        .iter()
        .flat_map(|built| built.helpers.iter().cloned())
        .collect();
    sort::by(&mut helpers, |a, b| {
        (&a.name, a.digest).cmp(&(&b.name, b.digest))
    });
    // The name encodes the kind, and the number of splits is an argument.
    let types = |kernel: &NamedKernel| match kernel.spec {
        KernelSpec::Helper(helper) => KernelSpec::Helper(Helper {
            kind: HelperKind::ScaleOutput,
            ..helper
        }),
        ref other => other.clone(),
    };
    let clash =
        |pair: &&[NamedKernel]| pair[0].name == pair[1].name && types(&pair[0]) != types(&pair[1]);
    if let Some([one, other]) = helpers.windows(2).find(clash) {
        let (path, position) = (other.origin.path.display(), other.origin.position);
        return Err(one.origin.error(format!(
            "it needs a helper kernel {}, and solution {position} of {path} needs another of that \
             name; give one of them `GlobalSplitU: 1`, or build them into two libraries",
            one.name
        )));
    }
    helpers.dedup_by(|a, b| a.name == b.name);
    Ok(helpers)
}
