//! Holds the results of one group, and derives its winners.

use std::collections::{BTreeMap, BTreeSet};

use tensile_logic::{Allowance, PerfMetric, Rival};

use super::candidates::CandidateSet;
use super::config::{ConfigGroup, Size};
use super::journal::JobKind;
use super::outcome::Outcome;
use super::rivals::{ChoiceTimes, SizeVerdict};
use super::{ReasonCounts, TuningRun};
use tensile_verify::cost::operations_per_step;

/// A group's results. Candidates and sizes are identified by their positions.
pub(crate) struct GroupResults<'a> {
    pub group: &'a ConfigGroup,
    pub candidates: CandidateSet,
    pub sizes: Vec<Size>,
    pub priorities: Vec<u32>,
    pub metric: PerfMetric,
    is_modelled: bool,
    compute_units: u32,
    /// The name of each candidate's kernel.
    pub names: Vec<String>,
    /// The times, by size and candidate.
    pub nanoseconds: Vec<BTreeMap<usize, u64>>,
    /// What the calls allow at which rivals are timed. The first is the usual call's.
    pub allowances: [Allowance; 4],
    /// For each size, the timed candidates that need more than that, each with the position of the
    /// first allowance that suffices.
    pub restricted: Vec<BTreeMap<usize, usize>>,
    /// For each size, the time of each rival's own choice.
    pub rivals: Vec<BTreeMap<Rival, ChoiceTimes>>,
    /// Whether the time limit ended the run.
    pub is_cut: bool,
    /// For each size, why candidates did not support it.
    pub unfit: Vec<ReasonCounts>,
    /// The candidates that passed at a small ragged size.
    pub checked: BTreeSet<usize>,
    /// The size at which a winner passed on the simulator.
    pub confirmed: BTreeMap<usize, Size>,
    /// The disqualified candidates, each with its failure.
    pub failures: BTreeMap<usize, Outcome>,
}

impl<'a> GroupResults<'a> {
    /// Returns a group's sizes, still without candidates.
    pub fn new(run: &TuningRun, group: &'a ConfigGroup) -> Self {
        let (sizes, priorities) = group.sample(&run.header.limits);
        GroupResults {
            allowances: [Allowance::ALL; 4],
            restricted: vec![BTreeMap::new(); sizes.len()],
            rivals: vec![BTreeMap::new(); sizes.len()],
            is_cut: false,
            priorities,
            is_modelled: run.card.is_modelled(),
            names: Vec::new(),
            nanoseconds: vec![BTreeMap::new(); sizes.len()],
            unfit: vec![ReasonCounts::default(); sizes.len()],
            checked: BTreeSet::new(),
            confirmed: BTreeMap::new(),
            failures: BTreeMap::new(),
            group,
            candidates: CandidateSet::default(),
            sizes,
            metric: run.config.globals.metric,
            compute_units: run.card.hardware.compute_units,
        }
    }

    /// Records the outcomes of the checks and the timings.
    pub fn record(&mut self, outcome: impl Fn(usize, JobKind) -> Option<Outcome>) {
        let mut failures = Vec::new();
        for candidate in 0..self.candidates.accepted.len() {
            let steps = (0..self.sizes.len()).map(JobKind::Time);
            for step in [JobKind::Check].into_iter().chain(steps) {
                match (step, outcome(candidate, step)) {
                    (_, Some(failure)) if failure.disqualifies() => {
                        failures.push((candidate, failure))
                    }
                    (_, Some(Outcome::Passed)) => drop(self.checked.insert(candidate)),
                    (JobKind::Time(size), Some(Outcome::Timed(time))) => {
                        self.nanoseconds[size].insert(candidate, time);
                    }
                    (JobKind::Time(size), Some(Outcome::Unfit(reason))) => {
                        self.unfit[size].add(&reason)
                    }
                    _ => {}
                }
            }
        }
        for (size, times) in self.rivals.iter_mut().enumerate() {
            for (position, rival) in Rival::ALL.into_iter().enumerate() {
                for at in 0..self.allowances.len() {
                    if let Some(Outcome::Timed(time)) = outcome(position, JobKind::Rival(size, at))
                    {
                        times.entry(rival).or_default()[at] = Some(time);
                    }
                }
            }
        }
        self.disqualify(failures);
    }

    /// Records failures. A candidate that is wrong anywhere loses all its times.
    pub fn disqualify(&mut self, failures: Vec<(usize, Outcome)>) {
        for (candidate, failure) in failures {
            self.failures.entry(candidate).or_insert(failure);
        }
        for times in &mut self.nanoseconds {
            times.retain(|candidate, _| !self.failures.contains_key(candidate));
        }
    }

    /// Returns the number of additions and multiplications of a size.
    pub fn operations(&self, size: usize) -> f64 {
        operations_per_step(&self.group.spec.problem) * self.sizes[size].volume()
    }

    /// Returns a candidate's speed in GFLOP/s.
    pub fn speed(&self, size: usize, candidate: usize) -> Option<f64> {
        Some(self.operations(size) / *self.nanoseconds[size].get(&candidate)? as f64)
    }

    /// Returns the highest speed of a winner.
    pub fn best_speed(&self) -> f64 {
        let speeds = self.wins().filter_map(|(size, x)| self.speed(size, x));
        speeds.fold(0.0, f64::max)
    }

    /// Returns the speed under the config's metric.
    pub fn score(&self, size: usize, candidate: usize) -> Option<f64> {
        Some(self.speed(size, candidate)? / self.busy_units(size, candidate))
    }

    /// Returns the compute units that get a work-group under `CUEfficiency`, and otherwise 1.
    fn busy_units(&self, size: usize, candidate: usize) -> f64 {
        if self.metric != PerfMetric::ComputeUnit {
            return 1.0;
        }
        let [rows, columns, splits] = self.candidates.accepted[candidate].tile.map(f64::from);
        let mut by_role = [1.0; 4];
        let roles = self.group.spec.index_order().into_iter();
        for (role, &extent) in roles.zip(&self.sizes[size].extents) {
            by_role[usize::from(role)] *= extent as f64;
        }
        let [batch, _, m, n] = by_role;
        let groups = (m / rows).ceil() * (n / columns).ceil() * batch * splits;
        groups.clamp(1.0, self.compute_units.into())
    }

    /// Returns the best candidate that a usual call can use at a size, or else the best of any.
    pub fn winner(&self, size: usize) -> Option<usize> {
        let usual = self.best(size, |x| !self.restricted[size].contains_key(&x));
        usual.or_else(|| self.best(size, |_| true))
    }

    /// Returns the candidates that get a row at a size: the winner, after any faster one that only
    /// some calls can use.
    pub fn rows(&self, size: usize) -> impl Iterator<Item = usize> {
        let winner = self.winner(size);
        let best = self.best(size, |_| true).filter(|&x| Some(x) != winner);
        best.into_iter().chain(winner)
    }

    /// Returns how a size's rows fare against each rival.
    pub fn verdicts(&self, size: usize) -> impl Iterator<Item = (Rival, SizeVerdict)> {
        let row = |candidate| {
            let needs = self.allowances[*self.restricted[size].get(&candidate).unwrap_or(&0)];
            (needs, self.nanoseconds[size][&candidate] as f64)
        };
        let rows = Vec::from_iter(self.rows(size).map(row));
        let verdict = move |x| SizeVerdict::new(&rows, x, self.allowances, self.is_modelled);
        (self.rivals[size].iter()).map(move |(&rival, times)| (rival, verdict(times)))
    }

    /// Returns the microseconds of the present choice, if there is one, and those after tuning.
    pub fn before_and_after(&self, size: usize) -> Option<(Option<f64>, f64)> {
        let own = self.nanoseconds[size][&self.winner(size)?];
        let present = (self.verdicts(size)).find_map(|(_, x)| Some((x.before?, x.is_beaten)));
        let after = present.filter(|x| x.1).map_or(own, |x| x.0);
        let microseconds = |nanoseconds: u64| nanoseconds as f64 / 1e3;
        Some((present.map(|x| microseconds(x.0)), microseconds(after)))
    }

    /// Returns the best of some candidates at a size. The first wins a tie.
    fn best(&self, size: usize, is_eligible: impl Fn(usize) -> bool) -> Option<usize> {
        let cost = |(&candidate, &time): (&usize, &u64)| {
            (time as f64 * self.busy_units(size, candidate), candidate)
        };
        let costs = self.nanoseconds[size]
            .iter()
            .filter(|x| is_eligible(*x.0))
            .map(cost);
        Some(costs.min_by(|a, b| a.0.total_cmp(&b.0))?.1)
    }

    /// Returns each size that has a winner, with the winner.
    pub fn wins(&self) -> impl Iterator<Item = (usize, usize)> {
        (0..self.sizes.len()).filter_map(|size| Some((size, self.winner(size)?)))
    }

    /// Returns each candidate that gets a row, with the smallest size at which it does.
    pub fn smallest_wins(&self) -> BTreeMap<usize, usize> {
        let rows = |size| self.rows(size).map(move |x| (size, x));
        let mut wins = Vec::from_iter((0..self.sizes.len()).flat_map(rows));
        let volume = |win: &(usize, usize)| self.sizes[win.0].volume();
        wins.sort_by(|a, b| volume(b).total_cmp(&volume(a)));
        wins.into_iter().map(|(size, x)| (x, size)).collect()
    }

    /// Returns each size without a winner, and why it has none.
    pub fn skipped(&self) -> impl Iterator<Item = (&Size, &str)> {
        let lost = (0..self.sizes.len()).filter(|&size| self.nanoseconds[size].is_empty());
        lost.map(|size| {
            let commonest = self.unfit[size].ranked().first().map(|reason| reason.1);
            let reason = commonest.unwrap_or(match self.is_cut {
                true => "--time-limit ended the run first",
                false => "every candidate failed",
            });
            (&self.sizes[size], reason)
        })
    }
}
