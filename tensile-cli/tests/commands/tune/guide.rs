//! Runs the commands of the tuning guide's two ways, as they are written there.

use super::app::{CALLS, folder, kernels, shell};
use crate::folder::{assert_has, succeeds};

/// Returns the commands under a heading.
fn commands(heading: &str) -> &'static str {
    let guide = include_str!("../../../../docs/tuning.md");
    let section = guide.split_once(heading).unwrap().1;
    let block = section.split_once("```sh\n").unwrap().1;
    block.split_once("```").unwrap().0
}

#[test]
fn a_program_logs_its_calls_and_is_built_again_with_their_winners() {
    let dir = folder();
    let said = succeeds(&mut shell(&dir, commands("## From a program's calls")));
    let log = dir.read("calls.log");
    for call in [
        "tensile-call --gemm s,TN,64,48,40,1 --ld 40,40,64,64 --calls 1\n",
        " --epilogue bias-m=f32,leakyrelu=1 --calls 1\n",
        " --pointers --calls 2\n",
    ] {
        assert_has(&log, call);
    }
    let counts = log
        .lines()
        .map(|x| x.rsplit(' ').next().unwrap().parse::<u64>().unwrap());
    assert_eq!(
        counts.sum::<u64>(),
        CALLS.iter().map(|call| call[3]).sum::<u64>()
    );

    // The most frequent call is tuned first. A call's kernel changes if, and only if, it gains.
    let lines = Vec::from_iter(said.lines().filter(|line| line.contains("µs before")));
    assert_has(lines[0], "[24, 24, 1, 64]");
    let kernels = kernels(&said);
    let (before, after) = kernels.split_at(CALLS.len());
    for (([m, n, k, _], before), after) in CALLS.iter().zip(before).zip(after) {
        let line = lines
            .iter()
            .find(|line| line.contains(&format!("[{m}, {n}, 1, {k}]")));
        assert_eq!(before == after, line.unwrap().ends_with("stays"), "{said}");
    }
    assert_ne!(before, after, "{said}");
    assert_has(
        &dir.read("out/report.html"),
        "<th>µs before, measured<th>µs after, measured",
    );
}

#[test]
fn a_program_tunes_at_first_use_and_is_built_again_with_its_winners() {
    let dir = folder();
    let said = succeeds(&mut shell(&dir, commands("## At first use")));
    let (winners, kernels) = (dir.read("winners.txt"), kernels(&said));
    let (tuning, embedded) = kernels.split_at(CALLS.len());
    assert_eq!(tuning, embedded);
    assert_eq!(winners.trim().lines().count(), CALLS.len());
    for (line, kernel) in winners.trim().lines().zip(embedded) {
        assert_has(line, kernel);
    }
    let explained = dir
        .succeeds("inspect app.tensile --device sim:gfx906,cus=64 --gemm s,TN,64,48,40 --beta 0");
    assert_has(&explained, "rule: TunedSize");
}
