//! The effect of each option. Compiler options are tested in `compilers`.

use std::fs;

use tensile_core::index::Index;

use super::project::*;
use crate::folder::{fails, succeeds};

#[test]
fn the_three_layouts_have_upstreams_names_and_run() {
    let project = LogicFolder::new();
    let helpers = [
        "Kernels.so-000-gfx1030.hsaco",
        "Kernels.so-000-gfx90a-xnack+.hsaco",
        "Kernels.so-000-gfx90a-xnack-.hsaco",
    ];
    let separate = "TensileLibrary_gfx1030.co TensileLibrary_gfx1030.dat TensileLibrary_gfx90a.co TensileLibrary_gfx90a.dat";
    for (options, names) in [
        (
            "--no-merge-files --merge-files",
            "TensileLibrary.dat TensileLibrary_gfx1030.co TensileLibrary_gfx90a.co",
        ),
        ("--separate-architectures", separate),
        ("--package-library", separate),
        (
            "--separate-architectures --lazy-library-loading",
            "P_fallback.dat P_fallback_gfx1030.hsaco P_fallback_gfx90a-xnack+.hsaco \
             P_fallback_gfx90a-xnack-.hsaco P_gfx1030.co P_gfx1030.dat P_gfx90a.co P_gfx90a.dat \
             TensileLibrary_lazy_gfx1030.dat TensileLibrary_lazy_gfx90a.dat",
        ),
    ] {
        project.build(&format!(
            "--architecture=gfx1030;gfx90a:xnack+_gfx90a:xnack- {options}"
        ));
        let expected: Vec<_> = helpers.into_iter().chain(names.split(' ')).collect();
        assert_eq!(project.names(), expected);
        project.verify("out", "gfx1030", 4);
        project.verify("out", "gfx90a:xnack+", 2);
    }
}

#[test]
fn all_is_the_default_and_gfx000_takes_only_the_fallback_logic() {
    let project = LogicFolder::new();
    let printed = project.build("--lazy-library-loading");
    assert!(printed.contains("gfx1035 has no logic of its own; using gfx1030's"));
    let roots = || {
        project
            .names()
            .iter()
            .filter(|name| name.contains("lazy"))
            .count()
    };
    assert_eq!(roots(), 37);
    project.verify("out", "gfx1035", 4);
    project.verify("out", "gfx803", 1);
    project.build("--lazy-library-loading --architecture=gfx000");
    assert_eq!(roots(), 37);
    assert!(!project.names().iter().any(|name| name.ends_with(".co")));
}

#[test]
fn files_can_be_split_and_named_shortly() {
    let project = LogicFolder::new();
    project.build("--architecture=gfx1030 --num-merged-files=2");
    assert_eq!(
        project.names()[..2],
        [
            "Kernels0.so-000-gfx1030.hsaco",
            "Kernels1.so-000-gfx1030.hsaco"
        ]
    );
    project.verify("out", "gfx1030", 4);
    for (options, start) in [
        ("--short-file-names", "K_"),
        (
            "--short-file-names --no-short-file-names",
            "Cijk_Ailk_Bljk_SSS_MT16x16x4_",
        ),
    ] {
        project.build(&format!(
            "--architecture=gfx1030 --no-merge-files {options}"
        ));
        let names = project.names();
        for solution in project.index("TensileLibrary.dat").solutions {
            assert!(solution.name.starts_with(start), "{}", solution.name);
            assert_eq!(
                names
                    .iter()
                    .filter(|name| name.starts_with(&solution.name))
                    .count(),
                1
            );
        }
        assert!(names.iter().all(|name| name.len() < 128));
        project.verify("out", "gfx1030", 4);
    }
}

#[test]
fn the_code_object_version_reaches_the_elf_header() {
    const ABI_VERSION: usize = 8;
    let project = LogicFolder::new();
    for (target, version, abi) in [
        ("gfx1030", "default", 2),
        ("gfx1030", "V4", 2),
        ("gfx1030", "V5", 3),
        ("gfx10-3-generic", "V4", 4),
    ] {
        let _ = fs::remove_dir_all(project.path("out"));
        project.build(&format!(
            "--architecture={target} --code-object-version={version}"
        ));
        let code = project
            .library()
            .into_iter()
            .filter(|(name, _)| name.ends_with("co"));
        assert_eq!(
            code.map(|(_, bytes)| bytes[ABI_VERSION])
                .collect::<Vec<_>>(),
            [abi; 2]
        );
    }
    project.verify("out", "gfx1036", 4);
}

#[test]
fn yaml_says_what_msgpack_says_and_both_hold_the_version() {
    let project = LogicFolder::new();
    project.build("--architecture=gfx1030 --version=4.4\"1");
    let msgpack = project.index("TensileLibrary.dat");
    assert!(holds(&project.library()["TensileLibrary.dat"], "4.4\"1"));
    project.build("--architecture=gfx1030 --version=4.4\"1 --library-format=yaml");
    let text = project.read("out/library/TensileLibrary.yaml");
    assert_eq!(yaml_serde::from_str::<Index>(&text).unwrap(), msgpack);
    assert_eq!(
        yaml_serde::from_str::<yaml_serde::Value>(&text).unwrap()["version"],
        "4.4\"1"
    );
    project.build(&format!("{LAZY} --library-format=yaml"));
    project.verify("out", "gfx1030", 4);
}

#[test]
fn the_manifest_lists_the_files_and_checks_them() {
    let project = LogicFolder::new();
    project.build(&format!("{LAZY} --generate-manifest-and-exit"));
    assert!(project.names().is_empty());
    let foretold = project.read("out/library/TensileManifest.txt");
    fails(
        &mut project.command("--verify-manifest"),
        &["6 of the 6 files", "missing"],
    );
    project.build(LAZY);
    assert!(foretold.lines().all(|path| fs::exists(path).unwrap()));
    assert_eq!(foretold.lines().count(), project.names().len());
    project.build("--verify-manifest");
    fs::remove_file(project.path(&format!("out/library/{SUB_LIBRARY}_gfx1030.co"))).unwrap();
    fails(&mut project.command("--verify-manifest"), &["_gfx1030.co"]);
}

#[test]
fn sources_come_alone_or_beside_the_library() {
    let project = LogicFolder::new();
    project.build("--architecture=gfx1030 --generate-sources-and-exit");
    assert!(!project.path("out/library").exists());
    let sources = project.files("out/sources");
    assert!(holds(
        &sources["TensileLibrary_gfx1030.0.s"],
        ".amdhsa_kernel Cijk_Ailk_Bljk_SSS"
    ));
    let has_helper = |(name, text): (&String, &Vec<u8>)| {
        name.starts_with("Kernels.so-000-gfx1030.")
            && name.ends_with(".cpp")
            && holds(text, "Cijk_S(")
    };
    assert!(sources.iter().any(has_helper));
    project.build("--architecture=gfx1030");
    assert!(!project.path("out/build_tmp").exists());
    project.build("--architecture=gfx1030 --keep-build-tmp");
    assert_eq!(project.files("out/build_tmp"), sources);
}

#[test]
fn the_list_of_solutions_agrees_with_the_index() {
    let project = LogicFolder::new();
    project.build(&format!("{LAZY} --write-master-solution-index"));
    let list = project.read("out/library/TensileMasterSolutionIndex.csv");
    assert_eq!(list.lines().count(), 1 + 4);
    for solution in project
        .index(&format!("{SUB_LIBRARY}_gfx1030.dat"))
        .solutions
    {
        assert!(list.contains(&format!(
            "\ngfx1030,{SUB_LIBRARY}_gfx1030,{0},{0},{1}\n",
            solution.index, solution.name
        )));
    }
}

#[test]
fn embedding_sources_hold_the_librarys_bytes() {
    let project = LogicFolder::new();
    project.build("--architecture=gfx1030 --embed-library=blas --embed-library-key=my\"key");
    let cpp = project.read("out/library/blas.cpp");
    let bytes = |item: &str| -> Vec<u8> {
        let numbers = item.split("0x").skip(1);
        numbers
            .map(|number| u8::from_str_radix(&number[..2], 16).unwrap())
            .collect()
    };
    let items: Vec<_> = cpp.split("(\"my\\042key\", {").skip(1).map(bytes).collect();
    let library = project.library();
    let index = [&library["TensileLibrary.dat"][..], &[0]].concat();
    let code = ["Kernels.so-000-gfx1030.hsaco", "TensileLibrary_gfx1030.co"]
        .map(|name| library[name].clone());
    assert!(items[0] == index && items[1..] == code);
    assert!(
        project
            .read("out/library/blas.rs")
            .contains("include_bytes!(\"blas.tensile\")")
    );
    project.verify("out/library/blas.tensile", "gfx1030", 4);

    project.build(&format!("{LAZY} --embed-library=blas"));
    let cpp = project.read("out/library/blas.cpp");
    let items: Vec<_> = cpp.split("(\"\", {").skip(1).map(bytes).collect();
    assert!(items[0] == index && items.len() == 4);
    project.verify("out/library/blas.tensile", "gfx1030", 4);
}

#[test]
fn the_client_runs_the_problems_of_the_tables() {
    let project = LogicFolder::new();
    project.build(&format!("{LAZY} --build-client --client-config"));
    let config = project.read("out/best-solution.ini");
    assert!(config.contains("=library/TensileLibrary_lazy_gfx1030.dat\n"));
    assert_eq!(config.matches("\ncode-object=library/").count(), 3);
    let mut client = project.program(project.path("out/tensile_client"));
    let printed = succeeds(client.args([
        "--config-file=out/best-solution.ini",
        "--device=sim:gfx1030",
    ]));
    assert!(
        printed.contains(",f32,24,24,1,24,Cijk_Ailk_Bljk_SSS_MT16x16x4_WG8x8x1_GSU2_"),
        "{printed}"
    );
    assert!(printed.ends_with("3 passed, 0 failed\n"), "{printed}");
}

#[test]
fn verbosity_and_jobs_show_in_the_log() {
    let project = LogicFolder::new();
    let plain = project.build(LAZY);
    assert!(
        plain.contains("100% after") && !plain.contains(['\r', '\x1b']),
        "{plain}"
    );
    let bytes: usize = project.library().values().map(Vec::len).sum();
    let summary = format!("4 solutions, 5 kernels, 0 cache hits, {bytes} bytes");
    assert!(
        plain.lines().last().unwrap().starts_with(&summary),
        "{plain}"
    );
    assert_eq!(project.build(&format!("{LAZY} --verbose=0")), "");
    let cores = std::thread::available_parallelism().unwrap().get();
    for (jobs, threads) in [
        ("-j 1", 1),
        ("--jobs=9999", cores),
        ("--jobs -1", cores.min(64)),
        ("-j0", cores.min(64)),
    ] {
        assert!(
            project
                .build(&format!("{LAZY} -v 2 {jobs}"))
                .contains(&format!("jobs: {threads}\n"))
        );
    }
}

#[test]
fn upstreams_name_and_hsa_give_the_same_library_and_no_gpu_is_looked_for() {
    let project = LogicFolder::new();
    project.script("bin/rocm_agent_enumerator", "touch enumerated");
    project.build(LAZY);
    let mut command = project.program(env!("CARGO_BIN_EXE_TensileCreateLibrary"));
    succeeds(
        command
            .args(LAZY.split(' '))
            .args(["--no-enumerate", "logic", "other", "HSA"]),
    );
    assert_eq!(project.files("other/library"), project.library());
    assert!(!project.path("enumerated").exists());
}
