//! `conform commands`: runs the shell blocks of the README and the guide, as they are written.
//!
//! Each page starts in a folder of its own, with the files that its text speaks of. `hip:0` is the
//! stand-in, as the card that the block names first.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use anyhow::{Context, Result};
use rayon::prelude::*;
use regex_lite::Regex;

use crate::stand_in;
use crate::support::command::{WorkDir, build_tensile};
use crate::support::manual::ManualPage;
use crate::support::{CheckOptions, CheckTally, data, tools, total};

/// The commands that are left to another check, which needs more than a shell.
const RUN_ELSEWHERE: [(&str, &str); 4] = [
    ("cargo test --workspace", "`.ci/run`"),
    ("cargo install", "`conform packaging install`"),
    (
        "RUSTFLAGS=-Ctarget-feature=+crt-static",
        "`conform packaging static`",
    ),
    (
        "cargo run --release --manifest-path example-llm",
        "the example's test `guide`",
    ),
];
/// The tests of `tensile-cli` run the blocks that have this program.
const USERS_PROGRAM: &str = "./app";

/// Cargo runs in the checkout, and `xtask` is this very program. Optimising its builds would take
/// longer than their programs run.
const CARGO: &str = r#"#!/bin/sh
if [ "$1" = xtask ]; then shift; exec "$XTASK" "$@"; fi
cd "$WORKSPACE" && CARGO_PROFILE_RELEASE_OPT_LEVEL=0 exec "$REAL_CARGO" "$@"
"#;

/// Runs each job at once, in place of Slurm.
const SBATCH: &str = r#"#!/bin/bash -e
tasks=1
while [[ $1 == --* ]]; do
  case $1 in --parsable) shift; continue ;; --chdir) cd "$2" ;; --array) tasks=${2#1-} ;; esac
  shift 2
done
for task in $(seq "$tasks"); do SLURM_ARRAY_TASK_ID=$task "$@" >&2; done
echo 1
"#;

pub fn run(options: &CheckOptions) -> Result<CheckTally> {
    let bin = WorkDir::new()?;
    fs::copy(build_tensile()?, bin.path("tensile"))?;
    let create_library = "#!/bin/sh\nexec tensile create-library \"$@\"\n";
    for (name, script) in [
        ("cargo", CARGO),
        ("sbatch", SBATCH),
        ("TensileCreateLibrary", create_library),
    ] {
        bin.write(name, script)?;
        fs::set_permissions(bin.path(name), fs::Permissions::from_mode(0o755))?;
    }
    stand_in::link(&bin.path(""))?;

    let mut pages = ManualPage::guide()?;
    pages.push(ManualPage::readme()?);
    pages.retain(|page| page.blocks("sh").count() > 0);
    let pages = options.draw(pages).into_par_iter().with_max_len(1);
    total(pages.map(|page| run_page(&page, &bin.path(""))))
}

fn run_page(page: &ManualPage, bin: &Path) -> Result<CheckTally> {
    let (dir, mut tally) = (folder_for(page)?, CheckTally::default());
    let (card, mut device) = (Regex::new(r"gfx[0-9a-f]+")?, "gfx90a");
    let path = std::env::var("PATH").context("PATH is not set")?;
    for block in page.blocks("sh") {
        if block.contains(USERS_PROGRAM) {
            println!(
                "{}: the tests of tensile-cli run `{USERS_PROGRAM}`",
                page.name
            );
            continue;
        }
        let mut lines = Vec::new();
        for line in block.lines() {
            match RUN_ELSEWHERE.iter().find(|x| line.starts_with(x.0)) {
                Some((command, check)) => println!("{}: {check} runs `{command}`", page.name),
                None => lines.push(line),
            }
        }
        let Some(first) = lines.first() else { continue };
        device = card.find(block).map_or(device, |x| x.as_str());
        let mut shell = std::process::Command::new("bash");
        shell
            .args(["-ec", &lines.join("\n")])
            .current_dir(dir.path(""));
        shell.env("PATH", format!("{}:{path}", bin.display()));
        shell
            .env("XTASK", std::env::current_exe()?)
            .env("REAL_CARGO", env!("CARGO"));
        shell
            .env("WORKSPACE", data::workspace())
            .env("DESTDIR", dir.path("root"));
        if !block.contains("stand-in") && (block.contains("hip:") || block.contains("-lamdhip64")) {
            shell.env("LD_PRELOAD", bin.join("libamdhip64.so.6"));
            shell.env("TENSILE_HIP_LIBRARY", bin.join("libamdhip64.so.6"));
            shell.env("TENSILE_SIM_DEVICES", format!("{device};{device}"));
        }
        let start = std::time::Instant::now();
        let (case, result) = (format!("{}: {first}", page.name), tools::run(&mut shell));
        println!("{case}: {:.0} s", start.elapsed().as_secs_f64());
        tally.record(case, result.map(drop));
    }
    Ok(tally)
}

fn folder_for(page: &ManualPage) -> Result<WorkDir> {
    let (dir, workspace) = (WorkDir::new()?, data::workspace());
    for name in ["tensile-c", "tensile-cli"] {
        symlink(workspace.join(name), dir.path(name))?;
    }
    let program = std::env::current_exe()?;
    let target = program.ancestors().nth(2).context("no target folder")?;
    symlink(target, dir.path("target"))?;
    for folder in ["Tensile/Tensile/bin", "root/usr/lib/hipblaslt"] {
        fs::create_dir_all(dir.path(folder))?;
    }
    for (language, file) in [("yaml", "config.yaml"), ("c", "program.c")] {
        page.blocks(language)
            .try_for_each(|code| dir.write(file, code))?;
    }
    // The project's logic stands in for rocBLAS's, and that with a bias for hipBLASLt's.
    for file in tensile_logic::files_in(&workspace.join("logic"))? {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let folder = if name.contains("_Bias") {
            "LOGIC"
        } else {
            "asm_full"
        };
        for folder in [folder, "logic"] {
            dir.write(format!("{folder}/{name}"), fs::read(&file)?)?;
        }
    }
    Ok(dir)
}
