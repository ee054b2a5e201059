//! Starts a run: reads its config, chooses its device, and opens or resumes its journal.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use tensile_core::Abi;
use tensile_logic::read_text;
use tensile_rt::Epilogue;
use tensile_verify::gemm_option::GemmOption;

use crate::calls::{self, GemmRequest};
use crate::config::{Config, alternate, propose};
use crate::events::{EventSink, TuneObserver};
use crate::journal::{JournalContents, JournalHeader};
use crate::outcome::Outcome;
use crate::rivals::RivalLibraries;
use crate::run::RunSource;
use crate::{
    Baseline, RunPacing, SearchOptions, Shard, TuningCard, TuningRun, TuningSummary, output,
};

/// What to tune.
#[derive(Clone, Debug)]
pub enum TuningInput {
    /// The file of a config, or of a log of calls.
    Config(PathBuf),
    /// The file of a config in upstream's alternate format, and that of its sizes.
    Alternate(PathBuf, Option<PathBuf>),
    /// GEMMs, with a config that the tuner proposes.
    Gemms {
        /// Those that the user names.
        gemms: Vec<GemmOption>,
        /// Their epilogue.
        epilogue: Box<Epilogue>,
        /// Logs with further ones.
        logs: Vec<PathBuf>,
    },
}

/// The settings of a run.
#[derive(Clone, Debug)]
pub struct Tuner {
    /// What to tune.
    pub input: TuningInput,
    /// Whether a proposed config should give logic that hipBLASLt can use.
    pub is_for_hipblaslt: bool,
    /// The output folder.
    pub out: PathBuf,
    /// The device's name. The default is the config's GPU, or else the simulator.
    pub device: Option<String>,
    /// The options that decide the results.
    pub limits: SearchOptions,
    /// The part of the candidates to time, if not all.
    pub shard: Option<Shard>,
    /// How it may use time and the GPU.
    pub pacing: RunPacing,
    /// Whether to ignore the journal of an interrupted run.
    pub fresh: bool,
    /// Whether to report why candidates are rejected.
    pub verbose: bool,
}

impl Tuner {
    /// Tunes, and writes the output folder. A run without winners is not an error here.
    pub fn run(&self, observer: TuneObserver) -> Result<TuningSummary> {
        let (text, mut config, card) = self.inputs(EventSink::new(observer, true))?;
        let out = &self.out;
        output::check_folder(out)?;
        config.globals.print_rejections |= self.verbose;
        if let Baseline::Library(path) = &self.limits.baseline {
            RivalLibraries::named(path, &card)?;
        }
        let events = EventSink::new(observer, config.globals.quiet && !self.verbose);
        let (name, hardware) = (&card.name, card.hardware);
        events.say(match card.is_modelled() {
            true => format!(
                "tuning on the simulator for {hardware}: every time is modelled, and none measured"
            ),
            false => format!("tuning on {name}, a {hardware}"),
        });
        if config.abi() == Abi::Native {
            events.say("the config is in TensileLite's dialect: its library is for tensile-rt, and `create-library` builds its logic for hipBLASLt");
        }

        let header = JournalHeader::new(&card, self.limits.clone(), self.shard, text);
        let resumes =
            |earlier: &mut _, header: &_, config: &_| self.resumes(earlier, header, config, events);
        let source = RunSource::Timing(self.pacing.clone(), &resumes);
        let run = TuningRun::open((header, config, card), source, out, events)?;
        if run.journal.count() > 0 {
            events.say(format_args!(
                "resuming with {} results",
                run.journal.count()
            ));
        }
        let summary = run.complete()?;
        if let Some(shard) = self.shard {
            events.say(format_args!(
                "shard {shard} is done; `tensile merge SHARD... OUT` picks the winners"
            ));
        }
        Ok(summary)
    }

    /// Returns the config's text, which may be a proposal, the parsed config, and the device.
    fn inputs(&self, events: EventSink) -> Result<(String, Config, TuningCard)> {
        let overrides = &self.limits.global_parameters;
        // Without a config, the overrides alone may name the card.
        let bare = Config::default().overridden("the options", overrides)?;
        let card = |config: Option<&Config>| match &self.device {
            Some(name) => Ok(TuningCard::named(name)?),
            None => TuningCard::choose(config.or(Some(&bare)), events),
        };
        let parsed = |name: String, text: String| {
            let config = Config::parse(&name, &text, overrides)?;
            for warning in &config.warnings {
                events.warn(format_args!("{name}:{warning}"));
            }
            let card = card(Some(&config))?;
            Ok((text, config, card))
        };
        let (mut requests, logs) = match &self.input {
            TuningInput::Gemms {
                gemms,
                epilogue,
                logs,
            } => (
                Vec::from_iter(gemms.iter().map(|x| GemmRequest::new(x, epilogue))),
                &logs[..],
            ),
            TuningInput::Alternate(path, sizes) => {
                let text = alternate::convert(path, sizes.as_deref())?;
                return parsed(format!("{}, converted", path.display()), text);
            }
            TuningInput::Config(path) => match read_text(path)? {
                text if calls::is_log(&text) => (Vec::new(), std::slice::from_ref(path)),
                text => return parsed(path.display().to_string(), text),
            },
        };
        let card = card(None)?;
        for path in logs {
            let refusal = |problem: &_| propose::refusal(problem, &card);
            requests.extend(calls::read(
                path,
                card.hardware.target.processor,
                refusal,
                events,
            )?);
        }
        ensure!(!requests.is_empty(), "there is no GEMM to tune");
        (requests.iter_mut()).for_each(|x| x.is_for_hipblaslt |= self.is_for_hipblaslt);
        let text = propose::config(&requests, &card, events)?;
        let config = Config::parse("the proposed config", &text, overrides)?;
        Ok((text, config, card))
    }

    fn resumes(
        &self,
        earlier: &mut JournalContents,
        header: &JournalHeader,
        config: &Config,
        events: EventSink,
    ) -> bool {
        let other_shard = (earlier.header.shard != header.shard).then_some("shard");
        if let Some(what) = header.difference(&earlier.header).or(other_shard) {
            events.warn(format_args!(
                "the earlier run here had another {what}; starting from scratch"
            ));
            return false;
        }
        let may_finish_now = |outcome: &Outcome| matches!(outcome, Outcome::Hung(x) if *x < self.pacing.timeout.as_secs());
        earlier
            .results
            .retain(|_, outcome| !may_finish_now(outcome));
        // A scheduler may start a finished shard again.
        let is_over = earlier.finished
            && !earlier.is_cut
            && !config.globals.keeps_finished
            && self.shard.is_none();
        !self.fresh && !is_over
    }
}
