//! The command lines that rocBLAS's CMake makes, by default and from the distributions' recipes.
//!
//! CMake runs its command, and then the same again with `--verify-manifest`.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use super::project::*;
use crate::folder::{fails, succeeds};

/// What `TensileConfig.cmake` makes of rocBLAS's default options, in 6.4 and since.
const DEFAULTS: &str =
    "--merge-files --separate-architectures --lazy-library-loading --no-short-file-names";

/// Returns a folder whose `Tensile/bin/TensileCreateLibrary` is the launcher, with `tensile` on the PATH.
fn with_launcher() -> LogicFolder {
    let project = LogicFolder::new();
    let launcher = project.succeeds("create-library --print-launcher");
    project.write("Tensile/bin/TensileCreateLibrary", &launcher);
    fs::create_dir_all(project.path("bin")).unwrap();
    symlink(env!("CARGO_BIN_EXE_tensile"), project.path("bin/tensile")).unwrap();
    project
}

/// Returns the command that has Python run the launcher, in the environment of the other tests.
fn by_python(project: &LogicFolder, arguments: &str) -> Command {
    let ask = ["-c", "import sys; print(sys.executable)"];
    let python = succeeds(Command::new("python3").args(ask));
    let mut command = Command::new(python.trim());
    let usual = project.tensile("");
    let variables = usual
        .get_envs()
        .filter_map(|(name, value)| Some((name, value?)));
    command
        .env_clear()
        .envs(variables)
        .current_dir(project.path(""));
    command
        .arg("Tensile/bin/TensileCreateLibrary")
        .args(arguments.split(' '));
    command
}

/// Builds as CMake does, with the builtin backend, and runs the library's kernels for gfx1030.
fn check_recipe(options: &str, root: &str) {
    let project = with_launcher();
    let line = format!("{options} logic out HIP");
    for line in [line.clone(), line + " --verify-manifest"] {
        succeeds(by_python(&project, &line).env("TENSILE_BACKEND", "builtin"));
    }
    let names = project.names();
    assert!(names.iter().any(|name| name == root), "{names:?}");
    project.verify("out", "gfx1030", 4);
}

fn check_default_recipe(options: &str) {
    let options =
        format!("{DEFAULTS} --code-object-version=default --library-format=msgpack {options}");
    check_recipe(&options, "TensileLibrary_lazy_gfx1030.dat");
}

#[test]
fn rocblas_6_4() {
    check_default_recipe(
        "--verbose=0 --cxx-compiler=amdclang++ --architecture=gfx900_gfx906:xnack-_gfx908:xnack-_gfx90a_\
         gfx942_gfx1010_gfx1012_gfx1030_gfx1100_gfx1101_gfx1102_gfx1151_gfx1200_gfx1201",
    );
}

#[test]
fn todays_rocblas_names_its_compiler_by_path() {
    check_default_recipe(
        "--verbose=0 --cxx-compiler=/opt/rocm/bin/amdclang++ --jobs=16 --architecture=gfx900_gfx906:xnack-_\
         gfx908:xnack-_gfx90a_gfx942_gfx950_gfx1010_gfx1011_gfx1012_gfx1030_gfx1031_gfx1032_gfx1034_gfx1035_\
         gfx1100_gfx1101_gfx1102_gfx1103_gfx1150_gfx1151_gfx1152_gfx1201",
    );
}

#[test]
fn todays_rocblas_asks_for_gfx000_when_it_skips_every_target() {
    let project = with_launcher();
    succeeds(&mut by_python(
        &project,
        &format!("{DEFAULTS} --architecture=gfx000 logic out HIP"),
    ));
    project.verify("out", "gfx1030", 1);
}

#[test]
fn debian() {
    check_default_recipe(
        "--verbose=0 --cxx-compiler=hipcc --architecture=gfx803_gfx900_gfx906_gfx908_gfx90a:xnack-_\
         gfx90a:xnack+_gfx942_gfx1010_gfx1030_gfx1100_gfx1101_gfx1102_gfx1151_gfx1200_gfx1201",
    );
}

#[test]
fn fedora() {
    check_default_recipe(
        "--verbose=1 --cxx-compiler=hipcc --jobs=8 --architecture=gfx90a:xnack+_gfx90a:xnack-_gfx1030_gfx1103",
    );
}

#[test]
fn fedora_for_rhel_writes_yaml() {
    let options =
        "--verbose=2 --cxx-compiler=hipcc --jobs=8 --library-format=yaml --architecture=gfx1030";
    let project = with_launcher();
    let mut command = by_python(&project, &format!("{DEFAULTS} {options} logic out HIP"));
    succeeds(command.env("TENSILE_BACKEND", "builtin"));
    assert!(
        project
            .names()
            .contains(&"TensileLibrary_lazy_gfx1030.yaml".into())
    );
}

#[test]
fn fedora_with_generic_targets() {
    let targets =
        "gfx9-generic_gfx9-4-generic_gfx10-1-generic_gfx10-3-generic_gfx11-generic_gfx12-generic";
    let options =
        format!("{DEFAULTS} --verbose=1 --cxx-compiler=hipcc --jobs=8 --architecture={targets}");
    check_recipe(&options, "TensileLibrary_lazy_gfx10-3-generic.dat");
}

#[test]
fn gentoo() {
    check_default_recipe(
        "--verbose=0 --cxx-compiler=/usr/lib/llvm/23/bin/x86_64-pc-linux-gnu-clang++ --jobs=4 --architecture=gfx1030",
    );
}

#[test]
fn nixpkgs() {
    check_default_recipe(
        "--verbose=0 --cxx-compiler=/nix/store/hash-clang/bin/clang++ --jobs=4 --architecture=gfx908_gfx90a_gfx1030",
    );
}

#[test]
fn nixpkgs_can_turn_off_separate_and_lazy_files() {
    check_recipe(
        "--merge-files --no-short-file-names --verbose=0 --architecture=gfx90a_gfx1030",
        "TensileLibrary.dat",
    );
}

#[test]
fn upstreams_other_tools_and_global_parameters_change_nothing() {
    let project = LogicFolder::new();
    project.build(LAZY);
    let library = project.library();
    let printed = project.build(&format!(
        "{LAZY} --c-compiler=clang --assembler=clang++ --offload-bundler=clang-offload-bundler \
         --global-parameters MergeFiles=False PrintLevel=2"
    ));
    assert!(
        printed.contains("--global-parameters is ignored"),
        "{printed}"
    );
    assert_eq!(project.library(), library);
}

#[test]
fn the_launcher_passes_on_a_failure_and_says_when_it_finds_no_tensile() {
    let project = with_launcher();
    fails(&mut by_python(&project, "missing out HIP"), &["missing"]);
    fs::rename(
        project.path("bin/tensile"),
        project.path("Tensile/bin/tensile"),
    )
    .unwrap();
    succeeds(&mut by_python(
        &project,
        "--architecture=gfx1030 logic out HIP",
    ));
    fs::remove_file(project.path("Tensile/bin/tensile")).unwrap();
    fails(
        &mut by_python(&project, "logic out HIP"),
        &["nor on the PATH"],
    );
}
