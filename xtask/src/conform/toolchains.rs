//! `conform toolchains`: checks that real compilers are found and run, and verifies their kernels.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use tensile_build::{Backend, Builder};
use tensile_core::{DataType, ElementTypes};
use tensile_rt::Library;
use tensile_verify::{TestPlan, Verdict, Verifier};

use crate::support::command::WorkDir;
use crate::support::tools::{self, LLVM_VERSIONS, SID_LLVM};
use crate::support::{CheckOptions, CheckTally, data};

const TARGETS: [&str; 3] = ["gfx1030", "gfx1100", "gfx90a"];

/// Logic for source kernels that need both kinds of helper kernel.
const SPLIT_SOURCE: &str = "
- {MinimumRequiredVersion: 4.33.0}
- split
- fallback
- []
- {DataType: f64, Batched: true}
- - {DepthU: 4, GlobalSplitU: 3}
  - {DepthU: 4, GlobalSplitU: 2, GlobalSplitUAlgorithm: MultipleBuffer}
- [2, 3, 0, 1]
- [[[64, 64, 1, 64], [0, 1]], [[64, 64, 1, 4096], [1, 1]]]
";

type ToolchainCheck = Box<dyn Fn(&WorkDir) -> Result<()>>;

pub fn run(options: &CheckOptions) -> Result<CheckTally> {
    let mut checks: Vec<(String, ToolchainCheck)> = Vec::new();
    for version in LLVM_VERSIONS.into_iter().chain([SID_LLVM]) {
        for target in TARGETS {
            let check = move |dir: &_| builds(dir, &tools::llvm_version("clang", version)?, target);
            checks.push((format!("clang {version} builds {target}"), Box::new(check)));
        }
    }
    let hipcc = |dir: &_| {
        let hipcc = which::which("hipcc").context("install hipcc")?;
        builds(dir, &hipcc, "gfx90a")
    };
    let mut add = |name: &str, check: ToolchainCheck| checks.push((name.into(), check));
    add("hipcc builds gfx90a", Box::new(hipcc));
    for target in ["gfx950", "gfx1154", "gfx12-generic"] {
        let check = move |dir: &_| builds_defaults(dir, target);
        add(
            &format!("clang {SID_LLVM} builds {target}'s f16 kernels"),
            Box::new(check),
        );
    }
    add(
        "a compiler that rejects our code is passed over",
        Box::new(probe_passes_over),
    );
    add(
        "`all` needs no compiler that knows all",
        Box::new(builds_all),
    );
    add("gfx950 gets no packed f32", Box::new(avoids_packed_f32));
    add("ROCM_PATH's amdclang++ is used", Box::new(rocm_is_used));
    add("only what changed is compiled", Box::new(rebuilds));
    add("ccache serves a second build", Box::new(ccache_serves));

    let mut tally = CheckTally::default();
    for (name, check) in options.draw(checks) {
        let dir = WorkDir::new()?;
        copy_logic(&dir)?;
        tally.record(&name, check(&dir).inspect(|()| println!("ok {name}")));
    }
    Ok(tally)
}

/// Copies the project's logic for one pair of transposes, with source kernels and helpers.
fn copy_logic(dir: &WorkDir) -> Result<()> {
    let file = |start, types| format!("logic/{start}_Cijk_Ailk_Bljk_{types}.yaml");
    let own = ["gfx1030/navi21", "gfx1100/navi31", "gfx90a/aldebaran"]
        .into_iter()
        .flat_map(|start| ["SB", "HHS_BH"].map(|types| file(start, types)));
    for name in own.chain([file("fallback/hip", "HHS_BH")]) {
        let text = fs::read(data::workspace().join(&name)).context(name.clone())?;
        dir.write(&name, text)?;
    }
    dir.write("logic/split.yaml", SPLIT_SOURCE)
}

/// Reads the library's files with this extension.
fn files(dir: &WorkDir, extension: &str) -> Result<BTreeMap<OsString, Vec<u8>>> {
    let mut files = BTreeMap::new();
    for entry in fs::read_dir(dir.path("out/library"))? {
        let entry = entry?;
        if entry.file_name().to_string_lossy().ends_with(extension) {
            files.insert(entry.file_name(), fs::read(entry.path())?);
        }
    }
    Ok(files)
}

fn verify(dir: &WorkDir, target: &str) -> Result<()> {
    let verifier = Verifier::open(&format!("sim:{target}"), TestPlan::Quick, 1)?;
    let solutions = Library::open(dir.path("out"))?.solutions(target.parse()?)?;
    let count = solutions.len();
    ensure!(count >= 5, "the library has only {count} solutions");
    for solution in solutions {
        match verifier.solution(&solution) {
            Verdict::Passed { .. } => {}
            verdict => bail!("{}: {verdict}", solution.name()),
        }
    }
    Ok(())
}

fn builds(dir: &WorkDir, compiler: &Path, target: &str) -> Result<()> {
    dir.clear(&["out"]);
    let build = || dir.create_library("logic", target);
    tools::run(build()?.arg("--backend=builtin"))?;
    let (index, code) = (files(dir, ".dat")?, files(dir, ".hsaco")?);
    tools::run(build()?.arg("--cxx-compiler").arg(compiler))?;
    let (other_index, compiled) = (files(dir, ".dat")?, files(dir, ".hsaco")?);
    ensure!(other_index == index, "the backends' indices differ");
    let has_same_names = compiled.keys().eq(code.keys());
    ensure!(has_same_names, "the backends' files differ");
    let by_clang = |bytes: &Vec<u8>| bytes.windows(13).any(|text| text == b"clang version");
    ensure!(
        !compiled.is_empty() && compiled.values().all(by_clang),
        "a code object does not name clang as its producer"
    );
    verify(dir, target)
}

/// Builds the source kernels, and default kernels that have every epilogue.
fn builds_defaults(dir: &WorkDir, target: &str) -> Result<()> {
    let mut builder = Builder::new();
    builder
        .target(target)
        .backend(Backend::Toolchain)
        .cache_dir(dir.path("cache"));
    builder.compiler(tools::llvm_version("clang", SID_LLVM)?);
    builder.only_types(ElementTypes::new(
        DataType::F16,
        DataType::F16,
        DataType::F32,
    ));
    builder.only_transposes(false, false);
    builder.logic_dir(dir.path("logic/fallback"));
    builder.create_container(&dir.path("out"), &|_| {})?;
    verify(dir, target)
}

fn avoids_packed_f32(dir: &WorkDir) -> Result<()> {
    dir.write("one/split.yaml", SPLIT_SOURCE.replace("f64", "f32"))?;
    let clang = format!(
        "--cxx-compiler={}",
        tools::llvm_version("clang", SID_LLVM)?.display()
    );
    for backend in ["--backend=builtin", &clang] {
        for (target, is_expected) in [("gfx942", true), ("gfx950", false)] {
            dir.clear(&["out"]);
            tools::run(dir.create_library("one", target)?.arg(backend))?;
            let (device, mut is_used) = (tensile_sim::Device::new(target.parse()?, 1), false);
            for code in files(dir, ".hsaco")?.values() {
                let module = device.load(code)?;
                for name in module.kernel_names() {
                    let code = module.kernel(name)?.instructions();
                    is_used |= code.iter().any(|inst| inst.mnemonic == "v_pk_fma_f32");
                }
            }
            ensure!(
                is_used == is_expected,
                "{target} with {backend}: used is {is_used}"
            );
        }
    }
    Ok(())
}

fn write_script(dir: &WorkDir, name: &str, body: &str) -> Result<()> {
    dir.write(name, format!("#!/bin/sh\n{body}\n"))?;
    Ok(fs::set_permissions(
        dir.path(name),
        fs::Permissions::from_mode(0o755),
    )?)
}

fn probe_passes_over(dir: &WorkDir) -> Result<()> {
    let clang = tools::llvm("clang")?;
    let body = format!(
        "grep -qs v_wmma ./*.s && exit 1\nexec '{}' \"$@\"",
        clang.display()
    );
    write_script(dir, "rocm/bin/amdclang++", &body)?;
    for (target, is_used) in [("gfx1030", true), ("gfx1100", false)] {
        dir.clear(&["out"]);
        let mut build = dir.create_library("logic", target)?;
        build.args(["--backend=toolchain", "-v2"]);
        let printed = tools::run(build.env("ROCM_PATH", dir.path("rocm")))?;
        ensure!(
            printed.contains("amdclang++") == is_used,
            "it printed: {printed}"
        );
    }
    Ok(())
}

fn builds_all(dir: &WorkDir) -> Result<()> {
    let assembly = SPLIT_SOURCE.replace("- fallback", "- gfx1150");
    let assembly = assembly.replace("DepthU: 4,", "KernelLanguage: Assembly, DepthU: 4,");
    dir.write("one/split.yaml", assembly)?;
    let mut build = dir.create_library("one", "all")?;
    build
        .arg("--cxx-compiler")
        .arg(tools::llvm_version("clang", 19)?);
    let printed = tools::transcript(build)?;
    let names_it = |line: &str| line.contains("gfx1154") && line.contains("builtin backend");
    ensure!(printed.lines().any(names_it), "it printed: {printed}");
    let solutions = Library::open(dir.path("out"))?.solutions("gfx1154".parse()?)?;
    ensure!(
        solutions.len() == 2,
        "gfx1154 has {} solutions",
        solutions.len()
    );
    Ok(())
}

fn rocm_is_used(dir: &WorkDir) -> Result<()> {
    let rocm = dir.path("Program Files (x86)/ROCm");
    fs::create_dir_all(rocm.join("bin"))?;
    symlink(tools::llvm("clang")?, rocm.join("bin/amdclang++"))?;
    let mut build = dir.create_library("logic", "gfx90a")?;
    build.args(["--backend=toolchain", "-v2"]);
    let printed = tools::run(build.env("ROCM_PATH", &rocm).env("PATH", ""))?;
    ensure!(
        printed.contains("ROCm/bin/amdclang++"),
        "it printed: {printed}"
    );
    verify(dir, "gfx90a")
}

fn rebuilds(dir: &WorkDir) -> Result<()> {
    let (clang, log) = (tools::llvm("clang")?, dir.path("calls"));
    let script = format!(
        "echo \"$*\" >> '{}'\nexec '{}' \"$@\"",
        log.display(),
        clang.display()
    );
    write_script(dir, "counted", &script)?;
    let calls_of_build = || -> Result<usize> {
        dir.clear(&["out"]);
        fs::write(&log, "")?;
        let mut build = dir.create_library("logic", "gfx1030")?;
        tools::run(build.arg("--cxx-compiler=./counted"))?;
        Ok(fs::read_to_string(&log)?.lines().count())
    };
    ensure!(calls_of_build()? >= 10, "five code objects need ten calls");
    let library = files(dir, "")?;
    ensure!(calls_of_build()? == 0, "a second build ran the compiler");
    dir.clear(&["cache"]);
    calls_of_build()?;
    ensure!(files(dir, "")? == library, "a clean build differs");
    let changed = SPLIT_SOURCE.replace("GlobalSplitU: 3", "GlobalSplitU: 5");
    dir.write("logic/split.yaml", changed)?;
    let calls = calls_of_build()?;
    ensure!(
        (2..=3).contains(&calls),
        "one changed solution took {calls} calls"
    );
    verify(dir, "gfx1030")
}

fn ccache_serves(dir: &WorkDir) -> Result<()> {
    let compiler = format!("ccache {}", tools::llvm("clang")?.display());
    for _ in 0..2 {
        dir.clear(&["out", "cache"]);
        let mut build = dir.create_library("logic", "gfx1030")?;
        build.env("TENSILE_COMPILER", &compiler);
        tools::run(build.env("CCACHE_DIR", dir.path("ccache")))?;
    }
    let mut ccache = dir.program("ccache");
    ccache.env("CCACHE_DIR", dir.path("ccache"));
    let statistics = tools::run(ccache.arg("--print-stats"))?;
    let count = |ending: &str| -> u32 {
        let lines = statistics.lines().filter_map(|line| line.split_once('\t'));
        lines
            .filter(|(name, _)| name.ends_with(ending))
            .filter_map(|(_, n)| n.parse::<u32>().ok())
            .sum()
    };
    let hits = count("direct_cache_hit") + count("preprocessed_cache_hit");
    ensure!(hits >= 2, "ccache had {hits} hits:\n{statistics}");
    verify(dir, "gfx1030")
}
