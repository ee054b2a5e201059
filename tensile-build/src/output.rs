//! Names and writes single output files.

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::Path;

use tensile_core::container::Reader;
use tensile_core::message::quote;

use crate::error::{Error, IoContext, Result};

/// Checks that a library's name is safe as a file name.
pub(crate) fn check_name(name: &str) -> Result<()> {
    let is_safe = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.');
    if name.is_empty() || name.starts_with('.') || !name.chars().all(is_safe) {
        let name = quote(name);
        return Err(Error::settings(format!(
            "{name} cannot name a library; use letters, digits, `_`, `-` and, but not first, `.`"
        )));
    }
    Ok(())
}

/// Checks that a container may be written to a path: nothing is there, or an earlier container.
pub(crate) fn check_is_container(path: &Path) -> Result<()> {
    let is_free = match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => true,
        bytes => Reader::new(bytes.on("replace", path)?).is_ok(),
    };
    match is_free {
        true => Ok(()),
        false => Err(Error::settings(format!(
            "{} is not a container; move it, or name another file",
            path.display()
        ))),
    }
}

/// Replaces a file atomically, unless it already holds these bytes. A link to it stays a link,
/// and the file keeps its permissions.
pub fn write_if_changed(path: &Path, bytes: &[u8]) -> Result<()> {
    if fs::read(path).is_ok_and(|old| old == bytes) {
        return Ok(());
    }
    let write = || {
        let path = &path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let folder = path.parent().unwrap_or(Path::new("."));
        let open = |path: &Path| fs::File::create_new(path);
        let mut file = tempfile::Builder::new()
            .prefix(".tensile-")
            .make_in(folder, open)?;
        file.write_all(bytes)?;
        if let Ok(old) = path.metadata() {
            // Some file systems have no permissions.
            let _ = file.as_file().set_permissions(old.permissions());
        }
        file.persist(path)?;
        Ok(())
    };
    write().on("write", path)
}
