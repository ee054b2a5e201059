//! Decides what becomes of the files that a folder holds before a build.
//!
//! A build replaces the library of its own cards. The libraries of other cards stay usable, and
//! files that are not ours stay as they are. If that is impossible, the build is refused.

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use tensile_core::hipblaslt::names;
use tensile_core::{Processor, Target};
use walkdir::WalkDir;

use super::manifest::MANIFEST;
use super::record::FileRecord;
use crate::error::{Error, IoContext, Result};
use crate::parallel;

/// The digest of each file of a build, by name. It is `None` if only the name is known.
pub(super) type NewFiles = BTreeMap<String, Option<String>>;

const MERGED_ROOTS: [&str; 2] = ["TensileLibrary.dat", "TensileLibrary.yaml"];

/// The files that an output folder already holds.
pub(super) struct EarlierFiles<'a> {
    record: &'a FileRecord,
    /// The files that we wrote and nobody changed, with their digests.
    pub ours: BTreeMap<String, String>,
    /// All other entries, as paths with `/`, down to the depth at which roots are looked for.
    foreign: BTreeSet<String>,
}

impl<'a> EarlierFiles<'a> {
    pub fn survey(record: &'a FileRecord) -> Result<Self> {
        let (folder, mut names) = (record.folder(), BTreeSet::new());
        let entries = WalkDir::new(folder).min_depth(1).max_depth(2);
        for entry in entries.into_iter().filter(|_| folder.exists()) {
            let entry = entry.map_err(io::Error::from).on("read", folder)?;
            let name = entry.path().strip_prefix(folder).unwrap_or(entry.path());
            names.insert(name.to_string_lossy().replace('\\', "/"));
        }
        let intact = |&name: &&String| Some((name.clone(), record.intact(name)?));
        let ours = parallel::map(&Vec::from_iter(&names), intact);
        let ours = BTreeMap::from_iter(ours.into_iter().flatten());
        names.retain(|name| !ours.contains_key(name));
        Ok(EarlierFiles {
            record,
            ours,
            foreign: names,
        })
    }

    /// Whether a build for these targets can be refused at all.
    pub fn may_conflict(&self, targets: &[Target]) -> bool {
        let is_rebuilt = |old: Target| {
            let serves = |new: &Target| new.processor == old.processor && new.runs_on(old);
            targets.iter().any(serves)
        };
        let mut earlier = self.ours.keys().filter_map(|name| target_of(name));
        !self.foreign.is_empty() || !earlier.all(is_rebuilt)
    }

    /// Fails if any build at all could meet a file that is not ours.
    pub fn check_any_build(&self) -> Result<()> {
        let mut at_risk = (self.foreign.iter()).filter(|x| is_generated(x) || *x == MANIFEST);
        at_risk.try_for_each(|name| self.record.check(name))
    }

    /// Returns our files that stay beside `new`: for each name, the earlier file that it keeps.
    pub fn survivors(&self, new: &NewFiles) -> Result<BTreeMap<String, &String>> {
        let mut replaced = self.foreign.iter().filter(|name| new.contains_key(*name));
        replaced.try_for_each(|name| self.record.check(name))?;
        let built: BTreeSet<_> = new.keys().filter_map(|name| target_of(name)).collect();
        let rebuilt: BTreeSet<_> = built.iter().map(|target| target.processor).collect();
        let mut others = BTreeSet::new();
        for (name, old) in self.ours.keys().filter_map(|x| Some((x, target_of(x)?))) {
            if !rebuilt.contains(&old.processor) {
                others.insert(old.processor);
            } else if !serves_variant(new, old) {
                return Err(self.shared(name, old, "the other variant's index and assembly"));
            }
        }

        let shared = names::EXTENSION_FILE;
        if let Some(&card) = others.first()
            && (new.contains_key(shared) || self.ours.contains_key(shared))
        {
            return Err(self.shared(
                shared,
                card.into(),
                "the files that hipBLASLt's cards share",
            ));
        }
        let has_root = |root: String| self.ours.contains_key(&root);
        let is_lazy = |card: &&Processor| {
            let mut roots = roots(**card).filter(|root| root.contains("_lazy_"));
            roots.any(has_root)
        };
        let lazy = others.iter().find(is_lazy);
        let mut survivors = BTreeMap::new();
        for (name, digest) in &self.ours {
            let is_fallback = name.contains("_fallback.") && is_generated(name);
            let stays = match (new.get(name), target_of(name), lazy) {
                (Some(Some(other)), _, Some(&card)) if is_fallback && other != digest => {
                    return Err(self.shared(name, card.into(), "it from other fallback logic"));
                }
                (Some(_), ..) => false,
                (None, Some(target), _) => others.contains(&target.processor),
                (None, None, _) => !is_generated(name) || is_fallback && lazy.is_some(),
            };
            survivors.extend(stays.then(|| (name.clone(), name)));
        }

        // A merged index also serves as one card's own, which readers prefer to the new merged one.
        let merged = self
            .ours
            .keys()
            .find(|x| MERGED_ROOTS.contains(&x.as_str()));
        for (&card, merged) in others.iter().filter_map(|card| Some((card, merged?))) {
            let mut own = roots(card).filter(|root| !MERGED_ROOTS.contains(&root.as_str()));
            if !own.any(|root| self.ours.contains_key(&root) || self.foreign.contains(&root)) {
                survivors.insert(merged.replacen('.', &format!("_{card}."), 1), merged);
            }
        }

        for card in rebuilt {
            let mut roots = roots(card).filter(|x| new.contains_key(x) || self.foreign.contains(x));
            if let Some(first) = roots.next().filter(|root| !new.contains_key(root))
                && roots.any(|root| new.contains_key(&root))
            {
                return Err(self.record.refusal(&first, "would hide the new library"));
            }
        }
        Ok(survivors)
    }

    fn shared(&self, name: &str, target: Target, what: &str) -> Error {
        Error::settings(format!(
            "{} belongs to the library for {target}, and this build would replace {what}; \
             add {target} to the targets, or choose another output folder",
            self.record.folder().join(name).display()
        ))
    }
}

/// Whether a build for the processor of `old` also has code for its setting of xnack.
fn serves_variant(new: &NewFiles, old: Target) -> bool {
    if old.xnack.is_none() {
        return true;
    }
    // The names of other files omit features.
    let sources = new.keys().filter(|name| name.starts_with("Kernels"));
    let sources = sources.filter_map(|name| target_of(name));
    let variants = Vec::from_iter(sources.filter(|x| x.processor == old.processor));
    variants.is_empty() || variants.iter().any(|variant| variant.runs_on(old))
}

/// The names that a card's root may have, in the order in which readers try them.
fn roots(card: Processor) -> impl Iterator<Item = String> {
    let stems = move |folder: String| {
        [format!("_lazy_{card}"), format!("_{card}"), String::new()]
            .map(|layout| format!("{folder}TensileLibrary{layout}"))
    };
    let stems = [format!("{card}/"), String::new()]
        .into_iter()
        .flat_map(stems);
    stems.flat_map(|stem| ["dat", "yaml"].map(|extension| format!("{stem}.{extension}")))
}

/// Whether a file name denotes an index, a code object, or a numbered batch of sources.
fn is_generated(name: &str) -> bool {
    let parts = Vec::from_iter(name.rsplitn(3, '.'));
    match parts[..] {
        _ if [names::MAPPING_FILE, names::EXTENSION_FILE].contains(&name) => true,
        ["dat" | "yaml", _] => name.starts_with("TensileLibrary"),
        ["co" | "hsaco", _, ..] => true,
        ["s" | "cpp", batch, _] => batch.parse::<u32>().is_ok(),
        _ => false,
    }
}

/// Returns the target that a generated file is named for.
fn target_of(name: &str) -> Option<Target> {
    let start = name.rfind("gfx").or(name.rfind("sm_"));
    let target = name[start.filter(|_| is_generated(name))?..]
        .split('.')
        .next()?;
    target.parse().ok()
}
