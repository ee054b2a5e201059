//! `tensile inspect`, as a user runs it.

use serde_json::{Value, json};

use crate::folder::{Folder, assert_has};

const TILE: &str = "WorkGroup: [8, 8, 1], ThreadTile: [4, 4], DepthU: 8";
const SPLIT: &str = "GlobalSplitU: 4, GlobalSplitUAlgorithm: MultipleBuffer, MinKForGSU: 16";
const BUILD: &str = "create-library --architecture=gfx90a;gfx1030 --separate-architectures \
                     --lazy-library-loading logic out HIP";

/// Returns f32 NN logic in which solution `n` wins at the size `64 * (n + 1)` cubed.
pub fn logic(architecture: &str, problem_keys: &str, solutions: &[&str]) -> String {
    let (mut entries, mut rows) = (String::new(), String::new());
    for (n, keys) in solutions.iter().enumerate() {
        entries += &format!("{{SolutionIndex: {n}, {TILE}, {keys}}}, ");
        rows += &format!("[[{0}, {0}, 1, {0}], [{n}, 1]], ", 64 * (n + 1));
    }
    format!(
        "- {{MinimumRequiredVersion: 4.33.0}}\n- test\n- {architecture}\n- []\n\
         - {{DataType: s, Batched: true, TransposeA: false, TransposeB: false, {problem_keys}}}\n\
         - [{entries}]\n- [2, 3, 0, 1]\n- [{rows}]\n"
    )
}

/// Builds `out`, with two assembly solutions for each of two targets and one source solution.
fn library() -> Folder {
    let (folder, assembly) = (Folder::new(), "KernelLanguage: Assembly");
    for target in ["gfx90a", "gfx1030"] {
        let logic = logic(target, "", &[&format!("{assembly}, {SPLIT}"), assembly]);
        folder.write(&format!("logic/{target}.yaml"), &logic);
    }
    let source = logic("fallback", "", &["KernelLanguage: Source"]);
    folder.write("logic/hip.yaml", &source);
    folder.succeeds(BUILD);
    folder
}

#[track_caller]
fn assert_prints(folder: &Folder, options: &str, phrases: &[&str]) -> String {
    let printed = folder.succeeds(&format!("inspect out {options}"));
    phrases.iter().for_each(|x| assert_has(&printed, x));
    printed
}

fn json(folder: &Folder, options: &str) -> Value {
    serde_json::from_str(&folder.succeeds(&format!("inspect out {options} --json"))).unwrap()
}

#[test]
fn it_counts_what_a_library_holds() {
    let library = library();
    let counts = "gfx1030: solutions 3, kernels 3, index files 2";
    assert_prints(&library, "", &["gfx90a", counts]);
    let phrases = ["tile 32 × 32 × 8", "k split 4 ways through the workspace"];
    let listed = assert_prints(&library, "--device sim:gfx1030 --solutions", &phrases);
    assert!(!listed.contains("gfx90a"));
    let group =
        json!({"type": "s", "operation": "NN", "assembly": 2, "source": 1, "pointer_batches": 0});
    let report = json(&library, "");
    assert_eq!(report["processors"][1]["problem_types"], json!([group]));
}

#[test]
fn it_reports_the_row_that_won_and_why_nearer_ones_did_not() {
    let library = library();
    let options = "--device sim:gfx90a --gemm s,NN,64,64,60";
    let refused = "refused row [64, 64, 64], distance 4.0";
    let phrases = [
        refused,
        "k to be at least 64",
        "won     row [128, 128, 128]",
    ];
    assert_prints(&library, options, &phrases);
    let report = json(&library, options);
    assert_eq!(report["solution"]["logic_index"], 1);
    let winner = &report["searches"][0]["winner"];
    assert_eq!(winner["solution"], report["solution"]["index"]);
    assert_eq!(report["launches"][0]["grid"], json!([2, 2, 1]));

    let options = "--device sim:gfx90a --gemm s,NN,64,64,64";
    assert_eq!(json(&library, options)["workspace_bytes"], 65536);
    let phrases = ["it needs --workspace 65536", "solutions that fit: 2"];
    let options = format!("{options} --workspace 0 --solutions");
    assert_prints(&library, &options, &phrases);
}

#[test]
fn it_shows_a_kernel_and_what_bounds_it() {
    let library = library();
    let chosen = "--device sim:gfx90a --gemm s,NN,4096,4096,60 --kernel";
    let phrases = "registers: ;LDS: ;waves on a SIMD;modelled time;bound by;| v_;s_endpgm";
    assert_prints(&library, chosen, &Vec::from_iter(phrases.split(';')));
    let report = json(&library, chosen);
    let index = &report["solution"]["index"];
    let named = json(&library, &format!("--device sim:gfx90a --kernel {index}"));
    assert_eq!(named["assembly"], report["assembly"]);
    // Without `--gemm`, k is 4096 rather than 60.
    let seconds = |report: &Value| report["modelled"]["seconds"].as_f64().unwrap();
    assert!(seconds(&named) > 10.0 * seconds(&report));
}

#[test]
fn it_fails_where_there_is_no_answer() {
    let library = library();
    library.fails("inspect out --gemm s,NN,1,1,1", &["add --device"]);
    library.fails("inspect out --kernel 0", &["add --device"]);
    for (options, cause) in [
        ("gfx90a --gemm d,NN,1,1,1", "no solution for f64"),
        ("gfx90a --kernel", "--solutions lists"),
        ("gfx90a --kernel 99999", "no solution for gfx90a matches"),
        ("gfx90a --kernel Cijk", "give the number of one"),
        ("gfx90a --gemm s,NN,0,1,1 --kernel", "no kernel"),
        ("gfx906", "no code for this gfx906"),
    ] {
        library.fails(&format!("inspect out --device sim:{options}"), &[cause]);
    }
}

#[test]
fn it_lists_the_parts_of_epilogues_and_takes_one_for_a_product() {
    let (folder, keys) = (
        Folder::new(),
        "UseBias: 2, ActivationType: [relu, tanh], GroupedGemm: true",
    );
    let logic = logic("gfx90a", keys, &["StreamK: 3"]);
    let ending = "- null\n- null\n- DeviceEfficiency\n- GridBased\n";
    folder.write("logic.yaml", &(logic + ending));
    folder.succeeds("build --target gfx90a --no-default-kernels --logic logic.yaml out");
    let epilogue = "in groups\n    epilogue: bias-n=f32,none|relu|tanh\n";
    assert_prints(&folder, "", &[epilogue]);
    let gemm = "--gemm s,NN,20,20,800 --epilogue";
    let options = format!("{gemm} bias-n=f32,tanh=1:2");
    let printed = assert_prints(&folder, &options, &["the activation tanh)", "Stream-K"]);
    assert_eq!(printed.matches("launch:").count(), 2);
    let arguments = format!("inspect out {gemm} scale-d");
    folder.fails(&arguments, &["built without a scale of D"]);
}
