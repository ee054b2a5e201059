//! Runs `tensile create-library` in a process of its own, with its own cache and environment.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use tempfile::TempDir;

use super::{data, tools};

/// Builds the `tensile` command beside this program, and returns its path.
pub fn build_tensile() -> Result<PathBuf> {
    let mut cargo = Command::new(env!("CARGO"));
    // Naming xtask too gives the libraries the features that they are already built with.
    cargo.args("build --package=xtask --package=tensile-cli --bin=tensile".split(' '));
    cargo.args((!cfg!(debug_assertions)).then_some("--release"));
    tools::run(cargo.current_dir(data::workspace()))?;
    Ok(std::env::current_exe()?.with_file_name("tensile"))
}

/// A temporary folder for logic, a cache and output.
pub struct WorkDir(TempDir);

impl WorkDir {
    pub fn new() -> Result<Self> {
        Ok(WorkDir(tempfile::tempdir()?))
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> Result<()> {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap_or(&path))?;
        Ok(fs::write(path, contents)?)
    }

    /// Removes these folders, if they exist.
    pub fn clear(&self, names: &[&str]) {
        for name in names {
            let _ = fs::remove_dir_all(self.path(name));
        }
    }

    /// Returns a command that runs in this folder and inherits no variable but `PATH`.
    pub fn program(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(&self.0).env_clear();
        command.env("TENSILE_CACHE_DIR", self.path("cache"));
        command.envs(std::env::vars_os().filter(|(name, _)| name == "PATH"));
        command
    }

    /// Returns the command that builds a lazily loaded library in `out`.
    pub fn create_library(&self, logic: impl AsRef<Path>, targets: &str) -> Result<Command> {
        let mut command = self.program(build_tensile()?);
        command.arg("create-library").arg(logic.as_ref());
        command.args(["out", "HIP", "--lazy-library-loading"]);
        command.args(["--architecture", targets]);
        Ok(command)
    }
}
