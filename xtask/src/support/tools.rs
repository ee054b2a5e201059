//! Finds and runs external programs.

use std::fs;
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::debian::{LIBRARIES, LOADER, Packages};

/// The LLVM releases that the checks use, newest first.
pub const LLVM_VERSIONS: [u32; 2] = [22, 19];

/// A later release, which comes from Debian's sid. It fills unused operand fields differently, so
/// its bytes are not compared with ours.
pub const SID_LLVM: u32 = 23;

/// Finds an LLVM tool, such as `llvm-mc`, of one release.
pub fn llvm_version(tool: &str, version: u32) -> Result<PathBuf> {
    if version == SID_LLVM {
        return Ok(sid_llvm()?.join(tool));
    }
    let packages = format!("clang-{version}, lld-{version} and llvm-{version}");
    let found = which::which(format!("{tool}-{version}")).ok();
    found.with_context(|| format!("{tool}-{version} is not on PATH; install {packages}"))
}

/// Unpacks sid's LLVM, and returns a folder of scripts that start its tools on sid's C library.
fn sid_llvm() -> Result<PathBuf> {
    let root = Packages::Llvm23.unpack()?;
    let (libraries, llvm) = (root.join(LIBRARIES), root.join("usr/lib/llvm-23"));
    let scripts = llvm.join("scripts");
    if scripts.is_dir() {
        return Ok(scripts);
    }
    let partial = tempfile::tempdir_in(&llvm)?;
    for tool in ["clang", "ld.lld", "llc", "llvm-mc"] {
        // clang must look for its linker beside the script, and not beside the loader.
        let flag = if tool == "clang" {
            "-no-canonical-prefixes"
        } else {
            ""
        };
        let (libraries, program) = (libraries.display(), llvm.join("bin").join(tool));
        let script = format!(
            "#!/bin/sh\nexec '{libraries}/{LOADER}' --library-path '{libraries}' \
             --argv0 \"$0\" '{}' \"$@\" {flag}\n",
            program.display()
        );
        let path = partial.path().join(tool);
        fs::write(&path, script)?;
        fs::set_permissions(path, fs::Permissions::from_mode(0o755))?;
    }
    fs::rename(partial, &scripts)?;
    Ok(scripts)
}

/// Finds the newest installed release of an LLVM tool.
pub fn llvm(tool: &str) -> Result<PathBuf> {
    let [newest, older] = LLVM_VERSIONS;
    llvm_version(tool, newest).or_else(|missing| {
        let other = llvm_version(tool, older).ok();
        other.or_else(|| which::which(tool).ok()).ok_or(missing)
    })
}

/// Runs a command and returns its standard output. A failure's error holds its standard error.
pub fn run(command: &mut Command) -> Result<String> {
    let output = command.output();
    let output = output.with_context(|| format!("cannot run {command:?}"))?;
    let (status, stderr) = (output.status, String::from_utf8_lossy(&output.stderr));
    ensure!(status.success(), "{command:?} failed ({status}):\n{stderr}");
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// Runs a command and returns its interleaved stdout and stderr, whatever its exit status.
pub fn transcript(mut command: Command) -> Result<String> {
    let (mut reader, writer) = std::io::pipe()?;
    command.stdout(writer.try_clone()?).stderr(writer);
    let child = command.spawn();
    let mut child = child.with_context(|| format!("cannot run {command:?}"))?;
    // The command holds the pipe open.
    drop(command);
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes)?;
    child.wait()?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// Returns the host's target triple.
pub fn host() -> Result<String> {
    let host = run(Command::new("rustc").args(["--print", "host-tuple"]))?;
    Ok(host.trim().to_owned())
}
