//! Measures builds of the container that a program embeds.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result};
use tensile_build::Backend;
use tensile_rt::{DataType, Device, ElementTypes, Library, Problem, Transpose};

use super::Cost;
use crate::support::command::WorkDir;
use crate::support::{data, library, statistics};

pub fn gfx1030(dir: &WorkDir) -> Result<()> {
    let mut builder = library::builder(data::logic("asm_full")?, "gfx1030", Backend::Builtin);
    builder.cache_dir(dir.path("cache"));
    builder.out_dir(dir.path("out"));
    for state in ["cold", "again"] {
        let start = Instant::now();
        builder.try_compile("gfx1030")?;
        let seconds = start.elapsed().as_secs_f64();
        println!("gfx1030 embedded, {state}: {seconds:.2} s");
    }
    let bytes = fs::read(dir.path("out/gfx1030.tensile"))?.leak();
    println!("gfx1030 embedded: {:.2} MB", bytes.len() as f64 / 1e6);

    let mut times = Vec::new();
    for size in [64, 200, 512, 1000, 2048, 3000, 4096] {
        let device = Device::open("sim:gfx1030")?;
        let types = ElementTypes::uniform(DataType::F32);
        let problem = Problem::gemm(types, Transpose::No, Transpose::No, size, size, size);
        let start = Instant::now();
        let library = Library::embedded("gfx1030", bytes);
        library.plan(device.hardware(), &problem)?.load(&device)?;
        times.push(start.elapsed().as_secs_f64() * 1e3);
    }
    println!("each size in turn: {times:.1?} ms");
    let worst = times.iter().copied().fold(0.0, f64::max);
    let median = statistics::median(times);
    println!("from the container to a loaded SGEMM kernel: {median:.1} ms, at worst {worst:.1} ms");
    Ok(())
}

pub fn cargo(dir: &WorkDir) -> Result<()> {
    let workspace = data::workspace();
    let manifest = format!(
        "[package]\nname = \"outside\"\nedition = \"2024\"\n[workspace]\n\
         [build-dependencies]\ntensile-build = {{ path = {:?} }}\n",
        workspace.join("tensile-build")
    );
    let script = "fn main() {
        let mut builder = tensile_build::Builder::new();
        match std::env::var_os(\"LOGIC\") {
            Some(logic) if logic.is_empty() => builder.compile(\"blas\"),
            Some(logic) => builder.default_kernels(false).logic_dir(logic).compile(\"blas\"),
            None => {}
        }
    }";
    dir.write("Cargo.toml", manifest)?;
    dir.write("Cargo.lock", fs::read(workspace.join("Cargo.lock"))?)?;
    dir.write("build.rs", script)?;
    dir.write("src/lib.rs", "")?;
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--quiet", "--target-dir=target"]);
    // Cargo keeps incremental state only for `path` dependencies, which most users do not have.
    cargo.env("CARGO_INCREMENTAL", "0");
    let cost = Cost::of(cargo.current_dir(dir.path("")))?;
    println!("compiling tensile-build and its dependencies: {cost}");

    let folders = fs::read_dir(dir.path("target/debug/build"))?.flatten();
    let own = folders.filter(|folder| folder.file_name().to_string_lossy().starts_with("outside-"));
    let script = own
        .map(|folder| folder.path().join("build-script-build"))
        .find(|path| path.exists());
    let script = script.context("Cargo built no build script")?;
    let run = |name: &str, logic: &Path, targets: &str| -> Result<()> {
        let mut command = dir.program(&script);
        command.envs([("OUT_DIR", "out"), ("TENSILE_BACKEND", "builtin")]);
        let cost = Cost::of(command.env("LOGIC", logic).env("GPU_TARGETS", targets))?;
        let megabytes = fs::metadata(dir.path("out/blas.tensile"))?.len() as f64 / 1e6;
        println!("unoptimised build script, {name}: {cost}, {megabytes:.2} MB embedded");
        if cost.last_line.starts_with("cargo:warning") {
            println!("  {}", cost.last_line);
        }
        Ok(())
    };
    for target in ["gfx942", "gfx1030", "gfx1100", "gfx1201"] {
        run(
            &format!("default kernels of {target}"),
            Path::new(""),
            target,
        )?;
    }
    run("all of gfx1030", &data::logic("asm_full")?, "gfx1030")
}
