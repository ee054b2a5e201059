//! Runs the Rust of each page of the guide, in the README's crate.

use anyhow::{Context, Result, ensure};
use regex_lite::Regex;

use super::downstream::{block, write_crate};
use super::{TestSite, expect_output};
use crate::support::manual::ManualPage;

/// What ends a page's program. The page's later blocks continue before it.
const END: &str = "    Ok(())\n}";

pub fn run(site: &TestSite) -> Result<()> {
    for page in ManualPage::guide()? {
        run_page(site, &page).with_context(|| format!("docs/{}.md", page.name))?;
    }
    Ok(())
}

fn run_page(site: &TestSite, page: &ManualPage) -> Result<()> {
    let is_script = |code: &&str| code.starts_with("// build.rs");
    let (scripts, parts): (Vec<_>, Vec<_>) = page.blocks("rust").partition(is_script);
    ensure!(scripts.len() < 2, "it has several build scripts");
    // Building in these profiles takes minutes, so Cargo only reads them.
    for table in page.blocks("toml") {
        write_crate(site, "profiles", |manifest| manifest + table)?;
        let output = site.cargo("profiles", "tree --offline").output()?;
        let said = String::from_utf8_lossy(&output.stderr);
        ensure!(
            output.status.success() && !said.contains("unused manifest key"),
            "{said}"
        );
    }
    let program = match parts.split_first() {
        None if scripts.is_empty() => return Ok(()),
        None => block("// src/main.rs")?,
        Some((main, later)) => {
            ensure!(main.contains(END), "its first block is no whole program");
            let later = String::from_iter(later.iter().map(|code| format!("{{\n{code}}}\n")));
            main.replace(END, &(later + END))
        }
    };
    let device = Regex::new(r"sim:(gfx\w+)")?.captures(&program);
    let target = device.context("its program opens no simulated card")?;
    write_crate(site, "guide", |manifest| manifest)?;
    let script = scripts
        .first()
        .map_or_else(|| block("// build.rs"), |&own| Ok(own.into()))?;
    site.dir.write("guide/build.rs", script)?;
    site.dir.write(
        "guide/src/main.rs",
        format!("#![deny(warnings)]\n{program}"),
    )?;
    let mut cargo = site.cargo("guide", "run --offline");
    expect_output(
        cargo.env("GPU_TARGETS", &target[1]),
        true,
        "Compiling guide",
    )
}
