//! Decides which logic files make which sub-libraries.
//!
//! Every chosen file is read here once, so that broken logic fails before anything is compiled.
//! Only a short description of each is kept, so memory does not grow with the logic.

mod defaults;
mod donors;
mod sub_library;
mod tunings;

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use tensile_core::{Abi, Processor};
use tensile_logic::{CardFilter, Logic, LogicPath, LogicTarget, read_text};

use crate::digest::Digest;
use crate::error::{Error, ErrorKind, Result};
use crate::loaded::LoadedLogic;
use crate::parallel;
use crate::reach::RowReach;
use crate::report::BuildReporter;
use crate::settings::{BuildSettings, Consumer};
use crate::targets::Targets;
use crate::{naming, sort};
use donors::donors_for;

pub(crate) use sub_library::{LogicDescription, SubLibraryPlan};
use tunings::PlacedLogic;

/// The processors whose files a target processor uses.
#[derive(Clone, Copy, Default)]
struct Donors {
    /// The one whose logic it uses, which may be itself.
    logic: Option<Processor>,
    /// The relative whose tunings it borrows, if it has no other logic. A tuning of its own never
    /// ends its borrowing.
    tunings: Option<Processor>,
}

/// The files that a build reads.
pub(crate) struct LogicFiles {
    files: Vec<LogicPath>,
    /// The logic that is in memory, the default kernels included, by its path.
    loaded: HashMap<PathBuf, LoadedLogic>,
    /// The paths of the default kernels, sorted.
    defaults: Vec<PathBuf>,
    /// Those of each target processor, unless the build takes only fallback logic.
    donors: BTreeMap<Processor, Donors>,
    /// Whether TensileLite's logic for AMD's cards gets hipBLASLt's ABI.
    is_for_hipblaslt: bool,
}

impl LogicFiles {
    /// Targets that came with `all` and have no logic are taken out of `targets`.
    pub fn new(
        settings: &BuildSettings,
        consumer: Consumer,
        targets: &mut Targets,
        report: &BuildReporter,
    ) -> Result<Self> {
        let (roots, mut loaded) = (&settings.logic, settings.loaded_logic.clone());
        let has_defaults = !settings.without_defaults;
        if roots.is_empty() && loaded.is_empty() && !has_defaults {
            return Err(Error::settings(
                "there are no default kernels and no logic; call `.logic_dir(\"logic\")`",
            ));
        }
        if (settings.experts || !settings.weights.is_empty())
            && (consumer, has_defaults) != (Consumer::Runtime, true)
        {
            return Err(Error::settings(
                "quantised weights and experts need the default kernels, in a library \
                 for tensile-rt",
            ));
        }
        defaults::check_weights(settings)?;
        let processors = Vec::from_iter(targets.processors());
        defaults::check_sparsity(settings, consumer, &processors)?;
        defaults::check_hipblaslt(settings, &processors)?;
        let mut files = tensile_logic::find(roots)?;
        files.extend(loaded.iter().map(|logic| LogicPath::from(&*logic.0)));
        let has_fallback = files.iter().any(|x| x.target == LogicTarget::Fallback);
        let has = |&processor: &Processor, is_tuning| {
            let target = LogicTarget::Processor(processor);
            files
                .iter()
                .any(|x| x.target == target && x.is_tuning == is_tuning)
        };

        let mut donors = BTreeMap::new();
        for processor in targets.processors().collect::<Vec<_>>() {
            let relatives = donors_for(processor).iter().copied();
            let mut candidates = [processor].into_iter().chain(relatives.clone());
            let logic = candidates.find(|x| has(x, false));
            let mut relatives = relatives.filter(|&x| x != processor && logic.is_none());
            let tunings = relatives.find(|x| has(x, true));
            let has_files = logic.or(tunings).is_some() || has(&processor, true);
            if has_defaults || has_fallback || has_files && !targets.fallback_only {
                if !targets.fallback_only {
                    donors.insert(processor, Donors { logic, tunings });
                }
            } else if targets.is_named(processor) {
                return Err(no_logic_for(processor.name(), roots, &files));
            } else {
                targets.remove(processor);
            }
        }
        if targets.processors().next().is_none() {
            return Err(no_logic_for("any target", roots, &files));
        }
        for (&processor, donors) in &donors {
            match donors.logic {
                Some(donor) if donor == processor => {}
                Some(donor) if has(&processor, true) => report.notice(format!(
                    "{processor} has only tuned sizes of its own; using {donor}'s logic \
                     for the others"
                )),
                Some(donor) => report.notice(borrowing(processor, donor)),
                None if has(&processor, true) => {}
                None => report.detail(&format!("{processor} has no logic of its own")),
            }
        }
        files.retain(|file| match &file.target {
            LogicTarget::Fallback => true,
            LogicTarget::Processor(processor) if file.is_tuning => donors
                .iter()
                .any(|x| x.0 == processor || x.1.tunings == Some(*processor)),
            LogicTarget::Processor(processor) => {
                donors.values().any(|x| x.logic == Some(*processor))
            }
            LogicTarget::Unsupported(name) => {
                report.notice(format!(
                    "the logic for {name} is skipped: it is not a known target"
                ));
                false
            }
        });
        let mut defaults = Vec::new();
        for processor in targets.processors().filter(|_| has_defaults) {
            for logic in defaults::logic(settings, consumer, processor) {
                defaults.push(logic.path.clone());
                loaded.push(LoadedLogic(logic.into()));
            }
        }
        sort::distinct(&mut defaults);
        Ok(LogicFiles {
            files,
            loaded: loaded.into_iter().map(|x| (x.0.path.clone(), x)).collect(),
            defaults,
            donors,
            is_for_hipblaslt: settings.logic_for_hipblaslt
                && targets.processors().any(|x| !x.is_cuda()),
        })
    }

    fn loaded(&self, path: &Path) -> Option<&Logic> {
        self.loaded.get(path).map(|logic| &*logic.0)
    }

    /// Whether a path stands for default kernels.
    pub fn is_default(&self, path: &Path) -> bool {
        self.defaults
            .binary_search_by(|x| x.as_path().cmp(path))
            .is_ok()
    }

    /// Returns the logic of this path, from memory or else from its file.
    pub fn read(&self, path: &Path, build_target: Option<Processor>) -> Result<Logic> {
        Ok(self.adapted(self.as_written(path, build_target)?))
    }

    fn as_written(&self, path: &Path, build_target: Option<Processor>) -> Result<Logic> {
        Ok(match self.loaded(path) {
            Some(logic) => logic.clone(),
            None => Logic::read_for(path, build_target)?,
        })
    }

    fn adapted(&self, logic: Logic) -> Logic {
        let is_for_amd = logic.hardware.is_none_or(|x| !x.processor.is_cuda());
        match self.is_for_hipblaslt && is_for_amd && logic.variant.abi == Abi::Native {
            true => logic.for_hipblaslt(),
            false => logic,
        }
    }

    pub fn files_of(&self, processor: Processor) -> impl Iterator<Item = &Path> {
        let donors = self.donors.get(&processor).copied().unwrap_or_default();
        let is_wanted = move |file: &&LogicPath| match file.target {
            LogicTarget::Processor(own) if file.is_tuning => {
                own == processor || Some(own) == donors.tunings
            }
            LogicTarget::Processor(own) => Some(own) == donors.logic,
            _ => true,
        };
        self.files
            .iter()
            .filter(is_wanted)
            .map(|file| file.path.as_path())
    }

    /// Returns a digest of the files' contents and order.
    pub fn digest(&self) -> Result<Digest> {
        let files = Vec::from_iter(self.files.iter().filter(|x| self.loaded(&x.path).is_none()));
        let digest = |file: &&LogicPath| Ok(Digest::of((&file.path, read_text(&file.path)?)));
        Ok(Digest::of(parallel::try_map(&files, digest)?))
    }

    /// Returns the sub-libraries, sorted by name.
    pub fn sub_libraries(
        &self,
        settings: &BuildSettings,
        targets: &Targets,
        report: &BuildReporter,
    ) -> Result<Vec<SubLibraryPlan>> {
        // Every file is read, so that the error is always that of the first broken one.
        let descriptions = parallel::map(&self.files, |file| {
            let logic = self.as_written(&file.path, None)?;
            let is_stochastic = logic.problem.stochastic_rounding;
            let logic = self.adapted(logic);
            if is_stochastic && !logic.problem.stochastic_rounding {
                report.notice(format!(
                    "{}: hipBLASLt passes no seed for `StochasticRounding`, so these kernels \
                     round to nearest",
                    file.path.display()
                ));
            }
            describe(logic, settings, report)
        });
        let descriptions = descriptions.into_iter().collect::<Result<Vec<_>>>()?;
        let descriptions = Vec::from_iter(descriptions.into_iter().flatten());
        let mut sublibs = HashMap::new();
        for place in self.places(&descriptions, report)? {
            let (file, hardware, reach) = (place.file, place.hardware, place.reach);
            let name = naming::sub_library(&file.problem, file.variant, hardware, reach);
            let sublib = sublibs
                .entry(name.clone())
                .or_insert_with(|| SubLibraryPlan {
                    name,
                    hardware,
                    variant: file.variant,
                    borrowed_from: place.borrowed_from,
                    reach,
                    files: Vec::new(),
                    first_index: 0,
                });
            sublib.files.push(file);
        }
        let mut sublibs: Vec<_> = sublibs.into_values().collect();
        sort::by(&mut sublibs, |a, b| a.name.cmp(&b.name));
        sub_library::assign_indices(&mut sublibs)?;
        let serves = |processor| sublibs.iter().any(|sublib| sublib.serves(Some(processor)));
        match targets
            .processors()
            .find(|&p| !serves(p) && (targets.is_named(p) || sublibs.is_empty()))
        {
            Some(processor) => Err(Error::new(
                ErrorKind::Logic,
                format!(
                    "no solution is left for {processor}; add logic for it, or widen the filters"
                ),
            )),
            None => Ok(sublibs),
        }
    }

    /// Returns every use of these files and of the default kernels.
    fn places(
        &self,
        files: &[LogicDescription],
        report: &BuildReporter,
    ) -> Result<Vec<PlacedLogic>> {
        // The encoding of TensileLite's 8-bit floats depends on the card.
        let borrow = |file: &LogicDescription, processor| match file.variant.abi {
            Abi::Native | Abi::Hipblaslt => Ok(LogicDescription::of(
                &self.read(&file.path, Some(processor))?,
            )),
            Abi::Rocblas => Result::Ok(file.clone()),
        };
        let place = |file, hardware, borrowed_from| PlacedLogic {
            file,
            hardware,
            borrowed_from,
            reach: RowReach::Nearest,
        };
        let mut places = Vec::new();
        for file in files.iter().filter(|file| !file.is_tuning) {
            for (hardware, borrowed_from) in self.recipients(file.hardware) {
                let file = match hardware.filter(|_| borrowed_from.is_some()) {
                    Some(recipient) => borrow(file, recipient.processor)?,
                    None => file.clone(),
                };
                places.push(place(file, hardware, borrowed_from));
            }
        }
        for logic in self.defaults.iter().filter_map(|path| self.loaded(path)) {
            places.push(place(LogicDescription::of(logic), logic.hardware, None));
        }
        let mut tuned = Vec::new();
        for (&processor, &Donors { tunings: donor, .. }) in &self.donors {
            let of = |card| {
                (files.iter()).filter(move |x| x.has_own_size_rows && x.purpose.processor == card)
            };
            let borrows = of(donor).map(|file| borrow(file, processor));
            let borrows = borrows.collect::<Result<Vec<_>>>()?;
            let own = Vec::from_iter(of(Some(processor)));
            let new = tunings::place(processor, &own, &borrows, &places);
            if let Some(donor) = donor.filter(|_| own.is_empty() && !new.is_empty()) {
                report.notice(borrowing(processor, donor));
            }
            tuned.extend(new);
        }
        places.extend(tuned);
        Ok(places)
    }

    /// Returns the cards that use a file, each with the donor if the file is borrowed.
    fn recipients(
        &self,
        tuned_for: Option<CardFilter>,
    ) -> Vec<(Option<CardFilter>, Option<Processor>)> {
        let Some(hardware) = tuned_for else {
            return vec![(None, None)];
        };
        let donor = hardware.processor;
        let recipients = self.donors.iter().filter(|x| x.1.logic == Some(donor));
        let recipient = |(&processor, _)| {
            let card = CardFilter {
                processor,
                ..hardware
            };
            (Some(card), (donor != processor).then_some(donor))
        };
        recipients.map(recipient).collect()
    }
}

fn borrowing(processor: Processor, donor: Processor) -> String {
    format!("{processor} has no logic of its own; using {donor}'s, compiled for {processor}")
}

fn no_logic_for(target: &str, roots: &[PathBuf], files: &[LogicPath]) -> Error {
    let name = |target: &LogicTarget| match target {
        LogicTarget::Fallback => "fallback".into(),
        LogicTarget::Processor(processor) => processor.to_string(),
        LogicTarget::Unsupported(name) => name.clone(),
    };
    let mut known = Vec::from_iter(files.iter().map(|file| &file.target));
    sort::distinct(&mut known);
    let names: Vec<_> = known.into_iter().map(name).collect();
    let roots: Vec<_> = roots
        .iter()
        .map(|root| root.display().to_string())
        .collect();
    let message = format!(
        "{} has no logic for {target}, only for {}; choose such a target, \
         or add the default kernels with `tensile build --for rocblas|hipblaslt --logic`",
        roots.join(", "),
        names.join(", ")
    );
    Error::new(ErrorKind::Logic, message)
}

/// Describes a file, or returns `None` if the filters leave nothing of it.
fn describe(
    logic: Logic,
    settings: &BuildSettings,
    report: &BuildReporter,
) -> Result<Option<LogicDescription>> {
    let path = &logic.path;
    if !settings.filter.admits(&logic.problem) || logic.solutions.is_empty() {
        return Ok(None);
    }
    report.detail(&format!(
        "read {}: {} solutions",
        path.display(),
        logic.solutions.len()
    ));
    for (key, line) in &logic.unknown_keys {
        report.notice(format!(
            "{}:{line}: unknown key {key} is ignored",
            path.display()
        ));
    }
    let mut errors = logic
        .solutions
        .iter()
        .filter_map(|solution| solution.as_ref().err());
    match errors.next() {
        Some(error) if !settings.keep_going => Err(error.clone().into()),
        _ => Ok(Some(LogicDescription::of(&logic))),
    }
}
