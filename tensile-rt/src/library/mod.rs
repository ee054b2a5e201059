//! Opens libraries, and plans problems with their solutions.

mod cache;

use std::borrow::Cow;
use std::fmt;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use cache::PlanCache;

use crate::call_log::LoggedCall;
use crate::first_use::Winners;
use crate::plan::Schedule;
use crate::problem::{FoldedForm, Query};
use crate::select;
use crate::select::explain::{Explanation, explain};
use crate::select::model::SelectionRule;
use crate::select::sub_library::{LoadedIndex, SubLibrary};
use crate::store::names::{self, IndexLocation};
use crate::store::{self, FileStore};
use crate::{
    Device, Error, GroupPlan, Hardware, InputRounding, Plan, Problem, Processor, Solution, Target,
};

/// Kernels for one or more targets, and the index that chooses among them.
///
/// It comes from [`include_library!`](crate::include_library) or [`Library::open`].
pub struct Library {
    name: &'static str,
    embedded: &'static [u8],
    opened: OnceLock<OpenLibrary>,
}

struct OpenLibrary {
    /// The root index files, in order of preference. A root without a processor serves all.
    roots: Vec<(Option<Processor>, SubLibrary)>,
    targets: Vec<Target>,
    cache: PlanCache,
    winners: Winners,
}

impl Library {
    /// Wraps the bytes of a container, which are not parsed until the library is first used.
    pub const fn embedded(name: &'static str, container: &'static [u8]) -> Self {
        Library {
            name,
            embedded: container,
            opened: OnceLock::new(),
        }
    }

    /// Opens a library on disk, built by this project or by AMD. `path` is the library's folder,
    /// the parent of a `library/` folder, a root index file, or a container.
    ///
    /// # Errors
    /// [`Error::Read`] or [`Error::BadLibrary`]. Files are read when they are first needed, so
    /// later calls can return these errors too.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let metadata = path.metadata().map_err(store::read_error(path))?;
        let (store, only) = if metadata.is_dir() {
            let inner = path.join("library");
            let folder = if inner.is_dir() { &inner } else { path };
            (FileStore::folder(folder), None)
        } else if !path.extension().is_some_and(|x| x == "dat" || x == "yaml") {
            let bytes = std::fs::read(path).map_err(store::read_error(path))?;
            let label = path.display().to_string();
            (FileStore::container(label, bytes.into()), None)
        } else {
            let file = path.file_name().unwrap_or_default().to_string_lossy();
            (FileStore::folder(&path.with_file_name(".")), Some(file))
        };
        Ok(Library {
            opened: OpenLibrary::new(store?, only.as_deref())?.into(),
            ..Library::embedded("", &[])
        })
    }

    /// Returns the targets that the library has code for.
    pub fn targets(&self) -> Result<&[Target], Error> {
        Ok(&self.opened()?.targets)
    }

    /// Returns every solution for a target, for any number of compute units.
    pub fn solutions(&self, target: Target) -> Result<Vec<Solution>, Error> {
        let reachable = select::reachable(self.root(target)?.contents()?, target);
        let mut solutions = reachable.solutions;
        for sub_library in reachable.sub_libraries {
            solutions.extend_from_slice(sub_library.solutions()?);
        }
        Ok(solutions)
    }

    /// Returns every solution that [`Library::plan`] could choose and that fits the whole problem.
    pub fn fitting(&self, hardware: &Hardware, problem: &Problem) -> Result<Vec<Solution>, Error> {
        self.ask(hardware, problem, select::all)
    }

    /// Validates a problem and chooses its launches. A recently planned problem is found in a
    /// cache, without allocating.
    ///
    /// # Errors
    /// [`Error::InvalidCall`] for an invalid problem, [`Error::UnsupportedTarget`] for a card that
    /// the library was not built for, and [`Error::NoSolution`] if no kernel fits.
    pub fn plan(&self, hardware: &Hardware, problem: &Problem) -> Result<Plan, Error> {
        let opened = self.opened()?;
        let schedule = opened.cache.get_or_try(hardware, &problem.shape, || {
            opened.first_schedule(hardware, problem)
        })?;
        Ok(Plan::new(schedule, problem))
    }

    /// Tunes each GEMM when it is first planned for this device's card, and keeps the winners in a
    /// file, which is made if it is missing.
    ///
    /// [`Library::plan`] then times its own choice and the model's next few kernels on memory of its
    /// own, and waits for that. So plan before you capture a graph. A call that is in the file is
    /// not timed again. Processes may share the file, and lines that are damaged, or of another
    /// library or card, are skipped. `tensile_build::Builder::winners` embeds the file.
    ///
    /// # Errors
    /// [`Error::Read`] if the file can be neither made nor read, [`Error::BadLibrary`] for a library
    /// folder, which has no model, and the error of a device that has no clock.
    pub fn tune_at_first_use(&self, device: &Device, file: impl AsRef<Path>) -> Result<(), Error> {
        let opened = self.opened()?;
        opened.winners.tune_on(device, file.as_ref())?;
        opened.cache.clear();
        Ok(())
    }

    /// Plans a grouped GEMM: one launch for problems with the same types and transposes. Their
    /// sizes, strides, scalars and epilogues may differ. Among the grouped solutions that fit them
    /// all, it chooses the one that the tables prefer for the largest problem.
    pub fn plan_group(
        &self,
        hardware: &Hardware,
        problems: &[Problem],
    ) -> Result<GroupPlan, Error> {
        let root = self.root(hardware.target)?.contents()?;
        GroupPlan::new(hardware, problems, |largest, group| {
            select::best_for_all(root, largest, group)
        })
    }

    /// Returns the index files that list a target's solutions. Only the root is read for this.
    #[doc(hidden)]
    pub fn sub_libraries(&self, target: Target) -> Result<Vec<SubLibrary>, Error> {
        let root = self.root(target)?;
        let contents = root.contents()?;
        let mut sub_libraries = select::reachable(contents, target).sub_libraries;
        if !contents.solutions.is_empty() {
            sub_libraries.insert(0, root.clone());
        }
        Ok(sub_libraries)
    }

    /// Reports which solution [`Library::plan`] would choose, and why.
    #[doc(hidden)]
    pub fn explain(&self, hardware: &Hardware, problem: &Problem) -> Result<Explanation, Error> {
        self.ask(hardware, problem, |root, query| {
            let mut explanation = explain(root, query)?;
            let winner = self.opened()?.winners.find(root, query)?;
            explanation.chosen =
                (winner.map(|x| (x, SelectionRule::TunedSize))).or(explanation.chosen);
            Ok(explanation)
        })
    }

    /// Returns the index file in which the search for a device starts.
    fn root(&self, device: Target) -> Result<&SubLibrary, Error> {
        self.opened()?.root(device)
    }

    /// Calls `question` with the problem in the folded form in which it would run.
    fn ask<T>(
        &self,
        hardware: &Hardware,
        problem: &Problem,
        question: impl FnOnce(&LoadedIndex, Query<'_>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        problem.shape.validate()?;
        let root = self.root(hardware.target)?.contents()?;
        let form = self
            .opened()?
            .schedule(root, hardware, problem)
            .map(|schedule| schedule.form);
        let shape = &form.unwrap_or(FoldedForm::given(&problem.shape)).shape;
        question(root, Query { hardware, shape })
    }

    fn opened(&self) -> Result<&OpenLibrary, Error> {
        if let Some(opened) = self.opened.get() {
            return Ok(opened);
        }
        let label = format!("the embedded library `{}`", self.name);
        let opened = OpenLibrary::new(
            FileStore::container(label, Cow::Borrowed(self.embedded))?,
            None,
        )?;
        Ok(self.opened.get_or_init(|| opened))
    }
}

impl OpenLibrary {
    /// If `only` is given, that file is the only root, whatever its name.
    fn new(store: FileStore, only: Option<&str>) -> Result<Self, Error> {
        let store = Arc::new(store);
        let root = |name| Some((names::root(name)?, name));
        let mut found = Vec::from_iter(store.names().filter_map(root));
        found.sort_by_key(|&((_, rank), _)| rank);
        let mut roots = Vec::from_iter(found.into_iter().map(|(root, name)| (root.0, name)));
        if let Some(name) = only {
            roots = vec![(names::root(name).and_then(|root| root.0), name)];
        }
        if roots.is_empty() {
            return Err(Error::BadLibrary(format!(
                "{} holds no TensileLibrary*.dat or .yaml; name a folder that create-library wrote",
                store.label()
            )));
        }
        let mut targets = names::targets(store.names());
        targets.retain(|target| roots.iter().any(|root| serves(root.0, *target)));
        let open = |(processor, file): (_, &str)| {
            let location = IndexLocation {
                store: store.clone(),
                file: file.to_owned(),
                lazy: false,
            };
            (processor, SubLibrary::new(location, InputRounding::Exact))
        };
        Ok(OpenLibrary {
            roots: roots.into_iter().map(open).collect(),
            targets,
            cache: PlanCache::new(),
            winners: Winners::new(&store)?,
        })
    }

    fn root(&self, device: Target) -> Result<&SubLibrary, Error> {
        // An index without code objects can still be asked which solution it would choose.
        let has_code = self.targets.is_empty() || self.targets.iter().any(|x| x.runs_on(device));
        let mut roots = self.roots.iter().filter(|root| serves(root.0, device));
        let root = roots.next().filter(|_| has_code).map(|root| &root.1);
        root.ok_or_else(|| Error::UnsupportedTarget {
            device,
            built: self.targets.clone(),
        })
    }

    /// Schedules a problem that is not in the cache. It may be tuned first, and logged from now on.
    fn first_schedule(&self, hardware: &Hardware, problem: &Problem) -> Result<Schedule, Error> {
        let root = self.root(hardware.target)?.contents()?;
        let mut schedule = self.schedule(root, hardware, problem)?;
        if self.winners.tune(root, &schedule, problem) {
            schedule = self.schedule(root, hardware, problem)?;
        }
        schedule.log = LoggedCall::of(&schedule.form.shape);
        Ok(schedule)
    }

    fn schedule(
        &self,
        root: &LoadedIndex,
        hardware: &Hardware,
        problem: &Problem,
    ) -> Result<Schedule, Error> {
        let choose = |query: Query<'_>| {
            let winner = self.winners.find(root, query)?;
            winner.map_or_else(|| select::best(root, query), Ok)
        };
        let operations = || root.tree.operations();
        Schedule::new(hardware, &problem.shape, &operations, &choose)
    }
}

fn serves(root: Option<Processor>, device: Target) -> bool {
    root.is_none_or(|processor| Target::from(processor).runs_on(device))
}

impl fmt::Debug for Library {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let targets = self.opened.get().map(|opened| &opened.targets);
        let mut fields = f.debug_struct("Library");
        fields.field("targets", &targets).finish_non_exhaustive()
    }
}
