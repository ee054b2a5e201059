//! Builds and runs the crate that the README describes, from the README's own code blocks.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use object::read::elf::{ElfFile64, ProgramHeader};
use tensile_core::Processor;
use tensile_sim_kfd::StandInDriver;
use walkdir::WalkDir;

use super::{TestSite, expect_output};
use crate::support::manual::ManualPage;
use crate::support::{data, tools};
use crate::with_driver::{DRIVER_CARDS, run_cleanly};

const SUCCESS: &str = "is right on sim:gfx1100";

/// Returns the README's code block that starts with this line.
pub fn block(start: &str) -> Result<String> {
    let readme = ManualPage::readme()?;
    let mut blocks = readme.blocks("rust").chain(readme.blocks("toml"));
    let found = blocks.find(|code| code.starts_with(start));
    let code = found.with_context(|| format!("no code of the README starts with {start}"))?;
    Ok(code.to_owned())
}

/// Copies the files of the project's logic that the README's GEMM needs.
pub fn copy_logic(site: &TestSite, folder: &str) -> Result<()> {
    for file in tensile_logic::files_in(&data::workspace().join("logic"))? {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        if name.ends_with("_Cijk_Alik_Bljk_SB.yaml") {
            let path = format!("{folder}/logic/{name}");
            site.dir.write(path, fs::read(&file)?)?;
        }
    }
    Ok(())
}

/// Writes the crate into the folder `name`. `edit` gets the README's part of its manifest. Only the
/// crate `readme` builds every type, since an unoptimised script takes seconds for each target.
pub fn write_crate(site: &TestSite, name: &str, edit: impl Fn(String) -> String) -> Result<()> {
    let write = |file: &str, text: String| site.dir.write(Path::new(name).join(file), text);
    let heading = format!("[package]\nname = \"{name}\"\nedition = \"2024\"\n");
    write("Cargo.toml", heading + &edit(block("[dependencies]")?))?;
    let trim = ".only_types(tensile_build::ElementTypes::uniform(tensile_build::DataType::F32))
        .only_transposes(true, false).only_batching(tensile_build::Batching::Strided).compile(";
    let call = if name == "readme" { ".compile(" } else { trim };
    write("build.rs", block("// build.rs")?.replace(".compile(", call))?;
    write("src/main.rs", block("// src/main.rs")?)?;
    let lock = fs::read_to_string(data::workspace().join("Cargo.lock"))?;
    write("Cargo.lock", lock)
}

fn snapshot(folders: &[PathBuf]) -> Result<Vec<(PathBuf, SystemTime)>> {
    let walk = |folder| WalkDir::new(folder).sort_by_file_name();
    let mut times = Vec::new();
    for entry in folders.iter().flat_map(walk) {
        let entry = entry?;
        times.push((entry.path().to_owned(), entry.metadata()?.modified()?));
    }
    Ok(times)
}

/// Runs the crate. Root ignores permissions, so this detects writes instead of forbidding them.
pub fn readme(site: &TestSite) -> Result<()> {
    write_crate(site, "readme", |manifest| manifest)?;
    tools::run(&mut site.cargo("readme", "tree --offline"))?;
    let sources = ["readme", "tensile"].map(|name| site.dir.path(name));
    let before = snapshot(&sources)?;
    let cargo = |arguments| {
        let mut cargo = site.cargo("readme", arguments);
        // As in a packager's sandbox, there is no place for a cache.
        cargo.env_remove("TENSILE_CACHE_DIR");
        cargo.env("XDG_CACHE_HOME", site.dir.path("readme/build.rs"));
        cargo
    };
    expect_output(&mut cargo("run --offline"), true, SUCCESS)?;
    expect_output(&mut cargo("build --offline -v"), true, "Fresh readme")?;
    ensure!(
        snapshot(&sources)? == before,
        "it changed the source folders"
    );

    // With logic, a file that is added to its folder must reach the library.
    copy_logic(site, "readme")?;
    let with_logic = ".logic_dir(\"logic\").default_kernels(false).compile(";
    let script = block("// build.rs")?.replace(".compile(", with_logic);
    site.dir.write("readme/build.rs", script)?;
    expect_output(&mut cargo("run --offline"), true, SUCCESS)?;
    let added = fs::read(site.dir.path("readme/logic/hip_Cijk_Alik_Bljk_SB.yaml"))?;
    site.dir.write("readme/logic/more/added.yaml", added)?;
    expect_output(&mut cargo("build --offline"), true, "Compiling readme")
}

pub fn released(site: &TestSite) -> Result<()> {
    write_crate(site, "released", |manifest| manifest)?;
    copy_logic(site, "released")?;
    for (folder, file) in [("", "build.rs"), ("src", "main.rs"), ("src", "pages.rs")] {
        let code = fs::read(data::workspace().join("tests/released/program").join(file))?;
        site.dir
            .write(Path::new("released").join(folder).join(file), code)?;
    }
    expect_output(&mut site.cargo("released", "run --offline"), true, SUCCESS)
}

pub fn features(site: &TestSite) -> Result<()> {
    let example = fs::read_to_string(data::workspace().join("example-blas/Cargo.toml"))?;
    let is_target = |line: &&str| line.trim_start_matches('"').starts_with("gfx");
    let mut features: Vec<_> = example.lines().filter(is_target).collect();
    features.push("gfx-debug = []");
    let features = features.join("\n");
    write_crate(site, "features", |x| x.replace("gfx1100 = []", &features))?;
    let cargo = |arguments| site.cargo("features", arguments);
    expect_output(&mut cargo("run --offline --all-features"), true, SUCCESS)?;
    let mut none = cargo("build --offline --no-default-features");
    expect_output(&mut none, false, "enable a feature such as `gfx1100`")?;
    let mut other = cargo("run --offline --no-default-features --features=gfx90a");
    expect_output(&mut other, false, "enable the `gfx1100` feature")?;
    expect_output(other.env("GPU_TARGETS", "gfx1100"), true, SUCCESS)
}

pub fn docs_rs(site: &TestSite) -> Result<()> {
    write_crate(site, "documented", |manifest| manifest)?;
    let arguments = "doc --offline --no-deps --no-default-features";
    let mut cargo = site.cargo("documented", arguments);
    expect_output(cargo.env("DOCS_RS", "1"), true, "Generated")?;
    // The empty library must not outlive the variable.
    expect_output(
        &mut site.cargo("documented", "run --offline"),
        true,
        SUCCESS,
    )
}

/// Links three libraries with equal kernel names. Both crates call their own library `blas`.
pub fn two_libraries(site: &TestSite) -> Result<()> {
    let as_library = block("// src/main.rs")?.replace("fn main", "pub fn main");
    write_crate(site, "inner", |x| x.replace("gfx1100", "gfx90a"))?;
    fs::remove_file(site.dir.path("inner/src/main.rs"))?;
    let inner = as_library.replace("sim:gfx1100", "sim:gfx90a");
    site.dir.write("inner/src/lib.rs", inner)?;

    let with_inner = "[dependencies]\ninner.path = \"../inner\"";
    write_crate(site, "outer", |x| {
        x.replacen("[dependencies]", with_inner, 1)
    })?;
    copy_logic(site, "outer")?;
    let mut create = site.dir.create_library("outer/logic", "gfx1100")?;
    tools::run(create.args(["--embed-library=made", "--backend=builtin"]))?;
    let from_module =
        as_library.replace("tensile_rt::include_library!(\"blas\")", "&made::LIBRARY");
    site.dir.write("outer/src/own.rs", &as_library)?;
    let declaration = "#[path = \"../../out/library/made.rs\"] mod made;\n";
    let from_module = from_module.replace("LIBRARY: ", "LIBRARY: &");
    site.dir
        .write("outer/src/module.rs", from_module + declaration)?;
    let main = "mod module; mod own;
        fn main() -> Result<(), tensile_rt::Error> {
            inner::main().and(own::main()).and(module::main()).map(|()| println!(\"all three\"))
        }";
    site.dir.write("outer/src/main.rs", main)?;
    expect_output(&mut site.cargo("outer", "run --offline"), true, "all three")
}

/// Builds the crate from a git URL. The repository is a new one, to include uncommitted changes.
pub fn git(site: &TestSite) -> Result<()> {
    let repository = site.kept.join("tensile.git");
    let _ = fs::remove_dir_all(&repository);
    let git = |arguments: &str| {
        let mut git = Command::new("git");
        git.args("-c user.name=check -c user.email=check@example.invalid".split(' '));
        git.env("GIT_DIR", &repository);
        git.env("GIT_WORK_TREE", data::workspace());
        git.args(arguments.split(' '));
        tools::run(git.current_dir(data::workspace()))
    };
    for step in ["init", "add --all", "commit --message=Check"] {
        git(step)?;
    }
    let url = format!("git = \"file://{}\"", repository.display());
    write_crate(site, "from-git", |manifest| {
        let manifest = manifest.replace("path = \"../tensile/tensile-rt\"", &url);
        manifest.replace("path = \"../tensile/tensile-build\"", &url)
    })?;
    expect_output(&mut site.cargo("from-git", "tree"), true, "tensile.git#")?;
    expect_output(&mut site.cargo("from-git", "run --offline"), true, SUCCESS)
}

pub fn fully_static(site: &TestSite) -> Result<()> {
    write_crate(site, "alone", |x| {
        x.replace("[\"sim\"]", "[\"sim\", \"kfd\"]")
    })?;
    for runtime in ["hip", "kfd"] {
        let on_gpu = block("// src/main.rs")?.replace("sim:gfx1100", &format!("{runtime}:0"));
        site.dir
            .write(format!("alone/src/bin/{runtime}.rs"), on_gpu)?;
    }
    let host = tools::host()?;
    let mut cargo = site.cargo("alone", "build --offline --target");
    cargo.env("RUSTFLAGS", "-Ctarget-feature=+crt-static");
    cargo.env("GPU_TARGETS", DRIVER_CARDS.map(Processor::name).join(";"));
    tools::run(cargo.arg(&host))?;
    let program = |name| site.kept.join(format!("target/{host}/debug/{name}"));
    let bytes = fs::read(program("kfd"))?;
    let elf = ElfFile64::<object::Endianness>::parse(&*bytes)?;
    let mut segments = elf.elf_program_headers().iter();
    let is_dynamic = segments.any(|x| x.p_type(elf.endian()) == object::elf::PT_INTERP);
    ensure!(!is_dynamic, "the program needs a dynamic loader");
    let command = |name| site.dir.program(program(name));
    expect_output(&mut command("alone"), true, SUCCESS)?;
    for card in DRIVER_CARDS {
        let run = run_cleanly(&StandInDriver::new([card]), &mut command("kfd"))?;
        let printed = String::from_utf8_lossy(&run.output.stdout);
        ensure!(
            printed.contains("is right on kfd:0"),
            "on {card}, it said: {printed}"
        );
    }
    expect_output(&mut command("hip"), false, "fully static")
}
