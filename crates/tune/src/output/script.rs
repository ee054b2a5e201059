//! Writes `run.sh`, and links the programs in `0_Build` that it and the user call.

use std::fs;
use std::io;
use std::path::Path;

use anyhow::{Context, Result};

use super::layout::{BUILD, CONFIG, SCRIPT};
use crate::TuningRun;
use crate::link::{self, TUNER};

pub(super) fn write(run: &TuningRun) -> Result<()> {
    let mut arguments = vec![format!("--device={}", run.card.name), "--fresh".into()];
    arguments.extend(run.header.shard.map(|shard| format!("--shard={shard}")));
    arguments
        .extend((!run.is_merge).then(|| format!("--timeout={}", run.pacing.timeout.as_secs())));
    arguments.extend(
        run.pacing
            .time_limit
            .map(|x| format!("--time-limit={}", x.as_secs())),
    );
    arguments.extend(run.header.limits.arguments());
    let arguments: Vec<_> = arguments.iter().map(|word| quoted(word)).collect();
    let text = format!(
        "#!/bin/sh\n\
         # Repeats the run that wrote this folder. Its times are {}.\n\
         cd \"$(dirname \"$0\")/..\" || exit\n\
         exec {BUILD}/{TUNER} {CONFIG} . {} \"$@\"\n",
        run.card.timing().name(),
        arguments.join(" ")
    );
    run.out.write(SCRIPT, &text)?;
    let [script, programs] = [SCRIPT, BUILD].map(|name| run.out.path.join(name));
    let provided = make_executable(&script).and_then(|()| link_programs(&programs));
    // Some file systems have neither links nor modes, and the results do not depend on those.
    if let Err(error) = provided.context("run.sh and the client will not start") {
        run.events.warn(format_args!("{error:#}"));
    }
    Ok(())
}

/// Quotes any text as one word of the shell.
fn quoted(word: &str) -> String {
    format!("'{}'", word.replace('\'', r"'\''"))
}

fn make_executable(path: &Path) -> io::Result<()> {
    let permissions = path.metadata()?.permissions();
    #[cfg(unix)]
    let permissions = {
        use std::os::unix::fs::PermissionsExt;
        fs::Permissions::from_mode(permissions.mode() | (permissions.mode() & 0o444) >> 2)
    };
    fs::set_permissions(path, permissions)
}

fn link_programs(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    link::program_as(folder, TUNER)?;
    link::program_as(folder, link::CLIENT)
}
