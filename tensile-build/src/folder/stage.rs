//! A hidden folder that is filled and then atomically replaces the output folder.
//!
//! The earlier files that must stay are carried over into it.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use walkdir::WalkDir;

use super::earlier::{EarlierFiles, NewFiles};
use super::record::{FileRecord, file_digest, hidden_sibling};
use crate::error::{IoContext, Result};
use crate::parallel;

/// Blocks other builds into the same folder, where the system supports locks.
pub(super) fn lock_folder(out: &Path) -> Option<File> {
    // Windows locks only files.
    let file = match cfg!(windows) {
        true => File::create(out.join(".tensile-turn")),
        false => File::open(out),
    };
    file.ok().filter(|file| file.lock().is_ok())
}

pub(super) struct StagedFolder {
    /// `None` if only the names are wanted.
    paths: Option<StagePaths>,
    /// The names and sizes of the files written.
    files: Mutex<BTreeMap<String, u64>>,
}

struct StagePaths {
    visible: PathBuf,
    new: PathBuf,
    /// Holds the earlier folder, on systems that cannot exchange two folders atomically.
    old: PathBuf,
    scratch: PathBuf,
}

impl StagePaths {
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

impl StagedFolder {
    /// Creates the hidden folder, after removing what a killed build left.
    pub fn new(out: &Path, name: &str) -> Result<Self> {
        let visible = FileRecord::beside(out, name).folder().to_owned();
        let [new, old, scratch] = ["new", "old", "scratch"].map(|x| hidden_sibling(&visible, x));
        let paths = StagePaths {
            visible,
            new,
            old,
            scratch,
        };
        paths.clean();
        if paths.visible.exists() {
            tempfile::tempfile_in(&paths.visible).on("write to", &paths.visible)?;
        }
        fs::create_dir(&paths.new).on("write to", out)?;
        let stage = StagedFolder {
            paths: Some(paths),
            files: Mutex::default(),
        };
        if let Some(scratch) = stage.scratch() {
            fs::create_dir(scratch).on("write to", out)?;
        }
        Ok(stage)
    }

    /// A stage that records names, and writes nothing.
    pub fn dry() -> Self {
        StagedFolder {
            paths: None,
            files: Mutex::default(),
        }
    }

    /// Where the files are until they are swapped in.
    pub fn folder(&self) -> Option<&Path> {
        self.paths.as_ref().map(|paths| paths.new.as_path())
    }

    /// A folder for files that are not part of the output.
    pub fn scratch(&self) -> Option<&Path> {
        self.paths.as_ref().map(|paths| paths.scratch.as_path())
    }

    fn files(&self) -> MutexGuard<'_, BTreeMap<String, u64>> {
        self.files.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn names(&self) -> Vec<String> {
        self.files().keys().cloned().collect()
    }

    pub fn write(&self, name: &str, make: impl FnOnce() -> Result<Vec<u8>>) -> Result<()> {
        let bytes = if self.paths.is_some() {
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
        if let Some(paths) = &self.paths {
            let write = || {
                let mut file = BufWriter::new(File::create(paths.new.join(name))?);
                fill(&mut file)?;
                Ok(file.into_inner()?.metadata()?.len())
            };
            length = write().on("write", &paths.visible.join(name))?;
        }
        self.note(name, length);
        Ok(())
    }

    pub fn note(&self, name: &str, length: u64) {
        self.files().insert(name.to_owned(), length);
    }

    /// Returns the files so far, with the digests of those that are written.
    pub fn new_files(&self) -> NewFiles {
        let with_digest = |name: &String| {
            let digest = self.folder().and_then(|x| file_digest(&x.join(name)).ok());
            (name.clone(), digest)
        };
        NewFiles::from_iter(parallel::map(&self.names(), with_digest))
    }

    /// Replaces the output folder, whose files `record` lists. Returns the number of bytes written.
    pub fn swap_in(self, mut record: FileRecord) -> Result<u64> {
        let Some(paths) = &self.paths else {
            return Ok(0);
        };
        let (new, earlier) = (self.new_files(), EarlierFiles::survey(&record)?);
        let mut after = BTreeMap::new();
        for (name, source) in earlier.survivors(&new)? {
            let from = paths.visible.join(source);
            link_or_copy(&from, &paths.new.join(&name)).on("keep", &from)?;
            after.insert(name, earlier.ours[source].clone());
        }
        let before = earlier.ours;
        let is_settled = |name: &str| before.contains_key(name) || new.contains_key(name);
        let exists = paths.visible.exists();
        if exists {
            carry_over(paths, is_settled)?;
        }
        after.extend(new.into_iter().filter_map(|(name, x)| Some((name, x?))));

        // Whenever the process is killed, the record covers the folder that is then visible.
        record.replace(before.iter().chain(&after))?;
        if exists {
            exchange(paths).on("replace", &paths.visible)?;
        } else {
            fs::rename(&paths.new, &paths.visible).on("make the folder", &paths.visible)?;
        }
        let _ = record.replace(after.iter());
        Ok(self.files().values().sum())
    }
}

impl Drop for StagedFolder {
    fn drop(&mut self) {
        self.paths.iter().for_each(StagePaths::clean);
    }
}

/// Links the files that we did not write into the new folder.
fn carry_over(paths: &StagePaths, is_ours: impl Fn(&str) -> bool) -> Result<()> {
    for entry in WalkDir::new(&paths.visible) {
        let entry = entry.map_err(io::Error::from).on("read", &paths.visible)?;
        let from = entry.path();
        let name = from.strip_prefix(&paths.visible).unwrap_or(from);
        let to = paths.new.join(name);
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
            } else if name.to_str().is_some_and(&is_ours) {
                Ok(())
            } else {
                link_or_copy(from, &to)
            }
        };
        keep().on("keep", from)?;
    }
    Ok(())
}

fn link_or_copy(from: &Path, to: &Path) -> io::Result<()> {
    fs::hard_link(from, to).or_else(|_| fs::copy(from, to).map(drop))
}

fn exchange(paths: &StagePaths) -> io::Result<()> {
    #[cfg(any(target_os = "linux", target_os = "macos"))]
    {
        use rustix::fs::{CWD, RenameFlags, renameat_with};
        if renameat_with(CWD, &paths.new, CWD, &paths.visible, RenameFlags::EXCHANGE).is_ok() {
            return Ok(());
        }
    }
    // If the second step fails or never comes, cleaning puts the earlier folder back.
    fs::rename(&paths.visible, &paths.old)?;
    fs::rename(&paths.new, &paths.visible)
}
