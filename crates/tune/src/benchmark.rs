//! Benchmarks one group: checks and times its candidates, and picks each size's winner.
//!
//! Every step goes through the journal, so finished work is never repeated.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use rayon::prelude::*;
use tensile_rt::Device;

use super::bench::worker::GpuWorker;
use super::bench::{Bench, BuiltCandidates, Setup};
use super::config::Size;
use super::journal::JobKind;
use super::outcome::Outcome;
use super::results::GroupResults;
use super::rivals::{RivalLibraries, RivalLibrary};
use super::{TuningRun, sampling};
use tensile_verify::cost::MOST_BYTES;

pub(super) struct GroupBenchmark<'a> {
    pub run: &'a TuningRun<'a>,
    /// The group's position in the config.
    pub number: usize,
    pub setup: Setup,
    pub built: BuiltCandidates,
    pub rivals: RivalLibraries,
}

/// The candidates to time at one size, each with the model's outcome if that is known already.
type Shortlist = Vec<(usize, Option<Outcome>)>;
/// The shortlists of some sizes, by the sizes' positions.
type Shortlists = Vec<(usize, Shortlist)>;

/// Once time is up, the simulator validates winners at no more multiplications than this.
const HURRIED_MULTIPLIES: u64 = 1 << 24;

impl GroupBenchmark<'_> {
    fn once(
        &self,
        candidate: usize,
        step: JobKind,
        work: impl FnOnce() -> Result<Outcome>,
    ) -> Result<Outcome> {
        let job = (self.number, candidate, step);
        let noted = || work().inspect(|outcome| self.run.note(outcome));
        let outcome = self.run.journal.once(job, noted)?;
        self.run.events.step();
        Ok(outcome)
    }

    /// Checks and times the candidates of this run's shard at these sizes, until time is up.
    pub fn measure(&self, results: &GroupResults, sizes: &[usize]) -> Result<()> {
        let step = self.run.pacing.time_limit.map_or(sizes.len(), |_| 1);
        let steps = sizes
            .chunks(step.max(1))
            .take_while(|_| !self.run.is_out_of_time());
        let mut lists = steps.map(|sizes| self.shortlists(results, sizes));
        if self.run.card.is_modelled() {
            let bench = Bench::open(&self.setup)?;
            bench.use_threads(1);
            return lists.try_for_each(|lists| self.on_simulator(&bench, results, lists));
        }
        let _turn = self.run.wait_for_turn()?;
        let mut worker = GpuWorker::new(self.setup.clone(), self.run.pacing.timeout);
        let mut failed = BTreeSet::new();
        lists.try_for_each(|lists| self.on_gpu(&mut worker, &mut failed, results, lists))
    }

    /// Times each rival's own choice at a size, whatever the budget.
    fn time_rivals(
        &self,
        results: &GroupResults,
        size: usize,
        mut time: impl FnMut(&RivalLibrary, usize) -> Result<Outcome>,
    ) -> Result<()> {
        let call = (&results.group.spec.problem, &results.sizes[size]);
        for library in &self.rivals.libraries {
            library.times(&self.setup, &self.run.card.hardware, call, |at, known| {
                let job = (
                    self.number,
                    library.rival as usize,
                    JobKind::Rival(size, at),
                );
                (self.run.journal).once(job, || known.map_or_else(|| time(library, at), Ok))
            })?;
        }
        Ok(())
    }

    /// Begins the stage of checks, and returns the candidates that are in any list.
    fn to_check(&self, lists: &Shortlists) -> BTreeSet<usize> {
        let listed: BTreeSet<_> = lists
            .iter()
            .flat_map(|x| &x.1)
            .map(|entry| entry.0)
            .collect();
        self.run.events.stage("validating", listed.len());
        listed
    }

    fn shortlists(&self, results: &GroupResults, sizes: &[usize]) -> Shortlists {
        let (header, events) = (&self.run.header, self.run.events);
        let count = results.candidates.accepted.len();
        let budget = header.limits.budget.map(usize::from).filter(|&x| x < count);
        let model = self.run.card.model();
        events.stage("modelling", count * sizes.len());
        let list = |&number: &usize| {
            let size = &results.sizes[number];
            let mut list: Vec<_> = (0..count).map(|candidate| (candidate, None)).collect();
            if let Some(budget) = budget {
                let bytes = self.setup.footprint(&results.group.spec.problem, size);
                list = self.ranked(count, size, model.as_ref().filter(|_| bytes <= MOST_BYTES));
                let usual = list
                    .iter()
                    .position(|x| self.built.first_allowance(x.0, size) == Some(0));
                let usual = usual.filter(|&x| x >= budget).map(|x| list[x].clone());
                list.truncate(budget);
                list.extend(usual);
            }
            list.retain(|entry| header.shard.is_none_or(|x| x.has(self.number, entry.0)));
            (number, list)
        };
        sizes.par_iter().map(list).collect()
    }

    /// Ranks the candidates, fastest first. Without a model, those that fit come first, shuffled.
    fn ranked(&self, count: usize, size: &Size, model: Option<&Device>) -> Shortlist {
        let shuffled = || sampling::shuffled(count as u128, self.setup.seed);
        let order: Vec<_> = match model {
            Some(_) => (0..count).collect(),
            None => shuffled().map(|x| x as usize).collect(),
        };
        let evaluate = |candidate| {
            self.run.events.step();
            let outcome = match model {
                Some(model) => Some(self.model(model, candidate, size)),
                None => self.built.plan(candidate, size).err(),
            };
            (candidate, outcome)
        };
        let mut ranked: Vec<_> = order.into_par_iter().map(evaluate).collect();
        ranked.sort_by_key(|(_, outcome)| match outcome {
            None => 0,
            Some(Outcome::Timed(nanoseconds)) => *nanoseconds,
            Some(_) => u64::MAX,
        });
        ranked
    }

    fn model(&self, model: &Device, candidate: usize, size: &Size) -> Outcome {
        let time = || {
            let bytes = self
                .setup
                .footprint(self.built.solution(candidate)?.problem_type(), size);
            Ok(self
                .setup
                .model(&self.built.plan(candidate, size)?, model, bytes)?)
        };
        time().map_or_else(|outcome: Outcome| outcome.at(size), Outcome::timed)
    }

    fn on_simulator(&self, bench: &Bench, results: &GroupResults, lists: Shortlists) -> Result<()> {
        let check = |x| Ok((x, self.once(x, JobKind::Check, || Ok(bench.check(x)))?));
        let checks = self.to_check(&lists).into_par_iter().map(check);
        let checks: BTreeMap<_, _> = checks.collect::<Result<_>>()?;
        let timings = lists.iter().map(|x| x.1.len()).sum();
        self.run.events.stage("modelling", timings);
        let memory = self.run.card.memory();
        lists.into_par_iter().try_for_each(|(number, list)| {
            let (problem, size) = (&results.group.spec.problem, &results.sizes[number]);
            let bytes = self.setup.footprint(problem, size);
            if bytes <= memory {
                self.time_rivals(results, number, |x, at| {
                    Ok(x.model(&self.setup, bench.device(), (problem, size), at))
                })?;
            }
            let passed = |entry: &(usize, _)| !checks[&entry.0].disqualifies();
            let list = list.into_par_iter().filter(passed);
            list.try_for_each(|(candidate, known)| {
                let time = || match known {
                    _ if bytes > memory => Outcome::Unfit(format!(
                        "it needs {bytes} bytes, and the device's memory has {memory}"
                    )),
                    Some(outcome) => outcome,
                    None => self.model(bench.device(), candidate, size),
                };
                self.once(candidate, JobKind::Time(number), || Ok(time()))
                    .map(drop)
            })
        })
    }

    fn on_gpu(
        &self,
        worker: &mut GpuWorker,
        failed: &mut BTreeSet<usize>,
        results: &GroupResults,
        lists: Shortlists,
    ) -> Result<()> {
        for candidate in self.to_check(&lists) {
            if self.run.is_out_of_time() {
                return Ok(());
            }
            let outcome = self.once(candidate, JobKind::Check, || worker.check(candidate))?;
            failed.extend(outcome.disqualifies().then_some(candidate));
        }
        let timings = lists.iter().map(|x| x.1.len()).sum();
        self.run.events.stage("timing", timings);
        for (number, list) in lists {
            let size = &results.sizes[number];
            self.time_rivals(results, number, |x, at| {
                worker.measure_rival(&x.path, at, size)
            })?;
            for (candidate, _) in list.into_iter().take_while(|_| !self.run.is_out_of_time()) {
                if failed.contains(&candidate) {
                    self.run.events.step();
                    continue;
                }
                let measure = || match self.built.plan(candidate, size) {
                    Ok(_) => worker.measure(candidate, size),
                    Err(unfit) => Ok(unfit),
                };
                let outcome = self.once(candidate, JobKind::Time(number), measure)?;
                failed.extend(outcome.disqualifies().then_some(candidate));
            }
        }
        Ok(())
    }

    /// Fills in the results. On the simulator each winner must then pass at the smallest size that
    /// it won. One that fails is disqualified, and its sizes go to the next best.
    pub fn pick_winners(&self, results: &mut GroupResults) -> Result<()> {
        results.record(|candidate, step| self.run.journal.get((self.number, candidate, step)));
        // Another release may have timed a kernel that this one cannot build.
        let timed = BTreeSet::from_iter(results.nanoseconds.iter().flat_map(BTreeMap::keys));
        let unbuilt = timed
            .into_iter()
            .filter_map(|&x| Some((x, self.built.solution(x).err()?)));
        results.disqualify(unbuilt.collect());
        let restricted = |(times, size): (&BTreeMap<usize, u64>, &Size)| {
            let first = |&x: &usize| (x, self.built.first_allowance(x, size).unwrap_or(3));
            times.keys().map(first).filter(|x| x.1 > 0).collect()
        };
        results.allowances = self.setup.allowances();
        let times = results.nanoseconds.par_iter().zip(&results.sizes);
        results.restricted = times.map(restricted).collect();
        if !self.run.card.is_modelled() {
            return Ok(());
        }
        let bench = Bench::open(&self.setup)?;
        loop {
            let wins = results.smallest_wins();
            self.run.events.stage("validating winners", wins.len());
            let mut failures = Vec::new();
            for (candidate, number) in wins {
                let problem = &results.group.spec.problem;
                let mut most = self.run.header.limits.max_multiplies;
                if self.run.is_past_time_limit() {
                    most = most.min(HURRIED_MULTIPLIES);
                }
                let size = results.sizes[number].cut_down(problem, most);
                let validate = || Ok(bench.validate(candidate, &size));
                let outcome = match self.run.recorded.is_from_other_release {
                    true => validate()?,
                    false => self.once(candidate, JobKind::Confirm(number), validate)?,
                };
                match outcome {
                    Outcome::Passed => drop(results.confirmed.insert(candidate, size)),
                    // The cut-down size may violate its asserts, but it passed at the ragged size.
                    Outcome::Unfit(_) if results.checked.contains(&candidate) => {}
                    failure => failures.push((candidate, failure)),
                }
            }
            if failures.is_empty() {
                return Ok(());
            }
            results.disqualify(failures);
        }
    }
}
