//! Runs on `hip:N`, through the stand-in runtime.

use std::process::{Command, Stdio};
use std::time::Duration;

use super::workdir::{CONFIG, NAME, Workdir, fastest};
use crate::folder::{assert_has, printed, succeeds};

fn on_gpu(dir: &Workdir, arguments: &str, sabotage: &str) -> Command {
    dir.on_gpus(arguments, "gfx906;gfx1030", sabotage)
}

#[test]
fn the_gpu_is_the_default_and_runs_each_candidate_as_often_as_the_config_says() {
    let dir = Workdir::new(CONFIG);
    let arguments = "tune c.yaml out --budget 1 --max-sizes 1 --global-parameters NumWarmups=2 \
                     NumBenchmarks=2 SyncsPerBenchmark=3 EnqueuesPerSync=4";
    let said = succeeds(on_gpu(&dir, arguments, "").env("TENSILE_SIM_TRACE", "1"));
    assert_has(&said, "tuning on hip:0, a gfx906");
    // Two runs at a small size, one to validate, the warm-ups, and the benchmarks.
    let launches = |kernel: &str| said.matches(&format!("launch {kernel}")).count();
    let own = launches(fastest(&dir.speeds("out")[0]));
    assert_eq!(own, 2 + 1 + 2 + 2 * 3 * 4);
    // The two kinds of default kernel run as often at the size.
    assert_eq!(launches("Cijk") - own, 2 * (1 + 2 + 2 * 3 * 4));
    let logic = dir.read(&format!("out/3_LibraryLogic/vega20_small_{NAME}.yaml"));
    assert!(
        logic.contains("Timing: measured, ComputeUnits: 64") && logic.contains("\n- gfx906\n"),
        "{logic}"
    );
    succeeds(&mut on_gpu(
        &dir,
        "verify out/4_LibraryClient --device hip:0 --plan spot",
        "",
    ));

    // The stand-in's clock is the model's, so the mean of the runs is the model's time.
    dir.succeeds("tune c.yaml model --budget 1 --max-sizes 1 --device sim:gfx906,cus=64");
    let [timed, modelled] = ["out", "model"].map(|out| dir.speeds(out).remove(0));
    let kernel = fastest(&modelled);
    assert!(
        (timed[kernel] / modelled[kernel] - 1.0).abs() < 0.01,
        "{timed:?} {modelled:?}"
    );
}

#[test]
fn a_kernel_that_is_wrong_faults_or_hangs_costs_only_its_own_result() {
    // With these data the right result is 0, which upstream also initialises D to.
    let config = CONFIG.replace(
        "SleepPercent: 0",
        "DataInitTypeAB: 0\n  DataInitTypeBeta: 0",
    );
    let dir = Workdir::new(&config.replace("[17, 19, 1, 40]", "[400000, 400000, 1, 8]"));
    let sabotage = "skip:MT16x16x8_;fault:MT32x32x8_;hang:MT64x64x8_";
    let said = succeeds(&mut on_gpu(
        &dir,
        "tune c.yaml out --device 1 --timeout 4",
        sabotage,
    ));
    for symptom in [
        "numbers of D are wrong",
        "its process ended",
        "did not end within 4 s",
        "cannot allocate",
    ] {
        assert_has(&said, symptom);
    }
    let speeds = dir.speeds("out");
    assert_eq!(Vec::from_iter(speeds.iter().map(|x| x.len())), [0, 3, 3]);
    let winners = dir.winners(&format!("out/3_LibraryLogic/navi21_small_{NAME}.yaml"));
    assert!(winners.len() == 2 && winners.iter().all(|(_, [_, depth])| *depth == 16));
}

#[test]
fn a_killed_run_resumes_to_the_same_result() {
    let dir = Workdir::new(&CONFIG.replace("[[64, 64, 128], 0", "[[20], 0"));
    succeeds(&mut on_gpu(&dir, "tune c.yaml whole", ""));

    // The last candidate holds the run up until it is killed.
    let mut stuck = on_gpu(&dir, "tune c.yaml out", "hang:MT64x64x16_");
    let mut stuck = stuck.stdout(Stdio::null()).spawn().unwrap();
    let journal = dir.path("out/1_BenchmarkProblems/journal.jsonl");
    let results = || std::fs::read_to_string(&journal).map_or(0, |x| x.matches("Passed").count());
    while results() < 5 {
        assert!(stuck.try_wait().unwrap().is_none());
        std::thread::sleep(Duration::from_millis(20));
    }
    let second = on_gpu(&dir, "tune c.yaml out", "").output().unwrap();
    stuck.kill().unwrap();
    stuck.wait().unwrap();
    assert!(!second.status.success());
    assert_has(&printed(&second), "another run is using it");

    let said = succeeds(&mut on_gpu(&dir, "tune c.yaml out", ""));
    assert_has(&said, "resuming with 5 results");
    assert!(dir.results("out") == dir.results("whole"));
}

#[test]
fn a_fused_kernel_is_timed_with_its_epilogue_and_a_wrong_one_cannot_win() {
    let dir = Workdir::new(super::lite::FUSED);
    let mut tune = on_gpu(&dir, "tune c.yaml out", "skip:_SK_");
    let said = succeeds(tune.env("TENSILE_SIM_DEVICES", "gfx90a"));
    assert_eq!(said.matches("cannot win").count(), 1, "{said}");
    assert_has(&said, "1 winners for 1 sizes");
    assert_has(&said, "(measured)");
}
