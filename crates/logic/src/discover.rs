//! Finds logic files and their targets, reading only their first lines.

use std::cmp::Ordering;
use std::collections::HashSet;
use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use walkdir::{DirEntry, WalkDir};

use crate::error::{Error, Result};
use crate::text::read_start;
use crate::{Logic, LogicTarget};

/// Enough bytes for the version, the name and the architecture, after a licence comment.
const START_BYTES: u64 = 4096;

/// A logic file that has not been read yet.
pub struct LogicPath {
    /// Its path.
    pub path: PathBuf,
    /// The target that it is for.
    pub target: LogicTarget,
    /// Whether all its rows count only at their own sizes.
    pub is_tuning: bool,
}

impl From<&Logic> for LogicPath {
    fn from(logic: &Logic) -> Self {
        let processor = logic.hardware.map(|hardware| hardware.processor);
        LogicPath {
            path: logic.path.clone(),
            target: processor.map_or(LogicTarget::Fallback, LogicTarget::Processor),
            is_tuning: logic.is_tuning(),
        }
    }
}

/// The folder within a tuner's output that holds the winners.
pub const WINNERS_FOLDER: &str = "3_LibraryLogic";

/// Finds the logic files in and below `roots`, each once.
pub fn find(roots: &[PathBuf]) -> Result<Vec<LogicPath>> {
    let mut paths = Vec::new();
    for root in roots {
        // A tuner's output folder also holds results and candidates.
        let winners = Some(root.join(WINNERS_FOLDER)).filter(|folder| folder.is_dir());
        paths.extend(files_in(winners.as_ref().unwrap_or(root))?);
    }
    // Links may give one file several paths.
    let mut seen = HashSet::new();
    paths.retain(|path| seen.insert(path.canonicalize().unwrap_or_else(|_| path.clone())));
    let found: Vec<_> = paths.into_par_iter().map(identify).collect();
    found.into_iter().collect()
}

/// Lists the logic files in and below a folder, or the file `root` itself. None is an error.
pub fn files_in(root: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    root.metadata()
        .map_err(|error| Error::io("read the logic folder", root, error))?;
    let is_shown = |entry: &DirEntry| entry.depth() == 0 || !is_hidden(entry.file_name());
    let walk = WalkDir::new(root).follow_links(true).sort_by(debians_order);
    for entry in walk.into_iter().filter_entry(is_shown) {
        match entry {
            Ok(entry) if entry.file_type().is_file() && is_yaml(entry.path()) => {
                paths.push(entry.into_path());
            }
            Ok(_) => {}
            Err(error) if error.loop_ancestor().is_some() => {}
            Err(error) => {
                let path = error.path().unwrap_or(root).to_owned();
                let error = io::Error::from(error);
                let is_stray_link = error.kind() == io::ErrorKind::NotFound && !is_yaml(&path);
                if !is_stray_link {
                    return Err(Error::io("read", &path, error));
                }
            }
        }
    }
    if paths.is_empty() {
        let root = root.display();
        let message = format!("{root} holds no .yaml or .yml file; name a folder of logic");
        return Err(Error::File(message));
    }
    Ok(paths)
}

/// File order breaks ties between tables. Upstream uses the file system's order; this is the one in
/// Debian's build: a folder's files before its subfolders, by descending name.
fn debians_order(a: &DirEntry, b: &DirEntry) -> Ordering {
    let by_kind = a.path().is_dir().cmp(&b.path().is_dir());
    by_kind.then_with(|| b.file_name().cmp(a.file_name()))
}

fn is_hidden(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".")
}

fn is_yaml(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();

    let is_one = |known| extension.eq_ignore_ascii_case(known);
    !path.file_name().is_some_and(is_hidden) && (is_one("yaml") || is_one("yml"))
}

fn identify(path: PathBuf) -> Result<LogicPath> {
    let start = read_start(&path, START_BYTES)?;
    match LogicTarget::from_start(&String::from_utf8_lossy(&start)) {
        Some((target, is_tuning)) => Ok(LogicPath {
            path,
            target,
            is_tuning,
        }),
        None => Ok(LogicPath::from(&Logic::read(&path)?)),
    }
}
