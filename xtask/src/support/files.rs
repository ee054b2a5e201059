//! Lists the files in and below a folder, in the order of their paths.

use std::path::{Path, PathBuf};

use anyhow::Result;
use walkdir::WalkDir;

/// Those whose names end in one of these ways.
pub fn ending(folder: &Path, endings: &[&str]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in WalkDir::new(folder).sort_by_file_name() {
        let path = entry?.into_path();
        let name = path.to_string_lossy();
        if endings.iter().any(|ending| name.ends_with(ending)) {
            files.push(path);
        }
    }
    Ok(files)
}

/// Logic, or configs.
pub fn yaml(folder: &Path) -> Result<Vec<PathBuf>> {
    ending(folder, &[".yaml", ".yml"])
}
