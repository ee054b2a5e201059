//! A temporary folder, the programs that run in it, and what they print.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::ffi::OsStr;
use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

pub const TENSILE: &str = env!("CARGO_BIN_EXE_tensile");

pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        let folder = Folder(tempfile::tempdir().unwrap());
        fs::create_dir(folder.path("tmp")).unwrap();
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// A program in this folder, with no compiler or GPU in reach and nothing inherited.
    pub fn program(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.0).env_clear();
        for (variable, name) in [
            ("PATH", "bin"),
            ("TENSILE_CACHE_DIR", "cache"),
            ("TENSILE_HIP_LIBRARY", "no-runtime"),
            ("TMPDIR", "tmp"),
        ] {
            command.env(variable, self.path(name));
        }
        // Without this, `check-card` would go on to kfd:0.
        command.env("HIP_VISIBLE_DEVICES", "0");
        command
    }

    pub fn tensile(&self, arguments: &str) -> Command {
        let mut command = self.program(TENSILE);
        command.args(arguments.split_whitespace());
        command
    }

    /// Like `tensile`, on the stand-in HIP runtime, which has these devices and breaks these kernels.
    pub fn on_gpus(&self, arguments: &str, devices: &str, sabotage: &str) -> Command {
        let stand_in = format!("{DLL_PREFIX}tensile_sim_hip{DLL_SUFFIX}");
        let stand_in = std::env::current_exe().unwrap().with_file_name(stand_in);
        let mut command = self.tensile(arguments);
        command
            .env("TENSILE_HIP_LIBRARY", stand_in)
            .env("TENSILE_SIM_DEVICES", devices)
            .env("TENSILE_SIM_SABOTAGE", sabotage);
        command
    }

    #[track_caller]
    pub fn succeeds(&self, arguments: &str) -> String {
        succeeds(&mut self.tensile(arguments))
    }

    #[track_caller]
    pub fn fails(&self, arguments: &str, words: &[&str]) {
        fails(&mut self.tensile(arguments), words)
    }
}

/// Returns stderr, then stdout, and asserts that no thread panicked.
#[track_caller]
pub fn printed(output: &Output) -> String {
    let text = String::from_utf8([&output.stderr[..], &output.stdout].concat()).unwrap();
    assert!(!text.contains("panicked"), "{text}");
    text
}

/// Returns all that was printed.
#[track_caller]
pub fn succeeds(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", printed(&output));
    printed(&output)
}

/// Asserts that the command fails with one error, and prints each of `words`.
#[track_caller]
pub fn fails(command: &mut Command, words: &[&str]) {
    let output = command.output().unwrap();
    let (status, printed) = (output.status, printed(&output));
    assert!(
        matches!(status.code(), Some(1 | 2)),
        "{command:?}: {status}: {printed}"
    );
    let errors = printed.lines().filter(|line| line.starts_with("error"));
    assert_eq!(errors.count(), 1, "{printed}");
    for word in words {
        assert_has(&printed, word);
    }
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "`{part}` is not in:\n{text}");
}
