//! The build script's side of a build: `OUT_DIR` and the directives for Cargo.

use std::fs;

use tensile_core::container::{EXTENSION, Writer};
use tensile_core::message::quote;

use crate::error::{Error, IoContext, Result};
use crate::output::{check_name, write_if_changed};
use crate::report::{BuildEvent, BuildSummary};
use crate::settings::{BuildSettings, Consumer};
use crate::{embed, environment, pipeline};

/// From this many kernels on, an unoptimised generator is slow enough to be worth a hint.
const HINT_FROM_KERNELS: u64 = 2000;

pub(crate) fn compile(settings: &BuildSettings, name: &str) -> Result<BuildSummary> {
    let cargo_out_dir = environment::path("OUT_DIR");
    // The tests of a crate with a build script have `OUT_DIR` too, but not `HOST`.
    let in_build_script = cargo_out_dir.is_some()
        && (settings.out_dir.is_none() || environment::raw("HOST").is_some());
    if in_build_script {
        watch(settings)?;
    }
    check_name(name)?;
    let folder = settings.out_dir.clone().or(cargo_out_dir).ok_or_else(|| {
        Error::settings("OUT_DIR is not set; call this from a build script, or call `.out_dir(..)`")
    })?;
    fs::create_dir_all(&folder).on("make the folder", &folder)?;
    let observer = |event: BuildEvent| {
        if let (BuildEvent::Notice(text), true) = (event, in_build_script) {
            text.lines()
                .for_each(|line| println!("cargo:warning={line}"));
        }
    };
    let file = folder.join(format!("{name}.{EXTENSION}"));
    if in_build_script && environment::raw("DOCS_RS").is_some() {
        observer(BuildEvent::Notice(
            "DOCS_RS is set, so the library is left empty",
        ));
        write_if_changed(&file, &Writer::default().finish())?;
        return Ok(BuildSummary::default());
    }
    let fallback_cache = folder.join("tensile-cache");
    let (bytes, summary) = pipeline::run(
        settings,
        Consumer::Runtime,
        &fallback_cache,
        &observer,
        |build| embed::container(&build),
    )?;
    write_if_changed(&file, &bytes)?;
    if env!("TENSILE_BUILD_OPT_LEVEL") == "0"
        && summary.kernels - summary.cache_hits >= HINT_FROM_KERNELS
    {
        observer(BuildEvent::Notice(
            "kernels are generated much faster with `opt-level = 3` under \
             [profile.dev.build-override] and [profile.release.build-override] in Cargo.toml",
        ));
    }
    Ok(summary)
}

/// Tells Cargo when to run the script again. It watches whole folders, so new files count too.
fn watch(settings: &BuildSettings) -> Result<()> {
    for name in environment::WATCHED {
        println!("cargo:rerun-if-env-changed={name}");
    }
    for path in settings.logic.iter().chain(&settings.winner_files) {
        let text = path
            .to_str()
            .filter(|text| !text.contains(['\n', '\r']))
            .ok_or_else(|| {
                let path = quote(&path.to_string_lossy());
                Error::settings(format!(
                    "Cargo cannot watch {path}; give it a name of one line in UTF-8"
                ))
            })?;
        println!("cargo:rerun-if-changed={text}");
    }
    Ok(())
}
