//! Finds and runs outside programs.

use std::io::Read;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};

/// The releases of LLVM that the checks know, the newest first.
pub const LLVM_VERSIONS: [u32; 2] = [22, 19];

/// One release's build of an LLVM tool, such as `llvm-mc`.
pub fn llvm_version(tool: &str, version: u32) -> Result<PathBuf> {
    which::which(format!("{tool}-{version}")).ok().with_context(|| {
        format!(
            "{tool}-{version} is not on PATH; install clang-{version}, lld-{version} and llvm-{version}"
        )
    })
}

/// The newest build of an LLVM tool.
pub fn llvm(tool: &str) -> Result<PathBuf> {
    let [newest, older] = LLVM_VERSIONS;
    llvm_version(tool, newest).or_else(|missing| {
        let other = llvm_version(tool, older).ok();
        other.or_else(|| which::which(tool).ok()).ok_or(missing)
    })
}

/// Runs a command and returns its standard output. A failure's error holds its standard error.
pub fn run(command: &mut Command) -> Result<String> {
    let output = command
        .output()
        .with_context(|| format!("cannot run {command:?}"))?;
    ensure!(
        output.status.success(),
        "{command:?} failed ({}):\n{}",
        output.status,
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// What a program writes to stdout and stderr, in the order of writing, however it ends.
pub fn transcript(mut command: Command) -> Result<String> {
    let (mut reader, writer) = std::io::pipe()?;
    command.stdout(writer.try_clone()?).stderr(writer);
    let mut child = command
        .spawn()
        .with_context(|| format!("cannot run {command:?}"))?;
    // The command holds the pipe open.
    drop(command);
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes)?;
    child.wait()?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// The triple of the machine that rustc runs on.
pub fn host() -> Result<String> {
    let host = run(Command::new("rustc").args(["--print", "host-tuple"]))?;
    Ok(host.trim().to_owned())
}
