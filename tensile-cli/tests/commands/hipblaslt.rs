//! Libraries for hipBLASLt. The runtime launches them as hipBLASLt does, so `verify` checks them.

use crate::folder::{Folder, assert_has};
use crate::inspect::logic;

const FORWARD: &str =
    "UseBias: 1, ActivationType: all, UseScaleAB: Scalar, UseScaleCD: true, UseScaleAlphaVec: 1";
const SPLIT: &str = "GlobalSplitU: 3, GlobalSplitUAlgorithm: MultipleBuffer";

fn lite_logic(architecture: &str, keys: &str, solutions: &[&str]) -> String {
    logic(architecture, keys, solutions) + "- null\n- null\n- DeviceEfficiency\n- GridBased\n"
}

#[test]
fn every_kind_of_kernel_is_correct() {
    let plain = "GlobalSplitU: 1";
    for (target, keys, solutions) in [
        ("gfx90a", FORWARD, &[plain, SPLIT, "StreamK: 3"][..]),
        (
            "gfx1201",
            "UseBias: 1, UseE: true, ActivationType: all",
            &[plain, SPLIT],
        ),
        ("gfx942", "UseScaleCD: true, OutputAmaxD: true", &[plain]),
        (
            "gfx1030",
            "UseBias: 1, Gradient: true, BiasSrc: A",
            &[plain, SPLIT],
        ),
        (
            "gfx1100",
            "UseBias: 1, Gradient: true, UseE: true, ActivationType: all",
            &[plain],
        ),
        (
            "gfx950",
            "UseBias: 1, ActivationType: all, GroupedGemm: true",
            &[plain],
        ),
    ] {
        let folder = Folder::new();
        folder.write("logic.yaml", &lite_logic(target, keys, solutions));
        folder.succeeds(&format!(
            "create-library --architecture={target} logic.yaml out HIP"
        ));
        let printed = folder.succeeds(&format!("verify out --device sim:{target} --plan quick"));
        assert_has(&printed, &format!("{} passed, 0 failed\n", solutions.len()));
    }
}

#[test]
fn default_kernels_get_the_files_that_hipblaslt_opens() {
    let folder = Folder::new();
    folder.succeeds("build --for hipblaslt --target gfx1030 --only-types d out");
    for name in [
        "TensileLibrary_lazy_gfx1030.dat",
        "TensileLiteLibrary_lazy_Mapping.dat",
        "Kernels.so-000-gfx1030.hsaco",
        "extop_gfx1030.co",
        "hipblasltExtOpLibrary.dat",
        "hipblasltTransform.hsaco",
    ] {
        assert!(folder.path("out/library").join(name).exists(), "{name}");
    }
    folder.succeeds("verify out --device sim:gfx1030 --gemm d,NT,20,9,3000");
    // The two small indices are for all cards, so a second build would lose the first one's.
    let second = "build --for hipblaslt --target gfx1100 --only-types d out";
    folder.fails(second, &["gfx1030", "share"]);
}

#[test]
fn tensilelites_options_choose_the_logic() {
    let folder = Folder::new();
    let one = ["GlobalSplitU: 1"];
    folder.write(
        "logic/Equality/a.yaml",
        &lite_logic("gfx90a", "UseBias: 1", &one),
    );
    folder.write(
        "logic/GridBased/b.yaml",
        &lite_logic("gfx90a", "UseScaleCD: true", &one),
    );
    folder.write(
        "logic/Experimental/c.yaml",
        &lite_logic("gfx90a", "UseScaleAlphaVec: 1", &one),
    );
    let build = "create-library --architecture=gfx90a --no-compress --build-id=sha1 logic out HIP";
    for (option, count) in [
        ("", 2),
        ("--experimental", 3),
        ("--logic-filter=Equality/*", 1),
    ] {
        assert_has(
            &folder.succeeds(&format!("{build} {option}")),
            &format!("{count} solution"),
        );
    }
    folder.fails(
        &format!("{build} --logic-filter=none/*"),
        &["none of the 3 files"],
    );
}

/// hipBLASLt finds any card's solution by its number, and then asks only the solution itself.
#[test]
fn each_solution_names_its_card() {
    let folder = Folder::new();
    let cards = ["gfx90a", "gfx1201"];
    for card in cards {
        let logic = lite_logic(card, "UseBias: 1", &["GlobalSplitU: 1"]);
        folder.write(&format!("logic/{card}.yaml"), &logic);
    }
    folder.succeeds("create-library --library-format=yaml --no-lazy-library-loading logic out HIP");
    for card in cards {
        let index = folder.read(&format!("out/library/TensileLibrary_{card}.yaml"));
        let (_, rest) = index.split_once("hardwarePredicate").unwrap();
        assert_has(rest.split_once("problemPredicate").unwrap().0, card);
    }
}

#[test]
fn the_options_of_hipblaslts_cmake_are_taken() {
    let folder = Folder::new();
    let logic = lite_logic("gfx90a", "UseBias: 1", &["GlobalSplitU: 1"]);
    folder.write("logic/a.yaml", &logic);
    let options = "--merge-files --separate-architectures --lazy-library-loading --no-enumerate \
                   --no-short-file-names --no-library-print-debug --code-object-version=4 --jobs=2 \
                   --logic-filter=* --library-format=msgpack --build-id=sha1 --asm-debug \
                   --disable-asm-comments --address-sanitizer --enable-marker logic out HIP";
    let build = |targets| format!("create-library --architecture={targets} {options}");
    folder.succeeds(&build("gfx90a:xnack+_gfx90a:xnack-"));
    folder.fails(
        &build("gfx90a;gfx1030"),
        &["gfx1030", "tensile build --for"],
    );
}

#[test]
fn a_build_says_that_it_does_not_round_stochastically() {
    let folder = Folder::new();
    let keys = "UseBias: 1, StochasticRounding: true, DestDataType: f8, HighPrecisionAccumulate: true, \
                ComputeDataType: s";
    let logic = lite_logic("gfx942", keys, &["GlobalSplitU: 1"]);
    folder.write(
        "logic.yaml",
        &logic.replace("{DataType: s", "{DataType: f8"),
    );
    let printed = folder.succeeds("create-library --architecture=gfx942 logic.yaml out HIP");
    assert_has(&printed, "round to nearest");
}

#[test]
fn the_bias_gradient_of_a_batch_is_refused() {
    let folder = Folder::new();
    let keys = "UseBias: 1, Gradient: true, BiasSrc: A";
    let logic = lite_logic("gfx90a", keys, &["GlobalSplitU: 1"]);
    folder.write("logic.yaml", &logic);
    folder.succeeds("create-library --architecture=gfx90a logic.yaml out HIP");
    let inspect = "inspect out --epilogue bias-gradient-a=f32 --gemm s,NN,64,64,64";
    folder.succeeds(inspect);
    folder.fails(&format!("{inspect},2"), &["the bias gradient of a batch"]);
}

#[test]
fn a_truncated_index_is_named() {
    let folder = Folder::new();
    let logic = lite_logic("gfx90a", "UseBias: 1", &["GlobalSplitU: 1"]);
    folder.write("logic.yaml", &logic);
    folder.succeeds("create-library --no-lazy-library-loading logic.yaml out HIP");
    let path = folder.path("out/library/TensileLibrary_gfx90a.dat");
    let bytes = std::fs::read(&path).unwrap();
    for length in [0, 1, bytes.len() / 2, bytes.len() - 1] {
        std::fs::write(&path, &bytes[..length]).unwrap();
        folder.fails("inspect out", &["TensileLibrary_gfx90a.dat", "reinstall"]);
    }
}

#[test]
fn what_hipblaslt_cannot_launch_is_refused() {
    let folder = Folder::new();
    folder.write(
        "logic.yaml",
        &lite_logic("gfx90a", "StridedBatched: false", &["GlobalSplitU: 1"]),
    );
    let build = "create-library --architecture=gfx90a logic.yaml out HIP";
    folder.fails(build, &["arrays of pointers", "`tensile build`"]);
}

#[test]
fn a_split_f64_product_needs_no_bias() {
    let folder = Folder::new();
    let logic = lite_logic("gfx90a", "UseBias: 1", &["GlobalSplitU: 2"]);
    folder.write("logic.yaml", &logic.replace("{DataType: s", "{DataType: d"));
    folder.succeeds("create-library logic.yaml out HIP");
    folder.succeeds("verify out --device sim:gfx90a --gemm d,NN,9,7,256");
}

#[test]
fn default_kernels_that_hipblaslt_could_not_use_are_refused() {
    for (options, cause) in [
        (
            "gfx1030 --only-types s,h",
            "no product of f16 that computes in f16",
        ),
        ("gfx1030 --add-types c", "no product of c32"),
        ("gfx11-generic", "name the cards themselves"),
    ] {
        Folder::new().fails(
            &format!("build out --for hipblaslt --target {options}"),
            &[cause],
        );
    }
}

#[test]
fn a_build_leaves_another_hosts_library_alone() {
    let folder = Folder::new();
    let logic = lite_logic("gfx90a", "UseBias: 1", &["GlobalSplitU: 1"]);
    folder.write("logic.yaml", &logic);
    folder.succeeds("create-library logic.yaml out HIP");
    for host in ["rocblas", "hipsparselt"] {
        let build = format!("build --target gfx90a --for {host} out");
        folder.fails(&build, &["holds a library for hipblaslt"]);
    }
    folder.succeeds(
        "build --target gfx90a --for hipblaslt --no-default-kernels --logic logic.yaml out",
    );
}

#[test]
fn the_experimental_logic_of_rocblas_is_built() {
    let (folder, one) = (Folder::new(), ["DepthU: 8"]);
    folder.write("logic/a.yaml", &logic("gfx90a", "UseBeta: true", &one));
    folder.write(
        "logic/experimental/b.yaml",
        &logic("gfx90a", "StridedBatched: false", &one),
    );
    assert_has(
        &folder.succeeds("create-library --architecture=gfx90a logic out HIP"),
        "2 solutions",
    );
}
