//! The GPUs that code is built for.

use std::fmt;
use std::str::FromStr;

/// Processors that share an instruction set. It is exhaustive, so that a new family fails to
/// compile in each table that must know it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Family {
    /// gfx803 to gfx810.
    Gcn3,
    /// gfx900 to gfx906, gfx909 and gfx90c.
    Gcn5,
    /// gfx908.
    Cdna1,
    /// gfx90a.
    Cdna2,
    /// gfx940 to gfx942.
    Cdna3,
    /// gfx950.
    Cdna4,
    /// gfx101x.
    Rdna1,
    /// gfx103x.
    Rdna2,
    /// gfx110x and gfx115x.
    Rdna3,
    /// gfx120x.
    Rdna4,
    /// NVIDIA's GPUs. They run HIP source only, and have no simulator.
    Cuda,
}

macro_rules! processors {
    ($($variant:ident $name:literal $family:ident $machine:literal;)*
     @cuda $($cuda:ident $number:literal)*) => {
        /// A GPU model, or one of LLVM's generic targets for a whole family.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[non_exhaustive]
        pub enum Processor {
            $(#[doc = $name] $variant,)*
            $(#[doc = concat!("sm_", $number)] $cuda,)*
        }

        impl Processor {
            /// Every AMD processor that we know.
            #[doc(hidden)]
            pub const ALL: &[Processor] = &[$(Processor::$variant,)*];

            /// Every NVIDIA processor that we know.
            #[doc(hidden)]
            pub const CUDA: &[Processor] = &[$(Processor::$cuda,)*];

            /// LLVM's name for it, such as `gfx90a`.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Processor::$variant => $name,)*
                    $(Processor::$cuda => concat!("sm_", $number),)*
                }
            }

            /// Its instruction set.
            #[doc(hidden)]
            pub const fn family(self) -> Family {
                match self {
                    $(Processor::$variant => Family::$family,)*
                    $(Processor::$cuda)|* => Family::Cuda,
                }
            }

            /// The low byte of `e_flags` in its code objects; for NVIDIA's, a number above those.
            #[doc(hidden)]
            pub const fn elf_machine(self) -> u8 {
                match self {
                    $(Processor::$variant => $machine,)*
                    $(Processor::$cuda => 0x80 | $number,)*
                }
            }
        }
    };
}

processors! {
    Gfx803 "gfx803" Gcn3 0x2a;
    Gfx805 "gfx805" Gcn3 0x3c;
    Gfx810 "gfx810" Gcn3 0x2b;
    Gfx900 "gfx900" Gcn5 0x2c;
    Gfx902 "gfx902" Gcn5 0x2d;
    Gfx904 "gfx904" Gcn5 0x2e;
    Gfx906 "gfx906" Gcn5 0x2f;
    Gfx908 "gfx908" Cdna1 0x30;
    Gfx909 "gfx909" Gcn5 0x31;
    Gfx90a "gfx90a" Cdna2 0x3f;
    Gfx90c "gfx90c" Gcn5 0x32;
    Gfx940 "gfx940" Cdna3 0x40;
    Gfx941 "gfx941" Cdna3 0x4b;
    Gfx942 "gfx942" Cdna3 0x4c;
    Gfx950 "gfx950" Cdna4 0x4f;
    Gfx1010 "gfx1010" Rdna1 0x33;
    Gfx1011 "gfx1011" Rdna1 0x34;
    Gfx1012 "gfx1012" Rdna1 0x35;
    Gfx1013 "gfx1013" Rdna1 0x42;
    Gfx1030 "gfx1030" Rdna2 0x36;
    Gfx1031 "gfx1031" Rdna2 0x37;
    Gfx1032 "gfx1032" Rdna2 0x38;
    Gfx1033 "gfx1033" Rdna2 0x39;
    Gfx1034 "gfx1034" Rdna2 0x3e;
    Gfx1035 "gfx1035" Rdna2 0x3d;
    Gfx1036 "gfx1036" Rdna2 0x45;
    Gfx1100 "gfx1100" Rdna3 0x41;
    Gfx1101 "gfx1101" Rdna3 0x46;
    Gfx1102 "gfx1102" Rdna3 0x47;
    Gfx1103 "gfx1103" Rdna3 0x44;
    Gfx1150 "gfx1150" Rdna3 0x43;
    Gfx1151 "gfx1151" Rdna3 0x4a;
    Gfx1152 "gfx1152" Rdna3 0x55;
    Gfx1153 "gfx1153" Rdna3 0x58;
    Gfx1154 "gfx1154" Rdna3 0x57;
    Gfx1200 "gfx1200" Rdna4 0x48;
    Gfx1201 "gfx1201" Rdna4 0x4e;
    Gfx9Generic "gfx9-generic" Gcn5 0x51;
    Gfx94Generic "gfx9-4-generic" Cdna3 0x5f;
    Gfx101Generic "gfx10-1-generic" Rdna1 0x52;
    Gfx103Generic "gfx10-3-generic" Rdna2 0x53;
    Gfx11Generic "gfx11-generic" Rdna3 0x54;
    Gfx12Generic "gfx12-generic" Rdna4 0x59;
    @cuda Sm75 75 Sm80 80 Sm86 86 Sm89 89 Sm90 90 Sm100 100 Sm120 120
}

impl Processor {
    /// Whether it is NVIDIA's.
    pub const fn is_cuda(self) -> bool {
        matches!(self.family(), Family::Cuda)
    }

    /// Whether its code runs on every processor of its family. Such code needs code object version
    /// 6.
    #[doc(hidden)]
    pub const fn is_generic(self) -> bool {
        matches!(self.generic(), Some(generic) if generic as u8 == self as u8)
    }

    /// The generic target whose code it runs, if LLVM has one.
    #[doc(hidden)]
    pub const fn generic(self) -> Option<Processor> {
        use {Family::*, Processor::*};
        match (self.family(), self) {
            (Gcn3 | Cdna1 | Cdna2 | Cuda, _) | (_, Gfx940 | Gfx941) => None,
            (Gcn5, _) => Some(Gfx9Generic),
            (Cdna3 | Cdna4, _) => Some(Gfx94Generic),
            (Rdna1, _) => Some(Gfx101Generic),
            (Rdna2, _) => Some(Gfx103Generic),
            (Rdna3, _) => Some(Gfx11Generic),
            (Rdna4, _) => Some(Gfx12Generic),
        }
    }

    /// Whether its code runs on `device`. A cubin runs on later minor versions too.
    fn runs_on(self, device: Processor) -> bool {
        let major = |x: Processor| x.is_cuda().then_some((x.elf_machine() & 0x7f) / 10);
        self == device
            || device.generic() == Some(self)
            || self.is_cuda() && major(self) == major(device) && self < device
    }

    /// Returns the processor whose code an unlisted card runs. The last digit of a name is the
    /// stepping or the minor version, and the digits before it name the family.
    fn for_unlisted(name: &str) -> Option<Processor> {
        let stem = name.strip_suffix(|last: char| last.is_ascii_hexdigit())?;
        let is_relative =
            |x: &Processor| x.name().len() == name.len() && x.name().starts_with(stem);
        let relatives = every_processor().filter(is_relative);
        match name.starts_with("sm_") {
            true => relatives.filter(|x| x.name() < name).last(),
            false => relatives.filter_map(Processor::generic).next(),
        }
    }
}

impl fmt::Display for Processor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Processor {
    type Err = TargetError;

    fn from_str(name: &str) -> Result<Self, TargetError> {
        every_processor()
            .find(|processor| processor.name().eq_ignore_ascii_case(name))
            .ok_or_else(|| match is_too_new(&name.to_ascii_lowercase()) {
                true => TargetError::NotSupportedYet(name.to_owned()),
                false => TargetError::UnknownProcessor(name.to_owned()),
            })
    }
}

/// A processor with its features, as in `gfx90a:sramecc+:xnack-`.
///
/// Code that leaves a feature open runs with it on or off. Parse one from its name, or make one
/// from a [`Processor`] and set its features.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Target {
    /// The GPU model.
    pub processor: Processor,
    /// Error correction of registers.
    pub sramecc: Option<bool>,
    /// Retry of memory accesses that fault.
    pub xnack: Option<bool>,
}

impl Target {
    /// A processor with these settings, whether it has the features or not.
    #[doc(hidden)]
    pub const fn new(processor: Processor, sramecc: Option<bool>, xnack: Option<bool>) -> Self {
        Target {
            processor,
            sramecc,
            xnack,
        }
    }

    /// Parses the name that a device reports. An AMD card that is not listed counts as its family's
    /// generic target, and an NVIDIA card as the last listed minor version before its own.
    #[doc(hidden)]
    pub fn of_device(text: &str) -> Result<Self, TargetError> {
        let error = match text.parse() {
            Err(error @ TargetError::UnknownProcessor(_)) => error,
            other => return other,
        };
        let text = text.trim().to_ascii_lowercase();
        let mut parts = text.split(':');
        let processor = parts
            .next()
            .and_then(Processor::for_unlisted)
            .ok_or(error)?;
        // No code for that processor depends on a feature that only the card has.
        let is_shared = |feature: &&str| format!("{processor}:{feature}").parse::<Target>().is_ok();
        let features = parts.filter(is_shared);
        Vec::from_iter([processor.name()].into_iter().chain(features))
            .join(":")
            .parse()
    }

    /// Whether code built for this target runs on `device`.
    pub fn runs_on(self, device: Target) -> bool {
        let agree =
            |code: Option<bool>, card: Option<bool>| code.zip(card).is_none_or(|(a, b)| a == b);
        self.processor.runs_on(device.processor)
            && agree(self.sramecc, device.sramecc)
            && agree(self.xnack, device.xnack)
    }
}

impl From<Processor> for Target {
    fn from(processor: Processor) -> Self {
        Target::new(processor, None, None)
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.processor.name())?;
        for (name, setting) in [("sramecc", self.sramecc), ("xnack", self.xnack)] {
            if let Some(on) = setting {
                write!(f, ":{name}{}", if on { '+' } else { '-' })?;
            }
        }
        Ok(())
    }
}

impl FromStr for Target {
    type Err = TargetError;

    /// Also reads `gfx90a-xnack-`, the form that file names and Cargo features use.
    fn from_str(text: &str) -> Result<Self, TargetError> {
        let text = text.trim().to_ascii_lowercase();
        let text = text
            .replace("-xnack", ":xnack")
            .replace("-sramecc", ":sramecc");
        let mut parts = text.split(':');
        let processor: Processor = parts.next().unwrap_or_default().parse()?;
        let mut target = Target::from(processor);
        for feature in parts {
            let setting = match feature {
                "xnack+" | "xnack-" if processor.has_xnack() => &mut target.xnack,
                "sramecc+" | "sramecc-" if processor.has_sramecc() => &mut target.sramecc,
                _ => return Err(TargetError::UnknownFeature(processor, feature.to_owned())),
            };
            let on = feature.ends_with('+');
            if setting.replace(on) == Some(!on) {
                return Err(TargetError::Contradiction(text.clone()));
            }
        }
        Ok(target)
    }
}

/// Why a target's name cannot be parsed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum TargetError {
    /// No processor has this name.
    #[error("unknown target `{0}`; {known}", known = known_processors(.0))]
    UnknownProcessor(String),
    /// The processor's instruction set is newer than any that we generate.
    #[error(
        "{0} is not supported yet: its instruction set differs from that of every \
         target up to gfx1201"
    )]
    NotSupportedYet(String),
    /// The processor does not have the feature, or it is misspelt.
    #[error("{0} has no feature `{1}`; {known}", known = known_features(*.0))]
    UnknownFeature(Processor, String),
    /// A feature is both on and off.
    #[error("`{0}` turns a feature both on and off; name each setting as a target of its own")]
    Contradiction(String),
}

fn every_processor() -> impl Iterator<Item = Processor> {
    Processor::ALL.iter().chain(Processor::CUDA).copied()
}

/// Whether a name is that of gfx117x, gfx125x or gfx13, or of one of their generic targets.
fn is_too_new(name: &str) -> bool {
    let digits = name
        .strip_suffix("-generic")
        .unwrap_or(name)
        .replace('-', "");
    let is_card = digits.len() == "gfx1170".len();
    ["gfx117", "gfx125", "gfx13"]
        .iter()
        .any(|stem| digits.starts_with(stem) && (is_card || name.ends_with("-generic")))
}

fn known_processors(unknown: &str) -> String {
    let all = Vec::from_iter(every_processor().map(Processor::name)).join(", ");
    match Processor::for_unlisted(unknown) {
        Some(other) => format!("such a card would run the code of {other}; the targets are {all}"),
        None => format!("the targets are {all}"),
    }
}

fn known_features(processor: Processor) -> &'static str {
    match (processor.has_xnack(), processor.has_sramecc()) {
        (true, true) => "it has xnack+, xnack-, sramecc+ and sramecc-",
        (true, false) => "it has xnack+ and xnack-",
        (false, _) => "give its name alone",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn target(text: &str) -> Target {
        text.parse().unwrap()
    }

    #[test]
    fn every_spelling_prints_as_llvm_spells_it() {
        for (text, printed) in [
            ("GFX90A", "gfx90a"),
            ("gfx90a-xnack-", "gfx90a:xnack-"),
            ("gfx942:xnack+:sramecc-", "gfx942:sramecc-:xnack+"),
            ("gfx10-3-generic", "gfx10-3-generic"),
            ("SM_90", "sm_90"),
        ] {
            assert_eq!(target(text).to_string(), printed);
        }
    }

    #[test]
    fn errors_name_the_cause() {
        for (text, cause) in [
            (
                "gfx9000",
                "unknown target `gfx9000`; the targets are gfx803,",
            ),
            ("gfx1155", "would run the code of gfx11-generic"),
            ("gfx1170", "gfx1170 is not supported yet"),
            ("gfx1250:xnack+", "gfx1250 is not supported yet"),
            ("gfx12-5-generic", "is not supported yet"),
            ("gfx1030:xnack-", "gfx1030 has no feature `xnack-`"),
            ("gfx90a:xnack+:xnack-", "both on and off"),
        ] {
            let error = text.parse::<Target>().unwrap_err().to_string();
            assert!(error.contains(cause), "{error}");
        }
    }

    #[test]
    fn open_features_and_generic_code_run_more_widely() {
        let card = target("gfx942:sramecc+:xnack-");
        assert!(target("gfx942").runs_on(card));
        assert!(!target("gfx942:xnack+").runs_on(card));
        assert!(target("gfx11-generic").runs_on(target("gfx1151")));
        assert!(!target("gfx1030").runs_on(target("gfx1031")));
        assert!(target("gfx9-4-generic").runs_on(target("gfx950")));
        assert!(!target("gfx9-4-generic").runs_on(target("gfx940")));
        assert!(!target("gfx9-generic").runs_on(target("gfx908")));
    }

    #[test]
    fn a_cubin_runs_on_later_minor_versions_only() {
        let runs = |code, card| target(code).runs_on(target(card));
        assert!(runs("sm_80", "sm_89") && runs("sm_86", "sm_89"));
        assert!(!runs("sm_89", "sm_86") && !runs("sm_89", "sm_90") && !runs("sm_100", "sm_120"));
    }

    #[test]
    fn an_unlisted_card_counts_as_its_family() {
        for (reported, taken) in [
            ("gfx1151", "gfx1151"),
            ("gfx1037", "gfx10-3-generic"),
            ("gfx1155", "gfx11-generic"),
            ("gfx1202", "gfx12-generic"),
            ("gfx90d:sramecc+:xnack-", "gfx9-generic:xnack-"),
            ("gfx943:sramecc+:xnack-", "gfx9-4-generic:sramecc+:xnack-"),
            ("sm_87", "sm_86"),
            ("sm_121", "sm_120"),
        ] {
            assert_eq!(Target::of_device(reported), Ok(target(taken)));
        }
        for name in [
            "gfx1170", "gfx1250", "gfx801", "gfx9999", "sm_70", "sm_110", "",
        ] {
            assert!(Target::of_device(name).is_err(), "{name}");
        }
    }
}
