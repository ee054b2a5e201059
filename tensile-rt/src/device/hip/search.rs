//! Lists the files that may be the HIP runtime, in the order in which they are tried.
//!
//! The places that the user chose come first: `ROCM_PATH`, `HIP_PATH`, `LD_LIBRARY_PATH` and the
//! active Python environment. Of all other places, the one with the newest HIP comes first.

use std::cmp::Reverse;
use std::ffi::OsString;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::{env, fs};

/// The major versions in the library's name. ROCm 10 has HIP 7.
const MAJOR_VERSIONS: RangeInclusive<u32> = 5..=12;

/// Where an operating system keeps HIP. A `*` at the end of a name stands for a version.
pub(super) struct InstallLayout {
    /// The library's name before and after its major version, and its name without one.
    names: [&'static str; 3],
    /// Its folders within a ROCm installation.
    in_rocm: &'static [&'static str],
    /// The folder of AMD's wheel within a Python environment.
    in_python: &'static str,
    /// The variable that lists the user's own folders for the loader, if only libraries use it.
    loader_path: Option<&'static str>,
    /// The usual folders, each under the folder that a variable names, or else under the root.
    usual: &'static [(Option<&'static str>, &'static str)],
}

const LINUX: InstallLayout = InstallLayout {
    names: ["libamdhip64.so.", "", "libamdhip64.so"],
    in_rocm: &["lib", "lib64", "core-*/lib"],
    in_python: "lib/python*/site-packages/_rocm_sdk_core/lib",
    loader_path: Some("LD_LIBRARY_PATH"),
    usual: &[
        (None, "opt/rocm/lib"),
        (None, "opt/rocm/core-*/lib"),
        (None, "opt/rocm-*/lib"),
        (
            Some("HOME"),
            ".local/lib/python*/site-packages/_rocm_sdk_core/lib",
        ),
        (
            None,
            "usr/local/lib/python*/site-packages/_rocm_sdk_core/lib",
        ),
        (
            None,
            "usr/local/lib/python*/dist-packages/_rocm_sdk_core/lib",
        ),
    ],
};

const WINDOWS: InstallLayout = InstallLayout {
    names: ["amdhip64_", ".dll", "amdhip64.dll"],
    in_rocm: &["bin"],
    in_python: "Lib/site-packages/_rocm_sdk_core/bin",
    loader_path: None,
    usual: &[
        (Some("ProgramFiles"), "AMD/ROCm/*/bin"),
        (
            Some("APPDATA"),
            "Python/Python*/site-packages/_rocm_sdk_core/bin",
        ),
        (
            Some("LOCALAPPDATA"),
            "Programs/Python/Python*/Lib/site-packages/_rocm_sdk_core/bin",
        ),
    ],
};

impl InstallLayout {
    pub const HOST: Self = if cfg!(windows) { WINDOWS } else { LINUX };

    /// Returns the library's names, the newest first.
    pub fn names(&self) -> impl Iterator<Item = String> {
        let [before, after, plain] = self.names;
        let versioned = MAJOR_VERSIONS.rev();
        (versioned.map(move |major| format!("{before}{major}{after}"))).chain([plain.into()])
    }

    /// Returns the files that exist, and among them the bare names that the system's loader is asked for.
    pub fn candidates(
        &self,
        root: &Path,
        variable: impl Fn(&str) -> Option<OsString>,
    ) -> Vec<PathBuf> {
        let under =
            |name, pattern| variable(name).map_or(Vec::new(), |x| expand(x.into(), pattern));
        let mut chosen = Vec::new();
        for name in ["ROCM_PATH", "HIP_PATH"] {
            chosen.extend(self.in_rocm.iter().flat_map(|folder| under(name, folder)));
        }
        let listed = self.loader_path.and_then(&variable).unwrap_or_default();
        chosen.extend(env::split_paths(&listed).filter(|folder| folder.is_absolute()));
        for name in ["VIRTUAL_ENV", "CONDA_PREFIX"] {
            chosen.extend(under(name, self.in_python));
        }
        let usual = self.usual.iter().flat_map(|&(name, pattern)| match name {
            Some(name) => under(name, pattern),
            None => expand(root.into(), pattern),
        });
        let usual = Vec::from_iter(usual);

        let file = |folder: &PathBuf, name: &str| Some(folder.join(name)).filter(|x| x.exists());
        let mut files = Vec::new();
        for folder in &chosen {
            files.extend(self.names().filter_map(|name| file(folder, &name)));
        }
        for name in self.names() {
            files.push(PathBuf::from(&name));
            files.extend(usual.iter().filter_map(|folder| file(folder, &name)));
        }
        files
    }
}

/// Returns the folders under `root` that match a pattern, the newest version first.
fn expand(root: PathBuf, pattern: &str) -> Vec<PathBuf> {
    pattern.split('/').fold(vec![root], |folders, name| {
        let children = |folder: PathBuf| match name.strip_suffix('*') {
            Some(prefix) => versions(&folder, prefix),
            None => vec![folder.join(name)],
        };
        folders.into_iter().flat_map(children).collect()
    })
}

/// Returns the entries of a folder whose names start with `prefix`, the newest version first.
fn versions(folder: &Path, prefix: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut found = Vec::from_iter(entries.filter_map(|entry| {
        let name = entry.file_name().into_string().ok()?;
        let numbers = name
            .strip_prefix(prefix)?
            .split(|c: char| !c.is_ascii_digit());
        let version = Vec::from_iter(numbers.filter_map(|x| x.parse::<u32>().ok()));
        Some((Reverse(version), entry.path()))
    }));
    found.sort();
    found.into_iter().map(|(_, path)| path).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Lays out the files in the order of their names, and asserts that they are tried as listed.
    /// Each variable names a folder of that layout.
    fn assert_order(layout: InstallLayout, variables: &[(&str, &str)], files: &[&str]) {
        let root = tempfile::tempdir().unwrap();
        let paths = Vec::from_iter(files.iter().map(|file| root.path().join(file)));
        for path in std::collections::BTreeSet::from_iter(&paths) {
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, "").unwrap();
        }
        let variable = |name: &str| {
            let (_, folder) = variables.iter().find(|(known, _)| *known == name)?;
            Some(root.path().join(folder).into())
        };
        let mut found = layout.candidates(root.path(), variable);
        found.retain(|path| path.is_absolute());
        assert_eq!(found, paths);
    }

    #[test]
    fn of_the_usual_places_on_linux_the_newest_is_first() {
        let files = [
            "opt/rocm/core-11.0/lib/libamdhip64.so.8",
            "opt/rocm/core-10.0/lib/libamdhip64.so.7",
            "opt/rocm/core-7.14/lib/libamdhip64.so.7",
            "opt/rocm-7.2.4/lib/libamdhip64.so.7",
            "home/.local/lib/python3.12/site-packages/_rocm_sdk_core/lib/libamdhip64.so.7",
            "usr/local/lib/python3.13/site-packages/_rocm_sdk_core/lib/libamdhip64.so.7",
            "usr/local/lib/python3.12/dist-packages/_rocm_sdk_core/lib/libamdhip64.so.7",
            "opt/rocm/lib/libamdhip64.so.6",
            "opt/rocm-6.4.4/lib/libamdhip64.so.6",
            "opt/rocm-5.7.1/lib/libamdhip64.so.5",
        ];
        assert_order(LINUX, &[("HOME", "home")], &files);
    }

    #[test]
    fn what_the_user_chose_comes_before_a_newer_install() {
        let variables = [
            ("ROCM_PATH", "rocm"),
            ("HIP_PATH", "hip"),
            ("LD_LIBRARY_PATH", "own"),
            ("VIRTUAL_ENV", "venv"),
            ("CONDA_PREFIX", "conda"),
        ];
        let files = [
            "rocm/core-10.0/lib/libamdhip64.so.7",
            "hip/lib64/libamdhip64.so.6",
            "own/libamdhip64.so",
            "venv/lib/python3.12/site-packages/_rocm_sdk_core/lib/libamdhip64.so.7",
            "conda/lib/python3.13/site-packages/_rocm_sdk_core/lib/libamdhip64.so.7",
            "opt/rocm/lib/libamdhip64.so.8",
        ];
        assert_order(LINUX, &variables, &files);
    }

    #[test]
    fn the_usual_places_on_windows_are_searched() {
        let variables = [
            ("HIP_PATH", "sdk"),
            ("VIRTUAL_ENV", "venv"),
            ("ProgramFiles", "Program Files"),
            ("APPDATA", "Roaming"),
            ("LOCALAPPDATA", "Local"),
        ];
        let files = [
            "sdk/bin/amdhip64_6.dll",
            "venv/Lib/site-packages/_rocm_sdk_core/bin/amdhip64_7.dll",
            "Program Files/AMD/ROCm/10.0/bin/amdhip64_7.dll",
            "Program Files/AMD/ROCm/7.1/bin/amdhip64_7.dll",
            "Roaming/Python/Python312/site-packages/_rocm_sdk_core/bin/amdhip64_7.dll",
            "Local/Programs/Python/Python313/Lib/site-packages/_rocm_sdk_core/bin/amdhip64_7.dll",
            "Program Files/AMD/ROCm/6.4/bin/amdhip64_6.dll",
            "Program Files/AMD/ROCm/5.7/bin/amdhip64.dll",
        ];
        assert_order(WINDOWS, &variables, &files);
    }

    #[test]
    fn the_loader_is_asked_for_each_name_such_as_the_drivers_in_system32() {
        let nowhere = tempfile::tempdir().unwrap();
        let names = WINDOWS.candidates(nowhere.path(), |_| None);
        let newest_first = [
            "amdhip64_7.dll",
            "amdhip64_6.dll",
            "amdhip64_5.dll",
            "amdhip64.dll",
        ];
        assert!(
            names.ends_with(&newest_first.map(PathBuf::from)),
            "{names:?}"
        );
    }
}
