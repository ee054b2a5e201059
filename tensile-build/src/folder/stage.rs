//! A folder that is filled out of sight, and then takes the place of the earlier one in one step.
//!
//! A record beside the folder names the files that we wrote. All others are carried over.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use walkdir::WalkDir;

use crate::error::{IoContext, Result};
use crate::output::write_if_changed;

const RECORD_HEADER: &str = "# Files that tensile wrote, and may replace or remove. Version 1.";

/// Holds back other builds into the same folder, where the system can lock one.
pub(super) fn wait_for_turn(out: &Path) -> Option<File> {
    // Windows locks only files.
    let turn = match cfg!(windows) {
        true => File::create(out.join(".tensile-turn")),
        false => File::open(out),
    };
    turn.ok().filter(|turn| turn.lock().is_ok())
}

pub(super) struct Stage {
    /// `None` if only the names are wanted.
    places: Option<Places>,
    /// With their sizes.
    files: Mutex<BTreeMap<String, u64>>,
}

struct Places {
    visible: PathBuf,
    new: PathBuf,
    /// Where the earlier folder waits, on systems that cannot exchange two.
    old: PathBuf,
    scratch: PathBuf,
    record: PathBuf,
}

impl Places {
    fn clean(&self) {
        if !self.visible.exists()
            && self.old.exists()
            && fs::rename(&self.old, &self.visible).is_err()
        {
            return;
        }
        for folder in [&self.new, &self.old, &self.scratch] {
            let _ = fs::remove_dir_all(folder);
        }
    }
}

impl Stage {
    /// Also clears away what a killed build left.
    pub fn new(out: &Path, name: &str) -> Result<Self> {
        let visible = out.join(name);
        // If it is a link, the folder that it leads to is replaced.
        let visible = visible.canonicalize().unwrap_or(visible);
        let real_name = visible.file_name().unwrap_or_default().display();
        let beside = |role| visible.with_file_name(format!(".tensile-{real_name}.{role}"));
        let [new, old, scratch, record] = ["new", "old", "scratch", "files"].map(beside);
        let places = Places {
            visible,
            new,
            old,
            scratch,
            record,
        };
        places.clean();
        if places.visible.exists() {
            tempfile::tempfile_in(&places.visible).on("write to", &places.visible)?;
        }
        fs::create_dir(&places.new).on("write to", out)?;
        let stage = Stage {
            places: Some(places),
            files: Mutex::default(),
        };
        if let Some(scratch) = stage.scratch() {
            fs::create_dir(scratch).on("write to", out)?;
        }
        Ok(stage)
    }

    /// A stage that notes names, and writes nothing.
    pub fn dry() -> Self {
        Stage {
            places: None,
            files: Mutex::default(),
        }
    }

    /// Where the files are until they are swapped in.
    pub fn folder(&self) -> Option<&Path> {
        self.places.as_ref().map(|places| places.new.as_path())
    }

    /// A folder for files that are not part of the output.
    pub fn scratch(&self) -> Option<&Path> {
        self.places.as_ref().map(|places| places.scratch.as_path())
    }

    fn files(&self) -> MutexGuard<'_, BTreeMap<String, u64>> {
        self.files.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn names(&self) -> Vec<String> {
        self.files().keys().cloned().collect()
    }

    pub fn write(&self, name: &str, make: impl FnOnce() -> Result<Vec<u8>>) -> Result<()> {
        let bytes = if self.places.is_some() {
            make()?
        } else {
            Vec::new()
        };
        self.stream(name, |file| io::Write::write_all(file, &bytes))
    }

    pub fn stream(
        &self,
        name: &str,
        fill: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
    ) -> Result<()> {
        let mut length = 0;
        if let Some(places) = &self.places {
            let write = || {
                let mut file = BufWriter::new(File::create(places.new.join(name))?);
                fill(&mut file)?;
                Ok(file.into_inner()?.metadata()?.len())
            };
            length = write().on("write", &places.visible.join(name))?;
        }
        self.note(name, length);
        Ok(())
    }

    pub fn note(&self, name: &str, length: u64) {
        self.files().insert(name.to_owned(), length);
    }

    /// Returns the bytes written.
    pub fn swap_in(self) -> Result<u64> {
        let Some(places) = &self.places else {
            return Ok(0);
        };
        let record = fs::read_to_string(&places.record).unwrap_or_default();
        let earlier = record.strip_prefix(RECORD_HEADER).unwrap_or_default();
        let names = self.names();
        let current: BTreeSet<&str> = names.iter().map(String::as_str).collect();
        let mut ours = current.clone();
        ours.extend(earlier.lines().filter(|name| !name.is_empty()));
        let write_record = |names: &BTreeSet<&str>| {
            let lines: String = names.iter().map(|name| format!("{name}\n")).collect();
            write_if_changed(
                &places.record,
                format!("{RECORD_HEADER}\n{lines}").as_bytes(),
            )
        };

        // Wherever a kill comes, the record covers the folder that is then visible.
        write_record(&ours)?;
        if places.visible.exists() {
            carry_over(places, &ours)?;
            exchange(places).on("replace", &places.visible)?;
        } else {
            fs::rename(&places.new, &places.visible).on("make the folder", &places.visible)?;
        }
        let _ = write_record(&current);
        Ok(self.files().values().sum())
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        self.places.iter().for_each(Places::clean);
    }
}

/// Links what we did not write into the new folder.
fn carry_over(places: &Places, ours: &BTreeSet<&str>) -> Result<()> {
    for entry in WalkDir::new(&places.visible) {
        let entry = entry.map_err(io::Error::from).on("read", &places.visible)?;
        let from = entry.path();
        let name = from.strip_prefix(&places.visible).unwrap_or(from);
        let to = places.new.join(name);
        let keep = || {
            if entry.file_type().is_dir() {
                fs::create_dir_all(&to)?;
                // It must stay writable until it is filled.
                let permissions = from.metadata()?.permissions();
                if permissions.readonly() {
                    Ok(())
                } else {
                    fs::set_permissions(&to, permissions)
                }
            } else if name.to_str().is_some_and(|name| ours.contains(name)) {
                Ok(())
            } else {
                fs::hard_link(from, &to).or_else(|_| fs::copy(from, &to).map(drop))
            }
        };
        keep().on("keep", from)?;
    }
    Ok(())
}

fn exchange(places: &Places) -> io::Result<()> {
    #[cfg(any(target_os = "linux", target_os = "macos"))]
    {
        use rustix::fs::{CWD, RenameFlags, renameat_with};
        if renameat_with(
            CWD,
            &places.new,
            CWD,
            &places.visible,
            RenameFlags::EXCHANGE,
        )
        .is_ok()
        {
            return Ok(());
        }
    }
    // If the second step fails or never comes, cleaning puts the earlier folder back.
    fs::rename(&places.visible, &places.old)?;
    fs::rename(&places.new, &places.visible)
}
