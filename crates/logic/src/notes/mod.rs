//! Reads what our tuner notes in the first item of a logic file. Upstream reads only the version
//! there.

#[cfg(any(test, feature = "write"))]
pub(crate) mod write;

use std::collections::{HashMap, HashSet};

use crate::Allowance;
use crate::yaml::{Node, Result, spelling};

const TIMING: &str = "Timing";
const COMPUTE_UNITS: &str = "ComputeUnits";
const NEAREST_ROWS: &str = "NearestRows";
const REPLACES: &str = "Replaces";
const FIRST_ROWS: &str = "FirstRows";
const ON_TOP: &str = "OnTop";
const WITHOUT_ATOMICS: &str = "WithoutAtomics";
const WORKSPACE_AT_MOST: &str = "WorkspaceAtMost";

/// Where a speed comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TimingSource {
    /// The simulator's timing model.
    Modelled,
    /// A GPU's timers.
    Measured,
}

impl TimingSource {
    const ALL: [TimingSource; 2] = [TimingSource::Modelled, TimingSource::Measured];

    /// Returns its name in logic and in reports.
    pub fn name(self) -> &'static str {
        match self {
            TimingSource::Modelled => "modelled",
            TimingSource::Measured => "measured",
        }
    }

    /// Returns the key that lists its sizes, in a file whose rows differ in their timing.
    fn key(self) -> &'static str {
        match self {
            TimingSource::Modelled => "ModelledSizes",
            TimingSource::Measured => "MeasuredSizes",
        }
    }
}

/// A library whose own choice the tuner times against its winners.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rival {
    /// The library that the user named.
    Library,
    /// The default kernels of `tensile-rt`.
    Defaults,
    /// The default kernels of a library for rocBLAS.
    RocblasDefaults,
    /// The logic that the winners were merged into, without default kernels.
    Logic,
}

impl Rival {
    /// All rivals. Journals name them by their position here.
    pub const ALL: [Rival; 4] = [
        Rival::Library,
        Rival::Defaults,
        Rival::RocblasDefaults,
        Rival::Logic,
    ];

    /// Returns the key that lists the sizes at which it was no slower than the winner.
    fn key(self) -> &'static str {
        match self {
            Rival::Library => "BeatenByLibrary",
            Rival::Defaults => "BeatenByDefaults",
            Rival::RocblasDefaults => "BeatenByRocblasDefaults",
            Rival::Logic => "BeatenByLogic",
        }
    }
}

/// What a file says about all its tuned rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TuningScope {
    /// The compute units of the card that they were tuned on.
    pub compute_units: Option<u32>,
    /// Whether they serve the sizes near them too, as the rows of AMD's logic do.
    pub nearest_rows: bool,
    /// Whether modelled rows take their sizes from measured ones.
    pub replaces: bool,
    /// The rows that it had before a merge added more. Only those may serve other sizes.
    pub first_rows: Option<usize>,
    /// Whether it was merged onto other logic of our tuner, which then keeps the other sizes.
    pub on_top: bool,
}

/// The tuner's notes in one file.
#[derive(Default)]
pub(crate) struct TunerNotes {
    pub scope: TuningScope,
    /// The timing of all rows.
    timing: Option<TimingSource>,
    listed: HashMap<Vec<u64>, TimingSource>,
    beaten: Vec<(Rival, HashSet<Vec<u64>>)>,
    without_atomics: HashSet<Vec<u64>>,
    workspaces: HashMap<Vec<u64>, u64>,
}

/// A list names all rows of a size by their sizes, or one of them by its sizes and its solution.
fn names(sizes: &[u64], solution: usize) -> [Vec<u64>; 2] {
    [sizes.to_vec(), [sizes, &[solution as u64]].concat()]
}

fn keys() -> Vec<&'static str> {
    let lists = TimingSource::ALL.map(TimingSource::key).into_iter();
    let lists = lists.chain(Rival::ALL.map(Rival::key));
    Vec::from_iter(lists.chain([
        TIMING,
        COMPUTE_UNITS,
        NEAREST_ROWS,
        REPLACES,
        FIRST_ROWS,
        ON_TOP,
        WITHOUT_ATOMICS,
        WORKSPACE_AT_MOST,
    ]))
}

impl TunerNotes {
    pub fn read(root: Node) -> Result<Self> {
        let first = root.items().ok().and_then(|mut items| items.next());
        let Some(first) = first.filter(|first| first.is_map()) else {
            return Ok(TunerNotes::default());
        };
        spelling::no_typos(first, &keys())?;
        let flag = |key| first.get(key)?.map_or(Ok(false), Node::flag);
        let sizes = |key| match first.get(key)? {
            Some(list) => list.items()?.map(Node::integers).collect(),
            None => Result::Ok(HashSet::new()),
        };
        let timing = |node: Node| node.choice(&TimingSource::ALL.map(|x| (x.name(), x)));
        let mut notes = TunerNotes {
            scope: TuningScope {
                compute_units: first.get(COMPUTE_UNITS)?.map(Node::integer).transpose()?,
                nearest_rows: flag(NEAREST_ROWS)?,
                replaces: flag(REPLACES)?,
                first_rows: first.get(FIRST_ROWS)?.map(Node::integer).transpose()?,
                on_top: flag(ON_TOP)?,
            },
            timing: first.get(TIMING)?.map(timing).transpose()?,
            without_atomics: sizes(WITHOUT_ATOMICS)?,
            ..TunerNotes::default()
        };
        let limits = first.get(WORKSPACE_AT_MOST)?.map(Node::items).transpose()?;
        for entry in limits.into_iter().flatten() {
            let [name, bytes] = entry.exact_items("[sizes, bytes]")?;
            notes.workspaces.insert(name.integers()?, bytes.integer()?);
        }
        for timing in TimingSource::ALL {
            let listed = sizes(timing.key())?.into_iter();
            notes.listed.extend(listed.map(|sizes| (sizes, timing)));
        }
        for rival in Rival::ALL {
            notes.beaten.push((rival, sizes(rival.key())?));
        }
        Ok(notes)
    }

    /// Whether our tuner wrote any row.
    pub fn has_rows(&self) -> bool {
        self.timing.is_some() || !self.listed.is_empty()
    }

    /// Whether every row counts only at its own size, if that is known without the table.
    pub fn is_tuning(&self) -> Option<bool> {
        match (self.scope.nearest_rows, self.timing) {
            (false, Some(_)) => Some(true),
            (false, None) if self.has_rows() => None,
            _ => Some(false),
        }
    }

    pub fn timing(&self, sizes: &[u64], solution: usize) -> Option<TimingSource> {
        let listed = |name: Vec<u64>| self.listed.get(&name).copied();
        (self.timing).or_else(|| names(sizes, solution).into_iter().find_map(listed))
    }

    pub fn beaten_by(&self, sizes: &[u64], solution: usize) -> Vec<Rival> {
        let names = names(sizes, solution);
        let lists = (self.beaten.iter()).filter(|list| names.iter().any(|x| list.1.contains(x)));
        Vec::from_iter(lists.map(|list| list.0))
    }

    pub fn ceiling(&self, sizes: &[u64], solution: usize) -> Allowance {
        let names = names(sizes, solution);
        Allowance {
            atomics: !names.iter().any(|x| self.without_atomics.contains(x)),
            workspace: *(names.iter().find_map(|x| self.workspaces.get(x))).unwrap_or(&u64::MAX),
        }
    }
}
