//! The options that decide a run's results. The journal stores them, and `run.sh` repeats them.

use std::fmt;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// With a budget, the model chooses among at least this many candidates.
const POOL: usize = 2000;

/// The time that a candidate may take on a GPU at one size, unless the user gives another.
pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

/// How a run may use time and the GPU. It can be resumed with other settings.
#[derive(Clone, Debug)]
pub struct RunPacing {
    /// The time that a candidate may take on a GPU at one size.
    pub timeout: Duration,
    /// The time after which no further timing starts.
    pub time_limit: Option<Duration>,
    /// A file that is locked while the GPU is in use.
    pub lock: Option<PathBuf>,
}

impl Default for RunPacing {
    fn default() -> Self {
        RunPacing {
            timeout: DEFAULT_TIMEOUT,
            time_limit: None,
            lock: None,
        }
    }
}

/// The library whose present choice competes at every size.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Baseline {
    /// The default kernels.
    #[default]
    Defaults,
    /// The library at this absolute path.
    Library(PathBuf),
    /// None, for the checks that study the candidates alone.
    None,
}

/// What is searched, and how.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SearchOptions {
    /// At each size, times only this many candidates: those that the model finds fastest.
    pub budget: Option<NonZeroUsize>,
    /// Samples this many candidates of each group.
    pub max_candidates: Option<NonZeroUsize>,
    /// Samples this many sizes of each group.
    pub max_sizes: Option<NonZeroUsize>,
    /// On the simulator, a winner is validated at a size of at most this many multiplications.
    pub max_multiplies: u64,
    /// The seed of the samples and of the data.
    pub seed: u64,
    /// Also tries the kernels that upstream's generator cannot build.
    pub all_kernels: bool,
    /// `builtin` or `toolchain`.
    pub backend: Option<String>,
    /// `KEY=VALUE` overrides of the config's `GlobalParameters`.
    pub global_parameters: Vec<String>,
    /// What the winners must beat.
    #[serde(default)]
    pub baseline: Baseline,
    /// The compiler, by name or path.
    #[serde(default)]
    pub compiler: Option<PathBuf>,
}

impl Default for SearchOptions {
    /// The options of `tensile tune` without arguments.
    fn default() -> Self {
        SearchOptions {
            budget: None,
            max_candidates: None,
            max_sizes: None,
            max_multiplies: 1 << 34,
            seed: 1,
            all_kernels: false,
            backend: None,
            global_parameters: Vec::new(),
            baseline: Baseline::Defaults,
            compiler: None,
        }
    }
}

impl SearchOptions {
    /// Returns the most candidates that a group may have.
    pub(super) fn candidates(&self) -> Option<usize> {
        let pool = self.budget.map(|budget| budget.get().max(POOL));
        self.max_candidates.map(NonZeroUsize::get).or(pool)
    }

    /// Returns the command-line arguments that give these options.
    pub(super) fn arguments(&self) -> Vec<String> {
        let text = |count: Option<NonZeroUsize>| count.map(|count| count.to_string());
        let library = match &self.baseline {
            Baseline::Library(path) => Some(path),
            _ => None,
        };
        let values = [
            ("budget", text(self.budget)),
            ("max-candidates", text(self.max_candidates)),
            ("max-sizes", text(self.max_sizes)),
            ("max-multiplies", Some(self.max_multiplies.to_string())),
            ("seed", Some(self.seed.to_string())),
            ("backend", self.backend.clone()),
            ("library", library.map(|x| x.display().to_string())),
            (
                "cxx-compiler",
                self.compiler.as_ref().map(|x| x.display().to_string()),
            ),
        ];
        let overrides = self.global_parameters.iter();
        let overrides = overrides.map(|value| ("global-parameters", Some(value.clone())));
        let values = values.into_iter().chain(overrides);
        let values = values.filter_map(|(name, value)| Some(format!("--{name}={}", value?)));
        let flag = self.all_kernels.then(|| "--all-kernels".into());
        values.chain(flag).collect()
    }
}

/// One of several equal parts of a run's candidates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    /// The shard's index, counted from 1.
    pub(crate) number: usize,
    /// The number of shards.
    pub(crate) of: usize,
}

impl Shard {
    /// Assigns candidates round-robin, since neighbours take about the same time.
    pub(super) fn has(self, group: usize, candidate: usize) -> bool {
        (group + candidate) % self.of == self.number - 1
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = |(k, n): (&str, &str)| k.parse().ok().zip(n.parse().ok());
        let numbers = text.split_once('/').and_then(parse);
        let shard = numbers.map(|(number, of)| Shard { number, of });
        let shard = shard.filter(|shard| (1..=shard.of).contains(&shard.number));
        shard.ok_or("write K/N with K from 1 to N, as in 2/8")
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.of)
    }
}
