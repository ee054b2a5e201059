//! Reads one logic file of a sub-library, and keeps the solutions that are wanted and can be built.

use std::collections::HashSet;

use tensile_codegen::KernelSpec;
use tensile_core::index::{self, Row, RowAuthority};
use tensile_core::{Abi, InputRounding, Language, ProblemType};

use super::selection::renumber;
use super::{budget, own_size, rows};
use crate::context::Build;
use crate::error::{Error, ErrorKind, Result};
use crate::kernel::{NamedKernel, SolutionOrigin};
use crate::parallel;
use crate::plan::{LogicDescription, SubLibraryPlan};
use crate::reach::RowReach;
use crate::settings::Consumer;

/// What the root index and the summary need to know of a finished sub-library.
#[derive(Default)]
pub(crate) struct SubLibrarySummary {
    pub solutions: usize,
    /// The problem types that still have a solution, sorted.
    pub problems: Vec<ProblemType>,
    /// The sizes that have a measured own-size row.
    pub measured: Vec<(ProblemType, [u64; 4])>,
    pub helpers: Vec<NamedKernel>,
    pub left_out: Vec<(SolutionOrigin, Error)>,
    /// For borrowed solutions that the card cannot run: the missing feature, and their types.
    pub unsupported: HashSet<(String, String)>,
}

/// A solution that has not been left out so far.
pub(super) struct LoadedSolution {
    pub kernel: NamedKernel,
    pub record: index::SolutionRecord,
}

impl LoadedSolution {
    pub fn language(&self) -> Language {
        match self.record.size_mapping.source_kernel {
            true => Language::Source,
            false => Language::Assembly,
        }
    }
}

/// Returns the file's solutions and selection rows, with solutions numbered from `first_index`.
pub(super) fn load(
    build: &Build,
    sublib: &SubLibraryPlan,
    file: &LogicDescription,
    first_index: u32,
    summary: &mut SubLibrarySummary,
) -> Result<(Vec<LoadedSolution>, Vec<Row>)> {
    let mut logic = build.logic_files.read(&file.path, sublib.processor())?;
    if !file.still_describes(&logic) {
        let message = format!(
            "{} changed during the build; build again",
            file.path.display()
        );
        return Err(Error::new(ErrorKind::Logic, message));
    }
    let chosen = build.settings.chosen_solutions.get(&*file.path);
    let is_for_runtime = build.consumer == Consumer::Runtime;
    // Fallback logic serves every processor from one index, so it has no profile.
    let modelled_on = sublib.processor().filter(|_| is_for_runtime);
    let is_default = build.logic_files.is_default(&file.path);
    let authority = match (sublib.reach, sublib.hardware, sublib.borrowed_from) {
        _ if !is_for_runtime => RowAuthority::default(),
        (RowReach::OwnSize, ..) => RowAuthority::OwnSize,
        (RowReach::LastResort, ..) => RowAuthority::LastResort,
        (_, Some(_), None) if !is_default => logic.authority(),
        _ => RowAuthority::None,
    };
    let unused = if sublib.reach == RowReach::OwnSize {
        let (tables, measured) = own_size::tables(build, file, &logic)?;
        let typed = measured.into_iter().map(|x| (file.problem.clone(), x));
        summary.measured.extend(typed);
        let wins = budget::wins(&tables);
        logic.selection = tables;
        (0..file.solutions as u32)
            .filter(|x| !wins.contains_key(x))
            .collect()
    } else {
        own_size::remove(&mut logic)
    };
    let mut candidates = Vec::new();
    for (position, entry) in logic.solutions.into_iter().enumerate() {
        let origin = |line| SolutionOrigin {
            path: file.path.clone(),
            line,
            position,
        };
        match entry {
            _ if chosen.is_some_and(|chosen| !chosen.contains(&position)) => {}
            _ if unused.contains(&(position as u32)) => {}
            Ok(entry) => {
                let profile = modelled_on.filter(|_| !entry.kernel.is_packed());
                let profile = profile.map(|x| tensile_model::profile(&entry.kernel, x));
                let kernel = NamedKernel::main(entry.kernel, origin(entry.line), build.short_names);
                let (name, index) = (kernel.name.clone(), first_index + position as u32);
                let record = index::SolutionRecord {
                    profile,
                    authority,
                    name,
                    index,
                    ..entry.record
                };
                candidates.push(LoadedSolution { kernel, record });
            }
            Err(error) if build.settings.keep_going => {
                summary.left_out.push((origin(0), error.into()))
            }
            Err(error) => return Err(error.into()),
        }
    }
    let settings = build.settings;
    let is_asked = |list: &[_]| list.contains(&file.problem.types);
    let is_added = is_asked(&settings.added_types) || is_asked(&settings.filter.types);
    let is_optional = sublib.borrowed_from.is_some() || is_default && is_added;
    if settings.keep_going || is_optional {
        candidates = drop_unbuildable(build, sublib, file, candidates, summary)?;
    }

    let mut selection = logic.selection;
    let mut indices = vec![None; file.solutions];
    for candidate in &candidates {
        indices[candidate.kernel.origin.position] = Some(candidate.record.index);
    }
    renumber(&mut selection, |old| indices[old as usize]);
    let is_trimmed = !is_default && sublib.reach != RowReach::OwnSize;
    let budget = build.settings.kernel_budget.filter(|_| is_trimmed);
    // Without rows the model chooses. Rows replace it where it cannot run, and rank for a budget.
    let is_modelled = selection.is_empty() && !candidates.is_empty();
    if is_modelled
        && (!is_for_runtime || budget.is_some())
        && let Some(processor) = sublib.processor()
    {
        let solutions = candidates.iter().filter_map(|x| match &x.kernel.spec {
            KernelSpec::Gemm(kernel) => Some((x.record.index, kernel, &x.record.size_mapping)),
            _ => None,
        });
        let solutions = Vec::from_iter(solutions);
        selection.push(match sublib.variant.abi {
            Abi::Hipblaslt => rows::grid(&solutions, processor, is_default),
            _ => rows::table(&solutions, processor),
        });
        let wins = budget::wins(&selection);
        // hipBLASLt's callers stop at the first gap in the solutions' numbers.
        let keeps_all = sublib.variant.abi == Abi::Hipblaslt;
        candidates.retain(|x| keeps_all || wins.contains_key(&x.record.index));
    }
    if let Some(budget) = budget {
        keep_within(budget, &mut candidates, &mut selection);
    }
    Ok((candidates, selection))
}

fn keep_within(budget: usize, candidates: &mut Vec<LoadedSolution>, selection: &mut [Row]) {
    let records: Vec<_> = candidates.iter().map(|x| &x.record).collect();
    let substitutes = budget::substitutes(&records, selection, budget);
    candidates.retain(|x| substitutes.get(&x.record.index) == Some(&x.record.index));
    renumber(selection, |old| substitutes.get(&old).copied());
}

/// Generates each kernel ahead of time, and drops the failures that may be left out.
fn drop_unbuildable(
    build: &Build,
    sublib: &SubLibraryPlan,
    file: &LogicDescription,
    candidates: Vec<LoadedSolution>,
    summary: &mut SubLibrarySummary,
) -> Result<Vec<LoadedSolution>> {
    let check = |candidate: &LoadedSolution| {
        let (kernel, language) = (&candidate.kernel, candidate.language());
        let mut targets = build
            .targets
            .for_language(sublib.processor(), language)
            .into_iter();
        targets.try_for_each(|target| {
            build
                .check_kernel(kernel, target, language)
                .map_err(|cause| (target, cause))
        })
    };
    let results = parallel::map(&candidates, check);
    let is_default = build.logic_files.is_default(&file.path);
    let mut passed = Vec::new();
    for (candidate, result) in candidates.into_iter().zip(results) {
        match result {
            Ok(()) => passed.push(candidate),
            Err((_, tensile_codegen::Error::Unsupported { feature, .. }))
                if sublib.borrowed_from.is_some() || is_default =>
            {
                summary
                    .unsupported
                    .insert((feature, type_name(&file.problem)));
            }
            // `only_types` may name types that only the logic can serve.
            Err(_)
                if is_default
                    && !build.settings.added_types.contains(&file.problem.types)
                    && build.settings.filter.types.contains(&file.problem.types) => {}
            Err((target, cause)) if build.settings.keep_going => {
                let origin = candidate.kernel.origin;
                let error = origin.error(format!("cannot be built for {target}: {cause}"));
                summary.left_out.push((origin, error));
            }
            Err((target, cause)) => return Err(candidate.kernel.error(target, &cause)),
        }
    }
    Ok(passed)
}

fn type_name(problem: &ProblemType) -> String {
    match (problem.input_rounding, problem.types.a, problem.types.b) {
        (InputRounding::Xf32, ..) => "xf32".into(),
        (_, a, b) if a == b => a.to_string(),
        (_, a, b) => format!("{a} x {b}"),
    }
}
