//! Reads upstream's tuning configs. Every error names its line, and is found before any work.

pub(crate) mod alternate;
mod convolution;
mod domains;
mod globals;
mod library_logic;
mod limits;
mod lite;
mod padding;
mod priority;
mod problem;
pub mod propose;
mod range;
mod shrink;
mod size;
mod sizes;
mod space;
mod targets;
#[cfg(test)]
mod tests;
mod weight_tiles;

use anyhow::{anyhow, ensure};
use tensile_build::folder::{IndexLayout, Merging};
use tensile_core::{Abi, Processor};
use tensile_logic::Dialect;
use tensile_logic::maps::solution_keys;
use tensile_logic::yaml::{Document, Node, Result, YamlError, spelling};

use crate::bench::{Fill, Method};
use crate::{SearchOptions, sampling};

pub use globals::Globals;
pub use library_logic::LibraryLogic;
pub use problem::ProblemSpec;

pub use lite::EpilogueChoices;
pub(super) use lite::LIBRARY_TYPES;
pub use size::Size;
pub(super) use size::indices;
pub use sizes::SizeList;
pub use space::ForkSpace;

const SECTIONS: [&str; 6] = [
    "GlobalParameters",
    "BenchmarkProblems",
    "LibraryLogic",
    "LibraryClient",
    "TestParameters",
    "UseCache",
];
const STEPS: [&str; 4] = [
    "BenchmarkCommonParameters",
    "ForkParameters",
    "BenchmarkFinalParameters",
    "CustomKernels",
];
/// The keys of `BenchmarkFinalParameters` in both dialects. Upstream has only the first.
const FINAL_KEYS: [&str; 4] = [
    "ProblemSizes",
    "Priorities",
    "DataInitTypeBeta",
    "MaxWorkspaceSize",
];
/// Upstream dropped these steps, and accepts them only empty.
const LEGACY_STEPS: [&str; 4] = [
    "InitialSolutionParameters",
    "BenchmarkForkParameters",
    "JoinParameters",
    "BenchmarkJoinParameters",
];

/// The largest of upstream's test configs has 23 groups.
const MAX_GROUPS: usize = 2000;

/// A tuning config.
#[derive(Clone, Debug, Default)]
pub struct Config {
    dialect: Dialect,
    pub(crate) globals: Globals,
    /// The groups of every problem type, in the config's order.
    pub(crate) groups: Vec<ConfigGroup>,
    pub(crate) logic: LibraryLogic,
    /// The targets that `TestParameters` says to skip.
    pub skipped: Vec<String>,
    /// Harmless mistakes in the config.
    pub(crate) warnings: Vec<YamlError>,
}

/// Parameters to fork over, and the sizes at which to benchmark them.
#[derive(Clone, Debug)]
pub struct ConfigGroup {
    /// The problem type's name and a number, as in `Cijk_Ailk_Bljk_SB_00`.
    pub name: String,
    pub spec: ProblemSpec,
    pub space: ForkSpace,
    pub sizes: SizeList,
    /// The epilogues of its calls.
    pub epilogues: EpilogueChoices,
    /// Its own `DataInitTypeBeta`.
    pub beta: Option<Fill>,
    /// Its own `MaxWorkspaceSize`.
    pub workspace_limit: Option<u64>,
    /// `Priorities`: a number for each size. Under a time limit, the lowest of all groups goes first.
    priorities: Vec<u32>,
}

impl ConfigGroup {
    /// Returns the sizes that a run tunes, and their priorities.
    pub(crate) fn sample(&self, limits: &SearchOptions) -> (Vec<Size>, Vec<u32>) {
        let most = limits.max_sizes.map(usize::from);
        let numbers = sampling::sample(self.sizes.count(), most, limits.seed);
        let sizes = self.sizes.select(&self.spec, &numbers);
        let priority = |&x: &u128| self.priorities.get(x as usize).copied().unwrap_or(u32::MAX);
        let priorities = numbers.iter().take(sizes.len()).map(priority).collect();
        (sizes, priorities)
    }
}

impl Config {
    /// Reads the text of a config, which messages call `name`. `overrides` are `KEY=VALUE`.
    pub fn parse(name: &str, text: &str, overrides: &[String]) -> anyhow::Result<Self> {
        // Upstream's YAML parser accepts a comment directly after a bracket, and its configs have some.
        let spaced;
        let mut document = Document::parse(text);
        if document.is_err() && (text.contains("]#") || text.contains("}#")) {
            spaced = text.replace("]#", "] #").replace("}#", "} #");
            document = Document::parse(&spaced);
        }
        let config = document.and_then(|document| Config::read(document.root()));
        let config = config.map_err(|error| anyhow!("{name}:{error}"))?;
        config.overridden(name, overrides)
    }

    pub(crate) fn overridden(self, name: &str, overrides: &[String]) -> anyhow::Result<Self> {
        let mut config = self;
        for assignment in overrides {
            let refuse = |cause: &str| anyhow!("--global-parameters {assignment}: {cause}");
            let split = assignment.split_once('=');
            let (key, value) = split.ok_or_else(|| refuse("write KEY=VALUE"))?;
            let (text, mut unknown) = (format!("{key}: {value}\n"), Vec::new());
            let read =
                Document::parse(&text).and_then(|x| config.globals.read(x.root(), &mut unknown));
            if let Some(error) = read.err().or(unknown.pop()) {
                return Err(refuse(&error.message));
            }
            if key == "Architecture" && !config.logic.is_fallback() {
                config.logic.architecture = None;
            }
        }
        let library = config.globals.library();
        ensure!(
            library.layout != IndexLayout::Lazy || library.merging != Merging::Never,
            "{name}: `LazyLibraryLoading` needs `MergeFiles`; change one of them"
        );
        Ok(config)
    }

    /// Gives 8-bit floats the encoding of the processor that it is tuned for.
    pub(crate) fn adapt_to(&mut self, processor: Processor) -> anyhow::Result<()> {
        let mut kinds = self.groups.iter_mut().map(|group| &mut group.spec);
        Ok(kinds.try_for_each(|spec| spec.adapt_to(processor))?)
    }

    /// Returns the ABI of its kernels, which its dialect implies.
    pub(crate) fn abi(&self) -> Abi {
        self.dialect.abi()
    }

    /// Expands each group's last combination and its first and last size, for the fuzzer.
    #[doc(hidden)]
    pub fn expand_extremes(&self) {
        for group in &self.groups {
            group.space.nth(group.space.count() - 1);
            let ends = [0, group.sizes.count() - 1];
            for size in group.sizes.select(&group.spec, &ends) {
                size.cut_down(&group.spec.problem, 1 << 20);
            }
        }
    }

    fn read(root: Node) -> Result<Self> {
        if !root.is_map() {
            return Err(root.expected("a config: a map with `BenchmarkProblems`"));
        }
        spelling::only(root, &SECTIONS)?;
        limits::check("the config", root, limits::CONFIG)?;
        let mut config = Config::default();
        if let Some(map) = root.get("LibraryLogic")? {
            config.logic = LibraryLogic::read(map)?;
        }
        if let Some(tests) = root.get("TestParameters")? {
            let marks = domains::words(tests.get("marks")?)?;
            let targets = marks.iter().filter_map(|mark| mark.strip_prefix("skip-"));
            config.skipped = targets.map(str::to_owned).collect();
        }
        let problems = root.require("BenchmarkProblems")?;
        if config.logic.library_type.is_some() || lite::has_lite_key(problems) {
            config.dialect = Dialect::Lite;
            config.globals.method.workspace_limit = lite::WORKSPACE_LIMIT;
        }
        if let Some(map) = root.get("GlobalParameters")? {
            config.globals.read(map, &mut config.warnings)?;
        }
        let groups = |problem: Node| problem.items().map_or(1, |items| items.count().max(2) - 1);
        if problems.items()?.map(groups).sum::<usize>() > MAX_GROUPS {
            let message = format!("the config has over {MAX_GROUPS} groups; split it");
            return Err(problems.error(message));
        }
        problems.items()?.try_for_each(|x| config.read_problem(x))?;
        let message = "`BenchmarkProblems` is empty; add a problem type and a group";
        match config.groups.is_empty() {
            true => Err(problems.error(message)),
            false => Ok(config),
        }
    }

    /// Reads a problem type and its groups. One without a group gets the default group.
    fn read_problem(&mut self, problem: Node) -> Result<()> {
        let [first] = problem.first_items("a list of a problem type and its groups")?;
        limits::check("a problem type", first, limits::ITEM)?;
        let spec = ProblemSpec::read(first, self.dialect)?;
        let mut groups = problem.items()?.skip(1).peekable();
        if groups.peek().is_none() {
            self.groups.push(self.default_group(&spec));
        }
        for node in groups {
            self.check_steps(node)?;
            let mut group = self.default_group(&spec);
            for step in &STEPS[..2] {
                let section = node.get(step)?;
                section.map_or(Ok(()), |section| group.space.read(section))?;
            }
            if let Some(step) = node.get("BenchmarkFinalParameters")? {
                self.read_final_step(step, &mut group)?;
            }
            self.groups.push(group);
        }
        Ok(())
    }

    /// Returns the next group of a problem type, with the default settings.
    fn default_group(&self, spec: &ProblemSpec) -> ConfigGroup {
        let name = spec.name();
        let has_same_name = |x: &&ConfigGroup| x.name.rsplit_once('_').is_some_and(|x| x.0 == name);
        let number = self.groups.iter().filter(has_same_name).count();
        ConfigGroup {
            name: format!("{name}_{number:02}"),
            spec: spec.clone(),
            space: ForkSpace::new(self.dialect),
            sizes: SizeList::default_for(spec),
            epilogues: EpilogueChoices::default(),
            beta: None,
            workspace_limit: None,
            priorities: Vec::new(),
        }
    }

    fn read_final_step(&mut self, step: Node, group: &mut ConfigGroup) -> Result<()> {
        let (mut sizes, mut method) = (Vec::new(), Method::default());
        for map in step.items()? {
            spelling::only(map, &[&FINAL_KEYS[..], &lite::FINAL_KEYS[..]].concat())?;
            map.each_entry(&mut |name, _, value| match name {
                "ProblemSizes" => SizeList::read(value, &group.spec).map(|x| sizes.push(x)),
                "Priorities" => value.integers().map(|x| group.priorities = x),
                "DataInitTypeBeta" => globals::set_method(&mut method, name, value)
                    .map(|()| group.beta = Some(method.beta)),
                "MaxWorkspaceSize" => globals::set_method(&mut method, name, value)
                    .map(|()| group.workspace_limit = Some(method.workspace_limit)),
                _ => group.epilogues.read(name, value),
            })?;
        }
        if let Some(all) = sizes.into_iter().reduce(SizeList::chain) {
            group.sizes = all;
        }
        for missing in group.epilogues.restrict_to(&group.spec) {
            let warning =
                format!("the problem type does not support {missing}, so no call uses it");
            self.warnings.push(step.error(warning));
        }
        Ok(())
    }

    fn check_steps(&mut self, group: Node) -> Result<()> {
        group.each_entry(&mut |name, key, value| {
            if name == "CustomKernels" && !value.is_off() {
                Err(key.error("`CustomKernels` is not supported; give the kernel's parameters under `ForkParameters`"))
            } else if LEGACY_STEPS.contains(&name) && !value.is_off() {
                Err(key.error(format!("`{name}` must be empty; move its parameters to `ForkParameters`")))
            } else if STEPS.contains(&name) || LEGACY_STEPS.contains(&name) {
                Ok(())
            } else if solution_keys(self.dialect).any(|(known, _)| known == name) {
                let error = key.error(format!("`{name}` is outside `ForkParameters`; move it there, or correct its indent"));
                if space::has_effect(key, self.dialect)? {
                    return Err(error);
                }
                self.warnings.push(error);
                Ok(())
            } else {
                Err(spelling::unknown(key, STEPS.into_iter().chain(LEGACY_STEPS)))
            }
        })
    }
}
