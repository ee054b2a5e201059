//! Tuning the calls of a log against the present choice, within a time limit.

use super::workdir::{CONFIG, NAME, Workdir};
use crate::folder::{assert_has, fails, succeeds};

const OPTIONS: &str = "-d sim:gfx906 --max-candidates 2 --max-multiplies 20000";

#[test]
fn the_most_time_consuming_calls_go_first_and_a_run_that_was_cut_continues() {
    let line = |function, size, count| {
        format!(
            "- {{ rocblas_function: \"rocblas_{function}\", M: {size}, N: {size}, K: {size}, call_count: {count} }}\n"
        )
    };
    let log = [
        ("sgemm", 24, 1),
        ("sgemm", 8, 900),
        ("dgemm", 16, 50),
        ("saxpy", 1, 9),
    ];
    let dir = Workdir::new(&log.map(|x| line(x.0, x.1, x.2)).concat());
    // The run waits for the lock until its time is up, and then times one candidate.
    let tune = || {
        let arguments =
            "tune --bench-log c.yaml out --max-candidates 2 --time-limit 1 --client-lock lock";
        let lock = std::fs::File::create(dir.path("lock")).unwrap();
        lock.lock().unwrap();
        let mut tune = dir.on_gpus(arguments, "gfx906", "");
        std::thread::scope(|scope| {
            let tuning = scope.spawn(|| succeeds(&mut tune));
            let ready = dir.path("out/1_BenchmarkProblems/Cijk_Ailk_Bljk_SB_00/library");
            while !ready.exists() && !tuning.is_finished() {
                std::thread::sleep(std::time::Duration::from_millis(20));
            }
            std::thread::sleep(std::time::Duration::from_secs(1));
            lock.unlock().unwrap();
            tuning.join().unwrap()
        })
    };
    let said = tune();
    assert_has(&said, "1 calls are left out:\n       1  it is not a GEMM");
    assert_has(
        &said,
        "--time-limit ended the run; the same command continues it",
    );
    let sizes = |kind: &str| {
        let rows = dir.winners(&format!(
            "out/3_LibraryLogic/vega20_Cijk_Ailk_Bljk_{kind}.yaml"
        ));
        Vec::from_iter(rows.iter().map(|row| row.0[0]))
    };
    assert_eq!(sizes("SB"), [8]);
    assert_has(
        &dir.read("out/report.html"),
        "--time-limit ended the run first",
    );

    let arguments = "tune --bench-log c.yaml out --max-candidates 2 --time-limit 900";
    assert_has(
        &succeeds(&mut dir.on_gpus(arguments, "gfx906", "")),
        "resuming",
    );
    assert_eq!([sizes("SB"), sizes("DB")], [vec![8, 24], vec![16]]);
    let journal = dir.read("out/1_BenchmarkProblems/journal.jsonl");
    let at = |job| journal.find(job).unwrap();
    assert!(
        at("[1,0,{\"Time\":0}]") < at("[0,0,{\"Time\":1}]"),
        "{journal}"
    );
}

#[test]
fn a_named_library_keeps_the_sizes_that_it_wins() {
    let dir = Workdir::new(CONFIG);
    dir.succeeds("tune c.yaml best");
    dir.write(
        "slow.yaml",
        &CONFIG
            .replace("[8, 16]", "[2]")
            .replace("[2, 2], [4, 4], ", ""),
    );
    let said = dir.succeeds("tune slow.yaml slow --library best/4_LibraryClient");
    assert_eq!(
        said.matches("the present choice stays").count(),
        3,
        "{said}"
    );
    assert_has(
        &dir.succeeds("merge best slow logic --replace"),
        "0 replaced, 3 kept",
    );
    let said = dir.succeeds("tune c.yaml again --library slow/4_LibraryClient");
    assert_eq!(said.matches(" µs after").count(), 3, "{said}");
    dir.fails(
        "tune c.yaml out --library nowhere",
        &["cannot use --library"],
    );
    dir.fails(
        "tune c.yaml out --library best/4_LibraryClient -d sim:gfx906",
        &["gfx906"],
    );
}

#[test]
fn broken_lines_and_calls_of_the_other_dialect_are_left_out_of_a_log() {
    let broken = "tensile-call --gemm s,NN,12\n./rocblas-bench -f gemm -m 128 -n\n\
        GemmTunableOp_Half_TN,tn_64_\nRunning ./rocblas-bench -f gemm with sizes from file\n";
    let dir = Workdir::new(broken);
    let tune =
        "tune --bench-log c.yaml out -d sim:gfx90a --max-candidates 2 --max-multiplies 20000";
    dir.fails(tune, &["has no GEMM to tune", "line 4: m is missing"]);
    let calls = "tensile-call --gemm hhs-alt,TN,32,32,32\n\
        tensile-call --gemm hhs,TN,32,32,32 --epilogue bias-m=f16 --calls 9\n";
    dir.write("c.yaml", &format!("{calls}{broken}"));
    let said = dir.succeeds(tune);
    for text in [
        "4 calls are left out",
        "line 3: ",
        "line 6: m is missing",
        "the calls of hhs-alt are left out",
        "1 winners for 1 sizes",
    ] {
        assert_has(&said, text);
    }
}

#[test]
fn a_gemm_is_tuned_with_its_epilogue() {
    let dir = Workdir::new("");
    for epilogue in [
        "bias-n=f16,tanh=1:2,scales-a,scale-d,alpha-m,aux=f32,amax",
        "dgelu,gradient=f16,bias-gradient-d=f32",
    ] {
        let call = format!("--gemm hhs,TN,40,24,32 --epilogue {epilogue}");
        dir.succeeds(&format!("tune {call} out {OPTIONS}"));
        dir.succeeds(&format!(
            "verify out/4_LibraryClient --device sim:gfx906 {call}"
        ));
    }
}

#[test]
fn a_winner_that_adds_atomically_gets_only_the_calls_that_allow_it() {
    let config = CONFIG.replace(
        "DepthU: [8, 16]",
        "DepthU: [16]\n    - GlobalSplitU: [1, 8]",
    );
    let config = config.replace(
        "[17, 19, 1, 40]\n      - Range: [[64, 64, 128], 0, [2], [32]]",
        "[16, 16, 1, 4096]",
    );
    let dir = Workdir::new(&config);
    dir.succeeds("tune c.yaml out --budget 1");
    for (option, splits) in [("", "_GSU1_"), ("--atomics", "_GSU8_")] {
        let said = dir.succeeds(&format!(
            "inspect out/4_LibraryClient --gemm s,NT,16,16,4096 --kernel {option}"
        ));
        assert_has(&said, splits);
    }
}

#[test]
fn timed_calls_go_through_copies_of_their_tensors_unless_the_config_says_otherwise() {
    let dir = Workdir::new(&CONFIG.replace(
        "[17, 19, 1, 40]\n      - Range: [[64, 64, 128], 0, [2], [32]]",
        "[32, 32, 1, 32]",
    ));
    let arguments =
        "tune c.yaml out --max-candidates 1 --global-parameters RotatingBufferSize=1000000";
    fails(
        &mut dir.on_gpus(arguments, "gfx906", ""),
        &["cannot allocate"],
    );
    let speed = |setting: &str| {
        dir.write(
            "c.yaml",
            &dir.read("c.yaml")
                .replace("[32, 32, 1, 32]", "[4096, 16, 1, 512]"),
        );
        dir.succeeds(&format!(
            "tune c.yaml out --budget 1 --max-multiplies 9999 --global-parameters {setting}"
        ));
        dir.speeds("out").remove(0).into_values().sum::<f64>()
    };
    assert!(speed("RotatingBufferSize=0") > speed("NumWarmups=0"));
}

#[test]
fn upstreams_options_are_taken() {
    let dir = Workdir::new(CONFIG);
    let said = dir.succeeds(
        "tune c.yaml out --runtime-language HIP --library-format yaml --code-object-version=V5 --arch gfx906 \
         -p 0 --short-names --no-merge-files --prebuilt-client x --asm-cache y --no-cache --max-candidates 1",
    );
    assert_has(&said, "simulator for gfx906");
    assert!(
        dir.path("out/4_LibraryClient/library/TensileLibrary.yaml")
            .exists()
    );
    assert_has(
        &dir.read("out/1_BenchmarkProblems/run.sh"),
        "CodeObjectVersion=V5",
    );
    dir.fails("tune c.yaml out --runtime-language OCL", &["HIP"]);

    dir.write("sizes.yaml", "- Exact: [20, 20, 1, 20]\n");
    dir.write(
        "short.yaml",
        "ProblemType: {DataType: s, Batched: true, TransposeA: false, TransposeB: true}\n\
         ForkParameters: [KernelLanguage: [Assembly], DepthU: [8]]\n",
    );
    dir.succeeds("tune short.yaml sizes.yaml short --alternate-format -d sim:gfx906");
    let rows = dir.winners(&format!("short/3_LibraryLogic/vega20_{NAME}.yaml"));
    assert_eq!(rows, [(vec![20; 3], [64, 8])]);
}
