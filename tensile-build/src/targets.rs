//! The targets of a build.

use tensile_core::message::quote;
use tensile_core::{Language, Processor, Target};

use crate::environment;
use crate::error::{Error, Result};
use crate::report::BuildReporter;

#[derive(Debug, Default, Hash)]
pub(crate) struct Targets {
    /// Sorted, and so grouped by processor.
    variants: Vec<Target>,
    /// The processors that were named. The rest came with `all`, and need not have logic.
    named: Vec<Processor>,
    /// Only `gfx000` was named.
    pub fallback_only: bool,
}

impl Targets {
    /// Takes the targets from the builder's lists, else from the environment, else from features.
    pub fn choose(lists: &[String], report: &BuildReporter) -> Result<Self> {
        let features = environment::text("CARGO_CFG_FEATURE").unwrap_or_default();
        let features: Vec<_> = features
            .split(',')
            .filter(|feature| names_a_gpu(feature))
            .collect();
        let variable = ["GPU_TARGETS", "AMDGPU_TARGETS"]
            .into_iter()
            .find_map(|name| Some((name, environment::text(name)?)));
        match variable {
            _ if !lists.is_empty() => Targets::parse(&lists.join(";")),
            Some((name, list)) => {
                if !features.is_empty() {
                    let features = features.join(", ");
                    report.notice(format!(
                        "{name}={} overrides the features {features}",
                        quote(&list)
                    ));
                }
                Targets::parse(&list).map_err(|error| Error::settings(format!("{name}: {error}")))
            }
            None => Targets::parse(&features.join(";")),
        }
    }

    /// Upstream's CMake separates targets with `_`.
    fn parse(list: &str) -> Result<Self> {
        let mut targets = Targets::default();
        let mut names_fallback = false;
        let separates_at = |name: &str| {
            if name.to_ascii_lowercase().starts_with("sm_") {
                ' '
            } else {
                '_'
            }
        };
        for name in list
            .split([';', ',', ' '])
            .flat_map(|word| word.split(separates_at(word)))
            .filter(|name| !name.is_empty())
        {
            if name.eq_ignore_ascii_case("all") {
                targets.add_all();
            } else if name.eq_ignore_ascii_case("gfx000") {
                names_fallback = true;
            } else {
                let target: Target = name.parse().map_err(Error::settings)?;
                targets.named.push(target.processor);
                targets.add(target.processor, target.xnack);
            }
        }
        if names_fallback && targets.variants.is_empty() {
            targets.fallback_only = true;
            targets.add_all();
        }
        if targets.variants.is_empty() {
            return Err(Error::settings(
                "no GPU target is chosen; enable a feature such as `gfx1100`, \
                 set GPU_TARGETS=gfx1100, call `.target(\"gfx1100\")`, or pass `--target gfx1100`",
            ));
        }
        Ok(targets)
    }

    /// Code that leaves `sramecc` open runs with either setting, and file names cannot express it.
    fn add(&mut self, processor: Processor, xnack: Option<bool>) {
        let mut target = Target::from(processor);
        target.xnack = xnack;
        if let Err(place) = self.variants.binary_search(&target) {
            self.variants.insert(place, target);
        }
    }

    /// Adds every processor, with the xnack variants that upstream's `all` has.
    fn add_all(&mut self) {
        for &processor in Processor::ALL
            .iter()
            .filter(|processor| !processor.is_generic())
        {
            let settings: &[_] = match processor {
                Processor::Gfx906 | Processor::Gfx908 => &[Some(false)],
                Processor::Gfx90a => &[Some(false), Some(true)],
                _ => &[None],
            };
            settings
                .iter()
                .for_each(|&xnack| self.add(processor, xnack));
        }
    }

    pub fn processors(&self) -> impl Iterator<Item = Processor> + use<'_> {
        let alike = self.variants.chunk_by(|a, b| a.processor == b.processor);
        alike.map(|variants| variants[0].processor)
    }

    pub fn is_named(&self, processor: Processor) -> bool {
        self.named.contains(&processor)
    }

    pub fn remove(&mut self, processor: Processor) {
        self.variants.retain(|target| target.processor != processor);
    }

    /// The targets for source kernels and helpers: of one processor, or of all.
    pub fn variants(&self, processor: Option<Processor>) -> Vec<Target> {
        let all = self.variants.iter().copied();
        all.filter(|target| processor.is_none_or(|wanted| target.processor == wanted))
            .collect()
    }

    /// Returns the targets that get code in this language: of one processor, or of all.
    pub fn for_language(&self, processor: Option<Processor>, language: Language) -> Vec<Target> {
        match (language, processor) {
            (Language::Source, _) => self.variants(processor),
            (Language::Assembly, Some(processor)) => vec![self.common(processor)],
            (Language::Assembly, None) => self.processors().map(|p| self.common(p)).collect(),
        }
    }

    /// The one target for a processor's assembly kernels, whose file serves all its variants.
    pub fn common(&self, processor: Processor) -> Target {
        match self.variants(Some(processor))[..] {
            [only] => only,
            _ => processor.into(),
        }
    }
}

/// A crate may have other features that start alike, such as `gfx-debug`.
fn names_a_gpu(feature: &str) -> bool {
    let number = feature.strip_prefix("gfx").or(feature.strip_prefix("sm_"));
    number.is_some_and(|number| number.starts_with(|c: char| c.is_ascii_digit()))
}

/// A target as file names spell it.
pub(crate) fn file_name(target: Target) -> String {
    target.to_string().replace(':', "-")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(list: &str) -> Vec<String> {
        Targets::parse(list)
            .unwrap()
            .variants(None)
            .into_iter()
            .map(file_name)
            .collect()
    }

    #[test]
    fn lists_come_in_every_usual_spelling() {
        let expected = ["gfx90a-xnack-", "gfx90a-xnack+", "gfx1030"];
        assert_eq!(
            names("gfx1030;gfx90a:xnack+;gfx90a:sramecc+:xnack-"),
            expected
        );
        assert_eq!(
            names("gfx90a:xnack-_gfx90a-xnack+, GFX1030 gfx000 gfx1030"),
            expected
        );
    }

    #[test]
    fn nvidias_names_keep_their_underscore() {
        assert_eq!(
            names("sm_90;gfx1030_gfx1100,SM_80"),
            ["gfx1030", "gfx1100", "sm_80", "sm_90"]
        );
    }

    #[test]
    fn gfx000_alone_is_the_fallback_logic_for_all() {
        assert_eq!(names("gfx000"), names("all"));
        assert!(Targets::parse("gfx000").unwrap().fallback_only);
    }
}
