//! Finding and calling compilers, with a stand-in that logs its calls.
//!
//! `cargo xtask conform toolchains` does the same with real ones.

use std::fs;

use super::project::*;
use crate::folder::{fails, succeeds};

const TOOLCHAIN: &str =
    "--architecture=gfx1030 --separate-architectures --lazy-library-loading --backend=toolchain";

/// The kernels with which a build tries a compiler.
const PROBE: usize = 1;

/// Writes a fake compiler whose output starts like ELF. It logs its name, and its kernels or `link`.
fn stand_in(project: &LogicFolder, name: &str) {
    let body = r#"
        what=link
        for word; do
            case $word in
                *.s) what=$(grep -c '^ *\.amdhsa_kernel' $word) ;;
                *.hip) what=hip ;;
            esac
        done
        echo "${0##*/} $what" >> "$TMPDIR/../calls"
        printf '\177ELF %s' "$*" > $word"#;
    project.script(name, body);
}

/// Returns the calls that were logged since this was last called.
fn calls(project: &LogicFolder) -> Vec<String> {
    let log = fs::read_to_string(project.path("calls")).unwrap_or_default();
    project.write("calls", "");
    log.lines().map(String::from).collect()
}

/// Counts the kernels that these calls assembled.
fn assembled(calls: &[String]) -> usize {
    let count = |call: &String| call["clang ".len()..].parse::<usize>().ok();
    calls.iter().filter_map(count).sum()
}

#[test]
fn a_second_build_runs_no_compiler_and_a_change_recompiles_only_its_batch() {
    let project = LogicFolder::new();
    stand_in(&project, "bin/clang");
    let mut solutions = assembly(500);
    project.write("logic/navi.yaml", &logic("gfx1030", &solutions));
    project.build(TOOLCHAIN);
    let first = calls(&project);
    assert_eq!(assembled(&first), PROBE + 500);
    assert!(first.len() < 50, "{first:?}");

    let library = project.library();
    project.build(TOOLCHAIN);
    fs::remove_dir_all(project.path("out")).unwrap();
    project.build(TOOLCHAIN);
    assert_eq!((calls(&project), project.library()), (vec![], library));

    solutions[77] += ", StaggerU: 0";
    project.write("logic/navi.yaml", &logic("gfx1030", &solutions));
    project.build(TOOLCHAIN);
    let after_change = calls(&project);
    // The old kernel leaves one batch, and the new one joins or splits another.
    assert!(
        after_change.len() <= 5 && (1..=192).contains(&assembled(&after_change)),
        "{after_change:?}"
    );
}

#[test]
fn a_compiler_is_asked_again_on_request_and_another_release_compiles_everything() {
    let project = LogicFolder::new();
    stand_in(&project, "bin/clang");
    project.write("logic/navi.yaml", &logic("gfx1030", &assembly(10)));
    project.build(TOOLCHAIN);
    assert_eq!(assembled(&calls(&project)), PROBE + 10);
    project.build(&format!("{TOOLCHAIN} --ignore-asm-cap-cache"));
    assert_eq!(calls(&project), ["clang 1", "clang link"]);
    project.script(
        "bin/clang",
        &format!("# Another release.\n{}", project.read("bin/clang")),
    );
    project.build(TOOLCHAIN);
    assert_eq!(assembled(&calls(&project)), PROBE + 10);
}

#[test]
fn compilers_are_found_in_order_wherever_they_are() {
    let project = LogicFolder::new();
    let rocm = "Program Files (x86)/ROCm";
    let expect = |options: &str, name: &str| {
        let mut command = project.command(&format!("{TOOLCHAIN} {options}"));
        succeeds(
            command
                .env("ROCM_PATH", project.path(rocm))
                .env("HIP_PATH", project.path("hip")),
        );
        let calls = calls(&project);
        assert!(
            !calls.is_empty()
                && calls
                    .iter()
                    .all(|call| call.starts_with(&format!("{name} "))),
            "{calls:?}"
        );
    };
    let in_rocm = format!("{rocm}/bin/amdclang++");
    for path in [
        "bin/clang-19",
        "bin/clang-22",
        "bin/clang",
        "hip/bin/clang++",
        &in_rocm,
    ] {
        stand_in(&project, path);
        expect("", path.rsplit('/').next().unwrap());
    }
    for name in ["bin/named", "elsewhere/from-cmake", "elsewhere/both"] {
        stand_in(&project, name);
    }
    expect(
        "--cxx-compiler=named --cmake-cxx-compiler=/usr/bin/g++",
        "named",
    );
    expect("--cmake-cxx-compiler=elsewhere/from-cmake", "from-cmake");
    expect(
        "--cxx-compiler=both --cmake-cxx-compiler=elsewhere/both",
        "both",
    );
    // By default, a build does not depend on the compilers that happen to be installed.
    project.build(LAZY);
    assert!(calls(&project).is_empty());
    assert_eq!(fs::read_dir(project.path("tmp")).unwrap().count(), 0);
}

#[test]
fn a_compiler_that_does_not_know_the_target_is_not_used() {
    let project = LogicFolder::new();
    project.script("bin/clang", "exit 1");
    let mut insisting = project.command(LAZY);
    fails(
        insisting.env("TENSILE_BACKEND", "toolchain"),
        &["no compiler for gfx1030", "bin/clang", "apt install"],
    );
}

#[test]
fn a_compiler_cache_is_put_before_the_compiler() {
    for (variable, value) in [
        ("TENSILE_COMPILER", "sccache clang"),
        ("CXX", "sccache g++"),
        ("RUSTC_WRAPPER", "sccache"),
    ] {
        let project = LogicFolder::new();
        stand_in(&project, "bin/clang");
        project.script(
            "bin/sccache",
            r#"echo sccache >> "$TMPDIR/../calls"; exec "$@""#,
        );
        succeeds(project.command(TOOLCHAIN).env(variable, value));
        let calls = calls(&project);
        let count = |word| calls.iter().filter(|call| call.ends_with(word)).count();
        assert!(
            count("sccache") > 0 && calls.len() == 2 * count("sccache") + count("link"),
            "{calls:?}"
        );
    }
}
