//! Turns the logic files of one sub-library into its index, and the list of its kernels.

mod budget;
mod file;
mod modelled;
mod own_size;
mod rows;
mod selection;

use std::collections::HashSet;

use tensile_codegen::KernelSpec;
use tensile_core::Language;
use tensile_core::hipblaslt::LtHelper;
use tensile_core::index::{Index, IndexNode, Predicate, Row};

use crate::code::KernelSet;
use crate::context::Build;
use crate::error::Result;
use crate::kernel::{NamedKernel, helpers_of, sort_and_merge};
use crate::plan::SubLibraryPlan;
use crate::reach::RowReach;
use crate::settings::Consumer;
use crate::sort;
use file::LoadedSolution;
use selection::{merge, sorted};

pub(crate) use file::SubLibrarySummary;

/// A sub-library, ready to be compiled and written.
pub(crate) struct SubLibraryContents {
    pub index: Index,
    assembly: Vec<NamedKernel>,
    source: Vec<NamedKernel>,
}

impl SubLibraryContents {
    /// Returns the kernels of each of its code objects.
    pub fn code(&self, build: &Build, sublib: &SubLibraryPlan) -> Vec<KernelSet<'_>> {
        let both = [
            (Language::Assembly, &self.assembly),
            (Language::Source, &self.source),
        ];
        let mut code = Vec::new();
        for (language, kernels) in both.into_iter().filter(|(_, kernels)| !kernels.is_empty()) {
            let targets = build
                .targets
                .for_language(sublib.processor(), language)
                .into_iter();
            code.extend(targets.map(|target| KernelSet::new(target, language, kernels)));
        }
        code
    }
}

/// The name of the file that holds some of a sub-library's code, in a lazy library.
pub(crate) fn code_file_name(sublib: &SubLibraryPlan, code: KernelSet) -> String {
    let target = crate::targets::file_name(code.target);
    let processor = code.target.processor.name();
    match (code.language, sublib.hardware) {
        (Language::Assembly, Some(_)) => format!("{}.co", sublib.name),
        (Language::Assembly, None) => format!("{}_{processor}.co", sublib.name),
        (Language::Source, Some(_)) => {
            format!("{}{}.hsaco", sublib.name, &target[processor.len()..])
        }
        (Language::Source, None) => format!("{}_{target}.hsaco", sublib.name),
    }
}

pub(crate) fn load(
    build: &Build,
    sublib: &SubLibraryPlan,
) -> Result<(SubLibraryContents, SubLibrarySummary)> {
    let mut summary = SubLibrarySummary::default();
    let (mut solutions, mut rows) = (Vec::new(), Vec::new());
    let (mut assembly, mut source) = (Vec::new(), Vec::new());
    let mut modelled = Vec::new();
    let mut first_index = sublib.first_index;
    for file in &sublib.files {
        let (candidates, selection) = file::load(build, sublib, file, first_index, &mut summary)?;
        first_index += file.solutions as u32;
        if candidates.is_empty() {
            continue;
        }
        summary.problems.push(file.problem.clone());
        if build.consumer == Consumer::Runtime && sublib.reach != RowReach::OwnSize {
            let has_defaults = !build.settings.without_defaults;
            modelled.extend(modelled::candidates(&candidates, &selection, has_defaults));
        }
        selection.into_iter().for_each(|row| merge(&mut rows, row));
        summary.helpers.extend(helpers(&candidates));
        for candidate in candidates {
            match candidate.language() {
                Language::Source => source.push(candidate.kernel),
                Language::Assembly => assembly.push(candidate.kernel),
            }
            solutions.push(candidate.record);
        }
    }
    sort_and_merge(&mut assembly);
    sort_and_merge(&mut source);
    sort::distinct(&mut summary.problems);
    sort::by(&mut summary.helpers, |a, b| {
        (a.digest, &a.origin).cmp(&(b.digest, &b.origin))
    });
    summary.helpers.dedup_by_key(|helper| helper.digest);
    summary.helpers.shrink_to_fit();
    summary.solutions = solutions.len();
    let mut rows = match sublib.reach {
        RowReach::OwnSize => own_size::spread(rows),
        _ => sorted(rows),
    };
    rows.extend((!modelled.is_empty()).then_some(Row {
        predicate: Predicate::True,
        library: IndexNode::Model {
            solutions: modelled,
        },
    }));
    let library = IndexNode::Problem { rows };
    let index = Index { solutions, library };
    Ok((
        SubLibraryContents {
            index,
            assembly,
            source,
        },
        summary,
    ))
}

fn helpers(solutions: &[LoadedSolution]) -> Vec<NamedKernel> {
    let (mut helpers, mut seen) = (Vec::new(), HashSet::new());
    for LoadedSolution { kernel, record } in solutions {
        let (KernelSpec::Gemm(main), origin) = (&kernel.spec, || kernel.origin.clone()) else {
            continue;
        };
        match &record.size_mapping.hipblaslt {
            None => helpers.extend(helpers_of(main).map(|x| NamedKernel::helper(x, origin()))),
            // These depend on the problem type alone.
            Some(launch) if seen.insert(&main.problem) => {
                let own = LtHelper::after(&main.problem, launch, launch.takes_splits).into_iter();
                helpers.extend(own.map(|x| NamedKernel::for_hipblaslt(x, origin())));
            }
            Some(_) => {}
        }
    }
    helpers
}
