//! The inputs, options and statistics of a launch.

/// The shape and the arguments of a launch.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Launch<'a> {
    /// The grid in work-items, not in work-groups. The last group of a dimension may be partial.
    pub grid: [u32; 3],
    /// Work-items in a work-group.
    pub block: [u32; 3],
    /// The explicit arguments. The simulator adds the hidden ones that the metadata asks for.
    pub arguments: &'a [u8],
    /// Bytes of LDS on top of what the kernel declares.
    pub dynamic_lds: u32,
}

impl<'a> Launch<'a> {
    /// Creates a launch of `grid` work-items without dynamic LDS.
    pub fn new(grid: [u32; 3], block: [u32; 3], arguments: &'a [u8]) -> Self {
        Launch {
            grid,
            block,
            arguments,
            dynamic_lds: 0,
        }
    }
}

/// How to run a launch. Start from `Options::default()` and set fields.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// Seeds the order of the work-groups. With one thread, a seed fixes the order exactly.
    pub seed: u64,
    /// Runs only the work-groups with these ids. Ids outside the launch's grid are left out.
    pub groups: Option<Vec<[u32; 3]>>,
    /// Threads to run work-groups on; 0 means one for each core.
    pub threads: usize,
    /// A wave faults as an endless loop once it has executed this many instructions without loading
    /// from new addresses.
    pub step_limit: u64,
    /// The checks to make.
    pub checks: Checks,
}

impl Default for Options {
    fn default() -> Self {
        Options {
            seed: 0,
            groups: None,
            threads: 0,
            step_limit: 50_000_000,
            checks: Checks::ALL,
        }
    }
}

/// The checks that can be turned off. Bounds, declared resources and the step limit always hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Checks {
    /// See [`FaultKind::MissingWait`](crate::FaultKind::MissingWait).
    pub waits: bool,
    /// See [`FaultKind::Hazard`](crate::FaultKind::Hazard).
    pub hazards: bool,
    /// See [`FaultKind::LdsRace`](crate::FaultKind::LdsRace).
    pub lds_races: bool,
    /// See [`FaultKind::Uninitialised`](crate::FaultKind::Uninitialised).
    pub uninitialised: bool,
}

impl Checks {
    /// Every check: the default.
    pub const ALL: Checks = Checks::every(true);
    /// Only the checks that cannot be turned off.
    pub const NONE: Checks = Checks::every(false);

    const fn every(on: bool) -> Checks {
        Checks {
            waits: on,
            hazards: on,
            lds_races: on,
            uninitialised: on,
        }
    }
}

/// The execution counts of a launch. Instructions are counted once for each wave.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Work-groups run.
    pub groups: u64,
    /// Waves run.
    pub waves: u64,
    /// Instructions executed.
    pub instructions: u64,
    /// Multiplications and additions done by matrix instructions.
    pub matrix_flops: u64,
    /// How often each of [`LoadedKernel::instructions`](crate::LoadedKernel::instructions) was executed.
    pub by_instruction: Vec<u64>,
    /// For each instruction, how often it accessed memory or LDS with no lane active.
    pub idle_accesses: Vec<u64>,
}
