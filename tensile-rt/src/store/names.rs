//! Interprets a library's file names: which files are root indexes, and which hold a kernel's code.

use std::cmp::Reverse;
use std::sync::Arc;

use super::FileStore;
use crate::{Error, Processor, Target};

/// The index file that lists a solution, and the store that holds the file.
pub(crate) struct IndexLocation {
    pub store: Arc<FileStore>,
    /// The file's name, with its extension and any processor subfolder.
    pub file: String,
    /// Whether the file is a sub-library of a lazy library, with code objects of the same name.
    pub lazy: bool,
}

/// The kind of a kernel, which decides the file that holds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum KernelOrigin {
    Assembly,
    Source,
    Helper,
}

/// Splits a name into its folder (with the slash), its stem and its extension.
pub fn split(name: &str) -> (&str, &str, &str) {
    let (folder, file) = name.split_at(name.rfind('/').map_or(0, |slash| slash + 1));
    let (stem, extension) = file.rsplit_once('.').unwrap_or((file, ""));
    (folder, stem, extension)
}

/// Parses a root index's name into its processor and a rank. rocBLAS takes the lowest rank.
pub fn root(name: &str) -> Option<(Option<Processor>, impl Ord + Copy + use<>)> {
    let (folder, stem, extension) = split(name);
    let format = ["dat", "yaml"].iter().position(|&x| x == extension)?;
    let rest = stem.strip_prefix("TensileLibrary")?;
    let lazy = rest.strip_prefix("_lazy_");
    let processor = match lazy.or(rest.strip_prefix('_')) {
        Some(target) => Some(target.parse::<Target>().ok()?.processor),
        None if rest.is_empty() => folder.trim_end_matches('/').parse().ok(),
        None => return None,
    };
    let generic = processor.is_none_or(Processor::is_generic);
    let rank = (
        processor.is_none(),
        generic,
        Reverse(processor.filter(|x| x.is_cuda())),
        folder.is_empty(),
        lazy.is_none(),
        format,
    );
    Some((processor, rank))
}

/// Splits a code object's name into the prefix before its target, and the target.
fn code(name: &str) -> Option<(&str, Option<Target>)> {
    let stem = name.strip_suffix(".co").or(name.strip_suffix(".hsaco"))?;
    let at = stem.rfind("gfx").or(stem.rfind("sm_"));
    let at = at.unwrap_or(stem.len());
    let target = stem[at..].parse::<Target>().ok();
    Some((&stem[..at], target))
}

/// Returns the targets that a library has code for. The names of assembly files omit features, so a
/// bare processor is only listed if no file names that processor with features.
pub fn targets<'a>(names: impl Iterator<Item = &'a str>) -> Vec<Target> {
    let target = |name| code(name).map_or_else(|| root(name)?.0.map(Target::from), |x| x.1);
    let mut all: Vec<Target> = names.filter_map(target).collect();
    all.sort_unstable();
    all.dedup();
    let is_refined = |open: &Target| {
        let refines = |other: &Target| other.processor == open.processor && other != open;
        *open == open.processor.into() && all.iter().any(refines)
    };
    all.iter().copied().filter(|x| !is_refined(x)).collect()
}

impl IndexLocation {
    /// Returns the files that may hold a kernel, the likeliest first. The list is never empty.
    pub fn code_files(
        &self,
        kernel: &str,
        origin: KernelOrigin,
        device: Target,
    ) -> Result<Vec<&str>, Error> {
        let (folder, stem, _) = split(&self.file);
        let processor = device.processor;
        let extension = match origin {
            KernelOrigin::Assembly => "co",
            KernelOrigin::Source | KernelOrigin::Helper => "hsaco",
        };
        let own_file = self.lazy && origin != KernelOrigin::Helper;
        let usual = match origin {
            _ if own_file && code(&format!("{stem}.co")).is_some_and(|x| x.1.is_some()) => {
                format!("{folder}{stem}.{extension}")
            }
            _ if own_file => format!("{folder}{stem}_{processor}.{extension}"),
            KernelOrigin::Assembly => format!("{folder}TensileLibrary_{processor}.co"),
            _ => format!("{folder}Kernels.so-000-{processor}.hsaco"),
        };
        let (family, _) = code(&usual).unwrap_or_default();

        let mut files = Vec::new();
        let mut others = Vec::new();
        for name in self.store.names().filter(|name| name.ends_with(extension)) {
            let Some((before, Some(target))) = code(name) else {
                continue;
            };
            // With `--no-merge-files`, a kernel's file has the kernel's name or a short name.
            let loose =
                !own_file && split(name).0 == folder && !before.contains("TensileLibrary_Type");
            if (before == family || loose) && target.runs_on(device) {
                let file = before.strip_prefix(folder).unwrap_or(before);
                let named = file.starts_with(kernel);
                // Of several cubins that run, the latest minor version suits the device best.
                let distance = (target.processor.is_generic(), Reverse(target.processor));
                files.push((before != family, !named, distance, target.xnack, name));
            } else if before == family && target.processor == processor {
                others.push(target);
            }
        }
        files.sort_unstable();
        match (files.is_empty(), others) {
            (false, _) => Ok(files.into_iter().map(|file| file.4).collect()),
            (true, built) if built.is_empty() => Err(self.store.missing(&usual)),
            (true, built) => Err(Error::UnsupportedTarget { device, built }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn targets_come_from_the_names_of_files() {
        let names = [
            "TensileLibrary_lazy_gfx90a.dat",
            "TensileLibrary_Type_SS_gfx90a.co",
            "Kernels.so-000-gfx90a-xnack+.hsaco",
            "gfx1030/TensileLibrary.yaml",
            "TensileLibrary_Type_SS_fallback_gfx11-generic.hsaco",
            "TensileLibrary_Type_SS_gfx908.dat",
        ];
        let found = targets(names.into_iter());
        let found: Vec<_> = found.iter().map(Target::to_string).collect();
        assert_eq!(found, ["gfx90a:xnack+", "gfx1030", "gfx11-generic"]);
    }
}
