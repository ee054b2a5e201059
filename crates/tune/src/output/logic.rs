//! Makes the logic of a group's candidates, and of a run's winners.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use tensile_core::InputRounding::{Bf16Rounded, Bf16Truncated};
use tensile_core::Processor;
use tensile_logic::{
    Allowance, CardFilter, LogicFile, LogicHeader, LogicMap, LogicRow, Variant, logic_map,
};

use crate::TuningRun;
use crate::config::{Config, ConfigGroup, LIBRARY_TYPES, ProblemSpec, Size};
use crate::results::GroupResults;

/// With the problem type's name added, this is still far below any file system's limit.
const LONGEST_SCHEDULE: usize = 64;

/// Upstream finds a target's logic by these words in the names of the files.
#[rustfmt::skip]
const CARD_NAMES: [(&str, &str); 20] = [
    ("fallback", "hip"), ("gfx803", "r9nano"), ("gfx900", "vega10"), ("gfx906", "vega20"),
    ("gfx908", "arcturus"), ("gfx90a", "aldebaran"), ("gfx940", "aquavanjaram"),
    ("gfx941", "aquavanjaram941"), ("gfx942", "aquavanjaram942"), ("gfx1010", "navi10"),
    ("gfx1011", "navi12"), ("gfx1012", "navi14"), ("gfx1030", "navi21"), ("gfx1031", "navi22"),
    ("gfx1032", "navi23"), ("gfx1034", "navi24"), ("gfx1035", "rembrandt"), ("gfx1100", "navi31"),
    ("gfx1101", "navi32"), ("gfx1102", "navi33"),
];

/// Returns the config's `ScheduleName`, made to contain this card's name. Another card's is dropped.
fn schedule(config: &Config, processor: Processor) -> String {
    let settings = &config.logic;
    let target = match settings.is_fallback() {
        true => "fallback",
        false => processor.name(),
    };
    let card = CARD_NAMES.iter().find(|row| row.0 == target);
    let card = card.map_or(target, |row| row.1);
    let is_a_card = |name: &&str| CARD_NAMES.iter().any(|row| row.1 == *name);
    match settings.schedule.as_deref().filter(|name| !is_a_card(name)) {
        Some(name) if name.contains(card) => name.to_owned(),
        Some(name) => format!("{card}_{name}"),
        None => card.to_owned(),
    }
}

fn empty(run: &TuningRun, spec: &ProblemSpec, hardware: Option<CardFilter>) -> LogicFile {
    let (config, rounding) = (&run.config, spec.problem.input_rounding);
    let header = LogicHeader {
        name: schedule(config, run.card.hardware.target.processor),
        hardware,
        devices: config.logic.devices.clone(),
        variant: Variant {
            abi: config.abi(),
            metric: config.globals.metric,
            alternative_f16: matches!(rounding, Bf16Truncated | Bf16Rounded),
            rounded_f16: rounding == Bf16Rounded,
        },
        library_type: config.logic.library_type.unwrap_or(LIBRARY_TYPES[0]),
    };
    LogicFile::new(header, &spec.problem, spec.keys.clone())
}

/// Returns a candidate as a solution of a logic file.
pub(super) fn solution(results: &GroupResults, candidate: usize) -> LogicMap {
    let mut keys = logic_map! {"SolutionIndex": candidate as u64, "ProblemType": "derive"};
    keys.update(&results.candidates.accepted[candidate].parameters);
    keys
}

/// Returns a group's candidates as logic. Its table only makes them reachable.
pub(crate) fn candidate_file(run: &TuningRun, results: &GroupResults) -> LogicFile {
    let (spec, processor) = (&results.group.spec, run.card.hardware.target.processor);
    let mut file = empty(run, spec, Some(processor.into()));
    for candidate in 0..results.candidates.accepted.len() {
        file.solutions.push(solution(results, candidate));
        file.rows.push(LogicRow {
            sizes: vec![1; spec.problem.index_count().into()],
            solution: candidate,
            speed: 0.0,
            timing: None,
            beaten_by: Vec::new(),
            ceiling: Allowance::ALL,
        });
    }
    file
}

/// Returns the device's target, narrowed by the config's `CUCount` and `IsAPU` if it names that card.
fn hardware(run: &TuningRun) -> Option<CardFilter> {
    let (settings, device) = (&run.config.logic, run.card.hardware);
    let mut card = CardFilter::from(device.target.processor);
    if settings.architecture.as_deref() == Some(card.processor.name())
        && (settings.compute_units).is_none_or(|count| count == device.compute_units)
    {
        (card.compute_units, card.apu) = (settings.compute_units, settings.apu);
    }
    (!settings.is_fallback()).then_some(card)
}

/// Returns the extents, and a GEMM's leading dimensions unless it is dense.
pub(super) fn numbers(spec: &ProblemSpec, size: &Size) -> Vec<u64> {
    let is_dense = *size == Size::dense(&spec.problem, size.extents.clone());
    match is_dense || spec.problem.as_gemm().is_none() {
        true => size.extents.clone(),
        false => [&size.extents[..], &size.leading_dimensions()].concat(),
    }
}

/// Returns the name of a group's winners, and the one for when another problem type has taken that.
pub(super) fn names(config: &Config, processor: Processor, group: &ConfigGroup) -> [String; 2] {
    let safe = |x: char| if x.is_ascii_alphanumeric() { x } else { '_' };
    let mut schedule: String = schedule(config, processor).chars().map(safe).collect();
    schedule.truncate(LONGEST_SCHEDULE);
    [&group.spec.name(), &group.name].map(|name| format!("{schedule}_{name}.yaml"))
}

/// Returns a logic file, by name, for each problem type that has a winner.
pub(super) fn winner_files(run: &TuningRun, all: &[GroupResults]) -> BTreeMap<String, LogicFile> {
    let mut by_problem = BTreeMap::<_, Vec<_>>::new();
    for results in all.iter().filter(|x| x.wins().next().is_some()) {
        let problem = &results.group.spec.problem;
        by_problem.entry(problem).or_default().push(results);
    }
    let mut files = BTreeMap::new();
    for groups in by_problem.into_values() {
        let processor = run.card.hardware.target.processor;
        let [usual, unique] = names(&run.config, processor, groups[0].group);
        let name = if files.contains_key(&usual) {
            unique
        } else {
            usual
        };
        files.insert(name, merge_groups(run, &groups));
    }
    files
}

/// Merges the groups of one problem type. If several have the same size, the best winner gets it.
fn merge_groups(run: &TuningRun, groups: &[&GroupResults]) -> LogicFile {
    let spec = &groups[0].group.spec;
    let mut file = empty(run, spec, hardware(run));
    file.scope.nearest_rows = run.config.logic.nearest_rows;
    file.scope.compute_units = run.card.own_compute_units();
    // The last row of a size is its winner's.
    let mut rows = BTreeMap::<_, Vec<LogicRow>>::new();
    let (mut positions, mut ranks) = (HashMap::new(), HashMap::new());
    for results in groups {
        for (size, _) in results.wins() {
            let sizes = numbers(spec, &results.sizes[size]);
            let verdicts = Vec::from_iter(results.verdicts(size));
            let beaten_by = verdicts.iter().filter(|x| x.1.is_beaten).map(|x| x.0);
            let ceilings = verdicts.iter().map(|x| x.1.ceiling);
            let ceiling = ceilings.fold(Allowance::ALL, Allowance::and);
            let row = |candidate: usize| {
                let parameters = &results.candidates.accepted[candidate].parameters;
                let solution = *positions.entry(parameters).or_insert_with(|| {
                    file.solutions.push(solution(results, candidate));
                    file.solutions.len() - 1
                });
                LogicRow {
                    sizes: sizes.clone(),
                    solution,
                    speed: (results.score(size, candidate).unwrap_or(0.0) * 1e3).round() / 1e3,
                    // Nothing reads the rows of these types, so the file must not pass for one of tuned rows.
                    timing: match run.config.logic.library_type {
                        Some("FreeSize" | "Prediction") => None,
                        _ => Some(run.card.timing()),
                    },
                    beaten_by: beaten_by.clone().collect(),
                    ceiling,
                }
            };
            let new = Vec::from_iter(results.rows(size).map(row));
            // A group with a winner for the usual call comes before one without.
            let is_usual = results
                .winner(size)
                .is_some_and(|x| !results.restricted[size].contains_key(&x));
            let rank = (is_usual, new.last().map(|row| row.speed));
            if ranks.get(&sizes).is_none_or(|old| *old < rank) {
                ranks.insert(sizes.clone(), rank);
                rows.insert(sizes, new);
            }
        }
    }
    let used: BTreeSet<_> = rows.values().flatten().map(|row| row.solution).collect();
    file.rows = rows.into_values().flatten().collect();
    file.retain_solutions(|solution| used.contains(&solution));
    file
}
