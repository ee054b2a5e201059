//! Compiles `gemm.c` against both forms of the library, and runs it on the stand-in HIP runtime.

#![cfg(target_os = "linux")]

use std::fs;
use std::path::Path;
use std::process::Command;

use tensile_build::folder::FolderOptions;
use tensile_build::{Backend, Builder, DataType, ElementTypes};

/// One solution, which splits k and so needs a workspace, with every epilogue feature.
const LOGIC: &str = "\
- {}
- test
- gfx90a
- []
- {DataType: s, Batched: true, TransposeB: true, UseBias: 1, BiasDataTypeList: [s],
   Activation: true, ActivationType: all, UseScaleAB: Scalar, UseScaleCD: true,
   UseScaleAlphaVec: 2, OutputAmaxD: true}
- [{MatrixInstruction: [16, 16, 4, 1, 1, 1, 1, 1, 1], DepthU: 8, GlobalSplitU: 2}]
- [2, 3, 0, 1]
- [[[8, 8, 1, 8], [0, 1]]]
";

/// One solution for a backward pass.
const GRADIENT_LOGIC: &str = "\
- {}
- test
- gfx90a
- []
- {DataType: s, Batched: true, TransposeB: true, UseBias: 1, BiasDataTypeList: [s], BiasSrc: D,
   Gradient: true, UseE: true, Activation: true, ActivationType: all}
- [{MatrixInstruction: [16, 16, 4, 1, 1, 1, 1, 1, 1], DepthU: 8}]
- [2, 3, 0, 1]
- [[[8, 8, 1, 8], [0, 1]]]
";

#[track_caller]
fn run(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let complaint = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?}\n{complaint}");
    String::from_utf8(output.stdout).unwrap()
}

fn build_libraries(folder: &Path) {
    fs::write(folder.join("logic.yaml"), LOGIC).unwrap();
    let mut builder = Builder::new();
    builder
        .default_kernels(false)
        .logic_dir(folder.join("logic.yaml"))
        .target("gfx90a")
        .backend(Backend::Builtin)
        .cache_dir(folder.join("cache"))
        .out_dir(folder);
    builder.try_compile("test").unwrap();
    let options = FolderOptions {
        is_for_runtime: true,
        ..FolderOptions::default()
    };
    let built = builder.create_library(folder, &options, &|_| {});
    built.unwrap();

    fs::write(folder.join("gradient.yaml"), GRADIENT_LOGIC).unwrap();
    Builder::new()
        .logic_dir(folder.join("gradient.yaml"))
        .only_types(ElementTypes::uniform(DataType::F32))
        .only_transposes(false, true)
        .target("gfx90a")
        .backend(Backend::Builtin)
        .cache_dir(folder.join("cache"))
        .out_dir(folder)
        .try_compile("defaults")
        .unwrap();
}

#[test]
fn a_c_program_multiplies_on_its_own_memory_and_stream() {
    let folder = tempfile::tempdir().unwrap();
    build_libraries(folder.path());
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    let built = |name: &str| std::env::current_exe().unwrap().with_file_name(name);
    let (hip, program) = (built("libtensile_sim_hip.so"), folder.path().join("gemm"));
    for library in ["libtensile_c.so", "libtensile_c.a"] {
        run(Command::new("cc")
            .args(["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-I"])
            .args([package.join("include"), package.join("tests/gemm.c")])
            .args([&built(library), &hip])
            .args(["-Wl,--gc-sections", "-s", "-lm", "-ldl", "-lpthread", "-o"])
            .arg(&program));
        let printed = run(Command::new(&program)
            .args(["library", "test.tensile", "defaults.tensile"])
            .current_dir(&folder)
            .env("TENSILE_HIP_LIBRARY", &hip)
            .env("TENSILE_SIM_DEVICES", "gfx90a;gfx1030"));
        assert_eq!(printed, "all is right\n");
    }
}
