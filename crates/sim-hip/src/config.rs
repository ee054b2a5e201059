//! Reads the settings from the environment, once.

use std::sync::LazyLock;

use tensile_core::Target;
use tensile_sim::{Checks, Device, Options};

use crate::sabotage::Sabotage;

/// The number of devices that can each have their own address range.
const MAX_DEVICES: usize = 16;

pub(crate) struct SimulatedCard {
    pub device: Device,
    pub is_apu: bool,
    /// The same memory under the target that runs the program's own kernels.
    pub for_program: Device,
}

#[derive(Default)]
pub(crate) struct Settings {
    pub cards: Vec<SimulatedCard>,
    pub major_version: i32,
    /// `None` for a dry run.
    pub options: Option<Options>,
    pub trace: bool,
    /// Whether the trace has each launch's dimensions and arguments.
    pub traces_arguments: bool,
    pub sabotage: Sabotage,
}

/// The settings. An invalid variable is reported on stderr, and leaves the process without devices.
pub(crate) static SETTINGS: LazyLock<Settings> = LazyLock::new(|| {
    Settings::read(|name| std::env::var(name).ok()).unwrap_or_else(|error| {
        report(error);
        Settings {
            major_version: 6,
            ..Settings::default()
        }
    })
});

/// Prints to stderr the details that a status code cannot carry.
pub(crate) fn report(message: impl std::fmt::Display) {
    use std::io::Write;
    // One write keeps the lines of several threads whole. A failed write cannot be reported.
    let _ = std::io::stderr().write_all(format!("tensile-sim-hip: {message}\n").as_bytes());
}

impl Settings {
    fn read(variable: impl Fn(&str) -> Option<String>) -> Result<Self, String> {
        let list = variable("TENSILE_SIM_DEVICES").unwrap_or_default();
        let cards = list.split(';').filter(|card| !card.trim().is_empty());
        let cards: Vec<_> = (cards.map(card).collect::<Result<_, _>>())
            .map_err(|error| format!("TENSILE_SIM_DEVICES: {error}"))?;
        if cards.len() > MAX_DEVICES {
            return Err(format!("TENSILE_SIM_DEVICES: name at most {MAX_DEVICES}"));
        }
        let version = variable("TENSILE_SIM_HIP_VERSION").unwrap_or("6".into());
        let major_version = (version
            .parse()
            .ok()
            .filter(|major| (5..100).contains(major)))
        .ok_or(format!(
            "TENSILE_SIM_HIP_VERSION is `{version}`; use a major version from 5"
        ))?;
        let mut options = Options::default();
        if let Some(threads) = variable("TENSILE_SIM_THREADS") {
            let error = |_| format!("TENSILE_SIM_THREADS is `{threads}`; use a number");
            options.threads = threads.parse().map_err(error)?;
        }
        let checks = match variable("TENSILE_SIM_RUN").as_deref() {
            Some("strict") | None => Some(Checks::ALL),
            Some("unset-inputs") => {
                let mut checks = Checks::ALL;
                checks.uninitialised = false;
                Some(checks)
            }
            Some("lenient") => Some(Checks::NONE),
            Some("dry") => None,
            Some(other) => {
                return Err(format!(
                    "TENSILE_SIM_RUN is `{other}`; use strict, unset-inputs, lenient or dry"
                ));
            }
        };
        Ok(Settings {
            cards,
            major_version,
            options: checks.map(|checks| {
                options.checks = checks;
                options
            }),
            trace: variable("TENSILE_SIM_TRACE").is_some(),
            traces_arguments: variable("TENSILE_SIM_TRACE").is_some_and(|x| x == "arguments"),
            sabotage: variable("TENSILE_SIM_SABOTAGE")
                .unwrap_or_default()
                .parse()?,
        })
    }
}

fn target(text: &str) -> Result<Target, String> {
    let target = text.parse::<Target>().map_err(|error| error.to_string())?;
    if target.processor.is_cuda() {
        return Err(format!(
            "{target} is an NVIDIA target, and only AMD's GPUs are simulated"
        ));
    }
    Ok(target)
}

fn card(text: &str) -> Result<SimulatedCard, String> {
    let mut words = text.split(',').map(str::trim);
    let own = target(words.next().unwrap_or_default())?;
    let (mut compute_units, mut is_apu, mut program) = (64, false, own);
    for word in words {
        if let Some(other) = word.strip_prefix("program=") {
            program = target(other)?;
            continue;
        }
        match word.strip_prefix("cus=").map(str::parse) {
            Some(Ok(count @ 1..=0xffff)) => compute_units = count,
            None if word == "apu" => is_apu = true,
            _ => {
                return Err(format!(
                    "`{word}` is not `apu`, `cus=COUNT` or `program=TARGET`"
                ));
            }
        }
    }
    let device = Device::new(own, compute_units);
    Ok(SimulatedCard {
        for_program: device.with_target(program),
        device,
        is_apu,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with(name: &str, value: &str) -> Result<Settings, String> {
        Settings::read(|asked| (asked == name).then(|| value.to_owned()))
    }

    #[test]
    fn devices_are_listed_with_their_options() {
        let config = with("TENSILE_SIM_DEVICES", "gfx908; gfx942:xnack-,cus=228,apu").unwrap();
        let describe = |card: &SimulatedCard| (card.device.compute_units(), card.is_apu);
        let cards: Vec<_> = config.cards.iter().map(describe).collect();
        assert_eq!(cards, [(64, false), (228, true)]);
    }

    #[test]
    fn an_error_names_its_variable() {
        for (name, value) in [
            ("TENSILE_SIM_DEVICES", "gfx9000"),
            ("TENSILE_SIM_DEVICES", "sm_90"),
            ("TENSILE_SIM_DEVICES", "gfx908,cus=0"),
            ("TENSILE_SIM_DEVICES", "gfx908,program=sm_90"),
            ("TENSILE_SIM_DEVICES", &"gfx908;".repeat(17)),
            ("TENSILE_SIM_HIP_VERSION", "4"),
            ("TENSILE_SIM_THREADS", "many"),
            ("TENSILE_SIM_RUN", "fast"),
            ("TENSILE_SIM_SABOTAGE", "explode:MT64"),
        ] {
            assert!(with(name, value).is_err_and(|error| error.starts_with(name)));
        }
    }
}
